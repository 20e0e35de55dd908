"""Conversion to arrays of numbers, with errors that say which entry is at fault."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from .._kernels import kernels
from .._typing import Array, ArrayLike, Floats
from .containers import WrongTypeError, as_array
from .row_numbers import row_number

# NumPy casts these to floats without an error: a date to a count of its unit, NaT to -9.2e18.
_MISREAD = (np.datetime64, np.timedelta64, np.complexfloating)


def as_numbers(values: ArrayLike, name: str, *, none_is_nan: bool = True) -> Array:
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
        array = as_array(values)
    except ValueError as error:
        if isinstance(values, list | tuple):
            _check_rows(values, name)
        raise ValueError(f"{name}: {error}") from None
    if array.dtype.char == "g":  # where a long double is a double, only this tells them apart
        return array.astype(np.float64)
    if array.dtype.kind in "biuf":
        return array
    if array.dtype.kind == "c":
        raise ValueError(f"Complex data not supported: {name} must hold real numbers.")
    if array.dtype.kind in "OmM" and isinstance(values, list | tuple):
        _check_dated_rows(values, name, array.dtype.kind != "O")
    if array.dtype.kind not in "OUST":
        raise ValueError(f"{name} has dtype {array.dtype}. Convert it to plain numbers first.")
    if array.dtype.kind == "O" and array.size:
        order: Any = "F" if array.flags.f_contiguous else "C"
        entries = array.ravel(order)
        if kernels.read_objects(entries, plain := np.empty(array.size)):
            return plain.reshape(array.shape, order=order)
        suspects = (*_MISREAD, np.ndarray, *(() if none_is_nan else [type(None)]))
        if any(issubclass(kind, suspects) for kind in set(map(type, entries))):
            _check_entries(array, name, none_is_nan)
    try:
        return array.astype(np.float64)
    except TypeError, ValueError, OverflowError:
        _check_entries(array.astype(object), name)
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
        index = tuple(np.argwhere(~holds)[0].tolist())
        raise ValueError(f"{name} must {rule}, but has {array[index]} {place(index)}.")


def place(index: tuple[int, ...] | Array) -> str:
    """Where an entry is, in words."""
    if len(index) == 2:
        return f"in row {row_number(index[0])}, column {index[1]}"
    return f"in row {row_number(index[0])}" if len(index) else "as its value"


def _check_rows(rows: list[Any] | tuple[Any, ...], name: str) -> None:
    """Say why NumPy could make no array of these."""
    lengths = [len(row) if _is_row(row) else None for row in rows]

    def described(row: int) -> str:
        return f"is {rows[row]!r:.60}" if lengths[row] is None else f"has {lengths[row]} values"

    for row, length in enumerate(lengths):
        if length != lengths[0]:
            message = f"Row {row_number(row)} of {name} {described(row)}, but row "
            raise ValueError(f"{message}{row_number(0)} {described(0)}.") from None
    for row, entries in enumerate(rows):
        for column, entry in enumerate(entries if _is_row(entries) else ()):
            _check_entry(entry, (row, column), name)


def _is_row(row: Any) -> bool:
    return isinstance(row, list | tuple) or (not hasattr(row, "tocsr") and np.ndim(row) > 0)


def _check_dated_rows(rows: list[Any] | tuple[Any, ...], name: str, has_dates: bool) -> None:
    """Joined in one array, integers may pass for durations, and a row of dates for integers."""
    dtypes = {row.dtype for row in rows if type(row) is np.ndarray}
    if has_dates or any(dtype.kind in "mM" for dtype in dtypes):
        for row, entries in enumerate(rows):
            if not _is_row(entries):
                _check_entry(entries, (row,), name)
            elif np.asarray(entries).dtype.kind in "mM":
                for column, entry in enumerate(entries):
                    _check_entry(entry, (row, column), name)


def _check_entries(objects: Array, name: str, none_is_nan: bool = True) -> None:
    for index, entry in np.ndenumerate(objects):
        _check_entry(entry, index, name, none_is_nan)


def _check_entry(entry: Any, index: tuple[int, ...], name: str, none_is_nan: bool = True) -> None:
    if isinstance(entry, np.ndarray) and not entry.ndim:
        entry = entry[()]
    if hasattr(entry, "tocsr"):
        raise WrongTypeError(
            f"{name} has a sparse matrix {place(index)}. "
            "Join sparse rows with scipy.sparse.vstack, or make them dense."
        ) from None
    if isinstance(entry, Mapping) and name == "X" and len(index) < 2:
        advice = "For dicts, make a data frame first, as with pandas.DataFrame(X)."
    elif isinstance(entry, set | frozenset) and len(index) < 2:
        advice = "A set has no order. Use a list."
    elif isinstance(entry, _MISREAD) or _is_row(entry):
        advice = "Each entry must be one real number: for a date, say, the days since a start."
    else:
        try:
            float(np.nan if entry is None and none_is_nan else entry)
            return
        except (TypeError, ValueError, OverflowError) as error:
            advice = f"It is not a usable number: {error}."
    raise WrongTypeError(f"{name} has {entry!r:.60} {place(index)}. {advice}") from None
