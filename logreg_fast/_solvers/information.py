"""An information matrix: its inverse, and the columns that make it singular."""

from functools import cached_property

import numpy as np

from .._core import tuning
from .._core.core import Cholesky, invert_informations
from .._problem.squares import padded
from .._typing import Array, Floats


class Information:
    def __init__(self, matrix: Floats) -> None:
        self.matrix = matrix
        self._factor = Cholesky(padded(matrix), np.zeros(len(matrix)))
        self._pivots = self._factor.pivots
        # Those coordinates that are nearly combinations of earlier ones.
        self.is_dependent: Array = self._pivots <= tuning.INFORMATION_PIVOT * np.diag(matrix)
        self.is_singular = bool(self._factor.deficiency or self.is_dependent.any())

    def solve(self, vector: Floats) -> Floats:
        return self._factor.solve(vector)

    @cached_property
    def inverse(self) -> Floats:
        inverse = np.array(self.matrix[None], order="C")
        invert_informations(inverse)
        return inverse.reshape(self.matrix.shape)

    def null_basis(self) -> Floats:
        """A column for each dependent coordinate: it, less the combination that it equals."""
        rest, basis = (
            self.matrix[~self.is_dependent],
            np.eye(len(self.matrix))[:, self.is_dependent],
        )
        if len(rest):
            inverse = Information(rest[:, ~self.is_dependent]).inverse
            basis[~self.is_dependent] = -inverse @ rest[:, self.is_dependent]
        return basis

    def is_collinear(self) -> Array:
        """The dependent coordinates, and those that they are combinations of."""
        sizes = np.sqrt(np.diag(self.matrix)).clip(1e-150)
        shares = np.abs(self.null_basis()) * sizes[:, None] / sizes[self.is_dependent]
        collinear: Array = (shares > tuning.COLLINEAR_SHARE).any(axis=1)
        return collinear


def generic_weights(count: int) -> Floats:
    """For a sum of directions that stands for them all: a row that any of them moves, it moves."""
    return np.sqrt(np.arange(2, 2 + count))
