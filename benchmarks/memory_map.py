"""Fit a read-only memory map of 4 GB with anonymous memory capped at 1 GB (Linux).

Run `python -m benchmarks.memory_map`. The file goes into the temporary folder, and is deleted.
"""

import argparse
import resource
import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np

from logreg_fast import LogisticRegression

from .cache import Array

FILE_BYTES = 1 << 32
CAP_BYTES = 10**9
N_COLUMNS = 400
ROWS_AT_A_TIME = 10_000


def write(path: Path, dtype: str) -> Array:
    """Fill the file with whole numbers below 256, and return the labels."""
    rng = np.random.default_rng(0)
    coef = np.linspace(-0.007, 0.007, 20)
    labels = []
    with path.open("wb") as file:
        while file.tell() < FILE_BYTES:
            rows = rng.integers(256, size=(ROWS_AT_A_TIME, N_COLUMNS), dtype=np.uint8).astype(dtype)
            labels.append(rows[:, :20] @ coef + rng.logistic(size=len(rows)) > 0)
            rows.tofile(file)
    return np.concatenate(labels)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dtype", choices=["uint8", "float32", "float64"], default="float32")
    dtype = parser.parse_args().dtype
    # Since Linux 4.7 this counts all private writable memory, and no read-only map of a file.
    resource.setrlimit(resource.RLIMIT_DATA, (CAP_BYTES, CAP_BYTES))
    with tempfile.TemporaryDirectory() as folder:
        y = write(path := Path(folder) / "X", dtype)
        X = np.memmap(path, dtype, "r", shape=(len(y), N_COLUMNS))
        print(f"{len(y):,} x {N_COLUMNS} {dtype}, {X.nbytes / 1e9:.1f} GB")
        tracemalloc.start()
        for model in LogisticRegression(), LogisticRegression(C=1e-5, l1_ratio=1):
            tracemalloc.reset_peak()
            start = time.perf_counter()
            model.fit(X, y)
            seconds, accuracy = time.perf_counter() - start, model.score(X, y)
            print(
                f"{model}: {seconds:.1f} s, gap {model.gap_:.0e}, accuracy {accuracy:.3f}, "
                f"{np.count_nonzero(model.coef_)} columns used, "
                f"{tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB allocated at the peak"
            )


if __name__ == "__main__":
    main()
