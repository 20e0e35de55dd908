"""The penalty on the coefficients. Every array has an entry for each flat coefficient."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .._kernels import kernels
from .._typing import Array, Floats, Indices
from .shape import Shape


@dataclass(slots=True)
class Corners:
    """sum_j lasso_j |w_j|, with lower <= w <= upper: the part that has no gradient."""

    lasso: Floats
    lower: Floats
    upper: Floats
    kernel: Any = field(init=False)

    def __post_init__(self) -> None:
        self.kernel = kernels.Proximal(self.lasso, self.lower, self.upper)

    def take(self, coordinates: Indices) -> "Corners":
        return Corners(self.lasso[coordinates], self.lower[coordinates], self.upper[coordinates])

    def steepest(self, coefficients: Floats, gradient: Floats) -> Floats:
        """How fast the objective can fall along each coordinate: at the optimum, zero or less."""
        rates = np.empty_like(gradient)
        self.kernel.steepest(coefficients, gradient, rates)
        return rates


@dataclass(slots=True)
class Penalty:
    """sum_j ridge_j w_j^2 / 2, and perhaps corners. The intercepts are free."""

    ridge: Floats
    corners: Corners | None = None

    @classmethod
    def even(cls, ridge: float, design: Shape, n_outputs: int) -> "Penalty":
        """The same ridge on every weight."""
        ridges = np.zeros(design.n_terms * n_outputs)
        ridges[: design.n_columns * n_outputs] = ridge
        return cls(ridges)

    def even_ridge(self, n_weights: int) -> float | None:
        """The ridge on all the weights, if they have the same and no corners."""
        ridges = self.ridge[:n_weights]
        return float(ridges[0]) if not self.corners and ridges.min() == ridges.max() else None

    def at(self, C: float) -> "Penalty":
        """This penalty over C."""
        corners = self.corners
        return Penalty(
            self.ridge / C, corners and Corners(corners.lasso / C, corners.lower, corners.upper)
        )

    def take(self, coordinates: Indices) -> "Penalty":
        return Penalty(self.ridge[coordinates], self.corners and self.corners.take(coordinates))

    def is_zero(self) -> Array:
        """Which coefficients cost nothing, however large."""
        return np.equal(self.ridge + self.corners.lasso if self.corners else self.ridge, 0)

    def add_to(self, gradient: Floats, coefficients: Floats) -> float:
        """Add the ridge's gradient to `gradient`, and return the whole penalty's value."""
        pull = self.ridge * coefficients
        gradient += pull
        value = kernels.dot(pull, coefficients) / 2
        return value + float(self.corners.kernel.value(coefficients)) if self.corners else value

    def within_bounds(self, coefficients: Floats) -> Floats:
        if not self.corners:
            return coefficients
        return np.minimum(np.maximum(coefficients, self.corners.lower), self.corners.upper)

    def moved(self, coefficients: Floats, direction: Floats, length: float) -> Floats:
        """A step along `direction`. One beyond the unit step stops at zeros and bounds."""
        moved = coefficients + length * direction
        if self.corners and length > 1:
            moved[(moved * (coefficients + direction) <= 0) & (self.corners.lasso > 0)] = 0
        return self.within_bounds(moved)

    def slope(self, gradient: Floats, coefficients: Floats, step: Floats) -> float:
        """The objective's change over `step`, with its smooth part taken as linear."""
        if not self.corners:
            return kernels.dot(gradient, step)
        at = np.flatnonzero(step)
        old, step, lasso = coefficients[at], step[at], self.corners.lasso[at]
        # |old + step| - |old|, in a form that keeps the digits of a small step.
        signs = np.sign(old + step)
        changes = (gradient[at] + lasso * signs) * step + lasso * (signs * old - np.abs(old))
        return float(changes.sum())

    def subgradient(self, gradient: Floats, coefficients: Floats) -> Floats:
        return gradient + self.corners.lasso * np.sign(coefficients) if self.corners else gradient

    def arriving_slope(self, gradient: Floats, coefficients: Floats, direction: Floats) -> float:
        """A slope of the objective along `direction`, between those just before and just after."""
        return kernels.dot(self.subgradient(gradient, coefficients), direction)

    def unbounded_part(self, direction: Floats) -> Floats:
        """What is left of `direction` if it is to be followed for ever at no cost."""
        is_free = self.is_zero()
        if self.corners:
            is_free &= np.isinf(np.where(direction > 0, self.corners.upper, self.corners.lower))
        return np.where(is_free, direction, 0)
