"""When a solve is to stop, and where it did."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from .._typing import Floats, Indices, Report


@dataclass(slots=True)
class Stopping:
    gap: float  # relative
    max_iter: int
    is_certified: bool = True  # a solve that only finds a start can trust the predicted decrease
    absolute_gap: float = 0  # is enough too
    samples_hessians: bool = True
    report: Report | None = None
    check: Callable[[], None] | None = None  # called every few hundredths of a second; may raise


class Separation(NamedTuple):
    rays: list[Floats]  # along each the loss falls for ever, once those before have been followed
    is_rest_converged: bool  # whether the coefficients that stay finite are at their optimum


@dataclass(slots=True)
class Solution:
    coefficients: Floats
    value: float
    gap: float  # a bound on (value - optimum) / optimum
    n_iter: int
    converged: bool
    separation: Separation | None = None
    curvature: Floats | None = None  # as `core.Solver.curvature` gives it, if it was asked for
    terms: Indices | None = None  # those that `curvature` has, if the empty ones were left out
