"""X as an array or as a frame: at the fit, and afterwards against what the fit saw."""

import sys
from typing import TYPE_CHECKING, Any

from .._problem.storage import Features
from .._typing import ArrayLike
from ..exceptions import warn
from .columns import listed
from .encoding import Encoding, IsFree
from .features import as_features, refuse_shape

if TYPE_CHECKING:
    from .table import Table

_FEW_ROWS = 32  # up to here, a loop over the rows beats a few library calls for each column


def learn_features(
    X: ArrayLike, is_free: IsFree, has_intercept: bool
) -> tuple[Features, Encoding | None]:
    """The matrix to fit, and the encoding that made it if X is a frame."""
    table = _as_table(X)
    if table is None:
        return as_features(X), None
    matrix = table.as_matrix()
    if matrix is not None:
        return as_features(matrix), Encoding(table.names, {}, {}, table.is_named)
    columns = table.columns()
    encoding = Encoding.learn(columns, table.is_named, is_free, has_intercept)
    return encoding.apply(columns), encoding


def encode_features(
    X: ArrayLike, encoding: Encoding | None, allow_unseen: bool, estimator: str
) -> Features:
    """The matrix of new rows, for a model whose fit learned `encoding`."""
    table = _as_table(X)
    if table is None:
        if encoding is not None:
            _check_unnamed(encoding, estimator)
        return as_features(X)
    encoding = _matched(table, encoding, estimator)
    if not encoding.levels and (matrix := table.as_matrix()) is not None:
        return as_features(matrix)
    if table.shape[0] <= _FEW_ROWS and (few := encoding.apply_to_rows(table.rows())) is not None:
        return few
    return encoding.apply(table.columns(), allow_unseen)


def require_same_index(X: object, **arguments: object) -> None:
    """Rows are paired by position, which is wrong if pandas has them labelled otherwise."""
    pandas: Any = sys.modules.get("pandas")  # if it is not loaded, X is none of its
    if pandas is None or not isinstance(X, pandas.DataFrame):
        return
    for name, values in arguments.items():
        is_indexed = isinstance(values, pandas.Series | pandas.DataFrame)
        index: Any = values.index if is_indexed else X.index  # type: ignore[attr-defined]
        if index.equals(X.index):
            continue
        for row, (ours, theirs) in enumerate(zip(X.index, index, strict=False)):
            if repr(ours) != repr(theirs):
                raise ValueError(
                    f"The index of {name} differs from that of X: row {row} is {theirs!r} in "
                    f"{name} and {ours!r} in X. Pass {name}.loc[X.index] to pair rows by label, "
                    f"or {name}.to_numpy() to pair them by position."
                )


def _as_table(X: ArrayLike) -> "Table | None":
    if not hasattr(type(X), "columns"):
        return None
    from .table import as_table

    table = as_table(X)
    if table is not None and not all(table.shape):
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


def _matched(table: "Table", encoding: Encoding | None, estimator: str) -> Encoding:
    """The encoding for this frame. The messages begin as scikit-learn's, which users filter."""
    if encoding is not None:
        if table.names == encoding.columns:
            return encoding
        if encoding.levels or table.is_named == encoding.is_named:
            raise ValueError(_describe_mismatch(table.names, encoding.columns))
        _check_unnamed(encoding, estimator)
    if table.is_named:
        warn(UserWarning, f"X has feature names, but {estimator} was fitted without feature names")
    return Encoding(table.names, {}, {}, table.is_named)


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
