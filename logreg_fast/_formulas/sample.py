"""The rows that a formula is fitted to."""

from typing import Any, NamedTuple

import numpy as np

from .._annotations import pandas
from .._inference.declared import reference_class
from .._inputs.columns import listed
from .._inputs.frames import require_same_index
from .._inputs.labels import read_labels
from .._inputs.text import refuse_disguised
from .._typing import Array, Indices
from .formula import Formula, refuse_pitfalls
from .matrix import evaluate_response
from .variables import Raw, Source, Variables, complete_rows, levels_of


class Sample(NamedTuple):
    rows: Indices  # their positions in the data
    variables: Variables
    y: Any
    numbers: dict[str, Array]  # any weights, trials and offset
    clusters: list[Array]  # codes, for each way
    groups: list[Any]  # a categorical for each fixed effect

    def take(self, kept: Indices) -> Sample:
        return Sample(
            self.rows[kept],
            self.variables.take(kept),
            self.y[kept],
            {name: values[kept] for name, values in self.numbers.items()},
            [codes[kept] for codes in self.clusters],
            [group[kept] for group in self.groups],
        )


def read_sample(formula: Formula, source: Source, given: dict[str, Any], clusters: Any) -> Sample:
    """The rows in which nothing that the fit uses is missing, as R's `na.omit` leaves them."""
    grouping = [name for term in formula.absorbed for name in term.variables]
    names = dict.fromkeys([*formula.response.variables, *formula.variables, *grouping])
    raw = {name: Raw.of(source.column(name)) for name in names}
    numbers = {
        name: argument(name, each, source) for name, each in given.items() if each is not None
    }
    ways = [argument("clusters", each, source) for each in cluster_ways(clusters)]
    rows = complete_rows([*raw.values(), *numbers.values(), *ways], source.n_rows)
    # Rows without weight are dropped too, or a level that only they have could be the reference.
    for name in numbers.keys() & {"weights", "trials"}:
        rows = rows[as_numbers(numbers[name], rows, name) > 0]
    if not len(rows):
        empty = listed(repr(name) for name, each in raw.items() if each.is_missing().all())
        raise ValueError(
            "data has no complete row with any weight." + f" {empty} is all missing." * bool(empty)
        )
    declared = formula.declared_factors()
    columns = {name: raw[name].take(rows, name, name in declared) for name in formula.variables}
    for name, values in columns.items():
        if not (levels_of(values) is None or raw[name].is_declared or name in declared):
            refuse_disguised(name, values.categories.tolist())
    refuse_pitfalls(formula, {name for name, values in columns.items() if values.dtype == bool})
    return Sample(
        rows,
        Variables(columns, len(rows)),
        read_response(formula, raw, rows),
        {name: as_numbers(each, rows, name) for name, each in numbers.items()},
        [pandas.factorize(way.values[rows])[0] for way in ways],
        [group_of(term.variables, raw, rows) for term in formula.absorbed],
    )


def read_response(formula: Formula, raw: dict[str, Raw], rows: Indices) -> Any:
    if name := formula.response.main_variable:
        return raw[name].take(rows, name)
    columns = {name: raw[name].take(rows, name) for name in formula.response.variables}
    return evaluate_response(formula, Variables(columns, len(rows)))


def group_of(names: list[str], raw: dict[str, Raw], rows: Indices) -> Any:
    each = [raw[name].take(rows, name, True) for name in names]
    if len(each) == 1:
        return each[0]
    codes, levels = pandas.MultiIndex.from_arrays(each).factorize()
    return pandas.Categorical.from_codes(codes, levels.to_flat_index())


def cluster_ways(clusters: Any) -> list[Any]:
    if clusters is None:
        return []
    if isinstance(clusters, list | tuple) and len(clusters) <= 2:
        return list(clusters)
    if getattr(clusters, "shape", ())[1:] == (2,):
        return [each for _, each in Source(pandas.DataFrame(clusters)).frame.items()]
    return [clusters]


def argument(name: str, given: Any, source: Source) -> Raw:
    """A column's name, one number, or a value for each row."""
    if isinstance(given, str):
        return Raw.of(source.column(given))
    require_same_index(source.frame, **{name: given})
    if np.ndim(given) == 0:
        given = np.full(source.n_rows, given)
    if np.shape(given) != (source.n_rows,):
        raise ValueError(
            f"{name} must name a column, or have a value for each of the {source.n_rows} rows of "
            f"data, but has shape {np.shape(given)}."
        )
    return Raw.of(given if isinstance(given, pandas.Series) else pandas.Series(np.asarray(given)))


def as_numbers(raw: Raw, rows: Indices, name: str) -> Array:
    if levels_of(values := raw.take(rows, name)) is not None:
        raise ValueError(f"{name} must be numbers, not {values[0]!r}.")
    is_wrong = ~np.isfinite(values) | ((values < 0) & (name != "offset"))
    for row in np.flatnonzero(is_wrong)[:1]:
        raise ValueError(f"{name} cannot be {values[row]}, as it is in row {rows[row]}.")
    return np.asarray(values, float)


def with_classes(sample: Sample, event: Any, reference: Any) -> tuple[Sample, Array]:
    """y as positions among the classes, of which the reference is the first."""
    if "trials" in sample.numbers:
        if event is not None or reference is not None:
            raise ValueError(
                "With trials, the response counts the events. Drop event and reference."
            )
        return sample._replace(y=np.asarray(sample.y)), np.arange(2)
    classes, codes = read_labels(sample.y, len(sample.rows))
    labels = classes.tolist()
    if len(labels) < 2:
        raise ValueError(f"The response is {labels[0]!r} in all of the {len(codes)} complete rows.")
    base = reference_class(reference, sample.y, classes)
    if event is not None:
        if event not in labels or len(labels) > 2 or event == reference:
            raise ValueError(
                f"event must be one of two classes, and no reference, but is {event!r} and the "
                f"classes are {listed(map(repr, labels))}. With more than two, pass reference."
            )
        base = 1 - labels.index(event)
    order = np.array([base, *(k for k in range(len(labels)) if k != base)])
    return sample._replace(y=order.argsort()[codes.astype(np.intp)]), classes[order]
