"""Tall dense data on a local Dask cluster of two workers, against dask-ml and our fit in memory.

The collections are in the workers' memory before the clock starts. Each dask-ml solver gets the
fewest iterations that are adequate, which is quicker than any tolerance could make it.
"""

import os
import pickle
import statistics
import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import count
from typing import Any
from unittest import mock

import numpy as np

from ..cache import Array
from ..objective import objective
from ..options import Options
from ..results import OURS, Row, is_installed, version_of
from ..search import ADEQUATE_GAP
from ..worker import CORES
from ..workloads import Workload

MILLIONS = {"1m-rows": 1, "2m-rows": 2, "5m-rows": 5, "10m-rows": 10}
CASES = list(MILLIONS)
QUICK_CASES: list[str] = []
PEER_CASE = "10m-rows"
N_COLUMNS = 50
PARTITION_ROWS = 500_000
CUTOFF = 40.0  # seconds, within which a peer's tries are expected to end


def run(case: str, options: Options) -> Iterator[Row]:
    if not is_installed("distributed"):
        yield Row("cluster", case, OURS, note="missing")
        return
    from distributed import Client, LocalCluster, wait

    from logreg_fast import LogisticRegression

    settings = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "memory_limit": 0}
    with (
        mock.patch.dict(os.environ),  # Dask sets the workers' thread limits here too
        LocalCluster(n_workers=2, threads_per_worker=1, **settings) as cluster,
        Client(cluster) as client,
    ):
        X, y = client.persist(_draw(MILLIONS[case] * 1_000_000, PARTITION_ROWS))
        wait([X, y])
        gap_of = _judge(X, y)
        row = Row("cluster", case, OURS, version_of(OURS))
        if options.selects(OURS):
            fit = partial(LogisticRegression().fit, X, y)
            yield replace(_timed(row, fit, gap_of, 5), note=_traffic(client, fit))
        if options.selects(name := f"{OURS} in memory"):
            fit = partial(LogisticRegression(n_jobs=CORES).fit, _collect(X), y.compute())
            yield _timed(replace(row, contestant=name), fit, gap_of, 5)
            del fit
        for solver in "lbfgs", "newton", "admm":
            if case == PEER_CASE and options.selects(name := f"dask-ml {solver}"):
                row = Row("cluster", case, name, version_of("dask_ml"))
                is_there = is_installed("dask_ml")
                yield _peer(row, solver, X, y, gap_of) if is_there else replace(row, note="missing")


def _draw(n_rows: int, partition_rows: int) -> list[Any]:
    import dask.array as da

    rng = da.random.default_rng(0)
    X = rng.standard_normal((n_rows, N_COLUMNS), chunks=(partition_rows, -1))
    noise = rng.logistic(size=n_rows, chunks=partition_rows)
    return [X, (X @ np.linspace(-0.3, 0.3, N_COLUMNS) + noise > 0).astype(np.int8)]


def _collect(X: Any) -> Array:
    """A partition at a time, which needs no room for a second copy."""
    whole = np.empty(X.shape)
    for number, block in enumerate(X.blocks):
        whole[number * PARTITION_ROWS :][:PARTITION_ROWS] = block.compute()
    return whole


def _judge(X: Any, y: Any) -> Callable[[Any], float]:
    """A function for a model's relative gap. A model below our tight fit would be exposed."""
    import dask

    from logreg_fast import LogisticRegression

    def value(model: Any) -> float:
        blocks = zip(X.to_delayed().ravel(), y.to_delayed(), strict=True)
        coef, intercept = np.asarray(model.coef_), np.asarray(model.intercept_)
        losses = dask.compute(*(dask.delayed(_loss)(*pair, coef, intercept) for pair in blocks))
        return float(sum(losses) + np.square(coef).sum() / 2)

    lowest = value(LogisticRegression(tol=1e-6).fit(X, y))
    return lambda model: abs(value(model) / lowest - 1)


def _loss(X: Array, y: Array, coef: Array, intercept: Array) -> float:
    return objective(Workload(X, y, C=np.inf), (coef, intercept))


def _timed(row: Row, fit: Callable[[], Any], gap_of: Callable[[Any], float], repeats: int) -> Row:
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        model = fit()
        seconds.append(time.perf_counter() - start)
    return replace(row, seconds=statistics.median(seconds), repeats=repeats, gap=gap_of(model))


def _traffic(client: Any, fit: Callable[[], Any]) -> str:
    """The rounds of one more fit, and the pickled sizes of their requests and answers."""
    from logreg_fast._problem import partitioned

    answers, gather = [], client.gather

    def measured(*args: Any, **kwargs: Any) -> Any:
        answers.append(len(pickle.dumps(answer := gather(*args, **kwargs))))
        return answer

    with (
        mock.patch.object(client, "gather", measured),
        mock.patch.object(partitioned, "dumps", wraps=partitioned.dumps) as dumps,
    ):
        fit()
    requests = [len(pickle.dumps(call.args[0])) for call in dumps.call_args_list]
    return (
        f"{len(answers)} rounds; at most {max(requests):,} bytes out to a partition and "
        f"{max(answers):,} back, {sum(answers):,} back in all"
    )


def _peer(row: Row, solver: str, X: Any, y: Any, gap_of: Callable[[Any], float]) -> Row:
    spent = 0.0
    for max_iter in count(1 if solver == "admm" else _iterations_on_fewer_rows(solver)):
        row = _timed(row, partial(_fit_peer, solver, max_iter, X, y), gap_of, 1)
        assert row.seconds is not None
        assert row.gap is not None
        spent += row.seconds
        if row.gap <= ADEQUATE_GAP or spent + 1.5 * row.seconds > CUTOFF:
            break
    if row.gap is not None and row.gap > ADEQUATE_GAP:
        return replace(row, seconds=None, slower_than=row.seconds)
    return replace(row, note=f"max_iter={max_iter}")


def _iterations_on_fewer_rows(solver: str) -> int:
    """Where to start the search. These solvers see only sums, whose shape more rows keep."""
    import dask

    X, y = dask.persist(*_draw(100_000, 100_000))
    gap_of = _judge(X, y)
    adequate = (n for n in range(1, 20) if gap_of(_fit_peer(solver, n, X, y)) <= ADEQUATE_GAP)
    return next(adequate, 20)


def _fit_peer(solver: str, max_iter: int, X: Any, y: Any) -> Any:
    from dask_ml.linear_model import LogisticRegression

    with warnings.catch_warnings(action="ignore"):
        return LogisticRegression(solver=solver, max_iter=max_iter).fit(X, y)
