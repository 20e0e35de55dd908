"""The data, model matrix and estimates that a `LogitResult` keeps."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._explanations import as_dense_matrix
from .._inference.aliasing import Aliasing
from .._inference.estimate import Estimate, NewRows
from .._inference.summary import Summary
from .._problem.design import Design
from .._problem.observations import Observations
from .._problem.storage import Features
from .._typing import Floats, Indices
from .matrix import ModelMatrix
from .sample import Sample
from .variables import Variables, levels_of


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
    aliasing: Aliasing | None = None  # among the columns of `matrix.with_all_columns()`
    # With fixed effects, each group's part in its rows' `Aliasing.departures`.
    group_departures: Floats | None = None

    @property
    def estimate(self) -> Estimate:
        return self.summary._estimate

    @property
    def dispersion(self) -> float:
        summary = self.summary
        return summary.pearson_chi2 / summary.df_resid if summary.cov == "quasi" else 1

    def rows_of(self, variables: Variables, offsets: Floats | None) -> NewRows:
        """The model matrix of these rows. `offsets` must already include any fixed effects."""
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

    def estimable_offsets(
        self, variables: Variables, offsets: Floats | None, departures: Floats | None
    ) -> Floats | None:
        """The offsets, with NaN for each row that has no estimable prediction."""
        if self.aliasing is None or variables is self.sample.variables:
            return offsets
        X = self.matrix.with_all_columns().of(variables)
        expected = 0 if departures is None else departures
        is_estimable = self.aliasing.is_estimable(X, self.data.threads, expected)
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
        """The first column whose value in a row depends on the other rows, as `x - x.mean()` does.

        formulaic keeps the training statistics of its own transforms, but not those of other code.
        """
        if self.matrix.spec is None or not self.matrix.width:
            return None
        for rows in self._trial_rows():
            again = as_dense_matrix(self.matrix.of(self.sample.variables.take(rows)))
            agrees = np.isclose(again, as_dense_matrix(self.X, rows), 1e-9, 1e-12).all(axis=0)
            if not agrees.all():
                return self.matrix.names[int(agrees.argmin())]
        return None

    def _trial_rows(self) -> Iterator[Indices]:
        """A few scattered rows, and then each extreme of each transformed variable by itself.

        The scattered rows may have the same minimum or median as all the rows. The extremes cannot
        both do so.
        """
        yield np.linspace(0, len(self.sample.rows) - 2, 5).astype(np.int64)
        terms = (part.term for part in self.matrix.parts if not part.is_direct)
        names = {name for term in terms for name in term.transformed_variables}
        numbers = (x for n in names if levels_of(x := self.sample.variables.columns[n]) is None)
        for row in sorted({int(row) for x in numbers for row in (x.argmin(), x.argmax())}):
            yield np.array([row, row])
