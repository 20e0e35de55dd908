"""What the suites without a tolerance share: time each selected entrant in its own process."""

import statistics
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from ..options import Options
from ..results import Row, is_installed, version_of
from ..worker import Failure, Timing, Worker, repeats_for


def race(
    suite: str,
    case: str,
    options: Options,
    modules: Mapping[str, str],
    set_up: Callable[[str, str], Callable[..., Any]],
    measure: Callable[[Worker], Timing],
) -> Iterator[Row]:
    """A row for each name in `modules`, from `measure` on a worker of `set_up(case, name)`."""
    for name in filter(options.selects, modules):
        row = Row(suite, case, name, version_of(modules[name]))
        if not is_installed(modules[name]):
            yield replace(row, note="missing")
            continue
        try:
            with Worker(set_up, case, name) as worker:
                timing = measure(worker)
        except Failure as failure:
            yield replace(row, note=f"failed: {failure}")
        else:
            seconds, repeats = statistics.median(timing.seconds), len(timing.seconds)
            yield replace(row, seconds=seconds, repeats=repeats, peak_mb=timing.peak_mb)


def time_warm(worker: Worker, *args: object) -> Timing:
    """Call once to warm up, then as often as a steady median needs."""
    warm_up = worker.time(*args)
    return worker.time(*args, repeats=repeats_for(warm_up.seconds[0]))
