"""A line search for a convex objective, which takes the unit step whenever that is good enough."""

import numpy as np

from .._problem.objective import Objective, Point
from .._typing import Floats

ROUNDING = 1e-14  # relative changes of the value below this are noise

_SUFFICIENT_DECREASE = 1e-4
# Shares of the first slope, above which a step is doubled, and then doubled again. A Newton step
# down an exponential tail leaves 1/e of it.
_STILL_STEEP = 0.2
_STEEP = 0.03
_MAX_TRIALS = 40


def search_line(
    objective: Objective, start: Point, direction: Floats, slope: float, is_newton: bool
) -> Point | None:
    """A point along `direction` that is no worse than `start`, or None."""
    noise, penalty = ROUNDING * start.value, objective.penalty

    def at(length: float) -> tuple[Point, float]:
        point = objective.evaluate(penalty.moved(start.coefficients, direction, length))
        return point, penalty.arriving_slope(point.gradient, point.coefficients, direction)

    length = 1.0
    for _ in range(_MAX_TRIALS):
        point, new_slope = at(length)
        # By convexity, a slope that is still negative proves a decrease that rounding may hide.
        limit = start.value + _SUFFICIENT_DECREASE * length * slope + noise
        if point.value <= limit or (new_slope <= 0 and point.value < 2 * start.value):
            break
        # The minimum of the parabola through both values and the first slope.
        excess = point.value - start.value - length * slope
        length *= min(0.5, max(0.05, -length * slope / (2 * excess)))
    else:
        return None

    if penalty.corners and length == 1 and new_slope < slope / 2:
        # Weight is drifting between columns that nearly repeat each other. The objective is linear
        # that way until a coefficient reaches zero, which coordinate descent would take ages to do.
        while length < 1 << 20 and (further := at(4 * length)[0]).value < point.value - noise:
            point, length = further, 4 * length
        if length > 1:
            return point

    # Logistic curvature fades as rows are fitted, so steps fall short. A longer one repays a Newton
    # step, but would magnify the error of a rougher direction.
    is_flat = -slope < 10 * noise
    if length < 1 or new_slope >= _STILL_STEEP * slope or not (is_newton or is_flat):
        return point

    # Where the gain is lost in rounding, one far-out row is holding back a column, and may need a
    # long stride: only that column's own derivative can tell when it has gone too far.
    leader = _leading_term(objective, start, direction) if is_flat else None
    while length < (1024 if is_flat else 4) and (is_flat or new_slope < _STEEP * slope):
        length *= 2
        further, new_slope = at(length)
        overshot = leader is not None and (
            penalty.arriving_slope(further.gradient, further.coefficients, leader) > 0
        )
        if overshot or not further.value <= point.value + noise:
            break
        point = further
    return point


def _leading_term(objective: Objective, start: Point, direction: Floats) -> Floats:
    """`direction` with zeros for all terms but the one that promises the most."""
    gains = objective.penalty.subgradient(start.gradient, start.coefficients) * direction
    term = gains.reshape(objective.n_terms, -1).sum(axis=1).argmin()
    leader = np.zeros_like(direction)
    leader.reshape(objective.n_terms, -1)[term] = direction.reshape(objective.n_terms, -1)[term]
    return leader
