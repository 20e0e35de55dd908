"""A worker that holds a workload and a warmed-up contestant, and fits at a given tolerance."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from .contestants import CONTESTANTS
from .objective import Model
from .worker import Worker
from .workloads import WORKLOADS, Workload


def fit_worker(workload: str, contestant: str, in_double: bool = False) -> Worker:
    return Worker(_set_up, workload, contestant, in_double)


def _set_up(name: str, contestant_name: str, in_double: bool) -> Callable[[float], Model]:
    workload, contestant = WORKLOADS[name](), CONTESTANTS[contestant_name]
    layout: dict[str, Any] = {
        "dtype": np.float64 if in_double else contestant.dtype or workload.X.dtype,
        "order": contestant.order,
    }
    if not workload.is_sparse:
        workload = replace(workload, X=np.asarray(workload.X, **layout))
    contestant.fit(_miniature(workload, layout), 1e-4)
    return partial(contestant.fit, workload)


def _miniature(workload: Workload, layout: dict[str, Any]) -> Workload:
    """A tiny problem of the same kind. Fitting it pays for imports, compilation and threads."""
    X = np.asarray(np.random.default_rng(0).standard_normal((200, 20)), **layout)
    y = np.arange(len(X)) % workload.n_classes
    return replace(workload, X=sparse.csr_matrix(X) if workload.is_sparse else X, y=y, C=1.0)
