"""A fit with its table of standard errors, and Firth's regression. All use default tolerances."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from .. import datasets
from ..cache import Array
from ..options import Options
from ..results import OURS, Row
from ..worker import Failure, Timing, Worker
from .race import race, time_warm

CASES = ["flights-summary", "firth"]
QUICK_CASES: list[str] = []
ENTRANTS = {
    "flights-summary": {"statsmodels": "statsmodels", OURS: OURS},
    "firth": {"firthmodels numba": "firthmodels", "firthmodels numpy": "firthmodels", OURS: OURS},
}


def run(case: str, options: Options) -> Iterator[Row]:
    measure = partial(_time_if_it_agrees, _set_up(case, OURS)())
    return race("inference", case, options, ENTRANTS[case], _set_up, measure)


def _time_if_it_agrees(expected: Array, worker: Worker) -> Timing:
    timing = time_warm(worker)
    if not np.allclose(timing.result, expected, rtol=1e-4, atol=1e-6):
        raise Failure(f"its result differs from that of {OURS}")
    return timing


def _set_up(case: str, name: str) -> Callable[[], Array]:
    if case == "firth":
        return partial(_firth, name, *datasets.gaussian(100_000, 30))
    X, y = datasets.flights()
    if name == OURS:
        return partial(_our_table, X, y)
    return partial(_statsmodels_table, np.column_stack([np.ones(len(X)), X]), y)


def _our_table(X: Array, y: Array) -> Array:
    from logreg_fast import LogisticRegression

    summary = LogisticRegression(C=np.inf).fit(X, y).summary(X, y)
    str(summary)
    return np.array([summary.coef, summary.std_err])


def _statsmodels_table(X: Array, y: Array) -> Array:
    from statsmodels.discrete.discrete_model import Logit

    result = Logit(y, X).fit(disp=False)
    str(result.summary())
    return np.array([result.params, result.bse])


def _firth(name: str, X: Array, y: Array) -> Array:
    if name == OURS:
        from logreg_fast import FirthLogisticRegression

        return FirthLogisticRegression().fit(X, y).weights
    import firthmodels

    return firthmodels.FirthLogisticRegression(backend=name.split()[1]).fit(X, y).coef_
