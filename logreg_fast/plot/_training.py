"""Plots of how a model was trained: its cost, its regularization path and its cross-validation."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from .._annotations import Label
from .._help import inherit_descriptions
from .._inputs import settings
from .._inputs.numbers import as_row_values
from .._logistic import LogisticRegression
from .._logistic_cv import LogisticRegressionCV
from .._path import RegularizationPath
from .._typing import ArrayLike
from .._validation.grid import standard_errors
from .._validation.scoring import AUTOMATIC
from ._drawing import add_legend, axes_or_new, output_of_class


def cost_history(model: LogisticRegression | ArrayLike, *, ax: Axes | None = None) -> Axes:
    """Draw the cost before each step of gradient descent.

    Parameters
    ----------
    model : LogisticRegression or array-like of shape (n_iters,)
        A model that was fitted by gradient descent, or a list of costs.
    ax : matplotlib.axes.Axes, default=None
        Where to draw. None makes a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes drawn on.

    Examples
    --------
    >>> from logreg_fast import LogisticRegression, plot
    >>> model = LogisticRegression(lr=0.1, n_iters=100).fit([[1], [2], [3], [4]], [0, 1, 0, 1])
    >>> ax = plot.cost_history(model)
    """
    if hasattr(model, "fit") and not hasattr(model, "cost_history_"):
        raise ValueError(
            "This model has no cost history. Fit it by gradient descent, with lr or n_iters."
        )
    history: Any = getattr(model, "cost_history_", model)
    costs = as_row_values(history, "The cost history")
    ax = axes_or_new(ax)
    ax.plot(costs)
    ax.set(xlabel="step", ylabel="cost")
    return ax


@inherit_descriptions(cost_history)
def coefficient_path(
    path: RegularizationPath,
    *,
    names: Sequence[object] | None = None,
    n_named: int = 10,
    of_class: Label | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw each coefficient against C.

    Parameters
    ----------
    path : RegularizationPath
        The result of `regularization_path`.
    names : sequence of length n_columns, default=None
        A name for each coefficient. None means `path.names`, or else the columns' positions.
    n_named : int, default=10
        How many coefficients get a colour and a name: those that grow largest.
    of_class : label, default=None
        The class whose coefficients to draw. More than two classes need it.
    ax : matplotlib.axes.Axes, default=None

    Returns
    -------
    matplotlib.axes.Axes
        The axes drawn on.

    Examples
    --------
    >>> from logreg_fast import plot, regularization_path
    >>> path = regularization_path([[1], [2], [3], [4]], [0, 1, 0, 1], Cs=20)
    >>> ax = plot.coefficient_path(path, names=["dose"])
    """
    if not isinstance(path, RegularizationPath):
        raise ValueError("coefficient_path needs the result of regularization_path(X, y).")
    row = output_of_class(of_class, path.classes, path.intercepts.shape[1])
    order, n_named = np.argsort(path.Cs), settings.count(n_named, "n_named")
    # Gather only the columns that are nonzero somewhere on the path: X may have millions.
    peaks = np.abs(path.coef_at(0)[row])
    for point in order:
        np.maximum(peaks, np.abs(path.coef_at(point)[row]), out=peaks)
    listed = path.names if names is None else list(names)
    if listed is not None and len(listed) != len(peaks):
        raise ValueError(f"names has {len(listed)} entries, but the path has {len(peaks)} columns.")
    columns = np.argsort(-peaks, kind="stable")[: np.count_nonzero(peaks)]
    Cs, curves = path.Cs[order], np.array([path.coef_at(point)[row, columns] for point in order]).T

    ax = axes_or_new(ax)
    others = np.stack(np.broadcast_arrays(Cs, curves[n_named:]), axis=-1)
    ax.set(xscale="log", xlabel="C", ylabel="coefficient")
    ax.add_collection(LineCollection(list(others), colors="0.8", linewidths=0.7, zorder=1))
    ax.axhline(0, color="0.3", linewidth=0.7, zorder=1)
    # The legend lists the curves from top to bottom, as they end.
    named = np.argsort(-curves[:n_named, -1])
    lines = [ax.plot(Cs, curves[index])[0] for index in named]
    labels = [f"column {column}" if listed is None else listed[column] for column in columns[named]]
    add_legend(ax, lines, labels, loc="center left", bbox_to_anchor=(1, 0.5))
    return ax


@inherit_descriptions(cost_history)
def cv_curve(model: LogisticRegressionCV, *, ax: Axes | None = None) -> Axes:
    """Draw the mean held-out score against each finite C.

    A band shows one standard error, and a vertical line shows the chosen C.

    Parameters
    ----------
    model : LogisticRegressionCV
        A fitted model.
    ax : matplotlib.axes.Axes, default=None

    Returns
    -------
    matplotlib.axes.Axes
        The axes drawn on.

    Examples
    --------
    >>> from logreg_fast import LogisticRegressionCV, plot
    >>> X, y = [[1], [2], [3], [4], [5], [6]], [0, 0, 1, 0, 1, 1]
    >>> ax = plot.cv_curve(LogisticRegressionCV(cv=3).fit(X, y))
    """
    if not hasattr(model, "scores_"):
        raise ValueError("cv_curve needs a fitted LogisticRegressionCV.")
    order = np.argsort(model.Cs_)[: np.count_nonzero(np.isfinite(model.Cs_))]
    if not len(order):
        raise ValueError("cv_curve needs a finite value in Cs.")
    Cs, scores = model.Cs_[order], model.scores_[..., order]
    if model.scoring in (*AUTOMATIC, "neg_log_loss"):
        scores, name = -scores, "log loss"
    else:
        name = model.scoring if isinstance(model.scoring, str) else "score"
        name = "accuracy" if model.scoring is None else name

    ax = axes_or_new(ax)
    lines = []
    for means, errors in zip(scores.mean(axis=0), standard_errors(scores), strict=True):
        lines += ax.plot(Cs, means, marker=".")
        colour = lines[-1].get_color()
        ax.fill_between(Cs, means - errors, means + errors, color=colour, alpha=0.2, linewidth=0)
    labels = [f"l1_ratio = {ratio:g}" for ratio in model.l1_ratios_]
    chosen = f"chosen: C = {model.C_:.3g}"
    labels.append(chosen if len(lines) == 1 else f"{chosen}, l1_ratio = {model.l1_ratio_:g}")
    lines.append(ax.axvline(model.C_, color="0.3", linestyle="--", linewidth=1))
    ax.set(xscale="log", xlabel="C", ylabel=f"held-out {name}")
    add_legend(ax, lines, labels)
    return ax
