"""Warnings and errors about how a fit ended."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from ._inputs.columns import column_label, listed
from ._inputs.training_set import TrainingSet
from ._problem.objective import NotFiniteError, Objective
from ._problem.rays import typical_sizes
from ._solvers.culprits import separating_columns
from ._solvers.newton import Solution, Stopping
from ._typing import Floats
from .exceptions import ConvergenceWarning, SeparationWarning, warn

TOO_EXTREME = "X, C or the weights are too extreme"


@contextmanager
def explaining_overflow(training: TrainingSet, cause: str = TOO_EXTREME) -> Iterator[None]:
    """Solvers handle infinities themselves, and raise only for what no step can cure."""
    try:
        with np.errstate(all="ignore"):
            yield
    except NotFiniteError:
        raise training.explain_not_finite(f"The fit overflowed: {cause}.") from None


def describe_separation(objective: Objective, ray: Floats, names: list[str] | None) -> str:
    columns, n_rows = separating_columns(objective, ray)
    named = listed(column_label(column, names) for column in columns)
    feat = "fitted" if objective.n_outputs == 1 else "told from another class"
    remedy = "a finite C" if objective.penalty.is_zero().all() else "a penalty_factor above 0"
    if objective.n_outputs == 1:
        remedy += ", or FirthLogisticRegression for finite estimates with tests and intervals"
    else:
        remedy += ", or merge rare classes or levels"
    return (
        f"The classes are separated by column{'s' * (len(columns) > 1)} {named}: "
        f"{n_rows} of {objective.n_rows} rows can be {feat} perfectly, so without a penalty "
        f"the best coefficients are infinite. Use {remedy}."
    )


def warn_unless_converged(
    objective: Objective, solution: Solution, stopping: Stopping, names: list[str] | None = None
) -> None:
    if solution.separation is not None:
        problem = describe_separation(objective, solution.separation, names)
        warn(SeparationWarning, f"{problem} The coefficients returned only show the direction.")
    elif not solution.converged:
        sizes = typical_sizes(objective.data)
        for column in np.flatnonzero((sizes > 0) & (sizes < 1e-140)):
            raise ValueError(
                f"Column {column_label(int(column), names)} of X has values of size "
                f"{sizes[column]:.3g}, which is too small to compute with. "
                "Multiply it by a constant."
            )
        advice = (
            "Raise max_iter."
            if solution.n_iter >= stopping.max_iter
            else "Rounding error stopped the progress, as it does when columns are nearly "
            "collinear. Drop or combine such columns, or lower C."
        )
        warn(
            ConvergenceWarning,
            f"After {solution.n_iter} iterations the relative gap to the optimum may be as large "
            f"as {solution.gap:.2g}, where tol asks for {stopping.gap:.2g}. {advice}",
        )


def warn_if_cost_rises(costs: Floats, rate: float, rate_name: str) -> None:
    # A cost that has settled still wavers in its last digits.
    rises = np.flatnonzero(costs[1:] > costs[:-1] * (1 + 1e-10))
    if len(rises):
        step = rises[0]
        warn(
            ConvergenceWarning,
            f"The cost rose from {costs[step]:.6g} to {costs[step + 1]:.6g} in step {step + 1}: "
            f"{rate_name}={rate:g} is too large for this data. Lower it, or standardise X.",
        )
