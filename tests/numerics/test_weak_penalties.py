"""Weak penalties on nearly separable data, and Hessians that keep only the likely classes."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.special import log_softmax
from support import draw, draw_clusters, draw_ids, draw_text

from logreg_fast import LogisticRegression, SeparationWarning
from logreg_fast._solvers import continuation

NO_COPY = {"LEAST_COPIED_WORK": np.inf}


def value(model, X, y, weights=1, offset=0):
    logits = model.decision_function(X).reshape(len(y), -1) + offset
    logs = log_softmax(np.pad(logits, [(0, 0), (int(logits.shape[1] == 1), 0)]), axis=1)
    ratio, coef = model.l1_ratio or 0, model.coef_
    penalty = ratio * np.abs(coef).sum() + (1 - ratio) * np.sum(coef**2) / 2
    return -np.sum(weights * logs[np.arange(len(y)), y]) + penalty / (model.C or 1)


def assert_same_optimum(model, other, *data):
    """Each is within its own gap of the optimum, which is no higher than the other."""
    ours, theirs = value(model, *data), value(other, *data)
    assert model.converged_
    assert other.converged_
    assert ours <= theirs * (1 + model.gap_ + 1e-13)
    assert theirs <= ours * (1 + other.gap_ + 1e-13)


def with_conflicts(X, y):
    """Some rows twice, under another label: no C can fit those."""
    return sparse.vstack([X, X[:40]], "csr"), np.append(y, (y[:40] + 1) % (y.max() + 1))


@pytest.mark.parametrize("C", [1e6, 1e9])
@pytest.mark.parametrize("fit_intercept", [True, False])
def test_a_path_from_stronger_penalties_ends_at_the_optimum(C, fit_intercept, monkeypatch, tune):
    tune(OVERSHOT_STEP=2)
    X, y = with_conflicts(*draw_text(1500, 3000, 6))
    paths, solve_by_path = [], continuation.solve_by_path
    monkeypatch.setattr(
        continuation, "solve_by_path", lambda *a: paths.append(solve_by_path(*a)) or paths[-1]
    )
    model = LogisticRegression(C=C, fit_intercept=fit_intercept, tol=1e-5).fit(X, y)
    assert paths[-1] is not None
    assert model.converged_
    # At the optimum, the weights are C times the residuals' sum.
    residuals = np.eye(6)[y] - model.predict_proba(X)
    misses = X.T @ residuals - model.coef_.T / C
    assert C * np.sum(misses**2) / 2 < 1e-3 * value(model, X, y)


@pytest.mark.filterwarnings("ignore::logreg_fast.ConvergenceWarning")
@pytest.mark.parametrize("max_iter", [3, 20, 40, 1000])
def test_a_path_counts_its_steps_and_keeps_a_better_start(max_iter, tune):
    X, y = with_conflicts(*draw_text(1500, 3000, 6))
    tune(OVERSHOT_STEP=2, TALL_OVERSHOOTS=1)
    model = LogisticRegression(C=1e6, tol=1e-2).fit(X, y)
    assert model.n_iter_[0] > 8  # at least one for each decade
    before = value(model, X, y)
    model.set_params(warm_start=True, tol=1e-6, max_iter=max_iter).fit(X, y)
    assert model.n_iter_[0] <= max_iter
    assert value(model, X, y) <= before


def test_a_large_separation_is_found_and_its_finite_part_is_right():
    X, y = with_conflicts(*draw_text(1500, 6000, 6, 40))
    with pytest.warns(SeparationWarning, match="1540 of 1540 rows"):
        model = LogisticRegression(C=np.inf).fit(X, y)
    own = model.predict_proba(X)[np.arange(len(y)), y]
    assert_allclose(own[:40], 0.5, atol=1e-4)
    assert_allclose(own[40:1500], 1, atol=1e-6)


@pytest.mark.parametrize("variant", ["plain", "weak", "offsets", "free columns", "float32", "F"])
def test_sampled_pairs_reach_the_optimum_of_the_whole_hessian(variant, tune, solvers):
    X, y = draw_clusters(2000, 150, 50)
    rng = np.random.default_rng(0)
    X = {"float32": X.astype(np.float32), "F": np.asfortranarray(X)}.get(variant, X)
    offset = rng.standard_normal((len(y), 50)) if variant == "offsets" else None
    settings = {"C": 1e4 if variant == "weak" else 1}
    if variant == "free columns":
        settings["penalty_factor"] = np.sign(np.arange(150))
    tune(LEAST_MEMORY=1 << 21)
    model = LogisticRegression(**settings).fit(X, y, offset=offset)
    assert solvers[-1].methods[-1].startswith("SampledNewtonCG")
    found = solvers[-1].value
    tune(**NO_COPY)
    exact = LogisticRegression(**settings, tol=1e-5).fit(X, y, offset=offset)
    assert model.converged_
    assert exact.converged_
    assert -1e-10 <= found / solvers[-1].value - 1 <= model.gap_ + 1e-13


@pytest.mark.parametrize(("size", "weight"), [(1e20, 1), (1e-20, 1), (1, 1e40), (1, 1e-40)])
def test_values_beyond_single_precision_change_nothing(size, weight):
    X, y = draw_clusters(2000, 150, 50)
    plain = LogisticRegression().fit(X, y)
    scaled = LogisticRegression(C=1 / (size**2 * weight)).fit(X * size, y, weight)
    assert scaled.converged_
    assert_allclose(scaled.predict_proba(X * size), plain.predict_proba(X), atol=2e-3)


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_a_bad_value_is_named_when_x_is_copied(bad):
    X, y = draw_clusters(2000, 150, 50)
    X[1234, 56] = bad
    with pytest.raises(ValueError, match=r"row 1234.*column 56|column 56.*row 1234"):
        LogisticRegression().fit(X, y)


@pytest.mark.parametrize("settings", [{}, {"l1_ratio": 1, "C": 0.02}])
def test_probabilities_that_are_not_kept_are_computed_again(settings, tune):
    X, y = draw_clusters(3000, 60, 100)
    kept = LogisticRegression(**settings).fit(X, y)
    tune(LEAST_MEMORY=1 << 18)
    assert_same_optimum(LogisticRegression(**settings).fit(X, y), kept, X, y)


def test_many_classes_need_no_table_of_all_probabilities(tune):
    X, y = draw_clusters(20_000, 100, 400, distance=1)
    tune(LEAST_MEMORY=1 << 20)
    tracemalloc.start()
    try:
        assert LogisticRegression(tol=1e-2).fit(X, y).converged_
        assert tracemalloc.get_traced_memory()[1] < 8 * len(y) * 400
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("n_classes", [3, 4, 5, 6, 7, 10, 11])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_few_classes_are_read_in_place_as_in_any_other_layout(n_classes, dtype):
    X, y = draw(403, 77, n_classes=n_classes)
    X = (X + 50).astype(dtype)
    by_rows, by_columns = (LogisticRegression().fit(np.array(X, order=o), y) for o in "CF")
    assert_same_optimum(by_rows, by_columns, X.astype(float), y)
    assert_allclose(by_rows.decision_function(X), X @ by_rows.coef_.T + by_rows.intercept_, 0, 1e-9)


@pytest.mark.parametrize("tol", [1e-2, 1e-3, 1e-4])
def test_the_gap_of_a_weak_lasso_on_tall_data_holds(tol, n_classes):
    X, y = draw_ids(6000, 150, n_classes)
    rough, tight = (LogisticRegression(l1_ratio=1, C=30, tol=t).fit(X, y) for t in (tol, 1e-6))
    assert_same_optimum(rough, tight, X, y)


def test_a_short_step_after_the_test_for_separation_does_not_end_the_fit(tune):
    """The loop pauses for that test at once, and then counts every step as too short."""
    tune(SETTLED_DECREASE=np.inf, MOST_SETTLED_STEPS=1)
    tune(OVERSHOT_STEP=np.inf, TALL_OVERSHOOTS=1, LEAST_CONTINUED_WORK=0)
    assert LogisticRegression(C=np.inf).fit(*draw(2000, 5)).converged_


@pytest.mark.parametrize("fit_intercept", [True, False])
@pytest.mark.parametrize("l1_ratio", [1, 0.9])
def test_a_sparse_hessian_leads_to_the_same_lasso(n_classes, l1_ratio, fit_intercept, tune):
    X, y = draw_ids(6000, 600, n_classes)
    X = sparse.hstack([X, np.cos(np.arange(6000))[:, None]], "csr")
    weights = np.arange(6000) % 4
    model = LogisticRegression(C=10, l1_ratio=l1_ratio, fit_intercept=fit_intercept)
    other = LogisticRegression(**model.get_params()).fit(X, y, weights)
    tune(EPOCHS=0, SPARSE_HESSIAN_MARGIN=0, GRAM_EPOCHS=1e9)
    assert_same_optimum(model.fit(X, y, weights), other, X, y, weights)
