"""The outer loop of every Newton-type method: one line search, one stopping rule."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

from .._problem.objective import Objective, Point
from .._typing import Floats, Report
from .line_search import ROUNDING, search_line
from .separation import separating_direction

_SETTLED = 1e-6  # below this relative decrease, all that is left of a step may be separation
_PATIENCE = 4  # steps without any progress before a method is given up


class Method(Protocol):
    """A way to find descent directions."""

    @property
    def is_exact(self) -> bool:
        """Whether the last direction was a true Newton step."""

    def direction(self, point: Point, target: float) -> Floats:
        """Where to go from `point`, on the way to a gap of `target`."""

    def gap(self, point: Point, target: float) -> float:
        """A bound on value - optimum at the point of the last direction, tight if near `target`."""

    @property
    def is_spent(self) -> bool:
        """Whether it has worked for so long that the next method is the better bet."""


@dataclass(slots=True)
class Stopping:
    gap: float  # relative
    max_iter: int
    needs_proof: bool = True  # a solve that only finds a start can trust the predicted decrease
    report: Report | None = None


@dataclass(slots=True)
class Solution:
    point: Point
    gap: float  # a bound on (value - optimum) / optimum
    n_iter: int
    converged: bool
    separation: Floats | None = None  # a direction along which the loss falls for ever


def minimise(
    objective: Objective, point: Point, methods: Iterator[Method], stopping: Stopping
) -> Solution:
    """Descend from `point` until the relative gap is proved to be under `stopping.gap`.

    Each of `methods` takes over when the one before it is stuck or spent.
    """
    method = next(methods)
    share = stopping.gap / (
        1 + stopping.gap
    )  # gap <= share value  <=>  gap <= stopping.gap optimum
    least_value = least_slope = math.inf
    n_iter = n_idle = n_settled = 0
    while True:
        target = share * point.value
        direction = method.direction(point, target)
        slope = objective.penalty.slope(point.gradient, point.coefficients, direction)

        n_idle += 1
        if point.value < least_value * (1 - ROUNDING) or 0 < -slope < least_slope / 2:
            least_value, least_slope, n_idle = point.value, -slope, 0
        is_stuck = not slope < 0 or n_idle > _PATIENCE
        is_last = n_iter >= stopping.max_iter

        # The predicted decrease only says when a proof is worth trying: it can be far too small.
        looks_done = -slope / 2 <= max(target, ROUNDING * point.value)
        if not stopping.needs_proof and (looks_done or is_stuck or is_last):
            if not is_stuck:  # the last step is paid for
                point = search_line(objective, point, direction, slope) or point
            return Solution(point, math.inf, n_iter, converged=False)
        gap = method.gap(point, target) if looks_done or is_stuck or is_last else math.inf
        if gap <= target:
            if method.is_exact and not (is_stuck or is_last):
                # A Newton step is already paid for, and doubles the correct digits.
                point, n_iter = search_line(objective, point, direction, slope) or point, n_iter + 1
            return Solution(point, _relative(gap, point.value), n_iter, converged=True)

        n_settled += -slope / 2 <= _SETTLED * point.value
        ray = separating_direction(objective, point, direction if n_settled > 1 else None)
        if ray is not None:
            return Solution(point, math.inf, n_iter, converged=False, separation=ray)

        moved = None if is_stuck or is_last else search_line(objective, point, direction, slope)
        if moved is not None:
            point, n_iter = moved, n_iter + 1
            if stopping.report:
                stopping.report(1, f"objective {point.value:.10g}")
            if method.is_spent:
                method = next(methods, method)
        elif not is_last and (successor := next(methods, None)):
            method, n_idle, least_slope = successor, 0, math.inf
        else:
            gap = _relative(min(gap, method.gap(point, math.inf)), point.value)
            # A gap that the value cannot show meets any tolerance.
            return Solution(point, gap, n_iter, converged=gap <= max(stopping.gap, 2**-52))


def _relative(gap: float, value: float) -> float:
    return gap / (value - gap) if gap < value else math.inf if gap else 0.0
