"""The pictures of the README and the manual."""

from pathlib import Path

from matplotlib.figure import Figure

from .results import Result

BLUE, ORANGE, GREY = "#0b6fb8", "#e07b00", "#b9bfc6"


def both_races(path: Path, results: list[Result], are_named: bool) -> None:
    """Each problem's ratio at equal accuracy and at the defaults. A triangle is a lower bound."""
    figure = Figure(figsize=(9, 3.2), layout="constrained")
    axes = figure.subplots()
    ranked = sorted(results, key=lambda result: -(result.ratio or result.default_ratio or 0))
    races = {
        "Equal accuracy, against the fastest other library": [
            (result.ratio, result.rival) for result in ranked
        ],
        "Default settings, against scikit-learn": [
            (result.default_ratio, result.row("sklearn default")) for result in ranked
        ],
    }
    for (label, points), colour in zip(races.items(), (BLUE, ORANGE), strict=True):
        axes.plot([], [], "o", color=colour, label=label)
        for place, (ratio, peer) in enumerate(points):
            if ratio:
                axes.plot(place, ratio, "o" if peer.seconds else "^", color=colour, alpha=0.9)
    axes.axhline(1, color="black", linewidth=0.8)
    axes.axhline(2, color=GREY, linestyle="--")
    axes.set(yscale="log", xticks=[], ylabel="Their time over ours")
    if are_named:
        names = [result.case for result in ranked]
        axes.set_xticks(range(len(names)), names, rotation=45, ha="right", fontsize=8)
        axes.grid(axis="x", color="#eeeeee")
    axes.yaxis.set_major_formatter("{x:g}x")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper center", ncols=2, frameon=False)
    figure.savefig(path, dpi=130)
