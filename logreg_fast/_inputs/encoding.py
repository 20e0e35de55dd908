"""How the columns of a frame become those of a matrix. Learning and applying are separate steps."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate
from typing import Any, NoReturn, Self, TypeAlias

import numpy as np

from .._caching import cached_property
from .._problem.storage import Csr, Features, csr_of
from .._typing import Array
from .assembly import Coded, assemble
from .columns import Column, Factor, SparseColumn, count_rows, listed
from .levels import NUMBERS, TEXT, as_number
from .text import refuse_disguised
from .typos import refuse_respellings

_NOWHERE = -1  # the place of a reference level
_UNSEEN = -2
_PLAIN_TYPES = {TEXT: str, NUMBERS: int}  # whose levels `str` spells

# Whether the column of the frame with this position and name has no penalty.
IsFree: TypeAlias = Callable[[int, str], bool]


@dataclass(frozen=True)
class Encoding:
    """A column of numbers stays one column. Each level but a reference gets a column of 0 and 1."""

    columns: list[str]
    levels: dict[str, list[str]]  # of the categorical columns
    references: dict[str, str]  # of those that have one
    is_named: bool  # the frame's column names were all strings
    # What the levels of each categorical column stand for. Format 1 did not record it.
    types: dict[str, list[str]] = field(default_factory=dict)
    # The categorical columns in which the optimal coefficient of a level with no rows is zero.
    zero_if_unseen: list[str] = field(default_factory=list)

    @classmethod
    def learn(
        cls,
        columns: Mapping[str, Column],
        is_named: bool,
        is_free: IsFree,
        has_intercept: bool,
    ) -> Self:
        """Without a penalty, all the levels of a column would add up to the intercept."""
        levels, types = {}, {}
        for name, column in columns.items():
            if isinstance(column, Factor):
                levels[name] = sorted(column.levels) if column.order is None else column.levels
                types[name] = sorted(column.types)
                if column.is_text:
                    refuse_disguised(name, levels[name])
        free = [name for j, name in enumerate(columns) if name in levels and is_free(j, name)]
        # With no intercept, the first of them keeps every level and stands in for it.
        references = {name: levels[name][0] for name in free[not has_intercept :]}
        penalised = sorted(levels.keys() - set(free))
        encoding = cls(list(columns), levels, references, is_named, types, penalised)
        if not encoding.width:
            raise ValueError(f"Each column of X has only one level: {listed(map(repr, levels))}.")
        return encoding

    @property
    def names(self) -> list[str]:
        """The name of each column of the matrix."""
        return list(self.each_name() if self.levels else self.columns)

    def each_name(self) -> Iterator[str]:
        return (
            name if level is None else f"{name}[{level}]"
            for name in self.columns
            for level in self._kept(name)
        )

    @property
    def sources(self) -> list[str]:
        """The column of the frame that each comes from."""
        return [name for name in self.columns for _ in self._kept(name)]

    @property
    def width(self) -> int:
        return self._starts[-1]

    def with_levels_of(self, columns: Mapping[str, Column]) -> "Encoding":
        """Itself, unless these rows have new levels. Sorted levels stay so; others come last."""
        levels = dict(self.levels)
        for index, (name, column) in enumerate(zip(self.columns, columns.values(), strict=True)):
            if isinstance(column, Factor) and name in levels:
                places = self._level_places(index, column, "auto")
                if new := [column.levels[k] for k in np.flatnonzero(places == _UNSEEN)]:
                    is_sorted = column.order is None and levels[name] == sorted(levels[name])
                    levels[name] = sorted(levels[name] + new) if is_sorted else levels[name] + new
        return self if levels == self.levels else replace(self, levels=levels)

    def places_of(self, earlier: "Encoding") -> Array:
        """Where the columns of its matrix lie, before `with_levels_of` gave this encoding."""
        return np.array(
            [
                start if known is None else known[level]
                for name, start, known in zip(
                    self.columns, self._starts, self._places, strict=False
                )
                for level in earlier._kept(name)
            ]
        )

    def apply(self, columns: Mapping[str, Column], unseen_levels: str = "error") -> Features:
        """The matrix of some rows. Which block holds a column depends on no row."""
        numbers: dict[int, Array] = {}  # these two by their column of the matrix
        scattered: dict[int, SparseColumn] = {}
        factors: list[Coded] = []
        for index, column in enumerate(columns.values()):
            if isinstance(column, Factor):
                places = self._level_places(index, column, unseen_levels)
                factors.append(Coded(range(*self._starts[index : index + 2]), places, column.codes))
            elif isinstance(column, SparseColumn):
                scattered[self._starts[index]] = column
            else:
                numbers[self._starts[index]] = column
        return assemble(numbers, scattered, factors, (count_rows(column), self.width))

    def apply_to_rows(self, rows: Sequence[Sequence[Any]]) -> Csr | None:
        """A quicker `apply` for a few rows of plain values and known levels; None for others."""
        values, places, starts = [], [], [0]
        layout = self._starts, self._places, self._plain_types
        for row in rows:
            for value, start, known, plain in zip(row, *layout, strict=False):
                if known is None and type(value) in (float, int, bool) and abs(value) < 1e300:
                    values.append(value)
                    places.append(start)
                elif known is None or type(value) not in plain or str(value) not in known:
                    return None
                elif (place := known[str(value)]) != _NOWHERE:
                    values.append(1)
                    places.append(place)
            starts.append(len(values))
        return csr_of(np.array(values, float), np.array(places), np.array(starts), self.width)

    def _kept(self, name: str) -> Sequence[str | None]:
        if name not in self.levels:
            return [None]
        return [level for level in self.levels[name] if level != self.references.get(name)]

    @cached_property
    def _starts(self) -> list[int]:
        """Where each column of the frame starts in the matrix, and where the last ends."""
        return [0, *accumulate(len(self._kept(name)) for name in self.columns)]

    @cached_property
    def _places(self) -> list[dict[str | None, int] | None]:
        """For each categorical column, the matrix's column for each level."""
        return [
            dict.fromkeys(self.levels[name], _NOWHERE)
            | {level: place for place, level in enumerate(self._kept(name), start)}
            if name in self.levels
            else None
            for name, start in zip(self.columns, self._starts, strict=False)
        ]

    @cached_property
    def _plain_types(self) -> list[list[type]]:
        """For each column, the types whose values can be looked up by their `str`."""
        return [
            [plain for kind, plain in _PLAIN_TYPES.items() if kind in self.types.get(name, [kind])]
            for name in self.columns
        ]

    def _level_places(self, index: int, factor: Factor, unseen_levels: str) -> Array:
        """The matrix's column for each of the factor's levels; negative if it has none."""
        name, known, levels = self.columns[index], self._places[index], factor.levels
        if known is None:
            raise ValueError(
                f"Column {name!r} of X has text or categories, such as {levels[0]!r:.60}, but the "
                "model was fitted on numbers there."
            )
        if name not in self.types:
            levels = self._as_in_format_1(name, factor)
        elif not factor.types.issubset(self.types[name]):
            given, fitted = (" and ".join(sorted(t)) for t in (factor.types, self.types[name]))
            raise ValueError(
                f"Column {name!r} of X holds {given}, such as {levels[0]:.60}, but the model was "
                f"fitted on {fitted} there, such as {self.levels[name][0]:.60}. Give the column "
                "the type that it had in the fit."
            )
        places = np.array([known.get(level, _UNSEEN) for level in levels], np.int32)
        if _UNSEEN in places and unseen_levels != "zero":
            if unseen_levels == "error" or name not in self.zero_if_unseen:
                self._refuse_unseen(name, levels, unseen_levels)
            if factor.is_text:
                unseen = [level for level in levels if level not in known]
                refuse_respellings(unseen, known, f"Column {name!r} of X")
        return places

    def _as_in_format_1(self, name: str, factor: Factor) -> list[str]:
        """The levels as a model with no `types` has them: in the spelling of the fit's library."""
        known, former = set(self.levels[name]), factor.former or {}
        levels = [former[each] if former.get(each) in known else each for each in factor.levels]
        if unseen := {as_number(level): level for level in levels if level not in known}:
            for seen in self.levels[name]:
                if (number := as_number(seen)) is not None and number in unseen:
                    raise ValueError(
                        f"Column {name!r} of X has the level {unseen[number]!r} where the fit saw "
                        f"{seen!r}. Give the column the type that it had in the fit."
                    )
        return levels

    def _refuse_unseen(self, name: str, levels: list[str], unseen_levels: str) -> NoReturn:
        unseen = sorted(set(levels).difference(self.levels[name]))
        cause = "Their coefficient is zero only under a penalty, with no bound that excludes zero. "
        raise ValueError(
            f"Column {name!r} of X has levels that the fit did not see: "
            f"{listed(map(repr, unseen))}. It saw {listed(map(repr, self.levels[name]))}. "
            f"{cause * (unseen_levels == 'auto')}"
            "Set unseen_levels='zero' to let them add nothing to the score."
        )
