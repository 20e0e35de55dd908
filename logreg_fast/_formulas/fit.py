"""From a sample to its summary, and what a result keeps of the fit."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from .._caching import cached_property
from .._diagnosis import explaining_overflow, warn_unless_converged
from .._explanations import as_dense_matrix, require_room
from .._firth import FirthLogisticRegression, solve_firth
from .._inference import sums, validity
from .._inference.estimate import Estimate, NewRows
from .._inference.firth import summarise_firth
from .._inference.likelihood import unpenalised
from .._inference.null_model import null_loss
from .._inference.summarise import Request, summarise, term_names
from .._inference.summary import Summary
from .._inference.weighting import Weighting, read_weighting
from .._inputs.encoding import Encoding
from .._inputs.training_set import TrainingSet, read_training_set
from .._logistic import LogisticRegression
from .._parallel.threads import Threads
from .._problem.design import Design
from .._problem.observations import Observations
from .._problem.squares import symmetric
from .._problem.storage import Features, Split
from .._solvers.information import Information
from .._solvers.solution import Stopping
from .._solvers.solver import solve
from .._typing import Array, Floats, Indices
from . import fixed_effects
from .formula import Formula
from .matrix import ModelMatrix
from .sample import Sample, with_classes
from .variables import Variables

_SHORT_GROUP = 20  # rows. The bias of the slopes is about 1 / T for groups of T
_ABSORBED = 1e-13  # of a column's squared spread, that is left if the groups determine it


class Options(NamedTuple):
    event: Any
    reference: Any
    weight_type: str
    cov: str
    firth: bool
    profile: Any  # the terms of Firth's regression to profile; None for all
    level: float
    threads: Threads


@dataclass(frozen=True)
class Fit:
    matrix: ModelMatrix
    sample: Sample
    X: Features
    data: Observations  # as the solvers have it, with any fixed effects after the other columns
    coefficients: Floats  # for `data`
    summary: Summary
    notes: list[str]
    centre: Floats | float = 0  # of the columns beside fixed effects

    @property
    def estimate(self) -> Estimate:
        return self.summary._estimate

    @property
    def dispersion(self) -> float:
        summary = self.summary
        return summary.pearson_chi2 / summary.df_resid if summary.cov == "quasi" else 1

    def rows_of(self, variables: Variables, offsets: Floats | None) -> NewRows:
        """For the estimate. Fixed effects must be among the offsets."""
        is_own = variables is self.sample.variables
        if not is_own and (name := self._column_that_needs_all_rows):
            raise ValueError(
                f"{name} depends on the other rows, so it has no value for new ones. Use center() "
                "or scale(), or make it a column of data."
            )
        X = self.X if is_own else self.matrix.of(variables)
        if self.sample.groups:  # to be centred, as the columns beside the fixed effects were
            X = as_dense_matrix(X) - self.centre
        design = Design(X, None, self.estimate.has_intercept, self.data.threads)
        return NewRows(design, self.estimate.centre, None if offsets is None else offsets[:, None])

    def require(self, what: str, *, two_classes: bool = False, no_groups: bool = False) -> None:
        if two_classes and self.data.family.n_outputs > 1:
            raise ValueError(f"{what} is for a response with two classes.")
        if no_groups and self.sample.groups:
            raise ValueError(
                f"{what} needs the errors of the fixed effects, which are not computed. If they "
                "have few levels, write them before the bar, as C(group)."
            )

    @cached_property
    def _column_that_needs_all_rows(self) -> str | None:
        """formulaic remembers the statistics of its own transforms, but not those of others."""
        if self.matrix.spec is None or not self.matrix.width:
            return None
        rows = np.linspace(0, len(self.sample.rows) - 2, 5).astype(np.int64)
        again = as_dense_matrix(self.matrix.of(self.sample.variables.take(rows)))
        agrees = np.isclose(again, as_dense_matrix(self.X, rows), 1e-9, 1e-12).all(axis=0)
        return None if agrees.all() else self.matrix.names[agrees.argmin()]


def fit(formula: Formula, sample: Sample, n_given: int, options: Options) -> Fit:
    matrix, X = ModelMatrix.learn(formula, sample.variables)
    if len(kept := _rows_with_values(X, matrix, sample)) < len(sample.rows):
        sample, X = sample.take(kept), _compact(X, options, rows=kept)
    notes = [f"Formula: {formula.text}"]
    if n_missing := n_given - len(sample.rows):
        notes.append(f"Dropped {n_missing:,} of {n_given:,} rows for missing values")
    sample, classes = with_classes(sample, options.event, options.reference)
    if len(classes) > 2 and (options.firth or sample.groups or "offset" in sample.numbers):
        raise ValueError(f"firth, offset and fixed effects need two classes, not {len(classes)}.")
    method = _with_fixed_effects if sample.groups else _without_fixed_effects
    found = method(matrix, sample, X, classes, options)
    aliased = [name for name in matrix.names if name not in set(found.matrix.names)]
    aliased += [part.term.name for part in matrix.parts if not part.names]  # it has one level
    summary = replace(found.summary, aliased=tuple(aliased))
    return replace(found, summary=summary, notes=notes + found.notes)


def _rows_with_values(X: Features, matrix: ModelMatrix, sample: Sample) -> Indices:
    """A transform's NaN, as of the log of a negative number, is a missing value too."""
    dense, columns = (X.dense, X.dense_columns) if isinstance(X, Split) else (X, range(X.shape[1]))
    assert isinstance(dense, np.ndarray)
    if np.isfinite(dense).all():
        return np.arange(len(dense))
    for row, j in np.argwhere(np.isinf(dense))[:1]:
        raise ValueError(f"{matrix.names[columns[j]]} is infinite in row {sample.rows[row]}.")
    for j in np.flatnonzero(np.isnan(dense).all(axis=0)):
        raise ValueError(f"{matrix.names[columns[j]]} is NaN in every row.")
    return np.flatnonzero(~np.isnan(dense).any(axis=1))


def _compact(
    X: Features, options: Options, rows: Indices | None = None, columns: Indices | None = None
) -> Features:
    """A copy. To evaluate the formula again would move a term that depends on the other rows."""
    design = Design(X, None, False, options.threads, rows)
    copy: Features = design.take_columns(np.arange(X.shape[1]) if columns is None else columns).X
    return copy


def _read(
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


def _named(training: TrainingSet, names: list[str], classes: Array) -> TrainingSet:
    return replace(training, classes=classes, encoding=Encoding(names, {}, {}, True))


def _without_fixed_effects(
    matrix: ModelMatrix, sample: Sample, X: Features, classes: Array, options: Options
) -> Fit:
    if not (matrix.width or matrix.formula.has_intercept):
        raise ValueError("The formula has no term to estimate.")
    training, weighting = _read(
        X, sample, matrix.formula.has_intercept and matrix.width > 0, options
    )
    training = _named(training, matrix.names or ["intercept"], classes)
    with explaining_overflow(training):
        if len(aliased := validity.aliased_columns(training)):
            kept, matrix = np.delete(np.arange(matrix.width), aliased), matrix.without(aliased)
            X = _compact(X, options, columns=kept)
            return _without_fixed_effects(matrix, sample, X, classes, options)
        summary = _summarise(training, None, weighting, matrix, sample, options)
    coefficients = summary._estimate.coefficients.copy()
    if training.offset_centre is not None:
        coefficients[-1:] += training.offset_centre
    data = weighting.applied_to(training.data)
    assert isinstance(data, Observations)
    summary = replace(summary, has_intercept=matrix.formula.has_intercept)
    return Fit(matrix, sample, X, data, coefficients, summary, [])


def _summarise(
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
        solution = solve(objective, Stopping(1e-10, 1000), start)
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


def _with_fixed_effects(
    matrix: ModelMatrix, sample: Sample, X: Features, classes: Array, options: Options
) -> Fit:
    if options.firth or options.cov not in ("model", "HC0", "cluster"):
        raise ValueError(
            "With fixed effects, cov must be 'model', 'HC0' or 'cluster', without firth."
        )
    whole, (sample, n_dropped) = sample, fixed_effects.with_both_outcomes(sample)
    require_room((len(sample.rows), 4 * matrix.width), "Move large factors behind the bar.")
    dense = as_dense_matrix(X, np.searchsorted(whole.rows, sample.rows))[:, : matrix.width]
    while True:
        if not matrix.width:
            raise ValueError(
                "No term before the bar varies within the groups of the fixed effects."
            )
        centred = dense - (centre := dense.mean(axis=0))
        full, weighting = _read(
            fixed_effects.with_groups(centred, sample.groups), sample, False, options
        )
        data, stopping = weighting.applied_to(full.data), Stopping(1e-12, 1000)
        assert isinstance(data, Observations)
        with explaining_overflow(full):
            solution = solve(unpenalised(data), stopping)
        if solution.separation is not None:
            _refuse_separation(solution.separation.rays, centred, matrix.names)
        weights = data.row_weights * data.evaluate(solution.coefficients)[2][:, 0]
        within = fixed_effects.residualised(centred, sample.groups, weights, options.threads)
        if not len(aliased := _absorbed_columns(within, centred, weights, options.threads)):
            break
        matrix, dense = matrix.without(aliased), np.delete(dense, aliased, axis=1)
    warn_unless_converged(unpenalised(data), solution, stopping, full)

    slopes = solution.coefficients[: matrix.width]
    offset = data.logits(solution.coefficients)[:, 0] - np.einsum("ij,j->i", within, slopes)
    training = _named(_read(within, sample, False, options, offset)[0], matrix.names, classes)
    summary, n_absorbed = (
        _summarise(training, slopes, weighting, matrix, sample, options),
        data.design.n_terms - matrix.width,
    )
    gain = null_loss(data, True) - data.reduce(sums.loss, solution.coefficients)
    summary = replace(
        summary,
        null_log_likelihood=summary.log_likelihood - gain,
        lr_statistic=np.nan if weighting.is_sampling else 2 * gain,
        df_resid=summary.df_resid - n_absorbed,
        _n_absorbed=n_absorbed,
    )
    notes = _notes_on_groups(matrix.formula, sample, n_dropped, len(whole.rows))
    return Fit(matrix, sample, dense, data, solution.coefficients, summary, notes, centre)


def _absorbed_columns(
    within: Floats, centred: Floats, weights: Floats, threads: Threads
) -> Indices:
    gram = symmetric(Design(within, None, False, threads).gram(weights))
    is_lost = np.diag(gram) <= _ABSORBED * np.einsum("i,ij,ij->j", weights, centred, centred)
    gram[is_lost] = gram[:, is_lost] = 0
    return np.flatnonzero(Information(gram).is_dependent)


def _refuse_separation(rays: list[Floats], centred: Floats, names: list[str]) -> None:
    moves = np.abs(rays).max(axis=0)
    sizes = moves[: len(names)] * np.abs(centred).max(axis=0)
    named = [
        repr(name) for name, size in zip(names, sizes, strict=True) if size > 1e-6 * moves.max()
    ]
    raise ValueError(
        f"The classes are separated by {', '.join(named) or 'the fixed effects'}, so some "
        "estimates are infinite. Drop a term, or the rows of a level that has only one outcome."
    )


def _notes_on_groups(
    formula: Formula, sample: Sample, dropped: list[int], n_rows: int
) -> list[str]:
    names, sizes = (
        [term.name for term in formula.absorbed],
        [len(g.categories) for g in sample.groups],
    )
    notes = ["Fixed effects: " + ", ".join(map("{} ({:,} groups)".format, names, sizes))]
    if any(dropped):
        counts = ", ".join(f"{n:,} of {name}" for name, n in zip(names, dropped, strict=True) if n)
        notes.append(
            f"Dropped groups with one outcome: {counts}; {n_rows - len(sample.rows):,} rows"
        )
    length = np.sum(sample.numbers.get("trials", len(sample.rows))) / max(sizes)
    if length < _SHORT_GROUP:
        notes.append(
            f"Caution: with groups of {length:.1f} observations, the estimates are biased away "
            f"from zero, by roughly {1 / max(length - 1, 1):.0%}"
        )
    return notes
