"""The model that the likelihood-ratio test compares with: a constant logit, and the offsets."""

from typing import NamedTuple

import numpy as np

from .._core import tuning
from .._problem.design import Design
from .._problem.objective import Objective, unpenalised
from .._problem.observations import Observations
from .._problem.penalty import Penalty
from .._problem.rows import Rows
from .._solvers.solution import Stopping
from .._solvers.solver import solve
from .._typing import Floats
from . import sums, validity

_CONSTANT = 1e-7  # how far a sum of columns may be from 1; it allows for float32 rounding
_LEAST_SHARE = 1e-4  # a column that adds less to that sum is not counted as part of it


class Constant(NamedTuple):
    """A combination of the solvers' terms that is 1 in every row."""

    coefficients: Floats
    terms: list[int]  # those that take part, with the largest share first

    def slopes(self) -> Floats:
        """Combinations of a model's coefficients that are all zero if its logits are constant."""
        pivot, identity = self.terms[0], np.eye(len(self.coefficients))
        shares = np.outer(self.coefficients / self.coefficients[pivot], identity[pivot])
        slopes: Floats = np.delete(identity - shares, pivot, axis=0)
        return slopes


def find_constant(data: Rows) -> Constant | None:
    """The intercept; or else a constant column, or several that add up to one, as levels do."""
    design = data.design
    if design.has_intercept:
        return Constant(np.append(np.zeros(design.n_columns), 1), [design.n_columns])
    information = validity.largest_information(data)
    coefficients = information.solve(data.reduce(sums.column_totals) / 4)
    if not data.reduce(sums.squares_from, 1, coefficients) < _CONSTANT**2 * data.total_weight:
        return None
    shares = np.abs(coefficients) * np.sqrt(4 * np.diag(information.matrix) / data.total_weight)
    terms = np.argsort(-shares)[: np.count_nonzero(shares > _LEAST_SHARE)]
    return Constant(coefficients, terms.tolist())


def null_loss(data: Rows, has_constant: bool) -> float:
    """The least loss with the offsets alone, and intercepts if the model has a constant."""
    n_outputs = data.family.n_outputs
    if not data.has_offsets and has_constant == data.design.has_intercept:
        return unpenalised(data).null_value()
    blank = data.filtered(_with_blank_column, has_constant)
    assert blank is not None
    objective = Objective(blank, Penalty.uniform(1.0, blank.design, n_outputs))
    return solve(objective, Stopping(tuning.ROUNDING, tuning.EXACT_STEPS)).value


def _with_blank_column(data: Observations, has_intercept: bool) -> Observations:
    """The same rows with a single column of zeros, since the solvers need at least one column."""
    design = data.design
    blank = Design(np.zeros((design.n_rows, 1)), None, has_intercept, design.threads)
    return Observations(blank, data.family, data.targets, data.weights, data.offsets)
