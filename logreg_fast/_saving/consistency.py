"""What must hold among the fitted attributes of a saved model."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from .._inputs import settings
from .._inputs.encoding import Encoding
from .._inputs.levels import is_missing
from .._inputs.numbers import require_finite
from .._inputs.preparation import INFREQUENT
from .._problem.family import family_for
from .._typing import Array

_SEARCH = ("Cs_", "l1_ratios_", "scores_", "_packed_paths_", "_has_intercept_")


def check_fitted(fitted: Mapping[str, Any], fits_labels_apart: bool) -> None:
    """Raise ValueError unless the attributes describe one model, or there are none."""
    if not fitted:
        return
    if ("multilabel_" in fitted) != fits_labels_apart:
        raise ValueError("multilabel_ belongs to a MultiLabelLogisticRegression, and to no other.")
    is_multilabel = settings.flag(fitted.get("multilabel_", False), "multilabel_")
    n_classes = _count_classes(_array(fitted, "classes_", 1), 1 if is_multilabel else 2)
    n_outputs = n_classes if is_multilabel else family_for(n_classes).n_outputs
    n_features = settings.count(fitted.get("n_features_in_"), "n_features_in_", least=1)
    width = _encoded_width(fitted["encoding_"], n_features) if "encoding_" in fitted else n_features
    shapes = {"coef_": (n_outputs, width), "intercept_": (n_outputs,)}
    if "_means_" in fitted or "_weight_" in fitted:  # the second is the weight behind the first
        shapes["_means_"] = (width,)
        _numbers(fitted.get("_means_"), "_means_")
    settings.positive(fitted.get("_weight_", 1.0), "_weight_")
    if "feature_names_in_" in fitted:
        shapes["feature_names_in_"] = (n_features,)
    if "encoding_" in fitted or "coef_names_" in fitted:
        shapes["coef_names_"] = (width,)
    for name, shape in shapes.items():
        check_shape(fitted, name, shape, f"{n_classes} classes and {n_features} features")
    for name in "coef_", "intercept_":
        require_finite(_numbers(fitted[name], name), name)
    if "encoding_" in fitted:
        _check_names(fitted, fitted["encoding_"])
    _check_report(fitted)
    if "_memory_" in fitted:
        _check_memory(fitted["_memory_"], n_outputs, width)
    if any(name in fitted for name in _SEARCH):
        _check_search(fitted, n_outputs, width)


def _count_classes(classes: Array, least: int) -> int:
    labels = classes.tolist()
    try:
        n_distinct = len(set(labels))
    except TypeError:
        raise ValueError("classes_ holds a container where a label belongs.") from None
    if any(is_missing(label) or label in (math.inf, -math.inf) for label in labels):
        raise ValueError("classes_ holds a missing or infinite label.")
    if n_distinct != len(labels) or n_distinct < least:
        raise ValueError(f"classes_ must hold two or more distinct labels, not {labels!r:.80}.")
    return n_distinct


def _check_names(fitted: Mapping[str, Any], encoding: Encoding) -> None:
    # One at a time, since a long column name times many levels could dwarf the file.
    for name, wanted in (
        ("coef_names_", encoding.each_name()),
        ("feature_names_in_", encoding.columns),
    ):
        pairs = zip(fitted.get(name, ()), wanted, strict=False)
        if not all(isinstance(given, str) and given == expected for given, expected in pairs):
            raise ValueError(f"{name} does not match the columns and levels of encoding_.")


def _check_report(fitted: Mapping[str, Any]) -> None:
    """What a fit says of itself. A model whose coefficients were assigned has none of it."""
    for name in "needs_offset_", "converged_":
        settings.flag(fitted.get(name, False), name)
    settings.count(fitted.get("n_maxima_", 0), "n_maxima_", least=0)
    if not isinstance(fitted.get("gap_", 0.0), float | np.floating):
        raise ValueError(f"gap_ must be a float, not {fitted['gap_']!r:.60}.")
    for name in "n_iter_", "cost_history_":
        if name in fitted:
            _numbers(fitted[name], name)


def _check_memory(memory: object, n_outputs: int, width: int) -> None:
    """What `partial_fit` goes on from."""
    match memory:
        case (np.ndarray() as curvature, None | np.ndarray() as centre, float(C), float(value)):
            n_intercepts = (0, 1) if centre is None else (1,)  # only an intercept allows centring
            wholes = [((width + n) * n_outputs,) * 2 for n in n_intercepts]
            shapes = wholes + [(1 + n, width + n, n_outputs) for n in n_intercepts]
            arrays = [curvature, *([] if centre is None else [centre]), np.array([C, value])]
            fits = curvature.shape in shapes and (centre is None or centre.shape == (width,))
            if fits and C > 0 and all(a.dtype.kind == "f" and np.isfinite(a).all() for a in arrays):
                return
    raise ValueError("_memory_ is not a finite summary of the rows of such a model.")


def _check_search(fitted: Mapping[str, Any], n_outputs: int, width: int) -> None:
    """The results of cross-validation. The paths are checked as they are, without unpacking."""
    settings.positive(fitted.get("C_"), "C_", infinity=True)
    settings.positive(fitted.get("l1_ratio_"), "l1_ratio_", zero=True)
    has_intercept = settings.flag(fitted.get("_has_intercept_"), "_has_intercept_")
    grid = tuple(
        len(_numbers(_array(fitted, name, ndim), name))
        for name, ndim in (("scores_", 3), ("l1_ratios_", 1), ("Cs_", 1))
    )
    shapes = {"scores_": grid, "n_iter_": grid}
    if "coefs_paths_" in fitted:  # they have been unpacked
        shapes["coefs_paths_"] = (*grid, n_outputs, width + has_intercept)
    for name, shape in shapes.items():
        check_shape(fitted, name, shape, "the folds, l1_ratios_ and Cs_")
    paths, size = fitted.get("_packed_paths_"), n_outputs * (width + 1)
    if not (isinstance(paths, list) and 0 < len(paths) == math.prod(grid)):
        raise ValueError("_packed_paths_ must list a model for each entry of scores_.")
    for number, packed in enumerate(paths):
        if not _is_packed(packed, size):
            raise ValueError(f"Model {number} of _packed_paths_ is not {size} finite coefficients.")


def _is_packed(packed: object, size: int) -> bool:
    match packed:
        case (None, np.ndarray() as values):
            fits = values.shape == (size,)
        case (np.ndarray(ndim=1) as places, np.ndarray() as values) if places.dtype.kind == "i":
            bounded = np.concatenate([[-1], places, [size]])
            fits = values.shape == places.shape and bool((bounded[:-1] < bounded[1:]).all())
        case _:
            return False
    return fits and values.dtype.kind == "f" and bool(np.isfinite(values).all())


def _encoded_width(encoding: object, n_features: int) -> int:
    if not (
        isinstance(encoding, Encoding)
        and _are_names(encoding.columns)
        and len(encoding.columns) == n_features
        and _lists_names(encoding.levels, encoding.columns)
        and _lists_names(encoding.types, encoding.levels)
        and isinstance(encoding.references, dict)
        and all(level in encoding.levels.get(c, []) for c, level in encoding.references.items())
        and isinstance(encoding.is_named, bool)
        and (encoding.zero_if_unseen == [] or _are_names(encoding.zero_if_unseen))
        and encoding.levels.keys() - encoding.references.keys() >= set(encoding.zero_if_unseen)
        and _prepares_its_columns(encoding)
        and encoding.width
    ):
        raise ValueError(f"encoding_ does not describe {n_features} columns and their levels.")
    return encoding.width


def _prepares_its_columns(encoding: Encoding) -> bool:
    """Whether its fills, flags and pools suit its columns."""
    numbers, fills = set(encoding.columns) - encoding.levels.keys(), encoding.fills
    return (
        all(each == [] or _are_names(each) for each in (encoding.flagged, encoding.booleans))
        and set(encoding.flagged) <= numbers
        and isinstance(encoding.is_frame, bool)
        and _lists_names(encoding.pooled, encoding.levels)
        and all(INFREQUENT in encoding.levels[name] for name in encoding.pooled)
        and isinstance(fills, list)
        and len(fills) in (len(encoding.columns), 0 if not encoding.flagged else -1)
        and all(
            isinstance(fill, float) and math.isfinite(fill)
            if name in numbers
            else fill in encoding.levels[name] + encoding.pooled.get(name, [])
            for name, fill in zip(encoding.columns, fills, strict=False)
        )
    )


def _lists_names(lists: object, columns: Iterable[str]) -> bool:
    """Whether it is a dict with a list of names for some of these columns."""
    if not isinstance(lists, dict):
        return False
    return lists.keys() <= set(columns) and all(map(_are_names, lists.values()))


def _are_names(names: object) -> bool:
    """Whether it is a list of distinct strings."""
    if not isinstance(names, list) or set(map(type, names)) != {str}:
        return False
    return len(set(names)) == len(names)


def check_shape(fitted: Mapping[str, Any], name: str, shape: tuple[int, ...], cause: str) -> None:
    if _array(fitted, name, len(shape)).shape != shape:
        raise ValueError(f"{name} has shape {fitted[name].shape}, but {cause} call for {shape}.")


def _numbers(value: object, name: str) -> Array:
    if not isinstance(value, np.ndarray) or value.dtype.kind not in "fiu":
        held = getattr(value, "dtype", type(value).__name__)
        raise ValueError(f"{name} must hold numbers in an array, not {held}.")
    return value


def _array(fitted: Mapping[str, Any], name: str, ndim: int) -> Array:
    value = fitted.get(name)
    if not isinstance(value, np.ndarray) or value.ndim != ndim:
        raise ValueError(f"{name} is missing, or is not a {ndim}-dimensional array.")
    return value
