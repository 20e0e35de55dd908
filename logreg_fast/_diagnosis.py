"""Warnings and errors about how a fit ended."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from ._core import tuning
from ._inputs.columns import column_label
from ._inputs.training_set import TrainingSet
from ._problem.objective import NotFiniteError, Objective
from ._problem.sizes import largest_outlier, typical_sizes
from ._separation_report import describe_separation
from ._solvers.solution import Solution, Stopping
from ._solvers.solver import solve
from ._typing import Floats
from .exceptions import ConvergenceWarning, SeparationWarning, warn

TOO_EXTREME = "X, C or the weights are too extreme"
_FAR_ABOVE = 0.01  # a relative gap


@contextmanager
def explaining_overflow(training: TrainingSet, cause: str = TOO_EXTREME) -> Iterator[None]:
    """Silence NumPy's warnings, and turn a solver's `NotFiniteError` into an error for the user."""
    try:
        with np.errstate(all="ignore"):
            yield
    except NotFiniteError:
        raise training.explain_not_finite(f"The fit overflowed: {cause}.") from None


def warn_unless_converged(
    objective: Objective, solution: Solution, stopping: Stopping, training: TrainingSet
) -> None:
    if solution.separation is not None:
        outcome = (
            "The coefficients named only show the direction, and any others are at their optimum."
            if solution.separation.is_rest_converged
            else "The coefficients named only show the direction, and the others did not converge."
        )
        problem = describe_separation(objective, solution.separation, training)
        warn(SeparationWarning, f"{problem} {outcome}")
    elif not solution.converged:
        _refuse_extreme_values(training)
        value = solution.value
        warn(
            ConvergenceWarning,
            f"After {solution.n_iter} iterations the relative gap to the optimum may be as large "
            f"as {solution.gap:.2g}, where tol asks for "
            f"{stopping.gap * objective.gap_unit(value) / value:.2g}. "
            + (
                "Raise max_iter."
                if solution.n_iter >= stopping.max_iter
                else "Rounding error stopped the progress, as it does when columns are nearly "
                "collinear. Drop or combine such columns, or lower C."
            ),
        )


def _refuse_extreme_values(training: TrainingSet) -> None:
    """Raise an error if tiny columns or huge outliers in X kept the fit from converging."""
    sizes = typical_sizes(training.data)[: training.n_columns]
    for column in np.flatnonzero((sizes > 0) & (sizes < 1e-140)).tolist():
        raise ValueError(
            f"Column {column_label(column, training.names)} of X has values of size "
            f"{sizes[column]:.3g}, which is too small to compute with. Multiply it by a constant."
        )
    ratio, row, column = training.data.reduce(largest_outlier, sizes, combine=max)
    if ratio > tuning.EXTREME_OUTLIER:
        raise ValueError(
            f"X has a value {ratio:.0e} times its column's usual size in row {row}, column "
            f"{column_label(column, training.names)}, and rounding error kept the fit from its "
            "optimum. Correct or drop that value, or transform the column."
        )


def warn_if_short_of_optimum(objective: Objective, coefficients: Floats, n_steps: int) -> None:
    """Warn a user who gave `n_iters` without `lr`, and so may have meant `max_iter`."""
    reached = objective.evaluate(coefficients).value
    lower = solve(objective, Stopping(_FAR_ABOVE / 10, 20, is_certified=False)).value
    if reached > (1 + _FAR_ABOVE) * lower:
        warn(
            ConvergenceWarning,
            f"n_iters={n_steps} selects plain gradient descent, which ended with an objective of "
            f"{reached:.6g} where {lower:.6g} can be reached. To limit the default solver, pass "
            "max_iter instead. If descent was meant, give lr too.",
        )


def warn_if_cost_rises(costs: Floats, rate: float, rate_name: str) -> None:
    # A cost that has converged still varies in its last digits.
    rises = np.flatnonzero(costs[1:] > costs[:-1] * (1 + 1e-10))
    if len(rises):
        step = rises[0]
        warn(
            ConvergenceWarning,
            f"The cost rose from {costs[step]:.6g} to {costs[step + 1]:.6g} in step {step + 1}: "
            f"{rate_name}={rate:g} is too large for this data. Lower it, or standardise X.",
        )
