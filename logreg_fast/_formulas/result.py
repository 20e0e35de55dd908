"""What `logit` returns."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .._annotations import Names, Seed, Settings, pandas
from .._inference import rendering
from .._inference.distributions import critical_value
from .._inference.intervals import ProbabilityInterval, probability_interval
from .._inference.marginal_effects import MarginalEffects
from .._inference.summary import Summary
from .._inputs import settings
from .._typing import ArrayLike, Floats
from . import diagnostics, effects, hypotheses, performance
from .fit import Fit
from .new_data import Rows, own_rows, read_outcomes, read_rows
from .odds_ratios import odds_ratio_table
from .performance import Scores
from .table import Table


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class LogitResult(Summary):
    """A `Summary` that keeps its data, and knows which terms come from which variable.

    `logit` returns it. It has every attribute of a `Summary`. See docs/formulas.md.

    Attributes
    ----------
    formula : str
        As it was given.
    index : pandas.Index
        The labels of the rows that were fitted or, if the data had none, their positions.
    n_dropped : int
        The rows that were left out, for a missing value, no weight or a group with one outcome.

    Examples
    --------
    >>> from logreg_fast import logit
    >>> result = logit("y ~ x", {"x": [1, 2, 3, 4, None], "y": [0, 1, 0, 1, 1]})
    >>> result.coef.round(2), result.n_dropped
    (array([-2.27,  0.91]), 1)
    """

    formula: str
    # In quotes, or from Python 3.15 `dataclass` would look the name up, and so import pandas.
    index: "pandas.Index"  # noqa: UP037
    n_dropped: int
    _fit: Fit
    # The weights, trials and offset that were given as a column's name or as one number.
    _sources: dict[str, Any] = field(default_factory=dict)

    def predict(self, data: ArrayLike | None = None, *, offset: ArrayLike | None = None) -> Floats:
        """Give the probability of the event or, with more than two classes, of each.

        Parameters
        ----------
        data : frame or dict, default=None
            Rows with the formula's variables. None means those of the fit.
        offset : str, float or array-like of shape (n_samples,), default=None
            Their offsets. By default, they are read from the column that the fit's came from.

        Returns
        -------
        ndarray of shape (n_samples,) or (n_samples, n_classes)
            The reference is the first of several classes. A row with a missing value gets NaN, and
            so does a row whose probability is not estimable: one in a group that has no fixed
            effect, or in an empty cell of an interaction.

        Examples
        --------
        >>> from logreg_fast import logit
        >>> result = logit("y ~ x", {"x": [1, 2, 3, 4, 5, 6], "y": [0, 1, 0, 1, 1, 1]})
        >>> result.predict({"x": [1, None]}).round(2)
        array([0.16,  nan])
        """
        rows = self._rows(data, offset)
        logits = rows.logits(self._fit)
        return rows.spread(
            self._fit.data.family.probabilities(logits).squeeze(1 if logits.shape[1] == 1 else ())
        )

    def predict_interval(
        self, data: ArrayLike | None = None, *, offset: ArrayLike | None = None
    ) -> ProbabilityInterval:
        """Give each row's probability, and the ends of its confidence interval at `level`.

        Parameters
        ----------
        data : frame or dict, default=None
            Rows with the formula's variables. None means those of the fit.
        offset : str, float or array-like of shape (n_samples,), default=None
            Their offsets. By default, they are read from the column that the fit's came from.

        Returns
        -------
        ProbabilityInterval
            With arrays like that of `predict`.

        Examples
        --------
        >>> from logreg_fast import logit
        >>> result = logit("y ~ x", {"x": [1, 2, 3, 4, 5, 6], "y": [0, 1, 0, 1, 1, 1]})
        >>> result.predict_interval({"x": 3}).upper.round(2)
        array([0.95])
        """
        self._fit.require("An interval", no_groups=True)
        rows, z = self._rows(data, offset), critical_value(self.level)
        ends = probability_interval(self._estimate, rows.read(self._fit), z, 1)
        interval = ProbabilityInterval(*map(rows.spread, ends))
        interval.classes = self._outcomes
        return interval

    def marginal_effects(  # type: ignore[override]
        self,
        data: ArrayLike | None = None,
        *,
        variables: Names | None = None,
        at: Settings | None = None,
        offset: ArrayLike | None = None,
    ) -> MarginalEffects:
        """Average each variable's effect on the probabilities, through all its terms.

        A number's effect is a derivative, and a level's is the change from the reference.
        See docs/formulas.md#effects.

        Parameters
        ----------
        data : frame or dict, default=None
            Rows with the formula's variables. None means those of the fit, with their weights and
            trials. Rows that you pass count equally.
        variables : str or list of str, default=None
            The variables whose effects to give. None means all.
        at : dict, default=None
            Values to set variables to in every row. Lists give a result for each combination.
        offset : str, float or array-like of shape (n_samples,), default=None
            Their offsets. By default, they are read from the column that the fit's came from.

        Returns
        -------
        MarginalEffects
            With errors by the delta method.

        Examples
        --------
        >>> from logreg_fast import logit
        >>> result = logit("y ~ x", {"x": [1, 2, 3, 4, 5, 6], "y": [0, 1, 0, 1, 1, 1]})
        >>> result.marginal_effects(at={"x": [2, 4]}).names.tolist()
        ['x at x=2', 'x at x=4']
        """
        self._fit.require("A marginal effect", no_groups=True)
        return effects.marginal_effects(self._fit, self._rows(data, offset), variables, at)

    def average_predictions(self, by: Names | None = None, *, at: Settings | None = None) -> Table:
        """Average the predicted probabilities over the rows of the fit.

        Parameters
        ----------
        by : str or list of str, default=None
            Variables of the formula. Each group of rows that shares their values gets an average.
        at : dict, default=None
            Values to set variables to in every row. Lists give a result for each combination.

        Returns
        -------
        Table
            With `probability`, `std_err`, `lower` and `upper`.

        Examples
        --------
        >>> from logreg_fast import logit
        >>> result = logit("y ~ x", {"x": [1, 2, 3, 4, 5, 6], "y": [0, 1, 0, 1, 1, 1]})
        >>> result.average_predictions().probability.round(3)
        array([0.667])
        """
        self._fit.require("An average prediction", no_groups=True)
        variables = self._fit.sample.variables
        groups = {name: variables.get(name) for name in ([] if by is None else effects.as_list(by))}
        return effects.average_predictions(self._fit, own_rows(self._fit), groups, at)

    def anova(self) -> Table:
        """Test each term, after all the others but those that contain it (type II).

        The tests are likelihood ratios, or Wald's under a robust covariance.

        Returns
        -------
        Table
            With the chi-square `statistic`, its `df` and its `p_value`.

        Examples
        --------
        >>> from logreg_fast import logit
        >>> result = logit("y ~ x", {"x": [1, 2, 3, 4, 5, 6], "y": [0, 1, 0, 1, 1, 1]})
        >>> result.anova().df
        array([1])
        """
        return hypotheses.anova(self._fit)

    def compare(self, other: LogitResult) -> Table:
        """Test the smaller of two nested models against the larger, as `anova` tests a term.

        Parameters
        ----------
        other : LogitResult
            A fit to the same rows, with the same options.

        Returns
        -------
        Table
            With the numbers `statistic`, `df` and `p_value`.

        Examples
        --------
        >>> from logreg_fast import logit
        >>> result = logit("y ~ x", {"x": [1, 2, 3, 4, 5, 6], "y": [0, 1, 0, 1, 1, 1]})
        >>> result.compare(logit("y ~ 1", {"x": [1, 2, 3, 4, 5, 6], "y": [0, 1, 0, 1, 1, 1]})).df
        1
        """
        if not isinstance(other, LogitResult):
            raise ValueError("compare needs another result of logit.")
        return hypotheses.compare(self._fit, other._fit)

    def contrast(self, equations: ArrayLike | str, *, joint: bool = False) -> Table:
        """Test linear hypotheses about the coefficients, by Wald's method.

        Parameters
        ----------
        equations : str, list of str, or array-like of shape (n_hypotheses, coef.size)
            Such as `"dose[high] = 2 * dose[low]"`. A row of an array has the weights of a sum
            that is tested against zero. See docs/formulas.md#tests.
        joint : bool, default=False
            Whether to make one test of them all.

        Returns
        -------
        Table
            With `estimate`, `std_err`, `z`, `p_value`, `lower` and `upper`; or if joint, like that
            of `compare`.

        Examples
        --------
        >>> from logreg_fast import logit
        >>> result = logit("y ~ x", {"x": [1, 2, 3, 4, 5, 6], "y": [0, 1, 0, 1, 1, 1]})
        >>> result.contrast("intercept + 2 * x = 0").names
        ['intercept + 2 x = 0']
        """
        return hypotheses.contrast(self._fit, equations, settings.flag(joint, "joint"))

    def profile(self, terms: Names | None = None) -> Table:
        """Give confidence intervals at `level` from the profile likelihood.

        Parameters
        ----------
        terms : str or list of str, default=None
            Terms of the formula, or names of coefficients. None means all.

        Returns
        -------
        Table
            With `coef`, `lower` and `upper`.

        Examples
        --------
        >>> from logreg_fast import logit
        >>> result = logit("y ~ x", {"x": [1, 2, 3, 4, 5, 6], "y": [0, 1, 0, 1, 1, 1]})
        >>> result.profile("x").names
        ['x']
        """
        return hypotheses.profile_intervals(self._fit, terms)

    def residuals(self, kind: str = "deviance") -> pandas.Series:
        """Give each row's residual, for two classes.

        Parameters
        ----------
        kind : {"deviance", "pearson", "response"}, default="deviance"
            As R's `residuals` defines them.

        Returns
        -------
        pandas.Series
            With the index of the rows that were fitted.

        Examples
        --------
        >>> from logreg_fast import logit
        >>> result = logit("y ~ x", {"x": [1, 2, 3, 4, 5, 6], "y": [0, 1, 0, 1, 1, 1]})
        >>> round(float((result.residuals() ** 2).sum() - result.deviance), 6) == 0
        True
        """
        return pandas.Series(diagnostics.residuals(self._fit, kind), self.index, name=kind)

    def leverage(self) -> pandas.Series:
        """Give the diagonal of the hat matrix, for two classes.

        Returns
        -------
        pandas.Series
            With the index of the rows that were fitted.

        Examples
        --------
        >>> from logreg_fast import logit
        >>> result = logit("y ~ x", {"x": [1, 2, 3, 4, 5, 6], "y": [0, 1, 0, 1, 1, 1]})
        >>> round(float(result.leverage().sum()), 6)
        2.0
        """
        return pandas.Series(diagnostics.leverage(self._fit), self.index, name="leverage")

    def cooks_distance(self) -> pandas.Series:
        """Give each row's influence on the coefficients, for two classes.

        Returns
        -------
        pandas.Series
            With the index of the rows that were fitted.

        Examples
        --------
        >>> from logreg_fast import logit
        >>> result = logit("y ~ x", {"x": [1, 2, 3, 4, 5, 6], "y": [0, 1, 0, 1, 1, 1]})
        >>> int(result.cooks_distance().idxmax()) in (1, 2)
        True
        """
        return pandas.Series(diagnostics.cooks_distance(self._fit), self.index, name="cook")

    def vif(self) -> Table:
        """Give the factor by which collinearity inflates each term's variance, for two classes.

        Returns
        -------
        Table
            With the generalised `vif`, its `df`, and `std_err_ratio`: `vif ** (1 / (2 * df))`.

        Examples
        --------
        >>> from logreg_fast import logit
        >>> result = logit("y ~ x", {"x": [1, 2, 3, 4, 5, 6], "y": [0, 1, 0, 1, 1, 1]})
        >>> result.vif().vif
        array([1.])
        """
        return diagnostics.variance_inflation(self._fit)

    def performance(self, data: ArrayLike | None = None) -> Table:
        """Measure discrimination and calibration, for two classes.

        Parameters
        ----------
        data : frame or dict, default=None
            Rows with the response, and any columns that the fit took weights, trials or offsets
            from. None means those of the fit, on which the measures are optimistic.

        Returns
        -------
        Table
            With the numbers `auc`, `brier`, `calibration_intercept` and `calibration_slope`.

        Examples
        --------
        >>> from logreg_fast import logit
        >>> result = logit("y ~ x", {"x": [1, 2, 3, 4, 5, 6], "y": [0, 1, 0, 1, 1, 1]})
        >>> result.performance().auc
        0.875
        """
        rows = "the rows of the fit" if data is None else "other rows"
        return performance.performance(self._scores(data), f"Performance on {rows}")

    def validate(self, n_resamples: int = 200, *, random_state: Seed = 0) -> Table:
        """Estimate by the bootstrap how the model would perform on new rows, for two classes.

        Parameters
        ----------
        n_resamples : int, default=200
            How many times to fit again, on rows or clusters that are drawn with replacement.
        random_state : int, Generator or None, default=0
            The seed of the draws.

        Returns
        -------
        Table
            The measures of `performance`: `apparent`, their `optimism`, and `corrected`.

        Examples
        --------
        >>> from logreg_fast import logit
        >>> result = logit("y ~ x", {"x": [1, 2, 3, 4, 5, 6], "y": [0, 1, 0, 1, 1, 1]})
        >>> result.validate(50).names[:2]
        ['auc', 'brier']
        """
        return performance.validate(self._fit, n_resamples, random_state)

    def table(self, *, digits: int = 2) -> Table:
        """Make the table of odds ratios for a paper, with reference rows and counts.

        Parameters
        ----------
        digits : int, default=2
            The decimal places to print.

        Returns
        -------
        Table
            With `n`, `events`, `odds_ratio`, `lower`, `upper` and `p_value`.

        Examples
        --------
        >>> from logreg_fast import logit
        >>> result = logit("y ~ x", {"x": [1, 2, 3, 4, 5, 6], "y": [0, 1, 0, 1, 1, 1]})
        >>> result.table().names
        ['x']
        """
        return odds_ratio_table(self._fit, settings.count(digits, "digits"))

    def _rows(self, data: Any, offset: Any) -> Rows:
        if data is None and offset is not None:
            raise ValueError("offset is for other rows than those of the fit, so pass data too.")
        if data is None:
            return own_rows(self._fit)
        return read_rows(self._fit, data, self._sources.get("offset") if offset is None else offset)

    def _scores(self, data: Any) -> Scores:
        own = performance.own_scores(self._fit)
        if data is None:
            return own
        logits = (rows := self._rows(data, None)).spread(rows.logits(self._fit)[:, 0])
        y, weights = read_outcomes(self._fit, data, self._sources)
        is_known = ~np.isnan(logits + y)
        return Scores(logits[is_known], y[is_known], weights[is_known])

    def _page(self) -> rendering.Page:
        page = super()._page()
        return page._replace(notes=self._fit.notes + page.notes)
