"""What must be known of all the rows before any can be encoded, and what is decided from it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .._problem.loss import Binomial, Loss, Multinomial
from .._typing import Array, Floats
from .encoding import Encoding, IsFree
from .frames import Outline
from .labels import encode_labels
from .weights import class_factors, require_usable


class Survey(NamedTuple):
    """Of one block of rows, or of several merged."""

    outline: Outline
    classes: Array
    totals: Floats | None  # blocks x classes: the sums of the sample weights, if weights matter
    largest_weight: float

    def merged(self, later: "Survey") -> "Survey":
        classes, places = encode_labels(np.concatenate([self.classes, later.classes]))
        totals = None
        if self.totals is not None and later.totals is not None:
            ours, theirs = np.split(places.astype(np.intp), [len(self.classes)])
            totals = np.zeros((len(self.totals) + len(later.totals), len(classes)))
            totals[: len(self.totals), ours] = self.totals
            totals[len(self.totals) :, theirs] = later.totals
        largest = max(self.largest_weight, later.largest_weight)
        return Survey(self.outline.merged(later.outline), classes, totals, largest)


@dataclass(slots=True)
class Plan:
    """How every block is to be encoded."""

    classes: Array
    class_factors: Floats | None
    present: Array | None  # the classes that the solvers see, if not all
    encoding: Encoding | None  # if X is a frame
    is_sparse: bool  # some block is, so all must be
    has_intercept: bool
    is_centred: bool

    @property
    def loss(self) -> Loss:
        n_classes = len(self.classes if self.present is None else self.present)
        return Binomial() if len(self.classes) == 2 else Multinomial(n_classes)


def decide(
    survey: Survey, is_free: IsFree, class_weight: object, has_intercept: bool, as_given: bool
) -> Plan:
    encoding = survey.outline.encoding(is_free, has_intercept)
    classes, factors, present = survey.classes, None, None
    if len(classes) == 1:
        raise ValueError(
            f"y has only one class, {classes.tolist()[0]!r}. A fit needs at least two."
        )
    if survey.totals is not None:
        require_usable(survey.largest_weight)
        totals = survey.totals.sum(axis=0)
        if class_weight is not None:
            factors = class_factors(class_weight, classes, totals)
            totals = totals * factors
        present = _present_classes(classes, totals)
    is_centred = has_intercept and not as_given
    present = present if is_centred else None
    is_sparse = survey.outline.is_sparse
    return Plan(classes, factors, present, encoding, is_sparse, has_intercept, is_centred)


def _present_classes(classes: Array, totals: Floats) -> Array | None:
    """The indices of the classes that have any weight, or None if all have."""
    present = np.flatnonzero(totals)
    if len(present) == 1:
        raise ValueError(
            f"The rows with positive weight have only one class, {classes.tolist()[present[0]]!r}. "
            "A fit needs at least two classes."
        )
    return present if len(present) < len(classes) else None
