"""The summary of Firth's regression."""

import math
from collections.abc import Iterable
from dataclasses import replace
from operator import methodcaller

import numpy as np

from .._classifier import LinearClassifier
from .._diagnosis import explaining_overflow
from .._inputs.columns import listed
from .._inputs.training_set import TrainingSet
from .._problem.observations import Observations
from .._solvers.firth import FirthObjective, FirthPoint, descend
from .._solvers.firth_search import is_lower, local_minima
from .._solvers.solution import Stopping
from .._typing import Array, Floats
from ..exceptions import ConvergenceWarning, warn
from . import sums, validity
from .distributions import critical_value, two_sided_p
from .likelihood import Maximum
from .null_model import find_constant
from .profile import Profile
from .summarise import Request, tabulate, term_names, uncentring
from .summary import Summary


def profiled_terms(method: object, terms: object, training: TrainingSet) -> Array:
    """For each row of the table, whether it comes from the profile."""
    if method not in ("profile", "wald"):
        raise ValueError(f"method must be 'profile' or 'wald', not {method!r}.")
    names = term_names(training)
    if terms is None:
        return np.full(len(names), method == "profile")
    if method == "wald":
        raise ValueError("terms chooses what to profile, and method='wald' profiles nothing.")
    is_collection = isinstance(terms, Iterable) and not isinstance(terms, str)
    wanted = list(map(str, terms if is_collection else [terms]))  # type: ignore[call-overload]
    sources = training.encoding.sources if training.encoding else names
    sources = names[: len(names) - len(sources)] + sources
    if not wanted or not set(wanted) <= {*names, *sources}:
        unknown = [name for name in wanted if name not in names + sources]
        raise ValueError(
            f"terms must name columns of X or rows of the table ({listed(map(repr, names))}), "
            f"but has {listed(map(repr, unknown)) or 'none'}."
        )
    is_wanted: Array = np.isin(names, wanted) | np.isin(sources, wanted)
    return is_wanted


def summarise_firth(
    model: LinearClassifier, training: TrainingSet, request: Request, profiled: Array, n_maxima: int
) -> Summary:
    """`n_maxima` is the number of maxima that the fit found, or 0 if it did not search."""
    if request.weighting.is_sampling:
        raise ValueError(
            "Firth's regression has no standard errors for sampling weights, which is what "
            "fractional weights are taken for. Use LogisticRegression(C=np.inf), or pass "
            "weight_type='frequency' if the weights count observations."
        )
    assert isinstance(training.data, Observations)
    with explaining_overflow(training):
        validity.require_full_rank(training)
        objective = FirthObjective(training.data)
        fitted = _fitted_point(objective, model, training)
        minima = [fitted] if n_maxima else local_minima(objective, fitted)
        best = minima[0]
        while True:  # a profile may come upon a maximum that the search missed
            profile = Profile(objective, best)
            summary = _with_profile(model, training, request, profile, profiled)
            if profile.lowest is best:
                break
            best = polished(objective, profile.lowest)
    if is_lower(best, fitted):
        warn(
            ConvergenceWarning,
            "The penalised likelihood has a higher maximum than the model's. The summary is that "
            "of the higher one, so its coefficients differ from the model's.",
        )
    has_several = max(n_maxima, len(minima)) > 1 or best is not fitted
    return replace(summary, may_have_several_maxima=has_several)


def _with_profile(
    model: LinearClassifier,
    training: TrainingSet,
    request: Request,
    profile: Profile,
    profiled: Array,
) -> Summary:
    """Wald's table, with the test against the null model and the chosen rows from the profile."""
    best, constant = profile.best, find_constant(training.data)
    loss = training.data.reduce(sums.loss, best.coefficients)
    maximum = Maximum(best.coefficients, loss, best.covariance)
    summary = tabulate(model, training, maximum, constant, request)
    slopes: Floats = constant.slopes() if constant else np.eye(len(best.coefficients))
    z, p_value, conf_int = critical_value(request.level), summary.p_value, summary.conf_int
    contrasts = uncentring(training)[profiled] * (-1 if request.base else 1)
    questions = [methodcaller("likelihood_ratio", slopes, np.zeros(len(slopes)))]
    for contrast, coef in zip(contrasts, summary.coef[profiled], strict=True):
        at_zero = np.array([contrast @ best.coefficients - coef])
        questions.append(methodcaller("likelihood_ratio", contrast[None], at_zero))
        questions += [methodcaller("interval_end", contrast, end) for end in (-z, z)]
    statistic, *answers = profile.answers(questions)
    ratios, below, above = np.reshape(answers, (-1, 3)).T
    p_value[profiled] = two_sided_p(np.sqrt(ratios))
    conf_int[profiled] = summary.coef[profiled, None] + np.column_stack([-below, above])
    return replace(
        summary,
        is_firth=True,
        method="profile" if profiled.any() else "wald",
        lr_statistic=statistic,
        _profiled=profiled,
    )


def _fitted_point(
    objective: FirthObjective, model: LinearClassifier, training: TrainingSet
) -> FirthPoint:
    start = objective.evaluate(training.from_model(model._dense_coef(), model.intercept_))
    if start.value == math.inf:
        validity.refuse_other_data()
    point = polished(objective, start)
    if start.value - point.value > 25 * validity.allowed_gap(model) * point.value:
        validity.refuse_other_data()  # the margin is wide, since Firth's `gap_` is an estimate
    return point


def polished(objective: FirthObjective, start: FirthPoint) -> FirthPoint:
    point = descend(objective, start.coefficients, Stopping(1e-19, 1000))[0]
    assert isinstance(point, FirthPoint)
    return point
