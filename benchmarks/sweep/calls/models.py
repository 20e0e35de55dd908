"""What is done with a fitted model: predict, save and load."""

import importlib
import pickle
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy import special

from ... import cache
from ...objective import class_scores
from ...results import OURS
from ...workloads import Workload
from ..data import Problem, as_matrix
from ..libraries import Workers
from ..timing import Contest, Entrant

CALLS = ("predict", "predict_proba", "save", "load")


def contest(call: str, problem: Problem, workers: Workers) -> Contest:
    def entrant(name: str, module: str) -> Entrant:
        set_up = _set_up_prediction if call.startswith("predict") else _set_up_file
        return Entrant(name, module, partial(workers, module, set_up, call, name), None)

    def gap(result: Any) -> float:
        """Only our answers are checked, against the model's own coefficients."""
        if result is None:
            return 0.0
        model, answer = result
        if call in ("save", "load"):
            from logreg_fast import load

            copy = load(answer) if call == "save" else answer
            return float(not np.array_equal(copy.coef_, model.coef_))
        scores = class_scores(problem.judged.X, (model.coef_, model.intercept_))
        if call == "predict":
            return float((scores.max(axis=1) - scores[np.arange(len(scores)), answer]).max())
        return float(np.abs(answer - special.softmax(scores, axis=1)).max())

    peers = [entrant("pickle", "sklearn"), entrant("joblib", "sklearn")]
    if call.startswith("predict"):
        peers = [entrant("sklearn", "sklearn"), entrant("sklearnex", "sklearnex")]
    return Contest([entrant(OURS, OURS)], peers, gap)


def _rough_model(w: Workload, module: str) -> Any:
    """These calls take as long with a poor model as with a good one."""
    library = importlib.import_module(OURS if module == OURS else f"{module}.linear_model")
    model = library.LogisticRegression(C=w.C, fit_intercept=w.fit_intercept, max_iter=2)
    return model.fit(w.X if module == OURS else as_matrix(w), w.y)


def _set_up_prediction(w: Workload, call: str, name: str) -> Callable[[float], Any]:
    model = _rough_model(w, name)
    method = getattr(model, call)
    if name == OURS:
        return lambda _: (model, method(w.X))
    return _unchecked(lambda: method(as_matrix(w)))


def _set_up_file(w: Workload, call: str, name: str) -> Callable[[float], Any]:
    path = cache.folder("sweeps") / f"model-{name}"
    model = _rough_model(w, OURS if name == OURS else "sklearn")
    if name == OURS:
        from logreg_fast import load

        model.save(path)
        return lambda _: (model, load(path) if call == "load" else model.save(path) or path)
    library = importlib.import_module(name)

    def write() -> None:
        with path.open("wb") as file:
            library.dump(model, file, protocol=pickle.HIGHEST_PROTOCOL)

    write()
    return _unchecked(write if call == "save" else partial(_read, library, path))


def _read(library: Any, path: Path) -> Any:
    with path.open("rb") as file:
        return library.load(file)


def _unchecked(call: Callable[[], object]) -> Callable[[float], None]:
    def timed(tolerance: float) -> None:
        call()

    return timed
