"""Plots of the predictions of a model that `logit` fitted."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from .._formulas.result import LogitResult
from .._formulas.variables import levels_of
from .._help import inherit_descriptions
from .._inputs import settings
from .._typing import ArrayLike
from ._drawing import PLAIN_TEXT, add_legend, axes_or_new


def roc(result: LogitResult, data: ArrayLike | None = None, *, ax: Axes | None = None) -> Axes:
    """Draw sensitivity against the false positive rate, at every threshold.

    Parameters
    ----------
    result : LogitResult
        What `logit` returned.
    data : frame or dict, default=None
        Rows as `LogitResult.performance` takes them. None means those of the fit.
    ax : matplotlib.axes.Axes, default=None
        Where to draw. None makes a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes drawn on.

    Examples
    --------
    >>> from logreg_fast import logit, plot
    >>> ax = plot.roc(logit("y ~ x", {"x": [1, 2, 3, 4], "y": [0, 1, 0, 1]}))
    """
    scores = _logit_result(result, "roc")._scores(data)
    ranks = np.unique(-scores.logits, return_inverse=True)[1] + 1
    counts = (np.bincount(ranks, scores.weights * y).cumsum() for y in (1 - scores.y, scores.y))
    ax = _unit_square(ax, "1 - specificity", "sensitivity")
    lines = ax.plot(*(each / each[-1] for each in counts))
    add_legend(ax, lines, [f"AUC {scores.auc():.3f}"], loc="lower right")
    return ax


@inherit_descriptions(roc)
def calibration(
    result: LogitResult, data: ArrayLike | None = None, *, n_bins: int = 10, ax: Axes | None = None
) -> Axes:
    """Draw the observed share of events against the predicted probability, in groups of rows.

    Parameters
    ----------
    result : LogitResult
    data : frame or dict, default=None
    n_bins : int, default=10
        How many groups to make, at the quantiles of the predictions.
    ax : matplotlib.axes.Axes, default=None

    Returns
    -------
    matplotlib.axes.Axes
        The axes drawn on.

    Examples
    --------
    >>> from logreg_fast import logit, plot
    >>> ax = plot.calibration(logit("y ~ x", {"x": [1, 2, 3, 4], "y": [0, 1, 0, 1]}))
    """
    logits, y, weights = _logit_result(result, "calibration")._scores(data)
    edges = np.quantile(logits, np.linspace(0, 1, settings.count(n_bins, "n_bins") + 1)[1:-1])
    bins, p = np.searchsorted(edges, logits), np.exp(-np.logaddexp(0, -logits))
    totals, predicted, observed = (np.bincount(bins, weights * each) for each in (1, p, y))
    ax = _unit_square(ax, f"predicted probability of {result._event}", "observed share")
    ax.plot(*(each[totals > 0] / totals[totals > 0] for each in (predicted, observed)), "o-")
    return ax


@inherit_descriptions(roc)
def effect(
    result: LogitResult, variable: str, *, by: str | None = None, ax: Axes | None = None
) -> Axes:
    """Draw the average prediction, with its confidence band, as one variable changes in every row.

    Parameters
    ----------
    result : LogitResult
    variable : str
        A variable of the formula. A numeric one runs over its range in the training data.
    by : str, default=None
        A categorical variable, which gets one curve for each of its levels.
    ax : matplotlib.axes.Axes, default=None

    Returns
    -------
    matplotlib.axes.Axes
        The axes drawn on.

    Examples
    --------
    >>> from logreg_fast import logit, plot
    >>> ax = plot.effect(logit("y ~ x", {"x": [1, 2, 3, 4], "y": [0, 1, 0, 1]}), "x")
    """
    variables = _logit_result(result, "effect")._fit.sample.variables
    levels = _distinct(values := variables.get(variable))
    grid = np.linspace(values.min(), values.max(), 50) if levels is None else levels
    if by == variable or (groups := [None] if by is None else _distinct(variables.get(by))) is None:
        raise ValueError(f"by must be another variable, and categorical, but is {by!r}.")
    curves = []
    for group in groups:
        table = result.average_predictions(at={variable: grid} | ({by: group} if by else {}))
        ends = np.reshape([table.probability, table.lower, table.upper], (3, -1, len(grid)))
        for label, curve in zip(result._outcomes, ends.swapaxes(0, 1), strict=True):
            parts = [str(label)] * (len(result._outcomes) > 1) + [f"{by}={group}"] * bool(by)
            curves.append((", ".join(parts), curve))

    ax, lines = axes_or_new(ax), []
    for k, (_, (p, lower, upper)) in enumerate(curves):
        if levels is None:
            lines += ax.plot(grid, p)
            ax.fill_between(grid, lower, upper, color=lines[-1].get_color(), alpha=0.2, linewidth=0)
        else:
            places = np.arange(len(grid)) + 0.4 * ((k + 0.5) / len(curves) - 0.5)
            lines += ax.plot(places, p, "o")
            ax.vlines(places, lower, upper, color=lines[-1].get_color())
            ax.set_xticks(range(len(grid)), list(map(str, grid)), **PLAIN_TEXT)
    ax.set_xlabel(variable, **PLAIN_TEXT)
    ax.set_ylabel(f"probability of {result._event}", **PLAIN_TEXT)
    if len(curves) > 1:
        add_legend(ax, lines, [label for label, _ in curves])
    return ax


def _distinct(values: Any) -> Any:
    """The levels of a categorical or boolean variable, or None for a numeric one."""
    return [False, True] if values.dtype == bool else levels_of(values)


def _logit_result(result: LogitResult, name: str) -> LogitResult:
    if not isinstance(result, LogitResult):
        raise ValueError(f"{name} needs the result of logit(formula, data).")
    return result


def _unit_square(ax: Axes | None, x_label: str, y_label: str) -> Axes:
    ax = axes_or_new(ax)
    ax.plot([0, 1], [0, 1], color="0.6", linewidth=0.7)
    ax.set_xlabel(x_label, **PLAIN_TEXT)
    ax.set(ylabel=y_label, aspect="equal")
    return ax
