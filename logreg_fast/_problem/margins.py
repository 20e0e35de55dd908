"""Margins: the logit of a row's own class, less that of each other class.

A *pair* is a row with positive weight and one of those other classes. Arrays over pairs have a
column for each output. An infinite offset takes a pair out of a problem, with its loss and its
curvature. A pair is *tied* if its row has a share in both classes, so that a ray must leave its
margin as it is. Each function here works on one block of rows, for `Rows.reduce` or
`Rows.transformed`.
"""

from collections.abc import Sequence

import numpy as np

from .._core import tuning
from .._typing import Array, Floats, Indices
from .observations import Observations
from .sizes import row_sizes


def count_moves(data: Observations, direction: Floats) -> tuple[int, int]:
    """How many pairs lose margin along a direction, and how many gain it."""
    loses, gains = _moves(data, direction)
    return int(np.count_nonzero(loses)), int(np.count_nonzero(gains))


def count_pairs(data: Observations) -> int:
    return int(np.count_nonzero(_is_pair(data)))


def limiting_model(data: Observations, directions: Sequence[Floats]) -> Observations:
    """The limit along each direction in turn: the pairs that gain margin drop out (Geyer, 2009)."""
    for direction in directions:
        remaining = _is_pair(data) & ~_moves(data, direction)[1]
        data = _restricted(data, remaining, data.weights, data.offsets)
    return data


def rows_in_pairs(data: Observations) -> Observations:
    """Those that are in any, and the first with weight of each class, so that none is absent."""
    is_kept = np.asarray(_is_pair(data).any(axis=1))
    counted = np.arange(len(is_kept)) if data.weights is None else np.flatnonzero(data.weights)
    if len(counted):
        is_kept[counted[data.family.class_shares(data.targets[counted]).argmax(axis=0)]] = True
    is_kept[0] = True  # a block of rows cannot be empty
    return data.take_rows(np.flatnonzero(is_kept))


def count_separated_rows(data: Observations, directions: Sequence[Floats]) -> int:
    is_lost = _is_pair(data) & ~_is_pair(limiting_model(data, directions))
    return int(np.count_nonzero(is_lost.any(axis=1)))


def sum_unseparated_rows(data: Observations) -> tuple[Floats, Floats]:
    """For each output, the sum and the number of the rows in a pair that has its class."""
    is_pair = _is_pair(data)
    is_own = ~data.family.has_margin(data.targets)
    counted = (is_pair | is_own & is_pair.any(axis=1, keepdims=True)).astype(float)
    return data.design.transposed_times(counted), counted.sum(axis=0)


def with_others_as_offsets(
    data: Observations, columns: Indices, coefficients: Floats
) -> Observations:
    """The problem on these columns alone, whose logits at zero are those of `coefficients`."""
    design = data.design.take_columns(columns)
    return Observations(design, data.family, data.targets, data.weights, data.logits(coefficients))


def length_to_saturate(
    data: Observations, start: Floats, direction: Floats, margin: float
) -> float:
    """How far to go along a direction, for all the pairs that gain to have this margin."""
    gains = _moves(data, direction)[1]
    rates = _margins(data, data.design.times(direction, data.family.n_outputs))[gains]
    return float(((margin - _margins(data, data.logits(start))[gains]) / rates).max(initial=0))


def count_signs(data: Observations) -> Floats:
    """For each coefficient, how many pairs gain as it rises alone, and how many lose."""
    effects = data.family.margin_gradient(_is_pair(data), data.targets)
    counts = np.abs(effects)
    if (is_tied := _is_tied(data)) is not None:
        counts += 2 * np.abs(data.family.margin_gradient(is_tied, data.targets))
    net, total = np.zeros((2, data.design.n_terms, data.family.n_outputs))
    n_columns = data.design.n_columns
    for rows, piece in data.design.mapped(np.sign):
        net[:n_columns] += piece.transposed_times(effects[rows]).reshape(n_columns, -1)
        sizes = piece.transposed_times(counts[rows], squared=True)
        total[:n_columns] += sizes.reshape(n_columns, -1)
    net[n_columns:], total[n_columns:] = effects.sum(axis=0), counts.sum(axis=0)
    return np.array([total + net, total - net]).reshape(2, -1) / 2


def least_pair_loss(data: Observations, coefficients: Floats) -> float:
    """A lower bound on what the loss would fall by, if any one pair were taken out."""
    return float(_pair_losses(data, coefficients).min(initial=np.inf, where=_is_pair(data)))


def unsaturated(data: Observations, coefficients: Floats, margin: float) -> Observations:
    """A problem with the same pairs, of equal weight, whose margins at zero are at most `margin`.

    Below that, they are those of `data` at `coefficients`.
    """
    margins = np.clip(_margins(data, data.logits(coefficients)), -margin, margin)
    offsets = data.family.from_margins(margins, data.targets)
    counted = None if data.weights is None else np.sign(data.weights)
    return _restricted(data, _is_pair(data), counted, offsets)


def active_pairs(
    data: Observations,
    scales: Floats,
    coefficients: Floats | None = None,
    least_loss: float = 0,
    failures: Sequence[Floats] = (),
) -> Observations:
    """A problem whose Hessian at zero has the null space of some pairs' margins.

    They are the pairs with more than `least_loss` at `coefficients`, and those that lose along any
    of `failures`. Rows are weighted to equal size, so that an outlier hides no other.
    """
    is_active = _is_pair(data)
    if coefficients is not None:
        is_active &= _pair_losses(data, coefficients) > least_loss
    for direction in failures:
        is_active |= _moves(data, direction)[0]
    return _restricted(data, is_active, 1 / np.square(1 + row_sizes(data, scales)), None)


def _is_pair(data: Observations) -> Array:
    is_pair = data.family.has_margin(data.targets)
    if data.weights is not None:
        is_pair &= data.weights[:, None] > 0
    return is_pair if data.offsets is None else is_pair & np.isfinite(data.offsets)


def _is_tied(data: Observations) -> Array | None:
    is_tied = data.family.is_tied(data.targets)
    return None if is_tied is None else is_tied & _is_pair(data)


def _margins(data: Observations, logits: Floats) -> Floats:
    return data.family.margins(logits, data.targets)


def _pair_losses(data: Observations, coefficients: Floats) -> Floats:
    """Lower bounds on -s log(1 - p), where p is of the other class: s p, or s p (1 - p)."""
    losses = data.evaluate(coefficients)[2]
    losses = losses if data.weights is None else losses * data.weights[:, None]
    return losses if (is_tied := _is_tied(data)) is None else np.where(is_tied, np.inf, losses)


def _moves(data: Observations, direction: Floats) -> tuple[Array, Array]:
    """Which pairs lose margin along a direction, and which gain it."""
    rates = _margins(data, data.design.times(direction, data.family.n_outputs)) * _is_pair(data)
    table = direction.reshape(data.design.n_terms, -1)
    # Rounding error is relative to each row's own terms, so an outlier widens only its own.
    noise = tuning.RAY_ROUNDING * row_sizes(data, np.abs(table).max(axis=1))[:, None]
    if (is_tied := _is_tied(data)) is not None:
        rates = np.where(is_tied, -np.abs(rates), rates)
    return rates < -noise, rates > tuning.RAY_LEAST_GAIN * noise


def _restricted(
    data: Observations, is_kept: Array, weights: Floats | None, offsets: Floats | None
) -> Observations:
    """The other pairs get an infinite margin."""
    family, targets = data.family, data.targets
    infinite = family.from_margins(np.full((1, 1), np.inf), targets)
    is_finite = is_kept | ~family.has_margin(targets)
    offsets = np.where(is_finite, 0.0 if offsets is None else offsets, infinite)
    return Observations(data.design, family, targets, weights, offsets)
