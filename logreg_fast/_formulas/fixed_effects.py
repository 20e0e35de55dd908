"""Fixed effects. The solver fits them as categorical blocks, and the errors come from the other
columns less their weighted projection on the groups, by the Frisch-Waugh-Lovell theorem."""

from itertools import cycle
from typing import Any

import numpy as np

from .._annotations import pandas
from .._inputs.assembly import Coded, assemble
from .._parallel.threads import Threads
from .._problem.design import Design
from .._problem.storage import Features
from .._typing import Floats
from .sample import Sample

_RESIDUAL = 1e-17  # of the squared norm, relatively, at which conjugate gradients stop
_MOST_STEPS = 100_000


def with_both_outcomes(sample: Sample) -> Sample:
    """The sample without the groups that have only one outcome, whose effects are infinite.

    Dropping one can leave a group of another fixed effect with one outcome.
    """
    has_event, has_other = sample.y > 0, sample.y < sample.numbers.get("trials", 1)
    kinds, is_kept = has_event + 2 * has_other.astype(np.intp), np.ones(len(sample.rows), bool)
    cells, n_settled = [4 * group.codes.astype(np.intp) for group in sample.groups], 0
    for group, cell in cycle(zip(sample.groups, cells, strict=True)):
        counts = np.bincount(cell + kinds, minlength=4 * len(group.categories)).reshape(-1, 4)
        has_one = (counts[:, 3] == 0) & ((counts[:, 1] == 0) != (counts[:, 2] == 0))
        n_settled = 1 if has_one.any() else n_settled + 1
        is_kept &= ~has_one[cell >> 2]
        kinds *= is_kept
        if n_settled == len(cells):
            break
    kept = np.flatnonzero(is_kept)
    if not len(kept):
        raise ValueError("No group of the fixed effects has both outcomes.")
    rest = sample.take(kept)
    return rest._replace(groups=[_without_unused(group) for group in rest.groups])


def _without_unused(group: Any) -> Any:
    is_used = np.bincount(group.codes, minlength=len(group.categories)) > 0
    codes = (is_used.cumsum() - 1)[group.codes]
    return pandas.Categorical.from_codes(codes, group.categories[is_used], validate=False)


def count_effects(groups: list[Any]) -> int:
    """The rank of the groups' dummy columns, or an upper bound for three or more fixed effects.

    Two fixed effects lose one degree of freedom for each connected set of their groups.
    """
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    *others, largest = sorted(groups, key=lambda group: len(group.categories))
    count = start = len(largest.categories)
    for group in others:
        size, edges = start + len(group.categories), (largest.codes, group.codes + np.int32(start))
        graph = coo_array((np.ones(len(group)), edges), (size, size))
        count += len(group.categories) - connected_components(graph, directed=False)[0]
    return count


def with_groups(X: Floats, groups: list[Any]) -> Features:
    """The columns of X, then those of each fixed effect. All but the largest have a reference."""
    largest = max(groups, key=lambda group: len(group.categories))
    factors, start = [], X.shape[1]
    for group in groups:
        size, skipped = len(group.categories), int(group is not largest)
        places = np.append([-1] * skipped, start + np.arange(size - skipped)).astype(np.int32)
        factors.append(Coded(range(start, start := start + size - skipped), places, group.codes))
    return assemble(dict(enumerate(X.T)), {}, factors, (len(X), start))


def regress_on_groups(
    X: Floats, groups: list[Any], weights: Floats, threads: Threads
) -> tuple[Floats, Floats]:
    """The residuals and coefficients of a weighted regression of X on the groups' dummies D.

    It solves by conjugate gradients on D'WD, preconditioned with its diagonal.
    """
    D = Design(with_groups(X[:, :0], groups), None, False, threads)
    totals = np.maximum(D.transposed_times(weights[:, None]), 1e-300)
    rest, coefficients = np.array(X, order="F"), np.zeros((len(totals), X.shape[1]))
    for column, effects in zip(rest.T, coefficients.T, strict=True):
        least = _RESIDUAL * _dot(weights * column, column)
        direction, size = np.zeros(len(totals)), np.inf
        for _ in range(_MOST_STEPS):
            sums = D.transposed_times((weights * column)[:, None])
            size, last = _dot(sums, means := sums / totals), size
            if size <= least:
                break
            direction = means + size / last * direction
            move = D.times(direction, 1)[:, 0]
            length = size / _dot(weights * move, move)
            column -= length * move
            effects += length * direction
        else:
            raise ValueError("The fixed effects are too weakly connected to be told apart.")
    return rest, coefficients


def _dot(a: Floats, b: Floats) -> float:
    return float(np.einsum("i,i->", a, b))
