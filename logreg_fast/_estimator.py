"""scikit-learn's estimator protocol, without importing scikit-learn until it is the caller."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import lru_cache, partial
from inspect import signature
from typing import Any, Self, cast

from ._annotations import Params, metadata_routing
from ._help import public_names


def _read_defaults(cls: type) -> Mapping[str, Any]:
    """The arguments of an estimator's constructor."""
    arguments = signature(cls).parameters.values()
    return {each.name: each.default for each in arguments if each.kind != each.VAR_KEYWORD}


# A signature takes as long to read as a small model does to load.
parameter_defaults: Callable[[type], Mapping[str, Any]] = lru_cache(_read_defaults)

_ROUTED_METHODS = (
    *("fit", "partial_fit", "score"),
    *("predict", "predict_proba", "predict_log_proba", "decision_function"),
)


def request_setter(method: str) -> Callable[..., Any]:
    def set_request(self: Estimator, **aliases: bool | str | None) -> Estimator:
        return self._set_request(method, aliases)

    set_request.__name__ = set_request.__qualname__ = f"set_{method}_request"
    set_request.__doc__ = f"""Ask scikit-learn's meta-estimators for arguments of `{method}`.

    Parameters
    ----------
    **aliases : bool, str or None
        For an argument such as `offset`: True to be given it, False to go without, the name under
        which the meta-estimator gets it, or None to make passing it an error.

    Returns
    -------
    self
        The estimator.

    Examples
    --------
    >>> import sklearn
    >>> from logreg_fast import LogisticRegression
    >>> with sklearn.config_context(enable_metadata_routing=True):
    ...     model = LogisticRegression().set_{method}_request(offset=True)
    >>> model.get_metadata_routing().{method}.requests["offset"]
    True
    """
    return set_request


class _UnavailableError(AttributeError, ValueError):
    """To `hasattr`, by which scikit-learn finds what an estimator can do, it is a plain "no"."""


class _Conditional:
    def __init__(self, obstacle: Callable[[Any], str | None], method: Callable[..., Any]) -> None:
        self._obstacle, self._method = obstacle, method

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        if instance is not None and (obstacle := self._obstacle(instance)):
            raise _UnavailableError(f"{self._method.__name__} does not work with {obstacle}.")
        return self._method.__get__(instance, owner)


def unless[Method: Callable[..., Any]](
    obstacle: Callable[[Any], str | None],
) -> Callable[[Method], Method]:
    """Hides a method from the estimators in which `obstacle` finds one."""
    return cast(Any, partial(_Conditional, obstacle))  # type: ignore[no-any-return]


class Estimator:
    """A classifier whose constructor stores each argument under its own name."""

    __dir__ = public_names

    def get_params(self, deep: bool = True) -> Params:
        """Get the constructor's arguments.

        Parameters
        ----------
        deep : bool, default=True
            Ignored, since no parameter is an estimator. scikit-learn passes it.

        Returns
        -------
        dict
            The value of each parameter, by name.

        Examples
        --------
        >>> from logreg_fast import LogisticRegression
        >>> LogisticRegression(C=10).get_params()["C"]
        10
        """
        return {name: getattr(self, name) for name in sorted(parameter_defaults(type(self)))}

    def set_params(self, **params: object) -> Self:
        """Change the constructor's arguments. They are checked by the next `fit`.

        Parameters
        ----------
        **params : object
            The new values, by name.

        Returns
        -------
        self
            The estimator.

        Examples
        --------
        >>> from logreg_fast import LogisticRegression
        >>> LogisticRegression().set_params(C=10)
        LogisticRegression(C=10)
        """
        for name in params.keys() - parameter_defaults(type(self)):
            raise ValueError(
                f"Invalid parameter {name!r} for estimator {self!r}. "
                f"Valid parameters are: {list(self.get_params())}."
            )
        vars(self).update(params)
        return self

    def __repr__(self) -> str:
        defaults = parameter_defaults(type(self))
        shown = {name: repr(value) for name, value in self.get_params().items()}
        changed = (f"{name}={text}" for name, text in shown.items() if text != repr(defaults[name]))
        return f"{type(self).__name__}({', '.join(changed)})"

    def _replace_fit(self, fitted: dict[str, Any]) -> None:
        """Swap in a fit's attributes all at once, so that no interrupt leaves a mixture."""
        kept = {name: value for name, value in vars(self).items() if name[-1] != "_"}
        self.__dict__ = kept | fitted

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, InputTags, Tags, TargetTags

        return Tags(
            estimator_type="classifier",
            target_tags=TargetTags(required=True),
            classifier_tags=ClassifierTags(),
            input_tags=InputTags(sparse=True, allow_nan=vars(self).get("missing") == "indicator"),
        )

    # Without these, a pipeline that routes metadata would silently drop the sample weights.

    def get_metadata_routing(self) -> metadata_routing.MetadataRequest:
        """Tell a scikit-learn meta-estimator which arguments of which methods to pass on.

        Returns
        -------
        sklearn.utils.metadata_routing.MetadataRequest
            The requests of each method. See docs/scikit-learn.md#metadata-routing.

        Examples
        --------
        >>> from logreg_fast import LogisticRegression
        >>> LogisticRegression().get_metadata_routing().predict.requests
        {'offset': None}
        """
        return self._own_requests()

    set_fit_request = request_setter("fit")
    set_score_request = request_setter("score")
    set_predict_request = request_setter("predict")
    set_predict_proba_request = request_setter("predict_proba")
    set_predict_log_proba_request = request_setter("predict_log_proba")
    set_decision_function_request = request_setter("decision_function")

    def _own_requests(self) -> Any:
        """What the user has asked for, and scikit-learn's defaults for the rest."""
        from sklearn.utils.metadata_routing import MetadataRequest, get_routing_for_object

        blank = MetadataRequest(owner=type(self).__name__)
        request = get_routing_for_object(getattr(self, "_metadata_request", blank))
        for method in (name for name in _ROUTED_METHODS if hasattr(type(self), name)):
            of_method = getattr(request, method)
            for name in self._routed_arguments(method):
                of_method.requests.setdefault(name, None)  # `add_request` would record a choice
            # As in scikit-learn, weights are asked for unless the user says otherwise.
            if "sample_weight" in of_method.requests:
                of_method.add_auto_request("sample_weight")
        return request

    def _set_request(self, method: str, aliases: dict[str, bool | str | None]) -> Self:
        from sklearn import get_config

        if not get_config()["enable_metadata_routing"]:
            raise RuntimeError(
                "This method is only available when metadata routing is enabled. "
                "Call sklearn.set_config(enable_metadata_routing=True)."
            )
        for name in aliases.keys() - self._routed_arguments(method):
            raise TypeError(f"{method} has no argument {name!r} to request.")
        request = self._own_requests()
        for name, alias in aliases.items():
            getattr(request, method).add_request(param=name, alias=alias)
        self._metadata_request: Any = request
        return self

    def _routed_arguments(self, method: str) -> set[str]:
        return signature(getattr(type(self), method)).parameters.keys() - {"self", "X", "y"}
