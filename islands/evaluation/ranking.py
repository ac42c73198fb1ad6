"""The one place where candidates are compared: each gets a cost, and the lower cost wins.

Feasible candidates come first, by value. Infeasible ones follow, by violation. Failed ones cost infinity.
"""

import math

import numpy as np

from islands.compiling.jit import kernel

HUGE = 1e250  # Values above this are squeezed, in order, to leave room for the infeasible.
INFEASIBLE = 1e254  # Costs from here up are violations.
VIOLATION_UNIT = 1e280


@kernel(allocates=False, inline=True)
def cost_of(value: float, violation: float, sign: float) -> float:
    """`sign` is 1 to minimise and -1 to maximise."""
    if violation > 0:  # A model may have no value where its constraints fail.
        return VIOLATION_UNIT * min(max(violation, 1e-25), 1e27)
    if not (math.isfinite(value) and violation == 0):
        return math.inf
    cost = sign * value
    return cost if cost <= HUGE else HUGE * (1 + math.log(cost / HUGE))


@kernel
def costs_of(values: np.ndarray, violations: np.ndarray, sign: float) -> np.ndarray:
    costs = np.empty(len(values))
    for row in range(len(values)):
        costs[row] = cost_of(values[row], violations[row], sign)
    return costs


def values_of(costs: np.ndarray, sign: float) -> np.ndarray:
    """The objective's values behind `costs`: NaN for the infeasible and the failed."""
    squeezed = HUGE * np.exp(np.clip(costs, HUGE, 134 * HUGE) / HUGE - 1)
    return np.where(costs < INFEASIBLE, sign * np.where(costs <= HUGE, costs, squeezed), np.nan)


def violations_of(costs: np.ndarray) -> np.ndarray:
    """The violations behind `costs`: 0 for the feasible, NaN for the failed."""
    return np.where(costs < INFEASIBLE, 0.0, np.where(costs < np.inf, costs / VIOLATION_UNIT, np.nan))


@kernel(allocates=False)
def _sink(costs: np.ndarray, heap: np.ndarray, size: int, member: int) -> None:
    """Put `member` in the place of the heap's top, which is its last in rank."""
    at, child = 0, 1
    while child < size:
        if child + 1 < size:
            child += _follows(costs, heap[child + 1], heap[child])
        if not _follows(costs, heap[child], member):
            break
        heap[at] = heap[child]
        at, child = child, 2 * child + 1
    heap[at] = member


@kernel(allocates=False, inline=True)
def _follows(costs: np.ndarray, a: int, b: int) -> bool:
    return (costs[a] > costs[b]) | ((costs[a] == costs[b]) & (a > b))


@kernel(allocates=False)
def rank(costs: np.ndarray, order: np.ndarray) -> None:
    """Fill `order` with the indices of the lowest costs, lowest first. Of equal costs, the first comes first.

    A heap serves one elite in a single pass, and a whole population in n log n.
    """
    size = len(order)
    for member in range(size):
        at = member
        while at and _follows(costs, member, order[(at - 1) >> 1]):
            order[at] = order[(at - 1) >> 1]
            at = (at - 1) >> 1
        order[at] = member
    for member in range(size, len(costs) if size else 0):
        if costs[member] < costs[order[0]]:
            _sink(costs, order, size, member)
    for last in range(size - 1, 0, -1):
        member, order[last] = order[last], order[0]
        _sink(costs, order, last, member)
