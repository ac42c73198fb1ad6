"""Tune a support vector classifier over real, integer and categorical settings.   python examples/tune_model.py"""

from sklearn.datasets import load_breast_cancer
from sklearn.decomposition import PCA
from sklearn.model_selection import cross_val_score, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import islands

X, X_test, y, y_test = train_test_split(*load_breast_cancer(return_X_y=True), random_state=0)

space = {
    "components": islands.Integer(1, 20),
    "kernel": islands.Choice(["sigmoid", "rbf", "poly"]),
    "C": islands.Real(1e-2, 1e2, log=True),
    "gamma": islands.Real(1e-4, 1, log=True),
}


def model(components, **settings):
    return make_pipeline(StandardScaler(), PCA(components), SVC(**settings))


def accuracy(settings):
    folds = cross_val_score(model(**settings), X, y, cv=3)
    return islands.Outcome(folds.mean(), info={"spread": folds.std()})


result = islands.maximize(accuracy, space, max_evals=80, seed=1)  # workers=-1 uses every core.

# The search has seen every fold, so only the rows that were held out give a fair score.
held_out = model(**result.x).fit(X, y).score(X_test, y_test)
print(result.x)
print(f"cross-validated {result.fun:.3f} (spread {result.info['spread']:.3f}), held out {held_out:.3f}")
