"""Pictures of fits. They need matplotlib: `pip install "logreg_fast[plot]"`.

Each function draws on `ax`, or on a new figure, and returns the axes.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import ticker
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from ._annotations import Label
from ._deployable import Deployable
from ._formulas.result import LogitResult
from ._formulas.variables import levels_of
from ._help import inherit_descriptions
from ._inference.distributions import critical_value
from ._inference.summary import Summary
from ._inputs import settings
from ._inputs.encoding import Encoding
from ._inputs.keys import read_keys
from ._inputs.numbers import as_row_values
from ._logistic import LogisticRegression
from ._logistic_cv import LogisticRegressionCV
from ._many.scan import ScanResult
from ._path import RegularizationPath
from ._typing import Array, ArrayLike, Floats
from ._validation.grid import standard_errors
from ._validation.scoring import AUTOMATIC

__all__ = [
    "calibration",
    "coefficient_path",
    "cost_history",
    "cv_curve",
    "effect",
    "manhattan",
    "odds_ratios",
    "qq",
    "roc",
    "waterfall",
]


def __dir__() -> list[str]:
    return __all__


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
    ax = _axes(ax)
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
    row, order = _row_of(of_class, path.classes, path.intercepts.shape[1]), np.argsort(path.Cs)
    n_named = settings.count(n_named, "n_named")
    # Only the columns that ever enter are gathered: there may be a million others.
    peaks = np.abs(path.coef_at(0)[row])
    for point in order:
        np.maximum(peaks, np.abs(path.coef_at(point)[row]), out=peaks)
    listed = path.names if names is None else list(names)
    if listed is not None and len(listed) != len(peaks):
        raise ValueError(f"names has {len(listed)} entries, but the path has {len(peaks)} columns.")
    columns = np.argsort(-peaks, kind="stable")[: np.count_nonzero(peaks)]
    Cs, curves = path.Cs[order], np.array([path.coef_at(point)[row, columns] for point in order]).T

    ax = _axes(ax)
    others = np.stack(np.broadcast_arrays(Cs, curves[n_named:]), axis=-1)
    ax.set(xscale="log", xlabel="C", ylabel="coefficient")
    ax.add_collection(LineCollection(list(others), colors="0.8", linewidths=0.7, zorder=1))
    ax.axhline(0, color="0.3", linewidth=0.7, zorder=1)
    # The legend lists the curves from top to bottom, as they end.
    named = np.argsort(-curves[:n_named, -1])
    lines = [ax.plot(Cs, curves[index])[0] for index in named]
    labels = [f"column {column}" if listed is None else listed[column] for column in columns[named]]
    _legend(ax, lines, labels, loc="center left", bbox_to_anchor=(1, 0.5))
    return ax


@inherit_descriptions(cost_history)
def cv_curve(model: LogisticRegressionCV, *, ax: Axes | None = None) -> Axes:
    """Draw the mean held-out score against each finite C.

    A band shows one standard error, and a vertical line shows the chosen C.

    Parameters
    ----------
    model : LogisticRegressionCV
        A fitted search.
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

    ax = _axes(ax)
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
    _legend(ax, lines, labels)
    return ax


@inherit_descriptions(cost_history)
def odds_ratios(summary: Summary, *, ax: Axes | None = None) -> Axes:
    """Draw a forest plot: each odds ratio with its confidence interval, without the intercept.

    Parameters
    ----------
    summary : Summary
        The result of `model.summary(X, y)`. The axis names its event and its reference.
    ax : matplotlib.axes.Axes, default=None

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

    ax = _axes(ax)
    ax.axvline(1, color="0.3", linewidth=0.7, zorder=1)
    lines = []
    for k in range(n_classes):
        heights = np.arange(len(names)) + 0.7 * ((k + 0.5) / n_classes - 0.5)
        lines += ax.plot(ratios[k], heights, "s", markersize=4)
        ax.hlines(heights, ends[k, :, 0], ends[k, :, 1], color=lines[-1].get_color())
    ax.set_yticks(range(len(names)), names, parse_math=False, usetex=False)
    comparison = f"{summary._event} against {summary.reference}"
    label = f"odds ratio of {comparison}, with {100 * summary.level:g}% interval"
    ax.set_xlabel(label, parse_math=False, usetex=False)
    ax.set(xscale="log", ylim=(len(names) - 0.5, -0.5))
    low, high = ax.get_xlim()
    if high < 3 * low:  # too narrow to hold two round powers
        ax.xaxis.set_major_locator(ticker.MaxNLocator(5))
    elif high < 300 * low:
        ax.xaxis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))
    ax.xaxis.set_major_formatter("{x:g}")
    ax.xaxis.set_minor_locator(ticker.NullLocator())
    if n_classes > 1:
        labels = [f"{each} against {summary.reference}" for each in summary.classes]
        _legend(ax, lines, labels, loc="center left", bbox_to_anchor=(1, 0.5))
    return ax


@inherit_descriptions(cost_history)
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
    ax, start, middles = _axes(ax), places.min(), []
    for turn, code in enumerate(order):
        along = places[codes == code] - places[codes == code].min() + start
        ax.plot(along, heights[codes == code], ".", ms=3, color=f"C{turn % 2}", rasterized=True)
        middles.append((start + along.max()) / 2)
        start = along.max() + 1
    if line is not None:
        ax.axhline(line, color="0.3", linewidth=0.7)
    ax.set(xlabel="column" if positions is None else "position", ylabel="-log10 p", ylim=(0, None))
    if chromosomes is not None:
        ax.set_xticks(middles, list(map(str, keys[order])), parse_math=False, usetex=False)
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
    ax = _axes(ax)
    ax.plot(expected, observed, ".", markersize=3, rasterized=True)
    ax.plot([0, expected[0]], [0, expected[0]], color="0.3", linewidth=0.7)
    ax.set(xlabel="expected -log10 p", ylabel="observed -log10 p")
    ax.set_title(f"inflation factor {inflation:.3f}")
    return ax


@inherit_descriptions(cost_history)
def waterfall(
    model: Deployable,
    row: ArrayLike,
    *,
    n_named: int = 10,
    of_class: Label | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw how one row's columns take its linear predictor from the training mean's to its own.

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
    output = _row_of(of_class, model.classes_, shares.shape[2])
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

    ax = _axes(ax)
    colours = np.where(steps > 0, "C3", "C0")
    bars = ax.barh(range(len(steps)), steps, left=starts, color=colours.tolist())
    ax.bar_label(bars, [f"{step:+.2f}" for step in steps], padding=3, fontsize="small")
    for place in starts[-1], end:
        ax.axvline(place, color="0.3", linewidth=0.7, linestyle=":")
    ax.set_yticks(range(len(steps)), labels, parse_math=False, usetex=False)
    kind = "log-odds" if len(model.intercept_) == 1 else "logit"
    label = model.classes_[output - len(model.intercept_)]
    caption = f"{kind} of {label}: {starts[-1]:.2f} at the training mean, {end:.2f} for this row"
    ax.set_xlabel(caption, parse_math=False, usetex=False)
    ax.use_sticky_edges = False
    ax.margins(x=0.15)
    ax.invert_yaxis()
    return ax


def _minus_log10_p(result: ScanResult, plot: str) -> Floats:
    if not isinstance(result, ScanResult):
        raise ValueError(f"{plot} needs the result of scan(G, y).")
    heights: Floats = result.log_p_value / -np.log(10)
    return heights


@inherit_descriptions(cost_history)
def roc(result: LogitResult, data: ArrayLike | None = None, *, ax: Axes | None = None) -> Axes:
    """Draw sensitivity against the false positive rate, at every threshold.

    Parameters
    ----------
    result : LogitResult
        What `logit` returned.
    data : frame or dict, default=None
        Rows as `LogitResult.performance` takes them. None means those of the fit.
    ax : matplotlib.axes.Axes, default=None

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
    _legend(ax, lines, [f"AUC {scores.auc():.3f}"], loc="lower right")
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
        A variable of the formula. A number runs over its range in the fit.
    by : str, default=None
        A categorical variable, to draw a curve with all the rows at each of its levels.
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

    ax, lines = _axes(ax), []
    for k, (_, (p, lower, upper)) in enumerate(curves):
        if levels is None:
            lines += ax.plot(grid, p)
            ax.fill_between(grid, lower, upper, color=lines[-1].get_color(), alpha=0.2, linewidth=0)
        else:
            places = np.arange(len(grid)) + 0.4 * ((k + 0.5) / len(curves) - 0.5)
            lines += ax.plot(places, p, "o")
            ax.vlines(places, lower, upper, color=lines[-1].get_color())
            ax.set_xticks(range(len(grid)), list(map(str, grid)), parse_math=False, usetex=False)
    ax.set_xlabel(variable, parse_math=False, usetex=False)
    ax.set_ylabel(f"probability of {result._event}", parse_math=False, usetex=False)
    if len(curves) > 1:
        _legend(ax, lines, [label for label, _ in curves])
    return ax


def _distinct(values: Any) -> Any:
    """None for numbers."""
    return [False, True] if values.dtype == bool else levels_of(values)


def _logit_result(result: LogitResult, name: str) -> LogitResult:
    if not isinstance(result, LogitResult):
        raise ValueError(f"{name} needs the result of logit(formula, data).")
    return result


def _unit_square(ax: Axes | None, x_label: str, y_label: str) -> Axes:
    ax = _axes(ax)
    ax.plot([0, 1], [0, 1], color="0.6", linewidth=0.7)
    ax.set_xlabel(x_label, parse_math=False, usetex=False)
    ax.set(ylabel=y_label, aspect="equal")
    return ax


def _axes(ax: Axes | None) -> Axes:
    if ax is not None:
        return ax
    from matplotlib import pyplot  # a caller with axes of its own may want no backend

    return pyplot.figure(layout="constrained").add_subplot()


def _legend(ax: Axes, lines: Sequence[Artist], labels: Sequence[object], **place: Any) -> None:
    """Labels are shown as they are. matplotlib would read "$" as mathematics, and hide "_a"."""
    if not lines:
        return
    legend = ax.legend(lines, [" "] * len(lines), frameon=False, fontsize="small", **place)
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set(text=str(label), parse_math=False, usetex=False)


def _row_of(label: object, classes: Array, n_outputs: int) -> int:
    """The row of `coef_` for a class. Two classes have one row, which belongs to the second."""
    owners = classes.tolist()[-n_outputs:]
    if label is None and len(owners) == 1:
        return 0
    if label not in owners:
        raise ValueError(f"of_class must be one of {owners}, not {label!r}.")
    return int(owners.index(label))
