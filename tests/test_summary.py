"""Summaries against statsmodels and against equivalent problems, and what they refuse."""

import pickle
import warnings
from enum import Enum, IntEnum, StrEnum
from functools import partial

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from scipy import sparse, special, stats
from statsmodels.discrete.discrete_model import Logit, MNLogit
from support import draw

from logreg_fast import FirthLogisticRegression, LogisticRegression, NotFittedError, plot
from logreg_fast._inference.distributions import chi_square_tail

assert_close = partial(np.testing.assert_allclose, rtol=1e-7, atol=1e-12)
COVARIANCES = ["model", "HC0", "HC1", "HC2", "HC3", "cluster"]
ESTIMATORS = [partial(LogisticRegression, C=np.inf), FirthLogisticRegression]


def summarise(X, y, sample_weight=None, offset=None, settings=None, **options):
    model = LogisticRegression(C=np.inf, **settings or {}).fit(X, y, sample_weight, offset=offset)
    return model.summary(X, y, sample_weight=sample_weight, offset=offset, **options)


def with_ones(X):
    return np.c_[np.ones(len(X)), X]


def with_job(n_classes):
    X, y = draw(600, 2, n_classes=n_classes)
    job = np.array(["c", "a", "b"])[(np.arange(600) % 7 // 5 + (X[:, 1] > 1))]
    return pd.DataFrame({"age": X[:, 0] + 5, "job": job}), y


def test_a_large_default_fit_is_polished():
    X, y = draw(40_000, 26)
    summary, theirs = summarise(X, y, level=0.9), Logit(y, with_ones(X)).fit(disp=0)
    assert_close(summary.coef, theirs.params)
    assert_close(summary.covariance, theirs.cov_params())
    assert_close(summary.odds_ratio_conf_int, np.exp(theirs.conf_int(0.1)))


@pytest.mark.parametrize("cov", ["model", "HC0", "cluster"])
def test_multinomial_against_a_chosen_class(cov):
    X, y = draw(n_classes=3)
    groups = np.arange(400) % 30 if cov == "cluster" else None
    summary = summarise(X, np.array(list("bac"))[y], cov=cov, clusters=groups, reference="b")
    theirs = MNLogit(y, with_ones(X)).fit(disp=0)
    expected, scores = np.linalg.inv(-theirs.model.hessian(theirs.params)), None
    if cov != "model":
        scores = theirs.model.score_obs(theirs.params)
        if cov == "cluster":
            scores = pd.DataFrame(scores).groupby(groups).sum().to_numpy() * np.sqrt(30 / 29)
        expected = expected @ scores.T @ scores @ expected
    assert list(summary.classes) == ["a", "c"]
    assert_close(summary.coef, theirs.params.T)
    assert_close(summary.covariance, expected)
    assert summary.lr_df == theirs.df_model
    assert summary.to_frame().loc[("c", "x0"), "coef"] == summary.coef[1, 1]


@pytest.mark.parametrize("cov", COVARIANCES)
def test_frequencies_are_repeated_rows(cov):
    X, y = draw(200, 3)
    counts, offset = np.arange(200) % 4, np.sin(np.arange(200))
    results = []
    for rows, weights in (np.arange(200), counts), (np.repeat(np.arange(200), counts), None):
        clusters = rows % 20 if cov == "cluster" else None  # some have no weight
        options = {"cov": cov, "clusters": clusters, "weight_type": "frequency"}
        results.append(summarise(X[rows], y[rows], weights, offset[rows], **options))
    for field in "coef", "covariance", "n_obs", "bic", "lr_statistic":
        assert_close(*(getattr(result, field) for result in results))


@pytest.mark.parametrize(("cov", "n_classes"), [*((cov, 2) for cov in COVARIANCES), ("HC1", 3)])
def test_sampling_weights_have_no_scale_and_zeros_drop_rows(cov, n_classes):
    X, y = draw(200, 3, n_classes=n_classes)
    weights, offset = np.arange(200) % 4, np.sin(np.arange(200)) if n_classes == 2 else None
    results = []
    for rows, scale in (np.arange(200), 1), (np.flatnonzero(weights), 1e-40):
        clusters = rows % 20 if cov == "cluster" else None
        data = X[rows], y[rows], scale * weights[rows], None if offset is None else offset[rows]
        results.append(summarise(*data, cov=cov, clusters=clusters, weight_type="sampling"))
    first, second = results
    assert str(first) == str(second)
    for field in "covariance", "log_likelihood", "null_log_likelihood":
        assert_close(getattr(first, field), getattr(second, field))
    assert first.n_obs == 150
    assert np.isnan([first.aic, first.bic, first.lr_statistic, first.lr_p_value]).all()
    assert not {"AIC", "Likelihood-ratio", "nan"} & set(str(first).split())


def test_sampling_weights_of_three_classes_make_each_row_a_cluster():
    X, y = draw(n_classes=3)
    weights = np.linspace(1, 9, 400)
    by_row = summarise(X, y, weights, clusters=np.arange(400))
    assert_close(summarise(X, y, weights).covariance, by_row.covariance)


@pytest.mark.parametrize(
    ("last", "options", "expected"),
    [
        (3, {}, "frequency"),
        (0.1 * 3 * 10, {}, "frequency"),  # 3.0000000000000004
        (2.5, {}, "sampling"),
        (1e-12, {}, "sampling"),
        (3, {"cov": "HC0"}, "sampling"),
        (3, {"clusters": np.arange(400) % 50}, "sampling"),
        (2.5, {"weight_type": "frequency"}, "frequency"),
    ],
)
def test_the_type_of_the_weights_is_chosen_and_printed(last, options, expected):
    summary = summarise(*draw(), np.append(np.full(399, 2), last), **options)
    assert summary.weight_type == expected
    assert summary.n_obs == pytest.approx(400 if expected == "sampling" else 798 + last)
    assert f"({expected} weights)" in str(summary)


def test_sampling_weights_and_booleans_in_partitions():
    X, y = draw(n_columns=2)
    X, weights = pd.DataFrame({"x": X[:, 0], "flag": X[:, 1] > 0}), np.arange(400) // 2 + 1.0
    weights[-1] = 0.5  # the only fraction
    model = LogisticRegression(C=np.inf).fit(X, y, weights)
    whole, cut = (
        model.summary(rows, y, sample_weight=weights) for rows in (X, dd.from_pandas(X, 2))
    )
    assert str(cut) == str(whole)
    assert_close(cut.marginal_effects(X).conf_int, whole.marginal_effects(X).conf_int)


@pytest.mark.parametrize("cov", COVARIANCES)
@pytest.mark.parametrize("store", [np.asarray, np.asfortranarray, sparse.csr_array])
def test_a_timestamp_column_in_any_layout(cov, store):
    X, y = draw(300, 30)
    X[:, 0] = np.round(3600 * X[:, 0])
    X[:, 1] *= X[:, 1] > 0
    shifted = store(X + np.eye(30)[0] * 1.7e9)
    options = {"cov": cov, "clusters": np.arange(300) % 50 if cov == "cluster" else None}
    plain, summary = summarise(X, y, **options), summarise(shifted, y, **options)
    assert_close(summary.std_err[1:], plain.std_err[1:])
    assert_close(summary.predict_interval(shifted), plain.predict_interval(X))
    assert_close(summary.marginal_effects(shifted).conf_int, plain.marginal_effects(X).conf_int)


def test_threads_change_no_bit():
    X, y = draw(30_000, 20)
    for options in {"cov": "HC3"}, {"clusters": np.arange(30_000) % 99}:
        one, three = (summarise(X, y, settings={"n_jobs": n}, **options) for n in (1, 3))
        assert np.array_equal(one.covariance, three.covariance)


def test_no_intercept():
    X, y = draw()
    summary, theirs = summarise(X, y, settings={"fit_intercept": False}), Logit(y, X).fit(disp=0)
    assert list(summary.names) == ["x0", "x1", "x2", "x3", "x4"]
    assert_close(summary.std_err, theirs.bse)
    assert_close(summary.lr_statistic, 2 * (theirs.llf + 400 * np.log(2)))


@pytest.mark.parametrize(
    ("estimator", "n_classes"), [(ESTIMATORS[0], 2), (ESTIMATORS[0], 3), (ESTIMATORS[1], 2)]
)
@pytest.mark.parametrize("kind", ["column", "column and offset", "levels"])
def test_a_constant_in_the_columns_is_the_intercept(estimator, n_classes, kind):
    X, y = with_job(n_classes)
    X["age"] += 100
    offset = np.cos(np.arange(600)) if "offset" in kind and n_classes == 2 else None
    own = X if kind == "levels" else pd.get_dummies(X, drop_first=True).assign(const=-2.5)
    expected = estimator().fit(X, y, offset=offset).summary(X, y, offset=offset)
    model = estimator(fit_intercept=False).fit(own, y, offset=offset)
    summary = model.summary(own, y, offset=offset)
    for field in "null_log_likelihood", "pseudo_r2", "lr_statistic", "lr_df":
        assert_close(getattr(summary, field), getattr(expected, field), rtol=1e-6)
    assert "const" not in summary.marginal_effects(own, offset=offset).names
    assert len(plot.odds_ratios(summary, ax=Figure().add_subplot()).get_yticks()) == 3 + (own is X)


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_a_constant_alone_has_nothing_to_test(estimator):
    X, y = np.ones((9, 1)), np.arange(9) < 2
    summary = estimator(fit_intercept=False).fit(X, y).summary(X, y)
    assert summary.lr_df == 0
    assert np.isnan(summary.lr_p_value)
    assert "chi-square" not in str(summary)


def members(kind, values, codes):
    listed = list(kind("Outcome", dict(zip(["well", "ill"], values, strict=True))))
    return [listed[code] for code in codes]


def categorical(codes):
    return pd.Categorical.from_codes(codes + 1, ["absent", "well", "ill"])


def dictionary(codes, ordered=True):
    return pa.DictionaryArray.from_arrays(codes, ["well", "ill"], ordered=ordered)


def polars_labels(codes, dtype):
    return pl.Series("y", np.array(["well", "ill"])[codes]).cast(dtype)


DECLARATIONS = {
    "Categorical": categorical,
    "Series": lambda codes: pd.Series(categorical(codes)),
    "booleans": lambda codes: pd.Categorical.from_codes(codes, [True, False]),
    "polars": lambda codes: polars_labels(codes, pl.Enum(["well", "ill"])),
    "Arrow": dictionary,
    "chunks": lambda codes: pa.chunked_array([dictionary(codes[:9]), dictionary(codes[9:])]),
    "Arrow in pandas": lambda codes: pd.Series(pd.arrays.ArrowExtensionArray(dictionary(codes))),
    "Enum": partial(members, Enum, [2, 1]),
    "IntEnum": partial(members, IntEnum, [2, 1]),
    "StrEnum": partial(members, StrEnum, ["well", "ill"]),
    "objects": lambda codes: np.array(members(IntEnum, [2, 1], codes), object),
}


@pytest.mark.parametrize("estimator", ESTIMATORS)
@pytest.mark.parametrize("kind", DECLARATIONS)
def test_a_declared_order_sets_the_reference_of_every_result(estimator, kind):
    X, codes = draw(100, 2)
    y, offset = DECLARATIONS[kind](codes), np.cos(np.arange(100))
    expected = estimator().fit(X, codes, offset=offset).summary(X, codes, offset=offset)
    offset = offset if kind == "Enum" else -offset  # it belongs to the log-odds of classes_[1]
    model = estimator().fit(X, y, offset=offset)
    summary = model.summary(X, y, offset=offset)
    assert kind == "Enum" or model.classes_[0] < model.classes_[1]
    for field in "coef", "conf_int", "p_value", "lr_statistic":
        assert_close(getattr(summary, field), getattr(expected, field), rtol=1e-6)
    assert_close(summary.predict_interval(X, offset=0), expected.predict_interval(X, offset=0))
    effects = (each.marginal_effects(X, offset=0).conf_int for each in (summary, expected))
    assert_close(*effects)


@pytest.mark.filterwarnings("ignore:A column-vector y")
def test_what_declares_an_order():
    X, codes = draw(100, 2)
    series = pd.Series(categorical(codes))
    model = LogisticRegression(C=np.inf).fit(X, series)
    for y in series.to_frame(), DECLARATIONS["polars"](codes).to_frame():
        assert model.summary(X, y).reference == "well"
    for y in dictionary(codes, ordered=False), polars_labels(codes, pl.Categorical):
        assert model.summary(X, y).reference == "ill"
    assert model.summary(X, series, reference="ill").reference == "ill"
    cut, y = dd.from_pandas(pd.DataFrame(X), 2), dd.from_pandas(series, 2)
    assert model.summary(cut, y).reference == "well"
    assert model.summary(cut, y.cat.as_unknown()).reference == "ill"


def test_a_declared_order_of_three_classes():
    X, codes = draw(n_classes=3)
    summary = summarise(X, pd.Categorical.from_codes(codes, ["none", "high", "low"]))
    assert (summary.reference, *summary.classes) == ("none", "high", "low")
    assert_close(summary.coef, summarise(X, codes).coef)
    assert list(summary.predict_interval(X).classes) == ["high", "low", "none"]


@pytest.mark.parametrize("estimator", ESTIMATORS)
@pytest.mark.parametrize(("reference", "event"), [("$ill", "well$"), ("well$", "$ill")])
def test_every_result_names_the_event(estimator, reference, event):
    X, codes = draw(100, 2)
    y = np.array(["$ill", "well$"])[codes]
    summary = estimator().fit(X, y).summary(X, y, reference=reference)
    effects, ax = summary.marginal_effects(X), plot.odds_ratios(summary, ax=Figure().add_subplot())
    for text in summary, summary.to_frame(), ax.get_xlabel():
        assert f"of {event} against {reference}" in str(text)
    assert not ax.xaxis.label.get_parse_math()
    for text in effects, effects.to_frame():
        assert f"probability of {event}" in str(text)
    interval = pickle.loads(pickle.dumps(summary.predict_interval(X)))
    assert list(interval.classes) == list(effects.classes) == [event]
    assert event in repr(interval)
    assert interval.probability.mean() == pytest.approx((y == event).mean(), abs=0.01)


def test_cluster_labels_of_any_type():
    X, y = draw()
    codes = np.arange(400) % 4
    expected = summarise(X, y, clusters=codes).std_err
    for labels in ["a", "b", "c", "d"], [1, "1", (1, 2), 2.5], pd.date_range("2020", periods=4):
        for container in list, pd.Series:
            clusters = container([labels[code] for code in codes])
            assert_close(summarise(X, y, clusters=clusters).std_err, expected)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_marginal_effects_of_numbers(n_classes):
    X, y = draw(n_classes=n_classes)
    effects = summarise(X, y).marginal_effects(X)
    theirs = (Logit if n_classes == 2 else MNLogit)(y, with_ones(X)).fit(disp=0).get_margeff()
    assert_close(effects.effect, theirs.margeff.T)
    assert_close(effects.std_err, theirs.margeff_se.T, rtol=1e-6)


def delta_method(summary, function):
    """The function's value and standard error, by central differences."""
    coef = summary.coef.ravel()
    slopes = np.array([function(coef + h) - function(coef - h) for h in 1e-5 * np.eye(len(coef))])
    variances = np.einsum("i...,ij,j...->...", slopes, summary.covariance, slopes)
    return function(coef), np.sqrt(variances) / 2e-5


def probabilities(coef, age, job):
    terms = np.c_[np.ones(len(age)), age, job == "b", job == "c"]
    return special.softmax(np.c_[np.zeros(len(age)), terms @ coef.reshape(-1, 4).T], axis=1)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_a_level_is_compared_with_the_reference(n_classes):
    X, y = with_job(n_classes)
    weights, summary = np.arange(600) % 3, summarise(X, y)

    def change(coef):
        c, a = (probabilities(coef, X.age, np.full(600, job)) for job in "ca")
        return np.average(c - a, 0, weights)[n_classes == 2 :]

    effects = summary.marginal_effects(X, sample_weight=weights)
    assert list(effects.names) == ["age", "job[b]", "job[c]"]
    assert "job[c]" in str(effects)
    effect, std_err = delta_method(summary, change)
    assert_close(effects.effect[..., 2], effect)
    assert_close(effects.std_err[..., 2], std_err)


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize(
    "store",
    [
        pd.DataFrame,
        pl.DataFrame,
        pa.table,
        lambda columns: pd.DataFrame(columns).astype({"flag": "boolean"}),
        lambda columns: pd.DataFrame(columns).astype({"flag": "bool[pyarrow]"}),
        lambda columns: pd.DataFrame(columns).astype({"flag": object}),
    ],
)
def test_a_boolean_has_the_effect_of_a_level(store, n_classes):
    X, y = with_job(n_classes)
    columns = {"job": X.job.tolist(), "flag": np.arange(600) % 3 > 0, "age": X.age.to_numpy()}
    as_level = pd.DataFrame(columns).astype({"flag": "category"})
    effects, expected = (summarise(x, y).marginal_effects(x) for x in (store(columns), as_level))
    assert_close(effects.conf_int, expected.conf_int)


@pytest.mark.parametrize(
    "store", [np.asarray, sparse.csr_array, np.ndarray.tolist, partial(np.array, dtype=object)]
)
def test_a_boolean_matrix_has_a_difference_of_shares(store):
    X, y = draw(n_columns=1)
    flags = store(X > -0.5)
    effect = summarise(flags, y).marginal_effects(flags).effect
    assert_close(effect, y[X[:, 0] > -0.5].mean() - y[X[:, 0] <= -0.5].mean())


def test_multinomial_probability_intervals():
    X, y = with_job(3)
    summary = summarise(X, y)
    log_odds, std_err = delta_method(
        summary, lambda coef: special.logit(probabilities(coef, X.age, X.job))
    )
    ends = [log_odds + z * std_err for z in stats.norm.ppf([0.5, 0.025, 0.975])]
    assert_close(summary.predict_interval(X), special.expit(ends))


def test_a_summary_outlives_a_refit_and_holds_no_rows():
    X, y = draw(5000)
    model = LogisticRegression(C=np.inf).fit(X, y)
    summary, before = model.summary(X, y), model.predict_proba(X)[:, 1]
    model.fit(X[:, :2], 1 - y)
    stored = pickle.dumps(summary)
    assert len(stored) < 5000
    assert_close(pickle.loads(stored).predict_interval(X).probability, before, rtol=1e-4)


def test_a_summary_pickled_without_the_newer_fields():
    X, y = draw()
    summary = summarise(X, y)
    expected = str(summary), str(summary.marginal_effects(X))
    for name in "weight_type", "_profiled", "_constant_columns":
        del vars(summary)[name]
    del vars(summary._estimate)["booleans"]
    older = pickle.loads(pickle.dumps(summary))
    assert (str(older), str(older.marginal_effects(X))) == expected


def test_text_html_frame_and_plot():
    X, y = draw(n_columns=2)
    X = pd.DataFrame(X, columns=["<script>", "$a\nb$"])
    summary = summarise(X, y)
    lines = str(summary).splitlines()
    assert len({len(line) for line in lines[1:8]}) == 1
    printed = [float(cell) for cell in lines[5].split()[1:]]
    assert_close(printed, summary.to_frame().loc["<script>"], rtol=5e-3)
    assert "Likelihood-ratio" in lines[-1]
    assert "Likelihood-ratio" not in str(summarise(X, y, cov="HC0"))
    assert "<script>" not in summary._repr_html_()
    assert "&lt;script&gt;" in summary._repr_html_()

    ax = plot.odds_ratios(summary, ax=Figure().add_subplot())
    assert [label.get_text() for label in ax.get_yticklabels()] == list(X.columns)
    assert_close(ax.lines[-1].get_xdata(), summary.odds_ratio[1:])
    ends = np.array(ax.collections[0].get_segments())[..., 0]
    assert_close(ends, summary.odds_ratio_conf_int[1:])


@pytest.mark.parametrize("df", [1, 2, 3, 8, 33, 4999])
def test_chi_square_tail(df):
    for statistic in 0, 1e-9, 0.5, df, 1.2 * df, df + 900:
        assert_close(chi_square_tail(statistic, df), stats.chi2.sf(statistic, df), atol=0)


X, Y = draw()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"C": 1e6}, "penalised"),
        ({"C": 1, "l1_ratio": 1}, "penalised"),
        ({"C": np.inf, "class_weight": "balanced"}, "class_weight"),
        ({"C": np.inf, "bounds": {0: (None, 0.1)}}, "bound holds the coefficient of column 0"),
        ({"solver": "gd", "n_iters": 5}, "not the optimum"),
    ],
)
def test_models_that_are_refused(settings, message):
    with pytest.raises(ValueError, match=message):
        LogisticRegression(**settings).fit(X, Y).summary(X, Y)


@pytest.mark.parametrize("settings", [{"bounds": (-9, 9)}, {"tol": 0.1}, {"tol": 0}])
def test_settings_that_leave_the_optimum_alone(settings):
    assert_close(summarise(X, Y, settings=settings).conf_int, summarise(X, Y).conf_int)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"X": X[1:], "y": Y[1:]}, "not the optimum"),
        ({"y": Y[::-1]}, "not the optimum"),
        ({"X": X[:, ::-1]}, "not the optimum"),
        ({"sample_weight": np.arange(400)}, "not the optimum"),
        ({"offset": X[:, 0]}, "not the optimum"),
        ({"X": X[:, 1:]}, "columns of X is 4"),
        ({"y": Y + 1}, "classes of y"),
        ({"X": np.where(X > 2, np.nan, X)}, "NaN in row"),
        ({"cov": "hc3"}, "cov must be"),
        ({"cov": "cluster"}, "needs clusters"),
        ({"cov": "HC3", "clusters": Y}, "no clusters"),
        ({"clusters": [1, 2]}, "one label for each"),
        ({"clusters": [None, *range(399)]}, "missing label in row 0"),
        ({"clusters": np.ma.masked_equal(np.arange(400), 7)}, "missing label in row 7"),
        ({"clusters": np.ones(400)}, "only one label"),
        ({"cov": "HC1", "sample_weight": 1 / 400, "weight_type": "frequency"}, "frequencies"),
        ({"cov": "HC2", "sample_weight": 1 / 400, "weight_type": "frequency"}, "frequencies"),
        ({"weight_type": "survey"}, "weight_type must"),
        ({"level": 95}, "level must"),
        ({"reference": 2}, "reference must"),
    ],
)
def test_arguments_that_are_refused(arguments, message):
    model = LogisticRegression(C=np.inf).fit(X, Y)
    with pytest.raises(ValueError, match=message):
        model.summary(**{"X": X, "y": Y} | arguments)


def test_other_refusals():
    with pytest.raises(NotFittedError):
        LogisticRegression(C=np.inf).summary(X, Y)
    with pytest.raises(ValueError, match="fitted with an offset"):
        LogisticRegression(C=np.inf).fit(X, Y, offset=X[:, 0]).summary(X, Y)
    with pytest.raises(ValueError, match="robust standard error is zero"):
        summarise(X[:, :1] > 0, Y, clusters=X[:, 0] > 0)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_collinear_columns_are_named(n_classes):
    X, y = draw(n_classes=n_classes)
    frame = pd.DataFrame(X, columns=list("abcde"))
    total, expected = frame.b - 3 * frame.d + 7, summarise(frame, y)
    found = summarise(frame.assign(total=total, one=1.0), y)
    assert found.aliased == ("total", "one")
    assert_allclose(found.to_frame(), expected.to_frame(), rtol=1e-6)
    nearly = frame.assign(total=total - 7 + 1e-5 * np.cos(np.arange(len(y))))
    with pytest.raises(ValueError, match="Columns 'b', 'd', 'total' of X are collinear"):
        summarise(nearly, y, settings={"fit_intercept": False})
    with pytest.raises(ValueError, match="Columns 'one', 'two' of X are constant"):
        summarise(frame[[]].assign(one=1.0, two=2.0), y)


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("has_intercept", [True, False])
@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array, pd.DataFrame])
def test_a_row_outside_the_row_space_has_no_interval(store, has_intercept, n_classes):
    X, y = draw(n_columns=3, n_classes=n_classes)
    X = np.round(64 * X)  # whole numbers, so that the relation is exact
    X[:, 0] += 1e6 * has_intercept
    wider = np.c_[X, X[:, 0] - 3 * X[:, 2] + 7 * has_intercept, np.zeros(len(y))]
    settings = {"fit_intercept": has_intercept}
    summary, smaller = (summarise(store(x), y, settings=settings) for x in (wider, X))
    new = wider[:4].copy()
    new[1, 3], new[2, 4] = new[1, 3] + 1, 1  # each breaks a relation
    new[3, 1] += 500  # this column is in none
    expected = np.array(smaller.predict_interval(store(new[:, :3])))
    expected[:, 1:3] = np.nan
    assert_close(summary.predict_interval(store(new)), expected, rtol=1e-5)
    assert np.isnan(summary.marginal_effects(store(new)).effect).all()
    assert np.isfinite(summary.predict_interval(store(wider))).all()


@pytest.mark.filterwarnings("ignore:.*collinear")
def test_collinear_factors_are_named_however_many_levels_they_have():
    town = np.arange(1200) % 30
    X = pd.DataFrame({"town": pd.Categorical(town), "x": np.cos(np.arange(1200))})
    y = np.arange(1200) % 7 < 3
    for name, column in ("county", pd.Categorical(town % 3)), ("size", np.sqrt(town)):
        wider = X.assign(**{name: column})
        with pytest.raises(ValueError, match=f"Columns 'town', '{name}' of X are collinear"):
            FirthLogisticRegression().fit(wider, y).summary(wider, y)
        assert {each.split("[")[0] for each in summarise(wider, y).aliased} == {name}


@pytest.mark.parametrize("tol", [0.1, 1e-4, 0])
@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("kind", ["complete", "dummy", "ties"])
def test_separation_is_found_even_if_the_fit_missed_it(kind, n_classes, tol):
    X, y = draw(n_classes=n_classes)
    grade = np.arange(400) % 5
    column, y = {
        "complete": (y + X[:, 0] / 100, y),
        "dummy": ((y == 1) & (np.arange(400) < 9), y),
        "ties": (grade, np.where(grade == 2, y, (grade > 2) * (n_classes - 1))),
    }[kind]
    with warnings.catch_warnings(action="ignore"):
        model = LogisticRegression(C=np.inf, tol=tol).fit(np.c_[X, column], y)
    if kind == "complete":
        with pytest.raises(ValueError, match="separated"):
            model.summary(np.c_[X, column], y)
        return
    found, rest = model.summary(np.c_[X, column], y), column == (2 if kind == "ties" else 0)
    assert not np.isfinite(found.coef[..., -1]).any()
    if kind == "dummy" or n_classes == 2:
        expected = summarise(X[rest], y[rest])
        assert_allclose(found.coef[..., 1:-1], expected.coef[..., 1:], rtol=1e-6)
        assert_allclose(found.std_err[..., 1:-1], expected.std_err[..., 1:], rtol=1e-5)


@pytest.mark.parametrize("n_clusters", [5, 50])
def test_few_clusters_get_a_caution(n_clusters):
    X, y = draw(300, 2)
    model = LogisticRegression(C=np.inf).fit(X, y)
    summary = model.summary(X, y, clusters=np.arange(300) % n_clusters)
    assert summary.n_clusters == n_clusters
    assert ("Caution" in str(summary)) == (n_clusters == 5)
