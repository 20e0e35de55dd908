"""The table of average marginal effects. `margins.py` computes them."""

from __future__ import annotations

from dataclasses import dataclass

from .._typing import Floats
from . import rendering
from .estimate_table import EstimateTable


@dataclass(frozen=True, repr=False, eq=False)
class MarginalEffects(EstimateTable):
    """The average change in a class's probability, for a unit of each column.

    `Summary.marginal_effects` returns it, and it prints as a table. With more than two classes,
    `effect` and the arrays after it gain a first axis, with an entry for each of `classes`.

    Attributes
    ----------
    names : ndarray of shape (n_effects,)
        The columns and levels whose effects are given.
    classes : ndarray of shape (1,) or (n_classes,)
        The classes whose probabilities change: the event, or all if there are more than two.
    effect : ndarray of shape (n_effects,)
        The average marginal effects.
    std_err : ndarray of shape (n_effects,)
        Their standard errors, by the delta method.
    z : ndarray of shape (n_effects,)
        `effect / std_err`.
    p_value : ndarray of shape (n_effects,)
        The two-sided p values of `z`, from the normal distribution.
    conf_int : ndarray of shape (n_effects, 2)
        The lower and the upper end of each confidence interval.
    level : float
        The coverage of the intervals.

    Examples
    --------
    >>> from logreg_fast import LogisticRegression
    >>> X, y = [[1], [2], [3], [4]], [0, 1, 0, 1]
    >>> summary = LogisticRegression(C=float("inf")).fit(X, y).summary(X, y)
    >>> effects = summary.marginal_effects(X)
    >>> effects.names.tolist(), effects.conf_int.shape
    (['x0'], (1, 2))
    """

    effect: Floats

    @property
    def _subject(self) -> str:
        return f"probability of {self._event}"

    def _columns(self) -> dict[str, Floats]:
        return {"effect": self.effect} | super()._columns()

    def _page(self) -> rendering.Page:
        title = f"Average marginal effects on the {self._subject}"
        return self._laid_out(title, [f"{100 * self.level:g}% intervals by the delta method"])
