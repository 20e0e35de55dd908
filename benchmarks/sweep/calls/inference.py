"""A fit with no penalty and its table. It is adequate when the standard errors agree to 1e-3."""

from collections.abc import Callable
from functools import partial

import numpy as np

from ...cache import Array
from ...results import OURS
from ...search import ADEQUATE_GAP
from ...workloads import Workload
from ..data import Problem, as_matrix
from ..libraries import Workers
from ..outcomes import DEFAULT
from ..reference import standard_errors
from ..timing import Contest, Entrant


def contest(problem: Problem, workers: Workers) -> Contest | None:
    if (expected := standard_errors(problem.judged)) is None:
        return None

    def gap(errors: Array) -> float:
        return float(np.abs(errors.ravel() / expected - 1).max() * ADEQUATE_GAP / 1e-3)

    ours = partial(workers, OURS, _set_up_ours)
    peer = Entrant("statsmodels", "statsmodels", partial(workers, "statsmodels", _set_up_peer))
    entrants = [Entrant(OURS, OURS, ours, 1e-3), Entrant(DEFAULT, OURS, ours, None)]
    return Contest(entrants, [peer], gap)


def _set_up_ours(w: Workload) -> Callable[[float], Array]:
    from logreg_fast import LogisticRegression

    def errors(tolerance: float) -> Array:
        options = {} if np.isnan(tolerance) else {"tol": tolerance}
        model = LogisticRegression(C=np.inf, fit_intercept=w.fit_intercept, **options)
        return model.fit(w.X, w.y).summary(w.X, w.y).std_err

    return errors


def _set_up_peer(w: Workload) -> Callable[[float], Array]:
    from statsmodels.discrete.discrete_model import Logit, MNLogit

    def errors(tolerance: float) -> Array:
        X = w.X.toarray() if w.is_sparse else as_matrix(w)
        X = np.column_stack([np.ones((len(X), int(w.fit_intercept))), X])
        model = (Logit if w.n_classes == 2 else MNLogit)(w.y, X, check_rank=False)
        result = model.fit(tol=tolerance, maxiter=1000, disp=False)
        result.conf_int(), result.pvalues, result.llf  # it computes them when they are read
        return np.transpose(result.bse)

    return errors
