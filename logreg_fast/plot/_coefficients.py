"""Plots that explain a model's coefficients, overall and for one row."""

from __future__ import annotations

import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes

from .._annotations import Label
from .._deployable import Deployable
from .._help import inherit_descriptions
from .._inference.summary import Summary
from .._inputs import settings
from .._inputs.encoding import Encoding
from .._typing import ArrayLike
from ._drawing import PLAIN_TEXT, add_legend, axes_or_new, output_of_class


def odds_ratios(summary: Summary, *, ax: Axes | None = None) -> Axes:
    """Draw a forest plot: each odds ratio with its confidence interval, without the intercept.

    Parameters
    ----------
    summary : Summary
        The result of `model.summary(X, y)`. The axis names its event and its reference.
    ax : matplotlib.axes.Axes, default=None
        Where to draw. None makes a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes drawn on.

    Examples
    --------
    >>> from logreg_fast import FirthLogisticRegression, plot
    >>> X, y = [[1], [2], [3], [4]], [0, 1, 0, 1]
    >>> ax = plot.odds_ratios(FirthLogisticRegression().fit(X, y).summary(X, y))
    """
    if not isinstance(summary, Summary):
        raise ValueError("odds_ratios needs the result of model.summary(X, y).")
    slopes, n_classes = summary._is_slope & summary._is_finite, len(summary.classes)
    names = summary.names[slopes]
    if not len(names):
        raise ValueError("The model has only a constant, and so no odds ratio to draw.")
    ratios = summary.odds_ratio.reshape(n_classes, -1)[:, slopes]
    ends = summary.odds_ratio_conf_int.reshape(n_classes, -1, 2)[:, slopes]
    for name in names[~(np.isfinite(ends) & (ends > 0)).all(axis=(0, 2))]:
        raise ValueError(f"The odds ratio of {name!r} is too extreme to draw. Rescale the column.")

    ax = axes_or_new(ax)
    ax.axvline(1, color="0.3", linewidth=0.7, zorder=1)
    lines = []
    for k in range(n_classes):
        heights = np.arange(len(names)) + 0.7 * ((k + 0.5) / n_classes - 0.5)
        lines += ax.plot(ratios[k], heights, "s", markersize=4)
        ax.hlines(heights, ends[k, :, 0], ends[k, :, 1], color=lines[-1].get_color())
    ax.set_yticks(range(len(names)), names, **PLAIN_TEXT)
    comparison = f"{summary._event} against {summary.reference}"
    label = f"odds ratio of {comparison}, with {100 * summary.level:g}% interval"
    ax.set_xlabel(label, **PLAIN_TEXT)
    ax.set(xscale="log", ylim=(len(names) - 0.5, -0.5))
    low, high = ax.get_xlim()
    if high < 3 * low:  # the range is too narrow for logarithmic ticks
        ax.xaxis.set_major_locator(ticker.MaxNLocator(5))
    elif high < 300 * low:
        ax.xaxis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))
    ax.xaxis.set_major_formatter("{x:g}")
    ax.xaxis.set_minor_locator(ticker.NullLocator())
    if n_classes > 1:
        labels = [f"{each} against {summary.reference}" for each in summary.classes]
        add_legend(ax, lines, labels, loc="center left", bbox_to_anchor=(1, 0.5))
    return ax


@inherit_descriptions(odds_ratios)
def waterfall(
    model: Deployable,
    row: ArrayLike,
    *,
    n_named: int = 10,
    of_class: Label | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw each column's contribution to one row's log-odds, starting from the training mean.

    Parameters
    ----------
    model : estimator
        A fitted model of this package.
    row : array-like, dict or frame of shape (1, n_features)
        One row, as `predict` takes it.
    n_named : int, default=10
        How many columns get a bar of their own: those with the largest `contributions`.
    of_class : label, default=None
        The class whose logit to draw. More than two classes need it.
    ax : matplotlib.axes.Axes, default=None

    Returns
    -------
    matplotlib.axes.Axes
        The axes drawn on.

    Examples
    --------
    >>> from logreg_fast import LogisticRegression, plot
    >>> ax = plot.waterfall(LogisticRegression().fit([[1], [2], [3], [4]], [0, 1, 0, 1]), [[4]])
    """
    if not isinstance(model, Deployable):
        raise ValueError("waterfall needs a fitted model of logreg_fast.")
    shares, n_named = np.atleast_3d(model.contributions(row)), settings.count(n_named, "n_named")
    if len(shares) != 1:
        raise ValueError(f"waterfall draws one row, but was given {len(shares)}.")
    output = output_of_class(of_class, model.classes_, shares.shape[2])
    shares, order = shares[0, :, output], np.argsort(-np.abs(shares[0, :, output]), kind="stable")
    names = (model.encoding_ or Encoding.of_array(len(order))).columns
    labels, steps = [names[j] for j in order[:n_named]], shares[order[:n_named]]
    if len(rest := order[n_named:]):
        labels, steps = (
            [*labels, f"{len(rest)} other columns"],
            np.append(steps, shares[rest].sum()),
        )
    end = float(np.ravel(model.decision_function(row, offset=0))[output])
    starts = end - steps.cumsum()

    ax = axes_or_new(ax)
    colours = np.where(steps > 0, "C3", "C0")
    bars = ax.barh(range(len(steps)), steps, left=starts, color=colours.tolist())
    ax.bar_label(bars, [f"{step:+.2f}" for step in steps], padding=3, fontsize="small")
    for place in starts[-1], end:
        ax.axvline(place, color="0.3", linewidth=0.7, linestyle=":")
    ax.set_yticks(range(len(steps)), labels, **PLAIN_TEXT)
    kind = "log-odds" if len(model.intercept_) == 1 else "logit"
    label = model.classes_[output - len(model.intercept_)]
    caption = f"{kind} of {label}: {starts[-1]:.2f} at the training mean, {end:.2f} for this row"
    ax.set_xlabel(caption, **PLAIN_TEXT)
    ax.use_sticky_edges = False
    ax.margins(x=0.15)
    ax.invert_yaxis()
    return ax
