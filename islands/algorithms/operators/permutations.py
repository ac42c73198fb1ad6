"""Moves and crossovers for orders. `places` gives each item's place, as genes do, and `order` each place's item."""

import numpy as np

from islands.algorithms import stream as random
from islands.compiling.jit import kernel

REVERSAL, INSERTION, SWAP = range(3)
ORDER, POSITION_BASED, EDGE = range(3)


@kernel(allocates=False)
def invert(places: np.ndarray, order: np.ndarray) -> None:
    for item in range(len(places)):
        order[int(places[item])] = item


@kernel(allocates=False)
def move(order: np.ndarray, places: np.ndarray, way: int, first: int, middle: int, last: int) -> None:
    """Change `places` between two places of `order`. An insertion puts the items from `middle` on before the others."""
    if way == SWAP:
        places[order[first]], places[order[last]] = last, first
    elif way == REVERSAL:
        for place in range(first, last + 1):
            places[order[place]] = first + last - place
    else:
        for place in range(first, last + 1):
            places[order[place]] = place + (last + 1 - middle if place < middle else first - middle)


@kernel(allocates=False, inline=True)
def two_places(n: int, stream: np.ndarray) -> tuple[int, int]:
    a, b = random.halves(random.word_at(random.reserve(stream, 1), 0))
    first, second = int(a * n), int(b * (n - 1))
    second += second >= first
    return min(first, second), max(first, second)


@kernel(allocates=False)
def mutate_order(places: np.ndarray, order: np.ndarray, stream: np.ndarray) -> None:
    """A reversal, an insertion or a swap. `order` is scratch."""
    invert(places, order)
    first, last = two_places(len(places), stream)
    move(order, places, random.below(stream, 3), first, first + 1 if random.uniform(stream) < 0.5 else last, last)


@kernel(allocates=False)
def cross_orders(
    first: np.ndarray, second: np.ndarray, child: np.ndarray, way: int, scratch: np.ndarray, stream: np.ndarray
) -> None:
    """Order crossover keeps a run of `first`'s places, and position-based crossover keeps any half and all that the
    parents share. The other items follow `second`'s order. Edge crossover keeps neighbours together.
    """
    n, own, other, taken = len(child), scratch[0], scratch[1], scratch[2]
    invert(first, own)
    invert(second, other)
    for item in range(n):
        child[item] = -1
    if way == EDGE:
        return _follow_edges(first, second, own, other, child, stream)
    start, end = two_places(n, stream)
    for place in range(n):
        if way == ORDER:
            taken[place] = start <= place <= end
        else:
            taken[place] = own[place] == other[place] or random.uniform(stream) < 0.5
        if taken[place]:
            child[own[place]] = place
    place = 0
    for k in range(n):
        if child[other[k]] < 0:
            while taken[place]:
                place += 1
            child[other[k]] = place
            place += 1


@kernel(allocates=False)
def _follow_edges(
    first: np.ndarray, second: np.ndarray, own: np.ndarray, other: np.ndarray, child: np.ndarray, stream: np.ndarray
) -> None:
    """Each item is followed by a free neighbour from either parent, a shared one if it can, or else by any."""
    n, item, unplaced = len(child), own[0], 0
    for place in range(n - 1):
        child[item] = place
        here, there, best, merit = int(first[item]), int(second[item]), -1, -1.0
        around = (own[(here + 1) % n], own[(here + n - 1) % n], other[(there + 1) % n], other[(there + n - 1) % n])
        for k in range(4):
            draw = random.uniform(stream) + (k < 2 and (around[k] == around[2] or around[k] == around[3]))
            if child[around[k]] < 0 and draw > merit:
                best, merit = around[k], draw
        while child[own[unplaced]] >= 0:
            unplaced += 1
        item = best if best >= 0 else own[unplaced]
    child[item] = n - 1
