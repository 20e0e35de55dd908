"""Names for the types in public signatures. Those of arrays are in `_typing`.

Public modules keep their annotations as text, so that `help()` and `inspect.signature` import no
optional library. `typing.get_type_hints` evaluates them.
"""

from collections.abc import Callable, Hashable, Iterable, Mapping
from importlib import import_module
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from ._typing import ArrayLike, Floats, SparseMatrix


class _LazyModule:
    """Stands for a package until an annotation that names it is evaluated."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, attribute: str) -> object:
        if attribute.startswith("_"):  # tools such as doctest probe every global for these
            raise AttributeError(attribute)
        return getattr(import_module(self._name), attribute)


if TYPE_CHECKING:
    import onnx as onnx
    import pandas as pandas
    import sklearn as sklearn
    from sklearn.utils import metadata_routing as metadata_routing

    import logreg_fast as logreg_fast
else:
    logreg_fast = _LazyModule("logreg_fast")
    onnx = _LazyModule("onnx")
    pandas = _LazyModule("pandas")
    sklearn = _LazyModule("sklearn")
    metadata_routing = _LazyModule("sklearn.utils.metadata_routing")


class Splitter(Protocol):
    """One of scikit-learn's cross-validation splitters, or anything with their `split`."""

    def split(self, X: Any, y: Any, /) -> Iterable[tuple[ArrayLike, ArrayLike]]: ...


# The keys of a mapping are invariant, so only `Any` admits both dict[int, ...] and dict[str, ...].
type PenaltyFactor = ArrayLike | Mapping[Any, float]
type Bounds = ArrayLike | Mapping[Any, ArrayLike]
type ClassWeight = Mapping[Any, float] | str

type Names = str | Iterable[str]
type Settings = Mapping[str, Any]  # a value or a list of values, for each of some variables

type SparseRows = SparseMatrix
type Label = Hashable
type CrossValidation = int | Splitter | Iterable[tuple[ArrayLike, ArrayLike]]
type Scorer = Callable[..., float]  # (model, X, y), with any weights and offsets by keyword
type Params = dict[str, Any]
type ListOrTuple = list[Any] | tuple[Any, ...]
type ListOrArray = list[Any] | Floats
type Seed = int | np.random.RandomState | np.random.Generator | None
