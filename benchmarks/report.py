"""Results as text: every contestant in a race, and a summary against the fastest peers."""

import statistics

from .results import Result, Row
from .worker import OURS


def milliseconds(row: Row) -> str:
    if not (row.seconds or row.slower_than):
        return ""
    digits = f"{row.time * 1e3:,.0f}" if row.time >= 0.1 else f"{row.time * 1e3:.3g}"
    return digits if row.seconds else f">{digits}"


def ratio(row: Row, ours: Row) -> str:
    if not (ours.seconds and (row.seconds or row.slower_than)):
        return ""
    value = row.time / ours.seconds
    return ">" * (not row.seconds) + f"{value:,.{2 if value < 2 else 1 if value < 10 else 0}f}"


def number(value: float | None, style: str) -> str:
    return "" if value is None else format(value, style)


def peer_name(row: Row) -> str:
    return row.contestant + " (earlier run)" * row.remembered


def peer_default(result: Result) -> str:
    """The time of scikit-learn at its defaults, and the gap at which it stopped."""
    row = result.row("sklearn default")
    return milliseconds(row) + (f" ({row.gap:.0e})" if row.seconds else "")


def details(result: Result) -> str:
    lines = [[f"{result.suite}: {result.case}", "ms", "x ours", "peak MB", "tol", "gap", ""]]
    for row in sorted(result.rows, key=lambda row: (not row.seconds, row.time)):
        figures = [number(row.peak_mb, ",.1f"), number(row.tolerance, ".0e")]
        figures += [number(row.gap or None, ".0e"), row.note + " (earlier run)" * row.remembered]
        lines.append([row.contestant, milliseconds(row), ratio(row, result.row()), *figures])
    return _table(lines)


def summary(results: list[Result]) -> str:
    lines = [["ms", "ours", "fastest peer", "its time", "ratio", "default", "sklearn's (gap)", ""]]
    for r in results:
        ours, rival = r.row(), r.rival
        race = [milliseconds(ours), peer_name(rival), milliseconds(rival), ratio(rival, ours)]
        defaults = [milliseconds(r.row(f"{OURS} default")), peer_default(r)]
        about = r.problem + f" [{r.basis}]" * bool(r.basis)
        lines.append([f"{r.suite}: {r.case}", *race, *defaults, about])
    missing = {row.contestant for r in results for row in r.rows if row.note == "missing"}
    notes = [f"Missing: {'; '.join(sorted(missing))}"] * bool(missing)
    notes += [f"FAULT in {r.suite}: {r.case}: {fault}" for r in results for fault in r.faults]
    return "\n".join([_table(lines), *notes])


def sweep_statistics(results: list[Result]) -> dict[str, str]:
    if not (rated := [result for result in results if result.ratio]):
        return {}
    ratios = [result.ratio or 0 for result in rated]
    bounds, faults = sum(not r.rival.seconds for r in rated), sum(bool(r.faults) for r in results)
    defaults = [result.default_ratio for result in results if result.default_ratio]
    wins = sum(not result.faults and (result.ratio or 0) >= 2 for result in rated)
    losses = sum(bool(result.faults) or (result.ratio or 1) < 1 for result in results)
    found = {
        "Problems with a ratio; the others are separable, or our fit did not finish": str(
            len(ratios)
        ),
        "Geometric mean": f"{statistics.geometric_mean(ratios):.1f}",
        "At least twice as fast": f"{wins / len(ratios):.0%}",
        "Losses: slower than the fastest peer, or short of the optimum": str(losses),
        "The worst ratio": f"{min(ratios):.2f}",
        "Lower bounds, since no peer finished in time; counted at the bound": str(bounds),
        "Fits that warned of falling short, or claimed convergence outside their gap": str(faults),
    }
    if defaults:
        found["Default against default: geometric mean"] = (
            f"{statistics.geometric_mean(defaults):.1f}"
        )
        found["Default against default: slower"] = str(sum(r < 1 for r in defaults))
        found["Default against default: the worst ratio"] = f"{min(defaults):.2f}"
    return found


def _table(lines: list[list[str]]) -> str:
    """Text to the left in the first and last columns, numbers to the right; no empty columns."""
    names, *numbers, notes = zip(*lines, strict=True)
    columns = [[name.ljust(max(map(len, names))) for name in names]]
    columns += [[cell.rjust(max(map(len, c))) for cell in c] for c in numbers if any(c[1:])]
    return "\n".join("  ".join(cells).rstrip() for cells in zip(*columns, notes, strict=True))
