"""Residuals, influence and collinearity, as R's `stats` and `car` define them."""

import numpy as np

from .._inference import sums
from .._inputs import settings
from .._problem.forms import quadratic_forms
from .._solvers.information import Information
from .._typing import Floats
from .fit import Fit
from .table import Table


def residuals(fit: Fit, kind: str) -> Floats:
    fit.require("A residual", two_classes=True)
    kind = settings.one_of(kind, "kind", ("deviance", "pearson", "response"))
    y, weights, logits = (
        fit.data.targets,
        fit.data.row_weights,
        fit.data.logits(fit.coefficients)[:, 0],
    )
    log_p, log_q = -np.logaddexp(0, -logits), -np.logaddexp(0, logits)
    response: Floats = y * np.exp(log_q) - (1 - y) * np.exp(log_p)
    if kind == "response":
        return response
    if kind == "pearson":
        return np.asarray(response * np.sqrt(weights / np.maximum(np.exp(log_p + log_q), 1e-300)))
    divergence = sum(
        s * (np.log(np.where(s > 0, s, 1)) - log) for s, log in ((y, log_p), (1 - y, log_q))
    )
    return np.asarray(np.sign(response) * np.sqrt(2 * weights * np.maximum(divergence, 0)))


def leverage(fit: Fit) -> Floats:
    """As R's `hatvalues`, which uses the information matrix even with a robust covariance."""
    fit.require("Leverage", two_classes=True, no_groups=True)
    data, is_free = fit.data, np.diag(fit.estimate.covariance) > 0
    hessian, free = sums.derivatives(data, fit.coefficients)[2], np.ix_(is_free, is_free)
    inverse = np.zeros_like(hessian)
    inverse[free] = Information(hessian[free]).inverse
    variances = data.evaluate(fit.coefficients)[2][:, 0]
    return np.asarray(data.row_weights * variances * quadratic_forms(data.design, inverse))


def cooks_distance(fit: Fit) -> Floats:
    h, summary = leverage(fit), fit.summary
    with np.errstate(all="ignore"):
        distances = (residuals(fit, "pearson") / (1 - h)) ** 2 * h / summary.coef.size
    return np.asarray(np.where(h < 1 - 1e-10, distances, np.nan) / fit.dispersion)


def variance_inflation(fit: Fit) -> Table:
    """det(V11) det(V22) / det(V), for the covariance V of a term's slopes and the others'."""
    fit.require("Variance inflation", two_classes=True)
    summary, terms = fit.summary, fit.matrix.columns_by_term()
    slopes = slice(summary.has_intercept, None)
    covariance, is_finite = summary.covariance[slopes, slopes], summary._is_finite[slopes]

    def log_determinant(is_in: np.ndarray) -> float:
        return float(np.linalg.slogdet(covariance[np.ix_(is_in & is_finite, is_in & is_finite)])[1])

    masks = [np.isin(np.arange(len(covariance)), columns) for _, columns in terms]
    vif = np.exp(
        [log_determinant(m) + log_determinant(~m) - log_determinant(m | ~m) for m in masks]
    )
    df = np.array([np.count_nonzero(mask & is_finite) for mask in masks], int)
    vif[df == 0] = np.nan
    columns = {"vif": vif, "df": df, "std_err_ratio": vif ** (0.5 / np.maximum(df, 1))}
    return Table("Variance inflation", [term.name for term, _ in terms], columns)
