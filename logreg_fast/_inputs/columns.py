"""The columns of a frame, free of the library that held them: numbers, or a `Factor`."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from .._typing import Array
from .row_numbers import row_number

_MOST_NAMED = 10


class Factor(NamedTuple):
    """Row i holds `levels[codes[i]]`, or nothing if its code is -1. Every level occurs."""

    levels: list[str]
    codes: Array
    is_text: bool = False  # its type does not say that it is categorical
    order: Iterable[object] | None = None  # the one declared, if any; it may list absent levels

    def without_rows(self) -> "Factor":
        return self._replace(codes=np.empty(0, np.int32))

    def with_levels_of(self, later: "Factor") -> "Factor":
        """The levels of two blocks of rows. New categories come last, as pandas joins them."""
        levels = list(dict.fromkeys([*self.levels, *later.levels]))
        order = None
        if self.order is not None and later.order is not None:
            order = list(dict.fromkeys(map(spell, [*self.order, *later.order])))
            ranks = {level: rank for rank, level in enumerate(order)}
            levels.sort(key=ranks.__getitem__)
        return Factor(levels, self.codes, self.is_text or later.is_text, order)


Column: TypeAlias = Array | Factor


def spell(level: object) -> str:
    """A level as text. 1.0 is 1, since a column of integers easily turns into floats."""
    is_whole = isinstance(level, float) and level.is_integer()
    return str(int(level) if is_whole else level)  # type: ignore[call-overload]


def as_factor(column: Column) -> Factor:
    if isinstance(column, Factor):
        return column
    values, codes = np.unique(column, return_inverse=True)
    return Factor(list(map(spell, values.tolist())), codes)


def refuse_missing(columns: Mapping[str, Column]) -> None:
    masks = (c.codes < 0 if isinstance(c, Factor) else np.isnan(c) for c in columns.values())
    found = [
        f"{np.count_nonzero(mask)} in column {name!r} (first in row {row_number(mask.argmax())})"
        for name, mask in zip(columns, masks, strict=True)
        if mask.any()
    ]
    if found:
        raise ValueError(
            f"X has missing values (NaN, None, NA or null): {listed(found)}. "
            "Fill them in, or drop their rows."
        ) from None


def listed(items: Iterable[str]) -> str:
    """The first few, and how many more there are."""
    every = list(items)
    more = f" and {len(every) - _MOST_NAMED} more" if len(every) > _MOST_NAMED else ""
    return ", ".join(every[:_MOST_NAMED]) + more


def column_label(index: int, names: Sequence[str] | None) -> str:
    """What a message calls a column: its name if it has one, or else its position."""
    return str(index) if names is None else repr(names[index])
