"""Every evaluation of a run, for runs that make few. It is the cache, and the data that models learn from."""

from typing import Any

import numpy as np

from islands.evaluation.batch import Batch
from islands.space.space import Space


class Evaluations:
    """All islands share one, so they must step in one process, and in a fixed order to be repeatable."""

    is_shared = True  # A recipe's state may hold it, and a checkpoint stores it only once.

    def __init__(self, space: Space, stored: Any = None) -> None:
        self.space, self._rows, self._count = space, Batch.of(np.empty((64, space.dim))), 0
        self._index: dict[bytes, int] = {}
        self._pending: dict[bytes, np.ndarray] = {}
        if stored:
            self.add(Batch(**stored))

    def __len__(self) -> int:
        return self._count

    @property
    def batch(self) -> Batch:
        """A copy of all that are scored, oldest first. Values are in the objective's own terms."""
        return self._rows.take(np.arange(self._count))

    @property
    def pending(self) -> np.ndarray:
        """The genes of those that are being evaluated."""
        return np.array([*self._pending.values()]).reshape(-1, self.space.dim)

    def are_new(self, genes: np.ndarray) -> np.ndarray:
        """Which rows decode to a candidate that is neither scored nor pending."""
        return np.array([key not in self._index and key not in self._pending for key in self._keys(genes)], dtype=bool)

    def add(self, batch: Batch) -> None:
        """Take in scored rows. Of two for one candidate, the first stays."""
        new: list[int] = []
        for row, key in enumerate(self._keys(batch.genes)):
            self._pending.pop(key, None)
            if self._index.setdefault(key, self._count + len(new)) == self._count + len(new):
                new.append(row)
        if self._count + len(new) > len(self._rows):
            held, self._rows = self.batch, Batch.of(np.empty((2 * (self._count + len(new)), self.space.dim)))
            self._put(np.arange(len(held)), held)
        self._put(self._count + np.arange(len(new)), batch.take(np.array(new, dtype=np.int64)))
        self._count += len(new)

    def claim(self, batch: Batch, room: float) -> np.ndarray:
        """Fill in the rows that are known, at no cost, and return up to `room` new ones, which become pending."""
        rows, known = (~batch.scored).nonzero()[0], {}
        claimed: list[int] = []
        for row, key in zip(rows.tolist(), self._keys(batch.genes[rows]), strict=True):
            if key in self._index:
                known[row] = self._index[key]
            elif key not in self._pending and len(claimed) < room:
                claimed.append(row)
                self._pending[key] = batch.genes[row].copy()
        if known:
            batch.put(rows := np.array([*known]), self._rows.take(np.array([*known.values()])))
            batch.free[rows] = True
        return np.array(claimed, dtype=np.int64)

    def expect(self, genes: np.ndarray) -> None:
        """Mark as pending those that were claimed before a checkpoint."""
        self._pending |= zip(self._keys(genes), genes, strict=True)

    def store(self) -> dict[str, Any]:
        return vars(self.batch)

    def _put(self, rows: np.ndarray, part: Batch) -> None:
        self._rows.genes[rows] = part.genes
        self._rows.put(rows, part)

    def _keys(self, genes: np.ndarray) -> list[bytes]:
        return [row.tobytes() for row in self.space.canonical(genes)]
