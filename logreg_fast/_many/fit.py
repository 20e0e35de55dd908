"""`fit_many`: its options, and the one warning that speaks for all the models."""

from __future__ import annotations

import math
from collections import Counter
from typing import Any

import numpy as np

from .._inference import validity
from .._inputs import settings, spellings
from .._inputs.block import Arguments
from .._inputs.numbers import as_numbers, require
from .._inputs.penalties import exempt_columns, read_penalty
from .._inputs.preparation import Preparation
from .._inputs.training_set import TrainingSet
from .._logistic import LogisticRegression
from .._parallel.tasks import SharedThreads
from .._problem.penalty import Penalty
from .._progress import progress
from .._solvers.solution import Stopping
from .._typing import Array, ArrayLike, Floats
from ..exceptions import ConvergenceWarning, SeparationWarning, warn
from .fitting import CONVERGED, NO_WEIGHT, ONE_CLASS, SEPARATED, UNCONVERGED, Fitter, Solutions
from .models import ManyModels
from .problems import Problems

_OUTCOMES = {
    ONE_CLASS: "with only one class, which is then predicted for every row",
    SEPARATED: "with separated classes, so that the coefficients only show a direction",
    NO_WEIGHT: "with no weight in any row, and so coefficients of zero",
    UNCONVERGED: "short of tol",
}


def fit_many(
    X: ArrayLike,
    y: ArrayLike,
    *,
    groups: ArrayLike | str | None = None,
    sample_weight: ArrayLike | None = None,
    offset: ArrayLike | None = None,
    trials: ArrayLike | None = None,
    C: ArrayLike | None = 1.0,
    **options: object,
) -> ManyModels:
    """Fit a `LogisticRegression` to each group, resample or stacked data set, in one call.

    The models lie on the leading axis of any argument that has one, and the other arguments are
    shared. Each has the accuracy of a single fit. See docs/many-models.md.

    Parameters
    ----------
    X : array-like, sparse matrix or frame of shape (n_samples, n_features)
        The rows, in memory. An array of shape (n_models, n_samples, n_features) has each model's.
    y : array-like of shape (n_samples,) or (n_models, n_samples)
        The labels. All models have the same classes.
    groups : array-like of shape (n_samples,) or str, default=None
        A key for each row, or the name of the column of X that holds them. Each distinct key gets a
        model of its rows, which need not be adjacent. Only `C` may then differ between models.
    sample_weight : float or array-like of shape (n_samples,) or (n_models, n_samples), default=None
        The weights of the rows. For a bootstrap, they count how often each row was drawn.
    offset : float or array-like of shape (n_samples,) or (n_models, n_samples), default=None
        Added to the linear predictor. With more than two classes, it has a last axis for them.
    trials : float or array-like of shape (n_samples,) or (n_models, n_samples), default=None
        With trials, y counts successes. If it counts each class, it has a last axis for them.
    C : float or array-like of shape (n_models,), default=1.0
        The inverse strength of the penalty; `np.inf` for none. Groups are in sorted order.
    **options : object
        The other parameters of `LogisticRegression`, such as `l1_ratio`, `n_jobs` and `verbose`.
        Gradient descent is refused.

    Returns
    -------
    ManyModels
        The coefficients and the status of each model.

    Warns
    -----
    ConvergenceWarning
        Once, if any model has only one class, is separated, or falls short of `tol`.

    Examples
    --------
    >>> from logreg_fast import fit_many
    >>> X, y = [[1], [2], [3], [4], [1], [2], [3], [4]], [0, 1, 0, 1, 1, 1, 0, 0]
    >>> models = fit_many(X, y, groups=["a"] * 4 + ["b"] * 4)
    >>> models.coefs[:, 0, 0].round(2)
    array([ 0.45, -0.96])
    """
    given: Any = options
    template = LogisticRegression(**given)
    if spellings.wants_descent(template.solver, template.lr, template.n_iters):
        raise ValueError("fit_many fits to the optimum. For gradient descent, fit one by one.")
    spellings.check_ignored(template.dual, template.intercept_scaling, template.random_state)
    settings.flag(template.warm_start, "warm_start")
    Cs = _read_Cs(C, template)
    problems, found = fit_all(template, Arguments(X, y, sample_weight, offset, trials), groups, Cs)
    warn_unless_all_converged(found.status, problems, "models", "status")
    l1_ratio = spellings.lasso_share(template.penalty, template.l1_ratio)
    template.set_params(penalty=spellings.UNSET, alpha=None, l1_ratio=l1_ratio)
    return ManyModels._of(template, problems, np.broadcast_to(Cs, problems.n_models), found)


def _read_Cs(C: Any, template: LogisticRegression) -> Floats:
    if not np.ndim(C):
        C = None if template.alpha is not None and C == 1 else C
        return np.array([spellings.inverse_strength(template.penalty, C, False, template.alpha)])
    Cs = as_numbers(C, "C").astype(np.float64)
    if Cs.ndim != 1 or not len(Cs):
        raise ValueError(f"C must be a number, or one for each model, but has shape {Cs.shape}.")
    require(Cs > 0, Cs, "C", "be positive")
    if template.penalty is None or template.alpha is not None:
        raise ValueError("C has a value for each model, so give neither penalty=None nor alpha.")
    return Cs


def fit_all(
    options: Any, arguments: Arguments, groups: Any, Cs: Floats, classes: Array | None = None
) -> tuple[Problems, Solutions]:
    """`options` has the parameters of `LogisticRegression` that shape a fit, as attributes."""
    l1_ratio = spellings.lasso_share(getattr(options, "penalty", spellings.UNSET), options.l1_ratio)
    stopping = Stopping(*settings.gap_and_steps(options.tol, options.max_iter))
    threads = SharedThreads(settings.thread_count(options.n_jobs))
    is_verbose, is_penalised = settings.is_verbose(options.verbose), bool(Cs.min() < math.inf)
    settings.unseen_rule(options.unseen_levels)
    problems = Problems(
        arguments,
        groups,
        len(Cs),
        penalised=is_penalised,
        exempt=exempt_columns(options.penalty_factor),
        class_weight=options.class_weight,
        fit_intercept=settings.flag(options.fit_intercept, "fit_intercept"),
        preparation=Preparation.of(options.missing, options.min_frequency),
        classes=classes,
    )
    encoding = problems.whole.encoding
    if is_penalised and Cs.max() == math.inf and encoding and encoding.levels:
        raise ValueError(
            "With categorical columns, C must be finite for all models or for none, since only a "
            "model with no penalty has reference levels."
        )

    def unit_penalty(training: TrainingSet) -> Penalty:
        C = 1.0 if is_penalised else math.inf
        return read_penalty(
            training, C, l1_ratio, options.penalty_factor, options.bounds, options.standardize
        )

    is_plain = not is_penalised and options.bounds is None and options.class_weight is None
    has_errors = is_plain and classes is None and _can_have_errors(problems)
    fitter = Fitter(
        problems,
        unit_penalty,
        Cs,
        stopping,
        threads,
        has_errors,
        is_penalised and options.standardize,
    )
    with progress(is_verbose, "model", problems.n_models) as report:
        return problems, fitter.fit(report)


def _can_have_errors(problems: Problems) -> bool:
    """Fractional weights are sampling weights, which need the sandwich of a summary."""
    data = problems.whole.data
    are_counts = all(part is None or not (part % 1).any() for part in problems.weights.in_parts())
    return are_counts and data.design.n_terms * data.family.n_outputs <= validity.MOST_COEFFICIENTS


def warn_unless_all_converged(status: Array, problems: Problems, noun: str, attribute: str) -> None:
    failed = np.flatnonzero(status != CONVERGED)
    if not len(failed):
        return
    counts = Counter(status[failed].tolist())
    found = [
        f"{count} {_OUTCOMES[kind]} "
        f"(the first is {problems.subject(int((status == kind).argmax()), noun[:-1])})"
        for kind, count in counts.items()
    ]
    warn(
        SeparationWarning if SEPARATED in counts else ConvergenceWarning,
        f"{len(failed)} of {len(status)} {noun} did not converge: {'; '.join(found)}. "
        f"See `{attribute}`.",
    )
