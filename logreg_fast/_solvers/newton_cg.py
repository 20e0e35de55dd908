"""Newton's method with each step found by preconditioned conjugate gradients.

It needs only products with the Hessian, so it serves when there is no room for the matrix.
"""

import math
from collections.abc import Callable

import numpy as np

from .._kernels import kernels
from .._problem.objective import Objective, Point
from .._typing import Floats
from .certificate import EXACT_FLOOR, charges, confirmed, duality_gap, iterative_floor, rests_on
from .preconditioners import Preconditioner

_MOST_PRODUCTS = 2000  # for one step
_SHELF_LIFE = 16  # products, after which a new preconditioner costs little beside them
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
        self._preconditioned_at = math.inf  # the value there
        self._n_products = 0  # since then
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
        self._leftover = kernels.dot(pull, point.gradient)
        return pull

    def _conjugate_gradients(self, point: Point, target: float) -> Floats:
        objective = self._objective
        if self._preconditioned_at > 1.5 * point.value or self._n_products > _SHELF_LIFE:
            self._preconditioner = self._precondition(objective, point)
            self._floor = iterative_floor(objective, self._preconditioner.diagonal)
            self._charge = charges(objective, self._floor)
            # Where the proof rests on the floor, an outdated one would end the search too soon.
            is_floored = rests_on(self._floor, objective)
            self._preconditioned_at, self._n_products = math.inf if is_floored else point.value, 0
        step, search, residual = np.zeros(objective.size), np.zeros(objective.size), -point.gradient
        state = kernels.Conjugate(step, residual, search, objective.penalty.ridge, self._charge)
        state.turn(self._preconditioner.solve(residual))
        first_size, decrease = state.size, 0.0

        for n_products in range(1, _MOST_PRODUCTS):
            # The duality gap will be about `decrease + leftover`, and after the step, `leftover`.
            if state.leftover <= target / 2 or not state.size > 0 or self._budget <= 0:
                break
            self._step, gain = step, state.advance(self._curvature.times(search))
            self._budget -= 1
            self._n_products += 1
            decrease += gain
            state.turn(self._preconditioner.solve(residual))
            # Far from the optimum a rough step will do, once the model's gains have tailed off.
            accuracy = min(_ROUGHEST, math.sqrt(max(decrease, 0) / point.value))
            is_enough = (
                n_products * gain <= 3 * accuracy * decrease and state.size < accuracy * first_size
            )
            if (is_enough and decrease > target) or state.size < 1e-24 * first_size:
                break
            if decrease > point.value:  # more than there is to gain: the model has gone astray
                break
        self._leftover = state.leftover
        return search if self._step is None else step

    def gap(self, point: Point, target: float) -> float:
        if self._leftover > target:
            return math.inf
        floor = confirmed(self._floor, self._objective, point)
        return duality_gap(self._objective, point, self._curvature, self._step, floor, target)
