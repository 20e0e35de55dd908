"""What the weights of a summary mean, and so what counts as one observation."""

from typing import NamedTuple

import numpy as np

from .._problem.observations import Observations
from .._problem.rows import Rows

_TYPES = ("auto", "frequency", "sampling")
_ROUNDING = 1e-9  # counts that were worked out from proportions are whole only to about this


class Weighting(NamedTuple):
    """A row of frequency 3 is three observations. A row of sampling weight 3 is one.

    An observation may have many trials.
    """

    kind: str | None  # "frequency" or "sampling"; None without weights
    n_obs: float

    @property
    def is_sampling(self) -> bool:
        return self.kind == "sampling"

    def applied_to(self, data: Rows) -> Rows:
        """The rows, with any sampling weights scaled to a mean of 1, as in R's svyglm."""
        if not self.is_sampling:
            return data
        scaled = data.filtered(_scaled, self.n_obs / data.reduce(_count_weights)[2])
        assert scaled is not None
        return scaled


def read_weighting(weight_type: object, data: Rows, is_weighted: bool, robust: bool) -> Weighting:
    if not isinstance(weight_type, str) or weight_type not in _TYPES:
        raise ValueError(
            f"weight_type must be one of {', '.join(map(repr, _TYPES))}, not {weight_type!r}."
        )
    if not is_weighted:
        return Weighting(None, float(data.n_counted))
    n_rows, n_fractional, total = data.reduce(_count_weights)
    if weight_type == "sampling" or (weight_type == "auto" and (robust or n_fractional)):
        return Weighting("sampling", float(n_rows))
    return Weighting("frequency", total)


def _count_weights(data: Observations) -> tuple[int, int, float]:
    """How many are positive, how many are not whole, and their sum."""
    weights = data.copies
    is_fractional = np.abs(weights - weights.round()) > _ROUNDING * np.minimum(weights, 1)
    return int(np.count_nonzero(weights)), int(is_fractional.sum()), float(weights.sum())


def _scaled(data: Observations, factor: float) -> Observations:
    return data.reweighted(np.full(data.design.n_rows, factor))
