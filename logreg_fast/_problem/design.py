"""The design matrix [X - centre, 1], as a few products that add up over rows.

Coefficients are flat arrays: for each term (the columns of X, then the intercept), one number for
each output.
"""

from typing import Any

import numpy as np

from .._kernels import kernels
from .._typing import Array, Floats, Indices
from .blocks import count_blocks, sum_over_rows
from .threads import Threads

_SPARE = 8  # the kernels write sums in whole vectors
_LINK_WORK = 12  # an exponential and a logarithm, in values of X read
_PRODUCT_SPEED = 12  # multiply-adds of a matrix product in the time that a pass reads one value


class Design:
    """Some or all rows of X, read in place."""

    def __init__(
        self,
        X: Array,
        centre: Floats | None,
        has_intercept: bool,
        threads: Threads,
        picked: Indices | None = None,
    ) -> None:
        self.X = X
        self.centre = centre
        self.has_intercept = has_intercept
        self.threads = threads
        self.picked = picked
        self.n_rows: int = X.shape[0] if picked is None else len(picked)
        self.n_columns: int = X.shape[1]
        self.n_terms: int = self.n_columns + has_intercept
        self.matrix = kernels.Matrix(X, centre, has_intercept, picked)

    @property
    def rows_per_line(self) -> int:
        """Rows that share a cache line, and so are cheaper to sample together."""
        return 8 if self.X.strides[0] == self.X.itemsize else 1

    def take_rows(self, rows: Indices) -> "Design":
        """A view of the given rows, which are in ascending order."""
        picked = rows if self.picked is None else self.picked[rows]
        return Design(self.X, self.centre, self.has_intercept, self.threads, picked)

    def take_columns(self, columns: Indices) -> "Design":
        """A compact copy of the given columns, with the intercept."""
        X = self.X[:, columns] if self.picked is None else self.X[np.ix_(self.picked, columns)]
        centre = None if self.centre is None else self.centre[columns]
        return Design(X, centre, self.has_intercept, self.threads)

    def dense_rows(self, rows: Indices) -> Floats:
        """A copy of a few rows."""
        out = np.ones((len(rows), self.n_terms))
        out[:, : self.n_columns] = self.X[rows if self.picked is None else self.picked[rows]]
        if self.centre is not None:
            out[:, : self.n_columns] -= self.centre
        return out

    def sweep_work(self, n_outputs: int) -> float:
        """The cost of one pass, in values of X read."""
        return self.n_rows * row_work(self.X, n_outputs)

    def gram_work(self, n_rows: float) -> float:
        """The cost of the Gram matrix of so many rows, in the same unit."""
        return n_rows * (self.n_terms + 8) * (1 + self.n_terms / (2 * _PRODUCT_SPEED))

    def is_one_block(self, n_outputs: int) -> bool:
        return count_blocks(self.sweep_work(n_outputs), 0) == 1

    def sweep(self, link: Any, coefficients: Floats | None, n_outputs: int) -> tuple[float, Floats]:
        """One pass: the link's total, and X' link(X coefficients)."""
        padded = None if coefficients is None else pad(coefficients, n_outputs)
        total, sums = self.sweep_padded(link, padded, n_outputs)
        return total, unpad(sums, self.n_terms, n_outputs)

    def sweep_padded(
        self, link: Any, coefficients: Floats | None, n_outputs: int
    ) -> tuple[float, Floats]:
        """The same, with coefficients and sums laid out as the kernels keep them."""

        def add_rows(start: int, stop: int, out: Floats) -> float:
            return kernels.sweep(self.matrix, link, coefficients, start, stop, out)

        n_sums = self.n_terms * _width(n_outputs) + _SPARE
        return sum_over_rows(
            add_rows, self.n_rows, self.sweep_work(n_outputs), n_sums, self.threads
        )

    def transposed_times(self, values: Floats) -> Floats:
        """X' values, for a row of values for each row."""
        n_outputs = values.shape[1]
        return self.sweep(kernels.Link("given", n_outputs, fitted=values), None, n_outputs)[1]

    def gram(self, weights: Floats) -> Floats:
        """The upper triangle of X' diag(weights) X. Rows are padded, as `factorise` takes them."""
        shape = (self.n_terms + -self.n_terms % 8, kernels.padded_width(self.n_terms))

        def add_rows(start: int, stop: int, out: Floats) -> None:
            kernels.add_gram(self.matrix, weights, start, stop, out.reshape(shape))

        work = self.gram_work(self.n_rows)
        _, gram = sum_over_rows(add_rows, self.n_rows, work, shape[0] * shape[1], self.threads)
        return gram.reshape(shape)[: self.n_terms]


def row_work(X: Array, n_outputs: int) -> float:
    """The cost of one row in a pass, in values of X read."""
    per_value = 1 if n_outputs == 1 else 1 + 2 * n_outputs / _PRODUCT_SPEED
    return float(X.shape[1] * per_value + _LINK_WORK * n_outputs)


def _width(n_outputs: int) -> int:
    return 1 if n_outputs == 1 else n_outputs + -n_outputs % kernels.N_LANES


def pad(coefficients: Floats, n_outputs: int) -> Floats:
    """Give each term a whole number of vectors."""
    if _width(n_outputs) == n_outputs:
        return coefficients
    padded = np.zeros((len(coefficients) // n_outputs, _width(n_outputs)))
    padded[:, :n_outputs] = coefficients.reshape(-1, n_outputs)
    return padded.ravel()


def unpad(padded: Floats, n_terms: int, n_outputs: int) -> Floats:
    width = _width(n_outputs)
    flat = padded[: n_terms * width]
    return flat if width == n_outputs else flat.reshape(-1, width)[:, :n_outputs].ravel()
