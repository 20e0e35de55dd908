"""The LogisticRegressionCV estimator."""

from __future__ import annotations

import math
from functools import cached_property, partial
from typing import Any, Self

import numpy as np

from ._annotations import (
    Bounds,
    ClassWeight,
    CrossValidation,
    PenaltyFactor,
    Scorer,
    Seed,
    metadata_routing,
)
from ._deployable import Deployable
from ._diagnosis import explaining_overflow, warn_unless_converged
from ._help import inherit_descriptions
from ._inputs import settings, spellings
from ._inputs.block import Arguments
from ._inputs.counts import read_targets
from ._inputs.frames import is_dask
from ._inputs.labels import as_labels
from ._inputs.penalties import exempt_columns, read_penalty
from ._inputs.preparation import Preparation
from ._inputs.training_set import TrainingSet, read_training_set
from ._inputs.weights import as_weights
from ._logistic import LogisticRegression
from ._parallel.tasks import SharedThreads
from ._problem.objective import Objective
from ._problem.penalty import Penalty
from ._progress import progress
from ._solvers.solution import Stopping
from ._solvers.solver import solve
from ._typing import Array, ArrayLike, Floats
from ._validation import grid
from ._validation.default_grid import search_around_best
from ._validation.folds import require_count
from ._validation.scoring import (
    AUTOMATIC,
    Metric,
    ScoredFolds,
    as_single_fit,
    class_counts,
    log_likelihoods,
)
from ._validation.search import Folds, Packed, Search, unpack


@inherit_descriptions(LogisticRegression)
class LogisticRegressionCV(Deployable):
    """`LogisticRegression` with `C` and `l1_ratio` chosen by cross-validation.

    Every fold is solved at every C to the accuracy of a single fit. See
    docs/penalties.md#cross-validation.

    Parameters
    ----------
    Cs : int or array-like of shape (n_Cs,), default=None
        The values of C to try, or how many to space evenly in log C from 1e-4 to 1e4. `np.inf` is
        no penalty. None finds the best C in the data, in steps of a factor of 2. See
        docs/penalties.md#the-default-grid.
    alphas : int or array-like of shape (n_Cs,), default=None
        The grid as values of 1 / C, in place of `Cs`.
    l1_ratios : array-like of shape (n_l1_ratios,), default=None
        The values of `l1_ratio` to try. None means `[0]`, or `[1]` with `penalty="l1"`.
    cv : int, splitter or iterable of index pairs, default=None
        The folds. None means five stratified folds that are shuffled by a fixed seed. A number
        gives those of scikit-learn's `StratifiedKFold`, which are not shuffled. See
        docs/penalties.md#folds.
    scoring : str, callable or None, default="auto"
        The score of the held-out rows, where higher is better: the name of a scikit-learn scorer,
        or a function `(model, X, y)`. "auto" is minus the log loss, and None is the accuracy. See
        docs/penalties.md#scores.
    one_standard_error : bool, default=False
        Choose the smallest C that scores within one standard error of the best.
    refit : bool, default=True
        Fit all rows at the chosen C. If false, average the folds' coefficients, C and `l1_ratio`:
        each fold's best, or those that `one_standard_error` chooses.
    penalty_factor : array-like of shape (n_features,) or dict, default=None
    bounds : pair, array-like of shape (n_features, 2) or dict, default=None
    fit_intercept : bool, default=True
    class_weight : dict or "balanced", default=None
    unseen_levels : {"auto", "error", "zero"}, default="auto"
    missing : {"error", "indicator"}, default="error"
    standardize : bool, default=False
    min_frequency : int or float, default=None
    tol : float, default=1e-4
    max_iter : int, default=1000
    n_jobs : int, default=None
    verbose : int, default=0
    penalty : {"l2", "l1", "elasticnet"}, default="deprecated"
    solver : str, default="auto"
        "auto" or one of scikit-learn's names, which all reach the optimum. "gd" is an error.
    random_state : int, RandomState or Generator, default=None
    dual : bool, default=False
    intercept_scaling : float, default=1
    use_legacy_attributes : bool, default=False
        scikit-learn's switch to its older shapes of the attributes. True is an error.

    Attributes
    ----------
    C_ : float
        The chosen C. A tie goes to the earlier C, then the earlier `l1_ratio`.
    l1_ratio_ : float
        The chosen `l1_ratio`.
    alpha_ : float
    Cs_ : ndarray of shape (n_Cs,)
        The values of C that were tried.
    l1_ratios_ : ndarray of shape (n_l1_ratios,)
        The values of `l1_ratio` that were tried.
    alphas_ : ndarray of shape (n_Cs,)
    scores_ : ndarray of shape (n_folds, n_l1_ratios, n_Cs)
        The held-out score of each fit.
    n_iter_ : ndarray of shape (n_folds, n_l1_ratios, n_Cs)
        The iterations of each fit.
    coefs_paths_ : ndarray of shape (n_folds, n_l1_ratios, n_Cs, n_outputs, n_columns + 1)
    converged_ : bool
        Whether every fit met `tol`.
    gap_ : float
        An upper bound on the refit's relative gap to the optimum; NaN without a refit.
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
    >>> from logreg_fast import LogisticRegressionCV
    >>> X, y = [[1], [2], [3], [4], [5], [6]], [0, 0, 1, 0, 1, 1]
    >>> search = LogisticRegressionCV(Cs=[0.01, 1, 100], cv=3).fit(X, y)
    >>> search.C_
    1.0
    >>> search.scores_.shape
    (3, 1, 3)
    """

    C_: float
    l1_ratio_: float
    Cs_: Floats
    l1_ratios_: Floats
    scores_: Floats
    n_iter_: Array
    converged_: bool
    gap_: float
    _packed_paths_: list[Packed]
    _has_intercept_: bool

    def __init__(
        self,
        *,
        Cs: int | ArrayLike | None = None,
        alphas: int | ArrayLike | None = None,
        l1_ratios: ArrayLike | None = None,
        cv: CrossValidation | None = None,
        scoring: str | Scorer | None = "auto",
        one_standard_error: bool = False,
        refit: bool = True,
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
        penalty: str = spellings.UNSET,
        solver: str = "auto",
        random_state: Seed = None,
        dual: bool = False,
        intercept_scaling: float = 1,
        use_legacy_attributes: bool = False,
    ) -> None:
        self.Cs = Cs
        self.alphas = alphas
        self.l1_ratios = l1_ratios
        self.cv: Any = cv
        self.scoring = scoring
        self.one_standard_error = one_standard_error
        self.refit = refit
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
        self.penalty = penalty
        self.solver = solver
        self.random_state = random_state
        self.dual = dual
        self.intercept_scaling = intercept_scaling
        self.use_legacy_attributes = use_legacy_attributes

    @inherit_descriptions(LogisticRegression.fit)
    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        groups: ArrayLike | None = None,
        offset: ArrayLike | None = None,
        trials: ArrayLike | None = None,
    ) -> Self:
        """Cross-validate and fit. If this fails or is interrupted, the estimator stays as it was.

        Parameters
        ----------
        X : array-like, sparse matrix or frame of shape (n_samples, n_features)
        y : array-like of shape (n_samples,)
        sample_weight : float or array-like of shape (n_samples,), default=None
        groups : array-like of shape (n_samples,), default=None
            A group label for each row, which is passed to the splitter in `cv`.
        offset : float or array-like of shape (n_samples,) or (n_samples, n_classes), default=None
        trials : float or array-like of shape (n_samples,), default=None

        Returns
        -------
        self
            The fitted estimator.

        Warns
        -----
        UserWarning
            If no `Cs` is given, and the best score lies at an end of the grid.

        Examples
        --------
        >>> from sklearn.model_selection import GroupKFold
        >>> from logreg_fast import LogisticRegressionCV
        >>> X, y = [[1], [2], [3], [4], [5], [6]], [0, 0, 1, 0, 1, 1]
        >>> search = LogisticRegressionCV(Cs=[0.01, 1], cv=GroupKFold(3))
        >>> search.fit(X, y, groups=["a", "b", "a", "c", "b", "c"]).C_
        1.0
        """
        self._check_switches()
        Cs = grid.read_Cs(self.Cs, self.alphas)
        ratios = grid.read_l1_ratios(self.penalty, self.l1_ratios)
        metric, threads = Metric(self.scoring), SharedThreads(settings.thread_count(self.n_jobs))
        stopping = Stopping(*settings.gap_and_steps(self.tol, self.max_iter))
        if is_dask(X):
            require_count(self.cv, groups)
            metric.require_additive()
        training = read_training_set(
            X,
            y,
            sample_weight,
            offset=offset,
            trials=trials,
            penalised=Cs is None or math.isfinite(Cs.min()),
            exempt=exempt_columns(self.penalty_factor),
            class_weight=self.class_weight,
            fit_intercept=self.fit_intercept,
            threads=threads,
            reader=Preparation.of(self.missing, self.min_frequency),
        )

        def read_penalties(problem: TrainingSet) -> list[Penalty]:
            return [
                read_penalty(problem, 1, r, self.penalty_factor, self.bounds, self.standardize)
                for r in ratios
            ]

        folds = self._folds(
            training, metric, Arguments(X, y, sample_weight, offset, trials), groups
        )
        search = Search(training, folds, read_penalties, self.standardize)
        n_fits = None if Cs is None else len(folds) * len(ratios) * len(Cs)
        with progress(self.verbose, "fit", n_fits) as report, explaining_overflow(training):
            solve_at = partial(search.add, stopping=stopping, threads=threads, report=report)
            if Cs is None:
                search_around_best(search, solve_at, self.one_standard_error, metric.is_log_loss)
            else:
                solve_at(Cs)

        fitted = self._choose(search, ratios)
        if self.refit:
            fitted |= self._refit(fitted, training, stopping)
        else:  # the penalty chosen still says which unseen levels get zero
            read_penalty(training, fitted["C_"], 0, self.penalty_factor, self.bounds)
        if fitted["converged_"]:  # or else the refit has warned
            fitted["converged_"] = search.check_convergence(stopping)
        fitted |= {"Cs_": search.Cs, "l1_ratios_": ratios, "scores_": search.imputed_scores()}
        fitted |= {"n_iter_": search.n_iters, "_packed_paths_": search.models.ravel().tolist()}
        self._replace_fit(fitted | training.with_means() | {"_has_intercept_": self.fit_intercept})
        return self

    @property
    def alphas_(self) -> Floats:
        """The inverse of each of `Cs_`.

        Returns
        -------
        ndarray of shape (n_Cs,)

        Examples
        --------
        >>> from logreg_fast import LogisticRegressionCV
        >>> X, y = [[1], [2], [3], [4], [5], [6]], [0, 0, 1, 0, 1, 1]
        >>> LogisticRegressionCV(Cs=[0.5, 2], cv=3).fit(X, y).alphas_
        array([2. , 0.5])
        """
        given: Any = self.alphas  # inverting twice could change their last digits
        is_listed = np.ndim(given) and np.array_equal(grid.inverses(given), self.Cs_)
        return np.array(given, float) if is_listed else grid.inverses(self.Cs_)

    @property
    def alpha_(self) -> float:
        """The inverse of `C_`.

        Returns
        -------
        float

        Examples
        --------
        >>> from logreg_fast import LogisticRegressionCV
        >>> X, y = [[1], [2], [3], [4], [5], [6]], [0, 0, 1, 0, 1, 1]
        >>> LogisticRegressionCV(alphas=[100, 1], cv=3).fit(X, y).alpha_
        1.0
        """
        return float(next(iter(self.alphas_[self.Cs_ == self.C_]), 1 / self.C_))

    @cached_property
    def coefs_paths_(self) -> Floats:
        """The coefficients of each fit, then its intercept if there is one.

        It is built when first read, since much of it may be zeros.

        Returns
        -------
        ndarray of shape (n_folds, n_l1_ratios, n_Cs, n_outputs, n_columns + 1)

        Examples
        --------
        >>> from logreg_fast import LogisticRegressionCV
        >>> X, y = [[1], [2], [3], [4], [5], [6]], [0, 0, 1, 0, 1, 1]
        >>> LogisticRegressionCV(Cs=4, cv=3).fit(X, y).coefs_paths_.shape
        (3, 1, 4, 1, 2)
        """
        n_outputs, n_columns = self._dense_coef().shape
        tables = unpack(self._packed_paths_, (n_outputs, n_columns + 1))
        tables = tables.reshape(*self.scores_.shape, n_outputs, -1)
        return tables if self._has_intercept_ else tables[..., :-1]

    @inherit_descriptions(Deployable.score)
    def score(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        offset: ArrayLike | None = None,
        trials: ArrayLike | None = None,
    ) -> float:
        """Compute the score that `scoring` names, or under "auto" the accuracy.

        Parameters
        ----------
        X : array-like, sparse matrix or frame of shape (n_samples, n_features)
        y : array-like of shape (n_samples,)
        sample_weight : float or array-like of shape (n_samples,), default=None
        offset : float or array-like of shape (n_samples,) or (n_samples, n_classes), default=None
        trials : float or array-like of shape (n_samples,), default=None

        Returns
        -------
        float
            The score, where higher is better.

        Examples
        --------
        >>> from logreg_fast import LogisticRegressionCV
        >>> X, y = [[1], [2], [3], [4], [5], [6]], [0, 0, 1, 0, 1, 1]
        >>> search = LogisticRegressionCV(Cs=[0.01, 1], cv=3, scoring="neg_log_loss").fit(X, y)
        >>> round(search.score(X, y), 2)
        -0.44
        """
        if self.scoring in AUTOMATIC:
            return super().score(X, y, sample_weight, offset=offset, trials=trials)
        metric = Metric(self.scoring)
        if is_dask(X):
            metric.require_additive()
            if metric.is_accuracy:
                return super().score(X, y, sample_weight, offset=offset, trials=trials)
            return self._mean_over_rows(
                log_likelihoods, Arguments(X, y, sample_weight, offset, trials)
            )
        logits = self._predict(X, offset, "logits")
        weights = as_weights(sample_weight, len(logits))
        labels = as_labels(y, len(logits)) if trials is None else y
        if metric.needs_model:
            return metric.on_model(as_single_fit(self), X, labels, weights, offset, trials)
        if trials is not None:
            counts = class_counts(read_targets(y, trials, len(logits)), weights, self.classes_)
            return metric.on_counts(self.classes_, counts)(logits)
        return metric.on_logits(self.classes_, labels, weights)(logits)

    def get_metadata_routing(self) -> metadata_routing.MetadataRequest:
        """Tell a meta-estimator what to pass on. `fit` asks for `groups` if its splitter does.

        Returns
        -------
        sklearn.utils.metadata_routing.MetadataRequest
            The requests of each method.

        Examples
        --------
        >>> from sklearn.model_selection import GroupKFold
        >>> from logreg_fast import LogisticRegressionCV
        >>> LogisticRegressionCV(cv=GroupKFold()).get_metadata_routing().fit.requests["groups"]
        True
        """
        request = super().get_metadata_routing()
        if hasattr(self.cv, "get_metadata_routing") and request.fit.requests["groups"] is None:
            alias = self.cv.get_metadata_routing().split.requests.get("groups")
            request.fit.add_request(param="groups", alias=alias)
        return request

    def _folds(
        self, training: TrainingSet, metric: Metric, arguments: Arguments, groups: Any
    ) -> Folds:
        if is_dask(arguments.X):
            from ._validation.partitioned_folds import PartitionedFolds

            return PartitionedFolds(training, self.cv, metric)
        return ScoredFolds(training, self.cv, metric, arguments, groups)

    def _check_switches(self) -> None:
        for name in "fit_intercept", "refit", "one_standard_error":
            settings.flag(getattr(self, name), name)
        settings.unseen_rule(self.unseen_levels)
        settings.is_verbose(self.verbose)
        spellings.check_ignored(self.dual, self.intercept_scaling, self.random_state)
        if spellings.wants_descent(self.solver):
            raise ValueError("Cross-validation compares optima, which solver='gd' does not reach.")
        if self.use_legacy_attributes not in (False, "warn", spellings.UNSET):
            raise ValueError(
                "use_legacy_attributes must be False: C_ and l1_ratio_ are numbers, and scores_ "
                "and coefs_paths_ are arrays indexed by fold, l1_ratio and C."
            )

    def _choose(self, search: Search, ratios: Floats) -> dict[str, Any]:
        """C, l1_ratio, and the mean of the folds' models there."""
        Cs = search.Cs
        ratio, point = (
            grid.best_overall(search.scores[search.is_scored], Cs, self.one_standard_error)
            if self.refit or self.one_standard_error
            else grid.best_of_each_fold(search.scores[search.is_informative])
        )
        table, C = search.mean_model(ratio, point), float(np.mean(Cs[point]))
        if np.ptp(point) and grid.is_by_alphas(self.Cs, self.alphas):  # then average the alphas
            C = float(grid.inverses(grid.inverses(Cs[point]).mean()))
        return {
            "C_": C,
            "l1_ratio_": float(np.mean(ratios[ratio])),
            "coef_": table[:, :-1].copy(),
            "intercept_": table[:, -1].copy(),
            "converged_": True,
            "gap_": math.nan,
        }

    def _refit(
        self, chosen: dict[str, Any], training: TrainingSet, stopping: Stopping
    ) -> dict[str, Any]:
        C, l1_ratio = chosen["C_"], chosen["l1_ratio_"]
        penalty = read_penalty(
            training, C, l1_ratio, self.penalty_factor, self.bounds, self.standardize
        )
        objective = Objective(training.data, penalty)
        with explaining_overflow(training):
            start = training.from_model(chosen["coef_"], chosen["intercept_"])
            solution = solve(objective, stopping, start)
            warn_unless_converged(objective, solution, stopping, training)
        coef, intercept = training.to_model(solution.coefficients)
        return {
            "coef_": coef,
            "intercept_": intercept,
            "converged_": solution.converged,
            "gap_": solution.gap,
        }
