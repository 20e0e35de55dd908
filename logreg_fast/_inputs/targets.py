"""Targets that are not classes: fractions, ids and prices, and more classes than can be held."""

from numbers import Integral

import numpy as np

from .._typing import Array
from ..exceptions import warn
from .levels import is_number
from .row_numbers import row_number

# A softmax fit keeps a double for each row and class. ImageNet has 1.3 billion of them.
_MOST_LOGITS = 2_000_000_000
_MANY_CLASSES = 100
# One-shot data looks just like ids, so only their number tells them apart.
_SINGLE_IDS = 2000
_SINGLE_PRICES = 0.1  # the share of the classes that have one row
_SPREAD = 10  # a sample of classes that were numbered in turn has at least one in so many

_ADVICE = "Is y a column of ids or amounts? A classifier needs a class label for each row"


def find_fraction(classes: Array) -> object | None:
    """The first class that is a number but not a whole one."""
    if classes.dtype.kind not in "fO":
        return None
    fractional = (c for c in classes if is_number(c) and not isinstance(c, Integral))
    return next((c for c in fractional if abs(c) == np.inf or c != int(c)), None)


def refuse_fractions(classes: Array, labels: Array) -> None:
    if (fraction := find_fraction(classes)) is not None:
        raise ValueError(
            f"Unknown label type: continuous. y has {len(classes):,} distinct values, such as "
            f"{fraction!s} in row {row_number((labels == fraction).argmax())}, but a classifier "
            "needs class labels. Convert them to text if they name classes. For rates or soft "
            "labels, pass trials=1, and for counts of successes, the number of trials."
        )


def require_few_logits(n_rows: int, n_classes: int) -> None:
    if n_classes > 2 and n_rows * n_classes > _MOST_LOGITS:
        raise ValueError(
            f"y has {n_classes:,} classes for {n_rows:,} rows, but rows times classes may be at "
            f"most {_MOST_LOGITS:,} in memory or in one Dask partition. {_ADVICE}."
        )


def refuse_identifiers(classes: Array, counts: Array) -> None:
    """Ids and prices give themselves away by the classes that have only one row."""
    if len(classes) < _MANY_CLASSES:
        return
    n_single = np.count_nonzero(counts == 1)
    message = (
        f"y has {len(classes):,} classes, and {n_single:,} of them have only one row. "
        f"{_ADVICE}. If these are classes, give y a categorical type."
    )
    are_prices = n_single >= _SINGLE_PRICES * len(classes) and _are_amounts(classes)
    if are_prices or n_single >= _SINGLE_IDS:
        raise ValueError(message)
    if 2 * n_single > counts.sum():
        warn(UserWarning, message)


def _are_amounts(classes: Array) -> bool:
    """Classes that were numbered in turn leave no gaps. A sample of them still starts near 0."""
    if not is_number(classes[0]):
        return False
    least, most = int(classes[0]), int(classes[-1])
    step = (most - least) / (len(classes) - 1)
    return step > _SPREAD or (step > 1.5 and abs(least) > _SPREAD * step)
