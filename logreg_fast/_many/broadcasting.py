"""Arguments that are shared by all models, or have the models on a leading axis."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from .._core import tuning
from .._inputs.containers import as_array
from .._inputs.counts import Targets, read_targets
from .._inputs.labels import from_list


@contextmanager
def naming(subject: str) -> Iterator[None]:
    """Says which model an error is about."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"In {subject}: {error}") from None


class PerModel[T]:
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
        return self._shared if self.is_shared else _naming_models(self._read_models, models)

    def in_parts(self) -> Iterator[T]:
        return map(self.take, _parts(self.n_models, self._n_rows))

    def _read_models(self, models: range) -> T:
        values = self._values[models.start : models.stop]
        values = values.toarray() if hasattr(values, "toarray") else values
        if values.shape[1] < self._n_rows:
            values = values.repeat(self._n_rows, axis=1)
        joined = values.reshape(-1, *values.shape[2:])
        return self._read(joined, len(joined))


def count_models(counts: dict[str, int]) -> int:
    """The length of the leading axis, from that of each argument."""
    long = {name: count for name, count in counts.items() if count != 1}
    if len(set(long.values())) > 1:
        found = ", ".join(f"{name} has {count}" for name, count in long.items())
        raise ValueError(f"The arguments differ in their number of models: {found}.")
    return next(iter(long.values()), 1)


class PerModelCounts:
    """y with trials, read together as `PerModel` reads one argument."""

    def __init__(self, y: Any, trials: Any, n_rows: int) -> None:
        shape = np.shape(y)
        has_classes = hasattr(y, "columns") or len(shape) == 3
        has_classes |= len(shape) == 2 and shape[0] == n_rows != shape[1]
        self._y = PerModel(y, "y", n_rows, lambda values, _: values, 1 + has_classes)
        self._trials = PerModel(trials, "trials", n_rows, lambda values, _: values)
        self._n_rows = n_rows
        self.n_models = count_models({"y": self._y.n_models, "trials": self._trials.n_models})
        self.is_shared = self.n_models == 1
        if self.is_shared:
            self._shared = self._read(range(1))

    def take(self, models: range) -> Targets:
        return self._shared if self.is_shared else _naming_models(self._read, models)

    def in_parts(self) -> Iterator[Targets]:
        return map(self.take, _parts(self.n_models, self._n_rows))

    def _read(self, models: range) -> Targets:
        y, trials = (each.take(models) for each in (self._y, self._trials))
        if self._y.is_shared and len(models) > 1:
            found = read_targets(y, np.ravel(trials)[: self._n_rows], self._n_rows)
            y = np.concatenate([as_array(y)] * len(models))
            return read_targets(y, trials, len(y))._replace(classes=found.classes)
        if self._trials.is_shared and np.ndim(trials):
            trials = np.tile(np.ravel(as_array(trials)), len(models))
        return read_targets(y, trials, len(models) * self._n_rows)


def _parts(n_models: int, n_rows: int) -> Iterator[range]:
    every, stride = range(n_models), 1 + tuning.CHECKED_ENTRIES // n_rows
    return (every[first : first + stride] for first in every[::stride])


def _naming_models[T](read: Callable[[range], T], models: range) -> T:
    """If they cannot be read together, each is read alone, for an error with its own rows."""
    try:
        return read(models)
    except ValueError:
        for model in models:
            with naming(f"model {model}"):
                read(range(model, model + 1))
        raise
