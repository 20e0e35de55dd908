"""The problems that are timed: `WORKLOADS[name]()` loads one."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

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
    factors: tuple[str, ...] = ()  # the last columns of a frame, which hold text or categories

    def __str__(self) -> str:
        rows, columns = np.shape(self.X)
        parts = [
            f"{rows:,} x {columns:,}" + " sparse" * self.is_sparse,
            str(self.dtype) * (self.dtype != np.float64),
            f"{self.n_classes} classes" * (self.n_classes > 2),
            f"C={self.C:g}" * (self.C != 1),
            f"`l1_ratio={self.l1_ratio:g}`" * (self.l1_ratio > 0),
            "no intercept" * (not self.fit_intercept),
        ]
        return ", ".join(filter(None, parts))

    @cached_property
    def parameters(self) -> dict[str, Any]:
        return {"C": self.C, "l1_ratio": self.l1_ratio, "fit_intercept": self.fit_intercept}

    @cached_property
    def n_classes(self) -> int:
        return int(np.max(self.y)) + 1

    @property
    def is_sparse(self) -> bool:
        return bool(sparse.issparse(self.X))

    @property
    def n_outputs(self) -> int:
        return 1 if self.n_classes == 2 else self.n_classes

    @property
    def dtype(self) -> Any:
        if hasattr(self.X, "columns"):
            return np.result_type(self.X.iloc[:, 0].dtype, np.float32)
        return getattr(self.X, "dtype", np.dtype(float))

    def matrix(self) -> Matrix:
        """X with lists or a frame as an array, by the quickest means that a peer's user has."""
        if isinstance(self.X, list):
            return np.array(self.X)
        if not self.factors:
            return self.X.to_numpy() if hasattr(self.X, "columns") else self.X
        numbers = self.X.iloc[:, : -len(self.factors)].to_numpy()
        factors = [self.X[name].array.astype("category", copy=False) for name in self.factors]
        return np.hstack([numbers, *as_dummies(factors, self.C, self.fit_intercept)])

    def in_double(self) -> Workload:
        return replace(self, X=self.matrix().astype(np.float64, copy=False), factors=())

    def miniature(self) -> Workload:
        """A tiny problem of the same kind."""
        X = np.abs(np.random.default_rng(0).standard_normal((100, 5))).astype(self.dtype)
        X, y = (
            sparse.csr_matrix(X) if self.is_sparse else X,
            np.arange(100) % min(self.n_classes, 3),
        )
        return replace(self, X=X, y=y, C=1.0, weights=None, factors=())


def as_dummies(factors: list[Any], C: float, fit_intercept: bool) -> list[Array]:
    """With no penalty, a first level is dropped wherever other columns could stand in for it."""
    return [
        factor.codes[:, None] == np.arange(first, len(factor.categories))
        for k, factor in enumerate(factors)
        for first in [int(np.isinf(C) and (fit_intercept or k > 0))]
    ]


def _pixels(part: str, rows: int | None = None) -> Data:
    X, y = datasets.fashion(part)
    return X[:rows] / np.float32(255), y[:rows]


def _shirts() -> Workload:
    X, y = datasets.fashion("train")
    return Workload(X / 255, (y == 6).astype(np.int64))


WORKLOADS: dict[str, Callable[[], Workload]] = {
    # Two classes, dense.
    "births": lambda: Workload(*datasets.births(), C=np.inf),
    "cancer": lambda: Workload(*standardised(*datasets.cancer())),
    "flights": lambda: Workload(*datasets.flights()),
    "adult": lambda: Workload(*datasets.adult()),
    "tall": lambda: Workload(*datasets.gaussian(500_000, 100)),
    "shirts": _shirts,
    # Softmax, sparse and wide.
    "iris": lambda: Workload(*datasets.iris()),
    "digits": lambda: Workload(*datasets.digits()),
    "fashion": lambda: Workload(*_pixels("train", 20_000), C=0.1),
    "fashion-full": lambda: Workload(*_pixels("train"), C=0.1, test=_pixels("t10k")),
    "pixels": lambda: Workload(*(part[:10_000] for part in datasets.fashion("train"))),
    "probe": lambda: Workload(*datasets.glosses(), C=100),
    "probe-341": lambda: Workload(datasets.glosses()[0], datasets.senses()[2], C=10),
    "probe-raw": lambda: Workload(*datasets.raw_glosses()),
    "classes-1000": lambda: Workload(*datasets.clusters(50_000, 256, 1000)),
    "characters": lambda: Workload(*datasets.gloss_characters(), C=1e4),
    "fortunes": lambda: Workload(*datasets.fortunes(), C=10),
    "fortunes-weak": lambda: Workload(*datasets.fortunes(), C=1e4),
    "imdb": lambda: Workload(*datasets.imdb(), C=10, fit_intercept=False),
    "imdb-intercept": lambda: Workload(*datasets.imdb(), C=10),
    "imdb-weak": lambda: Workload(*datasets.imdb(), C=1e4),
    "flight-ids": lambda: Workload(*datasets.flight_ids()),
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
