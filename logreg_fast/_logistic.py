"""The LogisticRegression estimator."""

from __future__ import annotations

import math
from typing import Any, Self

import numpy as np

from ._annotations import Bounds, ClassWeight, Label, PenaltyFactor, Seed
from ._deployable import Deployable
from ._diagnosis import (
    TOO_EXTREME,
    explaining_overflow,
    warn_if_cost_rises,
    warn_if_short_of_optimum,
    warn_unless_converged,
)
from ._estimator import request_setter, unless
from ._help import inherit_descriptions
from ._inference import validity
from ._inference.summarise import read_request, summarise
from ._inference.summary import Summary
from ._inference.weighting import read_weighting
from ._inputs import settings, spellings
from ._inputs.block import Arguments
from ._inputs.frames import require_same_index
from ._inputs.penalties import exempt_columns, read_penalty
from ._inputs.preparation import Preparation
from ._inputs.training_set import TrainingSet, read_training_set
from ._online.memory import memory_of_fit
from ._online.update import needs_all_rows, obstacle_to_updates, update
from ._parallel.threads import Threads
from ._problem.family import family_for
from ._problem.objective import Objective
from ._progress import progress
from ._solvers.gradient_descent import descend
from ._solvers.solution import Stopping
from ._solvers.solver import solve
from ._typing import Array, ArrayLike, Floats


@inherit_descriptions()
class LogisticRegression(Deployable):
    """Logistic regression that reaches the optimum, without scaling or a choice of solver.

    With row weights s, penalty factors f and r = l1_ratio, it minimises scikit-learn's objective

        sum_i s_i logloss(y_i, x_i w + b + offset_i)
            + (1 / C) sum_j f_j ((1 - r) w_j^2 / 2 + r |w_j|)

    and stops when a duality gap shows that it is within `tol` squared of the optimum, in relative
    terms. More than two classes are fitted by softmax (multinomial) regression. Giving `lr` or
    `n_iters` selects plain gradient descent instead. The parameters are checked by `fit`.

    Parameters
    ----------
    penalty : {"l2", "l1", "elasticnet", None}, default="deprecated"
        scikit-learn's older way to name the penalty. The default leaves it to the other parameters,
        and contradicting them is an error. See docs/scikit-learn.md#arguments.
    C : float, default=None
        The inverse strength of the penalty; `np.inf` for none. None means 1, or no penalty under
        gradient descent.
    alpha : float, default=None
        1 / C, in place of `C`. Beside a `C`, any value but 1 is an error.
    l1_ratio : float, default=0.0
        The lasso's share of the penalty, from 0 (ridge) to 1 (lasso). Values between are the
        elastic net. See docs/penalties.md#lasso-and-elastic-net.
    penalty_factor : array-like of shape (n_features,) or dict, default=None
        A factor on each column's penalty, where 0 leaves the column unpenalised. A dict is keyed by
        position or name, and the other columns have 1. See
        docs/penalties.md#penalty-factors-and-bounds.
    bounds : pair, array-like of shape (n_features, 2) or dict, default=None
        `(lower, upper)` for each column's coefficient, or one pair for all. None is no limit. A
        dict is keyed by position or name.
    fit_intercept : bool, default=True
        Whether to fit an intercept, which is never penalised.
    class_weight : dict or "balanced", default=None
        A dict from label to a factor on its rows' weights, or "balanced" for the same total weight
        in each class.
    unseen_levels : {"auto", "error", "zero"}, default="auto"
        What a prediction does with a level that the fit did not see. Under "auto", it adds nothing
        to the linear predictor if its column is penalised, and is an error if not. "error" always
        refuses it, and "zero" never does. See docs/data-frames.md#unseen-levels.
    missing : {"error", "indicator"}, default="error"
        "indicator" fills a numeric column with its training mean and adds a column that flags it.
        In a categorical column, missing is then a level. See docs/production.md#missing-values.
    standardize : bool, default=False
        Whether to penalise numeric columns as if they had unit variance. The coefficients stay in
        the original units. See docs/production.md#scaling.
    min_frequency : int or float, default=None
        Levels with fewer rows than this, or than this share of the rows, are pooled into one. An
        unseen level then joins them.
    tol : float, default=1e-4
        Stop when the relative gap to the optimum is under `tol` squared. 0 asks for all that
        rounding allows. See docs/guide.md#accuracy.
    max_iter : int, default=1000
        The most Newton-type iterations of a fit.
    warm_start : bool, default=False
        Start from the last fit's coefficients, if their shape suits the data.
    solver : str, default="auto"
        "auto" reaches the optimum, and so does each of scikit-learn's names, such as "lbfgs". "gd"
        is plain gradient descent, which ignores `tol` and `max_iter`.
    lr : float, default=None
        The learning rate. Giving it selects gradient descent, where None means 0.001.
    n_iters : int, default=None
        The number of steps. Giving it selects gradient descent, where None means 1000.
    n_jobs : int, default=None
        The most threads. None and -1 mean all allowed cores, and -2 all but one.
    verbose : int, default=0
        Above 0, show a progress bar on standard error.
    random_state : int, RandomState or Generator, default=None
        Checked and ignored, since the same data always gives the same fit.
    dual : bool, default=False
        A setting of scikit-learn's liblinear solver, which is checked and ignored.
    intercept_scaling : float, default=1
        A setting of scikit-learn's liblinear solver, which is checked and ignored.

    Attributes
    ----------
    coef_ : ndarray of shape (n_outputs, n_columns)
    intercept_ : ndarray of shape (n_outputs,)
        The intercept; 0 without `fit_intercept`.
    weights : ndarray of shape (n_columns,) or (n_classes, n_columns)
    bias : float or ndarray of shape (n_classes,)
    classes_ : ndarray of shape (n_classes,)
        The labels, sorted.
    n_features_in_ : int
        The number of columns of X, before any are encoded.
    feature_names_in_ : ndarray of shape (n_features,)
        The names of the columns of X. It exists if X was a frame whose names were all strings.
    coef_names_ : ndarray of shape (n_columns,)
        The names of the columns of `coef_`, such as "job[staff]". It exists if X was a frame,
        or `missing` is "indicator".
    encoding_ : Encoding or None
        How a frame was encoded. Its dicts `levels`, `references` and `types` give each categorical
        column's levels, its reference level if it has one, and the types of its values. `pooled`
        gives its infrequent levels. See docs/data-frames.md#levels.
    feature_importances_ : ndarray of shape (n_features,)
    needs_offset_ : bool
        Whether the fit had an offset, so that predictions need one too.
    n_iter_ : ndarray of shape (1,)
        The iterations or steps taken.
    converged_ : bool
        Whether `tol` was met. False under gradient descent, which does not check.
    gap_ : float
        An upper bound on (objective - optimum) / optimum. It is infinite if none was found, and NaN
        under gradient descent and after `partial_fit` has added to a model.
    cost_history_ : ndarray of shape (n_iters,)
        Gradient descent only: before each step, the objective divided by the total weight.

    See Also
    --------
    LogisticRegressionCV : Chooses `C` and `l1_ratio` by cross-validation.
    FirthLogisticRegression : Gives finite estimates under separation, with less bias.
    regularization_path : Fits many values of `C`.

    Examples
    --------
    >>> from logreg_fast import LogisticRegression
    >>> X, y = [[1], [2], [3], [4]], [0, 1, 0, 1]
    >>> model = LogisticRegression(C=10).fit(X, y)
    >>> model.predict_proba([[5]]).round(2)
    array([[0.12, 0.88]])
    >>> model.converged_
    True
    """

    converged_: bool
    gap_: float
    n_iter_: Array
    cost_history_: Floats

    def __init__(
        self,
        penalty: str | None = spellings.UNSET,
        *,
        C: float | None = None,
        alpha: float | None = None,
        l1_ratio: float | None = 0.0,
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
        warm_start: bool = False,
        solver: str = "auto",
        lr: float | None = None,
        n_iters: int | None = None,
        n_jobs: int | None = None,
        verbose: int = 0,
        random_state: Seed = None,
        dual: bool = False,
        intercept_scaling: float = 1,
    ) -> None:
        self.penalty = penalty
        self.C = C
        self.alpha = alpha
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
        self.warm_start = warm_start
        self.solver = solver
        self.lr = lr
        self.n_iters = n_iters
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.random_state = random_state
        self.dual = dual
        self.intercept_scaling = intercept_scaling

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        offset: ArrayLike | None = None,
        trials: ArrayLike | None = None,
    ) -> Self:
        """Fit the model. If this fails or is interrupted, the estimator stays as it was.

        Parameters
        ----------
        X : array-like, sparse matrix or frame of shape (n_samples, n_features)
            Finite numbers, dense or in any SciPy sparse format; a pandas, polars or Arrow frame,
            whose text and categorical columns are encoded; or a memory map, Dask array or Dask
            frame. See docs/data-frames.md and docs/large-data.md.
        y : array-like of shape (n_samples,)
            The labels: single values that can be sorted, such as numbers, strings or dates, or
            members of one `Enum`. Tuples and other collections are refused. In a list, members that
            are also integers or strings (`IntEnum`, `StrEnum`) become their values; an object array
            keeps them.
        sample_weight : float or array-like of shape (n_samples,), default=None
            A finite weight, zero or more, for each row, or one for all. The largest must lie
            between 1e-100 and 1e100. None means 1.
        offset : float or array-like of shape (n_samples,) or (n_samples, n_classes), default=None
            Finite numbers to add to each row's linear predictor, or one number for all. With more
            than two classes, an array has a column for each. See docs/data-frames.md#offsets.
        trials : float or array-like of shape (n_samples,), default=None
            With trials, y is no labels. A vector counts successes, and a matrix has each class's
            count, with rows that sum to `trials`. For rates or soft labels, pass 1. See
            docs/counts.md.

        Returns
        -------
        self
            The fitted estimator.

        Warns
        -----
        ConvergenceWarning
            If the fit falls short of `tol`, or the cost of gradient descent rises.
        SeparationWarning
            If there is no penalty, and some columns separate the classes.

        Examples
        --------
        >>> from logreg_fast import LogisticRegression
        >>> X, y = [[1], [2], [3], [4]], [0, 1, 0, 1]
        >>> LogisticRegression().fit(X, y, sample_weight=[3, 1, 1, 3]).coef_.round(2)
        array([[1.01]])
        """
        by_descent = spellings.wants_descent(self.solver, self.lr, self.n_iters)
        l1_ratio = spellings.lasso_share(self.penalty, self.l1_ratio)
        C = spellings.inverse_strength(self.penalty, self.C, by_descent, self.alpha)
        settings.unseen_rule(self.unseen_levels)
        settings.is_verbose(self.verbose)
        spellings.check_ignored(self.dual, self.intercept_scaling, self.random_state)
        training = read_training_set(
            X,
            y,
            sample_weight,
            offset=offset,
            trials=trials,
            penalised=math.isfinite(C),
            exempt=exempt_columns(self.penalty_factor),
            class_weight=self.class_weight,
            fit_intercept=settings.flag(self.fit_intercept, "fit_intercept"),
            as_given=by_descent,
            threads=Threads(settings.thread_count(self.n_jobs)),
            reader=Preparation.of(self.missing, self.min_frequency),
        )
        penalty = read_penalty(
            training, C, l1_ratio, self.penalty_factor, self.bounds, self.standardize
        )
        objective = Objective(training.data, penalty)
        cause = "lr is far too large" if by_descent else TOO_EXTREME
        with explaining_overflow(training, cause):
            if by_descent:
                coefficients, fitted = self._descend(objective, training)
            else:
                coefficients, fitted = self._solve(objective, training, C)
        fitted["coef_"], fitted["intercept_"] = training.to_model(coefficients)
        self._replace_fit(fitted | training.with_means())
        return self

    @unless(obstacle_to_updates)
    @inherit_descriptions(fit)
    def partial_fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        classes: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        *,
        offset: ArrayLike | None = None,
        trials: ArrayLike | None = None,
        decay: float = 1.0,
    ) -> Self:
        """Learn from one more batch. The result approximates a fit to all the rows so far.

        The earlier rows count through a quadratic summary of their loss, and the penalty counts
        once. It must be a ridge. A call may follow `fit`, and one that fails changes nothing. See
        docs/streams.md.

        Parameters
        ----------
        X : array-like, sparse matrix or frame of shape (n_samples, n_features)
            The new rows, in memory. A frame may bring new levels.
        y : array-like of shape (n_samples,)
            Their labels, which need not include every class.
        classes : array-like of shape (n_classes,), default=None
            All the labels that will ever occur. The first call needs them, unless it has `trials`.
        sample_weight : float or array-like of shape (n_samples,), default=None
        offset : float or array-like of shape (n_samples,) or (n_samples, n_classes), default=None
        trials : float or array-like of shape (n_samples,), default=None
        decay : float, default=1.0
            The factor, above 0 and at most 1, on the weight of all earlier rows.

        Returns
        -------
        self
            The fitted estimator.

        Examples
        --------
        >>> from logreg_fast import LogisticRegression
        >>> model = LogisticRegression().partial_fit([[1], [2], [3]], [0, 1, 0], classes=[0, 1])
        >>> model.partial_fit([[4]], [1]).coef_.round(1)
        array([[0.5]])
        """
        arguments = Arguments(X, y, sample_weight, offset, trials)
        self._replace_fit(update(self, arguments, classes, decay))
        return self

    set_partial_fit_request = request_setter("partial_fit")

    def summary(
        self,
        X: ArrayLike,
        y: ArrayLike,
        *,
        sample_weight: ArrayLike | None = None,
        offset: ArrayLike | None = None,
        trials: ArrayLike | None = None,
        cov: str = "model",
        clusters: ArrayLike | None = None,
        level: float = 0.95,
        reference: Label | None = None,
        weight_type: str = "auto",
    ) -> Summary:
        """Give standard errors, tests and intervals, from the data of a fit with no penalty.

        Parameters
        ----------
        X : array-like, sparse matrix or frame of shape (n_samples, n_features)
            The rows that `fit` was given. A model keeps no training data.
        y : array-like of shape (n_samples,)
            The labels that `fit` was given.
        sample_weight : float or array-like of shape (n_samples,), default=None
            The weights that `fit` was given.
        offset : float or array-like of shape (n_samples,) or (n_samples, n_classes), default=None
            The offsets that `fit` was given.
        trials : float or array-like of shape (n_samples,), default=None
            The trials that `fit` was given.
        cov : {"model", "HC0", "HC1", "HC2", "HC3", "cluster", "quasi"}, default="model"
            The estimate of the covariance. Under sampling weights, "model" gives way to the
            linearised estimate of R's `svyglm`. "quasi" allows for overdispersion. See
            docs/inference.md#covariances.
        clusters : array-like of shape (n_samples,), default=None
            A label for each row. Rows with the same label may depend on each other. An array or
            a frame of two columns clusters in two ways.
        level : float, default=0.95
            The coverage of the intervals.
        reference : label, default=None
            The class that the log-odds are against. By default it is the first in the order that
            y declares, as a categorical or an Enum does, or else the first of `classes_`.
        weight_type : {"auto", "frequency", "sampling"}, default="auto"
            A frequency counts observations. A row with a sampling weight is one observation, and
            the scale of those weights does not matter. "auto" means "sampling" with a robust or
            clustered covariance or any fractional weight, and "frequency" otherwise.

        Returns
        -------
        Summary
            The table, which also gives marginal effects and intervals for probabilities.

        Raises
        ------
        ValueError
            If the errors would not be valid, as with a penalty or complete separation.

        Examples
        --------
        >>> from logreg_fast import LogisticRegression
        >>> X, y = [[1], [2], [3], [4]], [0, 1, 0, 1]
        >>> model = LogisticRegression(C=float("inf")).fit(X, y)
        >>> model.summary(X, y, cov="HC1").std_err.round(2)
        array([3.01, 1.02])
        """
        require_same_index(X, clusters=clusters)
        training = validity.read_again(self, X, y, sample_weight, offset, trials)
        by_descent = spellings.wants_descent(self.solver, self.lr, self.n_iters)
        C = spellings.inverse_strength(self.penalty, self.C, by_descent, self.alpha)
        penalty = read_penalty(training, C, 0.0, self.penalty_factor, self.bounds)
        validity.require_plain_likelihood(penalty, self.class_weight)
        robust = clusters is not None or str(cov) not in ("model", "quasi")
        weighting = read_weighting(weight_type, training.data, sample_weight is not None, robust)
        request = read_request(X, y, training, level, reference, weighting)
        return summarise(self, training, penalty, request, cov, clusters)

    def _warm_coefficients(self, training: TrainingSet) -> Floats | None:
        """The last fit's coefficients, if `warm_start` is on and they suit the new data."""
        if not (settings.flag(self.warm_start, "warm_start") and hasattr(self, "coef_")):
            return None
        n_rows = family_for(len(training.classes)).n_outputs
        if np.shape(self.coef_) != (n_rows, training.n_columns):
            return None
        intercept = np.broadcast_to(getattr(self, "intercept_", 0.0), n_rows)
        return training.from_model(self._dense_coef(), intercept)

    def _solve(
        self, objective: Objective, training: TrainingSet, C: float
    ) -> tuple[Floats, dict[str, Any]]:
        can_update = objective.penalty.is_smooth and math.inf > C and not needs_all_rows(self)
        stopping = Stopping(*settings.gap_and_steps(self.tol, self.max_iter))
        with progress(self.verbose, "step") as stopping.report:
            solution = solve(objective, stopping, self._warm_coefficients(training), can_update)
        warn_unless_converged(objective, solution, stopping, training)
        return solution.coefficients, memory_of_fit(solution, training, C) | {
            "converged_": solution.converged,
            "gap_": solution.gap,
            "n_iter_": np.array([solution.n_iter], np.int32),
        }

    def _descend(
        self, objective: Objective, training: TrainingSet
    ) -> tuple[Floats, dict[str, Any]]:
        settings.gap_and_steps(self.tol, self.max_iter)  # unused here, but still checked
        rate = 0.001 if self.lr is None else settings.positive(self.lr, "lr")
        n_steps = 1000 if self.n_iters is None else settings.count(self.n_iters, "n_iters")
        start = self._warm_coefficients(training)
        start = np.zeros(objective.size) if start is None else start
        with progress(self.verbose, "step", n_steps) as report:
            coefficients, costs = descend(objective, start, rate, n_steps, report)
        warn_if_cost_rises(costs, rate, "lr")
        if self.lr is None and self.solver != "gd":
            warn_if_short_of_optimum(objective, coefficients, n_steps)
        return coefficients, {
            "converged_": False,
            "gap_": math.nan,
            "n_iter_": np.array([n_steps]),
            "cost_history_": costs,
        }
