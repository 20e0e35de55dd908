"""Each export, run in the real runtime, against `predict_proba`."""

import os
import pickle
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import draw, draw_raw_table

from logreg_fast import FirthLogisticRegression, LogisticRegression, LogisticRegressionCV

duckdb, onnx, sqlglot = map(pytest.importorskip, ["duckdb", "onnx", "sqlglot"])

MODELS = {
    "plain": lambda: LogisticRegression(),
    "raw": lambda: LogisticRegression(missing="indicator", min_frequency=10, standardize=True),
    "lasso": lambda: LogisticRegressionCV(missing="indicator", l1_ratios=[1], standardize=True),
}


@pytest.fixture(params=[*MODELS, "array"])
def case(request, n_classes):
    """A model, and rows that have an unseen level and, if it takes them, missing values."""
    X, y = draw_raw_table(n_classes, gaps=0.1 * (request.param != "plain"))
    y = np.array(["no", "o'clock", "yes", "z"])[y]
    if request.param == "array":
        X = X[["income", "rate"]].to_numpy()
        return MODELS["raw"]().fit(X, y), X
    X = X.rename(columns={"rate": 'the "rate"; --'})
    model = MODELS[request.param]().fit(X, y)
    X.loc[:3, "job"] = "never seen"
    return model, X


def test_scikit_learns_own_objects(case):
    model, X = case
    converted = model.to_sklearn()
    assert b"logreg_fast" not in pickle.dumps(converted)
    assert_allclose(converted.predict_proba(X), model.predict_proba(X), atol=1e-12)
    assert_array_equal(converted.predict(X), model.predict(X))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", ["plain", "raw"])
def test_other_tools_take_the_converted_model(tmp_path, kind):
    mlflow, skops = map(pytest.importorskip, ["mlflow.sklearn", "skops.io"])
    X, y = draw_raw_table(gaps=0.1 * (kind == "raw"))
    model = MODELS[kind]().fit(X, y)
    pipeline = model.to_sklearn()
    mlflow.save_model(pipeline, tmp_path / "model", pip_requirements=[])
    for copy in mlflow.load_model(str(tmp_path / "model")), skops.loads(skops.dumps(pipeline)):
        assert_allclose(copy.predict_proba(X.astype({"job": "string"})), model.predict_proba(X))


def run_onnx(graph, X):
    onnxruntime = pytest.importorskip("onnxruntime")
    onnx.checker.check_model(graph, full_check=True)
    inputs = {}
    for each in graph.graph.input:
        dtype = onnx.helper.tensor_dtype_to_np_dtype(each.type.tensor_type.elem_type)
        values = X if isinstance(X, np.ndarray) else X[[each.name]]
        inputs[each.name] = np.asarray(values.fillna("") if dtype.kind == "O" else values, dtype)
    return onnxruntime.InferenceSession(graph.SerializeToString()).run(None, inputs)


def test_onnx(case):
    model, X = case
    labels, probabilities = run_onnx(model.to_onnx(), X)
    assert_allclose(probabilities, model.predict_proba(X), atol=1e-12)
    assert_array_equal(labels, model.predict(X))
    assert_allclose(run_onnx(model.to_onnx(dtype="float32"), X)[1], probabilities, atol=1e-5)


def test_a_timestamp_keeps_its_digits_in_onnx():
    X, y = draw()
    X[:, 0] = 1.7e9 + 60 * X[:, 0]
    model = LogisticRegression().fit(X, y)
    assert_allclose(run_onnx(model.to_onnx(), X)[1], model.predict_proba(X), atol=1e-7)
    with pytest.raises(ValueError, match="'x0' needs more digits"):
        model.to_onnx(dtype="float32")


@pytest.fixture(scope="module")
def postgres():
    """A server of its own, on a socket in a temporary folder. It refuses to run as root."""
    found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    if not found:
        pytest.skip("PostgreSQL is not installed")
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o777)
        user = "nobody" if os.geteuid() == 0 else None

        def run(program, *arguments, **options):
            command = [found[-1].with_name(program), *arguments]
            return subprocess.run(command, user=user, cwd=folder, check=True, text=True, **options)

        def query(sql):
            options = "-XAtq", "-vON_ERROR_STOP=1", "-Pnull=nan", "-h", folder, "postgres"
            lines = run("psql", *options, input=sql, stdout=subprocess.PIPE).stdout.split()
            return [line.split("|") for line in lines]

        run("initdb", "-D", "data", "--no-sync", "-E", "UTF8")
        run("pg_ctl", "-D", "data", "-l", "log", "-o", f"-k {folder} -h '' -c jit=off", "start")
        try:
            yield query
        finally:
            run("pg_ctl", "-D", "data", "-m", "immediate", "stop")


@pytest.fixture(params=["sqlite", "duckdb", "postgres"])
def score_in_sql(request):
    dialect, exp = request.param, sqlglot.exp

    def score(model, X):
        X = pd.DataFrame(X).add_prefix("x") if isinstance(X, np.ndarray) else X
        rows = X.astype(object).where(X.notna(), None).itertuples(index=False, name=None)
        values = exp.values(list(rows)).sql(dialect).strip("()")
        names = ", ".join(exp.to_identifier(name, True).sql(dialect) for name in X.columns)
        found = model.to_sql(dialect, table="t")
        selected = ", ".join(found.values()) if isinstance(found, dict) else found
        sql = f"WITH t({names}) AS ({values})) SELECT {selected} FROM t"
        if dialect == "postgres":
            return np.array(request.getfixturevalue("postgres")(sql), float)
        with closing((sqlite3 if dialect == "sqlite" else duckdb).connect(":memory:")) as database:
            return np.array(database.execute(sql).fetchall(), float)

    return score


def test_sql(case, score_in_sql):
    model, X = case
    expected = model.predict_proba(X)[:, -len(model.coef_) :]
    assert_allclose(score_in_sql(model, X), expected, atol=1e-12)


def test_sql_does_not_overflow(score_in_sql, n_classes):
    X, y = draw(n_classes=n_classes)
    model = LogisticRegression().fit(X, y)
    expected = model.predict_proba(X * 1e6)[:, -len(model.coef_) :]
    assert_allclose(score_in_sql(model, X * 1e6), expected, atol=1e-9)


def test_sql_with_thousands_of_terms(score_in_sql):
    X, y = draw(40, 1500)
    X = pd.DataFrame(X).add_prefix("c").copy().assign(id=[f"u{i}" for i in range(40)])
    model = LogisticRegression(C=1e-3).fit(X, y)
    assert_allclose(score_in_sql(model, X[:3]), model.predict_proba(X[:3])[:, 1:])


def test_a_row_that_the_model_refuses_gets_no_probability(score_in_sql):
    X, y = draw_raw_table(gaps=0)
    X = X[["income", "job"]]
    model = FirthLogisticRegression().fit(X, y)
    rows = pd.DataFrame({"income": [1.0, np.nan, 1, 1], "job": ["staff", "staff", None, "new"]})
    for found in score_in_sql(model, rows), run_onnx(model.to_onnx(), rows)[1]:
        assert_array_equal(np.isnan(found[:, 0]), [False, True, True, True])


@pytest.mark.parametrize("method", ["to_sklearn", "to_onnx", "to_sql"])
def test_what_cannot_be_exported_is_named(method):
    X, y = draw()
    with pytest.raises(ValueError, match="offset"):
        getattr(LogisticRegression().fit(X, y, offset=X[:, 0]), method)()
    days = pd.DataFrame({"day": pd.Categorical(pd.to_datetime(np.arange(len(y)) % 3, unit="D"))})
    with pytest.raises(ValueError, match="'day'"):
        getattr(LogisticRegression().fit(days, y), method)()


def test_scikit_learn_takes_each_spelling_of_a_missing_level():
    X, y = draw_raw_table()
    model = MODELS["raw"]().fit(X, y)
    pipeline = model.to_sklearn()
    X.loc[:3, "job"] = ["<NA>", "[<NA>]", "None", "nan"]  # unseen levels
    jobs, zones = X["job"], X["zone"].astype(object)
    for columns in (
        *({"job": jobs.astype(dtype)} for dtype in (object, "category", "string")),
        *({"job": jobs.astype(object).where(jobs.notna(), gap)} for gap in (None, pd.NA)),
        {"job": jobs.astype("string").astype("category"), "zone": zones.astype("Int64")},
        {"zone": zones.where(zones.notna(), None)},
    ):
        assert_allclose(pipeline.predict_proba(X.assign(**columns)), model.predict_proba(X))
    for gap in None, np.nan, pd.NA:
        row = X[:1].assign(job=gap, zone=None)
        assert_allclose(pipeline.predict_proba(row), model.predict_proba(row))


def test_levels_in_single_precision():
    y = draw()[1]
    X = pd.DataFrame({"dose": pd.Categorical(np.float32(0.1 + (y + np.arange(len(y)) % 3) / 10))})
    model = LogisticRegression().fit(X, y)
    for found in model.to_sklearn().predict_proba(X), run_onnx(model.to_onnx(), X)[1]:
        assert_allclose(found, model.predict_proba(X))


def test_sqlite_does_not_read_a_blank_as_zero():
    model = LogisticRegression(missing="indicator").fit([[1], [2], [None], [4]], [0, 0, 1, 1])
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("CREATE TABLE t (x0 TEXT)")
        database.execute("INSERT INTO t VALUES (''), ('NA'), ('2.5')")
        found = database.execute(f"SELECT {model.to_sql('sqlite')} FROM t").fetchall()
    assert_allclose(found, model.predict_proba([[None], [None], [2.5]])[:, 1:])


def test_sqlite_reports_an_absent_column():
    X = pd.DataFrame({"a `b`": [1, 2, None, 4]})
    model = LogisticRegression(missing="indicator").fit(X, [0, 0, 1, 1])
    with closing(sqlite3.connect(":memory:")) as database:
        found = database.execute(f'SELECT {model.to_sql("sqlite")} FROM (SELECT 2 AS "a `b`")')
        assert_allclose(found.fetchall(), model.predict_proba(X[1:2])[:, 1:])
        with pytest.raises(sqlite3.OperationalError, match="no such column"):
            database.execute(f"SELECT {model.to_sql('sqlite')} FROM (SELECT 2 AS other)")


@pytest.mark.parametrize("dialect", ["duckdb", "postgres"])
def test_nan_is_missing_in_sql(dialect, request):
    X, y = draw_raw_table()
    model = MODELS["raw"]().fit(X[["income", "zone"]], y)
    nan = "CAST('NaN' AS DOUBLE PRECISION)"
    sql = f"SELECT {model.to_sql(dialect)} FROM (SELECT {nan} AS income, {nan} AS zone) AS t"
    is_duckdb = dialect == "duckdb"
    found = duckdb.sql(sql).fetchall() if is_duckdb else request.getfixturevalue("postgres")(sql)
    expected = model.predict_proba({"income": None, "zone": None})[:, 1:]
    assert_allclose(np.array(found, float), expected)


@pytest.mark.parametrize("dialect", ["bigquery", "mysql", "snowflake", "spark", "sqlite", "duckdb"])
def test_each_dialect_reads_its_names_and_levels_back(dialect):
    name, levels = 'a"`] b', ["o'n\\", "a\nb", 'q"`]']
    model = LogisticRegression().fit(pd.DataFrame({name: levels}), [0, 1, 1])
    tree, exp = sqlglot.parse_one(model.to_sql(dialect), dialect), sqlglot.exp
    assert {column.name for column in tree.find_all(exp.Column)} == {name}
    # The logit is written twice: to test it for NULL, and to use it.
    texts = [each.this for each in tree.find_all(exp.Literal) if each.is_string]
    assert sorted(texts) == sorted(2 * levels)
