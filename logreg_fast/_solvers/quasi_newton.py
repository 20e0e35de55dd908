"""L-BFGS that starts from the factor of a Hessian, and takes a new one when that pays.

With a Hessian from all rows at every step, this is Newton's method. On tall data, a sample of the
rows gives nearly as good a direction for a fraction of the work, and L-BFGS mends the rest.
"""

import math
from collections import deque
from typing import NamedTuple

from .._kernels import kernels
from .._problem.objective import Objective, Point
from .._typing import Floats
from .certificate import (
    EXACT_FLOOR,
    SMALL_MOVES,
    Prospect,
    charges,
    confirmed,
    duality_gap,
    iterative_floor,
)
from .preconditioners import ClassBlocks, WholeHessian

dot, add_scaled = kernels.dot, kernels.add_scaled

_MEMORY = 12
_MOST_DIRECTIONS = 60
# The factor's relative error, squared: so much for each term per sampled row, and so much for each
# share of the value that lies between where it was taken and the optimum.
_SAMPLING_ERROR = 2
_DRIFT_ERROR = 10
_BLOCKS_ERROR = 1.0  # from leaving out what ties the classes together
_TINY_MOVES = 1e-7  # of a `Prospect`, below which no proof should fail
_FAILED_PROOF = 300  # times the expected gap: more than chance explains
_OUTDATED = 1e-4  # the share of the value lost since a factor was taken, which can make one fail


class _Secant(NamedTuple):
    step: Floats
    change: Floats  # of the gradient
    solved_change: Floats  # the preconditioner's solution for it
    curvature: float  # step . change


class QuasiNewton:
    _factor: WholeHessian | ClassBlocks

    def __init__(
        self,
        objective: Objective,
        kind: type[WholeHessian | ClassBlocks],
        n_samples: float,
        refresh_cost: float,
    ) -> None:
        """`refresh_cost` is the cost of a new factor from `n_samples` rows, in iterations."""
        self._objective = objective
        self._kind = kind
        self._n_samples = n_samples
        self._refresh_cost = refresh_cost
        self._secants: deque[_Secant] = deque(maxlen=_MEMORY)
        self._last: Point | None = None
        self._decreases: list[float] = []  # predicted, since the last refresh
        self._n_directions = 0
        self._must_refresh = True

    @property
    def is_exact(self) -> bool:
        return not self._secants and self._is_whole_and_unsampled

    @property
    def is_spent(self) -> bool:
        # The blocks' proof needs a small gradient, and near rounding a line search cannot find one.
        # With no penalty it needs a smaller one still, so they stop as soon as they are near.
        if self._kind is ClassBlocks and self._last:
            near = 1e-7 if self._objective.has_free_weights else 1e-15
            if self._decreases[-1] < near * self._last.value:
                return True
        return self._n_directions >= _MOST_DIRECTIONS and not self.is_exact

    @property
    def _is_whole_and_unsampled(self) -> bool:
        return self._kind is WholeHessian and self._n_samples >= self._objective.n_rows

    def direction(self, point: Point, target: float) -> Floats:
        self._n_directions += 1
        if not self._must_refresh and (self._refresh_cost > 1 or not self._is_whole_and_unsampled):
            self._remember(point)
            direction = self._two_loops(point.gradient)
            self._decreases.append(-dot(point.gradient, direction) / 2)
            if not self._refresh_pays(point, target):
                return direction
        return self._refresh(point)

    def _refresh(self, point: Point) -> Floats:
        if self._last:
            del self._factor  # so that the new one can have its memory
        self._factor = self._kind(self._objective, point, self._n_samples)
        self._solved = self._factor.solve(point.gradient)
        self._secants.clear()
        self._last = self._refreshed_at = point
        self._decreases = [dot(point.gradient, self._solved) / 2]
        self._must_refresh = False
        return -self._solved

    def _remember(self, point: Point) -> None:
        assert self._last is not None
        solved = self._factor.solve(point.gradient)
        step = point.coefficients - self._last.coefficients
        change = point.gradient - self._last.gradient
        curvature = dot(step, change)
        if curvature > 0:
            self._secants.append(_Secant(step, change, solved - self._solved, curvature))
        self._last, self._solved = point, solved

    def _two_loops(self, gradient: Floats) -> Floats:
        """Nocedal's recursion. The solves are linear, so the stored ones serve for a new one."""
        residual, direction = -gradient, -self._solved
        shares = []
        for secant in reversed(self._secants):
            shares.append(dot(secant.step, residual) / secant.curvature)
            add_scaled(residual, -shares[-1], secant.change)
            add_scaled(direction, -shares[-1], secant.solved_change)
        if self._secants:
            newest = self._secants[-1]
            size = dot(newest.change, newest.solved_change)
            direction *= newest.curvature / size if size > 0 else 1.0
        for secant, share in zip(self._secants, reversed(shares), strict=True):
            correction = share - dot(secant.change, direction) / secant.curvature
            add_scaled(direction, correction, secant.step)
        return direction

    def _refresh_pays(self, point: Point, target: float) -> bool:
        """Whether a new factor would save more iterations than it costs."""
        decreases = self._decreases
        if not min(decreases[-1], decreases[0]) > 0:
            return True
        goal = min(max(target / point.value, 1e-30), SMALL_MOVES / 100)
        to_go = math.log(10 * decreases[-1] / (goal * point.value))
        sampling = _SAMPLING_ERROR * self._objective.size / self._n_samples
        if self._kind is ClassBlocks:
            sampling = _BLOCKS_ERROR

        def steps_needed(drift: float) -> float:
            # Each step leaves a share of the gap: the factor's error from sampling, and from the
            # distance between where it was taken and the optimum. L-BFGS keeps that well under 1.
            error = sampling + _DRIFT_ERROR * drift / point.value
            return to_go / math.log(1.5 + 1 / error)

        fresh = steps_needed(decreases[-1])
        moved = max(0, self._refreshed_at.value - point.value)
        if steps_needed(moved + decreases[-1]) - fresh > self._refresh_cost:
            return True
        # Much slower than that, and the sample has missed something: rare columns, as a rule.
        if len(decreases) > 4:
            rate = math.log(max(decreases[-5] / decreases[-1], 1.01)) / 4
            if to_go / rate - fresh > 4 * self._refresh_cost + 2:
                self._grow_sample()
                return True
        return False

    def _grow_sample(self) -> None:
        if self._n_samples < self._objective.n_rows:
            self._n_samples *= 3
            self._refresh_cost *= 3

    def gap(self, point: Point, target: float) -> float:
        objective = self._objective
        if isinstance(self._factor, ClassBlocks):
            # Separate blocks predict no probabilities that sum to one, so the fitted ones serve.
            floor = iterative_floor(objective, self._factor.diagonal)
            if dot(point.gradient**2, charges(objective, floor)) > target:
                return math.inf
            curvature = objective.data.curvature(point.fitted)
            floor = confirmed(floor, objective, point)
            return duality_gap(objective, point, curvature, None, floor, target)

        curvature = self._factor.curvature
        prospect = Prospect.of(objective, point, curvature, self._decreases[-1])
        if prospect.is_hopeless(target):
            return math.inf
        floor = EXACT_FLOOR * self._factor.diagonal
        gap = duality_gap(objective, point, curvature, -self._solved, floor, target)
        if gap > max(target, _FAILED_PROOF * prospect.gap):
            self._learn_from_failure(point, prospect.moves)
        return gap

    def _learn_from_failure(self, point: Point, moves: float) -> None:
        if self._refreshed_at.value - point.value > _OUTDATED * point.value:
            self._must_refresh = True
        elif moves < _TINY_MOVES:  # the factor is recent, so its sample has missed something
            self._must_refresh = True
            self._grow_sample()
