"""The Hessian of the earlier rows' loss, whole or as a diagonal. Vectors are flat coefficients."""

from typing import NamedTuple

import numpy as np

from .._core import tuning
from .._problem.design import Design
from .._problem.rows import Hessian
from .._problem.squares import symmetric
from .._typing import Array, Floats, Indices

_LARGEST = float(np.finfo(np.float32).max)


class Whole(NamedTuple):
    values: Floats
    n_outputs: int

    def packed(self) -> Array:
        return self.values

    def times(self, vector: Floats) -> Floats:
        product: Floats = np.einsum("ij,j->i", self.values, vector)
        return product

    def matrix(self) -> Floats:
        return self.values

    def variance_sums(self, squared: bool) -> Floats:
        if squared:
            return self.values.diagonal()
        with_intercepts = self.values[:, -self.n_outputs :].reshape(-1, *[self.n_outputs] * 2)
        return with_intercepts.diagonal(0, 1, 2).ravel()

    def intercept_block(self) -> Floats:
        return self.values[-self.n_outputs :, -self.n_outputs :]

    def scaled(self, factor: float) -> Whole:
        return self._replace(values=factor * self.values)

    def recentred(self, shifts: Floats) -> Whole:
        """For terms that have had `shifts` subtracted, which is 0 for the intercept."""
        values = self.values
        for _ in "rows", "columns":
            table = values.reshape(len(shifts), self.n_outputs, -1)
            values = (table - shifts[:, None, None] * table[-1]).reshape(values.shape).T
        return self._replace(values=symmetric(np.ascontiguousarray(values)))

    def spread(self, terms: Indices, n_terms: int, has_intercept: bool) -> Curvature:
        """With its terms at these places among more, which have no curvature."""
        if n_terms * self.n_outputs > tuning.MOST_WHOLE_SUMMARY:
            sums = self.variance_sums(True), self.variance_sums(False)
            return Diagonal.of(*sums, self.n_outputs, has_intercept).spread(terms, n_terms, True)
        at = np.add.outer(terms * self.n_outputs, np.arange(self.n_outputs)).ravel()
        values = np.zeros([n_terms * self.n_outputs] * 2)
        values[np.ix_(at, at)] = self.values
        return self._replace(values=values)

    def plus(self, hessian: Hessian | Diagonal) -> Whole:
        return self._replace(values=self.values + symmetric(hessian.matrix()))


class Diagonal(NamedTuple):
    """Diagonal for columns that are centred on their curvature-weighted means.

    So it has the true diagonal, and each output's true entries with its intercept. A softmax loss
    does not notice a shift of all its outputs, so that is taken out first. Both arrays are tables
    of terms x outputs.
    """

    variances: Floats  # sum_i h_i (x_ij - mean_j)^2, and for an intercept sum_i h_i
    means: Floats | None  # zero for the intercept; None without one

    @classmethod
    def of(cls, squares: Floats, sums: Floats, n_outputs: int, has_intercept: bool) -> Diagonal:
        """From a Hessian's `variance_sums`."""
        squares, sums = squares.reshape(-1, n_outputs), sums.reshape(-1, n_outputs)
        if not has_intercept:
            return cls(squares, None)
        means = sums / np.maximum(sums[-1], 1e-300)
        means[-1] = 0
        return cls(np.maximum(squares - means * sums, 0), means)

    def packed(self) -> Array:
        """In single precision, since it is rough anyway. Roots have the range of the columns."""
        tables = [np.sqrt(self.variances), *([] if self.means is None else [self.means])]
        packed: Array = np.clip(tables, -_LARGEST, _LARGEST).astype(np.float32)
        return packed

    def times(self, vectors: Floats) -> Floats:
        """Of one vector, or of each row of a matrix."""
        tables = _without_shifts(vectors.reshape(-1, *self.variances.shape))
        product = self.variances * tables
        if self.means is not None:
            product[:, -1] += self.variances[-1] * np.einsum("jk,mjk->mk", self.means, tables)
            product += self.means * product[:, -1:]
        return _without_shifts(product).reshape(vectors.shape)

    def matrix(self) -> Floats:
        return self.times(np.eye(self.variances.size))

    def variance_sums(self, squared: bool) -> Floats:
        means, totals = 0 if self.means is None else self.means, self.variances[-1]
        if squared:
            return np.ravel(self.variances + totals * means * means)
        sums: Floats = totals * means + 0 * self.variances
        sums[-1] = totals
        return sums.ravel()

    def intercept_block(self) -> Floats:
        return Diagonal(self.variances[-1:], None).matrix()

    def scaled(self, factor: float) -> Diagonal:
        return self._replace(variances=factor * self.variances)

    def recentred(self, shifts: Floats) -> Diagonal:
        assert self.means is not None
        return self._replace(means=self.means - shifts[:, None])

    def spread(self, terms: Indices, n_terms: int, _: bool) -> Diagonal:
        tables = np.zeros((2, n_terms, self.variances.shape[1]))
        tables[0, terms], tables[1, terms] = self.variances, 0 if self.means is None else self.means
        return Diagonal(tables[0], None if self.means is None else tables[1])

    def plus(self, hessian: Hessian | Diagonal) -> Diagonal:
        squares = self.variance_sums(True) + hessian.variance_sums(True)
        has_intercept, sums = self.means is not None, squares
        if has_intercept:
            sums = self.variance_sums(False) + hessian.variance_sums(False)
        return Diagonal.of(squares, sums, self.variances.shape[1], has_intercept)


type Curvature = Whole | Diagonal


def as_whole_if_small(curvature: Curvature, design: Design) -> Curvature:
    """Dense columns, such as embeddings and pixels, correlate most, so they get more room."""
    if isinstance(curvature, Whole):
        return curvature
    room = tuning.MOST_WHOLE_SUMMARY * (4 if isinstance(design.X, np.ndarray) else 1)
    if curvature.variances.size > room:
        return curvature
    return Whole(curvature.matrix(), curvature.variances.shape[1])


def unpacked(packed: Array, n_outputs: int) -> Curvature:
    if packed.ndim == 2:
        return Whole(np.ascontiguousarray(packed, np.float64), n_outputs)
    roots, *means = packed.astype(np.float64)
    return Diagonal(np.square(roots), means[0] if means else None)


def _without_shifts(tables: Floats) -> Floats:
    """Scaled so that doing it on both sides keeps a uniform diagonal as it is."""
    n_outputs = tables.shape[-1]
    if n_outputs == 1:
        return tables
    centred: Floats = tables - tables.mean(axis=-1, keepdims=True)
    centred *= np.sqrt(n_outputs / (n_outputs - 1))
    return centred
