"""C, l1_ratio, penalty_factor and bounds, joined into a penalty."""

import math
from collections.abc import Container, Iterator, Mapping
from dataclasses import replace
from numbers import Integral, Real
from typing import Any

import numpy as np

from .._problem.penalty import Penalty
from .._typing import ArrayLike, Floats, Indices
from . import settings
from .encoding import Encoding
from .training_set import TrainingSet

# An entry for each column of X, or a mapping from the names or positions of some.
type PerColumn = Mapping[Any, Any] | ArrayLike | None


def read_penalty(
    training: TrainingSet,
    C: float,
    l1_ratio: float,
    penalty_factor: PerColumn,
    bounds: PerColumn,
    standardize: object = False,
) -> Penalty:
    """The encoding of `training` learns here where an unseen level's coefficient is not zero."""
    if math.inf == C:
        _exclude_unseen(training, range(_n_features(training)))
    design, n_outputs = training.data.design, training.data.family.n_outputs
    is_scaled = settings.flag(standardize, "standardize") and math.inf > C
    has_ties = l1_ratio == 1 and math.inf > C and design.has_intercept and training.encoding
    if penalty_factor is None and bounds is None and not (is_scaled or has_ties):
        return Penalty.uniform((1 - l1_ratio) / C, design, n_outputs, l1_ratio / C)

    table = np.zeros((4, design.n_terms, n_outputs))
    table[2], table[3] = -np.inf, np.inf  # the intercept stays so
    of_columns = table[:, : design.n_columns].swapaxes(1, 2)
    strength = _read_factors(penalty_factor, training) / C
    scales: Any = 1
    if is_scaled:
        is_number = True if training.encoding is None else training.encoding.is_number
        with np.errstate(all="ignore"):  # the fit says where X is not finite
            scales = np.where(is_number, training.standard_deviations(), 1)
    of_columns[0], of_columns[1] = (
        (1 - l1_ratio) * strength * scales**2,
        l1_ratio * strength * scales,
    )
    if bounds is not None:
        pairs = _read_bounds(bounds, training)
        of_columns[2], of_columns[3] = pairs.T
        _exclude_unseen(training, _kept_from_zero(bounds, pairs, training))
    if has_ties and training.encoding is not None:
        _break_ties(training.encoding, of_columns)
    is_smooth = not np.count_nonzero(table[1]) and np.isinf(table[2:]).all()
    return Penalty(table[0].reshape(1, -1).copy() if is_smooth else table.reshape(4, -1))


def _break_ties(encoding: Encoding, table: Floats) -> None:
    """A lasso costs the same wherever two levels share their difference, so the first is held at 0.

    `table` has the penalty's four parts, by output and column.
    """
    for j, name in enumerate(encoding.columns):
        if len(levels := encoding.levels.get(name, ())) == 2 and name not in encoding.references:
            first, second = (encoding.level_places(j)[level] for level in levels)
            is_unbounded = np.isinf(table[2:, 0, [first, second]]).all()
            if is_unbounded and table[1, 0, first] == table[1, 0, second]:
                table[2:, :, first] = 0


def exempt_columns(penalty_factor: PerColumn) -> set[Any]:
    """The names and positions that have a factor of zero. `read_penalty` checks the factors."""
    given: Any = penalty_factor
    if given is None:
        return set()
    if is_keyed(given):
        return {key for key, factor in given.items() if isinstance(factor, Real) and factor == 0}
    return set(np.flatnonzero(_as_numbers(given) == 0).tolist())


def _exclude_unseen(training: TrainingSet, keys: Container[object]) -> None:
    """Take the columns with these names or positions out of `Encoding.zero_if_unseen`."""
    encoding = training.encoding
    if encoding is not None and encoding.zero_if_unseen:
        named = {name for j, name in enumerate(encoding.columns) if j in keys or name in keys}
        kept = [name for name in encoding.zero_if_unseen if name not in named]
        training.encoding = replace(encoding, zero_if_unseen=kept)


def _kept_from_zero(bounds: Any, pairs: Floats, training: TrainingSet) -> set[Any]:
    """The keys or positions whose bounds exclude zero. A key for one level binds no other."""
    if is_keyed(bounds):
        intervals = {key: _as_interval(pair, "bounds") for key, pair in bounds.items()}
        return {key for key, (low, high) in intervals.items() if not low <= 0 <= high}
    sources = _source_positions(training)
    low, high = np.broadcast_to(pairs, (len(sources), 2)).T
    return set(sources[(low > 0) | (high < 0)].tolist())


def _read_factors(given: Any, training: TrainingSet) -> Floats | float:
    if given is None:
        return 1.0
    sources, factors = _source_positions(training), _as_numbers(given)
    if factors.shape == (_n_features(training),) and (np.isfinite(factors) & (factors >= 0)).all():
        return factors[sources]
    factors = np.ones(len(sources))
    for label, columns, factor in _entries(given, "penalty_factor", training):
        factors[columns] = settings.positive(factor, label, zero=True)
    return factors


def _read_bounds(given: Any, training: TrainingSet) -> Floats:
    """A row (lower, upper) for each encoded column, or one for them all."""
    is_pair = isinstance(given, tuple | list | np.ndarray) and _length(given) == 2
    if is_pair and all(end is None or isinstance(end, Real) for end in given):
        return np.array(_as_interval(given, "bounds"))
    is_tuple = is_pair and isinstance(given, tuple)
    if is_tuple and all(isinstance(end, list | np.ndarray) for end in given):
        raise ValueError(
            f"bounds={given!r:.80} looks like (all lower bounds, all upper bounds). Give a list "
            "with a pair (lower, upper) for each column, such as list(zip(lower, upper))."
        )
    sources, pairs = _source_positions(training), _as_numbers(given)
    if pairs.shape == (_n_features(training), 2) and _can_be_met(*pairs.T).all():
        return pairs[sources]
    pairs = np.full((len(sources), 2), [-np.inf, np.inf])
    for label, columns, pair in _entries(given, "bounds", training):
        pairs[columns] = _as_interval(pair, label)
    return pairs


def _entries(given: Any, name: str, training: TrainingSet) -> Iterator[tuple[str, list[int], Any]]:
    """Each entry's label, the encoded columns that it is for, and its value.

    Those for single levels come last, so that they override one for their whole column.
    """
    n_features = _n_features(training)
    if not is_keyed(given):
        if _length(given) != n_features:
            raise ValueError(
                f"{name} must have an entry for each of the {n_features} columns of X, "
                f"or be a dict keyed by column, not {given!r:.80}."
            )
        given = dict(enumerate(given))
    found: dict[tuple[int, ...], tuple[Any, Any]] = {}
    columns_of = _columns_by_key(training)
    for key, value in given.items():
        if not isinstance(key, str | Integral) or key not in columns_of:
            raise ValueError(f"{name} has the key {key!r}, which is {_why_unknown(key, training)}.")
        columns = tuple(columns_of[key])
        if columns and columns in found:
            raise ValueError(f"{name} has both {found[columns][0]!r} and {key!r} for one column.")
        found[columns] = key, value
    for columns in sorted(found, key=len, reverse=True):
        key, value = found[columns]
        yield f"{name}[{key!r}]", list(columns), value


def _columns_by_key(training: TrainingSet) -> dict[Any, list[int]]:
    """The encoded columns for the position and name of each column of X, and for each level."""
    encoding = training.encoding
    if encoding is None:
        return {column: [column] for column in range(training.n_columns)}
    by_source: dict[Any, list[int]] = {name: [] for name in encoding.columns}
    for column, source in enumerate(encoding.sources):
        by_source[source].append(column)
    by_level = {name: [column] for column, name in enumerate(encoding.names)}
    return by_level | by_source | dict(enumerate(by_source.values()))


def _why_unknown(key: object, training: TrainingSet) -> str:
    encoding = training.encoding
    if encoding and any(key == f"{name}[{level}]" for name, level in encoding.references.items()):
        return "the reference level of an unpenalised column, and has no coefficient"
    known = "names and positions" if encoding else "positions"
    return f"not among the {known} of the {_n_features(training)} columns of X"


def _n_features(training: TrainingSet) -> int:
    return len(training.encoding.columns) if training.encoding else training.n_columns


def _source_positions(training: TrainingSet) -> Indices:
    """For each encoded column, the position in X of the column that it comes from."""
    if training.encoding is None:
        return np.arange(training.n_columns)
    return training.encoding.source_positions


def is_keyed(given: Any) -> bool:
    """A pandas Series with named entries is a mapping. One with a plain index is a list."""
    is_series = hasattr(given, "items") and hasattr(given, "index")
    return isinstance(given, Mapping) or (
        is_series and any(isinstance(key, str) for key in given.index)
    )


def _length(given: Any) -> int | None:
    """The length of a list or array; None for anything else."""
    if isinstance(given, list | tuple):
        return len(given)
    return len(given) if np.ndim(given) else None


def _as_numbers(given: Any) -> Floats:
    """The entries all at once; none, unless they make a regular array of numbers."""
    try:
        array = np.asarray(None if is_keyed(given) else given)
    except ValueError:  # ragged
        return np.empty(0)
    return array.astype(np.float64) if array.dtype.kind in "iuf" else np.empty(0)


def _as_interval(pair: Any, name: str) -> tuple[float, float]:
    ends = (None, None) if pair is None else pair
    if _length(ends) != 2 or not all(end is None or isinstance(end, Real) for end in ends):
        raise ValueError(f"{name} must be a pair (lower, upper) of numbers or None, not {pair!r}.")
    low, high = ends
    low, high = -math.inf if low is None else float(low), math.inf if high is None else float(high)
    if not _can_be_met(low, high):
        raise ValueError(f"{name} is {pair!r}, which no coefficient can satisfy.")
    return low, high


def _can_be_met(low: Any, high: Any) -> Any:
    return (low <= high) & (low < math.inf) & (high > -math.inf)
