"""`scan` against statsmodels, closed forms and single Firth fits."""

import dask.array as da
import numpy as np
import pandas as pd
import polars as pl
import pytest
import statsmodels.api as sm
from matplotlib import pyplot
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, special, stats

from logreg_fast import ConvergenceWarning, FirthLogisticRegression, plot, scan
from logreg_fast._many import scan as scanning


def cohort(n_rows=600, n_columns=8):
    rng = np.random.default_rng(0)
    G = rng.binomial(2, np.linspace(0.05, 0.5, n_columns), (n_rows, n_columns)).astype(np.int8)
    Z = rng.standard_normal((n_rows, 2)) * [1, 10] + [0, 50]
    return G, (Z[:, 0] + G[:, 1] - 1 > rng.logistic(size=n_rows)) * 1, Z


@pytest.mark.parametrize("has_covariates", [True, False])
@pytest.mark.parametrize("test", ["wald", "lr", "score"])
def test_against_statsmodels(test, has_covariates):
    G, y, Z = cohort()
    G, Z, offset = G.astype(float), Z[:, : 2 * has_covariates], np.cos(np.arange(600)) + 3
    G[::7, 2], G[100:300, 5], G[:, 6] = np.nan, np.nan, G[:, 6] + 1e4
    found = scan(G, y, covariates=Z if has_covariates else None, offset=offset, test=test)
    for j, g in enumerate(G.T):
        rows, X = ~np.isnan(g), np.column_stack([np.ones(600), Z, g - np.nanmean(g)])
        null, whole = (
            sm.GLM(y[rows], part[rows], sm.families.Binomial(), offset[rows]).fit(tol=1e-13)
            for part in (X[:, :-1], X)
        )
        at_null = np.append(null.params, 0)
        score = whole.model.score(at_null)
        statistic = {
            "wald": whole.tvalues[-1] ** 2,
            "lr": 2 * (whole.llf - null.llf),
            "score": -score @ np.linalg.solve(whole.model.hessian(at_null), score),
        }[test]
        expected = whole.params[-1], whole.bse[-1], stats.chi2.sf(statistic, 1), rows.sum()
        ours = found.coef[j], found.std_err[j], found.p_value[j], found.n_obs[j]
        assert_allclose(ours, expected, rtol=1e-4)


@pytest.mark.parametrize("firth", ["fallback", "always"])
def test_a_separated_column_gets_firths_fit(firth):
    G, y, Z = cohort()
    G = G.astype(float)
    G[:, 0], G[:50, 0] = 0, np.nan
    G[np.flatnonzero(y == 0)[-5:], 0] = 1
    G[:, 3] = (1 - 2 * y) * 0.1 - Z[:, 0]  # separated only together with a covariate
    found = scan(G, y, covariates=Z, firth=firth)
    assert_array_equal(found.used_firth, np.isin(range(8), [0, 3]) | (firth == "always"))
    for j in np.flatnonzero(found.used_firth)[:2]:
        rows, X = ~np.isnan(G[:, j]), np.column_stack([Z, G[:, j]])
        model = FirthLogisticRegression().fit(X[rows], y[rows])
        table = model.summary(X[rows], y[rows], terms="x2")
        expected = table.coef[-1], table.std_err[-1], table.p_value[-1]
        if model.n_maxima_ == 1:
            assert_allclose(
                (found.coef[j], found.std_err[j], found.p_value[j]), expected, rtol=1e-3
            )


def test_firths_odds_ratio_adds_a_half_to_each_cell():
    g, y = np.repeat([1, 0, 0], [5, 60, 35]), np.repeat([0, 0, 1], [5, 60, 35])
    assert_allclose(scan(g[:, None], y).coef, np.log(0.5 / 5.5 / (35.5 / 60.5)), rtol=1e-5)


def test_columns_with_no_estimate():
    G, y, Z = cohort(n_columns=5)
    G = np.column_stack([np.ones(600), np.full(600, np.nan), 2 * Z[:, 1], y, G[:, 4]])
    with pytest.warns(ConvergenceWarning, match="4 of the 5 columns") as caught:
        found = scan(G, y, covariates=Z, firth="never")
    assert len(caught) == 1
    assert found.status.tolist() == ["constant", "constant", "collinear", "separated", "converged"]
    assert np.isnan(found.p_value).tolist() == [True] * 4 + [False]


def test_a_tiny_p_value_keeps_its_logarithm():
    rng = np.random.default_rng(0)
    g = rng.standard_normal((20_000, 1))
    found = scan(g, 2 * g[:, 0] > rng.logistic(size=20_000))
    assert found.p_value[0] == 0
    assert_allclose(found.log_p_value, np.log(2) + special.log_ndtr(-np.sqrt(found.statistic)))


def mapped(G, folder):
    np.save(folder / "G.npy", G)
    return np.load(folder / "G.npy", mmap_mode="r")


STORES = {
    "float32": lambda G, _: G.astype(np.float32, order="F"),
    "csr": lambda G, _: sparse.csr_array(G),
    "csc": lambda G, _: sparse.csc_matrix(G),
    "coo": lambda G, _: sparse.coo_array(G),
    "mapped": mapped,
    "dask": lambda G, _: da.from_array(G, (250, 3)),
    "pandas": lambda G, _: pd.DataFrame(G).astype("Int8"),
    "polars": lambda G, _: pl.DataFrame(G),
    "lists": lambda G, _: G.tolist(),
}


@pytest.mark.parametrize("name", STORES)
def test_any_store_and_any_threads_give_the_same_bits(name, tmp_path, monkeypatch):
    G, y, Z = cohort()
    expected = scan(G, y, covariates=Z, n_jobs=1)
    monkeypatch.setattr(scanning, "_BLOCK_VALUES", 1000)
    found = scan(STORES[name](G, tmp_path), y, covariates=Z, n_jobs=3)
    assert_array_equal(found.coef, expected.coef)
    assert_array_equal(found.p_value, expected.p_value)


def test_covariates_may_be_a_frame():
    G, y, Z = cohort()
    site = np.tile([*"abcdef"], 100)
    found = scan(G, y, covariates=pd.DataFrame({"z": Z[:, 0], "site": site}))
    dummies = np.column_stack([Z[:, 0], site[:, None] == [*"bcdef"]])
    assert_allclose(found.to_frame()["coef"], scan(G, y, covariates=dummies).coef, atol=1e-7)


def test_bad_input_is_named():
    G, y, Z = cohort()
    spoiled = G.astype(float)
    spoiled[9, 4] = np.inf
    for change, message in [
        ({"G": spoiled}, "infinity in row 9, column 4"),
        ({"G": G[:, 0]}, "a column for each test"),
        ({"G": G.T}, "G has 8 rows"),
        ({"covariates": spoiled[:, 3:]}, "covariates.*row 9, column 1"),
        ({"covariates": Z[:, [0, 0]]}, "covariates.*collinear"),
        ({"covariates": y}, "separated.*firth='always'"),
        ({"y": G[:, 7]}, "needs two"),
        ({"test": "t"}, "test must be"),
    ]:
        with pytest.raises(ValueError, match=message):
            scan(**{"G": G, "y": y, "covariates": Z} | change)


def test_plots():
    G, y, Z = cohort()
    found = scan(G, y, covariates=Z)
    ax = plot.manhattan(found, chromosomes=["2"] * 3 + ["$X"] * 5, positions=10 * np.arange(8))
    assert [label.get_text() for label in ax.get_xticklabels()] == ["2", "$X"]
    assert_allclose(ax.lines[1].get_ydata(), -np.log10(found.p_value[3:]))
    assert_allclose(plot.qq(found).lines[0].get_ydata(), -np.log10(np.sort(found.p_value)))
    pyplot.close("all")


@pytest.mark.parametrize("firth", ["never", "always"])
@pytest.mark.parametrize("lost", ["a", "z"])
def test_missing_values_may_take_a_whole_level_of_a_covariate(lost, firth):
    G, y, _ = cohort()
    sites = pd.DataFrame({"site": [lost] * 40 + ["b", "c"] * 280})
    masked = np.ma.array(G, mask=np.arange(G.size).reshape(G.shape) < 40 * 8)
    found = scan(masked, y, covariates=sites, firth=firth, test="lr")
    expected = scan(G[40:], y[40:], covariates=sites[40:], firth=firth, test="lr")
    assert_allclose(found.p_value, expected.p_value, rtol=1e-3)


def test_a_rare_column_among_many_rows_is_exact():
    G, y, Z = cohort(100_000, 2)
    G[12:] = 0
    G[:12] = 1
    exact = scan(G, y, covariates=Z, tol=0)
    assert_allclose(scan(G, y, covariates=Z).coef, exact.coef, atol=1e-4)


@pytest.mark.parametrize("code", [-1, -9])
def test_a_code_for_missing_genotypes_is_refused(code):
    G, y, _ = cohort()
    assert_allclose(scan(G - 1, y).coef, scan(G, y).coef, atol=1e-7)  # -1, 0 and 1 are values
    G = G.astype(float)
    G[5:45, 3], G[0, 3], G[:, 0] = code, np.nan, G[:, 0] / 3
    with pytest.raises(ValueError, match=f"{code} among genotypes .* row 5, column 3"):
        scan(G, y)
    assert np.isfinite(scan(np.ma.masked_equal(G, code), y).coef).all()
