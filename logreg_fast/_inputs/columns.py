"""The columns of a frame, free of the library that held them: numbers, or levels."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from .._typing import Array
from .levels import NUMBERS, TEXT, is_missing, spell, spell_as_format_1, typed_spelling
from .row_numbers import row_number

_MOST_NAMED = 10


class Factor(NamedTuple):
    """Row i holds `levels[codes[i]]`, or nothing if its code is -1. Every level occurs."""

    levels: list[str]
    codes: Array
    is_text: bool = False  # its type does not say that it is categorical
    order: Iterable[object] | None = None  # the one declared, if any; it may list absent levels
    types: frozenset[str] = frozenset([TEXT])  # of the values that the levels spell
    former: Mapping[str, str] | None = None  # each level's spelling in format 1, if it may differ

    @staticmethod
    def of(
        values: list[Any],
        codes: Array,
        order: Iterable[object] | None = None,
        former: list[str] | None = None,
    ) -> Factor:
        """Row i holds `values[codes[i]]`. Values may repeat, and be None or NaN."""
        kinds = set(map(type, values))
        if kinds in ({str}, {int}) and len(set(values)) == len(values):
            types = frozenset([TEXT if str in kinds else NUMBERS])
            return Factor(list(map(str, values)), codes, False, order, types)
        typed = {
            k: typed_spelling(value) for k, value in enumerate(values) if not is_missing(value)
        }
        former = former or list(map(spell_as_format_1, values))
        levels = {level: former[k] for k, (_, level) in typed.items()}
        places = {level: place for place, level in enumerate(levels)}
        recoded = [places[typed[k][1]] if k in typed else -1 for k in range(len(values))]
        types = frozenset(kind for kind, _ in typed.values())
        return Factor(list(levels), np.take([*recoded, -1], codes), False, order, types, levels)

    def in_order(self, order: list[str]) -> Factor:
        places = {level: place for place, level in enumerate(self.levels)}
        levels = [level for level in order if level in places]
        recoded = np.append(np.argsort([places[level] for level in levels]), -1)
        return self._replace(levels=levels, codes=recoded.take(self.codes), order=order)

    def without_rows(self) -> Factor:
        return self._replace(codes=np.empty(0, np.int32))

    def with_levels_of(self, later: Factor) -> Factor:
        """The levels of two blocks of rows. New categories come last, as pandas joins them."""
        levels = list(dict.fromkeys([*self.levels, *later.levels]))
        is_text, types = self.is_text or later.is_text, self.types | later.types
        joined = Factor(levels, self.codes, is_text, None, types)
        if self.order is None or later.order is None:
            return joined
        return joined.in_order(list(dict.fromkeys(map(spell, [*self.order, *later.order]))))


class SparseColumn(NamedTuple):
    """Numbers in some rows, which ascend. The other rows hold `fill`."""

    rows: Array
    values: Array
    n_rows: int
    fill: float  # zero or NaN


type Column = Array | SparseColumn | Factor


def count_rows(column: Column) -> int:
    if isinstance(column, SparseColumn):
        return column.n_rows
    return len(column.codes if isinstance(column, Factor) else column)


def as_dense(column: Array | SparseColumn) -> Array:
    if not isinstance(column, SparseColumn):
        return column
    values = np.full(column.n_rows, column.fill)
    values[column.rows] = column.values
    return values


def in_one_piece(columns: Sequence[Array]) -> Array | None:
    """These columns as a matrix, with no copy, if they are evenly spaced in one piece of memory."""
    first = columns[0]
    if any(each.dtype != first.dtype or each.strides != first.strides for each in columns):
        return None
    if len(columns) == 1:
        return first[:, None]
    starts = [column.__array_interface__["data"][0] for column in columns]
    step, *other_steps = {later - start for start, later in pairwise(starts)}
    is_shared = first.base is not None and all(each.base is first.base for each in columns)
    # Separate arrays may be evenly spaced by chance, which must not decide the order of sums. So
    # they count only if they lie just as their copy would.
    is_packed = first.dtype.char in "df" and first.flags.contiguous and step == first.nbytes
    if other_steps or not (is_shared or is_packed):
        return None
    interface = first.__array_interface__ | {
        "data": (starts[0], True),  # read-only
        "shape": (len(first), len(columns)),
        "strides": (first.strides[0], step),
    }
    return np.asarray(SimpleNamespace(__array_interface__=interface, owners=columns))


def refuse_missing(columns: Mapping[str, Column]) -> None:
    found = [
        f"{count} in column {name!r} (first in row {row_number(first)})"
        for name, (count, first) in zip(columns, map(_missing, columns.values()), strict=True)
        if count
    ]
    if found:
        raise ValueError(
            f"X has missing values (NaN, None, NA or null): {listed(found)}. "
            "Fill them in, or drop their rows, or fit with missing='indicator'."
        ) from None


def has_missing(column: Column) -> bool:
    return _missing(column)[0] > 0


def _missing(column: Column) -> tuple[int, int]:
    """The number of rows with no value, and the first of them if there is one."""
    if not isinstance(column, SparseColumn):
        mask = column.codes < 0 if isinstance(column, Factor) else np.isnan(column)
        return int(np.count_nonzero(mask)), int(mask.argmax())
    is_nan = np.isnan(column.values)
    if column.fill == 0:
        rows = column.rows[is_nan]
        return len(rows), int(rows[0]) if len(rows) else 0
    filled = column.rows[~is_nan]
    return column.n_rows - len(filled), int(np.count_nonzero(filled == np.arange(len(filled))))


def listed(items: Iterable[str]) -> str:
    """The first few, and how many more there are."""
    every = list(items)
    more = f" and {len(every) - _MOST_NAMED} more" if len(every) > _MOST_NAMED else ""
    return ", ".join(every[:_MOST_NAMED]) + more


def column_label(index: int, names: Sequence[str] | None) -> str:
    """What a message calls a column: its name if it has one, or else its position."""
    return str(index) if names is None else repr(names[index])
