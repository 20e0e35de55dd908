"""The data of many models, checked once and handed out a few models at a time."""

from collections.abc import Container, Iterable
from functools import reduce
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from .._inputs.block import Arguments, Block, Encoded
from .._inputs.containers import is_categorical
from .._inputs.counts import Targets, read_targets
from .._inputs.encoding import free_columns
from .._inputs.features import as_features
from .._inputs.frames import read_features, refuse_dask
from .._inputs.keys import read_keys, split_off_column
from .._inputs.labels import join_classes
from .._inputs.metadata import Metadata, decide
from .._inputs.numbers import as_numbers
from .._inputs.offsets import as_offsets
from .._inputs.preparation import Preparation, Tally
from .._inputs.training_set import TrainingSet
from .._inputs.weights import as_some_weights, class_factors, require_usable
from .._parallel.threads import Threads
from .._problem.design import Design
from .._problem.observations import Observations
from .._problem.storage import Features
from .._typing import Array, Floats, Indices
from .broadcasting import PerModel, PerModelCounts, count_models, naming

ONE_THREAD = Threads(1)


class Piece(NamedTuple):
    """Some models. `core.Batch` takes all of it but the class factors."""

    X: Features
    rows: Indices | None
    bounds: Indices
    labels: Array
    weights: Floats | None
    offsets: Floats | None
    class_factors: Floats | None = None  # models x classes, which `weights` include

    def own(self, values: Any, k: int) -> Any:
        """Model k's part of an array, which may be shared."""
        if values is None or values.shape[0] == self.bounds[1]:
            return values
        return values[self.bounds[k] : self.bounds[k + 1]]

    def encoded(self, k: int) -> Encoded:
        if self.rows is None:
            X = self.own(self.X, k)
        else:
            view = Design(self.X, None, False, ONE_THREAD, self.own(self.rows, k))
            X = view.take_columns(np.arange(view.n_columns)).X
        return Encoded(
            X, *(self.own(each, k) for each in (self.labels, self.weights, self.offsets))
        )

    def dense(self) -> Piece:
        """With a dense copy of the rows that these models use."""
        if isinstance(self.X, np.ndarray):
            return self
        used = None if self.rows is None else np.sort(self.rows)
        view = Design(self.X, None, False, ONE_THREAD, used)
        rows = None if used is None or self.rows is None else used.searchsorted(self.rows)
        return self._replace(X=view.times(np.eye(view.n_columns), view.n_columns), rows=rows)


def as_stack(X: Any) -> Array | None:
    """X as an array with the models on its first axis, if it has three axes."""
    is_nested = isinstance(X, list | tuple) and not hasattr(X, "shape") and X and np.ndim(X[0]) == 2
    if is_nested and any(
        hasattr(each, "columns") or np.shape(each) != np.shape(X[0]) for each in X
    ):
        raise ValueError(
            "A list of frames, or of arrays that differ in shape, is no stack. Join them into one "
            "table, and pass each row's key as groups."
        )
    return as_numbers(X, "X") if is_nested or len(getattr(X, "shape", ())) == 3 else None


class Problems:
    """`whole` has the classes, the encoding and the shape that they share, but no true labels."""

    def __init__(
        self,
        arguments: Arguments,
        groups: Any,
        n_penalties: int,
        *,
        penalised: bool,
        exempt: Container[object],
        class_weight: object,
        fit_intercept: bool,
        preparation: Preparation | None,
        classes: Array | None = None,
    ) -> None:
        """Any `classes` are known already, and need not all occur."""
        refuse_dask(arguments.X, "Fitting many models")
        X, y, sample_weight, offset, trials = arguments.in_memory()
        if isinstance(groups, str):
            X, groups = split_off_column(X, groups)
        stack = as_stack(X)
        self._stack = stack if stack is not None and len(stack) > 1 else None
        if stack is not None and not len(stack):
            raise ValueError(f"X has shape {stack.shape}, and so no model to fit.")
        may_miss = bool(preparation and preparation.fills_missing)
        if may_miss and self._stack is not None:
            raise ValueError("missing='indicator' needs an X that the models share, or groups.")
        features, self.n_rows, schema = read_features(X if stack is None else stack[0], may_miss)
        self.labels: PerModel[Targets] | PerModelCounts = (
            PerModel(y, "y", self.n_rows, lambda y, n_rows: read_targets(y, None, n_rows))
            if trials is None
            else PerModelCounts(y, trials, self.n_rows)
        )
        self.weights = PerModel(sample_weight, "sample_weight", self.n_rows, as_some_weights)
        known = None if classes is None else [Targets(classes, np.arange(len(classes)))]
        is_declared = (
            bool(known) or trials is not None or (self.labels.is_shared and is_categorical(y))
        )
        blocks = (
            Block(features, schema, *part[:2], None, None, is_declared, part.trials)
            for part in known or self.labels.in_parts()
        )
        metadata = reduce(Metadata.merged, (block.metadata(False) for block in blocks))
        if preparation is not None:
            tally = Tally.of(preparation, features, self.mean_weights(), self.n_rows)
            metadata = metadata._replace(tally=tally)
        is_free = free_columns(penalised, exempt)
        self.plan = plan = decide(metadata, is_free, None, fit_intercept, False)
        self.X = Block(features, schema, plan.classes, np.empty(0), None, None).encoded(plan).X
        self.offsets = PerModel(
            offset, "offset", self.n_rows, self._read_offsets, 1 + (plan.family.n_outputs > 1)
        )
        self._class_weight = class_weight
        self._count_models(groups, n_penalties)
        for _ in chain(self.weights.in_parts(), self.offsets.in_parts()):  # before any fit starts
            pass

        design = Design(self.X, None, fit_intercept, ONE_THREAD)
        data = Observations(design, plan.family, self._blank_targets())
        self.whole = TrainingSet(plan.classes, data, None, None, plan.encoding, None)
        self.has_offsets = offset is not None

    def _blank_targets(self) -> Array:
        """Every row is in the first class."""
        like = self.labels.take(range(1)).targets
        targets = np.zeros((self.n_rows, *like.shape[1:]), like.dtype)
        if targets.ndim == 2:  # a row with no share in any class would have no weight
            targets[:, 0] = 1
        return targets

    def _read_offsets(self, offset: Any, n_rows: int) -> Floats | None:
        return None if offset is None else as_offsets(offset, n_rows, self.plan.family.n_outputs)

    def _count_models(self, groups: Any, n_penalties: int) -> None:
        counts = {
            "X": 1 if self._stack is None else len(self._stack),
            "y": self.labels.n_models,
            "sample_weight": self.weights.n_models,
            "offset": self.offsets.n_models,
        }
        self._order: Indices | None = None
        if groups is None:
            self.n_models = count_models(counts | {"C": n_penalties})
            self.keys = np.arange(self.n_models)
            self.sizes = np.broadcast_to(self.n_rows, self.n_models)
            return
        for name in (name for name, count in counts.items() if count > 1):
            raise ValueError(f"With groups, {name} must have no axis of models.")
        self.keys, codes = read_keys(groups, "groups", self.n_rows)
        self.n_models = len(self.keys)
        if n_penalties not in (1, self.n_models):
            raise ValueError(f"C has {n_penalties} values, but there are {self.n_models} groups.")
        # NumPy sorts small integers by radix.
        self._order = codes.astype(np.min_scalar_type(self.n_models)).argsort(kind="stable")
        self.sizes = np.bincount(codes)
        self._starts = np.append(0, self.sizes.cumsum())

    @property
    def has_groups(self) -> bool:
        return self._order is not None

    @property
    def varying(self) -> set[str]:
        """The arguments in which the models differ."""
        are_shared = {
            "X": self._stack is None and not self.has_groups,
            "y": self.labels.is_shared,
            "sample_weight": self.weights.is_shared,
            "offset": self.offsets.is_shared,
            "class_weight": self._class_weight is None,
        }
        return {name for name, is_shared in are_shared.items() if not is_shared}

    def mean_weights(self) -> Floats:
        """Each row's weight times its trials, both averaged over the models."""

        def mean(parts: Iterable[Floats | None], n_models: int) -> Floats:
            tables = (np.ones(self.n_rows) if part is None else part for part in parts)
            total: Floats = reduce(np.add, (t.reshape(-1, self.n_rows).sum(axis=0) for t in tables))
            return total / n_models

        weights = mean(self.weights.in_parts(), self.weights.n_models)
        if isinstance(self.labels, PerModelCounts):
            weights *= mean((part.trials for part in self.labels.in_parts()), self.labels.n_models)
        return weights

    def subject(self, model: int, noun: str = "model") -> str:
        """What a message calls it."""
        if self.has_groups:
            return f"group {self.keys[model : model + 1].tolist()[0]!r}"
        return f"{noun} {model}"

    def piece(self, models: range) -> Piece:
        classes, labels, trials, _ = self.labels.take(models)
        if len(classes) < len(self.plan.classes):
            places = join_classes(self.plan.classes, classes)[2]
            labels = places.astype(np.float32)[labels.astype(np.intp)]
        weights = self.weights.take(models)
        if trials is not None and weights is not None:  # either may be shared
            weights = np.ravel(weights.reshape(-1, self.n_rows) * trials.reshape(-1, self.n_rows))
        X, rows = self.X, None
        arrays = [labels, trials if weights is None else weights, self.offsets.take(models)]
        bounds = self.n_rows * np.arange(len(models) + 1)
        if self._stack is not None:
            X = as_features(self._stack[models.start : models.stop].reshape(bounds[-1], -1))
        if self._order is not None:
            starts = self._starts[models.start : models.stop + 1]
            rows, bounds = self._order[starts[0] : starts[-1]], starts - starts[0]
            arrays = [None if each is None else each[rows] for each in arrays]
        piece = Piece(X, rows, bounds, *arrays)  # type: ignore[arg-type]
        self._check_weights(piece, models)
        return piece if self._class_weight is None else self._with_class_weights(piece, models)

    def _check_weights(self, piece: Piece, models: range) -> None:
        if piece.weights is not None:
            starts = piece.bounds[piece.bounds < len(piece.weights)]
            largest = np.maximum.reduceat(piece.weights, starts)
            if not largest.any() and self.varying.isdisjoint(["X", "y", "sample_weight"]):
                require_usable(0)
            for k in np.flatnonzero((largest > 0) & ~((largest > 1e-100) & (largest < 1e100))):
                with naming(self.subject(models[k])):
                    require_usable(largest[k])

    def _with_class_weights(self, piece: Piece, models: range) -> Piece:
        family, targets, weights = self.plan.family, [], []
        factors = np.zeros((len(models), family.n_classes))
        for k, model in enumerate(models):
            own = piece.own(piece.labels, k), piece.own(piece.weights, k)
            if (totals := family.class_totals(*own)).any():
                with naming(self.subject(model)):
                    factors[k] = class_factors(self._class_weight, self.plan.classes, totals)
            reweighted = family.with_class_factors(*own, factors[k])
            targets.append(reweighted[0])
            weights.append(reweighted[1])
        return piece._replace(
            labels=np.concatenate(targets), weights=np.concatenate(weights), class_factors=factors
        )
