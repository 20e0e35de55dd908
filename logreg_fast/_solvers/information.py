"""An information matrix: its inverse, and the columns that make it singular."""

import numpy as np

from .._caching import cached_property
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

    def is_collinear(self) -> Array:
        """The dependent coordinates, and those that they are combinations of."""
        sizes = np.sqrt(np.diag(self.matrix)).clip(1e-150)
        scaled, collinear = self.matrix / sizes / sizes[:, None], self.is_dependent.copy()
        rest = scaled[~collinear]
        shares = np.linalg.solve(rest[:, ~collinear], rest[:, collinear])
        collinear[~self.is_dependent] = (np.abs(shares) > tuning.COLLINEAR_SHARE).any(axis=1)
        return collinear
