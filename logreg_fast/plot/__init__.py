"""Plots of fitted models. They need matplotlib: `pip install "logreg_fast[plot]"`.

Each function draws on `ax`, or on a new figure, and returns the axes.
"""

from ._coefficients import odds_ratios, waterfall
from ._predictions import calibration, effect, roc
from ._scans import manhattan, qq
from ._training import coefficient_path, cost_history, cv_curve

__all__ = [
    "calibration",
    "coefficient_path",
    "cost_history",
    "cv_curve",
    "effect",
    "manhattan",
    "odds_ratios",
    "qq",
    "roc",
    "waterfall",
]


def __dir__() -> list[str]:
    return __all__
