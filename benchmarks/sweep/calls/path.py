"""A lasso path on the grid of the `paths` suite. It is adequate when every point is."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from ... import path_peers
from ...cache import Array
from ...contestants import CONTESTANTS
from ...results import OURS
from ...suites.paths import OUR_GUESS, PEER_GUESS, as_triplets, lasso_grid, objectives, our_path
from ...workloads import Workload
from ..data import Problem, as_matrix
from ..libraries import Workers
from ..outcomes import DEFAULT
from ..timing import Contest, Entrant


def contest(problem: Problem, workers: Workers) -> Contest:
    w = problem.judged
    Cs = lasso_grid(w)
    ours = partial(workers, OURS, _set_up_ours, Cs)
    with ours() as worker:
        lowest = objectives(w, Cs, as_triplets(worker.time(1e-6).result))

    def gap(result: Any) -> float:
        if isinstance(result, list):
            table = sparse.coo_array(np.array([np.append(*model) for model in result]))
            result = np.column_stack([table.row, table.col, table.data])
        triplets = result if isinstance(result, np.ndarray) else as_triplets(result)
        np.minimum(lowest, values := objectives(w, Cs, triplets), out=lowest)
        return float((values / lowest - 1).max())

    commands = {"glmnet": path_peers.glmnet()}
    loops = []
    if w.n_classes == 2:
        commands = {"adelie": path_peers.adelie(w.n_threads)} | commands
        loop = partial(workers, "liblinear", _set_up_loop, Cs)
        loops.append(Entrant("liblinear loop", "liblinear", loop, 1e-3))
    solvers = [
        Entrant(name, "", partial(path_peers.PeerProcess, command, w, Cs), PEER_GUESS)
        for name, command in commands.items()
    ]
    entrants = [Entrant(OURS, OURS, ours, OUR_GUESS), Entrant(DEFAULT, OURS, ours, None)]
    return Contest(entrants, solvers + loops, gap)


def _set_up_ours(w: Workload, Cs: Array) -> Callable[[float], Any]:
    our_path(w, Cs[:2], math.nan)
    return partial(our_path, w, Cs)


def _set_up_loop(w: Workload, Cs: Array) -> Callable[[float], Any]:
    def loop(tolerance: float) -> Any:
        converted = replace(w, X=sparse.csr_matrix(as_matrix(w)))
        return [CONTESTANTS["liblinear primal"].fit(replace(converted, C=C), tolerance) for C in Cs]

    return loop
