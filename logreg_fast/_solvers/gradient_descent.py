"""Plain gradient descent on the mean of the objective, with a fixed learning rate."""

import math

import numpy as np

from .._kernels import kernels
from .._problem.blocks import MOST_WORK
from .._problem.design import pad, unpad
from .._problem.objective import NotFiniteError, Objective
from .._problem.observations import Observations
from .._typing import Floats, Report


def descend(
    objective: Objective, start: Floats, rate: float, n_steps: int, report: Report | None = None
) -> tuple[Floats, Floats]:
    """The coefficients after exactly `n_steps` steps, and the cost before each step."""
    data, design, n_outputs = objective.data, objective.data.design, objective.n_outputs
    coefficients = pad(objective.penalty.within_bounds(start), n_outputs).copy()
    penalty = objective.penalty.rearranged(lambda values: pad(values, n_outputs))
    descent = kernels.Descent(coefficients, penalty.ridge, penalty.kernel, rate, data.total_weight)
    # One block has nothing to share out, so its steps run back to back in the kernel.
    local = data if isinstance(data, Observations) and data.design.is_one_block(n_outputs) else None
    batch = int(MOST_WORK / (design.sweep_work(n_outputs) + 500)) if local else 1

    if n_steps == 0 and not math.isfinite(objective.evaluate(start).value):
        raise NotFiniteError
    history = [np.empty(0)]
    for done in range(0, n_steps, batch):
        costs = np.empty(min(batch, n_steps - done))
        if local:
            descent.run(local.design.for_many_passes().matrix, local.loss_link(), costs)
        else:
            costs[0] = descent.step(*data.reduce(_loss_and_sums, coefficients))
        history.append(costs)
        if report:
            report(len(costs), f"cost {costs[-1]:.6g}")
        if not math.isfinite(costs[-1]):
            raise NotFiniteError
    if not np.isfinite(coefficients).all():
        raise NotFiniteError
    return unpad(coefficients, design.n_terms, n_outputs), np.concatenate(history)


def _loss_and_sums(data: Observations, padded: Floats) -> tuple[float, Floats]:
    return data.design.sweep_padded(data.loss_link(), padded, data.loss.n_outputs)
