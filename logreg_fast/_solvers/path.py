"""A sequence of fits that differ only in C."""

import math
from collections.abc import Iterator

import numpy as np

from .._problem.objective import NotFiniteError, Objective
from .._problem.penalty import Penalty
from .._problem.rows import Rows
from .._typing import Floats
from .newton import Solution, Stopping
from .solver import Solver, solve


def follow_path(
    data: Rows, penalty: Penalty, Cs: Floats, stopping: Stopping, start: Floats | None = None
) -> Iterator[tuple[int, Objective, Solution]]:
    """Solve at penalty / C from the smallest C up. Yields each C's index, problem and solution."""
    solver = Solver(start)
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


def entry_point(data: Rows, penalty: Penalty) -> tuple[float, Floats]:
    """The C at which a penalised coefficient first moves, or infinity, and the optimum up to it."""
    objective = Objective(data, penalty.pinned())
    start = objective.null_model()
    if data.has_offsets or objective.has_free_weights or start[: objective.n_weights].any():
        point = solve(objective, Stopping(1e-14, 200)).point
    else:
        point = objective.evaluate(start)
    if np.isnan(point.gradient).any():
        raise NotFiniteError
    return penalty.entry_point(point.coefficients, point.gradient), point.coefficients
