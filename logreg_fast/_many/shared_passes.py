"""Two-class models on sparse rows that differ only in their labels, fitted as one problem.

The objective is the sum of theirs, so a bound on its gap is a bound on the gap of each.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .._core import core, tuning
from .._inputs.block import Centres
from .._inputs.training_set import TrainingSet
from .._parallel.threads import Threads
from .._problem.objective import Objective
from .._problem.observations import Observations
from .._problem.penalty import Penalty
from .._solvers.compaction import Compaction
from .._solvers.solution import Stopping
from .._typing import Array, Floats, Indices
from .problems import Problems

N_SHARING = 8  # labels: their coefficients for a column fill whole vectors, and one cache line


class SharedFit(NamedTuple):
    places: Indices  # of the labels that have both classes
    coefs: Floats
    intercepts: Floats
    gaps: Floats  # infinite if it fell short
    n_iter: int


class SharedPasses:
    def __init__(self, problems: Problems, penalty: Penalty, threads: Threads) -> None:
        plan, encoded = problems.plan, problems.piece(range(1)).encoded(0)
        centres = encoded.centres() if plan.is_centred else Centres()
        data = encoded.observations(plan, centres, threads)
        self._training = TrainingSet(plan.classes, data, *centres, plan.encoding, None)
        self._terms = np.arange(data.design.n_terms)
        if compaction := Compaction.if_worthwhile(objective := Objective(data, penalty)):
            objective, self._terms = compaction.objective, compaction.terms
        assert isinstance(objective.data, Observations)
        self._data, self._ridge = objective.data, objective.penalty.ridge

    @classmethod
    def if_worthwhile(
        cls, problems: Problems, penalty: Penalty, Cs: Floats, threads: Threads
    ) -> SharedPasses | None:
        data, n_columns = problems.whole.data, problems.whole.n_columns
        is_possible = (
            problems.varying == {"y"}
            and not problems.has_offsets
            and data.family.n_outputs == 1
            and not data.family.has_shares
            and penalty.is_smooth
            and penalty.ridge[:n_columns].all()
            and Cs.min() == Cs.max() < np.inf
        )
        if not is_possible or problems.n_models < N_SHARING // 2:
            return None
        is_large = core.pass_work(data.design, 1) > tuning.MOST_BATCHED_WORK
        is_quicker = is_large and n_columns >= tuning.FEWEST_SHARED_COLUMNS
        is_quicker &= core.has_rare_columns(data.design)  # dense fits gain more from a factor
        return cls(problems, penalty.at(Cs[0]), threads) if is_quicker else None

    def fit(self, labels: Array, stopping: Stopping) -> SharedFit:
        """`labels` has a row for each of at most `N_SHARING` models."""
        data, weights = self._data, self._data.weights
        counted = labels if weights is None else labels[:, weights > 0]
        places = np.flatnonzero(counted.min(axis=1) < counted.max(axis=1))
        tables = np.zeros((len(places), self._training.data.design.n_terms, 1))
        gaps, n_iter = np.empty(0), 0
        if len(places):
            outputs = np.resize(places, N_SHARING)
            targets = np.ascontiguousarray(labels[outputs].T)
            table, gaps, n_iter = self._solve(data, targets, stopping)
            tables[:, self._terms, 0] = table.T[: len(places)]
        coefs, intercepts = self._training.to_models(tables, self._training.centre)
        return SharedFit(places, coefs, intercepts, gaps[: len(places)], n_iter)

    def _solve(
        self, data: Observations, targets: Array, stopping: Stopping
    ) -> tuple[Floats, Floats, int]:
        """A rough solve finds the least of the labels' values, which sets the gap to ask for."""
        n_labels = targets.shape[1]
        rows = core.LocalDatafit(data.design, core.Multilabel(n_labels), targets, data.weights)
        penalty = Penalty(self._ridge.repeat(n_labels)[None])
        most_steps = min(stopping.max_iter, tuning.SHARED_STEPS)
        rough = replace(stopping, gap=tuning.ROUGH_GAP, max_iter=most_steps, is_certified=False)
        solver = core.Solver(rows, penalty, rough, None)
        if solver.solve() == core.Status.OVERSHOT:
            solver.resume()
        n_iter, tolerance = 0, np.inf
        while True:
            table = solver.coefficients.reshape(-1, n_labels)
            values, n_iter = self._values(targets, table), n_iter + solver.n_iter
            gap = solver.value / (1 + 1 / solver.gap) if solver.gap else 0
            wanted = stopping.gap * core.tolerance_unit(data, values.min() / (1 + stopping.gap))
            if gap <= wanted and solver.status == core.Status.CONVERGED:
                return table, gap / (values - gap), n_iter
            if wanted / 2 >= tolerance or n_iter >= most_steps:
                return table, np.full(n_labels, np.inf), n_iter
            tolerance = wanted / 2  # the values are still falling
            exact = Stopping(0, most_steps - n_iter, absolute_gap=tolerance)
            solver.tighten(exact)

    def _values(self, targets: Array, table: Floats) -> Floats:
        """Each label's objective."""
        against = self._data.design.times(table, targets.shape[1])
        against *= 1 - 2 * targets
        losses = np.maximum(against, 0) + np.log1p(np.exp(-np.abs(against)))
        values: Floats = np.einsum("i,ik->k", self._data.row_weights, losses)
        values += np.einsum("j,jk,jk->k", self._ridge, table, table) / 2
        return values
