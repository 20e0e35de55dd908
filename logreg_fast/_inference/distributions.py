"""The normal, Student and chi-square distributions, as far as tests and intervals need them."""

import math
from numbers import Real

import numpy as np

from .._typing import Floats


def critical_value(level: object, df: float = math.inf) -> float:
    """The z for which a standard normal, or Student's t, is in [-z, z] with chance `level`."""
    from statistics import NormalDist  # not at import: it loads decimal, fractions and random

    if not (isinstance(level, Real) and 0 < float(level) < 1):
        raise ValueError(f"level must lie between 0 and 1, as 0.95 does, not {level!r}.")
    z = -NormalDist().inv_cdf((1 - float(level)) / 2)
    if df == math.inf:
        return z
    low, high = z, 1e150
    for _ in range(64):
        z = math.sqrt(low * high)
        low, high = (z, high) if f_tail(z * z, 1, df) > 1 - float(level) else (low, z)
    return z


def f_tail(statistic: float, df: float, df_resid: float) -> float:
    """P(F > statistic). On one degree of freedom, F is the square of Student's t."""
    ratio = df * statistic / df_resid
    if not 0 < ratio < math.inf:
        return math.nan if math.isnan(ratio) else float(ratio <= 0)
    a, b, x, y = df_resid / 2, df / 2, 1 / (1 + ratio), ratio / (1 + ratio)
    return _beta_share(a, b, x, y) if x < (a + 1) / (a + b + 2) else 1 - _beta_share(b, a, y, x)


def _beta_share(a: float, b: float, x: float, y: float) -> float:
    """I_x(a, b) for y = 1 - x, by its continued fraction (DLMF 8.17.22) and Lentz's recurrence."""
    fraction, upper, lower = 1.0, 1.0, 0.0
    for step in range(1, 100_000):
        m = step // 2
        top = -(a + m) * (a + b + m) if step % 2 else m * (b - m)
        term = top * x / ((a + step - 1) * (a + step))
        upper, lower = 1 + term / upper or 1e-300, 1 / (1 + term * lower or 1e-300)
        fraction *= upper * lower
        if abs(upper * lower - 1) < 1e-15:
            break
    log_beta = math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)
    return math.exp(a * math.log(x) + b * math.log(y) - log_beta) / (a * fraction)


def two_sided_p(z: Floats, df: float = math.inf) -> Floats:
    if df < math.inf:
        return np.reshape([f_tail(t * t, 1, df) for t in z.ravel().tolist()], z.shape)
    return np.array(list(map(math.erfc, (np.abs(z) / math.sqrt(2)).flat))).reshape(z.shape)


def log_two_sided_p(z: Floats) -> Floats:
    """The log of the p value. Where erfc would underflow, it uses the series for Mills' ratio."""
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
