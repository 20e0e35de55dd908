"""Loss plus penalty: the function that the solvers minimise."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._typing import Array, Floats
from .observations import Observations
from .penalty import Penalty


class NotFiniteError(ArithmeticError):
    """A pass met NaN or infinity. X is not scanned in advance, since every pass reads all of it."""


@dataclass(slots=True)
class Point:
    coefficients: Floats
    value: float
    gradient: Floats
    fitted: Floats  # for `Observations.curvature`; solvers do not look inside


class Objective:
    def __init__(self, data: Observations, penalty: Penalty) -> None:
        self.data = data
        self.penalty = penalty
        self.n_outputs = data.loss.n_outputs
        self.n_rows = data.design.n_rows
        self.n_terms = data.design.n_terms
        self.size = self.n_terms * self.n_outputs
        self.n_intercepts = self.n_outputs * data.design.has_intercept

    @cached_property
    def free_coefficients(self) -> Array | None:
        """Which coefficients the penalty lets grow for ever; None if only the intercepts."""
        is_free = self.penalty.ridge == 0
        return is_free if np.count_nonzero(is_free) > self.n_intercepts else None

    def evaluate(self, coefficients: Floats) -> Point:
        loss, gradient, fitted = self.data.evaluate(coefficients)
        value = loss + self.penalty.add_to(gradient, coefficients)
        return Point(coefficients, value if math.isfinite(value) else math.inf, gradient, fitted)

    def balanced(self, direction: Floats) -> Floats:
        """Make each term's coefficients sum to zero over the classes, in place.

        That changes no probability, and can only lower a ridge penalty.
        """
        if self.n_outputs > 1:
            table = direction.reshape(self.n_terms, self.n_outputs)
            table -= np.einsum("jk->j", table)[:, None] / self.n_outputs
        return direction

    def null_model(self) -> Floats:
        """Intercepts alone."""
        coefficients = np.zeros(self.size)
        if self.n_intercepts:
            coefficients[-self.n_outputs :] = self.data.loss.null_intercepts(
                self.data.class_weights
            )
        return coefficients

    def null_value(self) -> float:
        """The value at the null model, if there are no offsets."""
        weights = self.data.class_weights
        shares = weights / weights.sum() if self.n_intercepts else 1 / len(weights)
        return float(-(weights * np.log(shares)).sum())
