"""Coefficients with their covariance, kept on centred columns, where no digits cancel."""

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

_PIECE = 1 << 20  # values of a sparse X that are made dense at a time


@dataclass(frozen=True)
class Estimate:
    model: LinearClassifier  # reads new rows
    centre: Floats | None
    has_intercept: bool
    coefficients: Floats  # flat, as the solvers have them, but for offsets that are not centred
    covariance: Floats
    booleans: tuple[int, ...] = ()  # columns
    undetermined: Floats | None = None  # directions, under separation
    transform: Floats | None = None  # takes the coefficients to those of the table

    def read_rows(self, X: ArrayLike, offset: ArrayLike | None) -> "NewRows":
        refuse_dask(X, "This method of a summary")
        self.model.decision_function(X, offset=offset)  # for its checks and their messages
        features = self.model._features(X)
        design = Design(features, None, self.has_intercept, Threads(self.model.n_jobs))
        return NewRows(design, self.centre, self.model._offsets(offset, design.n_rows))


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
        else:  # a centre for every column would fill it
            stride = 1 + _PIECE // whole.n_columns
            for start in range(0, whole.n_rows, stride):
                rows = slice(start, min(start + stride, whole.n_rows))
                dense = dense_rows(X, np.arange(rows.start, rows.stop))
                offsets = None if self.offsets is None else self.offsets[rows]
                yield rows, Design(dense, self.centre, True, whole.threads), offsets
