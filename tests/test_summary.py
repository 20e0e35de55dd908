"""Summaries against statsmodels and against equivalent problems, and what they refuse."""

import pickle
import warnings
from functools import partial

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy import sparse, special, stats
from statsmodels.discrete.discrete_model import Logit, MNLogit
from support import draw

from logreg_fast import LogisticRegression, NotFittedError, plot
from logreg_fast._inference.distributions import chi_square_tail

assert_close = partial(np.testing.assert_allclose, rtol=1e-7, atol=1e-12)
COVARIANCES = ["model", "HC0", "HC1", "HC2", "HC3", "cluster"]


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
def test_weights_are_frequencies(cov):
    X, y = draw(200, 3)
    counts, offset = np.arange(200) % 4, np.sin(np.arange(200))
    results = []
    for rows, weights in (np.arange(200), counts), (np.repeat(np.arange(200), counts), None):
        clusters = rows % 20 if cov == "cluster" else None  # some have no weight
        results.append(
            summarise(X[rows], y[rows], weights, offset[rows], None, cov=cov, clusters=clusters)
        )
    for field in "coef", "covariance", "bic", "lr_statistic":
        assert_close(*(getattr(result, field) for result in results))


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
        ({"n_iters": 5}, "not the optimum"),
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
        ({"cov": "HC1", "sample_weight": 1 / 400}, "frequencies"),
        ({"cov": "HC2", "sample_weight": 1 / 400}, "frequencies"),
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
    with pytest.raises(ValueError, match="Columns 'b', 'd', 'total' of X are collinear"):
        summarise(frame.assign(total=frame.b - 3 * frame.d + 7), y)
    with pytest.raises(ValueError, match="Column 'one' of X is constant"):
        summarise(frame.assign(one=1.0), y)


@pytest.mark.parametrize("tol", [0.1, 1e-4, 0])
@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("kind", ["complete", "dummy", "ties"])
def test_separation_is_refused_even_if_the_fit_missed_it(kind, n_classes, tol):
    X, y = draw(n_classes=n_classes)
    grade = np.arange(400) % 5
    column, y = {
        "complete": (y + X[:, 0] / 100, y),
        "dummy": ((y == 1) & (np.arange(400) < 9), y),
        "ties": (grade, np.where(grade == 2, y, (grade > 2) * (n_classes - 1))),
    }[kind]
    with warnings.catch_warnings(action="ignore"), pytest.raises(ValueError, match="separated"):
        summarise(np.c_[X, column], y, settings={"tol": tol})


@pytest.mark.parametrize("n_clusters", [5, 50])
def test_few_clusters_get_a_caution(n_clusters):
    X, y = draw(300, 2)
    model = LogisticRegression(C=np.inf).fit(X, y)
    summary = model.summary(X, y, clusters=np.arange(300) % n_clusters)
    assert summary.n_clusters == n_clusters
    assert ("Caution" in str(summary)) == (n_clusters == 5)
