"""pandas, polars and Arrow frames, against matrices that are encoded by hand."""

import io
import json
import pickle
import tracemalloc
import weakref
from datetime import date, datetime, timedelta
from decimal import Decimal

import formulaic
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.csv
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import linear_model
from sklearn.model_selection import cross_val_score

from logreg_fast import LogisticRegression, load
from logreg_fast.exceptions import SeparationWarning

LIBRARIES = {
    "pandas": pd.DataFrame,
    "objects": lambda columns: pd.DataFrame(columns, dtype=object),
    "nullable": np.errstate(invalid="ignore")(
        lambda columns: pd.DataFrame(columns).convert_dtypes()
    ),
    "pandas-on-arrow": lambda columns: pa.table(columns).to_pandas(types_mapper=pd.ArrowDtype),
    "polars": pl.DataFrame,
    "arrow": pa.table,
    "arrow-batch": pa.record_batch,
}
Y = [0, 1, 1, 0, 1, 0]
SIZES = ["small", "large", "small", "medium", "medium", "large"]


@pytest.fixture(params=LIBRARIES)
def frame(request):
    return LIBRARIES[request.param]


def people(n_towns=3, n_rows=600, n_classes=2):
    rng = np.random.default_rng(0)
    columns = {
        "age": rng.integers(18, 80, n_rows).tolist(),
        "job": rng.choice(["staff", "freelance", "retired"], n_rows).tolist(),
        "income": rng.normal(3e4, 1e4, n_rows).tolist(),
        "owner": (rng.random(n_rows) < 0.4).tolist(),
        "town": [f"t{k:02}" for k in rng.permutation(n_rows) % n_towns],
    }
    return columns, rng.integers(n_classes, size=n_rows)


def by_hand(columns, drop_first=False):
    parts = {}
    for name, values in columns.items():
        if isinstance(values[0], str):
            for level in sorted(set(values))[drop_first:]:
                parts[f"{name}[{level}]"] = np.array(values) == level
        else:
            parts[name] = values
    return list(parts), np.array(list(parts.values()), float).T


def head(columns, n_rows):
    return {name: values[:n_rows] for name, values in columns.items()}


@pytest.mark.parametrize("n_towns", [3, 25], ids=["dense", "sparse"])
@pytest.mark.parametrize(("C", "n_classes"), [(1, 2), (np.inf, 2), (1, 3)])
def test_agrees_with_scikit_learn_on_dummies(frame, n_towns, C, n_classes):
    columns, y = people(n_towns, n_classes=n_classes)
    names, X = by_hand(columns, drop_first=np.inf == C)
    theirs = linear_model.LogisticRegression(C=min(C, 1e12), solver="newton-cholesky", tol=1e-12)
    expected = theirs.fit(X, y).predict_proba(X)
    model = LogisticRegression(C=C, tol=1e-7).fit(frame(columns), y)
    assert list(model.coef_names_) == names
    assert list(model.feature_names_in_) == list(columns)
    assert model.n_features_in_ == 5
    assert_allclose(model.coef_, theirs.coef_, atol=1e-5)
    for n_rows in 1, 20, 600:
        assert_allclose(model.predict_proba(frame(head(columns, n_rows))), expected[:n_rows], 1e-5)


def test_a_model_predicts_from_any_library(frame):
    columns, y = people()
    model = LogisticRegression().fit(pd.DataFrame(columns), y)
    expected = by_hand(columns)[1] @ model.weights + model.bias
    assert_allclose(model.decision_function(frame(columns)), expected, atol=1e-12)


def test_without_an_intercept_the_first_factor_keeps_every_level():
    columns, y = people()
    X = pd.DataFrame(columns)
    model = LogisticRegression(C=np.inf, fit_intercept=False, tol=1e-7).fit(X, y)
    assert model.encoding_.references == {"town": "t00"}
    usual = LogisticRegression(C=np.inf, tol=1e-7).fit(X, y)
    assert_allclose(model.predict_proba(X), usual.predict_proba(X), 1e-5)


ORDER = ["tiny", "small", "medium", "large"]
ORDERED = pd.DataFrame({"size": pd.Categorical(SIZES, ORDER, ordered=True)})


@pytest.mark.parametrize(
    "X",
    [
        ORDERED,
        pd.DataFrame({"size": pd.Categorical(SIZES, ORDER)}),
        pl.DataFrame({"size": pl.Series(SIZES, dtype=pl.Enum(ORDER))}),
        pa.table(ORDERED),
        pa.concat_tables([pa.table(ORDERED[:2]), pa.table(ORDERED[2:])]),
        pa.table(ORDERED).to_pandas(types_mapper=pd.ArrowDtype),
    ],
)
def test_declared_order_picks_the_reference(X):
    model = LogisticRegression(C=np.inf).fit(X, Y)
    assert list(model.coef_names_) == ["size[medium]", "size[large]"]


@pytest.mark.parametrize(
    "X",
    [
        pl.DataFrame({"size": pl.Series(SIZES, dtype=pl.Categorical)}),
        pa.table({"size": pa.array(SIZES).dictionary_encode()}),
        pa.table({"size": pa.array(SIZES, pa.large_string())}),
        pa.table({"size": pa.array(SIZES, pa.string_view())}),
    ],
)
def test_other_levels_are_sorted(X):
    assert LogisticRegression().fit(X, Y).encoding_.levels == {"size": ["large", "medium", "small"]}


def test_categories_that_are_not_text():
    X = pd.DataFrame({"month": pd.Categorical([10, 2, 2, 10, 1, 1])})
    X["age"] = pd.cut([5, 15, 5, 5, 15, 15], [0, 10, 20])
    model = LogisticRegression().fit(X, Y)
    names = ["month[1]", "month[2]", "month[10]", "age[(0, 10]]", "age[(10, 20]]"]
    assert list(model.coef_names_) == names
    for dtype in int, float:
        assert_allclose(model.predict_proba(X.astype({"month": dtype})), model.predict_proba(X))


def test_rows_of_reference_levels_alone(frame):
    towns = [f"t{k}" for k in range(8) for _ in range(3)]
    model = LogisticRegression(C=np.inf, tol=1e-7).fit(frame({"town": towns}), [0, 1, 1] * 8)
    for n_rows in 1, 100:
        assert_allclose(model.predict_proba(frame({"town": ["t0"] * n_rows}))[:, 1], 2 / 3, 1e-5)


def test_nothing_but_references():
    with pytest.raises(ValueError, match="only one level: 'a'"):
        LogisticRegression(C=np.inf).fit(pd.DataFrame({"a": ["x"] * 6}), Y)


def peak_bytes(function):
    tracemalloc.start()
    try:
        function()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_many_levels_stay_sparse():
    X = pl.DataFrame({"shop": [f"s{k % 50_000}" for k in range(60_000)]})
    y = np.random.default_rng(0).integers(2, size=len(X))
    model = LogisticRegression()
    assert peak_bytes(lambda: model.fit(X, y).predict(X)) < 60e6
    assert model.coef_.shape == (1, 50_000)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("library", [pd.DataFrame, pl.DataFrame])
def test_one_float_type_is_not_copied(library, dtype):
    rng = np.random.default_rng(0)
    values, y = rng.normal(size=(100, 20_000)).astype(dtype).T, rng.integers(2, size=20_000)
    X = library(values)
    model = LogisticRegression().fit(X, y)
    assert np.shares_memory(model._features(X), model._features(X))
    assert peak_bytes(lambda: model.fit(X, y)) < values.nbytes / 2


def test_a_wide_frame_of_several_types(frame):
    rng = np.random.default_rng(0)
    kinds = [float, np.float32, int, bool] * 15
    columns = {f"x{j}": rng.integers(3, size=50).astype(kind) for j, kind in enumerate(kinds)}
    columns = {"size": (SIZES * 9)[:50]} | columns
    y = rng.integers(2, size=50)
    names, matrix = by_hand(columns)
    model = LogisticRegression().fit(frame(columns), y)
    assert list(model.coef_names_) == names
    assert_allclose(model.coef_, LogisticRegression().fit(matrix, y).coef_, atol=1e-4)
    for name in "x1", "x2", "x3":
        columns[name] = [*columns[name][:49].tolist(), None]
    with pytest.raises(ValueError, match=r"'x1' .*'x2' .*'x3' \(first in row 49\)"):
        model.fit(frame(columns), y)


def test_decimals(frame):
    prices = [Decimal(text) for text in ["1.10", "2.25", "0.50", "3.00", "4.75", "0.10"]]
    model = LogisticRegression().fit(frame({"price": prices}), Y)
    expected = LogisticRegression().fit(np.array(prices, float)[:, None], Y)
    assert_allclose(model.coef_, expected.coef_)
    assert_allclose(model.decision_function(frame({"price": [Decimal(0)]})), model.intercept_)


@pytest.mark.parametrize("n_sparse", [1, 12], ids=["dense", "sparse"])
@pytest.mark.parametrize("others", [[], ["age"], ["age", "job", "town"]], ids=len)
def test_sparse_columns_give_the_fit_of_dense_ones(n_sparse, others):
    columns, y = people()
    rng, kinds = np.random.default_rng(1), [(float, 0), (bool, False), ("i1", 0), (int, 7)] * 3
    columns = {name: columns[name] for name in others}
    X = pd.DataFrame(columns)
    for j, (kind, fill) in enumerate(kinds[:n_sparse]):
        values = np.where(rng.random(600) < 0.1, rng.integers(1, 5, 600), fill).astype(kind)
        columns[f"s{j}"] = values
        X[f"s{j}"] = pd.arrays.SparseArray(
            values, fill_value=fill, kind=["integer", "block"][j % 2]
        )
    names, matrix = by_hand(columns)
    model, expected = (LogisticRegression(tol=1e-7).fit(held, y) for held in (X, matrix))
    assert list(model.coef_names_) == names
    assert_allclose(model.coef_, expected.coef_, atol=1e-6)
    for n_rows in 1, 600:
        assert_allclose(
            model.predict_proba(X[:n_rows]), expected.predict_proba(matrix[:n_rows]), 1e-5
        )


@pytest.mark.parametrize("others", [{}, {"x": 1.5, "size": ["big", "small"] * 10_000}], ids=len)
def test_sparse_columns_stay_sparse(others):
    shops = np.random.default_rng(0).integers(500, size=20_000)
    X = pd.get_dummies(shops, prefix="shop", sparse=True, dtype=float).assign(**others)
    model = LogisticRegression()
    assert peak_bytes(lambda: model.fit(X, shops % 2).predict(X)) < 8e6  # a dense copy takes 8e7
    assert model.score(X, shops % 2) == 1


@pytest.mark.parametrize("fill", [0, 1, np.nan])
def test_missing_values_in_sparse_columns(fill):
    X = pd.DataFrame({"x": pd.arrays.SparseArray([1, 0, np.nan, 0, np.nan, 2], fill_value=fill)})
    with pytest.raises(ValueError, match=r"2 in column 'x' \(first in row 2\)"):
        LogisticRegression().fit(X, Y)


def test_sparse_columns_of_nothing_but_zeros_or_of_text():
    X = pd.DataFrame({"x": pd.arrays.SparseArray([0.0] * 6, fill_value=0)})
    assert_allclose(LogisticRegression().fit(X, Y).predict_proba(X), 0.5)
    X = pd.DataFrame({"size": pd.arrays.SparseArray(SIZES, fill_value="small")})
    assert LogisticRegression().fit(X, Y).encoding_.levels == {"size": sorted(set(SIZES))}


class Forwarding:
    def __init__(self, frame):
        self._frame = frame

    def __getattr__(self, name):
        return getattr(self._frame, name)


@pytest.mark.parametrize("proxy", [weakref.proxy, Forwarding, formulaic.ModelMatrix])
def test_proxies_are_read_as_their_frames(frame, proxy):
    X, swapped = frame({"a": Y, "b": SIZES}), frame({"b": SIZES, "a": Y})
    model = LogisticRegression().fit(proxy(X), Y)
    assert list(model.feature_names_in_) == ["a", "b"]
    assert_allclose(model.predict_proba(proxy(X)), LogisticRegression().fit(X, Y).predict_proba(X))
    assert_allclose(model.predict_proba(proxy(swapped)), model.predict_proba(X))


@pytest.mark.parametrize("base", [pd.DataFrame, pl.DataFrame])
def test_subclasses_keep_their_names(base):
    X = type("Subclass", (base,), {})({"a": Y, "b": SIZES})
    assert list(LogisticRegression().fit(X, Y).feature_names_in_) == ["a", "b"]


@pytest.mark.parametrize("name", ["age", "job", "income", "owner"])
def test_missing_values_are_counted(frame, name):
    columns, y = people()
    model = LogisticRegression().fit(frame(columns), y)
    columns[name][3] = columns[name][7] = columns["town"][1] = None
    message = rf"2 in column '{name}' \(first in row 3\), 1 in column 'town'"
    with pytest.raises(ValueError, match=message):
        model.fit(frame(columns), y)
    for n_rows in 10, 600:
        with pytest.raises(ValueError, match=message):
            model.predict(frame(head(columns, n_rows)))
    with pytest.raises(ValueError, match=f"2 in column '{name}'"):
        model.fit(frame({name: columns[name]}), y)
    with pytest.raises(ValueError, match=f"600 in column '{name}'"):
        model.fit(frame({name: [None] * 600}), y)


@pytest.mark.parametrize("missing", [np.nan, None, pd.NA, pd.NaT, Decimal("NaN")])
@pytest.mark.parametrize("value", ["a", 1.5])
def test_every_spelling_of_missing(missing, value):
    X = pd.DataFrame({"x": pd.Series([value] * 5 + [missing], dtype=object)})
    with pytest.raises(ValueError, match="1 in column 'x'"):
        LogisticRegression().fit(X, Y)


def test_missing_categories():
    X = pd.DataFrame({"x": pd.Categorical(["a", "b", None] * 2)})
    for held in X, pl.from_pandas(X), pa.table(X):
        with pytest.raises(ValueError, match="2 in column 'x'"):
            LogisticRegression().fit(held, Y)


@pytest.mark.parametrize("n_towns", [3, 25])
def test_infinity_is_named(frame, n_towns):
    columns, y = people(n_towns)
    model = LogisticRegression().fit(frame(columns), y)
    columns["income"][2] = np.inf
    for call in model.score, model.fit:
        with pytest.raises(ValueError, match="infinity in row 2, column 'income'"):
            call(frame(columns), y)


def test_separation_names_the_level():
    columns, y = people()
    y[np.array(columns["job"]) == "retired"] = 0
    with pytest.warns(SeparationWarning, match=r"by column 'job\[retired\]':"):
        LogisticRegression(C=np.inf).fit(pd.DataFrame(columns), y)


@pytest.mark.parametrize("n_towns", [3, 25])
@pytest.mark.parametrize("n_rows", [1, 100])
def test_unseen_levels(frame, n_towns, n_rows):
    columns, y = people(n_towns)
    model = LogisticRegression().fit(frame(columns), y)
    new = head(columns, n_rows)
    expected = model.decision_function(frame(new))
    expected[0] -= model.weights[list(model.coef_names_).index(f"job[{new['job'][0]}]")]
    new["job"][0] = "pilot"
    assert_allclose(model.decision_function(frame(new)), expected, atol=1e-12)
    model.set_params(unseen_levels="error")
    with pytest.raises(ValueError, match=r"'job' of X has levels .* not see: 'pilot'"):
        model.predict(frame(new))
    model.set_params(unseen_levels="zero")
    assert_allclose(model.decision_function(frame(new)), expected, atol=1e-12)
    with pytest.raises(ValueError, match="unseen_levels must be"):
        model.set_params(unseen_levels="skip").fit(frame(columns), y)


@pytest.mark.parametrize(
    ("kind", "values"),
    [
        ("numbers", ["1,234.5", "12 ", "7"]),
        ("numbers", ["1.234,5", "-0,5", "1\xa0000"]),
        ("numbers", ["$5", "(12.00)", "3 €"]),
        ("numbers", ["5%", "1e-3", "?"]),
        ("numbers", ["1", "2", " "]),
        ("numbers", [*map(str, range(29)), "refused"]),
        ("dates", ["2024-01-31", "2024-02-01 10:30:00", "2024-02-01T10:30:00Z"]),
        ("dates", ["31.01.2024", "1/2/24", "NA"]),
        ("dates", ["31-Jan-2024", "March 3, 2021", "Dec-11"]),
    ],
)
def test_numbers_and_dates_as_text(frame, kind, values):
    y = [0, 1] * len(values)
    with pytest.raises(ValueError, match=f"'x' of X is text that looks like {kind}"):
        LogisticRegression().fit(frame({"x": values * 2}), y)
    declared = pd.DataFrame({"x": pd.Categorical(values * 2)})
    assert LogisticRegression().fit(declared, y).coef_.size == len(values)


@pytest.mark.parametrize(
    "values", [["1", "2", "3+"], ["18-24", "25-34", "35-44"], ["NA", "?", "May"], ["é", "男", "ß"]]
)
def test_text_that_is_levels(frame, values):
    model = LogisticRegression().fit(frame({"x": values * 2}), Y)
    assert model.encoding_.levels == {"x": sorted(values)}


@pytest.mark.parametrize(
    "value", [date(2024, 1, 31), datetime(2024, 1, 31), timedelta(1), [1, 2], {"a": 1}, b"a"]
)
def test_other_types_are_refused(frame, value):
    model = LogisticRegression().fit(frame({"x": list(range(6))}), Y)
    for call in model.fit, model.score:
        with pytest.raises(ValueError, match="Column 'x' of X holds"):
            call(frame({"x": [value] * 6}), Y)


def test_text_among_numbers():
    with pytest.raises(ValueError, match="'x' of X holds int and str"):
        LogisticRegression().fit(pd.DataFrame({"x": [1, 2, "three"] * 2}), Y)
    model = LogisticRegression().fit(pd.DataFrame({"x": range(6)}), Y)
    with pytest.raises(ValueError, match=r"'x' of X has text .* '12'"):
        model.predict(pd.DataFrame({"x": ["12"]}))


@pytest.mark.parametrize("read", [pd.read_csv, pl.read_csv, pyarrow.csv.read_csv])
def test_csv_files(read):
    columns, y = people()
    text = pd.DataFrame(columns).to_csv(index=False, lineterminator="\r\n").encode("utf-8-sig")
    model = LogisticRegression().fit(read(io.BytesIO(text)), y)
    assert list(model.coef_names_) == by_hand(columns)[0]
    assert_allclose(model.coef_, LogisticRegression().fit(by_hand(columns)[1], y).coef_, atol=1e-6)


@pytest.mark.parametrize("name", ["y", "sample_weight", "offset"])
def test_indices_must_agree_only_in_a_summary(name):
    X = pd.DataFrame({"size": SIZES}, index=[5, 4, 3, 2, 1, 0])
    values = {"y": Y, "sample_weight": [1, 2, 3, 1, 1, 2], "offset": [0, 0.5, 0, 1, 0, 0]}
    expected = LogisticRegression(C=np.inf).fit(X, **values)
    arguments = {key: pd.Series(value, X.index) for key, value in values.items()}
    arguments[name] = arguments[name].reset_index(drop=True)
    model = LogisticRegression(C=np.inf).fit(X, **arguments)
    assert_array_equal(model.coef_, expected.coef_)
    assert model.score(X, **arguments) == expected.score(X, **values)
    for held in X, Forwarding(X):
        with pytest.raises(ValueError, match=f"row 0 is 0 in {name} and 5 in X"):
            model.summary(held, **arguments)


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["a"], "now missing:\n- b\n"),
        (["a", "c"], "unseen at fit time:\n- c\n"),
    ],
)
def test_columns_must_match(frame, names, message):
    model = LogisticRegression().fit(frame({"a": Y, "b": SIZES}), Y)
    with pytest.raises(ValueError, match=message):
        model.predict(frame(dict.fromkeys(names, Y)))


def test_cross_validation(frame):
    if frame is pa.record_batch:
        pytest.skip("scikit-learn cannot split a RecordBatch")
    columns, y = people()
    expected = cross_val_score(LogisticRegression(), by_hand(columns)[1], y, cv=2)
    assert_allclose(cross_val_score(LogisticRegression(), frame(columns), y, cv=2), expected)


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (pd.DataFrame(np.eye(6, 2), columns=["a", "a"]), "more than one column named 'a'"),
        (pd.DataFrame(np.eye(6, 2), columns=[1, "1"]), "more than one column named '1'"),
        (pa.table([Y, Y], ["a", "a"]), "more than one column named 'a'"),
        (pl.DataFrame({"a": SIZES})[:0], "0 sample"),
        (pd.DataFrame(index=range(6)), "0 feature"),
        (pl.LazyFrame({"a": Y}), "Collect it"),
    ],
)
def test_unusable_frames(X, message):
    with pytest.raises((ValueError, TypeError), match=message):
        LogisticRegression().fit(X, Y)


@pytest.mark.parametrize("labels", [[0, 1], [7, "b"], [("a", 1), ("a", 2)]])
def test_names_that_are_not_strings(labels):
    X = pd.DataFrame(dict(zip(labels, [Y, SIZES], strict=True)))
    model = LogisticRegression().fit(X, Y)
    assert not hasattr(model, "feature_names_in_")
    assert model.coef_names_[1] == f"{labels[1]}[large]"
    assert_array_equal(model.predict(X), Y)
    with pytest.raises(ValueError, match="same order"):
        model.predict(X.iloc[:, ::-1])


def test_arrays_and_frames_in_turn(frame):
    columns = {"a": Y, "b": [0.5, 1, 2, 3, 4, 5.0]}
    X, array = frame(columns), by_hand(columns)[1]
    model = LogisticRegression().fit(X, Y)
    expected = model.predict_proba(X)
    with pytest.warns(UserWarning, match="does not have valid feature names"):
        assert_allclose(model.predict_proba(array), expected)
    assert not hasattr(model.fit(array, Y), "feature_names_in_")
    with pytest.warns(UserWarning, match="fitted without feature names"):
        assert_allclose(model.predict_proba(X), expected)
    assert_allclose(model.predict_proba(pd.DataFrame(array)), expected)
    with pytest.raises(ValueError, match="must be a frame with the columns 'size'"):
        model.fit(frame({"size": SIZES}), Y).predict(np.eye(3))


@pytest.mark.parametrize("C", [1, np.inf])
def test_levels_are_saved(frame, C, tmp_path):
    columns, y = people()
    X = frame(columns)
    model = LogisticRegression(C=C).fit(X, y)
    model.save(tmp_path / "model.json")
    for copy in load(tmp_path / "model.json"), pickle.loads(pickle.dumps(model)):
        assert copy.encoding_ == model.encoding_
        assert_array_equal(copy.predict_proba(X), model.predict_proba(X))


@pytest.mark.parametrize(
    "damage",
    [
        {"columns": 3},
        {"levels": {"size": ["large", "small"]}},
        {"levels": {"size": ["small", "medium", "large"]}},
        {"levels": {"size": [1, 2, []]}},
        {"references": {"size": "huge"}},
        {"colour": 1},
        {"is_named": "yes"},
        {"types": {"size": "text"}},
        {"types": {"age": ["text"]}},
        {"zero_if_unseen": "size"},
        {"zero_if_unseen": ["age"]},
    ],
)
def test_damaged_encodings_do_not_load(damage, tmp_path):
    path = tmp_path / "model.json"
    LogisticRegression().fit(pd.DataFrame({"size": SIZES}), Y).save(path)
    document = json.loads(path.read_text())
    document["fitted"]["encoding_"]["encoding"].update(damage)
    path.write_text(json.dumps(document))
    with pytest.raises(ValueError, match=r"Cannot load .*(encoding_|coef_)"):
        load(path)
