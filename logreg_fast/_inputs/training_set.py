"""The arguments of `fit`, joined into the data of a problem."""

from collections.abc import Container
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .._core import core
from .._parallel.threads import Threads
from .._problem.observations import Observations
from .._problem.rows import Rows
from .._typing import Array, ArrayLike, Floats
from .block import Arguments, Block, Centres
from .encoding import Encoding, free_columns
from .features import find_fault
from .frames import Reader, is_dask
from .metadata import EncodingPlan, Metadata, decide
from .moments import deviations, sum_columns, sum_squares
from .preparation import Preparation
from .present_classes import PresentClasses, with_only
from .row_numbers import counting_from


@dataclass(slots=True)
class TrainingSet:
    classes: Array
    data: Rows
    centre: Floats | None  # the solvers' columns are X - centre
    offset_centre: Floats | None  # the solvers' offsets are offset - offset_centre
    encoding: Encoding | None  # if X came from a frame
    class_factors: Floats | None  # the solvers' weights are sample_weight times these
    present: PresentClasses | None = None  # the classes that the solvers see, if not all
    _means: tuple[Rows, Floats, float] | None = None  # as last computed, with their total weight

    @property
    def n_columns(self) -> int:
        """Of X, once encoded."""
        return self.data.design.n_columns

    @property
    def names(self) -> list[str] | None:
        """The name of each column of X."""
        return self.encoding.names if self.encoding else None

    def on_rows(self, data: Rows) -> TrainingSet:
        """The problem on `data`, some or all of its rows, without the classes that they lack."""
        weights = data.class_weights
        if np.count_nonzero(weights) == len(weights):
            return self if data is self.data else replace(self, data=data)
        kept = PresentClasses(np.flatnonzero(weights), len(weights))
        indices = kept.indices if self.present is None else self.present.indices[kept.indices]
        if len(indices) < 2:
            raise ValueError(
                "The rows with positive weight have only one class, "
                f"{self.classes.tolist()[indices[0]]!r}. A fit needs at least two classes."
            )
        return replace(
            self,
            data=data.transformed(with_only, kept),
            offset_centre=None if self.offset_centre is None else kept.restrict(self.offset_centre),
            present=PresentClasses(indices, len(self.classes)),
        )

    def attributes(self) -> dict[str, Any]:
        """The fitted attributes that describe the input."""
        described = {"classes_": self.classes, "n_features_in_": self.n_columns}
        if self.encoding is not None:
            described["encoding_"] = self.encoding
            described["n_features_in_"] = len(self.encoding.columns)
            described["coef_names_"] = np.array(self.names, object)
            if self.encoding.is_named:
                described["feature_names_in_"] = np.array(self.encoding.columns, object)
        if self.data.has_offsets:
            described["needs_offset_"] = True
        return described

    def with_means(self) -> dict[str, Any]:
        """`attributes`, and the means that contributions are measured from."""
        means = self._centred_means()[0]
        return self.attributes() | {
            "_means_": means if self.centre is None else means + self.centre
        }

    def sample_weight(self) -> float:
        """The total, without any class weights."""
        return self._centred_means()[1]

    def standard_deviations(self) -> Floats:
        means, weight = self._centred_means()
        return deviations(self.data.reduce(sum_squares, self._factors(), means), weight)

    def _centred_means(self) -> tuple[Floats, float]:
        if self._means is None or self._means[0] is not self.data:
            sums, weight = self.data.reduce(sum_columns, self._factors())
            self._means = self.data, sums / weight, weight
        return self._means[1:]

    def _factors(self) -> Floats | None:
        if self.class_factors is None or self.present is None:
            return self.class_factors
        return self.class_factors[self.present.indices]

    def explain_not_finite(self, otherwise: str) -> ValueError:
        """The error for a fit that met NaN or infinity."""
        return self.data.reduce(_fault, self.names, combine=_earlier) or ValueError(otherwise)

    def to_model(self, coefficients: Floats) -> tuple[Floats, Floats]:
        """A solver's coefficients as `coef_` and `intercept_`."""
        return self.to_models(coefficients.reshape(self.data.design.n_terms, -1), self.centre)

    def to_models(self, tables: Floats, centre: Floats | None) -> tuple[Floats, Floats]:
        """The same for any number of tables, terms x outputs, of columns with this `centre`."""
        coef, intercept = core.split_tables(tables, self.data.design.has_intercept, centre)
        if self.offset_centre is not None:
            intercept -= self.offset_centre
        self.data.family.sum_to_zero(intercept)
        if self.present is None:
            return coef, intercept
        slopes = self.present.expand_slopes(coef.swapaxes(-1, -2)).swapaxes(-1, -2)
        return slopes.copy(), self.present.expand_logits(intercept)

    def from_model(self, coef: Floats, intercept: Floats) -> Floats:
        """The inverse of `to_model`."""
        if self.present is not None:
            coef, intercept = self.present.restrict(coef.T).T, self.present.restrict(intercept)
        if self.centre is not None:
            intercept = intercept + (coef * self.centre).sum(axis=1)
        if self.offset_centre is not None:
            intercept = intercept + self.offset_centre
        table = np.vstack([coef.T, intercept], dtype=np.float64)
        return table[: self.data.design.n_terms].ravel()


def read_training_set(
    X: ArrayLike,
    y: ArrayLike,
    sample_weight: ArrayLike | None,
    *,
    offset: ArrayLike | None = None,
    trials: ArrayLike | None = None,
    penalised: bool,
    exempt: Container[object] = (),
    class_weight: object = None,
    fit_intercept: bool,
    as_given: bool = False,
    threads: Threads,
    reader: Reader | Preparation | None = None,
) -> TrainingSet:
    """Unless `as_given`, the problem is restated in ways that keep its optimum but not its path.

    Unless `penalised`, one level of each categorical column is its reference. So it is in the
    columns whose names or positions are `exempt` from the penalty. With a fitted model's
    `reader`, no encoding is learned; a `Preparation` says how to learn one.
    """
    arguments = Arguments(X, y, sample_weight, offset, trials)
    has_class_weights, is_free = class_weight is not None, free_columns(penalised, exempt)

    def plan_from(metadata: Metadata) -> EncodingPlan:
        return decide(metadata, is_free, class_weight, fit_intercept, as_given)

    data: Rows
    if is_dask(X):
        from .gathering import read_partitioned

        plan, centres, data = read_partitioned(arguments, reader, has_class_weights, plan_from)
    else:
        block = Block.read(arguments.in_memory(), reader)
        plan = plan_from(block.metadata(has_class_weights))
        encoded = block.encoded(plan)
        centres = encoded.centres() if plan.is_centred else Centres()
        data = encoded.observations(plan, centres, threads)
    encoding = reader.encoding if isinstance(reader, Reader) else plan.encoding
    training = TrainingSet(
        plan.classes, data, centres.columns, centres.offsets, encoding, plan.class_factors
    )
    is_unweighted = sample_weight is None and trials is None and not has_class_weights
    return training if is_unweighted else training.on_rows(data)


def _fault(data: Observations, names: list[str] | None) -> ValueError | None:
    with counting_from(data.first_row):
        return find_fault(data.design.X, names)


def _earlier(first: ValueError | None, second: ValueError | None) -> ValueError | None:
    return first or second
