"""Missing values, scaling and rare levels, against the same steps done by scikit-learn."""

import pickle

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.datasets import load_breast_cancer
from sklearn.impute import SimpleImputer
from sklearn.model_selection import KFold
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from support import draw, draw_raw_table

from logreg_fast import (
    FirthLogisticRegression,
    LogisticRegression,
    LogisticRegressionCV,
    MultiLabelLogisticRegression,
    fit_many,
    load,
    regularization_path,
)

TIGHT = {"tol": 1e-12}
RAW = {"missing": "indicator", "standardize": True, "min_frequency": 10} | TIGHT


def with_gaps(n_classes=2):
    X, y = draw(400, 4, n_classes=n_classes)
    X[::7, 1] = X[3::11, 3] = np.nan
    return X, y


def test_the_default_error_names_the_option():
    for X, y in with_gaps(), draw_raw_table():
        with pytest.raises(ValueError, match=r"missing=.indicator"):
            LogisticRegression().fit(X, y)


@pytest.mark.parametrize(
    "held",
    [np.array, np.asfortranarray, sparse.csr_array, sparse.csc_array, pd.DataFrame, pl.DataFrame],
)
def test_gaps_are_filled_and_flagged_as_by_an_imputer(held, n_classes):
    X, y = with_gaps(n_classes)
    given, filled = held(X), SimpleImputer(add_indicator=True).fit_transform(X)
    model = LogisticRegression(missing="indicator", **TIGHT).fit(given, y)
    expected = LogisticRegression(**TIGHT).fit(filled, y)
    assert_allclose(model.coef_, expected.coef_, atol=1e-6)
    assert_allclose(model.predict_proba(given), expected.predict_proba(filled), atol=1e-6)
    assert model.n_features_in_ == 4
    assert (
        np.isnan(sparse.csr_array(given).toarray() if sparse.issparse(given) else given).any().any()
    )


def test_values_that_are_first_missing_at_prediction():
    X, y = draw_raw_table(gaps=0)
    model = LogisticRegression(missing="indicator").fit(X, y)
    gaps = X.assign(income=np.nan, job=None)
    filled = X.assign(income=X["income"].mean(), job="never seen")
    assert_allclose(model.predict_proba(gaps), model.predict_proba(filled))


def test_infinity_is_not_missing():
    X, y = with_gaps()
    X[5, 2] = np.inf
    with pytest.raises(ValueError, match=r"row 5, column .*2"):
        LogisticRegression(missing="indicator").fit(X, y)


@pytest.mark.parametrize("l1_ratio", [0, 0.5, 1])
def test_standardize_equals_a_fit_of_scaled_columns(l1_ratio, n_classes, store):
    X, y = draw(n_classes=n_classes)
    X = X * np.geomspace(1e-3, 1e3, X.shape[1])
    weights, options = 1 + np.arange(len(y)) % 3, {"C": 0.05, "l1_ratio": l1_ratio} | TIGHT
    scaler = StandardScaler().fit(X, sample_weight=weights)
    model = LogisticRegression(standardize=True, **options).fit(store(X), y, weights)
    expected = LogisticRegression(**options).fit(scaler.transform(X), y, weights)
    assert_allclose(model.coef_ * scaler.scale_, expected.coef_, atol=1e-5)


def test_standardize_matches_glmnet():
    """glmnet(X[, 1:6], y, "binomial", alpha = 0.5, lambda = 0.02, thresh = 1e-20)."""
    X, y = load_breast_cancer(return_X_y=True)
    model = LogisticRegression(C=1 / (0.02 * len(y)), l1_ratio=0.5, standardize=True, **TIGHT)
    model.fit(X[:, :6], y)
    assert_allclose(
        [*model.intercept_, *model.coef_[0]],
        [18.8359, -0.2574965, -0.1820295, -0.03925704, -0.002400423, -47.31846, -12.15556],
        rtol=1e-5,
    )


def test_each_training_fold_has_its_own_variances():
    X, y = draw(120, 3)
    X[:40, 0] *= 30
    folds, options = list(KFold(3).split(X)), {"standardize": True} | TIGHT
    search = LogisticRegressionCV(Cs=[0.01], cv=folds, scoring="neg_log_loss", **options)
    scores = np.ravel(search.fit(X, y).scores_)
    for score, (train, test) in zip(scores, folds, strict=True):
        logs = (
            LogisticRegression(C=0.01, **options).fit(X[train], y[train]).predict_log_proba(X[test])
        )
        assert score == pytest.approx(logs[np.arange(len(test)), y[test].astype(int)].mean(), 1e-5)


@pytest.mark.parametrize("least", [10, 0.05])
def test_rare_levels_are_pooled_as_by_a_one_hot_encoder(least):
    X, y = draw_raw_table(gaps=0)
    encoder = OneHotEncoder(min_frequency=least, handle_unknown="infrequent_if_exist")
    expected = LogisticRegression(**TIGHT).fit(encoder.fit_transform(X[["job"]]), y)
    model = LogisticRegression(min_frequency=least, **TIGHT).fit(X[["job"]], y)
    assert_allclose(model.coef_, expected.coef_, atol=1e-6)
    new = pd.DataFrame({"job": ["never seen", "rare a", "staff"]})
    assert_array_equal(model.encode(new), encoder.transform(new).toarray())


@pytest.mark.parametrize("seed", range(4))
def test_a_lasso_puts_the_effect_of_two_levels_on_the_second(seed, n_classes):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"sex": rng.choice(["f", "m"], 300, p=[0.2 + seed / 5, 0.8 - seed / 5])})
    y = np.where(rng.random(300) < 0.5, X["sex"] == "m", rng.integers(n_classes, size=300))
    model = LogisticRegression(l1_ratio=1, **TIGHT).fit(X, y)
    expected = LogisticRegression(l1_ratio=1, **TIGHT).fit((X == "m").to_numpy(), y)
    assert not model.coef_[:, 0].any()
    assert_allclose(model.coef_[:, 1:], expected.coef_, atol=1e-5)


@pytest.mark.parametrize("held", [pl.from_pandas, pa.table, lambda X: dd.from_pandas(X, 3)])
def test_every_kind_of_frame_gives_one_model(held, n_classes):
    X, y = draw_raw_table(n_classes)
    X = X.drop(columns="zone")  # polars has no categories of numbers
    expected = LogisticRegression(**RAW).fit(X, y)
    whole = held(X.assign(y=y))
    if isinstance(whole, dd.DataFrame):
        model = LogisticRegression(**RAW).fit(whole.drop(columns="y"), whole["y"])
    else:
        model = LogisticRegression(**RAW).fit(held(X), y)
    assert_array_equal(model.coef_names_, expected.coef_names_)
    assert_allclose(model.predict_proba(held(X)), expected.predict_proba(X), atol=1e-6)


def test_a_dask_array_with_gaps():
    X, y = with_gaps()
    model = LogisticRegression(**RAW).fit(chunks := da.from_array(X, (90, 4)), da.from_array(y, 90))
    expected = LogisticRegression(**RAW).fit(X, y)
    assert_allclose(model.predict_proba(chunks), expected.predict_proba(X), atol=1e-6)


def test_every_entry_point_prepares_alike():
    X, y = draw_raw_table()
    expected = LogisticRegression(**RAW).fit(X, y)
    found = [
        regularization_path(X, y, Cs=[1.0], l1_ratio=0, **RAW).coefs[0],
        MultiLabelLogisticRegression(**RAW).fit(X, np.c_[y, 1 - y]).coef_[:1],
        fit_many(X, [y, y], **RAW)[1].coef_,
    ]
    for coef in found:
        assert_allclose(coef, expected.coef_, atol=1e-5)
    firth = FirthLogisticRegression(missing="indicator", min_frequency=10).fit(X, y)
    assert_allclose(firth.coef_, FirthLogisticRegression().fit(firth.encode(X), y).coef_, 1e-5)


def test_a_saved_model_prepares_as_it_did(tmp_path):
    for X, y in draw_raw_table(3), with_gaps():
        model = LogisticRegression(**RAW).fit(X, y)
        model.save(tmp_path / "model.json")
        for copy in load(tmp_path / "model.json"), pickle.loads(pickle.dumps(model)):
            assert_array_equal(copy.predict_proba(X), model.predict_proba(X))
            assert_array_equal(copy.contributions(X), model.contributions(X))


@pytest.mark.parametrize(
    "option", [{"missing": "mean"}, {"standardize": "yes"}, {"min_frequency": 2.5}]
)
def test_bad_options_are_named(option):
    with pytest.raises(ValueError, match=next(iter(option))):
        LogisticRegression(**option).fit(*draw())


@pytest.mark.parametrize("held", [np.array, sparse.csr_array, pd.DataFrame])
@pytest.mark.parametrize("value", [0.1, 1 / 3, 2019.7])
def test_a_constant_column_with_gaps_stays_constant(held, value):
    X, y = with_gaps()
    X[:, 1] = X[:, 1] * 0 + value
    model = LogisticRegression(**RAW).fit(held(X), y)
    assert abs(model.coef_[0, 1]) < 1e-4
