"""Class labels of any type, as indices into their sorted distinct values."""

from enum import Enum
from typing import Any, NoReturn

import numpy as np

from .._typing import Array, ArrayLike
from ..exceptions import DataConversionWarning, warn
from .row_numbers import row_number


def read_labels(y: Any, n_rows: int) -> tuple[Array, Array]:
    """`encode_labels` of `as_labels`, with no Python object for each row of pandas' text."""
    is_pandas = type(y).__module__.startswith("pandas") and np.shape(y) == (n_rows,)
    if is_pandas and y.dtype.name in ("category", "str", "string"):
        codes, distinct = getattr(y, "array", y).factorize()
        distinct = np.asarray(distinct)
        if codes.min() >= 0 and not np.any(find_missing(distinct)):
            classes, indices = encode_labels(distinct)
            return classes, indices.take(codes)
    return encode_labels(as_labels(y, n_rows))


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
        classes, indices = _rank(labels)
    except TypeError:
        kinds = sorted({type(label).__name__ for label in labels})
        raise ValueError(f"y has labels that cannot be put in order: {', '.join(kinds)}.") from None
    if len(classes) > 2 and any(isinstance(c, float | np.floating) and c % 1 for c in classes):
        raise ValueError(
            f"Unknown label type: continuous. y has {len(classes)} distinct values with fractions, "
            "but a classifier needs class labels."
        )
    return classes, indices


def _rank(labels: Array) -> tuple[Array, Array]:
    """Objects are looked up and small whole numbers counted, ten times as fast as they sort."""
    if labels.dtype.kind == "O":
        values = labels.tolist()
        classes = np.sort(np.fromiter(dict.fromkeys(values), object))
        index_of = {label: index for index, label in enumerate(classes)}
        return classes, np.fromiter(map(index_of.__getitem__, values), np.float32, len(values))
    if labels.dtype.kind in "iuf":
        least, most = labels.min().item(), labels.max().item()
        if max(-least, most) < len(labels) and ((whole := labels.astype(np.intp)) == labels).all():
            whole -= int(least)
            occurs = np.bincount(whole) > 0
            classes = (np.flatnonzero(occurs) + int(least)).astype(labels.dtype)
            return classes, (occurs.cumsum() - 1).astype(np.float32).take(whole)
    classes = np.unique(labels)
    return classes, np.searchsorted(classes, labels).astype(np.float32)


def find_missing(labels: Array) -> Array | None:
    if labels.dtype.kind in "fmM":
        return ~np.isfinite(labels)
    if labels.dtype.kind in "OT" and any(map(_is_missing, set(labels.tolist()))):
        return np.array([_is_missing(label) for label in labels.tolist()])
    return None


def _is_missing(label: Any) -> bool:
    # NaN and NaT differ from themselves, and pandas' NA compares to NA.
    return label is None or not isinstance(same := label == label, bool | np.bool_) or not same
