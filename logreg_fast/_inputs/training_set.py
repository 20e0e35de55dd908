"""The arguments of `fit`, joined into the data of a problem."""

from dataclasses import dataclass

import numpy as np

from .._problem.design import Design
from .._problem.loss import Binomial
from .._problem.observations import Observations
from .._problem.penalty import Penalty
from .._problem.threads import Threads
from .._typing import Array, ArrayLike, Floats
from .features import as_features, typical_row
from .labels import as_labels, encode_labels
from .weights import as_weights


@dataclass(slots=True)
class TrainingSet:
    X: Array
    classes: Array
    data: Observations

    def penalty(self, C: float) -> Penalty:
        design, n_outputs = self.data.design, self.data.loss.n_outputs
        ridge = np.zeros(design.n_terms * n_outputs)
        ridge[: design.n_columns * n_outputs] = 1 / C
        return Penalty(ridge)

    def to_model(self, coefficients: Floats) -> tuple[Floats, Floats]:
        """A solver's coefficients as `coef_` and `intercept_`, for X as the user has it."""
        design = self.data.design
        table = coefficients.reshape(design.n_terms, -1)
        coef = table[: design.n_columns].T.copy()
        intercept = table[-1].copy() if design.has_intercept else np.zeros(len(coef))
        if design.centre is not None:
            intercept -= (coef * design.centre).sum(axis=1)
        return coef, intercept


def read_training_set(
    X: ArrayLike,
    y: ArrayLike,
    sample_weight: ArrayLike | None,
    *,
    fit_intercept: bool,
    centred: bool,
    n_jobs: int | None,
) -> TrainingSet:
    """`centred` lets the intercept absorb the columns' levels, which changes no optimum."""
    features = as_features(X)
    n_rows = features.shape[0]
    classes, labels = encode_labels(as_labels(y, n_rows))
    weights = as_weights(sample_weight, n_rows)
    if len(classes) > 2:
        raise ValueError(f"y has {len(classes)} classes, but only two can be fitted.")
    centre = typical_row(features, weights) if centred and fit_intercept else None
    design = Design(features, centre, fit_intercept, Threads(n_jobs))
    data = Observations(design, Binomial(), labels, weights)
    if len(classes) == 1 or (weights is not None and np.count_nonzero(data.class_weights) == 1):
        only = classes.tolist()[int(data.class_weights.argmax())]
        rows = "y has" if len(classes) == 1 else "The rows with positive weight have"
        raise ValueError(f"{rows} only one class, {only!r}. A fit needs at least two classes.")
    return TrainingSet(features, classes, data)
