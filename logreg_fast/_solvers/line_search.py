"""A line search for a convex objective, which takes the unit step whenever that is good enough."""

import numpy as np

from .._problem.objective import Objective, Point
from .._typing import Floats

ROUNDING = 1e-14  # relative changes of the value below this are noise

_SUFFICIENT_DECREASE = 1e-4
# Shares of the first slope that a step leaves.
_BENT = 0.6  # a shortened step must leave less
_SHORT_NEWTON = 0.2  # above this, a Newton step is doubled: down an exponential tail it leaves 1/e
_SHORT_PROXIMAL = 0.5  # and above this, any step under a penalty with corners
_STEEP = 0.03  # above this, a doubled step is doubled again
_MAX_TRIALS = 40
_LONGEST = 1024

_Trial = tuple[float, Point, float]  # a length, the point there, and the slope there


def search_line(
    objective: Objective, start: Point, direction: Floats, slope: float, is_newton: bool
) -> Point | None:
    """A point along `direction` that is no worse than `start`, or None."""
    line = _Line(objective, start, direction, slope)
    _, point, new_slope = unit = line.at(1)
    if not line.is_lower(unit):
        return line.shortened(unit)
    # Logistic curvature fades as rows are fitted, so steps fall short. A longer one repays a Newton
    # step, but would magnify the error of a rougher direction. Under a lasso, weight also drifts
    # between columns that nearly repeat each other, in a straight line until one reaches zero.
    if is_newton or line.is_flat:
        is_short = new_slope < _SHORT_NEWTON * slope
    else:
        is_short = bool(objective.penalty.corners) and new_slope < _SHORT_PROXIMAL * slope
    return line.extended(unit) if is_short else point


class _Line:
    def __init__(self, objective: Objective, start: Point, direction: Floats, slope: float) -> None:
        self._objective = objective
        self._start = start
        self._direction = direction
        self._slope = slope
        self._noise = ROUNDING * start.value
        self.is_flat = -slope < 10 * self._noise

    def at(self, length: float) -> _Trial:
        penalty, direction = self._objective.penalty, self._direction
        point = self._objective.evaluate(penalty.moved(self._start.coefficients, direction, length))
        return length, point, penalty.arriving_slope(point.gradient, point.coefficients, direction)

    def is_lower(self, trial: _Trial) -> bool:
        length, point, slope = trial
        limit = self._start.value + _SUFFICIENT_DECREASE * length * self._slope + self._noise
        # By convexity, a slope that is still negative proves a decrease that rounding may hide.
        return point.value <= limit or (slope <= 0 and point.value < 2 * self._start.value)

    def shortened(self, beyond: _Trial) -> Point | None:
        """A lower point short of `beyond`, where the slope has begun to give way (Wolfe's rule).

        A well-fitted row has no curvature to warn of a step that misfits it, so the objective
        falls in a straight line and then meets a wall. Only from the foot of that wall can the next
        step see the row.
        """
        before = 0.0, self._start, self._slope
        for n_failed in range(_MAX_TRIALS):
            (near, low, low_slope), (far, high, high_slope) = before, beyond
            # Where the two tangents meet, as a share of the way: a little beyond the first wall.
            chord = (high.value - low.value) / (far - near)
            meeting = (high_slope - chord) / max(high_slope - low_slope, 1e-300)
            least = 0.05 if near else 0.05 / 2**n_failed  # a step can be too long by any factor
            share = min(max(least, 0.85 * meeting), 0.9)
            _, point, slope = trial = self.at(near + share * (far - near))
            if not self.is_lower(trial):
                beyond = trial
            elif slope > _BENT * self._slope or far - near < 0.01 * near:
                return point
            else:
                before = trial
        return before[1] if before[0] else None

    def extended(self, unit: _Trial) -> Point:
        """The step, doubled for as long as that helps."""
        # Where the gain is lost in rounding, one far-out row is holding back a column, and may need
        # a long stride: only that column's own derivative can tell when it has gone too far.
        leader = self._leading_term() if self.is_flat else None
        (length, point, slope), penalty = unit, self._objective.penalty
        while length < _LONGEST and (self.is_flat or slope < _STEEP * self._slope):
            length, further, slope = self.at(2 * length)
            overshot = leader is not None and (
                penalty.arriving_slope(further.gradient, further.coefficients, leader) > 0
            )
            if overshot or not further.value <= point.value + self._noise:
                break
            point = further
        return point

    def _leading_term(self) -> Floats:
        """The direction with zeros for all terms but the one that promises the most."""
        start, table = self._start, self._direction.reshape(self._objective.n_terms, -1)
        slopes = self._objective.penalty.subgradient(start.gradient, start.coefficients)
        term = (slopes.reshape(table.shape) * table).sum(axis=1).argmin()
        leader = np.zeros_like(table)
        leader[term] = table[term]
        return leader.ravel()
