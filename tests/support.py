"""Generated data and checks that several test files share."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
from reference import Problem
from reference_lasso import LassoProblem
from scipy import sparse

import logreg_fast
from logreg_fast import LogisticRegression

ROOT = Path(__file__).parent.parent
PROMISED_GAP = 1e-8  # the default tol, squared
# Of a relative gap, from storing the coefficients as doubles. Where a long double is only a double,
# as on Windows, the reference itself has fewer digits.
ROUNDING = 1e-13 if np.finfo(np.longdouble).eps < 1e-17 else 1e-10


def draw(n_rows=400, n_columns=5, seed=0, n_classes=2):
    """Standard normal columns, and labels from a logistic model in which the classes overlap.

    Column 0 always raises the odds of the last class.
    """
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((n_rows, n_columns))
    coef = rng.standard_normal((n_columns, n_classes)) / np.sqrt(n_columns)
    coef[0] = np.linspace(0, 1, n_classes)
    y = (X @ coef + rng.gumbel(size=(n_rows, n_classes))).argmax(axis=1)
    y[:n_classes] = np.arange(n_classes)
    return X, y


def draw_text(n_rows, n_columns, n_classes, n_words=20):
    """Word counts by Zipf's law, and labels that depend on them."""
    rng = np.random.default_rng(0)
    rows = np.arange(n_rows, dtype=np.int32).repeat(n_words)
    words = (n_columns ** rng.random(len(rows))).astype(np.int32) - 1
    X = sparse.csr_array((np.ones(len(rows)), (rows, words)), (n_rows, n_columns))
    logits = X @ rng.standard_normal((n_columns, n_classes)) / 3
    y = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
    y[:n_classes] = np.arange(n_classes)
    return X, y


def draw_clusters(n_rows, n_columns, n_classes, distance=0.5):
    """Like embeddings: a Gaussian cloud for each class, in correlated columns of falling size."""
    rng = np.random.default_rng(0)
    y = np.arange(n_rows) % n_classes
    X = distance * rng.standard_normal((n_classes, n_columns))[y]
    X += rng.standard_normal((n_rows, n_columns))
    mixing = rng.standard_normal((n_columns, n_columns)) / np.sqrt(n_columns)
    return X / np.sqrt(np.arange(1, n_columns + 1)) @ mixing + 1, y


def draw_ids(n_rows, n_columns, n_classes):
    """One-hot identifiers by Zipf's law. Each large factor is nested in a small one."""
    rng = np.random.default_rng(0)
    ids = ((n_columns // 3) ** rng.random((n_rows, 3))).astype(np.int32) - 1
    codes = np.hstack([ids + n_columns // 3 * np.arange(3), n_columns + ids % 20 + [0, 20, 40]])
    X = sparse.csr_array((np.ones(codes.size), codes.ravel(), 6 * np.arange(n_rows + 1)))
    logits = X @ rng.standard_normal((X.shape[1], n_classes)) / 3
    return X, (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)


def fit_to_optimum(X, y, sample_weight=None, **settings):
    """Fit, and check the result against the reference solver. Any warning fails a test."""
    model = LogisticRegression(**settings).fit(X, y, sample_weight)
    C, fit_intercept = settings.get("C", 1.0), settings.get("fit_intercept", True)
    assert_gap_holds(model, Problem(X, y, C, sample_weight, fit_intercept).gap(model))
    return model


def fit_lasso(X, y, sample_weight=None, offset=None, *, tol=1e-4, **problem):
    """`fit_to_optimum` for any penalty: the lasso, unless `l1_ratio` says otherwise."""
    problem = {"l1_ratio": 1.0} | problem
    model = LogisticRegression(tol=tol, **problem).fit(X, y, sample_weight, offset=offset)
    assert_gap_holds(model, LassoProblem(X, y, sample_weight, offset, **problem).gap(model))
    return model


def assert_gap_holds(model, true_gap):
    """The model kept the promise of `tol`, and `gap_` is a true bound."""
    assert model.converged_
    assert model.gap_ <= model.tol**2
    assert -ROUNDING <= true_gap <= model.gap_ + ROUNDING


def descend_with_numpy(X, y, rate, n_steps):
    """The weights, the bias and the costs of gradient descent from zeros."""
    X, weights, bias, costs = X.astype(float), np.zeros(X.shape[1]), 0.0, []
    for _ in range(n_steps):
        p = 1 / (1 + np.exp(-(X @ weights + bias)))
        costs.append(-np.log(np.where(y == 1, p, 1 - p)).mean())
        weights -= rate * X.T @ (p - y) / len(y)
        bias -= rate * (p - y).mean()
    return weights, bias, costs


def run_python(*arguments, cwd=None, check=True, **environment):
    """Run a new interpreter on the same copy of the package as this one."""
    search_path = str(Path(logreg_fast.__file__).parent.parent)
    result = subprocess.run(
        [sys.executable, *map(str, arguments)],
        cwd=cwd,
        env=os.environ | {"PYTHONPATH": search_path} | environment,
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert not (check and result.returncode), result.stdout + result.stderr
    return result


def draw_raw_table(n_classes=2, gaps=0.1, n_rows=400):
    """A frame with mixed units, rare and quoted levels, and this share of missing values."""
    import pandas as pd  # the numerical tests run without it

    rng = np.random.default_rng(0)
    jobs = ["staff", "o'neil \\ co", "free", "rare a", "rare b", "rare c"]
    X = pd.DataFrame(
        {
            "income": rng.lognormal(10, 0.5, n_rows),
            "job": rng.choice(jobs, n_rows, p=[0.5, 0.3, 0.164, 0.012, 0.012, 0.012]),
            "rate": rng.random(n_rows),
            "zone": pd.Categorical(rng.integers(1, 4, n_rows)),
            "owner": rng.random(n_rows) < 0.4,
        }
    )
    score = X["income"] / 1e4 - 2 * X["rate"] + (X["job"] == "staff") + rng.logistic(size=n_rows)
    for name in "income", "job", "zone":
        X[name] = X[name].mask(rng.random(n_rows) < gaps)
    return X, pd.qcut(score, n_classes, labels=False).to_numpy()
