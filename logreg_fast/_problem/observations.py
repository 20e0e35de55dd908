"""The rows of a problem: their features, labels, weights and offsets."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .._core import core, tuning
from .._kernels import kernels
from .._parallel.blocks import RUN
from .._typing import Array, Floats, Indices
from .design import Design
from .family import Family
from .rows import add
from .storage import stack_rows


class Observations(core.LocalDatafit):
    """`Rows` in this process's memory, or mapped into it. The targets are in the family's form."""

    design: Design
    family: Family
    first_row = 0  # the number that messages give it, if these rows are one partition of many
    is_absent: Array | None = None  # the rows whose class has no weight, and whose label is lost
    trials: Floats | None = None  # of each row, which its weight includes. Subsets drop them

    def __reduce__(self) -> tuple[Any, ...]:
        arguments = self.design, self.family, self.targets, self.weights, self.offsets
        return Observations, arguments, vars(self)

    @property
    def has_offsets(self) -> bool:
        return self.offsets is not None

    @classmethod
    def joined(cls, parts: Sequence[Observations]) -> Observations:
        """The rows of several compact copies, as `take_columns` makes them."""
        first = parts[0]
        X = stack_rows([part.design.X for part in parts])
        offsets = [part.offsets for part in parts if part.offsets is not None]
        return cls(
            Design(X, None, first.design.has_intercept, first.design.threads),
            first.family,
            np.concatenate([part.targets for part in parts]),
            np.concatenate([part.row_weights for part in parts]),
            np.concatenate(offsets) if offsets else None,
        )

    @property
    def labels(self) -> Indices:
        """The index of each row's class."""
        return self.family.labels_of(self.targets)

    @property
    def row_weights(self) -> Floats:
        return np.ones(self.design.n_rows) if self.weights is None else self.weights

    @property
    def copies(self) -> Floats:
        """Each row's weight without its trials, or zero if it has none."""
        if self.trials is None:
            return self.row_weights
        return self.row_weights / np.maximum(self.trials, 5e-324)

    def reduce[T](
        self, function: Callable[..., T], *args: Any, combine: Callable[[T, T], T] = add
    ) -> T:
        return function(self, *args)

    def filtered(
        self, function: Callable[..., Observations | None], *args: Any
    ) -> Observations | None:
        return function(self, *args)

    def transformed(self, function: Callable[..., Observations], *args: Any) -> Observations:
        return function(self, *args)

    def kernel_targets(self) -> kernels.Targets:
        return kernels.Targets(self.family, self.targets, self.weights, self.offsets)

    def least_curvature(self, curvatures: Floats) -> float:
        return float(curvatures.min())

    def take_rows(self, rows: Indices) -> Observations:
        return Observations(
            self.design.take_rows(rows),
            self.family,
            self.targets[rows],
            None if self.weights is None else self.weights[rows],
            None if self.offsets is None else self.offsets[rows],
        )

    def reweighted(self, factors: Floats) -> Observations:
        weights = factors if self.weights is None else factors * self.weights
        data = Observations(self.design, self.family, self.targets, weights, self.offsets)
        data.trials = self.trials
        return data

    def with_class_factors(self, factors: Floats) -> Observations:
        targets, weights = self.family.with_class_factors(self.targets, self.weights, factors)
        return Observations(self.design, self.family, targets, weights, self.offsets)

    def logits(self, coefficients: Floats) -> Floats:
        """x_i W + offset_i, for each row."""
        logits = self.design.times(coefficients, self.family.n_outputs)
        return logits if self.offsets is None else logits + self.offsets

    def take_columns(self, columns: Indices) -> Observations:
        design = self.design.take_columns(columns)
        return Observations(design, self.family, self.targets, self.weights, self.offsets)

    def on_fewer_rows[T](self, function: Callable[..., T], *args: Any) -> T:
        """The rows come in runs, which any layout reads quickly."""
        starts = np.arange(0, self.design.n_rows - RUN + 1, tuning.THINNING * RUN, dtype=np.int64)
        return function(self.take_rows((starts[:, None] + np.arange(RUN)).ravel()), *args)
