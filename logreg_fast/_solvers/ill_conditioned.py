"""Newton steps that resolve columns too nearly collinear for a Hessian's entries to tell apart.

Forming X'DX squares the condition number, so its Cholesky factor is blind to any combination of
columns below about 1e-7 of their size. A product X'(D(Xv)) is not: it is as accurate as a QR
factorisation. Such steps cost several times as much as the usual ones, so they come last.
"""

import math
from collections.abc import Callable

import numpy as np

from .._core import core, tuning
from .._problem.objective import Evaluation, Objective
from .._problem.penalty import Penalty
from .._problem.rows import Rows
from .._problem.squares import padded, symmetric
from .._typing import Array, Floats, Indices


class RefinedFactor:
    """A Hessian's block for the `free` coordinates, factorised twice as in shifted CholeskyQR.

    The first factor U is that of H plus a small shift. The second is that of U'^-1 H U^-1, which is
    the identity but for the columns with small pivots. Those come from `times`, a product with H.
    See Fukaya, Kannan, Nakatsukasa, Yamamoto and Yanagisawa (2020).
    """

    def __init__(self, hessian: Floats, times: Callable[[Floats], Floats], free: Indices) -> None:
        self._free, self._size = free, len(hessian)
        sizes, count = hessian.diagonal()[free], len(free)
        self._first = core.Cholesky(
            padded(hessian[np.ix_(free, free)]), tuning.CHOLESKY_SHIFT * sizes
        )
        rest = padded(np.eye(count))
        for column in np.flatnonzero(self._first.pivots < tuning.REFINED_PIVOT * sizes).tolist():
            vector = self._spread(self._first.solve(np.eye(1, count, column)[0], lower=False))
            product = self._first.solve(times(vector)[free], upper=False)
            rest[:column, column], rest[column, column:count] = product[:column], product[column:]
        least_pivots = np.full(count, tuning.LEAST_REFINED_PIVOT / tuning.CHOLESKY_SHIFT)
        self._second = core.Cholesky(rest, np.zeros(count), least_pivots=least_pivots)

    def solve(self, vector: Floats) -> Floats:
        halfway = self._second.solve(self._first.solve(vector[self._free], upper=False))
        return self._spread(self._first.solve(halfway, lower=False))

    def _spread(self, values: Floats) -> Floats:
        whole = np.zeros(self._size)
        whole[self._free] = values
        return whole


class RefinedNewton:
    """Newton's method on a `RefinedFactor`.

    Under a lasso or bounds, a proximal step first finds which coefficients are free: the two-phase
    scheme of Wen, Yin, Goldfarb and Zhang (2010).
    """

    is_exact = True

    def __init__(self, objective: Objective) -> None:
        self._objective = objective

    @classmethod
    def on(cls, data: Rows, penalty: Floats, columns: Indices | None) -> RefinedNewton:
        """The method on some columns, or on all. The core calls this when its own have stalled."""
        data = data if columns is None else data.take_columns(columns)
        if (size := penalty.shape[1]) > (most := math.isqrt(int(core.memory_budget(data.design)))):
            raise ValueError(
                f"This fit must work on {size} coefficients at once. With a lasso or bounds on "
                f"partitioned data, the limit is {most}. "
                "Use fewer columns, or fit in memory. For a lasso on many columns, lower C."
            )
        return cls(Objective(data, Penalty(penalty)))

    def direction(self, point: Evaluation) -> Floats:
        penalty, found = self._objective.penalty, point.coefficients
        self._point, self._hessian = point, self._objective.data.hessian(point.curvatures)
        self._matrix = symmetric(self._hessian.matrix()) + np.diag(penalty.ridge)
        if not penalty.is_smooth:
            found = core.minimise_quadratic(
                penalty, padded(self._matrix), found, point.gradient, self._objective.n_outputs
            )
        # Kept apart from the coefficients, which would round away its last digits.
        step = found - point.coefficients
        for _ in range(tuning.MOST_BLOCKED):
            lower, upper = penalty.smooth_region(found)
            self._factorise(lower < upper)
            self._signs_of = found
            move = self._solve(point.gradient + self._times(step))
            move += self._solve(point.gradient + self._times(step + move))  # iterative refinement
            limits = np.where(move > 0, upper, lower)
            lengths = np.divide(limits - found, move, np.full(len(move), np.inf), where=move != 0)
            blocker = lengths.argmin()
            step += min(lengths[blocker], 1) * move
            if not lengths[blocker] < 1:
                break
            found = np.clip(point.coefficients + step, lower, upper)
            found[blocker] = limits[blocker]
            step[blocker] = limits[blocker] - point.coefficients[blocker]
        self._step = step
        return step

    def _factorise(self, is_free: Array) -> None:
        """Shifting a term's coefficients for all classes together has only the ridge's curvature.

        That would drown in rounding error, so the step keeps the sum of such a term as it is.
        """
        n_outputs, ridge = self._objective.n_outputs, self._objective.penalty.ridge
        is_free, hessian = is_free.reshape(-1, n_outputs), self._matrix.copy()
        self._can_shift = is_free.all(axis=1) & self._objective.data.family.is_shift_invariant
        for first in np.flatnonzero(self._can_shift) * n_outputs:
            term = slice(first, first + n_outputs)
            hessian[term, term] -= ridge[first] / n_outputs
        is_free[self._can_shift, -1] = False
        self._factor = RefinedFactor(
            hessian, lambda v: self._times(self._without_shifts(v)), np.flatnonzero(is_free)
        )

    def _without_shifts(self, vector: Floats) -> Floats:
        table = vector.reshape(-1, self._objective.n_outputs)
        return np.ravel(table - (table.mean(axis=1) * self._can_shift)[:, None])

    def _times(self, vector: Floats) -> Floats:
        return self._hessian.times(vector) + self._objective.penalty.ridge * vector

    def _solve(self, gradient: Floats) -> Floats:
        """Newton's step among the free coefficients."""
        slopes = self._objective.penalty.subgradient(gradient, self._signs_of)
        return -self._without_shifts(self._factor.solve(self._without_shifts(slopes)))

    def gap(self, target: float) -> float:
        data, penalty = self._objective.data, self._objective.penalty
        floor = tuning.EXACT_FLOOR * self._matrix.diagonal()
        if not penalty.is_smooth:
            n_weights = data.design.n_columns * self._objective.n_outputs
            floor[n_weights:] *= tuning.INTERCEPT_FLOOR / tuning.EXACT_FLOOR
        gap = core.bound_gap(data, penalty, self._point, self._hessian, self._step, floor, target)
        return gap if gap <= target < math.inf else min(gap, self._refined_gap(floor))

    def _refined_gap(self, floor: Floats) -> float:
        """The duality gap after a second step, which cancels the first one's rounding error.

        Adding the two steps would bring that error back. So the dual point is the mean of those
        that each gives at twice its length, and by convexity the mean divergence bounds its own.
        """
        point, divergence, residual = self._point, 0.0, self._point.gradient.copy()
        for is_second in False, True:
            step = self._solve(residual) if is_second else self._step
            its_divergence, change, was_clipped = self._hessian.dual_point(
                2 * step, point.curvatures
            )
            if was_clipped:
                return math.inf
            divergence += its_divergence / 2
            residual += change / 2
        penalty = self._objective.penalty
        return divergence + penalty.fenchel_gap(point.coefficients, residual, floor, point.value)
