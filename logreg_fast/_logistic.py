"""The LogisticRegression estimator."""

import math
from typing import Any, Self

import numpy as np

from ._classifier import LinearClassifier
from ._diagnosis import warn_if_cost_rises, warn_unless_converged
from ._inputs import settings
from ._inputs.features import explain_not_finite
from ._inputs.training_set import read_training_set
from ._problem.objective import NotFiniteError, Objective
from ._solvers.gradient_descent import descend
from ._solvers.newton import Stopping
from ._solvers.plan import solve
from ._typing import Array, ArrayLike, Floats


class LogisticRegression(LinearClassifier):
    """Logistic regression that reaches the optimum, without scaling or a choice of solver.

    Minimises  sum_i s_i logloss(y_i, x_i w + b) + |w|^2 / (2 C),  as scikit-learn does.
    """

    converged_: bool
    gap_: float
    n_iter_: Array
    cost_history_: Floats

    def __init__(
        self,
        *,
        C: float | None = None,
        fit_intercept: bool = True,
        tol: float = 1e-4,
        max_iter: int = 100,
        solver: str = "auto",
        lr: float | None = None,
        n_iters: int | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.C = C
        self.fit_intercept = fit_intercept
        self.tol = tol
        self.max_iter = max_iter
        self.solver = solver
        self.lr = lr
        self.n_iters = n_iters
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit the model. If this fails or is interrupted, the estimator stays as it was."""
        if self.solver not in ("auto", "gd"):
            raise ValueError(f"solver must be 'auto' or 'gd', not {self.solver!r}.")
        by_descent = self.solver == "gd" or self.lr is not None or self.n_iters is not None
        default_C = math.inf if by_descent else 1.0
        C = default_C if self.C is None else settings.positive(self.C, "C", infinity=True)
        training = read_training_set(
            X,
            y,
            sample_weight,
            fit_intercept=settings.flag(self.fit_intercept, "fit_intercept"),
            centred=not by_descent,
            n_jobs=settings.thread_count(self.n_jobs),
        )
        objective = Objective(training.data, training.penalty(C))
        try:
            with np.errstate(all="ignore"):
                coefficients, fitted = (self._descend if by_descent else self._solve)(objective)
        except NotFiniteError:
            cause = "lr is far too large" if by_descent else "X, C or the weights are too extreme"
            raise explain_not_finite(training.X, f"The fit overflowed: {cause}.") from None
        fitted["coef_"], fitted["intercept_"] = training.to_model(coefficients)
        fitted["classes_"], fitted["n_features_in_"] = training.classes, training.X.shape[1]
        self.__dict__ = {k: v for k, v in vars(self).items() if not k.endswith("_")} | fitted
        return self

    def _solve(self, objective: Objective) -> tuple[Floats, dict[str, Any]]:
        tol = settings.positive(self.tol, "tol", zero=True)
        stopping = Stopping(tol * tol, settings.count(self.max_iter, "max_iter"))
        solution = solve(objective, stopping)
        warn_unless_converged(objective, solution, stopping)
        return solution.point.coefficients, {
            "converged_": solution.converged,
            "gap_": solution.gap,
            "n_iter_": np.array([solution.n_iter], np.int32),
        }

    def _descend(self, objective: Objective) -> tuple[Floats, dict[str, Any]]:
        rate = 0.001 if self.lr is None else settings.positive(self.lr, "lr")
        n_steps = 1000 if self.n_iters is None else settings.count(self.n_iters, "n_iters")
        coefficients, costs = descend(objective, np.zeros(objective.size), rate, n_steps)
        warn_if_cost_rises(costs, rate, "lr")
        return coefficients, {
            "converged_": False,
            "gap_": math.nan,
            "n_iter_": np.array([n_steps]),
            "cost_history_": costs,
        }
