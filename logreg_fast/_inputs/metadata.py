"""What must be known of all the rows before any can be encoded, and what is decided from it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .._problem.family import Family, family_for
from .._typing import Array, Floats, Indices
from .encoding import Encoding, IsFree
from .frames import Schema
from .labels import join_classes
from .preparation import Tally
from .targets import refuse_identifiers, require_few_logits
from .typos import FEW_LEVELS, FirstRows, joined, refuse_typos
from .weights import class_factors, require_usable


class ValueCounts(NamedTuple):
    """What shows a mistake in the labels or the levels, once every row has been seen."""

    n_rows: int
    longest_block: int
    counts: Array | None  # of each class; None if they are declared, or too few to be ids
    labels: FirstRows  # if they are text
    levels: dict[str, FirstRows]  # of the text columns that have few

    def merged(
        self, later: ValueCounts, ours: Indices, theirs: Indices, n_classes: int
    ) -> ValueCounts:
        """`ours` and `theirs` are the places of each one's classes among all."""
        counts = np.zeros(n_classes, np.int64)
        for value_counts, places in (self, ours), (later, theirs):
            if value_counts.counts is not None:
                counts[places] += value_counts.counts
        levels = {
            name: joined(rows, later.levels[name], self.n_rows)
            for name, rows in self.levels.items()
            if name in later.levels and len(rows | later.levels[name]) <= FEW_LEVELS
        }
        labels = joined(self.labels, later.labels, self.n_rows)
        longest = max(self.longest_block, later.longest_block)
        return ValueCounts(self.n_rows + later.n_rows, longest, counts, labels, levels)

    def check(self, classes: Array) -> None:
        require_few_logits(self.longest_block, len(classes))
        if self.counts is not None:
            refuse_identifiers(classes, self.counts)
        if self.labels:
            refuse_typos(self.labels, "y", "label")
        for name, rows in self.levels.items():
            refuse_typos(rows, f"Column {name!r} of X", "level")


class Metadata(NamedTuple):
    """Of one block of rows, or of several merged."""

    schema: Schema
    classes: Array
    totals: Floats | None  # blocks x classes: the sums of the sample weights, if weights matter
    largest_weight: float
    value_counts: ValueCounts
    has_shares: bool = False  # then every block has all the classes, in the order of y's columns
    tally: Tally | None = None

    def merged(self, later: Metadata) -> Metadata:
        classes, ours, theirs = join_classes(self.classes, later.classes)
        if self.has_shares:
            classes, ours = self.classes, np.arange(len(self.classes))
            theirs = ours
        value_counts = self.value_counts.merged(later.value_counts, ours, theirs, len(classes))
        totals = None
        if self.totals is not None and later.totals is not None:
            # Before a table of all the classes.
            require_few_logits(value_counts.longest_block, len(classes))
            totals = np.zeros((len(self.totals) + len(later.totals), len(classes)))
            totals[: len(self.totals), ours] = self.totals
            totals[len(self.totals) :, theirs] = later.totals
        largest = max(self.largest_weight, later.largest_weight)
        schema = self.schema.merged(later.schema)
        tally = self.tally.merged(later.tally) if self.tally and later.tally else None
        return Metadata(schema, classes, totals, largest, value_counts, self.has_shares, tally)


@dataclass(slots=True)
class EncodingPlan:
    """How every block is to be encoded."""

    classes: Array
    class_factors: Floats | None
    encoding: Encoding | None  # if X is a frame
    is_sparse: bool  # some block is, so all must be
    has_intercept: bool
    is_centred: bool
    has_shares: bool

    @property
    def family(self) -> Family:
        return family_for(len(self.classes), self.has_shares)


def decide(
    metadata: Metadata, is_free: IsFree, class_weight: object, has_intercept: bool, as_given: bool
) -> EncodingPlan:
    encoding = metadata.schema.encoding(is_free, has_intercept, metadata.tally)
    classes, factors = metadata.classes, None
    metadata.value_counts.check(classes)
    if len(classes) == 1:
        raise ValueError(
            f"y has only one class, {classes.tolist()[0]!r}. A fit needs at least two."
        )
    if metadata.totals is not None:
        if metadata.has_shares and metadata.largest_weight == 0:
            raise ValueError("No row has any trials and any weight, which leaves nothing to fit.")
        require_usable(metadata.largest_weight)
        if class_weight is not None:
            factors = class_factors(class_weight, classes, metadata.totals.sum(axis=0))
    is_centred = has_intercept and not as_given
    return EncodingPlan(
        classes,
        factors,
        encoding,
        metadata.schema.is_sparse,
        has_intercept,
        is_centred,
        metadata.has_shares,
    )
