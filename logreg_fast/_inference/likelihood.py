"""The maximum of the likelihood, to all the digits that a table can show."""

import math
from typing import NamedTuple

import numpy as np

from .._inputs.training_set import TrainingSet
from .._problem import margins
from .._problem.objective import NotFiniteError, unpenalised
from .._problem.observations import Observations
from .._problem.rows import Rows
from .._separation_report import describe_separation
from .._solvers.information import Information
from .._solvers.solution import Separation, Stopping
from .._solvers.solver import solve
from .._typing import Floats, Indices
from . import sums, validity

_CONVERGED = 1e-15  # a relative gap at which the Hessian has seven digits or more
_MOST_STEPS = 30


class Limit(NamedTuple):
    """The limiting model under separation (Geyer, 2009). Each array's columns are directions."""

    rays: Floats  # along which the likelihood rises for ever
    undetermined: Floats  # they change only separated rows' logits, and those by about 1


class Maximum(NamedTuple):
    """The estimate in the solvers' coordinates. In a softmax, the first class is held fixed."""

    coefficients: Floats
    loss: float
    covariance: Floats  # the inverse of the information, or a generalised one
    aliased: tuple[int, ...] = ()  # columns, whose coefficients are zero
    limit: Limit | None = None


def polish(training: TrainingSet, coefficients: Floats, allowed_gap: float) -> Maximum:
    """Newton's method from a model's coefficients, which must be within `allowed_gap` already."""
    if not math.isfinite(first_loss := training.data.reduce(sums.loss, coefficients)):
        raise NotFiniteError
    maximum = _regular(training.data, coefficients) or _irregular(training)
    if maximum.limit:  # such a fit has no `gap_`
        allowed_gap = max(allowed_gap, 1e-4)
    if not first_loss - maximum.loss <= allowed_gap * maximum.loss:
        validity.refuse_other_data()
    return maximum


def _identified(data: Rows) -> Indices:
    """The free coefficients. A softmax is unchanged by a shift, so its first class is fixed."""
    n_outputs = data.family.n_outputs
    places = np.arange(data.design.n_terms * n_outputs)
    return np.flatnonzero(places % n_outputs >= data.family.is_shift_invariant)


def _regular(data: Rows, coefficients: Floats) -> Maximum | None:
    """The maximum by Newton's method, or None unless it is finite and unique."""
    objective, free, step = unpenalised(data), _identified(data), np.zeros(len(coefficients))
    for samples_hessians in True, False:  # a sample is quicker, but can miss a rare column
        stopping = Stopping(0, _MOST_STEPS, is_certified=False, samples_hessians=samples_hessians)
        coefficients = solve(objective, stopping, coefficients).coefficients
        loss, gradient, hessian = data.reduce(sums.derivatives, coefficients)
        information = Information(hessian[np.ix_(free, free)])
        if information.is_singular:
            break
        step[free] = -information.solve(gradient[free])
        is_converged = -(gradient @ step) / 2 <= _CONVERGED * loss
        if is_converged and not data.reduce(sums.count_large_moves, coefficients, step):
            covariance = np.zeros_like(hessian)
            covariance[np.ix_(free, free)] = information.inverse
            return Maximum(coefficients + step, loss, covariance)
    return None


def _irregular(training: TrainingSet) -> Maximum:
    """A new fit, without the aliased columns, and at the limit if the classes are separated."""
    data, aliased = training.data, validity.aliased_columns(training)
    kept = np.setdiff1d(np.arange(training.n_columns), aliased)
    smaller = data.transformed(Observations.take_columns, kept) if len(aliased) else data
    solution = solve(unpenalised(smaller), Stopping(1e-12, 1000))
    whole = unpenalised(data)
    spread = np.eye(whole.size)[:, whole.coordinates_of(kept)]
    if solution.separation is None:
        found = _regular(smaller, solution.coefficients)
    elif (found := _at_limit(smaller, solution.coefficients, solution.separation)) is None:
        rays = [spread @ ray for ray in solution.separation.rays]
        raise ValueError(describe_separation(whole, Separation(rays, True), training))
    if found is None:
        raise ValueError(
            "The likelihood is too flat at the model's coefficients for standard errors. Check "
            "that this is the data of the fit, and look for extreme values and collinear columns."
        )
    return Maximum(
        spread @ found.coefficients,
        found.loss,
        spread @ found.covariance @ spread.T,
        tuple(aliased.tolist()),
        found.limit and Limit(*(spread @ directions for directions in found.limit)),
    )


def _at_limit(data: Rows, coefficients: Floats, separation: Separation) -> Maximum | None:
    """The estimate from the rows that are not separated, or None if they determine nothing."""
    rest, free = data.transformed(margins.limiting_model, separation.rays), _identified(data)
    if not (rest.reduce(margins.count_pairs) and separation.is_rest_converged):
        return None
    _, gradient, hessian = rest.reduce(sums.derivatives, coefficients)
    sizes = np.sqrt(np.diag(data.reduce(sums.gram))).repeat(data.family.n_outputs)
    is_blank = np.diag(hessian) < 1e-20 * sizes**2  # these entries are only rounding error
    hessian[is_blank] = hessian[:, is_blank] = 0
    information = Information(hessian[np.ix_(free, free)])
    null = np.zeros((len(hessian), np.count_nonzero(information.is_dependent)))
    null[free], free = information.null_basis(), free[~information.is_dependent]
    null /= np.abs(null * sizes[:, None]).max(axis=0)
    covariance = np.zeros_like(hessian)
    covariance[np.ix_(free, free)] = Information(hessian[np.ix_(free, free)]).inverse
    coefficients = coefficients - covariance @ gradient
    limit = Limit(np.transpose(separation.rays), null)
    return Maximum(coefficients, data.reduce(sums.loss, coefficients), covariance, (), limit)
