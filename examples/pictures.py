"""Draw a cost history, a lasso path and a cross-validation curve into the current folder.

The pictures in docs/images are made by running this there.
"""

import numpy as np
from matplotlib.figure import Figure
from sklearn.datasets import load_breast_cancer

from logreg_fast import LogisticRegression, LogisticRegressionCV, plot, regularization_path

cancer = load_breast_cancer()
X, y = (cancer.data - cancer.data.mean(axis=0)) / cancer.data.std(axis=0), cancer.target

descent = LogisticRegression(lr=0.01, n_iters=1000).fit(X, y)
path = regularization_path(X, y, span=300)
search = LogisticRegressionCV(Cs=np.geomspace(0.02, 20, 20), l1_ratios=[0, 1]).fit(X, y)

pictures = {
    "cost-history.png": lambda ax: plot.cost_history(descent, ax=ax),
    "coefficient-path.png": lambda ax: plot.coefficient_path(
        path, names=cancer.feature_names, ax=ax
    ),
    "cv-curve.png": lambda ax: plot.cv_curve(search, ax=ax),
}
for name, draw in pictures.items():
    figure = Figure(figsize=(7, 3.5), layout="constrained")
    draw(figure.add_subplot())
    figure.savefig(name, dpi=90)
    print(f"Wrote {name}")
