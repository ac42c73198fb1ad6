"""Distinct elites: a pool of good points, no two of which lie close together. And the optima that an island finds."""

import math
from typing import NamedTuple

import numpy as np

from islands.algorithms.operators import linear
from islands.compiling.jit import kernel
from islands.evaluation.ranking import INFEASIBLE

MOST_FINDS, MOST_FOUND_GENES = 32, 20_000  # In one epoch, on one island.


class Elites(NamedTuple):
    """A free place costs infinity. Two points are close within `radius`, a root mean square share of the ranges."""

    positions: np.ndarray
    costs: np.ndarray
    width: np.ndarray
    radius: float
    tie: float = 0.0
    """Points whose costs differ by less than this share of the pool's range are close from three times as far.

    Genes that do not matter would otherwise fill the pool with copies of one optimum.
    """


@kernel(allocates=False, reorder=True)
def is_close(elites: Elites, i: int, point: np.ndarray, reach: float) -> bool:
    total = 0.0
    for j in range(len(point)):
        total += ((elites.positions[i, j] - point[j]) / elites.width[j]) ** 2
    return total < (reach * elites.radius) ** 2 * len(point)


@kernel(allocates=False)
def count_below(costs: np.ndarray, cost: float) -> int:
    count = 0
    for other in costs:
        count += other < cost
    return count


@kernel(allocates=False)
def admit(elites: Elites, point: np.ndarray, cost: float) -> int:
    """If `point` beats those close to it, or else the worst, put it in their place. Returns the place, or -1."""
    costs = elites.costs
    slot = linear.highest(costs, len(costs))
    if not cost < costs[slot]:
        return -1
    best, worst = costs[linear.lowest(costs, len(costs))], -math.inf
    for other in costs:
        worst = max(worst, other) if other < INFEASIBLE else worst
    tie = elites.tie * (worst - best)
    for i in range(len(costs)):
        if costs[i] <= cost and is_close(elites, i, point, 3.0 if cost - costs[i] < tie else 1.0):
            return -1
    for i in range(len(costs)):
        if cost < costs[i] < math.inf and is_close(elites, i, point, 3.0 if costs[i] - cost < tie else 1.0):
            costs[i], slot = math.inf, i
    linear.copy(point, elites.positions[slot])
    costs[slot] = cost
    return slot


@kernel
def admit_each(elites: Elites, slots: np.ndarray, points: np.ndarray, costs: np.ndarray) -> np.ndarray:
    """Offer the points that have a slot, and return which were taken."""
    taken = np.zeros(len(costs), dtype=np.bool_)
    for i in range(len(costs)):
        taken[i] = slots[i] >= 0 and admit(elites, points[i], costs[i]) >= 0
    return taken


class Finds(NamedTuple):
    """Where an island's local searches have ended in this epoch."""

    positions: np.ndarray
    costs: np.ndarray  # Infinity marks a free row.
    origins: np.ndarray


UNFINISHED, UNBRED, BRED = range(3)  # A find's origin. An unfinished search was given up, so its end is no optimum.


def finds_for(dim: int) -> Finds:
    room = max(1, min(MOST_FINDS, MOST_FOUND_GENES // dim))
    return Finds(np.zeros((room, dim)), np.full(room, np.inf), np.zeros(room))


@kernel(allocates=False)
def note_find(finds: Finds, point: np.ndarray, cost: float, origin: int) -> None:
    row = linear.highest(finds.costs, len(finds.costs))
    if cost < finds.costs[row]:
        linear.copy(point, finds.positions[row])
        finds.costs[row], finds.origins[row] = cost, origin
