"""The GA elites that a swarm is enhancing. They fly as a small swarm of their own, on a ring, under constriction.

They do not follow the swarm's own particles, so that the GA's search stays independent of the swarm's.
"""

from typing import NamedTuple

import numpy as np

from islands.algorithms import stream as random
from islands.algorithms.operators import linear
from islands.algorithms.state import numbers
from islands.compiling.jit import kernel

MOST = 4


class Guests(NamedTuple):
    places: np.ndarray
    velocities: np.ndarray
    positions: np.ndarray  # Their personal bests.
    costs: np.ndarray
    scalars: np.ndarray


def hosted_in(positions: np.ndarray, costs: np.ndarray) -> Guests:
    """Guests whose personal bests are the last rows of their hosts' arrays."""
    places = np.zeros_like(positions[-MOST:])
    return Guests(places, places.copy(), positions[-MOST:], costs[-MOST:], numbers(flying=0))


def welcome(guests: Guests, positions: np.ndarray) -> None:
    """Put elites at these positions, with no velocity."""
    guests.places[: len(positions)], guests.velocities[:], guests.scalars["flying"] = positions, 0.0, len(positions)


@kernel(allocates=False)
def fly(guests: Guests, kick: np.ndarray, stream: np.ndarray, candidates: np.ndarray) -> int:
    """Write their next places, and return how many. The best has no one to follow, and gets the hosts' step `kick`."""
    n, best = guests.scalars[0].flying, guests.positions
    for i in range(n):
        leader = i
        for other in ((i + n - 1) % n, (i + 1) % n):
            leader = other if guests.costs[other] < guests.costs[leader] else leader
        x, v = guests.places[i], guests.velocities[i]
        r1, r2 = random.uniform(stream), random.uniform(stream)  # One draw for all genes, so that no axis matters.
        for j in range(len(x)):
            v[j] = 0.7298 * (v[j] + 2.05 * (r1 * (best[i, j] - x[j]) + r2 * (best[leader, j] - x[j])))
            v[j] += r1 * kick[j] if leader == i else 0.0
            candidates[i, j] = x[j] + v[j]
    return n


@kernel(allocates=False)
def land(guests: Guests, candidates: np.ndarray, costs: np.ndarray) -> None:
    """Learn how they did. They fly on for as long as each step beats the best of them."""
    record = guests.costs[linear.lowest(guests.costs, len(costs))]
    guests.scalars[0].flying = 0
    for i in range(len(costs)):
        linear.copy(candidates[i], guests.places[i])
        if costs[i] < record:
            guests.scalars[0].flying = len(costs)
        if costs[i] < guests.costs[i]:
            linear.copy(candidates[i], guests.positions[i])
            guests.costs[i] = costs[i]
