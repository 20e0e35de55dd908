"""What summaries need of the training rows. Each result adds up over blocks of rows.

s_i is the weight of row i, and g_i the gradient of its loss. The row holds m_i observations that
share its weight: s_i of them if weights are frequencies, and one if they are sampling weights.
With trials, s_i includes them, and all of an observation's trials share its one score.
"""

import numpy as np

from .._problem.design import Design
from .._problem.forms import group_sums, quadratic_forms
from .._problem.observations import Observations
from .._problem.squares import symmetric
from .._typing import Floats, Indices

_LARGE_MOVE = 0.01  # of a logit


def linear_predictor(design: Design, coefficients: Floats, offsets: Floats | None) -> Floats:
    """The logits of rows that have no targets."""
    logits = design.times(coefficients, len(coefficients) // design.n_terms)
    return logits if offsets is None else logits + offsets


def derivatives(data: Observations, coefficients: Floats) -> tuple[float, Floats, Floats]:
    """The loss, its gradient and its Hessian."""
    loss, gradient, curvatures = data.evaluate(coefficients)
    return loss, gradient, symmetric(data.hessian(curvatures).matrix())


def loss(data: Observations, coefficients: Floats) -> float:
    return data.evaluate(coefficients, with_curvatures=False)[0]


def gram(data: Observations) -> Floats:
    return symmetric(data.design.gram(data.row_weights))


def column_totals(data: Observations) -> Floats:
    return data.design.transposed_times(data.row_weights[:, None])


def squares_from(data: Observations, value: float, coefficients: Floats) -> float:
    """sum_i s_i (x_i coefficients - value)^2."""
    return float((data.row_weights * (data.design.times(coefficients, 1)[:, 0] - value) ** 2).sum())


def count_large_moves(data: Observations, coefficients: Floats, step: Floats) -> int:
    """The logits that `step` moves by much, of rows that have any curvature.

    However little it gains, a Newton step moves separated rows by about 1.
    """
    moves = data.design.times(step, data.family.n_outputs)
    rows = np.flatnonzero(np.abs(moves) > _LARGE_MOVE) // data.family.n_outputs
    if not len(rows):
        return 0
    variances = data.family.hessian_diagonal(data.evaluate(coefficients)[2])
    return int(np.count_nonzero(variances[rows].max(axis=1) * data.row_weights[rows]))


def score_products(data: Observations, coefficients: Floats, is_sampling: bool) -> Floats:
    """sum_i (s_i^2 / m_i) g_i g_i'."""
    weights = data.row_weights * _observation_weights(data, is_sampling)
    residuals = _residuals(data, coefficients)
    if data.family.n_outputs > 1:
        return symmetric(data.design.gram(weights, residuals))
    return symmetric(data.design.gram(weights * residuals[:, 0] ** 2))


def inflated_score_products(
    data: Observations, coefficients: Floats, is_sampling: bool, covariance: Floats, power: int
) -> tuple[Floats, int]:
    """The same over (1 - leverage_i)^power, for two classes; and how many leverages reach 1."""
    weights, residuals = data.row_weights, _residuals(data, coefficients)[:, 0]
    each, variances = _observation_weights(data, is_sampling), data.evaluate(coefficients)[2][:, 0]
    leverages = each * variances * quadratic_forms(data.design, covariance)
    products = symmetric(data.design.gram(weights * each * residuals**2 / (1 - leverages) ** power))
    return products, int(np.count_nonzero(1 - leverages < 1e-10))


def cluster_scores(
    data: Observations, coefficients: Floats, clusters: Indices, n_clusters: int
) -> Floats:
    """For each cluster, the sum of s_i g_i over its rows."""
    weighted = _residuals(data, coefficients) * data.row_weights[:, None]
    return group_sums(data.design, weighted, clusters, n_clusters)


def _observation_weights(data: Observations, is_sampling: bool) -> Floats:
    """s_i / m_i."""
    if is_sampling:
        return data.row_weights
    weights: Floats = np.sign(data.row_weights) * (1 if data.trials is None else data.trials)
    return weights


def _residuals(data: Observations, coefficients: Floats) -> Floats:
    return data.family.residuals(data.logits(coefficients), data.targets)
