"""Averages of predictions as variables change, with errors by the delta method.

An average is an array with a row for each output: the value, and then its gradient.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from .._annotations import pandas
from .._explanations import as_dense_matrix
from .._inference.distributions import critical_value
from .._inference.estimate import NewRows
from .._inference.estimate_table import wald
from .._inference.marginal_effects import MarginalEffects
from .._inference.margins import average_probabilities
from .._inference.sums import linear_predictor
from .._problem.design import Design
from .._problem.storage import Features
from .._solvers.information import generic_weights
from .._typing import Array, Floats, Indices
from .fit import Fit
from .new_data import Rows
from .table import Table
from .variables import levels_of

_STEP = 1e-5  # of a central difference, in standard deviations: its error is about the square


def marginal_effects(fit: Fit, rows: Rows, variables: Any, at: Any) -> MarginalEffects:
    chosen = fit.matrix.formula.variables if variables is None else as_list(variables)
    found: dict[str, Floats] = {}
    for label, moved in _scenarios(fit, rows, at):
        for name in chosen:
            effects = _changes(fit, moved, name) or _derivative(fit, moved, name)
            found |= {f"{key} at {label}" if label else key: each for key, each in effects.items()}
    if not found:
        raise ValueError("The formula has no variable that could have an effect.")
    effect, std_err = _with_errors(fit, list(found.values()))
    if len(effect) == 1:
        effect, std_err = effect[0], std_err[0]
    return MarginalEffects(
        names=np.array(list(found), object),
        classes=fit.summary._outcomes,
        effect=effect,
        **wald(effect, np.where(std_err > 0, std_err, np.nan), fit.summary.level),
    )


def average_predictions(fit: Fit, rows: Rows, by: dict[str, Any], at: Any) -> Table:
    """`by` has a value for each row, under each name."""
    groups: Any = {(): np.arange(len(rows.weights))}
    if by:
        groups = pandas.DataFrame(by).groupby(list(by), observed=True, dropna=False).indices
    names, averages = [], []
    for (label, moved), (key, members) in product(_scenarios(fit, rows, at), groups.items()):
        weights = rows.weights[members]
        averages.append(_average(fit, moved.take(members), weights / weights.sum()))
        within = _label(by, key if isinstance(key, tuple) else (key,))
        names.append(", ".join(filter(None, [within, label])) or "all rows")
    p, std_err = (each.ravel() for each in _with_errors(fit, averages))
    summary = fit.summary
    if len(summary.classes) > 1:
        names = [f"{label}: {name}" for label in summary._outcomes for name in names]
    with np.errstate(all="ignore"):  # under separation, an average can be 0 or 1
        ratio = np.exp(critical_value(summary.level) * std_err / (p * (1 - p)))
        ends = {"lower": p / (p + (1 - p) * ratio), "upper": p / (p + (1 - p) / ratio)}
    note = f"{100 * summary.level:g}% intervals by the delta method, symmetric in the log-odds"
    title = f"Average predicted probability of {summary._event}"
    return Table(title, names, {"probability": p, "std_err": std_err} | ends, [note])


def as_list(values: Any) -> list[Any]:
    return [values] if isinstance(values, str) or np.ndim(values) == 0 else list(values)


def _label(names: Any, values: tuple[Any, ...]) -> str:
    return ", ".join(
        f"{name}={value:.10g}" if isinstance(value, float) else f"{name}={value}"
        for name, value in zip(names, values, strict=True)
    )


def _scenarios(fit: Fit, rows: Rows, at: Any) -> Iterator[tuple[str, Rows]]:
    """All the rows, with some variables set to each combination of values."""
    if not isinstance(at := {} if at is None else at, Mapping):
        raise ValueError(f"at must be a dict such as {{'age': [20, 40]}}, not {at!r}.")
    if not len(rows.weights):
        raise ValueError("data has no complete row.")
    if fit.estimate.undetermined is not None:
        rows = rows._replace(is_separated=_is_separated(fit, rows.read(fit)))
    for values in product(*map(as_list, at.values())):
        variables = rows.variables
        for name, value in zip(at, values, strict=True):
            variables = variables.with_constant(name, value)
        yield _label(at, values), rows._replace(variables=variables)


def _is_separated(fit: Fit, rows: NewRows) -> Array | None:
    """For each row, whether its logits depend on a coefficient that has no finite estimate."""
    if (null := fit.estimate.undetermined) is None:
        return None
    mixture = null @ generic_weights(null.shape[1])
    moves = np.vstack([linear_predictor(design, mixture, None) for _, design, _ in rows.pieces()])
    return np.asarray(np.abs(moves).max(axis=1) > 1e-8)


def _without_doubtful_error(fit: Fit, rows: Rows, read: NewRows, average: Floats) -> Floats:
    """Make the gradient NaN if all the rows are separated, or if moving a variable separates any.

    The delta method ignores the uncertainty of separated rows, so its error would be too small.
    """
    if rows.is_separated is not None:
        now = np.asarray(_is_separated(fit, read))
        if now.all() or (now & ~rows.is_separated).any():
            average[:, 1:] = np.nan
    return average


def _average(fit: Fit, rows: Rows, shares: Floats) -> Floats:
    read = rows.read(fit)
    return _without_doubtful_error(
        fit, rows, read, average_probabilities(fit.estimate, read, shares)
    )


def _with_errors(fit: Fit, averages: list[Floats]) -> tuple[Floats, Floats]:
    stacked = np.stack(averages, axis=1)
    gradients = stacked[..., 1:]
    variances = (gradients @ fit.estimate.covariance * gradients).sum(axis=-1)
    return stacked[..., 0], np.sqrt(np.maximum(variances, 0))


def _changes(fit: Fit, rows: Rows, name: str) -> dict[str, Floats]:
    """The effect of each level against the reference, or of True. Empty for a numeric variable."""
    fitted, shares = fit.sample.variables.get(name), rows.weights / rows.weights.sum()
    levels = [False, True] if fitted.dtype == bool else levels_of(fitted)
    if levels is None or len(levels) < 2:
        return {}
    labels = [name if fitted.dtype == bool else f"{name}[{level}]" for level in levels]
    averages = [
        _average(fit, rows._replace(variables=rows.variables.with_constant(name, level)), shares)
        for level in levels
    ]
    coded = {each for part in fit.matrix.parts for each in part.names}
    base = next((k for k, label in enumerate(labels) if label not in coded), 0)
    return {labels[k]: averages[k] - averages[base] for k in range(len(levels)) if k != base}


def _derivative(fit: Fit, rows: Rows, name: str) -> dict[str, Floats]:
    """The average derivative. It is NaN if all the variable's terms are aliased, or one jumps."""
    fitted = fit.sample.variables.columns[name]
    if levels_of(fitted) is not None:
        return {}
    terms = [(term, at) for term, at in fit.matrix.columns_by_term() if name in term.variables]
    undefined = {name: np.full((fit.data.family.n_outputs, 1 + len(fit.coefficients)), np.nan)}
    if not (terms and np.ptp(fitted)):
        return undefined
    curved = [
        at for term, at in terms if any(name in v and f != name for f, v in term.uses.items())
    ]
    unmoved = rows.read(fit)
    try:
        slope, ends = _difference(fit, rows, name, _STEP, unmoved)
    except ValueError:  # the moved values are new levels of some C(...)
        return undefined
    if curved:
        wider = _difference(fit, rows, name, 3 * _STEP, unmoved)[0]
        if (
            np.abs(wider - slope)[:, 0].max()
            > 1e-3 * np.abs(slope[:, 0]).max() + 1e-6 / fitted.std()
        ):
            return undefined
    for columns in curved:
        low, high, whole = (
            _dense(X, columns, fit) for X in (*(e.uncentred.X for e in ends), fit.X)
        )
        if np.isin(whole, (0, 1)).all() and np.array_equal(low, high):
            return undefined
    return {name: _without_doubtful_error(fit, rows, unmoved, slope)}


def _difference(
    fit: Fit, rows: Rows, name: str, share: float, unmoved: NewRows
) -> tuple[Floats, list[NewRows]]:
    """A central difference. It is one-sided at the ends of the training range, where `bs` ends."""
    fitted, values = fit.sample.variables.columns[name], rows.variables.columns[name]
    scale = spread = fitted.std()
    if fitted.min() >= 0:  # log(x) bends on the scale of x itself, and log(x + 1) on that of 1
        at_zero = max(min(fitted[fitted > 0].min(), 1), 1e-6 * spread)
        scale = np.minimum(np.where(values > 0, values, at_zero), spread)
    below = np.maximum(
        values - share * scale, np.where(values >= fitted.min(), fitted.min(), -np.inf)
    )
    above = np.minimum(
        values + share * scale, np.where(values <= fitted.max(), fitted.max(), np.inf)
    )
    ends = [
        replace(fit.rows_of(rows.variables.with_values(name, x), None), offsets=unmoved.offsets)
        for x in (below, above)
    ]
    shares = rows.weights / rows.weights.sum() / (above - below)
    low, high = (average_probabilities(fit.estimate, end, shares) for end in ends)
    return high - low, ends


def _dense(X: Features, columns: Indices, fit: Fit) -> Floats:
    return as_dense_matrix(Design(X, None, False, fit.data.threads).take_columns(columns).X)
