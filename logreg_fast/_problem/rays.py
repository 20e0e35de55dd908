"""What happens to each row's margin along a direction, followed for ever."""

import numpy as np

from .._typing import Floats
from .observations import Observations

# A Newton step holds the separating direction to about this many digits.
_TOLERANCE = 1e-7


def typical_sizes(data: Observations) -> Floats:
    """The geometric mean of each term's non-zero sizes, which one outlier hardly changes."""
    design = data.design
    counted = (
        np.ones((design.n_rows, 1)) if data.weights is None else np.sign(data.weights)[:, None]
    )
    logs, counts = (
        sum(piece.transposed_times(counted[rows]) for rows, piece in design.mapped(function))
        for function in (lambda x: np.log(np.abs(x) + (x == 0)), lambda x: np.abs(np.sign(x)))
    )
    sizes = np.ones(design.n_terms)
    sizes[: design.n_columns] = np.exp(logs / np.maximum(counts, 1)) * np.sign(counts)
    return sizes


def summed_sizes(data: Observations, scales: Floats) -> Floats:
    """sum_j |x_ij| scales_j for each row."""
    return np.concatenate([piece.times(scales, 1)[:, 0] for _, piece in data.design.mapped(np.abs)])


def influences(data: Observations, direction: Floats) -> Floats:
    """About how much each term adds along `direction` to the score of a row that has it."""
    influence = typical_sizes(data)
    influence *= np.abs(direction).reshape(len(influence), -1).max(axis=1)
    return influence


def essential_part(data: Observations, direction: Floats) -> Floats:
    """`direction` without the terms that hardly move any typical row."""
    influence = influences(data, direction)
    matters = influence > _TOLERANCE * influence.max()
    return np.where(np.repeat(matters, data.loss.n_outputs), direction, 0)


def gains(data: Observations, direction: Floats) -> tuple[Floats, Floats]:
    """The least and the most that each row's own class gains on another along `direction`."""
    scores = data.design.times(direction, data.loss.n_outputs)
    if data.loss.n_outputs == 1:
        scores = np.hstack([np.zeros_like(scores), scores])
    margins = np.take_along_axis(scores, data.labels[:, None].astype(np.intp), 1) - scores
    if data.weights is not None:
        margins[data.weights == 0] = 0
    return margins.min(axis=1), margins.max(axis=1)


def count_separated(data: Observations, direction: Floats) -> int:
    """The rows that gain on some other class along `direction`; zero if any row loses."""
    design = data.design
    sizes = np.abs(direction).reshape(design.n_terms, -1).max(axis=1)
    # Noise is measured against a row's own terms, so that one huge row does not excuse the others.
    noise = _TOLERANCE * (
        summed_sizes(data, sizes[: design.n_columns]) + sizes[design.n_columns :].sum()
    )
    least, most = gains(data, direction)
    return 0 if (least < -noise).any() else int(np.count_nonzero(most > 100 * noise))
