"""Separation: a direction in which no row's loss ever rises, so that no optimum exists."""

import math

import numpy as np

from .._problem.objective import Objective, Point
from .._problem.penalty import Penalty
from .._problem.rays import count_separated, essential_part, largest_moves
from .._typing import Floats
from .preconditioners import WholeHessian


def separating_direction(objective: Objective, point: Point, step: Floats | None) -> Floats | None:
    """A separating direction, if the point or the Newton `step` from it is one.

    Under complete separation the point itself soon puts every row on its side. Under quasi-complete
    separation the other rows converge, and what is left of the step is the direction.
    """
    if not objective.has_free_weights:
        return None
    if step is not None:
        # Along a separation, a Newton step predicts about the loss that those rows have left.
        left = -objective.penalty.slope(point.gradient, point.coefficients, step)
        if objective.data.least_fitted(point.fitted) * objective.data.least_weight > 10 * left:
            step = None
    all_rows_right = point.value < objective.data.least_weight * math.log(2)
    for candidate in (point.coefficients if all_rows_right else None, step):
        if candidate is None:
            continue
        candidate = objective.penalty.unbounded_part(candidate)
        # One pass rules out most: a Newton step moves separated rows by about 1, and others less.
        loss, gain = largest_moves(objective.data, candidate)
        if gain > 0.1 and loss < 0.01 * gain:
            ray = essential_part(objective.data, candidate)
            if count_separated(objective.data, ray):
                return ray
    return None


def hidden_direction(objective: Objective, point: Point, n_samples: float) -> Floats | None:
    """A separating direction that a solver has followed until its rows' curvature vanished.

    It then looks like collinearity: the point's part in the null space of the Hessian.
    """
    if not objective.has_free_weights or objective.data.least_fitted(point.fitted) > 1e-10:
        return None
    is_free = objective.penalty.is_zero()
    pinned = Objective(objective.data, Penalty(np.where(is_free, 0, objective.data.total_weight)))
    always_weak = (objective.n_outputs > 1) * np.count_nonzero(is_free) // objective.n_outputs
    for samples in sorted({n_samples, math.inf}):
        hessian = WholeHessian(pinned, point, samples)
        if hessian.n_weak <= always_weak:
            return None
    free_part = np.where(is_free, point.coefficients, 0)
    flat_part = objective.balanced(free_part.copy()) - hessian.solve(
        hessian.curvature.times(free_part)
    )
    return separating_direction(objective, point, flat_part)
