"""The columns that a scan tests, read a few at a time from wherever they are."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from .._inputs.frames import is_dask
from .._inputs.numbers import as_numbers
from .._inputs.sparse import as_csr, is_sparse
from .._typing import Floats

_SPARSE_PART = 1 << 24  # stored values of a CSR matrix that are sorted by columns at a time


class Columns:
    """G, or a part of it that is in memory, from its column `first`."""

    def __init__(self, G: Any, first: int = 0) -> None:
        self.first, self.names = first, None
        self._is_frame = hasattr(type(G), "columns")
        if is_dask(G):
            if self._is_frame or np.isnan(G.shape).any():
                raise TypeError("G must be a Dask array whose chunks have known sizes.")
        elif self._is_frame:
            from .._inputs.table import as_narwhals  # not at import, which narwhals would slow

            G = as_narwhals(G)
            self.names = list(map(str, G.columns))
            for name, dtype in G.schema.items():
                if not (dtype.is_numeric() or dtype.is_boolean()):
                    raise ValueError(f"Column {name!r} of G must hold numbers, not {dtype}.")
        elif is_sparse(G):
            if G.format == "csc":
                as_csr(G.T)  # for its checks
            elif as_csr(G) and G.format != "csr":
                G = G.tocsc()
        elif not hasattr(G, "shape"):
            G = as_numbers(G, "G")
        if len(G.shape) != 2 or not all(G.shape):
            raise ValueError(
                f"G must have a row for each sample and a column for each test, but has shape "
                f"{G.shape}."
            )
        self._G, (self.n_rows, self.n_columns) = G, G.shape

    def parts(self) -> Iterator[Columns]:
        """In each, any run of columns is quick to read."""
        G = self._G
        if is_dask(G):
            starts = np.cumsum([0, *G.chunks[1]]).tolist()
            for block, width in enumerate(G.chunks[1]):
                if width:
                    yield Columns(G.blocks[:, block].compute(), starts[block])
        elif is_sparse(G) and G.format == "csr":
            stride = 1 + _SPARSE_PART * self.n_columns // (G.nnz + 1)
            for first in range(0, self.n_columns, stride):
                yield Columns(G[:, first : first + stride].tocsc(), first)
        else:
            yield self

    def read(self, start: int, stop: int) -> Floats:
        """A row of doubles for each of these columns. A masked value becomes NaN."""
        block = self._G[:, start:stop]
        if self._is_frame:
            block = block.to_native()
            if hasattr(block, "convert_dtypes"):  # pandas' NA is no number
                block = block.to_numpy(np.float64, na_value=np.nan)
        elif is_sparse(block):
            block = block.toarray()
        elif isinstance(block, np.ma.MaskedArray):
            block = np.ma.filled(block.astype(np.float64), np.nan)
        where = f"G from column {self.first + start}"
        values = np.ascontiguousarray(as_numbers(block, where).T, np.float64)
        for column, row in np.argwhere(np.isinf(values))[:1] if np.isinf(values).any() else ():
            raise ValueError(
                f"G contains infinity in row {row}, column {self.first + start + column}."
            )
        _refuse_missing_code(values, self.first + start)
        return values


def _refuse_missing_code(values: Floats, first: int) -> None:
    """Genotype files mark a missing call with a negative number, such as -1 or -9.

    Without a 2, a column of -1, 0 and 1 is a valid coding.
    """
    least, most = np.fmin.reduce(values, axis=1), np.fmax.reduce(values, axis=1)
    is_suspect = ((least == -1) & (most == 2)) | ((least <= -3) & (most >= 1) & (most <= 2))
    for column in np.flatnonzero(is_suspect):
        calls, code = values[column], least[column]
        if np.isin(calls[~np.isnan(calls)], [code, 0, 1, 2]).all():
            raise ValueError(
                f"G has {code:g} among genotypes of 0, 1 and 2, in row {np.argmax(calls == code)}, "
                f"column {first + column}. If it marks a missing value, pass "
                f"np.ma.masked_equal(G, {code:g}). If it is a real value, subtract it from G, "
                "which changes no test."
            )
