"""Which columns are to blame for a separation."""

import numpy as np

from .._problem.objective import Objective
from .._problem.penalty import Penalty
from .._problem.rays import count_separated, influences
from .._typing import Floats
from .newton import Stopping
from .solver import solve

_MOST_REFITS = 4


def separating_columns(objective: Objective, direction: Floats) -> tuple[list[int], int]:
    """A few columns that separate as many rows as `direction` does, and the number of rows."""
    data = objective.data
    n_separated = count_separated(data, direction)
    influence = influences(data, direction)[: data.design.n_columns]
    ranked = np.argsort(-influence)[: np.count_nonzero(influence)]
    # Columns that are merely along for the ride have some influence too, so try without them.
    # Where many have, the rows that are not separated have pinned those down already.
    is_worth_trying = len(ranked) < 50 or 2 * n_separated > objective.n_rows
    for n_kept in range(1, min(len(ranked), _MOST_REFITS + 1) * is_worth_trying):
        fewer = data.take_columns(np.sort(ranked[:n_kept]))
        unpenalised = Penalty.even(0.0, fewer.design, objective.n_outputs)
        ray = solve(Objective(fewer, unpenalised), Stopping(1e-8, 100)).separation
        if ray is not None and count_separated(fewer, ray) >= n_separated:
            ranked = ranked[:n_kept]
            break
    return sorted(ranked.tolist()), n_separated
