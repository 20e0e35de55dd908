"""A path for each fold and penalty, run side by side and scored as it goes."""

import threading
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice
from typing import Protocol

import numpy as np

from .._core import core, tuning
from .._inputs.training_set import TrainingSet
from .._parallel.tasks import SharedThreads
from .._problem.family import family_for
from .._problem.penalty import Penalty
from .._solvers.path import follow_path
from .._solvers.solution import Stopping
from .._typing import Array, Floats, Indices, Report
from ..exceptions import ConvergenceWarning, SeparationWarning, warn
from .fold_problem import FoldProblem, FoldScorer

# The places of the values that are not zero, or None for all places; and the values.
type Packed = tuple[Indices | None, Floats]


class Folds(Protocol):
    def __len__(self) -> int: ...
    def open(self, fold: int) -> tuple[FoldProblem, FoldScorer]: ...


class Search:
    """Each result is indexed by fold, penalty and C. `add` solves further values of C."""

    def __init__(
        self,
        training: TrainingSet,
        folds: Folds,
        read_penalties: Callable[[TrainingSet], list[Penalty]],
        depend_on_rows: bool,
    ) -> None:
        self._depend_on_rows = depend_on_rows  # the penalties do, so each fold reads its own
        self._training, self._folds, self.Cs = training, folds, np.empty(0)
        self._read_penalties, self._penalties = read_penalties, read_penalties(training)
        self._reporting = threading.Lock()
        shape = (len(folds), len(self._penalties), 0)
        self.scores, self.gaps = np.empty(shape), np.empty(shape)
        self.n_iters = np.empty(shape, np.int32)
        self.failed, self.separated = np.empty(shape, bool), np.empty(shape, bool)
        self.models = np.empty(shape, object)  # packed tables of [coef_, intercept_]
        self.is_informative, self.is_scored = np.zeros((2, len(folds)), bool)
        self._has_class = np.zeros((len(folds), len(training.classes)), bool)
        # The coefficients at the lowest and at the highest C, for each fold and penalty.
        self._lowest: dict[tuple[int, int], Floats] = {}
        self._highest: dict[tuple[int, int], Floats] = {}
        data = training.data
        work = core.pass_work(data.design, data.family.n_outputs)
        self.is_large = work >= tuning.LEAST_THREADED_FOLD

    def penalties_of(self, training: TrainingSet) -> list[Penalty]:
        is_whole = training.present is self._training.present and not self._depend_on_rows
        return self._penalties if is_whole else self._read_penalties(training)

    def informative_folds(self, most: int | None) -> list[FoldProblem]:
        problems = (self._folds.open(fold)[0] for fold in range(len(self._folds)))
        return list(islice((each for each in problems if each.is_informative), most))

    def add(
        self, Cs: Floats, stopping: Stopping, threads: SharedThreads, report: Report | None
    ) -> None:
        """Solve every fold at these values, which lie all above or all below any earlier ones."""
        stopping = replace(stopping, check=threads.check)
        points, n_paths = self._make_room(Cs), len(self.scores) * len(self._penalties)

        def task(number: int) -> None:
            self._follow(*divmod(number, len(self._penalties)), points, stopping, report)

        # One fold keeps a cluster busy.
        threads.run_tasks(task, n_paths, self.is_large and not self._training.data.design.latency)
        self._check_scores()

    def _make_room(self, Cs: Floats) -> Indices:
        """Returns the places of the new values."""
        at = len(self.Cs) if len(self.Cs) and Cs[0] > self.Cs[-1] else 0
        self.Cs = np.insert(self.Cs, at, Cs)
        for name in "scores", "gaps", "n_iters", "failed", "separated", "models":
            setattr(self, name, np.insert(getattr(self, name), [at] * len(Cs), 0, axis=2))
        return at + np.arange(len(Cs))

    def _check_scores(self) -> None:
        """A score such as the AUC is undefined if a fold holds out no row of some class.

        That fold has no say in the choice.
        """
        self.is_scored[:] = ~np.isnan(self.scores).any(axis=(1, 2))
        if not self.is_scored.any():
            raise ValueError(
                "scoring gave NaN for every fold. Some scores need every class among the held-out "
                "rows: use fewer folds, or the log loss."
            )
        self.is_informative &= self.is_scored
        if not self.is_informative.any():
            raise ValueError(
                "No fold trains on two classes and holds out a row of either, so the scores cannot "
                "choose C. If the rows are sorted by class, pass a cv that shuffles or stratifies."
            )

    def imputed_scores(self) -> Floats:
        """A fold that has no score gets the mean of the others."""
        means = self.scores[self.is_scored].mean(axis=0)
        return np.where(self.is_scored[:, None, None], self.scores, means)

    def mean_model(self, penalty: int | Indices, point: int | Indices) -> Floats:
        """The mean table of the informative folds, each at its own penalty and C or all at one."""
        folds, n_classes = np.flatnonzero(self.is_informative), len(self._training.classes)
        shape = (family_for(n_classes).n_outputs, self._training.n_columns + 1)
        tables = unpack(self.models[folds, penalty, point].tolist(), shape)
        has_class = self._has_class[folds]
        is_whole = (has_class == has_class[0]).all()
        return tables.mean(axis=0) if is_whole else _mean_where(tables, has_class)

    def check_convergence(self, stopping: Stopping) -> bool:
        """Whether every fit converged. If not, one warning speaks for all."""
        if not self.failed.any():
            return True
        fold, _, point = np.argwhere(self.failed)[0]
        if self.separated.any():
            cause = "The classes are separated where there is no penalty. Penalise every column."
        else:
            is_cut_short = self.n_iters[self.failed].max() >= stopping.max_iter
            cause = (
                f"The relative gap to the optimum may be as large as {self.gaps.max():.2g}, where "
                f"tol asks for {stopping.gap:.2g}. "
            ) + ("Raise max_iter." if is_cut_short else "Leave out the largest values of C.")
        warn(
            SeparationWarning if self.separated.any() else ConvergenceWarning,
            f"{self.failed.sum()} of the folds' {self.failed.size} fits did not converge, such as "
            f"fold {fold} at C={self.Cs[point]:g}. {cause}",
        )
        return False

    def _follow(
        self, fold: int, penalty: int, points: Indices, stopping: Stopping, report: Report | None
    ) -> None:
        assert stopping.check is not None
        problem, scorer = self._folds.open(fold)
        self.is_informative[fold] = problem.is_informative
        self._has_class[fold, problem.classes] = True
        for point, coefficients in self._solve(problem.training, fold, penalty, points, stopping):
            stopping.check()
            at = fold, penalty, point
            self.scores[at] = scorer(coefficients)
            if np.isnan(self.scores[at]) and problem.holds_out_every_class:
                raise ValueError(f"scoring gave NaN for fold {fold} at C={self.Cs[point]:g}.")
            self.models[at] = _pack(np.column_stack(problem.to_model(coefficients)))
            if report:
                with self._reporting:
                    report(1, f"fold {fold}, C {self.Cs[point]:.3g}")

    def _solve(
        self,
        training: TrainingSet | None,
        fold: int,
        penalty: int,
        points: Indices,
        stopping: Stopping,
    ) -> Iterator[tuple[int, Floats]]:
        """Each of the points, and the coefficients there."""
        if training is None:
            yield from zip(points.tolist(), np.empty((len(points), 0)), strict=True)
            return
        Cs, data = self.Cs[points], training.data
        start = (self._lowest if points[0] == 0 else self._highest).get((fold, penalty))
        path = follow_path(data, self.penalties_of(training)[penalty], Cs, stopping, start)
        self.gaps[fold, penalty, points] = path.gaps
        self.n_iters[fold, penalty, points] = path.n_iters
        for place, solution in path.failures.items():
            self.failed[fold, penalty, points[place]] = True
            self.separated[fold, penalty, points[place]] = solution.separation is not None
        for place in Cs.argsort().tolist():
            coefficients = path.coefficients(place, data.design.n_terms)
            if points[place] == 0:
                self._lowest[fold, penalty] = coefficients
            if points[place] == len(self.Cs) - 1:
                self._highest[fold, penalty] = coefficients
            yield int(points[place]), coefficients


def _mean_where(tables: Floats, has_class: Array) -> Floats:
    """Each class's mean over the folds that have it.

    Only the differences between a fold's classes mean anything, so they are taken from the class
    that most folds have.
    """
    base = has_class.sum(axis=0).argmax()
    tables, has_class = tables[has_class[:, base]], has_class[has_class[:, base]]
    counted = has_class | ~has_class.any(axis=0)  # a class that none has stays ruled out
    differences = np.mean(tables - tables[:, [base]], axis=0, where=counted[..., None])
    mean: Floats = tables[:, base].mean(axis=0) + differences
    return mean


def _pack(table: Floats) -> Packed:
    places = np.flatnonzero(table != 0)
    return (places, table.take(places)) if 2 * len(places) < table.size else (None, table.ravel())


def unpack(models: list[Packed], shape: tuple[int, int]) -> Floats:
    """The tables, one after another."""
    tables = np.zeros((len(models), shape[0] * shape[1]))
    for table, (places, values) in zip(tables, models, strict=True):
        table[slice(None) if places is None else places] = values
    return tables.reshape(-1, *shape)
