"""From a fitted model and its training set to a summary."""

import copy
import math
from dataclasses import replace
from typing import Any

import numpy as np

from .._classifier import LinearClassifier
from .._diagnosis import explaining_overflow
from .._inputs.training_set import TrainingSet
from .._problem.observations import Observations
from .._problem.penalty import Penalty
from .._solvers.firth import FirthObjective, FirthPoint, descend
from .._solvers.newton import Stopping
from .._typing import ArrayLike, Floats
from . import validity
from .covariance import estimate_covariance, read_recipe
from .distributions import critical_value, two_sided_p
from .estimate import Estimate
from .likelihood import Maximum, null_loss, polish
from .profile import Profile
from .summary import Summary, wald


def summarise(
    model: LinearClassifier,
    training: TrainingSet,
    penalty: Penalty,
    cov: str,
    clusters: ArrayLike | None,
    level: float,
    reference: Any,
) -> Summary:
    """The summary of a maximum-likelihood fit. `penalty` may hold bounds."""
    critical_value(level)
    recipe = read_recipe(cov, clusters, training.data)
    classes = training.classes.tolist()
    if reference is not None and reference not in classes:
        raise ValueError(f"reference must be one of the classes {classes}, not {reference!r}.")
    start = training.from_model(model._dense_coef(), model.intercept_)
    validity.require_inside_bounds(training, penalty, start)
    with explaining_overflow(training):
        maximum = polish(training, start, validity.allowed_gap(model))
        robust = maximum._replace(covariance=estimate_covariance(training.data, maximum, recipe))
        base = 0 if reference is None else classes.index(reference)
        summary = _tabulate(model, training, robust, level, base)
        return replace(summary, cov=str(recipe), n_clusters=recipe.n_clusters or None)


def summarise_firth(
    model: LinearClassifier, training: TrainingSet, level: float, method: str
) -> Summary:
    z = critical_value(level)
    if method not in ("profile", "wald"):
        raise ValueError(f"method must be 'profile' or 'wald', not {method!r}.")
    assert isinstance(training.data, Observations)
    with explaining_overflow(training):
        objective = FirthObjective(training.data, validity.require_full_rank(training))
        best = _polish_firth(objective, model, training)
        maximum = Maximum(best.coefficients, best.loss, best.covariance)
        summary = _tabulate(model, training, maximum, level, 0)
        slopes = np.eye(objective.size)[: training.data.design.n_columns]
        profile = Profile(objective, best)
        statistic = profile.likelihood_ratio(slopes, np.zeros(len(slopes)))
        summary = replace(summary, is_firth=True, method=method, lr_statistic=statistic)
        if method == "wald":
            return summary
        statistics, margins = [], []
        for contrast, coef in zip(_uncentring(training), summary.coef, strict=True):
            at_zero = np.array([contrast @ best.coefficients - coef])
            statistics.append(profile.likelihood_ratio(contrast[None], at_zero))
            below, above = (profile.interval_end(contrast, end) for end in (-z, z))
            margins.append((-below, above))
    conf_int = summary.coef[:, None] + np.array(margins)
    return replace(
        summary,
        p_value=two_sided_p(np.sqrt(statistics)),
        conf_int=conf_int,
        may_have_several_maxima=profile.is_in_doubt,
    )


def _polish_firth(
    objective: FirthObjective, model: LinearClassifier, training: TrainingSet
) -> FirthPoint:
    start = objective.evaluate(training.from_model(model._dense_coef(), model.intercept_))
    if start.value == math.inf:
        validity.refuse_other_data()
    best = descend(objective, start, Stopping(1e-19, 1000)).point
    if start.value - best.value > 25 * validity.allowed_gap(model) * best.value:
        validity.refuse_other_data()  # with room to spare, since `gap_` is no bound here
    assert isinstance(best, FirthPoint)
    return best


def _uncentring(training: TrainingSet) -> Floats:
    """The matrix that takes the solvers' terms to the user's, with the intercept first."""
    design = training.data.design
    matrix = np.eye(design.n_terms, k=-design.has_intercept)
    if design.has_intercept:
        matrix[0, -1] = 1
    if training.centre is not None:
        matrix[0, :-1] = -training.centre
    return matrix


def _tabulate(
    model: LinearClassifier, training: TrainingSet, maximum: Maximum, level: float, base: int
) -> Summary:
    """Wald's table of the log-odds against class number `base`."""
    data, design = training.data, training.data.design
    table = maximum.coefficients.reshape(design.n_terms, -1).copy()
    if training.offset_centre is not None:
        table[-1] -= training.offset_centre
    each_class = np.eye(len(training.classes))[:, -data.loss.n_outputs :]
    others = [k for k in range(len(each_class)) if k != base]
    contrasts = each_class[others] - each_class[base]
    # A row for each class and term of the table; a column for each term and output of the solvers.
    transform = np.einsum("ck,ij->cijk", contrasts, _uncentring(training)).reshape(-1, table.size)
    shape = (-1,) if len(contrasts) == 1 else (len(contrasts), -1)
    coef = (transform @ table.ravel()).reshape(shape)
    covariance = transform @ maximum.covariance @ transform.T

    names = training.names or [f"x{column}" for column in range(design.n_columns)]
    null = null_loss(data)
    return Summary(
        names=np.array(["intercept"] * design.has_intercept + names, object),
        classes=training.classes[others],
        reference=training.classes.tolist()[base],
        coef=coef,
        covariance=(covariance + covariance.T) / 2,
        **wald(coef, np.sqrt(np.diag(covariance)).reshape(shape), level),
        has_intercept=design.has_intercept,
        cov="model",
        method="wald",
        is_firth=False,
        n_obs=data.total_weight,
        log_likelihood=-maximum.loss,
        null_log_likelihood=-null,
        lr_statistic=max(0.0, 2 * (null - maximum.loss)),
        _estimate=Estimate(
            copy.copy(model),
            training.centre,
            design.has_intercept,
            table.ravel(),
            maximum.covariance,
        ),
    )
