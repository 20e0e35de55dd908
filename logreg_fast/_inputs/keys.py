"""Keys that put rows into groups."""

from typing import Any

import numpy as np

from .._core.core import rank_small_integers
from .._typing import Array, Indices
from .containers import as_array, factorized
from .labels import distinct_values, exact, find_missing, from_list, in_order, positions

_EXACT_RANKS = 1 << 24  # in a float32


def read_keys(values: Any, name: str, n_rows: int) -> tuple[Array, Indices]:
    """The sorted distinct keys, and each row's position among them."""
    if coded := factorized(values, n_rows):
        codes, distinct = coded
        keys, places = read_keys(distinct, name, len(distinct))
        return keys, places.take(codes)
    array = from_list(values) if isinstance(values, list | tuple) else as_array(values)
    if array.shape not in ((n_rows,), (n_rows, 1)):
        raise ValueError(
            f"{name} must have one key for each of the {n_rows} rows, but has shape {array.shape}. "
            "To group by several columns, join them into one."
        )
    array = array.ravel()
    try:
        missing = np.ma.getmaskarray(values) if np.ma.is_masked(values) else find_missing(array)
    except TypeError:
        raise ValueError(f"{name} must hold single values, such as numbers or text.") from None
    if missing is not None and missing.any():
        raise ValueError(f"{name} has a missing key in row {missing.argmax()}.")
    if (ranked := rank_small_integers(array)) and len(ranked[0]) < _EXACT_RANKS:
        return ranked[0], ranked[1].astype(np.int64)
    keys = in_order(distinct_values(array), name)
    return keys, positions(array, keys).astype(np.int64, copy=False)


def index_of_keys(keys: Array) -> dict[object, int]:
    """To be looked up by `exact(key)`."""
    return {exact(key): index for index, key in enumerate(keys)}


def split_off_column(X: Any, name: str) -> tuple[Any, Any]:
    """A frame without one of its columns, and that column."""
    from .table import as_narwhals  # not at import, which narwhals would slow

    frame = as_narwhals(X) if hasattr(type(X), "columns") else X
    if frame is X or name not in frame.columns:
        raise ValueError(f"groups={name!r} must name a column of X, or be a key for each row.")
    return frame.drop(name).to_native(), frame.get_column(name).to_native()
