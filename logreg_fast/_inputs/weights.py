"""Sample weights and class weights."""

from collections.abc import Mapping

import numpy as np

from .._typing import Array, ArrayLike, Floats
from . import settings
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


def with_class_weights(
    weights: Floats | None, class_weight: object, classes: Array, labels: Array
) -> Floats | None:
    """Each row's weight times that of its class."""
    if class_weight is None:
        return weights
    indices = labels.astype(np.intp)
    if isinstance(class_weight, Mapping):
        factors = _look_up(class_weight, classes.tolist())
    elif isinstance(class_weight, str) and class_weight == "balanced":
        totals = np.bincount(indices, weights, len(classes))
        factors = totals.sum() / np.count_nonzero(totals) / np.where(totals > 0, totals, np.inf)
    else:
        raise ValueError(f"class_weight must be None, 'balanced' or a dict, not {class_weight!r}.")
    combined = factors[indices] if weights is None else factors[indices] * weights
    if not combined.any():
        raise ValueError("class_weight leaves every row with a weight of zero.")
    return as_weights(combined, len(combined))


def _look_up(class_weight: Mapping[object, object], classes: list[object]) -> Floats:
    unknown = [label for label in class_weight if label not in classes]
    unweighted = [label for label in classes if label not in class_weight]
    # Either alone is fine: a class left at 1, or one that this fold lacks. Both mean a misspelling.
    if unknown and unweighted:
        raise ValueError(
            f"class_weight has {unknown}, which y lacks, and lacks {unweighted}, which y has."
        )
    return np.array(
        [
            settings.positive(class_weight.get(c, 1), f"class_weight[{c!r}]", zero=True)
            for c in classes
        ]
    )
