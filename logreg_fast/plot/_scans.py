"""Plots of the p values of `scan`."""

from __future__ import annotations

import numpy as np
from matplotlib.axes import Axes

from .._help import inherit_descriptions
from .._inference.distributions import critical_value
from .._inputs import settings
from .._inputs.keys import read_keys
from .._inputs.numbers import as_row_values
from .._many.scan import ScanResult
from .._typing import ArrayLike, Floats
from ._drawing import PLAIN_TEXT, axes_or_new


def manhattan(
    result: ScanResult,
    *,
    chromosomes: ArrayLike | None = None,
    positions: ArrayLike | None = None,
    threshold: float | None = 5e-8,
    ax: Axes | None = None,
) -> Axes:
    """Draw -log10 of each p value of a scan, along the columns or the genome.

    Parameters
    ----------
    result : ScanResult
        The result of `scan`.
    chromosomes : array-like of shape (n_tests,), default=None
        The chromosome of each column, or any other group. They come in order of first appearance.
    positions : array-like of shape (n_tests,), default=None
        Where each column lies in its chromosome. None means its position in G.
    threshold : float, default=5e-8
        The p value at which to draw a line, or None for no line.
    ax : matplotlib.axes.Axes, default=None
        Where to draw. None makes a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes drawn on.

    Examples
    --------
    >>> from logreg_fast import plot, scan
    >>> ax = plot.manhattan(scan([[0], [0], [0], [1], [1], [2]], [0, 0, 1, 0, 1, 1]))
    """
    heights = _minus_log10_p(result, "manhattan")
    count = len(heights)
    places = np.arange(count) if positions is None else as_row_values(positions, "positions", count)
    groups = np.zeros(count) if chromosomes is None else chromosomes
    keys, codes = read_keys(groups, "chromosomes", count)
    order = np.unique(codes, return_index=True)[1].argsort()
    line = None if threshold is None else -np.log10(settings.positive(threshold, "threshold"))
    ax, start, middles = axes_or_new(ax), places.min(), []
    for turn, code in enumerate(order):
        along = places[codes == code] - places[codes == code].min() + start
        ax.plot(along, heights[codes == code], ".", ms=3, color=f"C{turn % 2}", rasterized=True)
        middles.append((start + along.max()) / 2)
        start = along.max() + 1
    if line is not None:
        ax.axhline(line, color="0.3", linewidth=0.7)
    ax.set(xlabel="column" if positions is None else "position", ylabel="-log10 p", ylim=(0, None))
    if chromosomes is not None:
        ax.set_xticks(middles, list(map(str, keys[order])), **PLAIN_TEXT)
        ax.set(xlabel="chromosome")
    return ax


@inherit_descriptions(manhattan)
def qq(result: ScanResult, *, ax: Axes | None = None) -> Axes:
    """Draw the p values of a scan against those expected if no column had an effect.

    The title gives the inflation factor: the median statistic, over its expected value.

    Parameters
    ----------
    result : ScanResult
    ax : matplotlib.axes.Axes, default=None

    Returns
    -------
    matplotlib.axes.Axes
        The axes drawn on.

    Examples
    --------
    >>> from logreg_fast import plot, scan
    >>> ax = plot.qq(scan([[0], [0], [0], [1], [1], [2]], [0, 0, 1, 0, 1, 1]))
    """
    heights = _minus_log10_p(result, "qq")
    observed = np.sort(heights[~np.isnan(heights)])[::-1]
    if not len(observed):
        raise ValueError("No column of this scan has a p value.")
    expected = -np.log10((np.arange(len(observed)) + 0.5) / len(observed))
    inflation = np.nanmedian(result.statistic) / critical_value(0.5) ** 2
    ax = axes_or_new(ax)
    ax.plot(expected, observed, ".", markersize=3, rasterized=True)
    ax.plot([0, expected[0]], [0, expected[0]], color="0.3", linewidth=0.7)
    ax.set(xlabel="expected -log10 p", ylabel="observed -log10 p")
    ax.set_title(f"inflation factor {inflation:.3f}")
    return ax


def _minus_log10_p(result: ScanResult, plot: str) -> Floats:
    if not isinstance(result, ScanResult):
        raise ValueError(f"{plot} needs the result of scan(G, y).")
    heights: Floats = result.log_p_value / -np.log(10)
    return heights
