"""The races of a sweep: which calls it can time, and the problems that each is drawn on."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from ..options import Options
from ..race import NamedRace, Race, remembered, run
from ..races import cv, descent, fit, inference, many, models, path
from ..worker import CORES
from ..workloads import Workload
from .data import make
from .recipes import MOST_WORK, Recipe, draw

N_RESAMPLES = 20
SMALL_SECONDS = 3e-3
SMALL_WORK = 1_000_000  # liblinear cannot so much as copy more values in that time


class Call(NamedTuple):
    race: Callable[[Workload], Race]
    cost: int = 1  # in fits; its problems are drawn that much smaller
    penalty: str | None = "L2"
    layout: str | None = None
    binary: bool = False
    is_plain: bool = False  # whether its race knows only an intercept and all the cores


CALLS = {
    "fit": Call(fit.race, penalty=None),
    "path": Call(path.race, 20, "L1"),
    "cv": Call(cv.race, 50),
    "summary": Call(inference.summary, 10, "none"),
    "firth": Call(inference.firth, 100, "none", "C", binary=True, is_plain=True),
    "fit_many": Call(partial(many.bootstrap, N_RESAMPLES), 100, layout="C", is_plain=True),
    "multilabel": Call(partial(many.labels, n_labels=16), 10, layout="csr", is_plain=True),
    **{name: Call(partial(models.prediction, name)) for name in ("predict", "predict_proba")},
    **{name: Call(partial(models.file, name)) for name in ("save", "load")},
    **{
        name: Call(partial(descent.function, name), 10, layout="lists", binary=True)
        for name in descent.NUMPY_FUNCTIONS
    },
}


def drawn(options: Options) -> Iterator[NamedRace]:
    """A suite's name holds all that a problem depends on, as its optimum is remembered by it."""
    cap = f"-{options.most_work}" * (options.most_work != MOST_WORK)
    for name in ["fit"] if options.small else options.calls:
        call = CALLS[name]
        suite = f"seed-{options.seed}-{'small' if options.small else name}{cap}"
        kind = (options.most_work // call.cost, call.layout, call.penalty, call.binary)
        indices = options.only or itertools.count(options.start)
        recipes = (draw(options.seed, index, *kind) for index in indices)
        if name != "fit":  # few peers take weights
            recipes = (replace(recipe, weighted=False) for recipe in recipes)
        if call.is_plain:
            recipes = (replace(recipe, fit_intercept=True, threads=CORES) for recipe in recipes)
        if options.small and not options.only:
            recipes = filter(partial(_is_small, suite, options), recipes)
        for recipe in recipes if options.only else itertools.islice(recipes, options.count):
            yield suite, str(recipe.index), partial(_race, call.race, recipe)


def _race(race: Callable[[Workload], Race], recipe: Recipe) -> Race:
    return replace(race(make(recipe).given), problem=str(recipe))


def _is_small(suite: str, options: Options, recipe: Recipe) -> bool:
    """liblinear's time is remembered, so that a later sweep picks the same problems."""
    if recipe.classes > 2 or recipe.weighted or recipe.work > SMALL_WORK:
        return False
    name = (f"{suite}-screen", str(recipe.index))
    screen = {"contestants": ["liblinear*"], "ours_only": False, "patience": 10 * SMALL_SECONDS}
    rows = [] if options.fresh else list(remembered(*name).values())
    rows = (
        rows or run(*name, partial(_race, fit.race, recipe), Options(**vars(options) | screen)).rows
    )
    if any(row.note == "missing" for row in rows):
        raise SystemExit("--small needs liblinear-official.")
    return any(row.seconds and row.seconds < SMALL_SECONDS for row in rows)
