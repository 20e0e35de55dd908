"""One fold's problem, which may lack some classes, and what its solutions make of held-out rows."""

from collections.abc import Callable

import numpy as np

from .._inputs.present_classes import PresentClasses, with_only
from .._inputs.training_set import TrainingSet
from .._problem.observations import Observations
from .._problem.rows import Rows
from .._typing import Floats, Indices

type FoldScorer = Callable[[Floats], float]  # of a solver's coefficients, or of logits


class FoldProblem:
    """Classes are numbered as in `whole.data`, which has only those with weight.

    A fold with one class has no `training` and no coefficients. It predicts that class.
    """

    def __init__(
        self, whole: TrainingSet, train: Rows | None, held_out: Rows | None, number: int
    ) -> None:
        if held_out is None or not held_out.total_weight:
            raise _weightless(number, "holds out")
        if train is None or not train.total_weight:
            raise _weightless(number, "trains on")
        self._whole, self._has_class = whole, train.class_weights > 0
        self._present = PresentClasses(np.flatnonzero(self._has_class), len(self._has_class))
        self.training = whole.on_rows(train) if self._has_class.sum() > 1 else None
        weighted = weighted_classes(whole)
        self.classes = weighted[self._has_class]  # positions in `classes_`

        self._class_totals = whole.data.class_weights
        if whole.class_factors is not None:  # which play no part in a score
            factors = whole.class_factors[weighted]
            self._class_totals = self._class_totals / factors
            held_out = held_out.filtered(Observations.with_class_factors, 1 / factors)
            assert held_out is not None
        self._held_out = held_out

    @property
    def is_informative(self) -> bool:
        """Whether the fold can tell one penalty from another."""
        return self.training is not None and bool(
            self._held_out.class_weights[self._has_class].any()
        )

    @property
    def holds_out_every_class(self) -> bool:
        return bool(self._held_out.class_weights.all())

    def to_model(self, coefficients: Floats) -> tuple[Floats, Floats]:
        """A solver's coefficients as `coef_` and `intercept_`."""
        if self.training is not None:
            return self.training.to_model(coefficients)
        intercept = PresentClasses(self.classes, len(self._whole.classes)).certain_logits()
        return np.zeros((len(intercept), self._whole.n_columns)), intercept

    def logits(self, rows: Observations, coefficients: Floats) -> Floats:
        """With a column for each output of the whole problem."""
        if self._has_class.all():
            return rows.logits(coefficients)
        if self.training is None:
            return np.tile(self._present.certain_logits(), (rows.design.n_rows, 1))
        return self._present.expand_logits(with_only(rows, self._present).logits(coefficients))

    def log_likelihood(self) -> FoldScorer:
        """A class that the fold lacks would have an infinite loss at every C, and so hide the best.

        Its rows get the loss of the null model instead, which gives each class its share of weight.
        """
        log_shares = np.log(self._class_totals / self._class_totals.sum())
        return self._mean(_log_likelihood, np.where(self._has_class, 0.0, log_shares))

    def accuracy(self) -> FoldScorer:
        return self._mean(
            _weight_correct, np.where(self._has_class, float(self.training is None), 0.0)
        )

    def _mean(self, total: Callable[[Observations, Floats], float], fixed: Floats) -> FoldScorer:
        """`fixed` has each class's score for a row that no coefficient bears on."""
        rows: Rows | None = self._held_out
        weight = self._held_out.total_weight
        constant = float((fixed * self._held_out.class_weights).sum())
        if not self.is_informative:
            return lambda _: constant / weight
        if not self._has_class.all():
            rows = self._held_out.filtered(_of_classes, self._present)
        assert rows is not None
        return lambda coefficients: (constant + rows.reduce(total, coefficients)) / weight


def weighted_classes(training: TrainingSet) -> Indices:
    """The positions in `classes_` of the classes that have weight."""
    return (
        np.arange(len(training.classes)) if training.present is None else training.present.indices
    )


def _weightless(number: int, verb: str) -> ValueError:
    return ValueError(
        f"No row that fold {number} {verb} has any weight. Leave out the rows with a weight of "
        "zero, or pass a cv that shuffles them."
    )


# The rest runs on each block of held-out rows.


def _of_classes(data: Observations, present: PresentClasses) -> Observations:
    is_present = np.isin(np.arange(present.n_classes), present.indices)
    return with_only(data.with_class_factors(is_present.astype(float)), present)


def _log_likelihood(data: Observations, coefficients: Floats) -> float:
    return -data.evaluate(coefficients)[0]


def _weight_correct(data: Observations, coefficients: Floats) -> float:
    predicted = data.family.predicted_labels(data.logits(coefficients))
    shares = data.family.share_of(data.targets, predicted)
    return float(shares.sum() if data.weights is None else (data.weights * shares).sum())
