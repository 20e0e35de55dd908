"""Rough fits that find where the best C lies, before the folds are solved in earnest."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .._core import tuning
from .._inputs.training_set import TrainingSet
from .._problem.objective import Objective
from .._problem.penalty import Penalty
from .._problem.squares import symmetric
from .._solvers.ill_conditioned import RefinedFactor
from .._solvers.path import without_penalised_columns
from .._solvers.solution import Stopping
from .._solvers.solver import solve
from .._typing import Floats
from .fold_problem import FoldProblem

_STEP = 2  # in log2 C


class Span(NamedTuple):
    """Values of log2 C."""

    first: int  # where the penalty starts to let go
    middle: int  # where the held-out loss has come half of the way to its least
    best: float
    last: int  # where the pilot ended


class _Fold:
    """A fold's fits under a weakening penalty."""

    def __init__(self, problem: FoldProblem, penalty: Penalty) -> None:
        assert problem.training is not None
        self._data, self._penalty = problem.training.data, penalty
        self._score = problem.log_likelihood()
        self._coefficients = without_penalised_columns(self._data, penalty).coefficients
        self._null_loss, gradient, _ = self._data.evaluate(self._coefficients)
        self.first_C = penalty.C_for_gain(
            self._coefficients, gradient, tuning.FIRST_GAIN * self._null_loss, 1
        )

    def loss_at(self, C: float) -> float:
        """The mean loss of the held-out rows."""
        stopping = Stopping(tuning.PILOT_GAP, tuning.AUXILIARY_STEPS, is_certified=False)
        objective, self._C = Objective(self._data, self._penalty.at(C)), C
        self._coefficients = solve(objective, stopping, self._coefficients).coefficients
        return -self._score(self._coefficients)

    def is_all_but_unpenalised(self) -> bool:
        """Any further change in the held-out loss then comes from the roughness of the fits."""
        ridge, lasso = self._penalty.parts()[:2] / self._C
        sizes = np.abs(self._coefficients)
        penalty = np.sum((ridge * sizes / 2 + lasso) * sizes)
        return bool(penalty < tuning.NEGLIGIBLE_GAIN * self._null_loss)

    def holds_back_signal(self) -> bool:
        """Whether the coefficients that the penalty still dominates have something to gain.

        Columns in small units come into play only long after those in large units have. This is a
        score test of each one alone, and of all together against the chi-square law.
        """
        data = self._data
        _, gradient, curvatures = data.evaluate(self._coefficients)
        hessian, unit = data.hessian(curvatures), data.total_weight / data.n_counted
        diagonal = hessian.variance_sums(True)
        ridge, lasso = self._penalty.parts()[:2] / self._C
        is_held = (diagonal > 0) & ((ridge > diagonal) | (lasso > 2 * np.sqrt(unit * diagonal)))
        rates = self._penalty.rates(self._coefficients, gradient)[is_held]
        statistics = np.square(rates / np.sqrt(diagonal[is_held])) / unit
        worthwhile = 2 * tuning.WAITING_GAIN * self._null_loss / unit

        def is_significant(statistic: float, df: int, least: float) -> bool:
            return bool(statistic - df > max(3 * math.sqrt(2 * df), least))

        if statistics.max(initial=0) > worthwhile:
            return True
        if is_significant(statistics.sum(), len(rates), worthwhile / 10):
            return True
        if len(gradient) > tuning.MOST_TESTED_JOINTLY:
            return False
        # Only the whole Hessian shows a small difference of large columns, such as two dates.
        nudged = np.nextafter(self._coefficients, np.copysign(np.inf, -gradient))
        free = np.flatnonzero((diagonal > 0) & (self._penalty.within_bounds(nudged) == nudged))
        step = RefinedFactor(symmetric(hessian.matrix()), hessian.times, free).solve(gradient)
        return is_significant(np.sum(step * gradient) / unit, len(free), worthwhile)


def locate(
    problems: list[FoldProblem], penalties_of: Callable[[TrainingSet], list[Penalty]]
) -> list[Span | None]:
    """For each penalty, its span on these folds, or None if C makes no difference."""
    by_fold = [
        [_Fold(problem, penalty) for penalty in penalties_of(problem.training)]
        for problem in problems
        if problem.training is not None
    ]
    return [_follow(folds) for folds in zip(*by_fold, strict=True)]


def _follow(folds: tuple[_Fold, ...]) -> Span | None:
    """Follow the held-out log loss up from the null model until it has turned or levelled off."""
    first_C = min(fold.first_C for fold in folds)
    if not 0 < first_C < math.inf:
        return None
    first, losses = math.floor(math.log2(first_C)), np.empty(0)
    while len(losses) < tuning.MOST_PILOT_POINTS:
        C = math.ldexp(1, min(first + _STEP * len(losses), 1000))
        losses = np.append(losses, np.mean([fold.loss_at(C) for fold in folds]))
        is_free = len(losses) > tuning.FLAT_POINTS and all(
            fold.is_all_but_unpenalised() for fold in folds
        )
        if (is_free or _has_ended(losses)) and not any(fold.holds_back_signal() for fold in folds):
            break
    middle = int(np.argmax(losses <= (losses[0] + losses.min()) / 2))
    best, last = _vertex(losses), len(losses) - 1
    return Span(first, first + _STEP * middle, first + _STEP * best, first + _STEP * last)


def _has_ended(losses: Floats) -> bool:
    negligible = tuning.NEGLIGIBLE_GAIN * losses[0]
    if len(losses) < 2 or losses[-1] < losses[-2] - negligible:
        return False
    n_beyond = len(losses) - 1 - int(losses.argmin())
    if n_beyond >= 2 or losses[-1] > (1 + tuning.CLEAR_LOSS) * losses.min():
        return True
    earlier = losses[: -tuning.FLAT_POINTS].min(initial=math.inf)
    return bool(earlier - losses.min() < negligible)


def _vertex(losses: Floats) -> float:
    """The place of the least, refined by the parabola through it and its neighbours."""
    best = int(losses.argmin())
    if not 0 < best < len(losses) - 1:
        return best
    before, after = losses[[best - 1, best + 1]] - losses[best]
    return best + float((before - after) / (2 * (before + after)))
