"""Coefficients and their covariance, kept for centred columns to avoid cancellation."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from .._classifier import LinearClassifier
from .._inputs.frames import refuse_dask
from .._inputs.sparse import centred
from .._parallel.threads import Threads
from .._problem.design import Design
from .._problem.storage import Csr, dense_rows
from .._typing import ArrayLike, Floats
from .aliasing import Aliasing

_PIECE = 1 << 20  # values of a sparse X that are made dense at a time


@dataclass(frozen=True)
class Estimate:
    model: LinearClassifier  # reads new rows
    centre: Floats | None
    has_intercept: bool
    coefficients: Floats  # flat, in the solvers' order, with the intercept for uncentred offsets
    covariance: Floats
    booleans: tuple[int, ...] = ()  # the positions of the boolean columns
    undetermined: Floats | None = None  # see `Limit`
    transform: Floats | None = None  # takes the coefficients to those of the table
    aliasing: Aliasing | None = None

    def read_rows(self, X: ArrayLike, offset: ArrayLike | None) -> NewRows:
        """A row with no estimable prediction gets an offset of NaN, which its results inherit."""
        refuse_dask(X, "This method of a summary")
        self.model.decision_function(X, offset=offset)  # for its checks and their messages
        features = self.model._features(X)
        design = Design(features, None, self.has_intercept, Threads(self.model.n_jobs))
        offsets = self.model._offsets(offset, design.n_rows)
        if self.aliasing is not None:
            is_estimable = self.aliasing.is_estimable(features, design.threads)
            offsets = np.where(is_estimable[:, None], 0 if offsets is None else offsets, np.nan)
        return NewRows(design, self.centre, offsets)


@dataclass(frozen=True)
class NewRows:
    uncentred: Design
    centre: Floats | None
    offsets: Floats | None

    def pieces(self) -> Iterator[tuple[slice, Design, Floats | None]]:
        """Runs of rows, with their centred design and their offsets."""
        whole, X = self.uncentred, self.uncentred.X
        if self.centre is None or not self.centre.any():
            yield slice(None), whole, self.offsets
        elif not isinstance(X, Csr):
            yield slice(None), Design(*centred(X, self.centre), True, whole.threads), self.offsets
        else:  # centring makes a sparse matrix dense
            stride = 1 + _PIECE // whole.n_columns
            for start in range(0, whole.n_rows, stride):
                rows = slice(start, min(start + stride, whole.n_rows))
                dense = dense_rows(X, np.arange(rows.start, rows.stop))
                offsets = None if self.offsets is None else self.offsets[rows]
                yield rows, Design(dense, self.centre, True, whole.threads), offsets
