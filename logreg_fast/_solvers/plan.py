"""Picks the methods for a problem by their cost, in the units of `Shape`."""

import math
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from .._problem.objective import Objective
from .._problem.observations import Observations
from .newton import Method
from .newton_cg import NewtonCG
from .preconditioners import ClassBlocks, Diagonal, WholeHessian
from .proximal_newton import ColumnNewton, GramNewton
from .quasi_newton import QuasiNewton

OVERHEAD = 1e5  # of the Python around one iteration
_FACTOR_SPEED = 30  # a Cholesky factor costs size^3 over this
# Numbers that factors may take: as many as X has, within these limits.
_FACTOR_ROOM = (1 << 24, 1 << 27)
_FEWEST_SAMPLES = {WholeHessian: 8, ClassBlocks: 3}  # for each coefficient of a factor
_AMPLE_SAMPLES = 300
_SPARSE_SAMPLES = 4
_LEAST_SHARE = 1 / 24  # of the rows: the proof from a sample is loose by the inverse of this
# Typical counts. The last two vary the most, so their methods are on a budget.
_REFRESHES = 4
_STEPS = {WholeHessian: 10, ClassBlocks: 35}
_PRODUCTS = 150
_EPOCHS = 60


class Factoring(NamedTuple):
    """A way to factorise the Hessian, and what it costs."""

    kind: type[WholeHessian | ClassBlocks]
    n_samples: float
    refresh_cost: float  # in iterations
    total_cost: float


def methods_for(objective: Objective, sample_scale: float = 1) -> Iterator[Method]:
    """The method expected to be cheapest, then ever surer ones."""
    return (_proximal_methods if objective.penalty.corners else _smooth_methods)(
        objective, sample_scale
    )


def must_stream(objective: Objective) -> bool:
    """Whether a lasso is to copy no columns: they are long and dear, and a Gram matrix fits."""
    design = objective.data.design
    is_tall = design.n_rows >= 32 * objective.size
    return design.is_dear_to_copy and is_tall and objective.size**2 <= _room(objective)


def expected_cost(objective: Objective) -> float:
    """Of a smooth problem, from the null model."""
    return min([_conjugate_cost(objective), *(way.total_cost for way in factorings(objective))])


def factorings(objective: Objective, sample_scale: float = 1) -> list[Factoring]:
    """Those that there is room for, cheapest first."""
    design, n_outputs, ways = objective.data.design, objective.n_outputs, []
    if design.n_terms > max(2 * design.n_rows, 256):
        return []  # wide data: the matrix would be far larger than X
    if objective.size**2 <= _room(objective):
        ways.append(_factoring(objective, WholeHessian, sample_scale))
    if n_outputs > 1 and n_outputs * design.n_terms**2 <= _room(objective):
        ways.append(_factoring(objective, ClassBlocks, sample_scale))
    return sorted(ways, key=lambda way: way.total_cost)


def _smooth_methods(objective: Objective, sample_scale: float) -> Iterator[Method]:
    ways = factorings(objective, sample_scale)
    if not ways:
        yield NewtonCG(objective, Diagonal)
        return
    if ways[0].total_cost > OVERHEAD * 30 and _conjugate_cost(objective) < ways[0].total_cost:
        # Giving up once it has cost as much as a factor at most doubles the better choice's time.
        yield NewtonCG(objective, Diagonal, ways[0].total_cost / _product_cost(objective))
    for way in ways:
        yield QuasiNewton(objective, way.kind, way.n_samples, way.refresh_cost)
        if way.kind is WholeHessian:
            if way.n_samples < math.inf or way.refresh_cost > 1:
                yield QuasiNewton(objective, WholeHessian, math.inf, 0)
            # Products with the data resolve directions that the Hessian's entries round away.
            yield NewtonCG(objective, partial(WholeHessian, n_samples=math.inf, keep_weak=True))
            return
    yield NewtonCG(objective, partial(ClassBlocks, n_samples=4 * ways[0].n_samples))


def _proximal_methods(objective: Objective, sample_scale: float) -> Iterator[Method]:
    has_columns = isinstance(objective.data, Observations) and not must_stream(objective)
    if objective.size**2 > _room(objective):
        if not has_columns:
            raise ValueError(
                f"This fit must work on {objective.size} coefficients at once. With a lasso or "
                f"bounds on partitioned data, the limit is {math.isqrt(_room(objective))}. "
                "Use fewer columns, or fit in memory. For a lasso on many columns, lower C."
            )
        yield ColumnNewton(objective)
        return
    way = _factoring(objective, WholeHessian, sample_scale)
    gram_cost = way.total_cost + _STEPS[WholeHessian] * 30 * objective.size**2
    # An epoch runs on one thread.
    epoch = 2 * objective.data.design.sweep_work(1) * objective.n_outputs + 100 * objective.size
    if has_columns and _EPOCHS * epoch + 50 * OVERHEAD < gram_cost:
        yield ColumnNewton(objective, gram_cost / epoch)
    yield GramNewton(objective, way.n_samples, way.refresh_cost)
    yield GramNewton(objective, math.inf, 0)


def _room(objective: Objective) -> int:
    least, most = _FACTOR_ROOM
    return int(min(max(objective.data.design.n_stored, least), most))


def _pass_cost(objective: Objective) -> float:
    design = objective.data.design
    return design.sweep_work(objective.n_outputs) + design.latency + OVERHEAD


def _product_cost(objective: Objective) -> float:
    return _pass_cost(objective) + 12 * objective.size


def _conjugate_cost(objective: Objective) -> float:
    """A strong ridge bounds the condition number, and the products grow as its square root."""
    data, n_products = objective.data, float(_PRODUCTS)
    if isinstance(data, Observations) and data.design.is_sparse:
        ridge = objective.penalty.ridge[0]
        trace = data.total_weight / 4 * data.design.typical_square_norm()
        # The largest eigenvalue lies between the mean one and the trace.
        largest = trace / math.sqrt(min(objective.n_rows, objective.n_terms))
        if largest < 1e4 * ridge:
            n_products = min(n_products, 8 + 6 * math.sqrt(largest / ridge))
    return n_products * _product_cost(objective)


def _factoring(
    objective: Objective, kind: type[WholeHessian | ClassBlocks], sample_scale: float
) -> Factoring:
    design, n_rows = objective.data.design, objective.n_rows
    n_factors = 1 if kind is WholeHessian else objective.n_outputs
    size = objective.size // n_factors
    iteration = _pass_cost(objective) + n_factors * (size**2 + 1e4)
    per_sample = n_factors * design.gram_work(1, objective.n_outputs // n_factors)
    # A step cuts the gap by about size / samples, until the factor's age sets the limit.
    ample = max(_AMPLE_SAMPLES * size, _LEAST_SHARE * n_rows)
    n_samples = min(max(iteration / per_sample, _FEWEST_SAMPLES[kind] * size), ample)
    # Sparse columns are mostly rare, and a sample must hold enough of each.
    n_samples *= sample_scale * (_SPARSE_SAMPLES if design.is_sparse else 1)
    if (
        n_samples > n_rows / 2
        or n_rows * per_sample < 2 * OVERHEAD
        or (design.is_sparse and n_rows * per_sample < 3 * iteration)
    ):
        n_samples = math.inf
    refresh = min(n_samples, n_rows) * per_sample + design.latency + (n_factors - 1) * OVERHEAD
    refresh += n_factors * (size**3 / _FACTOR_SPEED + 2 * n_rows)
    total = _REFRESHES * refresh + _STEPS[kind] * iteration
    return Factoring(kind, n_samples, refresh / iteration, total)
