"""A pandas, polars or Arrow frame. Only a frame's arrival imports this, and narwhals with it."""

import sys
from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Collection, Container, Sequence
from typing import Any, NoReturn

import narwhals.stable.v2 as nw
import numpy as np

from .._typing import Array
from .columns import Column, has_missing, in_one_piece, listed, refuse_missing
from .series import is_plain, read_pandas, read_series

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

    def columns(self, as_levels: Container[str] = (), may_miss: bool = False) -> dict[str, Column]:
        """Every column. Those named are factors, whatever their type.

        Unless they `may_miss`, a missing value is refused here or, among numbers that are read in
        place, by the first pass.
        """
        ready = self._in_groups(as_levels)
        rest = {
            name: self._column(name, label, name in as_levels)
            for name, label in zip(self.names, self._labels, strict=True)
            if name not in ready
        }
        if not may_miss and _must_scan(rest.values()):
            refuse_missing(rest)
        return {name: ready[name] if name in ready else rest[name] for name in self.names}

    def _in_groups(self, left_out: Container[str]) -> dict[str, Array]:
        """Columns of numbers with no NaN, where it pays to take all those of one type at once."""
        groups = defaultdict(list)
        for j, dtype in enumerate(self._dtypes):
            if dtype is not None and self.names[j] not in left_out:
                groups[dtype].append(j)
        columns: dict[str, Array] = {}
        for dtype, group in groups.items():
            if len(group) * (1 - self.shape[0] / _VALUES_PER_SERIES) > _SERIES_PER_GROUP:
                values = self._matrix(self._part(group), {dtype})
                if values is not None and not np.isnan(values.min()):
                    columns.update(zip((self.names[j] for j in group), values.T, strict=True))
        return columns

    def select(self, names: list[str]) -> Table:
        positions = {name: j for j, name in enumerate(self.names)}
        return type(self)(self._part([positions[name] for name in names]))  # type: ignore[call-arg]

    @abstractmethod
    def booleans(self) -> list[str]:
        """The names of the columns that hold them."""

    @abstractmethod
    def rows(self) -> Sequence[Sequence[Any]] | None:
        """The values as Python objects, if the library can be trusted to give them."""

    @abstractmethod
    def _part(self, positions: list[int]) -> Any: ...

    @abstractmethod
    def _matrix(self, part: Any, dtypes: set[Any]) -> Array | None: ...

    @abstractmethod
    def _column(self, name: str, label: Any, as_levels: bool) -> Column: ...


class _AnyTable(Table):
    """Any frame that narwhals knows."""

    def __init__(self, frame: nw.DataFrame[Any]) -> None:
        super().__init__(frame, frame.columns, frame.schema.dtypes())

    def rows(self) -> Sequence[Sequence[Any]]:
        return list(self._frame.rows())

    def booleans(self) -> list[str]:
        return [
            name
            for name, dtype in zip(self.names, self._dtypes, strict=True)
            if dtype == nw.Boolean
        ]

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

    def _column(self, name: str, label: Any, as_levels: bool) -> Column:
        return read_series(name, self._frame.get_column(label), as_levels)


class _PandasTable(Table):
    def __init__(self, frame: Any) -> None:
        self._held = frame.dtypes.values
        # Other types count as one, since the hash of a categorical type reads all its categories.
        dtypes = [dtype if is_plain(dtype) else None for dtype in self._held]
        super().__init__(frame, frame.columns.tolist(), dtypes)

    def rows(self) -> Sequence[Sequence[Any]] | None:
        # pandas fails on an Arrow dictionary whose chunks Arrow cannot unify.
        if any(hasattr(getattr(dtype, "pyarrow_dtype", None), "ordered") for dtype in self._held):
            return None
        return list(self._frame.to_numpy(object))

    def booleans(self) -> list[str]:
        """Beside a missing value, pandas holds them as objects."""

        def is_boolean(j: int) -> bool:
            if self._held[j].kind != "O" or not isinstance(self._held[j], np.dtype):
                return bool(self._held[j].kind == "b")
            known = (
                each
                for each in self._frame.iloc[:, j].values
                if isinstance(each, str | int | np.bool_)
            )
            return isinstance(next(known, None), bool | np.bool_)

        return [name for j, name in enumerate(self.names) if is_boolean(j)]

    def _part(self, positions: list[int]) -> Any:
        return self._frame.iloc[:, positions]

    def _matrix(self, part: Any, dtypes: set[Any]) -> Array | None:
        return None if None in dtypes else np.asarray(part.to_numpy(np.result_type(*dtypes)))

    def _column(self, name: str, label: Any, as_levels: bool) -> Column:
        return read_pandas(name, self._frame[label], as_levels)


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


def _must_scan(columns: Collection[Column]) -> bool:
    """For missing values. A column with nothing else has no type, so must not pass for numbers."""
    numbers = [column for column in columns if isinstance(column, np.ndarray)]
    matrix = in_one_piece(numbers) if numbers and len(numbers[0]) > _VALUES_PER_SERIES else None
    if matrix is None or np.isnan(matrix[0]).any():
        return True
    return any(has_missing(column) for column in columns if not isinstance(column, np.ndarray))


def _refuse_repeats(names: list[str]) -> NoReturn:
    repeated = [repr(name) for name, count in Counter(names).items() if count > 1]
    raise ValueError(f"X has more than one column named {listed(repeated)}. Rename or drop them.")
