"""From a fitted model and its training set to a summary."""

import copy
import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .._classifier import LinearClassifier
from .._diagnosis import explaining_overflow
from .._inputs.training_set import TrainingSet
from .._problem.penalty import Penalty
from .._problem.rows import Rows
from .._typing import ArrayLike, Floats
from . import sums, validity
from .aliasing import Aliasing
from .covariance import estimate_covariance, read_covariance_type
from .declared import boolean_columns, reference_class
from .distributions import critical_value
from .estimate import Estimate
from .estimate_table import wald
from .goodness import goodness
from .likelihood import Limit, Maximum, polish
from .null_model import Constant, find_constant, null_loss
from .summary import Summary
from .weighting import Weighting


class Request(NamedTuple):
    """What every summary takes from its arguments, besides the training set."""

    level: float
    base: int  # the position of the reference among the classes
    booleans: tuple[int, ...]  # columns
    weighting: Weighting


def read_request(
    X: ArrayLike,
    y: ArrayLike,
    training: TrainingSet,
    level: float,
    reference: object,
    weighting: Weighting,
) -> Request:
    critical_value(level)
    base = reference_class(reference, y, training.classes)
    return Request(level, base, boolean_columns(X, training.encoding), weighting)


def summarise(
    model: LinearClassifier,
    training: TrainingSet,
    penalty: Penalty,
    request: Request,
    cov: str,
    clusters: ArrayLike | None,
) -> Summary:
    """The summary of a maximum-likelihood fit. `penalty` may hold bounds."""
    cov_type = read_covariance_type(cov, clusters, training.data, request.weighting)
    start = training.from_model(model._dense_coef(), model.intercept_)
    validity.require_inside_bounds(training, penalty, start)
    with explaining_overflow(training):
        data = request.weighting.applied_to(training.data)
        training = replace(training, data=data)
        maximum = polish(training, start, validity.allowed_gap(model))
        robust = maximum._replace(
            covariance=estimate_covariance(data, maximum, cov_type, request.weighting)
        )
        summary = tabulate(model, training, robust, find_constant(data), request, cov == "quasi")
    return replace(summary, cov=str(cov_type), n_clusters=cov_type.n_clusters or None)


def term_names(training: TrainingSet) -> list[str]:
    names = training.names or [f"x{column}" for column in range(training.n_columns)]
    return ["intercept"] * training.data.design.has_intercept + names


def uncentring(training: TrainingSet) -> Floats:
    """The matrix that takes the solvers' terms to the user's, with the intercept first."""
    design = training.data.design
    matrix = np.eye(design.n_terms, k=-design.has_intercept)
    if design.has_intercept:
        matrix[0, -1] = 1
    if training.centre is not None:
        matrix[0, :-1] = -training.centre
    return matrix


def tabulate(
    model: LinearClassifier,
    training: TrainingSet,
    maximum: Maximum,
    constant: Constant | None,
    request: Request,
    is_quasi: bool = False,
) -> Summary:
    """The summary with Wald tests, for the log-odds against the reference class."""
    data, design = training.data, training.data.design
    level, base, booleans, weighting = request
    table = maximum.coefficients.reshape(design.n_terms, -1).copy()
    if training.offset_centre is not None:
        table[-1] -= training.offset_centre
    each_class = data.family.class_logits(np.eye(data.family.n_outputs)).T
    others = [k for k in range(len(each_class)) if k != base]
    contrasts = each_class[others] - each_class[base]
    # A row for each class and term of the table; a column for each term and output of the solvers.
    transform = np.einsum("ck,ij->cijk", contrasts, uncentring(training)).reshape(-1, table.size)
    names = np.array(term_names(training), object)
    terms = np.setdiff1d(np.arange(len(names)), np.add(maximum.aliased, design.has_intercept))
    transform = transform.reshape(len(others), len(names), -1)[:, terms].reshape(-1, table.size)
    shape = (-1,) if len(contrasts) == 1 else (len(contrasts), -1)
    coef = (transform @ table.ravel()).reshape(shape)
    pearson, saturated, log_coefficients = data.reduce(goodness, maximum.coefficients)
    df_resid = weighting.n_obs * len(others) - coef.size
    if is_quasi:
        if not (df_resid > 0 and pearson > 0):
            raise ValueError("cov='quasi' needs more observations than coefficients.")
        maximum = maximum._replace(covariance=maximum.covariance * pearson / df_resid)
    covariance = transform @ maximum.covariance @ transform.T

    if maximum.limit is not None:
        _mark_infinite(coef.reshape(-1), covariance, transform, maximum.limit, data)

    null = null_loss(data, constant is not None)
    in_place_of_intercept = constant.terms if constant and not design.has_intercept else []
    return Summary(
        names=names[terms],
        aliased=tuple(np.delete(names, terms)),
        _terms=terms,
        classes=training.classes[others],
        reference=training.classes.tolist()[base],
        coef=coef,
        covariance=(covariance + covariance.T) / 2,
        **wald(
            coef,
            np.sqrt(np.diag(covariance)).reshape(shape),
            level,
            df_resid if is_quasi else math.inf,
        ),
        has_intercept=design.has_intercept,
        cov="model",
        method="wald",
        is_firth=False,
        n_obs=weighting.n_obs,
        weight_type=weighting.kind,
        log_likelihood=log_coefficients - maximum.loss,
        null_log_likelihood=log_coefficients - null,
        pearson_chi2=pearson,
        df_resid=df_resid,
        _saturated=log_coefficients - saturated,
        lr_statistic=math.nan if weighting.is_sampling else max(0.0, 2 * (null - maximum.loss)),
        _constant_columns=tuple(np.flatnonzero(np.isin(terms, in_place_of_intercept)).tolist()),
        _estimate=Estimate(
            copy.copy(model),
            training.centre,
            design.has_intercept,
            table.ravel(),
            maximum.covariance,
            booleans,
            maximum.limit and maximum.limit.undetermined,
            transform,
            Aliasing.of(training, np.array(maximum.aliased)) if maximum.aliased else None,
        ),
    )


def _mark_infinite(
    coef: Floats, covariance: Floats, transform: Floats, limit: Limit, data: Rows
) -> None:
    """Set each coefficient that only separated rows determine to infinity or NaN, in place.

    Its sign comes from the first ray that changes it. If none does, it is NaN.
    """
    sizes = np.sqrt(np.diag(data.reduce(sums.gram))).repeat(data.family.n_outputs)
    sizes[sizes == 0] = np.inf
    noise = 1e-6 * np.abs(transform) @ (1 / sizes)
    is_lost = (np.abs(transform @ limit.undetermined) > noise[:, None]).any(axis=1)
    coef[is_lost] = covariance[is_lost] = covariance[:, is_lost] = np.nan
    for ray in limit.rays.T[::-1]:
        moves = transform @ ray / np.abs(ray * np.nan_to_num(sizes, posinf=0)).max()
        is_moved = is_lost & (np.abs(moves) > noise)
        coef[is_moved] = np.inf * moves[is_moved]
