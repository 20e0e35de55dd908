"""Cross-validation of the L2 penalty: 5 folds x 10 values of C, and the refit.

A run is adequate when all 51 fits are. Each solver runs with its folds in turn, on all of BLAS's
threads, and with them in processes.
"""

import math
import statistics
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ..cache import Array
from ..objective import Model, objective
from ..options import Options
from ..results import OURS, Row, version_of
from ..search import TooSlow, Trial, loosest_adequate
from ..worker import LONGEST_CALL, Failure, Worker, repeats_for
from ..workloads import WORKLOADS, Workload

DATA = {"adult-cv": "adult-l1", "cancer-cv": "cancer"}
CASES = list(DATA)
QUICK_CASES = ["cancer-cv"]
CS = np.logspace(-4, 4, 10)
N_FOLDS = 5
PEERS = {
    f"sklearn {solver}{suffix}": {"solver": solver, "n_jobs": n_jobs}
    for solver in ("newton-cholesky", "lbfgs", "newton-cg")
    for suffix, n_jobs in (("", None), (" processes", -1))
}
SHORTEST_LIMIT = 5.0  # seconds, which leaves time for the processes to start


class Result(NamedTuple):
    paths: Array  # folds x Cs x (weights, then the intercept)
    C: float
    model: Model


def run(case: str, options: Options) -> Iterator[Row]:
    worst_gap, fastest = _judge(case), math.inf
    for name in filter(options.selects, [*PEERS, OURS, f"{OURS} default"]):
        row = Row("cv", case, name, version_of("sklearn" if name in PEERS else OURS))
        limit = min(max(options.cutoff * fastest, SHORTEST_LIMIT), LONGEST_CALL)
        try:
            with Worker(_set_up, case, name) as worker:
                row = _measure(row, worker, worst_gap, limit)
        except TooSlow as slow:
            row = replace(row, slower_than=slow.seconds)
        except Failure as failure:
            row = replace(row, note=f"failed: {failure}")
        if name in PEERS:
            fastest = min(fastest, row.seconds or math.inf)
        yield row


def _measure(row: Row, worker: Worker, worst_gap: Callable[[Result], float], limit: float) -> Row:
    def attempt(tolerance: float, limit: float) -> Trial:
        timing = worker.time(tolerance, limit=limit)
        return Trial(tolerance, worst_gap(timing.result), timing)

    if row.contestant.endswith("default"):
        trial = attempt(1e-4, LONGEST_CALL)
    else:
        trial = loosest_adequate(attempt, limit, limit, guess=1e-6 if not row.is_ours else 1e-3)
    if not trial.is_adequate:
        raise Failure("never accurate enough")
    timing = worker.time(trial.tolerance, repeats=max(repeats_for(trial.timing.seconds[0]), 3))
    return replace(
        row,
        seconds=statistics.median(timing.seconds),
        repeats=len(timing.seconds),
        tolerance=trial.tolerance,
        gap=trial.gap,
    )


def _judge(case: str) -> Callable[[Result], float]:
    """A function for the largest relative gap among the fits of a run."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import StratifiedKFold

    whole = WORKLOADS[DATA[case]]()
    folds = [
        Workload(whole.X[rows], whole.y[rows])
        for rows, _ in StratifiedKFold(N_FOLDS).split(whole.X, whole.y)
    ]

    def values(result: Result) -> Array:
        return np.array(
            [
                objective(replace(fold, C=C), (point[:-1], point[-1]))
                for fold, path in zip(folds, result.paths, strict=True)
                for C, point in zip(CS, path, strict=True)
            ]
        )

    # A run that ends well below these optima counts as inadequate too, which would expose them.
    lowest = values(_set_up(case, OURS)(1e-6))

    def worst_gap(result: Result) -> float:
        chosen = Workload(whole.X, whole.y, C=result.C)
        if result.C not in refits:
            exact = LogisticRegression(C=result.C, solver="newton-cholesky", tol=1e-12)
            exact.fit(whole.X, whole.y)
            refits[result.C] = objective(chosen, (exact.coef_, exact.intercept_))
        ratios = [*(values(result) / lowest), objective(chosen, result.model) / refits[result.C]]
        return float(np.abs(np.subtract(ratios, 1)).max())

    refits: dict[float, float] = {}
    return worst_gap


def _set_up(case: str, name: str) -> Callable[[float], Result]:
    workload = WORKLOADS[DATA[case]]()
    make: Callable[..., Any]
    if name in PEERS:
        from joblib import parallel_config
        from sklearn import linear_model

        # joblib's processes outlive a worker that is killed, by default for five minutes.
        parallel_config("loky", n_jobs=1, idle_worker_timeout=15)
        make = partial(linear_model.LogisticRegressionCV, max_iter=10_000, **PEERS[name])
    else:
        from logreg_fast import LogisticRegressionCV

        make = LogisticRegressionCV
    common: dict[str, Any] = {"Cs": CS, "cv": N_FOLDS, "l1_ratios": [0], "scoring": "neg_log_loss"}

    def fit(tolerance: float) -> Result:
        model = make(tol=tolerance, use_legacy_attributes=False, **common)
        model.fit(workload.X, workload.y)
        return Result(model.coefs_paths_[:, 0, :, 0], model.C_, (model.coef_, model.intercept_))

    return fit
