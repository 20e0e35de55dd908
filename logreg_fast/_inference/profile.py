"""Tests and intervals from a profile likelihood, or from Firth's (Heinze and Schemper, 2002)."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from .._core import tuning
from .._parallel.tasks import SharedThreads
from .._problem.design import Design
from .._problem.observations import Observations
from .._solvers.firth import FirthObjective, FirthPoint, descend, holding
from .._solvers.firth_search import is_lower, local_minima
from .._solvers.information import Information
from .._solvers.solution import Stopping
from .._typing import Array, Floats
from . import sums

_STOPPING = Stopping(tuning.ROUNDING, tuning.EXACT_STEPS)
_MOST_TRIALS = 100
_LEAST_SHARED = 10_000  # stored values. With fewer, Python's overhead leaves threads no gain
_PRECISION = 1e-5  # in standard errors. After a Newton step this small, the error is its square


def restricted(
    objective: FirthObjective, start: FirthPoint, held: Floats, values: Floats
) -> FirthPoint:
    """The optimum among the coefficients with held @ coefficients = values."""
    point, share = start, 1.0
    for _ in range(_MOST_TRIALS):
        # The other coefficients follow as the covariance predicts. Where that is far off, the
        # optimum is tracked in shorter moves.
        move = holding(point.covariance, held) @ (values - held @ point.coefficients)
        guess = point.coefficients + share * move
        is_near = (np.square(share * move) < 9 * np.diag(point.covariance)).all()
        if not (is_near or objective.evaluate(guess).value < 2 * point.value + 10):
            share /= 2
            continue
        found, solution = descend(objective, guess, _STOPPING, held)
        if not solution.gap < 1e-10:
            share /= 2
        elif share == 1:
            return found
        else:
            point, share = found, min(1.0, 2 * share)
    raise _lost()


class Profile:
    """The penalised likelihood around `best`, with some combinations of coefficients held."""

    def __init__(self, objective: FirthObjective, best: FirthPoint) -> None:
        self._objective, self.best = objective, best
        self.lowest = best  # of all the points met so far

    def answers(self, questions: Sequence[Callable[[Profile], float]]) -> list[float]:
        """Call each function on a profile of its own. They are independent, so run in parallel."""
        data, found = self._objective.data, [math.nan] * len(questions)
        design, lowest = data.design, [self.best] * len(questions)
        threads = SharedThreads(design.threads.count)
        shared = Design(design.X, design.centre, design.has_intercept, threads, design.picked)
        data = Observations(shared, data.family, data.targets, data.weights, data.offsets)

        def answer(k: int) -> None:
            own = Profile(FirthObjective(data), self.best)
            found[k], lowest[k] = questions[k](own), own.lowest

        threads.run_tasks(answer, len(questions), design.n_stored > _LEAST_SHARED)
        self.lowest = min(lowest, key=lambda point: point.value)
        return found

    def likelihood_ratio(self, held: Floats, at: Floats) -> float:
        """The statistic for the hypothesis that held @ coefficients = at."""
        point = self._searched(self._restricted(self.best, held, at), held)
        return max(0.0, 2 * (point.value - self.best.value))

    def interval_end(self, contrast: Floats, z: float) -> float:
        """How far contrast @ coefficients can move, to the side of z, before the statistic is z^2.

        Newton's method on the statistic's root, which is nearly linear, kept within a bracket.
        """
        best = self.best
        direction, z = math.copysign(1, z) * contrast, abs(z)
        estimate = direction @ best.coefficients
        std_err = math.sqrt(direction @ best.covariance @ direction)
        point, inside, outside, distance = best, 0.0, math.inf, z * std_err
        for _ in range(_MOST_TRIALS):
            point = self._restricted(point, direction[None], np.array([estimate + distance]))
            root = math.sqrt(max(0.0, 2 * (point.value - best.value)))
            inside, outside = (distance, outside) if root < z else (inside, distance)
            across = point.covariance @ direction
            slope = float(point.gradient @ across / (direction @ across))  # the Lagrange multiplier
            step = (z - root) * root / slope if slope > 0 and root > 0 else math.inf
            is_close = abs(step) < _PRECISION * std_err
            if is_close or outside - inside < _PRECISION**2 * std_err:
                better = self._searched(point, direction[None])
                if better is point:
                    return distance + step if is_close else distance
                point, outside = better, math.inf
                continue
            distance += step
            if not inside < distance < min(outside, 4 * inside or math.inf):
                distance = (inside + outside) / 2 if outside < math.inf else 2 * inside
        raise _lost()

    def _restricted(self, start: FirthPoint, held: Floats, at: Floats) -> FirthPoint:
        return restricted(self._objective, start, held, at)

    def _searched(self, point: FirthPoint, held: Floats) -> FirthPoint:
        """`point`, unless another restricted optimum turns out to be better."""
        point = local_minima(self._objective, point, held)[0]
        if is_lower(point, self.lowest):
            self.lowest = point
        return point


class LikelihoodProfile(Profile):
    """With no penalty the loss is convex, so Newton's method finds each restricted optimum."""

    def __init__(self, data: Observations, coefficients: Floats, is_free: Array) -> None:
        self._data, self._free = data, np.ix_(is_free, is_free)
        self.best = self._evaluate(coefficients)

    def _evaluate(self, coefficients: Floats) -> FirthPoint:
        loss, gradient, hessian = sums.derivatives(self._data, coefficients)
        information, covariance = Information(hessian[self._free]), np.zeros_like(hessian)
        if information.is_singular:
            return FirthPoint(coefficients, math.inf, gradient, covariance)
        covariance[self._free] = information.inverse
        return FirthPoint(coefficients, loss, gradient, covariance)

    def _restricted(self, start: FirthPoint, held: Floats, at: Floats) -> FirthPoint:
        """Newton's method from an infeasible start. The first full step meets the constraint."""
        point, share, is_feasible = start, 1.0, False
        for _ in range(10 * _MOST_TRIALS):
            step = -point.covariance @ point.gradient
            step += holding(point.covariance, held) @ (at - held @ (point.coefficients + step))
            if is_feasible and -point.gradient @ step < 1e-11 * (1 + point.value):
                return point
            trial = self._evaluate(point.coefficients + share * step)
            if trial.value < (point.value if is_feasible else point.value + 10):
                point, is_feasible, share = trial, is_feasible or share == 1, 1.0
            else:
                share /= 2
        raise _lost()

    def _searched(self, point: FirthPoint, held: Floats) -> FirthPoint:
        return point


def _lost() -> ValueError:
    return ValueError(
        "The profile likelihood could not be followed, as the information is nearly singular "
        "along it. Drop or combine columns, choose other terms, or use method='wald'."
    )
