"""Separation: a direction along which some margins grow and none shrinks, so no optimum exists.

Such a direction of recession is a *ray* here. Along it the loss tends to that of the other pairs
alone, whose optimum is the finite part of the extended maximum-likelihood estimate (Albert and
Anderson, 1984; Geyer, 2009). docs/theory.md derives the test.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from .._core import core, tuning
from .._problem import margins
from .._problem.objective import Objective
from .._problem.rows import Rows
from .._problem.sizes import inverse_sizes
from .._typing import Floats
from .null_space import NullSpace, random_direction, without_noise
from .solution import Separation, Solution, Stopping

type Solve = Callable[[Objective, Stopping, Floats], Solution]


def find_rays(objective: Objective, coefficients: Floats, gap: float, solve: Solve) -> list[Floats]:
    """Rays, each for the pairs that those before it leave, and each checked against every row.

    `gap` bounds how far the value at `coefficients` is above its infimum. Separating a pair would
    gain all of its loss, so no pair with more than `gap` can be separated.
    """
    data, penalty = objective.data, objective.penalty
    if data.reduce(margins.least_pair_loss, coefficients, combine=min) > gap:
        return []

    is_free = penalty.is_zero()[:: objective.n_outputs][: data.design.n_columns]
    columns = np.flatnonzero(is_free)
    kept = objective.coordinates_of(columns)
    if not is_free.all():
        data = data.transformed(margins.with_others_as_offsets, columns, coefficients)
    start = coefficients[kept] * is_free.all()
    rays = _Search(Objective(data, penalty.take(kept).recession()), start, solve).rays(gap)
    whole = np.zeros((len(rays), objective.size))
    whole[:, kept] = np.reshape(rays, (len(rays), len(kept)))
    return list(whole)


def solve_separated(
    objective: Objective,
    solution: Solution,
    rays: list[Floats],
    stopping: Stopping,
    solve: Solve,
) -> Solution:
    """The optimum of the pairs that `rays` leave, moved along them until the others are certain."""
    rest = objective.data.transformed(margins.limiting_model, rays)
    coefficients, n_iter, is_rest_converged = solution.coefficients, solution.n_iter, True
    further: Sequence[Floats] = ()
    if rest.reduce(margins.count_pairs):
        if objective.size >= tuning.FEWEST_SATURATED_TERMS:
            rest = rest.transformed(margins.rows_in_pairs)
        stopping = replace(stopping, max_iter=max(stopping.max_iter - n_iter, 0))
        inner = solve(Objective(rest, objective.penalty), stopping, coefficients)
        coefficients, n_iter = inner.coefficients, n_iter + inner.n_iter
        further, is_rest_converged = inner.separation or ((), inner.converged)
    for n_before, ray in reversed(list(enumerate(rays))):
        before = objective.data.transformed(margins.limiting_model, rays[:n_before])
        length = before.reduce(
            margins.length_to_saturate, coefficients, ray, tuning.SATURATED_MARGIN, combine=max
        )
        coefficients = coefficients + length * ray
    separation = Separation([*rays, *further], is_rest_converged)
    return Solution(
        coefficients, objective.evaluate(coefficients).value, math.inf, n_iter, False, separation
    )


class _Search:
    """For rays of an objective whose only penalty is that some coefficients keep their sign."""

    def __init__(self, objective: Objective, start: Floats, solve: Solve) -> None:
        self._solve = solve
        self._objective, self._data, self._start = objective, objective.data, start
        self._scales = inverse_sizes(self._data)

    def rays(self, gap: float) -> list[Floats]:
        """The cheap tests come first."""
        if gap < math.inf and self._is_determined(gap):
            return []
        if self._is_ray(whole := self._objective.penalty.within_bounds(self._start)):
            return [whole]
        return self._from_saturated(gap) or self._single_columns() or self._from_trial_fit()

    def _from_saturated(self, gap: float) -> list[Floats]:
        """A large fit that has saturated nearly all pairs is a ray plus a small finite part."""
        if self._objective.size < tuning.FEWEST_SATURATED_TERMS or gap == math.inf:
            return []
        active = self._data.transformed(margins.active_pairs, self._scales, self._start, gap)
        n_active, n_pairs = (rows.reduce(margins.count_pairs) for rows in (active, self._data))
        if n_active > tuning.ACTIVE_SHARE * n_pairs:
            return []
        return self._projected(self._data, self._start, self._start, gap)

    def _is_determined(self, gap: float) -> bool:
        """Whether the pairs that cannot be separated determine every other margin."""
        design, n_outputs = self._data.design, self._objective.n_outputs
        active = self._data.transformed(margins.active_pairs, self._scales, self._start, gap)
        probe = random_direction(self._scales, n_outputs)
        # The null space of a sample holds that of all the rows.
        n_sampled = core.rows_to_sample(design, n_outputs)
        for n_samples in sorted({n_sampled, math.inf}):
            free = NullSpace(active, None, n_samples).project(probe)
            free = without_noise(free, probe, self._scales)
            if not (free.any() and any(self._data.reduce(margins.count_moves, free))):
                return True
        return False

    def _is_ray(self, direction: Floats) -> bool:
        n_losing, n_gaining = self._data.reduce(margins.count_moves, direction)
        return bool(n_gaining and not n_losing)

    def _single_columns(self) -> list[Floats]:
        """Rays along the axes. Dropping the pairs that they separate may reveal more."""
        rays: list[Floats] = []
        data = self._data
        while True:
            n_gaining, n_losing = data.reduce(margins.count_signs)
            signs = np.sign(n_gaining) - np.sign(n_losing)
            ray = signs * self._scales.repeat(self._objective.n_outputs)
            ray = self._objective.penalty.within_bounds(ray)
            if not (ray.any() and data.reduce(margins.count_moves, ray)[1]):
                return rays
            rays.append(ray)
            data = self._data.transformed(margins.limiting_model, rays)

    def _from_trial_fit(self) -> list[Floats]:
        """Refit with every margin reset to a moderate size: only separable pairs lose their loss.

        Separation depends on neither offsets nor weights. The fit's move is a ray plus a finite
        part, which can hide a narrow separation. A further move has next to no finite part.
        """
        data = self._data.transformed(margins.unsaturated, self._start, tuning.TRIAL_MARGIN)
        trial, point = Objective(data, self._objective.penalty), np.zeros(self._objective.size)
        for gap in tuning.TRIAL_GAPS:
            # A sampled Hessian would miss rare columns, and with no certificate so would the fit.
            stopping = Stopping(0, tuning.TRIAL_STEPS, False, gap, samples_hessians=False)
            last, point = point, self._solve(trial, stopping, point).coefficients
            if rays := self._projected(data, point, point - last, tuning.ACTIVE_LOSS):
                return rays
        return []

    def _projected(self, data: Rows, point: Floats, move: Floats, loss: float) -> list[Floats]:
        """`move` in the null space of the pairs that keep this loss at `point`, if that is a ray.

        Any pair that then loses margin joins them.
        """
        penalty = self._objective.penalty
        failures: list[Floats] = []
        is_held = np.zeros(len(move), bool)
        for _ in range(tuning.MOST_PROJECTIONS):
            active = data.transformed(margins.active_pairs, self._scales, point, loss, failures)
            ray = without_noise(NullSpace(active, is_held).project(move), move, self._scales)
            n_losing, n_gaining = self._data.reduce(margins.count_moves, ray)
            is_outside = penalty.within_bounds(ray) != ray
            if not n_gaining:
                break
            if is_outside.any():
                is_held |= is_outside
            elif n_losing:
                failures.append(ray)
            else:
                return [ray]
        return []
