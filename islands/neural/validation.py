"""Scores on rows that training did not see, and the splits that give such rows."""

from typing import Any, NamedTuple

import numpy as np

from islands.errors import InputError, check_count
from islands.neural.network import Network
from islands.neural.scaling import Words
from islands.tables.columns import Column, Examples


class Split(NamedTuple):
    training: np.ndarray
    unseen: np.ndarray


def folds_of(label: Column, n_folds: int, seed: int) -> list[Split]:
    """Each fold has its share of every class or, for a regression, of every range of values."""
    n = len(label.values)
    if check_count("folds", n_folds, 2) > n:
        raise InputError(f"{n_folds} folds need at least as many rows, but there are {n}: lower --folds")
    fold = np.empty(n, int)
    fold[_shuffled_within(label, seed)] = np.arange(n) % n_folds
    return [Split(np.flatnonzero(fold != at), np.flatnonzero(fold == at)) for at in range(int(n_folds))]


def few_of_each(label: Column, count: int, seed: int) -> Split:
    """`count` rows of each class to train on, and all the others."""
    sizes = np.bincount(label.values) if label.words else np.zeros(1)
    if not label.words or sizes[sizes > 0].min() <= check_count("per_class", count):
        raise InputError(f"per_class = {count} needs classes that each have more rows than that")
    order = _shuffled_within(label, seed)
    chosen = np.arange(len(order)) - (np.cumsum(sizes) - sizes)[label.values[order]] < count
    return Split(order[chosen], order[~chosen])


def _shuffled_within(label: Column, seed: int) -> np.ndarray:
    order = np.random.default_rng(seed).permutation(len(label.values))
    return order[np.argsort(label.values[order], kind="stable")]


def guesses(network: Network, examples: Examples) -> np.ndarray:
    """The network's answers, coded as the examples' labels are."""
    return _coded(network, network.answers(examples.inputs), examples.label)


def _coded(network: Network, answers: np.ndarray, label: Column) -> np.ndarray:
    if label.words is None:
        return answers[:, 0]
    return Words("", label.words).codes(Column("", answers.argmax(axis=1), network.classes))


def score(label: Column, guessed: np.ndarray) -> dict[str, Any]:
    """Accuracy and a confusion table with a row for each true class; or R², RMSE and MAE."""
    if label.words is None:
        unit = float(np.abs(label.values).max()) or 1.0  # So that squares stay finite.
        errors, spread = (guessed - label.values) / unit, float((label.values / unit).var())
        squared = float(np.square(errors).mean())
        r2 = 1 - squared / spread if spread else None
        return {"r2": r2, "rmse": squared**0.5 * unit, "mae": float(np.abs(errors).mean()) * unit}
    present, codes = np.unique(np.stack([label.values, guessed]), return_inverse=True)
    if (n := len(present)) > 1000:
        raise InputError(f"the label column {label.name!r} has {n:,} different values, too many to be classes")
    confusion = np.bincount(codes[0] * n + codes[1], minlength=n * n).reshape(n, n)
    return {
        "accuracy": float((guessed == label.values).mean()),
        "classes": [label.words[at] for at in present],
        "confusion": confusion.tolist(),
    }


def tested(network: Network, answers: np.ndarray, label: Column, rows: np.ndarray) -> dict[str, Any]:
    """The score on another table, which may have classes that the network lacks, or lack some of its own."""
    if label.words is not None and network.classes is not None:
        codes = Words("", network.classes).codes(Column("", np.arange(len(label.words)), label.words))
        unknown = np.flatnonzero(codes < 0)
        codes[unknown] = len(network.classes) + np.arange(len(unknown))
        label = Column(label.name, codes[label.values], network.classes + [label.words[at] for at in unknown])
    return score(label.take(rows), _coded(network, answers[rows], label))
