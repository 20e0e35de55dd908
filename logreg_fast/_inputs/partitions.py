"""Dask collections, cut into the same blocks of rows. Only the arrival of one imports this."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from functools import partial
from itertools import accumulate, pairwise
from typing import Any

import dask
import dask.array
import numpy as np

from .._problem.partitioned import call, caller, combined, constant, keep
from .._problem.rows import add
from .._typing import Array
from ..exceptions import DataConversionWarning, warn
from .block import Arguments
from .containers import is_categorical
from .features import refuse_shape
from .frames import is_dask
from .graphs import joint_chunks
from .labels import as_labels
from .numbers import as_numbers
from .row_numbers import counting_from
from .snapshots import Piece, snapshot
from .sparse import is_sparse


class Partitions:
    """Tasks that each give the `Arguments` for one partition of X. None is empty."""

    def __init__(self, arguments: Arguments, will_reread: bool = False) -> None:
        X: Any = arguments.X
        _require_matrix(X)
        arguments = arguments._replace(y=_flattened(arguments.y))
        collections: dict[str, Any] = {
            name: v for name, v in arguments._asdict().items() if is_dask(v)
        }
        for name, values in collections.items():
            if values.ndim > 2:
                raise ValueError(f"{name} has shape {values.shape}, which is too many dimensions.")
        in_memory = [
            name
            for name, values in arguments._asdict().items()
            if name not in collections and np.iterable(values)
        ]
        blocks = _counted_blocks(collections, in_memory, will_reread)
        edges = {name: [0, *accumulate(b.length for b in each)] for name, each in blocks.items()}
        n_rows = edges["X"][-1]
        if not n_rows:
            refuse_shape((0, X.shape[1]))
        self.spans = [span for span in pairwise(edges["X"]) if span[0] < span[1]]

        has_counts = arguments.trials is not None

        def recut(name: str, values: Any) -> list[Piece]:
            if name not in blocks:
                tasks = _cut_in_memory(name, values, self.spans, will_reread, has_counts)
                return [Piece(t, b - a) for t, (a, b) in zip(tasks, self.spans, strict=True)]
            _require_length(name, edges[name][-1], n_rows)
            return [_rows_of(blocks[name], edges[name], *span) for span in self.spans]

        self._pieces = list(
            zip(*map(recut, arguments._fields, arguments, strict=True), strict=True)
        )

    def each(self, function: Callable[..., Any], *args: Any) -> list[Any]:
        """Tasks for function(arguments, *args). Their errors count rows from the start of X."""
        task = caller(_on_span, (function, args))
        return [
            task(span, [piece.unpack for piece in pieces], *(piece.task for piece in pieces))
            for span, pieces in zip(self.spans, self._pieces, strict=True)
        ]

    def sum[T](self, function: Callable[..., T], *args: Any) -> T:
        total: T = combined(self.each(function, *args), add)
        return total


def map_rows(function: Callable[[Arguments], Array], X: Any, offset: Any, like: Array) -> Any:
    """A lazy array of the function's results for each partition, which are rows such as `like`'s.

    Partitions of unknown length are only counted if an offset has to be lined up with them.
    """
    _require_matrix(X)
    lengths: Sequence[float]
    if not _has_known_lengths(X) and not is_dask(offset) and not np.ndim(offset):
        task = caller(_on_uncounted, (function, offset, like))
        blocks = _row_blocks({"X": X}, [])["X"]
        tasks = [task(number, block) for number, block in enumerate(blocks)]
        lengths = [math.nan] * len(tasks)
    else:
        partitions = Partitions(Arguments(X, None, None, offset))
        tasks, lengths = partitions.each(function), [b - a for a, b in partitions.spans]
    return dask.array.concatenate(
        [
            dask.array.from_delayed(task, (length, *like.shape[1:]), meta=like)
            for task, length in zip(tasks, lengths, strict=True)
        ]
    )


def computed(arguments: Arguments) -> Arguments:
    """For an X in memory: the arguments with those that are Dask collections brought there too."""
    collections = {name: v for name, v in arguments._asdict().items() if is_dask(v)}
    blocks = _row_blocks(collections, ["X"])
    wholes = {name: call(_end_to_end, *tasks) for name, tasks in blocks.items()}
    return arguments._replace(**dask.compute(wholes, optimize_graph=False)[0])


def _require_matrix(X: Any) -> None:
    if X.ndim != 2:
        refuse_shape(X.shape if hasattr(X, "chunks") else (len(X),))


def _flattened(y: Any) -> Any:
    """A column of labels as a vector. The workers would warn of it unheard, and in every round."""
    if not (is_dask(y) or hasattr(y, "iloc")) or y.ndim != 2 or y.shape[1] != 1:
        return y
    warn(DataConversionWarning, "A column-vector y was passed when a 1d array was expected.")
    return getattr(y, "iloc", y)[:, 0]


def _require_length(name: str, length: int, n_rows: int) -> None:
    if length != n_rows:
        raise ValueError(
            f"X and {name} have inconsistent numbers of samples: {n_rows} and {length}."
        )


def _has_known_lengths(collection: Any) -> bool:
    return isinstance(collection, dask.array.Array) and not math.isnan(collection.shape[0])


def _row_blocks(collections: dict[str, Any], in_memory: list[str]) -> dict[str, list[Any]]:
    """For each collection, a task for each run of rows, with all of its columns."""
    return {
        name: [row[0] if len(row) == 1 else call(_side_by_side, *row) for row in chunks]
        for name, chunks in joint_chunks(collections, in_memory).items()
    }


def _counted_blocks(
    collections: dict[str, Any], in_memory: list[str], will_reread: bool
) -> dict[str, list[Piece]]:
    """Counting is a reading too: a second computation might give other lengths."""
    tasks = _row_blocks(collections, in_memory)
    if will_reread or not all(map(_has_known_lengths, collections.values())):
        return snapshot(tasks)
    return {
        name: [
            Piece(task, length, partial(_if_of_length, name, length))
            for task, length in zip(tasks[name], array.chunks[0], strict=True)
        ]
        for name, array in collections.items()
    }


def _rows_of(blocks: list[Piece], edges: list[int], start: int, stop: int) -> Piece:
    """These rows of a collection."""
    indices = range(bisect_right(edges, start) - 1, bisect_left(edges, stop))
    if len(indices) == 1 and blocks[indices[0]].length == stop - start:
        return blocks[indices[0]]
    slices = [
        call(partial(_part_of, block.unpack, max(start - first, 0), stop - first), block.task)
        for first, block in ((edges[index], blocks[index]) for index in indices)
        if block.length
    ]
    return Piece(slices[0] if len(slices) == 1 else call(_end_to_end, *slices), stop - start)


def _cut_in_memory(
    name: str, values: Any, spans: list[tuple[int, int]], will_reread: bool, has_counts: bool
) -> list[Any]:
    if values is None:
        return [None] * len(spans)
    n_rows = spans[-1][1]
    # pandas' index stays, to be compared with that of X, and so does the type of declared classes.
    are_labels = name == "y" and not has_counts
    is_typed = is_categorical(values) if are_labels else name == "y" and hasattr(values, "columns")
    if not (hasattr(values, "iloc") or is_typed):
        values = as_labels(values, n_rows) if are_labels else as_numbers(values, name)
        if not values.ndim:
            return [float(values)] * len(spans)
    _require_length(name, len(values), n_rows)
    pieces = [constant(_slice(*span, values)) for span in spans]
    return keep(pieces) if will_reread else pieces


# The rest runs on the workers.


def _if_of_length(name: str, length: int, block: Any) -> Any:
    if block.shape[0] != length:
        raise ValueError(
            f"A chunk of {name} has {block.shape[0]} rows, where its Dask array declares {length}. "
            "If the rows vary between computations, persist them before you count them."
        )
    return block


def _slice(start: int, stop: int, block: Any) -> Any:
    return getattr(block, "iloc", block)[start:stop]


def _part_of(unpack: Callable[[Any], Any], start: int, stop: int, result: Any) -> Any:
    return _slice(start, stop, unpack(result))


def _side_by_side(*chunks: Any) -> Any:
    if any(map(is_sparse, chunks)):
        from scipy.sparse import csr_array, hstack

        return hstack(list(map(csr_array, chunks)), format="csr")
    return _concatenate(chunks, 1)


def _end_to_end(*pieces: Any) -> Any:
    if hasattr(pieces[0], "iloc"):
        from pandas import concat

        return concat(pieces)
    return _concatenate(pieces, 0)


def _concatenate(pieces: Sequence[Array], axis: int) -> Array:
    """With their masks, if they have any."""
    join: Any = np.ma.concatenate if any(map(np.ma.isMA, pieces)) else np.concatenate
    joined: Array = join(pieces, axis)
    return joined


def _on_span[T](
    request: tuple[Callable[..., T], tuple[Any, ...]],
    span: tuple[int, int],
    unpackers: list[Callable[[Any], Any]],
    *results: Any,
) -> T:
    function, args = request
    pieces = [unpack(result) for unpack, result in zip(unpackers, results, strict=True)]
    try:
        with counting_from(span[0]):
            return function(Arguments(*pieces), *args)
    except (TypeError, ValueError) as error:
        error.add_note(f"This is about the partition with rows {span[0]} to {span[1] - 1}.")
        raise


def _on_uncounted(
    request: tuple[Callable[[Arguments], Array], Any, Array], number: int, X: Any
) -> Array:
    function, offset, no_rows = request
    try:
        return function(Arguments(X, None, None, offset)) if X.shape[0] else no_rows
    except (TypeError, ValueError) as error:
        error.add_note(f"This is about partition {number}, and counts rows from its start.")
        raise
