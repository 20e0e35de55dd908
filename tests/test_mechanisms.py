"""Each mechanism of the solver saves work, counted in passes over X, on data that calls for it."""

import sys
from functools import partial

import numpy as np
import pytest
from scipy import sparse
from support import draw, draw_clusters, draw_ids, draw_text

from logreg_fast import LogisticRegression, regularization_path
from logreg_fast._core import core
from logreg_fast._solvers import warm_starts

NEVER = 10**9


def correlated(*shape, n_classes=2):
    X, y = draw(*shape, n_classes=n_classes)
    return [(X + 3 * X[:, :1] + np.roll(X, 1, axis=1), y)]


def tall_and_heavy_tailed():
    X, y = draw(12_000, 150)
    return [(np.exp(2 * X), y)]


def heavy_tailed():
    for seed in range(8):
        X, y = draw(100, 30, seed, n_classes=5)
        yield X * np.exp(2 * np.random.default_rng(seed).standard_normal((100, 1))), y


def text(*shape):
    return [draw_text(*shape)]


def conflicting():
    X, y = draw_text(1500, 3000, 6)
    return [(sparse.vstack([X, X[:40]], "csr"), np.append(y, (y[:40] + 1) % 6))]


def clusters(*shape, **options):
    return [draw_clusters(*shape, **options)]


def two_families():
    """Classes that overlap within a family, and never between the two."""
    X, y = draw_clusters(6000, 120, 8, distance=0.25)
    return [(300 * (X + 0.35 * (y % 2)[:, None] * np.cos(np.arange(120))), y)]


def ids(*shape):
    return [draw_ids(*shape)]


def crossed():
    """Small factors beside large ones, of which the first is nested."""
    rng, sizes = np.random.default_rng(0), np.array([3, 12, 20, 16, 700, 700])
    codes = (sizes ** rng.random((40_000, 6))).astype(int) - 1
    codes[:, 4] = codes[:, 4] // 16 * 16 + codes[:, 3]
    codes += np.append(0, np.cumsum(sizes + 16)[:-1])
    X = sparse.csr_array((np.ones(codes.size), codes.ravel(), 6 * np.arange(40_001)))
    logits = X @ rng.standard_normal((X.shape[1], 3)) / 3
    return [(X, (logits + rng.gumbel(size=logits.shape)).argmax(axis=1))]


def lasso(C):
    return {"l1_ratio": 1, "C": C, "max_iter": 300}


@pytest.fixture
def count_passes(solvers):
    def count(problems, settings):
        total = 0
        for X, y in problems:
            assert LogisticRegression(**settings).fit(X, y).converged_
            total += solvers[-1].n_passes
        return total

    return count


# Entries of the tuning table that turn a mechanism off, its problems, and their settings.
MECHANISMS = {
    "subsampled Hessians": ({"LEAST_SAMPLING_WORK": np.inf}, partial(correlated, 8000, 200), {}),
    "class blocks": ({"BLOCK_STEPS": np.inf}, partial(correlated, 1000, 40, n_classes=20), {}),
    "conjugate gradients": ({"PRODUCTS": np.inf}, partial(text, 3000, 2000, 2), {}),
    "row span with several classes": (
        {"WIDE_SOFTMAX_PRODUCTS": 75},
        partial(correlated, 1000, 4000, n_classes=3),
        {},
    ),
    "sampled pairs": ({"LEAST_COPIED_WORK": np.inf}, partial(clusters, 3000, 200, 60), {"C": 100}),
    "heavy pairs": ({"LOW_RANK_PATIENCE": NEVER}, conflicting, {"C": 1e3}),
    "leading columns": ({"BLOCK_PATIENCE": NEVER}, partial(ids, 40_000, 3000, 2), {}),
    "class groups": ({"WEAK_CUT": 0}, two_families, {}),
    "sparse Hessian": ({"TALL_SPARSE_ROWS": NEVER}, partial(ids, 40_000, 6000, 2), lasso(30)),
    "solves in a step": ({"EPOCHS_PER_SUBSPACE": NEVER}, crossed, lasso(1)),
    "continuation": ({"OVERSHOT_STEP": 0}, conflicting, {"C": 1e6}),
    "longer steps": ({"LONGEST_STEP": 1}, lambda: [draw(50, 60)], {"C": 1e8}),
    "damping": ({"LEAST_DAMPING": 0, "MOST_DECREASE": np.inf}, heavy_tailed, lasso(1e3)),
    "larger samples": ({"SAMPLED_DECREASE": 0}, tall_and_heavy_tailed, lasso(1)),
    "momentum": ({"MOMENTUM_DELAY": NEVER}, partial(text, 700, 5000, 13, 4), lasso(12)),
    "greedy rounds": ({"GREEDY_ROUNDS": 0}, partial(text, 3000, 20_000, 2, 30), lasso(3)),
    "subspace solves": ({"SUBSPACE_PER_EPOCH": 0}, partial(text, 500, 2500, 2, 10), lasso(400)),
    "working sets": (
        {"FEWEST_COLUMNS": NEVER, "MANY_COEFFICIENTS": NEVER},
        partial(correlated, 200, 3000),
        lasso(0.1),
    ),
}


@pytest.mark.parametrize("name", MECHANISMS)
def test_a_mechanism_saves_passes(name, tune, count_passes):
    turned_off, make, settings = MECHANISMS[name]
    with_it = count_passes(make(), settings)
    tune(**turned_off)
    assert count_passes(make(), settings) > 1.1 * with_it


def test_secants_mend_a_hessian_with_too_few_pairs(tune, count_passes):
    tune(MOST_PAIRS=8)
    with_them = count_passes(clusters(3000, 100, 200), {})
    tune(STEADY_DECREASE=0)
    assert count_passes(clusters(3000, 100, 200), {}) > 1.1 * with_them


WARM_STARTS = {
    "from_fewer_rows": partial(correlated, 40_000, 30, n_classes=3),
    "from_row_span": partial(correlated, 60, 4000),
    "from_dual": partial(text, 1000, 80_000, 2, 150),
}


@pytest.mark.parametrize("name", WARM_STARTS)
def test_a_warm_start_saves_passes(name, monkeypatch, count_passes):
    with_it = count_passes(WARM_STARTS[name](), {})
    monkeypatch.setattr(warm_starts, name, lambda *_: None)
    assert count_passes(WARM_STARTS[name](), {}) > 1.1 * with_it


def test_the_fit_in_the_row_span_has_the_memory_budget_of_X(tune, monkeypatch):
    tune(LEAST_MEMORY=0)
    budgets, find = [], warm_starts.find

    def watched(objective, *arguments):
        budgets.append((objective.data.design.n_columns, core.memory_budget(objective.data.design)))
        return find(objective, *arguments)

    monkeypatch.setattr(warm_starts, "find", watched)
    LogisticRegression().fit(*draw(60, 4000, n_classes=3))
    assert budgets == [(4000, 60 * 4000), (60, 60 * 4000)]


def test_the_loop_never_sees_empty_columns(solvers):
    X, y = draw_text(300, 100, 2)
    LogisticRegression().fit(sparse.hstack([X, sparse.csr_array((300, 50_000))], "csr"), y)
    assert len(solvers[-1].coefficients) <= 101


def test_a_path_predicts_its_points():
    """From the last optimum, each would take two or three steps."""
    assert regularization_path(*draw(500, 20), l1_ratio=1).n_iters.mean() < 1.5


@pytest.mark.parametrize("l1_ratio", [0, 1])
def test_a_small_fit_runs_no_python_between_its_steps(l1_ratio, n_classes):
    X, y = draw(100, 8, n_classes=n_classes)

    def count_calls(tol):
        model, calls = LogisticRegression(l1_ratio=l1_ratio, tol=tol), []
        model.fit(X, y)  # fills the caches
        sys.setprofile(lambda frame, event, _: calls.append(event))
        try:
            model.fit(X, y)
        finally:
            sys.setprofile(None)
        return model.n_iter_[0], len(calls)

    (few_steps, few_calls), (steps, calls) = count_calls(0.3), count_calls(1e-7)
    assert steps > few_steps
    assert calls == few_calls


def test_a_loose_fit_rules_out_separation_without_trial_fits(tune, solvers):
    X, y = draw_text(8000, 400, 2, 60)
    model = LogisticRegression(C=np.inf, tol=0.1)
    assert model.fit(X, y).converged_
    assert len(solvers) == 1
    tune(SEPARATION_GAP=1)
    assert model.fit(X, y).converged_
    assert len(solvers) > 2
