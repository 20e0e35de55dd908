"""With no penalty, separated classes have no optimum. The warning names the columns at fault."""

import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from reference import Problem
from scipy import sparse
from scipy.optimize import linprog
from sklearn.datasets import load_digits, load_iris
from support import draw, fit_to_optimum

from logreg_fast import LogisticRegression, SeparationWarning


@pytest.fixture(params=[400, 50_000], ids="{}-rows".format)
def data(request, n_classes):
    return draw(request.param, 8, n_classes=n_classes)


@pytest.fixture(params=[1, 40], ids="{}-separated".format)
def pure(request, data):
    """Marks a few rows that all belong to one class."""
    _, y = data
    return np.isin(np.arange(len(y)), np.flatnonzero(y == 1)[-request.param :])


def fit_separated(X, y, columns, sample_weight=None, **settings):
    with pytest.warns(SeparationWarning, match=f"separated by columns? {columns}") as caught:
        model = LogisticRegression(C=np.inf, **settings).fit(X, y, sample_weight)
    assert len(caught) == 1
    assert not model.converged_
    assert np.isfinite(model.coef_).all()
    return model


def test_complete_by_one_column(data, n_classes, store):
    X, _ = data
    y = np.digitize(X[:, 3], np.arange(n_classes - 1) + 0.2)
    X[:, 3] = 1.8e9 + 600 * X[:, 3]
    assert fit_separated(store(X), y, "3:").score(X, y) == 1


def test_complete_by_a_combination(data):
    X, _ = data
    fit_separated(X, X[:, 1] > 2 * X[:, 6], "1, 6:", fit_intercept=False)


def test_complete_because_there_are_few_rows(n_classes):
    fit_separated(*draw(20, 60, n_classes=n_classes), r"\d")


def test_complete_but_for_ties(n_classes):
    X, y = draw(5_000, 8, n_classes=n_classes)
    grade = np.arange(len(y)) % 5
    fit_separated(np.column_stack([grade, X]), np.where(grade == 2, y > 0, grade > 2), "0:")


@pytest.mark.parametrize(("n_classes", "seed"), [(2, 0), (2, 6), (3, 2), (3, 8)])
def test_complete_but_for_ties_in_many_rows(n_classes, seed):
    X, y = draw(50_000, 8, seed, n_classes)
    grade = np.arange(len(y)) % 5
    y = np.where(grade == 2, y, (grade > 2) * (n_classes - 1))
    fit_separated(np.column_stack([grade, X]), y, "0:")


def test_by_a_dummy(data, pure, store):
    X, y = data
    fit_separated(store(np.column_stack([X, pure])), y, f"8: {pure.sum()} of {len(y)} rows")


@pytest.mark.parametrize("tol", [1e-1, 1e-7, 0])
def test_by_a_dummy_at_another_tolerance(data, pure, tol):
    X, y = data
    fit_separated(np.column_stack([X, pure]), y, "8:", tol=tol)


@pytest.mark.parametrize("size", [1e9, 1e38])
def test_by_a_dummy_beside_an_outlier(data, pure, n_classes, size):
    X, y = data
    X[n_classes - 1, 0] = size
    fit_separated(np.column_stack([X, pure]), y, "8:")


def test_complete_beside_an_outlier(data):
    X, _ = data
    y = X[:, 0] + X[:, 1] > 0
    X[y.argmax(), 0] = 1e9
    fit_separated(X, y, "0, 1:")


def test_by_the_reference_level(data, pure):
    X, y = data
    level = np.where(pure, 0, 1 + np.arange(len(y)) % 3)
    fit_separated(np.column_stack([X, np.eye(4)[level, 1:]]), y, "8, 9, 10:")


def test_by_the_difference_of_two_columns(data, pure):
    X, y = data
    fit_separated(np.column_stack([X, X[:, 2] + pure]), y, "2, 8:")


def test_a_row_without_weight_does_not_prevent_it(data, pure):
    X, y = data
    pure[0] = True  # a row of another class
    fit_separated(np.column_stack([X, pure]), y, "8:", np.arange(len(y)) > 0)


def test_one_row_of_each_other_class_prevents_it(data, n_classes):
    X, y = data
    nearly_pure = np.arange(len(y)) < n_classes
    nearly_pure[np.flatnonzero(y == 1)[-40:]] = True
    fit_to_optimum(np.column_stack([X, nearly_pure]), y, C=np.inf)


def test_one_class_of_three_is_not_called_a_perfect_fit():
    X, y = draw()
    y[X[:, 2] > 1] = 2
    with pytest.warns(SeparationWarning, match="column 2: .* can be told from another class"):
        LogisticRegression(C=np.inf).fit(X, y)


def separated(X, y, sample_weight=None, **settings):
    """The model, the number of rows that its warning counts, and the columns that it names."""
    with pytest.warns(SeparationWarning) as caught:
        model = LogisticRegression(**{"C": np.inf} | settings).fit(X, y, sample_weight)
    message = str(caught[0].message)
    lists = re.findall(r"columns? ([\d, ]+)", message)
    return (
        model,
        int(re.search(r": (\d+) of", message)[1]),
        set(map(int, re.findall(r"\d+", str(lists)))),
    )


def separable_rows(X, y):
    """By linear programming: the most margins that one direction can raise while none falls."""
    classes, design = np.eye(y.max() + 1), np.column_stack([X, np.ones(len(y))])
    rows, rivals = np.nonzero(1 - classes[y])
    margins = np.einsum("ij,ik->ijk", design[rows], classes[y[rows]] - classes[rivals])
    margins = margins.reshape(len(rows), -1)
    n_pairs, size = margins.shape
    result = linprog(
        np.append(np.zeros(size), -np.ones(n_pairs)),
        np.hstack([-margins, np.eye(n_pairs)]),
        np.zeros(n_pairs),
        bounds=[(None, None)] * size + [(0, 1)] * n_pairs,
    )
    return np.isin(np.arange(len(y)), rows[result.x[size:] > 0.5])


@pytest.mark.parametrize("seed", range(25))
def test_the_rows_counted_are_those_of_a_linear_program(seed, n_classes, store):
    rng = np.random.default_rng(seed)
    level = (9 ** rng.random(80)).astype(int) - 1
    rare = (rng.random((80, 4)) < 0.04) * rng.standard_normal((80, 4))
    X = np.column_stack([rng.lognormal(size=(80, 2)), np.eye(8)[level, seed % 2 :], rare])
    logits = X @ rng.standard_normal((X.shape[1], n_classes))
    y = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
    y[:n_classes] = range(n_classes)
    is_separable = separable_rows(X, y)
    if not is_separable.any():
        assert LogisticRegression(C=np.inf).fit(store(X), y).converged_
        return
    model, n_rows, named = separated(store(X), y)
    assert n_rows == is_separable.sum()
    if n_classes == 2 and (others := sorted({0, 1} - named)):
        rest = Problem(X[~is_separable], y[~is_separable], np.inf).optimum
        assert_allclose(model.weights[others], rest.coef[0, others], rtol=1e-3, atol=1e-3)
        assert model.predict_proba(X)[is_separable, y[is_separable]].min() > 1 - 1e-9


def test_rare_columns_that_do_not_separate_converge_beside_one_that_does(store):
    X, y = draw(300_000, 3)
    rare = np.zeros((len(y), 2))
    rare[np.flatnonzero(y == 1)[:2], 0] = 1
    rare[[*np.flatnonzero(y == 1)[2:12], np.flatnonzero(y == 0)[0]], 1] = 1
    X, is_rest = np.column_stack([X, rare]), rare[:, 0] == 0
    model, n_rows, named = separated(store(X), y)
    rest = LogisticRegression(C=np.inf, tol=1e-7).fit(X[is_rest], y[is_rest])
    assert (n_rows, named) == (2, {3})
    assert_allclose(np.delete(model.weights, 3), np.delete(rest.weights, 3), atol=0.02)


def test_every_digit_is_counted():
    assert separated(*load_digits(return_X_y=True))[1] == 1797


def test_every_separating_column_is_named(store):
    X, y = draw()
    assert separated(store(np.hstack([X, np.eye(400, 40)])), y)[1:] == (40, set(range(5, 45)))


def test_too_many_columns_for_a_hessian():
    """Column 0 less column 1 separates one row, and each of 4,200 levels has both classes."""
    rng = np.random.default_rng(0)
    y, level, x = np.arange(16_800) % 2, np.arange(16_800) // 4, rng.standard_normal(16_800)
    levels = sparse.csr_array((np.ones(len(y)), (np.arange(len(y)), level)))
    X = sparse.hstack([np.column_stack([x + (np.arange(len(y)) == 1), x]), levels]).tocsr()
    assert separated(X, y, fit_intercept=False)[1:] == (1, {0, 1})


@pytest.mark.parametrize("settings", [{}, {"l1_ratio": 1}, {"bounds": (0, None)}], ids=str)
def test_by_an_unpenalised_column_among_many(settings):
    X, y = draw(200, 150)
    X[:, 7] = (y == 1) & (np.arange(200) < 30)
    model, n_rows, named = separated(X, y, C=0.05, penalty_factor={7: 0, 8: 0}, **settings)
    is_rest = X[:, 7] == 0
    rest = LogisticRegression(C=0.05, penalty_factor={8: 0}, **settings).fit(X[is_rest], y[is_rest])
    assert (n_rows, named) == (X[:, 7].sum(), {7})
    assert_allclose(np.delete(model.weights, 7), np.delete(rest.weights, 7), atol=1e-3)


def test_a_bound_can_prevent_it():
    X, y = draw()
    X = np.column_stack([X, (y == 1) & (np.arange(400) < 30)])
    assert LogisticRegression(C=np.inf, bounds={5: (None, 40)}).fit(X, y).converged_


@pytest.mark.parametrize(
    ("y", "message"),
    [
        ([1, 0, 1, 0, 1], r"'site\[north\]' \(the reference level\): 1 of 5 .* the intercept"),
        ([1, 0, 0, 1, 0, 0], r"by column 'site\[west\]': 1 of 6 rows [^.]*\. Use"),
    ],
)
def test_levels_are_named(y, message):
    sites = ["north", "south", "south", "west", "west"]
    sites = sites if len(y) == 5 else ["north", "north", "south", "south", "south", "west"]
    with pytest.warns(SeparationWarning, match=message):
        LogisticRegression(C=np.inf).fit(pd.DataFrame({"site": sites}), y)


@pytest.mark.parametrize("seed", range(3))
def test_bounds_that_do_not_bind_leave_the_limit_of_rare_levels_unchanged(seed):
    """In the limit, a separated row has a probability of exactly 1, and no curvature."""
    rng, shares = np.random.default_rng(seed), 1 / np.arange(1, 101)
    levels = rng.choice(100, 1000, p=shares / shares.sum())
    X = pd.DataFrame({"x": rng.normal(size=1000), "level": pd.Categorical(levels)})
    y = rng.integers(3, size=1000)
    with pytest.warns(SeparationWarning):
        free = LogisticRegression(C=np.inf).fit(X, y)
    with pytest.warns(SeparationWarning):
        bounded = LogisticRegression(C=np.inf, bounds={"x": (-9, 9)}).fit(X, y)
    assert np.abs(bounded.coef_).max() < 1000
    assert_allclose(bounded.predict_proba(X), free.predict_proba(X), atol=1e-3)


def test_a_class_of_one_row_that_is_only_just_separable():
    rng = np.random.default_rng(3000)
    X, y = rng.lognormal(sigma=1.5, size=(27, 5)), rng.integers(2, size=27)
    y[0] = 2
    with pytest.warns(SeparationWarning, match=f": {separable_rows(X, y).sum()} of"):
        LogisticRegression(C=np.inf).fit(X, y)


def test_the_steps_after_a_separation_count_towards_max_iter():
    X, y = load_iris(return_X_y=True)
    with pytest.warns(SeparationWarning):
        assert LogisticRegression(C=np.inf, max_iter=2).fit(X, y).n_iter_ <= 2
