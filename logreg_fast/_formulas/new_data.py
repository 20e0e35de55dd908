"""Rows to predict, or to average over."""

from typing import Any, NamedTuple

import numpy as np

from .._inference.estimate import NewRows
from .._inference.sums import linear_predictor
from .._inputs.counts import read_targets
from .._inputs.labels import class_indices
from .._typing import Array, Floats, Indices
from .fit import Fit
from .sample import argument, as_numbers, group_of, read_response
from .variables import Raw, Source, Variables, complete_rows, like


class Rows(NamedTuple):
    """The rows of some data that have no missing value."""

    variables: Variables
    offsets: Floats | None  # with any fixed effects
    weights: Floats
    positions: Indices
    n_given: int
    is_separated: Array | None = None  # before any variable was moved, where that matters
    departures: Floats | None = None  # that their groups imply; see `Fit.group_departures`

    def read(self, fit: Fit) -> NewRows:
        offsets = fit.estimable_offsets(self.variables, self.offsets, self.departures)
        return fit.rows_of(self.variables, offsets)

    def take(self, rows: Indices) -> Rows:
        arrays: dict[str, Any] = {
            name: each[rows] for name, each in self._asdict().items() if type(each) is np.ndarray
        }
        return self._replace(variables=self.variables.take(rows), **arrays)

    def logits(self, fit: Fit) -> Floats:
        if not len(self.positions):
            return np.empty((0, fit.data.family.n_outputs))
        pieces, coefficients = self.read(fit).pieces(), fit.estimate.coefficients
        return np.concatenate(
            [linear_predictor(X, coefficients, offsets) for _, X, offsets in pieces]
        )

    def spread(self, values: Floats) -> Floats:
        """Put the values back among all the given rows, with NaN for the incomplete ones."""
        whole = np.full((self.n_given, *values.shape[1:]), np.nan)
        whole[self.positions] = values
        return whole


def own_rows(fit: Fit) -> Rows:
    sample, n_rows = fit.sample, len(fit.sample.rows)
    offsets = _with_effects(fit, sample.numbers.get("offset"), sample.groups)
    return Rows(sample.variables, offsets, fit.data.row_weights, np.arange(n_rows), n_rows)


def read_rows(fit: Fit, data: Any, offset: Any) -> Rows:
    source, formula = Source(data), fit.matrix.formula
    grouping = [name for term in formula.absorbed for name in term.variables]
    raw = {name: Raw.of(source.column(name)) for name in [*formula.variables, *grouping]}
    if offset is None and "offset" in fit.sample.numbers:
        raise ValueError("The fit had an offset, so pass one. To leave it out, pass offset=0.")
    given = [] if offset is None else [argument("offset", offset, source)]
    rows = complete_rows([*raw.values(), *given], source.n_rows)
    fitted = fit.sample.variables.columns
    variables = Variables(
        {name: like(fitted[name], raw[name], rows, name) for name in fitted}, len(rows)
    )
    offsets = as_numbers(given[0], rows, "offset") if given else None
    groups = [group_of(term.variables, raw, rows) for term in formula.absorbed]
    offsets, departures = _with_effects(fit, offsets, groups), None
    if fit.group_departures is not None:
        departures = _sum_over_groups(fit, fit.group_departures, groups)
    return Rows(variables, offsets, np.ones(len(rows)), rows, source.n_rows, None, departures)


def read_outcomes(fit: Fit, data: Any, sources: dict[str, Any]) -> tuple[Floats, Floats]:
    """Each row's share of events, or NaN, and its weight."""
    source, formula = Source(data), fit.matrix.formula
    if "trials" in fit.sample.numbers and "trials" not in sources:
        raise ValueError("To score other rows, give the fit its trials as the name of a column.")
    raw = {name: Raw.of(source.column(name)) for name in formula.response.variables}
    given = {k: argument(k, sources[k], source) for k in ("weights", "trials") if k in sources}
    rows = complete_rows([*raw.values(), *given.values()], source.n_rows)
    numbers = {name: as_numbers(each, rows, name) for name, each in given.items()}
    targets = read_targets(read_response(formula, raw, rows), numbers.get("trials"), len(rows))
    y, weights = np.full((2, source.n_rows), np.nan)
    if targets.trials is None:
        places = class_indices(targets.classes, fit.estimate.model.classes_)
        y[rows] = places[targets.targets.astype(np.intp)]
    else:
        y[rows] = targets.targets
    weights[rows] = numbers.get("weights", 1) * numbers.get("trials", 1)
    return y, weights


def _with_effects(fit: Fit, offsets: Floats | None, groups: list[Any]) -> Floats | None:
    """The offsets plus the fixed effects, or NaN for a group that the fit dropped or never saw."""
    if not groups:
        return offsets
    effects = _sum_over_groups(fit, fit.coefficients[fit.matrix.width :], groups)
    return effects if offsets is None else offsets + effects


def _sum_over_groups(fit: Fit, values: Floats, groups: list[Any]) -> Floats:
    """For each row, the sum of its groups' values, which are in the order of `with_groups`."""
    total, start = np.zeros(len(groups[0])), 0
    largest = max(fit.sample.groups, key=lambda group: len(group.categories))
    for given, fitted in zip(groups, fit.sample.groups, strict=True):
        reference = [0.0] * (fitted is not largest)
        stop = start + len(fitted.categories) - len(reference)
        by_group = np.concatenate([reference, values[start:stop], [np.nan]])
        total += by_group[fitted.categories.get_indexer(given.categories)][given.codes]
        start = stop
    return total
