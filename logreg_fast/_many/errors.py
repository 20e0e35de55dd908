"""Standard errors of many models at once, from their Hessians."""

import numpy as np

from .._core import core, tuning
from .._typing import Array, Floats


def standard_errors(hessians: Floats, centres: Floats, n_outputs: int) -> Floats:
    """Models x terms x outputs, for X as it was given. The Hessians are for X less `centres`.

    A column that is constant has NaN, and so has each term that is collinear with others.
    """
    n_models, n_terms = len(hessians), hessians.shape[1] // n_outputs
    # A softmax is identified against its first class, and then has coefficients that sum to zero.
    n_fixed = int(n_outputs > 1)
    contrasts = (np.eye(n_outputs) - n_fixed / n_outputs)[:, n_fixed:]
    free = np.flatnonzero(np.arange(n_terms * n_outputs) % n_outputs >= n_fixed)
    matrices = hessians[:, free[:, None], free] if n_fixed else hessians
    inverses = matrices.copy()
    core.invert_informations(inverses)
    is_dropped = (inverses.diagonal(0, 1, 2) == 0) & (matrices.diagonal(0, 1, 2) > 0)

    covariances = inverses.reshape(n_models, n_terms, -1, n_terms, n_outputs - n_fixed)
    of_terms = np.einsum("mjajb->mjab", covariances).copy()
    if n_terms > centres.shape[1]:
        at_zero = np.column_stack([-centres, np.ones(n_models)])
        across = np.einsum("mj,mjakb->makb", at_zero, covariances)
        of_terms[:, -1] = np.einsum("makb,mk->mab", across, at_zero)
    variances: Floats = np.einsum("ca,mjab,cb->mjc", contrasts, of_terms, contrasts)
    for k in np.flatnonzero(is_dropped.any(axis=1)):
        variances[k, _are_aliased(matrices[k], inverses[k], is_dropped[k], centres[k], n_terms)] = 0
    return np.sqrt(np.where(variances > 0, variances, np.nan))


def _are_aliased(
    matrix: Floats, inverse: Floats, is_dropped: Array, centre: Floats, n_terms: int
) -> Array:
    """For each term, whether it moves along a direction that changes no logit."""
    sizes = np.sqrt(matrix.diagonal())
    directions = np.einsum("ij,jk->ik", inverse, matrix[:, is_dropped])
    directions[is_dropped] = -np.eye(is_dropped.sum())
    tables = (directions / sizes[is_dropped]).reshape(n_terms, -1, is_dropped.sum())
    if n_terms > len(centre):
        tables[-1] -= np.einsum("j,jkd->kd", centre, tables[:-1])
    shares = np.abs(tables) * sizes.reshape(n_terms, -1, 1)
    return np.asarray((shares > tuning.COLLINEAR_SHARE).any(axis=(1, 2)))
