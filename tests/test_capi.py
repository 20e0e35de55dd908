"""The cimport interface, from the example package built against the installed one."""

import os
import shutil
import subprocess
import sys
import sysconfig
import threading
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit

import logreg_fast

TESTS = Path(__file__).parent
RNG = np.random.default_rng(0)
X = RNG.normal(size=(301, 11))
Y = (X[:, 0] + RNG.logistic(size=len(X)) > 0).astype(np.float32)
W = RNG.normal(size=12)


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    pytest.importorskip("Cython")
    pytest.importorskip("setuptools")
    compiler = os.environ.get("CC") or sysconfig.get_config_var("CC") or "cl"
    if not shutil.which(compiler.split()[0]):
        pytest.skip("needs a C compiler")
    folder = tmp_path_factory.mktemp("capi") / "downstream"
    shutil.copytree(TESTS.parent / "examples" / "downstream", folder)
    shutil.copy(TESTS / "fixtures" / "capi_probe.pyx", folder / "early_stopping")
    installed = str(Path(logreg_fast.__file__).parents[1])
    subprocess.run(
        [sys.executable, "setup.py", "build_ext", "--inplace"],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": installed, "CFLAGS": "-O0 -g0"},
        check=True,
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        return import_module("early_stopping")


@pytest.fixture(scope="module")
def capi(example):
    return import_module("early_stopping.capi_probe")


def cost_and_gradient(X, y, w):
    design = np.c_[X, np.ones(len(X))]
    z = design @ w
    return np.mean(np.logaddexp(0, z) - y * z), design.T @ (expit(z) - y) / len(X)


def test_the_example_stops_early(example):
    w, least, best = np.zeros(12), np.inf, None
    while True:
        for _ in range(10):
            w = w - 0.1 * cost_and_gradient(X[:100], Y[:100], w)[1]
        if (cost := cost_and_gradient(X[100:], Y[100:], w)[0]) >= least:
            break
        least, best = cost, w
    assert_allclose(example.train(X[:100], Y[:100], X[100:], Y[100:]), best, atol=1e-13)
    assert_allclose(example.probabilities(X, best), expit(X @ best[:-1] + best[-1]), rtol=1e-13)


@pytest.mark.parametrize("size", [0, 1, 7, 8, 33])
def test_sigmoid_in_place(capi, size):
    z = np.linspace(-700, 40, size)
    out = np.append(z, 5.0)
    capi.sigmoid(out[:size], out[:size])
    assert_allclose(out, [*expit(z), 5.0], rtol=2e-15)


@pytest.mark.parametrize(
    "X",
    [X, np.asfortranarray(X), X[::-2, ::3], X[:1], X[:, :1], X[:9, :8]],
    ids=lambda X: str(X.shape),
)
def test_results_match_numpy_in_any_layout(capi, X):
    y, w = Y[: len(X)], W[: X.shape[1] + 1].copy()
    gradient, costs, out = np.empty_like(w), np.empty(3), np.empty(len(X))
    capi.predict(X, w, out)
    assert_allclose(out, expit(X @ w[:-1] + w[-1]), rtol=1e-13)

    moved = w.copy()
    capi.descend(X, y, moved, 0.3, costs)
    for cost in costs:
        wanted_cost, wanted_gradient = cost_and_gradient(X, y, w)
        assert_allclose([cost, capi.cost_and_gradient(X, y, w, gradient)], wanted_cost, atol=1e-13)
        assert_allclose(gradient, wanted_gradient, atol=1e-13)
        w -= 0.3 * wanted_gradient
    assert_allclose(moved, w, atol=1e-13)


def test_sigmoid_of_nan_and_infinity(capi):
    z = np.array([np.nan, -np.inf, np.inf])
    capi.sigmoid(z, z)
    assert_array_equal(z, [np.nan, 0, 1])


def test_no_function_takes_the_gil(capi):
    arguments = (X, Y, W.copy(), np.empty(12), np.empty(len(X)))
    thread = threading.Thread(target=capi.call_all, args=arguments)
    thread.start()
    assert capi.hold_the_gil()
    thread.join()


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        (X, Y[:5], "y has length 5, but must have 301"),
        (X[:, :4], Y, "coefficients has length 12, but must have 5"),
        (X[:0], Y[:0], "at least one row"),
        (None, Y, "at least one row"),
        (X, 2 * Y - 1, "only 0 and 1"),
        (np.where(X > 2, np.nan, X), Y, "NaN"),
        (np.where(X > 2, np.inf, X), Y, "infinity"),
    ],
)
def test_bad_data_is_refused_and_moves_nothing(capi, X, y, message):
    w = W.copy()
    with pytest.raises(ValueError, match=message):
        capi.cost_and_gradient(X, y, w, np.empty(12))
    with pytest.raises(ValueError, match=message):
        capi.descend(X, y, w, 0.1, np.empty(2))
    assert_array_equal(w, W)


def test_other_bad_arguments_are_refused(capi):
    with pytest.raises(ValueError, match="out has length 2"):
        capi.sigmoid(W, np.empty(2))
    with pytest.raises(ValueError, match="out has length 2"):
        capi.predict(X, W, np.empty(2))
    with pytest.raises(ValueError, match="NaN"):
        capi.predict(X, W * np.nan, np.empty(len(X)))
    with pytest.raises(ValueError, match="gradient has length 11"):
        capi.cost_and_gradient(X, Y, W, np.empty(11))
    with pytest.raises(ValueError, match="rate"):
        capi.descend(X, Y, W.copy(), np.nan, np.empty(2))
