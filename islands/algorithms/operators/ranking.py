"""Finding the lowest costs, in order."""

import numpy as np

from islands.jit import kernel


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
