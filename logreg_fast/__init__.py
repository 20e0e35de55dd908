"""Logistic regression that reaches the optimum, fast."""

from importlib import import_module
from types import ModuleType

from ._config import show_config
from ._firth import FirthLogisticRegression
from ._inference.summary import MarginalEffects, Summary
from ._logistic import LogisticRegression
from ._logistic_cv import LogisticRegressionCV
from ._path import RegularizationPath, regularization_path
from ._saving.state import load
from ._version import __version__
from .exceptions import (
    ConvergenceWarning,
    DataConversionWarning,
    NotFittedError,
    SeparationWarning,
)
from .functions import (
    compute_cost_function,
    compute_gradient,
    initialize_parameter,
    make_predictions,
    sigmoid,
    train_logistic_regression,
)

__all__ = [
    "ConvergenceWarning",
    "DataConversionWarning",
    "FirthLogisticRegression",
    "LogisticRegression",
    "LogisticRegressionCV",
    "MarginalEffects",
    "NotFittedError",
    "RegularizationPath",
    "SeparationWarning",
    "Summary",
    "__version__",
    "compute_cost_function",
    "compute_gradient",
    "initialize_parameter",
    "load",
    "make_predictions",
    "regularization_path",
    "show_config",
    "sigmoid",
    "train_logistic_regression",
]


def __getattr__(name: str) -> ModuleType:
    if name == "plot":  # on first use, since it imports matplotlib
        return import_module(".plot", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
