"""What a result keeps of its fit."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .._caching import cached_property
from .._explanations import as_dense_matrix
from .._inference.estimate import Estimate, NewRows
from .._inference.summary import Summary
from .._parallel.threads import Threads
from .._problem.design import Design
from .._problem.observations import Observations
from .._problem.storage import Features
from .._solvers.information import generic_weights
from .._typing import Array, Floats, Indices
from .matrix import ModelMatrix
from .sample import Sample
from .variables import Variables


class Aliasing(NamedTuple):
    """The columns that were dropped. A row in which one is not what the others made it in the fit,
    as in an empty cell of an interaction, has no estimable prediction."""

    whole: ModelMatrix
    columns: Indices
    null: Floats  # for each, a combination of `whole`'s columns and then 1 that is zero in the fit
    is_involved: Array  # in that combination, for each of `whole`'s columns

    def is_estimable(self, variables: Variables, threads: Threads) -> Array:
        mixture = self.null @ generic_weights(len(self.columns))
        return (
            np.abs(Design(self.whole.of(variables), None, True, threads).times(mixture, 1)) < 1e-5
        )


@dataclass(frozen=True)
class Fit:
    matrix: ModelMatrix
    sample: Sample
    X: Features
    data: Observations  # as the solvers have it, with any fixed effects after the other columns
    coefficients: Floats  # for `data`
    summary: Summary
    notes: list[str]
    centre: Floats | float = 0  # of the columns beside fixed effects
    aliasing: Aliasing | None = None

    @property
    def estimate(self) -> Estimate:
        return self.summary._estimate

    @property
    def dispersion(self) -> float:
        summary = self.summary
        return summary.pearson_chi2 / summary.df_resid if summary.cov == "quasi" else 1

    def rows_of(self, variables: Variables, offsets: Floats | None) -> NewRows:
        """For the estimate. Fixed effects must be among the offsets."""
        is_own = variables is self.sample.variables
        if not is_own and (name := self._column_that_needs_all_rows):
            raise ValueError(
                f"{name} depends on the other rows, so it has no value for new ones. Use center() "
                "or scale(), or make it a column of data."
            )
        X = self.X if is_own else self.matrix.of(variables)
        if self.sample.groups:  # to be centred, as the columns beside the fixed effects were
            X = as_dense_matrix(X) - self.centre
        design = Design(X, None, self.estimate.has_intercept, self.data.threads)
        return NewRows(design, self.estimate.centre, None if offsets is None else offsets[:, None])

    def estimable_offsets(self, variables: Variables, offsets: Floats | None) -> Floats | None:
        """NaN for each row that has no estimable prediction."""
        if self.aliasing is None or variables is self.sample.variables:
            return offsets
        is_estimable = self.aliasing.is_estimable(variables, self.data.threads)[:, 0]
        return np.where(is_estimable, 0 if offsets is None else offsets, np.nan)

    def require(self, what: str, *, two_classes: bool = False, no_groups: bool = False) -> None:
        if two_classes and self.data.family.n_outputs > 1:
            raise ValueError(f"{what} is for a response with two classes.")
        if no_groups and self.sample.groups:
            raise ValueError(
                f"{what} needs the errors of the fixed effects, which are not computed. If they "
                "have few levels, write them before the bar, as C(group)."
            )

    @cached_property
    def _column_that_needs_all_rows(self) -> str | None:
        """formulaic remembers the statistics of its own transforms, but not those of others."""
        if self.matrix.spec is None or not self.matrix.width:
            return None
        rows = np.linspace(0, len(self.sample.rows) - 2, 5).astype(np.int64)
        again = as_dense_matrix(self.matrix.of(self.sample.variables.take(rows)))
        agrees = np.isclose(again, as_dense_matrix(self.X, rows), 1e-9, 1e-12).all(axis=0)
        return None if agrees.all() else self.matrix.names[agrees.argmin()]
