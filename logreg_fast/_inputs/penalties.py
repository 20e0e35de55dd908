"""C, l1_ratio, penalty_factor and bounds, joined into a penalty."""

import math
from collections.abc import Iterator, Mapping
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np

from .._problem.penalty import Corners, Penalty
from .._typing import ArrayLike, Floats
from . import settings
from .training_set import TrainingSet

# An entry for each column of X, or a mapping from the names or positions of some.
PerColumn: TypeAlias = "Mapping[Any, Any] | ArrayLike | None"


def read_penalty(
    training: TrainingSet, C: float, l1_ratio: float, penalty_factor: PerColumn, bounds: PerColumn
) -> Penalty:
    design, n_outputs = training.data.design, training.data.loss.n_outputs
    has_lasso = l1_ratio > 0 and math.inf > C
    if penalty_factor is None and bounds is None and not has_lasso:
        return Penalty.even(1 / C, design, n_outputs)

    strength = np.zeros(design.n_terms)
    strength[: design.n_columns] = 1 / C
    for key, columns, factor in _entries(penalty_factor, "penalty_factor", training):
        strength[columns] *= settings.positive(factor, f"penalty_factor[{key!r}]", zero=True)
    lower, upper = np.full(design.n_terms, -np.inf), np.full(design.n_terms, np.inf)
    for key, columns, pair in _entries(_for_each_column(bounds, training), "bounds", training):
        lower[columns], upper[columns] = _as_interval(pair, f"bounds[{key!r}]")

    def flat(per_term: Floats) -> Floats:
        return per_term if n_outputs == 1 else np.repeat(per_term, n_outputs)

    ridge, lasso = flat((1 - l1_ratio) * strength), flat(l1_ratio * strength)
    if not lasso.any() and np.isinf(lower).all() and np.isinf(upper).all():
        return Penalty(ridge)
    return Penalty(ridge, Corners(lasso, flat(lower), flat(upper)))


def _for_each_column(bounds: Any, training: TrainingSet) -> Any:
    """One pair of numbers stands for the same bounds on every column."""
    is_pair = isinstance(bounds, tuple | list) and len(bounds) == 2
    if is_pair and all(end is None or isinstance(end, Real) for end in bounds):
        return [bounds] * int(training.attributes()["n_features_in_"])
    return bounds


def _entries(given: Any, name: str, training: TrainingSet) -> Iterator[tuple[Any, list[int], Any]]:
    """Each entry's key, the encoded columns that it is for, and its value."""
    if given is None:
        return
    columns_of, n_features = _columns_by_key(training), training.attributes()["n_features_in_"]
    # A pandas Series with named entries is a mapping. One with a plain index is a list.
    is_named = hasattr(given, "items") and any(isinstance(key, str) for key in given.keys())  # noqa: SIM118
    if isinstance(given, Mapping) or is_named:
        entries = given.items()
    elif isinstance(given, str) or not hasattr(given, "__len__") or len(given) != n_features:
        raise ValueError(
            f"{name} must have an entry for each of the {n_features} columns of X, "
            f"or be a dict keyed by column, not {given!r:.80}."
        )
    else:
        entries = enumerate(given)
    for key, value in entries:
        columns = columns_of.get(key) if isinstance(key, str | Integral) else None
        if columns is None:
            known = "positions" if training.names is None else "names and positions"
            raise ValueError(
                f"{name} has the key {key!r}, which is not among the {known} of the "
                f"{n_features} columns of X."
            )
        yield key, columns, value


def _columns_by_key(training: TrainingSet) -> dict[Any, list[int]]:
    """The encoded columns for the position and name of each column of X, and of each level."""
    if training.names is None or training.sources is None:
        return {column: [column] for column in range(training.X.shape[1])}
    given = training.attributes().get("feature_names_in_", dict.fromkeys(training.sources))
    by_source: dict[Any, list[int]] = {name: [] for name in given}
    for column, source in enumerate(training.sources):
        by_source[source].append(column)
    by_level = {name: [column] for column, name in enumerate(training.names)}
    return by_level | by_source | dict(enumerate(by_source.values()))


def _as_interval(pair: Any, name: str) -> tuple[float, float]:
    try:
        low, high = (None, None) if pair is None else pair
        low, high = (
            -math.inf if low is None else float(low),
            math.inf if high is None else float(high),
        )
    except (TypeError, ValueError):
        raise ValueError(
            f"{name} must be a pair (lower, upper) of numbers or None, not {pair!r}."
        ) from None
    if not (low <= high and low < math.inf and high > -math.inf):
        raise ValueError(f"{name} is {pair!r}, which no coefficient can satisfy.")
    return low, high
