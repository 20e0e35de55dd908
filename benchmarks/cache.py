"""The folder, outside the repository, that keeps downloads, prepared arrays and past timings."""

import functools
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

type Array = NDArray[Any]
type Matrix = Any  # an array or a CSR matrix
type Data = tuple[Matrix, Array]


def folder(name: str) -> Path:
    """A subfolder of the cache, which `LOGREG_FAST_CACHE` can move."""
    path = Path(os.environ.get("LOGREG_FAST_CACHE", "~/.cache/logreg_fast")).expanduser() / name
    path.mkdir(parents=True, exist_ok=True)
    return path


def stored(prepare: Callable[..., Data]) -> Callable[..., Data]:
    """Keep a function's (X, y) on disk, under its name and positional arguments."""

    @functools.wraps(prepare)
    def load(*args: object) -> Data:
        stem = folder("arrays") / "-".join([prepare.__name__, *map(str, args)])
        dense, csr, labels = (Path(f"{stem}.{end}") for end in ("X.npy", "X.npz", "y.npy"))
        if not labels.exists():
            X, y = prepare(*args)
            if sparse.issparse(X):
                X.sum_duplicates()
                sparse.save_npz(csr, X, compressed=False)
            else:
                np.save(dense, np.ascontiguousarray(X))
            np.save(labels, y.astype(np.int64))  # last, so that it marks a complete entry
        return np.load(dense) if dense.exists() else sparse.load_npz(csr), np.load(labels)

    return load
