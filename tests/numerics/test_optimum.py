"""The default fit reaches the optimum, and `gap_` says truly how closely."""

import numpy as np
import pytest
from support import draw, fit_to_optimum


@pytest.mark.parametrize("C", [1e-6, 1.0, 1e6, np.inf])
@pytest.mark.parametrize("fit_intercept", [True, False])
def test_any_penalty(C, fit_intercept, n_classes, store):
    X, y = draw(n_classes=n_classes)
    fit_to_optimum(store(X + 1), y, C=C, fit_intercept=fit_intercept)
