"""Tests and intervals from the profile of Firth's likelihood (Heinze and Schemper, 2002)."""

import math
from collections.abc import Iterator
from itertools import chain

import numpy as np

from .._problem.forms import quadratic_forms
from .._problem.objective import Point
from .._solvers.firth import FirthObjective, FirthPoint, descend, explore, holding
from .._solvers.newton import Solution, Stopping
from .._typing import Floats

_STOPPING = Stopping(1e-14, 1000)
_MOST_TRIALS = 100
_PRECISION = 1e-5  # in standard errors, of a Newton step whose result has twice the digits
_DISTINCT = 1e-7  # the relative difference in value that tells two optima apart
_LOOSE_VARIANCE = 2.0  # the objective is convex where no row's score has a larger variance
_FEW_STARTS, _MANY_STARTS = 4, 48


def restricted(
    objective: FirthObjective, start: FirthPoint, held: Floats, values: Floats
) -> FirthPoint:
    """The optimum among the coefficients with held @ coefficients = values."""
    point, share = start, 1.0
    for _ in range(_MOST_TRIALS):
        # The other coefficients follow as the covariance predicts. Where that is far off, the
        # optimum is tracked in shorter moves.
        move = holding(point.covariance, held) @ (values - held @ point.coefficients)
        guess = objective.evaluate(point.coefficients + share * move)
        if not guess.value < 2 * point.value + 10:
            share /= 2
            continue
        solution = descend(objective, guess, _STOPPING, held)
        assert isinstance(solution.point, FirthPoint)
        if not solution.gap < 1e-10:
            share /= 2
        elif share == 1:
            return solution.point
        else:
            point, share = solution.point, min(1.0, 2 * share)
    raise _lost()


class Profile:
    """The penalised likelihood around `best`, with some combinations of coefficients held."""

    def __init__(self, objective: FirthObjective, best: FirthPoint) -> None:
        self._objective, self._best = objective, best
        self.is_in_doubt = False  # whether the likelihood may not be concave anywhere searched
        self._met_several = False

    def likelihood_ratio(self, held: Floats, at: Floats) -> float:
        """The statistic for the hypothesis that held @ coefficients = at."""
        point = self._lowest(restricted(self._objective, self._best, held, at), held)
        return max(0.0, 2 * (point.value - self._best.value))

    def interval_end(self, contrast: Floats, z: float) -> float:
        """How far contrast @ coefficients can move, to the side of z, before the statistic is z^2.

        Newton's method on the statistic's root, which is nearly linear, kept within a bracket.
        """
        objective, best = self._objective, self._best
        direction, z = math.copysign(1, z) * contrast, abs(z)
        estimate = direction @ best.coefficients
        std_err = math.sqrt(direction @ best.covariance @ direction)
        point, inside, outside, distance = best, 0.0, math.inf, z * std_err
        for _ in range(_MOST_TRIALS):
            point = restricted(objective, point, direction[None], np.array([estimate + distance]))
            root = math.sqrt(max(0.0, 2 * (point.value - best.value)))
            inside, outside = (distance, outside) if root < z else (inside, distance)
            across = point.covariance @ direction
            slope = float(point.gradient @ across / (direction @ across))  # the Lagrange multiplier
            step = (z - root) * root / slope if slope > 0 and root > 0 else math.inf
            is_close = abs(step) < _PRECISION * std_err
            if is_close or outside - inside < _PRECISION**2 * std_err:
                better = self._lowest(point, direction[None])
                if better is point:
                    return distance + step if is_close else distance
                point, outside = better, math.inf
                continue
            distance += step
            if not inside < distance < min(outside, 4 * inside or math.inf):
                distance = (inside + outside) / 2 if outside < math.inf else 2 * inside
        raise _lost()

    def _lowest(self, point: FirthPoint, held: Floats) -> FirthPoint:
        """`point`, unless another restricted optimum turns out to be better."""
        start = Solution(point, 0.0, 0, converged=True)
        explored = explore(self._objective, start, _STOPPING, held).point
        for other in chain([explored], self._scattered_optima(point, held)):
            excess = other.value / point.value - 1
            self._met_several |= abs(excess) > _DISTINCT
            self.is_in_doubt |= self._met_several
            if excess < -_DISTINCT:
                assert isinstance(other, FirthPoint)
                return self._lowest(other, held)
        return point

    def _scattered_optima(self, point: FirthPoint, held: Floats) -> Iterator[Point]:
        """Those reached from random starts, which move several far-out rows at once."""
        objective, coefficients = self._objective, point.coefficients
        free = np.eye(objective.size) - holding(point.covariance, held) @ held
        variances = quadratic_forms(objective.data.design, free @ point.covariance @ free.T)
        weights = objective.data.weights
        if (variances if weights is None else variances[weights > 0]).max() < _LOOSE_VARIANCE:
            return
        self.is_in_doubt = True
        spread, rng = free @ np.linalg.cholesky(point.covariance), np.random.default_rng(0)
        for trial in range(_MANY_STARTS):
            if trial == _FEW_STARTS and not self._met_several:
                return
            move = spread @ rng.standard_normal(objective.size) * rng.uniform(0.5, 3)
            start = objective.evaluate(coefficients + move - rng.random() * free @ coefficients)
            if start.value < math.inf:
                solution = descend(objective, start, _STOPPING, held)
                if solution.converged:
                    yield solution.point


def _lost() -> ValueError:
    return ValueError(
        "The profile likelihood could not be followed, as the information is nearly singular "
        "along it. Drop or combine columns, or use method='wald'."
    )
