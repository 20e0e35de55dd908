"""The cases in which a summary would mislead, each with an error that says what to do."""

from typing import NoReturn

import numpy as np

from .._classifier import LinearClassifier
from .._inputs import settings
from .._inputs.columns import column_label, listed
from .._inputs.numbers import require_finite
from .._inputs.training_set import TrainingSet, read_training_set
from .._parallel.threads import Threads
from .._problem.penalty import Penalty
from .._problem.rows import Rows
from .._solvers.information import Information, generic_weights
from .._typing import ArrayLike, Floats, Indices
from . import sums

MOST_COEFFICIENTS = 5000  # several square matrices of this size are held at once
_ALIASED = 2e-7  # an aliased column's residual, relative to its spread; about as in R's qr
_SAME_DATA = "Pass the X, y, sample_weight and offset that fit was given, and any trials"


def read_again(
    model: LinearClassifier,
    X: ArrayLike,
    y: ArrayLike,
    sample_weight: ArrayLike | None,
    offset: ArrayLike | None,
    trials: ArrayLike | None,
) -> TrainingSet:
    """The training set of a fitted model, encoded as it was then."""
    coef = require_finite(model._dense_coef(), "coef_")
    require_finite(np.asarray(model.intercept_, float), "intercept_")
    require_few_coefficients(coef.size)
    if model.needs_offset_ and offset is None:
        raise ValueError(f"This model was fitted with an offset. {_SAME_DATA}.")
    training = read_training_set(
        X,
        y,
        sample_weight,
        offset=offset,
        trials=trials,
        penalised=False,
        fit_intercept=settings.flag(model.get_params()["fit_intercept"], "fit_intercept"),
        threads=Threads(settings.thread_count(model.n_jobs)),
        reader=model._reader(),
    )
    for what, given, fitted in (
        ("number of columns of X is", training.n_columns, coef.shape[1]),
        ("classes of y are", training.classes.tolist(), model.classes_.tolist()),
    ):
        if given != fitted:
            raise ValueError(f"The {what} {given}, but the fit saw {fitted}. {_SAME_DATA}.")
    if training.present is not None:
        raise ValueError(
            "A class has no weight, so its log-odds are infinite. Leave out its rows and fit again."
        )
    return training


def require_few_coefficients(size: int) -> None:
    if size > MOST_COEFFICIENTS:
        raise ValueError(
            f"The model has {size:,} coefficients, and their covariance matrix is limited to "
            f"{MOST_COEFFICIENTS:,}. Drop columns, or merge rare levels."
        )


def require_plain_likelihood(penalty: Penalty, class_weight: object) -> None:
    if not penalty.is_zero().all():
        raise ValueError(
            "This model is penalised, which biases its coefficients, so standard errors and "
            "p-values would not be valid. Fit LogisticRegression(C=np.inf), or "
            "FirthLogisticRegression() if the classes are separated or the rows are few."
        )
    if class_weight is not None:
        raise ValueError(
            "class_weight makes the fit describe other data than were observed, so standard "
            "errors would not be valid. Fit without it."
        )


def require_inside_bounds(training: TrainingSet, penalty: Penalty, coefficients: Floats) -> None:
    if not penalty.is_smooth:
        is_held = (coefficients <= penalty.table[2]) | (coefficients >= penalty.table[3])
        columns = np.unique(np.flatnonzero(is_held) // training.data.family.n_outputs)
        if len(columns):
            named = listed(column_label(int(column), training.names) for column in columns)
            raise ValueError(
                f"A bound holds the coefficient of column {named}, so standard errors would not "
                "be valid. Fit without the bound, or without the column."
            )


def allowed_gap(model: LinearClassifier) -> float:
    """The largest relative gap to the optimum that the model can have on its training data."""
    gap = vars(model).get("gap_", 0.0) if vars(model).get("converged_") else 0.0
    return 4 * max(float(gap), 1e-8)


def largest_information(data: Rows) -> Information:
    """The information at p = 1/2, X'WX / 4. The intercept is first, so it is never aliased."""
    return Information(np.roll(data.reduce(sums.gram) / 4, int(data.design.has_intercept), (0, 1)))


def describe_collinearity(training: TrainingSet, largest: Information) -> str:
    has_intercept = training.data.design.has_intercept
    columns = np.flatnonzero(largest.is_collinear()[has_intercept:])
    named = listed(column_label(int(column), training.names) for column in columns)
    if not np.diag(largest.matrix)[has_intercept + columns].any():
        subject = f"Column {named} of X is" if len(columns) == 1 else f"Columns {named} of X are"
        return f"{subject} constant, which leaves no effect to estimate."
    levels = ""
    if training.encoding is not None:
        # The levels of one factor could fill the list, and hide the column that repeats them.
        sources = np.array(training.encoding.sources, object)[columns]
        if not training.encoding.levels.keys().isdisjoint(sources):
            named, levels = listed(map(repr, dict.fromkeys(sources))), f" That involves {named}."
    return (
        f"Columns {named} of X are collinear, or nearly, so their effects cannot be told apart."
        + levels
    )


def require_full_rank(training: TrainingSet) -> Information:
    """Returns `largest_information`."""
    largest = largest_information(training.data)
    if largest.is_singular:
        raise ValueError(
            f"{describe_collinearity(training, largest)} Drop or combine columns (centre one "
            "before taking its powers), and fit again. A constant column can be the intercept if "
            "fit_intercept=False."
        )
    return largest


def aliased_columns(training: TrainingSet) -> Indices:
    """The columns that are linear combinations of earlier ones.

    Columns that are only nearly collinear raise an error, since dropping them would change the fit.
    """
    largest, shift = largest_information(training.data), int(training.data.design.has_intercept)
    if largest.is_singular:
        sizes = np.sqrt(4 * np.diag(largest.matrix))[largest.is_dependent]
        mixture = generic_weights(len(sizes)) / np.where(sizes > 0, sizes, np.inf)
        direction = np.roll(largest.null_basis() @ mixture, -shift)
        is_exact = (
            training.data.reduce(sums.squares_from, 0, direction) < (_ALIASED * len(sizes)) ** 2
        )
        if not is_exact or len(sizes) == training.n_columns:
            require_full_rank(training)
    return np.flatnonzero(largest.is_dependent[shift:])


def refuse_other_data() -> NoReturn:
    raise ValueError(
        f"The model's coefficients are not the optimum for this data. {_SAME_DATA}. If you did, "
        "fit again, with the default solver and enough iterations to converge."
    )
