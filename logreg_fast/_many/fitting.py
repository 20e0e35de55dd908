"""The fits of many problems: small ones in batches, and the rest as single fits are."""

import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from .._core import core, tuning
from .._diagnosis import TOO_EXTREME
from .._inference import sums
from .._inputs.block import Centres, Encoded
from .._inputs.features import SPREAD_OUT, find_fault
from .._inputs.present_classes import PresentClasses
from .._inputs.training_set import TrainingSet
from .._parallel.tasks import SharedThreads
from .._problem.objective import NotFiniteError, Objective
from .._problem.penalty import Penalty
from .._solvers.solution import Stopping
from .._solvers.solver import solve
from .._typing import Array, Floats, Indices, Report
from .broadcasting import naming
from .errors import standard_errors
from .problems import Piece, Problems
from .shared_passes import N_SHARING, SharedPasses

CONVERGED, UNCONVERGED, SEPARATED, ONE_CLASS, NO_WEIGHT = STATUSES = (
    *("converged", "not converged", "separated", "one class", "no weight"),
)
type ReadPenalty = Callable[[TrainingSet], Penalty]  # at C = 1


@dataclass(slots=True)
class Solutions:
    coefs: Floats
    intercepts: Floats
    gaps: Floats
    n_iters: Indices
    status: Array
    errors: Floats | None  # models x outputs x (columns and the intercept)

    @classmethod
    def blank(cls, n_models: int, n_outputs: int, n_columns: int, has_errors: bool) -> Solutions:
        return cls(
            np.zeros((n_models, n_outputs, n_columns)),
            np.zeros((n_models, n_outputs)),
            np.full(n_models, np.inf),
            np.zeros(n_models, np.int64),
            np.full(n_models, CONVERGED, np.array(STATUSES).dtype),
            np.full((n_models, n_outputs, n_columns + 1), np.nan) if has_errors else None,
        )


class Fitter:
    """Which way a model is fitted depends on the data alone, and never on the threads."""

    def __init__(
        self,
        problems: Problems,
        read_penalty: ReadPenalty,
        Cs: Floats,
        stopping: Stopping,
        threads: SharedThreads,
        has_errors: bool,
        has_own_penalties: bool,
    ) -> None:
        self._has_own_penalties = has_own_penalties  # which depend on each model's rows
        self._problems, self._read_penalty, self._threads = problems, read_penalty, threads
        self._stopping = replace(stopping, check=threads.check)
        self._Cs = np.ascontiguousarray(np.broadcast_to(Cs, problems.n_models))
        self._penalty = read_penalty(whole := problems.whole)
        self._n_outputs = whole.data.family.n_outputs
        self._found = Solutions.blank(
            problems.n_models, self._n_outputs, whole.n_columns, has_errors
        )
        self._row_work = core.pass_work(whole.data.design, self._n_outputs) / problems.n_rows
        self._most_rows = tuning.MOST_BATCHED_WORK / self._row_work
        if whole.n_columns > tuning.MOST_BATCHED_COLUMNS or has_own_penalties:
            self._most_rows = 0
        self._start: tuple[Floats, Floats] | None = None
        self._sharing = None
        if not has_own_penalties:
            self._sharing = SharedPasses.if_worthwhile(problems, self._penalty, self._Cs, threads)

    def fit(self, report: Report | None) -> Solutions:
        tasks, reporting = self._tasks(), threading.Lock()
        self._start = self._pooled_fit()

        def run(number: int) -> None:
            self._fit_some(tasks[number])
            if report:
                with reporting:
                    report(len(tasks[number]), "")

        self._threads.run_tasks(run, len(tasks), True)
        return self._found

    def _tasks(self) -> list[range]:
        """Runs of small models, and each large one alone."""
        sizes, every = self._problems.sizes, range(self._problems.n_models)
        if self._sharing is not None:
            return [every[first : first + N_SHARING] for first in every[::N_SHARING]]
        is_large = sizes > self._most_rows
        work = sizes * self._row_work + tuning.STEP_WORK + len(self._penalty.ridge) ** 2
        numbers = np.cumsum(work) // tuning.TASK_WORK
        cuts = np.flatnonzero((numbers[1:] != numbers[:-1]) | is_large[1:] | is_large[:-1]) + 1
        return [range(*pair) for pair in pairwise([0, *cuts.tolist(), len(every)])]

    def _pooled_fit(self) -> tuple[Floats, Floats] | None:
        """Resamples of one data set start from the fit with their mean weights."""
        problems = self._problems
        if problems.varying != {"sample_weight"} or problems.n_models < tuning.FEWEST_POOLED:
            return None
        # A coefficient that nothing in a resample determines would keep its start.
        n_weights = problems.whole.n_columns * self._n_outputs
        if self._penalty.at(self._Cs.max()).is_zero()[:n_weights].any():
            return None
        encoded = problems.piece(range(1)).encoded(0)._replace(weights=problems.mean_weights())
        pooled = Solutions.blank(1, self._n_outputs, problems.whole.n_columns, False)
        with suppress(NotFiniteError):  # the first model says where
            self._solve(encoded, None, float(np.median(self._Cs)), None, pooled, 0)
        is_sound = pooled.gaps[0] < np.inf and pooled.status[0] == CONVERGED
        return (pooled.coefs[0], pooled.intercepts[0]) if is_sound else None

    def _fit_some(self, models: range) -> None:
        piece, left = self._problems.piece(models), list(range(len(models)))
        starts: dict[int, tuple[Floats, Floats]] = {}
        with suppress(NotFiniteError):  # the single fits then find the model and the row
            if self._sharing is not None:
                left, starts = self._fit_together(piece, models)
            elif piece.bounds[1] <= self._most_rows:
                left = self._fit_batch(piece, models)
        for k in left:
            self._threads.check()
            self._fit_alone(piece, k, models[k], starts.get(k, self._start))

    def _fit_batch(self, piece: Piece, models: range) -> list[int]:
        """Returns the places of the models that are not settled."""
        found, whole, at = self._found, self._problems.whole, slice(models.start, models.stop)
        starts = None
        if self._start is not None:
            starts = np.tile(whole.from_model(*self._start), (len(models), 1))
        batch = core.Batch(whole.data, *piece.dense()[:-1], None, SPREAD_OUT)  # type: ignore[arg-type]
        has_errors = found.errors is not None
        fits = batch.solve(self._penalty, self._Cs[at], starts, self._stopping, None, has_errors)
        found.coefs[at], found.intercepts[at] = whole.to_models(fits.tables, None)
        found.gaps[at], found.n_iters[at] = fits.gaps, fits.n_iters
        if found.errors is not None:
            errors = standard_errors(fits.hessians, fits.centres, self._n_outputs)
            errors[~fits.is_settled] = np.nan
            found.errors[at, :, : errors.shape[1]] = errors.swapaxes(1, 2)
        return np.flatnonzero(~fits.is_settled).tolist()

    def _fit_together(
        self, piece: Piece, models: range
    ) -> tuple[list[int], dict[int, tuple[Floats, Floats]]]:
        """The same, and where those models got to."""
        assert self._sharing is not None
        found, labels = self._found, piece.labels.reshape(len(models), -1)
        places, coefs, intercepts, gaps, n_iter = self._sharing.fit(labels, self._stopping)
        at = models.start + places
        found.coefs[at], found.intercepts[at] = coefs, intercepts
        found.gaps[at], found.n_iters[at] = gaps, n_iter
        settled = set(places[np.isfinite(gaps)].tolist())
        starts = dict(zip(places.tolist(), zip(coefs, intercepts, strict=True), strict=True))
        return [k for k in range(len(models)) if k not in settled], starts

    def _fit_alone(
        self, piece: Piece, k: int, model: int, start: tuple[Floats, Floats] | None
    ) -> None:
        problems, encoded = self._problems, piece.encoded(k)
        factors = None if piece.class_factors is None else piece.class_factors[k]
        with naming(problems.subject(model)):
            try:
                self._solve(encoded, factors, self._Cs[model], start, self._found, model)
            except NotFiniteError:
                X = problems.X if problems.has_groups else encoded.X  # to count rows as given
                overflow = ValueError(f"The fit overflowed: {TOO_EXTREME}.")
                raise find_fault(X, problems.whole.names) or overflow from None

    @np.errstate(all="ignore")
    def _solve(
        self,
        encoded: Encoded,
        class_factors: Floats | None,
        C: float,
        start: tuple[Floats, Floats] | None,
        found: Solutions,
        at: int,
    ) -> None:
        plan = self._problems.plan
        if encoded.weights is not None and not encoded.weights.any():
            found.coefs[at], found.intercepts[at] = 0, 0
            found.gaps[at], found.status[at] = np.inf, NO_WEIGHT
            return
        centres = encoded.centres() if plan.is_centred else Centres()
        data = encoded.observations(plan, centres, self._threads)
        if len(present := np.flatnonzero(data.class_weights)) == 1:
            found.coefs[at], found.gaps[at], found.status[at] = 0, np.inf, ONE_CLASS
            found.intercepts[at] = PresentClasses(present, len(plan.classes)).certain_logits()
            return
        training = TrainingSet(plan.classes, data, *centres, plan.encoding, class_factors)
        training = training.on_rows(data)
        is_shared = training.present is None and not self._has_own_penalties
        penalty = self._penalty if is_shared else self._read_penalty(training)
        first = None if start is None else training.from_model(*start)
        solution = solve(Objective(training.data, penalty.at(C)), self._stopping, first)
        found.coefs[at], found.intercepts[at] = training.to_model(solution.coefficients)
        found.gaps[at], found.n_iters[at] = solution.gap, solution.n_iter
        if not solution.converged:
            found.status[at] = UNCONVERGED if solution.separation is None else SEPARATED
        elif found.errors is not None and training.present is None:
            hessian = sums.derivatives(data, solution.coefficients)[2]
            centre = np.zeros(training.n_columns) if centres.columns is None else centres.columns
            errors = standard_errors(hessian[None], centre[None], self._n_outputs)[0]
            found.errors[at, :, : len(errors)] = errors.T
