"""The problems that are timed: `WORKLOADS[name]()` loads one."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from . import datasets
from .cache import Array, Data, Matrix
from .datasets import standardised
from .worker import CORES


@dataclass(frozen=True)
class Workload:
    """Data with labels 0, 1, ..., the penalty, and held-out rows where accuracy is reported."""

    X: Matrix
    y: Array
    C: float = 1.0
    l1_ratio: float = 0.0
    fit_intercept: bool = True
    test: Data | None = None
    weights: Array | None = None  # of the rows
    n_threads: int = CORES

    @property
    def n_classes(self) -> int:
        return int(np.max(self.y)) + 1

    @property
    def is_sparse(self) -> bool:
        return bool(sparse.issparse(self.X))


def _pixels(part: str, rows: int | None = None) -> Data:
    X, y = datasets.fashion(part)
    return X[:rows] / np.float32(255), y[:rows]


def _shirts() -> Workload:
    X, y = datasets.fashion("train")
    return Workload(X / 255, (y == 6).astype(np.int64))


WORKLOADS: dict[str, Callable[[], Workload]] = {
    # Two classes, dense.
    "cancer": lambda: Workload(*standardised(*datasets.cancer())),
    "flights": lambda: Workload(*datasets.flights()),
    "adult": lambda: Workload(*datasets.adult()),
    "tall": lambda: Workload(*datasets.gaussian(500_000, 100)),
    "shirts": _shirts,
    # Softmax, sparse and wide.
    "digits": lambda: Workload(*datasets.digits()),
    "fashion": lambda: Workload(*_pixels("train", 20_000), C=0.1),
    "fashion-full": lambda: Workload(*_pixels("train"), C=0.1, test=_pixels("t10k")),
    "fortunes": lambda: Workload(*datasets.fortunes(), C=10),
    "imdb": lambda: Workload(*datasets.imdb(), C=10, fit_intercept=False),
    "imdb-intercept": lambda: Workload(*datasets.imdb(), C=10),
    "imdb-counts": lambda: Workload(*datasets.imdb_counts()),
    "correlated": lambda: Workload(*datasets.gaussian(5_000, 4_000, 0.9)),
    "few-rows": lambda: Workload(*datasets.gaussian(100, 20_000)),
    # Lasso and elastic net.
    "imdb-l1": lambda: Workload(*datasets.imdb(), C=3, l1_ratio=1, fit_intercept=False),
    "adult-l1": lambda: Workload(*standardised(*datasets.adult()), C=0.05, l1_ratio=1),
    "wide-l1": lambda: Workload(*datasets.gaussian(1_000, 20_000, 0.6, 50), C=0.05, l1_ratio=1),
    "imdb-enet": lambda: replace(WORKLOADS["imdb-l1"](), l1_ratio=0.5),
    "adult-enet": lambda: replace(WORKLOADS["adult-l1"](), l1_ratio=0.5),
    "wide-enet": lambda: replace(WORKLOADS["wide-l1"](), l1_ratio=0.5),
}
