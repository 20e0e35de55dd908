"""Missing numbers in a matrix: their columns' means, and columns that flag them."""

import numpy as np

from .._parallel.threads import Threads
from .._problem.design import Design
from .._problem.storage import Csr, Features, csr_of
from .._typing import Array, Floats, Indices


def known_sums(X: Features, weights: Floats) -> Floats:
    """For each column, the weighted sum of its numbers, and the weight of its rows with NaN."""
    sums = np.zeros((2, X.shape[1]))
    sums[0] = Design(X, None, False, Threads(1)).transposed_times(weights[:, None])
    if not len(columns := np.flatnonzero(np.isnan(sums[0]))):
        return sums
    if isinstance(X, np.ndarray):
        for j in columns:
            is_missing = np.isnan(X[:, j])
            known = np.where(is_missing, 0, X[:, j])
            sums[:, j] = np.einsum("i,i->", weights, known), weights.sum(where=is_missing)
        return sums
    assert isinstance(X, Csr)
    is_missing = np.isnan(X.values)
    for row, values in enumerate([np.where(is_missing, 0, X.values), is_missing * 1.0]):
        design = Design(X._replace(values=values), None, False, Threads(1))
        sums[row] = design.transposed_times(weights[:, None])
    return sums


def first_known(X: Features, weights: Floats) -> Floats:
    """For each column, a number from a row that has weight; NaN if there is none."""
    if isinstance(X, Csr):
        stored, found = slice(X.row_starts[-1]), np.full(X.shape[1], np.nan)
        is_known = ~np.isnan(X.values[stored]) & np.repeat(weights > 0, np.diff(X.row_starts))
        found[X.columns[stored][is_known]] = X.values[stored][is_known]
        return found
    assert isinstance(X, np.ndarray)
    if not (has_weight := weights > 0).any():
        return np.full(X.shape[1], np.nan)
    found = np.array(X[has_weight.argmax()], np.float64)
    for j in np.flatnonzero(np.isnan(found)):
        found[j] = X[(has_weight & ~np.isnan(X[:, j])).argmax(), j]
    return found


def filled(X: Features, fills: Floats, flagged: Indices) -> Features:
    """With `fills` in place of NaN, and then a column of 0 and 1 for each of `flagged`."""
    if isinstance(X, Csr):
        return _filled_sparse(X, fills, flagged)
    assert isinstance(X, np.ndarray)
    if not (len(flagged) or (X.dtype.kind == "f" and np.isnan(X.min()))):
        return X
    n_columns, is_missing = X.shape[1], np.isnan(X)
    dtype = np.float32 if X.dtype == np.float32 else np.float64
    whole: Array = np.empty_like(X, dtype, shape=(len(X), n_columns + len(flagged)))
    whole[:, :n_columns], whole[:, n_columns:] = X, is_missing[:, flagged]
    np.copyto(whole[:, :n_columns], fills, "same_kind", is_missing)
    return whole


def _filled_sparse(X: Csr, fills: Floats, flagged: Indices) -> Csr:
    n_stored, width = X.row_starts[-1], X.shape[1] + len(flagged)
    if not len(at := np.flatnonzero(np.isnan(X.values[:n_stored]))):
        return X._replace(shape=(X.shape[0], width))
    values, flags = X.values[:n_stored].astype(np.float64), np.full(X.shape[1], -1)
    values[at], flags[flagged] = fills[X.columns[at]], np.arange(X.shape[1], width)
    at = at[flags[X.columns[at]] >= 0]
    columns = np.insert(X.columns[:n_stored], at, flags[X.columns[at]])
    return csr_of(
        np.insert(values, at, 1), columns, X.row_starts + at.searchsorted(X.row_starts), width
    )
