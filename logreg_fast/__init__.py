"""Logistic regression that reaches the optimum, fast.

Import every name from `logreg_fast`, and the plots from `logreg_fast.plot`. For more examples,
see docs/guide.md.

In the shapes of arrays, X has n_samples rows and n_features columns. n_columns is the number of
columns once a data frame's categories are encoded, and equals n_features for any other X.
n_outputs is 1 for two classes, and n_classes for more.

Invalid data and settings raise `ValueError`. A lazy frame, or a Dask collection where X must be in
memory, raises `TypeError`.

The environment variable `LOGREG_FAST_KERNELS` picks the kernel variant; see
docs/platforms.md#kernel-variants. `OMP_NUM_THREADS` and its BLAS equivalents limit the threads; see
docs/embedding.md#limiting-threads.

Examples
--------
>>> from logreg_fast import LogisticRegression
>>> model = LogisticRegression().fit([[1], [2], [3], [4]], ["no", "no", "yes", "yes"])
>>> model.predict([[0], [5]]).tolist()
['no', 'yes']
"""

from importlib import import_module
from types import ModuleType

from ._config import show_config
from ._firth import FirthLogisticRegression
from ._formulas.logit import logit
from ._formulas.result import LogitResult
from ._formulas.table import Table
from ._inference.intervals import ProbabilityInterval
from ._inference.summary import MarginalEffects, Summary
from ._logistic import LogisticRegression
from ._logistic_cv import LogisticRegressionCV
from ._many.fit import fit_many
from ._many.models import ManyModels
from ._many.multilabel import MultiLabelLogisticRegression
from ._many.scan import ScanResult, scan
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
    "LogitResult",
    "ManyModels",
    "MarginalEffects",
    "MultiLabelLogisticRegression",
    "NotFittedError",
    "ProbabilityInterval",
    "RegularizationPath",
    "ScanResult",
    "SeparationWarning",
    "Summary",
    "Table",
    "__version__",
    "compute_cost_function",
    "compute_gradient",
    "fit_many",
    "initialize_parameter",
    "load",
    "logit",
    "make_predictions",
    "regularization_path",
    "scan",
    "show_config",
    "sigmoid",
    "train_logistic_regression",
]


def __dir__() -> list[str]:
    from importlib.util import find_spec

    # `help()` reads every name listed, and `plot` cannot be read without matplotlib.
    return [*__all__, "plot"] if find_spec("matplotlib") else __all__


def __getattr__(name: str) -> ModuleType:
    if name == "plot":  # on first use, since it imports matplotlib
        return import_module(".plot", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
