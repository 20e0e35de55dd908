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

from .cores import available_threads

type Job = Callable[[], object]

_START_TIMEOUT = 0.1  # seconds. A thread that takes longer still serves


class _Pool:
    """Threads that start on demand. A job that is offered may never run."""

    def __init__(self) -> None:
        self._jobs: SimpleQueue[Job | None] = SimpleQueue()
        self._threads: list[threading.Thread] = []
        self._wanted: dict[Job, int] = {}
        self._most = os.cpu_count() or 1
        self._is_closed = False
        self.under_way: set[Job] = set()  # tasks, which outlast their job if it is interrupted
        self.is_inherited = False  # through a fork, without its threads

    @property
    def is_idle(self) -> bool:
        return not (self._wanted or self.under_way)

    def offer(self, job: Job, n_threads: int) -> None:
        self._wanted[job] = n_threads
        size = min(sum(self._wanted.copy().values()), self._most)
        n_failed = sum(thread.ident is None for thread in self._threads)
        with suppress(RuntimeError, MemoryError):  # no thread can start, as when Python exits
            while len(self._threads) < size:
                self._threads.append(_start_thread(self._serve))
        for _ in range(min(n_threads, len(self._threads) - n_failed)):
            self._jobs.put(job)

    def withdraw(self, job: Job) -> None:
        self._wanted.pop(job, None)

    def close(self) -> None:
        """No more jobs start. The threads are waited for only if none can be in a task."""
        self._is_closed = True
        self._jobs.put(None)
        if self.is_idle:
            for thread in set(self._threads) - {threading.current_thread()}:
                if thread.is_alive():
                    thread.join()

    def _serve(self) -> None:
        while not self.is_inherited and (job := self._jobs.get()) and not self._is_closed:
            job()
        self._jobs.put(None)  # for the next thread


def _start_thread(target: Job) -> threading.Thread:
    thread = threading.Thread(target=target, name="logreg_fast", daemon=True)
    # `start` waits for a signal from the thread, which never comes if memory runs out before it.
    started = vars(thread)["_started"]
    started.wait = partial(started.wait, _START_TIMEOUT)
    thread.start()
    return thread


_pool = cache(_Pool)


def _end_idle_pool() -> None:
    """Python warns about a fork with threads alive.

    A busy pool is left alone: its tasks may be long, or be waiting for the thread that forks.
    """
    if (pool := _pool()).is_idle:
        _pool.cache_clear()
        pool.close()


def _disown_pool() -> None:
    _pool().is_inherited = True
    _pool.cache_clear()


if sys.platform != "win32":
    os.register_at_fork(before=_end_idle_pool, after_in_child=_disown_pool)


class Threads:
    """Runs numbered tasks on up to `n_jobs` threads, counted as in scikit-learn."""

    def __init__(self, n_jobs: int | None = None) -> None:
        self._n_jobs = -1 if n_jobs is None else n_jobs

    @property
    def count(self) -> int:
        if self._n_jobs < 0:  # looked up on first use, which small problems never reach
            self._n_jobs = max(1, available_threads() + 1 + self._n_jobs)
        return self._n_jobs

    def map[Result](self, task: Callable[[int], Result], n_tasks: int) -> list[Result]:
        """As `run`, with the results in order."""
        results: dict[int, Result] = {}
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
        pool, n_left = _pool(), n_tasks

        def assist() -> None:
            try:
                while _run_next(waiting, pool):
                    outcomes.put(None)
            except BaseException as error:
                waiting.clear()
                outcomes.put(error)

        try:
            pool.offer(assist, min(self.count, n_tasks) - 1)
            while _run_next(waiting, pool):
                n_left -= 1
            if n_left and pool.is_inherited:
                raise RuntimeError(
                    "This process was forked during a fit, and cannot finish it without the "
                    "parent's threads. End the child with os._exit, or pass n_jobs=1."
                )
            for _ in range(n_left):
                if (error := outcomes.get()) is not None:
                    raise error
        finally:
            waiting.clear()
            pool.withdraw(assist)


def _run_next(waiting: deque[Job], pool: _Pool) -> bool:
    """False if there was none. The job, and the data that it holds, is let go of on return."""
    try:
        job = waiting.popleft()
    except IndexError:
        return False
    try:
        pool.under_way.add(job)
        job()
    finally:
        pool.under_way.discard(job)
    return True
