"""The design matrix [X - centre, 1], as a few products that add up over rows.

Coefficients are flat arrays: for each term (the columns of X, then the intercept), one number for
each output.
"""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from .._caching import cached_property
from .._kernels import kernels
from .._typing import Floats, Indices
from .blocks import is_one_block, sum_over_rows
from .shape import Shape
from .storage import Columns, Csr, Features, copy_columns, is_mapped, transposed
from .threads import Threads

_CHEAP_COPY = 1 << 22  # values
_SPARE = 8  # the kernels write sums in whole vectors
_GATHER_WORK = 8  # a value that has a cache line to itself


class Design(Shape):
    """Some or all rows of X, read in place."""

    def __init__(
        self,
        X: Features,
        centre: Floats | None,
        has_intercept: bool,
        threads: Threads,
        picked: Indices | None = None,
    ) -> None:
        n_rows = X.shape[0] if picked is None else len(picked)
        n_stored = X.size * n_rows / X.shape[0]
        super().__init__(n_rows, X.shape[1], n_stored, isinstance(X, Csr), has_intercept, threads)
        self.X = X
        self.centre = centre
        self.picked = picked
        self.matrix = kernels.Matrix(X, centre, has_intercept, picked)

    def __reduce__(self) -> tuple[Any, ...]:
        return Design, (self.X, self.centre, self.has_intercept, self.threads, self.picked)

    @property
    def is_dear_to_copy(self) -> bool:
        if isinstance(self.X, Csr) or self.n_stored < _CHEAP_COPY:
            return False
        return self.X.itemsize < 4 or is_mapped(self.X)

    @property
    def rows_per_line(self) -> int:
        """Rows that share a cache line, and so are cheaper to sample together."""
        return 1 if isinstance(self.X, Csr) or self.X.strides[0] != self.X.itemsize else 8

    def take_rows(self, rows: Indices) -> "Design":
        """A view of the given rows, which are in ascending order."""
        picked = np.asarray(rows, np.int64) if self.picked is None else self.picked[rows]
        return Design(self.X, self.centre, self.has_intercept, self.threads, picked)

    def used_columns(self) -> Indices:
        """The columns of a sparse X that store anything."""
        assert isinstance(self.X, Csr)
        is_used = np.zeros(self.n_columns, bool)
        is_used[self.X.columns] = True
        return is_used.nonzero()[0].astype(np.int64)

    def take_columns(self, columns: Indices) -> "Design":
        """A compact copy of the given columns, with the intercept. A dense one is centred."""
        if isinstance(self.X, Csr):
            X: Features = copy_columns(self.X, self.picked, columns)
            return Design(X, None, self.has_intercept, self.threads)
        columns = np.asarray(columns, np.int64)  # NumPy 1 on Windows counts in 32 bits
        out = np.empty((len(columns), self.n_rows))
        if self.X.dtype.kind == "f":

            def gather(start: int, stop: int, _: Floats) -> None:
                kernels.select_dense_columns(self.matrix, columns, start, stop, out)

            sum_over_rows(gather, self.n_rows, _GATHER_WORK * out.size, 0, self.threads)
        else:
            rows = np.arange(self.n_rows) if self.picked is None else self.picked
            out[:] = self.X[np.ix_(rows, columns)].T
            out -= 0 if self.centre is None else self.centre[columns, None]
        return Design(out.T, None, self.has_intercept, self.threads)

    @cached_property
    def columns(self) -> Columns:
        """The columns one after another, for coordinate descent. Copied unless they lie so."""
        X = self.X
        if isinstance(X, Csr):
            return Columns(*transposed(X, self.picked, tidy=True)[:3])
        is_whole = self.picked is None and self.centre is None
        if not (is_whole and X.dtype == np.float64 and X.flags.f_contiguous):
            return self.take_columns(np.arange(self.n_columns)).columns
        return Columns(X.ravel("F"), None, np.arange(self.n_columns + 1, dtype=np.int64) * len(X))

    def for_many_passes(self) -> "Design":
        """A small dense X is read fastest by columns that each start on a cache line."""
        if isinstance(self.X, Csr) or self.picked is not None or self.n_stored > 1 << 16:
            return self
        length = self.n_rows + -self.n_rows % 8
        memory = np.empty(self.n_columns * length + 8)
        start = -memory.ctypes.data % 64 // 8
        X = memory[start : start + self.n_columns * length].reshape(-1, length).T[: self.n_rows]
        X[:] = self.X
        return Design(X, self.centre, self.has_intercept, self.threads)

    def mapped(self, function: Callable[[Floats], Floats]) -> Iterator[tuple[slice, "Design"]]:
        """function(X - centre) for a function that keeps zeros, in pieces with their rows."""
        if isinstance(self.X, Csr):
            X = self.X._replace(values=function(self.X.values.astype(np.float64)))
            yield slice(None), Design(X, None, False, self.threads, self.picked)
            return
        stride = 1 + (1 << 16) // self.n_columns
        for start in range(0, self.n_rows, stride):
            rows = slice(start, start + stride)
            piece = self.X[rows if self.picked is None else self.picked[rows]].astype(np.float64)
            if self.centre is not None:
                piece -= self.centre
            yield rows, Design(function(piece), None, False, self.threads)

    def typical_square_norm(self) -> float:
        """About the mean of |x|^2 over the rows."""
        if isinstance(self.X, Csr):
            values = self.X.values[:: 1 + self.X.size // 1024].astype(np.float64)
        else:
            rows = self.X[:: 1 + len(self.X) // 8].astype(np.float64)
            values = (rows if self.centre is None else rows - self.centre).ravel()
        return kernels.dot(values, values) / len(values) * self.n_stored / self.n_rows

    def is_one_block(self, n_outputs: int) -> bool:
        return is_one_block(self.sweep_work(n_outputs))

    def sweep(self, link: Any, coefficients: Floats | None, n_outputs: int) -> tuple[float, Floats]:
        """One pass: the link's total, and X' link(X coefficients)."""
        padded = None if coefficients is None else pad(coefficients, n_outputs)
        total, sums = self.sweep_padded(link, padded, n_outputs)
        return total, unpad(sums, self.n_terms, n_outputs)

    def sweep_padded(
        self, link: Any, coefficients: Floats | None, n_outputs: int
    ) -> tuple[float, Floats]:
        """The same, with coefficients and sums laid out as the kernels keep them."""
        add_rows = partial(kernels.sweep, self.matrix, link, coefficients)
        n_sums = self.n_terms * _width(n_outputs) + _SPARE
        return sum_over_rows(
            add_rows, self.n_rows, self.sweep_work(n_outputs), n_sums, self.threads
        )

    def times(self, coefficients: Floats, n_outputs: int) -> Floats:
        """X coefficients: a row of scores for each row."""
        scores = np.empty((self.n_rows, n_outputs))
        table = np.zeros((self.n_columns + 1, _width(n_outputs)))
        table[: self.n_terms, :n_outputs] = coefficients.reshape(self.n_terms, n_outputs)
        call = (self.matrix, "scores", n_outputs, table, table[-1], None, scores)
        work = self.sweep_work(n_outputs)
        sum_over_rows(
            lambda start, stop, _: kernels.predict(*call, start, stop),
            self.n_rows,
            work,
            0,
            self.threads,
        )
        return scores

    def transposed_times(self, values: Floats, squared: bool = False) -> Floats:
        """X' values, for a row of values for each row. `squared` squares each entry of X."""
        n_outputs = values.shape[1]
        link = kernels.Link("given_for_squares" if squared else "given", n_outputs, fitted=values)
        return self.sweep(link, None, n_outputs)[1]

    def gram(self, weights: Floats, per_class: Floats | None = None, sign: int = 1) -> Floats:
        """The upper triangle of sum_i weights_i x_i x_i'. Rows are padded, as `factorise` wants.

        With `per_class`, each x_i x_i' is replaced by its Kronecker product with a matrix made from
        row i of that, v. It is sign v v' off its diagonal, and its rows sum to zero. So it is v v'
        for residuals and, with a sign of -1, diag(v) - v v' for probabilities.
        """
        n_outputs = 1 if per_class is None else per_class.shape[1]
        size, by_values = self.n_terms * n_outputs, self.sums_gram_by_values(n_outputs)
        square = (size, kernels.padded_width(size))
        if per_class is None:
            add_rows = kernels.add_sparse_gram if by_values else kernels.add_gram
            return self._sum_table(partial(add_rows, self.matrix, weights), square, 1)
        add_pairs = kernels.add_sparse_pair_sums if by_values else kernels.add_pair_sums
        shape = (math.comb(self.n_terms + 1, 2), kernels.pairs_width(n_outputs))
        table = self._sum_table(
            partial(add_pairs, self.matrix, weights, per_class), shape, n_outputs
        )
        gram = np.zeros(square)
        kernels.spread_pair_sums(table, n_outputs, sign, gram)
        return gram

    def _sum_table(
        self, add_rows: Callable[[int, int, Floats], None], shape: tuple[int, int], n_outputs: int
    ) -> Floats:
        work = self.gram_work(self.n_rows, n_outputs)
        return sum_over_rows(add_rows, self.n_rows, work, shape, self.threads)[1]

    def row_gram(self) -> Floats:
        """The upper triangle of X X', for X as it is stored: no centre, no intercept."""
        if isinstance(self.X, Csr):
            flipped: Features = transposed(self.X, self.picked)
        else:
            flipped = (self.X if self.picked is None else self.X[self.picked]).T
        return Design(flipped, None, False, self.threads).gram(np.ones(self.n_columns))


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
