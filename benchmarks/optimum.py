"""A workload's optimum: the lowest objective of tight solves by a peer and by us, kept on disk."""

import json

from . import cache
from .contestants import CONTESTANTS
from .fitting import fit_worker
from .objective import objective
from .results import OURS, is_installed
from .worker import Failure
from .workloads import Workload


def optimum(name: str, workload: Workload) -> float:
    path = cache.folder("optima") / f"{name}.json"
    found: dict[str, float] = json.loads(path.read_text()) if path.exists() else {}
    peer, peer_tolerance = _referee(workload)
    for solver, tolerance in ((peer, peer_tolerance), (OURS, 1e-6)):
        if solver in found or not is_installed(CONTESTANTS[solver].module):
            continue
        try:
            with fit_worker(name, solver, in_double=True) as worker:
                found[solver] = objective(workload, worker.time(tolerance).result)
        except Failure:
            if solver != OURS:  # our own failure is reported in our row
                raise
        path.write_text(json.dumps(found))
    if peer not in found:
        raise SystemExit(f"The optimum of {name} needs {peer}, which is not installed.")
    return min(found.values())


def _referee(workload: Workload) -> tuple[str, float]:
    """A peer that reaches many digits on this kind of problem, and the tolerance for that."""
    if workload.l1_ratio:
        return "skglm", 1e-9
    if workload.n_classes == 2 and workload.X.shape[1] < 1000:
        return "sklearn newton-cholesky", 1e-10
    return "sklearn newton-cg", 1e-8
