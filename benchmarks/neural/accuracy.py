"""Accuracy on unseen rows, beside scikit-learn's network: python -m benchmarks.neural.accuracy --data-folder FOLDER

It takes about two minutes. Only the times depend on the machine.
"""

import argparse
import functools
import warnings
from collections.abc import Callable, Iterator
from statistics import fmean
from time import process_time
from typing import Any

import numpy as np
from sklearn import datasets
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier, MLPRegressor
from threadpoolctl import threadpool_limits

from benchmarks.speed.race import table
from islands.algorithms.stream import derive
from islands.neural import scaling, validation
from islands.neural.examples import load_examples
from islands.neural.fitting import Trainer
from islands.tables.columns import Column, Examples, Origin

SEEDS = (1, 2, 3)
Guesser = Callable[[Examples, Examples, int], np.ndarray]


def ours(**options: Any) -> Guesser:
    trainer = Trainer.of(options | {"progress": False})
    return lambda training, unseen, seed: validation.guesses(trainer.fit(training, seed).network, unseen)


def scikit_learn(solver: str, training: Examples, unseen: Examples, seed: int) -> np.ndarray:
    """The same network on the same scaled inputs, trained until it converges."""
    inputs, label = [scaling.learn(column) for column in training.inputs], scaling.learn(training.label, False)
    known, new = (np.ascontiguousarray(scaling.encode(inputs, rows.inputs)) for rows in (training, unseen))
    settings = {"hidden_layer_sizes": (10,), "activation": "tanh", "max_iter": 2000, "random_state": seed}
    settings["solver"] = solver
    if isinstance(label, scaling.Words):
        return MLPClassifier(**settings).fit(known, training.label.values).predict(new)
    targets = scaling.encode([label], [training.label])[:, 0]
    return MLPRegressor(**settings).fit(known, targets).predict(new) * label.scale + label.centre


def measure(guesser: Guesser, examples: Examples, seeds: tuple[int, ...]) -> tuple[float, float]:
    """The mean score, and the CPU seconds a fit. Folds and seeds are those of `islands train --seed`."""
    began, scores = process_time(), []
    for seed in seeds:
        guessed = np.empty_like(examples.label.values)
        for number, split in enumerate(validation.folds_of(examples.label, 5, seed), 1):
            rows = examples.take(split.training), examples.take(split.unseen)
            guessed[split.unseen] = guesser(*rows, derive(seed, f"fold {number}") >> 32)
        score = validation.score(examples.label, guessed)
        scores.append(score["accuracy"] if examples.label.words else score["r2"])
    return fmean(scores), (process_time() - began) / (5 * len(seeds))


def other_sets(folder: str | None) -> Iterator[tuple[str, Examples]]:
    """Sets that come with scikit-learn, or that it generates."""
    yield "Cloud", load_examples("cloud", data_folder=folder)
    generated = datasets.make_classification
    for name, (X, y) in {
        "Wine": datasets.load_wine(return_X_y=True),
        "Breast cancer": datasets.load_breast_cancer(return_X_y=True),
        "Digits, 8 x 8": datasets.load_digits(return_X_y=True),
        "Generated: 80 inputs, 8 useful, noisy": generated(600, 80, n_informative=8, flip_y=0.1, random_state=7),
        "Generated: 5 classes": generated(1500, 25, n_informative=12, n_classes=5, random_state=7),
        "Generated: two rings": datasets.make_circles(500, noise=0.15, factor=0.6, random_state=7),
        "Diabetes (R²)": datasets.load_diabetes(return_X_y=True),
        "Generated: Friedman 1 (R²)": datasets.make_friedman1(800, noise=0.5, random_state=7),
    }.items():
        label = Column("y", y.astype(float)) if "R²" in name else Column("y", y, [str(n) for n in range(y.max() + 1)])
        yield name, Examples([Column(str(at), x) for at, x in enumerate(X.T)], label, Origin([], False, []))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data-folder", help="where UCI's files are; left out, they are downloaded")
    parser.add_argument("--no-peer", action="store_true", help="leave scikit-learn's network out")
    options = parser.parse_args()
    warnings.simplefilter("ignore", ConvergenceWarning)
    threadpool_limits(1)
    guessers = {"Islands": ours(), "No polish": ours(polish=False)}
    for solver in () if options.no_peer else ("adam", "lbfgs"):
        guessers[f"scikit-learn, `{solver}`"] = functools.partial(scikit_learn, solver)
    iris = load_examples("iris", data_folder=options.data_folder)
    for guesser in guessers.values():  # Loading code is not counted.
        guesser(iris, iris, 0)

    def row(name: str, examples: Examples, seeds: tuple[int, ...]) -> list[str]:
        measured = [measure(guesser, examples, seeds) for guesser in guessers.values()]
        return [name, *(f"{score:.3f} in {seconds:.2f} s" for score, seconds in measured)]

    method = "Stratified 5-fold accuracy with 10 hidden units, and CPU seconds a fit on one core."
    names = ("Iris", "Balance-Scale", "Car", "Abalone")
    known = (row(name, load_examples(name, data_folder=options.data_folder), SEEDS) for name in names)
    table("The thesis's sets", f"{method} The mean of three seeds.", ["Set", *guessers], known)
    del guessers["No polish"]
    others = (row(name, examples, SEEDS[:1]) for name, examples in other_sets(options.data_folder))
    table("Other sets", f"{method} One seed.", ["Set", *guessers], others)


if __name__ == "__main__":
    main()
