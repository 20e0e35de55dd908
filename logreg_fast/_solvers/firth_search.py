"""A multistart search among the local minima of Firth's (1993) objective.

By the Cauchy-Binet formula, the determinant of the information is a sum with one log-concave term
for each subset of p rows, where p counts the coefficients. A term is large when its rows lie near
the boundary. So minima differ in which rows lie there, and the restarts move rows in and out.
"""

import math
from collections.abc import Iterator
from itertools import islice

import numpy as np

from .._core import tuning
from .._problem.family import Binomial
from .._problem.forms import quadratic_forms
from .._problem.observations import Observations
from .._typing import Floats, Indices
from .firth import FirthObjective, FirthPoint, descend, holding
from .solution import Stopping


def local_minima(
    objective: FirthObjective, point: FirthPoint, held: Floats | None = None
) -> list[FirthPoint]:
    """The minimum at `point` and the others that restarts find, with the lowest first.

    No restart changes `held @ coefficients`.
    """
    minima = [point]

    def restart_from(start: Floats) -> None:
        if new := _new_minimum(objective, start, minima, held):
            minima.insert(0 if is_lower(new, minima[0]) else len(minima), new)

    centre = None
    while centre is not minima[0]:
        centre = minima[0]
        starts = _Starts(objective.data, centre, held)
        if not starts.n_subsets:
            break
        for start in starts.deterministic():
            restart_from(start)
        for trial, start in enumerate(islice(starts.random(), tuning.MOST_SUBSETS)):
            if trial >= starts.n_subsets and len(minima) == 1:
                break
            restart_from(start)
    return minima


def is_lower(point: FirthPoint, other: FirthPoint) -> bool:
    return point.value < other.value * (1 - tuning.TIED_MINIMA)


def _new_minimum(
    objective: FirthObjective, start: Floats, known: list[FirthPoint], held: Floats | None
) -> FirthPoint | None:
    """Where a descent from `start` ends. Most lead to a known minimum, as a rough one shows."""
    rough = Stopping(tuning.RESTART_GAP, tuning.RESTART_STEPS)
    for stopping in rough, Stopping(tuning.ROUNDING, tuning.EXACT_STEPS):
        point, solution = descend(objective, start, stopping, held)
        is_known = any(_distance(point, minimum) < tuning.DISTINCT_MINIMA for minimum in known)
        if is_known or point.value == math.inf:
            return None
        start = point.coefficients
    return point if solution.converged else None


def _distance(point: FirthPoint, minimum: FirthPoint) -> float:
    move = point.coefficients - minimum.coefficients
    return math.sqrt(abs(move @ np.linalg.solve(minimum.covariance, move)))


class _Starts:
    """Coefficients to restart from, around a minimum."""

    def __init__(self, data: Observations, point: FirthPoint, held: Floats | None) -> None:
        self._data, self._coefficients = data, point.coefficients
        self._free = np.eye(len(point.coefficients))
        if held is not None:
            self._free -= holding(point.covariance, held) @ held
        self._covariance = self._free @ point.covariance @ self._free.T
        self._weights = data.row_weights
        self._variances = quadratic_forms(data.design, self._covariance)
        self._logits = data.logits(point.coefficients)[:, 0]
        self._uncertain = np.flatnonzero(
            (self._variances > tuning.CONVEX_VARIANCE) & (self._weights > 0)
        )
        # How many are worth trying until a second minimum turns up. Zero rules out any search.
        share = len(self._uncertain) / np.count_nonzero(self._weights)
        self.n_subsets = math.ceil(
            tuning.MOST_SUBSETS * share * min(1, tuning.FEW_TERMS / len(self._free))
        )

    def deterministic(self) -> Iterator[Floats]:
        """Multiples of the coefficients, then starts that put one distant row on the boundary."""
        for scale in tuning.RESTART_SCALES:
            yield self._coefficients + (scale - 1) * (self._free @ self._coefficients)
        rows = self._uncertain[np.abs(self._logits[self._uncertain]) > tuning.DISTANT_LOGIT]
        variances = self._variances[rows]
        # With v = x' covariance x, a row at the boundary adds log(1 + s v / 4) to the
        # log-determinant, and moving its logit z there adds z^2 / v to the deviance.
        gains = np.log1p(self._weights[rows] * variances / 4) - self._logits[rows] ** 2 / variances
        for row in rows[np.argsort(-gains)[: tuning.RESTART_ROWS]]:
            yield self._with_logits(np.array([row]), np.zeros(1))

    def random(self) -> Iterator[Floats]:
        """Each puts a subset of rows just on their own side of the boundary."""
        rng, counted = np.random.default_rng(0), np.flatnonzero(self._weights)
        n_free = round(np.trace(self._free))
        while True:
            rows = np.sort(rng.choice(counted, n_free, replace=False))
            yield self._with_logits(rows, Binomial.signs(self._data.targets[rows]))

    def _with_logits(self, rows: Indices, logits: Floats) -> Floats:
        """The nearest coefficients that give these rows these logits, as far as any do."""
        design = self._data.design.take_rows(rows)
        terms = design.transposed_times(np.eye(len(rows))).reshape(-1, len(rows))
        across = self._covariance @ terms
        multipliers = np.linalg.lstsq(terms.T @ across, logits - self._logits[rows], None)[0]
        move: Floats = across @ multipliers
        return self._coefficients + move
