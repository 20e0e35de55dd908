"""Newton's method with each step found by preconditioned conjugate gradients.

It needs only products with the Hessian, so it serves when there is no room for the matrix.
"""

import math
from collections.abc import Callable

import numpy as np

from .._kernels import kernels
from .._problem.objective import Objective, Point
from .._typing import Floats
from .certificate import EXACT_FLOOR, charges, duality_gap, iterative_floor
from .preconditioners import Preconditioner

dot, add_scaled = kernels.dot, kernels.add_scaled

_MOST_PRODUCTS = 2000  # for one step
_ROUGHEST = 0.1  # the share of its residual that a step may leave


class NewtonCG:
    is_exact = False

    def __init__(
        self,
        objective: Objective,
        precondition: Callable[[Objective, Point], Preconditioner],
        budget: float = math.inf,
    ) -> None:
        """`budget` is the number of Hessian products after which another method should be tried."""
        self._objective = objective
        self._precondition = precondition
        self._budget = budget
        self._is_new = True
        self._step: Floats | None = None
        self._floor = np.zeros(objective.size)
        self._leftover = math.inf  # the part of the duality gap that the step leaves unexplained

    @property
    def is_spent(self) -> bool:
        return self._budget <= 0

    def direction(self, point: Point, target: float) -> Floats:
        self._curvature, self._step = self._objective.data.curvature(point.fitted), None
        was_new, self._is_new = self._is_new, False
        if was_new and not self._objective.has_free_weights:
            pull = self._pull_against_ridge(point)
            if 0 < self._leftover <= target / 2:  # an opening has left nothing to do
                return -pull
        return self._conjugate_gradients(point, target)

    def _pull_against_ridge(self, point: Point) -> Floats:
        """Prepare a proof from the ridge alone, which needs no preconditioner and no product."""
        objective = self._objective
        if objective.n_intercepts:
            diagonal = self._curvature.intercept_block().diagonal()
            self._floor[-objective.n_intercepts :] = EXACT_FLOOR * diagonal
        pull = point.gradient * charges(objective, self._floor)
        self._leftover = dot(pull, point.gradient)
        return pull

    def _conjugate_gradients(self, point: Point, target: float) -> Floats:
        objective = self._objective
        preconditioner = self._precondition(objective, point)
        self._floor = iterative_floor(objective, preconditioner.diagonal)
        charge = charges(objective, self._floor)
        step, residual = np.zeros(objective.size), -point.gradient
        search = preconditioner.solve(residual)
        size = first_size = dot(residual, search)
        decrease = 0.0

        for n_products in range(1, _MOST_PRODUCTS):
            # The duality gap will be about `decrease + leftover`, and after the step, `leftover`.
            self._leftover = dot(residual * residual, charge) if size < 30 * target else math.inf
            if self._leftover <= target / 2 or not size > 0 or self._budget <= 0:
                break
            product = self._curvature.times(search)
            product += objective.penalty.ridge * search
            self._budget -= 1
            length = size / max(dot(search, product), 1e-300)
            add_scaled(step, length, search)
            add_scaled(residual, -length, product)
            self._step, gain = step, length * size / 2
            decrease += gain
            solved = preconditioner.solve(residual)
            size, last_size = dot(residual, solved), size
            search *= size / last_size
            search += solved
            # Far from the optimum a rough step will do, once the model's gains have tailed off.
            accuracy = min(_ROUGHEST, math.sqrt(max(decrease, 0) / point.value))
            is_enough = (
                n_products * gain <= 3 * accuracy * decrease and size < accuracy * first_size
            )
            if (is_enough and decrease > target) or size < 1e-24 * first_size:
                break
        return search if self._step is None else step

    def gap(self, point: Point, target: float) -> float:
        if self._leftover > target:
            return math.inf
        return duality_gap(self._objective, point, self._curvature, self._step, self._floor, target)
