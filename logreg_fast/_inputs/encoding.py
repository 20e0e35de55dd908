"""How the columns of a frame become those of a matrix. Learning and applying are separate steps."""

from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate
from typing import Any, NoReturn, Self

import numpy as np

from .._kernels import kernels
from .._problem.storage import Csr, Features, csr_of
from .._typing import Array
from .assembly import Coded, assemble
from .columns import Column, Factor, SparseColumn, as_dense, count_rows, has_missing, listed
from .levels import NUMBERS, TEXT, as_number
from .missing import filled
from .preparation import INFREQUENT, MISSING, Tally
from .text import refuse_disguised
from .typos import refuse_respellings

_NOWHERE = -1  # the place of a reference level
_UNSEEN = -2
_PLAIN_TYPES = {TEXT: str, NUMBERS: int}  # whose levels `str` spells

# Whether the column of the frame with this position and name has no penalty.
type IsFree = Callable[[int, str], bool]


def free_columns(penalised: bool, exempt: Container[object]) -> IsFree:
    """All of them, unless `penalised`; and then those whose names or positions are `exempt`."""
    return lambda position, name: not penalised or position in exempt or name in exempt


@dataclass(frozen=True)
class Encoding:
    """A column of numbers stays one column. Each level but a reference gets a column of 0 and 1.

    The columns that flag missing numbers come last.
    """

    columns: list[str]
    levels: dict[str, list[str]]  # of the categorical columns
    references: dict[str, str]  # of those that have one
    is_named: bool  # the frame's column names were all strings
    # What the levels of each categorical column stand for. Format 1 did not record it.
    types: dict[str, list[str]] = field(default_factory=dict)
    # The categorical columns in which the optimal coefficient of a level with no rows is zero.
    zero_if_unseen: list[str] = field(default_factory=list)
    # What stands in for a missing value of each column: its mean, or its commonest level. It is
    # empty if missing values are refused.
    fills: list[Any] = field(default_factory=list)
    flagged: list[str] = field(default_factory=list)  # the numeric columns that had missing values
    pooled: dict[str, list[str]] = field(default_factory=dict)  # the levels in each infrequent one
    booleans: list[str] = field(default_factory=list)  # of the numeric columns
    is_frame: bool = True

    @classmethod
    def of_array(cls, width: int) -> Self:
        return cls([f"x{j}" for j in range(width)], {}, {}, False, is_frame=False)

    @classmethod
    def learn(
        cls,
        columns: Mapping[str, Column],
        is_named: bool,
        is_free: IsFree,
        has_intercept: bool,
        tally: Tally | None = None,
    ) -> Self:
        """Without a penalty, all the levels of a column would add up to the intercept."""
        levels, types, pooled = {}, {}, {}
        for name, column in columns.items():
            if isinstance(column, Factor):
                levels[name] = sorted(column.levels) if column.order is None else column.levels
                types[name] = sorted(column.types) or [TEXT]
                if column.is_text:
                    refuse_disguised(name, levels[name])
                if tally is not None:
                    levels[name], pooled[name] = tally.arrange(name, levels[name])
        free = [name for j, name in enumerate(columns) if name in levels and is_free(j, name)]
        # With no intercept, the first of them keeps every level and stands in for it.
        references = {name: levels[name][0] for name in free[not has_intercept :]}
        penalised = sorted(levels.keys() - set(free))
        encoding = cls(list(columns), levels, references, is_named, types, penalised)
        if tally is not None:
            pooled = {name: rare for name, rare in pooled.items() if rare}
            encoding = replace(encoding, pooled=pooled).with_fills(tally)
        if not encoding.width:
            raise ValueError(f"Each column of X has only one level: {listed(map(repr, levels))}.")
        return encoding

    def with_fills(self, tally: Tally) -> Self:
        if not tally.preparation.fills_missing:
            return self
        fills = [
            tally.counts[name].most_common(1)[0][0] if name in self.levels else mean
            for name, mean in zip(self.columns, tally.means().tolist(), strict=True)
        ]
        return replace(
            self, fills=fills, flagged=[self.columns[j] for j in tally.sums[1].nonzero()[0]]
        )

    @property
    def names(self) -> list[str]:
        """The name of each column of the matrix."""
        return list(self.each_name() if self.levels or self.flagged else self.columns)

    def each_name(self) -> Iterator[str]:
        for name in self.columns:
            yield from (name if level is None else f"{name}[{level}]" for level in self._kept(name))
        yield from (f"{name}[{MISSING}]" for name in self.flagged)

    @property
    def sources(self) -> list[str]:
        """The column of the frame that each comes from."""
        return [name for name in self.columns for _ in self._kept(name)] + self.flagged

    @property
    def source_positions(self) -> Array:
        return np.append(
            np.arange(len(self.columns)).repeat(np.diff(self._starts)), list(self._flags)
        ).astype(np.int64)

    @property
    def is_number(self) -> Array:
        """For each column of the matrix, whether it is neither a level nor a flag."""
        are_numbers = np.repeat(
            [name not in self.levels for name in self.columns], np.diff(self._starts)
        )
        return np.append(are_numbers, np.zeros(len(self.flagged), bool))

    @cached_property
    def width(self) -> int:
        return self._starts[-1] + len(self.flagged)

    # The places below are columns of the matrix. -1 stands for none, and None for a refusal.

    def number_places(self, index: int) -> tuple[int, float | None, int]:
        """A numeric column's own place, its fill, and the place of its flag."""
        fill = self.fills[index] if self.fills else None
        return self._starts[index], fill, self._flags.get(index, _NOWHERE)

    def level_places(self, index: int) -> dict[Any, int]:
        return self._places[index] or {}

    def missing_place(self, index: int) -> int | None:
        """If the fit saw no missing value, it is an unseen level, or else the commonest one."""
        if not self.fills:
            return None
        known, unseen = self.level_places(index), self.unseen_place(index, "auto")
        return known.get(MISSING, known[self.fills[index]] if unseen is None else unseen)

    def unseen_place(self, index: int, unseen_levels: str) -> int | None:
        name = self.columns[index]
        if unseen_levels != "auto":
            return _NOWHERE if unseen_levels == "zero" else None
        if name in self.pooled:
            return self.level_places(index)[INFREQUENT]
        return _NOWHERE if name in self.zero_if_unseen else None

    def read_records(self, X: Any) -> kernels.Records | None:
        """A quicker `apply` for a dict or a list of dicts with plain values; None for others."""
        records = [X] if type(X) is dict else X
        if not (self.is_named and records and type(records[0]) is dict):
            return None
        return kernels.read_records(records, self._fields, self.width)

    @cached_property
    def _fields(self) -> tuple[tuple[Any, ...], ...]:
        """As `kernels.read_records` takes them."""
        fields: list[tuple[Any, ...]] = []
        for index, (name, plain) in enumerate(zip(self.columns, self._plain_types, strict=True)):
            if name not in self.levels:
                fields.append((name, *self.number_places(index)))
                continue
            known: dict[Any, int | None] = {None: self.missing_place(index)}
            for level, place in self.level_places(index).items():
                if str in plain:
                    known[level] = place
                if (
                    int in plain
                    and level.removeprefix("-").isdecimal()
                    and str(int(level)) == level
                ):
                    known[int(level)] = place
            fields.append((name, known))
        return tuple(fields)

    def apply_to_matrix(self, X: Features) -> Features:
        """For columns that are all numbers."""
        if not self.fills:
            return X
        return filled(X, np.array(self.fills), np.array(list(self._flags), np.int64))

    def with_levels_of(self, columns: Mapping[str, Column]) -> Encoding:
        """Itself, unless these rows have new levels. Sorted levels stay so; others come last."""
        levels = dict(self.levels)
        for index, (name, column) in enumerate(zip(self.columns, columns.values(), strict=True)):
            if isinstance(column, Factor) and name in levels:
                places = self._level_places(index, column, "auto")
                if new := [column.levels[k] for k in np.flatnonzero(places == _UNSEEN)]:
                    is_sorted = column.order is None and levels[name] == sorted(levels[name])
                    levels[name] = sorted(levels[name] + new) if is_sorted else levels[name] + new
        return self if levels == self.levels else replace(self, levels=levels)

    def places_of(self, earlier: Encoding) -> Array:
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
        flags: dict[int, Array] = {}
        for index, column in enumerate(columns.values()):
            n_rows, (start, fill, flag) = count_rows(column), self.number_places(index)
            if self.fills:
                column = _with_its_type(column, self.columns[index] in self.levels)
            if isinstance(column, Factor):
                places = self._level_places(index, column, unseen_levels)
                if (missing := self.missing_place(index)) is not None:  # their code is -1
                    places = np.append(places, np.int32(missing))
                factors.append(Coded(range(start, self._starts[index + 1]), places, column.codes))
            elif self.fills and (flag != _NOWHERE or has_missing(column)):
                is_missing = np.isnan(values := as_dense(column).astype(np.float64, copy=False))
                numbers[start] = np.where(is_missing, fill or 0, values)
                flags |= {} if flag == _NOWHERE else {flag: is_missing}
            elif isinstance(column, SparseColumn):
                scattered[start] = column
            else:
                numbers[start] = column
        return assemble(numbers | flags, scattered, factors, (n_rows, self.width))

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
        places: list[dict[str | None, int] | None] = []
        for name, start in zip(self.columns, self._starts, strict=False):
            known: dict[str | None, int] = dict.fromkeys(self.levels.get(name, ()), _NOWHERE)
            known |= {level: place for place, level in enumerate(self._kept(name), start)}
            if name in self.pooled:
                known |= dict.fromkeys(self.pooled[name], known[INFREQUENT])
            places.append(known if name in self.levels else None)
        return places

    @cached_property
    def _flags(self) -> dict[int, int]:
        """The place of each flag, by its column's position in the frame."""
        positions = {name: j for j, name in enumerate(self.columns)} if self.flagged else {}
        return {positions[name]: place for place, name in enumerate(self.flagged, self._starts[-1])}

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
        elif levels and not factor.types.issubset(self.types[name]):
            given, fitted = (" and ".join(sorted(t)) for t in (factor.types, self.types[name]))
            raise ValueError(
                f"Column {name!r} of X holds {given}, such as {levels[0]:.60}, but the model was "
                f"fitted on {fitted} there, such as {self.levels[name][0]:.60}. Give the column "
                "the type that it had in the fit."
            )
        places = np.array([known.get(level, _UNSEEN) for level in levels], np.int32)
        if _UNSEEN in places and unseen_levels != "zero":
            if (instead := self.unseen_place(index, unseen_levels)) is None:
                self._refuse_unseen(name, levels, unseen_levels)
            if factor.is_text:
                unseen = [level for level in levels if level not in known]
                refuse_respellings(unseen, known, f"Column {name!r} of X")
            if instead != _NOWHERE:
                places[places == _UNSEEN] = instead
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
        unseen = sorted(set(levels).difference(self.levels[name], self.pooled.get(name, ())))
        cause = "Their coefficient is zero only under a penalty, with no bound that excludes zero. "
        raise ValueError(
            f"Column {name!r} of X has levels that the fit did not see: "
            f"{listed(map(repr, unseen))}. It saw {listed(map(repr, self.levels[name]))}. "
            f"{cause * (unseen_levels == 'auto')}"
            "Set unseen_levels='zero' to let them add nothing to the score."
        )


def _with_its_type(column: Column, is_categorical: bool) -> Column:
    """A column in which every value is missing has no type of its own."""
    n_rows = count_rows(column)
    if isinstance(column, Factor):
        return column if is_categorical or column.levels else np.full(n_rows, np.nan)
    return Factor([], np.full(n_rows, -1), types=frozenset()) if is_categorical else column
