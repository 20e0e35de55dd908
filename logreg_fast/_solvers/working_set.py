"""Most lasso coefficients stay at zero, so solve for the few that may not, and check the rest."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .._problem.objective import Objective, Point
from .._problem.observations import Observations
from .._typing import Array, Floats, Indices
from .certificate import corner_gap
from .newton import Solution, Stopping

FEWEST_COLUMNS = 64
_ROUGH_GAP = 1e-2


class Subset(NamedTuple):
    """A compact copy of some columns, which later solves on the same data can use again."""

    columns: Indices
    data: Observations


class WorkingSet:
    """Each direction leads to the optimum over the columns in use and those nearest to entering."""

    is_exact = False

    def __init__(
        self,
        objective: Objective,
        solve: Callable[[Objective, Stopping, Point], Solution],
        subset: Subset | None,
    ) -> None:
        self._objective = objective
        self._solve = solve
        self.subset = subset
        self.is_spent = False
        self._diagonal: Floats | None = None

    @staticmethod
    def suits(objective: Objective, point: Point) -> bool:
        """Whether there are enough columns to leave out."""
        assert objective.penalty.corners
        n_columns = objective.data.design.n_columns
        if n_columns < 2 * FEWEST_COLUMNS:
            return False
        is_used = (point.coefficients != 0) | (objective.penalty.corners.lasso == 0)
        return 4 * int(is_used.reshape(objective.n_terms, -1).any(axis=1).sum()) < n_columns

    def direction(self, point: Point, target: float) -> Floats:
        objective, corners = self._objective, self._objective.penalty.corners
        assert corners
        rates = corners.steepest(point.coefficients, point.gradient)
        wanted = self._by_column((point.coefficients != 0) | (rates > 0))
        if self.subset is not None:
            wanted[self.subset.columns] = False
        is_complete = self.subset is not None and not wanted.any()
        if not is_complete:
            self._choose_columns(point, rates)
        assert self.subset is not None
        columns, data = self.subset

        at = objective.coordinates_of(columns)
        smaller = Objective(data, objective.penalty.take(at))
        start = Point(
            point.coefficients[at], point.value, point.gradient[at], point.fitted, point.loss
        )
        self._gap = math.inf
        if is_complete:
            # No other coordinate can move, so they add nothing to the gap.
            self._gap = corner_gap(smaller, start, None)
        # While columns are still coming in, accuracy is wasted, unless passes are what takes time.
        stopping = Stopping(target / point.value / 2, 200)
        is_early = 20 * np.count_nonzero(wanted) > np.count_nonzero(point.coefficients)
        if is_early and 10 * data.design.sweep_work(1) > objective.data.design.sweep_work(1):
            stopping = Stopping(_ROUGH_GAP, 200, needs_proof=False)
        direction = np.zeros(objective.size)
        if self._gap > target:
            solution = self._solve(smaller, stopping, start)
            direction[at] = solution.point.coefficients - start.coefficients
        return direction

    def gap(self, point: Point, target: float) -> float:
        return (
            self._gap
            if target < math.inf
            else min(self._gap, corner_gap(self._objective, point, None))
        )

    def _choose_columns(self, point: Point, rates: Floats) -> None:
        objective, corners = self._objective, self._objective.penalty.corners
        assert corners
        n_columns = objective.data.design.n_columns
        # Nearness to entering: the pull on a coefficient as a share of what holds it at zero.
        nearness = np.where(point.coefficients != 0, np.inf, rates / (corners.lasso + 1e-300))
        nearness = self._by_column(nearness)
        n_used = int(np.count_nonzero(self._by_column(point.coefficients != 0)))
        n_wanted = int(np.count_nonzero(nearness > 0))
        # Room to grow, and from the start as many as can be copied in a fraction of a pass.
        count = min(max(3 * n_used, n_columns // 40), 2 * n_wanted)
        count = min(max(count, n_used + n_used // 3, FEWEST_COLUMNS // 2), n_columns)
        columns = np.sort(np.argpartition(-nearness, count - 1)[:count])
        self.is_spent = 2 * count > n_columns
        self.subset = Subset(columns, objective.data.take_columns(columns))

    def _by_column(self, values: Array) -> Array:
        """The largest of each column's values, one for each output."""
        table = values.reshape(self._objective.n_terms, -1)[: self._objective.data.design.n_columns]
        largest: Array = table[:, 0] if table.shape[1] == 1 else table.max(axis=1)
        return largest
