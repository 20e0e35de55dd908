"""Time `partial_fit` and soft labels beside one fit: python -m benchmarks.streams adult probe

These calls have no common optimum to race to, so the held-out log loss stands beside each time.
"""

import sys
import timeit
from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.linear_model import SGDClassifier

from logreg_fast import LogisticRegression

from .workloads import WORKLOADS, Workload

N_BATCHES = 8


def compare(w: Workload) -> None:
    """On four rows in five, shuffled. The soft labels are the hard ones, smoothed by a tenth."""
    held_out, rows = np.split(np.random.default_rng(0).permutation(len(w.y)), [len(w.y) // 5])
    X, y, classes = w.X[rows], w.y[rows], np.unique(w.y)
    batches = [(X[part], y[part]) for part in np.array_split(np.arange(len(y)), N_BATCHES)]
    soft = 0.9 * (y[:, None] == classes) + 0.1 / len(classes)
    soft = soft[:, 1].copy() if len(classes) == 2 else soft

    def stream(model: Any) -> Any:
        for batch in batches:
            model.partial_fit(*batch, classes=classes)
        return model

    calls: dict[str, Callable[[], Any]] = {
        "fit": lambda: LogisticRegression(C=w.C).fit(X, y),
        "partial_fit": lambda: stream(LogisticRegression(C=w.C)),
        "SGDClassifier": lambda: stream(
            SGDClassifier("log_loss", alpha=1 / (w.C * len(y)), random_state=0)
        ),
        "soft labels": lambda: LogisticRegression(C=w.C).fit(X, soft, trials=1),
    }
    for name, call in calls.items():
        probabilities = call().predict_proba(w.X[held_out])
        own = probabilities[np.arange(len(held_out)), classes.searchsorted(w.y[held_out])]
        seconds = min(timeit.repeat(call, number=1, repeat=3))
        loss = -np.log(own.clip(1e-15)).mean()
        print(f"  {name:14}{1e3 * seconds:9.1f} ms   held-out log loss {loss:.5f}")


if __name__ == "__main__":
    for workload in sys.argv[1:]:
        print(workload)
        compare(WORKLOADS[workload]())
