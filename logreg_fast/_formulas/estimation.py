"""From a sample and its model matrix to a summary."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from .._diagnosis import explaining_overflow
from .._firth import FirthLogisticRegression, solve_firth
from .._inference import validity
from .._inference.aliasing import Aliasing
from .._inference.firth import summarise_firth
from .._inference.summarise import Request, summarise, term_names
from .._inference.summary import Summary
from .._inference.weighting import Weighting, read_weighting
from .._inputs.encoding import Encoding
from .._inputs.training_set import TrainingSet, read_training_set
from .._logistic import LogisticRegression
from .._parallel.threads import Threads
from .._problem.design import Design
from .._problem.objective import unpenalised
from .._problem.observations import Observations
from .._problem.storage import Features
from .._solvers.solution import Stopping
from .._solvers.solver import solve
from .._typing import Array, Floats, Indices
from .fit import Fit
from .matrix import ModelMatrix
from .sample import Sample


class Options(NamedTuple):
    event: Any
    reference: Any
    weight_type: str
    cov: str
    firth: bool
    profile: Any  # the terms of Firth's regression to profile; None for all
    level: float
    threads: Threads


def compact(
    X: Features, options: Options, rows: Indices | None = None, columns: Indices | None = None
) -> Features:
    """Copy some rows or columns. Evaluating the formula again would change `x - x.mean()`."""
    design = Design(X, None, False, options.threads, rows)
    copy: Features = design.take_columns(np.arange(X.shape[1]) if columns is None else columns).X
    return copy


def read_problem(
    X: Features, sample: Sample, has_intercept: bool, options: Options, offset: Any = None
) -> tuple[TrainingSet, Weighting]:
    weights, trials = sample.numbers.get("weights"), sample.numbers.get("trials")
    training = read_training_set(
        X,
        sample.y,
        weights,
        offset=sample.numbers.get("offset") if offset is None else offset,
        trials=trials,
        penalised=False,
        fit_intercept=has_intercept,
        threads=options.threads,
    )
    if training.present is not None:
        raise ValueError("A class has no weight, so its log-odds are infinite. Leave out its rows.")
    is_robust = bool(sample.clusters) or options.cov not in ("model", "quasi")
    return training, read_weighting(
        options.weight_type, training.data, weights is not None, is_robust
    )


def named(training: TrainingSet, names: list[str], classes: Array) -> TrainingSet:
    return replace(training, classes=classes, encoding=Encoding(names, {}, {}, True))


def fit_without_fixed_effects(
    matrix: ModelMatrix, sample: Sample, X: Features, classes: Array, options: Options
) -> Fit:
    if not (matrix.width or matrix.formula.has_intercept):
        raise ValueError("The formula has no term to estimate.")
    training, weighting = read_problem(
        X, sample, matrix.formula.has_intercept and matrix.width > 0, options
    )
    training = named(training, matrix.names or ["intercept"], classes)
    with explaining_overflow(training):
        if len(aliased := validity.aliased_columns(training)):
            X = compact(X, options, columns=np.delete(np.arange(matrix.width), aliased))
            found = fit_without_fixed_effects(matrix.without(aliased), sample, X, classes, options)
            return replace(found, aliasing=Aliasing.of(training, aliased))
        summary = summary_of(training, None, weighting, matrix, sample, options)
    coefficients = summary._estimate.coefficients.copy()
    if training.offset_centre is not None:
        coefficients[-1:] += training.offset_centre
    data = weighting.applied_to(training.data)
    assert isinstance(data, Observations)
    summary = replace(summary, has_intercept=matrix.formula.has_intercept)
    return Fit(matrix, sample, X, data, coefficients, summary, [])


def summary_of(
    training: TrainingSet,
    start: Floats | None,
    weighting: Weighting,
    matrix: ModelMatrix,
    sample: Sample,
    options: Options,
) -> Summary:
    objective, request = unpenalised(training.data), Request(options.level, 0, (), weighting)
    validity.require_few_coefficients(objective.size)
    has_intercept = training.data.design.has_intercept
    model: LogisticRegression | FirthLogisticRegression
    if options.firth:
        model = FirthLogisticRegression(fit_intercept=has_intercept)
        solution, n_maxima = solve_firth(training, Stopping(1e-12, 1000))
    else:
        model = LogisticRegression(C=np.inf, fit_intercept=has_intercept)
        solution = solve(objective, Stopping(1e-10, 1000 * (start is None)), start)
    coef, intercept = training.to_model(solution.coefficients)
    model._replace_fit({"coef_": coef, "intercept_": intercept} | training.attributes())
    if options.firth:
        names = term_names(training)
        profiled = np.isin(
            names, names if options.profile is None else matrix.names_of(options.profile)
        )
        return summarise_firth(model, training, request, profiled, n_maxima)
    clusters = np.transpose(sample.clusters).squeeze() if sample.clusters else None
    return summarise(model, training, objective.penalty, request, options.cov, clusters)
