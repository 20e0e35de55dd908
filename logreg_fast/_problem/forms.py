"""The passes for leverages and standard errors.

v_i is row i of a design, or its Kronecker product with row i of `per_class`.
"""

from functools import partial

import numpy as np

from .._kernels import kernels
from .._typing import Floats, Indices
from .blocks import sum_over_rows
from .design import Design
from .squares import padded


def quadratic_forms(design: Design, matrix: Floats, per_class: Floats | None = None) -> Floats:
    """v_i' matrix v_i for each row, for a symmetric matrix."""
    upper, forms = padded(np.triu(matrix) + np.triu(matrix, 1)), np.empty(design.n_rows)

    def fill(start: int, stop: int, _: Floats) -> None:
        kernels.quadratic_forms(design.matrix, upper, per_class, start, stop, forms)

    work = design.gram_work(design.n_rows, len(matrix) // design.n_terms)
    sum_over_rows(fill, design.n_rows, work, 0, design.threads)
    return forms


def group_sums(design: Design, per_class: Floats, groups: Indices, n_groups: int) -> Floats:
    """For each group, the sum of v_i over its rows."""
    size = design.n_terms * per_class.shape[1]
    add_rows = partial(kernels.add_to_groups, design.matrix, per_class, groups)
    work = 3 * design.n_rows * size
    return sum_over_rows(add_rows, design.n_rows, work, (n_groups, size), design.threads)[1]
