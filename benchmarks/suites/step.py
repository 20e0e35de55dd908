"""One gradient step on data far larger than the caches, against only reading that data."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import numpy as np

from .. import datasets
from ..cache import Array
from ..options import Options
from ..results import OURS, Row
from ..worker import CORES, Timing, Worker
from .race import race

CASES = ["4000000x8", "1000000x32", "500000x100", "50000x1000"]
QUICK_CASES = ["1000000x32"]
LEARNING_RATE = 0.1
FEW_STEPS, MANY_STEPS, REPEATS = 2, 22, 5


def run(case: str, options: Options) -> Iterator[Row]:
    modules = {name: OURS if name == OURS else "numpy" for name in _LOOPS}
    return race("step", case, options, modules, _set_up, _time_one_step)


def _time_one_step(worker: Worker) -> Timing:
    """The difference between a long and a short run, in which checks and set-up cancel."""
    worker.time(FEW_STEPS)
    few, many = (worker.time(steps, repeats=REPEATS) for steps in (FEW_STEPS, MANY_STEPS))
    differences = np.subtract(many.seconds, few.seconds) / (MANY_STEPS - FEW_STEPS)
    return replace(many, seconds=differences.tolist())


def _set_up(case: str, name: str) -> Callable[[int], None]:
    X, y = datasets.gaussian(*map(int, case.split("x")))
    loop = partial(_LOOPS[name], X, y.astype(float))
    _LOOPS[name](X[:100], y[:100], 1)  # so that imports do not count as memory
    return loop


def _read_by_blas(X: Array, y: Array, steps: int) -> None:
    for _ in range(steps):
        np.vdot(X, X)


def _read_by_threads(X: Array, y: Array, steps: int) -> None:
    blocks = np.array_split(X.view(np.int64), CORES)
    with ThreadPoolExecutor(CORES) as pool:
        for _ in range(steps):
            list(pool.map(np.max, blocks))


def _numpy(X: Array, y: Array, steps: int) -> None:
    weights, bias, rate = np.zeros(X.shape[1]), 0.0, LEARNING_RATE / len(y)
    for _ in range(steps):
        errors = 1 / (1 + np.exp(-(X @ weights + bias))) - y
        weights -= rate * (errors @ X)
        bias -= rate * errors.sum()


def _ours(X: Array, y: Array, steps: int) -> None:
    from logreg_fast import LogisticRegression

    LogisticRegression(lr=LEARNING_RATE, n_iters=steps).fit(X, y)


_LOOPS = {
    "only reading X, BLAS": _read_by_blas,
    "only reading X, threads": _read_by_threads,
    "NumPy step": _numpy,
    OURS: _ours,
}
