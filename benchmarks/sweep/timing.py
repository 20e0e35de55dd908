"""Time contestants at equal accuracy, and spend little on those that cannot be the fastest."""

import math
import statistics
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

from ..path_peers import Missing, PeerProcess
from ..results import OURS, Row, is_installed, version_of
from ..search import TooSlow, Trial, loosest_adequate
from ..worker import Failure, Worker

OUR_LIMIT = 20.0  # seconds
NEVER_ACCURATE = "never accurate enough"


@dataclass(frozen=True)
class Entrant:
    name: str
    module: str  # empty if it runs in another interpreter
    worker: Callable[[], Worker | PeerProcess]  # whose call takes a tolerance
    guess: float | None = 1.0  # where the search starts; None if the tolerance is ignored
    stand_in: "Entrant | None" = None  # tried if this one is never accurate enough


@dataclass(frozen=True)
class Contest:
    ours: list[Entrant]
    peers: list[Entrant]  # the likeliest winner first
    gap: Callable[[Any], float]  # from the result of a call to its relative error

    def rows(self, known_peers: list[Row], patience: float) -> list[Row]:
        rows = [measure(entrant, self.gap, OUR_LIMIT) for entrant in self.ours]
        ours = next(row.seconds for row in rows if row.contestant == OURS)
        return rows + (known_peers or _race(self.peers, self.gap, _peer_limit(ours, patience)))


def _peer_limit(ours: float | None, patience: float) -> float:
    """30 times our time, up to `patience` seconds, but always enough to tell a ratio of 2."""
    return max(min(30 * ours, patience), 2.5 * ours, 0.25) if ours else OUR_LIMIT


def _race(peers: Iterable[Entrant], gap: Callable[[Any], float], limit: float) -> list[Row]:
    """Each peer is cut off once it is clearly slower than the fastest so far."""
    rows, waiting = [], list(peers)
    while waiting:
        peer = waiting.pop(0)
        rows.append(row := measure(peer, gap, limit))
        if row.seconds:
            limit = min(limit, 1.2 * row.seconds + 0.01)  # a margin for noise and cold caches
        elif row.note == NEVER_ACCURATE and peer.stand_in:
            waiting.insert(0, peer.stand_in)
    return rows


def measure(entrant: Entrant, gap: Callable[[Any], float], limit: float) -> Row:
    row = Row("sweep", "", entrant.name, version_of(entrant.module))
    if entrant.module and not is_installed(entrant.module):
        return replace(row, note="missing")

    def attempt(tolerance: float, limit: float) -> Trial:
        timing = worker.time(tolerance, limit=limit)
        found = gap(timing.result)
        return Trial(tolerance, math.inf if math.isnan(found) else found, timing)

    try:
        with entrant.worker() as worker:
            if entrant.guess is None:
                trial = attempt(math.nan, limit)
            else:
                trial = loosest_adequate(attempt, limit, limit, entrant.guess)
            if not trial.is_adequate:
                return replace(row, note=NEVER_ACCURATE, gap=trial.gap, slower_than=limit)
            seconds = trial.timing.seconds
            if seconds[0] < 0.5:
                repeats = min(max(int(0.04 / seconds[0]), 3), 101)
                seconds = worker.time(trial.tolerance, repeats=repeats).seconds
    except (TooSlow, TimeoutError):
        return replace(row, slower_than=limit)
    except Missing:
        return replace(row, note="missing")
    except Failure as failure:
        return replace(row, note=f"failed: {failure}")
    return replace(
        row,
        seconds=statistics.median(seconds),
        repeats=len(seconds),
        peak_mb=trial.timing.peak_mb,
        tolerance=None if entrant.guess is None else trial.tolerance,
        gap=trial.gap,
    )
