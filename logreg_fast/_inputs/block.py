"""One block of rows, from the arguments of `fit` to `Observations`. Data in memory is one block."""

import sys
from typing import NamedTuple, Self

import numpy as np

from .._parallel.threads import Threads
from .._problem.design import Design
from .._problem.family import family_for
from .._problem.observations import Observations
from .._problem.storage import Features
from .._typing import Array, ArrayLike, Floats
from .columns import Column, Factor
from .containers import is_categorical
from .counts import Targets, read_targets
from .features import centre_of
from .frames import Reader, Schema, is_dask, read_features, require_same_index
from .labels import join_classes
from .metadata import EncodingPlan, Metadata, ValueCounts
from .offsets import as_offsets
from .preparation import Preparation, Tally
from .sparse import centred, sparse_copy
from .typos import FEW_LEVELS, FirstRows, first_rows
from .weights import as_some_weights


class Arguments(NamedTuple):
    X: ArrayLike
    y: ArrayLike | None
    sample_weight: ArrayLike | None
    offset: ArrayLike | None
    trials: ArrayLike | None = None

    def in_memory(self) -> Arguments:
        """X is there already. A Dask collection beside it must not leave its order to chance."""
        if "dask" not in sys.modules or not any(map(is_dask, self)):
            return self
        from .partitions import computed

        return computed(self)


class Centres(NamedTuple):
    """What the solvers' columns and offsets have had subtracted."""

    columns: Floats | None = None
    offsets: Floats | None = None


class Encoded(NamedTuple):
    """A block as the plan has it, but not yet centred."""

    X: Features
    labels: Array
    weights: Floats | None
    offsets: Floats | None
    trials: Floats | None = None

    def centres(self) -> Centres:
        of_offsets = None if self.offsets is None else centre_of(self.offsets, self.weights)
        return Centres(centre_of(self.X, self.weights), of_offsets)

    def observations(self, plan: EncodingPlan, centres: Centres, threads: Threads) -> Observations:
        (X, centre), offsets = centred(self.X, centres.columns), self.offsets
        if offsets is not None and centres.offsets is not None:
            offsets = offsets - centres.offsets
        design = Design(X, centre, plan.has_intercept, threads)
        data = Observations(design, plan.family, self.labels, self.weights, offsets)
        if self.trials is not None:
            data.trials = self.trials
        return data


class Block(NamedTuple):
    """Rows that have passed every check that needs no others."""

    X: Features | dict[str, Column]
    schema: Schema
    classes: Array  # those that occur here
    labels: Array
    weights: Floats | None
    offset: ArrayLike | None
    is_declared: bool = False  # y has a categorical type
    trials: Floats | None = None  # if given, `labels` has shares, and `weights` include them
    preparation: Preparation | None = None

    @classmethod
    def read(cls, arguments: Arguments, reader: Reader | Preparation | None) -> Self:
        """With a fitted model's reader, X is encoded as it was then."""
        preparation = reader if isinstance(reader, Preparation) else None
        X, y, sample_weight, offset, trials = arguments
        if isinstance(reader, Reader):  # only a summary reads its rows with a fitted model's reader
            require_same_index(X, y=y, sample_weight=sample_weight, offset=offset, trials=trials)
            X = reader.features(X)
        features, n_rows, schema = read_features(X, bool(preparation and preparation.fills_missing))
        classes, labels, counts, _ = read_targets(y, trials, n_rows)
        weights = as_some_weights(sample_weight, n_rows)
        if counts is not None:
            weights = counts if weights is None else weights * counts
        is_declared = counts is not None or is_categorical(y)
        return cls(
            features, schema, classes, labels, weights, offset, is_declared, counts, preparation
        )

    def as_targets(self) -> Targets:
        return Targets(self.classes, self.labels, self.trials)

    def metadata(self, has_class_weights: bool) -> Metadata:
        totals, largest = None, 1.0 if self.weights is None else self.weights.max()
        has_shares, n_classes = self.trials is not None, len(self.classes)
        if has_class_weights or self.weights is not None:
            family = family_for(max(n_classes, 2), has_shares)
            totals = family.class_totals(self.labels, self.weights)[None, :n_classes]
        counts, tally = self._value_counts(), None
        if self.preparation is not None:
            tally = Tally.of(self.preparation, self.X, self.weights, len(self.labels))
        return Metadata(self.schema, self.classes, totals, largest, counts, has_shares, tally)

    def encoded(self, plan: EncodingPlan) -> Encoded:
        X, labels, weights, offsets = self.X, self.labels, self.weights, None
        if isinstance(X, dict):
            assert plan.encoding is not None
            X = plan.encoding.apply(X)
        elif plan.encoding is not None:
            X = plan.encoding.apply_to_matrix(X)
        if plan.is_sparse and isinstance(X, np.ndarray):
            X = sparse_copy(X)
        n_classes = len(plan.classes)
        if len(self.classes) < n_classes:
            *_, places = join_classes(plan.classes, self.classes)
            labels = plan.family.targets_of(places)[labels.astype(np.intp)]
        if plan.class_factors is not None:
            labels, weights = plan.family.with_class_factors(labels, weights, plan.class_factors)
        if self.offset is not None:
            offsets = as_offsets(self.offset, len(labels), plan.family.n_outputs)
        return Encoded(X, labels, weights, offsets, self.trials)

    def _value_counts(self) -> ValueCounts:
        counts, labels = None, {}
        if not self.is_declared:
            if len(self.classes) > 2:
                counts = np.bincount(self.labels.astype(np.intp))
            if isinstance(self.classes[0], (str, bytes)):
                labels = first_rows(self.classes.tolist(), self.labels)
        levels: dict[str, FirstRows] = {}
        for name, column in self.X.items() if isinstance(self.X, dict) else ():
            if isinstance(column, Factor) and column.is_text and len(column.levels) <= FEW_LEVELS:
                # A code of -1 gets a text of its own, which is no level.
                texts = [*column.levels, *([None] if column.codes.min() < 0 else [])]
                levels[name] = first_rows(
                    texts, column.codes % len(texts) if None in texts else column.codes
                )
                levels[name].pop(None, None)
        return ValueCounts(len(self.labels), len(self.labels), counts, labels, levels)
