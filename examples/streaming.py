"""Fit a Parquet file one row group at a time, in far less memory than the file's size."""

import tempfile
import tracemalloc
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from logreg_fast import LogisticRegression

MEMORY_CAP = 16e6  # bytes


def one_day(seed: int, n_rows: int = 20_000) -> pa.Table:
    """Clicks that depend on a number and on the site. Each day brings a new site."""
    rng = np.random.default_rng(seed)
    numbers, sites = rng.normal(size=(8, n_rows)), rng.integers(0, 5 + seed, n_rows)
    columns = {f"x{j}": values for j, values in enumerate(numbers)}
    columns["site"] = np.char.add("site ", sites.astype(str))
    return pa.table(columns | {"click": numbers[0] + np.cos(sites) > rng.logistic(size=n_rows)})


with tempfile.TemporaryDirectory() as folder:
    path = Path(folder, "clicks.parquet")
    with pq.ParquetWriter(path, one_day(0).schema) as writer:
        for day in range(30):
            writer.write_table(one_day(day))

    model, arrow_peak = LogisticRegression(), 0
    with pq.ParquetFile(path) as file:
        for group in range(file.num_row_groups):
            batch = file.read_row_group(group)
            model.partial_fit(batch.drop_columns("click"), batch["click"], classes=[False, True])
            arrow_peak = max(arrow_peak, pa.total_allocated_bytes())
            tracemalloc.start()  # from the second batch on, once the libraries are imported
    size, peak = path.stat().st_size, arrow_peak + tracemalloc.get_traced_memory()[1]

assert peak < MEMORY_CAP < size
print(f"Streamed {size / 1e6:.0f} MB with a peak of {peak / 1e6:.0f} MB.")
print(f"The coefficient of x0 is {model.coef_[0, 0]:.3f}, where the true one is 1.")
