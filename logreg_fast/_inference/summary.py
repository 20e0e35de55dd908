"""The tables that users get."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._inputs.frames import require_same_index
from .._inputs.weights import as_weights
from .._typing import Array, ArrayLike, Floats
from . import rendering
from .distributions import chi_square_tail, critical_value, two_sided_p
from .estimate import Estimate
from .intervals import ProbabilityInterval, probability_interval
from .margins import average_effects

_FEW_CLUSTERS = 30


@dataclass(frozen=True, repr=False, eq=False)
class _Table:
    """Arrays have an entry for each of `names`; with several `classes`, a row of them for each."""

    names: Array
    classes: Array
    std_err: Floats
    z: Floats
    p_value: Floats
    conf_int: Floats  # the last axis has the lower and the upper end
    level: float

    def to_frame(self) -> Any:
        """A pandas frame, indexed by name, or with several classes by class and name."""
        import pandas as pd

        index = pd.MultiIndex.from_product([self.classes, self.names], names=["class", "name"])
        columns = {name: values.ravel() for name, values in self._columns().items()}
        return pd.DataFrame(columns, index if len(self.classes) > 1 else index.droplevel("class"))

    def __repr__(self) -> str:
        return rendering.as_text(self._page())

    def _repr_html_(self) -> str:
        return rendering.as_html(self._page())

    def _columns(self) -> dict[str, Floats]:
        return {
            "std_err": self.std_err,
            "z": self.z,
            "p_value": self.p_value,
            "lower": self.conf_int[..., 0],
            "upper": self.conf_int[..., 1],
        }

    def _page(self) -> rendering.Page:
        raise NotImplementedError

    def _laid_out(self, title: str, notes: list[str]) -> rendering.Page:
        labels = {"": list(self.names) * len(self.classes)}
        if len(self.classes) > 1:
            labels = {"class": [str(c) for c in self.classes for _ in self.names]} | labels
        cells = labels | {
            name.replace("odds_ratio_", "OR ").replace("_", " "): list(
                map(rendering.probability if name == "p_value" else rendering.number, values.flat)
            )
            for name, values in self._columns().items()
        }
        rows = [list(row) for row in zip(*cells.values(), strict=True)]
        return rendering.Page(title, list(cells), rows, len(labels), notes)


@dataclass(frozen=True, repr=False, eq=False)
class MarginalEffects(_Table):
    """The average change in a class's probability, for a unit of each column."""

    effect: Floats

    def _columns(self) -> dict[str, Floats]:
        return {"effect": self.effect} | super()._columns()

    def _page(self) -> rendering.Page:
        which = "each class" if len(self.classes) > 1 else self.classes[0]
        title = f"Average marginal effects on the probability of {which}"
        return self._laid_out(title, [f"{100 * self.level:g}% intervals by the delta method"])


@dataclass(frozen=True, repr=False, eq=False)
class Summary(_Table):
    """The log-odds of each of `classes` against `reference`. The intercept comes first."""

    coef: Floats
    covariance: Floats  # of coef.ravel()
    reference: Any
    has_intercept: bool
    cov: str
    method: str  # of the intervals and p-values: "wald" or "profile"
    is_firth: bool
    n_obs: float
    log_likelihood: float
    null_log_likelihood: float
    lr_statistic: float
    _estimate: Estimate
    may_have_several_maxima: bool = False  # where Firth's profile went
    n_clusters: int | None = None

    @property
    def odds_ratio(self) -> Floats:
        with np.errstate(over="ignore"):
            return np.exp(self.coef)

    @property
    def odds_ratio_conf_int(self) -> Floats:
        with np.errstate(over="ignore"):
            return np.exp(self.conf_int)

    @property
    def deviance(self) -> float:
        return -2 * self.log_likelihood

    @property
    def aic(self) -> float:
        return self.deviance + 2 * self.coef.size

    @property
    def bic(self) -> float:
        return self.deviance + math.log(self.n_obs) * self.coef.size

    @property
    def pseudo_r2(self) -> float:
        """McFadden's."""
        return 1 - self.log_likelihood / self.null_log_likelihood

    @property
    def lr_df(self) -> int:
        return self.coef.size - self.has_intercept * len(self.classes)

    @property
    def lr_p_value(self) -> float:
        """For the hypothesis that only the intercepts differ from zero, with independent rows."""
        return chi_square_tail(self.lr_statistic, self.lr_df)

    def predict_interval(
        self, X: ArrayLike, *, offset: ArrayLike | None = None
    ) -> ProbabilityInterval:
        """Each row's probability, and the ends of its confidence interval."""
        rows = self._estimate.read_rows(X, offset)
        return probability_interval(self._estimate, rows, critical_value(self.level))

    def marginal_effects(
        self,
        X: ArrayLike,
        *,
        sample_weight: ArrayLike | None = None,
        offset: ArrayLike | None = None,
    ) -> MarginalEffects:
        """The effect of each column on the probabilities, averaged over the rows of X."""
        require_same_index(X, sample_weight=sample_weight)
        rows = self._estimate.read_rows(X, offset)
        weights = as_weights(1 if sample_weight is None else sample_weight, rows.uncentred.n_rows)
        assert weights is not None
        columns, effect, variance = average_effects(self._estimate, rows, weights)
        classes = self._estimate.model.classes_[-len(effect) :]
        if len(classes) == 1:
            effect, variance = effect[0], variance[0]
        names = self.names[self.has_intercept :][columns]
        tests = wald(effect, np.sqrt(variance), self.level)
        return MarginalEffects(names=names, classes=classes, effect=effect, **tests)

    def _columns(self) -> dict[str, Floats]:
        odds_ratios = {
            "odds_ratio": self.odds_ratio,
            "odds_ratio_lower": self.odds_ratio_conf_int[..., 0],
            "odds_ratio_upper": self.odds_ratio_conf_int[..., 1],
        }
        return {"coef": self.coef} | super()._columns() | odds_ratios

    def _page(self) -> rendering.Page:
        model = "Firth logistic regression" if self.is_firth else "Logistic regression"
        which = "each class" if len(self.classes) > 1 else self.classes[0]
        method = "profile-likelihood" if self.method == "profile" else "Wald"
        notes = [
            f"{self.n_obs:,.10g} observations; covariance: {self.cov}; "
            f"{method} tests and {100 * self.level:g}% intervals",
            f"Log-likelihood {self.log_likelihood:.2f}; deviance {self.deviance:.2f}; "
            f"AIC {self.aic:.2f}; BIC {self.bic:.2f}; McFadden's R-squared {self.pseudo_r2:.4f}",
        ]
        if self.cov == "model":  # the test assumes what a robust covariance doubts
            test = "Penalised likelihood-ratio" if self.is_firth else "Likelihood-ratio"
            notes.append(
                f"{test} test: chi-square {self.lr_statistic:.2f} on {self.lr_df} df; "
                f"p value {rendering.probability(self.lr_p_value)}"
            )
        if self.n_clusters is not None and self.n_clusters < _FEW_CLUSTERS:
            notes.append(
                f"Caution: with only {self.n_clusters} clusters, the intervals tend to be too "
                "narrow and the p values too small"
            )
        if self.may_have_several_maxima:
            notes.append(
                "Caution: the penalised likelihood may have several maxima. If the search missed a "
                "higher one, an interval is too narrow or a p value too small"
            )
        return self._laid_out(f"{model}: log-odds of {which} against {self.reference}", notes)


def wald(values: Floats, std_err: Floats, level: float) -> dict[str, Any]:
    """The fields of a table whose estimates are taken to be normal."""
    z, margin = values / std_err, critical_value(level) * std_err
    return {
        "std_err": std_err,
        "z": z,
        "p_value": two_sided_p(z),
        "conf_int": np.stack([values - margin, values + margin], axis=-1),
        "level": level,
    }
