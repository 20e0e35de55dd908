"""What each way to solve a problem is expected to cost, in the units of `Shape`.

The typical counts were fitted to the times of every way on several hundred drawn problems.
"""

import math
from typing import NamedTuple

import numpy as np

from .._problem.objective import Objective
from .._problem.observations import Observations
from .._problem.shape import Shape
from .preconditioners import ClassBlocks, WholeHessian

OVERHEAD = 8e4  # of the Python around one iteration
_FACTOR_SPEED = 30  # a Cholesky factor costs size^3 over this
# Numbers that factors may take: as many as X has, within these limits.
_FACTOR_ROOM = (1 << 24, 1 << 27)
_FEWEST_SAMPLES = {WholeHessian: 8, ClassBlocks: 3}  # for each coefficient of a factor
_AMPLE_SAMPLES = 300
_SPARSE_SAMPLES = 4
_LEAST_SHARE = 1 / 24  # of the rows: the proof from a sample is loose by the inverse of this
# Typical counts. The last three vary the most, so their methods are on a budget.
_REFRESHES = 4
_STEPS = {WholeHessian: 10, ClassBlocks: 35}
_MOST_PRODUCTS = 200
_EPOCHS = 60
_DUAL_EPOCHS = 10


class Factoring(NamedTuple):
    """A way to factorise the Hessian, and what it costs."""

    kind: type[WholeHessian | ClassBlocks]
    n_samples: float
    refresh_cost: float  # in iterations
    total_cost: float


def room(design: Shape) -> int:
    least, most = _FACTOR_ROOM
    return int(min(max(design.n_stored, least), most))


def factorings(design: Shape, n_outputs: int, sample_scale: float = 1) -> list[Factoring]:
    """Those that there is room for, cheapest first."""
    ways, block = [], design.n_terms**2
    if design.n_terms > max(2 * design.n_rows, 256):
        return []  # wide data: the matrix would be far larger than X
    if n_outputs**2 * block <= room(design):
        ways.append(factoring(design, n_outputs, WholeHessian, sample_scale))
    if n_outputs > 1 and n_outputs * block <= room(design):
        ways.append(factoring(design, n_outputs, ClassBlocks, sample_scale))
        ways.sort(key=lambda way: way.total_cost)
    return ways


def factoring(
    design: Shape, n_outputs: int, kind: type[WholeHessian | ClassBlocks], sample_scale: float
) -> Factoring:
    n_rows, n_factors = design.n_rows, 1 if kind is WholeHessian else n_outputs
    size = design.n_terms * n_outputs // n_factors
    iteration = _pass(design, n_outputs) + OVERHEAD + n_factors * (size**2 + OVERHEAD / 4)
    per_sample = n_factors * design.gram_work(1, n_outputs // n_factors)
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


def product(design: Shape, n_outputs: int) -> float:
    """One iteration of conjugate gradients."""
    return _pass(design, n_outputs) + OVERHEAD / 2 + 6 * design.n_terms * n_outputs


def count_products(objective: Objective) -> float:
    """Those of a whole fit. They grow with the condition number, which a ridge bounds."""
    data, ridge = objective.data, objective.penalty.ridge[0]
    if not (ridge and isinstance(data, Observations)):
        return _MOST_PRODUCTS
    shares = data.class_weights / data.total_weight
    trace = (
        data.total_weight * (1 - float(np.square(shares).sum())) * data.design.typical_square_norm()
    )
    # The largest eigenvalue lies between the mean one and the trace.
    condition = 1 + trace / math.sqrt(min(objective.n_rows, objective.n_terms)) / ridge
    return min(_MOST_PRODUCTS, 8 + 2.3 * (1 + math.log10(condition)) ** 2)


def smooth_fit(design: Shape, n_outputs: int, n_products: float) -> float:
    """By the cheapest method."""
    totals = [way.total_cost for way in factorings(design, n_outputs)]
    return min([n_products * product(design, n_outputs), *totals])


def row_span(design: Shape, n_outputs: int, n_products: float) -> float:
    """The rows' inner products, their factor, a square problem, and the way back."""
    n = design.n_rows
    square = Shape(n, n, n * n, False, design.has_intercept, design.threads)
    inside = (
        design.row_gram_work() + n**3 / _FACTOR_SPEED + smooth_fit(square, n_outputs, n_products)
    )
    return 1.6 * inside + 4 * (_pass(design, n_outputs) + 2 * OVERHEAD)


def dual(design: Shape) -> float:
    """Each visit solves an equation. The ascent is quick only where the rows hardly overlap."""
    epoch = 2 * design.sweep_work(1) + 500 * design.n_rows + 2 * OVERHEAD
    return _DUAL_EPOCHS * (1 + 8 * design.n_rows / design.n_terms) * epoch


def gram_newton(way: Factoring, size: int) -> float:
    """Each step also has some thirty epochs of coordinate descent on the Hessian."""
    return way.total_cost + _STEPS[WholeHessian] * 30 * size**2


def column_epoch(design: Shape, n_outputs: int) -> float:
    """It runs on one thread."""
    return (2 * design.sweep_work(1) + 100 * design.n_terms) * n_outputs


def column_newton(design: Shape, n_outputs: int) -> float:
    return _EPOCHS * column_epoch(design, n_outputs) + 50 * OVERHEAD


def _pass(design: Shape, n_outputs: int) -> float:
    return design.sweep_work(n_outputs) + design.latency
