"""Fits an X of more than 2^31 elements, in both orders. It needs 3 GB of memory.

Only the rows at the far end have any weight, so the answer is that of a small problem, and an
index that wraps around reads other values.
"""

import numpy as np
from numpy.testing import assert_allclose

from logreg_fast import LogisticRegression

N_ROWS, N_COLUMNS, N_COUNTED = 9_000_000, 256, 5_000
assert (N_ROWS - N_COUNTED) * N_COLUMNS > 2**31

rng = np.random.default_rng(0)
tail = rng.integers(4, size=(N_COUNTED, N_COLUMNS), dtype=np.uint8)
y, weights = np.zeros(N_ROWS, np.int8), np.zeros(N_ROWS)
y[-N_COUNTED:] = tail[:, -1] + rng.logistic(size=N_COUNTED) > 1.5
weights[-N_COUNTED:] = 1
small = LogisticRegression(tol=1e-6).fit(tail, y[-N_COUNTED:])

for order in "CF":
    X = np.zeros((N_ROWS, N_COLUMNS), np.uint8, order)
    X[-N_COUNTED:] = tail
    model = LogisticRegression(tol=1e-6).fit(X, y, weights)
    assert model.converged_
    assert_allclose(model.coef_, small.coef_, atol=1e-5)
    scores = model.decision_function(X)[-N_COUNTED:]
    assert_allclose(scores, tail @ model.coef_[0] + model.intercept_, atol=1e-12)
    error = abs(model.coef_ - small.coef_).max()
    print(f"order {order}: {X.size:,} elements, coefficients within {error:.0e}")
    del X
