"""The message about separated classes: how many rows, and which columns and levels.

A ray is a direction in which the coefficients can grow for ever while the likelihood rises.
"""

import numpy as np

from ._core import tuning
from ._inputs.columns import column_label
from ._inputs.training_set import TrainingSet
from ._problem import margins
from ._problem.family import Binomial
from ._problem.objective import Objective
from ._problem.penalty import Penalty
from ._problem.rows import Rows
from ._problem.sizes import inverse_sizes
from ._solvers.null_space import NullSpace, influences, random_direction, without_noise
from ._solvers.solution import Separation, Stopping
from ._solvers.solver import solve
from ._typing import Floats

_MOST_NAMED = 1000  # columns in one message


def describe_separation(objective: Objective, separation: Separation, training: TrainingSet) -> str:
    data, rays = objective.data, separation.rays
    scales = inverse_sizes(data)
    rest = data.transformed(margins.limiting_model, rays)
    n_rows = data.reduce(margins.count_separated_rows, rays)
    influence = sum(_shares(without_noise(ray, ray, scales), scales) for ray in rays)
    is_too_long = np.count_nonzero(influence) > 2 * _MOST_NAMED  # to search for more columns
    free = np.zeros(objective.size)
    if not (is_too_long or np.asarray(influence)[scales > 0].all()):
        free = _undetermined_direction(objective, rest, scales)
    is_undetermined = (influence + influences(free, scales))[: training.n_columns] > 0

    columns = _fewest_columns(objective, np.asarray(influence), n_rows, rest)
    named = [column_label(column, training.names) for column in columns]
    named += _separated_references(training, rest, columns)
    is_undetermined[columns] = False
    others = [column_label(int(j), training.names) for j in np.flatnonzero(is_undetermined)]

    remedy = "a finite C" if objective.penalty.is_zero().all() else "a penalty_factor above 0"
    if isinstance(data.family, Binomial):
        outcome = "fitted"
        remedy += ", or FirthLogisticRegression for finite estimates with tests and intervals"
    else:
        outcome = "told from another class"
        remedy += ", or merge rare classes or levels"
    either = [_list_columns(others)] if others else []
    if _moves_intercept(training, [free, *rays], scales):
        either.append("the intercept")
    return (
        f"The classes are separated by {_list_columns(named)}: {n_rows} of {data.n_counted} rows "
        f"can be {outcome} perfectly, so without a penalty the best coefficients are infinite. "
        + f"There is no finite estimate for {' or '.join(either)} either. " * bool(either)
        + "The same may hold for further columns. " * bool(is_too_long)
        + f"Use {remedy}."
    )


def _shares(ray: Floats, scales: Floats) -> Floats:
    influence = influences(ray, scales)
    shares: Floats = influence / influence.max()
    return shares


def _list_columns(labels: list[str]) -> str:
    more = f" and {len(labels) - _MOST_NAMED} more" * (len(labels) > _MOST_NAMED)
    return f"column{'s' * (len(labels) > 1)} {', '.join(labels[:_MOST_NAMED])}{more}"


def _undetermined_direction(objective: Objective, rest: Rows, scales: Floats) -> Floats:
    """A random direction that changes the logits of separated rows, and of no others."""
    is_held = ~objective.penalty.is_zero()
    probe = random_direction(scales, objective.n_outputs)
    rest = rest.transformed(margins.rows_in_pairs)
    free = NullSpace(rest.transformed(margins.active_pairs, scales), is_held).project(probe)
    everything = objective.data.transformed(margins.active_pairs, scales)
    return without_noise(free - NullSpace(everything, is_held).project(free), probe, scales)


def _moves_intercept(training: TrainingSet, directions: list[Floats], scales: Floats) -> bool:
    """Whether any direction changes the user's intercept. The solvers' is for centred columns."""
    if not training.data.design.has_intercept:
        return False
    for direction in directions:
        table = direction.reshape(len(scales), -1).copy()
        if training.centre is not None:
            table[-1] -= training.centre @ table[:-1]
        if without_noise(table.ravel(), direction, scales)[-1:].any():
            return True
    return False


def _fewest_columns(objective: Objective, influence: Floats, n_rows: int, rest: Rows) -> list[int]:
    """A small subset of the rays' columns that separates the same rows by itself."""
    data = objective.data
    influence = influence[: data.design.n_columns]
    ranked = np.argsort(-influence, kind="stable")[: np.count_nonzero(influence)]
    # If most rows are separated, the others constrain little, so a ray may use needless columns.
    n_tried = min(len(ranked) - 1, tuning.MOST_REFITS) * (2 * n_rows > data.n_counted)
    stopping = Stopping(tuning.AUXILIARY_GAP, tuning.AUXILIARY_STEPS)
    for n_kept in range(1, n_tried + 1):
        fewer = data.take_columns(np.sort(ranked[:n_kept]))
        unpenalised = Penalty.uniform(0.0, fewer.design, objective.n_outputs)
        if separation := solve(Objective(fewer, unpenalised), stopping).separation:
            left = fewer.transformed(margins.limiting_model, separation.rays)
            if left.reduce(margins.count_pairs) <= rest.reduce(margins.count_pairs):
                return sorted(ranked[:n_kept].tolist())
    return sorted(ranked.tolist())


def _separated_references(training: TrainingSet, rest: Rows, columns: list[int]) -> list[str]:
    """The reference levels of these columns' factors that are separated. They have no column."""
    encoding, design = training.encoding, rest.design
    if encoding is None or not encoding.references:
        return []
    sums, n_rows = rest.reduce(margins.sum_unseparated_rows)
    counts = sums.reshape(design.n_terms, -1)[: design.n_columns]
    if training.centre is not None:
        counts = counts + np.outer(training.centre, n_rows)
    sources = np.array(encoding.sources)
    return [
        f"{f'{name}[{level}]'!r} (the reference level)"
        for name, level in encoding.references.items()
        if name in sources[columns] and (n_rows - counts[sources == name].sum(axis=0) < 0.5).any()
    ]
