"""Individuals on the move. Each is a row of floats, so that any number are routed, sent and logged as one matrix."""

import numpy as np

from islands.jit import kernel

# A row's columns. The genes follow the header. SLOT is an elite's place on its home island.
EPOCH, SOURCE, TARGET, KIND, COST, SLOT, ACCEPTED, HEADER = range(8)

MIGRANT, ELITE, ENHANCED = range(3)
KINDS = ("migrant", "elite", "enhanced")


def nobody(dim: int) -> np.ndarray:
    return np.empty((0, HEADER + dim))


@kernel
def embark(positions: np.ndarray, costs: np.ndarray, slots: np.ndarray, source: int, kind: int) -> np.ndarray:
    """Copies of the members at `slots`, less those that failed or have no cost yet."""
    rows = np.zeros((len(slots), HEADER + positions.shape[1]))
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
    starts = _starts(emigrants, SOURCE, n_islands)
    total = 0
    for edge in range(len(edges)):
        total += starts[edges[edge, 0] + 1] - starts[edges[edge, 0]]
    mail = np.empty((total, emigrants.shape[1]))
    n = 0
    for edge in range(len(edges)):
        for row in range(starts[edges[edge, 0]], starts[edges[edge, 0] + 1]):
            for column in range(emigrants.shape[1]):
                mail[n, column] = emigrants[row, column]
            mail[n, TARGET] = edges[edge, 1]
            n += 1
    return mail


def by_target(mail: np.ndarray, n_islands: int) -> list[np.ndarray]:
    """Each island's rows of `mail`, which is sorted by target."""
    starts = np.searchsorted(mail[:, TARGET], np.arange(n_islands + 1)).tolist()
    return [mail[starts[island] : starts[island + 1]] for island in range(n_islands)]


@kernel
def _starts(rows: np.ndarray, column: int, n_islands: int) -> np.ndarray:
    starts = np.zeros(n_islands + 1, dtype=np.int64)
    for row in range(len(rows)):
        starts[int(rows[row, column]) + 1] += 1
    for island in range(n_islands):
        starts[island + 1] += starts[island]
    return starts
