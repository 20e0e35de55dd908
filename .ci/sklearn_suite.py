"""Runs scikit-learn's own tests of logistic regression on the estimators of logreg_fast.

    python .ci/sklearn_suite.py [PYTEST OPTIONS]

It needs pytest and scikit-learn 1.10. A test may fail only for a difference that
docs/scikit-learn.md describes.
"""

import os
import sys
from fnmatch import fnmatchcase

import pytest
from sklearn import linear_model

import logreg_fast

# Each difference, and the tests that it fails. A name without parameters stands for all its cases.
DIFFERENCES = {
    "Every solver name takes every penalty, number of classes and X": [
        "check_solver_option",
        "tags",
        "liblinear_multiclass_raises",
        "liblinear_with_large_values",
        "large_sparse_matrix[*-liblinear]",
        "large_sparse_matrix[*-newton-cd]",
        "large_sparse_matrix[*-sag*]",
    ],
    "dual and random_state are ignored": ["liblinear_dual_random_state"],
    "max_iter counts other steps, from another start": [
        "max_iter",
        "zero_max_iter",
        "newton_cholesky_fallback_to_lbfgs",
    ],
    "With separated classes and no penalty, coefficients only show a direction": [
        "warm_start_newton_solver[0-*]",
    ],
    "There are no deprecation warnings": [
        "C_deprecated",
        "Cs_deprecated",
        "dual_deprecated",
        "intercept_scaling_deprecated",
        "liblinear_deprecated",
        "lr_scoring_warns",
        "use_legacy_attributes_deprecated",
    ],
    "use_legacy_attributes=True is an error": [
        "logistic_cv[*-True]",
        "multinomial_cv_iris",
        "n_iter[True-*]",
    ],
    "The default folds are shuffled": ["LogisticRegressionCV_on_folds"],
    "Folds that cannot compare values of C are an error": [
        "logistic_cv_folds_with_classes_missing",
    ],
    "The scorer is called in another order": ["logistic_cv_mock_scorer"],
    "A scorer that declines the weights scores without them": [
        "lr_cv_scores_differ_when_sample_weight_is_requested",
    ],
    "Other metadata is a TypeError": [
        "passing_params_without_enabling_metadata_routing",
        "logistic_regression_passing_params_without_enabling_metadata_routing",
    ],
    "Results are float64": ["dtype_match"],
    "Messages are worded differently": ["inconsistent_input", "nan"],
    "The array API is not supported": ["logistic_regression_*array_api*"],
    "There are no callbacks": ["logistic_regression_*callback*"],
    "scikit-learn's private functions and methods do not apply": [
        "get_default_scorer",
        "logistic_cv_multinomial_score",
        "logreg_predict_proba_multinomial",
    ],
}


class ExpectedFailures:
    def pytest_collection_modifyitems(self, items: list[pytest.Function]) -> None:
        for reason, names in DIFFERENCES.items():
            for name in names:
                pattern = "test_" + name.replace("[", "[[]")
                for item in items:
                    if pattern == item.originalname or fnmatchcase(item.name, pattern):
                        item.add_marker(pytest.mark.xfail(reason=reason))


if __name__ == "__main__":
    # Before the tests are imported, since some have the classes as parameters.
    linear_model.LogisticRegression = logreg_fast.LogisticRegression
    linear_model.LogisticRegressionCV = logreg_fast.LogisticRegressionCV
    folder = os.path.dirname(linear_model.__file__)
    # scikit-learn's conftest.py, and none of this project's settings.
    options = ["-c", os.devnull, "--confcutdir", f"{folder}/..", "--rootdir", folder]
    options += ["-q", "-p", "no:cacheprovider", "--disable-warnings", *sys.argv[1:]]
    sys.exit(pytest.main([f"{folder}/tests/test_logistic.py", *options], [ExpectedFailures()]))
