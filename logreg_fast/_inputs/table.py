"""A pandas, polars or Arrow frame. Only a frame's arrival imports this, and narwhals with it."""

import sys
from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Sequence
from decimal import Decimal
from numbers import Real
from typing import Any, NoReturn

import narwhals.stable.v2 as nw
import numpy as np

from .._typing import Array
from .columns import Column, Factor, listed, refuse_missing, spell

# A library takes as long to hand out one column as to copy so many values, and so many times as
# long to hand out a group of columns.
_VALUES_PER_SERIES = 10_000
_SERIES_PER_GROUP = 8


class Table(ABC):
    def __init__(self, frame: Any, labels: list[Any], dtypes: list[Any]) -> None:
        self._frame, self._labels, self._dtypes = frame, labels, dtypes
        self.names = list(map(str, labels))
        self.is_named = all(issubclass(kind, str) for kind in set(map(type, labels)))
        self.shape = (len(frame), len(labels))
        if len(set(self.names)) < len(labels):
            _refuse_repeats(self.names)

    def as_matrix(self) -> Array | None:
        """A frame of plain numbers, without a copy if its library keeps it in one piece."""
        return self._matrix(self._frame, set(self._dtypes))

    def columns(self) -> dict[str, Column]:
        """Every column, with no value missing."""
        ready = self._in_groups()
        pairs = zip(self.names, self._labels, strict=True)
        rest = {name: self._column(name, label) for name, label in pairs if name not in ready}
        refuse_missing(rest)
        return {name: ready[name] if name in ready else rest[name] for name in self.names}

    def _in_groups(self) -> dict[str, Array]:
        """Columns of numbers with no NaN, where it pays to take all those of one type at once."""
        groups = defaultdict(list)
        for j, dtype in enumerate(self._dtypes):
            groups[dtype].append(j)
        columns: dict[str, Array] = {}
        for dtype, group in groups.items():
            if len(group) * (1 - self.shape[0] / _VALUES_PER_SERIES) > _SERIES_PER_GROUP:
                values = self._matrix(self._part(group), {dtype})
                if values is not None and not np.isnan(values.min()):
                    columns.update(zip((self.names[j] for j in group), values.T, strict=True))
        return columns

    @abstractmethod
    def rows(self) -> Sequence[Sequence[Any]]: ...

    @abstractmethod
    def _part(self, positions: list[int]) -> Any: ...

    @abstractmethod
    def _matrix(self, part: Any, dtypes: set[Any]) -> Array | None: ...

    @abstractmethod
    def _column(self, name: str, label: Any) -> Column: ...


class _AnyTable(Table):
    """Any frame that narwhals knows."""

    def __init__(self, frame: "nw.DataFrame[Any]") -> None:
        super().__init__(frame, frame.columns, frame.schema.dtypes())

    def rows(self) -> Sequence[Sequence[Any]]:
        return list(self._frame.rows())

    def _part(self, positions: list[int]) -> Any:
        return self._frame[:, positions]

    def _matrix(self, part: Any, dtypes: set[Any]) -> Array | None:
        dtype, *others = dtypes
        if others or not (dtype.is_float() or dtype.is_integer() or dtype == nw.Boolean):
            return None
        if dtype in (nw.Int128, nw.UInt128):
            return None
        matrix = np.asarray(part.to_native())
        return matrix if matrix.dtype.kind in "biuf" else None

    def _column(self, name: str, label: Any) -> Column:
        return _read(name, self._frame.get_column(label))


class _PandasTable(Table):
    """narwhals costs tens of microseconds for each column, so it reads only the unusual ones."""

    def __init__(self, frame: Any) -> None:
        # Other types count as one, since the hash of a categorical type reads all its categories.
        dtypes = [dtype if _is_plain(dtype) else None for dtype in frame.dtypes.values]
        super().__init__(frame, frame.columns.tolist(), dtypes)

    def rows(self) -> Sequence[Sequence[Any]]:
        return list(self._frame.to_numpy(object))

    def _part(self, positions: list[int]) -> Any:
        return self._frame.iloc[:, positions]

    def _matrix(self, part: Any, dtypes: set[Any]) -> Array | None:
        return None if None in dtypes else np.asarray(part.to_numpy(np.result_type(*dtypes)))

    def _column(self, name: str, label: Any) -> Column:
        series = self._frame[label]
        if _is_plain(series.dtype):
            return np.asarray(series.values)
        if series.dtype.name == "category":
            return _from_categorical(series.array)
        return _read(name, nw.from_native(series, series_only=True))


def _is_plain(dtype: object) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind in "biuf"


def as_narwhals(X: Any) -> Any:
    """X itself, unless it is a frame."""
    arrow: Any = sys.modules.get("pyarrow")
    if arrow is not None and isinstance(X, arrow.RecordBatch):  # narwhals knows only tables
        X = arrow.table(X)
    return nw.from_native(X, pass_through=True)


def as_table(X: Any) -> Table | None:
    pandas: Any = sys.modules.get("pandas")
    if pandas is not None and isinstance(X, pandas.DataFrame):
        return _PandasTable(X)
    try:
        frame = as_narwhals(X)
    except nw.exceptions.DuplicateError:
        _refuse_repeats(list(map(str, getattr(X, "column_names", X.columns))))
    if isinstance(frame, nw.LazyFrame):
        raise TypeError("X is a lazy frame. Collect it first.")
    return _AnyTable(frame) if isinstance(frame, nw.DataFrame) else None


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
        is_categorical = dtype in (nw.Categorical, nw.Enum)
        return _from_categorical(native.array) if is_categorical else _from_objects(name, native)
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


def _from_categorical(values: Any) -> Factor:
    """A pandas Categorical, without the categories that no row has."""
    declared, codes = values.categories, values.codes
    occurs = np.zeros(len(declared) + 1, bool)
    occurs[codes.astype(np.intp)] = True  # the code of a missing value marks the last
    present = declared
    if not occurs[:-1].all():
        present = declared[occurs[:-1]]
        codes = np.append(occurs[:-1].cumsum() - 1, -1).take(codes)
    return Factor(list(map(spell, present.tolist())), codes, order=declared)


def _from_objects(name: str, series: Any) -> Column:
    """A pandas Series of text, or of Python objects."""
    try:
        codes, distinct = series.factorize()
    except TypeError:  # they cannot be hashed
        raise _wrong_type(name, _type_names(series)) from None
    values = distinct.tolist()
    kinds = set(map(type, values))
    if all(issubclass(kind, str) for kind in kinds):
        return Factor(list(map(str, values)), codes, is_text=True)
    has_durations = np.timedelta64 in kinds  # NumPy counts them among the integers
    if not has_durations and all(issubclass(kind, Real | Decimal | np.bool_) for kind in kinds):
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
