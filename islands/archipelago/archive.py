"""The distinct optima that a run has found."""

from typing import Any

import numpy as np

from islands.algorithms.operators import mixed
from islands.algorithms.operators.elites import BRED, UNBRED, UNFINISHED, Elites, admit, is_close
from islands.archipelago import mail, statistics
from islands.compiling.jit import kernel
from islands.space.space import Space
from islands.space.variables import WHOLE

MOST, MOST_GENES = 20, 200_000
RADIUS = 0.03  # Optima closer than this count as one.


class Archive:
    """`finders` has a row an optimum: the island that found it, and whether the search began at a GA's child."""

    def __init__(self, space: Space, stored: Any = None) -> None:
        room = max(2, min(MOST, MOST_GENES // space.dim))
        held = stored or {
            "genes": np.zeros((room, space.dim)),
            "costs": np.full(room, np.inf),
            "finders": np.zeros((room, 2)),
        }
        self.space, self.finders = space, held["finders"]
        self.elites = Elites(held["genes"], held["costs"], space.width, RADIUS)

    def add(self, rows: np.ndarray) -> None:
        """Each optimum in this mail replaces those close to it, or else the worst, if it is better."""
        if self.space.has_order or self.space.unordered.any():
            return _add_by_kind(self.space, self.elites, self.finders, rows)
        if len(rows) and not self.space.plain:  # Different genes may round to one candidate, or be inactive.
            rows, genes = rows.copy(), slice(mail.HEADER, mail.HEADER + self.space.dim)
            rows[:, genes] = self.space.canonical(rows[:, genes])
        _add(self.elites, self.finders, rows)

    def store(self) -> dict[str, np.ndarray]:
        return {"genes": self.elites.positions, "costs": self.elites.costs, "finders": self.finders}

    def copy(self) -> "Archive":
        return Archive(self.space, {name: array.copy() for name, array in self.store().items()})

    def ranked_with(self, summaries: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The genes, costs and finders, best first, once these islands' bests are among them."""
        rows = np.zeros((len(summaries), mail.HEADER + self.space.dim))
        rows[:, mail.KIND], rows[:, mail.ORIGIN] = mail.FOUND, UNBRED
        rows[:, mail.SOURCE], rows[:, mail.COST] = summaries[:, [statistics.ISLAND, statistics.BEST_COST]].T
        rows[:, mail.HEADER :] = summaries[:, statistics.HEADER : statistics.HEADER + self.space.dim]
        self.add(rows)
        order = self.elites.costs.argsort(kind="stable")[: np.count_nonzero(self.elites.costs < np.inf)]
        return self.elites.positions[order], self.elites.costs[order], self.finders[order]


@kernel(allocates=False)
def _add(elites: Elites, finders: np.ndarray, rows: np.ndarray) -> None:
    for k in range(len(rows)):
        origin = rows[k, mail.ORIGIN]
        if rows[k, mail.KIND] == mail.FOUND and origin != UNFINISHED:
            point, bred = rows[k][mail.HEADER : mail.HEADER + len(elites.width)], 1.0 if origin == BRED else 0.0
            for i in range(len(finders)):
                if elites.costs[i] < np.inf and is_close(elites, i, point, 1.0):
                    bred = finders[i, 1]
            slot = admit(elites, point, rows[k, mail.COST])
            if slot >= 0:
                finders[slot, 0], finders[slot, 1] = rows[k, mail.SOURCE], bred


def _add_by_kind(space: Space, elites: Elites, finders: np.ndarray, rows: np.ndarray) -> None:
    """As `_add`, in a space with bits, categories or orders, each of which has its own distance."""
    radius = elites.radius if (space.kinds <= WHOLE).any() else mixed.ALIKE**0.5
    for row in rows[(rows[:, mail.KIND] == mail.FOUND) & (rows[:, mail.ORIGIN] != UNFINISHED)]:
        point = space.canonical(row[None, mail.HEADER : mail.HEADER + space.dim])
        gaps = mixed.distances(space.genome, point, space.canonical(elites.positions))[0]
        close = np.flatnonzero((gaps < radius) & (elites.costs < np.inf))
        rivals = close if len(close) else elites.costs.argmax(axis=0, keepdims=True)
        if row[mail.COST] < elites.costs[rivals].min():
            slot, elites.costs[rivals] = rivals[0], np.inf
            finders[slot] = row[mail.SOURCE], finders[slot, 1] if len(close) else row[mail.ORIGIN] == BRED
            elites.positions[slot], elites.costs[slot] = point[0], row[mail.COST]
