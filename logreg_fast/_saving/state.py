"""The state of an estimator: its attributes and the version of their meaning."""

import os
from collections.abc import Mapping
from typing import Any, Self, cast

import numpy as np

from .._annotations import logreg_fast
from .._estimator import parameter_defaults
from .._inputs.sparse import is_sparse
from .._version import __version__
from .consistency import check_fitted
from .migrations import RETIRED, from_format_1

type FilePath = str | os.PathLike[str]
type Model = (
    logreg_fast.LogisticRegression
    | logreg_fast.LogisticRegressionCV
    | logreg_fast.FirthLogisticRegression
    | logreg_fast.MultiLabelLogisticRegression
    | logreg_fast.ManyModels
)

FORMAT = 2
_FORMAT_KEY = "_logreg_fast_format"
_ESTIMATORS: dict[str, type[Saveable]] = {}  # all that a file can ask for


class Saveable:
    """An estimator made of its constructor's parameters and of attributes that end in "_"."""

    _fits_labels_apart = False

    def __init_subclass__(cls, is_base: bool = False, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if cls.__module__.startswith("logreg_fast.") and not is_base:
            _ESTIMATORS[cls.__name__] = cls

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {_FORMAT_KEY: FORMAT}

    def __setstate__(self, state: dict[str, Any]) -> None:
        attributes = dict(state)
        version = attributes.pop(_FORMAT_KEY, 1)  # a subclass may make its own state, of any age
        _check_format(version)
        if version == 1:
            attributes = from_format_1(attributes, parameter_defaults(type(self)))
        for name, value in attributes.items():
            # pickle's out-of-band buffers can lie anywhere.
            if type(value) is np.ndarray and not value.flags.aligned:
                attributes[name] = value.copy("A")
        vars(self).update({**_defaults(type(self)), **attributes})

    def save(self, path: FilePath) -> None:
        """Write the model as JSON, for `logreg_fast.load`. See docs/saving.md.

        Parameters
        ----------
        path : str or path-like
            A file, which keeps its owner and permissions if it exists, or a pipe or device. A file
            is replaced whole or not at all, unless that would change its owner or its folder is
            read-only: then it is overwritten.

        Raises
        ------
        PermissionError
            If the file is read-only.
        TypeError
            If the model is of a subclass, or has an attribute that JSON cannot hold.
        ValueError
            If the fitted attributes disagree, or `coef_` is sparse.

        Examples
        --------
        >>> from logreg_fast import LogisticRegression, load
        >>> LogisticRegression(C=10).fit([[1], [2], [3], [4]], [0, 1, 0, 1]).save("model.json")
        >>> load("model.json")
        LogisticRegression(C=10)
        """
        from . import files, values  # not at import: they load json, decimal and uuid

        kind = type(self)
        if _ESTIMATORS.get(kind.__name__) is not kind:
            raise TypeError(
                f"{kind.__name__} is a subclass, which a file without code cannot bring back. "
                "Use pickle."
            )
        parameters, fitted = self._to_parts()
        if not isinstance(parameters.get("cv"), int | np.integer | None):  # it may list the rows
            parameters["cv"] = values.NotSaved.instead_of(parameters["cv"])
        document = {
            "format": FORMAT,
            "written_by": f"logreg_fast {__version__}",
            "estimator": kind.__name__,
            "parameters": {name: values.encode_or_omit(v) for name, v in parameters.items()},
            "fitted": {name: values.encode_attribute(name, v) for name, v in fitted.items()},
        }
        values.require_little_padding(document)
        files.write_json(path, document)

    def _to_parts(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """The parameters and the fitted attributes that a file holds."""
        state = self.__getstate__()
        fitted = {name: value for name, value in state.items() if _is_fitted_name(name)}
        if is_sparse(fitted.get("coef_")):
            raise ValueError("coef_ is a sparse matrix. Call densify() before save.")
        check_fitted(fitted, self._fits_labels_apart)
        return {name: state[name] for name in _defaults(type(self))}, fitted

    @classmethod
    def _from_parts(cls, parameters: dict[str, Any], fitted: dict[str, Any], version: int) -> Self:
        unknown = sorted(parameters.keys() - _defaults(cls).keys() - RETIRED.get(version, set()))
        unknown += [name for name in fitted if not _is_fitted_name(name)]
        if unknown:
            raise ValueError(f"{cls.__name__} of logreg_fast {__version__} has no {unknown[0]!r}.")
        check_fitted(fitted, cls._fits_labels_apart)
        model = cls.__new__(cls)
        model.__setstate__(parameters | fitted | {_FORMAT_KEY: version})
        return model


def load(path: FilePath) -> Model:
    """Read an estimator that `save` wrote. No code from the file is run.

    Parameters
    ----------
    path : str or path-like
        A file of the current format or of any earlier one.

    Returns
    -------
    estimator
        Of the class that was saved, with its parameters and fitted attributes.

    Raises
    ------
    ValueError
        If the file is damaged, or of a newer format.

    Examples
    --------
    >>> from logreg_fast import LogisticRegression, load
    >>> LogisticRegression().fit([[1], [2], [3], [4]], [0, 1, 0, 1]).save("model.json")
    >>> load("model.json").predict([[5]])
    array([1])
    """
    from . import files

    try:
        return cast("Model", _restore(files.read_json(path)))
    except (OverflowError, RecursionError, ValueError) as error:
        raise ValueError(f"Cannot load {os.fspath(path)}: {error}") from None


def _restore(document: Any) -> Saveable:
    from .values import decode_attribute, require_little_padding

    if not isinstance(document, dict) or "format" not in document:
        raise ValueError("It is not a model saved by logreg_fast.")
    _check_format(document["format"])
    for key, expected in ("estimator", str), ("parameters", dict), ("fitted", dict):
        if not isinstance(document.get(key), expected):
            raise ValueError(f"Its {key!r} entry is missing or malformed.")
    kind = _ESTIMATORS.get(document["estimator"])
    if kind is None:
        raise ValueError(f"logreg_fast {__version__} has no estimator {document['estimator']!r}.")
    require_little_padding(document)
    parameters, fitted = (
        {name: decode_attribute(name, node) for name, node in document[section].items()}
        for section in ("parameters", "fitted")
    )
    return kind._from_parts(parameters, fitted, document["format"])


def _check_format(version: object) -> None:
    if type(version) is not int or version < 1:
        raise ValueError(f"The format must be a positive whole number, not {version!r}.")
    if version > FORMAT:
        raise ValueError(
            f"The model was saved in format {version}, but logreg_fast {__version__} reads only "
            f"up to format {FORMAT}. Upgrade logreg_fast."
        )


def _is_fitted_name(name: str) -> bool:
    return name.endswith("_") and not name.startswith("__")


def _defaults(kind: type) -> Mapping[str, Any]:
    """The parameters of our nearest class. An older state lacks those that were added since."""
    ours = next((base for base in kind.__mro__ if base in _ESTIMATORS.values()), object)
    return parameter_defaults(ours)
