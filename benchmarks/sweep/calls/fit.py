"""One drawn fit: check what our default fit claims, then time us and the peers."""

import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ...contestants import OUR_FITS
from ...objective import Model, objective
from ...results import OURS
from ...worker import Failure
from ...workloads import Workload
from .. import peers, reference
from ..data import Problem
from ..libraries import Workers
from ..outcomes import Outcome
from ..timing import OUR_LIMIT, Contest

TIGHT = 1e-7
ROUNDING = 1e-11  # of the judge's own objective, relatively


@dataclass(frozen=True)
class Claim:
    model: Model
    converged: bool
    gap: float
    warnings: dict[str, str]  # by class


def run(
    outcome: Outcome, problem: Problem, workers: Workers, past: Outcome | None, patience: float
) -> None:
    """With `past`, its peers' times and its optimum are used again."""
    w = problem.judged
    try:
        with workers(OURS, _set_up_claim) as worker:
            first = worker.time({}, limit=OUR_LIMIT)
    except (Failure, TimeoutError) as error:
        outcome.faults.append(f"the default fit failed: {error!r}")
        outcome.rows = past.peers if past else []
        return
    claim: Claim = first.result
    if math.isinf(w.C) and _has_no_optimum(w, claim, outcome):
        return
    if past and past.optimum:
        lowest, outcome.reference = past.optimum, past.reference
    else:
        start = _tighter(workers, claim.model, limit=1 + 4 * first.seconds[0])
        lowest, outcome.reference = reference.optimum(w, start)
    reached = objective(w, claim.model)
    values = [lowest, reached]

    def gap(model: Model) -> float:
        values.append(value := objective(w, model))
        return value / min(values) - 1

    ours = [peers.entrant(contestant, workers) for contestant in OUR_FITS]
    contest = Contest(ours, peers.entrants(problem, workers), gap)
    outcome.rows = contest.rows(past.peers if past else [], patience)

    outcome.optimum = min(values)
    outcome.claimed_gap, outcome.true_gap = claim.gap, reached / outcome.optimum - 1
    if claim.converged and outcome.true_gap > claim.gap + ROUNDING:
        outcome.faults.append(f"claims a gap of {claim.gap:.1e}, but has {outcome.true_gap:.1e}")
    outcome.faults += [f"{kind}: {message}" for kind, message in claim.warnings.items()]


def _has_no_optimum(w: Workload, claim: Claim, outcome: Outcome) -> bool:
    warned = "SeparationWarning" in claim.warnings
    separable = reference.is_separable(w, claim.model)
    if separable and not warned:
        outcome.faults.append("separable, but no SeparationWarning")
    if separable or (separable is None and warned):
        outcome.reference = "separable" if separable else "separable, by our word"
    return bool(outcome.reference)


def _tighter(workers: Workers, fallback: Model, limit: float) -> Model:
    try:
        with workers(OURS, _set_up_claim) as worker:
            claim: Claim = worker.time({"tol": TIGHT}, limit=limit).result
    except TimeoutError:
        return fallback
    return claim.model


def _set_up_claim(w: Workload) -> Callable[[dict[str, Any]], Claim]:
    from logreg_fast import LogisticRegression

    def fit(options: dict[str, Any]) -> Claim:
        model = LogisticRegression(C=w.C, l1_ratio=w.l1_ratio, fit_intercept=w.fit_intercept)
        with warnings.catch_warnings(record=True, action="always") as caught:
            model.set_params(**options).fit(w.X, w.y, w.weights)
        messages = {warning.category.__name__: str(warning.message) for warning in caught or []}
        return Claim((model.coef_, model.intercept_), model.converged_, model.gap_, messages)

    return fit
