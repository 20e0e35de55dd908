"""Rows keep their labels, weights and offsets, in whatever order Dask delivers them."""

import itertools
import tracemalloc

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client
from support import draw

from logreg_fast import LogisticRegression, LogisticRegressionCV, regularization_path

FEATURES = ["a", "b"]
RUNS = itertools.count()  # the seed of each call, so that no two calls agree


def next_run():
    """Dask pickles this by name. It cannot pickle the counter itself."""
    return next(RUNS)


def draw_table():
    X, y = draw(600, 2)
    rng = np.random.default_rng(0)
    table = pd.DataFrame(X, columns=FEATURES).assign(y=y, id=rng.permutation(600))
    return table.assign(group=table["id"] % 7, w=rng.integers(1, 4, 600), o=rng.normal(size=600))


TABLE = draw_table()


def lazy(table=TABLE):
    return dd.from_pandas(table, npartitions=3)


def mixed(rows):
    return rows.iloc[np.random.default_rng(next_run()).permutation(len(rows))]


def read_mixed(part, columns=None):
    return mixed(TABLE.iloc[200 * part : 200 * part + 200])[columns or list(TABLE)]


def merged():
    return lazy(TABLE[["id", *FEATURES]]).merge(lazy(TABLE.drop(columns=FEATURES)), on="id")


def dealt():
    """Even the partition of a row, and the length of each, vary."""

    def deal():
        return np.random.default_rng(next_run()).integers(3, size=600)

    hands = dask.delayed(deal)()
    parts = [dask.delayed(lambda hands, k: TABLE[hands == k])(hands, k) for k in range(3)]
    return dd.from_delayed(parts, meta=TABLE[:0])


SOURCES = {
    "merge": merged,
    "shuffle": lambda: lazy().shuffle("group").repartition(npartitions=4),
    "index with ties": lambda: lazy().set_index("group"),
    "sample": lambda: lazy().sample(frac=1.0),
    "map_partitions": lambda: lazy().map_partitions(mixed),
    "reader of columns": lambda: dd.from_map(read_mixed, range(3)),
    "varying lengths": dealt,
}


@pytest.fixture(scope="module", params=["local", "cluster"])
def scheduler(request):
    if request.param == "local":
        yield
        return
    options = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    with Client(processes=False, n_workers=2, threads_per_worker=1, silence_logs=100, **options):
        yield


def fit(rows, **settings):
    model = LogisticRegression(C=np.inf, tol=1e-7, **settings)
    return model.fit(rows[FEATURES], rows["y"], rows["w"], offset=rows["o"])


def score(model, rows):
    return model.score(rows[FEATURES], rows["y"], rows["w"], offset=rows["o"])


def assert_pairs(X, y):
    """Of the two columns and the labels of the table, as arrays or as frames."""
    plain = TABLE[FEATURES] if isinstance(X, dd.DataFrame) else TABLE[FEATURES].to_numpy()
    model = LogisticRegression().fit(plain, TABLE["y"])
    assert model.score(X, y) == model.score(plain, TABLE["y"])


@pytest.mark.parametrize("source", SOURCES)
def test_fit_score_and_prediction(scheduler, source):
    rows, expected = SOURCES[source](), fit(TABLE)
    np.testing.assert_allclose(fit(rows).coef_, expected.coef_, rtol=1e-5)
    assert score(expected, rows) == score(expected, TABLE)
    logits, wanted = (expected.decision_function(t[FEATURES], offset=t["o"]) for t in (rows, TABLE))
    np.testing.assert_allclose(np.sort(logits.compute()), np.sort(wanted))


def test_path_and_summary(scheduler):
    model = fit(TABLE)
    (path, summary), (wanted_path, wanted_summary) = (
        (
            regularization_path(rows[FEATURES], rows["y"], Cs=[0.1, 1], tol=1e-7),
            model.summary(rows[FEATURES], rows["y"], sample_weight=rows["w"], offset=rows["o"]),
        )
        for rows in (merged(), TABLE)
    )
    np.testing.assert_allclose(path.coefs, wanted_path.coefs, rtol=1e-5)
    np.testing.assert_allclose(summary.conf_int, wanted_summary.conf_int, rtol=1e-6)


def test_a_search_sees_one_computation_of_the_rows(scheduler, tmp_path):
    def sample_and_record(part):
        rows = read_mixed(part).iloc[: 150 + next_run() % 50]
        with open(tmp_path / str(part), "xb") as file:  # a second call would fail
            rows.to_pickle(file)
        return rows

    def search(rows):
        model = LogisticRegressionCV(Cs=[0.01, 1], cv=2, tol=1e-7)
        return model.fit(rows[FEATURES], rows["y"], rows["w"], offset=rows["o"])

    model = search(dd.from_map(sample_and_record, range(3), meta=TABLE[:0]))
    expected = search(pd.concat(pd.read_pickle(tmp_path / str(part)) for part in range(3)))
    np.testing.assert_allclose(model.scores_, expected.scores_, rtol=1e-5)
    np.testing.assert_allclose(model.coef_, expected.coef_, rtol=1e-5)


def test_arrays_and_frames_share_their_steps(scheduler):
    table = da.from_array(TABLE[[*FEATURES, "y"]].to_numpy(), (200, 3))
    table = table.map_blocks(lambda rows: np.random.default_rng(next_run()).permutation(rows))
    assert_pairs(table[:, :2], table[:, 2].rechunk(70))
    assert_pairs(dd.from_dask_array(table[:, :2], FEATURES), table[:, 2])
    for rows in lazy().map_partitions(mixed), merged().persist():
        assert_pairs(rows[FEATURES].to_dask_array(lengths=True), rows["y"].values)
        assert_pairs(rows[FEATURES].values, rows["y"])


def test_a_plan_that_would_read_the_source_twice_is_not_used():
    rows = dd.from_map(read_mixed, range(3))
    assert_pairs(rows[FEATURES].partitions[[0, 1, 2]], rows["y"])


def test_the_columns_of_a_categorized_frame():
    rows, table = lazy().categorize(["group"]), TABLE.astype({"group": "category"})
    expected = LogisticRegression(tol=1e-7).fit(table[["a", "group"]], table["y"])
    model = LogisticRegression(tol=1e-7).fit(rows[["a", "group"]], rows["y"])
    np.testing.assert_allclose(
        model.predict_proba(table[["a", "group"]]),
        expected.predict_proba(table[["a", "group"]]),
        rtol=1e-5,
    )


@pytest.mark.parametrize("least_weight", [None, 2])
def test_a_repartition_by_size_loses_no_rows(least_weight, tmp_path):
    lazy(TABLE.assign(**{f"unused{j}": 0.0 for j in range(6)})).to_parquet(tmp_path)
    rows = dd.read_parquet(tmp_path)[[*FEATURES, "y", "w", "o"]].repartition(partition_size="12kB")
    rows, table = (t[t["w"] >= least_weight] if least_weight else t for t in (rows, TABLE))
    np.testing.assert_allclose(fit(rows).coef_, fit(table).coef_, rtol=1e-5)


def test_only_the_columns_in_use_are_read():
    asked = []

    def read(part, columns=None):
        asked.append(sorted(columns))
        return read_mixed(part, columns)

    rows = dd.from_map(read, range(3), meta=TABLE[:0])
    with dask.config.set(scheduler="sync"):
        assert_pairs(rows[FEATURES], rows["y"])
    assert asked == [["a", "b", "y"]] * 3


@pytest.mark.parametrize("source", ["merge", "index with ties", "reader of columns"])
def test_an_order_that_is_left_to_chance_is_refused(scheduler, source):
    rows, model = SOURCES[source](), fit(TABLE)
    X, y = rows[FEATURES], rows["y"]
    for arguments in (X.values, y.values), (X, y.compute()), (X, y, np.ones(600)):
        with pytest.raises(ValueError, match="cannot be paired"):
            LogisticRegression().fit(*arguments)
    with pytest.raises(ValueError, match="cannot be paired with those of offset"):
        model.predict(X, offset=np.zeros(600)).compute()
    assert (
        model.predict(X, offset=0).compute().sum() == model.predict(TABLE[FEATURES], offset=0).sum()
    )


def test_dask_arguments_beside_an_X_in_memory(scheduler):
    rows, model, X = lazy(), fit(TABLE), TABLE[FEATURES]
    assert model.score(X, rows["y"], rows["w"], offset=rows["o"]) == score(model, TABLE)
    for method in LogisticRegression().fit, model.score:
        with pytest.raises(ValueError, match="y cannot be paired with those of X"):
            method(X, merged()["y"], offset=0)
    with pytest.raises(ValueError, match="offset cannot be paired with those of X"):
        model.predict(X, offset=merged()["o"])


def test_arrays_of_a_merge_are_refused_after_another_exchange(scheduler):
    rows = merged()
    X, y = (rows[columns].to_dask_array(lengths=True) for columns in (FEATURES, "y"))
    with pytest.raises(ValueError, match="cannot be paired"):
        LogisticRegression().fit(X.rechunk(25), y.rechunk(25))


def test_a_shuffle_that_leaves_no_trace_is_accepted(scheduler):
    X, y = (lazy(TABLE[["id", *columns]]).set_index("id") for columns in (FEATURES, ["y"]))
    assert_pairs(X, y["y"])
    assert_pairs(X.values, TABLE.sort_values("id")["y"])


def test_chunks_of_other_lengths_than_declared():
    X, y = draw()
    model = LogisticRegression(tol=1e-7).fit(X, y)
    parts = (da.from_delayed(dask.delayed(part), (200, 5), float) for part in (X[:150], X[150:]))
    wrong = da.concatenate(list(parts))
    np.testing.assert_allclose(LogisticRegression(tol=1e-7).fit(wrong, y).coef_, model.coef_, 1e-5)
    with pytest.raises(ValueError, match=r"chunk of X has \d50 rows, where .* declares 200"):
        model.score(wrong, y)


def test_without_a_client_the_rows_wait_on_disk(tmp_path):
    X = da.random.default_rng(0).standard_normal((200_000, 20), chunks=(5000, -1))
    y = X[:, 0] > X[:, 1] ** 2 * X[:, 2]
    with dask.config.set(scheduler="sync", temporary_directory=tmp_path):
        LogisticRegression().fit(X[:100], y[:100])  # for the imports
        tracemalloc.start()
        try:
            model = LogisticRegression().fit(X, y)
            peak = tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()
        assert peak < X.nbytes / 2
        assert not list(tmp_path.iterdir())

        predicted = model.predict(X[y], offset=X[y, 0])
        assert list(tmp_path.iterdir())
        assert len(predicted.compute()) == y.sum().compute()
        del predicted
        assert not list(tmp_path.iterdir())
