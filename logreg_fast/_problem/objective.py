"""Loss plus penalty: the function that the solvers minimise."""

import numpy as np

from .._core import core
from .._core.core import Evaluation, NotFiniteError
from .._typing import Floats, Indices
from .penalty import Penalty
from .rows import Rows

__all__ = ["Evaluation", "NotFiniteError", "Objective"]


class Objective:
    __slots__ = ("data", "n_outputs", "penalty", "size")

    def __init__(self, data: Rows, penalty: Penalty) -> None:
        self.data = data
        self.penalty = penalty
        self.n_outputs = data.family.n_outputs
        self.size = data.design.n_terms * self.n_outputs

    def evaluate(self, coefficients: Floats) -> Evaluation:
        """The gradient is that of the loss and the ridge."""
        loss, gradient, curvatures = self.data.evaluate(coefficients)
        value = loss + self.penalty.add_ridge_gradient(gradient, coefficients)
        return Evaluation(coefficients, value, gradient, curvatures)

    def gap_unit(self, value: float) -> float:
        """What a tolerance is relative to, at this value."""
        return core.tolerance_unit(self.data, value)

    def coordinates_of(self, columns: Indices) -> Indices:
        """Where the coefficients of these columns lie, and then the intercepts."""
        design = self.data.design
        terms = np.append(columns, np.arange(design.n_columns, design.n_terms))
        return np.add.outer(terms * self.n_outputs, np.arange(self.n_outputs)).ravel()

    def null_model(self) -> Floats:
        """Intercepts alone."""
        return self.penalty.within_bounds(core.null_model(self.data)[0])

    def null_value(self) -> float:
        """The value at the null model, if there are no offsets."""
        return core.null_model(self.data)[1]


def unpenalised(data: Rows) -> Objective:
    return Objective(data, Penalty.uniform(0.0, data.design, data.family.n_outputs))
