"""Rows as a text table: every contestant on a case, and a summary against the fastest peer."""

import math
from collections import defaultdict
from dataclasses import dataclass

from .results import OURS, Row


@dataclass(frozen=True)
class Duel:
    """Our time on a case, if we have one, and that of its fastest peer."""

    suite: str
    case: str
    ours: float | None
    default: float | None
    peer: str
    theirs: float


def duels(rows: list[Row]) -> list[Duel]:
    found = []
    for (suite, case), group in _by_case(rows).items():
        times = {row.contestant: row.seconds for row in group}
        peers = [(r.seconds, r.contestant) for r in group if r.seconds and not r.is_ours]
        if peers:
            theirs, peer = min(peers)
            ours, default = times.get(OURS), times.get(f"{OURS} default")
            found.append(Duel(suite, case, ours, default, peer, theirs))
    return found


def details(rows: list[Row]) -> str:
    """A table for each case, fastest first."""
    tables = []
    for (suite, case), group in _by_case(rows).items():
        ours = next((row.seconds for row in group if row.contestant == OURS), None)
        group.sort(key=lambda row: (not row.seconds, row.seconds or row.slower_than or math.inf))
        header = [f"{suite}: {case}", "ms", "x ours", "peak MB", "tol", "gap", "accuracy", ""]
        tables.append(table([header, *(_cells(row, ours) for row in group)]))
    return "\n\n".join(tables)


def summary(rows: list[Row]) -> str:
    lines = [["summary", "ours, ms", "default, ms", "fastest other, ms", "x ours", ""]]
    for duel in duels(rows):
        times = map(milliseconds, (duel.ours, duel.default, duel.theirs))
        lines.append(
            [f"{duel.suite}: {duel.case}", *times, _ratio(duel.theirs, duel.ours), duel.peer]
        )
    return table(lines)


def milliseconds(seconds: float | None) -> str:
    if seconds is None:
        return ""
    return f"{seconds * 1e3:,.0f}" if seconds >= 0.1 else f"{seconds * 1e3:.3g}"


def _by_case(rows: list[Row]) -> dict[tuple[str, str], list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[row.suite, row.case].append(row)
    return groups


def _cells(row: Row, ours: float | None) -> list[str]:
    note = f"slower than {milliseconds(row.slower_than)} ms" if row.slower_than else row.note
    return [
        row.contestant,
        milliseconds(row.seconds),
        _ratio(row.seconds, ours),
        _number(row.peak_mb, ",.1f"),
        _number(row.tolerance, ".0e"),
        _number(row.gap, ".0e"),
        _number(row.test_accuracy, ".4f"),
        note + " (earlier run)" * row.remembered,
    ]


def _ratio(seconds: float | None, ours: float | None) -> str:
    return f"{seconds / ours:,.2f}" if seconds and ours else ""


def _number(value: float | None, style: str) -> str:
    return "" if value is None else format(value, style)


def table(lines: list[list[str]]) -> str:
    """Text to the left in the first and last columns, numbers to the right; no empty columns."""
    names, *numbers, notes = zip(*lines, strict=True)
    columns = [[name.ljust(max(map(len, names))) for name in names]]
    columns += [[cell.rjust(max(map(len, c))) for cell in c] for c in numbers if any(c[1:])]
    columns.append([note.strip() for note in notes])
    return "\n".join("  ".join(cells).rstrip() for cells in zip(*columns, strict=True))
