"""Each library, set up to minimise our objective, and the workloads on which it can.

A fit function takes the workload and a tolerance, and all of it is timed: the library's checks
and any conversion of X that it needs. Libraries are imported only in their own process.
"""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from .objective import Model
from .results import OURS
from .workloads import Workload

MAX_ITER = 100_000  # so that the tolerance alone stops a peer


@dataclass(frozen=True)
class Contestant:
    name: str
    module: str
    fit: Callable[[Workload, float], Model]
    solves: Callable[[Workload], bool] = lambda workload: True
    searches_tolerance: bool = True
    dtype: type | None = None  # with `order`, how dense X is stored before the clock starts
    order: str = "C"


def _fitted(estimator: Any, w: Workload) -> Model:
    estimator.fit(w.X, w.y, sample_weight=w.weights)
    return estimator.coef_, estimator.intercept_


def _ours(w: Workload, tol: float | None) -> Model:
    from logreg_fast import LogisticRegression

    options: dict[str, Any] = {} if tol is None else {"tol": tol}
    if w.l1_ratio:
        options["l1_ratio"] = w.l1_ratio
    return _fitted(LogisticRegression(C=w.C, fit_intercept=w.fit_intercept, **options), w)


def _ours_by_default(w: Workload, tol: float) -> Model:
    return _ours(w, None)


def _sklearn_options(w: Workload, tol: float) -> dict[str, Any]:
    problem = {"C": w.C, "l1_ratio": w.l1_ratio, "fit_intercept": w.fit_intercept}
    return {**problem, "tol": tol, "max_iter": MAX_ITER, "random_state": 0}


def _sklearn(solver: str, w: Workload, tol: float) -> Model:
    from sklearn.linear_model import LogisticRegression

    return _fitted(LogisticRegression(solver=solver, **_sklearn_options(w, tol)), w)


def _intelex(solver: str, w: Workload, tol: float) -> Model:
    if solver == "newton-cg":
        os.environ["SKLEARNEX_PREVIEW"] = "1"  # without it, this solver is scikit-learn's
    from sklearnex.linear_model import LogisticRegression

    options = _sklearn_options(w, tol)
    return _fitted(LogisticRegression(solver=solver, n_jobs=w.n_threads, **options), w)


def _alpha(w: Workload) -> float:
    """The penalty's strength for libraries that take the mean of the loss, not its sum."""
    return 1 / (w.C * (len(w.y) if w.weights is None else w.weights.sum()))


def _glum(w: Workload, tol: float) -> Model:
    from glum import GeneralizedLinearRegressor

    estimator = GeneralizedLinearRegressor(
        family="binomial",
        alpha=_alpha(w),
        l1_ratio=w.l1_ratio,
        fit_intercept=w.fit_intercept,
        drop_first=bool(np.isinf(w.C)),  # of a frame's levels, as we do
        gradient_tol=tol,
        max_iter=MAX_ITER,
    )
    return _fitted(estimator, w)


def _skglm(w: Workload, tol: float) -> Model:
    from skglm import SparseLogisticRegression

    estimator = SparseLogisticRegression(
        _alpha(w), w.l1_ratio, tol=tol, max_iter=MAX_ITER, fit_intercept=w.fit_intercept
    )
    # It walks down columns but leaves dense X as it is; the copy more than pays for itself.
    estimator.fit(w.X if w.is_sparse else np.asfortranarray(w.X), w.y)
    return estimator.coef_, estimator.intercept_


def _liblinear(dual: bool, w: Workload, tol: float) -> Model:
    from liblinear.liblinearutil import train

    solver = 7 if dual else 6 if w.l1_ratio else 0
    C = min(w.C, 1e12)  # the nearest that it comes to no penalty
    options = f"-q -s {solver} -c {C} -e {tol}" + " -B 1 -R" * w.fit_intercept
    model = train(w.y, sparse.csr_matrix(w.X), options)  # it reads dense X in a Python loop
    columns = w.X.shape[1]
    sign = 1 if model.get_labels()[0] == 1 else -1  # its positive class is the first it met
    weights = sign * np.ctypeslib.as_array(model.w, (columns + w.fit_intercept,))
    return weights[:columns], weights[columns] if w.fit_intercept else 0.0


def _snapml(dual: bool, w: Workload, tol: float) -> Model:
    from snapml import LogisticRegression

    estimator = LogisticRegression(
        regularizer=1 / w.C,
        penalty="l1" if w.l1_ratio else "l2",
        dual=dual,
        tol=tol,
        max_iter=MAX_ITER,
        n_jobs=w.n_threads,
        random_state=0,
    )
    return _fitted(estimator, w)


def _cyanure(solver: str, w: Workload, tol: float) -> Model:
    from cyanure.estimators import LogisticRegression

    estimator = LogisticRegression(
        penalty={0.0: "l2", 1.0: "l1"}.get(w.l1_ratio, "elasticnet"),
        lambda_1=_alpha(w) * (w.l1_ratio or 1),
        lambda_2=_alpha(w) * (1 - w.l1_ratio) if w.l1_ratio else 0,
        fit_intercept=w.fit_intercept,
        solver=solver,
        tol=tol,
        max_iter=MAX_ITER // 10,  # it allocates a log of this length
        n_threads=w.n_threads,
    ).fit(w.X, w.y)
    weights = estimator.coef_.reshape(w.X.shape[1], -1).T
    return weights, estimator.intercept_ if w.fit_intercept else 0.0


def _l2(w: Workload) -> bool:
    return w.l1_ratio == 0


def _dense_l2(w: Workload) -> bool:
    return _l2(w) and not w.is_sparse


def _binary(w: Workload) -> bool:
    return w.n_classes == 2


def _one_norm(w: Workload) -> bool:
    return _binary(w) and w.l1_ratio in (0, 1)


def _one_norm_no_intercept(w: Workload) -> bool:
    return _one_norm(w) and not w.fit_intercept  # these solvers would penalise the intercept


def _dual(w: Workload) -> bool:
    return _one_norm_no_intercept(w) and _l2(w)


OUR_FITS = [
    Contestant(OURS, OURS, _ours),
    Contestant(f"{OURS} default", OURS, _ours_by_default, searches_tolerance=False),
]
OUR_LAYOUTS = [
    Contestant(f"{OURS} float32", OURS, _ours, dtype=np.float32),
    Contestant(f"{OURS} Fortran", OURS, _ours, order="F"),
]
PEERS = [
    Contestant("sklearn newton-cg", "sklearn", partial(_sklearn, "newton-cg"), _l2),
    Contestant("liblinear primal", "liblinear", partial(_liblinear, False), _one_norm),
    Contestant("liblinear dual", "liblinear", partial(_liblinear, True), _dual),
    Contestant("sklearn newton-cholesky", "sklearn", partial(_sklearn, "newton-cholesky"), _l2),
    Contestant("sklearn lbfgs", "sklearn", partial(_sklearn, "lbfgs"), _l2),
    Contestant("cyanure", "cyanure", partial(_cyanure, "auto")),
    # The solver that cyanure picks can diverge, as on `fortunes` and `imdb-enet`.
    Contestant("cyanure qning-ista", "cyanure", partial(_cyanure, "qning-ista")),
    # On sparse X intelex runs scikit-learn's code.
    Contestant("intelex lbfgs", "sklearnex", partial(_intelex, "lbfgs"), _dense_l2),
    Contestant("intelex newton-cg", "sklearnex", partial(_intelex, "newton-cg"), _dense_l2),
    Contestant("snapml dual", "snapml", partial(_snapml, True), _dual),
    Contestant("snapml primal", "snapml", partial(_snapml, False), _one_norm_no_intercept),
    Contestant("glum", "glum", _glum, _binary),
    Contestant("skglm", "skglm", _skglm, _binary),
    Contestant("sklearn saga", "sklearn", partial(_sklearn, "saga")),
]
CONTESTANTS = {contestant.name: contestant for contestant in OUR_FITS + OUR_LAYOUTS + PEERS}
