"""The lasso, the elastic net and bounds reach the optimum, in every layout and by every method."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from reference_lasso import LassoProblem
from scipy import sparse
from scipy.special import expit, softmax, xlogy
from support import draw, draw_text, fit_lasso

from logreg_fast import LogisticRegression
from logreg_fast._core import core
from logreg_fast._problem.penalty import Penalty
from logreg_fast._problem.squares import padded

# Costs that leave the plan only one choice.
ON_COLUMNS = {"EPOCHS": 0, "REFRESHES": 1e12, "CHEAP_REFRESH": -np.inf}
ON_HESSIAN = {"EPOCHS": np.inf, "LEAST_SAMPLING_WORK": np.inf}
ON_SAMPLE = {"EPOCHS": np.inf, "LEAST_SAMPLING_WORK": 0, "AMPLE_SAMPLES": 8}


@pytest.mark.parametrize("n_classes", [2, 3, 4])
@pytest.mark.parametrize("l1_ratio", [1.0, 0.5])
@pytest.mark.parametrize("shape", [(200, 13), (50, 301)], ids=str)
def test_the_optimum_and_its_exact_zeros(shape, l1_ratio, n_classes, store):
    X, y = draw(*shape, n_classes=n_classes)
    model = fit_lasso(store(X), y, C=0.2, l1_ratio=l1_ratio, tol=1e-6)
    rates = LassoProblem(X, y, C=0.2, l1_ratio=l1_ratio).rates(model.coef_, model.intercept_)
    assert rates.max() < 1e-3
    assert 0 < np.count_nonzero(model.coef_) < model.coef_.size
    assert not model.coef_[rates < -1e-3].any()


@pytest.mark.parametrize("n_columns", [9, 200])
@pytest.mark.parametrize("fit_intercept", [True, False])
def test_weights_and_offsets(n_columns, fit_intercept, n_classes, store):
    X, y = draw(90, n_columns, n_classes=n_classes)
    rng = np.random.default_rng(1)
    offset = rng.normal(1, 1, len(y) if n_classes == 2 else (len(y), n_classes))
    fit_lasso(store(X + 2), y, rng.poisson(2, len(y)), offset, C=0.1, fit_intercept=fit_intercept)


@pytest.mark.parametrize("n_columns", [9, 200])
@pytest.mark.parametrize("dtype", [np.float32, np.int8, np.int64, bool])
def test_other_types(n_columns, dtype, store):
    X, y = draw(90, n_columns)
    fit_lasso(store((2 * X).clip(0).astype(dtype)), y, C=0.5)


@pytest.mark.parametrize("n_columns", [9, 200])
@pytest.mark.parametrize("kind", [sparse.csr_array, sparse.csc_array])
def test_repeated_and_unsorted_entries(n_columns, kind, n_classes):
    X, y = draw(90, n_columns, n_classes=n_classes)
    X = kind(X.clip(0))
    order = np.concatenate(
        [np.tile(part[::-1], 2) for part in np.split(np.arange(X.nnz), X.indptr)]
    )
    fit_lasso(kind((X.data[order] / 2, X.indices[order], 2 * X.indptr), X.shape), y, C=0.5)


@pytest.mark.parametrize("costs", [ON_COLUMNS, ON_HESSIAN, ON_SAMPLE], ids=str)
def test_each_method_alone(costs, n_classes, store, tune, solvers):
    tune(**costs)
    X, y = draw(1000, 11, n_classes=n_classes)
    fit_lasso(store(X + X[:, :1]), y, 1 + np.arange(len(y)) % 3, C=0.05, bounds=(-0.2, 0.3))
    assert solvers[-1].methods == ["ColumnNewton" if costs is ON_COLUMNS else "GramNewton"]


@pytest.mark.parametrize("seed", range(20))
def test_the_active_set_solves_singular_models(seed):
    rng = np.random.default_rng(seed)
    size = rng.integers(2, 70)
    root = rng.standard_normal((rng.integers(1, 2 * size), size)) + seed % 3
    root[:, 0] = root[:, -1]
    lasso = rng.choice([0, 0.01, 1], size)
    lower, upper = rng.choice([-np.inf, -0.3, 0], size), rng.choice([np.inf, 0.2], size)
    target = rng.standard_normal(len(root))
    w = (rng.standard_normal(size) * (rng.random(size) < seed / 20)).clip(lower, upper)

    penalty = Penalty(np.array([0 * lasso, lasso, lower, upper]))
    for _ in range(3):  # each has a limited number of steps
        slopes = root.T @ (root @ w - target)
        w = core.minimise_quadratic(penalty, padded(root.T @ root), w, slopes, 1)
    gradient = root.T @ (root @ w - target)
    moved = w - gradient
    assert_allclose((moved - moved.clip(-lasso, lasso)).clip(lower, upper), w, atol=1e-8)


@pytest.mark.parametrize("tol", [0.1, 0.003, 1e-4])
@pytest.mark.parametrize("settings", [{}, {"l1_ratio": 0.5}, {"bounds": (-0.1, 0.2)}], ids=str)
def test_a_gap_from_sampled_rows_is_still_a_bound(settings, tol, n_classes, tune):
    tune(**ON_SAMPLE)
    X, y = draw(3000, 8, n_classes=n_classes)
    X[:, -1] = np.arange(len(y)) % 500 == 7  # a column that a sample misses
    fit_lasso(X + X[:, :1] * (np.arange(8) < 7), y, C=30, tol=tol, **settings)


def test_a_weak_lasso_on_separable_rows(n_classes):
    X, y = draw(40, 90, n_classes=n_classes)
    fit_lasso(X + 3 * X[:, :1], y, C=1e5)


@pytest.mark.parametrize("settings", [{}, {"l1_ratio": 0.0}, {"bounds": (0.01, 1)}], ids=str)
def test_empty_columns(settings, n_classes):
    X, y = draw(60, 6, n_classes=n_classes)
    spread = np.zeros((60, 6000))
    spread[:, 7::1000] = X
    model = LogisticRegression(**{"l1_ratio": 1} | settings).fit(sparse.csr_array(spread), y)
    expected = fit_lasso(X, y, **settings).predict_proba(X)
    assert_allclose(model.predict_proba(spread), expected, atol=1e-4)
    assert (np.delete(model.coef_, np.s_[7::1000], axis=1) == settings.get("bounds", [0])[0]).all()
    steps = model.set_params(warm_start=True).fit(sparse.csr_array(spread), y).n_iter_
    assert steps <= 1


def test_many_rows(n_classes):
    fit_lasso(*draw(20_000, 24, n_classes=n_classes), C=0.005)


def test_text(n_classes):
    fit_lasso(*draw_text(400, 1500, n_classes), C=1.0)


@pytest.mark.parametrize("tol", [0.3, 0.03, 0.003])
@pytest.mark.parametrize("shape", [(300, 20), (60, 300)], ids=str)
def test_a_loose_gap_is_still_a_bound(shape, tol, n_classes):
    X, y = draw(*shape, n_classes=n_classes)
    fit_lasso(X + 2 * X[:, :1], y, C=0.5, tol=tol)


def test_a_dual_point_confirms_the_optimum():
    X, y = draw(80, 300)
    model = LogisticRegression(l1_ratio=1, C=0.5, fit_intercept=False, tol=1e-7).fit(X, y)
    residuals = expit(X @ model.weights) - y
    q = abs(residuals) * min(1, 2 / abs(X.T @ residuals).max())
    dual = -(xlogy(q, q) + xlogy(1 - q, 1 - q)).sum()
    primal = 2 * abs(model.weights).sum() - np.log1p(-abs(residuals)).sum()
    assert_allclose(dual, primal, rtol=1e-6)


@pytest.mark.parametrize("l1_ratio", [0.0, 0.4, 1.0])
def test_descent_takes_the_proximal_step(l1_ratio, n_classes, store):
    X, y = draw(100, 7, n_classes=n_classes)
    factors, rate = np.linspace(0, 3, 7), 0.5
    settings = {"l1_ratio": l1_ratio, "penalty_factor": factors, "bounds": (-0.1, 0.3)}
    model = LogisticRegression(C=0.5, lr=rate, n_iters=30, **settings).fit(store(X), y)

    problem, strength = LassoProblem(X, y, C=0.5, **settings), factors / 0.5 / len(y)
    coef, intercept, costs = np.zeros_like(model.coef_), np.zeros_like(model.intercept_), []
    for _ in range(30):
        costs.append(float(problem.value(coef, intercept)) / len(y))
        logits = X @ coef.T + intercept
        errors = expit(logits) - y[:, None] if n_classes == 2 else softmax(logits, 1) - np.eye(3)[y]
        coef -= rate * (errors.T @ X / len(y) + (1 - l1_ratio) * strength * coef)
        coef = (np.sign(coef) * (abs(coef) - rate * l1_ratio * strength).clip(0)).clip(-0.1, 0.3)
        intercept -= rate * errors.mean(axis=0)
    assert_allclose(model.coef_, coef, rtol=1e-9)
    assert_allclose(model.cost_history_, costs, rtol=1e-12)


@pytest.mark.parametrize("shape", [(40_003, 21), (301, 3_001)], ids=str)
def test_same_bits_on_any_number_of_threads(shape, n_classes, store):
    X, y = draw(*shape, n_classes=n_classes)
    X = store(X)

    def result(n_jobs):
        model = LogisticRegression(l1_ratio=1, C=0.08, n_jobs=n_jobs).fit(X, y)
        return model.coef_.tobytes(), model.gap_

    assert result(1) == result(2) == result(5)


def test_a_weak_lasso_on_rare_words():
    X, y = draw_text(500, 2500, 2, n_words=10)
    weights = np.random.default_rng(0).lognormal(size=len(y))
    model = LogisticRegression(l1_ratio=1, C=400).fit(X, y, weights)
    slopes = X.T @ (weights * (model.predict_proba(X)[:, 1] - y))
    is_used = model.coef_[0] != 0
    assert np.abs(slopes).max() <= (1 + 1e-6) / 400
    assert np.allclose(400 * slopes[is_used], -np.sign(model.coef_[0, is_used]), atol=1e-6)


def test_a_weak_lasso_on_many_classes_of_near_duplicate_columns(tune):
    tune(**ON_COLUMNS)
    X, y = draw_text(250, 120, 8, n_words=3)
    X = X.sign() * np.geomspace(0.01, 1e4, 120)[np.random.default_rng(0).permutation(120)]
    model = LogisticRegression(l1_ratio=1, C=1e4).fit(X, y)
    slopes = 1e4 * (X.T @ (model.predict_proba(X) - np.eye(8)[y])).T
    assert model.converged_
    assert np.abs(slopes).max() <= 1.001
    assert_allclose(slopes[model.coef_ != 0], -np.sign(model.coef_[model.coef_ != 0]), atol=1e-3)
