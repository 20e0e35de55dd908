"""The arguments of `fit`, joined into the data of a problem."""

from collections.abc import Container
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._problem.design import Design
from .._problem.loss import Binomial, Multinomial
from .._problem.observations import Observations
from .._problem.storage import Features
from .._problem.threads import Threads
from .._typing import Array, ArrayLike, Floats
from .encoding import Encoding
from .features import centred, explain_not_finite
from .frames import learn_features, require_same_index
from .labels import as_labels, encode_labels
from .offsets import as_offsets
from .weights import as_weights, with_class_weights

# The best intercept of a class with no weight is -inf. This one gives it a probability below 1e-43.
_ABSENT_INTERCEPT = -100.0


@dataclass(slots=True)
class TrainingSet:
    X: Features  # as the user has it, or as a frame was encoded
    classes: Array
    data: Observations
    centre: Floats | None  # the solvers' columns are X - centre
    present: Array | None  # the classes that the solvers see, if not all
    offset_centre: Floats | None  # the solvers' offsets are offset - offset_centre
    encoding: Encoding | None = None  # if X came from a frame

    @property
    def names(self) -> list[str] | None:
        """The name of each column of X."""
        return self.encoding.names if self.encoding else None

    def attributes(self) -> dict[str, Any]:
        """The fitted attributes that describe the input."""
        described = {"classes_": self.classes, "n_features_in_": self.X.shape[1]}
        if self.encoding is not None:
            described["encoding_"] = self.encoding
            described["n_features_in_"] = len(self.encoding.columns)
            described["coef_names_"] = np.array(self.names, object)
            if self.encoding.is_named:
                described["feature_names_in_"] = np.array(self.encoding.columns, object)
        if self.data.offsets is not None:
            described["needs_offset_"] = True
        return described

    def explain_not_finite(self, otherwise: str) -> ValueError:
        """The error for a fit that met NaN or infinity."""
        return explain_not_finite(self.X, otherwise, self.names)

    def to_model(self, coefficients: Floats) -> tuple[Floats, Floats]:
        """A solver's coefficients as `coef_` and `intercept_`."""
        design = self.data.design
        table = coefficients.reshape(design.n_terms, -1)
        coef = table[: design.n_columns].T.copy()
        intercept = table[-1].copy() if design.has_intercept else np.zeros(len(coef))
        if self.centre is not None:
            intercept -= (coef * self.centre).sum(axis=1)
        if self.offset_centre is not None:
            intercept -= self.offset_centre
        if len(intercept) > 1:
            intercept -= intercept.mean()
        if self.present is None:
            return coef, intercept
        all_coef = np.zeros((len(self.classes), design.n_columns))
        all_intercepts = np.full(len(self.classes), _ABSENT_INTERCEPT)
        all_coef[self.present], all_intercepts[self.present] = coef, intercept
        return all_coef, all_intercepts

    def for_all_classes(self, scores: Floats) -> Floats:
        """A solver's scores of some rows, with a column for each row of `coef_`."""
        if self.present is None:
            return scores
        all_scores = np.full((len(scores), len(self.classes)), _ABSENT_INTERCEPT)
        all_scores[:, self.present] = scores
        return all_scores

    def from_model(self, coef: Floats, intercept: Floats) -> Floats:
        """The inverse of `to_model`."""
        if self.present is not None:
            coef, intercept = coef[self.present], intercept[self.present]
        if self.centre is not None:
            intercept = intercept + (coef * self.centre).sum(axis=1)
        if self.offset_centre is not None:
            intercept = intercept + self.offset_centre
        table = np.vstack([coef.T, intercept], dtype=np.float64)
        return table[: self.data.design.n_terms].ravel()


def read_training_set(
    X: ArrayLike,
    y: ArrayLike,
    sample_weight: ArrayLike | None,
    *,
    offset: ArrayLike | None = None,
    penalised: bool,
    exempt: Container[object] = (),
    class_weight: object = None,
    fit_intercept: bool,
    as_given: bool = False,
    threads: Threads,
    encoded: tuple[Features, Encoding | None] | None = None,
) -> TrainingSet:
    """Unless `as_given`, the problem is restated in ways that keep its optimum but not its path.

    Unless `penalised`, one level of each categorical column is its reference. So it is in the
    columns whose names or positions are `exempt` from the penalty. `encoded` is X as a fitted
    model reads it, if no encoding is to be learned.
    """
    require_same_index(X, y=y, sample_weight=sample_weight, offset=offset)
    features, encoding = encoded or learn_features(
        X, lambda j, name: not penalised or j in exempt or name in exempt, fit_intercept
    )
    n_rows = features.shape[0]
    classes, labels = encode_labels(as_labels(y, n_rows))
    weights = with_class_weights(as_weights(sample_weight, n_rows), class_weight, classes, labels)
    present = _present_classes(classes, labels, weights)
    if as_given or not fit_intercept:
        design, centre, present = Design(features, None, fit_intercept, threads), None, None
    else:
        stored, still_to_subtract, centre = centred(features, weights)
        design = Design(stored, still_to_subtract, True, threads)
    if present is not None:
        labels = np.searchsorted(present[:-1], labels).astype(np.float32)
    n_classes = len(classes if present is None else present)
    loss = Binomial() if len(classes) == 2 else Multinomial(n_classes)
    offsets = offset_centre = None
    if offset is not None:
        offsets = as_offsets(offset, n_rows, 1 if len(classes) == 2 else len(classes))
        if present is not None:
            offsets = offsets.take(present, axis=1)
        if fit_intercept and not as_given:
            _, _, offset_centre = centred(offsets, weights)
            offsets = offsets - np.asarray(offset_centre)
    data = Observations(design, loss, labels, weights, offsets)
    return TrainingSet(features, classes, data, centre, present, offset_centre, encoding)


def _present_classes(classes: Array, labels: Array, weights: Floats | None) -> Array | None:
    """The indices of the classes that have any weight, or None if all have."""
    if len(classes) == 1:
        raise ValueError(
            f"y has only one class, {classes.tolist()[0]!r}. A fit needs at least two."
        )
    if weights is None or weights.all():
        return None
    present = np.flatnonzero(np.bincount(labels.astype(np.intp), weights))
    if len(present) == 1:
        raise ValueError(
            f"The rows with positive weight have only one class, {classes.tolist()[present[0]]!r}. "
            "A fit needs at least two classes."
        )
    return present if len(present) < len(classes) else None
