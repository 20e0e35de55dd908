"""What the plots share: their axes, their legends and the choice of a class."""

from collections.abc import Sequence
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes

from .._typing import Array

# For text that comes from the data, in which matplotlib would read "$" as the start of a formula.
PLAIN_TEXT: dict[str, Any] = {"parse_math": False, "usetex": False}


def axes_or_new(ax: Axes | None) -> Axes:
    if ax is not None:
        return ax
    from matplotlib import pyplot  # a caller with axes of its own may want no backend

    return pyplot.figure(layout="constrained").add_subplot()


def add_legend(ax: Axes, lines: Sequence[Artist], labels: Sequence[object], **place: Any) -> None:
    """The labels are set afterwards, since matplotlib would hide one that starts with "_"."""
    if not lines:
        return
    legend = ax.legend(lines, [" "] * len(lines), frameon=False, fontsize="small", **place)
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set(text=str(label), **PLAIN_TEXT)


def output_of_class(label: object, classes: Array, n_outputs: int) -> int:
    """The row of `coef_` for a class. Two classes have one row, which belongs to the second."""
    owners = classes.tolist()[-n_outputs:]
    if label is None and len(owners) == 1:
        return 0
    if label not in owners:
        raise ValueError(f"of_class must be one of {owners}, not {label!r}.")
    return int(owners.index(label))
