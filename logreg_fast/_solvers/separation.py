"""Separation: a direction in which no row's loss ever rises, so that no optimum exists."""

import math

import numpy as np

from .._problem.objective import Objective, Point
from .._problem.penalty import Penalty
from .._problem.rays import (
    count_separated,
    essential_part,
    largest_moves,
    one_sided_terms,
    unsaturated_rows,
)
from .._typing import Floats
from .preconditioners import WholeHessian

_SATURATED = 1e-10  # a probability that no longer steers a fit


def separating_direction(objective: Objective, point: Point, step: Floats | None) -> Floats | None:
    """A separating direction, if the point or the Newton `step` from it is one.

    Under complete separation the point itself soon puts every row on its side. Under quasi-complete
    separation the other rows converge, and what is left of the step is the direction.
    """
    if not objective.has_free_weights:
        return None
    data = objective.data
    if point.value < data.least_weight * math.log(2):  # then every row is on its side
        ray = _as_ray(objective, point.coefficients)
        if ray is not None:
            return ray
    if step is None:
        return None
    # Along a separation, a Newton step predicts about the loss that those rows have left.
    left = -objective.penalty.slope(point.gradient, point.coefficients, step)
    is_plausible = data.least_fitted(point.fitted) * data.least_weight <= 10 * left
    return _as_ray(objective, step) if is_plausible else None


def one_sided_direction(objective: Objective) -> Floats | None:
    """The separation that single columns make, which needs no step to point at it."""
    if not objective.has_free_weights:
        return None
    ray = objective.penalty.unbounded_part(one_sided_terms(objective.data))
    return ray if ray.any() and count_separated(objective.data, ray) else None


def hidden_direction(objective: Objective, point: Point, n_samples: float | None) -> Floats | None:
    """A separating direction that a solver has followed until its rows' curvature vanished.

    To the other rows it looks like collinearity, so it is the point's part in the null space of
    their Hessian. `n_samples` rows show whether there is one; None if there is no room for it.
    """
    data = objective.data
    if data.least_fitted(point.fitted) > _SATURATED:
        return None
    is_free = objective.penalty.is_zero()
    pinning = Penalty(np.where(is_free, 0, data.total_weight))
    # Shifting all classes together changes nothing, for any term.
    always_weak = (objective.n_outputs > 1) * np.count_nonzero(is_free) // objective.n_outputs
    if objective.n_outputs == 1 and n_samples is not None and n_samples < objective.n_rows:
        sampled = WholeHessian(Objective(data, pinning), point, n_samples)  # skips saturated rows
        if not sampled.n_weak:
            return None

    if (ray := one_sided_direction(objective)) is not None:
        return ray
    others = data.transformed(unsaturated_rows, point.coefficients, _SATURATED)
    if others is None or n_samples is None:
        return None
    rest = Objective(others, pinning)
    at_point = rest.evaluate(point.coefficients)
    for samples in sorted({n_samples, math.inf}):
        hessian = WholeHessian(rest, at_point, samples)
        if hessian.n_weak <= always_weak:
            return None
    free_part = objective.balanced(np.where(is_free, point.coefficients, 0))
    return _as_ray(objective, free_part - hessian.solve(hessian.curvature.times(free_part)))


def _as_ray(objective: Objective, candidate: Floats) -> Floats | None:
    candidate = objective.penalty.unbounded_part(candidate)
    # One pass rules out most: a Newton step moves separated rows by about 1, and others less.
    loss, gain = largest_moves(objective.data, candidate)
    if not (gain > 0.1 and loss < 0.01 * gain):
        return None
    ray = essential_part(objective.data, candidate)
    return ray if count_separated(objective.data, ray) else None
