"""The summary as a picture: our time beside the fastest other's, one pair of bars a case."""

from pathlib import Path

from matplotlib.figure import Figure

from .report import duels, milliseconds
from .results import OURS, Row

OUR_COLOUR, THEIR_COLOUR = "#0b6fb8", "#b9bfc6"


def draw(path: Path, rows: list[Row]) -> None:
    pairs = duels(rows)
    figure = Figure(figsize=(8, 1 + 0.45 * len(pairs)), layout="constrained")
    axes = figure.subplots()

    def bar(position: float, length: float, colour: str, label: str) -> None:
        bars = axes.barh(position, length, height=0.38, color=colour)
        axes.bar_label(bars, [label], padding=4, fontsize=8)

    for position, duel in enumerate(pairs):
        longer = max(duel.theirs, duel.ours or 0)
        label = f"{duel.peer}, {milliseconds(duel.theirs)} ms"
        bar(position + 0.2, duel.theirs / longer, THEIR_COLOUR, label)
        if duel.ours:
            ratio = duel.theirs / duel.ours
            verdict = f"{ratio:.1f}x faster" if ratio >= 1 else f"{1 / ratio:.1f}x slower"
            label = f"{OURS}, {milliseconds(duel.ours)} ms: {verdict}"
            bar(position - 0.2, duel.ours / longer, OUR_COLOUR, label)

    axes.set_yticks(range(len(pairs)), [f"{duel.suite}: {duel.case}" for duel in pairs])
    axes.set(xlim=(0, 1.6), ylim=(len(pairs) - 0.4, -0.6), xticks=[])
    axes.set_title("Time against the fastest alternative (each pair has its own scale)", loc="left")
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    figure.savefig(path, dpi=150)
