"""Survival and credit by the additive epsilon indicator, after IBEA (Zitzler and Künzli, 2004).

All take normalised objectives. A point's lead over a rival is the most by which it beats the rival in any objective.
"""

import math

import numpy as np

from islands.compiling.jit import kernel

FULL_GAIN = 0.3  # A larger lead is luck, and earns no more.
SIDEWAYS = 0.02  # The credit for a point that only fills in, beside one that beats a member.
NEARLY = 0.2  # A point beats a member if it loses nowhere by more than this share of what it wins.


@kernel(allocates=False)
def lead(point: np.ndarray, front: np.ndarray) -> float:
    """Its least lead over the rows of `front`, which is below 0 if one dominates it."""
    least = math.inf
    for i in range(len(front)):
        most = -math.inf
        for k in range(len(point)):
            most = max(most, front[i, k] - point[k])
        least = min(least, most)
    return least


@kernel
def gains(points: np.ndarray, front: np.ndarray) -> np.ndarray:
    """What each point adds to `front`. Moving it forward or past an end counts for much more than filling it in."""
    found = np.empty(len(points))
    for i in range(len(points)):
        weight = SIDEWAYS
        for k in range(points.shape[1]):
            weight = 1.0 if points[i, k] < 0 else weight
        for member in range(len(front)):
            won = lost = 0.0
            for k in range(front.shape[1]):
                won, lost = max(won, front[member, k] - points[i, k]), max(lost, points[i, k] - front[member, k])
            weight = 1.0 if lost < NEARLY * won else weight
        own = lead(points[i], front)
        found[i] = weight * min(own, FULL_GAIN) if own > 0 else 0.0
    return found


@kernel
def fittest(scaled: np.ndarray, softness: float) -> np.ndarray:
    """The rows from the fittest down, found by dropping the one under the most pressure, again and again.

    A rival presses on a row by about exp(-lead / softness), and by more than any other if it dominates the row.
    """
    n, m = scaled.shape
    pressures, totals, leads, columns = np.empty((n, n)), np.zeros(n), np.empty(n), np.empty((m, n))
    for i in range(n):
        for k in range(m):
            columns[k, i] = scaled[i, k] / softness
    for rival in range(n):
        for k in range(m):
            for i in range(n):
                leads[i] = max(leads[i] if k else -math.inf, columns[k, rival] - columns[k, i])
        for i in range(n):
            pressures[rival, i] = 1 / (1 + leads[i] / 8) ** 8 if leads[i] > 0 else 10 - max(leads[i], -1e8)
        pressures[rival, rival] = 0.0
        for i in range(n):
            totals[i] += pressures[rival, i]
    order = np.empty(n, dtype=np.int64)
    for place in range(n - 1, -1, -1):
        worst = 0
        for i in range(n):
            worst = i if totals[i] >= totals[worst] else worst
        order[place], totals[worst] = worst, -math.inf
        for i in range(n):
            totals[i] -= pressures[worst, i]
    return order
