"""What must hold among the fitted attributes of a saved model."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from .._inputs import settings
from .._inputs.encoding import Encoding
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
    width = _encoded_width(fitted["encoding_"], n_features) if "encoding_" in fitted else n_features
    settings.flag(fitted.get("needs_offset_", False), "needs_offset_")
    shapes = {"coef_": (n_outputs, width), "intercept_": (n_outputs,)}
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
    if (
        "encoding_" in fitted
        and list(_array(fitted, "coef_names_", 1)) != fitted["encoding_"].names
    ):
        raise ValueError("coef_names_ does not match the columns and levels of encoding_.")


def _encoded_width(encoding: object, n_features: int) -> int:
    if not (
        isinstance(encoding, Encoding)
        and _are_names(encoding.columns)
        and len(encoding.columns) == n_features
        and isinstance(encoding.levels, dict)
        and encoding.levels.keys() <= set(encoding.columns)
        and all(map(_are_names, encoding.levels.values()))
        and isinstance(encoding.references, dict)
        and all(level in encoding.levels.get(c, []) for c, level in encoding.references.items())
    ):
        raise ValueError(f"encoding_ does not describe {n_features} columns and their levels.")
    return encoding.width


def _are_names(names: object) -> bool:
    """Whether it is a list of distinct strings."""
    if not isinstance(names, list) or set(map(type, names)) != {str}:
        return False
    return len(set(names)) == len(names)


def _array(fitted: Mapping[str, Any], name: str, ndim: int) -> Array:
    value = fitted.get(name)
    if not isinstance(value, np.ndarray) or value.ndim != ndim:
        raise ValueError(f"{name} is missing, or is not a {ndim}-dimensional array.")
    return value
