"""What happens to each row's margin along a direction, followed for ever."""

from collections.abc import Iterator

import numpy as np

from .._typing import Floats, Indices
from .observations import Observations

# A Newton step holds the separating direction to about this many digits.
_TOLERANCE = 1e-7


def influences(data: Observations, direction: Floats) -> Floats:
    """The most that each term adds to a row's score along `direction`."""
    largest = np.zeros(data.design.n_terms)
    for _, rows in _weighted_rows(data):
        np.maximum(largest, np.abs(rows).max(axis=0), out=largest)
    largest *= np.abs(direction).reshape(len(largest), -1).max(axis=1)
    return largest


def essential_part(data: Observations, direction: Floats) -> Floats:
    """`direction` without the terms that hardly move any row."""
    influence = influences(data, direction)
    matters = influence > _TOLERANCE * influence.max()
    return np.where(np.repeat(matters, data.loss.n_outputs), direction, 0)


def count_separated(data: Observations, direction: Floats) -> int:
    """The rows that gain on some other class along `direction`; zero if any row loses."""
    table = direction.reshape(data.design.n_terms, -1)
    if data.loss.n_outputs == 1:
        table = np.hstack([np.zeros_like(table), table])
    sizes = np.abs(table).max(axis=1)
    count = 0
    for index, rows in _weighted_rows(data):
        scores = np.einsum("ij,jk->ik", rows, table)
        margins = np.take_along_axis(scores, data.labels[index, None].astype(np.intp), 1) - scores
        # Measured against the row's own terms, so that one huge row does not excuse the others.
        noise = _TOLERANCE * np.einsum("ij,j->i", np.abs(rows), sizes)
        if (margins.min(axis=1) < -noise).any():
            return 0
        count += int(np.count_nonzero(margins.max(axis=1) > 100 * noise))
    return count


def _weighted_rows(data: Observations) -> Iterator[tuple[Indices, Floats]]:
    """The rows that count, in dense pieces, each with its indices."""
    design = data.design
    counted = np.arange(design.n_rows) if data.weights is None else np.flatnonzero(data.weights)
    stride = 1 + (1 << 16) // design.n_terms
    for start in range(0, len(counted), stride):
        index = counted[start : start + stride]
        yield index, design.dense_rows(index)
