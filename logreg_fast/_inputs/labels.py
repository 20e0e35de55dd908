"""Class labels of any type, as indices into their sorted distinct values."""

from datetime import date, datetime
from enum import Enum
from typing import Any, NoReturn

import numpy as np

from .._core.core import rank_small_integers
from .._typing import Array, ArrayLike, Indices
from ..exceptions import DataConversionWarning, warn
from .columns import listed
from .containers import as_array, factorized
from .levels import is_missing
from .row_numbers import row_number
from .targets import find_fraction, refuse_fractions, require_few_logits


def read_labels(y: Any, n_rows: int) -> tuple[Array, Array]:
    """`encode_labels` of `as_labels`, with no Python object for each row of pandas' text."""
    if coded := factorized(y, n_rows):
        codes, distinct = coded
        is_complete = not np.any(find_missing(distinct))
        if is_complete and find_fraction(distinct) is None:  # or else the error needs the rows
            classes, indices = _encode(distinct, n_rows)
            return classes, indices.take(codes)
    return encode_labels(as_labels(y, n_rows))


def as_labels(y: ArrayLike | None, n_rows: int) -> Array:
    """One label for each row, none of them missing."""
    if y is None:
        refuse_no_labels()
    labels = from_list(y) if isinstance(y, list | tuple) else as_array(y)
    if labels.ndim == 2 and labels.shape[1] == 1:
        message = "A column-vector y was passed when a 1d array was expected. Pass y.ravel()."
        warn(DataConversionWarning, message)
        labels = labels[:, 0]
    if labels.ndim != 1:
        found = f"has shape {labels.shape}" if labels.ndim else f"is {y!r:.60}"
        advice = " For a count or a probability of each class, pass trials." * (labels.ndim == 2)
        raise ValueError(f"y should be a 1d array of class labels, but {found}.{advice}")
    if len(labels) != n_rows:
        raise ValueError(
            f"X and y have inconsistent numbers of samples: {n_rows} rows, {len(labels)} labels."
        )
    try:
        missing = find_missing(labels)
    except TypeError:  # a label cannot be hashed
        _refuse_collections(labels)
        raise
    if isinstance(y, np.ndarray) and hasattr(y, "mask"):
        missing = np.ma.getmaskarray(y).ravel() | (False if missing is None else missing)
    if missing is not None and missing.any():
        rows = np.flatnonzero(missing)
        raise ValueError(
            f"y contains NaN, infinity or another missing label in row {row_number(rows[0])} "
            f"({len(rows)} in all). Leave out those rows."
        )
    # Any byte but 0 is true, and would be handed on in `classes_` and in every prediction.
    return labels.astype(np.uint8).view(bool) if labels.dtype.kind == "b" else labels


def from_list(y: list[Any] | tuple[Any, ...]) -> Array:
    """As NumPy reads it, unless its common type would change a label."""
    try:
        labels = np.asarray(y)
    except ValueError:  # ragged
        return np.fromiter(y, object)
    if labels.dtype.kind in "US":
        # NumPy turns everything in a list with a string into a string, even NaN.
        entries = np.asarray(y, dtype=object)
        kinds = set(map(type, entries.flat))
        if not all(issubclass(kind, str | bytes) for kind in kinds):
            return entries
        if any(issubclass(kind, Enum) for kind in kinds):  # str(member) may be its name
            values = [getattr(entry, "value", entry) for entry in entries.flat]
            return np.reshape(values, labels.shape)
    elif labels.dtype == np.float64 and 2**53 <= np.abs(labels).max(initial=0) < np.inf:
        # Doubles this large skip integers. Python's own numbers compare exactly.
        entries = np.asarray(y, dtype=object)
        values = [entry.item() if hasattr(entry, "item") else entry for entry in entries.flat]
        if any(isinstance(value, int) for value in values):
            return np.array(values, object).reshape(labels.shape)
    return labels


def _refuse_collections(labels: Array) -> None:
    for row, label in enumerate(labels):
        if isinstance(label, tuple | list | set | frozenset | dict | np.ndarray):
            raise ValueError(
                f"y has the {type(label).__name__} {label!r:.60} in row {row_number(row)}, but a "
                "label must be a single value. Convert each to a string or an integer."
            ) from None


def refuse_no_labels() -> NoReturn:
    raise ValueError("This classifier requires y to be passed, but the target y is None.")


def encode_labels(labels: Array) -> tuple[Array, Array]:
    """The sorted classes, and each row's index among them as a float32."""
    return _encode(labels, len(labels))


def join_classes(first: Array, second: Array) -> tuple[Array, Indices, Indices]:
    """The sorted classes of two blocks of rows, and the index among them of each block's own."""
    classes, indices = _encode(np.concatenate([first, second]), n_rows=0)
    places = indices.astype(np.int64)
    return classes, places[: len(first)], places[len(first) :]


def class_indices(labels: Array, classes: Array) -> Indices:
    """The position of each label among a fitted model's classes."""
    distinct, codes = (
        rank_small_integers(labels) or _split_in_two(labels) or (distinct_values(labels), None)
    )
    if codes is None:
        codes = positions(labels, distinct)
    index_of = {exact(label): index for index, label in enumerate(classes)}
    places: list[int] = []
    for label in distinct:
        if (place := index_of.get(exact(label))) is None:
            _refuse_unknown(label, np.equal(codes, len(places)).argmax(), classes)
        places.append(place)
    return np.array(places, np.int64).take(codes.astype(np.intp, copy=False))


def _refuse_unknown(label: Any, row: np.intp, classes: Array) -> NoReturn:
    def shown(value: Any) -> str:
        is_plain = isinstance(value, np.generic) and value.dtype.kind not in "mM"
        return f"{value.item() if is_plain else value!r:.60}"

    is_mixed = isinstance(label, str | bytes) != isinstance(classes[0], str | bytes)
    raise ValueError(
        f"y has the label {shown(label)} in row {row_number(row)}, but the classes are "
        f"[{listed(map(shown, classes))}]{': one is text and the other is not' * is_mixed}. "
        "Write the labels as they were in the fit, or leave out the rows of a new class. If y "
        "holds counts or rates, pass trials."
    )


def exact(label: Any) -> object:
    """A key that equal labels share. NumPy would round 2**53 + 1 to compare it with a float."""
    if isinstance(label, (np.datetime64, np.timedelta64)):
        rounded = label.astype(f"{label.dtype.kind}8[us]")  # as fine as Python's own
        return rounded.item() if rounded == label else label
    if type(label) is date:
        return datetime(label.year, label.month, label.day)
    return label.item() if isinstance(label, np.generic) else label


def _encode(labels: Array, n_rows: int) -> tuple[Array, Array]:
    """`labels` may be only the distinct ones of `n_rows` rows."""
    if ranked := rank_small_integers(labels):
        require_few_logits(n_rows, len(ranked[0]))
        return ranked
    if labels.dtype.kind == "c":
        raise ValueError("Complex data not supported: y must hold class labels.")
    if labels.dtype.kind == "O":
        _refuse_collections(labels[:1])  # a later one cannot be put in order with the first
    distinct, is_second = _split_in_two(labels) or (distinct_values(labels), None)
    refuse_fractions(distinct, labels)
    require_few_logits(n_rows, len(distinct))
    classes = in_order(distinct)
    if is_second is None:
        return classes, positions(labels, classes).astype(np.float32)
    return classes, (is_second if classes[0] == distinct[0] else ~is_second).astype(np.float32)


def _split_in_two(labels: Array) -> tuple[Array, Array] | None:
    """If there are just two labels: both, and which rows have the second. It needs no sort."""
    first = labels[:1]
    differs = labels != first
    other = differs.argmax()
    if np.count_nonzero(labels == labels[other : other + 1]) == np.count_nonzero(differs):
        return labels.take((0, other)), differs
    return None


def distinct_values(labels: Array) -> Array:
    """Sorted, unless they are objects, which are looked up ten times as fast as they sort."""
    if labels.dtype.kind == "O":
        return np.fromiter(dict.fromkeys(labels.tolist()), object)
    # Asked for counts, NumPy sorts. Otherwise it hashes, which takes seconds for a column of ids.
    if labels.dtype.kind in "iu":
        return np.unique(labels, return_counts=True)[0]
    return np.unique(labels)


def positions(labels: Array, distinct: Array) -> Array:
    """The index of each label among the distinct ones."""
    if labels.dtype.kind == "O":
        index_of = {label: index for index, label in enumerate(distinct)}
        return np.fromiter(map(index_of.__getitem__, labels.tolist()), np.intp, len(labels))
    return np.searchsorted(distinct, labels)


def in_order(distinct: Array, name: str = "y") -> Array:
    kind: Any = type(distinct[0])
    is_plain_enum = issubclass(kind, Enum) and not issubclass(kind, int | float | str)
    if is_plain_enum and (present := set(distinct)) <= set(kind):
        # Members have no `<`, so they keep the order of their definition.
        return np.fromiter((member for member in kind if member in present), object)
    try:
        return np.sort(distinct)
    except TypeError, ValueError:
        kinds = sorted({type(label).__name__ for label in distinct})
        message = f"{name} has labels that cannot be put in order: {', '.join(kinds)}."
        raise ValueError(message) from None


def find_missing(labels: Array) -> Array | None:
    if labels.dtype.kind in "fmM":
        return ~np.isfinite(labels)
    if labels.dtype.kind in "OT" and any(map(is_missing, set(labels.tolist()))):
        return np.array([is_missing(label) for label in labels.tolist()])
    return None
