"""Which peers can fit a drawn problem, likeliest winner first, and how each is handed the data."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from scipy import sparse

from ..contestants import CONTESTANTS, PEERS, Contestant
from ..objective import Model
from ..results import OURS
from ..workloads import Workload
from .data import Problem, as_matrix
from .libraries import Workers, limit_threads
from .timing import Entrant

WITHOUT_WEIGHTS = ("liblinear", "cyanure", "skglm")


def entrants(problem: Problem, workers: Workers) -> list[Entrant]:
    w = problem.judged
    likely = _likely_winners(w)
    able = [peer for peer in PEERS if _can_enter(peer, w)]
    able.sort(key=lambda peer: likely.index(peer.name) if peer.name in likely else len(likely))
    found = []
    for peer in able:
        # skglm is compiled once, for double precision.
        entry = entrant(peer, workers, in_double=peer.module == "skglm")
        if problem.recipe.dtype == "float32" and peer.module not in ("skglm", "liblinear"):
            stand_in = replace(entrant(peer, workers, True), name=f"{peer.name} in float64")
            entry = replace(entry, stand_in=stand_in)
        found.append(entry)
        if peer.name == "sklearn lbfgs" and w.n_threads > 1:
            # Its three pools of threads can get in each other's way.
            worker = partial(workers, peer.module, _set_up_alone, peer.name)
            found.append(Entrant(f"{peer.name}, one thread", peer.module, worker))
    return found


def entrant(contestant: Contestant, workers: Workers, in_double: bool = False) -> Entrant:
    worker = partial(workers, contestant.module, _set_up, contestant.name, in_double)
    guess = 1.0 if contestant.searches_tolerance else None
    return Entrant(contestant.name, contestant.module, worker, guess)


def _can_enter(peer: Contestant, w: Workload) -> bool:
    if w.weights is not None and peer.module in WITHOUT_WEIGHTS:
        return False
    return peer.solves(w) and (peer.module != "skglm" or w.l1_ratio > 0)  # it is slow to compile


def _likely_winners(w: Workload) -> list[str]:
    if w.l1_ratio:
        return ["liblinear primal", "skglm", "glum", "cyanure"]
    is_narrow = w.X.shape[1] * (w.n_classes - 1) < min(500, len(w.y))
    return ["sklearn newton-cholesky"] * is_narrow + ["liblinear primal", "sklearn newton-cg"]


def _set_up(w: Workload, name: str, in_double: bool) -> Callable[[float], Model]:
    contestant = CONTESTANTS[name]
    # A frame's levels are encoded by glum and by us. Any conversion for the others is timed.
    same_levels = w.fit_intercept or np.isfinite(w.C)
    reads_it = contestant.module == OURS or (
        contestant.module == "glum" and hasattr(w.X, "columns") and same_levels and not in_double
    )

    def fit(w: Workload, tolerance: float) -> Model:
        if not reads_it:
            X = as_matrix(w)
            X = X.tocsr() if w.is_sparse and contestant.module == "cyanure" else X
            w = replace(w, X=X.astype(np.float64, copy=False) if in_double else X)
        return contestant.fit(w, tolerance)

    contestant.fit(_miniature(w, np.float64 if in_double else None), 0.1)
    return partial(fit, w)


def _set_up_alone(w: Workload, name: str) -> Callable[[float], Model]:
    limit_threads(1)
    return _set_up(w, name, in_double=False)


def _miniature(w: Workload, dtype: type | None) -> Workload:
    X = np.random.default_rng(0).standard_normal((60, 4))
    X = X.astype(dtype or getattr(w.X, "dtype", float))
    y = np.arange(len(X)) % min(w.n_classes, 3)
    return replace(w, X=sparse.csr_matrix(X) if w.is_sparse else X, y=y, C=1.0, weights=None)
