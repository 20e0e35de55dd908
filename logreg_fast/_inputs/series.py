"""One column of a pandas, polars or Arrow frame, as numbers or as levels.

Text and categories are always levels. Other types are `as_levels` where a fit saw categories, since
a library may have no categorical type for them.
"""

from collections.abc import Hashable, Sequence
from contextlib import suppress
from decimal import Decimal
from numbers import Real
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from .._typing import Array
from .columns import Column, Factor, SparseColumn
from .levels import is_missing, spell, spell_as_format_1


def is_plain(dtype: object) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind in "biuf"


def read_pandas(name: str, series: Any, as_levels: bool) -> Column:
    """narwhals costs tens of microseconds for each column, so it reads only the unusual ones."""
    dtype = series.dtype
    if is_plain(dtype):
        return _from_numbers(np.asarray(series.values), as_levels)
    if dtype.name == "category":
        return _from_categorical(series.array)
    if hasattr(dtype, "fill_value"):
        return _from_sparse(name, series, as_levels)
    if hasattr(dtype, "pyarrow_dtype"):
        series = series.array.__arrow_array__()
    return read_series(name, nw.from_native(series, series_only=True), as_levels)


def read_series(name: str, series: nw.Series[Any], as_levels: bool) -> Column:
    dtype, library = series.dtype, series.implementation
    is_long = dtype in (nw.Decimal, nw.Int128, nw.UInt128)  # a double may not tell two apart
    if (dtype.is_numeric() or dtype == nw.Boolean) and not (as_levels and is_long):
        return _from_numbers(_numbers(series, is_long), as_levels)
    if dtype.is_nested() or (dtype.is_temporal() and not as_levels):
        raise wrong_type(name, str(dtype))
    if library.is_pandas_like():
        native = series.to_native()
        if dtype in (nw.Categorical, nw.Enum):
            return _from_categorical(native.array)
        return _from_objects(name, native, as_levels)
    is_text = dtype in (nw.String, nw.Categorical, nw.Enum)
    if not is_text and series.null_count() == len(series):  # a column of nulls has no type
        return np.full(len(series), np.nan)
    if not (is_text or as_levels):
        raise wrong_type(name, str(dtype))
    # polars hands out an extension type as its storage, and drops nanoseconds.
    if library.is_pyarrow() or dtype == nw.Unknown or getattr(dtype, "time_unit", "") == "ns":
        return _from_arrow(name, series.alias(name).to_frame().to_arrow()[name], dtype == nw.String)
    return _from_polars_text(series) if is_text else _from_polars_values(series)


def _numbers(series: nw.Series[Any], is_long: bool) -> Array:
    """A missing value becomes NaN."""
    if not is_long:
        values = series.to_numpy()
        if values.dtype.kind in "biuf":
            return values
    return series.cast(nw.Float64).to_numpy()


def _from_numbers(values: Array, as_levels: bool) -> Column:
    if not as_levels:
        return values
    distinct, codes = np.unique(values, return_inverse=True)
    if values.dtype.kind != "f":
        return Factor.of(distinct.tolist(), codes)
    # NumPy's floats know their precision, which tells whether they can stand for integers.
    return Factor.of(list(distinct), codes, former=list(map(spell_as_format_1, distinct.tolist())))


def _from_sparse(name: str, series: Any, as_levels: bool) -> Column:
    """Unless a pandas sparse column leaves out zeros or missing values, no row can be skipped."""
    array = series.array
    if is_plain(array.dtype.subtype) and not as_levels:
        fill = array.fill_value
        fill = float(fill) if isinstance(fill, Real | np.bool_) else np.nan
        if fill == 0 or np.isnan(fill):
            return SparseColumn(array.sp_index.indices, array.sp_values, len(array), fill)
    return read_pandas(name, series.sparse.to_dense(), as_levels)


def _from_categorical(values: Any) -> Factor:
    declared = values.categories
    occurs, codes = _occurring(values.codes, len(declared))
    return Factor.of((declared if occurs.all() else declared[occurs]).tolist(), codes, declared)


def _occurring(codes: Array, n_categories: int) -> tuple[Array, Array]:
    """Which categories some row has, and the codes among those alone."""
    occurs = np.zeros(n_categories + 1, bool)
    occurs[codes.astype(np.intp)] = True  # the code of a missing value marks the last
    occurs = occurs[:-1]
    return occurs, codes if occurs.all() else np.append(occurs.cumsum() - 1, -1).take(codes)


def _from_objects(name: str, series: Any, as_levels: bool) -> Column:
    """A pandas Series of text, or of Python objects."""
    try:
        codes, distinct = series.factorize()
    except TypeError:  # they cannot be hashed
        raise wrong_type(name, _type_names(series)) from None
    values = distinct.tolist()
    kinds = set(map(type, values))
    is_text = all(issubclass(kind, str) for kind in kinds)
    if is_text or as_levels:
        return Factor.of(values, codes)._replace(is_text=is_text)
    has_durations = np.timedelta64 in kinds  # NumPy counts them among the integers
    if not has_durations and all(issubclass(kind, Real | Decimal | np.bool_) for kind in kinds):
        numbers: Array = np.array([*values, np.nan], float).take(codes)
        return numbers
    raise wrong_type(name, _type_names(values))


def _from_polars_text(series: nw.Series[Any]) -> Factor:
    dtype, text = series.dtype, series.cast(nw.String)
    levels = text.unique().drop_nulls().to_list()
    if not levels:
        return Factor([], np.full(len(series), -1))
    order = None
    if isinstance(dtype, nw.Enum):
        order, present = dtype.categories, set(levels)
        levels = [level for level in order if level in present]
    codes = text.replace_strict(levels, range(len(levels)), default=-1, return_dtype=nw.Int32)
    return Factor(levels, codes.to_numpy(), dtype == nw.String, order)


def _from_polars_values(series: nw.Series[Any]) -> Factor:
    codes = series.rank("dense").fill_null(0).to_numpy().astype(np.intp) - 1
    return Factor.of(series.unique().drop_nulls().sort().to_list(), codes)


def _from_arrow(name: str, column: Any, is_text: bool) -> Column:
    import pyarrow as pa  # type: ignore[import-untyped]

    if not pa.types.is_dictionary(column.type):
        if _is_from_pandas(column.type):
            return _from_objects(name, column.to_pandas(), as_levels=True)
        try:
            column = _without_views(column).dictionary_encode()
        except pa.ArrowNotImplementedError:
            raise wrong_type(name, str(column.type)) from None
    entries, codes = _joined_dictionaries(column)
    occurs, codes = _occurring(codes, len(entries))
    present = entries.take(np.flatnonzero(occurs))
    values = _python_values(present)
    if not all(issubclass(kind, Hashable) for kind in set(map(type, values))):
        raise wrong_type(name, str(entries.type))
    former = None
    if not all(type(value) is str for value in values):
        with suppress(pa.ArrowException):  # format 1 has no levels of a type without this cast
            former = present.cast(pa.string()).to_pylist()
    factor = Factor.of(values, codes, former=former)._replace(is_text=is_text)
    if not column.type.ordered:
        return factor
    declared = (value for value in _python_values(entries) if not is_missing(value))
    return factor.in_order(list(dict.fromkeys(map(spell, declared))))


def _joined_dictionaries(column: Any) -> tuple[Any, Array]:
    """The entries of every chunk's dictionary, and each row's place among them, or -1.

    Arrow's own `unify_dictionaries` refuses null entries and extension types.
    """
    import pyarrow as pa

    dictionaries: list[Any] = []
    codes, end = [], 0
    for chunk in column.chunks:
        if not (dictionaries and chunk.dictionary.equals(dictionaries[-1])):
            dictionaries.append(chunk.dictionary)
            start, end = end, end + len(chunk.dictionary)
        places = chunk.indices.cast(pa.int64()).fill_null(-1 - start)
        codes.append(places.to_numpy() + start)
    return _without_views(pa.concat_arrays(dictionaries)), np.concatenate(codes)


def _without_views(values: Any) -> Any:
    """Few of Arrow's functions accept its view types."""
    plain = {"string_view": "large_string", "binary_view": "large_binary"}.get(str(values.type))
    return values if plain is None else values.cast(plain)


def _is_from_pandas(dtype: Any) -> bool:
    """Whether an Arrow type holds pandas' intervals or periods, which only pandas can read."""
    return bool(getattr(dtype, "extension_name", "").startswith("pandas."))


def _python_values(array: Any) -> list[Any]:
    return list(array.to_pandas() if _is_from_pandas(array.type) else array.to_pylist())


def _type_names(values: Sequence[object]) -> str:
    return " and ".join(sorted({type(value).__name__ for value in values}))


def wrong_type(name: str, held: str) -> ValueError:
    return ValueError(
        f"Column {name!r} of X holds {held} values, but a column must be all numbers, booleans, "
        "text or categories. Convert it (a date, say, to days since a start), or drop it."
    )
