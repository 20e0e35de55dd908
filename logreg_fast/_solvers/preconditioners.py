"""Approximations of the Hessian that can be inverted."""

import math
from typing import Protocol

import numpy as np

from .._kernels import kernels
from .._problem.blocks import MOST_WORK
from .._problem.curvature import Curvature
from .._problem.objective import NotFiniteError, Objective
from .._typing import Floats


class Preconditioner(Protocol):
    diagonal: Floats  # of the Hessian, penalty included

    def solve(self, vector: Floats) -> Floats: ...


class Cholesky:
    """The factor of matrix + diag(ridge). It takes over `matrix`, a padded upper triangle."""

    def __init__(self, matrix: Floats, ridge: Floats, keep_weak: bool = False) -> None:
        size, width = matrix.shape
        on_diagonal = matrix.ravel()[:: width + 1]
        on_diagonal += ridge
        self.diagonal = on_diagonal.copy()
        if not math.isfinite(kernels.dot(self.diagonal, np.zeros(size))):
            raise NotFiniteError
        self._factor = matrix
        self._inverse_pivots = np.empty(size)
        self.n_weak = 0
        stride = 32 * (1 + MOST_WORK // size**2)
        for start in range(0, size, stride):
            stop = min(start + stride, size)
            self.n_weak += kernels.factorise(
                matrix, self.diagonal, self._inverse_pivots, start, stop, keep_weak
            )

    def solve(self, vector: Floats) -> Floats:
        solution = vector.copy()
        kernels.solve_factorised(self._factor, self._inverse_pivots, solution)
        return solution


def whole_hessian(objective: Objective, curvature: Curvature, keep_weak: bool = False) -> Cholesky:
    return Cholesky(curvature.matrix(), objective.penalty.ridge, keep_weak)
