"""Square matrices as the kernels lay them out: upper triangles, in padded rows."""

import numpy as np

from .._kernels import kernels
from .._typing import Floats
from .objective import NotFiniteError


def symmetric(upper: Floats) -> Floats:
    """The whole of a matrix that the kernels left as a padded upper triangle, which it fills."""
    kernels.mirror(upper)
    return upper[:, : len(upper)].copy()


def add_ridge(matrix: Floats, ridge: Floats) -> Floats:
    """Add `ridge` to the diagonal of a Hessian, and return that diagonal."""
    diagonal = np.empty(len(ridge))
    if not kernels.add_ridge(matrix, ridge, diagonal):
        raise NotFiniteError
    return diagonal


def padded(square: Floats) -> Floats:
    """A copy with rows as long as the kernels want them."""
    size = len(square)
    copy = np.zeros((size, kernels.padded_width(size)))
    copy[:, :size] = square
    return copy
