"""The warnings and errors of this package."""

import sys
import warnings
from functools import cache
from typing import Any, TypeVar

__all__ = ["ConvergenceWarning", "DataConversionWarning", "NotFittedError", "SeparationWarning"]


class ConvergenceWarning(UserWarning):
    """A fit ended short of the accuracy that was asked for."""


class SeparationWarning(ConvergenceWarning):
    """Some columns separate the classes, so without a penalty no finite optimum exists."""


class DataConversionWarning(UserWarning):
    """An argument had an unexpected shape, and was converted."""


class NotFittedError(ValueError, AttributeError):
    """A model was used before `fit`."""


_Kind = TypeVar("_Kind", bound=Exception)


def shared(kind: type[_Kind]) -> type[_Kind]:
    """`kind`, made a subclass of scikit-learn's class of that name too, if that is loaded.

    Filters and handlers written for scikit-learn then catch ours. If it is not loaded, there can be
    none, and importing it would take longer than most fits.
    """
    theirs = sys.modules.get("sklearn.exceptions")
    name = "ConvergenceWarning" if issubclass(kind, ConvergenceWarning) else kind.__name__
    ours: type = kind
    return _joined(ours, getattr(theirs, name)) if hasattr(theirs, name) else kind


@cache
def _joined(ours: type, theirs: type) -> type:
    def reduce(self: Exception) -> tuple[Any, ...]:  # pickle cannot find this class by its name
        return _rebuild, (ours, self.args)

    return type(ours.__name__, (ours, theirs), {"__module__": __name__, "__reduce__": reduce})


def _rebuild(kind: type[_Kind], args: tuple[Any, ...]) -> _Kind:
    return shared(kind)(*args)


def warn(category: type[Warning], message: str) -> None:
    """Warn, pointing at the line that called into this package."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").partition(".")[0] == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, shared(category), stacklevel=level)
