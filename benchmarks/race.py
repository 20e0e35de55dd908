"""The race: each contestant is timed at the loosest tolerance that makes it accurate enough."""

import importlib.metadata
import importlib.util
import math
import statistics
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from fnmatch import fnmatch
from functools import cache as memoised
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from . import cache, report, results
from .judge import Judge
from .options import Options
from .results import Result, Row
from .search import ADEQUATE_GAP, loosest_adequate
from .worker import LONGEST_CALL, OURS, Contestant, Failure, Worker, shared

LONG_CALL = 3.0  # seconds: such a call needs no warm-up, and is timed once
INACCURATE = "never accurate enough"


@dataclass(frozen=True)
class Race:
    """Contestants named `logreg_fast...` are ours, and those named `... default` have no say in
    the ratio. The likeliest winner among the peers goes first, so that others are cut off early.
    """

    data: Any
    contestants: list[Contestant]
    judge: Judge | None = None  # without one, any result is adequate
    problem: str = ""  # if the data does not describe itself well enough


type NamedRace = tuple[str, str, Callable[[], Race]]  # the suite, the case, and what makes the race


def run_all(
    races: Iterable[NamedRace], options: Options, output: Path, in_detail: bool = True
) -> list[Result]:
    threadpool_limits(1)  # this process only judges, and its BLAS threads would go on spinning
    found = []
    for race in races:
        found.append(result := run(*race, options))
        results.save(output, [result])
        print(f"{report.details(result)}\n" if in_detail else " ".join(race[:2]), flush=True)
    print(f"{report.summary(found)}\n\nWrote {output}")
    return found


def remembered(suite: str, case: str) -> dict[str, Row]:
    return {row.contestant: row for past in results.load(_record(suite, case)) for row in past.rows}


def _record(suite: str, case: str) -> Path:
    return cache.folder("timings") / f"{suite}-{case}.json"


def run(suite: str, case: str, make_race: Callable[[], Race], options: Options) -> Result:
    """Run a race, and remember its tolerances and times for the next one."""
    try:
        race = make_race()
        judge = race.judge or Judge()
        has_answer = judge.prepare(f"{suite}-{case}")
    except (Failure, TimeoutError) as error:
        return Result(suite, case, faults=[f"our reference fit failed: {error}"])
    with shared(race.data) as folder:
        past = {} if options.fresh else remembered(suite, case)
        rows = list(_rows(race.contestants if has_answer else [], folder, judge, past, options))
    known = remembered(suite, case) | {r.contestant: r for r in rows if r.note != "missing"}
    results.save(_record(suite, case), [Result(suite, case, rows=list(known.values()))])
    failures = [f"{row.contestant}: {row.note}" for row in rows if row.is_ours and row.is_amiss]
    problem = race.problem or str(race.data or "")
    return Result(suite, case, problem, rows, judge.basis, judge.faults + failures)


def with_default(ours: Contestant) -> list[Contestant]:
    return [ours, replace(ours, name=f"{ours.name} default", tolerance=None)]


def on_one_thread_too(entry: Callable[[int], Contestant], threads: int) -> list[Contestant]:
    """A peer's pools of threads can get in each other's way, so it gets the better of the two."""

    def renamed(peer: Contestant) -> Contestant:
        fallback = peer.fallback and renamed(peer.fallback)
        return replace(peer, name=f"{peer.name}, one thread", fallback=fallback)

    return [entry(threads), renamed(entry(1))] if threads > 1 else [entry(1)]


def _rows(
    contestants: list[Contestant],
    folder: str,
    judge: Judge,
    known: dict[str, Row],
    options: Options,
) -> Iterator[Row]:
    chosen = [c for c in contestants if any(fnmatch(c.name, p) for p in options.contestants)]
    limit = options.patience
    for ours in (c for c in chosen if c.module == OURS):
        past = known.get(ours.name)
        # Our code changes under one version, so a past tolerance is only where the search starts.
        ours = replace(ours, tolerance=past.tolerance) if past and past.tolerance else ours
        yield (row := measure(ours, folder, judge, LONGEST_CALL))
        if ours.name == OURS and row.seconds:  # always long enough to tell a ratio of 2
            limit = max(min(100 * row.seconds, options.patience), 2.5 * row.seconds, 0.25)

    peers = [c for c in chosen if c.module != OURS]
    peers.sort(key=lambda c: (c.name in known and known[c.name].seconds) or math.inf)
    times: list[float] = []  # of this run's adequate peers
    while peers:
        peer = peers.pop(0)
        past, fastest = known.get(peer.name), min(times, default=math.inf)
        past = past if past and past.version == _version(peer) else None
        if options.ours_only and not past:
            continue
        if past and (options.ours_only or (options.leaders and _is_beaten(peer, past, times))):
            row = replace(past, remembered=True)
        else:
            if peer.always_timed or not Row(peer.name).is_rival:
                cutoff = max(limit, options.patience)
            else:
                cutoff = min(limit, 1.5 * fastest + 0.02)  # a margin for noise
            row = measure(peer, folder, judge, cutoff, past.tolerance if past else None)
            times += [row.seconds] if row.seconds and row.is_rival else []
        if row.note == INACCURATE and peer.fallback:
            peers.insert(0, peer.fallback)
        yield row


def _is_beaten(peer: Contestant, past: Row, times: list[float]) -> bool:
    """Whether a past row may stand: it shows a peer that cannot lead this run."""
    if not past.seconds:
        return not past.slower_than or past.slower_than > min(times, default=0)
    return past.is_rival and not peer.always_timed and len(times) > 1 and past.seconds > min(times)


def measure(
    contestant: Contestant, folder: str, judge: Judge, limit: float, known: float | None = None
) -> Row:
    """Search for a tolerance, unless the `known` one is adequate. The search is the warm-up."""
    row, gaps, timings = Row(contestant.name, _version(contestant)), {}, {}
    if not row.version:
        return replace(row, note="missing")

    def gap_at(tolerance: float | None) -> float:
        timings[tolerance] = worker.time(tolerance, limit)
        gap = judge.gap(timings[tolerance].result)
        gaps[tolerance] = math.inf if math.isnan(gap) else gap
        return gaps[tolerance]

    try:
        with Worker(contestant, folder) as worker:
            if not contestant.tolerance:
                tolerance, is_adequate = None, gap_at(None) <= ADEQUATE_GAP
            elif known and gap_at(known) <= ADEQUATE_GAP:
                tolerance, is_adequate = known, True
            else:
                tolerance = loosest_adequate(gap_at, known or contestant.tolerance)
                is_adequate = tolerance is not None
            if not is_adequate and (row.is_ours or row.is_rival):
                return replace(row, note=INACCURATE, gap=min(gaps.values()))
            timing = timings[tolerance]
            if timing.seconds[0] < LONG_CALL:
                timing = worker.time(tolerance, 3 * limit + LONGEST_CALL, repeat=True)
    except TimeoutError:
        return replace(row, slower_than=limit, note=f"slower than {limit:.3g} s")
    except Failure as failure:
        return replace(row, note=f"failed: {failure}")
    row = replace(row, seconds=statistics.median(timing.seconds), peak_mb=timing.peak_mb)
    note = timing.note if row.is_ours else ""
    return replace(row, tolerance=tolerance, gap=gaps[tolerance], note=note)


def _version(contestant: Contestant) -> str:
    """Empty if the library is missing."""
    if contestant.version is not None:
        return contestant.version
    package = contestant.module.partition(".")[0]
    if not importlib.util.find_spec(package):
        return ""
    names = _distributions().get(package)
    return importlib.metadata.version(names[0]) if names else "source"


_distributions = memoised(importlib.metadata.packages_distributions)
