"""Confidence intervals for predicted probabilities, by the delta method on their log-odds."""

from typing import NamedTuple

import numpy as np

from .._help import public_names
from .._problem.design import Design
from .._problem.family import family_with_outputs
from .._problem.forms import quadratic_forms
from .._typing import Array, Floats
from .estimate import Estimate, NewRows
from .sums import linear_predictor


class _Ends(NamedTuple):
    probability: Floats
    lower: Floats
    upper: Floats


class ProbabilityInterval(_Ends):
    """Probabilities with their confidence intervals, from `Summary.predict_interval`.

    It is a named tuple, which unpacks into the first three attributes.

    Attributes
    ----------
    probability : ndarray of shape (n_samples,) or (n_samples, n_classes)
        The estimates.
    lower : ndarray of shape (n_samples,) or (n_samples, n_classes)
        The lower ends of the intervals, which are symmetric in the log-odds.
    upper : ndarray of shape (n_samples,) or (n_samples, n_classes)
        Their upper ends.
    classes : ndarray of shape (1,) or (n_classes,)
        The class of each column: the event, or all the classes if there are more than two.

    Examples
    --------
    >>> from logreg_fast import LogisticRegression
    >>> X, y = [[1], [2], [3], [4]], [0, 1, 0, 1]
    >>> summary = LogisticRegression(C=float("inf")).fit(X, y).summary(X, y)
    >>> probability, lower, upper = summary.predict_interval([[2.5]])
    >>> lower.round(2), probability.round(2), upper.round(2)
    (array([0.1]), array([0.5]), array([0.9]))
    """

    classes: Array | None = None

    __dir__ = public_names

    def __repr__(self) -> str:
        return f"{super().__repr__().removesuffix(')')}, classes={self.classes!r})"


def probability_interval(
    estimate: Estimate, rows: NewRows, z: float, sign: int
) -> ProbabilityInterval:
    """A `sign` of -1 makes the first of two classes the event."""
    with np.errstate(invalid="ignore"):  # a row with no estimable prediction is NaN
        pieces = [_log_odds(estimate, design, offsets) for _, design, offsets in rows.pieces()]
        log_odds, variances = np.concatenate(pieces, axis=1)
        if log_odds.shape[1] == 1:
            log_odds, variances = sign * log_odds[:, 0], variances[:, 0]
        margin = z * np.sqrt(np.maximum(variances, 0))
        ends = (log_odds, log_odds - margin, log_odds + margin)
        return ProbabilityInterval(*(np.exp(-np.logaddexp(0, -end)) for end in ends))


def _log_odds(estimate: Estimate, design: Design, offsets: Floats | None) -> Floats:
    """The log-odds of each class against all the others, stacked on their variances."""
    logits = linear_predictor(design, estimate.coefficients, offsets)
    result = np.empty((2, *logits.shape))
    family = family_with_outputs(logits.shape[1])
    for k, (log_odds, gradient) in enumerate(family.one_against_rest(logits)):
        result[:, :, k] = log_odds, quadratic_forms(design, estimate.covariance, gradient)
        # The log-odds of a separated row have no finite estimate, so its interval is [0, 1].
        if (null := estimate.undetermined) is not None:
            result[1, quadratic_forms(design, null @ null.T, gradient) > 1e-12, k] = np.inf
    return result
