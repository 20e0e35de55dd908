"""Messages count rows from the start of the data, even when only a partition is at hand."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import SupportsInt

_first_row = ContextVar("first_row", default=0)


def row_number(position: SupportsInt) -> int:
    """What a message calls the row at this position among those being read."""
    return _first_row.get() + int(position)


@contextmanager
def counting_from(first_row: int) -> Iterator[None]:
    token = _first_row.set(first_row)
    try:
        yield
    finally:
        _first_row.reset(token)
