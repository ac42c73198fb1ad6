"""Juang's hybrid of GA and PSO in one population (IEEE Transactions on Systems, Man, and Cybernetics B, 2004)."""

import functools
import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from islands.algorithms import stream as random
from islands.algorithms.operators.breeding import Breeder, Breeding
from islands.algorithms.operators.flight import Flight, Flying
from islands.algorithms.operators.neighbourhoods import neighbours_in
from islands.algorithms.operators.starts import spread
from islands.algorithms.operators.survival import remember
from islands.algorithms.recipe import Habitat
from islands.algorithms.rows import aligned, copy_row
from islands.algorithms.state import numbers
from islands.algorithms.textbook import Textbook, share_of
from islands.compiling.jit import kernel
from islands.errors import InputError, check_number
from islands.evaluation.ranking import rank


class Hybrid(NamedTuple):
    """A generation's rows are the enhanced elites, then the children, then any members that stay as they are."""

    candidates: np.ndarray  # Where the members are,
    latest: np.ndarray  # and their costs there.
    bests: np.ndarray  # Their personal bests, and in a last row the best ever seen.
    costs: np.ndarray
    elites: int
    first_child: int
    asked: int
    order: np.ndarray
    spare: np.ndarray
    flight: Flight
    breeder: Breeder
    stream: np.ndarray
    scalars: np.ndarray


@kernel(allocates=False)
def _arrange(rows: np.ndarray, order: np.ndarray, spare: np.ndarray) -> None:
    for i in range(len(order)):
        copy_row(spare, i, rows, order[i])
    for i in range(len(order)):
        copy_row(rows, i, spare, i)


@kernel(allocates=False)
def _arrange_costs(costs: np.ndarray, order: np.ndarray, spare: np.ndarray) -> None:
    for i in range(len(order)):
        spare[i, 0] = costs[order[i]]
    for i in range(len(order)):
        costs[i] = spare[i, 0]


@kernel(allocates=False)
def _line_up(hybrid: Hybrid) -> None:
    """Put the best ever aside, the elites first, and the worst in the children's rows."""
    n, order, bests, costs = len(hybrid.order), hybrid.order, hybrid.bests, hybrid.costs
    for i in range(n):
        if costs[i] < costs[n]:
            costs[n] = costs[i]
            copy_row(bests, n, bests, i)
    rank(hybrid.latest, order)
    for k in range(n - 1, hybrid.asked - 1, -1):
        stays = k - (hybrid.asked - hybrid.first_child)
        order[k], order[stays] = order[stays], order[k]
    for rows in (hybrid.candidates, hybrid.flight.velocities, bests):
        _arrange(rows, order, hybrid.spare)
    for values in (hybrid.latest, costs):
        _arrange_costs(values, order, hybrid.spare)


@functools.cache
def _asker(fly: Any, breed: Any) -> Any:
    def ask(hybrid: Hybrid) -> int:
        generation, x, elites, stream = hybrid.scalars[0].generation, hybrid.candidates, hybrid.elites, hybrid.stream
        if not generation:
            return len(x)
        _line_up(hybrid)
        fly(x[:elites], hybrid.bests, hybrid.costs, hybrid.flight, generation, stream)
        for i in range(elites):  # Children may take the rows of the lesser elites.
            copy_row(hybrid.spare, i, x, i)
        children = x[hybrid.first_child : hybrid.asked]
        breed(hybrid.spare, hybrid.latest[:elites], children, hybrid.breeder, generation, stream)
        return hybrid.asked

    return kernel(allocates=False)(ask)


@kernel(allocates=False)
def _tell(hybrid: Hybrid, costs: np.ndarray) -> None:
    for i in range(len(costs)):
        hybrid.latest[i] = costs[i]
        if i >= hybrid.first_child and hybrid.scalars[0].generation:  # A child is at rest, and is its own best.
            hybrid.costs[i] = math.inf
            for j in range(hybrid.candidates.shape[1]):
                hybrid.flight.velocities[i, j] = 0.0
    remember(hybrid.bests, hybrid.costs, hybrid.candidates, costs)
    hybrid.scalars[0].generation += 1


@dataclass(frozen=True, kw_only=True)
class HGAPSO(Flying, Breeding, Textbook):
    """Juang's HGAPSO: the elites take one step as a swarm, and the rest of the next generation is bred from them."""

    elite_share: float = 0.5
    """The share of the members that are elites."""
    bred_share: float = 0.5
    """The share of the next generation that is bred. The best enhanced elites, and then the next best, are the rest."""
    crossover: Any = "two_point"
    mutation: Any = "uniform"
    mutation_rate: float | None = 0.1

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_breeding()
        self.check_flight()
        if self.fully_informed:
            raise InputError("HGAPSO's elites follow the best ever seen: choose constriction, inertia or original")
        for name in ("elite_share", "bred_share"):
            check_number(name, getattr(self, name), 0, 1)

    def check(self, habitat: Habitat) -> None:
        super().check(habitat)
        self.cuts(habitat.dim)

    def compose(self) -> tuple[Any, Any]:
        return _asker(self.flier(), self.breeding_kernel()), _tell

    def start(self, habitat: Habitat) -> Hybrid:
        size, x = habitat.size, spread(self.initial, habitat)
        elites, bred = max(share_of(size, self.elite_share), 1), size - share_of(size, 1 - self.bred_share)
        first_child = min(elites, size - bred)
        return Hybrid(
            x,
            np.full(size, np.inf),
            aligned(np.vstack([x, x[0]])),
            np.full(size + 1, np.inf),
            elites,
            first_child,
            first_child + bred,
            np.arange(size),
            aligned(x),
            self.flight(habitat, x, neighbours_in("gbest", size, 0, include_self=True, only_best=True)),
            self.breeder(habitat, bred),
            random.start(habitat.seed),
            numbers(generation=0),
        )

    def members(self, state: Hybrid) -> tuple[np.ndarray, np.ndarray]:
        return state.bests[:-1], state.costs[:-1]

    def receive(self, state: Hybrid, slots: np.ndarray, positions: np.ndarray, costs: np.ndarray) -> None:
        """An arrival is as a child: at rest, and its own personal best."""
        super().receive(state, slots, positions, costs)
        state.candidates[slots], state.latest[slots], state.flight.velocities[slots] = positions, costs, 0
