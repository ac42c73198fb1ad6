"""Mail: individuals on their way between islands, a row each, so that all are routed and logged as one matrix."""

import numpy as np

from islands.algorithms.recipe import Individuals
from islands.compiling.jit import kernel

COLUMNS = ("epoch", "source", "target", "kind", "cost", "slot", "origin", "accepted")
# The genes follow the header, and then the traits, if the run has any. SLOT is an elite's place on its home island.
EPOCH, SOURCE, TARGET, KIND, COST, SLOT, ORIGIN, ACCEPTED, HEADER = range(9)

MIGRANT, ELITE, ENHANCED = range(3)
# Between an island and the coordinator: an optimum, a point to evaluate again, and word that values are noisy.
FOUND, REPEAT, NOISY = range(3, 6)
KINDS = ("migrant", "elite", "enhanced")


def empty(width: int) -> np.ndarray:
    return np.empty((0, HEADER + width))


NOBODY = empty(0)


def individuals_in(rows: np.ndarray, dim: int) -> Individuals:
    genes, traits = rows[:, HEADER : HEADER + dim], rows[:, HEADER + dim :]
    return Individuals(genes.copy(), rows[:, COST].copy(), traits, rows[:, ORIGIN])


@kernel
def rows_for(
    positions: np.ndarray, costs: np.ndarray, slots: np.ndarray, source: int, kind: int, traits: int
) -> np.ndarray:
    """Copies of the members at `slots`, less those that failed or have no cost yet."""
    rows = np.zeros((len(slots), HEADER + positions.shape[1] + traits))
    n = 0
    for slot in slots:
        if costs[slot] < np.inf:
            rows[n, SOURCE], rows[n, KIND], rows[n, COST], rows[n, SLOT] = source, kind, costs[slot], slot
            for j in range(positions.shape[1]):
                rows[n, HEADER + j] = positions[slot, j]
            n += 1
    return rows[:n]


@kernel
def along(edges: np.ndarray, emigrants: np.ndarray, n_islands: int) -> np.ndarray:
    """For each edge in turn, a copy of its source's emigrants addressed to its target. `emigrants` is by source."""
    first = starts(emigrants, SOURCE, n_islands)
    total = 0
    for edge in range(len(edges)):
        total += first[edges[edge, 0] + 1] - first[edges[edge, 0]]
    rows = np.empty((total, emigrants.shape[1]))
    n = 0
    for edge in range(len(edges)):
        for row in range(first[edges[edge, 0]], first[edges[edge, 0] + 1]):
            for column in range(emigrants.shape[1]):
                rows[n, column] = emigrants[row, column]
            rows[n, TARGET] = edges[edge, 1]
            n += 1
    return rows


@kernel
def starts(rows: np.ndarray, column: int, n_islands: int) -> np.ndarray:
    """Where each island's rows begin, and where the last one's end, if they are sorted by `column`."""
    first = np.zeros(n_islands + 1, dtype=np.int64)
    for row in range(len(rows)):
        first[int(rows[row, column]) + 1] += 1
    for island in range(n_islands):
        first[island + 1] += first[island]
    return first
