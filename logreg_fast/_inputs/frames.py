"""X as an array or as a frame: at the fit, and afterwards against what the fit saw."""

import sys
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from .._problem.storage import Csr, Features, Split
from .._typing import ArrayLike
from ..exceptions import warn
from .columns import Column, Factor, listed
from .containers import WrongTypeError
from .encoding import Encoding, IsFree
from .features import as_features, refuse_shape
from .preparation import Tally
from .row_numbers import row_number
from .sparse import is_sparse

if TYPE_CHECKING:
    from .table import Table

_FEW_ROWS = 32  # up to here, a loop over the rows beats a few library calls for each column


class Schema(NamedTuple):
    """The columns of X, apart from the numbers in them."""

    width: int
    is_sparse: bool = False
    names: list[str] | None = None  # if X is a frame
    is_named: bool = False
    factors: tuple[tuple[str, Factor], ...] = ()
    booleans: tuple[str, ...] = ()

    def merged(self, later: Schema) -> Schema:
        """Of two blocks of rows."""
        if (self.width, self.names) != (later.width, later.names):
            ours, theirs = (
                listed(map(repr, one.names)) if one.names else one.width for one in (self, later)
            )
            raise ValueError(f"The partitions of X differ in their columns: {ours} and {theirs}.")
        first, second = dict(self.factors), dict(later.factors)
        for name in sorted(first.keys() ^ second.keys()):
            raise ValueError(
                f"Column {name!r} of X has numbers in one partition, and text or categories in "
                "another. Give it one type."
            )
        factors = tuple((name, first[name].with_levels_of(second[name])) for name in first)
        return self._replace(is_sparse=self.is_sparse or later.is_sparse, factors=factors)

    def encoding(
        self, is_free: IsFree, has_intercept: bool, tally: Tally | None
    ) -> Encoding | None:
        if self.names is None:
            fills_missing = tally is not None and tally.preparation.fills_missing
            return (
                Encoding.of_array(self.width).with_fills(tally) if tally and fills_missing else None
            )
        if self.factors:
            columns = dict.fromkeys(self.names, np.empty(0)) | dict(self.factors)
            encoding = Encoding.learn(columns, self.is_named, is_free, has_intercept, tally)
        else:
            encoding = Encoding(self.names, {}, {}, self.is_named)
            encoding = encoding if tally is None else encoding.with_fills(tally)
        return replace(encoding, booleans=list(self.booleans)) if self.booleans else encoding


class Reader(NamedTuple):
    """How a fitted model reads new rows."""

    encoding: Encoding | None
    unseen_levels: str
    estimator: str

    def features(self, X: ArrayLike) -> Features:
        """The matrix of new rows, for a model whose fit learned `encoding`."""
        encoding, table = self.encoding, self._table(X)
        if table is None:
            if isinstance(X, list | tuple) and not X:
                return np.empty((0, 0))
            if encoding is not None:
                _check_unnamed(encoding, self.estimator)
            return self._filled(as_features(X, may_be_empty=True))
        table, encoding = _matched(table, encoding, self.estimator)
        if not table.shape[0]:
            return np.empty((0, encoding.width))
        if not encoding.levels and (matrix := table.as_matrix()) is not None:
            return encoding.apply_to_matrix(as_features(matrix))
        rows = table.rows() if table.shape[0] <= _FEW_ROWS else None
        if rows is not None and (few := encoding.apply_to_rows(rows)) is not None:
            return few
        columns = table.columns(encoding.levels, bool(encoding.fills))
        return encoding.apply(columns, self.unseen_levels)

    def _filled(self, X: Features) -> Features:
        if self.encoding is None or not self.encoding.fills:
            return X
        if X.shape[1] != (width := len(self.encoding.columns)):
            raise ValueError(
                f"X has {X.shape[1]} features, but {self.estimator} is expecting {width} features "
                "as input."
            )
        return (
            self.encoding.apply_to_matrix(X) if X.shape[0] else np.empty((0, self.encoding.width))
        )

    def _table(self, X: Any) -> Table | None:
        """A dict or a pandas Series is one row."""
        records = X if isinstance(X, list | tuple) and X else [X]
        if self.encoding is not None and self.encoding.is_named and _is_series(records[0]):
            records = [each.to_dict() if _is_series(each) else each for each in records]
        if not isinstance(records[0], Mapping) or is_sparse(records[0]):  # SciPy's DOK is a dict
            return _as_table(X, may_be_empty=True)
        if self.encoding is None or not self.encoding.is_named:
            raise WrongTypeError(
                f"X has dicts, but {self.estimator} was fitted without names for its columns. Fit "
                "on a data frame, or pass a list of values for each row."
            )
        from .records import RecordTable

        return RecordTable(records, self.encoding.columns)

    def with_levels_of(self, X: ArrayLike) -> Reader:
        """One whose encoding has a column for any new level in these rows."""
        if self.encoding is None or not self.encoding.levels or (table := self._table(X)) is None:
            return self
        table, encoding = _matched(table, self.encoding, self.estimator)
        return self._replace(encoding=encoding.with_levels_of(table.columns(encoding.levels)))


def is_dask(values: object) -> bool:
    """Whether this is a Dask array, frame or series, found out without importing Dask."""
    kind = type(values)
    return kind.__module__.startswith("dask") and hasattr(kind, "to_delayed") and values.ndim > 0  # type: ignore[attr-defined]


def refuse_dask(X: object, what: str) -> None:
    if is_dask(X):
        raise TypeError(f"{what} needs X in memory, not in a Dask collection. Pass X.compute().")


def read_features(
    X: Any, may_miss: bool = False
) -> tuple[Features | dict[str, Column], int, Schema]:
    """A matrix, or the columns of a frame that has yet to be encoded; its rows; its schema."""
    is_read = isinstance(X, (Csr, Split))
    table = None if is_read else _as_table(X)
    if table is None:
        features = X if is_read else as_features(X)
        n_rows, width = features.shape
        return features, n_rows, Schema(width, isinstance(features, Csr))
    n_rows, width = table.shape
    schema = Schema(width, False, table.names, table.is_named, (), tuple(table.booleans()))
    matrix = table.as_matrix()
    if matrix is not None:
        return as_features(matrix), n_rows, schema
    columns = table.columns((), may_miss)
    factors = tuple((n, c.without_rows()) for n, c in columns.items() if isinstance(c, Factor))
    return columns, n_rows, schema._replace(factors=factors)


def require_same_index(X: Any, **arguments: Any) -> None:
    """Rows are paired by position, which is wrong if pandas has them labelled otherwise."""
    pandas: Any = sys.modules.get("pandas")  # if it is not loaded, X is none of its
    X = unwrapped(X)
    if pandas is None or not isinstance(X, pandas.DataFrame):
        return
    for name, values in arguments.items():
        is_indexed = isinstance(values, (pandas.Series, pandas.DataFrame))
        if not is_indexed or values.index.equals(X.index):
            continue
        for row, (ours, theirs) in enumerate(zip(X.index, values.index, strict=False)):
            if repr(ours) != repr(theirs):
                raise ValueError(
                    f"The index of {name} differs from that of X: row {row_number(row)} is "
                    f"{theirs!r} in {name} and {ours!r} in X. Pass {name}.loc[X.index] to pair "
                    f"rows by label, or {name}.to_numpy() to pair them by position."
                )


def _is_series(values: Any) -> bool:
    return hasattr(values, "iloc") and values.ndim == 1


def unwrapped(X: Any) -> Any:
    """What a proxy stands for: the owner of the method by which NumPy would read it."""
    return getattr(getattr(X, "__array__", None), "__self__", X)


def _as_table(X: ArrayLike, may_be_empty: bool = False) -> Table | None:
    X = unwrapped(X)
    if not hasattr(type(X), "columns"):
        return None
    from .table import as_table

    table = as_table(X)
    if table is not None and not all(table.shape[may_be_empty:]):
        refuse_shape(table.shape)
    return table


def _check_unnamed(encoding: Encoding, estimator: str) -> None:
    if encoding.levels:
        raise ValueError(
            f"{estimator} was fitted on a frame with categorical columns, so X must be a frame "
            f"with the columns {listed(map(repr, encoding.columns))}."
        )
    if encoding.is_named:
        warn(
            UserWarning,
            f"X does not have valid feature names, but {estimator} was fitted with feature names",
        )


def _matched(table: Table, encoding: Encoding | None, estimator: str) -> tuple[Table, Encoding]:
    """The fit's columns and encoding. Messages begin as scikit-learn's, which users filter."""
    if encoding is not None:
        if table.names == encoding.columns:
            return table, encoding
        if encoding.is_named and set(encoding.columns) <= set(table.names):
            return table.select(encoding.columns), encoding
        if encoding.levels or (encoding.is_frame and table.is_named == encoding.is_named):
            raise ValueError(_describe_mismatch(table.names, encoding.columns))
        _check_unnamed(encoding, estimator)
    if table.is_named:
        warn(UserWarning, f"X has feature names, but {estimator} was fitted without feature names")
    if encoding is not None and table.shape[1] == len(encoding.columns):
        return table, encoding
    if encoding is not None and encoding.flagged:  # further columns could pass for the flags
        raise ValueError(_describe_mismatch(table.names, encoding.columns))
    return table, Encoding(table.names, {}, {}, table.is_named)


def _describe_mismatch(given: list[str], fitted: list[str]) -> str:
    lines = ["The feature names should match those that were passed during fit."]
    for title, names in (
        ("Feature names unseen at fit time:", set(given) - set(fitted)),
        ("Feature names seen at fit time, yet now missing:", set(fitted) - set(given)),
    ):
        if names:
            lines += [title, *(f"- {name}" for name in sorted(names)[:10])]
            lines += [f"- and {len(names) - 10} more"] * (len(names) > 10)
    if len(lines) == 1:
        at = next(i for i, name in enumerate(given) if name != fitted[i])
        lines.append("Feature names must be in the same order as they were in fit.")
        lines.append(f"Column {at} is {given[at]!r}, and was {fitted[at]!r}.")
    return "\n".join(lines) + "\n"
