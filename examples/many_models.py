"""Bootstrap intervals for the breast-cancer data, and a test of each column given the radius."""

import numpy as np
from sklearn.datasets import load_breast_cancer

from logreg_fast import fit_many, scan

X, is_benign = load_breast_cancer(return_X_y=True, as_frame=True)
X = (X - X.mean()) / X.std()

counts = np.random.default_rng(0).multinomial(len(X), np.full(len(X), 1 / len(X)), size=1000)
models = fit_many(X, is_benign, sample_weight=counts)
intervals = models.to_frame().groupby("term")["coef"].quantile([0.025, 0.5, 0.975]).unstack()
print("The most negative coefficients, with their bootstrap intervals:")
print(intervals.nsmallest(5, 0.5).round(2))

tests = scan(X.drop(columns="mean radius"), is_benign, covariates=X[["mean radius"]], test="lr")
print("\nThe columns that add most to the mean radius:")
print(tests.to_frame().nsmallest(5, "log_p_value")[["coef", "std_err", "p_value"]])
