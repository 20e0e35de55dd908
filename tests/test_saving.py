"""JSON files, pickles and copies give back the same model, and damaged files give an error."""

import copy
import json
import os
import pickle
import sys
import tracemalloc
from collections import Counter
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from enum import IntEnum
from fractions import Fraction
from pathlib import Path
from uuid import UUID

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import KFold

import logreg_fast
from logreg_fast import LogisticRegression, load
from logreg_fast._saving import state

ESTIMATORS = [getattr(logreg_fast, name) for name in logreg_fast.__all__]
ESTIMATORS = [kind for kind in ESTIMATORS if hasattr(kind, "fit")]
RNG = np.random.default_rng(0)
X = RNG.normal(size=(90, 3))
Y = (X[:, 0] + RNG.logistic(size=90) > 0).astype(int)


class Tagged(LogisticRegression):
    def __init__(self, tag, C=2.0):
        super().__init__(C=C)
        self.label = tag


def assert_same(got, wanted):
    """Equal in type and in every bit."""
    assert type(got) is type(wanted)
    if isinstance(wanted, np.ndarray | np.generic):
        assert (got.dtype, got.shape) == (wanted.dtype, wanted.shape)
        if wanted.dtype.kind in "OT":
            assert_same(got.tolist(), wanted.tolist())
        else:
            assert got.tobytes() == wanted.tobytes()
    elif isinstance(wanted, dict):
        assert_same(list(got.items()), list(wanted.items()))
    elif isinstance(wanted, list | tuple):
        for pair in zip(got, wanted, strict=True):
            assert_same(*pair)
    elif isinstance(wanted, float):
        assert_same(np.float64(got), np.float64(wanted))
    else:
        assert (got, repr(got)) == (wanted, repr(wanted))


def assert_same_model(got, wanted):
    assert type(got) is type(wanted)
    assert_same(sorted(vars(got).items()), sorted(vars(wanted).items()))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.json"


@pytest.fixture
def model():
    return LogisticRegression().fit(X, Y)


@pytest.fixture(params=["json", "pickle", "deepcopy", "joblib"])
def round_trip(request, path):
    def through_json(model):
        model.save(path)
        return load(path)

    return {
        "json": through_json,
        "pickle": lambda model: pickle.loads(pickle.dumps(model)),
        "deepcopy": copy.deepcopy,
        "joblib": lambda model: joblib.load(joblib.dump(model, path)[0]),
    }[request.param]


@pytest.mark.parametrize("kind", ESTIMATORS)
def test_every_estimator_comes_back(kind, round_trip):
    assert_same_model(round_trip(kind()), kind())
    model = kind().fit(X, Y)
    restored = round_trip(model)
    assert_same_model(restored, model)
    assert_same(restored.predict_proba(X), model.predict_proba(X))
    assert_same_model(restored.fit(X, Y), model)


@pytest.mark.parametrize("options", [{"C": np.inf}, {"lr": 0.1}, {"fit_intercept": np.False_}])
def test_options_come_back(options, n_classes, round_trip):
    model = LogisticRegression(**options).fit(X, np.arange(len(X)) % n_classes)
    assert_same_model(round_trip(model), model)


@pytest.mark.parametrize(
    "labels",
    [
        np.array([False, True]),
        np.array([-1, 1], np.int8),
        np.array([2**64 - 2, 2**64 - 1], np.uint64),
        np.array([1, 7], np.float32),
        np.array(["nan", "sí 😀"]),
        np.array([b"a", b"\xff"]),
        np.array(["2020-01-01", "2021-01-01"], "M8[ns]"),
        np.array([1, 2], "m8[D]"),
        np.array(["0", "1"], object),
        np.array([np.int16(1), 10**30], object),
        np.array([date(2020, 1, 1), date(2021, 1, 1)]),
        np.array([Decimal("1.00"), Decimal("2")]),
    ],
    ids=lambda labels: labels.dtype.str,
)
def test_labels_keep_their_type(labels, round_trip):
    model = LogisticRegression().fit(X, labels[Y])
    assert_same(round_trip(model).predict(X), model.predict(X))


@pytest.mark.parametrize(
    "value",
    [
        [np.inf, -np.inf, np.nan, -np.nan, -0.0, 5e-324, 1.0, 1, True, None],
        {1: 2.0, "1": 3, None: 4, (1, "a"): 5, np.str_("b"): 6, np.bool_(False): 7, b"": 8},
        {"array": [(None, 0.0), (-1, np.inf)], "levels": ("a", "\ud800")},
        [datetime(2020, 1, 2, tzinfo=UTC), time(1, 2), timedelta(-3, 4, 5)],
        [
            Fraction(1, 3),
            UUID(int=5),
            np.datetime64("NaT", "s"),
            np.float16(0.1),
            np.float64(np.inf),
        ],
        np.exp(RNG.uniform(-740, 700, size=(2, 3, 4, 5))).T,
        np.array([np.nan, -np.inf, 1], ">f4"),
        np.empty((0, 3)),
        np.fromiter([(1, 2), (3, 4)], object),
    ],
)
def test_values_come_back_as_parameters_and_as_attributes(value, model, path):
    model.C = model.anything_ = value
    model.save(path)
    json.loads(path.read_text(), parse_constant=pytest.fail)  # NaN and Infinity are not JSON
    assert_same_model(load(path), model)


@pytest.mark.parametrize("wrapper", [np.random.Generator, np.random.RandomState])
@pytest.mark.parametrize("bits", ["MT19937", "PCG64", "PCG64DXSM", "Philox", "SFC64"])
def test_a_random_generator_goes_on_where_it_was(wrapper, bits, model, path):
    model.source_ = wrapper(getattr(np.random, bits)(1))
    model.source_.normal()
    model.save(path)
    assert_same(load(path).source_.normal(size=700), model.source_.normal(size=700))


@pytest.mark.parametrize("cv", [KFold(3), [(np.arange(45), np.arange(45, 90))]])
def test_json_leaves_out_code_and_row_indices(cv, path, monkeypatch):
    monkeypatch.setattr(state, "_ESTIMATORS", {})

    class Searching(state.Saveable):
        __module__ = "logreg_fast.searching"
        fit = None

        def __init__(self, cv=None, scoring=None):
            self.cv, self.scoring = cv, scoring

    Searching(cv, lambda *_: 0).save(path)
    load(path).save(path)
    assert repr(load(path).cv) == f"<{type(cv).__name__}, not saved with the model>"
    assert repr(load(path).scoring) == "<function, not saved with the model>"
    assert copy.deepcopy(Searching(scoring=len)).scoring is len


def test_a_parameter_that_was_left_out_stops_a_refit(model, path):
    model.C = object()
    model.save(path)
    with pytest.raises(ValueError, match="not saved with the model"):
        load(path).fit(X, Y)


@pytest.mark.parametrize("kind", ESTIMATORS)
def test_the_file_does_not_grow_with_the_rows(kind, path):
    sizes = []
    for repeats in 1, 50:
        model = kind(Cs=10) if kind.__name__.endswith("CV") else kind()
        model.fit(np.tile(X, (repeats, 1)), np.tile(Y, repeats)).save(path)
        sizes.append(len(path.read_text().splitlines()))
    assert sizes[1] <= sizes[0] * 1.1


def test_subclasses_and_extra_attributes_pickle(path):
    model = Tagged("a").fit(X, Y)
    model._set_by_a_pipeline = {"transform": "pandas"}
    assert_same_model(pickle.loads(pickle.dumps(model)), model)
    with pytest.raises(TypeError, match=r"Tagged is a subclass.*pickle"):
        model.save(path)


def test_a_newer_pickle_is_refused(model, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(state, "FORMAT", 99)
        pickled = pickle.dumps(model)
    with pytest.raises(ValueError, match=r"format 99.*Upgrade"):
        pickle.loads(pickled)


def test_a_file_of_format_1_loads():
    model = load(Path(__file__).parent / "fixtures" / "format_1.json")
    assert (model.C, model.n_jobs) == (np.inf, None)
    # It was fitted to one "yes" in four at x = 0, and three in four at x = 1.
    np.testing.assert_allclose(model.predict_proba([[0], [1]])[:, 1], [0.25, 0.75], rtol=1e-9)
    assert model.predict([[0], [1]]).tolist() == ["no", "yes"]


def array(dtype, shape, values):
    return {"array": {"dtype": dtype, "shape": shape, "values": values}}


BAD_POSITION = {"dict": [["bit_generator", "MT19937"], ["state", {"dict": [["pos", 10**6]]}]]}


@pytest.mark.parametrize(
    ("section", "name", "node", "message"),
    [
        (None, "format", 3, "format 3.*Upgrade"),
        (None, "format", "1", "whole number"),
        (None, "estimator", "os.system", "no estimator 'os.system'"),
        (None, "fitted", [], "'fitted' entry"),
        ("parameters", "colour", 1, "has no 'colour'"),
        ("parameters", "C", {"pickle": ""}, "C is malformed"),
        ("parameters", "C", {"generator": BAD_POSITION}, "out of range"),
        ("fitted", "predict", 1, "has no 'predict'"),
        ("fitted", "__class__", 1, "has no '__class__'"),
        ("fitted", "coef_", None, "coef_ is missing"),
        ("fitted", "coef_", array("<f8", [1, 3], [1, 2]), "do not fill"),
        ("fitted", "coef_", array("<f8", [1, 2], [1, 2]), r"call for \(1, 3\)"),
        ("fitted", "coef_", array("<f8", [1, 3], [1, 2, None]), "do not all fit"),
        ("fitted", "coef_", array("<U1", [1, 3], ["1", "2", "3"]), "must hold numbers"),
        ("fitted", "coef_", array("V8", [1, 3], [1, 2, 3]), "unknown dtype"),
        ("fitted", "intercept_", array("<f8", [1], [{"float": "nan"}]), "must be finite"),
        ("fitted", "classes_", array("<i8", [3], [0, 1, 2]), "3 classes"),
        ("fitted", "classes_", array("<i8", [2], [1, 1]), "distinct"),
        ("fitted", "classes_", array("<U1", [2], ["no", "yes"]), "do not all fit"),
        ("fitted", "feature_names_in_", array("|O", [1], ["a"]), "feature_names_in_ has shape"),
        ("fitted", "n_features_in_", 4, "4 features"),
        ("parameters", "multi_class", "auto", "has no 'multi_class'"),
        ("parameters", "C", {"fraction": ["1e999999999", None]}, "C is malformed"),
        ("parameters", "C", {"decimal": "1e999999999"}, "out of range"),
        ("parameters", "C", {"tuple": "ab"}, "C is malformed"),
        ("parameters", "C", {"not_saved": []}, "C is malformed"),
        ("parameters", "C", {"scalar": array("<i8", [2], [1, 2])["array"]}, "C is malformed"),
        ("parameters", "C", array("<f8", [1] * 99, [1.0]), "not a shape"),
        ("parameters", "C", array("<f8", [-1, -1], [1.0]), "not a shape"),
        ("parameters", "C", array("<M8[0s]", [1], [1]), "unknown dtype"),
        ("fitted", "classes_", array("<f8", [2], [{"float": "nan"}] * 2), "missing or infinite"),
        ("fitted", "classes_", array("<f8", [2], [0, {"float": "inf"}]), "missing or infinite"),
        ("fitted", "classes_", array("<M8[s]", [2], [0, -(2**63)]), "missing or infinite"),
        ("fitted", "classes_", array("|O", [2], ["a", None]), "missing or infinite"),
        ("fitted", "classes_", array("|O", [2], [1, {"decimal": "NaN"}]), "missing or infinite"),
        ("fitted", "converged_", "no", "converged_ must be"),
        ("fitted", "n_maxima_", "2", "n_maxima_ must be"),
        ("fitted", "gap_", None, "gap_ must be"),
        ("fitted", "n_iter_", array("<U1", [1], ["5"]), "n_iter_ must hold numbers"),
        ("fitted", "coef_names_", array("|O", [1], ["a"]), "coef_names_ has shape"),
    ],
)
def test_an_inconsistent_file_is_refused(section, name, node, message, model, path):
    model.save(path)
    document = json.loads(path.read_text())
    (document[section] if section else document)[name] = node
    path.write_text(json.dumps(document))
    with pytest.raises(ValueError, match=f"Cannot load .*model.json: .*{message}"):
        load(path)


def damage(model, path, change):
    model.save(path)
    document = json.loads(path.read_text())
    change(document["fitted"])
    path.write_text(json.dumps(document))


@pytest.mark.parametrize(
    "node",
    [
        array("<U99999", [5000], [""] * 5000),
        array("<U99999", [1], [[""] * 5000]),
        array("<U0", [5001], ["a" * 99_999] + [""] * 5000),
        [array("|S99999", [1], [{"bytes": ""}])] * 2000,
    ],
    ids=["wide", "nested", "unsized", "many"],
)
def test_a_small_file_cannot_ask_for_much_memory(node, model, path):
    damage(model, path, lambda fitted: fitted.update(notes_=node))
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match="Cannot load"):
            load(path)
        assert tracemalloc.get_traced_memory()[1] < 5e6
    finally:
        tracemalloc.stop()


def test_save_refuses_the_padding_that_load_would(model, path):
    model.classes_ = np.array(["no", "yes"], "U99999")
    model.save(path)
    assert_same_model(load(path), model)
    model.notes_ = np.zeros(50, "U99999")
    with pytest.raises(ValueError, match="far wider than their text"):
        model.save(path)


def packed(places, values):
    places = None if places is None else array("<i8", [len(places)], places)
    return {"tuple": [places, array("<f8", [len(values)], values)]}


@pytest.mark.parametrize(
    ("name", "node"),
    [
        ("_packed_paths_", None),
        ("_packed_paths_", [packed([], [])] * 3),
        *(
            ("_packed_paths_", [packed([], [])] * 3 + [last])
            for last in [
                7,
                packed(None, [1.0]),
                packed([4], [1.0]),
                packed([-1], [1.0]),
                packed([1, 1], [1.0, 2.0]),
                packed([0, 1], [1.0]),
                packed([0], [{"float": "nan"}]),
            ]
        ),
        ("scores_", array("<f8", [10**9, 0, 2], [])),
        ("scores_", array("<f8", [2, 2, 1], [0.0] * 4)),
        ("Cs_", array("<f8", [1], [1.0])),
        ("coefs_paths_", array("<f8", [1], [1.0])),
        ("_has_intercept_", None),
        ("C_", -1.0),
    ],
)
def test_a_damaged_search_is_refused(name, node, path):
    search = logreg_fast.LogisticRegressionCV(Cs=2, cv=2).fit(X, Y)
    damage(search, path, lambda fitted: fitted.update({name: node}))
    with pytest.raises(ValueError, match=f"Cannot load .*{name}"):
        load(path)


@pytest.mark.parametrize(
    ("kind", "change", "message"),
    [
        ("LogisticRegression", lambda fitted: fitted.pop("_means_"), "_means_"),
        ("LogisticRegression", lambda fitted: fitted.update(multilabel_=False), "multilabel_"),
        ("MultiLabelLogisticRegression", lambda fitted: fitted.pop("multilabel_"), "multilabel_"),
    ],
)
def test_attributes_must_suit_each_other_and_the_estimator(kind, change, message, path):
    damage(getattr(logreg_fast, kind)().fit(X, Y), path, change)
    with pytest.raises(ValueError, match=f"Cannot load .*{message}"):
        load(path)


def test_a_memory_with_no_intercept_cannot_be_centred(path):
    def centre(fitted):
        fitted["_memory_"]["tuple"][1] = array("<f8", [3], [1.0] * 3)

    damage(LogisticRegression(fit_intercept=False).fit(X, Y), path, centre)
    with pytest.raises(ValueError, match=r"Cannot load .*_memory_"):
        load(path)


@pytest.mark.parametrize(
    ("name", "node"),
    [
        ("n_iters_", array("<i8", [2], [1, 2**31])),
        ("n_iters_", array("<f8", [2], [1, {"float": "nan"}])),
        ("keys_", array("|O", [2], [[0], [1]])),
        ("keys_", array("<i8", [2], [1, 1])),
        ("has_groups_", "no"),
    ],
)
def test_many_damaged_models_are_refused(name, node, path):
    damage(logreg_fast.fit_many(X, Y, C=[1, 2]), path, lambda fitted: fitted.update({name: node}))
    with pytest.raises(ValueError, match=f"Cannot load .*{name}"):
        load(path)


@pytest.mark.parametrize(
    ("name", "value"),
    [("tol", 10**400), *((name, np.timedelta64(1, "s")) for name in ("C", "max_iter", "n_jobs"))],
    ids=lambda each: f"{each!s:.10}",
)
def test_a_loaded_parameter_is_checked_when_it_is_used(name, value, model, path):
    model.set_params(**{name: value}).save(path)
    with pytest.raises(ValueError, match=f"^{name} "):
        load(path).partial_fit(X, Y)


def test_a_label_may_be_too_large_for_a_float(path):
    labels = np.array([Fraction(1), Fraction(10**400)])
    LogisticRegression().fit(X, labels[Y]).save(path)
    expected = labels[LogisticRegression().fit(X, Y).partial_fit(X, Y).predict(X)]
    assert_same(load(path).partial_fit(X, labels[Y]).predict(X), expected)


def test_names_must_match_the_encoding(path):
    model = LogisticRegression().fit(pd.DataFrame(X, columns=list("abc")), Y)
    damage(model, path, lambda fitted: fitted["feature_names_in_"]["array"]["values"].reverse())
    with pytest.raises(ValueError, match="feature_names_in_ does not match"):
        load(path)


def test_a_truncated_or_foreign_file_is_refused(model, path):
    model.save(path)
    whole = path.read_bytes().strip()
    repeated = whole.replace(b'"C"', b'"tol"')
    others = [repeated, pickle.dumps(model), b"[]", b"{}", b"[" * 100_000]
    for content in [whole[:size] for size in range(0, len(whole), 7)] + others:
        path.write_bytes(content)
        with pytest.raises(ValueError, match=r"cut short|not a model|two entries"):
            load(path)


def test_a_failed_save_leaves_the_old_file(model, path, monkeypatch):
    def fail(_):
        raise OSError("No space left on device")

    path.write_text("old")
    labels = np.fromiter(IntEnum("Answer", "NO YES"), object)
    with pytest.raises(TypeError, match=r"classes_.*Answer.*pickle"):
        LogisticRegression().fit(X, labels[Y]).save(path)
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(OSError, match="No space"):
        model.save(path)
    assert path.read_text() == "old"
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX links and permissions")
def test_saving_keeps_links_and_permissions(model, path):
    path.touch(0o600)
    link = path.with_name("latest.json")
    link.symlink_to(path)
    model.save(str(link))
    assert link.is_symlink()
    assert path.stat().st_mode & 0o777 == 0o600
    assert_same_model(load(path), model)


def test_a_read_only_file_is_left_alone(model, path):
    path.write_text("old")
    path.chmod(0o444)
    with pytest.raises(PermissionError, match=r"read-only.*model\.json"):
        model.save(path)
    assert path.read_text() == "old"
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.skipif(sys.platform == "win32" or os.geteuid(), reason="only root can give files away")
@pytest.mark.parametrize("may_give", [True, False])
def test_saving_keeps_the_owner(may_give, model, path, monkeypatch):
    def refuse(*_):
        raise PermissionError

    path.write_text("old" * 9999)
    os.chown(path, 1234, 4321)
    if not may_give:
        monkeypatch.setattr(os, "chown", refuse)
    model.save(path)
    assert (path.stat().st_uid, path.stat().st_gid) == (1234, 4321)
    assert_same_model(load(path), model)
    assert list(path.parent.iterdir()) == [path]


def test_saving_renews_the_time_of_the_file(model, path):
    path.touch()
    os.utime(path, (0, 0))
    model.save(path)
    assert path.stat().st_mtime > 0


@pytest.mark.skipif(sys.platform != "linux", reason="named pipes and /dev/fd")
def test_saving_writes_through_a_pipe(model, path):
    os.mkfifo(path)
    reading, writing = os.pipe()
    named = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    model.save(path)
    model.save(f"/dev/fd/{writing}")
    os.close(writing)
    assert path.is_fifo()
    with open(named, "rb") as file, open(reading, "rb"):
        assert json.load(file)["estimator"] == "LogisticRegression"
        assert_same_model(load(f"/dev/fd/{reading}"), model)


@pytest.mark.skipif(sys.platform != "linux", reason="/dev/fd")
def test_saving_writes_to_a_file_without_a_name(model, path):
    with path.open("wb") as file:
        path.unlink()
        model.save(f"/dev/fd/{file.fileno()}")
        assert_same_model(load(f"/dev/fd/{file.fileno()}"), model)
    assert not list(path.parent.iterdir())


@pytest.mark.parametrize("factors", [pd.Series({"c": 0, "a": 5}), pd.Series([5, 1, 0])])
def test_series_ranges_and_mappings_can_be_fitted_with_again(factors, path):
    frame = pd.DataFrame(X, columns=list("abc"))
    options = {"Cs": range(1, 3), "class_weight": Counter(Y.tolist()), "penalty_factor": factors}
    model = logreg_fast.LogisticRegressionCV(**options).fit(frame, Y)
    model.save(path)
    assert_same(load(path).fit(frame, Y).coef_, model.coef_)


def test_errors_of_save_name_their_cause(model, tmp_path):
    with pytest.raises(FileNotFoundError, match=r"absent'$"):
        model.save(tmp_path / "absent" / "model.json")
    with pytest.raises(ValueError, match="densify"):
        model.sparsify().save(tmp_path / "model.json")


def test_arrays_from_unaligned_buffers_are_realigned():
    model, buffers = LogisticRegression().fit([[0.0], [1.0], [2.0]], [0, 1, 1]), []
    pickled = pickle.dumps(model, 5, buffer_callback=buffers.append)
    shifted = [memoryview(b"." + bytes(buffer))[1:] for buffer in buffers]
    loaded = pickle.loads(pickled, buffers=shifted)
    assert loaded.coef_.flags.aligned
    assert np.array_equal(loaded.coef_, model.coef_)
