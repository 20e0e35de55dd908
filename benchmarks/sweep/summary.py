"""The outcomes of a sweep as a table, worst first, and as a chart of all the ratios."""

import statistics
from collections import Counter
from pathlib import Path

from ..report import milliseconds, table
from ..results import OURS
from .outcomes import DEFAULT, Outcome

HEADER = ["", "ratio", "ours, ms", "default", "peer, ms", "peer", "true gap", ""]


def text(outcomes: list[Outcome]) -> str:
    fits = [outcome for outcome in outcomes if outcome.call == "fit"]
    others = [outcome for outcome in outcomes if outcome.call != "fit"]
    parts = [_section(group) for group in (fits, others) if group]
    if references := Counter(outcome.reference for outcome in fits if outcome.reference):
        parts.append("Optima: " + "; ".join(f"{n} {how}" for how, n in references.most_common()))
    faults = [f"{o.call} {o.index}: {fault}" for o in outcomes for fault in o.faults]
    return "\n\n".join([*parts, "\n".join([f"Faults: {len(faults)}", *faults])])


def cells(outcome: Outcome) -> list[str]:
    rival, ratio = outcome.rival, outcome.ratio
    sign = ">" * _is_bound(outcome)
    return [
        f"{outcome.call} {outcome.index}" + " !" * bool(outcome.faults),
        "" if ratio is None else f"{sign}{ratio:.2f}",
        milliseconds(outcome.seconds(OURS)),
        milliseconds(outcome.seconds(DEFAULT)),
        sign + milliseconds(rival.seconds or rival.slower_than) if rival else "",
        rival.contestant if rival and rival.seconds else "",
        "" if outcome.true_gap is None else f"{outcome.true_gap:.0e}",
        outcome.problem + f" [{outcome.reference}]" * bool(outcome.reference),
    ]


def chart(path: Path, outcomes: list[Outcome]) -> None:
    from matplotlib.figure import Figure  # here, so that workers do not import it

    from ..chart import OUR_COLOUR, THEIR_COLOUR

    rated = sorted((o for o in outcomes if o.ratio), key=lambda o: o.ratio or 0)
    figure = Figure(figsize=(8, 4), layout="constrained")
    axes = figure.subplots()
    kinds = [
        ("fit", OUR_COLOUR, lambda o: o.call == "fit"),
        ("other calls", "#d9822b", lambda o: o.call != "fit"),
    ]
    for name, colour, belongs in kinds:
        for bound, marker, label in ((False, "o", name), (True, "^", f"{name}, at least")):
            points = [
                (k, o.ratio) for k, o in enumerate(rated) if belongs(o) and _is_bound(o) == bound
            ]
            if points:
                axes.scatter(*zip(*points, strict=True), s=18, c=colour, marker=marker, label=label)
    axes.axhline(1, color="black", linewidth=0.8)
    axes.axhline(2, color=THEIR_COLOUR, linestyle="--")
    axes.set(yscale="log", xticks=[], xlabel="problems, worst first")
    axes.yaxis.set_major_formatter("{x:g}x")
    axes.set_title("The fastest peer's time over ours: under 1x is a loss", loc="left")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    figure.savefig(path, dpi=150)


def _is_bound(outcome: Outcome) -> bool:
    return bool(outcome.rival and not outcome.rival.seconds)


def _section(outcomes: list[Outcome]) -> str:
    ordered = sorted(outcomes, key=lambda o: (o.ratio is None, o.ratio))
    lines = [table([HEADER, *map(cells, ordered)])]
    if ratios := [o.ratio for o in ordered if o.ratio is not None]:
        mean = statistics.geometric_mean(ratios) if min(ratios) else 0
        lines.append(
            f"{len(ratios)} ratios: {sum(r < 1 for r in ratios)} under 1x, "
            f"{sum(r >= 2 for r in ratios) / len(ratios):.0%} at 2x or more, "
            f"geometric mean {mean:.2f}x, worst {ratios[0]:.2f}x. "
            f"{sum(map(_is_bound, outcomes))} are lower bounds (>), counted at the bound."
        )
    return "\n".join(lines)
