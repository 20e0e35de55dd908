"""The size of a design matrix, and what its products cost.

Work is counted in values of X read by a pass, which take about a quarter of a nanosecond each.
"""

import math

from .storage import Csr, Features
from .threads import Threads

_LINK_WORK = 12  # an exponential and a logarithm
_CLASS_WORK = 6  # one class of a row of a softmax, with AVX2; AVX-512 takes half
_SPARSE_WORK = 3  # a stored value, with its index and its scattered coefficient
_PRODUCT_SPEED = 12  # multiply-adds of a matrix product in the time that a pass reads one value


class Shape:
    """All that a solver knows of X, wherever its rows are."""

    latency = 0.0  # the work that could be done while waiting for a pass to start and end

    def __init__(
        self,
        n_rows: int,
        n_columns: int,
        n_stored: float,
        is_sparse: bool,
        has_intercept: bool,
        threads: Threads,
    ) -> None:
        self.n_rows = n_rows
        self.n_columns = n_columns
        self.n_terms = n_columns + has_intercept
        self.n_stored = n_stored
        self.is_sparse = is_sparse
        self.has_intercept = has_intercept
        self.threads = threads

    @property
    def is_dear_to_copy(self) -> bool:
        """Whether a copy in doubles would take far more memory than X does."""
        return False

    def sweep_work(self, n_outputs: int) -> float:
        """The cost of one pass."""
        return _sweep_work(self.n_rows, self.n_stored, self.is_sparse, n_outputs)

    def gram_work(self, n_rows: float, n_outputs: int = 1) -> float:
        """The cost of the Gram matrix of so many rows."""
        return n_rows * min(self._panel_work(n_outputs), self._pairs_work(n_outputs))

    def sums_gram_by_values(self, n_outputs: int) -> bool:
        """Whether pairs of stored values are quicker than dense panels."""
        return self.is_sparse and self._pairs_work(n_outputs) < self._panel_work(n_outputs)

    def row_gram_work(self) -> float:
        """The cost of X X'. Two sparse rows are taken to share a fifth of their columns."""
        shared = (
            self.n_stored
            / self.n_rows
            * (_SPARSE_WORK / 5 if self.is_sparse else 1 / _PRODUCT_SPEED)
        )
        return self.n_rows**2 / 2 * shared

    def _panel_work(self, n_outputs: int) -> float:
        size = self.n_terms
        if n_outputs == 1:
            return (size + 8) * (1 + size / (2 * _PRODUCT_SPEED))
        products = math.comb(size + 1, 2) * math.comb(n_outputs, 2)
        return 8 + 2 * (size + n_outputs) + products / _PRODUCT_SPEED

    def _pairs_work(self, n_outputs: int) -> float:
        if not self.is_sparse:
            return math.inf
        per_pair = _SPARSE_WORK * (1 if n_outputs == 1 else 2 + math.comb(n_outputs, 2) / 8)
        return (self.n_stored / self.n_rows + 3) ** 2 / 2 * per_pair


def sweep_work(X: Features, n_outputs: int) -> float:
    return _sweep_work(X.shape[0], X.size, isinstance(X, Csr), n_outputs)


def _sweep_work(n_rows: int, n_stored: float, is_sparse: bool, n_outputs: int) -> float:
    links = n_rows * (_LINK_WORK if n_outputs == 1 else _CLASS_WORK * (6 + n_outputs))
    if is_sparse:
        return links + (n_stored * (1 + n_outputs // 4) + 4 * n_rows) * _SPARSE_WORK
    return links + n_stored * (1 if n_outputs == 1 else 1 + 2 * n_outputs / _PRODUCT_SPEED)
