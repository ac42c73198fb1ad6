"""Columns as a network's inputs and targets. All that is learnt here comes from the training rows alone."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from islands.errors import InputError
from islands.tables import cells
from islands.tables.columns import Column

MOST_WORDS = 200  # Of a column. Rarer words count as unknown.
MOST_VALUES = 250_000_000  # Rows times inputs: a gigabyte.
FARTHEST = 1e6  # Standard deviations. Values are clipped there, to stay finite in single precision.


@dataclass(frozen=True)
class Numbers:
    """(x - centre) / scale. An empty cell takes the training mean, and is flagged if training had such cells."""

    name: str
    centre: float
    scale: float
    mean: float
    flags_empty: bool

    @classmethod
    def learn(cls, column: Column, is_input: bool) -> "Numbers":
        known = column.values[~np.isnan(column.values)]
        size = float(np.abs(known).max(initial=0)) or 1.0  # Squares of huge or tiny numbers would not be finite.
        mean, spread = (float(f(known / size)) * size if len(known) else 0.0 for f in (np.mean, np.std))
        flags = len(known) < len(column.values)
        if is_input and np.isin(known, (0, 1)).all():
            return cls(column.name, 0.0, 1.0, mean, flags)
        return cls(column.name, mean, spread if spread > 1e-14 * size else size, mean, flags)

    @property
    def width(self) -> int:
        return 1 + self.flags_empty

    def encode(self, column: Column, out: np.ndarray) -> None:
        empty = np.isnan(column.values)
        with np.errstate(over="ignore"):
            scaled = np.where(empty, self.mean, column.values) / self.scale - self.centre / self.scale
        out[:, 0] = scaled.clip(-FARTHEST, FARTHEST)
        out[:, 1:] = empty[:, None]


@dataclass(frozen=True)
class Words:
    """One-hot. A word that training did not have is all zeros."""

    name: str
    words: list[str]

    @classmethod
    def learn(cls, column: Column, is_input: bool) -> "Words":
        words, counts = column.words or [], np.bincount(column.values)
        kept = np.sort(np.argsort(-counts, kind="stable")[: MOST_WORDS if is_input else None])
        present = [words[code] for code in kept if counts[code]]
        return cls(column.name, [word for word in present if not (is_input and cells.is_missing(word))])

    @property
    def width(self) -> int:
        return len(self.words)

    def codes(self, column: Column) -> np.ndarray:
        """Each row's index in `words`, or -1."""
        exact = {word: code for code, word in enumerate(self.words)}
        loose = {cells.word_key(word): code for word, code in exact.items()}
        codes = [exact[word] if word in exact else loose.get(cells.word_key(word), -1) for word in column.words or []]
        return np.array(codes)[column.values]

    def encode(self, column: Column, out: np.ndarray) -> None:
        codes = self.codes(column)
        rows = np.flatnonzero(codes >= 0)
        out[rows, codes[rows]] = 1


Scaling = Numbers | Words


def learn(column: Column, is_input: bool = True) -> Scaling:
    return (Numbers if column.words is None else Words).learn(column, is_input)


def restore(stored: dict[str, Any]) -> Scaling:
    if "words" in stored:
        return Words(str(stored["name"]), [str(word) for word in stored["words"]])
    centre, scale, mean = (float(stored[name]) for name in ("centre", "scale", "mean"))
    if not (np.isfinite([centre, scale, mean]).all() and scale > 0):
        raise ValueError(f"the scaling of {stored['name']!r} is not finite")
    return Numbers(str(stored["name"]), centre, scale, mean, bool(stored["flags_empty"]))


def encode(scalings: list[Scaling], columns: list[Column]) -> np.ndarray:
    """A float32 matrix with a row for each table row."""
    n, width = len(columns[0].values), sum(scaling.width for scaling in scalings)
    if n * width > MOST_VALUES:
        raise InputError(f"{n:,} rows of {width:,} inputs are past the limit of {MOST_VALUES:,} values")
    matrix, at = np.zeros((n, width), np.float32, order="F"), 0
    for scaling, column in zip(scalings, columns, strict=True):
        scaling.encode(column, matrix[:, at : at + scaling.width])
        at += scaling.width
    return matrix
