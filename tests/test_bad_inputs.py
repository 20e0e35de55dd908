"""Bad input gets an error that says what is wrong and where, and it damages nothing."""

import pickle
import tracemalloc
from decimal import Decimal
from fractions import Fraction
from itertools import count
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from support import draw

from logreg_fast import (
    ConvergenceWarning,
    LogisticRegression,
    NotFittedError,
    compute_cost_function,
    compute_gradient,
    initialize_parameter,
    make_predictions,
    sigmoid,
    train_logistic_regression,
)

X, y = draw(30, 3)
ONES = np.ones(30)


def put(array, index, value, dtype=float):
    changed = array.astype(dtype)
    changed[index] = value
    return changed


class Dataset:
    """Rows on demand, as in PyTorch and Hugging Face."""

    def __len__(self):
        return 10**9

    def __getitem__(self, index):
        raise AssertionError("The dataset was read.")


MASKED = np.ma.masked_equal(put(X, (7, 2), -999), -999)
BAD_FEATURES = {
    "NaN in row 7, column 2": put(X, (7, 2), np.nan),
    "NaN in row 29, column 0": put(X, (29, 0), None, object),
    "infinity in row 0, column 1": put(X, (0, 1), -np.inf, np.float32),
    "infinity in row 0, column 2": put(X, np.s_[:, 2], np.inf),
    "masked .* row 7, column 2": MASKED,
    "1 masked .* row 7, column 2": list(MASKED),
    "has 'n/a' in row 4, column 1": put(X, (4, 1), "n/a", object),
    r"has '\?' in row 4, column 1": put(X, (4, 1), "?", str),
    "Row 29 of X has 2 values, but row 0 has 3": [*X[:29].tolist(), [1, 2]],
    "Row 29 of X is None, but row 0 has 3 values": [*X[:29].tolist(), None],
    r"has \[1\] in row 29, column 2": [*X[:29].tolist(), [1, 2, [1]]],
    "NaT.* in row 29, column 1": [*X[:29].tolist(), [0.5, np.datetime64("NaT", "D"), 2]],
    "timedelta64.* in row 29, column 2": [[1, 2, 3]] * 29 + [[1, 2, np.timedelta64(3, "s")]],
    "datetime64.* in row 29, column 0": [*X[:29], np.zeros(3, "datetime64[ns]")],
    "datetime64.* in row 3, column 1": put(X, (3, 1), np.datetime64(5, "ns"), object),
    "1j.* in row 3, column 1": put(X, (3, 1), np.complex64(1j), object),
    "has {} in row 3, column 1": put(X, (3, 1), {}, object),
    r"in row 0. For dicts, make a data frame|has dicts, but": [{"a": 1.0}] * 30,
    r"as its value. For dicts, make a data frame|has dicts, but": {"a": X[:, 0].tolist()},
    "in row 0. A set has no order": [{1, 2, 3}] * 30,
    "sparse matrix in row 0.*vstack": [sparse.csr_matrix(row) for row in X],
    "Complex": X + 1j,
    "dtype datetime64": np.zeros((30, 3), "datetime64[s]"),
    r"shape \(30,\). Reshape": X[:, 0],
    r"shape \(30, 3, 1\)": X[..., None],
    "0 sample": X[:0],
    "0 feature": X[:, :0],
    "path or text 'rows.csv'.* data frame. Read the file": "rows.csv",
    "path or text .*rows.npy.* Read the file": Path("rows.npy"),
    r"iterator \(generator\).* list\(X\)": (X[0] for _ in count()),
    r"iterator \(map\)": map(list, X),
    "type Dataset, but must be an array.* load the feature columns": Dataset(),
    "type NoneType, but must be an array": None,
}
BAD_LABELS = {
    "y is None": None,
    "30 rows, 29 labels": y[1:],
    r"shape \(30, 2\)": np.eye(2)[y],
    "only one class, 'a'": ["a"] * 30,
    "missing label in row 3": put(y, 3, np.nan),
    "missing label in row 4": put(y, 4, None, object),
    "missing label in row 5": np.ma.array(y, mask=np.arange(30) == 5),
    "missing label in row 29": ["a", "b"] * 14 + ["a", np.nan],
    "continuous. y has 30 distinct": X[:, 0],
    "continuous. y has 2 distinct values, such as 0.1 in row 0": [0.1, 0.15] * 15,
    "continuous.* 0.5 in row 1": np.array([0, 0.5] * 15, np.float32),
    "continuous.* 0.5 in row 29": pd.Categorical([0, 1] * 14 + [1, 0.5]),
    "continuous.* 9.99 in row 1": [Decimal(5), Decimal("9.99")] * 15,
    "continuous.* 1/3 in row 2": [0, 1, Fraction(1, 3)] * 10,
    "1d array of class labels, but is 'outcome'": "outcome",
    "cannot be put in order: int, str": [0, "a"] * 15,
    r"tuple \(0, 'a'\) in row 0": np.fromiter(((int(label > 1), "a") for label in y), object),
    "cannot be put in order: int, tuple": np.fromiter([0, (1, 2)] * 15, object),
    r"list \[1\] in row 1": [0, [1]] * 15,
    "Complex": y + 1j,
}
BAD_WEIGHTS = {
    "negative, but has -1e-09 in row 8": put(ONES, 8, -1e-9),
    "finite.* nan in row 29": put(ONES, 29, np.nan),
    "finite.* inf in row 0": put(ONES, 0, np.inf),
    "zero for every row": 0 * ONES,
    "positive weight have only one class, 1": y,
    r"each of 30 rows, but has shape \(29,\)": ONES[1:],
    r"largest sample_weight is 1e\+300": 1e300 * ONES,
}
BAD_SETTINGS = {
    "C": [0, -1, np.nan, "1", True],
    "tol": [-1, np.nan, np.inf, None],
    "max_iter": [-1, 2.5, None],
    "lr": [0, -0.1, np.inf, "fast"],
    "n_iters": [-1, 0.5],
    "n_jobs": [0, 1.5],
    "fit_intercept": ["no", None],
    "solver": ["magic"],
}


@pytest.fixture(params=["auto", "gd"])
def model(request):
    """A fitted model, which must come out of the test as it went in."""
    model = LogisticRegression(solver=request.param).fit(X, y)
    before = pickle.dumps(model)
    yield model
    assert pickle.dumps(model) == before


@pytest.mark.parametrize("message", BAD_FEATURES)
def test_bad_features(model, message):
    bad = BAD_FEATURES[message]
    predictions = [
        lambda: model.predict(bad),
        lambda: model.predict_proba(bad),
        lambda: model.predict_log_proba(bad),
        lambda: model.decision_function(bad),
    ]
    for call in [
        lambda: model.fit(bad, y),
        *predictions * (message != "0 sample"),  # an empty batch has an empty prediction
        lambda: make_predictions(bad, [0, 0, 0], 0),
        lambda: compute_gradient(bad, y, y),
        lambda: train_logistic_regression(bad, y, 5, 0.1),
    ]:
        with pytest.raises(ValueError, match=message):
            call()


@pytest.mark.parametrize("message", BAD_LABELS)
def test_bad_labels(model, message):
    with pytest.raises(ValueError, match=message):
        model.fit(X, BAD_LABELS[message])


@pytest.mark.parametrize("message", BAD_WEIGHTS)
def test_bad_weights(model, message):
    with pytest.raises(ValueError, match=message):
        model.fit(X, y, BAD_WEIGHTS[message])


@pytest.mark.parametrize("name", BAD_SETTINGS)
def test_bad_settings(name):
    for value in BAD_SETTINGS[name]:
        with pytest.raises(ValueError, match=f"^{name} must .* not {value!r}"):
            LogisticRegression(**{name: value}).fit(X, y)


def test_nan_is_found_in_rows_that_sampling_skips(model, store):
    tall, labels = draw(100_000, 3)
    tall[99_999, 1] = np.nan
    with pytest.raises(ValueError, match="NaN in row 99999, column 1"):
        model.fit(store(tall), labels)
    with pytest.raises(ValueError, match="NaN in row 99999, column 1"):
        model.predict(store(tall))


def test_a_column_whose_squares_overflow_is_named():
    with pytest.raises(ValueError, match="column 1, which is too large"):
        LogisticRegression().fit(X * [1, 1e200, 1], y)


def test_a_column_whose_squares_underflow_is_named():
    with pytest.raises(ValueError, match=r"Column 1 .* too small"):
        LogisticRegression(C=np.inf).fit(X * [1, 1e-200, 1], y)


def test_descent_that_overflows_blames_the_rate():
    with pytest.raises(ValueError, match="lr is far too large"):
        LogisticRegression(lr=1, C=1e-6).fit(X, y)


def test_a_warning_raised_as_an_error_leaves_the_model_alone():
    model = LogisticRegression().fit(X, y)
    model.max_iter = 0
    before = pickle.dumps(model)
    with pytest.raises(ConvergenceWarning):
        model.fit(X[:, :2], y + 5)
    assert pickle.dumps(model) == before


def test_predicting_needs_the_same_columns(model):
    with pytest.raises(ValueError, match=r"X has 2 features, but .* expecting 3"):
        model.predict(X[:, :2])


@pytest.mark.parametrize("kind", [str, bytes])
def test_scoring_text_against_numbers_is_refused(model, kind):
    with pytest.raises(ValueError, match="one is text and the other is not"):
        model.score(X, y.astype(kind))


@pytest.mark.parametrize("stranger", [2, -1, 0.5, 10**12])
def test_scoring_a_label_of_no_class_is_refused(model, stranger):
    with pytest.raises(ValueError, match=rf"label {stranger} in row 7, .* classes are \[0, 1\]"):
        model.score(X, put(y, 7, stranger, type(stranger)))


def prices(n_rows):
    return 100 * np.random.default_rng(0).lognormal(7.5, 0.4, n_rows).astype(int)


@pytest.mark.parametrize(
    "labels",
    [
        np.arange(100_000),
        np.arange(100_000) // 2,
        np.arange(2000.0),
        pd.Series(np.arange(5000)).map("user{}".format),
        pd.Categorical(np.arange(50_000)),
        prices(300),
        prices(5000),
        prices(1000).astype(float),
        prices(20_000).round(-3),
        prices(3000) // 100,
    ],
)
def test_ids_and_prices_are_refused_before_any_allocation(labels):
    column = np.zeros((len(labels), 1))
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match=f"y has {len(set(labels)):,} classes"):
            LogisticRegression().fit(column, labels)
        assert tracemalloc.get_traced_memory()[1] < 100_000 + 300 * len(labels)
    finally:
        tracemalloc.stop()


def test_ids_are_counted_over_all_partitions():
    da = pytest.importorskip("dask.array")
    column = da.zeros((2400, 1), chunks=600)
    with pytest.raises(ValueError, match="2,400 classes, and 2,400 of them have only one row"):
        LogisticRegression().fit(column, np.arange(2400))
    column = da.zeros((160_000, 1), chunks=40_000)
    for weights in None, np.ones(160_000):
        with pytest.raises(ValueError, match=r"classes for 40,000 rows.* at most 2,000,000,000"):
            LogisticRegression().fit(column, np.arange(160_000) // 2, weights)


@pytest.mark.parametrize(
    "labels",
    [
        np.arange(3),
        np.arange(4000) // 2,
        np.random.default_rng(0).integers(1000, size=800),
        np.append(np.arange(5000, 5200), [5000] * 200),
        np.arange(400) // 2 * 1000,
        pd.Categorical(np.arange(150) * 1000),
    ],
)
def test_few_rows_for_each_class_are_no_ids(labels):
    model = LogisticRegression().fit(np.zeros((len(labels), 1)), labels)
    shares = np.unique(labels, return_counts=True)[1] / len(labels)
    assert np.allclose(model.predict_proba([[0]]), shares, rtol=1e-2)


@pytest.mark.parametrize("labels", [np.arange(1, 892), [f"user{i}" for i in range(100)]])
def test_ids_that_could_be_one_shot_classes_get_a_warning(labels):
    with pytest.warns(UserWarning, match=f"y has {len(labels)} classes.* a column of ids"):
        model = LogisticRegression().fit(np.zeros((len(labels), 1)), labels)
    assert np.allclose(model.predict_proba([[0]]), 1 / len(labels))


def test_an_unfitted_model_says_so():
    with pytest.raises(NotFittedError, match="Call fit first"):
        LogisticRegression().predict(X)
    assert not hasattr(LogisticRegression(), "weights")


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("coef_", np.zeros(3), r"coef_ has shape \(3,\)"),
        ("intercept_", np.zeros(0), r"intercept_ \(0,\)"),
        ("coef_", [[0, np.nan, 0]], "coef_ must be finite"),
    ],
)
def test_bad_coefficients_set_by_hand(name, value, message):
    model = LogisticRegression().fit(X, y)
    setattr(model, name, value)
    with pytest.raises(ValueError, match=message):
        model.predict(X)


@pytest.mark.parametrize(
    ("function", "arguments", "message"),
    [
        (sigmoid, [["1", "one"]], "z has 'one' in row 1"),
        (initialize_parameter, [-1], "k must be a whole number"),
        (initialize_parameter, [2, "seed"], "random_state must be"),
        (make_predictions, [X, [1, 2], 0], "3 columns, but a has 2"),
        (make_predictions, [X, [1, 2, 3], [0, 0]], "b must be one number"),
        (compute_cost_function, [[], []], "y_pred is empty"),
        (compute_cost_function, [[0.5, 1.5], [0, 1]], "between 0 and 1, but has 1.5 in row 1"),
        (compute_cost_function, [[0.5, 0.5], [1]], "y_true must be one number for each of 2"),
        (compute_gradient, [X, y, y[1:]], "y_pred must be one number for each of 30"),
        (train_logistic_regression, [X, 2 * y - 1, 5, 0.1], "only 0 and 1, but has -1.0 in row 0"),
        (train_logistic_regression, [X, y, -5, 0.1], "num_iteration must be"),
        (train_logistic_regression, [X, y, 5, 0], "learning_rate must be"),
    ],
)
def test_bad_arguments_to_the_functions(function, arguments, message):
    with pytest.raises(ValueError, match=message):
        function(*arguments)


@pytest.mark.parametrize("entry", [1, 1.0, True, np.float32(1), "1"])
def test_lists_may_hold_any_kind_of_number(entry):
    X = [[0.5, 2], [entry, -3.0], [2**60, 0]]
    expected = make_predictions(np.array([[0.5, 2], [1, -3], [2.0**60, 0]]), [1e-18, 1], 0)
    assert make_predictions(X, [1e-18, 1], 0) == expected.tolist()
