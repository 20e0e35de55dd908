"""What happens to each row's margin along a direction, followed for ever."""

import numpy as np

from .._typing import Floats
from .observations import Observations
from .rows import Rows

# A Newton step holds the separating direction to about this many digits.
_TOLERANCE = 1e-7


def typical_sizes(data: Rows) -> Floats:
    """The geometric mean of each term's non-zero sizes, which one outlier hardly changes."""
    logs, counts = data.reduce(_log_sizes)
    sizes = np.ones(data.design.n_terms)
    sizes[: len(logs)] = np.exp(logs / np.maximum(counts, 1)) * np.sign(counts)
    return sizes


def influences(data: Rows, direction: Floats) -> Floats:
    """About how much each term adds along `direction` to the score of a row that has it."""
    influence = typical_sizes(data)
    influence *= np.abs(direction).reshape(len(influence), -1).max(axis=1)
    return influence


def essential_part(data: Rows, direction: Floats) -> Floats:
    """`direction` without the terms that hardly move any typical row."""
    influence = influences(data, direction)
    matters = influence > _TOLERANCE * influence.max()
    return np.where(np.repeat(matters, data.loss.n_outputs), direction, 0)


def largest_moves(data: Rows, direction: Floats) -> Floats:
    """The most that any row's own class loses to another along `direction`, and gains on one."""
    return data.reduce(_largest_moves, direction, combine=np.maximum)


def count_separated(data: Rows, direction: Floats) -> int:
    """The rows that gain on some other class along `direction`; zero if any row loses."""
    n_losing, n_gaining = data.reduce(_count_moves, direction)
    return 0 if n_losing else n_gaining


def one_sided_terms(data: Rows) -> Floats:
    """+1 or -1 for each coefficient that can grow alone at no row's cost, and 0 for the others."""
    signs, counts = data.reduce(_signs_by_class)
    # Rows that gain, less rows that lose: those of the class have x > 0, and the others x < 0.
    balance = 2 * signs - signs.sum(axis=1, keepdims=True)
    direction = np.zeros((data.design.n_terms, data.loss.n_outputs))
    is_one_sided = np.abs(balance) == counts.sum(axis=1, keepdims=True)
    direction[: len(signs)] = (np.sign(balance) * is_one_sided)[:, -data.loss.n_outputs :]
    return direction.ravel()


def unsaturated_rows(data: Observations, coefficients: Floats, least: float) -> Observations | None:
    """The rows that have at least this much curvature."""
    rows = np.flatnonzero(data.loss.total_variance(data.evaluate(coefficients)[2]) >= least)
    return data.take_rows(rows) if len(rows) else None


def near_rows(data: Observations, scales: Floats, limit: float) -> Observations | None:
    """The rows whose sum_j |x_ij| scales_j is under the limit."""
    rows = np.flatnonzero(_summed_sizes(data, scales) < limit)
    return data.take_rows(rows) if len(rows) else None


def _counted(data: Observations) -> Floats:
    """1 for each row that has any weight, and 0 for the others."""
    return np.ones(data.design.n_rows) if data.weights is None else np.sign(data.weights)


def _signs_by_class(data: Observations) -> tuple[Floats, Floats]:
    """For each column and class, the sum of the signs and the number of non-zeros."""
    counted = _counted(data)
    signs, counts = np.zeros((2, data.design.n_columns * data.loss.n_classes))
    for rows, piece in data.design.mapped(np.sign):
        members = (data.labels[rows, None] == np.arange(data.loss.n_classes)) * counted[rows, None]
        signs += piece.transposed_times(members)
        counts += piece.transposed_times(members, squared=True)
    return signs.reshape(-1, data.loss.n_classes), counts.reshape(-1, data.loss.n_classes)


def _log_sizes(data: Observations) -> tuple[Floats, Floats]:
    design = data.design
    counted = _counted(data)
    logs, counts = np.zeros((2, design.n_columns))
    for rows, piece in design.mapped(lambda x: np.log(np.abs(x) + (x == 0))):
        logs += piece.transposed_times(counted[rows, None])
    for rows, piece in design.mapped(lambda x: np.abs(np.sign(x))):
        counts += piece.transposed_times(counted[rows, None])
    return logs, counts


def _summed_sizes(data: Observations, scales: Floats) -> Floats:
    return np.concatenate([piece.times(scales, 1)[:, 0] for _, piece in data.design.mapped(np.abs)])


def _gains(data: Observations, direction: Floats) -> tuple[Floats, Floats]:
    """For each row, the least and the most that its own class gains on another."""
    scores = data.design.times(direction, data.loss.n_outputs)
    if data.weights is not None:
        scores[data.weights == 0] = 0
    if data.loss.n_outputs == 1:
        margins = scores[:, 0] * (2 * data.labels - 1)
        return margins, margins
    by_class = np.ascontiguousarray(scores.T)  # NumPy reduces short rows slowly
    own = by_class[data.labels.astype(np.intp), np.arange(len(scores))]
    return own - by_class.max(axis=0), own - by_class.min(axis=0)


def _largest_moves(data: Observations, direction: Floats) -> Floats:
    least, most = _gains(data, direction)
    return np.array([-least.min(), most.max()])


def _count_moves(data: Observations, direction: Floats) -> tuple[int, int]:
    n_columns = data.design.n_columns
    sizes = np.abs(direction).reshape(data.design.n_terms, -1).max(axis=1)
    # Noise is measured against a row's own terms, so that one huge row does not excuse the others.
    noise = _TOLERANCE * (_summed_sizes(data, sizes[:n_columns]) + sizes[n_columns:].sum())
    least, most = _gains(data, direction)
    return int(np.count_nonzero(least < -noise)), int(np.count_nonzero(most > 100 * noise))
