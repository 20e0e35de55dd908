"""Path solvers that need an interpreter of their own: adelie pins NumPy 1, and glmnet is in R.

A script here reads a problem from its working folder, with X already stored by columns, warms up,
and prints its library's version. For each tolerance on its input it then fits the path, writes the
file `path` as triplets (point x outputs + output, column, value), and prints the seconds that the
fit took. The intercepts follow the last column. Arrays are raw doubles.

To install the peers, get R with glmnet and jsonlite, and run:

    python -m venv ~/.cache/logreg_fast/environments/adelie
    ~/.cache/logreg_fast/environments/adelie/bin/pip install adelie
"""

import contextlib
import json
import select
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Self

import numpy as np
from scipy import sparse

from .. import cache
from ..cache import Array
from ..worker import LONGEST_CALL, Failure, Timing
from ..workloads import Workload

_HERE = Path(__file__).parent


def adelie(n_threads: int) -> list[str]:
    """The command for adelie, which belongs in the cache's `environments/adelie`."""
    python = cache.folder("environments") / "adelie/bin/python"
    return [str(python), str(_HERE / "run_adelie.py"), str(n_threads)]


def glmnet() -> list[str]:
    return ["Rscript", str(_HERE / "run_glmnet.R")]


class Missing(Exception):
    """The interpreter or the library is not installed."""


class PeerProcess:
    """Like a `Worker`, for one of the scripts. The result of a call is the triplets."""

    def __init__(self, command: Sequence[str], workload: Workload, Cs: Array) -> None:
        self._command, self._workload, self._Cs = command, workload, Cs
        self._folder = tempfile.TemporaryDirectory()
        self._running = contextlib.ExitStack()

    def __enter__(self) -> Self:
        if not shutil.which(self._command[0]):
            raise Missing
        _write_problem(Path(self._folder.name), self._workload, self._Cs)
        self._start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._running.close()
        self._folder.cleanup()

    def time(self, tolerance: float, repeats: int = 1, limit: float = LONGEST_CALL) -> Timing:
        if self._process.poll() is not None:
            self._start()
        seconds = []
        for _ in range(repeats):
            print(tolerance, file=self._process.stdin, flush=True)
            seconds.append(float(self._reply(limit)))
        return Timing(seconds, np.fromfile(Path(self._folder.name) / "path").reshape(-1, 3), 0.0)

    def _start(self) -> None:
        pipe = subprocess.PIPE
        self._process = self._running.enter_context(
            subprocess.Popen(
                self._command, stdin=pipe, stdout=pipe, cwd=self._folder.name, text=True
            )
        )
        self._running.callback(self._process.kill)
        self.version = self._reply(LONGEST_CALL)
        if self.version == "missing":
            self._running.close()
            raise Missing

    def _reply(self, limit: float) -> str:
        output = self._process.stdout
        assert output
        if not select.select([output], [], [], limit)[0]:
            self._running.close()
            raise TimeoutError
        if not (line := output.readline()):
            raise Failure("its process died")
        return line.strip()


def _write_problem(folder: Path, workload: Workload, Cs: Array) -> None:
    arrays = {"y": workload.y, "lambdas": 1 / (Cs * len(workload.y))}
    if workload.is_sparse:
        X = sparse.csc_matrix(workload.X)
        arrays |= {"values": X.data, "rows": X.indices, "starts": X.indptr}
    else:
        arrays["values"] = workload.X.ravel(order="F")
    for name, array in arrays.items():
        array.astype(np.float64, copy=False).tofile(folder / name)
    facts = {"sparse": workload.is_sparse, "intercept": workload.fit_intercept}
    (folder / "problem.json").write_text(json.dumps({"shape": workload.X.shape, **facts}))
