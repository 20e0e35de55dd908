"""Data without its empty columns, of which hashed or rare features leave many."""

from dataclasses import replace

import numpy as np

from .._core import core, tuning
from .._problem.objective import Objective
from .._problem.observations import Observations
from .._typing import Floats, Indices
from .solution import Solution


class Compaction:
    """An empty column's coefficient is as near zero as its bounds allow, so no solver needs it."""

    def __init__(self, whole: Objective, columns: Indices) -> None:
        self._whole, self._kept = whole, whole.coordinates_of(columns)
        self.terms = self._kept[:: whole.n_outputs] // whole.n_outputs
        self.objective = Objective(whole.data.take_columns(columns), whole.penalty.take(self._kept))

    @classmethod
    def if_worthwhile(cls, objective: Objective) -> Compaction | None:
        data = objective.data
        if not (core.may_compact(data.design, objective.size) and isinstance(data, Observations)):
            return None
        columns = data.design.used_columns()
        is_smaller = len(columns) < tuning.COMPACTED_SHARE * data.design.n_columns
        return cls(objective, columns) if is_smaller else None

    def coefficients(self, whole: Floats | None) -> Floats | None:
        return None if whole is None else whole[self._kept]

    def spread(self, solution: Solution) -> Solution:
        """The solution for all columns. Its value leaves out any penalty on the empty ones."""
        coefficients = self._whole.penalty.within_bounds(self._spread(solution.coefficients))
        if separation := solution.separation:
            separation = separation._replace(rays=list(map(self._spread, separation.rays)))
        return replace(solution, coefficients=coefficients, separation=separation, terms=self.terms)

    def _spread(self, values: Floats) -> Floats:
        whole = np.zeros(self._whole.size)
        whole[self._kept] = values
        return whole
