"""Every point of a path is the optimum at its C."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from reference_lasso import LassoProblem
from support import PROMISED_GAP, ROOT, ROUNDING, draw, draw_text

from logreg_fast import LogisticRegression, regularization_path

GLMNET = json.loads((ROOT / "tests/fixtures/glmnet.json").read_text())


def follow(X, y, Cs=6, span=None, **problem):
    """The path, with each point checked against the reference solver."""
    problem = {"l1_ratio": 1.0} | problem
    path = regularization_path(X, y, Cs=Cs, span=span, **problem)
    for C, coef, intercept, gap in zip(
        path.Cs, path.coefs, path.intercepts, path.gaps, strict=True
    ):
        assert gap <= PROMISED_GAP
        assert LassoProblem(X, y, C=C, **problem).gap_at(coef, intercept) <= gap + ROUNDING
    return path


@pytest.mark.parametrize("l1_ratio", [1.0, 0.5])
@pytest.mark.parametrize(("shape", "span"), [((200, 12), 1000), ((40, 200), 100)], ids=str)
def test_the_default_grid(shape, span, l1_ratio, n_classes, store):
    X, y = draw(*shape, n_classes=n_classes)
    path = follow(store(X), y, l1_ratio=l1_ratio)
    assert_allclose(path.Cs, path.Cs[0] * np.geomspace(1, span, 6))
    assert path.coefs.shape == (6, 1 if n_classes == 2 else 3, shape[1])
    assert_array_equal(path.n_nonzero, np.count_nonzero(path.coefs, axis=(1, 2)))
    assert path.n_nonzero[0] == 0 < path.n_nonzero[1]


@pytest.mark.parametrize(
    "option", ["sample_weight", "offset", "fit_intercept", "penalty_factor", "bounds"]
)
def test_the_grid_starts_where_the_first_column_enters(option, n_classes):
    X, y = draw(200, 6, n_classes=n_classes)
    options = {
        "sample_weight": np.arange(200) % 4,
        "offset": X[:, 1] if n_classes == 2 else X[:, :3],
        "fit_intercept": False,
        "penalty_factor": [0, 1, 2, 3, 4, 5],
        "bounds": (-np.inf, 0),
    }
    path = follow(X + 1, y, Cs=2, span=1.01, **{option: options[option]})
    penalised = path.coefs[..., int(option == "penalty_factor") :]
    assert not penalised[0].any()
    assert penalised[1].any()


def test_text(n_classes):
    follow(*draw_text(200, 800, n_classes), Cs=8)


@pytest.mark.parametrize("shape", [(200, 12), (30, 70)], ids=str)
def test_a_ridge_path(shape, n_classes):
    path = follow(*draw(*shape, n_classes=n_classes), l1_ratio=0.0)
    assert abs(path.coefs[0]).max() < 0.01


def test_listed_Cs_keep_their_order(n_classes):
    Cs = [1.0, 0.01, 1e12, 0.1, 1.0]
    assert_array_equal(follow(*draw(n_classes=n_classes), Cs=Cs).Cs, Cs)


def test_same_bits_on_any_number_of_threads():
    X, y = draw(300, 3000)
    one, many = (regularization_path(X, y, Cs=5, span=5, n_jobs=n_jobs) for n_jobs in (1, 3))
    assert_array_equal(one.coefs, many.coefs)


@pytest.mark.parametrize("case", GLMNET["cases"], ids=lambda case: case["name"])
def test_against_glmnet(case):
    X, y, Cs = GLMNET["X"], case["y"], GLMNET["Cs"]
    rows = {name: case.get(name) for name in ("sample_weight", "offset")}
    path = regularization_path(X, y, Cs=Cs, tol=1e-7, **rows, **case["settings"])
    assert_allclose(path.coefs, case["coefs"], atol=1e-5)
    assert_allclose(path.intercepts, case["intercepts"], atol=1e-5)
    assert_array_equal(path.coefs == 0, np.equal(case["coefs"], 0))
    model = LogisticRegression(C=Cs[-1], tol=1e-7, **case["settings"]).fit(X, y, **rows)
    assert_allclose(model.coef_, case["coefs"][-1], atol=1e-5)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"Cs": 0}, "Cs must be a whole number"),
        ({"Cs": 0.5}, "Cs must be a whole number"),
        ({"Cs": []}, "Cs is empty"),
        ({"Cs": [1, 0]}, "be positive"),
        ({"Cs": [1, np.inf]}, "Cs must be finite"),
        ({"span": 0.01}, "span must be 1 or more"),
        ({"l1_ratio": 2}, "between 0 and 1"),
        ({"penalty_factor": np.zeros(5)}, "no path to follow"),
        ({"bounds": (0, 0)}, "no path to follow"),
    ],
    ids=str,
)
def test_bad_arguments(settings, message):
    with pytest.raises(ValueError, match=message):
        regularization_path(*draw(), **settings)


@pytest.mark.parametrize("value", [np.nan, np.inf])
@pytest.mark.parametrize("n_columns", [5, 300])
def test_a_bad_value_is_located(value, n_columns, store):
    X, y = draw(50, n_columns)
    X[7, 3] = value
    with pytest.raises(ValueError, match="row 7, column 3"):
        regularization_path(store(X), y)
