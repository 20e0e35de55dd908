"""A shared pool of threads for kernels that release the GIL.

OpenMP is not used: libgomp hangs in a forked child, and two copies of it in one process clash.
Nor is ThreadPoolExecutor: a fork during another thread's `submit`, or Ctrl-C inside one of its
locks, can hang it. SimpleQueue and deque need no lock of ours.
"""

import os
import sys
import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from queue import SimpleQueue
from typing import Any, TypeAlias, TypeVar

Job: TypeAlias = Callable[[], object]
_Result = TypeVar("_Result")

# joblib sets these in its workers, and people set them to quieten NumPy.
_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")


def available_threads() -> int:
    """The cores that this process may use, within the limits set for BLAS and OpenMP."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    settings = (os.environ.get(name, "").partition(",")[0].strip() for name in _LIMITS)
    limits = [int(setting) for setting in settings if setting.isdecimal()]
    if sys.modules.get("threadpoolctl"):
        limits += [library.num_threads for library in _native_libraries()]
    return min([cores, *filter(None, limits)])


@cache
def _native_libraries() -> list[Any]:
    # threadpoolctl only sets the limits of native libraries, so we follow what it set for them.
    # OpenMP counts too: NumPy's BLAS on macOS, Accelerate, has no limit to read.
    return list(__import__("threadpoolctl").ThreadpoolController().lib_controllers)


class _Pool:
    """Threads that start on demand. A job that is offered may never run."""

    def __init__(self) -> None:
        self._jobs: SimpleQueue[Job | None] = SimpleQueue()
        self._threads: list[threading.Thread] = []
        self._wanted: dict[Job, int] = {}
        self._most = os.cpu_count() or 1

    def offer(self, job: Job, n_threads: int) -> None:
        self._wanted[job] = n_threads
        size = min(sum(self._wanted.copy().values()), self._most)
        with suppress(RuntimeError):  # no thread can start, as when Python exits
            while len(self._threads) < size:
                thread = threading.Thread(target=self._serve, name="logreg_fast", daemon=True)
                thread.start()
                self._threads.append(thread)
        for _ in range(min(n_threads, len(self._threads))):
            self._jobs.put(job)

    def withdraw(self, job: Job) -> None:
        self._wanted.pop(job, None)

    def close(self) -> None:
        self._jobs.put(None)
        for thread in set(self._threads) - {threading.current_thread()}:
            thread.join()

    def _serve(self) -> None:
        for job in iter(self._jobs.get, None):
            job()
        self._jobs.put(None)  # for the next thread


_pool = cache(_Pool)


def _close_pool() -> None:
    pool = _pool()
    _pool.cache_clear()
    pool.close()


# Python warns about a fork with threads alive, and the child would have the pool but not them.
if sys.platform != "win32":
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

    def map(self, task: Callable[[int], _Result], n_tasks: int) -> list[_Result]:
        """As `run`, with the results in order."""
        results: dict[int, _Result] = {}
        self.run(lambda index: results.update({index: task(index)}), n_tasks)
        return [results[index] for index in range(n_tasks)]

    def run(self, task: Callable[[int], object], n_tasks: int) -> None:
        """Call task(0), ..., task(n_tasks - 1), in any order.

        The caller takes tasks too, so it never waits for a busy pool, and it sees Ctrl-C between
        one task and the next. After an error no more tasks start, but those under way run on.
        """
        if n_tasks <= 1 or self.count == 1:
            for index in range(n_tasks):
                task(index)
            return
        waiting: deque[Job] = deque(partial(task, index) for index in range(n_tasks))
        outcomes: SimpleQueue[BaseException | None] = SimpleQueue()

        def assist() -> None:
            try:
                while _run_next(waiting):
                    outcomes.put(None)
            except BaseException as error:
                waiting.clear()
                outcomes.put(error)

        pool, n_left = _pool(), n_tasks
        try:
            pool.offer(assist, min(self.count, n_tasks) - 1)
            while _run_next(waiting):
                n_left -= 1
            for _ in range(n_left):
                if (error := outcomes.get()) is not None:
                    raise error
        finally:
            waiting.clear()
            pool.withdraw(assist)


def _run_next(waiting: deque[Job]) -> bool:
    """False if there was none. The job, and the data that it holds, is let go of on return."""
    try:
        job = waiting.popleft()
    except IndexError:
        return False
    job()
    return True
