"""`partial_fit` against its own definition, and against one fit of all the rows."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn.metrics import log_loss
from support import draw, draw_ids

from logreg_fast import LogisticRegression, load


@pytest.fixture(params=["whole", "diagonal"])
def either_summary(request, tune):
    if request.param == "diagonal":
        tune(MOST_WHOLE_SUMMARY=0, MOST_KEPT_FACTOR=0)


def streamed(X, y, n_batches, model=None, **options):
    model = model or LogisticRegression()
    for rows in np.array_split(np.arange(len(y)), n_batches):
        model.partial_fit(getattr(X, "iloc", X)[rows], y[rows], np.unique(y), **options)
    return model


def test_the_first_call_equals_fit(n_classes, store):
    X, y = draw(n_classes=n_classes)
    model = LogisticRegression().partial_fit(store(X), y, range(n_classes))
    fitted = LogisticRegression().fit(store(X), y)
    assert_array_equal(model.coef_, fitted.coef_)
    assert model.gap_ == fitted.gap_


@pytest.mark.parametrize("decay", [1, 0.4])
@pytest.mark.parametrize("C", [0.1, 3])
def test_a_call_minimises_its_batch_plus_the_quadratic(decay, C):
    X, y = draw(300, 3)
    A, ridge = np.column_stack([X + 5, np.ones(300)]), np.array([1, 1, 1, 0])
    model = LogisticRegression(C=0.1, tol=1e-7).partial_fit(X[:200] + 5, y[:200], [0, 1])
    before = np.append(model.coef_, model.intercept_)
    model.set_params(C=C).partial_fit(X[200:] + 5, y[200:], decay=decay)
    after, p = np.append(model.coef_, model.intercept_), expit(A[:200] @ before)
    earlier = A[:200].T @ (p - y[:200] + p * (1 - p) * (A[:200] @ (after - before)))
    gradient = decay * earlier + A[200:].T @ (expit(A[200:] @ after) - y[200:]) + ridge / C * after
    assert_allclose(gradient, 0, atol=1e-4)
    assert np.isnan(model.gap_)


@pytest.mark.parametrize("start", ["fit", "partial_fit"])
@pytest.mark.parametrize("fit_intercept", [True, False])
def test_it_comes_close_to_one_fit(start, n_classes, fit_intercept, either_summary):
    X, y = draw(4000, 6, n_classes=n_classes)
    X[:, 2] += 1e9 * fit_intercept
    model = LogisticRegression(fit_intercept=fit_intercept)
    whole = LogisticRegression(fit_intercept=fit_intercept).fit(X, y)
    model.fit(X[:1000], y[:1000]) if start == "fit" else streamed(X[:1000], y[:1000], 2, model)
    streamed(X[1000:], y[1000:], 6, model)
    assert model.converged_
    assert_allclose(model.coef_, whole.coef_, atol=0.02)


@pytest.mark.parametrize("start", ["fit", "partial_fit"])
def test_many_levels(start, n_classes):
    X, y = draw_ids(30_000, 3000, n_classes)
    model = LogisticRegression().fit(X[:3000], y[:3000]) if start == "fit" else None
    model = streamed(X[3000 * bool(model) : 24_000], y[3000 * bool(model) : 24_000], 7, model)
    whole = LogisticRegression().fit(X[:24_000], y[:24_000])
    ours, best = (log_loss(y[24_000:], each.predict_proba(X[24_000:])) for each in (model, whole))
    assert ours < 1.005 * best


def test_single_rows(n_classes, either_summary):
    X, y = draw(300, 2, n_classes=n_classes)
    ours, best = streamed(X, y, 300), LogisticRegression().fit(X, y)
    assert log_loss(y, ours.predict_proba(X)) < 1.005 * log_loss(y, best.predict_proba(X))


def test_frames_bring_new_levels(n_classes, either_summary):
    X, y = draw(3000, 1, n_classes=n_classes)
    jobs = [*"mn"] * 500 + [*"amn"] * 200 + [*"zmnabcd"] * 200
    frame = pd.DataFrame({"job": jobs, "x": X[:, 0]})
    model, whole = streamed(frame, y, 6), LogisticRegression().fit(frame, y)
    assert_array_equal(model.coef_names_, whole.coef_names_)
    assert_allclose(model.predict_proba(frame), whole.predict_proba(frame), atol=0.015)
    with pytest.raises(ValueError, match="Spell them alike"):
        model.partial_fit(frame[:2].assign(job="m "), y[:2])


def test_decay_forgets():
    X, y = draw(2000, 1)
    drifting = np.where(np.arange(2000) < 1000, y, 1 - y)
    assert streamed(X, drifting, 20, decay=0.5).coef_ < -0.5
    assert abs(streamed(X, drifting, 20).coef_) < 0.2


def test_counts_and_offsets():
    X, y = draw(2000, 2)
    model, soft, offset = LogisticRegression(), 0.2 + y / 2, 3 + X[:, 0] ** 2 / 5
    for rows in np.split(np.arange(2000), 4):
        model.partial_fit(X[rows], soft[rows], trials=1, offset=offset[rows])
    whole = LogisticRegression().fit(X, soft, trials=1, offset=offset)
    assert_allclose([*model.weights, model.bias], [*whole.weights, whole.bias], atol=0.01)
    with pytest.raises(ValueError, match="fitted with an offset"):
        model.partial_fit(X, y)


@pytest.mark.parametrize("start", ["fit", "partial_fit"])
def test_a_saved_model_resumes_to_the_same_bits(start, n_classes, either_summary, tmp_path):
    X, y = draw(n_classes=n_classes)
    model = LogisticRegression().fit(X, y) if start == "fit" else streamed(X, y, 2)
    model.save(tmp_path / "model.json")
    copies = load(tmp_path / "model.json"), pickle.loads(pickle.dumps(model))
    assert len(pickle.dumps(model)) < 5000
    for each in (model, *copies):
        each.partial_fit(X[:50], y[:50])
        assert_array_equal(each.coef_, model.coef_)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"X": [[0, 1], [np.nan, 1]]}, "NaN in row 1, column 0"),
        ({"X": [[0], [1]]}, "X has 1 features"),
        ({"y": [0, 7]}, "label 7 in row 1"),
        ({"classes": [0, 1, 2]}, "not the same as on last call"),
        ({"decay": 1.5}, "decay"),
        ({"sample_weight": [0, 0]}, "zero"),
    ],
)
def test_a_failed_call_changes_nothing(change, message):
    model = streamed(*draw(100, 2), 2)
    before = pickle.dumps(model)
    with pytest.raises(ValueError, match=message):
        model.partial_fit(**{"X": [[0, 1], [1, 1]], "y": [0, 1]} | change)
    assert pickle.dumps(model) == before


@pytest.mark.parametrize(
    "options", [{"l1_ratio": 0.5}, {"C": np.inf}, {"penalty": None}, {"bounds": (0, 1)}, {"lr": 1}]
)
def test_other_penalties_are_refused(options):
    model = LogisticRegression(**options)
    assert not hasattr(model, "partial_fit")
    with pytest.raises(ValueError, match="partial_fit does not work with"):
        model.partial_fit([[0], [1]], [0, 1], [0, 1])


def test_a_model_with_no_summary_is_not_forgotten():
    X, y = draw()
    model = LogisticRegression(l1_ratio=1).fit(X, y).set_params(l1_ratio=0)
    with pytest.raises(ValueError, match="kept no summary"):
        model.partial_fit(X, y)
    with pytest.raises(ValueError, match="classes must be passed"):
        LogisticRegression().partial_fit(X, y)


def test_columns_named_by_numbers_go_by_their_names():
    X, y = draw(n_classes=3)
    counts = pd.DataFrame(np.eye(3)[y])
    models = [LogisticRegression().partial_fit(X, counts[[2, 0, 1]], trials=1) for _ in range(2)]
    models[0].partial_fit(X, counts[[2, 0, 1]], trials=1)
    models[1].partial_fit(X, counts, trials=1)
    assert_allclose(models[0].coef_, models[1].coef_)
    assert models[0].score(X, counts, trials=1) == pytest.approx(models[0].score(X, y))
    assert models[0].score(X[y > 0], counts[y > 0][[1, 2]], trials=1) == pytest.approx(
        models[0].score(X[y > 0], y[y > 0])
    )


def test_unsorted_classes_cannot_name_the_columns_of_an_array():
    X, y = draw()
    with pytest.raises(ValueError, match=r"in the order \['no', 'yes'\]"):
        LogisticRegression().partial_fit(X, np.c_[y, 1 - y], ["yes", "no"], trials=1)


@pytest.mark.usefixtures("either_summary")
def test_decay_keeps_the_intercept_of_an_absent_class_finite():
    X, y = draw(2000, 3)
    model = LogisticRegression()
    for rows in np.array_split(np.arange(len(y)), 200):
        model.partial_fit(X[rows], y[rows], [0, 1, 2], decay=0.5)
    assert np.abs(model.intercept_).max() < 10


def test_a_first_batch_of_one_row_does_not_stay_in_the_model(tmp_path):
    X, y = draw(400, 3)
    X = X + 1e6
    model = streamed(X[1:], y[1:], 4, LogisticRegression().partial_fit(X[:1], y[:1], [0, 1]))
    model.save(tmp_path / "model.json")
    assert repr(float(X[0, 0])) not in (tmp_path / "model.json").read_text()
    assert_allclose(model.coef_, LogisticRegression().fit(X, y).coef_, atol=0.1)


@pytest.mark.parametrize("start", ["fit", "partial_fit"])
def test_correlated_dense_columns_keep_their_whole_hessian(start):
    rng = np.random.default_rng(0)
    factors = rng.normal(size=(12_000, 10))
    X = factors @ rng.normal(size=(10, 520)) + 0.01 * rng.normal(size=(12_000, 520))
    y = factors[:, 0] > rng.logistic(size=len(X))
    model = LogisticRegression()
    getattr(model, start)(X[:1000], y[:1000], *([[False, True]] if start != "fit" else []))
    streamed(X[1000:8000], y[1000:8000], 7, model)
    refit = LogisticRegression().fit(X[:8000], y[:8000])
    losses = [log_loss(y[8000:], each.predict_proba(X[8000:])) for each in (model, refit)]
    assert losses[0] < 1.02 * losses[1]


def test_numpys_true_for_standardize_rules_it_out_too():
    assert not hasattr(LogisticRegression(standardize=np.True_), "partial_fit")


def test_it_follows_a_fit_that_eliminated_a_factor(tune, solvers):
    """That fit's factor is not the whole Hessian's."""
    tune(PRODUCTS=np.inf)
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {"x": rng.normal(size=8000), "id": pd.Categorical(rng.integers(99, size=8000))}
    )
    y = X["x"] + np.sin(X["id"].cat.codes.astype(float)) > rng.logistic(size=8000)
    model = LogisticRegression().fit(X[:4000], y[:4000])
    assert "SchurComplement" in solvers[-1].methods[-1]
    model.partial_fit(X[4000:], y[4000:])
    assert_allclose(
        model.predict_proba(X), LogisticRegression().fit(X, y).predict_proba(X), atol=0.06
    )
