"""X, in a form that the kernels can read."""

from collections.abc import Sequence
from typing import NoReturn

import numpy as np

from .._kernels import kernels
from .._parallel.blocks import GOLDEN_STEP
from .._problem.storage import Csr, Features, Split
from .._typing import Array, ArrayLike, Floats
from .columns import column_label, refuse_missing
from .containers import require_in_memory
from .numbers import as_numbers
from .row_numbers import row_number
from .sparse import as_csr, is_sparse

_READ_IN_PLACE = frozenset(map(np.dtype, ["f8", "f4", "u1", "i1", "u2", "i2", "i4", "i8"]))
SPREAD_OUT = np.sort(np.arange(kernels.N_SAMPLED) * GOLDEN_STEP % 1)  # places in [0, 1)
_FAR = 1e3  # spreads from zero, beyond which a column loses too many digits uncentred
_HUGE = 1e6  # from this size on, a single spread is far enough
_SMALL = 4096  # up to this many booleans are copied sooner than they are checked
_LARGEST = 1e140  # sums of squares of anything smaller stay finite


def as_features(X: ArrayLike, may_be_empty: bool = False) -> Features:
    """A matrix of numbers. Its values are not scanned: see `explain_not_finite`."""
    if type(X) is np.ndarray and X.dtype.char in "df" and X.dtype.isnative:
        array = X
    elif is_sparse(X):
        shape = X.shape  # type: ignore[union-attr]
        if may_be_empty and len(shape) == 2 and not shape[0]:
            return np.empty(shape)
        return as_csr(X) if len(shape) == 2 and all(shape) else refuse_shape(shape)
    else:
        if not isinstance(X, (np.ndarray, list)):
            require_in_memory(X)
        array = as_numbers(X, "X")
    if array.ndim != 2 or not array.size:
        if may_be_empty and array.ndim == 2 and array.shape[1]:
            return np.empty(array.shape)
        refuse_shape(array.shape)
    if array.dtype not in _READ_IN_PLACE or not array.flags.aligned:
        return _readable(array)
    return array


def _readable(array: Array) -> Array:
    """The same numbers in a type that the kernels read: a view if there is one."""
    dtype = array.dtype
    if dtype.kind == "b":
        # Any byte but 0 is true: Pillow's are 255. A cast gives 1 for each, and a view does not.
        as_bytes = array.view(np.uint8)
        return as_bytes if array.size > _SMALL and as_bytes.max() <= 1 else array.astype(np.uint8)
    is_viewable = dtype.kind == "u" and dtype.isnative and array.flags.aligned
    if is_viewable and array.max() < 1 << (8 * dtype.itemsize - 1):
        return array.view(f"i{dtype.itemsize}")
    return array.astype(np.float32 if np.can_cast(dtype, np.float32) else np.float64)


def refuse_shape(shape: tuple[int, ...]) -> NoReturn:
    if len(shape) != 2:
        raise ValueError(
            f"X must have a row for each sample and a column for each feature, but has shape "
            f"{shape}. Reshape your data: X.reshape(-1, 1) for one feature, X.reshape(1, -1) for "
            "one sample."
        )
    what = "sample(s)" if shape[0] == 0 else "feature(s)"
    raise ValueError(f"X has 0 {what} (shape={shape}) while a minimum of 1 is required.")


def centre_of(X: Features, weights: Floats | None) -> Floats | None:
    """What to subtract from each column. None stands for zeros.

    Any value in the thick of a column prevents cancellation, so the median of a few rows will do.
    Unlike a mean, it ignores an outlier, and turns a constant column into exact zeros.

    A sparse X has only columns far from zero moved, such as timestamps. Those are stored in nearly
    every row, so it stays sparse. Categorical columns are never moved.
    """
    if isinstance(X, Split):
        return _centre_of_blocks(X, weights)
    rows = (SPREAD_OUT * X.shape[0]).astype(np.int64)
    if weights is not None and not weights[rows].all():
        counted = np.flatnonzero(weights > 0).astype(np.int64, copy=False)
        rows = counted[(SPREAD_OUT * len(counted)).astype(np.int64)]
    sample, centre = kernels.Matrix(X, picked=rows), np.zeros(X.shape[1])
    if isinstance(X, Csr):
        return centre if kernels.far_medians(sample, _FAR, _HUGE, centre) else None
    kernels.dense_medians(sample, centre)
    return centre


def _centre_of_blocks(X: Split, weights: Floats | None) -> Floats | None:
    centre = None if X.sparse is None else centre_of(X.sparse, weights)
    if X.dense.size:
        centre = np.zeros(X.shape[1]) if centre is None else centre
        centre[X.dense_columns] = centre_of(X.dense, weights)
    return centre


def explain_not_finite(
    X: Features, otherwise: str, names: Sequence[str] | None = None
) -> ValueError:
    """The error for a pass over X that met NaN or infinity."""
    return find_fault(X, names) or ValueError(otherwise)


def find_fault(X: Features, names: Sequence[str] | None) -> ValueError | None:
    """The error for a value that is missing, infinite or too large, if X has one."""
    if names is not None and not isinstance(X, Csr):  # a frame that was read in place
        dense, columns = (
            (X.dense, X.dense_columns) if isinstance(X, Split) else (X, range(len(X.T)))
        )
        try:
            refuse_missing({names[j]: values for j, values in zip(columns, dense.T, strict=True)})
        except ValueError as error:
            return error
    size, row, column = _largest_entry(X)
    where = f"in row {row_number(row)}, column {column_label(column, names)}"
    if np.isnan(size):
        return ValueError(
            f"X contains NaN {where}. Fill in missing values, or drop their rows, or fit with "
            "missing='indicator'."
        )
    if np.isinf(size):
        return ValueError(f"X contains infinity {where}.")
    if size > _LARGEST:
        return ValueError(
            f"X has a value of size {size:.3g} {where}, which is too large to compute with. "
            "Divide the column by a constant."
        )
    return None


def _largest_entry(X: Features) -> tuple[float, int, int]:
    """Its size, row and column. NaN counts as the largest."""
    if isinstance(X, Split):
        found = [(0.0, 0, 0) if X.sparse is None else _largest_entry(X.sparse)]
        if X.dense.size:
            entry = _largest_entry(X.dense)
            found.append((*entry[:2], int(X.dense_columns[entry[2]])))
        return found[np.argmax([size for size, _, _ in found])]
    if isinstance(X, Csr):
        size, at, _ = _largest_entry(X.values[:, None])
        return size, int(np.searchsorted(X.row_starts, at, "right")) - 1, int(X.columns[at])
    stride = 1 + (1 << 20) // X.shape[1]
    largest = (0.0, 0, 0)
    for start in range(0, len(X), stride):
        sizes = np.abs(X[start : start + stride], dtype=np.float64)
        row, column = np.unravel_index(np.argmax(sizes), sizes.shape)
        if not sizes[row, column] <= largest[0]:
            largest = (sizes[row, column], int(start + row), int(column))
            if not np.isfinite(largest[0]):
                break
    return largest
