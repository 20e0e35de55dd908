"""A pandas, polars or Arrow frame, read through narwhals. Only a frame's arrival imports this."""

import sys
from collections import Counter
from collections.abc import Sequence
from decimal import Decimal
from numbers import Real
from typing import Any, NoReturn

import narwhals.stable.v2 as nw
import numpy as np

from .._typing import Array
from .columns import Column, Factor, listed, refuse_missing, spell


class Table:
    def __init__(self, frame: "nw.DataFrame[Any]") -> None:
        self._frame = frame
        labels = frame.columns
        self.names = list(map(str, labels))
        self.is_named = all(isinstance(label, str) for label in labels)
        self.shape = (len(frame), len(labels))
        if len(set(self.names)) < len(labels):
            _refuse_repeats(self.names)

    def as_matrix(self) -> Array | None:
        """A frame of plain numbers, without a copy if its library keeps it in one piece."""
        native = self._frame.to_native()
        if self._frame.implementation.is_pandas():  # narwhals takes microseconds for each column
            dtypes = set(native.dtypes.tolist())
            if all(isinstance(dtype, np.dtype) and dtype.kind in "biuf" for dtype in dtypes):
                return np.asarray(native.to_numpy(np.result_type(*dtypes)))
            return None
        dtype, *others = set(self._frame.schema.dtypes())
        if others or not (dtype.is_float() or dtype.is_integer() or dtype == nw.Boolean):
            return None
        if dtype in (nw.Int128, nw.UInt128):
            return None
        matrix = np.asarray(native)
        return matrix if matrix.dtype.kind in "biuf" else None

    def rows(self) -> Sequence[Sequence[Any]]:
        if self._frame.implementation.is_pandas():  # four times as fast as its tuples
            return list(self._frame.to_native().to_numpy(object))
        return self._frame.rows()

    def columns(self) -> dict[str, Column]:
        """Every column, with no value missing."""
        pairs = zip(self.names, self._frame.columns, strict=True)
        columns = {name: _read(name, self._frame.get_column(label)) for name, label in pairs}
        refuse_missing(columns)
        return columns


def as_narwhals(X: Any) -> Any:
    """X itself, unless it is a frame."""
    arrow: Any = sys.modules.get("pyarrow")
    if arrow is not None and isinstance(X, arrow.RecordBatch):  # narwhals knows only tables
        X = arrow.table(X)
    return nw.from_native(X, pass_through=True)


def as_table(X: Any) -> Table | None:
    try:
        frame = as_narwhals(X)
    except nw.exceptions.DuplicateError:
        _refuse_repeats(list(map(str, getattr(X, "column_names", X.columns))))
    if isinstance(frame, nw.LazyFrame):
        raise TypeError("X is a lazy frame. Collect it first.")
    return Table(frame) if isinstance(frame, nw.DataFrame) else None


def _refuse_repeats(names: list[str]) -> NoReturn:
    repeated = [repr(name) for name, count in Counter(names).items() if count > 1]
    raise ValueError(f"X has more than one column named {listed(repeated)}. Rename or drop them.")


def _read(name: str, series: "nw.Series[Any]") -> Column:
    dtype, native = series.dtype, series.to_native()
    if dtype.is_temporal():
        raise _wrong_type(name, str(dtype))
    if dtype.is_numeric() or dtype == nw.Boolean:
        return _numbers(series)
    if dtype == nw.Categorical and hasattr(getattr(native, "dtype", None), "pyarrow_dtype"):
        # pandas' factorize mixes up the levels of an Arrow dictionary.
        series = nw.from_native(series.alias(name).to_frame().to_arrow())[name]
    if series.implementation.is_pandas_like() and not dtype.is_nested():
        return _from_pandas(name, native, dtype in (nw.Categorical, nw.Enum))
    if dtype in (nw.String, nw.Categorical, nw.Enum):
        return _from_arrow_or_polars(series)
    if series.null_count() == len(series):  # a column of nulls has no type
        return np.full(len(series), np.nan)
    raise _wrong_type(name, str(dtype))


def _numbers(series: "nw.Series[Any]") -> Array:
    """A missing value becomes NaN."""
    if series.dtype not in (nw.Decimal, nw.Int128, nw.UInt128):
        values = series.to_numpy()
        if values.dtype.kind in "biuf":
            return values
    return series.cast(nw.Float64).to_numpy()


def _from_pandas(name: str, series: Any, is_categorical: bool) -> Column:
    try:
        codes, distinct = series.factorize(sort=is_categorical)
    except TypeError:  # they cannot be hashed
        raise _wrong_type(name, _type_names(series)) from None
    values = distinct.tolist()
    if is_categorical:
        return Factor(list(map(spell, values)), codes, order=series.dtype.categories)
    kinds = set(map(type, values))
    if all(issubclass(kind, str) for kind in kinds):
        return Factor(list(map(str, values)), codes, is_text=True)
    if all(issubclass(kind, Real | Decimal | np.bool_) for kind in kinds):
        numbers: Array = np.array([*values, np.nan], float).take(codes)
        return numbers
    if series.isna().all():  # an Arrow column of nulls has no type
        return np.full(len(series), np.nan)
    raise _wrong_type(name, _type_names(values))


def _from_arrow_or_polars(series: "nw.Series[Any]") -> Factor:
    text = series.cast(nw.String)
    levels = text.unique().drop_nulls().to_list()
    if not levels:
        return Factor([], np.full(len(series), -1))
    ranks = None
    if nw.is_ordered_categorical(series):
        dtype = series.dtype
        declared = (
            dtype.categories
            if isinstance(dtype, nw.Enum)
            else series.cat.get_categories().cast(nw.String)
        )
        ranks = {spell(level): rank for rank, level in enumerate(declared)}
        levels.sort(key=ranks.__getitem__)
    codes = text.replace_strict(levels, range(len(levels)), default=-1, return_dtype=nw.Int32)
    return Factor(levels, codes.to_numpy(), series.dtype == nw.String, ranks)


def _type_names(values: Any) -> str:
    return " and ".join(sorted({type(value).__name__ for value in values}))


def _wrong_type(name: str, held: str) -> ValueError:
    return ValueError(
        f"Column {name!r} of X holds {held} values, but a column must be all numbers, booleans, "
        "text or categories. Convert it (a date, say, to days since a start), or drop it."
    )
