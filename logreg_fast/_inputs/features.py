"""X, as an array that the kernels can read."""

from typing import NoReturn

import numpy as np

from .._typing import Array, ArrayLike, Floats
from .numbers import as_numbers

_READ_IN_PLACE = frozenset(map(np.dtype, ["f8", "f4", "u1", "i1", "u2", "i2", "i4", "i8"]))
_CENTRE_ROWS = 15
_LARGEST = 1e140  # sums of squares of anything smaller stay finite


def as_features(X: ArrayLike) -> Array:
    """A two-dimensional array of numbers. Its values are not scanned: see `explain_not_finite`."""
    array = X if type(X) is np.ndarray and X.dtype in _READ_IN_PLACE else as_numbers(X, "X")
    if array.ndim != 2 or not array.size:
        _refuse_shape(array.shape)
    if array.dtype not in _READ_IN_PLACE or not array.flags.aligned:
        return array.view(np.uint8) if array.dtype == bool else array.astype(np.float64)
    return array


def _refuse_shape(shape: tuple[int, ...]) -> NoReturn:
    if len(shape) != 2:
        raise ValueError(
            f"X must have a row for each sample and a column for each feature, but has shape "
            f"{shape}. Reshape your data: X.reshape(-1, 1) for one feature, X.reshape(1, -1) for "
            "one sample."
        )
    what = "sample(s)" if shape[0] == 0 else "feature(s)"
    raise ValueError(f"X has 0 {what} (shape={shape}) while a minimum of 1 is required.")


def typical_row(X: Array, weights: Floats | None) -> Floats:
    """A value in the thick of each column, to centre it on.

    Any such value prevents cancellation, so the median of a few rows will do. Unlike a mean, it
    ignores an outlier, and turns a constant column into exact zeros.
    """
    rows = np.arange(_CENTRE_ROWS) * 0.6180339887 % 1
    if weights is None:
        sample = X[(rows * len(X)).astype(np.intp)]
    else:
        counted = np.flatnonzero(weights)
        sample = X[counted[(rows * len(counted)).astype(np.intp)]]
    sample.sort(axis=0)
    centre: Floats = sample[_CENTRE_ROWS // 2].astype(np.float64)
    return centre


def explain_not_finite(X: Array, otherwise: str) -> ValueError:
    """The error for a pass over X that met NaN or infinity."""
    stride = 1 + (1 << 20) // X.shape[1]
    largest = (0.0, 0, 0)
    for start in range(0, len(X), stride):
        sizes = np.abs(X[start : start + stride], dtype=np.float64)
        row, column = np.unravel_index(np.argmax(sizes), sizes.shape)  # NaN counts as the largest
        size, where = sizes[row, column], f"in row {start + row}, column {column}"
        if np.isnan(size):
            return ValueError(
                f"X contains NaN {where}. Fill in missing values, or drop their rows."
            )
        if np.isinf(size):
            return ValueError(f"X contains infinity {where}.")
        largest = max(largest, (size, int(start + row), int(column)))
    if largest[0] > _LARGEST:
        return ValueError(
            f"X has a value of size {largest[0]:.3g} in row {largest[1]}, column {largest[2]}, "
            "which is too large to compute with. Divide the column by a constant."
        )
    return ValueError(otherwise)
