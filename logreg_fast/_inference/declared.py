"""What the types of X and y say beyond their values: an order of the classes, and booleans."""

import sys
from collections.abc import Iterable
from enum import Enum
from typing import Any

import numpy as np

from .._inputs.encoding import Encoding
from .._inputs.frames import is_dask
from .._typing import Array


def reference_class(reference: object, y: Any, classes: Array) -> int:
    """The position of `reference`, or else of the first class in the order that y declares."""
    if reference is None:
        positions = {label: position for position, label in enumerate(classes)}
        declared = _declared_order(_without_rows(y), classes)
        return next((positions[label] for label in declared if label in positions), 0)
    labels: list[object] = classes.tolist()
    if reference not in labels:
        raise ValueError(f"reference must be one of the classes {labels}, not {reference!r}.")
    return labels.index(reference)


def _declared_order(y: Any, classes: Array) -> Iterable[object]:
    """The order of y's categories or enum members. It may list labels that no row has."""
    if hasattr(type(y), "columns"):
        y = y.iloc[:, 0] if hasattr(y, "iloc") else y[_as_narwhals(y).columns[0]]
    dtype: Any = getattr(y, "dtype", getattr(y, "type", None))
    # This skips polars' Categorical, whose categories are in order of appearance and no array.
    if np.ndim(categories := getattr(dtype, "categories", 0)):
        return np.asarray(categories)
    if getattr(getattr(dtype, "pyarrow_dtype", dtype), "ordered", False):
        chunks = sys.modules["pyarrow"].table({"y": y})["y"].chunks
        return (label for chunk in chunks for label in np.asarray(chunk.dictionary))
    # NumPy reads a list of members that are numbers or strings as their values.
    label = y[0] if isinstance(y, list | tuple) else classes[0]
    return type(label) if isinstance(label, Enum) else ()


def boolean_columns(X: Any, encoding: Encoding | None) -> tuple[int, ...]:
    """The columns of the encoded matrix that X holds as booleans."""
    is_boolean = _are_boolean(_without_rows(X))
    if encoding is not None and encoding.is_named and hasattr(type(X), "columns"):
        labels = map(str, getattr(X, "column_names", X.columns))  # they may be in any order
        own = dict(zip(labels, is_boolean, strict=True))
        is_boolean = [own[name] for name in encoding.columns]
    if encoding is not None and (encoding.levels or encoding.flagged):
        by_name = dict(zip(encoding.columns, is_boolean, strict=True))
        is_boolean = [by_name[name] and name not in encoding.levels for name in encoding.sources]
        is_boolean[len(is_boolean) - len(encoding.flagged) :] = [True] * len(encoding.flagged)
    return tuple(np.flatnonzero(is_boolean).tolist())


def _are_boolean(X: Any) -> list[bool]:
    if hasattr(X, "iloc"):
        return [
            _holds_booleans(X.iloc[:, j]) if dtype == np.object_ else dtype.kind == "b"
            for j, dtype in enumerate(X.dtypes)
        ]
    if hasattr(type(X), "columns"):
        return [dtype.is_boolean() for dtype in _as_narwhals(X).schema.dtypes()]
    if not hasattr(X, "dtype") or X.dtype == np.object_:
        return list(map(_holds_booleans, np.asarray(X, object).T))
    return [X.dtype == np.bool_] * int(X.shape[1])


def _holds_booleans(objects: Any) -> bool:
    is_boolean = len(objects) > 0 and isinstance(next(iter(objects)), bool | np.bool_)
    return is_boolean and set(map(type, objects)) <= {bool, np.bool_}


def _without_rows(values: Any) -> Any:
    """A Dask collection as the empty one in memory that has its types."""
    if not is_dask(values):
        return values
    if hasattr(values, "chunks"):
        return np.empty((0, *values.shape[1:]), values.dtype)
    return values._meta


def _as_narwhals(frame: Any) -> Any:
    from .._inputs.table import as_narwhals  # not at import: it loads narwhals

    return as_narwhals(frame)
