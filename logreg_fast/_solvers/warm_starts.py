"""Cheap ways to get near the optimum. The Newton loop certifies what they find, or finishes."""

from collections.abc import Callable

import numpy as np

from .._core import core, tuning
from .._kernels import kernels
from .._problem.design import Design
from .._problem.family import Binomial
from .._problem.objective import Objective
from .._problem.observations import Observations
from .._problem.penalty import Penalty
from .._problem.sizes import inliers, inverse_sizes, typical_sizes
from .._typing import Floats, Indices
from .solution import Solution, Stopping

type Solve = Callable[[Objective, Stopping], Solution]


def find(objective: Objective, gap: float, solve: Solve) -> Floats | None:
    """A start from the cheaper problem that the plan chooses, if it chooses any."""
    data, penalty = objective.data, objective.penalty
    choice = core.choose_warm_start(data, penalty)
    if not choice:
        return None
    if choice == core.WarmStart.FEWER_ROWS:
        return data.on_fewer_rows(from_fewer_rows, penalty, solve)
    assert isinstance(data, Observations)
    if choice == core.WarmStart.ROW_SPAN:
        return from_row_span(data, float(penalty.ridge[0]), gap, solve)
    return from_dual(data, objective.null_model(), float(penalty.ridge[0]), gap)


def from_fewer_rows(data: Observations, penalty: Penalty, solve: Solve) -> Floats | None:
    """The optimum of `data`, a sample of the rows, to within its statistical error.

    The recursion makes this an adaptive sample size method (Mokhtari, Daneshmand, Lucchi, Hofmann
    and Ribeiro, 2016).
    """
    if not data.class_weights.all():
        return None
    sample = Objective(data, penalty)
    if penalty.is_zero()[: data.design.n_columns * sample.n_outputs].any():
        # A rare column can separate a sample, and would start where its rows have no curvature.
        sample = Objective(data, penalty.with_ridge_where_zero(unit_ridge(data)))
    # Its statistical error is half a row's weight for each coefficient, the mean of chi^2 / 2.
    noise = sample.size / 2 * data.total_weight / data.design.n_rows
    noise /= sample.gap_unit(sample.null_value())
    stopping = Stopping(min(noise, tuning.THINNED_GAP), tuning.THINNED_STEPS, is_certified=False)
    return solve(sample, stopping).coefficients


def unit_ridge(data: Observations) -> Floats:
    """A ridge that charges half a row's weight for moving a typical row's logit by 1."""
    design = data.design
    ridge = design.transposed_times(np.ones((design.n_rows, 1)), squared=True)
    if not core.has_rare_columns(design):  # where a few rows are quicker to measure than all
        data = data.take_rows(
            np.arange(0, design.n_rows, 1 + design.n_rows // tuning.MEASURED_ROWS)
        )
    sizes = typical_sizes(data)
    ridge[sizes > 0] = sizes[sizes > 0] ** 2  # the other columns have too few values to matter
    ridge[design.n_columns :] = 0
    return np.repeat(ridge * data.total_weight / data.design.n_rows, data.family.n_outputs)


def without_outliers(objective: Objective, solve: Solve) -> Floats | None:
    """The optimum without the rows that have a value `EXTREME_OUTLIER` times the usual size.

    The rounding error of a step swamps such a row's logit. So the loop can only converge from a
    point where that row is already saturated.
    """
    data = objective.data.filtered(inliers, inverse_sizes(objective.data), tuning.EXTREME_OUTLIER)
    if (
        data is None
        or data.design.n_rows == objective.data.design.n_rows
        or not data.class_weights.all()
    ):
        return None
    stopping = Stopping(tuning.AUXILIARY_GAP, tuning.AUXILIARY_STEPS)
    return solve(Objective(data, objective.penalty), stopping).coefficients


def from_row_span(data: Observations, ridge: float, gap: float, solve: Solve) -> Floats:
    """The optimum under a uniform ridge, which is X'a by the representer theorem.

    With X X' = U'U, the rows of U' are the rows of X in an orthonormal basis of their span. So a
    fit on U' has one coefficient for each row (Hastie and Tibshirani, 2004).
    """
    design, n_rows = data.design, data.design.n_rows
    inner_products = core.Cholesky(design.row_gram(), np.zeros(n_rows))
    in_span = np.ascontiguousarray(inner_products.upper_factor().T)
    small_design = Design(in_span, None, design.has_intercept, design.threads)
    small_design.n_replaced = design.n_stored  # which may leave room for each class's block
    small = Objective(
        Observations(small_design, data.family, data.targets, data.weights, data.offsets),
        Penalty.uniform(ridge, small_design, data.family.n_outputs),
    )
    stopping = Stopping(gap / tuning.DECREASE_MARGIN, tuning.AUXILIARY_STEPS, is_certified=False)
    solution = solve(small, stopping)
    found = solution.coefficients.reshape(small_design.n_terms, -1)
    logits = np.einsum("ij,jk->ki", in_span, found[:n_rows], order="C")
    shares = np.stack([inner_products.solve(column) for column in logits], axis=1)
    table = design.transposed_times(shares).reshape(design.n_terms, -1)
    if design.centre is not None:
        # The span is that of the rows as stored: X'a = (X - centre)'a + centre sum(a), and the
        # intercept for centred columns is b + centre . w.
        table[:-1] += np.outer(design.centre, table[-1])
        found[-1] += np.einsum("j,jk->k", design.centre, table[:-1])
    if design.has_intercept:
        table[-1] = found[-1]
    return table.ravel()


def from_dual(data: Observations, null_model: Floats, ridge: float, gap: float) -> Floats:
    """Coordinate ascent on the dual of a sparse two-class problem (Yu, Huang and Lin, 2011).

    An intercept adds the constraint sum_i a_i y_i = 0 on the multipliers a, for y = -1 or 1. The
    method of multipliers (Hestenes, 1969) meets it: an epoch maximises the augmented Lagrangian, in
    which the intercept acts as a penalised weight, and the intercept is updated between epochs.
    """
    design, coefficients = data.design.without_codes(), null_model.copy()
    multipliers, gains, row_gaps = np.zeros((3, design.n_rows))
    intercept_gain = (
        design.has_intercept * tuning.DUAL_INTERCEPT_SHARE * _typical_square_norm(design) / ridge
    )
    matrix, targets, shuffler = design.matrix, data.kernel_targets(), np.random.default_rng(0)
    signs = Binomial.signs(data.targets)
    state = (1 / ridge, intercept_gain, coefficients, multipliers, gains, row_gaps)

    def visit(rows: Indices) -> float:
        calls = np.array_split(rows, 1 + len(rows) // tuning.DUAL_VISITS_PER_CALL)
        return sum(kernels.ascend_dual(matrix, targets, call, *state) for call in calls)

    gaps: list[float] = []
    for _ in range(tuning.MOST_DUAL_EPOCHS):
        coefficients[design.n_columns :] += intercept_gain * _dot(multipliers, signs)
        order = shuffler.permutation(np.arange(design.n_rows, dtype=np.int64))
        loss, weights = visit(order), coefficients[: design.n_columns]
        absolute_gap = float(row_gaps.sum())
        gaps.append(absolute_gap / (loss + ridge / 2 * _dot(weights, weights)))
        if not gaps[-1] > max(tuning.DUAL_GAP_SHARE * gap, tuning.ROUNDING) or _has_stalled(gaps):
            break
        # Rows that nearly repeat each other converge slowly, and soon hold most of the gap.
        for _ in range(tuning.DUAL_REVISITS):
            order = order[row_gaps[order] > tuning.REVISITED_GAP * absolute_gap / design.n_rows]
            visit(shuffler.permutation(order))
    return coefficients


def _has_stalled(gaps: list[float]) -> bool:
    window = tuning.DUAL_WINDOW
    return len(gaps) > 2 * window and gaps[-1] > tuning.DUAL_PROGRESS * gaps[-1 - window]


def _typical_square_norm(design: Design) -> float:
    """About the mean of |x|^2 over the rows of a sparse design."""
    values = design.X.values[:: 1 + design.X.size // tuning.MEASURED_VALUES].astype(np.float64)
    return _dot(values, values) / len(values) * design.n_stored / design.n_rows


def _dot(a: Floats, b: Floats) -> float:
    """Without BLAS, whose result depends on its number of threads."""
    return float(np.einsum("i,i->", a, b))
