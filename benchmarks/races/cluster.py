"""Tall dense data on a local Dask cluster of two workers, against dask-ml and our fit in memory.

The collections are in the workers' memory before the clock starts. Each dask-ml solver gets the
fewest iterations that are adequate, which is quicker than any tolerance could make it.
"""

import math
import time
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any
from unittest import mock

import numpy as np

from ..judge import Optimum
from ..objective import objective
from ..race import Race
from ..worker import CORES, OURS, Contestant, SelfTimed
from ..workloads import Workload
from .fit import tolerance

N_COLUMNS, PARTITION_ROWS = 50, 500_000


def race(n_rows: int, with_peers: bool) -> Race:
    ours = Contestant(OURS, OURS, partial(_set_up, _ours, False))
    contestants = [ours, Contestant(f"{OURS} in memory", OURS, partial(_set_up, _ours, True))]
    for solver in ["lbfgs", "newton", "admm"] * with_peers:
        set_up = partial(_set_up, partial(_dask_ml, solver), False)
        contestants.append(Contestant(f"dask-ml {solver}", "dask_ml", set_up, 1, always_timed=True))
    return Race(n_rows, contestants, Optimum(float, ours, n_rows))


def _ours(tol: float | None) -> Any:
    return import_module(OURS).LogisticRegression(n_jobs=CORES, **tolerance(tol))


def _dask_ml(solver: str, tol: float) -> Any:
    from dask_ml.linear_model import LogisticRegression

    return LogisticRegression(solver=solver, max_iter=1 + round(-2 * math.log10(tol)))


def _set_up(estimator: Callable[..., Any], in_memory: bool, n_rows: int) -> Callable[..., Any]:
    """The call's result is the objective, since only the cluster has the rows."""
    import dask
    import dask.array as da
    from cloudpickle import dumps
    from distributed import Client, wait

    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "local_directory": "."}
    client = Client(n_workers=2, threads_per_worker=1, memory_limit=0, **local)
    rng = da.random.default_rng(0)
    X = rng.standard_normal((n_rows, N_COLUMNS), chunks=(PARTITION_ROWS, -1))
    noise = rng.logistic(size=n_rows, chunks=PARTITION_ROWS)
    X, y = client.persist([X, (X @ np.linspace(-0.3, 0.3, N_COLUMNS) + noise > 0).astype(np.int8)])
    wait([X, y])
    data = (np.empty(X.shape), y.compute()) if in_memory else (X, y)
    for k, block in enumerate(X.blocks if in_memory else []):  # needs no room for a second copy
        data[0][k * PARTITION_ROWS :][:PARTITION_ROWS] = block.compute()
    sizes, get, note = [], client.get, ""

    def measured_get(graph: Any, *args: Any, **options: Any) -> Any:
        answer = get(graph, *args, **options)
        sizes.append((len(dumps(graph)), len(dumps(answer))))
        return answer

    if estimator is _ours and not in_memory:
        with mock.patch.object(client, "get", measured_get):
            estimator(None).fit(X, y)
        out, back = np.max(sizes, axis=0)
        note = f"{len(sizes)} rounds, each of at most {out:,} bytes out in all and {back:,} back"

    def fit(tol: float | None) -> SelfTimed:
        start = time.perf_counter()
        fitted = estimator(tol).fit(*data)
        seconds = time.perf_counter() - start
        model = np.asarray(fitted.coef_), np.asarray(fitted.intercept_)
        loss = dask.delayed(lambda X, y: objective(Workload(X, y, C=np.inf), model))
        losses = dask.compute(*map(loss, X.to_delayed().ravel(), y.to_delayed(), strict=True))
        return SelfTimed(seconds, sum(losses) + np.square(model[0]).sum() / 2, note)

    return fit
