"""The families whose rows have one label: of two classes, and of more.

A row has a logit for each *output*: one with two classes, and otherwise one for each class. Arrays
have the outputs on their last axis. The core has each family's loss, null model and dual point, in
problem/family.pxi.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np

from .._core import core
from .._kernels import kernels
from .._typing import Array, Floats, Indices

_ZERO = np.zeros(())  # NumPy compares with an array faster than with a Python number


class _Categorical(ABC):
    """A row's target is its label, the index of its class, in the float32 that the kernels read."""

    n_classes: int
    n_outputs: int
    is_shift_invariant: ClassVar[bool]  # whether adding a number to every logit changes nothing

    def targets_of(self, labels: Array) -> Array:
        return labels.astype(np.float32, copy=False)

    def labels_of(self, targets: Array) -> Indices:
        return targets.astype(np.int64)

    def targets_of_counts(self, counts: Array, sums: Floats) -> Floats:
        raise NotImplementedError  # only with shares

    def class_shares(self, targets: Array) -> Floats:
        """The part of each row's weight that each class has."""
        return np.asarray(targets[:, None] == np.arange(self.n_classes), np.float64)

    def share_of(self, targets: Array, labels: Array) -> Array:
        """The same for one class of each row."""
        return np.asarray(targets == labels)

    def class_totals(self, targets: Array, weights: Floats | None) -> Floats:
        return np.bincount(targets.astype(np.intp), weights, self.n_classes).astype(float)

    def with_class_factors(
        self, targets: Array, weights: Floats | None, factors: Floats
    ) -> tuple[Array, Floats]:
        """The targets and the weights, once each class's weight is multiplied by its factor."""
        own = factors[targets.astype(np.intp)]
        return targets, own if weights is None else own * weights

    def probabilities(self, logits: Floats) -> Floats:
        """Of each output's class."""
        return self.class_probabilities(logits)[:, -self.n_outputs :]

    def class_probabilities(self, logits: Floats) -> Floats:
        return _softmax(self.class_logits(logits))

    def residuals(self, logits: Floats, targets: Array) -> Floats:
        """p - y: the gradient of each row's loss in its logits."""
        return np.ascontiguousarray(self.probabilities(logits) - self._indicators(targets))

    @abstractmethod
    def class_logits(self, logits: Floats) -> Floats:
        """A logit for each class, whose softmax is the probabilities."""

    @abstractmethod
    def from_class_logits(self, class_logits: Floats) -> Floats:
        """The logits that give the same probabilities."""

    @abstractmethod
    def predicted_labels(self, logits: Floats) -> Array:
        """The likeliest class of each row, and of a tie the first. It takes Dask arrays too."""

    @abstractmethod
    def one_against_rest(self, logits: Floats) -> Iterator[tuple[Floats, Floats | None]]:
        """For each output: log(p / (1 - p)), and its gradient in the logits, or None for 1."""

    @abstractmethod
    def hessian_diagonal(self, curvatures: Floats) -> Floats:
        """p (1 - p), from what a pass for the loss leaves behind."""

    # A margin is the logit of a row's own class less that of another. Each output has one.

    def is_tied(self, targets: Array) -> Array | None:
        """Where a row has a share in the other class too, which a large margin would misfit."""
        return None

    @abstractmethod
    def has_margin(self, targets: Array) -> Array:
        """False where an output would compare a row's class with itself."""

    @abstractmethod
    def margins(self, logits: Floats, targets: Array) -> Floats:
        """They are linear in the logits."""

    @abstractmethod
    def from_margins(self, margins: Floats, targets: Array) -> Floats:
        """Logits that have these margins."""

    @abstractmethod
    def margin_gradient(self, is_counted: Array, targets: Array) -> Floats:
        """The gradient in the logits of the sum of a row's counted margins."""

    @abstractmethod
    def _indicators(self, targets: Array) -> Array:
        """y: whether each output's class is the row's own."""


class Binomial(core.Binomial, _Categorical):
    """Two classes, with one output: the log-odds of the second."""

    is_shift_invariant = False

    def __reduce__(self) -> tuple[Any, ...]:
        return Binomial, ()

    @staticmethod
    def sigmoid(logits: Floats) -> Floats:
        probabilities = np.empty(logits.shape)
        kernels.sigmoid(np.ascontiguousarray(logits).ravel(), probabilities.ravel())
        return probabilities

    @staticmethod
    def signs(targets: Array) -> Floats:
        """The labels as -1 and 1."""
        return np.where(targets > 0.5, 1.0, -1.0)

    def class_logits(self, logits: Floats) -> Floats:
        both = np.zeros((*logits.shape[:-1], 2), order="F")
        both[..., 1:] = logits
        return both

    def from_class_logits(self, class_logits: Floats) -> Floats:
        return np.diff(class_logits)

    def predicted_labels(self, logits: Floats) -> Array:
        return logits[:, 0] > _ZERO

    def one_against_rest(self, logits: Floats) -> Iterator[tuple[Floats, Floats | None]]:
        yield logits[:, 0], None

    def hessian_diagonal(self, curvatures: Floats) -> Floats:
        return curvatures

    def has_margin(self, targets: Array) -> Array:
        return np.ones((len(targets), 1), bool)

    def margins(self, logits: Floats, targets: Array) -> Floats:
        return self.signs(targets)[:, None] * logits

    def from_margins(self, margins: Floats, targets: Array) -> Floats:
        return self.margins(margins, targets)

    def margin_gradient(self, is_counted: Array, targets: Array) -> Floats:
        return self.margins(is_counted, targets)

    def _indicators(self, targets: Array) -> Array:
        return targets[:, None]


class Multinomial(core.Multinomial, _Categorical):
    """Three or more classes, with an output for each."""

    is_shift_invariant = True

    def __reduce__(self) -> tuple[Any, ...]:
        return Multinomial, (self.n_classes,)

    def class_logits(self, logits: Floats) -> Floats:
        return logits

    def from_class_logits(self, class_logits: Floats) -> Floats:
        return class_logits

    def predicted_labels(self, logits: Floats) -> Array:
        labels: Array = logits.argmax(1)
        return labels

    def one_against_rest(self, logits: Floats) -> Iterator[tuple[Floats, Floats | None]]:
        for k in range(self.n_classes):
            others = logits.copy()
            others[:, k] = -np.inf
            gradient = np.ascontiguousarray(-_softmax(others))
            gradient[:, k] = 1
            yield logits[:, k] - np.logaddexp.reduce(others, axis=1), gradient

    def hessian_diagonal(self, curvatures: Floats) -> Floats:
        return curvatures * (1 - curvatures)

    def has_margin(self, targets: Array) -> Array:
        return np.asarray(self.labels_of(targets)[:, None] != np.arange(self.n_classes))

    def margins(self, logits: Floats, targets: Array) -> Floats:
        own: Floats = np.take_along_axis(logits, self.labels_of(targets)[:, None], axis=1)
        return own - logits

    def from_margins(self, margins: Floats, targets: Array) -> Floats:
        return -margins

    def margin_gradient(self, is_counted: Array, targets: Array) -> Floats:
        n_counted = is_counted.sum(axis=1, keepdims=True)
        return np.where(self.has_margin(targets), -1.0 * is_counted, n_counted)

    def _indicators(self, targets: Array) -> Array:
        is_own: Array = targets[:, None] == np.arange(self.n_classes)
        return is_own


def _softmax(logits: Floats) -> Floats:
    logits = np.asfortranarray(logits)  # NumPy reduces short rows slowly
    odds: Floats = np.exp(logits - logits.max(axis=1, keepdims=True))
    odds /= odds.sum(axis=1, keepdims=True)
    return odds
