"""Picks a start and a method by their cost, and runs them.

Costs are in values of X read, about a quarter of a nanosecond each.
"""

import math

import numpy as np

from .._problem.objective import NotFiniteError, Objective, Point
from .._problem.penalty import Penalty
from .._problem.rays import count_separated, influences
from .._typing import Floats
from .newton import Method, Solution, Stopping, minimise
from .quasi_newton import QuasiNewton

_OVERHEAD = 1e5  # of the Python around one iteration
_MOST_REFITS = 4
_THINNING = 8
_SAMPLES_PER_TERM = (8, 300)


def solve(objective: Objective, stopping: Stopping, start: Floats | None = None) -> Solution:
    """Minimise the objective, from `start` if that is better than the null model."""
    return minimise(objective, _first_point(objective, start), _choose_method(objective), stopping)


def _first_point(objective: Objective, start: Floats | None) -> Point:
    if start is None:
        start = _solve_thinned(objective)
    if start is not None:
        point = objective.evaluate(start)
        if point.value < objective.null_value():
            return point
    point = objective.evaluate(objective.null_model())
    if not (math.isfinite(point.value) and np.isfinite(point.gradient).all()):
        raise NotFiniteError
    return point


def _solve_thinned(objective: Objective) -> Floats | None:
    """On tall data, the first steps need only some of the rows."""
    work = objective.data.design.sweep_work(objective.n_outputs)
    if work < 10 * _OVERHEAD or objective.n_rows < _THINNING * max(8 * objective.n_terms, 1024):
        return None
    data = objective.data.thinned(_THINNING)
    if not data.class_weights.all():
        return None
    thinned = Objective(data, objective.penalty)
    # Its optimum misses the true one by about half a unit of loss for each coefficient.
    noise = objective.size / 2 * data.total_weight / thinned.n_rows / thinned.null_value()
    start = _first_point(thinned, None)
    return minimise(
        thinned, start, _choose_method(thinned), Stopping(noise / 3, 20, needs_proof=False)
    ).point.coefficients


def _choose_method(objective: Objective) -> Method:
    design = objective.data.design
    iteration = design.sweep_work(objective.n_outputs) + _OVERHEAD
    # Each step cuts the gap by about terms / samples, until the factor's age sets the limit.
    affordable = iteration / design.gram_work(1)
    fewest, most = (per_term * objective.n_terms for per_term in _SAMPLES_PER_TERM)
    n_samples = min(max(affordable, fewest), most)
    if n_samples > objective.n_rows / 2 or design.gram_work(objective.n_rows) < 2 * _OVERHEAD:
        n_samples = math.inf
    refresh = (
        design.gram_work(min(n_samples, objective.n_rows))
        + 2 * objective.n_rows
        + objective.size**3 / 30
    )
    return QuasiNewton(objective, n_samples, refresh / iteration)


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
