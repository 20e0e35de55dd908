"""The columns that a formula uses, each as an array of numbers or a pandas categorical."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from .._annotations import pandas
from .._inputs.columns import listed
from .._inputs.frames import refuse_dask
from .._typing import Array, Indices

_NUMBERS = {"boolean": bool, "integer": np.int64} | dict.fromkeys(
    ["floating", "mixed-integer-float", "decimal"], np.float64
)


class Source:
    """A frame of any library, or a dict of columns."""

    def __init__(self, data: Any) -> None:
        import narwhals

        refuse_dask(data, "A formula")
        if isinstance(data, Mapping):
            is_one_row = all(np.ndim(value) == 0 for value in data.values())
            data = pandas.DataFrame([data] if is_one_row else data)
        self.is_pandas = isinstance(data, pandas.DataFrame)
        self.frame = data if self.is_pandas else narwhals.from_native(data, pass_through=True)
        if not (self.is_pandas or isinstance(self.frame, narwhals.DataFrame)):
            raise ValueError(
                f"data must be an eager pandas, polars or Arrow frame, not {type(data).__name__}."
            )
        self.names, self.n_rows = list(self.frame.columns), len(self.frame)
        self.index = data.index if self.is_pandas else pandas.RangeIndex(self.n_rows)

    def column(self, name: str) -> Any:
        """As a pandas series."""
        if (count := self.names.count(name)) != 1:
            known = listed(map(repr, self.names))
            raise ValueError(f"data has {count or 'no'} columns named {name!r}. It has {known}.")
        if self.is_pandas:
            return self.frame[name]
        series = self.frame[name].to_pandas()
        if series.dtype == "category" and not series.cat.ordered:  # in the order of arrival
            return series.cat.reorder_categories(series.cat.categories.sort_values())
        return series


class Raw(NamedTuple):
    """A column before its incomplete rows are dropped."""

    values: Any  # an array, or codes
    levels: Any = None  # a pandas index
    is_declared: bool = False  # as categorical

    @classmethod
    def of(cls, series: Any) -> Raw:
        if isinstance(series.dtype, np.dtype) and series.dtype.kind in "biuf":
            return cls(series.to_numpy())
        if series.dtype == "category":
            return cls(series.array.codes, series.array.categories, True)
        return cls(*series.factorize())

    def is_missing(self) -> Any:
        return self.values != self.values if self.levels is None else self.values < 0

    def take(self, rows: Indices, name: str, as_levels: bool = False) -> Any:
        """A copy, with only the levels that these rows have."""
        values, levels = self.values[rows], self.levels
        if levels is not None and not self.is_declared:
            kind = pandas.api.types.infer_dtype(levels.astype(object))
            if kind in _NUMBERS:
                values, levels = np.array(levels, _NUMBERS[kind])[values], None
            elif kind not in ("string", "empty") and not as_levels:
                raise ValueError(
                    f"Column {name!r} holds {kind} values, such as {levels[-1]!r}. Convert it to "
                    f"numbers, or write C({name}) to fit its values as levels."
                )
        if levels is None and not as_levels:
            return values.astype(
                {"b": bool, "f": float}.get(values.dtype.kind, np.int64), copy=False
            )
        if levels is None:
            values, levels = pandas.factorize(_whole_if_possible(values))
        used = np.flatnonzero(np.bincount(values, minlength=len(levels)))
        if not self.is_declared:
            used = used[pandas.Categorical(levels[used]).codes.argsort()]
        codes = np.zeros(len(levels), np.int32)
        codes[used] = np.arange(len(used))
        return pandas.Categorical.from_codes(codes[values], levels[used], validate=False)


def _whole_if_possible(values: Array) -> Array:
    """A missing value turns a column of integers into floats, but must not rename its levels."""
    is_whole = (
        values.dtype.kind == "f" and (np.abs(values) < 2.0**53).all() and not (values % 1).any()
    )
    return values.astype(np.int64) if is_whole else values


def complete_rows(columns: Iterable[Raw], n_rows: int) -> Indices:
    is_missing = np.zeros(n_rows, bool)
    for column in columns:
        is_missing |= column.is_missing()
    return np.flatnonzero(~is_missing)


def levels_of(values: Any) -> Any:
    """The levels of a categorical variable, or None for any other."""
    return getattr(values, "categories", None)


def like(fitted: Any, raw: Raw, rows: Indices, name: str) -> Any:
    """New values of a variable, converted to the type and levels that it had in the fit."""
    levels = levels_of(fitted)
    values = raw.take(rows, name, levels is not None)
    if levels is None:
        if len(rows) and levels_of(values) is not None:
            raise ValueError(f"Column {name!r} has levels, but the fit saw numbers there.")
        return np.asarray(values, None if len(rows) else fitted.dtype)
    places = levels.get_indexer(values.categories)
    if len(unseen := values.categories[places < 0]):
        raise ValueError(
            f"Column {name!r} has levels that the fit did not see: {listed(map(repr, unseen))}. "
            f"It saw {listed(map(repr, levels))}."
        )
    return pandas.Categorical.from_codes(places[values.codes], dtype=fitted.dtype)


class Variables(NamedTuple):
    columns: dict[str, Any]
    n_rows: int

    def take(self, rows: Indices) -> Variables:
        return Variables({name: each[rows] for name, each in self.columns.items()}, len(rows))

    def with_values(self, name: str, values: Any) -> Variables:
        return self._replace(columns=self.columns | {name: values})

    def get(self, name: str) -> Any:
        if name not in self.columns:
            known = listed(map(repr, self.columns))
            raise ValueError(f"{name!r} is no variable of the formula, which has {known}.")
        return self.columns[name]

    def with_constant(self, name: str, value: Any) -> Variables:
        if (raw := Raw.of(pandas.Series([value]))).is_missing()[0]:
            raise ValueError(f"The value for {name!r} is missing.")
        one = like(self.get(name), raw, np.zeros(1, np.int64), name)
        return self.with_values(name, one.repeat(self.n_rows))
