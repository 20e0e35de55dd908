"""The census frame, with its text columns: a fit at equal accuracy, and a one-row prediction."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from .. import datasets
from ..cache import Array
from ..objective import Model, objective
from ..options import Options
from ..results import OURS, Row, is_installed
from ..search import Trial, loosest_adequate
from ..worker import LONGEST_CALL, Failure, Timing, Worker
from ..workloads import Workload
from .race import race, time_warm

CASES = ["census", "census-row"]
QUICK_CASES: list[str] = []
FITTERS = {"glum": "glum", OURS: OURS, f"{OURS} default": OURS}
PREDICTORS = {"sklearn pipeline": "sklearn", OURS: OURS}


def run(case: str, options: Options) -> Iterator[Row]:
    if case == "census-row":
        return race("frames", case, options, PREDICTORS, _set_up_prediction, time_warm)
    import pandas as pd

    frame, y, _ = _census()
    dummies = Workload(pd.get_dummies(frame).to_numpy(float), y.astype(np.int64), C=1.0)
    referees = [name for name in ("glum", OURS) if name == OURS or is_installed(name)]
    lowest = min(objective(dummies, _set_up_fit(case, name)(1e-7)) for name in referees)
    measure = partial(_time_adequate_fit, dummies, lowest)
    return race("frames", case, options, FITTERS, _set_up_fit, measure)


def _time_adequate_fit(dummies: Workload, lowest: float, worker: Worker) -> Timing:
    def attempt(tolerance: float, limit: float) -> Trial:
        timing = worker.time(tolerance, limit=limit)
        return Trial(tolerance, objective(dummies, timing.result) / lowest - 1, timing)

    trial = loosest_adequate(attempt, LONGEST_CALL, LONGEST_CALL)
    if not trial.is_adequate:
        raise Failure("never accurate enough")
    return time_warm(worker, trial.tolerance)


def _census() -> tuple[Any, Array, list[str]]:
    """The frame, the labels and the text columns. These come last, as all encoders put them."""
    frame, y = datasets.census_frame()
    numbers = frame.select_dtypes("number").columns.tolist()
    text = [name for name in frame if name not in numbers]
    return frame[numbers + text], y, text


def _set_up_fit(case: str, name: str) -> Callable[[float], Model]:
    frame, y, text = _census()

    def fit(tolerance: float) -> Model:
        model = _FITS[name](frame, y, text, tolerance)
        return model.coef_, model.intercept_

    return fit


def _set_up_prediction(case: str, name: str) -> Callable[[], Array]:
    frame, y, text = _census()
    return partial(_FITS[name](frame, y, text, 1e-4).predict_proba, frame.head(1))


def _glum(frame: Any, y: Array, text: list[str], tolerance: float) -> Any:
    from glum import GeneralizedLinearRegressor

    model = GeneralizedLinearRegressor(
        family="binomial", alpha=1 / len(y), l1_ratio=0, gradient_tol=tolerance
    )
    return model.fit(frame.astype(dict.fromkeys(text, "category")), y)  # it drops plain text


def _pipeline(frame: Any, y: Array, text: list[str], tolerance: float) -> Any:
    from sklearn.compose import make_column_transformer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder

    numbers = [name for name in frame if name not in text]
    encoder = make_column_transformer(("passthrough", numbers), (OneHotEncoder(), text))
    model = LogisticRegression(solver="newton-cholesky", tol=tolerance)
    return make_pipeline(encoder, model).fit(frame, y)


def _ours(frame: Any, y: Array, text: list[str], tolerance: float | None) -> Any:
    from logreg_fast import LogisticRegression

    model = LogisticRegression() if tolerance is None else LogisticRegression(tol=tolerance)
    return model.fit(frame, y)


_FITS: dict[str, Callable[[Any, Array, list[str], float], Any]] = {
    "glum": _glum,
    "sklearn pipeline": _pipeline,
    OURS: _ours,
    f"{OURS} default": lambda frame, y, text, _: _ours(frame, y, text, None),
}
