"""The optimum at each of many values of C."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from ._annotations import Bounds, ClassWeight, PenaltyFactor
from ._diagnosis import explaining_overflow, warn_unless_converged
from ._help import inherit_descriptions, public_names
from ._inputs import settings, spellings
from ._inputs.numbers import as_row_values, require
from ._inputs.penalties import exempt_columns, read_penalty
from ._inputs.preparation import Preparation
from ._inputs.training_set import TrainingSet, read_training_set
from ._logistic import LogisticRegression
from ._parallel.threads import Threads
from ._problem.objective import Objective
from ._problem.penalty import Penalty
from ._progress import progress
from ._solvers.path import follow_path, smallest_C
from ._solvers.solution import Stopping
from ._typing import Array, ArrayLike, Floats, Indices


@inherit_descriptions()
@dataclass
class RegularizationPath:
    """The result of `regularization_path`: the fitted coefficients at each value of C.

    Attributes
    ----------
    Cs : ndarray of shape (n_Cs,)
        The value of C at each point.
    coefs : ndarray of shape (n_Cs, n_outputs, n_columns)
    intercepts : ndarray of shape (n_Cs, n_outputs)
        `intercept_` at each point.
    gaps : ndarray of shape (n_Cs,)
        `gap_` at each point: an upper bound on the relative gap to the optimum.
    n_iters : ndarray of shape (n_Cs,)
        The iterations taken at each point.
    n_nonzero : ndarray of shape (n_Cs,)
    classes : ndarray of shape (n_classes,)
        The labels, sorted.
    names : list of str or None
        The names of the coefficients if X was a frame, or else None.

    Examples
    --------
    >>> from logreg_fast import regularization_path
    >>> path = regularization_path([[1], [2], [3], [4]], [0, 1, 0, 1], Cs=[0.1, 10])
    >>> path.intercepts.shape
    (2, 1)
    """

    Cs: Floats
    intercepts: Floats
    gaps: Floats
    n_iters: Indices
    classes: Array
    names: list[str] | None
    _shape: tuple[int, ...] = field(repr=False)
    _nonzeros: list[tuple[Indices, Floats]] = field(repr=False)  # flat places, and values

    __dir__ = public_names

    @cached_property
    def coefs(self) -> Floats:
        """`coef_` at each point. The path is stored sparsely, so this is built on first use.

        Returns
        -------
        ndarray of shape (n_Cs, n_outputs, n_columns)

        Examples
        --------
        >>> from logreg_fast import regularization_path
        >>> path = regularization_path([[1], [2], [3], [4]], [0, 1, 0, 1], Cs=[0.1, 10])
        >>> path.coefs[:, 0, 0].round(2)
        array([0. , 0.8])
        """
        return np.stack([self.coef_at(point) for point in range(len(self.Cs))])

    def coef_at(self, point: int) -> Floats:
        """Get `coefs[point]`, without building the others.

        Parameters
        ----------
        point : int
            A position in `Cs`. A negative one counts from the end.

        Returns
        -------
        ndarray of shape (n_outputs, n_columns)
            `coef_` at that point.

        Examples
        --------
        >>> from logreg_fast import regularization_path
        >>> path = regularization_path([[1], [2], [3], [4]], [0, 1, 0, 1], Cs=[0.1, 10])
        >>> path.coef_at(-1).round(2)
        array([[0.8]])
        """
        if not -len(self.Cs) <= point < len(self.Cs):
            raise IndexError(f"The path has points 0 to {len(self.Cs) - 1}, and no point {point}.")
        places, values = self._nonzeros[point]
        coef = np.zeros(self._shape)
        coef.put(places, values)
        return coef

    @property
    def n_nonzero(self) -> Indices:
        """The number of coefficients that are not zero, at each point.

        Returns
        -------
        ndarray of shape (n_Cs,)

        Examples
        --------
        >>> from logreg_fast import regularization_path
        >>> path = regularization_path([[1], [2], [3], [4]], [0, 1, 0, 1], Cs=[0.1, 10])
        >>> path.n_nonzero
        array([0, 1])
        """
        return np.array([len(places) for places, _ in self._nonzeros])


@inherit_descriptions(LogisticRegression, LogisticRegression.fit)
def regularization_path(
    X: ArrayLike,
    y: ArrayLike,
    *,
    Cs: int | ArrayLike = 100,
    l1_ratio: float = 1.0,
    span: float | None = None,
    sample_weight: ArrayLike | None = None,
    offset: ArrayLike | None = None,
    trials: ArrayLike | None = None,
    penalty_factor: PenaltyFactor | None = None,
    bounds: Bounds | None = None,
    fit_intercept: bool = True,
    class_weight: ClassWeight | None = None,
    missing: str = "error",
    standardize: bool = False,
    min_frequency: float | None = None,
    tol: float = 1e-4,
    max_iter: int = 1000,
    n_jobs: int | None = None,
    verbose: int = 0,
) -> RegularizationPath:
    """Fit `LogisticRegression` at each C, every point to the same accuracy as a single fit.

    Each fit is warm-started from the one before. See docs/penalties.md#paths.

    Parameters
    ----------
    X : array-like, sparse matrix or frame of shape (n_samples, n_features)
    y : array-like of shape (n_samples,)
    Cs : int or array-like of shape (n_Cs,), default=100
        The values, in any order; or how many to space evenly in log C, from where the first column
        enters. They must be finite: for no penalty, fit `LogisticRegression(C=np.inf)`.
    l1_ratio : float, default=1.0
    span : float, default=None
        With a number as `Cs`, the last C over the first. None means 100 if X has more columns than
        rows, and 1000 otherwise.
    sample_weight : float or array-like of shape (n_samples,), default=None
    offset : float or array-like of shape (n_samples,) or (n_samples, n_classes), default=None
    trials : float or array-like of shape (n_samples,), default=None
    penalty_factor : array-like of shape (n_features,) or dict, default=None
    bounds : pair, array-like of shape (n_features, 2) or dict, default=None
    fit_intercept : bool, default=True
    class_weight : dict or "balanced", default=None
    missing : {"error", "indicator"}, default="error"
    standardize : bool, default=False
    min_frequency : int or float, default=None
    tol : float, default=1e-4
    max_iter : int, default=1000
    n_jobs : int, default=None
    verbose : int, default=0

    Returns
    -------
    RegularizationPath
        The coefficients and intercepts at each C.

    Examples
    --------
    >>> from logreg_fast import regularization_path
    >>> X, y = [[1, 0], [2, 1], [3, 1], [4, 0], [5, 0], [6, 1]], [0, 0, 1, 0, 1, 1]
    >>> regularization_path(X, y, Cs=[0.1, 1, 10]).n_nonzero
    array([0, 1, 2])
    """
    ratio = spellings.lasso_share(spellings.UNSET, l1_ratio)
    stopping = Stopping(*settings.gap_and_steps(tol, max_iter))
    is_verbose = settings.is_verbose(verbose)
    if span is not None and settings.positive(span, "span") < 1:
        raise ValueError(f"span must be 1 or more, not {span!r}. It is the last C over the first.")
    training = read_training_set(
        X,
        y,
        sample_weight,
        offset=offset,
        trials=trials,
        penalised=True,
        exempt=exempt_columns(penalty_factor),
        class_weight=class_weight,
        fit_intercept=settings.flag(fit_intercept, "fit_intercept"),
        threads=Threads(settings.thread_count(n_jobs)),
        reader=Preparation.of(missing, min_frequency),
    )
    penalty = read_penalty(training, 1.0, ratio, penalty_factor, bounds, standardize)
    with explaining_overflow(training):
        grid, start = _grid_and_start(Cs, span, training, penalty)
        with progress(is_verbose, "point", len(grid)) as stopping.report:
            path = follow_path(training.data, penalty, grid, stopping, start)
        for point, solution in path.failures.items():
            objective = Objective(training.data, penalty.at(grid[point]))
            warn_unless_converged(objective, solution, stopping, training)
    columns = path.terms[: len(path.terms) - training.data.design.has_intercept]
    centre = None if training.centre is None else training.centre[columns]
    coefs, intercepts = training.to_models(path.tables, centre)
    shape = (coefs.shape[1], training.n_columns)
    places = np.add.outer(np.arange(shape[0]) * shape[1], columns)
    return RegularizationPath(
        grid,
        intercepts,
        path.gaps,
        path.n_iters,
        training.classes,
        training.names,
        shape,
        _nonzeros(coefs.reshape(len(grid), -1), places.ravel()),
    )


def _nonzeros(table: Floats, places: Indices) -> list[tuple[Indices, Floats]]:
    """For each row, the places and the values of its entries that are not zero."""
    rows, entries = table.nonzero()
    places, values = places[entries], table[rows, entries]
    edges = rows.searchsorted(np.arange(len(table) + 1)).tolist()
    return [(places[start:stop], values[start:stop]) for start, stop in pairwise(edges)]


def as_listed_Cs(Cs: ArrayLike) -> Floats:
    grid = as_row_values(Cs, "Cs").copy()
    require(grid > 0, grid, "Cs", "be positive")
    if not len(grid):
        raise ValueError("Cs is empty.")
    return grid


def _grid_and_start(
    Cs: Any, span: float | None, training: TrainingSet, penalty: Penalty
) -> tuple[Floats, Floats | None]:
    if np.ndim(Cs):
        return as_listed_Cs(Cs), None
    n_points = settings.count(Cs, "Cs", least=1)
    n_rows, n_columns = training.data.design.n_rows, training.n_columns
    span = float(span or (100 if n_columns > n_rows else 1000))
    first, start = smallest_C(training.data, penalty)
    if first == math.inf:
        raise ValueError("No penalised column would enter at any C, so there is no path to follow.")
    return first * np.geomspace(1, span, n_points), start
