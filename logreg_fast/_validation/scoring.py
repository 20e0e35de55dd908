"""The `scoring` argument, turned into a score for each model on a fold's held-out rows."""

import threading
from copy import copy
from inspect import signature
from typing import Any, Self

import numpy as np

from .._classifier import LinearClassifier
from .._inputs.block import Arguments
from .._inputs.containers import as_array
from .._inputs.counts import Targets, read_targets
from .._inputs.frames import unwrapped
from .._inputs.labels import as_labels, class_indices
from .._inputs.sparse import is_sparse
from .._inputs.training_set import TrainingSet
from .._inputs.weights import as_weights
from .._logistic import LogisticRegression
from .._problem.family import family_for
from .._problem.observations import Observations
from .._typing import Array, Floats, Indices
from .fold_problem import FoldProblem, FoldScorer, weighted_classes
from .folds import Subset, read_folds

AUTOMATIC = ("auto", "warn")  # the second is scikit-learn's spelling of its default


class Metric:
    """What `scoring` asks for. Higher is better."""

    def __init__(self, scoring: object) -> None:
        self.is_log_loss = scoring in (*AUTOMATIC, "neg_log_loss")
        self.is_accuracy = scoring in (None, "accuracy")
        self.is_named = not callable(scoring)
        self.scorer: Any = scoring
        if self.is_accuracy:
            self.scorer = LogisticRegression.score
        elif isinstance(scoring, str) and not self.is_log_loss:
            from sklearn.metrics import get_scorer

            self.scorer = get_scorer(scoring)
        elif not (self.is_log_loss or callable(scoring)):
            raise ValueError(f"scoring must be a scorer's name or a callable, not {scoring!r}.")
        # scikit-learn's scorers look only at predictions. Other callables may look at anything.
        is_theirs = type(scoring).__module__.startswith("sklearn.metrics")
        self.needs_model = callable(scoring) and not is_theirs
        self.takes_weights = self.is_log_loss or _takes_weights(self.scorer)

    def require_additive(self) -> None:
        if not (self.is_log_loss or self.is_accuracy):
            raise ValueError(
                "With a Dask collection, scoring must be 'neg_log_loss' or 'accuracy', which add "
                "up over partitions."
            )

    def with_labels(self, classes: Array) -> Self:
        """The metric for rows that may lack some classes. scikit-learn's search does the same."""
        function = getattr(self.scorer, "_score_func", None)
        if function is None or "labels" not in signature(function).parameters:
            return self
        metric, labels = copy(self), np.arange(len(classes)) if self.is_named else classes
        metric.scorer = copy(self.scorer)
        metric.scorer._kwargs = {"labels": labels} | self.scorer._kwargs
        return metric

    def on_logits(self, classes: Array, labels: Any, weights: Floats | None) -> FoldScorer:
        """The metric as a function of the rows' logits, which have a column for each output."""
        if self.is_named:  # so that "f1" and its like take the second class as positive
            labels, classes = class_indices(labels, classes), np.arange(len(classes))
        n_outputs = family_for(len(classes)).n_outputs
        identity = _fitted_model(np.eye(n_outputs), np.zeros(n_outputs), {"classes_": classes})
        if not self.is_log_loss:
            return lambda logits: self.on_model(identity, logits, labels, weights)
        places = np.arange(len(labels)) * len(classes) + labels
        return lambda logits: float(
            np.average(identity.predict_log_proba(logits).take(places), weights=weights)
        )

    def on_counts(self, classes: Array, counts: Floats) -> FoldScorer:
        """The same for rows with a weighted count in each class. Only their logits are repeated."""
        if not self.takes_weights:
            raise ValueError("With trials, scoring must be a score that takes sample_weight.")
        rows, labels = counts.nonzero()
        metric = self.on_logits(classes, classes[labels], counts[rows, labels])
        return lambda logits: metric(logits[rows])

    def on_model(
        self,
        model: object,
        X: Any,
        labels: Any,
        weights: Floats | None,
        offset: Any = None,
        trials: Any = None,
    ) -> float:
        weights = weights if self.takes_weights else None
        extras = {"sample_weight": weights, "offset": offset, "trials": trials}
        given = {name: value for name, value in extras.items() if value is not None}
        return float(self.scorer(model, X, labels, **given))


class ScoredFolds:
    """The folds of data in memory, and a metric on each. Class weights play no part in it."""

    def __init__(
        self, training: TrainingSet, cv: Any, metric: Metric, arguments: Arguments, groups: Any
    ) -> None:
        assert isinstance(training.data, Observations)
        self._training, self._data, self._metric = training, training.data, metric
        self._X, y, sample_weight, self._offset, self._trials = arguments
        n_rows = self._data.design.n_rows
        self._weights, self._counts = as_weights(sample_weight, n_rows), None
        if self._trials is None:
            given = np.asarray(y)  # if it is a column, it has had its warning
            strata = self._labels = as_labels(y if given.ndim == 1 else given.ravel(), n_rows)
        else:
            strata, self._labels = self._data.labels, as_array(y)
            if not (metric.is_log_loss or metric.is_accuracy):
                targets = read_targets(y, self._trials, n_rows)
                counts = class_counts(targets, self._weights, training.classes)
                self._counts = counts[:, weighted_classes(training)]
        self._folds = read_folds(cv, self._X, strata, groups, self._data)
        self._lock = threading.Lock()  # folds run on threads, which a scorer need not be ready for

    def __len__(self) -> int:
        return len(self._folds)

    def open(self, fold: int) -> tuple[FoldProblem, FoldScorer]:
        """The problem to solve, and the metric on the held-out rows."""
        (train, held_out), metric = self._folds[fold], self._metric
        problem = FoldProblem(self._training, train.of(self._data), held_out.of(self._data), fold)
        if metric.is_log_loss or metric.is_accuracy:
            return problem, problem.log_likelihood() if metric.is_log_loss else problem.accuracy()
        scorer = (self._by_model if metric.needs_model else self._by_logits)(problem, held_out)

        def locked(coefficients: Floats) -> float:
            with self._lock:
                return scorer(coefficients)

        return problem, locked

    def _by_logits(self, problem: FoldProblem, rows: Subset) -> FoldScorer:
        listed = rows.repeated(rows.indices)
        labels, weights = self._labels[listed], _take(self._weights, listed)
        view = self._data.take_rows(rows.indices)
        classes = self._training.classes[weighted_classes(self._training)]
        if self._counts is None:
            metric = self._metric.with_labels(classes).on_logits(classes, labels, weights)
        else:
            metric = self._metric.with_labels(classes).on_counts(classes, self._counts[listed])
        return lambda coefficients: metric(rows.repeated(problem.logits(view, coefficients)))

    def _by_model(self, problem: FoldProblem, rows: Subset) -> FoldScorer:
        listed = rows.repeated(rows.indices)
        X, labels = _copy_rows(self._X, listed), self._labels[listed]
        weights, offset = _take(self._weights, listed), _take(self._offset, listed)

        def scorer(coefficients: Floats) -> float:
            model = _fitted_model(*problem.to_model(coefficients), self._training.attributes())
            return self._metric.on_model(
                model, X, labels, weights, offset, _take(self._trials, listed)
            )

        return scorer


def as_single_fit(model: LinearClassifier) -> LogisticRegression:
    """What a scoring function gets. Were it to call a search's `score`, it would call itself."""
    return _fitted_model(model.coef_, model.intercept_, vars(model._for_workers()))


def class_counts(targets: Targets, weights: Floats | None, classes: Array) -> Floats:
    """Each row's trials in each class, times its weight."""
    assert targets.trials is not None
    totals = targets.trials if weights is None else targets.trials * weights
    return targets.class_shares(classes) * totals[:, None]


def log_likelihoods(model: LinearClassifier, rows: Arguments) -> Floats:
    """The log of the probability that the model gives to each row's label."""
    logs = model.predict_log_proba(rows.X, offset=rows.offset)
    if rows.trials is not None:
        shares = read_targets(rows.y, rows.trials, len(logs)).class_shares(model.classes_)
        return np.asarray((shares * logs).sum(axis=1))
    return logs[np.arange(len(logs)), class_indices(as_labels(rows.y, len(logs)), model.classes_)]


def _takes_weights(scorer: Any) -> bool:
    """A scorer declines them by its metadata request, or by having no argument for them."""
    if hasattr(scorer, "set_score_request"):
        request = scorer.get_metadata_routing().score.requests.get("sample_weight")
        if request not in (None, True):
            return False
    arguments = signature(getattr(scorer, "_score_func", scorer)).parameters.values()
    return any(each.name == "sample_weight" or each.kind == each.VAR_KEYWORD for each in arguments)


def _take(values: Any, rows: Indices) -> Any:
    """None and a single number stand for every row."""
    return as_array(values)[rows] if np.ndim(values) else values


def _fitted_model(coef: Floats, intercept: Floats, others: dict[str, Any]) -> LogisticRegression:
    model = LogisticRegression(n_jobs=1)
    vars(model).update(others, coef_=coef, intercept_=intercept)
    return model


def _copy_rows(X: Any, rows: Indices) -> Any:
    from .._inputs.table import as_narwhals  # not at import, which narwhals would slow

    X = unwrapped(X)
    if hasattr(type(X), "columns") and (frame := as_narwhals(X)) is not X:
        return frame[rows].to_native()
    return X.tocsr()[rows] if is_sparse(X) else np.asarray(X)[rows]
