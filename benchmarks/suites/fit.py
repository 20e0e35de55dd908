"""Whole fits at equal accuracy: every contestant at its loosest adequate tolerance."""

import math
import statistics
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from .. import cache, results
from ..contestants import OUR_FITS, OUR_LAYOUTS, PEERS, Contestant
from ..fitting import fit_worker
from ..objective import accuracy, objective
from ..optimum import optimum
from ..options import Options
from ..results import Row, is_installed, version_of
from ..search import TooSlow, Trial, loosest_adequate
from ..worker import LONGEST_CALL, Failure, repeats_for
from ..workloads import WORKLOADS, Workload

CASES = list(WORKLOADS)
QUICK_CASES = ["cancer", "digits"]
CASES_IN_EVERY_LAYOUT = ["cancer", "flights", "adult", "tall", "shirts"]

SHORTEST_LIMIT = 0.5  # seconds; a fit this quick is never cut off

# Until times are known, a likely winner goes first, so that the others can be cut off early.
LIKELY_WINNERS = {
    "sklearn newton-cholesky": ["flights", "adult"],
    "intelex lbfgs": ["tall"],
    "cyanure": ["shirts"],
    "liblinear dual": ["imdb"],
    "glum": ["adult-l1", "adult-enet"],
    "skglm": ["wide-l1", "wide-enet", "imdb-enet"],
}


def run(case: str, options: Options) -> Iterator[Row]:
    workload = WORKLOADS[case]()
    workload = replace(workload, X=workload.X.astype(np.float64, copy=False))  # for judging only
    lowest = optimum(case, workload)

    record = cache.folder("timings") / f"{case}.json"
    known = {row.contestant: row for row in results.load(record)}
    peers = [peer for peer in PEERS if peer.solves(workload)]
    ours = OUR_FITS + (OUR_LAYOUTS if case in CASES_IN_EVERY_LAYOUT else [])
    past = {
        c.name: known[c.name]
        for c in peers + ours
        if c.name in known and known[c.name].version == version_of(c.module) and not options.fresh
    }
    times = {name: row.seconds for name, row in past.items() if row.seconds and not row.is_ours}
    leaders = sorted(times, key=times.__getitem__)[:2]
    peers.sort(
        key=lambda c: (times.get(c.name, math.inf), case not in LIKELY_WINNERS.get(c.name, []))
    )

    for contestant in peers + ours:
        name = contestant.name
        if not options.selects(name):
            continue
        row = Row("fit", case, name, version_of(contestant.module))
        fastest = min(times.values(), default=math.inf)
        if not is_installed(contestant.module):
            yield replace(row, note="missing")
        elif name in past and name not in leaders and _can_rest(past[name], fastest, options):
            yield replace(past[name], remembered=True)
        elif options.leaders and leaders and name not in past and not row.is_ours:
            yield replace(row, note="not timed yet")
        else:
            limit = math.inf if row.is_ours else max(options.cutoff * fastest, SHORTEST_LIMIT)
            row = _measure(row, contestant, workload, lowest, past.get(name), limit)
            if not row.is_ours:
                times[name] = row.seconds or math.inf
            known[name] = row
            results.save(record, list(known.values()))
            yield row


def _can_rest(past: Row, fastest: float, options: Options) -> bool:
    """Whether an earlier result of a contestant that is not a leader may stand in for a new one."""
    if past.is_ours:
        return False
    return past.slower_than > fastest if past.slower_than else options.leaders


def _measure(
    row: Row,
    contestant: Contestant,
    workload: Workload,
    lowest: float,
    past: Row | None,
    limit: float,
) -> Row:
    limit = min(limit, LONGEST_CALL)
    guess = past.tolerance if past and past.seconds else None

    def attempt(tolerance: float, limit: float = LONGEST_CALL) -> Trial:
        timing = worker.time(tolerance, limit=limit)
        return Trial(tolerance, objective(workload, timing.result) / lowest - 1, timing)

    try:
        with fit_worker(row.case, contestant.name) as worker:
            # A peer's tolerance holds for as long as its version does. Our code changes under one
            # version, so for us it is only where the search starts.
            if not contestant.searches_tolerance:
                trial = attempt(math.nan)
            elif row.is_ours or not guess or not (trial := attempt(guess)).is_adequate:
                trial = loosest_adequate(attempt, limit, limit / 2, guess or 1.0)
            if not trial.is_adequate:
                return replace(row, note="never accurate enough", gap=trial.gap)
            timing = trial.timing
            if (repeats := repeats_for(timing.seconds[0])) > 1:  # the trial was the warm-up
                timing = worker.time(trial.tolerance, repeats=repeats)
    except TooSlow as bound:
        return replace(row, slower_than=bound.seconds)
    except TimeoutError:
        return replace(row, slower_than=LONGEST_CALL)
    except Failure as failure:
        return replace(row, note=f"failed: {failure}")
    return replace(
        row,
        seconds=statistics.median(timing.seconds),
        repeats=repeats,
        peak_mb=timing.peak_mb,
        tolerance=trial.tolerance if contestant.searches_tolerance else None,
        gap=trial.gap,
        test_accuracy=accuracy(*workload.test, timing.result) if workload.test else None,
    )
