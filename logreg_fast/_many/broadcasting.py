"""Arguments that are shared by all models, or have the models on a leading axis."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Generic, TypeVar

import numpy as np

from .._core import tuning
from .._inputs.containers import as_array
from .._inputs.labels import from_list

T = TypeVar("T")


@contextmanager
def naming(subject: str) -> Iterator[None]:
    """Says which model an error is about."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"In {subject}: {error}") from None


class PerModel(Generic[T]):
    """`read(values, n_rows)` checks and converts the rows of one model, or of several joined.

    It is applied to a few models at a time, so that no copy grows with their number.
    """

    def __init__(
        self, values: Any, name: str, n_rows: int, read: Callable[[Any, int], T], n_axes: int = 1
    ) -> None:
        """Each model's values have `n_axes` axes."""
        self._read, self._n_rows = read, n_rows
        if isinstance(values, list | tuple) and len(values) and np.ndim(values[0]):
            values = from_list(values)
        shape: Any = getattr(values, "shape", ())
        self.is_shared = len(shape) <= n_axes or shape == (n_rows, 1)
        self.n_models = 1 if self.is_shared else shape[0]
        if not self.is_shared:
            if len(shape) > n_axes + 1 or shape[1] not in (1, n_rows) or not shape[0]:
                advice = f" Pass {name}.T." * (shape[0] == n_rows)
                raise ValueError(
                    f"{name} has shape {shape}, but the models belong on its first axis, and the "
                    f"{n_rows} rows of X on its second.{advice}"
                )
            values = values if hasattr(values, "reshape") else as_array(values)
        self._values = values
        if self.n_models == 1:
            self._shared = read(values, n_rows) if self.is_shared else self._read_models(range(1))
            self.is_shared = True

    def take(self, models: range) -> T:
        """Their rows one after another, or only one model's if all share them."""
        return self._shared if self.is_shared else self._read_models(models)

    def in_parts(self) -> Iterator[T]:
        stride = 1 + tuning.CHECKED_ENTRIES // self._n_rows
        every = range(self.n_models)
        return (self.take(every[first : first + stride]) for first in every[::stride])

    def _read_models(self, models: range) -> T:
        values = self._values[models.start : models.stop]
        values = values.toarray() if hasattr(values, "toarray") else values
        if values.shape[1] < self._n_rows:
            values = values.repeat(self._n_rows, axis=1)
        try:
            joined = values.reshape(-1, *values.shape[2:])
            return self._read(joined, len(joined))
        except ValueError:
            for model, own in zip(models, values, strict=True):
                with naming(f"model {model}"):
                    self._read(own, self._n_rows)
            raise


def count_models(counts: dict[str, int]) -> int:
    """The length of the leading axis, from that of each argument."""
    long = {name: count for name, count in counts.items() if count != 1}
    if len(set(long.values())) > 1:
        found = ", ".join(f"{name} has {count}" for name, count in long.items())
        raise ValueError(f"The arguments differ in their number of models: {found}.")
    return next(iter(long.values()), 1)
