"""Comparing members that have several objectives: Pareto dominance, fronts and crowding.

`values` has a row of objectives a member, all to be minimised. `costs` are the single costs, which say who is feasible.
"""

import math

import numpy as np

from islands.compiling.jit import kernel
from islands.evaluation.ranking import INFEASIBLE, rank


@kernel(allocates=False, inline=True)
def dominates(values: np.ndarray, costs: np.ndarray, a: int, b: int) -> bool:
    """Deb's constrained dominance: unless both are feasible, the lesser violation wins."""
    if max(costs[a], costs[b]) >= INFEASIBLE:
        return costs[a] < costs[b]
    better = worse = False
    for k in range(values.shape[1]):
        better |= values[a, k] < values[b, k]
        worse |= values[a, k] > values[b, k]
    return better and not worse


@kernel
def _sorted_by(values: np.ndarray, costs: np.ndarray, objective: int) -> np.ndarray:
    """The feasible by that objective, and then the others by violation."""
    keys, order = np.empty(len(costs)), np.empty(len(costs), dtype=np.int64)
    for i in range(len(costs)):
        keys[i] = min(values[i, objective], INFEASIBLE / 2) if costs[i] < INFEASIBLE else costs[i]
    rank(keys, order)
    return order


@kernel(allocates=False, inline=True)
def _precedes(values: np.ndarray, a: int, b: int) -> bool:
    for k in range(values.shape[1]):
        if values[a, k] != values[b, k]:
            return values[a, k] < values[b, k]
    return False


@kernel
def fronts_of(values: np.ndarray, costs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each member's front, from 0, and an order in which none dominates an earlier one.

    This is efficient non-dominated sorting with a binary search (Zhang et al., 2015): n log n for two objectives.
    """
    n, order, count = len(costs), _sorted_by(values, costs, 0), 0
    for place in range(1, n):  # Ties in the first objective go by the others.
        member, at = order[place], place
        while at and costs[member] < INFEASIBLE and _precedes(values, member, order[at - 1]):
            order[at], at = order[at - 1], at - 1
        order[at] = member
    fronts, newest, earlier = np.empty_like(order), np.empty_like(order), np.empty_like(order)
    for member in order:
        low, high = 0, count
        while low < high:
            middle = (low + high) >> 1
            rival = newest[middle]
            while rival >= 0 and not dominates(values, costs, rival, member):
                rival = earlier[rival] if values.shape[1] > 2 else -1
            low, high = (middle + 1, high) if rival >= 0 else (low, middle)
        fronts[member], earlier[member] = low, newest[low] if low < count else -1
        newest[low], count = member, max(count, low + 1)
    return fronts, order


@kernel
def standings_of(values: np.ndarray, costs: np.ndarray) -> np.ndarray:
    """NSGA-II's order as one number, the lower the better: the front, and as a fraction how crowded the member is."""
    (n, m), (fronts, order) = values.shape, fronts_of(values, costs)
    distances, spans, last = np.zeros(n), np.empty(n), np.empty_like(order)
    first = np.empty_like(order)
    for k in range(m):
        if k and m > 2:  # With two objectives, a front's order in one is its order in the other.
            order = _sorted_by(values, costs, k)
        for front in range(n):
            first[front] = -1
        for member in order:
            front = fronts[member]
            first[front], last[front] = member if first[front] < 0 else first[front], member
        for front in range(n):
            if first[front] >= 0:
                spans[front] = abs(values[last[front], k] - values[first[front], k])
                distances[first[front]] = distances[last[front]] = math.inf
        for member in order:
            front = fronts[member]
            if spans[front] > 0 and costs[member] < INFEASIBLE:
                gap = abs(values[member, k] - values[first[front], k]) / spans[front]
                distances[member] += gap
                distances[first[front]] += gap
            first[front] = member
    for i in range(n):
        distances[i] = fronts[i] + 0.5 / (1 + distances[i])
    return distances
