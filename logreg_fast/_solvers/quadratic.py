"""Two ways to minimise the objective's quadratic model when the penalty has corners.

Both use coordinate descent (Friedman, Hastie and Tibshirani, 2010; Yuan, Ho and Lin, 2012).
"""

import math

import numpy as np

from .._kernels import kernels
from .._problem.blocks import MOST_WORK
from .._problem.forms import add_ridge
from .._problem.objective import NotFiniteError, Objective, Point
from .._problem.observations import Observations
from .._problem.rows import Fitted
from .._typing import Floats

_MOST_EPOCHS = 200


class GramModel:
    """Holds the Hessian, from about `n_samples` rows, and corrects it by what each step shows."""

    def __init__(self, objective: Objective, fitted: Fitted, n_samples: float) -> None:
        self._objective = objective
        self.curvature = objective.data.curvature(fitted, n_samples)
        self._hessian = self._as_taken = self.curvature.matrix()
        self.diagonal = add_ridge(self._hessian, objective.penalty.ridge)
        if n_samples < objective.n_rows and not self.diagonal.all():  # it has missed a rare column
            missed = objective.data.curvature(fitted).diagonal() * (self.diagonal == 0)
            self.diagonal = add_ridge(self._hessian, missed)
        kernels.mirror(self._hessian)

    def learn(self, step: Floats, change: Floats) -> None:
        if self._hessian is self._as_taken:
            self._hessian = self._hessian.copy()
        kernels.update_bfgs(self._hessian, step, change)

    def exact_step(self, point: Point) -> Floats:
        """To the minimum of the model that `curvature` makes, without the corrections."""
        coefficients = point.coefficients.copy()
        self._follow_active_set(self._as_taken, coefficients, point.gradient.copy(), 0)
        return coefficients - point.coefficients

    def minimiser(self, point: Point, accuracy: float) -> Floats:
        """`accuracy` is the share of the first epoch's progress at which to stop."""
        objective, size = self._objective, self._objective.size
        model = objective.penalty.kernel, self._hessian
        state = point.coefficients.copy(), point.gradient.copy()
        # Coordinate descent soon finds which coefficients are zero, but crawls where columns are
        # alike. It gets about as long as a factorisation takes.
        n_epochs = 4 + size // 40
        ridge = objective.penalty.ridge
        if kernels.descend_on_gram(*model, *state, ridge, objective.n_outputs, accuracy, n_epochs):
            return state[0]
        # Each coefficient that it has let in by mistake would take a step to get out.
        if np.count_nonzero(state[0]) > np.count_nonzero(point.coefficients) > objective.n_outputs:
            state = point.coefficients.copy(), point.gradient.copy()
        self._follow_active_set(self._hessian, *state, 10 * accuracy)
        return state[0]

    def _follow_active_set(
        self, hessian: Floats, coefficients: Floats, slopes: Floats, accuracy: float
    ) -> None:
        room, proximal = (
            np.zeros((len(hessian) + 4, hessian.shape[1])),
            self._objective.penalty.kernel,
        )
        active_set = kernels.ActiveSet(proximal, hessian, coefficients, slopes, room)
        while not active_set.descend(accuracy, MOST_WORK):
            pass


class ColumnModel:
    """Holds no Hessian: each coordinate's move costs a product with its column."""

    def __init__(self, objective: Objective, point: Point, fitted: Floats) -> None:
        """The curvature is that of `fitted`."""
        self._objective = objective
        data, penalty = objective.data, objective.penalty
        assert isinstance(data, Observations)

        def by_output(per_row: Floats) -> Floats:
            return np.multiply(per_row.T, 1.0 if data.weights is None else data.weights, order="C")

        self._kernel = kernels.ColumnModel(
            data.design.columns,
            penalty.kernel,
            penalty.ridge,
            point.coefficients,
            point.gradient,
            by_output(fitted),
            np.ascontiguousarray(fitted.T),
            np.zeros((objective.n_outputs + 2, objective.n_rows)),
        )
        # Only these are visited. Any that the step frees get their turn in the next.
        is_live = penalty.steepest(point.coefficients, point.gradient) > 0
        is_live |= point.coefficients != 0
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
