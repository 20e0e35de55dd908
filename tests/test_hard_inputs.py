"""Awkward data that has an optimum. The default fit must reach it, with no warning."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from reference import Problem
from scipy import sparse
from support import PROMISED_GAP, assert_gap_holds, draw, draw_text, fit_lasso, fit_to_optimum

from logreg_fast import LogisticRegression

TALL = 50_000  # enough rows for the start and the Hessian to come from samples


def mixed_scales(X, y):
    return X * np.geomspace(1e-9, 1e13, X.shape[1]), y, {}


def all_tiny_without_penalty(X, y):
    return X * 1e-40, y, {"C": np.inf}


def all_huge(X, y):
    return X * 1e100, y, {}


def timestamp(X, y):
    X[:, 0] = 1.8e9 + 600 * X[:, 0]
    return X, y, {}


def timestamp_in_float32(X, y):
    return timestamp(X, y)[0].astype(np.float32), y, {}


def timestamp_in_nanoseconds(X, y):
    X[:, 0] = 1.8e18 + 8.64e13 * X[:, 0]
    return X, y, {}


def powers_of_the_year(X, y):
    return np.column_stack([X[:, 1:], np.round(2000 + 9 * X[:, :1]) ** [1, 2]]), y, {}


def nearly_equal_columns(X, y):
    X[:, 0] = X[:, 1] + 1e-4 * X[:, 0]
    return X, y, {"C": np.inf}


def repeated_columns(X, y):
    return np.column_stack([X, X[:, :2]]), y, {"C": np.inf}


def every_level_of_a_category(X, y):
    level = np.digitize(X[:, 0], [-1, 1])
    return np.column_stack([X[:, 1:], np.eye(3)[level]]), y, {"C": np.inf}


def heavy_tails(X, y):
    return np.sinh(3 * X), y, {}


def sorted_by_label(X, y):
    order = np.argsort(y)
    return X[order], y[order], {}


def sorted_by_a_column(X, y):
    order = np.argsort(X[:, 0])
    return np.exp(X[order]), y[order], {}


def rare_dummies(X, y):
    dummies = np.zeros((len(y), 4))
    dummies[np.arange(-12, 0), np.arange(12) % 4] = 1
    return np.column_stack([X, dummies]), y, {"C": 1e3}


def one_row_of_a_class(X, y):
    y[y == 0] = 1
    y[len(y) // 3] = 0
    return X, y, {}


def separable_under_a_faint_penalty(X, y):
    return X, np.sort(y)[X[:, 0].argsort().argsort()], {"C": 1e9}


def one_row_short_of_separation(X, y):
    X, y, _ = separable_under_a_faint_penalty(X, y)
    y[X[:, 0].argsort()[[10, -10]]] = y.max(), 0
    return X[:, :1], y, {"C": np.inf}


def weights_of_every_size(X, y):
    return X, y, {"sample_weight": np.geomspace(1e-12, 1e6, len(y))}


def one_heavy_row(X, y):
    return X, y, {"sample_weight": np.append(np.ones(len(y) - 1), 1e7)}


def most_weights_zero(X, y):
    is_counted = np.arange(len(y)) >= len(y) - 150
    X[~is_counted] *= 1e12
    return X, y, {"sample_weight": is_counted}


CASES = [
    mixed_scales,
    all_tiny_without_penalty,
    all_huge,
    timestamp,
    timestamp_in_float32,
    timestamp_in_nanoseconds,
    powers_of_the_year,
    nearly_equal_columns,
    repeated_columns,
    every_level_of_a_category,
    heavy_tails,
    sorted_by_label,
    sorted_by_a_column,
    rare_dummies,
    one_row_of_a_class,
    separable_under_a_faint_penalty,
    one_row_short_of_separation,
    weights_of_every_size,
    one_heavy_row,
    most_weights_zero,
]


@pytest.mark.parametrize("case", CASES)
def test_few_rows(case, n_classes, store):
    X, y, settings = case(*draw(n_classes=n_classes))
    fit_to_optimum(store(X), y, **settings)


@pytest.mark.parametrize("case", CASES)
def test_many_rows(case, n_classes):
    X, y, settings = case(*draw(TALL, 9, n_classes=n_classes))
    fit_to_optimum(X, y, **settings)


@pytest.mark.parametrize("case", CASES)
def test_few_rows_under_the_lasso(case, n_classes, store):
    X, y, settings = case(*draw(n_classes=n_classes))
    fit_lasso(store(X), y, **settings | {"C": min(settings.get("C", 1), 1e9)})


@pytest.mark.parametrize("case", CASES)
def test_many_rows_under_the_lasso(case):
    X, y, settings = case(*draw(TALL // 2, 9))
    fit_lasso(X, y, **settings | {"C": min(settings.get("C", 0.1), 1e9)})


@pytest.mark.parametrize("case", CASES)
def test_many_columns_under_the_lasso(case, n_classes):
    X, y, settings = case(*draw(200, n_classes=n_classes))
    noise = np.random.default_rng(1).normal(0, 0.03, (len(y), 150)).astype(X.dtype)
    fit_lasso(np.hstack([X, noise]), y, **settings | {"C": min(settings.get("C", 1), 10)})


@pytest.mark.parametrize("size", [1e6, 1e12, -1e6, -1e12])
def test_an_outlier_under_the_lasso(size, n_classes):
    X, y = draw(n_classes=n_classes)
    X[0, 0] = size
    fit_lasso(X, y)


@pytest.mark.parametrize("n_rows", [400, TALL])
@pytest.mark.parametrize("C", [1.0, np.inf])
def test_an_outlier_on_its_own_side_is_as_good_as_absent(n_rows, C, n_classes):
    X, y = draw(n_rows, 9, n_classes=n_classes)
    row = n_classes - 1  # of the last class, which column 0 favours
    optimum = Problem(np.delete(X, row, axis=0), np.delete(y, row), C).optimum
    for size in [1e6, 1e9, 1e14, 1e22, 1e38]:
        X[row, 0] = size
        model = LogisticRegression(C=C).fit(X, y)
        value = Problem(X, y, C).value(model.coef_, model.intercept_)
        assert_gap_holds(model, value / optimum.value - 1)


@pytest.mark.parametrize("size", [1e14, 1e18, 1e20, 1e30])
@pytest.mark.parametrize("shape", [(500, 10), (300, 1000), (TALL, 10)], ids=str)
@pytest.mark.parametrize(
    "settings",
    [{}, {"penalty_factor": {0: 0}}, {"l1_ratio": 1.0}, {"l1_ratio": 0.5}, {"bounds": (-5, 5)}],
    ids=str,
)
def test_an_outlier_fools_no_method(settings, shape, size):
    for seed in range(3):
        X, y = draw(*shape, seed)
        if shape[1] > 100:
            X[:, 1:] *= np.random.default_rng(seed).random((shape[0], shape[1] - 1)) < 0.01
        X[1, 0] = size  # of class 1, which column 0 favours
        X = sparse.csr_array(X) if shape[1] > 100 else X
        others = np.arange(len(y)) != 1
        model = LogisticRegression(**settings).fit(X, y)
        without = LogisticRegression(tol=1e-6, **settings).fit(X[others], y[others])
        assert model.converged_
        assert np.abs(model.coef_ - without.coef_).max() < 0.01


@pytest.mark.parametrize("sizes", [(1e16, 1e9), (1e32, 1e25), (1e22, 1e30)], ids=str)
@pytest.mark.parametrize(("n_classes", "seed"), [(2, 0), (2, 1), (2, 2), (2, 3), (6, 0)])
def test_two_outliers_fool_no_outdated_hessian(n_classes, seed, sizes):
    X, y = draw(1500, 150, seed, n_classes)
    X[:, 1] += y
    without = LogisticRegression(C=100, tol=1e-6).fit(X[2:], y[2:])
    X[0, 0], X[1, 1] = sizes
    y[:2] = n_classes - 1
    model = LogisticRegression(C=100).fit(X, y)
    assert model.converged_
    assert np.abs(model.coef_ - without.coef_).max() < 0.01


@pytest.mark.parametrize("size", [1e6, 1e9, 1e12])
def test_an_outlier_on_the_wrong_side_silences_its_column(size, store):
    X, y = draw()
    X[0, 0] = size
    model = fit_to_optimum(store(X), y)
    assert -100 < model.weights[0] * size < 0


@pytest.mark.parametrize("size", [1e16, 1e25, 1e38])
def test_a_vast_outlier_on_the_wrong_side_removes_its_column(size, store):
    X, y = draw()
    X[0, 0] = size
    model = LogisticRegression().fit(store(X), y)
    value = Problem(X, y).value(model.coef_, model.intercept_)
    assert_gap_holds(model, value / Problem(X[1:, 1:], y[1:]).optimum.value - 1)


@pytest.mark.parametrize("n_rows", [400, TALL])
def test_start_and_end_times_fit_as_start_and_duration_do(n_rows):
    X, y = draw(n_rows, 2)
    start = 1.8e9 + 3e7 * X[:, 1]
    times = np.column_stack([start, start + X[:, 0]])
    model = LogisticRegression(C=np.inf).fit(times, y)
    value = Problem(times, y, np.inf).value(model.coef_, model.intercept_)
    optimum = Problem(np.column_stack([start, np.diff(times)]), y, np.inf).optimum
    assert abs(value / optimum.value - 1) < PROMISED_GAP


def test_start_and_end_times_beside_many_sparse_columns():
    words, y = draw_text(2000, 8000, 2)
    rng = np.random.default_rng(1)
    start = 1.7e9 + 3e7 * rng.standard_normal(len(y))
    times = np.column_stack([start, start + rng.standard_normal(len(y)) + y])
    # A rotation keeps the ridge, and so the optimum, and leaves the columns far from collinear.
    rotated = np.column_stack([times.sum(axis=1), np.diff(times)]) / np.sqrt(2)

    def lowest_value(columns):
        X = sparse.hstack([columns, words], format="csr")
        model = LogisticRegression().fit(X, y)
        return (model.coef_**2).sum() / 2 - model.predict_log_proba(X)[np.arange(len(y)), y].sum()

    assert_allclose(lowest_value(times), lowest_value(rotated), rtol=2 * PROMISED_GAP)


def test_constant_columns_get_no_weight(n_classes, store):
    X, y = draw(n_classes=n_classes)
    model = fit_to_optimum(store(np.column_stack([X, np.tile([0, -0.3, 1e9], (len(y), 1))])), y)
    assert_allclose(model.coef_[:, -3:], 0, atol=1e-12)


@pytest.mark.parametrize("shape", [(3, 50), (30, 700)], ids=str)
def test_more_columns_than_rows(shape, n_classes, store):
    X, y = draw(*shape, n_classes=n_classes)
    fit_to_optimum(store(X), y)


def test_whole_weights_act_as_repeated_rows(n_classes, store):
    X, y = draw(n_classes=n_classes)
    counts = np.random.default_rng(0).poisson(1.5, len(y))
    model = LogisticRegression(C=0.02).fit(store(X), y, counts)
    assert Problem(X.repeat(counts, axis=0), y.repeat(counts), 0.02).gap(model) < PROMISED_GAP
