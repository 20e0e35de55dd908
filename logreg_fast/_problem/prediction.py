"""Logits and probabilities of new rows."""

from functools import partial
from typing import Literal

import numpy as np

from .._core import core, tuning
from .._kernels import kernels
from .._parallel.blocks import for_each_row
from .._parallel.threads import Threads
from .._typing import Floats, Indices
from .design import Design, pad
from .objective import NotFiniteError
from .storage import Features

type Output = Literal["logits", "probabilities", "log_probabilities"]


def predict(
    X: Features | kernels.Records,
    coef: Floats,
    intercept: Floats,
    offsets: Floats | None,
    output: Output,
    n_jobs: int | None,
    rows: Indices | None = None,
) -> Floats:
    """The logits or (log) probabilities of each row of X, or of its ascending `rows`.

    `coef` and `intercept` have scikit-learn's shapes, and are contiguous doubles.
    """
    n_rows, n_outputs = X.shape[0] if rows is None else len(rows), len(coef)
    if n_outputs > 1:
        coef, intercept = pad(coef.T.ravel(), n_outputs)[None], pad(intercept, n_outputs)
    out = np.empty((n_rows, 2 if n_outputs == 1 and output != "logits" else n_outputs))
    if isinstance(X, kernels.Records):  # which took far longer to read
        if kernels.predict(X, output, n_outputs, coef, intercept, offsets, out, 0, n_rows):
            raise NotFiniteError
        return out
    if not n_rows:
        return out
    call = (kernels.Matrix(X, None, False, rows), output, n_outputs, coef, intercept, offsets, out)
    if X.size * n_outputs * n_rows < tuning.LEAST_PLANNED_PREDICTION * X.shape[0]:
        not_finite: float = kernels.predict(*call, 0, n_rows)
    else:
        work = core.pass_work(Design(X, None, False, threads := Threads(n_jobs), rows), n_outputs)
        not_finite = for_each_row(partial(kernels.predict, *call), n_rows, work, threads)
    if not_finite:
        raise NotFiniteError
    return out
