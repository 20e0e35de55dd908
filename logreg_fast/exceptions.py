"""The warnings and errors of this package."""

import sys
import warnings

__all__ = ["ConvergenceWarning", "DataConversionWarning", "NotFittedError", "SeparationWarning"]


class ConvergenceWarning(UserWarning):
    """A fit ended short of the accuracy that was asked for."""


class SeparationWarning(ConvergenceWarning):
    """Some columns separate the classes, so without a penalty no finite optimum exists."""


class DataConversionWarning(UserWarning):
    """An argument had an unexpected shape, and was converted."""


class NotFittedError(ValueError, AttributeError):
    """A model was used before `fit`."""


def warn(category: type[Warning], message: str) -> None:
    """Warn, pointing at the line that called into this package."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").partition(".")[0] == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)
