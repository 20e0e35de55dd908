"""The result of `fit_many`."""

from __future__ import annotations

import operator
from collections.abc import Iterator, Mapping
from copy import deepcopy
from functools import cached_property
from itertools import pairwise
from numbers import Integral
from typing import Any, Self

import numpy as np

from .._annotations import Label, pandas
from .._help import inherit_descriptions, public_names
from .._inputs import settings
from .._inputs.features import as_features, explain_not_finite
from .._inputs.frames import refuse_dask
from .._inputs.keys import index_of_keys, read_keys, split_off_column
from .._inputs.labels import exact
from .._inputs.numbers import require, require_finite
from .._logistic import LogisticRegression
from .._problem.family import family_with_outputs
from .._problem.objective import NotFiniteError
from .._problem.prediction import predict
from .._problem.storage import Features
from .._saving.consistency import check_shape
from .._saving.state import Saveable
from .._typing import Array, ArrayLike, Floats, Indices
from .broadcasting import PerModel, count_models, naming
from .fitting import CONVERGED, STATUSES, Solutions
from .problems import Problems, as_stack

_ARRAYS = ("keys", "Cs", "coefs", "intercepts", "gaps", "n_iters", "status")
_ERRORS = ("std_errs", "intercept_std_errs")


@inherit_descriptions()
class ManyModels(Saveable):
    """What `fit_many` found. It is a sequence of fitted `LogisticRegression` models.

    A whole number in `models[i]` is a position, and anything else is a key. Use `model_for` when
    the keys are whole numbers themselves.

    Attributes
    ----------
    keys : ndarray of shape (n_models,)
        The sorted keys of the groups or, without groups, the positions.
    Cs : ndarray of shape (n_models,)
        Each model's `C`.
    coefs : ndarray of shape (n_models, n_outputs, n_columns)
        Each model's `coef_`.
    intercepts : ndarray of shape (n_models, n_outputs)
        Each model's `intercept_`.
    std_errs : ndarray of shape (n_models, n_outputs, n_columns) or None
        The model-based standard errors of `coefs`. They are None with a penalty, bounds, class
        weights, fractional weights or over 5,000 coefficients. They are NaN for constant or
        collinear columns, and for a model that did not converge or lacks a class.
    intercept_std_errs : ndarray of shape (n_models, n_outputs) or None
        The same for `intercepts`.
    status : ndarray of shape (n_models,)
        "converged", "not converged", "separated", "one class" or "no weight".
    converged : ndarray of shape (n_models,)
    gaps : ndarray of shape (n_models,)
        Each model's `gap_`: an upper bound on the relative gap to its optimum.
    n_iters : ndarray of shape (n_models,)
        The iterations taken.
    classes : ndarray of shape (n_classes,)
    names : list of str

    Examples
    --------
    >>> from logreg_fast import fit_many
    >>> models = fit_many([[1], [2], [3], [4]], [0, 1, 0, 1], C=[1, 10])
    >>> models[1].coef_.round(2)
    array([[0.82]])
    """

    keys: Array
    Cs: Floats
    coefs: Floats
    intercepts: Floats
    std_errs: Floats | None
    intercept_std_errs: Floats | None
    status: Array
    gaps: Floats
    n_iters: Indices
    _shared: LogisticRegression  # has the options and describes the input, with zero coefficients
    _has_groups: bool

    __dir__ = public_names

    @classmethod
    def _of(
        cls, template: LogisticRegression, problems: Problems, Cs: Floats, found: Solutions
    ) -> Self:
        self = cls()
        self.keys, self.Cs, self.status = problems.keys, Cs.copy(), found.status
        self.coefs, self.intercepts = found.coefs, found.intercepts
        self.gaps, self.n_iters = found.gaps, found.n_iters
        self.std_errs = None if found.errors is None else found.errors[:, :, :-1]
        self.intercept_std_errs = None if found.errors is None else found.errors[:, :, -1]
        blank = {"coef_": np.zeros_like(self.coefs[0]), "intercept_": 0 * self.intercepts[0]}
        offsets = {"needs_offset_": True} if problems.has_offsets else {}
        template._replace_fit(blank | problems.whole.attributes() | offsets)
        self._shared, self._has_groups = template, problems.has_groups
        return self

    @property
    def converged(self) -> Array:
        """Whether each model met `tol`.

        Returns
        -------
        ndarray of shape (n_models,)

        Examples
        --------
        >>> from logreg_fast import fit_many
        >>> fit_many([[1], [2], [3], [4]], [0, 1, 0, 1], C=[1, 10]).converged
        array([ True,  True])
        """
        converged: Array = self.status == CONVERGED
        return converged

    @property
    def classes(self) -> Array:
        """The labels, sorted.

        Returns
        -------
        ndarray of shape (n_classes,)

        Examples
        --------
        >>> from logreg_fast import fit_many
        >>> fit_many([[1], [2], [3], [4]], [0, 1, 0, 1], C=[1, 10]).classes
        array([0, 1])
        """
        return self._shared.classes_

    @property
    def names(self) -> list[str]:
        """The name of each column of `coefs`.

        Returns
        -------
        list of str

        Examples
        --------
        >>> from logreg_fast import fit_many
        >>> fit_many([[1], [2], [3], [4]], [0, 1, 0, 1], C=[1, 10]).names
        ['x0']
        """
        encoding = self._shared.encoding_
        return encoding.names if encoding else [f"x{j}" for j in range(self.coefs.shape[2])]

    def __len__(self) -> int:
        return len(self.keys)

    def __iter__(self) -> Iterator[LogisticRegression]:
        return map(self._model_at, range(len(self)))

    def __reversed__(self) -> Iterator[LogisticRegression]:
        return map(self._model_at, reversed(range(len(self))))

    def __contains__(self, key: object) -> bool:
        return exact(key) in self._positions

    def __getitem__(self, index: Any) -> LogisticRegression:
        if isinstance(index, slice | list | np.ndarray):
            raise TypeError("Index one model at a time, or index coefs and the other arrays.")
        if not isinstance(index, Integral):
            return self.model_for(index)
        if not -len(self) <= (k := operator.index(index)) < len(self):
            advice = " To find a model by its key, call model_for." * self._has_groups
            raise IndexError(f"There are {len(self)} models, and none at position {k}.{advice}")
        if self._has_groups and self._positions.get(k, k) != k:
            raise ValueError(
                f"{k} is both a key and a position. Write models.model_for({k}) for the key, or "
                f"models.model_for(models.keys[{k}]) for the position."
            )
        return self._model_at(k)

    def _model_at(self, k: int) -> LogisticRegression:
        model = deepcopy(self._shared).set_params(C=float(self.Cs[k]))
        model.coef_, model.intercept_ = self.coefs[k].copy(), self.intercepts[k].copy()
        model.converged_, model.gap_ = bool(self.status[k] == CONVERGED), float(self.gaps[k])
        model.n_iter_ = np.array([self.n_iters[k]], np.int32)
        return model

    def __repr__(self) -> str:
        return f"<ManyModels: {len(self)} models, of which {self.converged.sum()} converged>"

    @cached_property
    def _positions(self) -> dict[object, int]:
        return index_of_keys(self.keys)

    def model_for(self, key: Label) -> LogisticRegression:
        """Get the model of one group.

        Parameters
        ----------
        key : label
            One of `keys`.

        Returns
        -------
        LogisticRegression
            A fitted model of its own.

        Examples
        --------
        >>> from logreg_fast import fit_many
        >>> models = fit_many([[1], [2], [1], [2]], [0, 1, 1, 0], groups=[7, 7, 9, 9])
        >>> models.model_for(9).predict([[1]])
        array([1])
        """
        if exact(key) not in self._positions:
            raise KeyError(f"No model has the key {key!r}.")
        return self._model_at(self._positions[exact(key)])

    def decision_function(
        self,
        X: ArrayLike,
        *,
        groups: ArrayLike | str | None = None,
        offset: ArrayLike | None = None,
    ) -> Floats:
        """Compute the linear predictor of each row, by its group's model or else by every model.

        Parameters
        ----------
        X : array-like, sparse matrix or frame of shape (n_samples, n_features)
            Rows with the columns of the fit. Without `groups`, an array may have an axis of models.
        groups : array-like of shape (n_samples,) or str, default=None
            Each row's key, or the name of the column that holds them. A new key is an error.
            Models that were fitted by groups need it.
        offset : float or array-like, default=None
            As in `fit_many`. Models that were fitted with an offset need one.

        Returns
        -------
        ndarray of shape (n_samples,) with groups, or else (n_models, n_samples)
            With more than two classes, it has a last axis for them.

        Examples
        --------
        >>> from logreg_fast import fit_many
        >>> models = fit_many([[1], [2], [1], [2]], [0, 1, 1, 0], groups=["a", "a", "b", "b"])
        >>> models.decision_function([[2], [2]], groups=["a", "b"]).round(2)
        array([ 0.22, -0.22])
        """
        logits = self._logits(X, groups, offset)
        return logits[..., 0] if logits.shape[-1] == 1 else logits

    @inherit_descriptions(decision_function)
    def predict_proba(
        self,
        X: ArrayLike,
        *,
        groups: ArrayLike | str | None = None,
        offset: ArrayLike | None = None,
    ) -> Floats:
        """Predict the probability of each class, as `decision_function` chooses the models.

        Parameters
        ----------
        X : array-like, sparse matrix or frame of shape (n_samples, n_features)
        groups : array-like of shape (n_samples,) or str, default=None
        offset : float or array-like, default=None

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            Without groups, it has a first axis for the models.

        Examples
        --------
        >>> from logreg_fast import fit_many
        >>> models = fit_many([[1], [2], [1], [2]], [0, 1, 1, 0], groups=["a", "a", "b", "b"])
        >>> models.predict_proba([[2]], groups=["b"]).round(2)
        array([[0.56, 0.44]])
        """
        logits = self._logits(X, groups, offset)
        n_outputs = logits.shape[-1]
        probabilities = family_with_outputs(n_outputs).class_probabilities(
            logits.reshape(-1, n_outputs)
        )
        return probabilities.reshape(*logits.shape[:-1], -1)

    @inherit_descriptions(decision_function)
    def predict(
        self,
        X: ArrayLike,
        *,
        groups: ArrayLike | str | None = None,
        offset: ArrayLike | None = None,
    ) -> Array:
        """Predict the likeliest class, as `decision_function` chooses the models.

        Parameters
        ----------
        X : array-like, sparse matrix or frame of shape (n_samples, n_features)
        groups : array-like of shape (n_samples,) or str, default=None
        offset : float or array-like, default=None

        Returns
        -------
        ndarray of shape (n_samples,) with groups, or else (n_models, n_samples)
            Labels from `classes`.

        Examples
        --------
        >>> from logreg_fast import fit_many
        >>> models = fit_many([[1], [2], [1], [2]], [0, 1, 1, 0], groups=["a", "a", "b", "b"])
        >>> models.predict([[2], [2]], groups=["a", "b"])
        array([1, 0])
        """
        logits = self._logits(X, groups, offset)
        n_outputs = logits.shape[-1]
        chosen = family_with_outputs(n_outputs).predicted_labels(logits.reshape(-1, n_outputs))
        return self.classes.take(chosen).reshape(logits.shape[:-1])

    def to_frame(self) -> pandas.DataFrame:
        """Make a pandas frame with a row for each model and term, and class if there are over two.

        Returns
        -------
        pandas.DataFrame
            Its columns are `key`, any `class`, `term`, `coef`, any `std_err`, `status` and `gap`.

        Examples
        --------
        >>> from logreg_fast import fit_many
        >>> models = fit_many([[1], [2], [1], [2]], [0, 1, 1, 0], groups=["a", "a", "b", "b"])
        >>> models.to_frame()["term"].tolist()
        ['intercept', 'x0', 'intercept', 'x0']
        """
        first = int(not self._shared.fit_intercept)
        terms = np.array(["intercept", *self.names], object)[first:]
        model, output, term = np.indices((*self.intercepts.shape, len(terms))).reshape(3, -1)

        def flat(intercepts: Floats, slopes: Floats) -> Floats:
            return np.concatenate([intercepts[:, :, None], slopes], axis=2)[:, :, first:].ravel()

        columns = {"key": self.keys[model]}
        if self.coefs.shape[1] > 1:
            columns["class"] = self.classes[output]
        columns |= {"term": terms[term], "coef": flat(self.intercepts, self.coefs)}
        if self.std_errs is not None and self.intercept_std_errs is not None:
            columns["std_err"] = flat(self.intercept_std_errs, self.std_errs)
        return pandas.DataFrame(columns | {"status": self.status[model], "gap": self.gaps[model]})

    def _logits(self, X: Any, groups: Any, offset: Any) -> Floats:
        refuse_dask(X, "Predicting with many models")
        if groups is None and self._has_groups:
            raise ValueError("These models were fitted by groups. Pass each row's key as groups.")
        if isinstance(groups, str):
            X, groups = split_off_column(X, groups)
        if offset is None:
            self._shared._offsets(None, 0)
        if groups is not None:
            features = self._features(X)
            logits = self._by_groups(features, groups)
            offsets = self._shared._offsets(offset, len(logits))
            return logits if offsets is None else logits + offsets
        logits = self._by_every_model(X)
        if offset is not None:
            n_rows, n_outputs = logits.shape[1:]
            given = PerModel(offset, "offset", n_rows, self._shared._offsets, 1 + (n_outputs > 1))
            count_models({"the fit": len(self), "offset": given.n_models})
            logits += np.reshape(given.take(range(given.n_models)), (-1, n_rows, n_outputs))  # type: ignore[arg-type]
        return logits

    def _features(self, X: Any) -> Features:
        features = self._shared._features(X)
        if features.shape[1] != self.coefs.shape[2] or not features.shape[0]:
            raise ValueError(
                f"X has shape {features.shape}, but the models need rows of {self.coefs.shape[2]}."
            )
        return features

    def _by_groups(self, X: Features, groups: Any) -> Floats:
        keys, codes = read_keys(groups, "groups", X.shape[0])
        order, logits = codes.argsort(kind="stable"), np.empty((len(codes), self.coefs.shape[1]))
        starts = np.append(0, np.bincount(codes).cumsum()).tolist()
        for key, (start, stop) in zip(keys, pairwise(starts), strict=True):
            if (k := self._positions.get(exact(key))) is None:
                raise ValueError(
                    f"groups has the key {exact(key)!r:.60} in row {order[start]}, for which no "
                    "model was fitted."
                )
            rows = order[start:stop]
            logits[rows] = self._times(X, self.coefs[k], self.intercepts[k], rows)
        return logits

    def _by_every_model(self, X: Any) -> Floats:
        n_models, n_outputs, n_columns = self.coefs.shape
        stack = as_stack(X)
        if stack is None or len(stack) == 1:
            features = self._features(X if stack is None else stack[0])
            logits = self._times(
                features, self.coefs.reshape(-1, n_columns), self.intercepts.ravel()
            )
            return logits.reshape(-1, n_models, n_outputs).swapaxes(0, 1)
        if len(stack) != n_models:
            raise ValueError(f"X has {len(stack)} models on its first axis, not {n_models}.")
        self._features(stack[0])
        logits = np.empty((n_models, stack.shape[1], n_outputs))
        for k, rows in enumerate(stack):
            with naming(f"model {k}"):
                logits[k] = self._times(as_features(rows), self.coefs[k], self.intercepts[k])
        return logits

    def _times(
        self, X: Features, coef: Floats, intercept: Floats, rows: Indices | None = None
    ) -> Floats:
        coef, intercept = np.ascontiguousarray(coef, float), np.ascontiguousarray(intercept, float)
        try:
            return predict(X, coef, intercept, None, "logits", self._shared.n_jobs, rows)
        except NotFiniteError:
            raise explain_not_finite(X, "The logits of X overflow.", self.names) from None

    # A file holds the shared model, with the arrays among its attributes.

    def _to_parts(self) -> tuple[dict[str, Any], dict[str, Any]]:
        parameters, fitted = self._shared._to_parts()
        arrays = {f"{name}_": getattr(self, name) for name in (*_ARRAYS, *_ERRORS)}
        self._check_arrays(fitted := fitted | arrays | {"has_groups_": self._has_groups})
        return parameters, fitted

    @classmethod
    def _from_parts(cls, parameters: dict[str, Any], fitted: dict[str, Any], version: int) -> Self:
        own = {f"{name}_": name for name in (*_ARRAYS, *_ERRORS)} | {"has_groups_": "_has_groups"}
        shared = {name: value for name, value in fitted.items() if name not in own}
        self = cls()
        self._shared = LogisticRegression._from_parts(parameters, shared, version)
        cls._check_arrays(fitted)
        vars(self).update({name: fitted.get(saved) for saved, name in own.items()})
        return self

    @staticmethod
    def _check_arrays(fitted: Mapping[str, Any]) -> None:
        if "coef_" not in fitted or not np.size(fitted.get("keys_", ())):
            raise ValueError("It describes no models.")
        tables = (np.size(fitted["keys_"]), *fitted["coef_"].shape)
        n_axes = {"coefs": 3, "std_errs": 3, "intercepts": 2, "intercept_std_errs": 2}
        for name in (*_ARRAYS, *(e for e in _ERRORS if fitted.get(f"{e}_") is not None)):
            check_shape(fitted, f"{name}_", tables[: n_axes.get(name, 1)], "keys_ and coef_")
            if name not in ("keys", "status") and fitted[f"{name}_"].dtype.kind not in "fi":
                raise ValueError(f"{name}_ must hold numbers.")
        for name in "coefs_", "intercepts_":
            require_finite(fitted[name].reshape(tables[0], -1), name)
        steps = fitted["n_iters_"]
        require((steps >= 0) & (steps < 2**31), steps, "n_iters_", "count iterations")
        settings.flag(fitted.get("has_groups_"), "has_groups_")
        if len(read_keys(fitted["keys_"], "keys_", tables[0])[0]) < tables[0]:
            raise ValueError("keys_ must be distinct.")
        if not all(status in STATUSES for status in fitted["status_"].tolist()):
            raise ValueError(f"status_ must hold only {STATUSES}.")
