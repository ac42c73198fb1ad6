"""Choose which of 40 features a nearest-neighbours model should see.   python examples/choose_features.py"""

from sklearn.datasets import make_friedman1
from sklearn.neighbors import KNeighborsRegressor

import islands

X, y = make_friedman1(900, n_features=40, noise=0.5, random_state=0)  # Only the first five features matter.
TRAINING, CHOOSING, TESTING = slice(300), slice(300, 600), slice(600, None)


def explained(use, rows=CHOOSING):
    if not use.any():
        return 0.0
    return KNeighborsRegressor(algorithm="brute").fit(X[TRAINING, use], y[TRAINING]).score(X[rows, use], y[rows])


result = islands.maximize(explained, islands.Boolean(size=40), max_evals=500, seed=1)

held_out, with_all = explained(result.x, TESTING), explained(result.x | True, TESTING)
print("features", result.x.nonzero()[0])
print(f"R squared on rows that the search never saw: {held_out:.2f}, against {with_all:.2f} with all 40")
