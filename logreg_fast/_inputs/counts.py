"""Targets that count successes, or the trials in each class, in place of labels."""

from typing import Any, NamedTuple

import numpy as np

from .._problem.family import family_for
from .._typing import Array, Floats
from .labels import class_indices, read_labels, refuse_no_labels
from .numbers import as_numbers, as_row_values, require, require_finite
from .row_numbers import row_number
from .targets import require_few_logits

_SUM_ERROR = 1e-5  # relative: probabilities that were computed in float32 are within it


class Targets(NamedTuple):
    classes: Array  # those that occur, or with trials all that y has a column for
    targets: Array  # as the family has them
    trials: Floats | None = None
    is_positional: bool = False  # y was a matrix whose columns have no names

    def class_shares(self, classes: Array) -> Floats:
        """Each row's share in each of a model's classes. Named columns go by their names."""
        shares = family_for(len(self.classes), True).class_shares(self.targets)
        if not self.goes_by_position(classes):
            placed = np.zeros((len(shares), len(classes)))
            placed[:, class_indices(self.classes, classes)] = shares
            return placed
        if len(self.classes) != len(classes):
            raise ValueError(f"y counts {len(self.classes)} classes, but there are {len(classes)}.")
        return shares

    def goes_by_position(self, classes: Array) -> bool:
        """Names 0, 1, ... are what a frame has by default, unless the classes are just those."""
        own = self.classes.tolist()
        are_default = own == list(range(len(own))) and set(own) != set(classes.tolist())
        return self.is_positional or are_default


def read_targets(y: Any, trials: Any, n_rows: int) -> Targets:
    if trials is None:
        return Targets(*read_labels(y, n_rows))
    if y is None:
        refuse_no_labels()
    totals, counts = as_numbers(trials, "trials"), as_numbers(y, "y")
    totals = as_row_values(totals if totals.ndim else np.full(n_rows, totals), "trials", n_rows)
    require(totals >= 0, totals, "trials", "not be negative")
    if counts.ndim == 2 and counts.shape[1] > 1:
        return _from_matrix(counts, totals, column_names(y))
    successes = as_row_values(counts, "y", n_rows)
    if len(rows := np.flatnonzero((successes < 0) | (successes > totals * (1 + _error(counts))))):
        raise ValueError(
            f"y must count successes between 0 and trials, but row {row_number(rows[0])} has "
            f"{successes[rows[0]]:.17g} of {totals[rows[0]]:.17g}."
        )
    return Targets(np.arange(2), np.minimum(successes, totals) / np.maximum(totals, 5e-324), totals)


def column_names(y: Any) -> list[Any]:
    """Of a frame; none for an array."""
    names = list(getattr(y, "column_names", getattr(y, "columns", [])))
    if len(set(names)) < len(names):
        raise ValueError("y has two columns of the same name.")
    return names


def _from_matrix(counts: Array, totals: Floats, names: list[Any]) -> Targets:
    (n_rows, n_classes), sums = counts.shape, counts.sum(axis=1, dtype=np.float64)
    if n_rows != len(totals):
        raise ValueError(
            f"X and y have inconsistent numbers of samples: {len(totals)} and {n_rows}."
        )
    require_few_logits(n_rows, n_classes)
    if not (counts.min() >= 0 and np.isfinite(sums).all()):
        require(require_finite(counts, "y") >= 0, counts, "y", "not be negative")
    if len(rows := np.flatnonzero(~(np.abs(sums - totals) <= _error(counts) * totals))):
        raise ValueError(
            f"Each row of y must sum to its trials, but row {row_number(rows[0])} sums to "
            f"{sums[rows[0]]:.10g}, and has {totals[rows[0]]:.10g} trials. If the values were "
            "rounded, divide each row by its sum."
        )
    are_alike = len(set(map(type, names))) == 1
    classes = np.array(names, None if are_alike else object) if names else np.arange(n_classes)
    targets = family_for(n_classes, True).targets_of_counts(counts, sums)
    return Targets(classes, targets, totals, is_positional=not names)


def _error(counts: Array) -> float:
    """How far rounding may have moved them, as a share of the trials."""
    if counts.dtype.kind != "f":
        return 0
    return max(_SUM_ERROR, 8 * float(np.finfo(counts.dtype).eps))
