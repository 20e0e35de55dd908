"""Average marginal effects on the probabilities, with their gradients for the delta method.

J = diag(p) - p p' is the derivative of a row's probabilities in its logits. Results have an entry
for each output: of two classes, only for the second.
"""

from typing import NamedTuple

import numpy as np

from .._problem.design import Design
from .._problem.family import family_with_outputs
from .._typing import Floats
from .estimate import Estimate, NewRows
from .sums import linear_predictor


class _Block(NamedTuple):
    design: Design
    offsets: Floats | None
    shares: Floats  # each row's weight, over the total weight of all blocks


def average_effects(
    estimate: Estimate, rows: NewRows, weights: Floats
) -> tuple[list[int], Floats, Floats]:
    """The columns that have an effect; and for each output and column, it and its variance.

    A number's effect is a derivative. A level's is the change from its column's first level, and
    a boolean's from False.
    """
    factors, shares = _factors(estimate), weights / weights.sum()
    totals = sum(
        _effects(_Block(design, offsets, shares[at]), estimate, factors)
        for at, design, offsets in rows.pieces()
    )
    baselines = {levels[0] for levels in factors}
    columns = [j for j in range(rows.uncentred.n_columns) if j not in baselines]
    kept = np.asarray(totals)[:, columns]
    effects, gradients = kept[..., 0], kept[..., 1:]
    return columns, effects, (gradients @ estimate.covariance * gradients).sum(axis=-1)


def average_probabilities(estimate: Estimate, rows: NewRows, shares: Floats) -> Floats:
    """For each output: the sum of its probabilities times `shares`, then the gradient of that."""
    table = estimate.coefficients.reshape(rows.uncentred.n_terms, -1)
    total = np.zeros((table.shape[1], 1 + table.size))
    for at, design, offsets in rows.pieces():
        logits = linear_predictor(design, estimate.coefficients, offsets)
        total += _mean_probabilities(
            _Block(design, offsets, shares[at]), logits, table, [], np.ones(0)
        )
    return total


def _factors(estimate: Estimate) -> list[list[int | None]]:
    """For each categorical or boolean column, where its levels lie. None for a reference."""
    booleans: list[list[int | None]] = [[None, column] for column in estimate.booleans]
    encoding = estimate.model.encoding_
    if encoding is None:
        return booleans
    places: dict[str, list[int | None]] = {
        name: [None] * (name in encoding.references) for name in encoding.levels
    }
    for column, source in enumerate(encoding.sources):
        places.get(source, []).append(column)
    return [*places.values(), *booleans]


def _effects(block: _Block, estimate: Estimate, factors: list[list[int | None]]) -> Floats:
    """For each output and column: the effect, then its gradient. It adds up over blocks."""
    table = estimate.coefficients.reshape(block.design.n_terms, -1)
    effects = _derivatives(block, table)
    for levels in factors:
        columns = [level for level in levels if level is not None]
        centre = np.zeros(len(columns)) if estimate.centre is None else estimate.centre[columns]
        others = table.copy()
        others[columns] = 0
        logits = linear_predictor(block.design, others.ravel(), block.offsets)
        for level in levels:
            values = np.array([column == level for column in columns]) - centre
            mean = _mean_probabilities(block, logits, table, columns, values)
            if level == levels[0]:
                baseline = mean
            else:
                effects[:, level] = mean - baseline
    return effects


def _derivatives(block: _Block, table: Floats) -> Floats:
    """The mean of J table[j] for each column j, and its gradient."""
    design, (n_terms, n_outputs) = block.design, table.shape
    logits = linear_predictor(design, table.ravel(), block.offsets)
    p = family_with_outputs(n_outputs).probabilities(logits)
    effects = np.zeros((n_outputs, n_terms))
    gradients = np.zeros((n_outputs, n_terms, table.size))
    for k in range(n_outputs):
        of_k = _jacobian_row(p, k) * block.shares[:, None]
        mean = of_k.sum(axis=0)
        effects[k], gradients[k] = table @ mean, np.kron(np.eye(n_terms), mean)
        for c in range(n_outputs):
            # The derivative of J[k, c] in each logit.
            second = of_k * ((k == c) - p[:, [c]])
            second -= _jacobian_row(p, c) * (p[:, k] * block.shares)[:, None]
            gradients[k] += np.outer(
                table[:, c], design.transposed_times(np.ascontiguousarray(second))
            )
    return np.dstack([effects, gradients])


def _mean_probabilities(
    block: _Block, logits: Floats, table: Floats, columns: list[int], values: Floats
) -> Floats:
    """The mean probabilities and their gradients, if every row had `values` in `columns`.

    `logits` must leave out the contribution of those columns.
    """
    n_outputs = table.shape[1]
    p = family_with_outputs(n_outputs).probabilities(logits + values[None] @ table[columns])
    means = np.empty((n_outputs, 1 + table.size))
    for k in range(n_outputs):
        slopes = np.ascontiguousarray(_jacobian_row(p, k) * block.shares[:, None])
        gradient = block.design.transposed_times(slopes).reshape(table.shape)
        gradient[columns] = np.outer(values, slopes.sum(axis=0))
        means[k] = np.append((p[:, k] * block.shares).sum(), gradient)
    return means


def _jacobian_row(p: Floats, k: int) -> Floats:
    """Row k of J, for each row of p."""
    slopes: Floats = p[:, [k]] * ((np.arange(p.shape[1]) == k) - p)
    return slopes
