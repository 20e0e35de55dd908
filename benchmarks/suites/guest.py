"""What logreg_fast costs its host: import time, the GIL, the wait after Ctrl-C, and memory."""

import signal
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np

from ..options import Options
from ..results import OURS, Row, version_of
from ..worker import Worker

CASES = ["import", "side-by-side", "ctrl-c", "memory"]
QUICK_CASES = ["import"]

TALL = (1_000_000, 32)
INTERRUPTED = {
    "tall": (TALL, {}),
    "square": ((6000, 4000), {}),
    "wide": ((2000, 12_000), {}),
    "descent, small": ((500, 30), {"n_iters": 10**9}),
    "descent, tall": (TALL, {"n_iters": 10**9}),
}
TIME_IMPORT = f"import numpy, time; t = time.time(); import {OURS}; print(time.time() - t)"


def run(case: str, options: Options) -> Iterator[Row]:
    if not options.selects(OURS):
        return
    row = partial(Row, "guest", case, version=version_of(OURS))
    if case == "import":
        command = [sys.executable, "-c", TIME_IMPORT]
        seconds = [float(subprocess.check_output(command)) for _ in range(9)]
        yield row(OURS, seconds=statistics.median(seconds), repeats=9, note="after NumPy")
    elif case == "side-by-side":
        with Worker(_set_up_side_by_side) as worker:
            for n_fits, name in (1, OURS), (2, f"{OURS} two at once"):
                seconds = worker.time(n_fits, repeats=9).seconds
                yield row(name, seconds=statistics.median(seconds), repeats=9, note="n_jobs=1")
    elif case == "ctrl-c":
        for name in INTERRUPTED:
            with Worker(_set_up_interruption, name) as worker:
                yield row(f"{OURS} {name}", seconds=worker.time().result, note="longest wait")
    else:
        with Worker(_set_up_many_fits) as worker:
            for n_fits, name in (100, f"{OURS} first 100 fits"), (10_000, f"{OURS} 10,000 more"):
                yield row(name, repeats=n_fits, peak_mb=worker.time(n_fits).peak_mb)


def _set_up_fit(shape: tuple[int, int], parameters: dict[str, Any]) -> Callable[[], object]:
    rng = np.random.default_rng(0)
    X = rng.normal(size=shape)
    y = X[:, 0] + rng.logistic(size=len(X)) > 0
    estimator = import_module(OURS).LogisticRegression
    return lambda: estimator(**parameters).fit(X, y)


def _set_up_many_fits() -> Callable[[int], None]:
    fit = _set_up_fit((500, 30), {})

    def repeat(n_fits: int) -> None:
        for _ in range(n_fits):
            fit()

    return repeat


def _set_up_side_by_side() -> Callable[[int], object]:
    fits = [_set_up_fit(TALL, {"n_jobs": 1}) for _ in range(2)]
    pool = ThreadPoolExecutor(2)
    return lambda n_fits: list(pool.map(lambda fit: fit(), fits[:n_fits]))


def _set_up_interruption(name: str) -> Callable[[], float]:
    return partial(_longest_deaf_spell, _set_up_fit(*INTERRUPTED[name]))


def _longest_deaf_spell(fit: Callable[[], object], most_seconds: float = 3) -> float:
    """The longest stretch of a fit in which Python handled no signal, with one due every 5 ms."""
    heard = [time.perf_counter()]

    def listen(*signal_and_frame: object) -> None:
        heard.append(time.perf_counter())
        if heard[-1] > heard[0] + most_seconds:
            signal.setitimer(signal.ITIMER_REAL, 0)
            raise KeyboardInterrupt

    signal.signal(signal.SIGALRM, listen)
    signal.setitimer(signal.ITIMER_REAL, 0.005, 0.005)
    try:
        fit()
    except KeyboardInterrupt:
        pass
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
    return float(np.diff([*heard, time.perf_counter()]).max())
