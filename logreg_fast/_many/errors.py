"""Standard errors of many models at once, from their Hessians."""

import numpy as np

from .._core import core
from .._typing import Floats


def standard_errors(hessians: Floats, centres: Floats, n_outputs: int) -> Floats:
    """Models x terms x outputs, for X as it was given. The Hessians are for X less `centres`.

    A column that is constant has NaN. If any others are collinear, so has the whole model.
    """
    n_models, n_terms = len(hessians), hessians.shape[1] // n_outputs
    # A softmax is identified against its first class, and then has coefficients that sum to zero.
    n_fixed = int(n_outputs > 1)
    contrasts = (np.eye(n_outputs) - n_fixed / n_outputs)[:, n_fixed:]
    free = np.flatnonzero(np.arange(n_terms * n_outputs) % n_outputs >= n_fixed)
    inverses = np.ascontiguousarray(hessians[:, free[:, None], free] if n_fixed else hessians)
    is_empty = inverses.diagonal(0, 1, 2) == 0
    core.invert_informations(inverses)
    is_collinear = ((inverses.diagonal(0, 1, 2) == 0) & ~is_empty).any(axis=1)

    covariances = inverses.reshape(n_models, n_terms, -1, n_terms, n_outputs - n_fixed)
    of_terms = np.einsum("mjajb->mjab", covariances).copy()
    if n_terms > centres.shape[1]:
        at_zero = np.column_stack([-centres, np.ones(n_models)])
        across = np.einsum("mj,mjakb->makb", at_zero, covariances)
        of_terms[:, -1] = np.einsum("makb,mk->mab", across, at_zero)
    variances: Floats = np.einsum("ca,mjab,cb->mjc", contrasts, of_terms, contrasts)
    variances[is_collinear] = np.nan
    return np.sqrt(np.where(variances > 0, variances, np.nan))
