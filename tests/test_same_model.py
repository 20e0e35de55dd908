"""Random combinations of options give the same model from every container and every call."""

from dataclasses import dataclass

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from logreg_fast import LogisticRegression, LogisticRegressionCV, fit_many
from logreg_fast._core import tuning

TOL = 1e-7
CLOSE = {"atol": 2e-5, "rtol": 2e-5}


@dataclass
class Case:
    X: np.ndarray | pd.DataFrame
    rows: dict  # y and the other arguments of `fit` that have an entry for each row
    options: dict


def draw_case(seed, has_levels):
    """The classes overlap and the columns are independent, so the optimal logits are unique."""
    rng = np.random.default_rng([seed, has_levels])

    def pick(*choices):
        return choices[rng.integers(len(choices))]

    n_rows, n_columns, n_classes = rng.integers(300, 500), rng.integers(2, 7), pick(2, 2, 3, 4)
    X = rng.standard_normal((n_rows, n_columns)) * (rng.random((n_rows, n_columns)) < 0.7)
    logits = X @ rng.standard_normal((n_columns, n_classes)) / n_columns
    shares = np.exp(logits) / np.exp(logits).sum(axis=1, keepdims=True)
    X = (X + rng.choice([0, 0, 3], n_columns)) * rng.choice([0.1, 1, 20], n_columns)
    X = X.astype(np.float32).astype(float)

    trials = pick(None, None, rng.integers(0, 6, n_rows))
    if trials is None:
        y = rng.multinomial(1, shares).argmax(axis=1)
    else:
        y = rng.multinomial(trials, shares)[:, 1 if n_classes == 2 else slice(None)]
    offset = rng.normal(1, 0.5, n_rows if n_classes == 2 else (n_rows, n_classes))
    rows = {
        "y": y,
        "trials": trials,
        "sample_weight": pick(None, rng.uniform(0.2, 3, n_rows), rng.integers(0, 4, n_rows)),
        "offset": pick(None, offset),
    }
    n_features = n_columns + has_levels
    limits = [pick((None, None), (0, None), (-0.1, 0.05), (0.01, 1)) for _ in range(n_features)]
    factors = dict(enumerate(rng.uniform(0.3, 3, n_classes)))
    options = {
        "C": pick(0.01, 0.1, 1.0, 100.0, np.inf),
        "l1_ratio": pick(0.0, 0.0, 0.5, 1.0),
        "fit_intercept": pick(True, True, False),
        "class_weight": pick(None, None, "balanced", factors, {0: 0} if n_classes > 2 else None),
        "penalty_factor": pick(None, rng.choice([0, 0.5, 1, 4], n_features)),
        "bounds": pick(None, None, (-0.2, 0.3), limits),
        "standardize": pick(False, True),
        "missing": pick("error", "indicator"),
        "tol": TOL,
    }
    gaps = 0.25 * (options["missing"] == "indicator")
    X[rng.random(X.shape) < gaps * (rng.random(n_columns) < 0.5)] = np.nan
    if has_levels:
        levels = list("abcdef")[: pick(2, 3, 6)]
        kinds = pd.Series(rng.choice(levels, n_rows)).mask(rng.random(n_rows) < pick(0, gaps))
        X = as_pandas(X).assign(kind=kinds)
        options["min_frequency"] = pick(None, 0.15)
    return Case(X, {name: each for name, each in rows.items() if each is not None}, options)


def as_pandas(X):
    return pd.DataFrame(X).rename(columns=lambda name: name if name == "kind" else f"x{name}")


def as_frame(X):
    return X if isinstance(X, pd.DataFrame) else as_pandas(X)


FRAMES = {
    "pandas": as_frame,
    "pandas, nullable": lambda X: as_frame(X).convert_dtypes(),
    "polars": lambda X: pl.from_pandas(as_frame(X)),
    "Arrow": lambda X: pa.Table.from_pandas(as_frame(X)),
    "Dask frame": lambda X: dd.from_pandas(as_frame(X), npartitions=2),
}
MATRICES = {
    "Fortran": np.asfortranarray,
    "strided": lambda X: X.repeat(2, axis=1)[:, ::2],
    "float32": lambda X: X.astype(np.float32),
    "CSR": sparse.csr_array,
    "CSC, float32": lambda X: sparse.csc_array(X, dtype=np.float32),
    "lists": np.ndarray.tolist,
    "Dask array": lambda X: da.from_array(X, (170, -1)),
}


def by_groups(case):
    """Two groups with the same rows, interleaved."""
    twice = np.arange(len(case.X)).repeat(2)
    X = case.X.iloc[twice] if isinstance(case.X, pd.DataFrame) else case.X[twice]
    rows = {name: each[twice] for name, each in case.rows.items()}
    return fit_many(X, **rows, groups=np.arange(len(twice)) % 2, **case.options)[1]


def by_axis(case, *names, n_models=2):
    """The arguments with these names are repeated along an axis of models."""
    given = {"X": case.X, "sample_weight": np.ones(len(case.X))} | case.rows
    stacked = {name: np.stack([given[name]] * n_models) for name in names if name in given}
    return fit_many(**given | stacked, **case.options)[-1]


def by_stack(case):
    takes_stack = isinstance(case.X, np.ndarray) and case.options["missing"] == "error"
    return by_axis(case, "X" if takes_stack else "offset")


def by_cross_validation(case):
    options = dict(case.options)
    grid = {"Cs": [options.pop("C")], "l1_ratios": [options.pop("l1_ratio")], "cv": 3}
    return LogisticRegressionCV(**grid, **options).fit(case.X, **case.rows)


CALLS = {
    "fit_many": lambda case: fit_many(case.X, **case.rows, **case.options)[0],
    "fit_many, by groups": by_groups,
    "fit_many, by targets": lambda case: by_axis(case, "y", "trials", "offset"),
    "fit_many, by weights": lambda case: by_axis(
        case, "sample_weight", n_models=tuning.FEWEST_POOLED
    ),
    "fit_many, by a stack": by_stack,
    "LogisticRegressionCV": by_cross_validation,
}


def fit_in_each_way(case):
    """Yields a name, a model, and X as that model was given it."""
    for name, convert in (FRAMES | (MATRICES if isinstance(case.X, np.ndarray) else {})).items():
        X = convert(case.X)
        yield name, LogisticRegression(**case.options).fit(X, **case.rows), X
    for name, call in CALLS.items():
        yield name, call(case), case.X


def contrasts(model):
    """Adding one vector to each class's coefficients changes no probability."""
    table = np.column_stack([model.coef_, model.intercept_])
    return table - table[-1] if len(table) > 1 else table


def assert_every_way_agrees(case):
    expected = LogisticRegression(**case.options).fit(case.X, **case.rows)
    offset = case.rows.get("offset")
    probabilities = expected.predict_proba(case.X, offset=offset)
    # A lasso may cost the same when a constant moves from all the levels to the intercept.
    is_unique = isinstance(case.X, np.ndarray) or case.options["l1_ratio"] < 1
    with dask.config.set(scheduler="synchronous"):
        for name, model, X in fit_in_each_way(case):
            message = f"{name}, with {list(case.rows)} and {case.options}"
            found = np.asarray(model.predict_proba(X, offset=offset))
            assert_allclose(found, probabilities, **CLOSE, err_msg=message)
            if is_unique:
                assert_allclose(contrasts(model), contrasts(expected), **CLOSE, err_msg=message)


@pytest.mark.parametrize("has_levels", [False, True])
@pytest.mark.parametrize("seed", range(24))
def test_every_way_gives_the_same_model(seed, has_levels):
    assert_every_way_agrees(draw_case(seed, has_levels))


def test_standardized_counts_of_several_classes_beside_many_levels():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": rng.normal(size=200), "kind": rng.choice(list("abcdef"), 200)})
    rows = {"y": rng.multinomial(4, [0.2, 0.3, 0.5], 200), "trials": np.full(200, 4)}
    options = {"C": 1.0, "l1_ratio": 0.0, "standardize": True, "tol": TOL}
    assert_every_way_agrees(Case(X, rows, options))
