"""LogisticRegressionCV, against scikit-learn's and against loops of single fits."""

import pickle
import signal
import sys
import threading
import tracemalloc

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import linear_model, metrics
from sklearn.model_selection import GroupKFold, KFold
from sklearn.pipeline import make_pipeline
from support import draw, run_python

from logreg_fast import (
    ConvergenceWarning,
    LogisticRegression,
    LogisticRegressionCV,
    SeparationWarning,
    load,
)

CS = [1.0, 0.01, 0.1]


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"refit": False},
        {"fit_intercept": False},
        {"scoring": None},
        {"scoring": "balanced_accuracy"},
        {"scoring": metrics.make_scorer(metrics.matthews_corrcoef)},
    ],
    ids=str,
)
@pytest.mark.filterwarnings("ignore:.*was deprecated:FutureWarning")  # by scikit-learn
def test_agrees_with_scikit_learn(settings, n_classes):
    X, y = draw(150, n_classes=n_classes)
    y, weights = np.array(["b", "c", "a"])[y], np.random.default_rng(0).uniform(0.1, 3, len(y))
    settings = {"Cs": CS, "cv": 3, "l1_ratios": (0,), "scoring": "neg_log_loss"} | settings
    settings |= {"use_legacy_attributes": False, "solver": "newton-cholesky", "tol": 1e-10}
    ours = LogisticRegressionCV(**settings | {"tol": 1e-7}).fit(X, y, weights)
    theirs = linear_model.LogisticRegressionCV(**settings).fit(X, y, weights)
    for name in "Cs_", "C_", "l1_ratio_", "scores_", "coefs_paths_", "coef_", "intercept_":
        assert np.shape(getattr(ours, name)) == np.shape(getattr(theirs, name))
        assert_allclose(getattr(ours, name), getattr(theirs, name), atol=1e-5, err_msg=name)
    assert ours.n_iter_.shape == theirs.n_iter_.shape
    expected = theirs.score(X, y, sample_weight=weights)
    assert ours.score(X, y, weights) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("refit", [True, False])
@pytest.mark.parametrize("grid", [{}, {"alphas": 4}, {"alphas": [49, 3, 0.7, 0]}], ids=str)
def test_alphas_agree_with_scikit_learn(grid, refit):
    X, y = draw(150)
    settings = {"cv": 3, "scoring": "neg_log_loss", "solver": "newton-cholesky", "tol": 1e-10}
    theirs = linear_model.LogisticRegressionCV(refit=refit, **grid, **settings).fit(X, y)
    ours = LogisticRegressionCV(**theirs.get_params() | {"tol": 1e-7}).fit(X, y)
    for name in "alphas_", "alpha_", "scores_", "coef_":
        assert_allclose(getattr(ours, name), getattr(theirs, name), atol=1e-5, err_msg=name)


def test_alphas_are_the_inverses_of_Cs():
    X, y = draw(150)
    by_alphas = LogisticRegressionCV(alphas=[1e4, 49, 1e3]).fit(X, y)
    by_Cs = LogisticRegressionCV(Cs=[1e-4, 1 / 49, 1e-3], alphas=10).fit(X, y)
    assert_array_equal(by_alphas.scores_, by_Cs.scores_)
    assert (by_alphas.alphas_.tolist(), by_alphas.alpha_) == ([1e4, 49, 1e3], 49)
    assert_allclose([*by_Cs.alphas_, by_Cs.alpha_], [1e4, 49, 1e3, 49])
    assert_allclose(LogisticRegressionCV(alphas=3).fit(X, y).alphas_, [1e4, 1, 1e-4])
    unpenalised = LogisticRegressionCV(alphas=[0]).fit(X, y)
    assert (unpenalised.C_, unpenalised.alpha_) == (np.inf, 0)
    assert not hasattr(LogisticRegressionCV(), "alphas_")


def test_the_default_arguments_of_scikit_learn_carry_over():
    X, y = draw(150)
    ours = LogisticRegressionCV(**linear_model.LogisticRegressionCV().get_params()).fit(X, y)
    assert_array_equal(ours.scores_, LogisticRegressionCV(Cs=10).fit(X, y).scores_)


@pytest.mark.parametrize("routing", [False, True])
def test_a_scorer_may_decline_weights(routing):
    X, y = draw(150)
    weights, folds = 1 + 9 * y * (X[:, 1] > 0), list(KFold(3).split(X))
    fits = [(LogisticRegression().fit(X[a], y[a], weights[a]), b) for a, b in folds]
    expected = [np.mean(model.predict(X[rows]) == y[rows]) for model, rows in fits]
    with sklearn.config_context(enable_metadata_routing=True):
        by_request = metrics.get_scorer("accuracy").set_score_request(sample_weight=False)
    by_signature = metrics.make_scorer(lambda y, predicted: np.mean(y == predicted))
    for scoring in by_request, by_signature, lambda model, X, y: model.score(X, y):
        with sklearn.config_context(enable_metadata_routing=routing):
            search = LogisticRegressionCV(Cs=[1], cv=folds, scoring=scoring).fit(X, y, weights)
            assert_allclose(search.scores_.ravel(), expected)
            assert search.score(X, y, weights) == np.mean(search.predict(X) == y)


def test_named_scorers_take_the_second_class_as_positive():
    X, y = draw(150)
    text = np.array(["no", "yes"])[y]
    model = LogisticRegressionCV(Cs=CS, scoring="f1").fit(X, text)
    assert model.score(X, text) == metrics.f1_score(text, model.predict(X), pos_label="yes")
    with pytest.raises(ValueError, match=r"the label \d in row 0"):
        model.score(X, y)


def log_likelihood(model, X, y, sample_weight=None, offset=None):
    probabilities = model.predict_proba(X, offset=offset)
    return -metrics.log_loss(y, probabilities, sample_weight=sample_weight, labels=model.classes_)


@pytest.mark.parametrize("scoring", ["auto", log_likelihood])
@pytest.mark.parametrize("layout", [np.asarray, sparse.coo_matrix, pd.DataFrame])
def test_equals_a_loop_of_fits_on_unsorted_and_repeated_rows(layout, scoring, n_classes):
    X, y = draw(120, n_classes=n_classes)
    rng = np.random.default_rng(1)
    X, weights = X + 3, rng.uniform(0, 2, 120)
    offset = 1 + rng.normal(size=120 if n_classes == 2 else (120, 3))
    pairs = [(rng.integers(120, size=150), rng.integers(120, size=50)) for _ in range(2)]
    common = {"penalty_factor": {1: 0, 2: 3}, "bounds": {0: (None, 0.2)}, "tol": 1e-7}
    ratios = [0, 0.8]
    model = LogisticRegressionCV(Cs=CS, l1_ratios=ratios, cv=pairs, scoring=scoring, **common)
    model.fit(layout(X), y, weights, offset=offset)

    def fit(C, ratio, rows):
        single = LogisticRegression(C=C, l1_ratio=ratio, **common)
        return single.fit(X[rows], y[rows], weights[rows], offset=offset[rows])

    for fold, ratio, point in np.ndindex(model.scores_.shape):
        single, rows = fit(CS[point], ratios[ratio], pairs[fold][0]), pairs[fold][1]
        expected = log_likelihood(single, X[rows], y[rows], weights[rows], offset[rows])
        assert model.scores_[fold, ratio, point] == pytest.approx(expected, abs=1e-6)
    ratio, point = np.unravel_index(model.scores_.mean(axis=0).argmax(), (2, 3))
    assert (model.l1_ratio_, model.C_) == (ratios[ratio], CS[point])
    expected = fit(model.C_, model.l1_ratio_, slice(None)).predict_proba(X, offset=offset)
    assert_allclose(model.predict_proba(layout(X), offset=offset), expected, atol=1e-5)


@pytest.mark.parametrize("refit", [True, False])
def test_one_standard_error(refit):
    X, y = draw(200)
    Cs = np.geomspace(10, 1e-3, 15)
    model = LogisticRegressionCV(Cs=Cs, one_standard_error=True, refit=refit).fit(X, y)
    scores = model.scores_[:, 0]
    means, best = scores.mean(axis=0), scores.mean(axis=0).argmax()
    assert Cs[means >= means[best] - scores[:, best].std(ddof=1) / 5**0.5].min() == model.C_
    assert Cs[-1] < model.C_ < Cs[best]


def test_defaults_need_neither_scikit_learn_nor_matplotlib():
    script = """
import sys, logreg_fast
X, y = [[0], [1], [2], [3]] * 5, [0, 0, 1, 1] * 5
model = logreg_fast.LogisticRegressionCV().fit(X, y)
loaded = {"sklearn", "matplotlib"} & sys.modules.keys()
print(model.score(X, y), loaded)
"""
    assert run_python("-c", script).stdout.split() == ["1.0", "set()"]


def test_check_estimator():
    script = """
from sklearn.utils.estimator_checks import check_estimator
from logreg_fast import LogisticRegressionCV
print(*(check["status"] for check in check_estimator(LogisticRegressionCV(Cs=[0.1, 10], cv=3))))
"""
    statuses = run_python("-c", script, SCIPY_ARRAY_API="1").stdout.split()
    assert len(statuses) > 50
    assert set(statuses) == {"passed"}


def test_groups_reach_the_splitter_directly_and_by_routing():
    X, y = draw(120)
    groups, weights = np.arange(120) % 7, np.linspace(0.1, 2, 120)
    pairs = list(GroupKFold(3).split(X, y, groups))
    expected = LogisticRegressionCV(Cs=CS, cv=pairs, scoring="roc_auc").fit(X, y, weights).scores_
    model = LogisticRegressionCV(Cs=CS, cv=GroupKFold(3), scoring="roc_auc")
    assert_array_equal(model.fit(X, y, weights, groups=groups).scores_, expected)
    model.fit(X, y, groups=groups)
    with sklearn.config_context(enable_metadata_routing=True):
        pipeline = make_pipeline(model.set_fit_request(sample_weight=True))
        pipeline.fit(X, y, sample_weight=weights, groups=groups)
    assert_array_equal(model.scores_, expected)


@pytest.mark.parametrize(
    ("settings", "arguments", "message"),
    [
        ({"cv": 1}, {}, "cv must be a whole number, 2 or more"),
        ({"cv": 61}, {}, "only 60 rows"),
        ({"cv": "five"}, {}, "a splitter or index pairs"),
        ({"cv": []}, {}, "no folds"),
        ({"cv": [([0, 1], [60])]}, {}, "Fold 0 .* out of bounds"),
        ({"cv": [([0, 1], [])]}, {}, "Fold 0 .* empty"),
        ({"cv": [([0.5, 1], [2])]}, {}, "Fold 0 .* integer"),
        ({}, {"groups": np.arange(60)}, "groups needs a splitter"),
        ({"cv": KFold(3)}, {"sample_weight": np.arange(60) < 40}, "fold 2 holds out"),
        ({"cv": [([0, 1], [2])]}, {"sample_weight": np.arange(60) > 1}, "fold 0 trains on"),
        ({"cv": KFold(3)}, {"y": np.arange(60) // 20}, "sorted by class"),
        ({"alphas": [2]}, {}, "Give only one"),
        ({"Cs": 10, "alphas": [1, -1]}, {}, "alphas must be finite and not negative"),
        ({"Cs": 10, "alphas": "many"}, {}, "alphas must be a whole number"),
        ({"verbose": "banana"}, {}, "verbose must be"),
        ({"dual": "banana"}, {}, "dual must be"),
        ({"intercept_scaling": 0}, {}, "intercept_scaling must be"),
        ({"random_state": "banana"}, {}, "random_state must be"),
        ({"use_legacy_attributes": "banana"}, {}, "must be False"),
        ({"Cs": [1, np.nan]}, {}, "Cs must be positive"),
        ({"Cs": []}, {}, "Cs must be"),
        ({"l1_ratios": [2]}, {}, "between 0 and 1"),
        ({"l1_ratios": 0.5}, {}, "must be a list"),
        ({"scoring": "best"}, {}, "not a valid scoring"),
        ({"scoring": 3}, {}, "scoring must be"),
        ({"scoring": lambda *_: np.nan}, {}, "NaN for fold 0"),
        ({"solver": "gd"}, {}, "solver='gd'"),
        ({"use_legacy_attributes": True}, {}, "must be False"),
        ({}, {"X": np.where(np.eye(60, 5, -7), np.nan, 1)}, "row 7"),
    ],
)
def test_bad_input_leaves_the_model_as_it_was(settings, arguments, message):
    X, y = draw(60)
    model = LogisticRegressionCV(Cs=[1]).fit(X, y)
    coef = model.coef_
    with pytest.raises(ValueError, match=message):
        model.set_params(**settings).fit(**{"X": X, "y": y} | arguments)
    assert model.coef_ is coef


@pytest.mark.parametrize("refit", [True, False])
def test_one_warning_speaks_for_all_fits(refit):
    with pytest.warns(ConvergenceWarning, match="Raise max_iter") as caught:
        model = LogisticRegressionCV(max_iter=1, tol=1e-7, refit=refit).fit(*draw())
    assert [warning.filename for warning in caught] == [__file__]
    assert not model.converged_


def test_no_penalty_is_a_candidate():
    X, y = draw()
    model = LogisticRegressionCV(Cs=[np.inf, 1e-4], l1_ratios=[0, 1]).fit(X, y)
    assert_allclose(model.coef_, LogisticRegression(C=np.inf).fit(X, y).coef_, atol=1e-4)
    with pytest.warns(SeparationWarning) as caught:
        model.fit(X, X[:, 0] > 0)
    assert len(caught) == 1


@pytest.mark.parametrize("l1_ratio", [0, 1])
def test_same_bits_on_any_number_of_threads(l1_ratio):
    X, y = draw(30_000, 30)
    first, *others = (
        LogisticRegressionCV(Cs=CS, l1_ratios=[l1_ratio], cv=3, n_jobs=n_jobs).fit(X, y)
        for n_jobs in (1, 2, 7)
    )
    for other in others:
        for name in "scores_", "coefs_paths_", "coef_":
            assert_array_equal(getattr(other, name), getattr(first, name))


@pytest.mark.skipif(sys.platform == "win32", reason="needs pthread_kill")
def test_ctrl_c_stops_the_other_threads_folds():
    X, y = draw(20_000, 10)
    calls, is_interrupted = [], threading.Event()

    def interrupt(model, X, y):
        if threading.current_thread() is not threading.main_thread():
            calls.append(model)
            if len(calls) == 1:
                signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
                is_interrupted.wait(1)
        return 0

    model = LogisticRegressionCV(Cs=200, scoring=interrupt, n_jobs=2)
    with pytest.raises(KeyboardInterrupt):
        model.fit(X, y)
    is_interrupted.set()
    LogisticRegressionCV(Cs=30, n_jobs=2).fit(X, y)  # gives a fold that ran on the time to show it
    assert len(calls) == 1
    assert not hasattr(model, "coef_")


def peak_bytes(model, X, y):
    tracemalloc.start()
    try:
        model.fit(X, y)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_folds_do_not_copy_X():
    X, y = draw(20_000, 100)
    assert peak_bytes(LogisticRegressionCV(Cs=CS, n_jobs=2), X, y) < X.nbytes / 2


def test_sparse_paths_stay_small_until_read():
    X, y = draw(100)
    X = sparse.hstack([sparse.csr_matrix(X), sparse.csr_matrix((100, 50_000))])
    model = LogisticRegressionCV(Cs=CS, l1_ratios=[1], cv=3).fit(X, y)
    assert len(pickle.dumps(model)) < 2.1 * model.coef_.nbytes  # with the columns' means
    assert model.coefs_paths_.shape == (3, 1, 3, 1, 50_006)
    assert model.fit(X.tocsr()[:, :5], y).coefs_paths_.shape == (3, 1, 3, 1, 6)


def test_a_model_of_a_frame_is_saved_whole(tmp_path):
    X, y = draw(90)
    frame = pd.DataFrame({"size": X[:, 0], "town": np.where(X[:, 1] > 0, "Ayr", "Ely")})
    model = LogisticRegressionCV(Cs=CS, l1_ratios=[0, 1], cv=KFold(3), unseen_levels="zero")
    model.fit(frame, y).save(tmp_path / "model.json")
    new = frame.assign(town="Rye")
    for copy in load(tmp_path / "model.json"), pickle.loads(pickle.dumps(model)):
        assert_array_equal(copy.predict_proba(new), model.predict_proba(new))
        for name in "C_", "l1_ratio_", "scores_", "coefs_paths_", "coef_names_":
            assert_array_equal(getattr(copy, name), getattr(model, name))


def test_verbose_counts_the_fits(capsys):
    LogisticRegressionCV(Cs=CS, verbose=1).fit(*draw())
    assert "15/15" in capsys.readouterr().err


def test_an_unpenalised_categorical_column_has_a_reference_as_in_a_single_fit():
    X, y = draw(n_columns=1)
    X = pd.DataFrame({"dose": X[:, 0], "site": np.resize(["a", "b", "c"], len(y))})
    search = LogisticRegressionCV(Cs=CS, penalty_factor={"site": 0}, tol=1e-8).fit(X, y)
    single = LogisticRegression(C=search.C_, penalty_factor={"site": 0}, tol=1e-8).fit(X, y)
    assert list(search.coef_names_) == ["dose", "site[b]", "site[c]"]
    assert_allclose(search.coef_, single.coef_, atol=1e-7)


def test_a_scoring_function_gets_the_rows_of_a_record_batch_as_a_frame():
    X, y = draw(n_columns=1)
    X = pa.record_batch({"dose": X[:, 0], "site": np.resize(["a", "b", "c"], len(y))})
    by_function = LogisticRegressionCV(Cs=CS, scoring=LogisticRegression.score).fit(X, y)
    by_name = LogisticRegressionCV(Cs=CS, scoring="accuracy").fit(X, y)
    assert_allclose(by_function.scores_, by_name.scores_)
