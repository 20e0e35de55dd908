"""`MultiLabelLogisticRegression` against `OneVsRestClassifier` and single fits."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.multiclass import OneVsRestClassifier
from sklearn.utils.estimator_checks import check_estimator
from support import draw, draw_text

from logreg_fast import ConvergenceWarning, LogisticRegression, MultiLabelLogisticRegression, load
from logreg_fast._many.fitting import Fitter


def labelled(n_labels=4):
    X, _ = draw(200, 5)
    rng = np.random.default_rng(1)
    return X, (X @ rng.standard_normal((5, n_labels)) > rng.logistic(size=(200, n_labels))) * 1


@pytest.mark.filterwarnings("ignore")
def test_scikit_learns_checks():
    results = check_estimator(MultiLabelLogisticRegression(), on_fail=None)
    assert [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"] == []


@pytest.mark.parametrize("targets", ["matrix", "sparse", "two classes", "three classes"])
@pytest.mark.parametrize("options", [{}, {"l1_ratio": 1, "class_weight": "balanced"}])
def test_it_is_one_against_the_rest(targets, options):
    X, Y = labelled()
    y = {"two classes": Y[:, 0] + 5, "three classes": Y[:, 0] + Y[:, 1]}.get(targets, Y)
    ours = MultiLabelLogisticRegression(tol=1e-7, **options)
    ours.fit(X, sparse.csr_array(y) if targets == "sparse" else y)
    theirs = OneVsRestClassifier(LogisticRegression(tol=1e-7, **options)).fit(X, y)
    assert_array_equal(ours.classes_, theirs.classes_)
    assert_array_equal(ours.predict(X), theirs.predict(X))
    assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=1e-6)
    assert_allclose(np.exp(ours.predict_log_proba(X)), theirs.predict_proba(X), atol=1e-6)
    assert ours.score(X, y) == theirs.score(X, y)


@pytest.mark.parametrize("fit_intercept", [True, False])
@pytest.mark.parametrize("most_products", [300, 3])
def test_labels_that_share_passes_keep_their_gaps(fit_intercept, most_products, tune, monkeypatch):
    tune(SHARED_PRODUCTS=most_products)
    alone, fit_alone = [], Fitter._fit_alone
    monkeypatch.setattr(Fitter, "_fit_alone", lambda *a: alone.append(fit_alone(*a)))
    X, y = draw_text(5000, 60_000, 11)
    Y, weights = y[:, None] == np.arange(11), np.arange(5000) % 3
    Y[300:, 3] = False
    model = MultiLabelLogisticRegression(fit_intercept=fit_intercept).fit(X, Y, weights)
    assert len(alone) == (11 if most_products == 3 else 0)

    def value(coef, intercept, labels):
        return (
            weights @ np.logaddexp(0, (X @ coef + intercept) * (1 - 2.0 * labels)) + coef @ coef / 2
        )

    for k in 0, 3, 10:
        best = LogisticRegression(fit_intercept=fit_intercept, tol=1e-7).fit(X, Y[:, k], weights)
        ours = value(model.coef_[k], model.intercept_[k], Y[:, k])
        assert ours / value(best.weights, best.bias, Y[:, k]) - 1 <= model.gap_ + 1e-13 < 1.1e-8


def test_a_label_that_no_row_has():
    X, Y = labelled()
    Y[:, 2] = 0
    with pytest.warns(ConvergenceWarning, match="1 of 4 labels.*label 2"):
        model = MultiLabelLogisticRegression().fit(X, Y)
    assert not model.predict_proba(X)[:, 2].any()
    assert model.status_[2] == "one class"


@pytest.mark.parametrize("n_labels", [1, 2, 4])
def test_named_labels_and_offsets_are_saved(n_labels, tmp_path):
    X, Y = labelled(n_labels)
    offset = np.cos(np.arange(Y.size)).reshape(Y.shape)
    frame = pd.DataFrame(Y, columns=[*"wxyz"][:n_labels])
    MultiLabelLogisticRegression(tol=1e-7).fit(X, frame, offset=offset).save(tmp_path / "m.json")
    model = load(tmp_path / "m.json")
    assert model.classes_.tolist() == frame.columns.tolist()
    last = LogisticRegression(tol=1e-7).fit(X, Y[:, -1], offset=offset[:, -1])
    expected = last.predict_proba(X, offset=offset[:, -1])[:, 1]
    assert_allclose(model.predict_proba(X, offset=offset)[:, -1], expected, atol=1e-6)


@pytest.mark.parametrize("kind", [np.asarray, sparse.coo_array])
def test_other_values_are_named(kind):
    X, Y = labelled()
    Y[17, 3] = 2
    with pytest.raises(ValueError, match="only 0 and 1, but has 2 in row 17, column 3"):
        MultiLabelLogisticRegression().fit(X, kind(Y))
