"""Discrimination and calibration, and their optimism by the bootstrap, as in rms::validate."""

from typing import Any, NamedTuple

import numpy as np

from .._inputs import settings
from .._inputs.block import Arguments
from .._logistic import LogisticRegression
from .._many.fit import fit_all
from .._many.models import ManyModels
from .._problem.design import Design
from .._problem.family import Binomial
from .._typing import Floats
from .fit import Fit
from .table import Table

MEASURES = ["auc", "brier", "calibration_intercept", "calibration_slope"]
_BATCH = 1 << 21  # rows times resamples, that are held at once


class Scores(NamedTuple):
    logits: Floats  # for one model, or with a row for each of several
    y: Floats  # each row's share of events
    weights: Floats

    def auc(self) -> Any:
        """The chance that an event outranks a non-event, with ties counted as half."""
        order = self.logits.argsort(axis=-1)
        ranked, y = np.take_along_axis(self.logits, order, -1), self.y[order]
        weights = np.take_along_axis(np.broadcast_to(self.weights, order.shape), order, -1)
        events, others = weights * y, weights * (1 - y)
        through, is_new = (
            others.cumsum(axis=-1),
            np.diff(ranked, prepend=-np.inf, append=np.inf) > 0,
        )
        below = np.maximum.accumulate((through - others) * is_new[..., :-1], axis=-1)
        ends = np.where(is_new[..., 1:], through, np.inf)[..., ::-1]
        tied = np.minimum.accumulate(ends, axis=-1)[..., ::-1]
        return (events * (below + tied)).sum(axis=-1) / (2 * events.sum(axis=-1) * through[..., -1])

    def brier(self) -> Any:
        p = Binomial.sigmoid(self.logits.ravel()).reshape(self.logits.shape)
        errors = (p - self.y) ** 2 + self.y * (1 - self.y)
        return (self.weights * errors).sum(axis=-1) / self.weights.sum(axis=-1)

    def calibration(self) -> Floats:
        """The intercept and slope of a regression of y on the logits."""
        X = np.atleast_2d(self.logits)[:, :, None]
        trials = None if np.isin(self.y, (0, 1)).all() else 1
        lines = _fit_many(Arguments(X, self.y, self.weights, None, trials), tol=1e-12)
        found = np.array([lines.intercepts[:, 0], lines.coefs[:, 0, 0]])
        return np.where(lines.converged & (np.ptp(X, axis=(1, 2)) > 0), found, np.nan)

    def measures(self) -> Floats:
        """A row for each of `MEASURES`, and a column for each model."""
        return np.vstack([self.auc(), self.brier(), self.calibration()])


def _fit_many(arguments: Arguments, **options: Any) -> ManyModels:
    """Unpenalised fits that do not warn. The callers check which of them converged."""
    template, Cs = LogisticRegression(C=np.inf, **options), np.array([np.inf])
    problems, found = fit_all(template, arguments, None, Cs)
    return ManyModels._of(template, problems, Cs.repeat(problems.n_models), found)


def own_scores(fit: Fit) -> Scores:
    fit.require("This measure", two_classes=True)
    data = fit.data
    return Scores(
        data.logits(fit.coefficients)[:, 0], np.asarray(data.targets, float), data.row_weights
    )


def performance(scores: Scores, title: str) -> Table:
    if not (0 < (scores.weights * scores.y).sum() < scores.weights.sum()):
        raise ValueError("The complete rows of data must have both outcomes.")
    return Table(title, [""], dict(zip(MEASURES, scores.measures()[:, 0].tolist(), strict=True)))


def validate(fit: Fit, n_resamples: int, random_state: Any) -> Table:
    fit.require("validate", two_classes=True)
    if fit.summary.is_firth or fit.sample.groups or len(fit.sample.clusters) > 1:
        raise ValueError("validate takes no firth, fixed effects or two-way clusters.")
    n_resamples, rng = (
        settings.count(n_resamples, "n_resamples"),
        np.random.default_rng(random_state),
    )
    own, batch = own_scores(fit), max(1, _BATCH // len(fit.sample.rows))
    sizes = np.diff([*range(0, n_resamples, batch), n_resamples])
    gaps = np.hstack([_optimism(fit, own, _resampled(fit, size, rng)) for size in sizes])
    if not gaps.shape[1]:
        raise ValueError(
            "The classes are separated in every resample. Drop a term, or merge levels."
        )
    apparent, optimism = own.measures()[:, 0], gaps.mean(axis=1)
    notes = [f"{gaps.shape[1]:,} resamples of the {'clusters' if fit.sample.clusters else 'rows'}"]
    if n_failed := n_resamples - gaps.shape[1]:
        notes.append(f"Left out {n_failed:,} more, which had no finite estimate")
    columns = {"apparent": apparent, "optimism": optimism, "corrected": apparent - optimism}
    return Table("Performance, corrected for optimism", list(MEASURES), columns, notes)


def _resampled(fit: Fit, size: int, rng: np.random.Generator) -> Floats:
    """The weight of each row in each resample. With frequencies, observations are drawn."""
    weights = fit.data.copies
    if fit.summary.weight_type == "frequency" and not fit.sample.clusters:
        return rng.multinomial(round(weights.sum()), weights / weights.sum(), size).astype(float)
    units = fit.sample.clusters[0] if fit.sample.clusters else np.arange(len(weights))
    n_units = int(units.max()) + 1
    drawn = rng.integers(n_units, size=(size, n_units)) + n_units * np.arange(size)[:, None]
    counts = np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape)
    return np.asarray(counts[:, units] * weights)


def _optimism(fit: Fit, own: Scores, weights: Floats) -> Floats:
    """Each refit's measures on its resample, less those on the whole sample."""
    offset, trials = fit.sample.numbers.get("offset"), fit.sample.numbers.get("trials")
    arguments = Arguments(fit.X, fit.sample.y, weights, offset, trials)
    models = _fit_many(arguments, fit_intercept=fit.estimate.has_intercept)
    if not (kept := models.converged).any():
        return np.empty((len(MEASURES), 0))
    table = np.vstack([models.coefs[kept, 0].T, models.intercepts[kept, 0]])
    logits = Design(fit.X, None, True, fit.data.threads).times(table.ravel(), table.shape[1])
    tested = own._replace(logits=np.add(logits.T, 0 if offset is None else offset, order="C"))
    trained = tested._replace(weights=weights[kept] * (1 if trials is None else trials))
    # With an intercept and no offset, a maximum of the likelihood is calibrated on its own rows.
    is_calibrated = offset is None and fit.estimate.has_intercept
    lines = np.tile([[0], [1]], table.shape[1]) if is_calibrated else trained.calibration()
    return np.asarray(np.vstack([trained.auc(), trained.brier(), lines]) - tested.measures())
