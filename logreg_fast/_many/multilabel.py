"""The MultiLabelLogisticRegression estimator."""

from __future__ import annotations

from typing import Any, Self

import numpy as np

from .._annotations import Bounds, ClassWeight, PenaltyFactor
from .._deployable import Deployable
from .._help import inherit_descriptions
from .._inputs import spellings
from .._inputs.block import Arguments
from .._inputs.containers import as_array
from .._inputs.counts import column_names
from .._inputs.frames import is_dask, refuse_dask
from .._inputs.labels import class_indices, read_labels, refuse_no_labels
from .._inputs.numbers import as_numbers, require
from .._inputs.offsets import as_offsets
from .._inputs.sparse import as_csr, is_sparse
from .._inputs.targets import refuse_identifiers
from .._logistic import LogisticRegression
from .._problem.family import Binomial
from .._problem.prediction import Output
from .._typing import Array, ArrayLike, Floats
from .fit import fit_all, warn_unless_all_converged
from .fitting import CONVERGED


@inherit_descriptions(LogisticRegression)
class MultiLabelLogisticRegression(Deployable):
    """A two-class model for each column of a 0/1 matrix, as `OneVsRestClassifier` fits them.

    The labels share their passes over X where that is quicker. A vector y is fitted one class
    against the rest. See docs/many-models.md#many-labels.

    Parameters
    ----------
    C : float, default=1.0
        The inverse strength of the penalty; `np.inf` for none.
    l1_ratio : float, default=0.0
    penalty_factor : array-like of shape (n_features,) or dict, default=None
    bounds : pair, array-like of shape (n_features, 2) or dict, default=None
    fit_intercept : bool, default=True
    class_weight : dict or "balanced", default=None
        Factors on the weights of each label's zeros and ones, as in `{1: 5}`, or "balanced" for the
        same total weight in both.
    unseen_levels : {"auto", "error", "zero"}, default="auto"
    missing : {"error", "indicator"}, default="error"
    standardize : bool, default=False
    min_frequency : int or float, default=None
    tol : float, default=1e-4
    max_iter : int, default=1000
    n_jobs : int, default=None
    verbose : int, default=0

    Attributes
    ----------
    coef_ : ndarray of shape (n_outputs, n_columns)
        A row of coefficients for each label.
    intercept_ : ndarray of shape (n_outputs,)
    weights : ndarray of shape (n_columns,) or (n_classes, n_columns)
    bias : float or ndarray of shape (n_classes,)
    classes_ : ndarray of shape (n_classes,)
        The positions of the columns of y, or their names if it is a frame. For a vector, its
        classes.
    multilabel_ : bool
        Whether y was a matrix.
    status_ : ndarray of shape (n_outputs,)
        For each label, "converged", "not converged", "separated" or "one class". A label that no
        row has gets a probability of 0.
    converged_ : bool
        Whether every label met `tol`.
    gap_ : float
        The largest of the labels' bounds on (objective - optimum) / optimum.
    n_iter_ : ndarray of shape (n_outputs,)
        The iterations taken.
    n_features_in_ : int
    feature_names_in_ : ndarray of shape (n_features,)
    coef_names_ : ndarray of shape (n_columns,)
    encoding_ : Encoding or None
    feature_importances_ : ndarray of shape (n_features,)
    needs_offset_ : bool

    Examples
    --------
    >>> from logreg_fast import MultiLabelLogisticRegression
    >>> X, Y = [[1], [2], [3], [4]], [[1, 0], [1, 0], [0, 1], [0, 1]]
    >>> MultiLabelLogisticRegression().fit(X, Y).predict_proba([[4]]).round(2)
    array([[0.19, 0.81]])
    """

    _fits_labels_apart = True
    multilabel_: bool
    status_: Array
    converged_: bool
    gap_: float
    n_iter_: Array

    def __init__(
        self,
        *,
        C: float = 1.0,
        l1_ratio: float = 0.0,
        penalty_factor: PenaltyFactor | None = None,
        bounds: Bounds | None = None,
        fit_intercept: bool = True,
        class_weight: ClassWeight | None = None,
        unseen_levels: str = "auto",
        missing: str = "error",
        standardize: bool = False,
        min_frequency: float | None = None,
        tol: float = 1e-4,
        max_iter: int = 1000,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.C = C
        self.l1_ratio = l1_ratio
        self.penalty_factor = penalty_factor
        self.bounds = bounds
        self.fit_intercept = fit_intercept
        self.class_weight = class_weight
        self.unseen_levels = unseen_levels
        self.missing = missing
        self.standardize = standardize
        self.min_frequency = min_frequency
        self.tol = tol
        self.max_iter = max_iter
        self.n_jobs = n_jobs
        self.verbose = verbose

    @inherit_descriptions(LogisticRegression.fit)
    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        offset: ArrayLike | None = None,
    ) -> Self:
        """Fit a model for each label.

        Parameters
        ----------
        X : array-like, sparse matrix or frame of shape (n_samples, n_features)
            Finite numbers, dense or sparse, or a data frame. A Dask collection is refused.
        y : array-like, sparse matrix or frame of shape (n_samples, n_labels)
            Zeros and ones, or a vector of class labels. As in scikit-learn, a dense array of one
            column counts as a vector.
        sample_weight : float or array-like of shape (n_samples,), default=None
        offset : float or array-like of shape (n_samples, n_labels), default=None
            Finite numbers to add to each label's linear predictor, or one number for all.

        Returns
        -------
        self
            The fitted estimator.

        Warns
        -----
        ConvergenceWarning
            Once, if any label has only one class, is separated, or falls short of `tol`.

        Examples
        --------
        >>> from logreg_fast import MultiLabelLogisticRegression
        >>> model = MultiLabelLogisticRegression().fit([[1], [2], [3]], [[1, 0], [1, 1], [0, 1]])
        >>> model.coef_.shape
        (2, 1)
        """
        refuse_dask(X, "A fit of many labels")
        _, y, sample_weight, offset, _ = Arguments(X, y, sample_weight, offset).in_memory()  # type: ignore[assignment]
        by_label, classes, is_matrix = _read_targets(y)
        n_rows = X.shape[0] if hasattr(X, "shape") else len(as_numbers(X, "X"))
        if by_label.shape[1] != n_rows:
            raise ValueError(
                f"X and y have inconsistent numbers of samples: {n_rows} and {by_label.shape[1]}."
            )
        if sample_weight is not None and as_numbers(sample_weight, "sample_weight").size > n_rows:
            raise ValueError(f"sample_weight must be one number for each of {n_rows} rows.")
        offsets = offset if offset is None else as_offsets(offset, n_rows, by_label.shape[0]).T
        Cs = np.array([spellings.inverse_strength(spellings.UNSET, self.C, False)])
        arguments = Arguments(X, by_label, sample_weight, offsets)
        problems, found = fit_all(self, arguments, None, Cs, classes=np.arange(2))
        warn_unless_all_converged(found.status, problems, "labels", "status_")
        fitted = problems.whole.attributes() | {
            "classes_": classes,
            "multilabel_": is_matrix,
            "coef_": found.coefs[:, 0],
            "intercept_": found.intercepts[:, 0],
            "status_": found.status,
            "converged_": bool((found.status == CONVERGED).all()),
            "gap_": float(found.gaps.max()),
            "n_iter_": found.n_iters.astype(np.int32),
        }
        weights = problems.weights.take(range(1))
        total = n_rows if weights is None else weights.sum()
        fitted["_means_"] = problems.whole.data.design.column_sums(weights, False) / total  # type: ignore[attr-defined]
        self._replace_fit(fitted | ({} if offset is None else {"needs_offset_": True}))
        return self

    @inherit_descriptions(LogisticRegression.decision_function)
    def decision_function(self, X: ArrayLike, *, offset: ArrayLike | None = None) -> Floats:
        """Compute the log-odds of each label.

        Parameters
        ----------
        X : array-like, sparse matrix or frame of shape (n_samples, n_features)
        offset : float or array-like of shape (n_samples, n_labels), default=None

        Returns
        -------
        ndarray of shape (n_samples, n_labels)
            If y was a vector of two classes, it is the vector for the second.

        Examples
        --------
        >>> from logreg_fast import MultiLabelLogisticRegression
        >>> X, Y = [[1], [2], [3], [4]], [[1, 0], [1, 0], [0, 1], [0, 1]]
        >>> MultiLabelLogisticRegression().fit(X, Y).decision_function([[4]]).round(2)
        array([[-1.44,  1.44]])
        """
        logits = self._predict(X, offset, "logits")
        return logits if self.multilabel_ or logits.shape[1] > 1 else logits[:, 0]

    @inherit_descriptions(decision_function)
    def predict(self, X: ArrayLike, *, offset: ArrayLike | None = None) -> Array:
        """Predict the labels whose probability is above one half.

        Parameters
        ----------
        X : array-like, sparse matrix or frame of shape (n_samples, n_features)
        offset : float or array-like of shape (n_samples, n_labels), default=None

        Returns
        -------
        ndarray of shape (n_samples, n_labels)
            Zeros and ones. If y was a vector, it is a vector of the likeliest classes.

        Examples
        --------
        >>> from logreg_fast import MultiLabelLogisticRegression
        >>> X, Y = [[1], [2], [3], [4]], [[1, 0], [1, 0], [0, 1], [0, 1]]
        >>> MultiLabelLogisticRegression().fit(X, Y).predict([[4]])
        array([[0, 1]])
        """
        self._require_fitted()
        if not self.multilabel_:
            return super().predict(X, offset=offset)
        return (self._predict(X, offset, "logits") > 0).astype(np.int64)

    def _predict(self, X: ArrayLike, offset: ArrayLike | None, output: Output) -> Floats:
        self._require_fitted()
        is_binary = not self.multilabel_ and len(self.classes_) == 2
        if output == "logits" or is_binary or is_dask(X):
            return super()._predict(X, offset, output)
        logits = super()._predict(X, offset, "logits")
        if self.multilabel_ and output == "probabilities":
            return Binomial.sigmoid(logits)
        logs: Floats = -np.logaddexp(0, -logits)
        if not self.multilabel_:
            logs -= np.logaddexp.reduce(logs, axis=1, keepdims=True)
        return np.exp(logs) if output == "probabilities" else logs

    def _are_right(self, rows: Arguments) -> Array:
        if not self.multilabel_:
            return super()._are_right(rows)
        if rows.trials is not None:
            raise ValueError("A matrix of labels has no trials.")
        predicted, by_label = self.predict(rows.X, offset=rows.offset), _read_targets(rows.y)[0]
        if by_label.shape != predicted.shape[::-1]:
            raise ValueError(f"y must have shape {predicted.shape}, not {by_label.shape[::-1]}.")
        if column_names(rows.y) and self.classes_.dtype == object:
            predicted = predicted[:, class_indices(_read_targets(rows.y)[1], self.classes_)]
        return np.asarray(np.asarray(predicted == by_label.T).all(axis=1))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags


def _read_targets(y: Any) -> tuple[Any, Array, bool]:
    """A matrix with a row for each label, `classes_`, and whether y was a matrix."""
    if y is None:
        refuse_no_labels()
    if is_sparse(y):
        as_csr(y)  # for its checks
        by_label = y.T.tocsr(copy=True)
        by_label.sum_duplicates()
        for at in np.flatnonzero((by_label.data != 0) & (by_label.data != 1))[:1]:
            raise ValueError(
                f"y must hold only 0 and 1, but has {by_label.data[at]} in row "
                f"{by_label.indices[at]}, column {by_label.indptr.searchsorted(at, 'right') - 1}."
            )
        return by_label, np.arange(y.shape[1]), True
    array = as_array(y) if hasattr(y, "shape") else _as_regular(y)
    if array.ndim == 2 and (array.shape[1] != 1 or hasattr(y, "columns")):
        matrix = as_numbers(y, "y")
        require((matrix == 0) | (matrix == 1), matrix, "y", "hold only 0 and 1")
        names = column_names(y)
        if not matrix.shape[1]:
            raise ValueError("y must have at least one column.")
        return matrix.T, np.array(names, object) if names else np.arange(matrix.shape[1]), True
    classes, labels = read_labels(y if hasattr(y, "shape") else list(array), len(array))
    if len(classes) < 2:
        raise ValueError("y has only one class. A fit needs at least two.")
    refuse_identifiers(classes, np.bincount(labels.astype(np.intp)))
    return labels == np.arange(len(classes) == 2, len(classes))[:, None], classes, False


def _as_regular(y: Any) -> Array:
    try:
        return as_array(y)
    except ValueError:
        raise ValueError(
            "y has rows of different lengths. Turn lists of labels into a 0/1 matrix first, as "
            "with scikit-learn's MultiLabelBinarizer."
        ) from None
