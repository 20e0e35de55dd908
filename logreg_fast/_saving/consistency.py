"""What must hold among the fitted attributes of a saved model."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from .._inputs import settings
from .._inputs.numbers import require_finite
from .._typing import Array


def check_fitted(fitted: Mapping[str, Any]) -> None:
    """Raise ValueError unless the attributes describe one model, or there are none."""
    if not fitted:
        return
    classes = _array(fitted, "classes_", 1)
    try:
        n_distinct = len(set(classes.tolist()))
    except TypeError:
        raise ValueError("classes_ holds a container where a label belongs.") from None
    if n_distinct != len(classes) or n_distinct < 2:
        raise ValueError(f"classes_ must hold two or more distinct labels, not {classes.tolist()}.")

    n_outputs = 1 if len(classes) == 2 else len(classes)
    n_features = settings.count(fitted.get("n_features_in_"), "n_features_in_", least=1)
    shapes = {"coef_": (n_outputs, n_features), "intercept_": (n_outputs,)}
    if "feature_names_in_" in fitted:
        shapes["feature_names_in_"] = (n_features,)
    for name, shape in shapes.items():
        if _array(fitted, name, len(shape)).shape != shape:
            raise ValueError(
                f"{name} has shape {fitted[name].shape}, but {len(classes)} classes and "
                f"{n_features} features call for {shape}."
            )
    for name in "coef_", "intercept_":
        if fitted[name].dtype.kind not in "fiu":
            raise ValueError(f"{name} must hold numbers, not {fitted[name].dtype}.")
        require_finite(fitted[name], name)


def _array(fitted: Mapping[str, Any], name: str, ndim: int) -> Array:
    value = fitted.get(name)
    if not isinstance(value, np.ndarray) or value.ndim != ndim:
        raise ValueError(f"{name} is missing, or is not a {ndim}-dimensional array.")
    return value
