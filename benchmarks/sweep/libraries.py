"""A lasting process for each library, which forks a worker for each task.

Imports and compilation are then paid for once, a call that runs too long can be killed at little
cost, and no pool of threads outlives its task to spin while another library is timed.
"""

import contextlib
import gc
import importlib
import os
import pickle
import signal
import tempfile
from collections.abc import Callable, Iterator
from functools import cache, partial
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from threadpoolctl import ThreadpoolController

from ..contestants import CONTESTANTS
from ..worker import Worker, serve
from ..workloads import Workload

SetUp = Callable[..., Callable[..., Any]]

_MODULES = {
    "sklearn": "sklearn.linear_model",
    "sklearnex": "sklearnex.linear_model",
    "liblinear": "liblinear.liblinearutil",
    "cyanure": "cyanure.estimators",
    "statsmodels": "statsmodels.api",
}


class Libraries(contextlib.ExitStack):
    def __init__(self) -> None:
        super().__init__()
        self._parents: dict[str, Worker] = {}

    @contextlib.contextmanager
    def holding(self, workload: Workload) -> Iterator["Workers"]:
        """Gives `workers(module, set_up, *args)`, which times `set_up(workload, *args)`."""
        with tempfile.NamedTemporaryFile() as file:
            pickle.dump(workload, file, pickle.HIGHEST_PROTOCOL)
            file.flush()
            yield partial(self._worker, workload, Path(file.name))

    def _worker(self, w: Workload, path: Path, module: str, set_up: SetUp, *args: object) -> Worker:
        if module not in self._parents:
            self._parents[module] = self.enter_context(Worker(_start_parent, module))
        parent = self._parents[module]
        if module == "skglm":
            parent.time(_compile_skglm, w.is_sparse)
        return _Fork(parent, _load, path, set_up, *args)


Workers = Callable[..., Worker]


class _Fork(Worker):
    grace = 0.02

    def __init__(self, parent: Worker, set_up: SetUp, *args: object) -> None:
        super().__init__(set_up, *args)
        self._parent = parent

    def _launch(self, pipe: Connection) -> None:
        child = self._parent.time(_fork, pipe, *self._task).result
        self._running.callback(self._parent.time, _end, child)


def _start_parent(module: str) -> Callable[..., Any]:
    if module == "sklearnex":
        os.environ["SKLEARNEX_PREVIEW"] = "1"  # read at import; see `contestants`
    importlib.import_module(_MODULES.get(module, module))
    _native_pools()
    return lambda function, *args: function(*args)


_native_pools = cache(ThreadpoolController)


def limit_threads(count: int) -> None:
    _native_pools().limit(limits=count)


def _fork(pipe: Connection, set_up: SetUp, args: tuple[object, ...]) -> int:
    gc.freeze()  # or the child's first collection would copy every page that it inherits
    with pipe:
        if child := os.fork():
            return child
        try:
            serve(pipe, set_up, args)
        finally:
            os._exit(0)


def _end(child: int) -> None:
    os.kill(child, signal.SIGKILL)
    os.waitpid(child, 0)


def _load(path: Path, set_up: SetUp, *args: object) -> Callable[..., Any]:
    with path.open("rb") as file:
        workload = pickle.load(file)
    limit_threads(workload.n_threads)
    return set_up(workload, *args)


@cache
def _compile_skglm(is_sparse: bool) -> None:
    X = np.random.default_rng(0).standard_normal((200, 20))
    tiny = Workload(sparse.csr_matrix(X) if is_sparse else X, np.arange(200) % 2, 1.0, 1.0)
    CONTESTANTS["skglm"].fit(tiny, 1e-4)
