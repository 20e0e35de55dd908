"""The methods that encode rows, explain predictions and export a fitted classifier."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ._annotations import Label, SparseRows, onnx, sklearn
from ._classifier import LinearClassifier
from ._explanations import (
    as_dense_matrix,
    as_stored_values,
    describe,
    require_room,
    summed_by_source,
)
from ._export.terms import terms_of
from ._inference import rendering
from ._inputs import settings, spellings
from ._inputs.features import find_fault
from ._inputs.frames import refuse_dask
from ._inputs.sparse import is_sparse
from ._problem.storage import Features
from ._typing import ArrayLike, Floats, Indices

_SINGLE_ERROR = 1e-4  # the largest error in a logit that rounding to float32 may cause


class Deployable(LinearClassifier, is_base=True):
    def encode(self, X: ArrayLike, *, sparse: bool = False) -> Floats | SparseRows:
        """Get the matrix that the coefficients multiply, after encoding and imputation.

        Parameters
        ----------
        X : array-like, sparse matrix or frame of shape (n_samples, n_features)
            Rows as `predict` takes them, in memory.
        sparse : bool, default=False
            Whether to return a SciPy CSR array. A sparse X always gives one.

        Returns
        -------
        ndarray or sparse array of shape (n_samples, n_columns)
            A copy in float64, with a column for each column of `coef_`.

        Examples
        --------
        >>> from logreg_fast import LogisticRegression
        >>> model = LogisticRegression(missing="indicator").fit([[1], [3], [None]], [0, 1, 1])
        >>> model.encode([[None]])
        array([[2., 1.]])
        """
        features = self._checked_features(X)
        if settings.flag(sparse, "sparse") or is_sparse(X):
            from scipy.sparse import csr_array

            values, columns, starts, shape = as_stored_values(features)
            arrays = values[: starts[-1]], columns[: starts[-1]], starts
            matrix = csr_array(arrays, shape, np.float64, copy=True)
            matrix.sum_duplicates()
            matrix.eliminate_zeros()
            rows: SparseRows = matrix
            return rows
        require_room(features.shape, "Pass sparse=True.")
        return np.array(as_dense_matrix(features))

    def contributions(self, X: ArrayLike, *, background: ArrayLike | None = None) -> Floats:
        """Split each row's linear predictor among the columns of X.

        Each contribution is measured from the column's training mean, so a row's contributions
        add up to `decision_function`, minus any offset and a constant. They are the SHAP values of
        a linear model. See docs/production.md#explanations.

        Parameters
        ----------
        X : array-like, sparse matrix or frame of shape (n_samples, n_features)
            Rows as `predict` takes them, in memory.
        background : array-like, sparse matrix or frame, default=None
            Rows whose column means to measure from. None means the training rows.

        Returns
        -------
        ndarray of shape (n_samples, n_features) or (n_samples, n_features, n_classes)
            In log-odds, with the columns in the order of the fit.

        Examples
        --------
        >>> from logreg_fast import LogisticRegression
        >>> model = LogisticRegression().fit([[1], [2], [3], [4]], [0, 1, 0, 1])
        >>> model.contributions([[2.5], [4]]).round(2)
        array([[0.  ],
               [0.68]])
        """
        features, coef, means = (
            self._checked_features(X),
            self._dense_coef(),
            self._means(background),
        )
        sources = self._source_positions()
        shape = (features.shape[0], int(sources.max()) + 1, len(coef))
        require_room(shape, "Pass fewer rows at a time.")
        shares = np.empty(shape)
        for output, slopes in enumerate(coef):
            shares[:, :, output] = summed_by_source(features, slopes, sources, shape[1])
            shares[:, :, output] -= np.bincount(sources, slopes * means)
        return shares[:, :, 0] if len(coef) == 1 else shares

    def to_sklearn(self) -> sklearn.base.BaseEstimator:
        """Convert the model to fitted scikit-learn objects, for tools that accept no others.

        Returns
        -------
        sklearn.linear_model.LogisticRegression or sklearn.pipeline.Pipeline
            A pipeline if there is an encoding. See docs/production.md#scikit-learn.

        Examples
        --------
        >>> from logreg_fast import LogisticRegression
        >>> LogisticRegression().fit([[1], [2], [3], [4]], [0, 1, 0, 1]).to_sklearn().predict([[5]])
        array([1])
        """
        from ._export.to_sklearn import convert

        terms, state = terms_of(self, "scikit-learn"), vars(self)
        penalty, C = (
            state.get("penalty", spellings.UNSET),
            state.get("C_", state.get("C", math.inf)),
        )
        alpha = None if "C_" in state else state.get("alpha")
        ratio = spellings.lasso_share(penalty, state.get("l1_ratio_", state.get("l1_ratio", 0)))
        options = {name: state.get(name) for name in ("fit_intercept", "class_weight")}
        options["C"] = spellings.inverse_strength(penalty, C, False, alpha)
        return convert(terms, options | ({"l1_ratio": ratio, "solver": "saga"} if ratio else {}))

    def to_onnx(self, *, dtype: str | type = "float64") -> onnx.ModelProto:
        """Convert the model, with its encoding, to ONNX. It needs the package `onnx`.

        Parameters
        ----------
        dtype : {"float64", "float32"}, default="float64"
            The type of the numeric inputs. float32 is refused if a column, such as a timestamp,
            needs more digits.

        Returns
        -------
        onnx.ModelProto
            Its outputs are `label` and `probabilities`. See docs/production.md#onnx.

        Examples
        --------
        >>> from logreg_fast import LogisticRegression
        >>> graph = LogisticRegression().fit([[1], [2], [3], [4]], [0, 1, 0, 1]).to_onnx().graph
        >>> [each.name for each in graph.input]
        ['X']
        """
        from ._export.to_onnx import convert

        terms, name = terms_of(self, "ONNX"), getattr(dtype, "__name__", str(dtype))
        if settings.one_of(name, "dtype", ("float64", "float32")) == "float32":
            if "_means_" not in vars(self):
                raise ValueError(
                    "This model has no training means to check float32 by. Use float64."
                )
            errors = np.abs(self._dense_coef() * self._means(None)).max(axis=0) * 2.0**-24
            if errors.max() > _SINGLE_ERROR:
                column = terms.columns[self._source_positions()[errors.argmax()]].name
                raise ValueError(f"Column {column!r} needs more digits than float32 has.")
        return convert(terms, name)

    def to_sql(
        self, dialect: str | None = None, *, table: str | None = None
    ) -> str | dict[Label, str]:
        """Write the probability as an SQL expression. It needs the package `sqlglot`.

        Parameters
        ----------
        dialect : str, default=None
            One of sqlglot's, such as "sqlite", "duckdb" or "postgres". None is its generic SQL.
        table : str, default=None
            A table or an alias to qualify the columns with.

        Returns
        -------
        str or dict
            The probability of `classes_[1]` or, with more classes, an expression for each. See
            docs/production.md#sql.

        Examples
        --------
        >>> from logreg_fast import LogisticRegression
        >>> model = LogisticRegression().fit([[1], [2], [3], [4]], [0, 1, 0, 1])
        >>> '"x0"' in model.to_sql("postgres")
        True
        """
        from ._export.to_sql import convert

        expressions = convert(terms_of(self, "SQL"), dialect, table)
        if len(expressions) == 1:
            return expressions[0]
        return dict(zip(self.classes_.tolist(), expressions, strict=True))

    def _checked_features(self, X: Any) -> Features:
        refuse_dask(X, "This method")
        width, features = self._dense_coef().shape[1], self._features(X)
        self._require_width(features, width)
        if features.shape[0] and (fault := find_fault(features, self._coef_names())):
            raise fault
        return features

    def _source_positions(self) -> Indices:
        if self.encoding_ is None:
            return np.arange(np.shape(self.coef_)[1])
        return self.encoding_.source_positions

    def _means(self, background: Any) -> Floats:
        """The means of the encoded columns, in `background` or else in the training rows."""
        if background is not None:
            stored = as_stored_values(self._checked_features(background))
            if not stored.shape[0]:
                raise ValueError("background has no rows.")
            return np.bincount(stored.columns, stored.values, stored.shape[1]) / stored.shape[0]
        if "_means_" not in vars(self):
            raise ValueError(
                "This model has not kept the means of its training rows, as happens if it is from "
                "version 0.1 or from fit_many. Pass such rows as background."
            )
        means = vars(self)["_means_"]
        return np.ravel(means.toarray() if is_sparse(means) else means)

    def _repr_html_(self) -> str:
        if not hasattr(self, "coef_"):
            return rendering.as_html(rendering.Page(repr(self), [], [], 0, ["Not fitted"]))
        page = describe(repr(self), self._dense_coef(), self._coef_names(), self.classes_)
        state = vars(self)
        if "converged_" in state:
            outcome = "Converged" if state["converged_"] else "Did not converge"
            outcome = "Fitted by gradient descent" if "cost_history_" in state else outcome
            has_gap = math.isfinite(state["gap_"])
            page.notes.append(outcome + f"; relative gap at most {state['gap_']:.1e}" * has_gap)
        if "C_" in state:
            page.notes.append(f"Chose C={state['C_']:.4g} and l1_ratio={state['l1_ratio_']:g}")
        return rendering.as_html(page)
