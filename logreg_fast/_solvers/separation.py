"""Separation: a direction in which no row's loss ever rises, so that no optimum exists."""

import math

from .._problem.objective import Objective, Point
from .._problem.rays import count_separated, essential_part, gains
from .._typing import Floats


def separating_direction(objective: Objective, point: Point, step: Floats | None) -> Floats | None:
    """A separating direction, if the point or the Newton `step` from it is one.

    Under complete separation the point itself soon puts every row on its side. Under quasi-complete
    separation the other rows converge, and what is left of the step is the direction.
    """
    is_free = objective.free_coefficients
    if is_free is None:
        return None
    all_rows_right = point.value < objective.data.least_weight * math.log(2)
    for candidate in (point.coefficients if all_rows_right else None, step):
        if candidate is None:
            continue
        # One pass rules out most: a Newton step moves separated rows by about 1, and others less.
        least, most = gains(objective.data, candidate * is_free)
        if most.max() > 0.1 and least.min() > -0.01 * most.max():
            ray = essential_part(objective.data, candidate * is_free)
            if count_separated(objective.data, ray):
                return ray
    return None
