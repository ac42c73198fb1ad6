"""Mixed spaces: tuning scikit-learn classifiers beside Optuna's TPE, and a constrained design with known results."""

import functools
import warnings
from typing import Any

import numpy as np

import islands
from benchmarks.quality.designs import DESIGNS
from islands import Boolean, Choice, Integer, Real

MODELS = {
    "svc": {"C": Real(1e-3, 1e3, log=True), "gamma": Real(1e-6, 10, log=True), "kernel": Choice(["rbf", "sigmoid"])},
    "knn": {"n_neighbors": Integer(1, 60, log=True), "weights": Choice(["uniform", "distance"])},
    "tree": {"max_depth": Integer(1, 20), "min_samples_leaf": Integer(1, 40), "max_features": Real(0.05, 1)},
    "ridge": {"alpha": Real(1e-4, 1e4, log=True)},
}
SPACE = {"model": Choice(MODELS), "scaled": Boolean()}


@functools.cache
def _split(seed: int) -> Any:
    """Digits for an even seed, and synthetic classes for an odd one."""
    from sklearn import datasets, model_selection

    if seed % 2:
        data = datasets.make_classification(1200, 12, n_informative=6, n_classes=4, random_state=seed)
    else:
        data = datasets.load_digits(return_X_y=True)
    return model_selection.train_test_split(*data, train_size=200, test_size=500, random_state=seed)


def error(point: dict[str, Any], seed: int) -> float:
    from sklearn import linear_model, neighbors, svm, tree

    kinds = {
        "svc": svm.SVC,
        "knn": neighbors.KNeighborsClassifier,
        "tree": functools.partial(tree.DecisionTreeClassifier, random_state=0),
        "ridge": linear_model.RidgeClassifier,
    }
    train, test, known, wanted = _split(seed)
    mean, spread = (train.mean(axis=0), train.std(axis=0) + 1e-3) if point["scaled"] else (0, 1)
    model = kinds[point["model"]](**{name: point[name] for name in MODELS[point["model"]]})
    with warnings.catch_warnings(action="ignore"):
        return float((model.fit((train - mean) / spread, known).predict((test - mean) / spread) != wanted).mean())


def tuned_by_us(seed: int, trials: int) -> float:
    return islands.minimize(functools.partial(error, seed=seed), SPACE, max_evals=trials, seed=seed).fun


def tuned_by_tpe(seed: int, trials: int) -> float:
    import optuna

    def suggest(trial: Any, name: str, variable: Any) -> Any:
        if isinstance(variable, Choice | Boolean):
            return trial.suggest_categorical(name, getattr(variable, "values", (False, True)))
        method = trial.suggest_int if isinstance(variable, Integer) else trial.suggest_float
        return method(name, variable.low, variable.high, log=variable.log)

    def objective(trial: Any) -> float:
        point = {name: suggest(trial, name, variable) for name, variable in SPACE.items()}
        return error(point | {name: suggest(trial, name, each) for name, each in MODELS[point["model"]].items()}, seed)

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed))
    study.optimize(objective, trials)
    return study.best_value


def vessel(seed: int, calls: int, known: int) -> tuple[float, int]:
    """The pressure vessel's excess over the best known cost, and the repeated calls, given an earlier run's results."""
    design, seen = DESIGNS["pressure vessel"], []

    def outcome(x: np.ndarray) -> islands.Outcome:
        seen.append(x.tobytes())
        return design.outcome(x)

    earlier = known and islands.minimize(
        outcome, design.bounds, max_evals=known, seed=1000 + seed, keep_evaluations=True
    )
    before = len(set(seen))
    result = islands.minimize(outcome, design.bounds, max_evals=calls, seed=seed, known=earlier or None)
    return result.fun / design.best_known - 1 if result.violation == 0 else np.inf, result.nfev - len(
        set(seen)
    ) + before
