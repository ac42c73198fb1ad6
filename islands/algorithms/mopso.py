"""A swarm for several objectives. Personal bests are ranked as in NSGA-II, and particles follow them along a graph."""

import functools
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from islands.algorithms import stream as random
from islands.algorithms.operators.dominance import standings_of
from islands.algorithms.operators.flight import Flight
from islands.algorithms.operators.mutation import Mutating, at_rate, polynomial
from islands.algorithms.pareto_recipe import ParetoRecipe, pooled, room_for
from islands.algorithms.pso import PSO
from islands.algorithms.recipe import Habitat
from islands.algorithms.rows import copy_row
from islands.compiling.jit import kernel
from islands.errors import check_number

_mutate = at_rate(polynomial)


class Swarm(NamedTuple):
    candidates: np.ndarray
    positions: np.ndarray
    costs: np.ndarray
    values: np.ndarray
    observed: np.ndarray
    signs: np.ndarray
    flight: Flight
    mutating: Mutating
    turbulence: float
    stream: np.ndarray
    scalars: np.ndarray


@functools.cache
def _asker(fly: Any) -> Any:
    def ask(swarm: Swarm) -> int:
        n, generation = len(swarm.positions), swarm.scalars[0].generation
        if generation:
            standings = standings_of(swarm.values[:n], swarm.costs[:n])
            fly(swarm.candidates, swarm.positions, standings, swarm.flight, generation, swarm.stream)
            for i in range(n):
                if random.uniform(swarm.stream) < swarm.turbulence:
                    _mutate(swarm.candidates[i : i + 1], swarm.mutating, swarm.stream)
        return n

    return kernel(ask)


@kernel
def _tell(swarm: Swarm, costs: np.ndarray) -> None:
    n, end = len(swarm.positions), pooled(swarm.costs, costs)
    standings = standings_of(swarm.values[:end], swarm.costs[:end])
    for i in range(len(costs)):
        if standings[n + i] <= standings[i]:
            copy_row(swarm.positions, i, swarm.candidates, i)
            copy_row(swarm.values, i, swarm.values, n + i)
            swarm.costs[i] = costs[i]
    swarm.scalars[0].generation += 1


@dataclass(frozen=True)
class MOPSO(ParetoRecipe, PSO):
    """It takes all of PSO's options. A particle's leader is its neighbour on the best front that is least crowded."""

    turbulence: float = 1 / 6
    """The share of particles that polynomial mutation disturbs, as in SMPSO (Nebro et al., 2009)."""

    role = ""  # It hosts no GA's elites.

    def __post_init__(self) -> None:
        super().__post_init__()
        check_number("turbulence", self.turbulence, 0, 1)

    def default_size(self, dim: int) -> int:
        return PSO.default_size(self, dim)

    def compose(self) -> tuple[Any, Any]:
        return _asker(self.flier()), _tell

    def start(self, habitat: Habitat) -> Any:
        x, bests, _, flight, stream, scalars = PSO.start(self, habitat)
        mutating = Mutating(min(1 / habitat.dim, 0.5), 20.0, habitat.low, habitat.high)
        return Swarm(x, bests, *room_for(habitat), flight, mutating, float(self.turbulence), stream, scalars)
