"""An association scan: a test of each of many columns, in a model with the same covariates."""

from __future__ import annotations

import threading
from collections import Counter
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from .._annotations import pandas
from .._core import tuning
from .._diagnosis import explaining_overflow
from .._help import inherit_descriptions, public_names
from .._inference import validity
from .._inference.distributions import log_two_sided_p
from .._inputs import settings
from .._inputs.frames import is_dask
from .._inputs.training_set import TrainingSet, read_training_set
from .._logistic import LogisticRegression
from .._parallel.tasks import SharedThreads
from .._problem.design import Design
from .._problem.objective import NotFiniteError, unpenalised
from .._problem.observations import Observations
from .._progress import progress
from .._separation_report import describe_separation
from .._solvers.firth import FirthObjective, descend
from .._solvers.solution import Stopping
from .._solvers.solver import solve
from .._typing import Array, ArrayLike, Floats, Indices
from ..exceptions import ConvergenceWarning, warn
from .broadcasting import naming
from .fitting import CONVERGED
from .problems import ONE_THREAD
from .scan_columns import Columns
from .scan_tests import Tester, Tests

_GAP_UNIT = 1000  # of the log-likelihood
_BLOCK_VALUES = 1 << 18  # of G that a task reads


@dataclass
class ScanResult:
    """What `scan` found for each column of G. A column that could not be tested has NaN.

    Attributes
    ----------
    coef : ndarray of shape (n_tests,)
        The log odds ratio of the second class, for one unit of the column.
    std_err : ndarray of shape (n_tests,)
        Its standard error.
    statistic : ndarray of shape (n_tests,)
        The test's chi-square statistic, on one degree of freedom.
    p_value : ndarray of shape (n_tests,)
        Its p value, which rounds to 0 below about 1e-308.
    log_p_value : ndarray of shape (n_tests,)
        The natural logarithm of the p value, which keeps its digits however small that is.
    used_firth : ndarray of shape (n_tests,)
        Whether the fit is Firth's. Its test is then the penalised likelihood ratio.
    n_obs : ndarray of shape (n_tests,)
        The rows in which the column has a value.
    status : ndarray of shape (n_tests,)
        "converged", or why there is no estimate: "constant", "collinear" (with the covariates),
        "one class" (where it has values), "separated" or "not converged".
    names : list of str or None
        The names of the columns if G was a frame, or else None.
    test : str
        The test that was asked for.

    Examples
    --------
    >>> from logreg_fast import scan
    >>> result = scan([[0], [0], [0], [1], [1], [2]], [0, 0, 1, 0, 1, 1])
    >>> result.p_value.round(2)
    array([0.31])
    """

    coef: Floats
    std_err: Floats
    statistic: Floats
    p_value: Floats
    log_p_value: Floats
    used_firth: Array
    n_obs: Indices
    status: Array
    names: list[str] | None
    test: str

    __dir__ = public_names

    def to_frame(self) -> pandas.DataFrame:
        """Make a pandas frame with a row for each column of G.

        Returns
        -------
        pandas.DataFrame
            It has a column for each array, and is indexed by any `names`.

        Examples
        --------
        >>> from logreg_fast import scan
        >>> scan([[0], [0], [0], [1], [1], [2]], [0, 0, 1, 0, 1, 1]).to_frame().shape
        (1, 8)
        """
        arrays = {name: each for name, each in vars(self).items() if isinstance(each, np.ndarray)}
        return pandas.DataFrame(arrays, index=self.names)


@inherit_descriptions(LogisticRegression)
def scan(
    G: ArrayLike,
    y: ArrayLike,
    *,
    covariates: ArrayLike | None = None,
    offset: ArrayLike | None = None,
    trials: ArrayLike | None = None,
    test: str = "wald",
    firth: str = "fallback",
    tol: float = 1e-4,
    max_iter: int = 1000,
    n_jobs: int | None = None,
    verbose: int = 0,
) -> ScanResult:
    """Test each column of G in a model of its own, with an intercept and the covariates.

    Each is an exact fit with no penalty. See docs/many-models.md#association-scans.

    Parameters
    ----------
    G : array-like, sparse matrix or frame of shape (n_samples, n_tests)
        Numbers of any type, a memory map or a Dask array that is split by columns. It is read a few
        columns at a time. NaN or a masked value leaves its row out of that column's test.
    y : array-like of shape (n_samples,)
        The labels, of two classes.
    covariates : array-like, sparse matrix or frame of shape (n_samples, n_features), default=None
        Columns that every model has. They must be complete, and not collinear.
    offset : float or array-like of shape (n_samples,), default=None
        Finite numbers to add to each row's linear predictor.
    trials : float or array-like of shape (n_samples,), default=None
        With trials, y counts successes.
    test : {"wald", "lr", "score"}, default="wald"
        Wald's test, the likelihood-ratio test or Rao's score test.
    firth : {"fallback", "always", "never"}, default="fallback"
        Which columns get Firth's fit and its penalised likelihood-ratio test. "fallback" means
        those that separate the classes, and so have no finite estimate.
    tol : float, default=1e-4
        Each fit stops within 1,000 times `tol` squared of its highest log-likelihood, and then
        takes one more Newton step.
    max_iter : int, default=1000
    n_jobs : int, default=None
    verbose : int, default=0

    Returns
    -------
    ScanResult
        The estimate and the test of each column.

    Warns
    -----
    ConvergenceWarning
        Once, if any column has no estimate.

    Examples
    --------
    The second column has no case among its carriers.

    >>> from logreg_fast import scan
    >>> G = [[0, 1], [0, 1], [0, 0], [1, 0], [1, 0], [2, 0]]
    >>> scan(G, [0, 0, 1, 0, 1, 1]).used_firth
    array([False,  True])
    """
    settings.one_of(test, "test", ("wald", "lr", "score"))
    settings.one_of(firth, "firth", ("fallback", "always", "never"))
    threads, is_verbose = SharedThreads(settings.thread_count(n_jobs)), settings.is_verbose(verbose)
    # A rare column's information does not grow with the rows, so its gap must not either.
    gap, most_steps = settings.gap_and_steps(tol, max_iter)
    stopping = Stopping(0, most_steps, True, _GAP_UNIT * gap, False, check=threads.check)
    columns = Columns(G)
    data, null = _null_model(columns.n_rows, covariates, y, offset, trials, firth == "always")
    tester, found = Tester(data, null, test, firth, stopping), Tests.blank(columns.n_columns)
    stride, reporting = 1 + _BLOCK_VALUES // columns.n_rows, threading.Lock()

    @np.errstate(all="ignore")
    def run(part: Columns, number: int) -> None:
        start, stop = number * stride, min((number + 1) * stride, part.n_columns)
        block, first = part.read(start, stop), part.first + start
        try:
            tests = tester.test(block)
        except NotFiniteError:
            column = first + np.abs(np.nan_to_num(block)).max(axis=1).argmax()
            raise ValueError(f"Column {column} of G is too large to compute with.") from None
        for array, values in zip(found, tests, strict=True):
            array[first : first + len(block)] = values
        if report:
            with reporting:
                report(len(block), "")

    with progress(is_verbose, "column", columns.n_columns) as report:
        for part in columns.parts():
            threads.run_tasks(partial(run, part), -(-part.n_columns // stride), True)
    _warn_of_missing_estimates(found.status)
    logs = log_two_sided_p(np.sqrt(found.statistic))
    return ScanResult(*found[:3], np.exp(logs), logs, *found[3:], columns.names, test)


def _null_model(
    n_rows: int, covariates: Any, y: Any, offset: Any, trials: Any, by_firth: bool
) -> tuple[Observations, Floats]:
    """The covariates as dense, centred columns, and the optimum on them alone."""
    if is_dask(covariates):
        covariates = covariates.compute()
    X = np.zeros((n_rows, 1)) if covariates is None else covariates
    if len(shape := getattr(X, "shape", None) or np.shape(X)) == 1:
        X = X.to_frame() if hasattr(X, "to_frame") else np.reshape(X, (-1, 1))
    if shape[:1] != (n_rows,):
        raise ValueError(f"G has {n_rows} rows, but covariates has shape {shape}.")
    with naming("the fit of y to the covariates, here called X"):
        training = read_training_set(
            X,
            y,
            None,
            offset=offset,
            trials=trials,
            penalised=False,
            fit_intercept=True,
            threads=ONE_THREAD,
        )
        if len(training.classes) > 2:
            raise ValueError(f"y has {len(training.classes)} classes, but a scan needs two.")
        validity.require_few_coefficients(training.n_columns + 2)
        with explaining_overflow(training):
            data = _as_dense(training, 0 if covariates is None else training.n_columns)
            if (
                covariates is not None
                and (largest := validity.largest_information(data)).is_singular
            ):
                raise ValueError(validity.describe_collinearity(training, largest))
            return data, _optimum(replace(training, data=data), by_firth)


def _as_dense(training: TrainingSet, n_columns: int) -> Observations:
    data = training.data
    assert isinstance(data, Observations)
    terms = data.design.times(np.eye(data.design.n_terms), data.design.n_terms)
    if not np.isfinite(terms).all():
        raise NotFiniteError
    design = Design(np.asfortranarray(terms[:, :n_columns]), None, True, ONE_THREAD)
    return Observations(design, data.family, data.targets, data.weights, data.offsets)


def _optimum(training: TrainingSet, by_firth: bool) -> Floats:
    data, stopping = training.data, Stopping(tuning.ROUNDING, tuning.EXACT_STEPS)
    assert isinstance(data, Observations)
    objective = unpenalised(data)
    if by_firth:
        return descend(FirthObjective(data), objective.null_model(), stopping)[0].coefficients
    solution = solve(objective, stopping)
    if solution.separation is not None:
        problem = describe_separation(objective, solution.separation, training)
        raise ValueError(f"{problem.rpartition(' Use ')[0]} Drop them, or pass firth='always'.")
    return solution.coefficients


def _warn_of_missing_estimates(status: Array) -> None:
    if len(failed := np.flatnonzero(status != CONVERGED)):
        counts = Counter(status[failed].tolist())
        found = (
            f"{n} {kind}, such as column {(status == kind).argmax()}" for kind, n in counts.items()
        )
        warn(
            ConvergenceWarning,
            f"{len(failed)} of the {len(status)} columns of G have no estimate: "
            f"{'; '.join(found)}. See `status`.",
        )
