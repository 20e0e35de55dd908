"""Class labels of any type, as indices into their sorted distinct values."""

from enum import Enum
from typing import Any, NoReturn

import numpy as np

from .._typing import Array, ArrayLike
from ..exceptions import DataConversionWarning, warn
from .row_numbers import row_number


def as_labels(y: ArrayLike | None, n_rows: int) -> Array:
    """One label for each row, none of them missing."""
    if y is None:
        refuse_no_labels()
    labels = np.asarray(y)
    if labels.dtype.kind in "US" and isinstance(y, list | tuple):
        # NumPy turns everything in a list with a string into a string, even NaN.
        entries = np.asarray(y, dtype=object)
        if not all(issubclass(kind, str | bytes) for kind in set(map(type, entries.flat))):
            labels = entries
    if labels.ndim == 2 and labels.shape[1] == 1:
        message = "A column-vector y was passed when a 1d array was expected. Pass y.ravel()."
        warn(DataConversionWarning, message)
        labels = labels[:, 0]
    if labels.ndim != 1:
        raise ValueError(f"y should be a 1d array of class labels, but has shape {labels.shape}.")
    if len(labels) != n_rows:
        raise ValueError(
            f"X and y have inconsistent numbers of samples: {n_rows} rows, {len(labels)} labels."
        )
    missing = find_missing(labels)
    if isinstance(y, np.ndarray) and hasattr(y, "mask"):
        missing = np.ma.getmaskarray(y).ravel() | (False if missing is None else missing)
    if missing is not None and missing.any():
        rows = np.flatnonzero(missing)
        raise ValueError(
            f"y contains NaN, infinity or another missing label in row {row_number(rows[0])} "
            f"({len(rows)} in all). Leave out those rows."
        )
    return labels


def refuse_no_labels() -> NoReturn:
    raise ValueError("This classifier requires y to be passed, but the target y is None.")


def encode_labels(labels: Array) -> tuple[Array, Array]:
    """The sorted classes, and each row's index among them as a float32."""
    if labels.dtype.kind == "c":
        raise ValueError("Complex data not supported: y must hold class labels.")
    if isinstance(labels[0], Enum) and set(labels) <= set(members := list(type(labels[0]))):
        # Members have no `<`, so they keep the order of their definition.
        ranks, indices = encode_labels(np.array([members.index(label) for label in labels]))
        return np.array(members, object)[ranks], indices
    try:
        # Two classes need no sort.
        differs = labels != labels[0]
        other = differs.argmax()
        if np.count_nonzero(labels == labels[other]) == np.count_nonzero(differs):
            if labels[0] < labels[other]:
                return labels.take((0, other)), differs.astype(np.float32)
            return labels.take((other, 0)), (~differs).astype(np.float32)
        if (numbers := _as_small_numbers(labels)) is not None:  # nor do these
            occurs = np.bincount(numbers) > 0
            indices = (occurs.cumsum() - 1).astype(np.float32)
            return np.flatnonzero(occurs).astype(labels.dtype), indices.take(numbers)
        classes = np.unique(labels)
    except TypeError:
        kinds = sorted({type(label).__name__ for label in labels})
        raise ValueError(f"y has labels that cannot be put in order: {', '.join(kinds)}.") from None
    if len(classes) > 2 and any(isinstance(c, float | np.floating) and c % 1 for c in classes):
        raise ValueError(
            f"Unknown label type: continuous. y has {len(classes)} distinct values with fractions, "
            "but a classifier needs class labels."
        )
    return classes, np.searchsorted(classes, labels).astype(np.float32)


def _as_small_numbers(labels: Array) -> Array | None:
    """The labels as indices, if all are whole numbers from 0 and fewer than the rows."""
    if labels.dtype.kind not in "iuf" or labels.min() < 0 or labels.max().item() >= len(labels):
        return None
    numbers = labels.astype(np.intp, copy=False)
    return numbers if labels.dtype.kind != "f" or (numbers == labels).all() else None


def find_missing(labels: Array) -> Array | None:
    if labels.dtype.kind in "fmM":
        return ~np.isfinite(labels)
    if labels.dtype.kind in "OT" and any(map(_is_missing, set(labels.tolist()))):
        return np.array([_is_missing(label) for label in labels.tolist()])
    return None


def _is_missing(label: Any) -> bool:
    # NaN and NaT differ from themselves, and pandas' NA compares to NA.
    return label is None or not isinstance(same := label == label, bool | np.bool_) or not same
