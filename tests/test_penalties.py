"""`penalty_factor` and `bounds`, and how the lasso meets the estimator's other features."""

import numpy as np
import pandas as pd
import pytest
from numpy import inf
from numpy.testing import assert_allclose, assert_array_equal
from reference import Problem
from reference_lasso import LassoProblem
from support import assert_gap_holds, draw, fit_lasso

from logreg_fast import (
    ConvergenceWarning,
    LogisticRegression,
    SeparationWarning,
    load,
    regularization_path,
)

INTERVALS = [(-inf, inf), (0, inf), (-inf, 0), (-0.05, 0.1), (0.2, 1), (-inf, -0.3), (0.1, 0.1)]


@pytest.fixture
def frame():
    X, y = draw(300, 4)
    town = np.array(["Ayr", "Bath", "Cork"])[np.digitize(X[:, 0], [-0.5, 0.5])]
    return pd.DataFrame({"age": X[:, 1], "town": town, "dose": X[:, 2]}), y


@pytest.mark.parametrize("l1_ratio", [0.0, 0.5, 1.0])
@pytest.mark.parametrize("shape", [(200, 9), (80, 200)], ids=str)
def test_penalty_factors(shape, l1_ratio, n_classes, store):
    X, y = draw(*shape, n_classes=n_classes)
    factors = np.append([0, 0, 1e6], np.geomspace(0.5, 5, shape[1] - 3))
    model = fit_lasso(store(X), y, C=0.1, l1_ratio=l1_ratio, penalty_factor=factors)
    assert model.coef_[:, :2].any(axis=0).all()


@pytest.mark.parametrize(("C", "l1_ratio"), [(inf, 0.0), (0.3, 0.0), (0.3, 0.5), (0.3, 1.0)])
def test_bounds(C, l1_ratio, n_classes, store):
    X, y = draw(200, 14, n_classes=n_classes)
    fit_lasso(store(X), y, C=C, l1_ratio=l1_ratio, bounds=INTERVALS * 2)


@pytest.mark.parametrize("seed", range(40))
def test_random_problems(seed):
    rng = np.random.default_rng(seed)
    n_rows, n_columns = [(150, 8), (150, 30), (60, 160)][seed % 3]
    X, y = draw(n_rows, n_columns, seed, rng.choice([2, 2, 3, 4]))
    X = (X + rng.choice([0, 3]) * X[:, :1] + rng.choice([0, 2])) * rng.lognormal(0, 1, n_columns)
    is_bounded = rng.random(n_columns) < rng.choice([0, 0.1])
    fit_lasso(
        X,
        y,
        rng.exponential(size=n_rows),
        C=10 ** rng.uniform(-2, 2),
        l1_ratio=rng.choice([0, 0.01, 0.9, 1, 1]),
        penalty_factor=rng.exponential(size=n_columns) * (np.arange(n_columns) >= seed % 2),
        bounds=np.array(INTERVALS)[rng.integers(7, size=n_columns) * is_bounded],
        fit_intercept=seed % 5 > 0,
    )


@pytest.mark.parametrize(
    ("factors", "bounds"),
    [
        ({"town": 2, "dose": 0}, {"age": (0, None), "town": (None, 0.1)}),
        ({1: 2, np.int64(2): 0}, {0: [0, inf], 1: (-inf, 0.1)}),
        ([1, 2, 0], [(0, None), (None, 0.1), None]),
        (pd.Series({"dose": 0, "town": 2}), {"age": (0, None), "town[Cork]": (None, 0.1)}),
    ],
)
def test_columns_by_name_position_or_level(frame, factors, bounds):
    X, y = frame
    model = LogisticRegression(l1_ratio=0.5, penalty_factor=factors, bounds=bounds).fit(X, y)
    dummies = np.column_stack([X["age"], pd.get_dummies(X["town"]), X["dose"]])
    limits = [(0, inf), *[(-inf, 0.1)] * 3, (-inf, inf)]
    if "town[Cork]" in bounds:
        limits[1:3] = [(-inf, inf)] * 2
    problem = LassoProblem(dummies, y, l1_ratio=0.5, penalty_factor=[1, 2, 2, 2, 0], bounds=limits)
    assert_gap_holds(model, problem.gap(model))


@pytest.mark.parametrize("l1_ratio", [0.0, 1.0])
@pytest.mark.parametrize("factors", [{"town": 0}, {1: 0}, [1, 0, 1]], ids=str)
def test_an_unpenalised_category_has_a_reference_level(frame, factors, l1_ratio):
    X, y = frame
    settings = {"l1_ratio": l1_ratio, "penalty_factor": factors}
    model = LogisticRegression(C=1e-9, tol=1e-7, **settings).fit(X, y)
    names = ["age", "town[Bath]", "town[Cork]", "dose"]
    assert list(model.coef_names_) == regularization_path(X, y, Cs=2, **settings).names == names
    share = pd.Series(y).groupby(X["town"]).mean().to_numpy()
    log_odds = np.log(share / (1 - share))
    assert_allclose(model.weights[1:3], log_odds[1:] - log_odds[0], atol=1e-5)


def test_a_bound_stops_separation(n_classes, store):
    X, y = draw(n_classes=n_classes)
    X[:, 1] = (y == 1) & (X[:, 1] > 1)
    bounds = [(-inf, inf), (-4, 4), *[(-inf, inf)] * 3]
    assert_allclose(fit_lasso(store(X), y, C=inf, bounds=bounds).coef_[:, 1].max(), 4)


@pytest.mark.parametrize(
    "settings",
    [
        {"C": inf, "bounds": {1: (0, None)}},
        {"C": inf, "bounds": {0: (0, 0.1)}},
        {"penalty_factor": {1: 0}},
        {"penalty_factor": {1: 0}, "l1_ratio": 1},
    ],
    ids=str,
)
@pytest.mark.parametrize("n_rows", [400, 20_000])
def test_separation_that_nothing_stops(n_rows, settings, n_classes):
    X, y = draw(n_rows, n_classes=n_classes)
    X[:, 1] = (y == 1) & (X[:, 1] > 1)
    with pytest.warns(SeparationWarning, match="by column 1:"):
        assert not LogisticRegression(**settings).fit(X, y).converged_


@pytest.mark.parametrize("l1_ratio", [0.0, 1.0])
def test_an_unpenalised_column_separates_wide_data(l1_ratio, n_classes):
    X, y = draw(100, 600, n_classes=n_classes)
    X[:, 1] = (y == 1) & (X[:, 1] > 0.5)
    with pytest.warns(SeparationWarning, match="by column 1:.*penalty_factor"):
        LogisticRegression(C=0.1, l1_ratio=l1_ratio, penalty_factor={1: 0}).fit(X, y)


def test_warm_starts_from_one_penalty_to_another(n_classes):
    X, y = draw(100, 150, n_classes=n_classes)
    model = LogisticRegression(warm_start=True).fit(X, y)
    for problem in {"l1_ratio": 1, "bounds": (0, 0.2)}, {"l1_ratio": 1, "bounds": (-inf, inf)}:
        model.set_params(**problem).fit(X, y)
        assert_gap_holds(model, LassoProblem(X, y, **problem).gap(model))
    assert_gap_holds(model.set_params(l1_ratio=0).fit(X, y), Problem(X, y).gap(model))


@pytest.mark.parametrize("max_iter", [0, 1, 2])
@pytest.mark.parametrize("shape", [(300, 20), (60, 300)], ids=str)
def test_the_gap_of_an_unfinished_fit_is_a_bound(shape, max_iter):
    X, y = draw(*shape)
    with pytest.warns(ConvergenceWarning, match="Raise max_iter"):
        model = LogisticRegression(l1_ratio=1, max_iter=max_iter, tol=1e-7).fit(X, y)
    assert LassoProblem(X, y, l1_ratio=1).gap(model) <= model.gap_


@pytest.mark.parametrize(
    "settings",
    [
        {"penalty_factor": {"town": 0, 0: 2.5}, "bounds": {"age": (0, None), 2: (-inf, 1)}},
        {"penalty_factor": np.array([1, 2, 0.5]), "bounds": (0, None)},
        {"penalty_factor": [1, 1, 3], "bounds": np.array(INTERVALS[:3])},
    ],
)
def test_saving_keeps_the_penalty(frame, settings, tmp_path):
    X, y = frame
    model = LogisticRegression(l1_ratio=0.7, **settings).fit(X, y)
    model.save(tmp_path / "model.json")
    loaded = load(tmp_path / "model.json")
    assert_array_equal(loaded.predict_proba(X), model.predict_proba(X))
    assert_array_equal(loaded.fit(X, y).coef_, model.coef_)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"l1_ratio": 1.1}, "between 0 and 1"),
        ({"penalty_factor": [1, 1]}, "each of the 3 columns"),
        ({"penalty_factor": 2}, "each of the 3 columns"),
        ({"penalty_factor": np.array(2.0)}, "each of the 3 columns"),
        ({"penalty_factor": {1, 2, 3}}, "each of the 3 columns"),
        ({"penalty_factor": [1, -1, 1]}, r"penalty_factor\[1\] must be"),
        ({"penalty_factor": [1, [1, 2], 1]}, r"penalty_factor\[1\] must be"),
        ({"penalty_factor": {"age": np.nan}}, r"penalty_factor\['age'\] must be"),
        ({"penalty_factor": {"agee": 1}}, "key 'agee'"),
        ({"penalty_factor": {"age": 2, 0: 3}}, "both 'age' and 0"),
        ({"bounds": {3: (0, 1)}}, "key 3"),
        ({"bounds": {"age": 0}}, "must be a pair"),
        ({"bounds": {"age": "01"}}, "must be a pair"),
        ({"bounds": {"age": (1, 0)}}, "no coefficient can satisfy"),
        ({"bounds": (np.nan, 1)}, "no coefficient can satisfy"),
        ({"bounds": {"town[Ayr]": (0, 1)}, "C": inf}, "reference level"),
    ],
    ids=str,
)
def test_bad_arguments(frame, settings, message):
    with pytest.raises(ValueError, match=message):
        LogisticRegression(**settings).fit(*frame)


def test_a_level_overrides_its_column_in_either_order(frame):
    entries = [("town[Cork]", (0.5, 0.5)), ("town", (0, 0))]
    for bounds in dict(entries), dict(entries[::-1]):
        assert_array_equal(LogisticRegression(bounds=bounds).fit(*frame).weights[1:4], [0, 0, 0.5])
