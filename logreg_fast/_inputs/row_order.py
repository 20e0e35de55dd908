"""Checks of the steps of a Dask graph that may order the rows of one argument by chance.

A step that every argument shares runs once, so its order is harmless. Two other kinds are tried:

- Dask's shuffles deliver rows in the order of their arrival. A later step may undo that, as a sort
  by a unique key does. To find out, the later steps are also run on the rows in reverse.
- A reader that takes `columns` is called anew for each array made from its frame. One of its
  partitions is read twice more, and compared.
"""

from collections.abc import Iterable
from functools import partial
from typing import Any
from uuid import uuid4

from dask._task_spec import Task, TaskRef
from dask.core import reverse_dict

from .checksums import checksum

type Graph = dict[Any, Any]

_LAST_STEPS = {  # of a shuffle on disk, a shuffle between workers, and a merge between workers
    "dask.dataframe.shuffle.collect",
    "distributed.shuffle._shuffle.shuffle_unpack",
    "distributed.shuffle._merge.merge_unpack",
}
_BARRIER = "distributed.shuffle._core.p2p_barrier"  # a run can pass it only once


def guard_row_order(
    graph: Graph, keys: dict[str, list[Any]], in_memory: list[str]
) -> dict[str, list[Any]]:
    """Keys for the same chunks, whose tasks fail if chance would decide how rows are paired.

    The tasks are added to `graph` under new keys: a cluster keeps its old task for a known key.
    """
    shuffled = {key for key, task in graph.items() if _function_of(task) in _LAST_STEPS}
    suspects = shuffled | {key for key, task in graph.items() if _reads_columns(task)}
    if not suspects:
        return keys
    needs = {key: task.dependencies for key, task in graph.items()}
    sources = {name: _reached(needs, chunks) & suspects for name, chunks in keys.items()}
    guarded = dict(keys)
    for name, own in sources.items():
        others = in_memory + [other for other in keys if own - sources[other]]
        if not others:
            continue
        unshared = own if in_memory else own - set.intersection(*sources.values())
        message = _message(name, others[0])
        if unshared & shuffled:
            guarded[name] = _guarded(graph, keys[name], unshared & shuffled, message)
        if reads := unshared - shuffled:
            probe = partial(_after_two_reads, message, graph[min(reads, key=str)])
            key = f"logreg_fast-{uuid4().hex}"
            graph[key] = Task(key, probe, TaskRef(guarded[name][0]))
            guarded[name] = [key, *guarded[name][1:]]
    return guarded


def _guarded(graph: Graph, chunks: list[Any], shuffled: set[Any], message: str) -> list[Any]:
    needs = {key: task.dependencies for key, task in graph.items() if key not in shuffled}
    needs |= {key: set() for key in shuffled}
    affected = _reached(needs, chunks) & _reached(reverse_dict(needs), shuffled)
    prefix = f"logreg_fast-{uuid4().hex}"
    twins = {key: (prefix, number) for number, key in enumerate(affected)}
    for key, twin in twins.items():
        if key in shuffled:
            graph[twin] = Task(twin, _reversed, TaskRef(key))
        elif _function_of(graph[key]) == _BARRIER:
            raise ValueError(message)
        else:
            graph[twin] = graph[key].substitute(twins, key=twin)
    guards = {key: (f"{prefix}-guard", n) for n, key in enumerate(chunks) if key in twins}
    for key, guard in guards.items():
        graph[guard] = Task(guard, partial(_if_same, message), TaskRef(key), TaskRef(twins[key]))
    return [guards.get(key, key) for key in chunks]


def _function_of(task: Any) -> str:
    function = getattr(task, "func", None)
    return f"{getattr(function, '__module__', '')}.{getattr(function, '__name__', '')}"


def _reads_columns(task: Any) -> bool:
    """For one column, the reader's task lies inside another."""
    if not isinstance(task, Task) or task.dependencies:
        return False
    return "columns" in task.kwargs or any(map(_reads_columns, task.args[:1]))


def _reached(edges: Graph, starts: Iterable[Any]) -> set[Any]:
    reached, latest = set(), set(starts)
    while latest:
        reached |= latest
        latest = {end for key in latest for end in edges.get(key, ())} - reached
    return reached


def _message(name: str, other: str) -> str:
    return (
        f"The rows of {name} cannot be paired with those of {other}: their order comes from a "
        f"merge, shuffle or reader that {other} does not share, and may change in each "
        "computation. Pass columns of one Dask frame, without to_dask_array, values or compute. "
        "Or persist that frame, or write it to files, before you take them from it."
    )


# The rest runs on the workers.


def _reversed(partition: Any) -> Any:
    return partition.iloc[::-1]


def _after_two_reads(message: str, read: Any, chunk: Any) -> Any:
    _if_same(message, read(), read())
    return chunk


def _if_same(message: str, chunk: Any, twin: Any) -> Any:
    if checksum(chunk) != checksum(twin):
        raise ValueError(message)
    return chunk
