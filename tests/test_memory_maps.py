"""Memory maps and narrow integers are read where they lie."""

import tracemalloc
from contextlib import contextmanager

import numpy as np
import pytest
from support import draw

from logreg_fast import LogisticRegression

N_ROWS, N_COLUMNS = 60_000, 160


@pytest.fixture(scope="module")
def counts():
    rng = np.random.default_rng(0)
    X = rng.integers(8, size=(N_ROWS, N_COLUMNS), dtype=np.uint8)
    return X, X[:, :3] @ [0.3, -0.2, -0.1] > rng.logistic(size=N_ROWS)


def mapped(X, folder):
    np.save(folder / "X.npy", X)
    return np.load(folder / "X.npy", mmap_mode="r")


@contextmanager
def allocating_under(n_bytes):
    tracemalloc.start()
    try:
        yield
        assert tracemalloc.get_traced_memory()[1] < n_bytes
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("settings", [{}, {"C": np.inf}, {"C": 0.003, "l1_ratio": 1}], ids=str)
@pytest.mark.parametrize("kind", ["mapped f8", "mapped f4", "mapped u1", "mapped u4", "i2", "bool"])
def test_no_copy_is_made(counts, kind, settings, tmp_path):
    X, y = counts[0].astype(kind.removeprefix("mapped ")), counts[1]
    expected = LogisticRegression(**settings).fit(X.astype(float), y)
    X = mapped(X, tmp_path) if kind.startswith("mapped") else X
    with allocating_under(X.size):  # a byte for each value
        model = LogisticRegression(n_jobs=2, **settings).fit(X, y)
        model.predict_proba(X)
    np.testing.assert_allclose(model.coef_, expected.coef_, atol=1e-3)


def test_finding_a_nan_makes_no_copy(counts, tmp_path):
    X = counts[0].astype(np.float32)
    X[-1, 7] = np.nan
    X = mapped(X, tmp_path)
    with allocating_under(X.nbytes * 0.6), pytest.raises(ValueError, match="row 59999, column 7"):
        LogisticRegression(n_jobs=2).fit(X, counts[1])


@pytest.mark.parametrize("dtype", [np.uint32, np.uint64])
def test_unsigned_values_beyond_the_signed_range(dtype):
    X, y = draw()
    X = ((X + 5) * (np.iinfo(dtype).max / 10)).astype(dtype)
    model, expected = (LogisticRegression().fit(Z, y) for Z in (X, X.astype(float)))
    np.testing.assert_array_equal(model.coef_, expected.coef_)
