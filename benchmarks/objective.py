"""The objective that every contestant is judged by, in plain NumPy and double precision."""

import numpy as np

from .cache import Array, Matrix
from .workloads import Workload

# Weights, one row for two classes and else a row for each class, and the intercepts.
type Model = tuple[Array, Array | float]


def objective(workload: Workload, model: Model) -> float:
    """The summed cross-entropy plus ((1 - r)/2 |W|_2^2 + r |W|_1) / C, where r is `l1_ratio`."""
    scores = class_scores(workload.X, model)
    scores -= scores[np.arange(len(scores)), workload.y, None]  # so that tiny losses keep digits
    losses = np.logaddexp.reduce(scores, axis=1)
    if workload.weights is not None:
        losses *= workload.weights
    weights, r = model[0].astype(np.float64), workload.l1_ratio
    penalty = (1 - r) / 2 * np.square(weights).sum() + r * np.abs(weights).sum()
    return float(losses.sum() + penalty / workload.C)


def class_scores(X: Matrix, model: Model) -> Array:
    weights, intercepts = model[:2]
    scores: Array = X @ np.atleast_2d(weights).T.astype(np.float64) + np.ravel(intercepts)
    return np.hstack([np.zeros_like(scores), scores]) if scores.shape[1] == 1 else scores
