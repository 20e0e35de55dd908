"""Scores and probabilities of new rows."""

from typing import Literal

import numpy as np

from .._kernels import kernels
from .._typing import Floats
from .blocks import LEAST_WORK, sum_over_rows
from .design import pad
from .objective import NotFiniteError
from .shape import sweep_work
from .storage import Features
from .threads import Threads

Output = Literal["scores", "probabilities", "log_probabilities"]


def predict(
    X: Features,
    coef: Floats,
    intercept: Floats,
    offsets: Floats | None,
    output: Output,
    n_jobs: int | None,
) -> Floats:
    """For each row of X, its scores or a (log) probability for each class.

    `coef` and `intercept` have scikit-learn's shapes, and are contiguous doubles.
    """
    n_rows, n_outputs = X.shape[0], len(coef)
    if n_outputs > 1:
        coef, intercept = pad(coef.T.ravel(), n_outputs)[None], pad(intercept, n_outputs)
    out = np.empty((n_rows, 2 if n_outputs == 1 and output != "scores" else n_outputs))
    call = (kernels.Matrix(X), output, n_outputs, coef, intercept, offsets, out)
    if X.size * n_outputs < LEAST_WORK // 8:  # for a few rows, planning would take the most time
        not_finite: float = kernels.predict(*call, 0, n_rows)
    else:
        not_finite, _ = sum_over_rows(
            lambda start, stop, _: kernels.predict(*call, start, stop),
            n_rows,
            sweep_work(X, n_outputs),
            0,
            Threads(n_jobs),
        )
    if not_finite:
        raise NotFiniteError
    return out
