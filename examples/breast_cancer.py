"""Tell benign from malignant tumours in the Wisconsin diagnostic data that scikit-learn ships."""

from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import train_test_split

from logreg_fast import LogisticRegression

X, y = load_breast_cancer(return_X_y=True)
X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.2, random_state=1234)


def report(title, predicted):
    n_right = (predicted == y_test).sum()
    print(f"{title}: {n_right} of {len(y_test)} right, accuracy {n_right / len(y_test):.2f}")


# Gradient descent needs columns of similar scale.
mean, spread = X_train.mean(axis=0), X_train.std(axis=0)
descent = LogisticRegression(lr=0.01, n_iters=1000).fit((X_train - mean) / spread, y_train)
report("Gradient descent", descent.predict((X_test - mean) / spread))
print(f"  the cost fell from {descent.cost_history_[0]:.4f} to {descent.cost_history_[-1]:.4f}")

# The default solver takes the columns as they are.
model = LogisticRegression().fit(X_train, y_train)
report("Default solver", model.predict(X_test))
print(f"  within {model.gap_:.0e} of the optimum after {model.n_iter_[0]} iterations")
