"""Lasso paths on one grid, each contestant at the loosest tolerance that suits every point."""

import math
import statistics
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from .. import cache, path_peers, results
from ..cache import Array
from ..objective import objective
from ..options import Options
from ..path_peers import Missing, PeerProcess
from ..results import OURS, Row, version_of
from ..search import TooSlow, Trial, loosest_adequate
from ..worker import CORES, LONGEST_CALL, Failure, Worker, repeats_for
from ..workloads import WORKLOADS, Workload

CASES = ["wide-l1", "adult-l1", "imdb-l1", "digits"]
QUICK_CASES: list[str] = []

N_POINTS = 50
SHORTEST_LIMIT = 10.0  # seconds; a path this quick is never cut off
# Where a first search starts. The peers' tolerances are on squared changes, and ours is not.
OUR_GUESS, PEER_GUESS = 1e-3, 1e-8


class Judge:
    """The grid of a case, and the optimum at each of its points."""

    def __init__(self, case: str) -> None:
        self.workload = replace(WORKLOADS[case](), l1_ratio=1.0)
        self.Cs = lasso_grid(self.workload)
        record = cache.folder("optima") / f"path-{case}.npy"
        if not record.exists():
            tight = our_path(self.workload, self.Cs, tol=1e-6)
            np.save(record, objectives(self.workload, self.Cs, as_triplets(tight)))
        self._lowest = np.load(record)

    def worst_gap(self, triplets: Array) -> float:
        gaps = objectives(self.workload, self.Cs, triplets) / self._lowest - 1
        if gaps.min() < -1e-10:  # the optima are ours, so every peer checks them
            raise SystemExit(f"Point {gaps.argmin()} lies {-gaps.min():.1e} below its optimum.")
        return float(gaps.max())


def objectives(workload: Workload, Cs: Array, triplets: Array) -> Array:
    X, n_classes = workload.X, workload.n_classes
    n_outputs = 1 if n_classes == 2 else n_classes
    shape = (N_POINTS * n_outputs, X.shape[1] + 1)
    table = sparse.csc_array((triplets[:, 2], tuple(triplets[:, :2].T.astype(int))), shape)
    used = np.flatnonzero(np.diff(table.indptr)[:-1])
    narrow = replace(workload, X=X[:, used])
    points = table[:, np.append(used, X.shape[1])].toarray().reshape(N_POINTS, n_outputs, -1)
    models = [(point[:, :-1], point[:, -1]) for point in points]
    return np.array([objective(replace(narrow, C=C), m) for C, m in zip(Cs, models, strict=True)])


def run(case: str, options: Options) -> Iterator[Row]:
    judge = Judge(case)
    record = cache.folder("timings") / f"path-{case}.json"
    known = {} if options.fresh else {row.contestant: row for row in results.load(record)}
    peers = {"glmnet": path_peers.glmnet()}
    if judge.workload.n_classes == 2:
        peers |= {"adelie": path_peers.adelie(CORES), "adelie one thread": path_peers.adelie(1)}

    for name in filter(options.selects, [OURS, f"{OURS} default", *peers]):
        row, past = Row("paths", case, name), known.get(name)
        ours = known[OURS].seconds if OURS in known else None
        # Beyond twice the cutoff, a multiple of our time, a peer is not worth waiting for.
        limit = max(2 * options.cutoff * ours, SHORTEST_LIMIT) if ours else LONGEST_CALL
        try:
            if row.is_ours:
                with Worker(_set_up, case, judge.Cs) as worker:
                    row = replace(row, version=version_of(OURS))
                    row = _measure(row, worker, judge, past, LONGEST_CALL)
            elif past and (past.slower_than or 0) >= limit / 2:
                row = replace(past, remembered=True)
            else:
                with PeerProcess(peers[name], judge.workload, judge.Cs) as peer:
                    row = _measure(replace(row, version=peer.version), peer, judge, past, limit)
        except Missing:
            row = replace(row, note="missing")
        except TooSlow as bound:
            row = replace(row, slower_than=bound.seconds)
        except TimeoutError:
            row = replace(row, slower_than=LONGEST_CALL if row.is_ours else limit)
        except Failure as failure:
            row = replace(row, note=f"failed: {failure}")
        known[name] = row
        results.save(record, results.merge(results.load(record), [row]))
        yield row


def _measure(
    row: Row, process: Worker | PeerProcess, judge: Judge, past: Row | None, limit: float
) -> Row:
    def attempt(tolerance: float, limit: float) -> Trial:
        timing = process.time(tolerance, limit=limit)
        triplets = as_triplets(timing.result) if row.is_ours else timing.result
        return Trial(tolerance, judge.worst_gap(triplets), timing)

    guess = past.tolerance if past and past.version == row.version else None
    if row.contestant.endswith("default"):
        trial = attempt(math.nan, limit)
    elif row.is_ours or not guess or not (trial := attempt(guess, limit)).is_adequate:
        guess = guess or (OUR_GUESS if row.is_ours else PEER_GUESS)
        trial = loosest_adequate(attempt, limit, limit / 2, guess)
    if not trial.is_adequate:
        return replace(row, note="never accurate enough", gap=trial.gap)
    timing = trial.timing
    if (repeats := repeats_for(timing.seconds[0])) > 1:
        timing = process.time(trial.tolerance, repeats=repeats)
    return replace(
        row,
        seconds=statistics.median(timing.seconds),
        repeats=repeats,
        peak_mb=timing.peak_mb if row.is_ours else None,
        tolerance=None if math.isnan(trial.tolerance) else trial.tolerance,
        gap=trial.gap,
    )


def lasso_grid(workload: Workload) -> Array:
    """From where the first column enters to 100 times that C, or 1,000 times on tall data."""
    X, is_label = workload.X, np.eye(workload.n_classes)[workload.y]
    null_model = is_label.mean(axis=0) if workload.fit_intercept else 1 / workload.n_classes
    first = 1 / np.abs(X.T @ (is_label - null_model)).max()
    grid: Array = first * np.geomspace(1, 100 if X.shape[1] > X.shape[0] else 1000, N_POINTS)
    return grid


def our_path(workload: Workload, Cs: Array, tol: float) -> Any:
    from logreg_fast import regularization_path

    options: dict[str, Any] = {} if math.isnan(tol) else {"tol": tol}
    return regularization_path(
        workload.X, workload.y, Cs=Cs, fit_intercept=workload.fit_intercept, **options
    )


def _set_up(case: str, Cs: Array) -> Callable[[float], Any]:
    workload = WORKLOADS[case]()
    our_path(workload, Cs[:2], 1e-2)
    return lambda tol: our_path(workload, Cs, tol)


def as_triplets(path: Any) -> Array:
    """Our path in the form that the peers write."""
    points = [
        sparse.coo_array(np.column_stack([path.coef_at(point), intercepts]))
        for point, intercepts in enumerate(path.intercepts)
    ]
    table = sparse.vstack(points, format="coo")
    return np.column_stack([table.row, table.col, table.data])
