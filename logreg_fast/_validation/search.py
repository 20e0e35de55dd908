"""A path for each fold and penalty, run side by side and scored as it goes."""

import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from .._diagnosis import explaining_overflow
from .._inputs.training_set import TrainingSet
from .._problem.penalty import Penalty
from .._problem.rows import Rows
from .._problem.threads import Threads
from .._solvers.newton import Stopping
from .._solvers.path import follow_path
from .._typing import Floats, Indices, Report
from ..exceptions import ConvergenceWarning, SeparationWarning, warn
from .scoring import Judge

# The places of the values that are not zero, or None for all places; and the values.
Packed: TypeAlias = tuple[Indices | None, Floats]
# From a fold's number, the rows that it fits and the metric on those that it holds out.
OpenFold: TypeAlias = Callable[[int], tuple[Rows, Judge]]

_LEAST_SHARED_WORK = 2e5  # in a pass. Below it, threads would only take turns at the GIL


class FoldThreads(Threads):
    """Threads for the passes inside folds. Each unfinished fold has an equal share of `n_jobs`."""

    def __init__(self, n_jobs: int | None) -> None:
        super().__init__(n_jobs)
        self.all = Threads(n_jobs)
        self.unfinished: set[int] = set()

    @property
    def count(self) -> int:
        return max(1, self.all.count // max(1, len(self.unfinished)))


class _Abandoned(Exception):
    """Another fold failed, or the caller was interrupted."""


class Search:
    """Each result is indexed by fold, penalty and C."""

    def __init__(
        self,
        training: TrainingSet,
        n_folds: int,
        open_fold: OpenFold,
        penalties: list[Penalty],
        Cs: Floats,
    ) -> None:
        self._training, self._open_fold = training, open_fold
        self._penalties, self._Cs = penalties, Cs
        self._is_abandoned = False
        self._reporting = threading.Lock()
        shape = (n_folds, len(penalties), len(Cs))
        self.scores, self.gaps = np.empty(shape), np.empty(shape)
        self.n_iters = np.empty(shape, np.int32)
        self.converged, self.separated = np.empty(shape, bool), np.empty(shape, bool)
        self.models = np.empty(shape, object)  # packed tables of [coef_, intercept_]

    def run(self, stopping: Stopping, threads: FoldThreads, report: Report | None) -> None:
        stopping = replace(stopping, report=self._stop_if_abandoned)
        n_paths = len(self.scores) * len(self._penalties)

        def task(number: int) -> None:
            try:
                with suppress(_Abandoned), explaining_overflow(self._training):
                    self._follow(*divmod(number, len(self._penalties)), stopping, report)
            except BaseException:
                self._is_abandoned = True
                raise
            finally:
                threads.unfinished.discard(number)

        data = self._training.data
        is_large = data.design.sweep_work(data.loss.n_outputs) >= _LEAST_SHARED_WORK
        is_shared = is_large and not data.design.latency  # one fold keeps a cluster busy
        threads.unfinished.update(range(n_paths))
        try:
            (threads.all if is_shared else Threads(1)).run(task, n_paths)
        finally:
            self._is_abandoned = True

    def check_convergence(self, stopping: Stopping) -> bool:
        """Whether every fit converged. If not, one warning speaks for all."""
        failed = ~self.converged
        if not failed.any():
            return True
        fold, _, point = np.argwhere(failed)[0]
        if self.separated.any():
            cause = "The classes are separated where there is no penalty. Penalise every column."
        else:
            is_cut_short = self.n_iters[failed].max() >= stopping.max_iter
            cause = (
                f"The relative gap to the optimum may be as large as {self.gaps.max():.2g}, where "
                f"tol asks for {stopping.gap:.2g}. "
            ) + ("Raise max_iter." if is_cut_short else "Leave out the largest values of C.")
        warn(
            SeparationWarning if self.separated.any() else ConvergenceWarning,
            f"{failed.sum()} of the folds' {failed.size} fits did not converge, such as fold "
            f"{fold} at C={self._Cs[point]:g}. {cause}",
        )
        return False

    def _follow(self, fold: int, penalty: int, stopping: Stopping, report: Report | None) -> None:
        self._stop_if_abandoned()
        training, (fitted, judge) = self._training, self._open_fold(fold)
        path = follow_path(fitted, self._penalties[penalty], self._Cs, stopping)
        for point, _, solution in path:
            self._stop_if_abandoned()
            at, coefficients = (fold, penalty, point), solution.point.coefficients
            self.scores[at] = judge(coefficients)
            if np.isnan(self.scores[at]):
                raise ValueError(
                    f"scoring gave NaN for fold {fold} at C={self._Cs[point]:g}. Some scores need "
                    "every class among the held-out rows: use fewer folds, or the log loss."
                )
            self.gaps[at], self.n_iters[at] = solution.gap, solution.n_iter
            self.converged[at] = solution.converged
            self.separated[at] = solution.separation is not None
            self.models[at] = _pack(np.column_stack(training.to_model(coefficients)))
            if report:
                with self._reporting:
                    report(1, f"fold {fold}, C {self._Cs[point]:.3g}")

    def _stop_if_abandoned(self, *_: object) -> None:
        if self._is_abandoned:
            raise _Abandoned


def _pack(table: Floats) -> Packed:
    places = np.flatnonzero(table != 0)
    return (places, table.take(places)) if 2 * len(places) < table.size else (None, table.ravel())


def unpack(models: list[Packed], shape: tuple[int, int]) -> Floats:
    """The tables, one after another."""
    tables = np.zeros((len(models), shape[0] * shape[1]))
    for table, (places, values) in zip(tables, models, strict=True):
        table[slice(None) if places is None else places] = values
    return tables.reshape(-1, *shape)
