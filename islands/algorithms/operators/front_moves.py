"""How a member of a front has a child: by a GA's operators, or by a particle's flight into a gap or past an end."""

import math

import numpy as np

from islands.algorithms import stream as random
from islands.algorithms.operators.crossover import sbx_shares
from islands.algorithms.rows import clip, copy_row
from islands.compiling.jit import kernel
from islands.evaluation.ranking import rank

CROSS, MUTATE, SWAP, SHIFT = range(4)
"""With any mate: simulated binary crossover, mutation, uniform crossover, and a difference added to a few genes."""
DIFFER, AVERAGE, FILL, FLY = range(4, 8)
"""Among neighbours: a difference added to all genes, a point near their mean, one in a gap, and a particle's step."""
NEIGHBOURS = 10
LONGEST, SHORTEST = 0.4, 0.004  # A mutation's reach, as a share of the gene's range.
REDRAWN = 0.12  # The share of mutations that draw the gene anew, which finds parts of a front that lie far off.


@kernel
def _nearest(scaled: np.ndarray, member: int) -> np.ndarray:
    """Its neighbours among the objectives, nearest first. A lone member is its own."""
    distances, order = np.zeros(len(scaled)), np.empty(max(min(NEIGHBOURS, len(scaled) - 1), 1), dtype=np.int64)
    for i in range(len(scaled)):
        for k in range(scaled.shape[1]):
            distances[i] += (scaled[i, k] - scaled[member, k]) ** 2
    distances[member] = math.inf
    rank(distances, order)
    return order


@kernel(allocates=False)
def _across_gap(scaled: np.ndarray, member: int, near: np.ndarray, stream: np.ndarray) -> int:
    """Of a few neighbours, the one half way to whom there is the most room."""
    best, most = near[0], -1.0
    for _ in range(4):
        other, room = near[random.below(stream, len(near))], math.inf
        for rival in near:
            distance = 0.0
            for k in range(scaled.shape[1]):
                distance += (scaled[rival, k] - (scaled[member, k] + scaled[other, k]) / 2) ** 2
            room = min(room, distance)
        if room > most:
            best, most = other, room
    return best


@kernel(allocates=False)
def _is_an_end(scaled: np.ndarray, member: int) -> bool:
    least = math.inf
    for k in range(scaled.shape[1]):
        least = min(least, scaled[member, k])
    return least <= 0


@kernel
def children_of(
    moves: np.ndarray,
    parents: np.ndarray,
    x: np.ndarray,
    velocities: np.ndarray,
    scaled: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    numeric: np.ndarray,
    stream: np.ndarray,
) -> np.ndarray:
    """A child for each move, in which only the `numeric` genes change. Any other move gives a copy of the parent.

    `scaled` holds the members' normalised objectives. `x` holds their genes, and then those of former members.
    """
    children, count, n = np.empty((len(moves), x.shape[1])), len(numeric), len(scaled)
    for i in range(len(moves)):
        move, own, child = moves[i], parents[i], children[i]
        copy_row(children, i, x, own)
        if move > FLY:
            continue
        a, b, u = random.below(stream, n), random.below(stream, len(x)), random.uniform(stream)
        chosen, pull = numeric[random.below(stream, count)], -0.7 if _is_an_end(scaled, own) else 0.7
        if move >= DIFFER:
            near = _nearest(scaled, own)
            a = _across_gap(scaled, own, near, stream) if move == FILL else near[random.below(stream, len(near))]
            b = near[random.below(stream, len(near))] if b < n else b
            group = min(2 + random.below(stream, NEIGHBOURS - 1), len(near)) if move == AVERAGE else 0
            for other in near[:group]:
                share = 1 / (group + 1) + 0.7 * u * random.normal(stream) / math.sqrt(group)
                for j in numeric:
                    child[j] += share * (x[other, j] - x[own, j])
        for j in numeric:
            r, coin = random.uniform(stream), random.uniform(stream)
            if move == CROSS:
                child[j] += sbx_shares(r, coin, 15.0)[0] * (x[a, j] - child[j])
            elif move == SWAP and coin < 0.3 + 0.6 * u:
                child[j] = x[a, j]
            elif move == SHIFT and (j == chosen or coin < 0.2 * u):
                child[j] += (1.0 if r < 0.5 else 0.5) * (x[a, j] - x[b, j])
            elif move == DIFFER:
                child[j] += (0.2 + 0.7 * u) * (x[a, j] - x[b if b != a else own, j])
            elif move == FILL:
                child[j] += (0.25 + 0.5 * u) * (x[a, j] - child[j])
            elif move == FLY:
                child[j] += u * velocities[own, j] + pull * r * (x[a, j] - child[j])
            if (move == MUTATE and j == chosen) or (move <= MUTATE and random.uniform(stream) * count < 0.4):
                reach = LONGEST * (SHORTEST / LONGEST) ** (random.uniform(stream) ** 2)
                step = reach * (high[j] - low[j]) * random.normal(stream)
                child[j] += -step if child[j] == (high[j] if step > 0 else low[j]) else step
                if random.uniform(stream) < REDRAWN:
                    child[j] = low[j] + r * (high[j] - low[j])
            child[j] = clip(child[j], low[j], high[j])
    return children


@kernel
def twins(rows: np.ndarray, others: np.ndarray) -> np.ndarray:
    """For each row, the first of `others` that equals it, or their count if none does."""
    found = np.empty(len(rows), dtype=np.int64)
    for i in range(len(rows)):
        other, j = 0, 0
        while other < len(others) and j < rows.shape[1]:
            other, j = (other, j + 1) if rows[i, j] == others[other, j] else (other + 1, 0)
        found[i] = other
    return found
