"""The penalty on the coefficients. The core has its value, prox and gap, in problem/penalty.pxi."""

from typing import Any

import numpy as np

from .._core import core, tuning
from .._typing import Array, Floats, Indices


class Penalty(core.Penalty):
    """sum_j ridge_j w_j^2 / 2 + lasso_j |w_j|, with lower <= w <= upper. The intercepts are free.

    `table` has a column for each flat coefficient. Its rows are the ridge and, unless the penalty
    is smooth, the lasso and the two bounds.
    """

    def __reduce__(self) -> tuple[Any, ...]:  # a warm start takes it to a Dask worker
        return Penalty, (self.table,)

    @classmethod
    def uniform(cls, ridge: float, design: core.Shape, n_outputs: int, lasso: float = 0) -> Penalty:
        """The same ridge and lasso on every weight."""
        table = np.zeros((4 if lasso else 1, design.n_terms * n_outputs))
        if ridge:
            table[0, : design.n_columns * n_outputs] = ridge
        if lasso:
            table[1, : design.n_columns * n_outputs], table[2], table[3] = lasso, -np.inf, np.inf
        return cls(table)

    @classmethod
    def of(cls, ridge: Floats, lasso: Floats, lower: Floats, upper: Floats) -> Penalty:
        is_smooth = not lasso.any() and np.isinf(lower).all() and np.isinf(upper).all()
        return cls(np.array([ridge] if is_smooth else [ridge, lasso, lower, upper]))

    @property
    def ridge(self) -> Floats:
        ridge: Floats = self.table[0]
        return ridge

    def parts(self) -> Floats:
        """The ridge, the lasso and the two bounds, even if the penalty is smooth."""
        if not self.is_smooth:
            return self.table
        return np.vstack([self.table, np.repeat([[0], [-np.inf], [np.inf]], len(self.ridge), 1)])

    def at(self, C: float) -> Penalty:
        """This penalty over C."""
        return Penalty(np.vstack([self.table[:2] / C, self.table[2:]]))

    def take(self, coordinates: Indices) -> Penalty:
        return Penalty(self.table.take(coordinates, axis=1))

    def with_ridge_where_zero(self, ridge: Floats) -> Penalty:
        return Penalty(np.vstack([np.where(self.is_zero(), ridge, self.ridge), self.table[1:]]))

    def pinned(self) -> Penalty:
        """This penalty, with each coefficient that it acts on held where it costs least."""
        table = self.parts().copy()
        table[2:] = np.where(self.is_zero(), table[2:], np.maximum(table[2], table[3].clip(max=0)))
        return Penalty(table)

    def recession(self) -> Penalty:
        """No penalty, and in place of the bounds their recession cone."""
        return Penalty.of(*np.where(np.isinf(table := self.parts()), table, 0))

    def smallest_C(self, coefficients: Floats, gradient: Floats) -> float:
        """One over lambda max: the C at which a coefficient leaves the optimum of `pinned`.

        A ridge has no such point, so it counts as a weak lasso, as in glmnet (Friedman, Hastie and
        Tibshirani, 2010).
        """
        ridge, lasso = self.parts()[:2]
        strength = np.maximum(lasso, tuning.RIDGE_AS_LASSO * ridge)
        rates = self.rates(coefficients, gradient - ridge * coefficients)
        largest = (rates[strength > 0] / strength[strength > 0]).max(initial=0)
        return float((1 - tuning.LAMBDA_MAX_SLACK) / largest) if largest > 0 else np.inf

    def C_for_gain(
        self, coefficients: Floats, gradient: Floats, gain: float, multiple: float
    ) -> float:
        """The C at which the ridge lets a linear loss with this gradient fall by `gain`.

        With a lasso it is at least that `multiple` of the C at which a coefficient first moves. It
        is infinite if none ever would.
        """
        rates, (ridge, lasso) = self.rates(coefficients, gradient), self.parts()[:2]
        has_ridge, has_lasso = ridge > 0, lasso > 0
        Cs = []
        with np.errstate(divide="ignore", over="ignore"):
            if has_ridge.any():
                Cs.append(gain / np.sum(rates[has_ridge] ** 2 / ridge[has_ridge]))
            if has_lasso.any():
                Cs.append(multiple / np.max(rates[has_lasso] / lasso[has_lasso]))
        return float(max(Cs, default=np.inf))

    def rates(self, coefficients: Floats, gradient: Floats) -> Floats:
        """How fast the loss falls along each coefficient, where the bounds let it move."""
        table = self.parts().copy()
        table[1] = 0
        rates: Floats = np.maximum(Penalty(table).violations(coefficients, gradient), 0)
        return rates

    def is_zero(self) -> Array:
        """Which coefficients cost nothing, however large."""
        is_zero: Array = self.table[:2].sum(axis=0) == 0
        return is_zero

    def within_bounds(self, coefficients: Floats) -> Floats:
        if self.is_smooth:
            return coefficients
        clipped: Floats = np.minimum(np.maximum(coefficients, self.table[2]), self.table[3])
        return clipped

    def subgradient(self, gradient: Floats, coefficients: Floats) -> Floats:
        return gradient if self.is_smooth else gradient + self.table[1] * np.sign(coefficients)

    def smooth_region(self, coefficients: Floats) -> tuple[Floats, Floats]:
        """The limits within which each coefficient meets no breakpoint. At one, they are equal."""
        _, lasso, lower, upper = self.parts()
        lower = np.where((lasso > 0) & (coefficients >= 0), np.maximum(lower, 0), lower)
        upper = np.where((lasso > 0) & (coefficients <= 0), np.minimum(upper, 0), upper)
        is_held = (coefficients <= lower) | (coefficients >= upper)
        return np.where(is_held, coefficients, lower), np.where(is_held, coefficients, upper)
