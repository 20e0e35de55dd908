"""Two ways to minimise the objective's quadratic model when the penalty has corners.

Both use coordinate descent (Friedman, Hastie and Tibshirani, 2010; Yuan, Ho and Lin, 2012).
"""

import math

import numpy as np

from .._kernels import kernels
from .._problem.blocks import MOST_WORK
from .._problem.forms import padded
from .._problem.objective import NotFiniteError, Objective, Point
from .._problem.observations import Observations
from .._problem.penalty import Corners
from .._typing import Floats
from .preconditioners import Cholesky

_MOST_ROUNDS = 50
_MOST_EPOCHS = 200


class GramModel:
    """Holds the Hessian, from about `n_samples` rows, and corrects it by what each step shows."""

    def __init__(self, objective: Objective, point: Point, n_samples: float) -> None:
        assert objective.penalty.corners
        self._corners: Corners = objective.penalty.corners
        self._ridge, self._n_outputs = objective.penalty.ridge, objective.n_outputs
        upper = np.triu(objective.data.curvature(point.fitted, n_samples).matrix())
        upper = upper[:, : objective.size]
        self._hessian = upper + upper.T
        self.diagonal: Floats = upper.diagonal() + objective.penalty.ridge
        np.fill_diagonal(self._hessian, self.diagonal)
        if not math.isfinite(self.diagonal.sum()):
            raise NotFiniteError

    def learn(self, step: Floats, change: Floats) -> None:
        kernels.update_bfgs(self._hessian, step, change)

    def minimiser(self, point: Point, accuracy: float) -> Floats:
        """`accuracy` is the share of the first epoch's progress at which to stop."""
        coefficients, slopes = point.coefficients.copy(), point.gradient.copy()
        state = (
            self._corners.kernel,
            self._hessian,
            self._ridge,
            self._n_outputs,
            coefficients,
            slopes,
        )
        enough = accuracy * kernels.descend_on_gram(*state, 0.0, 1)
        # Coordinate descent finds which coefficients are zero, but crawls where columns are alike.
        # It gets as long as a factorisation takes, before one solves for the others outright.
        n_epochs = 10 + len(slopes) // 40 + 200_000 // len(slopes) ** 2
        for _ in range(_MOST_ROUNDS):
            if not kernels.descend_on_gram(*state, enough, n_epochs) > enough:
                break
            self._solve_smooth_part(coefficients, slopes)
        return coefficients

    def _solve_smooth_part(self, coefficients: Floats, slopes: Floats) -> None:
        """Newton's step for the coefficients that are off their corners, each up to its next."""
        corners = self._corners
        is_inside = (corners.lower < coefficients) & (coefficients < corners.upper)
        free = np.flatnonzero(is_inside & ((coefficients != 0) | (corners.lasso == 0)))
        if not len(free):
            return
        old, lasso, rows = coefficients[free], corners.lasso[free], self._hessian[free]
        pull = slopes[free] + lasso * np.sign(old)
        factor = Cholesky(padded(rows[:, free]), np.zeros(len(free)), keep_weak=True)
        lower = np.maximum(corners.lower[free], np.where((old > 0) & (lasso > 0), 0, -np.inf))
        upper = np.minimum(corners.upper[free], np.where((old < 0) & (lasso > 0), 0, np.inf))
        # Rounding can spoil the later stops of a nearly singular system, but not the first.
        stops = _walk_within(factor, old, -factor.solve(pull), lower, upper)
        for new in (stops[-1], stops[len(stops) // 2], stops[0]):
            change = np.einsum("i,ij->j", new - old, rows)
            if kernels.dot(new - old, pull + change[free] / 2) < 0:
                coefficients[free] = new
                slopes += change
                return


def _walk_within(
    factor: Cholesky, point: Floats, step: Floats, lower: Floats, upper: Floats
) -> list[Floats]:
    """Follow a Newton step. At each bound, pin that coordinate and aim anew. Returns the stops.

    With coordinate j pinned, the minimum moves along column j of the inverse Hessian, and the
    inverse loses that column's outer product. So one factor serves throughout.
    """
    stops: list[Floats] = []
    removed = np.zeros((len(point), len(point)))
    pinned: list[int] = []
    while True:
        bounds = np.where(step > 0, upper, lower)
        lengths = np.where(step != 0, (bounds - point) / step, np.inf)
        j = int(lengths.argmin())
        length = min(lengths[j], 1)
        point = np.clip(point + length * step, lower, upper)
        stops.append(point)
        if not length < 1:
            return stops
        point[j] = bounds[j]
        earlier = removed[: len(pinned)]
        column = factor.solve(np.eye(1, len(point), j)[0]) - np.einsum(
            "i,ij->j", earlier[:, j], earlier
        )
        if not column[j] > 0:
            return stops
        removed[len(pinned)] = column / math.sqrt(column[j])
        pinned.append(j)
        step = (1 - length) * (step - column * (step[j] / column[j]))
        step[pinned] = 0


class ColumnModel:
    """Holds no Hessian: each coordinate's move costs a product with its column."""

    def __init__(self, objective: Objective, point: Point, damping: float) -> None:
        """`damping` gives every row at least that share of the mean curvature."""
        self._objective = objective
        data, corners = objective.data, objective.penalty.corners
        assert corners
        assert isinstance(data, Observations)
        fitted = data.loss.blurred(point.fitted, damping)

        def by_output(per_row: Floats) -> Floats:
            return np.multiply(per_row.T, 1.0 if data.weights is None else data.weights, order="C")

        self._kernel = kernels.ColumnModel(
            data.design.columns,
            corners.kernel,
            weights=by_output(fitted),
            probabilities=np.ascontiguousarray(fitted.T),
            start=point.coefficients,
            gradient=point.gradient,
            ridge=objective.penalty.ridge,
            scores=np.zeros(fitted.shape[::-1]),
            means=np.zeros(objective.n_rows),
            ones=np.ones(objective.n_rows),
        )
        # Only these are visited. Any that the step frees get their turn in the next.
        is_live = (corners.steepest(point.coefficients, point.gradient) > 0) | (
            point.coefficients != 0
        )
        is_live[objective.n_weights :] = True
        self._live = np.flatnonzero(is_live)
        self.diagonal = np.zeros(objective.size)  # known for those that can move
        self._kernel.measure(self._live, by_output(data.loss.variances(fitted)), self.diagonal)
        if not math.isfinite(self.diagonal.sum()):
            raise NotFiniteError
        self.n_epochs = 0.0

    def minimiser(self, point: Point, accuracy: float, budget: float) -> Floats:
        """Stops at `accuracy` times the first epoch's progress, or after `budget` epochs."""
        objective, model, order = self._objective, self._kernel, self._live
        coefficients = point.coefficients.copy()
        if objective.n_intercepts == 1:
            coefficients[-1] -= point.gradient[-1] / max(self.diagonal[-1], 1e-300)
            order = order[:-1]
        progress, epoch_work = model.descend(coefficients, order, 0.0, 0.0)
        enough, self.n_epochs = accuracy * progress, 1.0
        while progress > enough and (left := min(budget, _MOST_EPOCHS) - self.n_epochs) > 0:
            progress, work = model.descend(
                coefficients, order, enough, min(left * epoch_work, MOST_WORK)
            )
            self.n_epochs += work / epoch_work
        return coefficients
