"""Sample weights."""

import numpy as np

from .._typing import ArrayLike, Floats
from .numbers import as_numbers, as_row_values, require


def as_weights(sample_weight: ArrayLike | None, n_rows: int) -> Floats | None:
    """A finite weight, zero or more, for each row. None stands for ones."""
    if sample_weight is None:
        return None
    weights = as_numbers(sample_weight, "sample_weight")
    if weights.ndim == 0:
        weights = np.full(n_rows, weights)
    weights = as_row_values(weights, "sample_weight", n_rows)
    require(weights >= 0, weights, "sample_weight", "not be negative")
    largest = weights.max()
    if largest == 0:
        raise ValueError("sample_weight is zero for every row, which leaves nothing to fit.")
    if not 1e-100 < largest < 1e100:
        raise ValueError(
            f"The largest sample_weight is {largest:.3g}, and must lie between 1e-100 and 1e100. "
            "Divide the weights by a constant, and multiply C by it."
        )
    return weights
