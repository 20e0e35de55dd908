"""A batch's loss plus a quadratic, as the core's loop takes `Rows`."""

import math
from dataclasses import dataclass

import numpy as np

from .._problem.observations import Observations
from .._problem.rows import Hessian
from .._typing import Floats
from .curvature import Curvature


class WithQuadratic:
    """The quadratic is loss + slopes . d + d' curvature d / 2, for d = coefficients - `point`."""

    def __init__(
        self, data: Observations, curvature: Curvature, point: Floats, slopes: Floats, loss: float
    ) -> None:
        self._data, self._curvature = data, curvature
        self._point, self._slopes, self._loss = point, slopes, loss
        self.design, self.family, self.threads = data.design, data.family, data.threads
        self.total_weight, self.least_weight = data.total_weight, data.least_weight
        self.n_counted = data.n_counted
        # These only give the null model, to compare the start with. A batch may lack a class.
        self.class_weights = data.class_weights + loss + data.least_weight

    def evaluate(self, coefficients: Floats) -> tuple[float, Floats, Floats]:
        loss, gradient, curvatures = self._data.evaluate(coefficients)
        change = self._curvature.times(move := coefficients - self._point)
        loss += self._loss + _dot(self._slopes + change / 2, move)
        return loss, gradient + self._slopes + change, curvatures

    def hessian(self, curvatures: Floats, n_samples: float = math.inf, damping: float = 0) -> _Sum:
        return _Sum(self._data.hessian(curvatures, n_samples, damping), self._curvature)

    def class_hessians(self, curvatures: Floats, n_samples: float) -> Floats:
        """They only precondition, so the quadratic's diagonal will do."""
        blocks, terms = self._data.class_hessians(curvatures, n_samples), range(self.design.n_terms)
        blocks[:, terms, terms] += self._curvature.variance_sums(True).reshape(len(terms), -1).T
        return blocks


@dataclass
class _Sum:
    rows: Hessian
    curvature: Curvature

    @property
    def n_rows(self) -> float:
        return self.rows.n_rows

    def matrix(self) -> Floats:
        return _added(self.rows.matrix(), self.curvature.matrix())

    def intercept_block(self) -> Floats:
        return _added(self.rows.intercept_block(), self.curvature.intercept_block())

    def variance_sums(self, squared: bool) -> Floats:
        return self.rows.variance_sums(squared) + self.curvature.variance_sums(squared)

    def times(self, vector: Floats) -> Floats:
        return self.rows.times(vector) + self.curvature.times(vector)

    def dual_point(self, step: Floats, curvatures: Floats) -> tuple[float, Floats, bool]:
        """The quadratic's own divergence over the step is exact."""
        divergence, change, was_clipped = self.rows.dual_point(step, curvatures)
        own = self.curvature.times(step)
        return divergence + _dot(step, own) / 2, change + own, was_clipped


def _added(padded: Floats, matrix: Floats) -> Floats:
    padded[:, : len(matrix)] += matrix
    return padded


def _dot(a: Floats, b: Floats) -> float:
    """Without BLAS, whose result depends on its number of threads."""
    return float(np.einsum("i,i->", a, b))
