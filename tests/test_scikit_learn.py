"""Programs written for scikit-learn run with ours, and give the answers of its exact solver."""

import pickle
import warnings
from functools import partial

import numpy as np
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import ensemble, exceptions, feature_selection, linear_model, model_selection
from sklearn.base import clone, is_classifier
from sklearn.calibration import CalibratedClassifierCV
from sklearn.multiclass import OneVsOneClassifier, OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_html_repr
from support import draw, run_python

from logreg_fast import LogisticRegression

OURS = partial(LogisticRegression, tol=1e-7)
THEIRS = partial(linear_model.LogisticRegression, solver="newton-cholesky", tol=1e-10)


@pytest.mark.parametrize("l1_ratio", [0.0, 0.5, 1.0])
def test_check_estimator(l1_ratio):
    """In a new process, since the array API check needs a variable set before SciPy loads."""
    script = f"""
from sklearn.utils.estimator_checks import check_estimator
from logreg_fast import LogisticRegression
print(*(check["status"] for check in check_estimator(LogisticRegression(l1_ratio={l1_ratio}))))
"""
    statuses = run_python("-c", script, SCIPY_ARRAY_API="1").stdout.split()
    assert len(statuses) > 50
    assert set(statuses) == {"passed"}


WRAPPERS = {
    "pipeline": lambda model: make_pipeline(StandardScaler(), model),
    "grid": lambda model: model_selection.GridSearchCV(
        model, {"C": [1e-3, 1]}, scoring="neg_log_loss", cv=2
    ),
    "calibrated": partial(CalibratedClassifierCV, cv=2),
    "one-vs-rest": OneVsRestClassifier,
    "one-vs-one": OneVsOneClassifier,
    "rfe": partial(feature_selection.RFE, n_features_to_select=3),
    "select": lambda model: make_pipeline(feature_selection.SelectFromModel(model), clone(model)),
    "voting": lambda model: ensemble.VotingClassifier([("one", model)], voting="soft"),
    "stacking": lambda model: ensemble.StackingClassifier([("one", model)], model, cv=2),
    "bagging": partial(ensemble.BaggingClassifier, n_estimators=3, random_state=0),
    "boosting": partial(ensemble.AdaBoostClassifier, n_estimators=2, random_state=0),
}


@pytest.mark.parametrize("name", WRAPPERS)
def test_meta_estimators(name, n_classes):
    X, y = draw(150, n_classes=n_classes)
    y = np.array(["a", "b", "c"])[y]
    ours, theirs = (WRAPPERS[name](make()).fit(X, y) for make in (OURS, THEIRS))
    method = "predict_proba" if hasattr(theirs, "predict_proba") else "decision_function"
    assert_allclose(getattr(ours, method)(X), getattr(theirs, method)(X), atol=1e-5)
    assert_array_equal(ours.predict(X), theirs.predict(X))


@pytest.mark.parametrize("scoring", [None, "neg_log_loss", "roc_auc"])
def test_cross_val_score(scoring):
    X, y = draw(150)
    score = partial(model_selection.cross_val_score, X=X, y=y, scoring=scoring, cv=3)
    assert_allclose(score(OURS()), score(THEIRS()), atol=1e-6)


def test_clone_keeps_the_arguments_and_drops_the_fit():
    model = LogisticRegression(C=3, class_weight={0: 2}).fit(*draw())
    twin = clone(model)
    assert is_classifier(twin)
    assert repr(twin) == "LogisticRegression(C=3, class_weight={0: 2})"
    assert not hasattr(twin, "coef_")
    with pytest.raises(ValueError, match="Invalid parameter 'c'"):
        twin.set_params(c=1)


def test_the_arguments_of_a_scikit_learn_model_carry_over():
    X, y = draw()
    for theirs in THEIRS(), THEIRS(C=0.01):
        ours = LogisticRegression(**theirs.get_params()).fit(X, y)
        assert_allclose(ours.coef_, theirs.fit(X, y).coef_, atol=1e-7)


def test_a_subclass_may_pass_on_keywords():
    class Cautious(LogisticRegression):
        def __init__(self, threshold=0.9, **kwargs):
            super().__init__(**kwargs)
            self.threshold = threshold

    assert clone(Cautious(0.8)).fit(*draw()).get_params() == {"threshold": 0.8}


def test_a_pipeline_can_be_displayed():
    pipeline = make_pipeline(StandardScaler(), LogisticRegression(C=3)).fit(*draw())
    assert "LogisticRegression(C=3)" in estimator_html_repr(pipeline)


def test_routed_weights_reach_fit_and_score():
    X, y = draw(150)
    weights = 1 + 5 * y * (X[:, 1] > 0)

    def scores(model):
        model.set_fit_request(sample_weight="fitting").set_score_request(sample_weight=True)
        params = {"fitting": weights, "sample_weight": weights[::-1]}
        return model_selection.cross_val_score(model, X, y, cv=3, params=params)

    with sklearn.config_context(enable_metadata_routing=True):
        assert_allclose(scores(OURS()), scores(THEIRS()))
        with pytest.raises(exceptions.UnsetMetadataPassedError):
            make_pipeline(OURS()).fit(X, y, sample_weight=weights)
        with pytest.raises(TypeError, match="no argument 'weight'"):
            OURS().set_fit_request(weight=True)
    with pytest.raises(RuntimeError, match="metadata routing is enabled"):
        OURS().set_fit_request(sample_weight=True)


def test_its_filters_catch_our_warnings():
    X, y = draw()
    warnings.simplefilter("ignore", exceptions.ConvergenceWarning)  # all others are errors
    assert not LogisticRegression(max_iter=0).fit(X, y).converged_
    assert not LogisticRegression(C=np.inf).fit(X, X[:, 0] > 0).converged_
    with pytest.warns(exceptions.DataConversionWarning):
        LogisticRegression().fit(X, y[:, None])


def test_its_handlers_catch_our_error_even_from_another_process():
    with pytest.raises(exceptions.NotFittedError) as caught:
        LogisticRegression().predict([[1.0]])
    assert isinstance(pickle.loads(pickle.dumps(caught.value)), exceptions.NotFittedError)


@pytest.mark.parametrize("class_weight", ["balanced", {0: 4}, {0: 0.5, 1: 2, 2: 3, 7: 9}], ids=str)
def test_class_weights(class_weight, n_classes, store):
    X, y = draw(n_classes=n_classes)
    weights = np.arange(len(y)) % 3 * (1 + y)
    ours = OURS(class_weight=class_weight).fit(store(X), y, weights)
    theirs = THEIRS(class_weight=class_weight).fit(X.repeat(weights, axis=0), y.repeat(weights))
    assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=1e-6)


def test_sparsify_and_densify(n_classes):
    X, y = draw(n_classes=n_classes)
    model = LogisticRegression(warm_start=True).fit(X, y)
    coef, probabilities = model.coef_, model.predict_proba(X)
    assert sparse.issparse(model.sparsify().coef_)
    assert_array_equal(model.predict_proba(X), probabilities)
    assert_array_equal(model.densify().coef_, coef)
    assert_allclose(model.sparsify().fit(X, y).coef_, coef, atol=1e-3)
