"""How a default fit's time and memory grow with ten times the rows, columns, classes or models."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ..race import NamedRace, Race
from ..races import fit
from ..worker import OURS, Contestant
from .data import make
from .recipes import Recipe

LARGER = "ten times as large"
N_MODELS = 100
SCALED = {
    "rows": [
        Recipe(0, 0, 100_000, 21, 21, 2, "C", traits=("correlated", "unscaled")),
        Recipe(0, 1, 20_000, 33, 33, 7, "F", "float32", ("heavy-tailed",)),
        Recipe(0, 2, 30_000, 101, 101, 2, "frame", traits=("one-hot",), imbalance=100),
        Recipe(0, 3, 20_000, 101, 101, 2, "C", traits=("correlated",), penalty="L1", C=0.1),
        Recipe(0, 4, 20_000, 50_001, 30, 2, "csr"),
        Recipe(0, 5, 10_000, 10_001, 20, 5, "csr"),
        Recipe(0, 6, 20_000, 50_001, 30, 2, "csc", penalty="L1"),
    ],
    "columns": [
        Recipe(0, 7, 20_000, 101, 101, 2, "C"),
        Recipe(0, 8, 200, 10_001, 10_001, 2, "C"),
        Recipe(0, 9, 500, 2001, 2001, 2, "F", penalty="L1", C=0.1),
        Recipe(0, 10, 20_000, 50_001, 30, 2, "csr"),
    ],
    "classes": [
        Recipe(0, 11, 20_000, 64, 64, 10, "C", "float32", ("clustered",)),
        Recipe(0, 12, 10_000, 10_001, 20, 5, "csr"),
    ],
    "models": [Recipe(0, 13, 500, 10, 10, 2, "C"), Recipe(0, 14, 10_000, 30, 30, 2, "C")],
}


def races() -> Iterator[NamedRace]:
    """The larger problem stands in for a peer, so the ratio is the growth in time."""
    for size, recipes in SCALED.items():
        contestants = [
            Contestant(name, OURS, partial(_set_up, size, factor))
            for name, factor in {OURS: 1, LARGER: 10}.items()
        ]
        for recipe in recipes:
            yield f"scaling-{size}", str(recipe.index), partial(Race, recipe, contestants)


def _set_up(size: str, factor: int, recipe: Recipe) -> Callable[..., Any]:
    if size == "models":
        return _resamples(factor * N_MODELS, recipe)
    recipe = replace(recipe, **{size: factor * getattr(recipe, size)})
    w = make(recipe if recipe.is_sparse else replace(recipe, per_row=recipe.columns)).given
    return fit.set_up(fit.fit_ours, w.n_threads, w)


def _resamples(n_models: int, recipe: Recipe) -> Callable[..., Any]:
    from logreg_fast import fit_many

    w = make(recipe).given
    counts = np.random.default_rng(0).poisson(size=(n_models, recipe.rows))
    return lambda _: fit_many(w.X, w.y, sample_weight=counts).coefs
