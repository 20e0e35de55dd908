"""A sequence of fits that differ only in C."""

import math
from collections.abc import Iterator

import numpy as np

from .._problem.objective import NotFiniteError, Objective
from .._problem.penalty import Corners, Penalty
from .._problem.rows import Rows
from .._typing import Floats
from .newton import Solution, Stopping
from .solver import Solver, solve


def follow_path(
    data: Rows, penalty: Penalty, Cs: Floats, stopping: Stopping
) -> Iterator[tuple[int, Objective, Solution]]:
    """Solve at penalty / C from the smallest C up. Yields each C's index, problem and solution."""
    solver = Solver()
    behind: list[tuple[float, Floats]] = []  # log C and the coefficients, at the last two points
    for index in np.argsort(Cs).tolist():
        objective, log_C, guess = Objective(data, penalty.at(Cs[index])), math.log(Cs[index]), None
        if len(behind) == 2 and behind[0][0] < behind[1][0]:  # carry on in a straight line
            (first_log_C, first), (last_log_C, last) = behind
            length = min((log_C - first_log_C) / (last_log_C - first_log_C), 3)
            guess = objective.penalty.moved(first, last - first, length)
        solution = solver.solve(objective, stopping, guess)
        behind = [*behind[-1:], (log_C, solution.point.coefficients)]
        yield index, objective, solution


def entry_point(data: Rows, penalty: Penalty) -> float:
    """The C at which the first penalised coefficient leaves zero; infinity if none ever does.

    A ridge holds none at zero, so it is counted as a lasso a thousand times weaker, as glmnet does.
    """
    unlimited = np.full(len(penalty.ridge), np.inf)
    corners = penalty.corners or Corners(np.zeros(len(unlimited)), -unlimited, unlimited)
    strength = np.maximum(corners.lasso, penalty.ridge / 1000)
    is_held = strength > 0
    at_rest = np.clip(0, corners.lower, corners.upper)
    held = Corners(
        corners.lasso,
        np.where(is_held, at_rest, corners.lower),
        np.where(is_held, at_rest, corners.upper),
    )
    objective = Objective(data, Penalty(penalty.ridge, held))
    if (
        not data.has_offsets
        and np.count_nonzero(~is_held) == objective.n_intercepts
        and not at_rest.any()
    ):
        point = objective.evaluate(objective.null_model())
    else:
        point = solve(objective, Stopping(1e-14, 200)).point
    loss_gradient = point.gradient - penalty.ridge * point.coefficients
    pulls = Corners(np.zeros(len(unlimited)), corners.lower, corners.upper).steepest(
        point.coefficients, loss_gradient
    )
    if np.isnan(loss_gradient).any():
        raise NotFiniteError
    largest = (pulls[is_held] / strength[is_held]).max(initial=0)
    return float((1 - 1e-9) / largest) if largest > 0 else np.inf
