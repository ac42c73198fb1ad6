"""Particle swarm optimisation, in its textbook forms."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from islands.algorithms import stream as random
from islands.algorithms.operators.flight import Flight, Flying
from islands.algorithms.operators.neighbourhoods import Neighbours, graph_of, neighbours_in, plain_graph
from islands.algorithms.operators.starts import spread
from islands.algorithms.operators.survival import remember
from islands.algorithms.recipe import Habitat
from islands.algorithms.rows import aligned
from islands.algorithms.state import numbers
from islands.algorithms.textbook import Textbook
from islands.compiling.jit import kernel
from islands.errors import check_switch


class Swarm(NamedTuple):
    candidates: np.ndarray  # Where the particles are.
    positions: np.ndarray  # Their personal bests.
    costs: np.ndarray
    flight: Flight
    stream: np.ndarray
    scalars: np.ndarray


@functools.cache
def _asker(fly: Any) -> Any:
    def ask(swarm: Swarm) -> int:
        generation = swarm.scalars[0].generation
        if generation:
            fly(swarm.candidates, swarm.positions, swarm.costs, swarm.flight, generation, swarm.stream)
        return len(swarm.costs)

    return kernel(allocates=False)(ask)


@kernel(allocates=False)
def _tell(swarm: Swarm, costs: np.ndarray) -> None:
    remember(swarm.positions, swarm.costs, swarm.candidates, costs)
    swarm.scalars[0].generation += 1


@dataclass(frozen=True)
class PSO(Flying, Textbook):
    """A swarm. With no arguments: constriction, on a ring."""

    neighbourhood: Any = "ring"
    """Whom each particle hears: "gbest", a topology's name with any options, or a graph in any form."""
    include_self: bool = True
    """Whether a particle is among its own neighbours."""

    role = "pso"

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_flight()
        check_switch("include_self", self.include_self)
        given = self.neighbourhood.tolist() if isinstance(self.neighbourhood, np.ndarray) else self.neighbourhood
        graph = plain_graph(given)
        object.__setattr__(self, "neighbourhood", given if isinstance(given, str | Mapping) else graph)

    def default_size(self, dim: int) -> int:
        graph = plain_graph(self.neighbourhood)
        return super().default_size(dim) if isinstance(graph, dict) else graph_of(graph, None).n

    def check(self, habitat: Habitat) -> None:
        super().check(habitat)
        self._neighbours(habitat)

    def compose(self) -> tuple[Any, Any]:
        return _asker(self.flier()), _tell

    def start(self, habitat: Habitat) -> Swarm:
        x = spread(self.initial, habitat)
        flight, costs = self.flight(habitat, x, self._neighbours(habitat)), np.full(habitat.size, np.inf)
        return Swarm(x, aligned(x), costs, flight, random.start(habitat.seed), numbers(generation=0))

    def gene_arrays(self, state: Swarm) -> tuple[np.ndarray, ...]:
        """An arrival is its own personal best, and keeps the velocity of the particle that it replaces."""
        return state.positions, state.candidates

    def _neighbours(self, habitat: Habitat) -> Neighbours:
        only_best = not self.fully_informed
        return neighbours_in(self.neighbourhood, habitat.size, habitat.seed, bool(self.include_self), only_best)
