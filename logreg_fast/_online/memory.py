"""What a model remembers of its rows, in the attribute `_memory_`."""

from typing import Any, NamedTuple

import numpy as np

from .._inputs.training_set import TrainingSet
from .._solvers.solution import Solution
from .._typing import Array, Floats
from .curvature import Diagonal


class Memory(NamedTuple):
    """With the model's coefficients w, it gives a quadratic in place of the loss of those rows.

    Its gradient at w need not be kept: at an optimum, that is minus the ridge's.
    """

    curvature: Array  # packed
    centre: Floats | None  # of the columns that the curvature is for
    C: float
    value: float  # of the objective at w


def memory_of_fit(solution: Solution, training: TrainingSet, C: float) -> dict[str, Any]:
    """The attribute, from the curvature that the solver had at hand. None of it is a row."""
    curvature, data = solution.curvature, training.data
    if curvature is None or training.present is not None:
        return {}
    if curvature.ndim == 3:
        sums = curvature[0], curvature[-1], data.family.n_outputs
        curvature = Diagonal.of(*sums, data.design.has_intercept).packed()
        if solution.terms is not None:
            tables = curvature
            curvature = np.zeros((len(tables), data.design.n_terms, sums[2]), tables.dtype)
            curvature[:, solution.terms] = tables
    return {
        "_memory_": (curvature, training.centre, C, solution.value),
        "_weight_": training.sample_weight(),
    }
