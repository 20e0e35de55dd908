"""Fit a dirty CSV file as it comes, and score its rows inside a database."""

import io
import sqlite3

import numpy as np
import pandas as pd

from logreg_fast import LogisticRegressionCV


def dirty_csv(n_rows=5000):
    """Simulated loans, with gaps, mixed units, rare levels and a quote in a level."""
    rng = np.random.default_rng(0)
    purposes = ["car", "home", "child's school", *(f"other {letter}" for letter in "abcdefgh")]
    loans = pd.DataFrame(
        {
            "income": rng.lognormal(10.5, 0.4, n_rows).round(),
            "debt ratio": rng.beta(2, 5, n_rows).round(3),
            "purpose": rng.choice(purposes, n_rows, p=[0.4, 0.384, 0.2] + [0.002] * 8),
        }
    )
    log_odds = 4 * loans["debt ratio"] - loans["income"] / 20_000 + (loans["purpose"] == "car")
    loans = loans.mask(rng.random(loans.shape) < 0.08)
    loans["defaulted"] = np.where(log_odds > rng.logistic(size=n_rows), "yes", "no")
    return io.StringIO(loans.to_csv(index=False, na_rep="?"))


X = pd.read_csv(dirty_csv(), na_values="?")
y = X.pop("defaulted")

model = LogisticRegressionCV(missing="indicator", standardize=True, min_frequency=30).fit(X, y)
print(pd.Series(model.coef_[0], model.coef_names_).to_string())

database = sqlite3.connect(":memory:")
X.to_sql("loans", database)
risks = pd.read_sql(f"SELECT {model.to_sql('sqlite', table='loans')} AS risk FROM loans", database)
database.close()

difference = np.abs(risks["risk"] - model.predict_proba(X)[:, 1]).max()
print(f"SQLite scored {len(risks):,} loans, within {difference:.0e} of predict_proba.")
