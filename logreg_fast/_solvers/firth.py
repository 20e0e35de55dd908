"""Firth's (1993) penalised likelihood: the loss, less half the log-determinant of its Hessian."""

import math
from dataclasses import dataclass

import numpy as np

from .._core import core, tuning
from .._problem.objective import Objective, unpenalised
from .._problem.observations import Observations
from .._problem.penalty import Penalty
from .._typing import Floats
from .solution import Solution, Stopping
from .solver import solve

_NO_STEPS = Stopping(0, 0)


@dataclass(slots=True)
class FirthPoint:
    coefficients: Floats
    value: float
    gradient: Floats
    covariance: Floats  # the inverse of the information, if the value is finite


class FirthObjective:
    """The core's `FirthDatafit` on some rows."""

    def __init__(self, data: Observations) -> None:
        self.data, self.size = data, data.design.n_terms
        self.likelihood = unpenalised(data)
        self.datafit = core.FirthDatafit(
            data.design, data.family, data.targets, data.weights, data.offsets
        )

    def evaluate(self, coefficients: Floats) -> FirthPoint:
        return descend(self, coefficients, _NO_STEPS)[0]


def holding(covariance: Floats, held: Floats) -> Floats:
    """The matrix that takes a change of held @ coefficients to the cheapest move that makes it."""
    across = held @ covariance
    return np.asarray(np.linalg.solve(across @ held.T, across).T, float)


def descend(
    objective: FirthObjective, start: Floats, stopping: Stopping, held: Floats | None = None
) -> tuple[FirthPoint, Solution]:
    """The nearest minimum at which `held @ coefficients` is what it is at `start`."""
    held = None if held is None else np.ascontiguousarray(held, float)
    solver = core.FirthSolver(objective.datafit, objective.likelihood.penalty, stopping, held)
    converged = solver.solve(np.ascontiguousarray(start, float)) == core.Status.CONVERGED
    end, value = solver.coefficients, solver.value
    covariance = solver.covariance if value < math.inf else np.empty((0, 0))
    solution = Solution(end, value, solver.gap, solver.n_iter, converged)
    return FirthPoint(end, value, solver.gradient, covariance), solution


def first_point(objective: FirthObjective, square_sizes: Floats) -> FirthPoint:
    """The optimum under a weak ridge, which is finite too, and takes far cheaper passes.

    `square_sizes` has the mean square of each column.
    """
    ridge = np.append(square_sizes / 4, [0] * objective.data.design.has_intercept)
    start = solve(
        Objective(objective.data, Penalty(ridge[None])),
        Stopping(tuning.AUXILIARY_GAP, tuning.AUXILIARY_STEPS),
    )
    point = objective.evaluate(start.coefficients)
    return (
        point if point.value < math.inf else objective.evaluate(objective.likelihood.null_model())
    )
