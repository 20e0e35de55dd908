"""Which rows have an estimable prediction, when some columns are combinations of the others.

A prediction is estimable if the row lies in the row space of the training matrix. Otherwise it
depends on which of the collinear columns were dropped. R's `predict.lm` makes the same test.
"""

from typing import NamedTuple, Self

import numpy as np

from .._inputs.training_set import TrainingSet
from .._parallel.threads import Threads
from .._problem.design import Design
from .._problem.storage import Features
from .._solvers.information import generic_weights
from .._typing import Array, Floats, Indices
from .validity import largest_information

_TOLERANCE = 1e-5  # of a row's distance from the row space, in standard deviations of the columns


class Aliasing(NamedTuple):
    """The linear relations that hold among the columns in every training row."""

    columns: Indices  # the aliased columns. Each has one relation
    null: Floats  # a column for each relation: its factors on the columns of X, then a constant
    is_involved: Array  # whether each column of X takes part in each relation

    @classmethod
    def of(cls, training: TrainingSet, columns: Indices) -> Self:
        """Each relation is in units of its aliased column's standard deviation."""
        data, centre = training.data, training.centre
        information, shift = largest_information(data), data.design.has_intercept
        sizes = np.sqrt(4 * np.diag(information.matrix)[shift:] / data.total_weight)
        sizes[sizes < 1e-12 * np.abs(0 if centre is None else centre)] = 0
        basis = information.null_basis() / np.where(sizes > 0, sizes, 1)[columns]
        slopes, constant = basis[shift:], basis[:1] * shift
        if centre is not None:
            constant = constant - centre @ slopes
        return cls.from_relations(columns, slopes, constant, sizes)

    @classmethod
    def from_relations(
        cls, columns: Indices, slopes: Floats, constant: Floats, sizes: Floats
    ) -> Self:
        """`sizes` are the standard deviations of all the columns."""
        return cls(columns, np.vstack([slopes, constant]), np.abs(slopes) * sizes[:, None] > 1e-6)

    def departures(self, X: Features, threads: Threads) -> Floats:
        """How far each row is from obeying the relations. X has the aliased columns too."""
        mixture = self.null @ generic_weights(len(self.columns))
        return Design(X, None, True, threads).times(mixture, 1)[:, 0]

    def is_estimable(self, X: Features, threads: Threads, expected: Floats | float = 0) -> Array:
        """With fixed effects, a row's departure is `expected` to be that of its groups."""
        return np.abs(self.departures(X, threads) - expected) < _TOLERANCE
