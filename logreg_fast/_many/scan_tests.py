"""The fits and the test statistics of a scan, for a few columns at a time."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .._core import core, tuning
from .._inference import sums, validity
from .._inputs.features import SPREAD_OUT
from .._problem.design import Design
from .._problem.objective import Objective
from .._problem.observations import Observations
from .._problem.penalty import Penalty
from .._solvers.solution import Stopping
from .._solvers.solver import solve
from .._typing import Array, Floats
from .errors import standard_errors
from .fitting import CONVERGED, ONE_CLASS, SEPARATED, UNCONVERGED

CONSTANT, COLLINEAR = "constant", "collinear"
STATUS_TYPE = np.array([CONVERGED, SEPARATED, UNCONVERGED, CONSTANT, COLLINEAR]).dtype


class Tests(NamedTuple):
    coef: Floats
    std_err: Floats
    statistic: Floats  # chi-square, on one degree of freedom
    used_firth: Array
    n_obs: Array
    status: Array

    @classmethod
    def blank(cls, count: int) -> Tests:
        numbers = np.full((3, count), np.nan)
        flags = np.zeros(count, bool), np.zeros(count, np.int64)
        return cls(
            numbers[0], numbers[1], numbers[2], *flags, np.full(count, CONVERGED, STATUS_TYPE)
        )


class Tester:
    """`data` has the covariates, centred and by columns. `null` is their optimum, or a start."""

    def __init__(
        self, data: Observations, null: Floats, test: str, firth: str, stopping: Stopping
    ) -> None:
        self._data, self._null, self._test, self._firth = data, null, test, firth
        self._stopping = stopping
        self._firth_rows = core.FirthDatafit(data.design, data.family, data.targets)
        self._penalty = Penalty(np.zeros((1, data.design.n_terms + 1)))
        self._at = data.design.n_columns  # the tested column's place, before the intercept
        self._rows_of_class = [
            np.flatnonzero(shares * data.row_weights)
            for shares in data.family.class_shares(data.targets).T
        ]
        self._null_value, _, hessian = sums.derivatives(data, null)
        self._variances = data.evaluate(null)[2][:, 0] * data.row_weights
        logits = data.logits(null)
        self._residuals = data.family.residuals(logits, data.targets)[:, 0] * data.row_weights
        self._covariance = hessian[None].copy()
        core.invert_informations(self._covariance)
        terms = data.design.times(np.eye(data.design.n_terms), data.design.n_terms)
        # One product with a block of columns gives their scores and their cross terms.
        self._sums = np.column_stack([terms * self._variances[:, None], self._residuals])

    def test(self, columns: Floats) -> Tests:
        """`columns` has a row for each."""
        found = Tests.blank(len(columns))
        found.n_obs[:] = len(columns.T) - np.isnan(columns).sum(axis=1)
        found.status[:] = self._screen(columns)
        if self._firth != "always" and len(at := np.flatnonzero(found.status == CONVERGED)):
            self._fit(columns[at] if len(at) < len(columns) else columns, found, at)
        at = np.flatnonzero(found.status == SEPARATED)
        if len(at) and self._test == "score" and self._firth == "never":  # it needs no estimate
            found.statistic[at] = self._score_statistics(columns[at])
        wanted = {"always": [CONVERGED, SEPARATED], "fallback": [SEPARATED], "never": []}
        if len(at := np.flatnonzero(np.isin(found.status, wanted[self._firth]))):
            self._fit_firth(columns[at], found, at)
            for k in at[(found.status[at] == COLLINEAR) & (found.n_obs[at] < columns.shape[1])]:
                for array, values in zip(found, self._firth_on_own_rows(columns[k]), strict=True):
                    array[k] = values[0]
        return found

    def _firth_on_own_rows(self, column: Floats) -> Tests:
        """Without the covariates that are redundant where it has values, as a batch's dummy is."""
        kept = self._data.take_rows(rows := np.flatnonzero(~np.isnan(column)))
        is_needed = ~validity.largest_information(kept).is_dependent[1:]
        X = np.asfortranarray(self._data.design.X[rows][:, is_needed])
        design = Design(X, None, True, kept.threads)
        data = Observations(design, kept.family, kept.targets, kept.weights, kept.offsets)
        tester = Tester(data, core.null_model(data)[0], self._test, "always", self._stopping)
        return tester.test(column[rows][None])

    def _screen(self, columns: Floats) -> Array:
        """A column separates by itself if its values in the two classes at most touch."""
        of_classes = [columns.take(rows, axis=1) for rows in self._rows_of_class]
        lows = np.array([np.fmin.reduce(each, axis=1) for each in of_classes])
        highs = np.array([np.fmax.reduce(each, axis=1) for each in of_classes])
        status = np.full(len(columns), CONVERGED, STATUS_TYPE)
        status[~(highs > lows[::-1]).all(axis=0)] = SEPARATED
        status[np.isnan(highs).any(axis=0)] = ONE_CLASS
        status[~(np.fmax(*highs) > np.fmin(*lows))] = CONSTANT
        return status

    def _batch(self, columns: Floats, datafit: core.LocalDatafit | None = None) -> core.Batch:
        data, bounds = self._data, columns.shape[1] * np.arange(len(columns) + 1)
        given = data.targets, data.weights, data.offsets
        return core.Batch(datafit or data, data.design.X, None, bounds, *given, columns, SPREAD_OUT)

    def _at_zero(self, nulls: Floats, count: int) -> Floats:
        """Starts, from the covariates' coefficients."""
        return np.insert(np.broadcast_to(nulls, (count, len(self._null))), self._at, 0, axis=1)

    def _one_step(self, columns: Floats) -> Floats:
        """Newton's step from the covariates' model, with any NaN at the mean of its column."""
        starts, is_missing = self._at_zero(self._null, len(columns)), np.isnan(columns)
        means = np.nanmean(columns, axis=1) if is_missing.any() else columns.mean(axis=1)
        centred = columns - means[:, None]
        centred[is_missing] = 0
        by_rows = Design(centred, None, False, self._data.threads)
        products = by_rows.times(self._sums, self._sums.shape[1])
        across = np.einsum("mj,jk->mk", products[:, :-1], self._covariance[0])
        information = np.einsum("mi,mi,i->m", centred, centred, self._variances)
        information -= np.einsum("mj,mj->m", across, products[:, :-1])
        steps = np.where(information > 0, -products[:, -1] / information, 0)
        across[:, -1] += means
        starts -= np.insert(across, self._at, -1, axis=1) * steps[:, None]
        return starts

    def _fit(self, columns: Floats, found: Tests, at: Array) -> None:
        ones, starts = np.ones(len(at)), self._one_step(columns)
        fits = self._batch(columns).solve(self._penalty, ones, starts, self._stopping, None, True)
        status = np.full(len(at), CONVERGED, STATUS_TYPE)
        for k in np.flatnonzero(~fits.is_settled).tolist():
            status[k] = self._fit_alone(columns[k], fits, k)
        coef, std_err = self._estimates(fits)
        status[(status != SEPARATED) & np.isnan(std_err)] = COLLINEAR
        if self._test == "wald":
            statistic = np.square(coef / std_err)
        elif self._test == "score":
            statistic = self._score_statistics(columns)
        else:
            statistic = np.maximum(2 * (self._null_fits(columns)[1] - fits.values), 0)
        found.status[at], is_sound = status, status == CONVERGED
        for array, values in zip(found, (coef, std_err, statistic), strict=False):
            array[at[is_sound]] = values[is_sound]

    def _estimates(self, fits: core.Fits) -> tuple[Floats, Floats]:
        errors = standard_errors(fits.hessians, fits.centres, 1)
        return fits.tables[:, self._at, 0], errors[:, self._at, 0]

    def _fit_alone(self, column: Floats, fits: core.Fits, k: int) -> str:
        """As a single fit, which looks for separation. It replaces model k of `fits`."""
        kept = self._data.take_rows(rows := np.flatnonzero(~np.isnan(column)))
        X = np.column_stack([self._data.design.X[rows], column[rows]])
        design = Design(X, fits.centres[k], True, kept.threads)
        data = Observations(design, kept.family, kept.targets, kept.weights, kept.offsets)
        solution = solve(Objective(data, self._penalty), self._stopping)
        fits.values[k], _, fits.hessians[k] = sums.derivatives(data, solution.coefficients)
        fits.tables[k, self._at] = solution.coefficients[self._at]
        if solution.separation is not None:
            return SEPARATED
        return CONVERGED if solution.converged else UNCONVERGED

    def _null_fits(self, columns: Floats) -> tuple[Floats, Floats]:
        """The covariates' coefficients and loss, on the rows in which each column has a value."""
        data, is_known = self._data, ~np.isnan(columns)
        nulls, values = (
            np.tile(self._null, (len(columns), 1)),
            np.full(len(columns), self._null_value),
        )
        if len(at := np.flatnonzero(~is_known.all(axis=1))):
            bounds = columns.shape[1] * np.arange(len(at) + 1)
            given = data.targets, (is_known[at] * data.row_weights).ravel(), data.offsets
            batch = core.Batch(data, data.design.X, None, bounds, *given, None, SPREAD_OUT)
            penalty = Penalty(np.zeros((1, data.design.n_terms)))
            fits = batch.solve(penalty, np.ones(len(at)), nulls[at], self._stopping)
            nulls[at], values[at] = fits.tables[:, :, 0], fits.values
        return nulls, values

    def _score_statistics(self, columns: Floats) -> Floats:
        """g' H^-1 g, for the whole model's gradient and Hessian at the covariates' optimum."""
        starts = self._at_zero(self._null_fits(columns)[0], len(columns))
        fits = self._batch(columns).solve(
            self._penalty, np.ones(len(columns)), starts, Stopping(0, 0, False), None, True
        )
        core.invert_informations(fits.hessians)
        statistics: Floats = np.einsum(
            "mj,mjk,mk->m", fits.gradients, fits.hessians, fits.gradients
        )
        return statistics

    def _fit_firth(self, columns: Floats, found: Tests, at: Array) -> None:
        """The penalised likelihood ratio of Heinze and Schemper (2002): both fits have the whole
        model's penalty."""
        batch, ones = self._batch(columns, self._firth_rows), np.ones(len(at))
        stopping = replace(self._stopping, gap=tuning.SCAN_FIRTH_GAP, absolute_gap=0)
        held = np.eye(1, len(self._null) + 1, self._at)
        starts = self._at_zero(self._null, len(at))
        null = batch.solve(self._penalty, ones, starts, stopping, held)
        fits = batch.solve(self._penalty, ones, null.tables, stopping, None, True)
        coef, std_err = self._estimates(fits)
        statistic = np.maximum(2 * (null.values - fits.values), 0)
        is_sound = null.is_settled & fits.is_settled
        found.status[at] = np.where(is_sound, CONVERGED, UNCONVERGED)
        found.status[at[np.isnan(std_err)]], found.used_firth[at] = COLLINEAR, True
        for array, values in zip(found, (coef, std_err, statistic), strict=False):
            array[at[is_sound]] = values[is_sound]
