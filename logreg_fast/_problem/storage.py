"""The two ways that X is stored, and the few copies that are ever taken of parts of it."""

from typing import NamedTuple, TypeAlias

import numpy as np

from .._typing import Array, Floats, Indices


class Csr(NamedTuple):
    """A sparse matrix by rows, with a checked structure. SciPy is not needed to hold one."""

    values: Array  # float32 or float64; at least one, so that there is an address to point to
    columns: Array  # int32 or int64, in any order within a row; duplicates add up
    row_starts: Indices
    shape: tuple[int, int]

    @property
    def dtype(self) -> "np.dtype[np.floating]":
        return self.values.dtype

    @property
    def size(self) -> int:
        """The number of stored values."""
        return len(self.values)

    def entries_of(self, rows: Indices) -> tuple[Indices, Indices]:
        """For each value in these rows: its row's place in `rows`, and its own in `values`."""
        counts = self.row_starts[rows + 1] - self.row_starts[rows]
        owners = np.repeat(np.arange(len(rows)), counts)
        skipped = self.row_starts[rows] - (np.cumsum(counts) - counts)
        return owners, np.arange(len(owners)) + skipped[owners]


Features: TypeAlias = Array | Csr


def copy_rows(X: Features, rows: Indices) -> Floats:
    """A few rows, as dense doubles."""
    if not isinstance(X, Csr):
        return X[rows].astype(np.float64, copy=False)
    owners, entries = X.entries_of(rows)
    dense = np.zeros((len(rows), X.shape[1]))
    np.add.at(dense, (owners, X.columns[entries]), X.values[entries])
    return dense


def copy_columns(X: Features, rows: Indices | None, columns: Indices) -> Features:
    """Some columns of some or all rows, stored as X is."""
    if not isinstance(X, Csr):
        return X[:, columns] if rows is None else X[np.ix_(rows, columns)]
    rows = np.arange(X.shape[0]) if rows is None else rows
    places = np.full(X.shape[1], -1)
    places[columns] = np.arange(len(columns))
    owners, entries = X.entries_of(rows)
    kept = places[X.columns[entries]] >= 0
    entries = np.append(entries[kept], 0)
    starts = np.searchsorted(owners[kept], np.arange(len(rows) + 1))
    return Csr(X.values[entries], places[X.columns[entries]], starts, (len(rows), len(columns)))
