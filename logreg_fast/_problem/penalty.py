"""The penalty on the coefficients."""

from dataclasses import dataclass

from .._kernels import kernels
from .._typing import Floats


@dataclass(slots=True)
class Penalty:
    """sum_j ridge_j w_j^2 / 2, over the flat coefficients. The intercepts have zeros."""

    ridge: Floats

    def add_to(self, gradient: Floats, coefficients: Floats) -> float:
        """Add the penalty's gradient to `gradient`, and return its value."""
        pull = self.ridge * coefficients
        gradient += pull
        return kernels.dot(pull, coefficients) / 2
