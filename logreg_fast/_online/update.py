"""One call of `partial_fit`."""

from typing import Any, NamedTuple

import numpy as np

from .._core import core
from .._diagnosis import explaining_overflow, warn_unless_converged
from .._inputs import settings, spellings
from .._inputs.block import Arguments, Block, Centres
from .._inputs.counts import column_names
from .._inputs.frames import refuse_dask
from .._inputs.labels import as_labels, class_indices, encode_labels
from .._inputs.metadata import decide
from .._inputs.penalties import read_penalty
from .._inputs.training_set import TrainingSet
from .._parallel.threads import Threads
from .._problem.family import family_for
from .._problem.objective import Objective
from .._problem.observations import Observations
from .._progress import progress
from .._solvers.solution import Solution, Stopping
from .._solvers.solver import solve
from .._typing import Array, Floats, Indices
from .curvature import Curvature, Diagonal, as_whole_if_small, unpacked
from .memory import Memory
from .rows import WithQuadratic


class _Earlier(NamedTuple):
    """The quadratic for the earlier rows, as `WithQuadratic` takes it."""

    curvature: Curvature
    point: Floats
    slopes: Floats
    loss: float


def obstacle_to_updates(model: Any) -> str | None:
    """What in its parameters rules out `partial_fit`. It trusts none of them to be valid."""
    if model.solver == "gd" or model.lr is not None or model.n_iters is not None:
        return "gradient descent; warm_start=True carries that on"
    is_lasso = model.penalty == "l1" or np.any(model.l1_ratio)
    if is_lasso or model.bounds is not None:
        return "a lasso or bounds"
    if model.penalty is None or np.any(np.inf == model.C) or np.any(model.alpha == 0):
        return "no penalty, since a batch may separate the classes. Use a large finite C"
    if needs_all_rows(model):
        return "standardize, min_frequency or missing='indicator', which need all the rows"
    return None


def needs_all_rows(model: Any) -> bool:
    is_scaled = isinstance(model.standardize, bool | np.bool_) and bool(model.standardize)
    return is_scaled or model.missing == "indicator" or model.min_frequency is not None


def update(model: Any, arguments: Arguments, classes: Any, decay: object) -> dict[str, Any]:
    """The fitted attributes of a `LogisticRegression` after one more batch."""
    refuse_dask(arguments.X, "partial_fit")
    if (kept := settings.positive(decay, "decay")) > 1:
        raise ValueError(f"decay must be above 0 and at most 1, not {decay!r}.")
    C = spellings.inverse_strength(model.penalty, model.C, False, model.alpha)
    stopping = Stopping(*settings.gap_and_steps(model.tol, model.max_iter))
    memory = _memory_of(model)
    training, terms = _read_batch(model, memory, arguments.in_memory(), classes)
    data, penalty = training.data, read_penalty(training, C, 0.0, model.penalty_factor, None)
    assert isinstance(data, Observations)
    if penalty.is_zero()[: training.n_columns * data.family.n_outputs].any():
        raise ValueError("partial_fit needs a penalty on every column, so no penalty_factor of 0.")

    objective, is_verbose = Objective(data, penalty), settings.is_verbose(model.verbose)
    is_plain_fit = memory is None and data.class_weights.all()
    with explaining_overflow(training), progress(is_verbose, "step") as stopping.report:
        if memory is None:
            zeros, prior = (
                np.zeros(objective.size),
                _intercept_prior(data, 0 if is_plain_fit else 1),
            )
            earlier = _Earlier(as_whole_if_small(prior, data.design), zeros, zeros, 0.0)
        else:
            earlier = _recalled(model, memory, training, terms, penalty.ridge * C, kept)
        if is_plain_fit:
            solution = solve(objective, stopping)
        else:
            solution = _solve_with(earlier, objective, stopping)
        warn_unless_converged(objective, solution, stopping, training)
        curvature = earlier.curvature.plus(data.hessian(data.evaluate(solution.coefficients)[2]))
    attributes, centre = _with_means(model, training, terms, kept), training.centre
    if memory is not None and centre is not None:  # or a first batch of one row would stay in it
        centre, old = np.where(centre != 0, attributes["_means_"], 0), centre
        curvature = curvature.recentred(np.append(centre - old, 0))
    coef, intercept = training.to_model(solution.coefficients)
    return attributes | {
        "coef_": coef,
        "intercept_": intercept,
        "converged_": solution.converged,
        "gap_": solution.gap if is_plain_fit else np.nan,
        "n_iter_": np.array([solution.n_iter], np.int32),
        "_memory_": (curvature.packed(), centre, C, solution.value),
    }


def _with_means(model: Any, training: TrainingSet, terms: Indices, kept: float) -> dict[str, Any]:
    """The attributes that describe the input, with the columns' means over all the rows so far."""
    attributes, weight = training.with_means(), training.sample_weight()
    if earlier := kept * vars(model).get("_weight_", 0):
        means = np.bincount(terms[: len(model._means_)], model._means_, training.n_columns)
        attributes["_means_"] = means + weight / (earlier + weight) * (
            attributes["_means_"] - means
        )
    return attributes | {"_weight_": earlier + weight}


def _memory_of(model: Any) -> Memory | None:
    if "_memory_" in vars(model):
        return Memory(*model._memory_)
    if hasattr(model, "coef_"):
        raise ValueError(
            "This model has kept no summary of its rows, which partial_fit would so forget. Only a "
            "ridge fit by this version keeps one, if every class has weight. Call fit again, or "
            "start a new model with partial_fit."
        )
    return None


def _read_batch(
    model: Any, memory: Memory | None, arguments: Arguments, classes: Any
) -> tuple[TrainingSet, Indices]:
    """Returns also where the model's terms lie among the batch's, which may have new levels."""
    if isinstance(model.class_weight, str):
        raise ValueError(
            f"class_weight={model.class_weight!r} needs all the rows, so partial_fit takes a dict."
        )
    has_intercept, reader = settings.flag(model.fit_intercept, "fit_intercept"), model._reader()
    if memory is not None:
        reader = reader.with_levels_of(arguments.X)
        arguments = arguments._replace(X=reader.features(arguments.X))
    block = Block.read(arguments, None)
    metadata = block.metadata(model.class_weight is not None)
    metadata.value_counts.check(metadata.classes)
    block = _in_classes(block, _all_classes(model, classes, block), classes, arguments.y)
    metadata = block._replace(is_declared=True).metadata(model.class_weight is not None)
    plan = decide(metadata, lambda *_: False, model.class_weight, has_intercept, False)
    encoded, encoding, terms = block.encoded(plan), plan.encoding, np.empty(0, np.int64)
    if memory is None:
        centres = encoded.centres() if plan.is_centred else Centres()
    else:
        encoding, terms = reader.encoding, np.arange(encoded.X.shape[1] + has_intercept)
        if encoding is not model.encoding_:
            terms = np.append(encoding.places_of(model.encoding_), terms[encoding.width :])
        _require_same_problem(model, memory, len(terms) - has_intercept, has_intercept, arguments)
        centres = Centres(memory.centre)
        if memory.centre is not None and encoding is not model.encoding_:
            centres = Centres(np.bincount(terms[:-1], memory.centre, encoding.width).astype(float))
    data = encoded.observations(plan, centres, Threads(settings.thread_count(model.n_jobs)))
    return TrainingSet(plan.classes, data, *centres, encoding, plan.class_factors), terms


def _all_classes(model: Any, given: Any, block: Block) -> Array:
    known: Array | None = getattr(model, "classes_", None)
    if given is None and known is None and block.trials is None:
        raise ValueError("classes must be passed on the first call to partial_fit.")
    if given is None:
        return block.classes if known is None else known
    given = list(given) if isinstance(given, set | range) else given
    if np.ndim(given) == 0:
        raise ValueError(f"classes must list the labels, not be {given!r}.")
    classes = encode_labels(as_labels(given, len(given)))[0]
    if known is not None and set(classes.tolist()) != set(known.tolist()):
        raise ValueError(
            f"`classes={classes!r}` is not the same as on last call to partial_fit, was: {known!r}"
        )
    return classes if known is None else known


def _in_classes(block: Block, classes: Array, given: Any, y: Any) -> Block:
    """The block, with its targets for all the classes."""
    if block.trials is not None:
        is_matrix = np.shape(y)[1:] > (1,)
        counts = block.as_targets()._replace(is_positional=is_matrix and not column_names(y))
        is_listed = given is not None and not isinstance(given, set)
        if is_listed and counts.goes_by_position(classes) and list(given) != list(classes):
            raise ValueError(
                f"y does not name its classes, which so come in the order {classes.tolist()}. Pass "
                "classes in that order, or y as a frame with a column for each."
            )
        shares = counts.class_shares(classes)
        targets = family_for(len(classes), True).targets_of_counts(shares, shares.sum(axis=1))
        return block._replace(classes=classes, labels=targets)
    try:
        places = class_indices(block.classes, classes)
    except ValueError:  # again, for the row
        class_indices(as_labels(y, len(block.labels)), classes)
        raise
    labels = places.astype(np.float32)[block.labels.astype(np.intp)]
    return block._replace(classes=classes, labels=labels)


def _require_same_problem(
    model: Any, memory: Memory, n_columns: int, has_intercept: bool, arguments: Arguments
) -> None:
    n_outputs, expected = np.shape(model.coef_)
    if n_columns != expected:
        raise ValueError(
            f"X has {n_columns} features, but {type(model).__name__} is expecting {expected} "
            "features as input."
        )
    size = memory.curvature.shape[1] * (n_outputs if memory.curvature.ndim == 3 else 1)
    if size != (n_columns + has_intercept) * n_outputs:
        raise ValueError("fit_intercept has changed since the last call. Call fit to start again.")
    if arguments.offset is None:
        model._offsets(None, 0)


def _intercept_prior(data: Observations, n_rows: float) -> Diagonal:
    """A class that the rows lack would have an infinite intercept. So the intercepts get the
    curvature of a row that favours no class: at the start, and again for what decays."""
    family, variances = data.family, np.zeros((data.design.n_terms, data.family.n_outputs))
    if not data.design.has_intercept:
        return Diagonal(variances, None)
    weight = n_rows * min(data.least_weight, 1)
    variances[-1] = weight * (family.n_classes - 1) / family.n_classes**2
    return Diagonal(variances, np.zeros_like(variances))


def _recalled(
    model: Any, memory: Memory, training: TrainingSet, terms: Indices, ridge: Floats, kept: float
) -> _Earlier:
    """`ridge` is that at C = 1, and `kept` the weight that the earlier rows keep."""
    data, coef = training.data, model._dense_coef()
    assert isinstance(data, Observations)
    design = data.design
    curvature = unpacked(memory.curvature, len(coef))
    if len(terms) < design.n_terms:
        curvature = curvature.spread(terms, design.n_terms, design.has_intercept)
        coef, old = np.zeros((len(coef), design.n_columns)), coef
        coef[:, terms[: old.shape[1]]] = old
    point = training.from_model(coef, model.intercept_)
    slopes = -ridge / memory.C * point
    loss = max(memory.value + float(np.einsum("i,i->", slopes, point)) / 2, 0)
    curvature = as_whole_if_small(curvature, design)
    if kept == 1 or data.class_weights.all():
        return _Earlier(curvature.scaled(kept), point, kept * slopes, kept * loss)
    pull = (prior := _intercept_prior(data, 1 - kept)).times(point)
    loss = kept * loss + float(np.einsum("i,i->", pull, point)) / 2
    return _Earlier(curvature.scaled(kept).plus(prior), point, kept * slopes + pull, loss)


def _solve_with(earlier: _Earlier, objective: Objective, stopping: Stopping) -> Solution:
    assert isinstance(objective.data, Observations)
    rows = WithQuadratic(objective.data, *earlier)
    solver = core.Solver(rows, objective.penalty, stopping, None)
    if solver.solve(earlier.point) == core.Status.OVERSHOT:
        solver.resume()
    converged = solver.status == core.Status.CONVERGED
    return Solution(solver.coefficients, solver.value, solver.gap, solver.n_iter, converged)
