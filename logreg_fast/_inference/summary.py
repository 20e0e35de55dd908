"""The table of a model's coefficients, with the statistics of its fit."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from .._annotations import Label
from .._help import inherit_descriptions
from .._inputs.columns import listed
from .._inputs.frames import require_same_index
from .._inputs.weights import as_weights
from .._typing import Array, ArrayLike, Floats, Indices
from . import rendering
from .distributions import chi_square_tail, critical_value
from .estimate import Estimate
from .estimate_table import EstimateTable, wald
from .intervals import ProbabilityInterval, probability_interval
from .marginal_effects import MarginalEffects as MarginalEffects  # pickles look for it here
from .margins import average_effects

_FEW_CLUSTERS = 30
_WEIGHTS = {None: "", "frequency": " (frequency weights)", "sampling": " (sampling weights)"}


@inherit_descriptions()
@dataclass(frozen=True, repr=False, eq=False)
class Summary(EstimateTable):
    """The log-odds of each of `classes` against `reference`, with their errors and tests.

    A model's `summary` method returns it. It prints as a table, and shows as HTML in a notebook.
    With more than two classes, the arrays from `coef` to `odds_ratio_conf_int` gain a first axis,
    with an entry for each of `classes`. See docs/inference.md#the-summary.

    Attributes
    ----------
    names : ndarray of shape (n_terms,)
        The rows of the table: any "intercept", then `coef_names_`, or "x0", "x1", ... for an array.
    aliased : tuple of str
        The columns that have no row, since they are constant or combinations of earlier ones.
    classes : ndarray of shape (n_classes - 1,)
        The classes other than the reference. With two classes, this is the event.
    reference : label
        The class that the others are compared with.
    coef : ndarray of shape (n_terms,)
        The estimates, in log-odds. One that separation leaves undetermined is infinite or NaN, and
        has NaN for its error, test and interval.
    std_err : ndarray of shape (n_terms,)
        Their standard errors.
    z : ndarray of shape (n_terms,)
        `coef / std_err`.
    p_value : ndarray of shape (n_terms,)
        The two-sided p values, from the normal distribution or from the profile likelihood. With
        `cov="quasi"`, they are from Student's t.
    conf_int : ndarray of shape (n_terms, 2)
        The lower and the upper end of each confidence interval.
    odds_ratio : ndarray of shape (n_terms,)
    odds_ratio_conf_int : ndarray of shape (n_terms, 2)
    level : float
        The coverage of the intervals.
    covariance : ndarray of shape (coef.size, coef.size)
        The covariance of `coef.ravel()`.
    cov : str
        The name of its estimate, such as "model", "HC1" or "linearised".
    n_clusters : int or None
        The number of clusters, if there were any.
    method : {"wald", "profile"}
        Where the intervals and p values come from.
    profiled : ndarray of bool, of shape (n_terms,)
    weight_type : {"frequency", "sampling", None}
        How the weights were read, if there were any.
    n_obs : float
        The sum of frequency weights, or else the number of rows that have any weight.
    log_likelihood : float
        That of the model, without Firth's penalty. Sampling weights are scaled to a mean of 1.
    null_log_likelihood : float
        The same for the null model. See docs/inference.md#the-null-model.
    deviance : float
    df_resid : float
        The residual degrees of freedom, `n_obs * (n_classes - 1) - coef.size`.
    pearson_chi2 : float
        Pearson's statistic. Over `df_resid`, it is the dispersion that `cov="quasi"` allows for.
    pseudo_r2 : float
    aic : float
    bic : float
    lr_statistic : float
        The likelihood-ratio statistic against the null model; NaN under sampling weights.
    lr_df : int
    lr_p_value : float
    has_intercept : bool
        Whether the model has an intercept.
    is_firth : bool
        Whether the model is Firth's regression.
    may_have_several_maxima : bool
        Whether a second maximum of Firth's penalised likelihood was found.

    Examples
    --------
    >>> from logreg_fast import LogisticRegression
    >>> X, y = [[1], [2], [3], [4]], [0, 1, 0, 1]
    >>> summary = LogisticRegression(C=float("inf")).fit(X, y).summary(X, y)
    >>> summary.names.tolist(), summary.coef.round(2)
    (['intercept', 'x0'], array([-2.27,  0.91]))
    """

    coef: Floats
    covariance: Floats
    reference: Label
    has_intercept: bool
    cov: str
    method: str
    is_firth: bool
    n_obs: float
    log_likelihood: float
    null_log_likelihood: float
    lr_statistic: float
    _estimate: Estimate
    may_have_several_maxima: bool = False
    n_clusters: int | None = None
    weight_type: str | None = None
    df_resid: float = math.nan
    pearson_chi2: float = math.nan
    _saturated: float = 0.0  # the log-likelihood of the observed shares
    _profiled: Array | None = None
    aliased: tuple[str, ...] = ()
    _terms: Indices | None = None  # each row's position among all terms, aliased ones included
    _n_absorbed: int = 0  # the number of fixed effects
    _constant_columns: tuple[int, ...] = ()  # they add up to a constant, in place of an intercept

    @property
    def profiled(self) -> Array:
        """For each name, whether its interval and p value come from the profile likelihood.

        Returns
        -------
        ndarray of bool, of shape (n_terms,)

        Examples
        --------
        >>> from logreg_fast import FirthLogisticRegression
        >>> X, y = [[1], [2], [3], [4]], [0, 1, 0, 1]
        >>> FirthLogisticRegression().fit(X, y).summary(X, y, terms="x0").profiled
        array([False,  True])
        """
        if self._profiled is None:
            return np.full(len(self.names), self.method == "profile")
        return self._profiled

    @property
    def odds_ratio(self) -> Floats:
        """The odds ratios, `exp(coef)`.

        Returns
        -------
        ndarray of shape (n_terms,)

        Examples
        --------
        >>> from logreg_fast import LogisticRegression
        >>> X, y = [[1], [2], [3], [4]], [0, 1, 0, 1]
        >>> summary = LogisticRegression(C=float("inf")).fit(X, y).summary(X, y)
        >>> summary.odds_ratio.round(2)
        array([0.1 , 2.48])
        """
        with np.errstate(over="ignore"):
            return np.exp(self.coef)

    @property
    def odds_ratio_conf_int(self) -> Floats:
        """The confidence intervals of the odds ratios, `exp(conf_int)`.

        Returns
        -------
        ndarray of shape (n_terms, 2)

        Examples
        --------
        >>> from logreg_fast import LogisticRegression
        >>> X, y = [[1], [2], [3], [4]], [0, 1, 0, 1]
        >>> summary = LogisticRegression(C=float("inf")).fit(X, y).summary(X, y)
        >>> summary.odds_ratio_conf_int[1].round(1)
        array([ 0.3, 20.8])
        """
        with np.errstate(over="ignore"):
            return np.exp(self.conf_int)

    @property
    def deviance(self) -> float:
        """The deviance: twice the saturated model's log-likelihood minus twice `log_likelihood`.

        Returns
        -------
        float

        Examples
        --------
        >>> from logreg_fast import LogisticRegression
        >>> X, y = [[1], [2], [3], [4]], [0, 1, 0, 1]
        >>> summary = LogisticRegression(C=float("inf")).fit(X, y).summary(X, y)
        >>> round(summary.deviance, 2)
        4.69
        """
        return 2 * (self._saturated - self.log_likelihood)

    @property
    def aic(self) -> float:
        """Akaike's information criterion, `2 * coef.size - 2 * log_likelihood`.

        It is NaN under sampling weights, and with `cov="quasi"`.

        Returns
        -------
        float

        Examples
        --------
        >>> from logreg_fast import LogisticRegression
        >>> X, y = [[1], [2], [3], [4]], [0, 1, 0, 1]
        >>> summary = LogisticRegression(C=float("inf")).fit(X, y).summary(X, y)
        >>> round(summary.aic, 2)
        8.69
        """
        return self._criterion(2)

    @property
    def bic(self) -> float:
        """The Bayesian information criterion, `log(n_obs) * coef.size - 2 * log_likelihood`.

        Returns
        -------
        float

        Examples
        --------
        >>> from logreg_fast import LogisticRegression
        >>> X, y = [[1], [2], [3], [4]], [0, 1, 0, 1]
        >>> summary = LogisticRegression(C=float("inf")).fit(X, y).summary(X, y)
        >>> round(summary.bic, 2)
        7.47
        """
        return self._criterion(math.log(self.n_obs))

    @property
    def pseudo_r2(self) -> float:
        """McFadden's R-squared, `1 - log_likelihood / null_log_likelihood`.

        Returns
        -------
        float

        Examples
        --------
        >>> from logreg_fast import LogisticRegression
        >>> X, y = [[1], [2], [3], [4]], [0, 1, 0, 1]
        >>> summary = LogisticRegression(C=float("inf")).fit(X, y).summary(X, y)
        >>> round(summary.pseudo_r2, 2)
        0.15
        """
        return 1 - self.log_likelihood / self.null_log_likelihood

    @property
    def lr_df(self) -> int:
        """The degrees of freedom of the likelihood-ratio test.

        Returns
        -------
        int

        Examples
        --------
        >>> from logreg_fast import LogisticRegression
        >>> X, y = [[1], [2], [3], [4]], [0, 1, 0, 1]
        >>> summary = LogisticRegression(C=float("inf")).fit(X, y).summary(X, y)
        >>> summary.lr_df
        1
        """
        has_constant = self.has_intercept or bool(self._constant_columns or self._n_absorbed)
        return self.coef.size + self._n_absorbed - has_constant * len(self.classes)

    @property
    def lr_p_value(self) -> float:
        """The p value of the hypothesis that only the intercepts differ from zero.

        It assumes independent rows. It is NaN under sampling weights, or if `lr_df` is 0.

        Returns
        -------
        float

        Examples
        --------
        >>> from logreg_fast import LogisticRegression
        >>> X, y = [[1], [2], [3], [4]], [0, 1, 0, 1]
        >>> summary = LogisticRegression(C=float("inf")).fit(X, y).summary(X, y)
        >>> round(summary.lr_p_value, 2)
        0.36
        """
        if not self.lr_df or math.isnan(self.lr_statistic):
            return math.nan
        return chi_square_tail(self.lr_statistic, self.lr_df)

    def predict_interval(
        self, X: ArrayLike, *, offset: ArrayLike | None = None
    ) -> ProbabilityInterval:
        """Give each row's probability, and the ends of its confidence interval at `level`.

        Parameters
        ----------
        X : array-like, sparse matrix or frame of shape (n_samples, n_features)
            Rows with the columns of the fit.
        offset : float or array-like of shape (n_samples,) or (n_samples, n_classes), default=None
            Their offsets. A model that was fitted with some needs them.

        Returns
        -------
        ProbabilityInterval
            For the event or, with more than two classes, with a column for each of `classes_`.
            If columns are `aliased`, a row that breaks their linear relation with the other
            columns has no estimable probability, and gets NaN.

        Examples
        --------
        >>> from logreg_fast import LogisticRegression
        >>> X, y = [[1], [2], [3], [4]], [0, 1, 0, 1]
        >>> summary = LogisticRegression(C=float("inf")).fit(X, y).summary(X, y)
        >>> summary.predict_interval([[2.5]]).upper.round(2)
        array([0.9])
        """
        rows = self._estimate.read_rows(X, offset)
        interval = probability_interval(
            self._estimate, rows, critical_value(self.level), self._sign
        )
        interval.classes = self._outcomes
        return interval

    @inherit_descriptions(predict_interval)
    def marginal_effects(
        self,
        X: ArrayLike,
        *,
        sample_weight: ArrayLike | None = None,
        offset: ArrayLike | None = None,
    ) -> MarginalEffects:
        """Average the effect of each column on the probabilities, over some rows.

        The effect of a number is a derivative. That of a boolean is the change from False to True,
        and that of a level is the change from its column's first level.

        Parameters
        ----------
        X : array-like, sparse matrix or frame of shape (n_samples, n_features)
        sample_weight : float or array-like of shape (n_samples,), default=None
            Their weights in the average. None means 1.
        offset : float or array-like of shape (n_samples,) or (n_samples, n_classes), default=None

        Returns
        -------
        MarginalEffects
            The effects on the probability of the event or, with more than two classes, of each.
            They are NaN if any row has no estimable probability; see `predict_interval`.

        Examples
        --------
        >>> from logreg_fast import LogisticRegression
        >>> X, y = [[1], [2], [3], [4]], [0, 1, 0, 1]
        >>> summary = LogisticRegression(C=float("inf")).fit(X, y).summary(X, y)
        >>> summary.marginal_effects(X).effect.round(2)
        array([0.18])
        """
        require_same_index(X, sample_weight=sample_weight)
        rows = self._estimate.read_rows(X, offset)
        weights = as_weights(1 if sample_weight is None else sample_weight, rows.uncentred.n_rows)
        assert weights is not None
        columns, effect, variance = average_effects(self._estimate, rows, weights)
        rows_of = np.arange(len(self.names)) if self._terms is None else self._terms
        listed_terms = np.array(columns, int) + self.has_intercept
        kept = np.isin(listed_terms, rows_of[self._is_slope])
        terms = np.searchsorted(rows_of, listed_terms)
        effect, variance = self._sign * effect[:, kept], variance[:, kept]
        variance[:, ~self._is_finite[terms[kept]]] = np.nan
        if len(effect) == 1:
            effect, variance = effect[0], variance[0]
        tests = wald(effect, np.sqrt(variance), self.level)
        names = self.names[terms[kept]]
        return MarginalEffects(names=names, classes=self._outcomes, effect=effect, **tests)

    @property
    def _outcomes(self) -> Array:
        """The classes whose probabilities are reported."""
        return self.classes if len(self.classes) == 1 else self._estimate.model.classes_

    @property
    def _sign(self) -> int:
        """-1 if the event is the first of two classes, whose log-odds the model has reversed."""
        is_first = len(self.classes) == 1 and self.classes[0] == self._estimate.model.classes_[0]
        return -1 if is_first else 1

    @property
    def _is_finite(self) -> Array:
        """For each name, whether its coefficient is finite for every class."""
        return np.asarray(np.isfinite(np.atleast_2d(self.coef)).all(axis=0))

    @property
    def _is_slope(self) -> Array:
        """For each name, False if it is the intercept or a constant column that replaces it."""
        is_slope: Array = np.arange(len(self.names)) >= self.has_intercept
        is_slope[list(self._constant_columns)] = len(self._constant_columns) > 1
        return is_slope

    @property
    def _subject(self) -> str:
        return f"log-odds of {self._event} against {self.reference}"

    def _criterion(self, cost: float) -> float:
        """An information criterion that adds `cost` for each coefficient."""
        if self.weight_type == "sampling" or self.cov == "quasi":
            return math.nan
        return cost * (self.coef.size + self._n_absorbed) - 2 * self.log_likelihood

    def _columns(self) -> dict[str, Floats]:
        odds_ratios = {
            "odds_ratio": self.odds_ratio,
            "odds_ratio_lower": self.odds_ratio_conf_int[..., 0],
            "odds_ratio_upper": self.odds_ratio_conf_int[..., 1],
        }
        return {"coef": self.coef} | super()._columns() | odds_ratios

    def _page(self) -> rendering.Page:
        model = "Firth logistic regression" if self.is_firth else "Logistic regression"
        return self._laid_out(f"{model}: {self._subject}", self._notes() + self._cautions())

    def _notes(self) -> list[str]:
        is_mixed = self.profiled.any() and not self.profiled.all()
        method = "profile-likelihood" if self.profiled.all() else "Wald"
        method = "Student's t" if self.cov == "quasi" else method
        notes = [
            f"{self.n_obs:,.10g} observations{_WEIGHTS[self.weight_type]}; covariance: {self.cov}; "
            f"{method} tests and {100 * self.level:g}% intervals"
        ]
        if is_mixed:
            profiled = listed(map(repr, self.names[self.profiled]))
            notes[0] += f", but profile-likelihood ones for {profiled}"
        fit = f"Log-likelihood {self.log_likelihood:.2f}; deviance {self.deviance:.2f}; "
        if self.weight_type == "sampling":
            fit = f"Pseudo-log-likelihood {self.log_likelihood:.2f}, with weights of mean 1; "
        elif self.cov != "quasi":
            fit += f"AIC {self.aic:.2f}; BIC {self.bic:.2f}; "
        notes.append(f"{fit}McFadden's R-squared {self.pseudo_r2:.4f}")
        if self._saturated or self.cov == "quasi":
            dispersion = self.pearson_chi2 / self.df_resid if self.df_resid > 0 else math.nan
            notes.append(
                f"Pearson's chi-square {self.pearson_chi2:.2f} on {self.df_resid:,.10g} df; "
                f"dispersion {dispersion:.3f}"
            )
        if self.cov == "model" and self.lr_df:  # the test assumes that the model is right
            test = "Penalised likelihood-ratio" if self.is_firth else "Likelihood-ratio"
            notes.append(
                f"{test} test: chi-square {self.lr_statistic:.2f} on {self.lr_df} df; "
                f"p value {rendering.probability(self.lr_p_value)}"
            )
        return notes

    def _cautions(self) -> list[str]:
        notes = []
        if self.aliased:
            notes.append(f"Dropped as aliased: {', '.join(map(repr, self.aliased))}")
        if not self._is_finite.all():
            named = ", ".join(map(repr, self.names[~self._is_finite]))
            notes.append(f"No finite estimate, since the classes are separated: {named}")
        if self.n_clusters is not None and self.n_clusters < _FEW_CLUSTERS:
            notes.append(
                f"Caution: with only {self.n_clusters} clusters, the intervals tend to be too "
                "narrow and the p values too small"
            )
        if self._saturated and self.cov == "model" and not self.is_firth and self.df_resid > 0:
            # Under the model, the log dispersion has a standard deviation near sqrt(2 / df).
            dispersion = max(self.pearson_chi2 / self.df_resid, 1e-300)
            if abs(math.log(dispersion)) > max(math.log(2), 3 * math.sqrt(2 / self.df_resid)):
                notes.append(
                    "Caution: the dispersion is far from 1, so these standard errors are too "
                    f"{'small' if dispersion > 1 else 'large'}. Pass cov='quasi' or cov='HC0'"
                )
        if self.may_have_several_maxima:
            # A summary pickled before `_profiled` existed had the flag on suspicion alone.
            verb = "may have" if self._profiled is None else "has"
            notes.append(
                f"Caution: the penalised likelihood {verb} several maxima. This is the highest "
                "that was found, and other coefficients may fit nearly as well"
            )
        return notes
