"""Whole fits side by side, each with a share of the threads for its own passes."""

from collections.abc import Callable
from contextlib import suppress

from .threads import Threads


class _Abandoned(Exception):
    """Another task failed, or the caller was interrupted."""


class SharedThreads(Threads):
    """Threads for the passes inside tasks. Each unfinished task has an equal share of `n_jobs`."""

    def __init__(self, n_jobs: int | None) -> None:
        super().__init__(n_jobs)
        self._all = Threads(n_jobs)
        self._unfinished: set[int] = set()
        self._is_abandoned = False

    @property
    def count(self) -> int:
        return max(1, self._all.count // max(1, len(self._unfinished)))

    def run_tasks(self, task: Callable[[int], object], n_tasks: int, side_by_side: bool) -> None:
        """After an error or Ctrl-C, the tasks under way end at their next `check`."""

        def guarded(number: int) -> None:
            try:
                with suppress(_Abandoned):
                    self.check()
                    task(number)
            except BaseException:
                self._is_abandoned = True
                raise
            finally:
                self._unfinished.discard(number)

        self._unfinished.update(range(n_tasks if side_by_side else 0))
        try:
            (self._all if side_by_side else Threads(1)).run(guarded, n_tasks)
        except BaseException:
            self._is_abandoned = True
            raise

    def check(self) -> None:
        if self._is_abandoned:
            raise _Abandoned
