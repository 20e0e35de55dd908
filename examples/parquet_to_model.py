"""From a folder of Parquet files to a saved model, on a Dask cluster.

It first writes a few files of made-up orders. To use your own cluster, give `Client` its address.
"""

import tempfile
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd
from distributed import Client

import logreg_fast


def write_orders(folder: Path) -> None:
    rng = np.random.default_rng(0)
    for month in range(1, 5):
        orders = pd.DataFrame(
            {
                "price": rng.lognormal(3, 1, 20_000),
                "days_to_deliver": rng.poisson(3, 20_000),
                "channel": rng.choice(["app", "phone", "web"], 20_000),
            }
        )
        log_odds = -3 + 0.01 * orders["price"] + 0.2 * orders["days_to_deliver"]
        log_odds -= 0.5 * (orders["channel"] == "phone")
        orders["returned"] = log_odds > rng.logistic(size=len(orders))
        orders.to_parquet(folder / f"month-{month}.parquet")


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as folder,
        Client(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
        ),
    ):
        write_orders(Path(folder))
        orders = dd.read_parquet(folder)
        X, y = orders.drop(columns="returned"), orders["returned"]
        model = logreg_fast.LogisticRegression().fit(X, y)
        print(f"Mean chance of a return: {model.predict_proba(X)[:, 1].mean().compute():.3f}")
    model.save("returns.json")

    loaded = logreg_fast.load("returns.json")  # this needs no Dask
    for name, coefficient in zip(loaded.coef_names_, loaded.coef_[0], strict=True):
        print(f"{name:16}{coefficient:8.3f}")
