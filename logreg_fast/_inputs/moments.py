"""The means and the standard deviations of the encoded columns, under the sample weights."""

import numpy as np

from .._problem.design import Design
from .._problem.observations import Observations
from .._typing import Floats

_NO_SPREAD = 1e-13  # of the mean square: a smaller variance is rounding error


def sum_columns(data: Observations, class_factors: Floats | None) -> tuple[Floats, float]:
    """With the total weight. Class weights are taken out: they say nothing of how X is spread."""
    weights = _sample_weights(data, class_factors)
    total = data.total_weight if class_factors is None or weights is None else float(weights.sum())
    return data.design.column_sums(weights, False), total


def sum_squares(data: Observations, class_factors: Floats | None, means: Floats) -> Floats:
    """About the means. A dense X is centred there as it is read, so that no digits cancel."""
    design, weights = data.design, _sample_weights(data, class_factors)
    total = design.n_rows if weights is None else weights.sum()
    if isinstance(design.X, np.ndarray):
        centre = means if design.centre is None else means + design.centre
        design, means = Design(design.X, centre, False, design.threads, design.picked), 0 * means
    squares = design.column_sums(weights, True)
    if means.any():
        sums = design.column_sums(weights, False)
        return np.array([squares - means * (2 * sums - total * means), squares])
    return np.array([squares, squares])


def deviations(squares: Floats, total_weight: float) -> Floats:
    """From `sum_squares`. A constant column gets 1, as in scikit-learn's `StandardScaler`."""
    is_spread = squares[0] > _NO_SPREAD * squares[1]
    variances: Floats = np.where(is_spread, squares[0] / total_weight, 1)
    return np.sqrt(variances)


def _sample_weights(data: Observations, class_factors: Floats | None) -> Floats | None:
    if class_factors is None:
        return data.weights
    return data.family.with_class_factors(data.targets, data.weights, 1 / class_factors)[1]
