"""The duality gap that every smooth method stops on.

For any probabilities a_i that keep the unpenalised coordinates of the gradient at zero,

    value - optimum  <=  sum_i s_i KL(a_i || p_i)  +  sum_j pull_j^2 / (2 ridge_j),

where p_i are the fitted probabilities and `pull` is the gradient with a in place of p. Taking a = p
gives the textbook bound, which is loose by the condition number and useless with no penalty. We
take the probabilities that a Newton step predicts. The bound is then close to the Newton decrement
where that can be trusted, and large where it cannot: when a row's probability would leave (0, 1).

The bound is computed from the data, so it holds however the step was found. A sampled or outdated
Hessian can make it loose, but not wrong.
"""

import numpy as np

from .._problem.curvature import Curvature
from .._problem.objective import Objective, Point
from .._typing import Floats

# Rounding never leaves an unpenalised coordinate's pull at exactly zero. It is charged as if the
# coordinate had this share of its curvature as ridge: columns that differ from a combination of
# others by under 1e-10 of their spread count as collinear.
EXACT_FLOOR = 1e-20
# Methods that never factorise the Hessian cannot drive a pull that low. Their bound assumes that no
# direction has under this share of its columns' curvature: the first where there is a ridge, and
# the second where there is not.
_ITERATIVE_FLOORS = (1e-12, 1e-7)


def iterative_floor(objective: Objective, diagonal: Floats) -> Floats:
    return diagonal * np.where(objective.penalty.ridge > 0, *_ITERATIVE_FLOORS)


def charges(objective: Objective, floor: Floats) -> Floats:
    """1 / (2 ridge) for each weight: what the bound charges for the square of its pull."""
    charge = 0.5 / np.maximum(np.maximum(objective.penalty.ridge, floor), 1e-300)
    charge[objective.size - objective.n_intercepts :] = 0
    return charge


def duality_gap(
    objective: Objective,
    point: Point,
    curvature: Curvature,
    step: Floats | None,
    floor: Floats,
    target: float,
) -> float:
    """The bound from the probabilities that `curvature` predicts after `step`, if there is one.

    `floor` is the least ridge to charge each coordinate at.
    """
    intercepts = slice(objective.size - objective.n_intercepts, None)
    for is_corrected in (False, True):
        if step is None:
            step, divergence, pull, was_cut = (
                np.zeros(objective.size),
                0.0,
                np.zeros(objective.size),
                False,
            )
        else:
            divergence, pull, was_cut = curvature.tilt(step, point.fitted)
        pull += point.gradient
        # A row that was cut short may be giving its column all of that curvature, for now.
        ridge = objective.penalty.ridge
        ridge = ridge.copy() if was_cut else np.maximum(ridge, floor)
        ridge[intercepts] = floor[intercepts]
        terms = pull * (pull / ridge)
        terms[pull == 0] = 0
        gap = divergence + float(terms.sum()) / 2
        of_intercepts = float(terms[intercepts].sum()) / 2
        if (
            is_corrected
            or gap <= target
            or not gap - of_intercepts <= min(target, of_intercepts)
            or was_cut
        ):
            break
        # Only the intercepts stand in the way, and their equations are few enough to solve.
        step = step.copy()
        step[intercepts] -= np.linalg.lstsq(curvature.intercept_block(), pull[intercepts], 1e-13)[0]
    return gap if gap >= 0 else np.inf
