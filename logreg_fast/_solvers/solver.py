"""A whole solve: a warm start, the core's Newton loop, and what a failure calls for."""

from dataclasses import replace
from functools import partial

from .._core import core
from .._problem.objective import Objective
from .._typing import Floats
from . import continuation, warm_starts
from .compaction import Compaction
from .ill_conditioned import RefinedNewton
from .separation import find_rays, solve_separated
from .solution import Solution, Stopping

_CONVERGED, _DIVERGING = core.Status.CONVERGED, core.Status.DIVERGING
_OVERSHOT = core.Status.OVERSHOT


def solve(
    objective: Objective,
    stopping: Stopping,
    start: Floats | None = None,
    with_curvature: bool = False,
) -> Solution:
    """Minimise the objective, from `start` if that is better than the null model."""
    if compaction := Compaction.if_worthwhile(objective):
        smaller, start = compaction.objective, compaction.coefficients(start)
        solver, solution = _solve(smaller, stopping, start)
    else:
        solver, solution = _solve(objective, stopping, start)
    if with_curvature:
        solution.curvature = solver.curvature(compaction is None)
    return compaction.spread(solution) if compaction else solution


def _solve(
    objective: Objective, stopping: Stopping, start: Floats | None
) -> tuple[core.Solver, Solution]:
    is_warmed = False
    if start is None and stopping.max_iter:
        start = warm_starts.find(objective, stopping.gap, solve)
        is_warmed = start is not None
    data = objective.data
    fallback = partial(RefinedNewton.on, data)
    solver = core.Solver(data, objective.penalty, stopping, fallback)
    n_before = 0
    if solver.solve(start) == _OVERSHOT:
        if continued := continuation.solve_by_path(objective, stopping, fallback, solver):
            solver, n_before = continued
            stopping = replace(stopping, max_iter=stopping.max_iter - n_before)
        else:
            solver.resume()
    solution = conclude(solver, objective, stopping)
    solution.n_iter = solution.n_iter + n_before or int(is_warmed)
    return solver, solution


def conclude(solver: core.Solver, objective: Objective, stopping: Stopping) -> Solution:
    """The solution, once the loop has stopped. Only a doubtful status takes any further work."""
    rays = []
    if solver.status == _DIVERGING:
        rays = find_rays(objective, solver.coefficients, solver.separable_loss, solve)
        if not rays:
            solver.resume()
    if solver.status != _CONVERGED and not rays:
        _retry_without_outliers(solver, objective, stopping)
    if not rays and solver.may_be_separated:
        rays = find_rays(objective, solver.coefficients, solver.separable_loss, solve)
    solution = Solution(
        solver.coefficients, solver.value, solver.gap, solver.n_iter, solver.status == _CONVERGED
    )
    return solve_separated(objective, solution, rays, stopping, solve) if rays else solution


def _retry_without_outliers(solver: core.Solver, objective: Objective, stopping: Stopping) -> None:
    if not stopping.is_certified or solver.n_iter >= stopping.max_iter:
        return
    restart = warm_starts.without_outliers(objective, solve)
    if restart is not None and solver.solve_again(restart) == _DIVERGING:
        solver.resume()
