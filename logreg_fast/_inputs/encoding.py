"""How the columns of a frame become those of a matrix. Learning and applying are separate steps."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, Self, TypeAlias

import numpy as np

from .._caching import cached_property
from .._problem.storage import Csr, Features
from .._typing import Array
from .columns import Column, Factor, as_factor, listed
from .text import refuse_disguised

_SPARSE_FROM = 5  # columns of the matrix for each of the frame, where a sparse fit is the faster
_NOWHERE = -1  # the place of a reference level
_UNSEEN = -2

# What a column of the frame puts in each row of the matrix, and where: one place, or each row's.
_Entries: TypeAlias = tuple[Array, int | Array]
# Whether the column of the frame with this position and name has no penalty.
IsFree: TypeAlias = Callable[[int, str], bool]


@dataclass(frozen=True)
class Encoding:
    """A column of numbers stays one column. Each level but a reference gets a column of 0 and 1."""

    columns: list[str]
    levels: dict[str, list[str]]  # of the categorical columns
    references: dict[str, str]  # of those that have one
    is_named: bool  # the frame's column names were all strings

    @classmethod
    def learn(
        cls,
        columns: Mapping[str, Column],
        is_named: bool,
        is_free: IsFree,
        has_intercept: bool,
    ) -> Self:
        """Without a penalty, all the levels of a column would add up to the intercept."""
        levels = {}
        for name, column in columns.items():
            if isinstance(column, Factor):
                distinct = list(dict.fromkeys(column.levels))
                levels[name] = sorted(distinct) if column.order is None else distinct
                if column.is_text:
                    refuse_disguised(name, levels[name])
        free = [name for j, name in enumerate(columns) if name in levels and is_free(j, name)]
        # With no intercept, the first of them keeps every level and stands in for it.
        references = {name: levels[name][0] for name in free[not has_intercept :]}
        encoding = cls(list(columns), levels, references, is_named)
        if not encoding.width:
            raise ValueError(f"Each column of X has only one level: {listed(map(repr, levels))}.")
        return encoding

    @property
    def names(self) -> list[str]:
        """The name of each column of the matrix."""
        if not self.levels:
            return list(self.columns)
        return [
            name if level is None else f"{name}[{level}]"
            for name in self.columns
            for level in self._kept(name)
        ]

    @property
    def sources(self) -> list[str]:
        """The column of the frame that each comes from."""
        return [name for name in self.columns for _ in self._kept(name)]

    @property
    def width(self) -> int:
        return self._starts[-1]

    def apply(self, columns: Mapping[str, Column], allow_unseen: bool = False) -> Features:
        """The matrix of some rows. Whether it is sparse depends on the encoding alone."""
        entries = [self._entries(j, c, allow_unseen) for j, c in enumerate(columns.values())]
        if self.width >= _SPARSE_FROM * len(self.columns):
            return _as_sparse(entries, self.width)
        return _as_dense(entries, self.width)

    def apply_to_rows(self, rows: Sequence[Sequence[Any]]) -> Csr | None:
        """A quicker `apply` for a few rows of plain values and known levels; None for others."""
        values, places, starts = [], [], [0]
        for row in rows:
            for value, start, known in zip(row, self._starts, self._places, strict=False):
                if known is None and type(value) in (float, int, bool) and abs(value) < 1e300:
                    values.append(value)
                    places.append(start)
                elif known is None or type(value) not in (str, int) or str(value) not in known:
                    return None
                elif (place := known[str(value)]) != _NOWHERE:
                    values.append(1)
                    places.append(place)
            starts.append(len(values))
        return _csr(np.array(values, float), np.array(places), np.array(starts), self.width)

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

    def _entries(self, index: int, column: Column, allow_unseen: bool) -> _Entries:
        name, known = self.columns[index], self._places[index]
        if known is None:
            if isinstance(column, Factor):
                raise ValueError(
                    f"Column {name!r} of X has text or categories, such as "
                    f"{column.levels[0]!r:.60}, but the model was fitted on numbers there."
                )
            return column, self._starts[index]
        levels, codes, *_ = as_factor(column)
        places = np.array([known.get(level, _UNSEEN) for level in levels], np.int32)
        if not allow_unseen and _UNSEEN in places:
            unseen = sorted(level for level in levels if level not in known)
            raise ValueError(
                f"Column {name!r} of X has levels that the fit did not see: "
                f"{listed(map(repr, unseen))}. It saw {listed(map(repr, self.levels[name]))}. "
                "Set unseen_levels='zero' to let them add nothing to the score."
            )
        places = places.take(codes)
        return places >= 0, places


def _as_dense(entries: list[_Entries], width: int) -> Array:
    is_single = all(np.can_cast(values.dtype, np.float32) for values, _ in entries)
    dtype = np.float32 if is_single else np.float64
    matrix = np.zeros((len(entries[0][0]), width), dtype, order="F")
    for values, places in entries:
        if isinstance(places, int):
            matrix[:, places] = values
        else:
            rows = np.flatnonzero(values)
            matrix[rows, places[rows]] = 1
    return matrix


def _as_sparse(entries: list[_Entries], width: int) -> Csr:
    shape = (len(entries[0][0]), len(entries))
    values, places = np.empty(shape), np.empty(shape, np.int32)
    counts = np.zeros(shape[0] + 1, np.int64)
    for j, entry in enumerate(entries):
        values[:, j], places[:, j] = entry
        counts[1:] += entry[0] != 0
    stored = values != 0
    return _csr(values[stored], places[stored], counts.cumsum(), width)


def _csr(values: Array, places: Array, row_starts: Array, width: int) -> Csr:
    if not len(values):
        values, places = np.zeros(1), np.zeros(1, np.int32)
    return Csr(values, places, row_starts.astype(np.int64), (len(row_starts) - 1, width))
