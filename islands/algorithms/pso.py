"""Particle swarm optimisation, in its textbook forms."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

import topologies
from islands.algorithms import stream as random
from islands.algorithms.recipe import Habitat, KernelRecipe
from islands.algorithms.state import numbers
from islands.jit import kernel


class Swarm(NamedTuple):
    candidates: np.ndarray  # Where the particles are.
    velocities: np.ndarray
    positions: np.ndarray  # Their personal bests.
    costs: np.ndarray
    starts: np.ndarray
    feeders: np.ndarray
    low: np.ndarray
    high: np.ndarray
    stream: np.ndarray
    now: np.ndarray


@kernel(allocates=False)
def _ask(swarm: Swarm) -> int:
    x, v, best = swarm.candidates, swarm.velocities, swarm.positions
    n, dim = x.shape
    if swarm.now[0].generation == 0:
        return n
    for i in range(n):
        leader = i
        for link in range(swarm.starts[i], swarm.starts[i + 1]):
            if swarm.costs[swarm.feeders[link]] < swarm.costs[leader]:
                leader = swarm.feeders[link]
        base = random.reserve(swarm.stream, dim)
        for j in range(dim):
            r1, r2 = random.halves(random.word_at(base, j))
            speed = 0.7298 * (v[i, j] + 2.05 * (r1 * (best[i, j] - x[i, j]) + r2 * (best[leader, j] - x[i, j])))
            free = x[i, j] + speed
            x[i, j] = min(max(free, swarm.low[j]), swarm.high[j])
            v[i, j] = speed if x[i, j] == free else 0.0
    return n


@kernel(allocates=False)
def _tell(swarm: Swarm, costs: np.ndarray) -> None:
    for i in range(len(costs)):
        if costs[i] <= swarm.costs[i]:
            swarm.costs[i] = costs[i]
            for j in range(len(swarm.low)):
                swarm.positions[i, j] = swarm.candidates[i, j]
    swarm.now[0].generation += 1


@dataclass(frozen=True)
class PSO(KernelRecipe):
    """A swarm. With no arguments: constriction, on a ring."""

    neighbourhood: Any = "ring"
    population: int | None = None

    role = "pso"
    ask_kernel, tell_kernel = _ask, _tell

    def start(self, habitat: Habitat) -> Swarm:
        stream, x = random.start(habitat.seed), np.empty((habitat.size, habitat.dim))
        random.scatter(stream, habitat.low, habitat.high, x)
        graph: Any = topologies.resolve(self.neighbourhood, habitat.size, habitat.seed)
        costs = np.full(habitat.size, np.inf)
        (starts, feeders), now = graph.feeders(), numbers(generation=0)
        return Swarm(x, np.zeros_like(x), x.copy(), costs, starts, feeders, habitat.low, habitat.high, stream, now)

    def receive(self, state: Swarm, slots: np.ndarray, positions: np.ndarray, costs: np.ndarray) -> None:
        """An arrival is its own personal best, and keeps the velocity of the particle that it replaces."""
        super().receive(state, slots, positions, costs)
        state.candidates[slots] = positions
