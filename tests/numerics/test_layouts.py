"""Every kernel, at sizes that leave part of a vector or a tile over, in every layout of X."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from reference import Problem, log_probabilities
from support import assert_gap_holds, draw

from logreg_fast import LogisticRegression, compute_gradient


def inside_nan(X, order):
    """A view of X whose neighbours in memory spoil any result that reads them."""
    frame = np.full((len(X) + 2, X.shape[1] + 2), np.nan, X.dtype, order)
    frame[1:-1, 1:-1] = X
    return frame[1:-1, 1:-1]


def unaligned(X):
    return np.frombuffer(b"\0" + X.tobytes(), X.dtype, offset=1).reshape(X.shape)


LAYOUTS = {
    "rows": lambda X: X.copy(),
    "columns": lambda X: X.copy(order="F"),
    "part of rows": lambda X: inside_nan(X, "C"),
    "part of columns": lambda X: inside_nan(X, "F"),
    "rows backwards": lambda X: X[::-1].copy()[::-1],
    "columns backwards": lambda X: X[:, ::-1].copy(order="F")[:, ::-1],
    "every other value": lambda X: np.repeat(X, 2, axis=1)[:, ::2],
    "unaligned": unaligned,
    "byte-swapped": lambda X: X.astype(X.dtype.newbyteorder()),
}
SHAPES = [(3, 1), (5, 2), (7, 3), (9, 4), (15, 7), (16, 8), (17, 9), (33, 15), (63, 17), (129, 31)]
SHAPES += [(255, 5), (257, 33), (515, 1), (131, 67)]


@pytest.mark.parametrize("shape", SHAPES, ids=str)
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_fit_and_predict_in_every_layout(shape, dtype, n_classes):
    X, y = draw(*shape, n_classes=n_classes)
    X, weights = (X + 3).astype(dtype), 1 + np.arange(len(y)) % 3
    problem = Problem(X, y, sample_weight=weights)
    for name, arrange in LAYOUTS.items():
        view = arrange(X)
        view.flags.writeable = False
        model = LogisticRegression().fit(view, y, weights)
        assert_gap_holds(model, problem.gap(model))
        expected = log_probabilities(X, model.coef_, model.intercept_).astype(float)
        assert_allclose(model.predict_log_proba(view), expected, rtol=1e-12, err_msg=name)
        assert_allclose(model.predict_proba(view), np.exp(expected), rtol=1e-12, err_msg=name)
        assert_array_equal(model.predict(view), expected.argmax(axis=1), err_msg=name)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_the_gradient_at_every_small_shape(layout, dtype):
    rng = np.random.default_rng(0)
    for n_rows in [*range(1, 19), 130]:
        for n_columns in [*range(1, 19), 300]:
            # Sums of small whole numbers are exact in any order.
            X = rng.integers(-9, 10, (n_rows, n_columns)).astype(dtype)
            y, p = rng.integers(2, size=n_rows), rng.integers(5, size=n_rows) / 4
            d_a, d_b = compute_gradient(LAYOUTS[layout](X), y, p)
            assert d_a.tolist() == ((p - y) @ X / n_rows).tolist()
            assert d_b == (p - y).mean()


@pytest.mark.parametrize("dtype", [*"?bBhHiIlLqQeg", object])
@pytest.mark.parametrize("order", "CF")
def test_other_dtypes_fit_as_their_values_do(dtype, order, n_classes):
    X, y = draw(101, 11, n_classes=n_classes)
    if np.dtype(dtype).kind in "iu":  # use the whole range, where a wrong sign would show
        limits = np.iinfo(dtype)
        X = limits.min + (np.tanh(X / 2) + 1) / 2 * (float(limits.max) - limits.min)
    X = (X > 0 if dtype == "?" else X).astype(dtype, order)
    model = LogisticRegression().fit(X, y)
    assert_gap_holds(model, Problem(X.astype(float), y).gap(model))
    assert_allclose(model.predict_proba(X), model.predict_proba(X.astype(float)), rtol=1e-11)


def test_a_row_repeated_with_stride_zero():
    X = np.broadcast_to([1.0, 2.0, 3.0], (40, 3))
    model = LogisticRegression().fit(X, np.arange(40) < 10)
    assert_allclose(model.predict_proba(X), np.tile([0.75, 0.25], (40, 1)))
