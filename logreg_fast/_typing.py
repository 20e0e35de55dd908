"""Names for the array types that the floors pass to each other."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

import numpy as np

if TYPE_CHECKING:
    from numpy.typing import NDArray

    Array: TypeAlias = NDArray[Any]
    Floats: TypeAlias = NDArray[np.float64]
    Indices: TypeAlias = NDArray[np.int64]
else:  # a plain class is quicker to put in a union, and shorter in `help()`
    Array = Floats = Indices = np.ndarray


class SupportsArray(Protocol):
    """An array, a series or a data frame, of NumPy, pandas, polars, Arrow or Dask."""

    def __array__(self) -> Array: ...


class SparseMatrix(Protocol):
    """A SciPy sparse array or matrix, in any format."""

    def tocsr(self) -> object: ...


# Wider than NumPy's alias, which admits no sparse matrix and no list of dates or enum members.
ArrayLike: TypeAlias = SupportsArray | SparseMatrix | Sequence[Any] | Mapping[str, Any] | float
Report: TypeAlias = Callable[[int, str], None]  # how many more steps are done, and a remark

__all__ = ["Array", "ArrayLike", "Floats", "Indices", "Report"]
