"""Records, columns by name, and what a model shows of itself."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from support import draw, draw_raw_table

from logreg_fast import LogisticRegression, plot


@pytest.fixture
def fitted(n_classes):
    X, y = draw_raw_table(n_classes)
    return LogisticRegression(missing="indicator", min_frequency=10).fit(X, y), X


def test_columns_go_by_name(fitted):
    model, X = fitted
    shuffled = X[X.columns[::-1]].assign(when=pd.Timestamp(0))
    for frame in shuffled, pl.from_pandas(shuffled):
        assert_allclose(model.predict_proba(frame), model.predict_proba(X))
    with pytest.raises(ValueError, match="income"):
        model.predict(X.drop(columns="income"))


@pytest.mark.parametrize(
    "method", ["predict", "predict_proba", "predict_log_proba", "decision_function"]
)
def test_records_give_what_a_frame_gives(fitted, method):
    model, X = fitted
    predict, X = getattr(model, method), X[:60]
    expected, records = predict(X), X.to_dict("records")
    assert_allclose(predict(records), expected)
    assert_allclose(np.concatenate([predict(record) for record in records]), expected)
    assert_allclose(predict(pl.from_pandas(X).to_dicts()), expected)
    assert_allclose(predict(X.iloc[4]), expected[4:5])
    assert predict([]).shape == predict(X[:0]).shape == expected[:0].shape


@pytest.mark.parametrize(
    "change",
    [{"income": "12"}, {"income": np.inf}, {"income": [1, 2]}, {"job": "Staff "}, {"zone": "1"}],
    ids=str,
)
def test_a_bad_field_is_named(fitted, change):
    model, X = fitted
    with pytest.raises(ValueError, match=next(iter(change))):
        model.predict(X.to_dict("records")[0] | change)


def test_an_absent_key_is_not_a_missing_value(fitted):
    model, X = fitted
    with pytest.raises(ValueError, match="no key 'job'"):
        model.predict(X.drop(columns="job").to_dict("records")[0])


def test_a_record_follows_changes_to_the_model(fitted):
    model, X = fitted
    record = X.to_dict("records")[0] | {"job": "never seen"}
    model.predict(record)
    model.coef_ *= 2
    assert_allclose(model.predict_proba(record), model.predict_proba(pd.DataFrame([record])))
    with pytest.raises(ValueError, match="never seen"):
        model.set_params(unseen_levels="error").predict(record)


def test_the_encoded_matrix_gives_the_scores(fitted):
    model, X = fitted
    scores = model.encode(X) @ model.coef_.T + model.intercept_
    assert_allclose(scores.squeeze(), model.decision_function(X), atol=1e-12)
    assert_array_equal(model.encode(X, sparse=True).toarray(), model.encode(X))
    assert not hasattr(model, "transform")


def test_contributions_add_up_to_the_score_less_its_mean(fitted):
    model, X = fitted
    shares, scores = model.contributions(X), model.decision_function(X)
    assert shares.shape[:2] == X.shape
    assert_allclose(shares.sum(axis=1), scores - scores.mean(axis=0), atol=1e-10)
    assert_allclose(model.contributions(X, background=X[:9])[:9].mean(axis=0), 0, atol=1e-10)


def test_contributions_are_shap_values(n_classes, store):
    shap = pytest.importorskip("shap")
    X, y = draw(90, n_classes=n_classes)
    model = LogisticRegression().fit(store(X), y)
    expected = shap.LinearExplainer(model.to_sklearn(), X).shap_values(X)
    assert_allclose(model.contributions(store(X)), expected, atol=1e-6)


def test_a_waterfall_ends_at_the_score(fitted):
    model, X = fitted
    ax = plot.waterfall(model, X[:1], n_named=2, of_class=1, ax=Figure().subplots())
    top, score = (
        ax.patches[0],
        np.atleast_2d(model.decision_function(X[:1]).T)[-len(model.coef_) // 2],
    )
    assert len(ax.patches) == 3
    assert top.get_x() + top.get_width() == pytest.approx(score[0])


def test_the_notebook_view_keeps_text_as_text():
    X = pd.DataFrame({"<b>": ["<script>", "x"] * 5})
    page = LogisticRegression(C=3).fit(X, ["<i>", "<u>"] * 5)._repr_html_()
    assert all(text in page for text in ("C=3", "Converged", "&lt;b&gt;[&lt;script&gt;]"))
    assert not any(tag in page for tag in ("<script>", "<b>", "<u>"))


def test_a_list_of_series_goes_by_name(fitted):
    model, X = fitted
    assert_allclose(model.predict_proba([X.iloc[0][::-1]]), model.predict_proba(X[:1]))
