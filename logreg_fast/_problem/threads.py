"""A shared pool of threads for kernels that release the GIL.

OpenMP is not used: libgomp hangs in a forked child, and two copies of it in one process clash.
"""

import os
import sys
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from concurrent.futures import ThreadPoolExecutor


def available_threads() -> int:
    """The cores that this process may use, within OMP_NUM_THREADS and threadpoolctl's limits."""
    count = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    limit = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    if limit.isdecimal() and int(limit) > 0:
        count = min(count, int(limit))
    if "threadpoolctl" in sys.modules:
        count = min([count, *(library.num_threads for library in _blas_libraries())])
    return count


@cache
def _blas_libraries() -> list[Any]:
    # threadpoolctl only sets the limits of native libraries, so we follow the one it set for BLAS.
    controller = sys.modules["threadpoolctl"].ThreadpoolController()
    return list(controller.select(user_api="blas").lib_controllers)


@cache
def _pool() -> "ThreadPoolExecutor":
    from concurrent.futures import ThreadPoolExecutor  # not at import: it loads `logging`

    return ThreadPoolExecutor(os.cpu_count(), thread_name_prefix="logreg_fast")


def _close_pool() -> None:
    if _pool.cache_info().currsize:
        _pool().shutdown()
        _pool.cache_clear()


if sys.platform != "win32":  # a child inherits the pool's bookkeeping, but not its threads
    os.register_at_fork(before=_close_pool, after_in_child=_pool.cache_clear)


class Threads:
    """Runs numbered tasks on up to `n_jobs` threads, counted as in scikit-learn."""

    def __init__(self, n_jobs: int | None = None) -> None:
        self._n_jobs = -1 if n_jobs is None else n_jobs

    @property
    def count(self) -> int:
        if self._n_jobs < 0:  # looked up on first use, which small problems never reach
            self._n_jobs = max(1, available_threads() + 1 + self._n_jobs)
        return self._n_jobs

    def run(self, task: Callable[[int], object], n_tasks: int) -> None:
        """Call task(0), ..., task(n_tasks - 1), in any order.

        The caller takes tasks too, so it never waits for a busy pool, and it sees Ctrl-C between
        one task and the next.
        """
        if n_tasks == 1:
            task(0)
            return
        waiting = deque(range(n_tasks))

        def work() -> None:
            while True:
                try:
                    index = waiting.popleft()
                except IndexError:
                    return
                task(index)

        helpers = []
        try:
            with suppress(RuntimeError):  # the pool closes for a fork, and when Python exits
                for _ in range(min(self.count, n_tasks) - 1):
                    helpers.append(_pool().submit(work))
            work()
        finally:
            waiting.clear()
            started = [helper for helper in helpers if not helper.cancel()]
        for helper in started:
            helper.result()
