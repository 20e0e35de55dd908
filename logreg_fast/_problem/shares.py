"""Families whose rows are several trials, or a soft label: each class has a share of a row.

The loss is that of the same rows repeated for each class, with the shares as their weights. A row's
*label* is then the class with the largest share.
"""

from abc import abstractmethod
from typing import Any

import numpy as np

from .._typing import Array, Floats, Indices
from .labelled import Binomial, Multinomial


class _Shares:
    @abstractmethod
    def class_shares(self, targets: Array) -> Floats: ...

    @abstractmethod
    def targets_of_counts(self, counts: Array, sums: Floats) -> Floats:
        """From each row's count in each class, and their sum, which may be zero."""

    def class_totals(self, targets: Array, weights: Floats | None) -> Floats:
        assert weights is not None
        totals: Floats = np.einsum("i,ik->k", weights, self.class_shares(targets))
        return totals

    def with_class_factors(
        self, targets: Array, weights: Floats | None, factors: Floats
    ) -> tuple[Array, Floats]:
        counts = self.class_shares(targets) * factors
        sums = counts.sum(axis=1)
        return self.targets_of_counts(counts, sums), sums if weights is None else sums * weights

    def share_of(self, targets: Array, labels: Array) -> Array:
        return self.class_shares(targets)[np.arange(len(labels)), labels.astype(np.intp)]


class BinomialShares(_Shares, Binomial):
    """A target is the share of the second class."""

    def __init__(self) -> None:
        Binomial.__init__(self, True)

    def __reduce__(self) -> tuple[Any, ...]:
        return BinomialShares, ()

    def class_shares(self, targets: Array) -> Floats:
        return np.array([1 - targets, targets]).T

    def targets_of_counts(self, counts: Array, sums: Floats) -> Floats:
        shares: Floats = counts[:, 1] / np.maximum(sums, 5e-324)
        return shares

    def labels_of(self, targets: Array) -> Indices:
        return (targets > 0.5).astype(np.int64)

    def is_tied(self, targets: Array) -> Array:
        return ((targets > 0) & (targets < 1))[:, None]


class MultinomialShares(_Shares, Multinomial):
    """A target is a share for each class, and then the label."""

    def __init__(self, n_classes: int) -> None:
        Multinomial.__init__(self, n_classes, True)

    def __reduce__(self) -> tuple[Any, ...]:
        return MultinomialShares, (self.n_classes,)

    def class_shares(self, targets: Array) -> Floats:
        return targets[:, :-1]

    def targets_of_counts(self, counts: Array, sums: Floats) -> Floats:
        targets = np.empty((len(counts), self.n_classes + 1))
        np.divide(counts, np.maximum(sums, 5e-324)[:, None], out=targets[:, :-1])
        targets[:, -1] = counts.argmax(axis=1)
        return targets

    def labels_of(self, targets: Array) -> Indices:
        return targets[:, -1].astype(np.int64)

    def is_tied(self, targets: Array) -> Array:
        return self.has_margin(targets) & (self.class_shares(targets) > 0)

    def _indicators(self, targets: Array) -> Array:
        return self.class_shares(targets)
