"""The public calls that a sweep can time, and the problems that each is drawn on."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from ..data import Problem
from ..libraries import Workers
from ..outcomes import Outcome
from ..recipes import Recipe, draw
from ..timing import Contest
from . import cv, fit, functions, inference, models, path


@dataclass(frozen=True)
class Call:
    draw: Callable[[int, int, int], Recipe]  # from the seed, the index and the cap on work
    run: Callable[[Outcome, Problem, Workers, Outcome | None, float], None]


def _call(
    contest: Callable[[Problem, Workers], Contest | None],
    cost: int = 1,
    layout: str | None = None,
    penalty: str = "L2",
    binary: bool = False,
) -> Call:
    """A call that costs about `cost` fits is drawn that much smaller. Few peers take weights."""

    def drawn(seed: int, index: int, most_work: int) -> Recipe:
        recipe = draw(seed, index, most_work // cost, layout, penalty, binary)
        return replace(recipe, weighted=False)

    def run(
        outcome: Outcome, problem: Problem, workers: Workers, past: Outcome | None, patience: float
    ) -> None:
        if not (entered := contest(problem, workers)):
            outcome.reference = "no answer exists"
            return
        outcome.rows = entered.rows(past.peers if past else [], patience)
        outcome.faults = [
            f"{row.contestant}: {row.note or 'too slow'}"
            for row in outcome.rows
            if row.is_ours and not row.seconds
        ]

    return Call(drawn, run)


CALLS = {
    "fit": Call(draw, fit.run),
    "path": _call(path.contest, cost=20, penalty="L1"),
    "cv": _call(cv.contest, cost=50),
    "summary": _call(inference.contest, cost=10, penalty="none"),
    **{name: _call(partial(models.contest, name)) for name in models.CALLS},
    **{
        name: _call(partial(functions.contest, name), cost=10, layout="lists", binary=True)
        for name in functions.NUMPY
    },
}
