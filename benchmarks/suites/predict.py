"""`predict_proba`, checks included, against scikit-learn's."""

import importlib
from collections.abc import Callable, Iterator
from functools import partial

from ..cache import Array
from ..options import Options
from ..results import OURS, Row
from ..workloads import WORKLOADS
from .race import race, time_warm

CASES = ["one-row", "tall", "fashion", "imdb"]
QUICK_CASES = ["one-row"]
TRAINING_ROWS = 500  # the time of a prediction does not depend on how good the model is


def run(case: str, options: Options) -> Iterator[Row]:
    return race("predict", case, options, {"sklearn": "sklearn", OURS: OURS}, _set_up, time_warm)


def _set_up(case: str, name: str) -> Callable[[], Array]:
    workload = WORKLOADS["cancer" if case == "one-row" else case]()
    library = importlib.import_module(OURS if name == OURS else "sklearn.linear_model")
    model = library.LogisticRegression(C=workload.C, fit_intercept=workload.fit_intercept)
    rows = slice(None, None, len(workload.y) // TRAINING_ROWS)
    model.fit(workload.X[rows], workload.y[rows])
    return partial(model.predict_proba, workload.X[:1] if case == "one-row" else workload.X)
