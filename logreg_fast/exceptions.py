"""The warnings and errors of this package."""

import sys
import warnings
from functools import cache
from typing import Any

__all__ = ["ConvergenceWarning", "DataConversionWarning", "NotFittedError", "SeparationWarning"]


def __dir__() -> list[str]:
    return __all__


class ConvergenceWarning(UserWarning):
    """A fit did not converge to `tol`, or the cost of gradient descent rose.

    Examples
    --------
    >>> import warnings
    >>> from logreg_fast import ConvergenceWarning, LogisticRegression
    >>> with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
    ...     LogisticRegression(max_iter=0).fit([[1], [2], [3], [4]], [0, 1, 0, 1]).converged_
    False
    """


class SeparationWarning(ConvergenceWarning):
    """Some columns separate the classes, so an unpenalised fit has no finite optimum.

    Examples
    --------
    >>> import warnings
    >>> from logreg_fast import LogisticRegression, SeparationWarning
    >>> with warnings.catch_warnings(record=True, action="always") as caught:
    ...     model = LogisticRegression(C=float("inf")).fit([[1], [2], [3], [4]], [0, 0, 1, 1])
    >>> issubclass(caught[0].category, SeparationWarning)
    True
    """


class DataConversionWarning(UserWarning):
    """`y` was a column vector, and was flattened to one dimension.

    Examples
    --------
    >>> import warnings
    >>> from logreg_fast import DataConversionWarning, LogisticRegression
    >>> with warnings.catch_warnings(action="ignore", category=DataConversionWarning):
    ...     LogisticRegression().fit([[1], [2]], [[0], [1]]).classes_
    array([0, 1])
    """


class NotFittedError(ValueError, AttributeError):
    """A model is used before `fit`.

    Examples
    --------
    >>> from logreg_fast import LogisticRegression, NotFittedError
    >>> try:
    ...     LogisticRegression().predict([[1]])
    ... except NotFittedError as error:
    ...     print(error)
    This LogisticRegression is not fitted yet. Call fit first.
    """


def shared[Kind: Exception](kind: type[Kind]) -> type[Kind]:
    """`kind`, made a subclass of scikit-learn's class of that name too, if that is loaded.

    Filters and handlers written for scikit-learn then catch ours. If scikit-learn is not loaded, no
    such filter can exist, and importing it would take longer than most fits.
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


def _rebuild[Kind: Exception](kind: type[Kind], args: tuple[Any, ...]) -> Kind:
    return shared(kind)(*args)


def warn(category: type[Warning], message: str) -> None:
    """Warn, pointing at the line that called into this package."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").partition(".")[0] == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, shared(category), stacklevel=level)
