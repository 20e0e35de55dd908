"""SciPy sparse matrices and arrays, checked before anything follows their indices."""

import sys
from typing import Any

import numpy as np

from .._problem.storage import Csr, copy_columns, copy_rows
from .._typing import Array, Floats
from .numbers import as_numbers

_DATA_AXES = {"coo": 1, "csr": 1, "csc": 1, "dia": 2, "bsr": 3}
_FAR = 1e3  # spreads from zero, beyond which a column loses too many digits uncentred


def is_sparse(X: object) -> bool:
    scipy_sparse = sys.modules.get("scipy.sparse")  # if it is not loaded, X is none of its
    return scipy_sparse is not None and bool(scipy_sparse.issparse(X))


def as_csr(X: Any) -> Csr:
    """A CSR matrix of floats is not copied. Others are converted, and stay sparse."""
    if X.format != "csr":
        _check_structure(X)  # SciPy's conversions trust the indices, as our kernels do
        X = X.tocsr()
    _check_structure(X)
    n_stored = int(X.indptr[-1])
    values = as_numbers(X.data[:n_stored], "X") if n_stored else np.zeros(1)
    columns = X.indices[:n_stored] if n_stored else np.zeros(1, np.int32)
    return Csr(
        np.require(values, np.float32 if values.dtype == np.float32 else np.float64, ["C", "A"]),
        np.require(columns, np.int32 if columns.dtype == np.int32 else np.int64, ["C", "A"]),
        np.require(X.indptr, np.int64, ["C", "A"]),
        X.shape,
    )


def _check_structure(X: Any) -> None:
    n_rows, n_columns = X.shape
    if X.format in _DATA_AXES and X.data.ndim != _DATA_AXES[X.format]:
        raise ValueError(f"Sparse X is damaged: its data has shape {X.data.shape}.")
    if X.format == "coo":
        if not X.row.shape == X.col.shape == X.data.shape:
            raise ValueError("Sparse X is damaged: its row, col and data differ in length.")
        _check_indices(X.row, n_rows, "row")
        _check_indices(X.col, n_columns, "column")
    elif X.format == "csr":
        _check_compressed(X, n_rows, "row", n_columns, "column")
    elif X.format == "csc":
        _check_compressed(X, n_columns, "column", n_rows, "row")
    elif X.format == "bsr":
        height, width = X.blocksize
        if not (height and width) or n_rows % height or n_columns % width:
            raise ValueError(f"Sparse X is damaged: {height} x {width} blocks do not tile it.")
        _check_compressed(X, n_rows // height, "block row", n_columns // width, "block column")
    elif X.format == "dia":
        _check_diagonals(X.offsets, len(X.data), max(X.shape))
    elif X.format == "lil":
        if len(X.rows) != n_rows:
            raise ValueError(f"Sparse X is damaged: it lists {len(X.rows)} rows, not {n_rows}.")
        if list(map(len, X.rows)) != list(map(len, X.data)):
            raise ValueError("Sparse X is damaged: its rows and data differ in length.")


def _check_diagonals(offsets: Array, n_diagonals: int, longest_side: int) -> None:
    if offsets.dtype.kind != "i" or offsets.shape != (n_diagonals,):
        raise ValueError(f"Sparse X is damaged: offsets must be {n_diagonals} integers.")
    # A diagonal may lie outside the matrix, but not so far that SciPy's 32-bit sums wrap around.
    reach = max(longest_side, 1 << 30)
    for offset in offsets[(offsets < -reach) | (offsets > reach)]:
        raise ValueError(f"Sparse X is damaged: offset {offset} is far outside it.")


def _check_compressed(X: Any, n_lines: int, line: str, length: int, place: str) -> None:
    starts = X.indptr
    if starts.dtype.kind != "i" or starts.shape != (n_lines + 1,) or starts[0] != 0:
        raise ValueError(f"Sparse X is damaged: indptr must be {n_lines + 1} integers from 0.")
    backwards = np.flatnonzero(starts[1:] < starts[:-1])
    if len(backwards):
        raise ValueError(f"Sparse X is damaged: indptr goes backwards at {line} {backwards[0]}.")
    if starts[-1] > min(len(X.indices), len(X.data)):
        raise ValueError("Sparse X is damaged: indptr points beyond the end of indices or data.")
    _check_indices(X.indices[: starts[-1]], length, place, starts, line)


def _check_indices(
    indices: Array, length: int, place: str, starts: Array | None = None, line: str = ""
) -> None:
    if indices.dtype.kind != "i" or indices.ndim != 1:
        raise ValueError(f"Sparse X is damaged: its {place} indices are not a list of integers.")
    unsigned = indices.view(indices.dtype.str.replace("i", "u"))  # a negative index is then huge
    if len(indices) and unsigned.max() >= min(length, np.iinfo(indices.dtype).max + 1):
        at = int(unsigned.argmax())
        where = "" if starts is None else f" in {line} {np.searchsorted(starts, at, 'right') - 1}"
        raise ValueError(
            f"Sparse X is damaged: {place} index {indices[at]}{where} is outside 0..{length - 1}."
        )


def sparse_copy(X: Array) -> Csr:
    """Of a dense block among sparse ones."""
    from scipy.sparse import csr_array

    return as_csr(csr_array(X))


def centre_of_full_columns(X: Csr, sampled_rows: Array) -> Floats | None:
    """A centre for the columns that lie far from zero, such as timestamps, if there are any.

    Only a column that is stored in nearly every row can be so far out, so X stays sparse.
    """
    _, entries = X.entries_of(sampled_rows)
    columns, counts = np.unique(X.columns[entries], return_counts=True)
    if not (counts >= len(sampled_rows)).any():
        return None
    full = columns[counts >= len(sampled_rows)]
    sample = copy_rows(copy_columns(X, sampled_rows, full), np.arange(len(sampled_rows)))
    sample.sort(axis=0)
    middle = sample[len(sample) // 2]
    spread = sample[-2] - sample[1]
    # A column of ones in the sample may be a common dummy, which is fine as it is.
    is_far = (np.abs(middle) > _FAR * spread) & ((spread > 0) | (np.abs(middle) > 1))
    if not is_far.any():
        return None
    centre = np.zeros(X.shape[1])
    centre[full[is_far]] = middle[is_far]
    return centre


def minus_centre(X: Csr, centre: Floats) -> Csr:
    """X - centre, with one value in every row for each column that moves."""
    moved = np.flatnonzero(centre)
    n_rows = X.shape[0]
    owners, _ = X.entries_of(np.arange(n_rows))
    is_moved = centre[X.columns] != 0
    block = np.zeros((n_rows, len(moved)))
    places = np.searchsorted(moved, X.columns[is_moved])
    np.add.at(block, (owners[is_moved], places), X.values[is_moved])
    block -= centre[moved]
    kept_starts = np.searchsorted(owners[~is_moved], np.arange(n_rows + 1))
    ends = np.repeat(kept_starts[1:], len(moved))
    return Csr(
        np.insert(X.values[~is_moved].astype(np.float64), ends, block.ravel()),
        np.insert(X.columns[~is_moved], ends, np.tile(moved, n_rows)),
        kept_starts + np.arange(n_rows + 1) * len(moved),
        X.shape,
    )
