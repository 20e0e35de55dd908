"""Cross-validation as in the `cv` suite. It is adequate when the fit of every fold and C is."""

import importlib
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ...cache import Array
from ...objective import objective
from ...results import OURS
from ...workloads import Workload
from ..data import Problem, as_matrix
from ..libraries import Workers
from ..outcomes import DEFAULT
from ..timing import Contest, Entrant

CS = np.logspace(-4, 4, 10)
N_FOLDS = 5

Folds = list[tuple[Array, Array]]


def contest(problem: Problem, workers: Workers) -> Contest:
    w = problem.judged
    folds = _folds(w.y)
    parts = [replace(w, X=w.X[rows], y=w.y[rows]) for rows, _ in folds]
    width = w.X.shape[1]

    def values(paths: Array) -> Array:
        return np.array(
            [
                objective(replace(part, C=C), (point[:, :width], point[:, width:].sum(axis=1)))
                for part, path in zip(parts, paths[:, 0], strict=True)
                for C, point in zip(CS, path, strict=True)
            ]
        )

    ours = partial(workers, OURS, _set_up, OURS, "auto", folds)
    with ours() as worker:
        lowest = values(worker.time(1e-6).result.coefs_paths_)

    def gap(model: Any) -> float:
        np.minimum(lowest, found := values(model.coefs_paths_), out=lowest)
        return float((found / lowest - 1).max())

    module = "sklearn.linear_model"
    peers = [
        Entrant(
            f"sklearn {s}", "sklearn", partial(workers, "sklearn", _set_up, module, s, folds), 1e-4
        )
        for s in ("newton-cholesky", "newton-cg", "lbfgs")
    ]
    return Contest(
        [Entrant(OURS, OURS, ours, 1e-3), Entrant(DEFAULT, OURS, ours, None)], peers, gap
    )


def _folds(y: Array) -> Folds:
    """Stratified: each class's rows are dealt out in turn."""
    fold = np.argsort(np.argsort(y, kind="stable")) % N_FOLDS
    return [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in range(N_FOLDS)]


def _set_up(w: Workload, module: str, solver: str, folds: Folds) -> Callable[[float], Any]:
    make = partial(
        importlib.import_module(module).LogisticRegressionCV,
        Cs=CS,
        l1_ratios=[0],
        cv=folds,
        scoring="neg_log_loss",
        solver=solver,
        fit_intercept=w.fit_intercept,
        max_iter=10_000,
        use_legacy_attributes=False,
    )

    def fit(tolerance: float) -> Any:
        model = make() if np.isnan(tolerance) else make(tol=tolerance)
        return model.fit(w.X if module == OURS else as_matrix(w), w.y)

    return fit
