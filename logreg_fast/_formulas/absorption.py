"""The fit of a formula that has fixed effects."""

from dataclasses import replace

import numpy as np

from .._diagnosis import explaining_overflow, warn_unless_converged
from .._explanations import as_dense_matrix, require_room
from .._inference import sums
from .._inference.aliasing import Aliasing
from .._inference.null_model import null_loss
from .._parallel.threads import Threads
from .._problem import margins
from .._problem.design import Design
from .._problem.objective import unpenalised
from .._problem.observations import Observations
from .._problem.squares import symmetric
from .._problem.storage import Features
from .._solvers.information import Information
from .._solvers.solution import Stopping
from .._solvers.solver import solve
from .._typing import Array, Floats, Indices
from . import fixed_effects
from .estimation import Options, named, read_problem, summary_of
from .fit import Fit
from .formula import Formula
from .matrix import ModelMatrix
from .sample import Sample

_SHORT_GROUP = 20  # rows. The bias of the slopes is about 1 / T for groups of T
_ABSORBED = 1e-13  # a column with a smaller share of its variance within groups is aliased


def fit_with_fixed_effects(
    matrix: ModelMatrix, sample: Sample, X: Features, classes: Array, options: Options
) -> Fit:
    if options.firth or options.cov not in ("model", "HC0", "cluster"):
        raise ValueError(
            "With fixed effects, cov must be 'model', 'HC0' or 'cluster', without firth."
        )
    whole, sample = sample, fixed_effects.with_both_outcomes(sample)
    require_room((len(sample.rows), 4 * matrix.width), "Move large factors behind the bar.")
    columns, threads = np.arange(matrix.width), options.threads
    while True:
        if not matrix.width:
            raise ValueError(
                "No term before the bar varies within the groups of the fixed effects."
            )
        rows = np.searchsorted(whole.rows, sample.rows)
        dense = as_dense_matrix(X, rows)[:, columns]
        centred = dense - (centre := dense.mean(axis=0))
        full, weighting = read_problem(
            fixed_effects.with_groups(centred, sample.groups), sample, False, options
        )
        data, stopping = weighting.applied_to(full.data), Stopping(1e-12, 1000)
        assert isinstance(data, Observations)
        with explaining_overflow(full):
            solution = solve(unpenalised(data), stopping)
        if solution.separation is not None:
            _refuse_separation_by_slopes(solution.separation.rays, centred, matrix.names)
            rest = margins.limiting_model(data, solution.separation.rays).offsets
            sample = fixed_effects.with_both_outcomes(
                sample.take(np.flatnonzero(np.isfinite(np.asarray(rest))))
            )
            continue
        weights = data.row_weights * data.evaluate(solution.coefficients)[2][:, 0]
        within = fixed_effects.regress_on_groups(centred, sample.groups, weights, threads)[0]
        if not len(aliased := _absorbed_columns(within, centred, weights, threads)):
            break
        matrix, columns = matrix.without(aliased), np.delete(columns, aliased)
    warn_unless_converged(unpenalised(data), solution, stopping, full)

    slopes = solution.coefficients[: matrix.width]
    offset = data.logits(solution.coefficients)[:, 0] - np.einsum("ij,j->i", within, slopes)
    training = named(read_problem(within, sample, False, options, offset)[0], matrix.names, classes)
    summary = summary_of(training, slopes, weighting, matrix, sample, options)
    n_absorbed = fixed_effects.count_effects(sample.groups)
    gain = null_loss(data, True) - data.reduce(sums.loss, solution.coefficients)
    summary = replace(
        summary,
        null_log_likelihood=summary.log_likelihood - gain,
        lr_statistic=np.nan if weighting.is_sampling else 2 * gain,
        df_resid=summary.df_resid - n_absorbed,
        _n_absorbed=n_absorbed,
    )
    notes = _notes_on_groups(matrix.formula, sample, whole)
    fit = Fit(matrix, sample, dense, data, solution.coefficients, summary, notes, centre)
    return fit if len(columns) == X.shape[1] else _with_aliasing(fit, as_dense_matrix(X, rows))


def _with_aliasing(fit: Fit, X: Floats) -> Fit:
    """Regress the aliased columns of X on the other columns and the groups, which fit exactly."""
    is_kept, groups, threads = fit.matrix.places >= 0, fit.sample.groups, fit.data.threads
    centre, sizes = X.mean(axis=0), np.where(np.ptp(X, axis=0) > 0, X.std(axis=0), 0)
    units, ones = np.where(sizes > 0, sizes, 1), np.ones(len(X))
    within = fixed_effects.regress_on_groups((X - centre) / units, groups, ones, threads)[0]
    gram = symmetric(Design(within, None, False, threads).gram(ones))
    slopes = np.eye(len(gram))[:, ~is_kept]
    slopes[is_kept] = -Information(gram[is_kept][:, is_kept]).inverse @ gram[is_kept][:, ~is_kept]
    slopes /= units[:, None]
    aliasing = Aliasing.from_relations(np.flatnonzero(~is_kept), slopes, -centre @ slopes, sizes)
    departures = aliasing.departures(X, threads)[:, None]
    by_group = fixed_effects.regress_on_groups(departures, groups, ones, threads)[1]
    return replace(fit, aliasing=aliasing, group_departures=by_group[:, 0])


def _absorbed_columns(
    within: Floats, centred: Floats, weights: Floats, threads: Threads
) -> Indices:
    gram = symmetric(Design(within, None, False, threads).gram(weights))
    is_lost = np.diag(gram) <= _ABSORBED * np.einsum("i,ij,ij->j", weights, centred, centred)
    gram[is_lost] = gram[:, is_lost] = 0
    return np.flatnonzero(Information(gram).is_dependent)


def _refuse_separation_by_slopes(rays: list[Floats], centred: Floats, names: list[str]) -> None:
    moves = np.abs(rays).max(axis=0)
    is_moved = moves[: len(names)] * np.abs(centred).max(axis=0) > 1e-6 * moves.max()
    if is_moved.any():
        listed = ", ".join(map(repr, np.array(names, object)[is_moved]))
        raise ValueError(
            f"The classes are separated by {listed}, so some estimates are infinite. Drop a term, "
            "or the rows of a level with one outcome."
        )


def _notes_on_groups(formula: Formula, sample: Sample, whole: Sample) -> list[str]:
    names = [term.name for term in formula.absorbed]
    sizes, before = ([len(group.categories) for group in each.groups] for each in (sample, whole))
    notes = [
        "Fixed effects: " + ", ".join(map("{} ({:,} groups)".format, names, sizes, strict=True))
    ]
    if n_rows := len(whole.rows) - len(sample.rows):
        counts = map("{:,} of {}".format, np.subtract(before, sizes), names, strict=True)
        notes.append(
            f"Dropped {n_rows:,} rows that the fixed effects fit perfectly. Groups with one "
            f"outcome: {', '.join(counts)}"
        )
    length = np.sum(sample.numbers.get("trials", len(sample.rows))) / max(sizes)
    if length < _SHORT_GROUP:
        notes.append(
            f"Caution: with groups of {length:.1f} observations, the estimates are biased away "
            f"from zero, by roughly {1 / max(length - 1, 1):.0%}"
        )
    return notes
