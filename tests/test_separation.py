"""With no penalty, separated classes have no optimum. The warning names the columns at fault."""

import numpy as np
import pytest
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
