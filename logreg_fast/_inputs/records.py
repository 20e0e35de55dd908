"""Rows that are dicts, as a service gets them, read as the columns of a frame are."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from .._typing import Array
from .columns import Column, Factor
from .levels import is_number
from .series import wrong_type
from .table import Table


class RecordTable(Table):
    def __init__(self, records: Sequence[Mapping[Any, Any]], names: list[str]) -> None:
        """Only these keys are read."""
        for row, record in enumerate(records):
            if not isinstance(record, Mapping):
                raise ValueError(f"Row {row} of X is {record!r:.60}, but row 0 is a dict.")
            for name in (name for name in names if name not in record):
                raise ValueError(
                    f"Row {row} of X has no key {name!r}. For a missing value, give it None."
                )
        super().__init__(records, list(names), [None] * len(names))

    def rows(self) -> Sequence[Sequence[Any]]:
        return [[record[name] for name in self.names] for record in self._frame]

    def booleans(self) -> list[str]:
        return []

    def _part(self, positions: list[int]) -> Any:
        raise NotImplementedError  # no column has a type to be grouped by

    def _matrix(self, part: Any, dtypes: set[Any]) -> Array | None:
        return None

    def _column(self, name: str, label: Any, as_levels: bool) -> Column:
        values = [_plain(record[name]) for record in self._frame]
        for row, value in enumerate(values):
            if isinstance(value, list | tuple | set | dict | np.ndarray):
                raise ValueError(
                    f"X has {value!r:.60} in row {row}, column {name!r}, where one value belongs. "
                    "A dict is one row: make a data frame of a dict of columns."
                )
        if as_levels or any(isinstance(value, str) for value in values):
            codes: dict[tuple[type, Any], int] = {}
            places = [codes.setdefault((type(value), value), len(codes)) for value in values]
            factor = Factor.of([value for _, value in codes], np.array(places))
            return factor._replace(
                is_text=all(value is None or type(value) is str for value in values)
            )
        for value in (value for value in values if not (value is None or is_number(value))):
            raise wrong_type(name, type(value).__name__)
        return np.array(values, np.float64)


def _plain(value: Any) -> Any:
    """pandas' NA and NaT become None."""
    if type(value).__name__ in ("NAType", "NaTType"):
        return None
    return bool(value) if isinstance(value, np.bool_) else value
