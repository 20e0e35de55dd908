"""The penalty on the coefficients."""

from dataclasses import dataclass

import numpy as np

from .._kernels import kernels
from .._typing import Floats
from .design import Design


@dataclass(slots=True)
class Penalty:
    """sum_j ridge_j w_j^2 / 2, over the flat coefficients. The intercepts have zeros."""

    ridge: Floats

    @classmethod
    def even(cls, ridge: float, design: Design, n_outputs: int) -> "Penalty":
        """The same ridge on every weight."""
        ridges = np.zeros(design.n_terms * n_outputs)
        ridges[: design.n_columns * n_outputs] = ridge
        return cls(ridges)

    def even_ridge(self, n_weights: int) -> float | None:
        """The ridge on all the weights, if they have the same."""
        ridges = self.ridge[:n_weights]
        return float(ridges[0]) if ridges.min() == ridges.max() else None

    def add_to(self, gradient: Floats, coefficients: Floats) -> float:
        """Add the penalty's gradient to `gradient`, and return its value."""
        pull = self.ridge * coefficients
        gradient += pull
        return kernels.dot(pull, coefficients) / 2
