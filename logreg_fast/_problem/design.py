"""The design matrix [X - centre, 1], as a few products that add up over rows.

Coefficients are flat arrays: for each term (the columns of X, then the intercept), one number for
each output.
"""

from collections.abc import Callable, Iterator
from functools import partial, reduce
from typing import Any

import numpy as np

from .._core import core
from .._kernels import kernels
from .._parallel.blocks import for_each_row
from .._typing import Floats, Indices
from .storage import Csr, Features, Split, transposed


class Design(core.Design):
    """Some or all rows of X, read in place. The core has the products that solvers take."""

    @property
    def matrix(self) -> kernels.Matrix:
        return kernels.Matrix(self.X, self.centre, self.has_intercept, self.picked)

    def __reduce__(self) -> tuple[Any, ...]:
        return Design, (self.X, self.centre, self.has_intercept, self.threads, self.picked)

    def take_rows(self, rows: Indices) -> Design:
        """A view of the given rows, which are in ascending order."""
        picked = np.asarray(rows, np.int64) if self.picked is None else self.picked[rows]
        return Design(self.X, self.centre, self.has_intercept, self.threads, picked)

    def used_columns(self) -> Indices:
        """The columns that hold anything in some row of X, picked or not."""
        X, is_used = self.X, np.zeros(self.n_columns, bool)
        if isinstance(X, Split):
            is_used[X.dense_columns] = is_used[X.codes[X.codes >= 0]] = True
            X = X.sparse
        if X is not None:
            is_used[X.columns] = True
        return is_used.nonzero()[0].astype(np.int64)

    def take_columns(self, columns: Indices) -> Design:
        """A compact copy of the given columns, with the intercept.

        The dense ones stay dense, and are centred. The others make one CSR block.
        """
        X, dense_columns, arrays = self.copied_columns(columns)
        if arrays is not None:
            sparse = Csr(*arrays, (self.n_rows, len(columns)))
            X = sparse if X is None else Split.of(X, dense_columns, sparse)
        return Design(X, None, self.has_intercept, self.threads)

    def without_codes(self) -> Design:
        """The same matrix, with any categorical block copied into the CSR one."""
        return self.take_columns(np.arange(self.n_columns)) if isinstance(self.X, Split) else self

    def for_many_passes(self) -> Design:
        """A small dense X is read fastest by columns that each start on a cache line."""
        if isinstance(self.X, tuple) or self.picked is not None or self.n_stored > 1 << 16:
            return self
        length = self.n_rows + -self.n_rows % 8
        memory = np.empty(self.n_columns * length + 8)
        start = -memory.ctypes.data % 64 // 8
        X = memory[start : start + self.n_columns * length].reshape(-1, length).T[: self.n_rows]
        X[:] = self.X
        return Design(X, self.centre, self.has_intercept, self.threads)

    def mapped(self, function: Callable[[Floats], Floats]) -> Iterator[tuple[slice, Design]]:
        """function(X - centre) for a function that keeps zeros, in pieces with their rows."""
        if isinstance(self.X, Csr):
            X = _mapped(self.X, function)
            yield slice(None), Design(X, None, False, self.threads, self.picked)
            return
        stride = 1 + int(max(1 << 16, self.n_columns) * self.n_rows // self.n_stored)
        for start in range(0, self.n_rows, stride):
            rows = slice(start, min(start + stride, self.n_rows))
            piece = _mapped(self._centred_rows(rows), function)
            yield rows, Design(piece, None, False, self.threads)

    def _centred_rows(self, rows: slice) -> Any:
        if isinstance(self.X, Split):
            return self.take_rows(np.arange(rows.start, rows.stop)).without_codes().X
        piece = self.X[rows if self.picked is None else self.picked[rows]].astype(np.float64)
        if self.centre is not None:
            piece -= self.centre
        return piece

    def times(self, coefficients: Floats, n_outputs: int) -> Floats:
        """X coefficients: a row of logits for each row."""
        logits = np.empty((self.n_rows, n_outputs))
        table = np.zeros((self.n_columns + 1, _width(n_outputs)))
        table[: self.n_terms, :n_outputs] = coefficients.reshape(self.n_terms, n_outputs)
        fill = partial(
            kernels.predict, self.matrix, "logits", n_outputs, table, table[-1], None, logits
        )
        for_each_row(fill, self.n_rows, core.pass_work(self, n_outputs), self.threads)
        return logits

    def row_gram(self) -> Floats:
        """The upper triangle of X X', for X as it is stored: no centre, no intercept."""
        X, picked = self.X, self.picked
        if isinstance(X, Split):
            X = Design(X, None, False, self.threads, picked).without_codes().X
            picked = None
        blocks = [X.dense, X.sparse] if isinstance(X, Split) else [X]
        return reduce(np.add, (self._row_gram(block, picked) for block in blocks))

    def _row_gram(self, block: Any, picked: Indices | None) -> Floats:
        if isinstance(block, Csr):
            flipped: Features = transposed(block, picked)
        else:
            flipped = (block if picked is None else block[picked]).T
        return Design(flipped, None, False, self.threads).gram(np.ones(flipped.shape[0]))


def _mapped(X: Any, function: Callable[[Floats], Floats]) -> Features:
    """Of a matrix with no categorical block."""
    if isinstance(X, Split):
        return X._replace(dense=function(X.dense), sparse=_mapped(X.sparse, function))  # type: ignore[arg-type]
    if isinstance(X, Csr):
        return X._replace(values=function(X.values.astype(np.float64)))
    return function(X)


def _width(n_outputs: int) -> int:
    return 1 if n_outputs == 1 else n_outputs + -n_outputs % kernels.N_LANES


def pad(coefficients: Floats, n_outputs: int) -> Floats:
    """Give each term a whole number of vectors."""
    if n_outputs == 1 or _width(n_outputs) == n_outputs:
        return coefficients
    padded = np.zeros((len(coefficients) // n_outputs, _width(n_outputs)))
    padded[:, :n_outputs] = coefficients.reshape(-1, n_outputs)
    return padded.ravel()


def unpad(padded: Floats, n_terms: int, n_outputs: int) -> Floats:
    if n_outputs == 1:
        return padded[:n_terms]
    width = _width(n_outputs)
    return padded[: n_terms * width].reshape(-1, width)[:, :n_outputs].ravel()
