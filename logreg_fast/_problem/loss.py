"""What the passes need to know of a loss beyond its kernels.

`fitted` is what the loss pass leaves behind for each row, and enough to rebuild its curvature.
"""

import numpy as np

from .._kernels import kernels
from .._typing import Floats
from .design import Design


class Binomial:
    """log(1 + exp(-z)) for the positive class. `fitted` holds the variances p (1 - p)."""

    n_classes = 2
    n_outputs = 1

    def null_intercepts(self, class_weights: Floats) -> Floats:
        """The best intercepts when all other coefficients are zero."""
        return np.diff(np.log(class_weights))

    def total_variance(self, fitted: Floats) -> Floats:
        """How much curvature each row has."""
        return fitted[:, 0]

    def hessian(self, design: Design, weights: Floats, fitted: Floats) -> Floats:
        """The upper triangle of the Hessian."""
        return design.gram(weights * fitted[:, 0])

    def intercept_hessian(self, weights: Floats, fitted: Floats) -> Floats:
        return np.array([[kernels.dot(weights, fitted[:, 0])]])


Loss = Binomial
