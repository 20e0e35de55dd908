"""The ways that X is stored, and the few copies that are ever taken of parts of it."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from .._kernels import kernels
from .._typing import Array, Floats, Indices

_CACHED = 1 << 16  # stored values that stay in cache while a transpose sorts them
_LEAST_RUN = 16  # values that its visit to a row should yield


class Csr(NamedTuple):
    """A sparse matrix by rows, with a checked structure. SciPy is not needed to hold one."""

    values: Array  # float32 or float64; at least one, so that there is an address to point to
    columns: Array  # int32 or int64, in any order within a row; duplicates add up
    row_starts: Indices
    shape: tuple[int, int]

    @property
    def dtype(self) -> np.dtype[np.floating]:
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


class _Blocks(NamedTuple):
    dense: Array  # it may have no columns, and so may `codes`
    dense_columns: Indices  # ascending
    sparse: Csr | None  # as wide as X
    codes: Array  # int32 in C order. By row and factor: the column j of its 1, or ~j for a 0
    shape: tuple[int, int]
    largest_factor: range = range(0)  # the columns of the one that has the most


class Split(_Blocks):
    """Blocks side by side, as in tabmat's `SplitMatrix`. Each says which columns of X it holds."""

    @classmethod
    def of(cls, dense: Array, dense_columns: Indices, sparse: Csr) -> Split:
        """With no categorical block."""
        return cls(dense, dense_columns, sparse, np.empty((len(dense), 0), np.int32), sparse.shape)

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.dense.dtype

    @property
    def size(self) -> int:
        """The number of values in all the blocks."""
        return self.dense.size + self.codes.size + (0 if self.sparse is None else self.sparse.size)

    @cached_property
    def longest_sparse_row(self) -> int:
        return 0 if self.sparse is None else int(np.diff(self.sparse.row_starts).max())


type Features = Array | Csr | Split


def csr_of(values: Array, columns: Array, row_starts: Array, n_columns: int) -> Csr:
    """From arrays that may be empty."""
    if not len(values):
        values, columns = np.zeros(1), np.zeros(1, np.int32)
    return Csr(values, columns, row_starts.astype(np.int64), (len(row_starts) - 1, n_columns))


def dense_rows(X: Csr, rows: Indices) -> Floats:
    """A few rows, as dense doubles."""
    owners, entries = X.entries_of(rows)
    dense = np.zeros((len(rows), X.shape[1]))
    np.add.at(dense, (owners, X.columns[entries]), X.values[entries])
    return dense


def transposed(X: Csr, rows: Indices | None = None) -> Csr:
    """Of some or all rows."""
    size = X.size if rows is None else int((X.row_starts[rows + 1] - X.row_starts[rows]).sum())
    (n_rows, n_columns), size = X.shape, max(size, 1)
    n_rows = n_rows if rows is None else len(rows)
    # Scattering each row over all the columns at once, as SciPy does, would miss the cache.
    band = 1 + n_columns * max(_CACHED, _LEAST_RUN * n_rows) // size
    values, sources = np.zeros(size, X.dtype), np.zeros(size, np.int32)
    starts = np.zeros(n_columns + 1, np.int64)
    matrix, n_dealt = kernels.Matrix(X, picked=rows), np.zeros(n_rows, np.int64)
    kernels.transpose(matrix, min(band, n_columns), n_dealt, values.view("u1"), sources, starts)
    return Csr(values, sources, starts, (n_columns, n_rows))


def stack_rows(parts: Sequence[Features]) -> Features:
    """Compact copies, as `Design.take_columns` makes them, one above the other."""
    arrays = [part for part in parts if isinstance(part, np.ndarray)]
    if len(arrays) == len(parts):
        return np.concatenate(arrays)
    splits = [part for part in parts if isinstance(part, Split)]
    if len(splits) < len(parts) or len({part.dense_columns.tobytes() for part in splits}) > 1:
        return _stack_csr([as_one_csr(part) for part in parts])
    sparse = _stack_csr([part.sparse for part in splits if part.sparse is not None])
    return Split.of(np.concatenate([p.dense for p in splits]), splits[0].dense_columns, sparse)


def with_dense_columns(X: Csr, dense: Floats, columns: Indices) -> Csr:
    """X with the values of these columns at the end of each row."""
    n_rows, n_stored = X.shape[0], X.row_starts[-1]
    ends = np.repeat(X.row_starts[1:], len(columns))
    return csr_of(
        np.insert(X.values[:n_stored].astype(np.float64), ends, dense.ravel()),
        np.insert(X.columns[:n_stored], ends, np.tile(columns, n_rows)),
        X.row_starts + np.arange(n_rows + 1) * len(columns),
        X.shape[1],
    )


def empty_csr(shape: tuple[int, ...]) -> Csr:
    return csr_of(np.empty(0), np.empty(0), np.zeros(shape[0] + 1), shape[1])


def as_one_csr(X: Features) -> Csr:
    """Of a compact copy."""
    if isinstance(X, Split):
        return with_dense_columns(X.sparse or empty_csr(X.shape), X.dense, X.dense_columns)
    if isinstance(X, Csr):
        return X
    return with_dense_columns(empty_csr(X.shape), X, np.arange(X.shape[1]))


def _stack_csr(parts: Sequence[Csr]) -> Csr:
    counts = np.concatenate([[0], *(np.diff(part.row_starts) for part in parts)])
    return csr_of(
        np.concatenate([part.values[: part.row_starts[-1]] for part in parts]),
        np.concatenate([part.columns[: part.row_starts[-1]] for part in parts]),
        counts.cumsum(),
        parts[0].shape[1],
    )
