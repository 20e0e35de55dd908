"""The steps of `Block`, taken on the workers for each partition of a Dask collection."""

from collections.abc import Callable

import numpy as np

from .._parallel.threads import Threads
from .._problem.observations import Observations
from .._problem.partitioned import Partitioned, call, combined
from .._typing import Floats
from .block import Arguments, Block, Centres
from .features import SPREAD_OUT
from .frames import Reader
from .labels import refuse_no_labels
from .metadata import EncodingPlan, Metadata
from .partitions import Partitions
from .preparation import Preparation
from .row_numbers import row_number


def read_partitioned(
    arguments: Arguments,
    reader: Reader | Preparation | None,
    has_class_weights: bool,
    decide: Callable[[Metadata], EncodingPlan],
) -> tuple[EncodingPlan, Centres, Partitioned]:
    """Each round reads the blocks anew. Dask would count kept ones as further copies of X."""
    if arguments.y is None:
        refuse_no_labels()
    partitions = Partitions(arguments, will_reread=True)
    metadata = combined(partitions.each(_metadata, reader, has_class_weights), Metadata.merged)
    plan, centres = decide(metadata), Centres()
    if plan.is_centred:
        tasks = partitions.each(_centres, reader, plan)
        # No one partition need be typical, so take the median over a few, chosen by weight.
        ends = _block_weights(partitions, metadata, plan).cumsum()
        chosen = np.searchsorted(ends, SPREAD_OUT * ends[-1], "right")
        centres = call(_medians, *(tasks[block] for block in chosen)).compute(optimize_graph=False)
    tasks = partitions.each(_observations, reader, plan, centres)
    return plan, centres, Partitioned(tasks)


def _block_weights(partitions: Partitions, metadata: Metadata, plan: EncodingPlan) -> Floats:
    if metadata.totals is None:
        return np.array([stop - start for start, stop in partitions.spans], float)
    factors = 1 if plan.class_factors is None else plan.class_factors
    weights: Floats = (metadata.totals * factors).sum(axis=1)
    return weights


def _metadata(
    arguments: Arguments, reader: Reader | Preparation | None, has_class_weights: bool
) -> Metadata:
    return Block.read(arguments, reader).metadata(has_class_weights)


def _centres(
    arguments: Arguments, reader: Reader | Preparation | None, plan: EncodingPlan
) -> Centres:
    return Block.read(arguments, reader).encoded(plan).centres()


def _medians(*centres: Centres) -> Centres:
    return Centres(*map(_median, zip(*centres, strict=True)))


def _median(centres: tuple[Floats | None, ...]) -> Floats | None:
    """None stands for zeros."""
    given = [centre for centre in centres if centre is not None]
    if 2 * len(given) < len(centres):
        return None
    zeros = [np.zeros_like(given[0])] * (len(centres) - len(given))
    middle: Floats = np.sort(given + zeros, axis=0)[len(centres) // 2].copy()
    return middle


def _observations(
    arguments: Arguments, reader: Reader | Preparation | None, plan: EncodingPlan, centres: Centres
) -> Observations:
    # Dask gives each core a task of its own.
    data = Block.read(arguments, reader).encoded(plan).observations(plan, centres, Threads(1))
    data.first_row = row_number(0)
    return data
