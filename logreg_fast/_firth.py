"""The FirthLogisticRegression estimator."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, Self

import numpy as np

from ._annotations import Label
from ._deployable import Deployable
from ._diagnosis import explaining_overflow, warn_unless_converged
from ._help import inherit_descriptions
from ._inference import validity
from ._inference.firth import profiled_terms, summarise_firth
from ._inference.summarise import read_request
from ._inference.summary import Summary
from ._inference.weighting import read_weighting
from ._inputs import settings
from ._inputs.frames import refuse_dask
from ._inputs.preparation import Preparation
from ._inputs.training_set import TrainingSet, read_training_set
from ._logistic import LogisticRegression
from ._parallel.threads import Threads
from ._problem.objective import NotFiniteError
from ._problem.observations import Observations
from ._solvers.firth import FirthObjective, descend, first_point
from ._solvers.firth_search import local_minima
from ._solvers.solution import Solution, Stopping
from ._typing import Array, ArrayLike
from .exceptions import warn


@inherit_descriptions(LogisticRegression)
class FirthLogisticRegression(Deployable):
    """Two-class logistic regression with less bias, and finite estimates under separation.

    It maximises `log-likelihood + log det(information) / 2` (Firth, 1993). That is not always
    concave, so the fit searches for other maxima where there may be some, and keeps the highest.
    See docs/inference.md#firths-regression.

    Parameters
    ----------
    fit_intercept : bool, default=True
        Whether to fit an intercept.
    unseen_levels : {"auto", "error", "zero"}, default="auto"
        What a prediction does with a level that the fit did not see. "auto" and "error" refuse it.
        Under "zero", it adds nothing to the linear predictor.
    missing : {"error", "indicator"}, default="error"
    min_frequency : int or float, default=None
    tol : float, default=1e-8
        The solver stops when its estimate of the relative gap is under `tol` squared.
    max_iter : int, default=1000
        The maximum number of iterations, before any search for other maxima.
    n_jobs : int, default=None

    Attributes
    ----------
    n_maxima_ : int
        How many maxima the search found. A fit that did not converge makes no search, and has 0.
    n_iter_ : ndarray of shape (1,)
        The number of iterations, before any search for other maxima.
    converged_ : bool
        Whether `tol` was met.
    gap_ : float
        An estimate of the relative distance from the local maximum that was found, not a bound.
    coef_ : ndarray of shape (n_outputs, n_columns)
    intercept_ : ndarray of shape (n_outputs,)
    weights : ndarray of shape (n_columns,) or (n_classes, n_columns)
    bias : float or ndarray of shape (n_classes,)
    classes_ : ndarray of shape (n_classes,)
    n_features_in_ : int
    feature_names_in_ : ndarray of shape (n_features,)
    coef_names_ : ndarray of shape (n_columns,)
    encoding_ : Encoding or None
    feature_importances_ : ndarray of shape (n_features,)
    needs_offset_ : bool

    Examples
    --------
    These classes are separated, so the likelihood alone has no maximum.

    >>> from logreg_fast import FirthLogisticRegression
    >>> FirthLogisticRegression().fit([[0], [0], [1], [1]], [0, 0, 1, 1]).coef_.round(2)
    array([[3.22]])
    """

    converged_: bool
    gap_: float
    n_iter_: Array
    n_maxima_ = 0

    def __init__(
        self,
        *,
        fit_intercept: bool = True,
        unseen_levels: str = "auto",
        missing: str = "error",
        min_frequency: float | None = None,
        tol: float = 1e-8,
        max_iter: int = 1000,
        n_jobs: int | None = None,
    ) -> None:
        self.fit_intercept = fit_intercept
        self.unseen_levels = unseen_levels
        self.missing = missing
        self.min_frequency = min_frequency
        self.tol = tol
        self.max_iter = max_iter
        self.n_jobs = n_jobs

    @inherit_descriptions(LogisticRegression.fit)
    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        offset: ArrayLike | None = None,
        trials: ArrayLike | None = None,
    ) -> Self:
        """Fit the model to two classes.

        Parameters
        ----------
        X : array-like, sparse matrix or frame of shape (n_samples, n_features)
            Finite numbers, dense or sparse, or a data frame. A Dask collection is refused.
        y : array-like of shape (n_samples,)
        sample_weight : float or array-like of shape (n_samples,), default=None
            How many observations each row stands for, so the scale matters. None means 1.
        offset : float or array-like of shape (n_samples,), default=None
            Finite numbers to add to each row's linear predictor, or one number for all.
        trials : float or array-like of shape (n_samples,), default=None

        Returns
        -------
        self
            The fitted estimator.

        Examples
        --------
        >>> from logreg_fast import FirthLogisticRegression
        >>> FirthLogisticRegression().fit([[0], [1]], [0, 1], sample_weight=[2, 2]).coef_.round(2)
        array([[3.22]])
        """
        refuse_dask(X, "Firth's regression")
        stopping = Stopping(*settings.gap_and_steps(self.tol, self.max_iter))
        settings.unseen_rule(self.unseen_levels)
        training = read_training_set(
            X,
            y,
            sample_weight,
            offset=offset,
            trials=trials,
            penalised=False,
            fit_intercept=settings.flag(self.fit_intercept, "fit_intercept"),
            threads=Threads(settings.thread_count(self.n_jobs)),
            reader=Preparation.of(self.missing, self.min_frequency),
        )
        if len(training.classes) > 2:
            raise ValueError(
                f"Only binary classification is supported. y has {len(training.classes)} classes: "
                "use LogisticRegression."
            )
        with explaining_overflow(training, "X, the weights or the offsets are too extreme"):
            solution, n_maxima = solve_firth(training, stopping)
        coef, intercept = training.to_model(solution.coefficients)
        fitted = {
            "coef_": coef,
            "intercept_": intercept,
            "converged_": solution.converged,
            "gap_": solution.gap,
            "n_iter_": np.array([solution.n_iter], np.int32),
            "n_maxima_": n_maxima,
        }
        self._replace_fit(fitted | training.with_means())
        return self

    @inherit_descriptions(LogisticRegression.summary)
    def summary(
        self,
        X: ArrayLike,
        y: ArrayLike,
        *,
        sample_weight: ArrayLike | None = None,
        offset: ArrayLike | None = None,
        trials: ArrayLike | None = None,
        level: float = 0.95,
        method: str = "profile",
        terms: str | Iterable[str] | None = None,
        reference: Label | None = None,
        weight_type: str = "auto",
    ) -> Summary:
        """Give standard errors, tests and intervals, from the data that the model was fitted on.

        Parameters
        ----------
        X : array-like, sparse matrix or frame of shape (n_samples, n_features)
        y : array-like of shape (n_samples,)
        sample_weight : float or array-like of shape (n_samples,), default=None
        offset : float or array-like of shape (n_samples,), default=None
        trials : float or array-like of shape (n_samples,), default=None
        level : float, default=0.95
        method : {"profile", "wald"}, default="profile"
            Whether intervals and p values come from the profile of the penalised likelihood, or
            from the standard errors. Those are quicker, but poor near separation.
        terms : str or iterable of str, default=None
            The rows of the table to profile, by default all. A categorical column's name stands
            for all its levels. The other rows get Wald's intervals and p values.
        reference : label, default=None
        weight_type : {"auto", "frequency"}, default="auto"
            The weights must be frequencies. "auto" refuses fractional ones, since they are
            usually sampling weights.

        Returns
        -------
        Summary
            The table, which also gives marginal effects and intervals for probabilities.

        Raises
        ------
        ValueError
            If the errors would not be valid, as with sampling weights or collinear columns.

        Examples
        --------
        >>> from logreg_fast import FirthLogisticRegression
        >>> X, y = [[0], [0], [1], [1]], [0, 0, 1, 1]
        >>> FirthLogisticRegression().fit(X, y).summary(X, y).conf_int[1].round(1)
        array([-0.4,  9.1])
        """
        refuse_dask(X, "Firth's regression")
        training = validity.read_again(self, X, y, sample_weight, offset, trials)
        weighting = read_weighting(weight_type, training.data, sample_weight is not None, False)
        request = read_request(X, y, training, level, reference, weighting)
        profiled = profiled_terms(method, terms, training)
        return summarise_firth(self, training, request, profiled, self.n_maxima_)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags


def solve_firth(training: TrainingSet, stopping: Stopping) -> tuple[Solution, int]:
    """The highest maximum, and how many were found.

    Columns that are combinations of earlier ones are left out, and get zeros.
    """
    data, design = training.data, training.data.design
    assert isinstance(data, Observations)
    validity.require_few_coefficients(design.n_terms)
    largest = validity.largest_information(data)
    kept = np.flatnonzero(~largest.is_dependent[design.has_intercept :])
    if largest.is_singular:
        problem = validity.describe_collinearity(training, largest)
        if not len(kept):
            raise ValueError(problem)
        warn(UserWarning, f"{problem} Those that add nothing to the ones before them get zeros.")
        data = data.take_columns(kept)
        largest = validity.largest_information(data)

    objective = FirthObjective(data)
    square_sizes = 4 * np.diag(largest.matrix)[design.has_intercept :] / data.total_weight
    start = first_point(objective, square_sizes)
    if start.value == math.inf:
        raise NotFiniteError
    point, solution = descend(objective, start.coefficients, stopping)
    minima = local_minima(objective, point) if solution.converged else []
    if minima and minima[0] is not point:
        best = descend(objective, minima[0].coefficients, stopping)[1]
        solution = replace(best, n_iter=solution.n_iter)
    warn_unless_converged(objective.likelihood, solution, stopping, training)
    coefficients = np.zeros(design.n_terms)
    coefficients[[*kept, *range(design.n_columns, design.n_terms)]] = solution.coefficients
    return replace(solution, coefficients=coefficients), len(minima)
