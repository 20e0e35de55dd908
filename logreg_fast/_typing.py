"""Names for the array types that the floors pass to each other."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol

import numpy as np

type Array = np.typing.NDArray[Any]
type Floats = np.typing.NDArray[np.float64]
type Indices = np.typing.NDArray[np.int64]


class SupportsArray(Protocol):
    """An array, a series or a data frame, of NumPy, pandas, polars, Arrow or Dask."""

    def __array__(self) -> Array: ...


class SparseMatrix(Protocol):
    """A SciPy sparse array or matrix, in any format."""

    def tocsr(self) -> object: ...


# Wider than NumPy's alias, which admits no sparse matrix and no list of dates or enum members.
type ArrayLike = SupportsArray | SparseMatrix | Sequence[Any] | Mapping[str, Any] | float
type Report = Callable[[int, str], None]  # how many more steps are done, and a remark

__all__ = ["Array", "ArrayLike", "Floats", "Indices", "Report"]
