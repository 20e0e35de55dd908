"""Sample weights and class weights."""

from collections.abc import Mapping

import numpy as np

from .._typing import Array, ArrayLike, Floats
from . import settings
from .numbers import as_numbers, as_row_values, require


def as_weights(sample_weight: ArrayLike | None, n_rows: int) -> Floats | None:
    """A finite weight, zero or more, for each row. None stands for ones."""
    weights = as_some_weights(sample_weight, n_rows)
    if weights is not None:
        require_usable(weights.max())
    return weights


def as_some_weights(sample_weight: ArrayLike | None, n_rows: int) -> Floats | None:
    """The same for a part of the rows, whose weights may all be zero."""
    if sample_weight is None:
        return None
    weights = as_numbers(sample_weight, "sample_weight")
    if weights.ndim == 0:
        weights = np.full(n_rows, weights)
    weights = as_row_values(weights, "sample_weight", n_rows)
    require(weights >= 0, weights, "sample_weight", "not be negative")
    return weights


def require_usable(largest: float, what: str = "largest sample_weight") -> None:
    if largest == 0:
        raise ValueError("sample_weight is zero for every row, which leaves nothing to fit.")
    if not 1e-100 < largest < 1e100:
        raise ValueError(
            f"The {what} is {largest:.3g}, and must lie between 1e-100 and 1e100. "
            "Divide the weights by a constant, and multiply C by it."
        )


def class_factors(class_weight: object, classes: Array, totals: Floats) -> Floats:
    """What each class's sample weights, which add up to `totals`, are multiplied by."""
    if isinstance(class_weight, Mapping):
        factors = _look_up(class_weight, classes.tolist())
    elif isinstance(class_weight, str) and class_weight == "balanced":
        factors = totals.sum() / np.count_nonzero(totals) / np.where(totals > 0, totals, np.inf)
    else:
        raise ValueError(f"class_weight must be None, 'balanced' or a dict, not {class_weight!r}.")
    with np.errstate(over="ignore"):
        largest = (factors * totals).max()
    if largest == 0:
        raise ValueError("class_weight leaves every row with a weight of zero.")
    require_usable(largest, "weight of the heaviest class")
    return factors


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
