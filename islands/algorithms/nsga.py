"""NSGA-II (Deb et al., 2002) and NSGA-III (Deb and Jain, 2014). They breed alike, and differ in who survives."""

import functools
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from islands.algorithms import stream as random
from islands.algorithms.operators.bounded import bounded_polynomial, bounded_sbx
from islands.algorithms.operators.choice import Operator, choose
from islands.algorithms.operators.crossover import CROSSOVERS, Mating, mating_for
from islands.algorithms.operators.directions import directions
from islands.algorithms.operators.dominance import dominates, standings_of
from islands.algorithms.operators.mutation import MUTATIONS, Mutating, at_rate
from islands.algorithms.operators.niching import niched
from islands.algorithms.operators.starts import spread
from islands.algorithms.pareto_recipe import ParetoRecipe, pooled, room_for
from islands.algorithms.recipe import Habitat
from islands.algorithms.rows import copy_row
from islands.algorithms.state import numbers
from islands.algorithms.textbook import Textbook
from islands.compiling.jit import kernel
from islands.errors import check_number
from islands.evaluation.ranking import INFEASIBLE, rank


class Population(NamedTuple):
    candidates: np.ndarray
    positions: np.ndarray
    costs: np.ndarray
    values: np.ndarray
    observed: np.ndarray
    signs: np.ndarray
    crowding: np.ndarray  # Each member's, the lower the better.
    directions: np.ndarray  # NSGA-III's. It also remembers the ideal point, and after it the extreme points.
    corners: np.ndarray
    mating: Mating
    mutating: Mutating
    stream: np.ndarray
    scalars: np.ndarray


@kernel(allocates=False)
def _shuffle(deck: np.ndarray, stream: np.ndarray) -> None:
    for place in range(len(deck)):
        other = random.below(stream, place + 1)
        deck[place] = deck[other]
        deck[other] = place


@functools.cache
def _asker(cross: Any, change: Any, by_dominance: bool) -> Any:
    mutate = at_rate(change)

    def ask(state: Population) -> int:
        children, values, costs, stream = state.candidates, state.values, state.costs, state.stream
        (n, dim), generation = children.shape, state.scalars[0].generation
        if generation == 0:
            return n
        deck, parents = np.empty(n, dtype=np.int64), np.empty(n, dtype=np.int64)
        for draw in range(2 * n):  # Each member enters two tournaments.
            if draw % n == 0:
                _shuffle(deck, stream)
            a, b = parents[draw >> 1], deck[draw % n]
            if draw & 1 and not by_dominance:
                b = a if INFEASIBLE <= costs[b] > costs[a] else b
            elif draw & 1 and not dominates(values, costs, b, a):
                b = a if dominates(values, costs, a, b) or state.crowding[a] < state.crowding[b] else b
            parents[draw >> 1] = b
        for i in range(n):
            copy_row(children, i, state.positions, parents[i])
        pairs = 0
        for _ in range(n // 2):
            pairs += random.uniform(stream) < state.scalars[0].crossover_rate
        cross(children[:pairs], children[pairs : 2 * pairs], state.mating, generation, stream)
        mutate(children, state.mutating, stream)
        for i in range(n):  # A copy of its parent would waste an evaluation.
            j = 0
            while j < dim and children[i, j] == state.positions[parents[i], j]:
                j += 1
            if j == dim:
                change(children[i], random.below(stream, dim), state.mutating, stream)
        return n

    return kernel(ask)


@kernel
def _survive(state: Population, standings: np.ndarray) -> None:
    """The children that stand among the best take the places of the members that do not."""
    n, slot = len(state.positions), 0
    order, stays = np.empty(n, dtype=np.int64), np.zeros(len(standings), dtype=np.int64)
    rank(standings, order)
    for survivor in order:
        stays[survivor] = 1
    for member in range(len(standings)):
        if member < n:
            state.crowding[member] = standings[member] % 1
        elif stays[member]:
            while stays[slot]:
                slot += 1
            copy_row(state.positions, slot, state.candidates, member - n)
            copy_row(state.values, slot, state.values, member)
            state.costs[slot], state.crowding[slot], stays[slot] = state.costs[member], standings[member] % 1, 1
    state.scalars[0].generation += 1


@kernel
def _tell_by_crowding(state: Population, costs: np.ndarray) -> None:
    end = pooled(state.costs, costs)
    _survive(state, standings_of(state.values[:end], state.costs[:end]))


@kernel
def _tell_by_niche(state: Population, costs: np.ndarray) -> None:
    end = pooled(state.costs, costs)
    _survive(state, niched(state.values[:end], state.costs[:end], state.directions, state.corners, state.stream))


_CROSSOVERS = {"bounded_sbx": Operator(bounded_sbx, "eta", 15.0)}
_CROSSOVERS |= {name: operator for name, operator in CROSSOVERS.items() if operator.kernel}
_MUTATIONS = {"bounded_polynomial": Operator(bounded_polynomial, "eta", 20.0)}
_MUTATIONS |= {name: operator for name, operator in MUTATIONS.items() if operator.kernel and name != "bit_flip"}


@dataclass(frozen=True, kw_only=True)
class NSGA2(ParetoRecipe, Textbook):
    """The best fronts survive, and of the last that fits, the least crowded."""

    crossover: Any = "bounded_sbx"
    crossover_rate: float = 0.9
    mutation: Any = "bounded_polynomial"
    mutation_rate: float | None = None
    """The share of genes that mutate. Left out, it is one a child."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self._operators()
        check_number("crossover_rate", self.crossover_rate, 0, 1)
        if self.mutation_rate is not None:
            check_number("mutation_rate", self.mutation_rate, 1e-12, 1)

    def compose(self) -> tuple[Any, Any]:
        (_, cross, _), (_, change, _) = self._operators()
        return _asker(cross, change, True), _tell_by_crowding

    def start(self, habitat: Habitat) -> Population:
        (name, _, eta), (_, _, strength) = self._operators()
        x, low, high, m = spread(self.initial, habitat), habitat.low, habitat.high, habitat.objectives
        return Population(
            x,
            x.copy(),
            *room_for(habitat),
            crowding=np.zeros(habitat.size),
            directions=self._directions(habitat),
            corners=np.full((m + 1, m), np.inf),
            mating=mating_for(name, eta, np.arange(habitat.dim + 1), low, high),
            mutating=Mutating(float(self.mutation_rate or min(1 / habitat.dim, 0.5)), strength, low, high),
            stream=random.start(habitat.seed),
            scalars=numbers(generation=0, crossover_rate=float(self.crossover_rate)),
        )

    def _directions(self, habitat: Habitat) -> np.ndarray:
        return np.empty((0, habitat.objectives))

    def _operators(self) -> tuple[tuple[str, Any, float], ...]:
        return choose("crossover", self.crossover, _CROSSOVERS), choose("mutation", self.mutation, _MUTATIONS)


@dataclass(frozen=True, kw_only=True)
class NSGA3(NSGA2):
    """The last front that fits is shared out among reference directions, one for each member."""

    crossover: Any = "bounded_sbx(eta=30)"
    crossover_rate: float = 1.0

    def compose(self) -> tuple[Any, Any]:
        (_, cross, _), (_, change, _) = self._operators()
        return _asker(cross, change, False), _tell_by_niche

    def _directions(self, habitat: Habitat) -> np.ndarray:
        points = directions(habitat.size, habitat.objectives)
        return points / np.sqrt((points**2).sum(axis=1, keepdims=True))
