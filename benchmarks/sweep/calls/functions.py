"""The gradient-descent functions, from lists to lists, against the same in NumPy."""

import importlib
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ...results import OURS
from ...workloads import Workload
from ..data import Problem
from ..libraries import Workers
from ..timing import Contest, Entrant

STEPS = 100


@np.errstate(over="ignore")
def contest(call: str, problem: Problem, workers: Workers) -> Contest:
    expected = _flat(_set_up(problem.given, call, "numpy")(0))

    def gap(result: Any) -> float:
        return float(np.abs(_flat(result) - expected).max() / np.abs(expected).max())

    ours, peer = (
        Entrant(name, name, partial(workers, name, _set_up, call, name), None)
        for name in (OURS, "numpy")
    )
    return Contest([ours], [peer], gap)


def _flat(result: Any) -> Any:
    return np.hstack(result) if isinstance(result, tuple) else np.ravel(result)


def _set_up(w: Workload, call: str, module: str) -> Callable[[float], Any]:
    X, y = np.array(w.X), w.y.tolist()
    scores = np.random.default_rng(0).standard_normal(len(y))
    safe_rate = 1 / (1 + np.square(X).sum(axis=1).mean())
    weights = np.random.default_rng(0).standard_normal(X.shape[1]) * np.sqrt(safe_rate)
    arguments = {
        "sigmoid": (scores.tolist(),),
        "make_predictions": (w.X, weights.tolist(), 0.5),
        "compute_cost_function": (_sigmoid(scores).tolist(), y),
        "compute_gradient": (w.X, y, _sigmoid(scores).tolist()),
        "train_logistic_regression": (w.X, y, STEPS, safe_rate),
    }[call]
    function = getattr(importlib.import_module(OURS), call) if module == OURS else NUMPY[call]
    options = {"random_state": 0} if call == "train_logistic_regression" else {}
    return lambda _: function(*arguments, **options)


def _sigmoid(z: Any) -> Any:
    return 1 / (1 + np.exp(-z))


def _cost(y_pred: list[float], y_true: list[int]) -> Any:
    p = np.array(y_pred)
    return -np.log(np.where(y_true, p, 1 - p)).mean()


def _gradient(X: list[list[float]], y_true: list[int], y_pred: list[float]) -> Any:
    errors = np.subtract(y_pred, y_true)
    return (errors @ np.array(X) / len(X)).tolist(), errors.mean()


def _train(
    rows: list[list[float]], y: list[int], steps: int, rate: float, random_state: int
) -> Any:
    X, labels = np.array(rows), np.array(y, float)
    start = np.random.RandomState(random_state).random(X.shape[1] + 1)
    weights, bias = start[:-1], start[-1]
    for _ in range(steps):
        errors = _sigmoid(X @ weights + bias) - labels
        weights -= rate / len(X) * (errors @ X)
        bias -= rate / len(X) * errors.sum()
    return weights.tolist(), bias


NUMPY: dict[str, Callable[..., Any]] = {
    "sigmoid": lambda z: _sigmoid(np.array(z)).tolist(),
    "make_predictions": lambda X, a, b: _sigmoid(np.array(X) @ a + b).tolist(),
    "compute_cost_function": _cost,
    "compute_gradient": _gradient,
    "train_logistic_regression": _train,
}
