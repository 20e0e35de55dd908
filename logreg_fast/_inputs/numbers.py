"""Conversion to arrays of numbers, with errors that say which entry is at fault."""

from typing import Any

import numpy as np

from .._kernels import kernels
from .._typing import Array, ArrayLike, Floats
from .row_numbers import row_number


def as_numbers(values: ArrayLike, name: str) -> Array:
    """`values` as an array of booleans, integers or floats, without a copy where it is one."""
    if isinstance(values, list) and values and (plain := _read_plain_lists(values)) is not None:
        return plain
    if isinstance(values, list | tuple) and values and hasattr(values[0], "fill_value"):
        values = np.ma.array(values)  # np.asarray would drop the masks of the rows
    if isinstance(values, np.ndarray) and getattr(values, "mask", np.False_).any():
        masked = np.argwhere(values.mask)  # type: ignore[attr-defined]
        raise ValueError(
            f"{name} has {len(masked)} masked (missing) values, the first {place(masked[0])}. "
            "Fill them in, or leave out their rows."
        )
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise ValueError(_describe_ragged(values, name) or f"{name}: {error}") from None
    if array.dtype.char == "g":  # where a long double is a double, only this tells them apart
        return array.astype(np.float64)
    if array.dtype.kind in "biuf":
        return array
    if array.dtype.kind == "c":
        raise ValueError(f"Complex data not supported: {name} must hold real numbers.")
    if array.dtype.kind not in "OUST":
        raise ValueError(f"{name} has dtype {array.dtype}. Convert it to plain numbers first.")
    try:
        return array.astype(np.float64)
    except (TypeError, ValueError, OverflowError):
        for index, entry in np.ndenumerate(array.astype(object)):
            try:
                float(np.nan if entry is None else entry)
            except (TypeError, ValueError, OverflowError) as error:
                kind = TypeError if isinstance(entry, dict | set) else ValueError
                raise kind(f"{name} has {entry!r:.60} {place(index)}: {error}") from None
        raise


def _read_plain_lists(values: list[Any]) -> Floats | None:
    if type(values) is not list:
        return None
    is_nested = type(values[0]) is list
    rows = values if is_nested else [values]
    if not rows[0] or len(rows[0]) != len(rows[-1] if type(rows[-1]) is list else ()):
        return None
    array = np.empty((len(rows), len(rows[0])))
    if not kernels.read_lists(rows, array):
        return None
    return array if is_nested else array[0]


def as_row_values(values: ArrayLike, name: str, n_rows: int | None = None) -> Floats:
    """One finite double for each row."""
    array = as_numbers(values, name)
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1 or n_rows not in (None, len(array)):
        wanted = "one-dimensional" if n_rows is None else f"one number for each of {n_rows} rows"
        raise ValueError(f"{name} must be {wanted}, but has shape {array.shape}.")
    return require_finite(as_contiguous(array), name)


def as_contiguous(array: Array, dtype: type = np.float64) -> Array:
    """Aligned and in C order, as kernels need it. It is copied only if it must be."""
    array = np.asarray(array, dtype, order="C")
    return array if array.flags.aligned else array.copy()


def require_finite(array: Floats, name: str) -> Floats:
    require(np.isfinite(array), array, name, "be finite (no NaN or infinity)")
    return array


def require(holds: Array, array: Array, name: str, rule: str) -> None:
    """Raise an error that shows the first entry for which `holds` is false."""
    if np.count_nonzero(holds) < holds.size:
        index = tuple(np.argwhere(~holds)[0])
        raise ValueError(f"{name} must {rule}, but has {array[index]} {place(index)}.")


def place(index: "tuple[int, ...] | Array") -> str:
    """Where an entry is, in words."""
    if len(index) == 2:
        return f"in row {row_number(index[0])}, column {index[1]}"
    return f"in row {row_number(index[0])}" if len(index) else "as its value"


def _describe_ragged(rows: ArrayLike, name: str) -> str | None:
    if not isinstance(rows, list | tuple):
        return None
    lengths = [len(row) if hasattr(row, "__len__") else 1 for row in rows]
    for row, length in enumerate(lengths):
        if length != lengths[0]:
            return f"Row {row} of {name} has {length} values, but row 0 has {lengths[0]}."
    return None
