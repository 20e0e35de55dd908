"""The entry point."""

from __future__ import annotations

import sys
from collections import ChainMap

import numpy as np

from .._annotations import Label, Names
from .._inference.distributions import critical_value
from .._inputs import settings
from .._parallel.threads import Threads
from .._typing import ArrayLike
from .fit import Options, fit
from .formula import parse, require_no_outside_columns
from .result import LogitResult
from .sample import cluster_ways, read_sample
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
        It can run any Python code, so do not take it from a stranger.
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
        Rows with the same label may depend on each other. Two cluster in two ways.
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
    found = fit(parsed, read_sample(parsed, source, numbers, clusters), source.n_rows, options)
    return LogitResult(
        **vars(found.summary),
        formula=formula,
        index=source.index[found.sample.rows],
        n_dropped=source.n_rows - len(found.sample.rows),
        _fit=found,
        _sources={k: v for k, v in numbers.items() if np.isscalar(v)},
    )
