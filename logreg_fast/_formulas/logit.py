"""`logit`, which fits a formula."""

from __future__ import annotations

import sys
from collections import ChainMap
from dataclasses import replace

import numpy as np

from .._annotations import Label, Names
from .._inference.distributions import critical_value
from .._inputs import settings
from .._parallel.threads import Threads
from .._problem.storage import Features, Split
from .._typing import ArrayLike, Indices
from .absorption import fit_with_fixed_effects
from .estimation import Options, compact, fit_without_fixed_effects
from .fit import Fit
from .formula import Formula, parse, require_no_outside_columns
from .matrix import ModelMatrix
from .result import LogitResult
from .sample import Sample, cluster_ways, read_sample, with_classes
from .variables import Source


def logit(
    formula: str,
    data: ArrayLike,
    *,
    event: Label | None = None,
    reference: Label | None = None,
    weights: ArrayLike | str | None = None,
    weight_type: str = "auto",
    trials: ArrayLike | str | None = None,
    offset: ArrayLike | str | None = None,
    cov: str = "model",
    clusters: ArrayLike | str | None = None,
    firth: bool = False,
    profile: Names | None = None,
    level: float = 0.95,
    n_jobs: int | None = None,
) -> LogitResult:
    """Fit a formula with no penalty, as R's `glm` does. It needs the package `formulaic`.

    Rows with a missing value are dropped, and so are aliased columns. See docs/formulas.md.

    Parameters
    ----------
    formula : str
        Such as `"y ~ age * sex + bs(income, df=4)"`, or `"y ~ x | firm + year"` with fixed effects.
        It can run any Python code, so never take it from an untrusted source.
    data : frame or dict
        A pandas, polars or Arrow frame, or a dict of columns.
    event : label, default=None
        The one of two classes whose probability is modelled.
    reference : label, default=None
        The class that the log-odds are against. By default it is the first, in the order that the
        response declares or else in sorted order.
    weights : str or array-like of shape (n_samples,), default=None
        A column's name, or a weight for each row.
    weight_type : {"auto", "frequency", "sampling"}, default="auto"
        What the weights mean. See docs/inference.md#weights.
    trials : str, float or array-like of shape (n_samples,), default=None
        If given, the response counts successes out of these.
    offset : str, float or array-like of shape (n_samples,), default=None
        Added to the log-odds of the event.
    cov : {"model", "HC0", "HC1", "HC2", "HC3", "cluster", "quasi"}, default="model"
        The estimate of the covariance. See docs/inference.md#covariances.
    clusters : str, array-like of shape (n_samples,), or a list of two of those, default=None
        Rows with the same label may depend on each other. A list of two gives two-way
        clustering.
    firth : bool, default=False
        Whether to fit Firth's regression, whose estimates are always finite.
    profile : str or list of str, default=None
        With `firth`, the terms whose intervals and p values come from the profile likelihood.
        None means all, and the others get Wald's.
    level : float, default=0.95
        The coverage of the intervals.
    n_jobs : int, default=None
        The threads for the fit, as in `LogisticRegression`.

    Returns
    -------
    LogitResult
        It prints as a table.

    Examples
    --------
    >>> from logreg_fast import logit
    >>> data = {"dose": [0, 1, 2, 3], "deaths": [1, 4, 9, 18]}
    >>> logit("deaths ~ dose", data, trials=20).names.tolist()
    ['intercept', 'dose']
    """
    critical_value(level)
    if settings.flag(firth, "firth") and (cov != "model" or clusters is not None):
        raise ValueError("Firth's regression takes no cov or clusters.")
    if profile is not None and not firth:
        raise ValueError(
            "profile goes with firth=True. Otherwise, call the result's profile method."
        )
    source, caller = Source(data), sys._getframe(1)
    numbers = {"weights": weights, "trials": trials, "offset": offset}
    named = [each for each in (*numbers.values(), *cluster_ways(clusters)) if isinstance(each, str)]
    parsed = parse(formula, source.names, named, ChainMap(dict(caller.f_locals), caller.f_globals))
    require_no_outside_columns(parsed, source.n_rows)
    threads = Threads(settings.thread_count(n_jobs))
    options = Options(event, reference, weight_type, cov, firth, profile, level, threads)
    found = _fit(parsed, read_sample(parsed, source, numbers, clusters), source.n_rows, options)
    return LogitResult(
        **vars(found.summary),
        formula=formula,
        index=source.index[found.sample.rows],
        n_dropped=source.n_rows - len(found.sample.rows),
        _fit=found,
        _sources={k: v for k, v in numbers.items() if np.isscalar(v)},
    )


def _fit(formula: Formula, sample: Sample, n_given: int, options: Options) -> Fit:
    matrix, X = ModelMatrix.learn(formula, sample.variables)
    if len(kept := _rows_with_values(X, matrix, sample)) < len(sample.rows):
        sample, X = sample.take(kept), compact(X, options, rows=kept)
    notes = [f"Formula: {formula.text}"]
    if n_missing := n_given - len(sample.rows):
        cause = "missing values" + " or no weight" * bool(sample.numbers.keys() - {"offset"})
        notes.append(f"Dropped {n_missing:,} of {n_given:,} rows for {cause}")
    sample, classes = with_classes(sample, options.event, options.reference)
    if len(classes) > 2 and (options.firth or sample.groups or "offset" in sample.numbers):
        raise ValueError(f"firth, offset and fixed effects need two classes, not {len(classes)}.")
    method = fit_with_fixed_effects if sample.groups else fit_without_fixed_effects
    found = method(matrix, sample, X, classes, options)
    left = set(found.matrix.names)
    aliased = [name for name in matrix.names if name not in left]
    aliased += [part.term.name for part in matrix.parts if not part.names]  # it has one level
    summary = replace(found.summary, aliased=tuple(aliased))
    return replace(found, summary=summary, notes=notes + found.notes)


def _rows_with_values(X: Features, matrix: ModelMatrix, sample: Sample) -> Indices:
    """The rows without NaN. A transform can make one, as the log of a negative number does."""
    dense, columns = (X.dense, X.dense_columns) if isinstance(X, Split) else (X, range(X.shape[1]))
    assert isinstance(dense, np.ndarray)
    if np.isfinite(dense).all():
        return np.arange(len(dense))
    for row, j in np.argwhere(np.isinf(dense))[:1]:
        raise ValueError(f"{matrix.names[columns[j]]} is infinite in row {sample.rows[row]}.")
    for j in np.flatnonzero(np.isnan(dense).all(axis=0)):
        raise ValueError(f"{matrix.names[columns[j]]} is NaN in every row.")
    return np.flatnonzero(~np.isnan(dense).any(axis=1))
