"""Rows that lie in the partitions of a Dask collection.

Each pass is one map-reduce, or *round*: its arguments go to every partition, and the results are
summed in a tree. Dask schedules the tasks, and runs them again if a worker is lost.

An array that Dask delivers may lie anywhere in its message, unaligned and read-only. So whatever
arrives is copied before a kernel or a solver sees it.
"""

import math
from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any, NamedTuple
from uuid import uuid4

import dask
import numpy as np
from cloudpickle import dumps
from dask.base import get_scheduler

from .._core import tuning
from .._core.core import LocalHessian, Shape
from .._parallel.blocks import GOLDEN_STEP
from .._parallel.threads import Threads
from .._typing import Floats, Indices
from .family import Family
from .observations import Observations
from .rows import add

_REMEMBERED = 4  # a line search's two points, and a Hessian with the point that it was taken at


def is_cluster() -> bool:
    return hasattr(getattr(get_scheduler(), "__self__", None), "persist")


def keep(tasks: Sequence[Any]) -> list[Any]:
    """Have a cluster hold these results, which it spills to disk if it must.

    Dask's local schedulers could only hold them all in memory, so there each round makes them anew.
    """
    return list(dask.persist(*tasks, optimize_graph=False) if is_cluster() else tasks)


def call(function: Callable[..., Any], *tasks: Any) -> Any:
    """A task that calls `function` on the results of `tasks`."""
    return dask.delayed(function, pure=False, traverse=False, name=f"logreg_fast-{uuid4().hex}")(
        *tasks
    )


def constant(value: Any) -> Any:
    """A task with a fixed result, sent once however many others need it."""
    return call(partial(identity, value))


def caller(function: Callable[..., Any], request: Any) -> Callable[..., Any]:
    """Makes tasks for function(request, *results).

    A small request travels inside each task, which saves the round a step.
    """
    if len(dumps(request)) < tuning.SMALL_REQUEST:
        return partial(call, partial(_with_copy, function, request))
    return partial(call, partial(_with_copy, function), constant(request))


def combined[T](tasks: list[Any], combine: Callable[[T, T], T]) -> T:
    """Compute `tasks`, and combine their results in order on the workers. None is left out."""
    while True:
        groups = (
            tasks[first : first + tuning.FAN_IN] for first in range(0, len(tasks), tuning.FAN_IN)
        )
        tasks = [call(partial(_fold, combine), *group) for group in groups]
        if len(tasks) == 1:
            result: T = deepcopy(tasks[0].compute(optimize_graph=False))
            return result


class _Point(NamedTuple):
    """Stands for the rows' curvatures, which each partition keeps or can work out again."""

    key: str
    coefficients: Floats


class _Partition:
    """One partition's rows, on its worker, with what was last computed from them."""

    def __init__(self, data: Observations) -> None:
        self.data = data
        self._memory: dict[Any, Any] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(_with_copy, _Partition), (self.data,)

    def __sizeof__(self) -> int:  # Dask moves and spills by size
        design, n_outputs = self.data.design, self.data.family.n_outputs
        per_value = design.X.dtype.itemsize + 4 * (not design.n_dense)
        return int(design.n_stored * per_value + design.n_rows * 8 * n_outputs * _REMEMBERED)

    def evaluate(self, point: _Point) -> tuple[float, Floats]:
        loss, gradient, curvatures = self.data.evaluate(point.coefficients)
        self._recall(point.key, lambda: curvatures)
        return loss, gradient

    def curvatures(self, point: _Point) -> Floats:
        return self._recall(point.key, lambda: self.data.evaluate(point.coefficients)[2])

    def hessian(self, point: _Point, share: float, damping: float) -> LocalHessian:
        n_samples = share * self.data.design.n_rows
        return self._recall(
            (point.key, share, damping),
            lambda: self.data.hessian(self.curvatures(point), n_samples, damping),
        )

    def _recall[T](self, key: Any, compute: Callable[[], T]) -> T:
        value: T = self._memory[key] if key in self._memory else compute()
        others = [item for item in self._memory.items() if item[0] != key]
        self._memory = dict([*others[1 - _REMEMBERED :], (key, value)])
        return value


class Partitioned:
    """`Rows` over tasks that each give the `Observations` of a partition, or None for no rows."""

    def __init__(self, tasks: Sequence[Any]) -> None:
        partitions = keep([call(_as_partition, task) for task in tasks])
        described = combined([call(_metadata, partition) for partition in partitions], add)
        self._partitions = [p for p, entry in zip(partitions, described, strict=True) if entry]
        counts: list[_Metadata] = list(filter(None, described))
        self.partition_sizes = [entry.shape.n_rows for entry in counts]
        self.has_offsets = any(entry.has_offsets for entry in counts)
        if counts:
            first, self.family = counts[0].shape, counts[0].family
            n_rows, n_stored = sum(self.partition_sizes), sum(c.shape.n_stored for c in counts)
            self.design = Shape(
                n_rows, first.n_columns, first.n_dense, n_stored, first.has_intercept
            )
            self.design.latency, self.threads = tuning.ROUND_WORK, Threads()
            self.class_weights: Floats = reduce(add, (entry.class_weights for entry in counts))
            self.total_weight = float(self.class_weights.sum())
            self.least_weight = min(entry.least_weight for entry in counts)
            self.n_counted = sum(entry.n_counted for entry in counts)

    def reduce[T](
        self, function: Callable[..., T], *args: Any, combine: Callable[[T, T], T] = add
    ) -> T:
        return self.ask(_of_data, function, *args, combine=combine)

    def ask[T](
        self, function: Callable[..., T], *args: Any, combine: Callable[[T, T], T] = add
    ) -> T:
        """One round of function(partition, *args)."""
        return combined(self._on_each(function, *args), combine)

    def filtered(
        self, function: Callable[..., Observations | None], *args: Any
    ) -> Partitioned | None:
        return self._unless_empty(self._on_each(_of_data, function, *args))

    def transformed(self, function: Callable[..., Observations], *args: Any) -> Partitioned:
        return Partitioned(self._on_each(_of_data, function, *args))

    def filtered_each(
        self, function: Callable[[Observations, Any], Observations | None], arguments: Sequence[Any]
    ) -> Partitioned | None:
        """As `filtered`, with an argument of its own for each of `partition_sizes`."""
        tasks = [
            caller(_apply, (_of_data, (function, argument)))(partition)
            for partition, argument in zip(self._partitions, arguments, strict=True)
        ]
        return self._unless_empty(tasks)

    def on_fewer_rows[T](self, function: Callable[..., T], *args: Any) -> T:
        """The sample goes to one worker, which makes a whole solve a single round."""
        shape = self.design
        most_rows = max(
            tuning.MOST_GATHERED * shape.n_rows / shape.n_stored,
            tuning.FEWEST_GATHERED_ROWS * shape.n_terms,
        )
        samples = self._on_each(_sample, max(tuning.THINNING, math.ceil(shape.n_rows / most_rows)))
        result: T = combined([caller(_on_joined, (function, args))(*samples)], add)
        return result

    def take_columns(self, columns: Indices) -> Partitioned:
        return Partitioned(self._on_each(_of_data, Observations.take_columns, columns))

    def at(self, coefficients: Floats) -> _Point:
        """The curvatures there, with no round."""
        return _Point(uuid4().hex, coefficients)

    def evaluate(self, coefficients: Floats) -> tuple[float, Floats, _Point]:
        point = self.at(coefficients)
        loss, gradient = self.ask(_Partition.evaluate, point)
        return loss, gradient, point

    def hessian(
        self, curvatures: _Point, n_samples: float = math.inf, damping: float = 0
    ) -> _Hessians:
        return _Hessians(self, curvatures, min(1, n_samples / self.design.n_rows), damping)

    def class_hessians(self, curvatures: _Point, n_samples: float) -> Floats:
        return self.ask(_class_hessians, curvatures, min(1, n_samples / self.design.n_rows))

    def least_curvature(self, curvatures: _Point) -> float:
        return self.ask(_least_curvature, curvatures, combine=min)

    def _unless_empty(self, tasks: Sequence[Any]) -> Partitioned | None:
        rows = Partitioned(tasks)
        return rows if rows.partition_sizes else None

    def _on_each(self, function: Callable[..., Any], *args: Any) -> list[Any]:
        return list(map(caller(_apply, (function, args)), self._partitions))


@dataclass
class _Hessians:
    """The sum of the partitions' Hessians, each from `share` of its rows."""

    data: Partitioned
    point: _Point
    share: float
    damping: float

    @property
    def n_rows(self) -> float:
        return self.share * self.data.design.n_rows

    def matrix(self) -> Floats:
        return self._sum("matrix")

    def intercept_block(self) -> Floats:
        return self._sum("intercept_block")

    def variance_sums(self, squared: bool) -> Floats:
        return self._sum("variance_sums", squared)

    def times(self, vector: Floats) -> Floats:
        return self._sum("times", vector)

    def dual_point(self, step: Floats, curvatures: _Point) -> tuple[float, Floats, bool]:
        which = self.point, self.share, self.damping
        divergence, change, n_clipped = self.data.ask(_dual_point, which, step, curvatures)
        return divergence, change, bool(n_clipped)

    def _sum(self, method: str, *args: Any) -> Floats:
        return self.data.ask(_of_hessian, (self.point, self.share, self.damping), method, *args)


# The rest runs on the workers.


class _Metadata(NamedTuple):
    shape: Shape
    family: Family
    class_weights: Floats
    least_weight: float
    n_counted: int
    has_offsets: bool


def _with_copy[T](function: Callable[..., T], received: Any, *others: Any) -> T:
    return function(deepcopy(received), *others)


def identity[T](value: T) -> T:
    return value


def _fold(combine: Callable[[Any, Any], Any], *results: Any) -> Any:
    present = [result for result in results if result is not None]
    return reduce(combine, present) if present else None


def _apply[T](request: tuple[Callable[..., T], tuple[Any, ...]], partition: _Partition) -> T:
    function, args = request
    with np.errstate(all="ignore"):
        return function(partition, *args)


def _as_partition(data: Observations | None) -> _Partition | None:
    return None if data is None else _Partition(data)


def _metadata(partition: _Partition | None) -> list[_Metadata | None]:
    if partition is None:
        return [None]
    data, x = partition.data, partition.data.design
    shape = Shape(x.n_rows, x.n_columns, x.n_dense, x.n_stored, x.has_intercept)
    weights = data.class_weights, data.least_weight, data.n_counted
    return [_Metadata(shape, data.family, *weights, data.has_offsets)]


def _of_data[T](partition: _Partition, function: Callable[..., T], *args: Any) -> T:
    return function(partition.data, *args)


def _of_hessian(
    partition: _Partition, which: tuple[_Point, float, float], method: str, *args: Any
) -> Floats:
    result: Floats = getattr(partition.hessian(*which), method)(*args)
    return result


def _dual_point(
    partition: _Partition, which: tuple[_Point, float, float], step: Floats, now: _Point
) -> tuple[float, Floats, bool]:
    return partition.hessian(*which).dual_point(step, partition.curvatures(now))


def _class_hessians(partition: _Partition, point: _Point, share: float) -> Floats:
    data = partition.data
    return data.class_hessians(partition.curvatures(point), share * data.design.n_rows)


def _least_curvature(partition: _Partition, point: _Point) -> float:
    return partition.data.least_curvature(partition.curvatures(point))


def _sample(partition: _Partition, stride: int) -> Observations:
    design = partition.data.design
    # Steps of uneven length, so that rows which alternate between groups are not all from one.
    n_taken = math.ceil(design.n_rows / stride)
    rows = np.unique((np.arange(n_taken) * GOLDEN_STEP % 1 * design.n_rows).astype(np.int64))
    return partition.data.take_rows(rows).take_columns(np.arange(design.n_columns))


def _on_joined[T](request: tuple[Callable[..., T], tuple[Any, ...]], *samples: Observations) -> T:
    function, args = request
    with np.errstate(all="ignore"):
        return function(Observations.joined(samples), *args)
