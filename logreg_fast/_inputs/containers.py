"""The objects in which other libraries hold values, where `np.asarray` alone would misread them."""

import os
import sys
from collections.abc import Iterator, Sequence
from numbers import Number
from typing import Any

import numpy as np

from .._typing import Array

_ARRAY_PROTOCOLS = ("__array__", "__array_interface__", "__array_struct__")


class WrongTypeError(ValueError, TypeError):
    """Invalid data is a ValueError, but scikit-learn expects a TypeError for a dict in a cell."""


def as_array(values: Any) -> Array:
    """`np.asarray`, which would give a null in a chunked Arrow dictionary another row's value."""
    arrow: Any = sys.modules.get("pyarrow")  # if it is not loaded, the values are none of its
    if arrow is not None and type(values) is not np.ndarray:
        if hasattr(type(values), "to_native"):  # narwhals' wrapper
            values = values.to_native()
        if hasattr(getattr(values, "dtype", None), "pyarrow_dtype") and is_categorical(values):
            values = arrow.array(values)  # from pandas
        if isinstance(values, arrow.Table) and values.num_columns:
            return np.column_stack([as_array(column) for column in values.columns])
        is_encoded = isinstance(values, arrow.ChunkedArray) and is_categorical(values)
        if is_encoded and any(c.null_count or c.dictionary.null_count for c in values.chunks):
            return np.fromiter(values.to_pylist(), object)
    return np.asarray(values)


def is_categorical(values: Any) -> bool:
    """Whether a column, or a frame of one column, has a categorical, enum or dictionary type."""
    if isinstance(values, (np.ndarray, list, tuple)):
        return False
    if hasattr(type(values), "column"):  # Arrow
        values = values.column(0)
    elif hasattr(type(values), "columns"):
        values = getattr(values, "iloc", values)[:, 0]
    dtype = values.dtype if hasattr(values, "dtype") else getattr(values, "type", None)
    if isinstance(dtype, np.dtype):  # which is slow to print
        return False
    return str(dtype).lower().startswith(("categor", "enum", "dictionary"))


def factorized(values: Any, n_rows: int) -> tuple[Array, Array] | None:
    """Codes and distinct values, if pandas holds these as text or categories and none is missing.

    That makes no Python object for each row.
    """
    is_pandas = type(values).__module__.startswith("pandas") and np.shape(values) == (n_rows,)
    if not (is_pandas and values.dtype.name in ("category", "str", "string")):
        return None
    codes, distinct = getattr(values, "array", values).factorize()
    return (codes, np.asarray(distinct)) if codes.min() >= 0 else None


def require_in_memory(X: Any) -> None:
    """Refuse a source of rows without reading it, since it may be huge, endless or good once."""
    if isinstance(X, (str, bytes, os.PathLike)):
        what = f"the path or text {X!r:.80}"
        advice = "Read the file first, as with pandas.read_csv or numpy.load."
    elif isinstance(X, (Sequence, Number, dict)) or _is_array_like(X):
        return
    elif isinstance(X, Iterator):
        what = f"an iterator ({type(X).__name__})"
        advice = "Collect rows with list(X), or join batches with numpy.vstack or pandas.concat."
    else:
        what = f"of type {type(X).__name__}"
        advice = (
            "From a dataset, load the feature columns first: with to_table() in Arrow, "
            "to_pandas() in Hugging Face, or by stacking the tensors in PyTorch."
        )
    raise WrongTypeError(
        f"X is {what}, but must be an array, a list of rows, a sparse matrix or a data frame. "
        f"{advice} An estimator also takes a Dask array or frame, for data larger than memory."
    )


def _is_array_like(X: Any) -> bool:
    if any(hasattr(X, protocol) for protocol in _ARRAY_PROTOCOLS):
        return True
    try:
        with memoryview(X):
            return True
    except TypeError:
        return False
