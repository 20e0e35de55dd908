"""Inputs that NumPy or SciPy would silently change are read as given, or refused."""

from enum import Enum, IntEnum, StrEnum

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from logreg_fast import LogisticRegression, load, regularization_path, sigmoid

X, Y = [[1], [2], [3], [4]], [0, 1, 0, 1]


@pytest.mark.parametrize(
    "y",
    [
        [2**63 + 1, 2**63 + 2, 5, 5],
        [2**53 + 1, 2.0**53, 5.0, 5.0],
        [np.uint64(2**63 + 1), np.uint64(2**63 + 2), np.int64(-1), np.int64(-1)],
    ],
)
def test_large_integer_labels_stay_apart(y, tmp_path):
    LogisticRegression(C=100).fit(np.eye(4), y).save(tmp_path / "model.json")
    model = load(tmp_path / "model.json")
    assert list(map(int, model.predict(np.eye(4)))) == list(map(int, y))
    assert model.score(np.eye(4), y) == 1
    assert model.score(np.eye(4), [y[1], y[0], *y[2:]]) == 0.5


@pytest.mark.parametrize(
    "kind",
    [
        IntEnum("Answer", {"YES": 1, "NO": 0}),
        StrEnum("Answer", {"YES": "yes", "NO": "no"}),
        Enum("Answer", {"YES": "yes", "NO": "no"}, type=str),
    ],
)
def test_members_that_are_values_sort_by_value(kind):
    y = [kind.NO, kind.YES] * 2
    from_list = LogisticRegression().fit(X, y).classes_.tolist()
    from_objects = LogisticRegression().fit(X, np.fromiter(y, object)).classes_.tolist()
    assert from_list == from_objects == [kind.NO.value, kind.YES.value]
    assert (type(from_list[0]), type(from_objects[0])) == (type(kind.NO.value), kind)


@pytest.mark.parametrize("dtype", [object, "category"])
def test_tuple_labels_are_refused(dtype):
    with pytest.raises(ValueError, match=r"tuple \(0, 1\) in row 0"):
        LogisticRegression().fit(X, pd.Series([(0, 1), (1, 1)] * 2).astype(dtype))


@pytest.mark.parametrize("value", [np.True_, np.int8(100), np.uint8(200), np.float32(3e38)])
@pytest.mark.parametrize("form", ["coo", "csr", "csc", "bsr"])
def test_duplicates_add_up_as_numbers(form, value):
    data, places = np.full(2, value), np.zeros(2, np.int32)
    if form == "coo":
        twice = sparse.coo_array((data, (places, places)))
    else:
        data = data.reshape(2, 1, 1) if form == "bsr" else data
        twice = getattr(sparse, f"{form}_array")((data, places, [0, 2]))
    model = LogisticRegression(fit_intercept=False).fit(X, Y)
    assert_allclose(model.decision_function(twice), 2 * float(value) * model.weights)
    assert (twice.nnz, twice.dtype) == (2, value.dtype)


def test_durations_are_not_numbers():
    mixed = [0.5, 1.5, np.timedelta64(7, "ns"), 2.5]
    with pytest.raises(ValueError, match=r"offset has .*timedelta64.* in row 2"):
        LogisticRegression().fit(X, Y, offset=mixed)
    with pytest.raises(ValueError, match=r"Column 'a' .*timedelta64"):
        LogisticRegression().fit(pd.DataFrame({"a": pd.Series(mixed, dtype=object)}), Y)


@pytest.mark.parametrize("z", [None, [0.0, None]])
def test_sigmoid_refuses_none(z):
    with pytest.raises(ValueError, match="z has None"):
        sigmoid(z)


def test_ambiguous_bounds_are_refused():
    with pytest.raises(ValueError, match="all lower bounds"):
        LogisticRegression(bounds=([0, 0], [1, 1])).fit(np.eye(4, 2), Y)


def test_a_point_beyond_the_path():
    with pytest.raises(IndexError, match="points 0 to 2, and no point 5"):
        regularization_path(X, Y, Cs=3).coef_at(5)


@pytest.mark.parametrize("view", [np.s_[:], np.s_[::-1], np.s_[:, ::2]])
@pytest.mark.parametrize("order", "CF")
def test_object_arrays_of_numbers(order, view):
    z = np.array([[0.5, True, -3], [2, False, -0.25]], object, order=order)[view]
    z.flags.writeable = False
    assert_allclose(sigmoid(z), 1 / (1 + np.exp(-z.astype(float))))
