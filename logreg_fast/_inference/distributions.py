"""The normal and chi-square distributions, as far as tests and intervals need them."""

import math
from numbers import Real

import numpy as np

from .._typing import Floats


def critical_value(level: object) -> float:
    """The z for which a standard normal lies within [-z, z] with probability `level`."""
    from statistics import NormalDist  # not at import: it loads decimal, fractions and random

    if not (isinstance(level, Real) and 0 < float(level) < 1):
        raise ValueError(f"level must lie between 0 and 1, as 0.95 does, not {level!r}.")
    return -NormalDist().inv_cdf((1 - float(level)) / 2)


def two_sided_p(z: Floats) -> Floats:
    return np.array(list(map(math.erfc, (np.abs(z) / math.sqrt(2)).flat))).reshape(z.shape)


def log_two_sided_p(z: Floats) -> Floats:
    """Beyond where erfc underflows, the asymptotic series of Mills' ratio has all the digits."""
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        r = 1 / np.square(z)
        series = 1 - r * (1 - 3 * r * (1 - 5 * r * (1 - 7 * r)))
        tail = np.log(series * np.sqrt(2 * r / math.pi)) - np.square(z) / 2
        return np.where(np.abs(z) > 35, tail, np.log(two_sided_p(z)))


def chi_square_tail(statistic: float, df: int) -> float:
    """Q(df / 2, statistic / 2), from Q(a + 1, x) = Q(a, x) + x^a exp(-x) / Gamma(a + 1)."""
    x = statistic / 2
    if x <= 0:
        return 1.0
    shapes = (df % 2 / 2 + step for step in range(df // 2))
    terms = (math.exp(a * math.log(x) - x - math.lgamma(a + 1)) for a in shapes)
    return min(1.0, df % 2 * math.erfc(math.sqrt(x)) + math.fsum(terms))
