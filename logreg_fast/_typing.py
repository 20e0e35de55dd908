"""Names for the array types that the floors pass to each other."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

    Array: TypeAlias = NDArray[Any]
    Floats: TypeAlias = NDArray[np.float64]
    Indices: TypeAlias = NDArray[np.int64]
else:  # importing numpy.typing takes longer than importing this package
    Array = Floats = Indices = np.ndarray
    ArrayLike = Any

Report: TypeAlias = Callable[[int, str], None]  # how many more steps are done, and a remark

__all__ = ["Array", "ArrayLike", "Floats", "Indices", "Report"]
