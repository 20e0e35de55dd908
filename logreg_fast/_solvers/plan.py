"""Picks a start and a sequence of methods by their cost, and runs them.

Costs are in values of X read, which take about a quarter of a nanosecond each.
"""

import math
from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from .._problem.objective import NotFiniteError, Objective, Point
from .._problem.penalty import Penalty
from .._problem.rays import count_separated, influences
from .._typing import Floats
from .newton import Method, Solution, Stopping, minimise
from .newton_cg import NewtonCG
from .openings import (
    THINNING,
    from_dual,
    from_fewer_rows,
    from_row_span,
    from_used_columns,
    without_far_rows,
)
from .preconditioners import ClassBlocks, Diagonal, WholeHessian
from .proximal_newton import ColumnNewton, GramNewton
from .quasi_newton import QuasiNewton
from .separation import hidden_direction
from .working_set import Subset, WorkingSet

_OVERHEAD = 1e5  # of the Python around one iteration
_FACTOR_SPEED = 30  # a Cholesky factor costs size^3 over this
_FEWEST_SAMPLES = {WholeHessian: 8, ClassBlocks: 3}  # for each coefficient of a factor
_MOST_SAMPLES = 300
_FACTOR_ROOM = 1 << 24  # numbers that factors may always take; beyond that, as many as X has
# Typical counts. Those of conjugate gradients vary the most, so they are on a budget.
_REFRESHES = 4
_WHOLE_STEPS = 10
_BLOCK_STEPS = 35
_PRODUCTS = 150
_EPOCHS = 60
_MOST_REFITS = 4


class _Factoring(NamedTuple):
    kind: type[WholeHessian | ClassBlocks]
    n_samples: float
    refresh_cost: float  # in iterations
    total_cost: float


class Solver:
    """Minimises objectives that share their data, each from where the last one ended."""

    def __init__(self, start: Floats | None = None) -> None:
        self._start = start
        self._last: tuple[Point, Penalty] | None = None
        self._subset: Subset | None = None

    def solve(
        self, objective: Objective, stopping: Stopping, guess: Floats | None = None
    ) -> Solution:
        """`guess` is tried as a better start than the last solution."""
        opened = None
        if self._last is not None:
            point = objective.carry_over(*self._last)
        else:
            opened = _opening(objective, stopping) if self._start is None else None
            point = _first_point(objective, self._start if opened is None else opened)
        solution, self._subset = _descend_from(objective, stopping, point, guess, self._subset)
        has_stalled = not solution.converged and solution.n_iter < stopping.max_iter
        if has_stalled and stopping.needs_proof and solution.separation is None:
            restart = without_far_rows(objective, solve)
            if restart is not None:
                solution = _solve_all_columns(objective, stopping, solution.point, restart)
        solution.n_iter = max(solution.n_iter, int(opened is not None))
        if solution.separation is None and objective.has_free_weights:
            _look_for_hidden_separation(objective, solution)
        self._last = solution.point, objective.penalty
        return solution


def solve(objective: Objective, stopping: Stopping, start: Floats | None = None) -> Solution:
    """Minimise the objective, from `start` if that is better than the null model."""
    return Solver(start).solve(objective, stopping)


def _look_for_hidden_separation(objective: Objective, solution: Solution) -> None:
    for way in _affordable_factorings(objective):
        if way.kind is WholeHessian:
            solution.separation = hidden_direction(objective, solution.point, way.n_samples)
    if solution.separation is not None:
        solution.converged, solution.gap = False, math.inf


def _descend_from(
    objective: Objective,
    stopping: Stopping,
    point: Point,
    guess: Floats | None,
    subset: Subset | None,
) -> tuple[Solution, Subset | None]:
    if not (objective.penalty.corners and WorkingSet.suits(objective, point)):
        return _solve_all_columns(objective, stopping, point, guess), None
    working_set = WorkingSet(objective, _solve_all_columns, subset, guess)
    methods = chain([working_set], _proximal_methods(objective))
    return minimise(objective, point, methods, stopping), working_set.subset


def _solve_all_columns(
    objective: Objective, stopping: Stopping, point: Point, guess: Floats | None
) -> Solution:
    if guess is not None:
        point = min(point, objective.evaluate(guess), key=lambda candidate: candidate.value)
    methods = _proximal_methods if objective.penalty.corners else _smooth_methods
    return minimise(objective, point, methods(objective), stopping)


def _first_point(objective: Objective, start: Floats | None) -> Point:
    if start is not None:
        start = objective.penalty.within_bounds(start)
        point = objective.evaluate(
            start if objective.penalty.corners else objective.balanced(start)
        )
        if point.value < objective.null_value():
            return point
    point = objective.evaluate(objective.null_model())
    if not (math.isfinite(point.value) and np.isfinite(point.gradient).all()):
        raise NotFiniteError
    return point


def _opening(objective: Objective, stopping: Stopping) -> Floats | None:
    design, n_rows = objective.data.design, objective.n_rows
    factorings = _affordable_factorings(objective)
    least_cost = min([_conjugate_cost(objective), *(way.total_cost for way in factorings)])
    if least_cost < 100 * _OVERHEAD or stopping.max_iter == 0:
        return None
    if design.is_sparse and design.X.size < objective.size and not objective.penalty.corners:
        opened = from_used_columns(objective, stopping.gap, solve)
        if opened is not None:
            return opened
    if n_rows >= THINNING * max(8 * design.n_terms, 1024):
        return from_fewer_rows(objective, solve)
    ridge = objective.penalty.even_ridge(design.n_columns * objective.n_outputs)
    if not ridge:
        return None
    if design.is_sparse:
        is_quicker = objective.n_outputs == 1 and 30 * design.sweep_work(1) < least_cost
        return from_dual(objective, ridge, stopping.gap) if is_quicker else None
    span_cost = n_rows**2 * (design.n_columns / 24 + n_rows / 3)
    if 2 * n_rows < design.n_columns and span_cost < least_cost / 2:
        return from_row_span(objective, ridge, stopping.gap, solve)
    return None


def _smooth_methods(objective: Objective) -> Iterator[Method]:
    """The method expected to be cheapest, then ever surer ones."""
    factorings = _affordable_factorings(objective)
    if not factorings:
        yield NewtonCG(objective, Diagonal)
        return
    cheapest = min(way.total_cost for way in factorings)
    if _conjugate_cost(objective) < cheapest:
        # Giving up once it has cost as much as a factor at most doubles the better choice's time.
        yield NewtonCG(objective, Diagonal, _PRODUCTS * cheapest / _conjugate_cost(objective))
    for way in sorted(factorings, key=lambda way: way.total_cost):
        yield QuasiNewton(objective, way.kind, way.n_samples, way.refresh_cost)
        if way.kind is WholeHessian:
            if way.n_samples < math.inf or way.refresh_cost > 1:
                yield QuasiNewton(objective, WholeHessian, math.inf, 0)
            # Products with the data resolve directions that the Hessian's entries round away.
            yield NewtonCG(objective, partial(WholeHessian, n_samples=math.inf, keep_weak=True))
            return
    yield NewtonCG(objective, partial(ClassBlocks, n_samples=4 * factorings[0].n_samples))


def _proximal_methods(objective: Objective) -> Iterator[Method]:
    """The same for a penalty with corners."""
    design = objective.data.design
    if objective.size**2 > max(_FACTOR_ROOM, design.X.size):
        yield ColumnNewton(objective)
        return
    way = _cost_factoring(objective, WholeHessian, 1, objective.n_outputs, _WHOLE_STEPS)
    gram_cost = way.total_cost + _WHOLE_STEPS * 30 * objective.size**2
    # An epoch runs on one thread, and its overhead is that of the iteration around it.
    epoch = 2 * design.sweep_work(1) * objective.n_outputs + _OVERHEAD / 3
    if _EPOCHS * epoch < gram_cost:
        yield ColumnNewton(objective, gram_cost / epoch)
    yield GramNewton(objective, way.n_samples, way.refresh_cost)
    yield GramNewton(objective, math.inf, 0)


def _conjugate_cost(objective: Objective) -> float:
    work = objective.data.design.sweep_work(objective.n_outputs)
    return _PRODUCTS * (work + 12 * objective.size + _OVERHEAD)


def _affordable_factorings(objective: Objective) -> list[_Factoring]:
    design, n_outputs = objective.data.design, objective.n_outputs
    room = max(_FACTOR_ROOM, design.X.size)
    if design.n_terms > max(2 * design.n_rows, 256):
        return []  # wide data: the matrix would be far larger than X
    ways = []
    if objective.size**2 <= room:
        ways.append(_cost_factoring(objective, WholeHessian, 1, n_outputs, _WHOLE_STEPS))
    if n_outputs > 1 and n_outputs * design.n_terms**2 <= room:
        ways.append(_cost_factoring(objective, ClassBlocks, n_outputs, 1, _BLOCK_STEPS))
    return ways


def _cost_factoring(
    objective: Objective,
    kind: type[WholeHessian | ClassBlocks],
    n_factors: int,
    n_outputs: int,
    n_steps: int,
) -> _Factoring:
    """The cost of working with `n_factors` factors that each cover `n_outputs` outputs."""
    design, n_rows = objective.data.design, objective.n_rows
    size = design.n_terms * n_outputs
    iteration = design.sweep_work(objective.n_outputs) + n_factors * (size**2 + 1e4) + _OVERHEAD
    per_sample = n_factors * design.gram_work(1, n_outputs)
    # A step cuts the gap by about size / samples, until the factor's age sets the limit.
    n_samples = min(max(iteration / per_sample, _FEWEST_SAMPLES[kind] * size), _MOST_SAMPLES * size)
    if n_samples > n_rows / 2 or n_rows * per_sample < 2 * _OVERHEAD:
        n_samples = math.inf
    refresh = min(n_samples, n_rows) * per_sample
    refresh += n_factors * (size**3 / _FACTOR_SPEED + 2 * n_rows) + (n_factors - 1) * _OVERHEAD
    return _Factoring(
        kind, n_samples, refresh / iteration, _REFRESHES * refresh + n_steps * iteration
    )


def separating_columns(objective: Objective, direction: Floats) -> tuple[list[int], int]:
    """A few columns that separate as many rows as `direction` does, and the number of rows."""
    data = objective.data
    n_separated = count_separated(data, direction)
    influence = influences(data, direction)[: data.design.n_columns]
    ranked = np.argsort(-influence)[: np.count_nonzero(influence)]
    # Columns that are merely along for the ride have some influence too, so try without them.
    for n_kept in range(1, min(len(ranked), _MOST_REFITS + 1)):
        fewer = data.take_columns(np.sort(ranked[:n_kept]))
        unpenalised = Penalty(np.zeros(fewer.design.n_terms * objective.n_outputs))
        ray = solve(Objective(fewer, unpenalised), Stopping(1e-8, 100)).separation
        if ray is not None and count_separated(fewer, ray) >= n_separated:
            ranked = ranked[:n_kept]
            break
    return sorted(ranked.tolist()), n_separated
