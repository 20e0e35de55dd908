"""The passes for leverages and standard errors.

v_i is row i of a design, or its Kronecker product with row i of `per_class`.
"""

from functools import partial

import numpy as np

from .._kernels import kernels
from .._parallel.blocks import sum_over_rows
from .._typing import Floats, Indices
from .design import Design
from .squares import padded


def quadratic_forms(design: Design, matrix: Floats, per_class: Floats | None = None) -> Floats:
    """v_i' matrix v_i for each row, for a symmetric matrix."""
    return design.forms(padded(matrix), per_class)


def group_sums(design: Design, per_class: Floats, groups: Indices, n_groups: int) -> Floats:
    """For each group, the sum of v_i over its rows."""
    size = design.n_terms * per_class.shape[1]
    add_rows = partial(kernels.add_to_groups, design.matrix, per_class, groups)
    sums = np.zeros((n_groups, size))
    sum_over_rows(add_rows, design.n_rows, 3 * design.n_rows * size, sums, design.threads, True)
    return sums
