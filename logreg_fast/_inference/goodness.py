"""Goodness of fit: Pearson's statistic, and the likelihood of the saturated model."""

import math
from typing import NamedTuple

import numpy as np

from .._problem.family import Binomial
from .._problem.observations import Observations
from .._typing import Floats


class Goodness(NamedTuple):
    """Sums over rows. The last two are zero unless y holds counts or proportions."""

    pearson: float
    saturated_loss: float
    log_coefficients: float  # the sum of the logs of the binomial or multinomial coefficients


def goodness(data: Observations, coefficients: Floats) -> Goodness:
    family, weights, logits = data.family, data.row_weights, data.logits(coefficients)
    if isinstance(family, Binomial):
        p, q, y = family.sigmoid(logits[:, 0]), family.sigmoid(-logits[:, 0]), data.targets
        terms = np.square(y * q - (1 - y) * p) / np.maximum(p * q, 1e-300)
    else:
        p = family.class_probabilities(logits)
        terms = (np.square(p - family.class_shares(data.targets)) / np.maximum(p, 1e-300)).sum(1)
    pearson = float(np.einsum("i,i->", weights, terms))
    if data.trials is None:
        return Goodness(pearson, 0.0, 0.0)
    shares = family.class_shares(data.targets)
    entropies = -(shares * np.log(np.where(shares > 0, shares, 1))).sum(axis=1)
    ways = _log_factorials(data.trials) - _log_factorials(shares * data.trials[:, None]).sum(axis=1)
    return Goodness(pearson, float((weights * entropies).sum()), float((data.copies * ways).sum()))


def _log_factorials(counts: Floats) -> Floats:
    distinct, places = np.unique(counts, return_inverse=True)
    logs: Floats = np.array(list(map(math.lgamma, (distinct + 1).tolist())))[places]
    return logs.reshape(counts.shape)
