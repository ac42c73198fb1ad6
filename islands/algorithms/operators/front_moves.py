"""The ways in which a member of a front has a child: a GA's, along the front, and a swarm's, into gaps and past ends."""

import math

import numpy as np

from islands.algorithms import stream as random
from islands.algorithms.operators.crossover import sbx_shares
from islands.algorithms.rows import clip, copy_row
from islands.compiling.jit import kernel
from islands.evaluation.ranking import rank

CROSS, MUTATE, SHIFT, DIFFER, FILL, FLY, DESCEND, RECOMBINE = range(8)
NEIGHBOURS = 10


@kernel
def _nearest(scaled: np.ndarray, member: int) -> np.ndarray:
    """Its neighbours among the objectives, nearest first."""
    distances, order = np.zeros(len(scaled)), np.empty(min(NEIGHBOURS, len(scaled)), dtype=np.int64)
    for i in range(len(scaled)):
        for k in range(scaled.shape[1]):
            distances[i] += (scaled[i, k] - scaled[member, k]) ** 2
    distances[member] = math.inf
    rank(distances, order)
    return order[: max(len(order) - (len(scaled) <= NEIGHBOURS), 1)]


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


@kernel
def children_of(
    moves: np.ndarray,
    parents: np.ndarray,
    mates: np.ndarray,
    x: np.ndarray,
    velocities: np.ndarray,
    scaled: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    numeric: np.ndarray,
    stream: np.ndarray,
) -> np.ndarray:
    """A child for each move. Only the `numeric` genes change. `scaled` holds the members' normalised objectives."""
    children, count = np.empty((len(moves), x.shape[1])), len(numeric)
    for i in range(len(moves)):
        move, own, a, b, child = moves[i], parents[i], mates[i], random.below(stream, len(x)), children[i]
        copy_row(children, i, x, own)
        if not count:
            continue
        u, chosen = random.uniform(stream), numeric[random.below(stream, count)]
        if move == DIFFER or move == FILL or move == FLY:
            near = _nearest(scaled, own)
            a = near[random.below(stream, len(near))] if move != FILL else _across_gap(scaled, own, near, stream)
            b = near[random.below(stream, len(near))]
        for j in numeric:
            r, coin = random.uniform(stream), random.uniform(stream)
            if move == CROSS:
                child[j] += sbx_shares(r, coin, 15.0)[0] * (x[a, j] - child[j])
            elif move == SHIFT and (j == chosen or coin < 0.2 * u):
                child[j] += (1.0 if r < 0.5 else 0.5) * (x[a, j] - x[b, j])
            elif move == DIFFER:
                child[j] += (0.2 + 0.7 * u) * (x[a, j] - x[b if b != a else own, j])
            elif move == FILL:
                child[j] += (0.25 + 0.5 * u) * (x[a, j] - child[j])
            elif move == FLY:
                child[j] += u * velocities[own, j] + 0.7 * r * (
                    x[own, j] - x[a, j] if own < scaled.shape[1] else x[a, j] - x[own, j]
                )
            if (move == MUTATE and j == chosen) or (move <= MUTATE and random.uniform(stream) * count < 0.4):
                reach = 0.4 * 0.01 ** (random.uniform(stream) ** 2)
                child[j] += reach * (high[j] - low[j]) * random.normal(stream)
            child[j] = clip(child[j], low[j], high[j])
    return children
