"""Time and peak memory of a default fit, and how they grow with ten times the rows."""

import statistics
from dataclasses import replace

from ..contestants import CONTESTANTS
from ..report import milliseconds, table
from . import peers
from .data import make
from .libraries import Libraries
from .outcomes import DEFAULT
from .recipes import Recipe

KINDS = [
    Recipe(0, 0, 100_000, 21, 21, 2, "C", traits=("correlated", "unscaled")),
    Recipe(0, 1, 20_000, 33, 33, 7, "F", "float32", ("heavy-tailed",)),
    Recipe(0, 2, 30_000, 101, 101, 2, "frame", traits=("one-hot",), imbalance=100),
    Recipe(0, 3, 20_000, 101, 101, 2, "C", traits=("correlated",), penalty="L1", C=0.1),
    Recipe(0, 4, 20_000, 50_001, 30, 2, "csr"),
    Recipe(0, 5, 10_000, 10_001, 20, 5, "csr"),
    Recipe(0, 6, 20_000, 50_001, 30, 2, "csc", penalty="L1"),
    Recipe(0, 7, 100, 10_001, 10_001, 2, "C"),
]


def report() -> str:
    lines = [["rows", "ms", "at 10 n", "growth", "peak MB", "at 10 n", "growth", ""]]
    with Libraries() as libraries:
        for recipe in KINDS:
            sizes = (recipe, replace(recipe, rows=10 * recipe.rows))
            (time, peak), (long, high) = (_measure(size, libraries) for size in sizes)
            times = [milliseconds(time), milliseconds(long), f"{long / time:.1f}"]
            peaks = [f"{peak:.1f}", f"{high:.1f}", f"{high / peak:.1f}" if peak else ""]
            lines.append([f"{recipe.rows:,}", *times, *peaks, str(recipe)])
    return table(lines)


def _measure(recipe: Recipe, libraries: Libraries) -> tuple[float, float]:
    with (
        libraries.holding(make(recipe).given) as workers,
        peers.entrant(CONTESTANTS[DEFAULT], workers).worker() as worker,
    ):
        timing = worker.time(0.0, repeats=3)
    return statistics.median(timing.seconds), timing.peak_mb
