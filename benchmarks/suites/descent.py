"""Gradient descent on the breast-cancer example, cost history included."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from .. import datasets
from ..cache import Array, Data
from ..options import Options
from ..results import OURS, Row
from ..worker import Failure, Timing, Worker
from .race import race, time_warm

CASES = QUICK_CASES = ["cancer"]
LEARNING_RATE, STEPS = 0.01, 1000

Descent = tuple[Any, float, Any]  # weights, bias, cost history


def run(case: str, options: Options) -> Iterator[Row]:
    modules = {"NumPy loop": "numpy", "Python lists": "math", OURS: OURS}
    measure = partial(_time_and_check, _numpy_loop(*_training_rows()))
    return race("descent", case, options, modules, _set_up, measure)


def _time_and_check(expected: Descent, worker: Worker) -> Timing:
    timing = time_warm(worker)
    if not np.allclose(np.hstack(timing.result), np.hstack(expected), rtol=0, atol=1e-10):
        raise Failure("its weights or costs differ from the NumPy loop's")
    return timing


def _set_up(case: str, name: str) -> Callable[[], Descent]:
    X, y = _training_rows()
    if name == "Python lists":
        return partial(_list_loop, X.tolist(), y.tolist())
    return partial(_ours if name == OURS else _numpy_loop, X, y)


def _training_rows() -> Data:
    """The 455 rows of `train_test_split(test_size=0.2, random_state=1234)`, standardised."""
    X, y = datasets.cancer()
    rows = np.random.RandomState(1234).permutation(len(y))[-455:]
    return datasets.standardised(X[rows], y[rows].astype(float))


def _ours(X: Array, y: Array) -> Descent:
    from logreg_fast import LogisticRegression

    model = LogisticRegression(lr=LEARNING_RATE, n_iters=STEPS).fit(X, y)
    return model.weights, model.bias, model.cost_history_


def _numpy_loop(X: Array, y: Array) -> Descent:
    weights, bias, costs = np.zeros(X.shape[1]), 0.0, []
    not_y, rate = 1 - y, LEARNING_RATE / len(y)
    for _ in range(STEPS):
        p = 1 / (1 + np.exp(-(X @ weights + bias)))
        costs.append(-(y @ np.log(p) + not_y @ np.log(1 - p)) / len(y))
        errors = p - y
        weights -= rate * (errors @ X)
        bias -= rate * errors.sum()
    return weights, bias, costs


def _list_loop(X: list[list[float]], y: list[float]) -> Descent:
    weights, bias, costs = [0.0] * len(X[0]), 0.0, []
    rate = LEARNING_RATE / len(y)
    for _ in range(STEPS):
        gradient, error_sum, cost = [0.0] * len(weights), 0.0, 0.0
        for row, label in zip(X, y, strict=True):
            score = bias
            for j, x in enumerate(row):
                score += weights[j] * x
            p = 1 / (1 + math.exp(-score))
            cost -= math.log(p if label else 1 - p)
            error = p - label
            error_sum += error
            for j, x in enumerate(row):
                gradient[j] += error * x
        costs.append(cost / len(y))
        weights = [w - rate * g for w, g in zip(weights, gradient, strict=True)]
        bias -= rate * error_sum
    return weights, bias, costs
