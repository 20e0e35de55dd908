"""What every fitted linear classifier can do."""

from __future__ import annotations

import sys
from collections.abc import Callable
from copy import deepcopy
from functools import partial
from typing import Any, Self

import numpy as np

from ._estimator import Estimator
from ._help import inherit_descriptions
from ._inputs import settings
from ._inputs.block import Arguments
from ._inputs.counts import read_targets
from ._inputs.encoding import Encoding
from ._inputs.features import as_features, explain_not_finite
from ._inputs.frames import Reader, is_dask
from ._inputs.labels import as_labels, class_indices
from ._inputs.numbers import as_numbers, require_finite
from ._inputs.offsets import as_offsets
from ._inputs.sparse import is_sparse
from ._inputs.weights import as_some_weights, require_usable
from ._problem.family import family_with_outputs
from ._problem.objective import NotFiniteError
from ._problem.prediction import Output, predict
from ._problem.storage import Features
from ._saving.state import Saveable
from ._typing import Array, ArrayLike, Floats
from .exceptions import NotFittedError, shared

type Measure = Callable[[Any, Arguments], Array]  # from a model and some rows, a value for each

_PREDICTS_WITH = {
    *("coef_", "intercept_", "classes_", "multilabel_"),
    *("encoding_", "needs_offset_", "unseen_levels"),
}


class LinearClassifier(Estimator, Saveable, is_base=True):
    """Predicts from `coef_`, `intercept_` and `classes_`."""

    n_jobs: int | None
    unseen_levels = "auto"
    intercept_: Floats
    classes_: Array
    n_features_in_: int
    feature_names_in_: Array
    coef_names_: Array
    encoding_: Encoding | None = None
    needs_offset_ = False

    @property
    def coef_(self) -> Floats:
        """The coefficients, with a row for each class, or with two classes one for `classes_[1]`.

        Returns
        -------
        ndarray of shape (n_outputs, n_columns)

        Examples
        --------
        >>> from logreg_fast import LogisticRegression
        >>> model = LogisticRegression().fit([[1], [2], [3], [4]], [0, 1, 0, 1])
        >>> model.coef_.round(2)
        array([[0.45]])
        """
        if "coef_" not in vars(self):
            raise AttributeError(f"This {type(self).__name__} has no coef_ until it is fitted.")
        # scikit-learn's selectors take the columns of any `coef_` to be those of X, and offer an
        # estimator no way to say otherwise. Finding none, they read `feature_importances_`.
        if self.encoding_ is not None and (self.encoding_.levels or self.encoding_.flagged):
            caller = sys._getframe(1).f_globals.get("__name__", "")
            if caller.startswith("sklearn.feature_selection."):
                raise AttributeError(
                    "coef_ has a column for each level of a categorical column, so it cannot rank "
                    "the columns of X. Let importance_getter name feature_importances_."
                )
        coef: Floats = vars(self)["coef_"]
        return coef

    @coef_.setter
    def coef_(self, coef: Floats) -> None:
        vars(self)["coef_"] = coef

    @coef_.deleter
    def coef_(self) -> None:
        del vars(self)["coef_"]

    @property
    def feature_importances_(self) -> Floats:
        """How far each column of X can move the linear predictor, summed over the rows of `coef_`.

        A column of numbers counts with the size of its coefficient, which depends on its units.
        A categorical column counts with the largest difference between two of its levels. See
        docs/scikit-learn.md#selecting-the-columns-of-a-frame.

        Returns
        -------
        ndarray of shape (n_features,)

        Examples
        --------
        >>> from logreg_fast import LogisticRegression
        >>> model = LogisticRegression().fit([[1, 0], [2, 0], [3, 0], [4, 0]], [1, 0, 1, 0])
        >>> model.feature_importances_.round(2)
        array([0.45, 0.  ])
        """
        coef, encoding = self._dense_coef(), self.encoding_
        if encoding is None or not (encoding.levels or encoding.flagged):
            sizes: Floats = np.abs(coef).sum(axis=0)
            return sizes
        # A number and a reference level each have a logit of 0 to compare with.
        has_zero = [
            name in encoding.references or name not in encoding.levels for name in encoding.columns
        ]
        highest = np.tile(np.where(has_zero, 0, -np.inf), (len(coef), 1)).T
        lowest = -highest
        np.maximum.at(highest, encoding.source_positions, coef.T)
        np.minimum.at(lowest, encoding.source_positions, coef.T)
        importances: Floats = (highest - lowest).sum(axis=1)
        return importances

    def decision_function(self, X: ArrayLike, *, offset: ArrayLike | None = None) -> Floats:
        """Compute the linear predictor, `X w + b + offset`.

        Parameters
        ----------
        X : array-like, sparse matrix or frame of shape (n_samples, n_features)
            Rows with the columns of the fit, in any form that `fit` takes, or none. A frame's
            columns are matched by name, and a dict or a pandas Series is one row. For a Dask
            collection, the result is a lazy Dask array.
        offset : float or array-like of shape (n_samples,) or (n_samples, n_classes), default=None
            The offsets of these rows. A model that was fitted with an offset needs them; 0 leaves
            the offset out.

        Returns
        -------
        ndarray of shape (n_samples,) or (n_samples, n_classes)
            The log-odds of `classes_[1]`, or with more than two classes a logit for each. They are
            float64, whatever the dtype of X.

        Examples
        --------
        >>> from logreg_fast import LogisticRegression
        >>> model = LogisticRegression().fit([[1], [2], [3], [4]], [0, 1, 0, 1])
        >>> model.decision_function([[0], [5]]).round(2)
        array([-1.13,  1.13])
        """
        logits = self._predict(X, offset, "logits")
        return logits[:, 0] if logits.shape[1] == 1 else logits

    @inherit_descriptions(decision_function)
    def predict(self, X: ArrayLike, *, offset: ArrayLike | None = None) -> Array:
        """Predict the likeliest class of each row. A tie goes to the earlier class.

        Parameters
        ----------
        X : array-like, sparse matrix or frame of shape (n_samples, n_features)
        offset : float or array-like of shape (n_samples,) or (n_samples, n_classes), default=None

        Returns
        -------
        ndarray of shape (n_samples,)
            Labels from `classes_`.

        Examples
        --------
        >>> from logreg_fast import LogisticRegression
        >>> model = LogisticRegression().fit([[1], [2], [3], [4]], [0, 1, 0, 1])
        >>> model.predict([[0], [5]])
        array([0, 1])
        """
        logits = self._predict(X, offset, "logits")
        chosen: Any = family_with_outputs(logits.shape[1]).predicted_labels(logits)
        if type(chosen) is np.ndarray:
            return self.classes_.take(chosen)
        lazy: Array = chosen.map_blocks(partial(np.take, self.classes_), meta=self.classes_[:0])
        return lazy

    @inherit_descriptions(decision_function)
    def predict_proba(self, X: ArrayLike, *, offset: ArrayLike | None = None) -> Floats:
        """Predict the probability of each class.

        Parameters
        ----------
        X : array-like, sparse matrix or frame of shape (n_samples, n_features)
        offset : float or array-like of shape (n_samples,) or (n_samples, n_classes), default=None

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            A column for each of `classes_`, in float64 whatever the dtype of X.

        Examples
        --------
        >>> from logreg_fast import LogisticRegression
        >>> model = LogisticRegression().fit([[1], [2], [3], [4]], [0, 1, 0, 1])
        >>> model.predict_proba([[5]]).round(2)
        array([[0.24, 0.76]])
        """
        return self._predict(X, offset, "probabilities")

    @inherit_descriptions(decision_function)
    def predict_log_proba(self, X: ArrayLike, *, offset: ArrayLike | None = None) -> Floats:
        """Predict the logarithm of each class's probability.

        Parameters
        ----------
        X : array-like, sparse matrix or frame of shape (n_samples, n_features)
        offset : float or array-like of shape (n_samples,) or (n_samples, n_classes), default=None

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            The logarithm of `predict_proba`, finite even where that rounds to zero.

        Examples
        --------
        >>> from logreg_fast import LogisticRegression
        >>> model = LogisticRegression().fit([[1], [2], [3], [4]], [0, 1, 0, 1])
        >>> model.predict_log_proba([[5]]).round(2)
        array([[-1.41, -0.28]])
        """
        return self._predict(X, offset, "log_probabilities")

    @inherit_descriptions(decision_function)
    def score(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        offset: ArrayLike | None = None,
        trials: ArrayLike | None = None,
    ) -> float:
        """Compute the accuracy: the weighted share of rows that `predict` gets right.

        Parameters
        ----------
        X : array-like, sparse matrix or frame of shape (n_samples, n_features)
            Rows with the columns of the fit, in any form that `fit` takes.
        y : array-like of shape (n_samples,)
            Their true labels. One that matches no class is an error.
        sample_weight : float or array-like of shape (n_samples,), default=None
            Their weights in the mean. None means 1.
        offset : float or array-like of shape (n_samples,) or (n_samples, n_classes), default=None
        trials : float or array-like of shape (n_samples,), default=None
            With trials, y counts successes or classes as in `fit`, and each trial is scored.

        Returns
        -------
        float
            The accuracy, from 0 to 1.

        Examples
        --------
        >>> from logreg_fast import LogisticRegression
        >>> model = LogisticRegression().fit([[1], [2], [3], [4]], [0, 1, 0, 1])
        >>> model.score([[0], [1], [4], [5]], [0, 1, 1, 1])
        0.75
        """
        return self._mean_over_rows(
            type(self)._are_right, Arguments(X, y, sample_weight, offset, trials)
        )

    def sparsify(self) -> Self:
        """Store `coef_` as a SciPy CSR matrix, which makes the pickle of a sparse model small.

        Returns
        -------
        self
            The estimator. `save` refuses it until `densify` is called, and `partial_fit` cannot
            follow.

        Examples
        --------
        >>> from logreg_fast import LogisticRegression
        >>> model = LogisticRegression().fit([[1], [2], [3], [4]], [0, 1, 0, 1])
        >>> model.sparsify().coef_.format
        'csr'
        """
        from scipy.sparse import csr_matrix

        coef, state = self._dense_coef(), vars(self)
        if isinstance(state.get("_means_"), np.ndarray):  # only those that a coefficient needs
            state["_means_"] = csr_matrix(state["_means_"] * coef.any(axis=0))
        state.pop("_memory_", None)
        self.coef_ = csr_matrix(coef)
        return self

    def densify(self) -> Self:
        """Store `coef_` as an array again, after `sparsify`.

        Returns
        -------
        self
            The estimator.

        Examples
        --------
        >>> from logreg_fast import LogisticRegression
        >>> model = LogisticRegression().fit([[1], [2], [3], [4]], [0, 1, 0, 1])
        >>> type(model.sparsify().densify().coef_)
        <class 'numpy.ndarray'>
        """
        self.coef_, state = self._dense_coef(), vars(self)
        if is_sparse(state.get("_means_")):
            state["_means_"] = state["_means_"].toarray()[0]
        return self

    @property
    def weights(self) -> Floats:
        """`coef_` as a vector if there are two classes, and as it is if there are more.

        Returns
        -------
        ndarray of shape (n_columns,) or (n_classes, n_columns)

        Examples
        --------
        >>> from logreg_fast import LogisticRegression
        >>> model = LogisticRegression().fit([[1], [2], [3], [4]], [0, 1, 0, 1])
        >>> model.weights.round(2)
        array([0.45])
        """
        coef = self._dense_coef()
        return coef[0] if len(coef) == 1 else coef

    @property
    def bias(self) -> float | Floats:
        """`intercept_` as a number if there are two classes, and as it is if there are more.

        Returns
        -------
        float or ndarray of shape (n_classes,)

        Examples
        --------
        >>> from logreg_fast import LogisticRegression
        >>> model = LogisticRegression().fit([[1], [2], [3], [4]], [0, 1, 0, 1])
        >>> round(model.bias, 2)
        -1.13
        """
        self._require_fitted()
        return float(self.intercept_[0]) if len(self.intercept_) == 1 else self.intercept_

    def _require_fitted(self) -> None:
        if not hasattr(self, "coef_"):
            raise shared(NotFittedError)(
                f"This {type(self).__name__} is not fitted yet. Call fit first."
            )

    def _dense_coef(self) -> Floats:
        self._require_fitted()
        coef: Any = self.coef_
        return np.ascontiguousarray(coef.toarray() if is_sparse(coef) else coef, float)

    def _reader(self) -> Reader:
        return Reader(self.encoding_, settings.unseen_rule(self.unseen_levels), type(self).__name__)

    def _features(self, X: ArrayLike) -> Features:
        """New rows as the kernels read them, with a column for each column of `coef_`."""
        features = self._reader().features(X)
        return features if features.shape[1] else np.empty((0, np.shape(self.coef_)[1]))

    def _for_workers(self) -> Self:
        """A copy of all that predictions need, which later changes to this model do not reach."""
        self._require_fitted()
        twin = object.__new__(type(self))
        vars(twin).update({k: deepcopy(v) for k, v in vars(self).items() if k in _PREDICTS_WITH})
        twin.n_jobs = 1
        return twin

    def _mean_over_rows(self, measure: Measure, arguments: Arguments) -> float:
        """The weighted mean of a measure."""
        if is_dask(arguments.X):
            from ._inputs.partitions import Partitions

            sums = Partitions(arguments).sum(_weighted_sums, self._for_workers(), measure)
        else:
            sums = _weighted_sums(arguments.in_memory(), self, measure)
        total, weight = sums
        require_usable(weight, "total sample_weight")
        return total / weight

    def _are_right(self, rows: Arguments) -> Array:
        if rows.trials is not None:
            logits = self._predict(rows.X, rows.offset, "logits")
            chosen = family_with_outputs(logits.shape[1]).predicted_labels(logits).astype(np.intp)
            shares = read_targets(rows.y, rows.trials, len(logits)).class_shares(self.classes_)
            return shares[np.arange(len(shares)), chosen]
        predicted = self.predict(rows.X, offset=rows.offset)
        labels = as_labels(rows.y, len(predicted))
        are_right: Array = predicted == self.classes_[class_indices(labels, self.classes_)]
        return are_right

    def _predict_lazily(self, X: ArrayLike, offset: ArrayLike | None, output: Output) -> Floats:
        from ._inputs.partitions import map_rows

        if offset is None:
            self._offsets(None, 0)
        width = len(self._dense_coef()) if output == "logits" else len(self.classes_)
        on_partition = partial(_predict_partition, self._for_workers(), output)
        lazy: Floats = map_rows(on_partition, X, offset, np.empty((0, width)))
        return lazy

    def _offsets(self, offset: ArrayLike | None, n_rows: int) -> Floats | None:
        """The offsets of new rows, with a column for each row of `coef_`."""
        if offset is not None:
            given: Any = Arguments((), None, None, offset).in_memory().offset
            return as_offsets(given, n_rows, np.shape(self.coef_)[0])
        if self.needs_offset_:
            raise ValueError(
                "This model was fitted with an offset, so it needs one for these rows too. "
                "Pass offset=0 to leave it out."
            )
        return None

    def _predict(self, X: ArrayLike, offset: ArrayLike | None, output: Output) -> Floats:
        # One row takes two microseconds, so the usual case skips every call that it can.
        state = self.__dict__
        # Users assign to these attributes, and the kernels trust what they are given.
        coef: Any = state.get("coef_")
        coef = np.ascontiguousarray(coef, float) if type(coef) is np.ndarray else self._dense_coef()
        intercept = np.ascontiguousarray(self.intercept_, float)
        is_plain = type(X) is np.ndarray and "encoding_" not in state
        features: Any = as_features(X, True) if is_plain else None
        if (type(X) is dict or type(X) is list) and "encoding_" in state:
            features = state["encoding_"].read_records(X)
        if features is None:
            if is_dask(X):
                return self._predict_lazily(X, offset, output)
            features = self._features(X)
        if coef.ndim != 2 or intercept.shape != (len(coef),) or not coef.size:
            raise ValueError(
                f"coef_ has shape {coef.shape} and intercept_ {intercept.shape}, "
                "but they must be (k, n_features) and (k,)."
            )
        if features.shape[1] != coef.shape[1]:
            self._require_width(features, coef.shape[1])
        offsets = None
        if offset is not None or "needs_offset_" in state:
            offsets = self._offsets(offset, features.shape[0])
        try:
            return predict(features, coef, intercept, offsets, output, self.n_jobs)
        except NotFiniteError:
            require_finite(coef, "coef_")
            require_finite(intercept, "intercept_")
            features = features if is_plain else self._features(X)
            raise explain_not_finite(
                features, "The logits of X overflow.", self._coef_names()
            ) from None

    def _coef_names(self) -> list[str] | None:
        return self.encoding_.names if self.encoding_ else None

    def _require_width(self, features: Features, width: int) -> None:
        if features.shape[1] != width:
            raise ValueError(
                f"X has {features.shape[1]} features, but {type(self).__name__} is expecting "
                f"{width} features as input."
            )


def _predict_partition(model: LinearClassifier, output: Output, rows: Arguments) -> Floats:
    return model._predict(rows.X, rows.offset, output)


def _weighted_sums(
    rows: Arguments, model: LinearClassifier, measure: Measure
) -> tuple[float, float]:
    """The measure's sum, and that of the weights."""
    values = measure(model, rows)
    weights = as_some_weights(rows.sample_weight, len(values))
    if rows.trials is not None:  # which the measure has checked
        weights = np.ravel(as_numbers(rows.trials, "trials")) * (
            np.ones(len(values)) if weights is None else weights
        )
    if weights is None:
        return float(values.sum()), len(values)
    return float((values * weights).sum()), float(weights.sum())
