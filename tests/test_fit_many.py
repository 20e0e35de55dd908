"""`fit_many` gives each model what a single fit would."""

import pickle
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from reference import Problem
from scipy import sparse
from support import assert_gap_holds, draw, draw_text

from logreg_fast import (
    ConvergenceWarning,
    LogisticRegression,
    SeparationWarning,
    fit_many,
    load,
)

TIGHT = {"tol": 1e-7}


def stacked(n_models=5, n_rows=80, n_classes=2):
    X, y = zip(*(draw(n_rows, 3, seed, n_classes) for seed in range(n_models)), strict=True)
    return np.array(X), np.array(y)


def assert_same_model(model, other, atol=1e-5):
    assert_allclose(model.coef_, other.coef_, atol=atol)
    assert_allclose(model.intercept_, other.intercept_, atol=atol)


@pytest.fixture(params=["in batches", "alone"])
def either_way(request, tune):
    if request.param == "alone":
        tune(MOST_BATCHED_WORK=0)


@pytest.mark.parametrize("C", [0.3, np.inf])
def test_each_model_of_a_stack_is_within_its_gap(n_classes, C, either_way):
    X, y = stacked(n_classes=n_classes)
    X[:, :, 1] += 1e3 * np.arange(5)[:, None]
    models = fit_many(X, y, C=C)
    assert models.coefs.shape == (5, 1 if n_classes == 2 else 3, 3)
    for k, model in enumerate(models):
        assert_gap_holds(model, Problem(X[k], y[k], C, None, True).gap(model))


@pytest.mark.parametrize("seed", range(24))
def test_arguments_broadcast(seed, n_classes, either_way):
    rng = np.random.default_rng(seed)
    X, y = stacked(9, 60, n_classes)
    per_model = {
        "X": X,
        "y": np.array(["a", "b", "c"])[y],
        "sample_weight": rng.integers(0, 3, (9, 60)) + (np.arange(60) < 3),
        "offset": rng.standard_normal((9, 60, 3)[:n_classes]) + 4,
        "C": rng.uniform(0.5, 5, 9),
    }
    varies = {name: rng.random() < 0.4 for name in per_model} | {rng.choice([*per_model]): True}
    options = TIGHT | {
        "l1_ratio": rng.choice([0, 0, 0.5]),
        "fit_intercept": rng.random() < 0.7,
        "class_weight": [None, "balanced", {"a": 2}][seed % 3],
        "bounds": [None, (-0.2, None)][seed % 5 == 0],
    }
    models = fit_many(**{n: v if varies[n] else v[0] for n, v in per_model.items()}, **options)
    assert len(models) == 9
    for k in 0, 8:
        own = {name: values[k if varies[name] else 0] for name, values in per_model.items()}
        single = LogisticRegression(C=own.pop("C"), **options).fit(**own)
        assert_same_model(models[k], single)
        every = models.predict_proba(X, offset=per_model["offset"])
        assert_allclose(
            every[k], single.predict_proba(X[k], offset=per_model["offset"][k]), atol=1e-5
        )


@pytest.mark.parametrize("kind", [np.asarray, sparse.csr_array, pd.DataFrame, pl.DataFrame])
def test_groups_of_unsorted_rows(kind, n_classes, either_way):
    X, y = draw(900, 3, n_classes=n_classes)
    keys = np.random.default_rng(0).choice(["z", "b", "m"], 900, p=[0.8, 0.15, 0.05])
    models = fit_many(kind(X), y, groups=keys, C=[1, 2, 3], **TIGHT)
    assert models.keys.tolist() == ["b", "m", "z"]
    probabilities = models.predict_proba(kind(X), groups=keys)
    for C, key in enumerate(models.keys, 1):
        single = LogisticRegression(C=C, **TIGHT).fit(X[keys == key], y[keys == key])
        assert_same_model(models[key], single)
        assert_allclose(probabilities[keys == key], single.predict_proba(X[keys == key]), atol=1e-5)
    assert_array_equal(models.predict(kind(X), groups=keys), probabilities.argmax(axis=1))


@pytest.mark.parametrize("C", [1, np.inf])
def test_a_frame_names_its_groups_and_has_categories(C, either_way):
    X, y = draw(1200, 2)
    frame = pd.DataFrame({"x": X[:, 0], "job": np.tile([*"pqrstu"], 200), "shop": X[:, 1] > 0})
    models = fit_many(frame, y, groups="shop", C=C, **TIGHT)
    rows = frame["shop"].to_numpy()
    single = LogisticRegression(C=C, **TIGHT).fit(frame[rows][["x", "job"]], y[rows])
    assert_same_model(models.model_for(True), single)
    assert models.names == single.coef_names_.tolist()
    found = models.decision_function(frame, groups="shop")[rows]
    assert_allclose(found, single.decision_function(frame[rows][["x", "job"]]), atol=1e-5)


@pytest.mark.parametrize("fit_intercept", [True, False])
def test_standard_errors_are_those_of_a_summary(fit_intercept, either_way):
    X, y = stacked()
    X += 20 * fit_intercept
    counts = 1 + np.arange(80) % 3
    models = fit_many(X, y, sample_weight=counts, C=np.inf, fit_intercept=fit_intercept)
    table = models.to_frame()
    for k, model in enumerate(models):
        expected = model.summary(X[k], y[k], sample_weight=counts).std_err
        assert_allclose(table["std_err"][table["key"] == k], expected, rtol=1e-5)
    assert fit_many(X, y).std_errs is None
    assert fit_many(X, y, sample_weight=counts / 2, C=np.inf).std_errs is None


def test_a_softmax_has_the_errors_of_coefficients_that_sum_to_zero(either_way):
    X, y = stacked(2, 200, 3)
    models = fit_many(X, y, C=np.inf)
    covariance = models[1].summary(X[1], y[1]).covariance.reshape(2, 4, 2, 4)
    centring = (np.eye(3) - 1 / 3)[:, 1:]
    expected = np.sqrt(np.einsum("ca,ajbj,cb->cj", centring, covariance, centring))
    assert_allclose(models.std_errs[1], expected[:, 1:], rtol=1e-5)
    assert_allclose(models.intercept_std_errs[1], expected[:, 0], rtol=1e-5)


def test_constant_and_collinear_columns_have_no_errors(either_way):
    X, y = stacked(3)
    X[0, :, 1], X[1, :, 1] = 7, X[1, :, 0]
    is_missing = np.isnan(fit_many(X, y, C=np.inf).std_errs[:, 0])
    assert is_missing.tolist() == [[False, True, False], [True, True, False], [False] * 3]


def test_a_hopeless_group_does_not_stop_the_rest(either_way):
    X, y = stacked(4)
    y[1], y[2] = 1, X[2, :, 0] > 0
    with pytest.warns(SeparationWarning, match=r"2 of 4 models.*group 1.*group 2") as caught:
        models = fit_many(X.reshape(-1, 3), y.ravel(), groups=np.arange(320) // 80, C=np.inf)
    assert len(caught) == 1
    assert models.status.tolist() == ["converged", "one class", "separated", "converged"]
    assert (models[1].predict_proba(X[0]) == [0, 1]).all()
    assert_array_equal(models[2].predict(X[2]), y[2])
    assert np.isnan(models.std_errs[1:3]).all()
    with pytest.warns(ConvergenceWarning, match="short of tol"):
        assert not fit_many(X[0], y[0], C=[1, 2], max_iter=1).converged.any()


def test_a_model_may_lack_a_class():
    X, y = stacked(2, 90, 3)
    y[1] = np.where(y[1] == 1, 0, y[1])
    found = fit_many(X, y, **TIGHT).predict_proba(X)[1]
    assert not found[:, 1].any()
    expected = LogisticRegression(**TIGHT).fit(X[1], y[1]).predict_proba(X[1])
    assert_allclose(found[:, [0, 2]], expected, atol=1e-6)


def large_jobs():
    rng = np.random.default_rng(0)
    X, y = stacked(600, 40)
    yield {"X": X, "y": y}
    yield {"X": X[0], "y": y[0], "sample_weight": 1 + rng.poisson(1, (900, 40)), "l1_ratio": 1}
    X, y = draw(30_000, 30)
    yield {"X": X, "y": y, "groups": np.minimum(rng.geometric(0.3, len(y)), 12)}
    X, y = draw_text(5000, 2000, 12)
    yield {"X": X, "y": y == np.arange(12)[:, None]}


@pytest.mark.parametrize("job", range(4))
def test_threads_change_no_bits(job):
    arguments = list(large_jobs())[job]
    one, several = (fit_many(**arguments, n_jobs=n_jobs) for n_jobs in (1, 3))
    assert_array_equal(one.coefs, several.coefs)
    assert_array_equal(one.gaps, several.gaps)


def test_resamples_start_from_their_pooled_fit(tune):
    X, y = draw(2000, 5)
    counts = np.random.default_rng(0).poisson(1, (20, 2000))
    with_it = fit_many(3 * X, y, sample_weight=counts).n_iters.sum()
    tune(FEWEST_POOLED=10**9)
    assert fit_many(3 * X, y, sample_weight=counts).n_iters.sum() > 1.1 * with_it


def test_memory_does_not_grow_with_the_models():
    X, y = draw(2000, 2)

    def peak(n_models):
        labels = np.broadcast_to(y.astype(np.int8), (n_models, 2000))
        tracemalloc.start()
        fit_many(X, labels, n_jobs=1)
        found = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return found

    assert peak(4000) < 1.2 * peak(1100)


@pytest.mark.parametrize("C", [1, np.inf])
def test_saving(C, tmp_path):
    X, y = draw(300, 2)
    frame = pd.DataFrame({"x": X[:, 0], "job": np.tile([*"pqr"], 100), "shop": [*"ab"] * 150})
    models = fit_many(frame, y, groups="shop", C=C, penalty="l1")
    models.save(tmp_path / "models.json")
    for again in load(tmp_path / "models.json"), pickle.loads(pickle.dumps(models)):
        assert again.to_frame().equals(models.to_frame())
        assert repr(again["b"]) == repr(models["b"])
        assert_array_equal(*(m.predict_proba(frame, groups="shop") for m in (again, models)))
    text = (tmp_path / "models.json").read_text().replace('"gaps_"', '"other_"')
    (tmp_path / "models.json").write_text(text)
    with pytest.raises(ValueError, match="gaps_ is missing"):
        load(tmp_path / "models.json")


def spoiled(values, index, value):
    values = np.array(values, float)
    values[index] = value
    return values


X5, Y5 = stacked()
KEYS = np.arange(80) % 2


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"X": spoiled(X5, (3, 7, 2), np.nan)}, "model 3: X contains NaN in row 7, column 2"),
        ({"y": spoiled(Y5, (2, 9), np.nan)}, "model 2: y contains NaN.* row 9"),
        ({"sample_weight": spoiled(Y5, (4, 1), -1)}, "model 4: sample_weight.* row 1"),
        ({"sample_weight": spoiled(Y5, 1, 1e200)}, "model 1: The largest sample_weight"),
        ({"X": [X5[0], X5[1, :9]]}, "no stack"),
        ({"offset": spoiled(Y5, (1, 5), np.inf)}, "model 1: offset.* row 5"),
        ({"y": Y5.T}, r"Pass y\.T"),
        ({"y": Y5[:3]}, "X has 5, y has 3"),
        ({"C": [1, 2, 3, 4, -5]}, "C must be positive"),
        ({"groups": KEYS}, "With groups, X must have no axis"),
        ({"X": X5[0], "y": Y5[0], "groups": spoiled(KEYS, 6, np.nan)}, "missing key in row 6"),
        (
            {"X": spoiled(X5[0], (7, 2), np.nan), "y": Y5[0], "groups": KEYS},
            "group 1: X contains NaN in row 7, column 2",
        ),
        ({"lr": 0.1}, "gradient descent"),
    ],
)
def test_bad_input_is_named(change, message, either_way):
    with pytest.raises(ValueError, match=message):
        fit_many(**{"X": X5, "y": Y5} | change)


def test_a_new_key_is_refused():
    models = fit_many(X5[0], Y5[0], groups=KEYS + 10)
    with pytest.raises(ValueError, match="key 12 in row 1"):
        models.predict(X5[0, :2], groups=[10, 12])
    with pytest.raises(ValueError, match="fitted by groups"):
        models.predict(X5[0])
    with pytest.raises(IndexError, match="model_for"):
        models[10]


def test_progress(capsys):
    fit_many(X5, Y5, verbose=1)
    assert "5/5" in capsys.readouterr().err


def test_a_resample_owes_nothing_to_the_rows_that_it_lacks():
    X, y = draw(300, 1)
    X, counts = np.column_stack([X, np.arange(300) < 8]), np.ones((10, 300))
    counts[4, :8] = 0
    assert fit_many(X, y, sample_weight=counts, C=np.inf).coefs[4, 0, 1] == 0


def test_a_group_without_the_reference_level_keeps_its_other_errors(either_way):
    X, y = draw(600, 1)
    frame = pd.DataFrame({"x": X[:, 0], "job": [*"uvw"] * 100 + [*"vw"] * 150})
    models = fit_many(frame, y, groups=np.arange(600) // 300, C=np.inf)
    single = LogisticRegression(C=np.inf).fit(frame[300:], y[300:]).summary(frame[300:], y[300:])
    assert_allclose(models.std_errs[1, 0], [single.std_err[1], np.nan, np.nan], rtol=1e-5)


def test_a_group_with_no_weight_has_a_status(either_way):
    with pytest.warns(ConvergenceWarning, match="no weight"):
        models = fit_many(X5[0], Y5[0], groups=KEYS, sample_weight=KEYS, class_weight="balanced")
    assert models.status.tolist() == ["no weight", "converged"]


def test_an_index_that_is_also_another_models_key_is_refused():
    models = fit_many([[1], [2], [1], [2]], [0, 1, 1, 0], groups=[1, 1, 2, 2])
    with pytest.raises(ValueError, match="both a key and a position"):
        models[1]
    assert models[0].coef_ == models.model_for(1).coef_ > 0 > models.model_for(2).coef_
    assert [each.coef_ for each in reversed(models)] == list(models.coefs[::-1])
