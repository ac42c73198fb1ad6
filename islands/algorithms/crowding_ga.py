"""The GA of HGAPSO for bits, categories and orders. To keep variety, a child competes with a member like it."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from islands.algorithms import stream as random
from islands.algorithms.operators import bandit, linear, memo, mixed
from islands.algorithms.operators.elites import BRED, UNBRED
from islands.algorithms.operators.starts import spread
from islands.algorithms.recipe import Habitat, Individuals
from islands.algorithms.sizing import SizedRecipe
from islands.algorithms.state import numbers
from islands.compiling.jit import kernel
from islands.space.space import Genome
from islands.space.variables import BIT, CATEGORY

LINKAGE, MUTATION = mixed.WAYS, mixed.WAYS + 1  # Ways to breed, after the crossovers for any kind.
RIVALS = 3  # Members drawn at random, besides its parents, of which a child meets the nearest.
MOST_REPEATS = 20


class Population(NamedTuple):
    candidates: np.ndarray
    positions: np.ndarray
    costs: np.ndarray
    births: np.ndarray  # Each child's way and parents.
    genome: Genome
    ways: np.ndarray
    known: memo.Memo
    scratch: np.ndarray
    stream: np.ndarray
    scalars: np.ndarray


@kernel(allocates=False)
def cross_linked(
    genome: Genome,
    members: np.ndarray,
    first: int,
    second: int,
    child: np.ndarray,
    ties: np.ndarray,
    stream: np.ndarray,
) -> None:
    """Give a copy of `first` one of `second`'s bits or categories, and those that go with it most among the members."""
    own, other, seed, differing = members[first], members[second], 0, 0
    for j in range(len(child)):
        ties[j] = 0 if own[j] != other[j] and BIT <= genome.kinds[j] <= CATEGORY else -1
        differing += ties[j] + 1
        seed = j if ties[j] == 0 and random.below(stream, differing) == 0 else seed
    for member in members:
        for j in range(len(child)):
            ties[j] += (ties[j] >= 0) & ((member[j] == other[j]) == (member[seed] == other[seed]))
    for _ in range(min(1 + mixed.heavy_tailed(differing // 2 + 1, stream), differing)):
        for j in range(len(child)):
            seed = j if ties[j] > ties[seed] else seed
        child[seed], ties[seed] = other[seed], -1


@kernel(allocates=False, inline=True)
def _tournament(costs: np.ndarray, entrants: int, stream: np.ndarray) -> int:
    winner = random.below(stream, len(costs))
    for _ in range(entrants - 1):
        rival = random.below(stream, len(costs))
        winner = rival if costs[rival] < costs[winner] else winner
    return winner


@kernel(allocates=False)
def _ask(ga: Population) -> int:
    if ga.scalars[0].generation == 0:
        return len(ga.candidates)
    for i in range(len(ga.candidates)):
        child, way = ga.candidates[i], bandit.pull(ga.ways, ga.stream)
        first, second = _tournament(ga.costs, 2, ga.stream), _tournament(ga.costs, 2, ga.stream)
        linear.copy(ga.positions[first], child)
        if way == LINKAGE:
            cross_linked(ga.genome, ga.positions, first, second, child, ga.scratch[0], ga.stream)
        elif way != MUTATION:
            mixed.cross(ga.genome, ga.positions[first], ga.positions[second], child, way, ga.scratch, ga.stream)
        for repeats in range(MOST_REPEATS):
            if repeats or way == MUTATION:
                mixed.mutate(ga.genome, child, ga.scratch, ga.stream)
            key = memo.key_of(child)
            if math.isnan(memo.recall(ga.known, key)):
                memo.note(ga.known, key, math.inf)
                break
        ga.births[i, 0], ga.births[i, 1], ga.births[i, 2] = way, first, second
    return len(ga.candidates)


@kernel(allocates=False)
def _tell(ga: Population, costs: np.ndarray) -> None:
    for i in range(len(costs)):
        child, slot, nearest = ga.candidates[i], i, math.inf
        mixed.snap(ga.genome, child, ga.scratch)
        memo.note(ga.known, memo.key_of(child), costs[i])
        if ga.scalars[0].generation:
            for k in range(2 + RIVALS):
                rival = ga.births[i, 1 + k] if k < 2 else random.below(ga.stream, len(ga.costs))
                gap = mixed.difference(ga.genome, child, ga.positions[rival], ga.scratch)
                if gap < nearest:
                    slot, nearest = rival, gap
            bandit.reward(ga.ways, ga.births[i, 0], 1.0 * (costs[i] < ga.costs[slot]))
        if costs[i] <= ga.costs[slot]:
            linear.copy(child, ga.positions[slot])
            ga.costs[slot] = costs[i]
    bandit.review(ga.ways, 0.9)
    ga.scalars[0].generation += 1


@kernel
def _admit(ga: Population, slots: np.ndarray, points: np.ndarray, costs: np.ndarray) -> np.ndarray:
    """Each arrival that has a slot competes with a member that is like it, or else with the worst."""
    taken = np.zeros(len(costs), dtype=np.bool_)
    for i in range(len(costs)):
        point, slot, nearest = points[i].copy(), linear.highest(ga.costs, len(ga.costs)), mixed.ALIKE * points.shape[1]
        mixed.snap(ga.genome, point, ga.scratch)
        for member in range(len(ga.costs)):
            gap = mixed.difference(ga.genome, point, ga.positions[member], ga.scratch)
            if gap < nearest:
                slot, nearest = member, gap
        if slots[i] >= 0 and costs[i] < ga.costs[slot]:
            linear.copy(point, ga.positions[slot])
            ga.costs[slot], taken[i] = costs[i], True
    return taken


@dataclass(frozen=True)
class CrowdingGA(SizedRecipe):
    """A crowding GA that adapts its choice of crossover. `Annealing` islands improve its children and return them."""

    role = "breeds"
    ask_kernel, tell_kernel = _ask, _tell

    def default_size(self, dim: int) -> int:
        return 24

    def start(self, habitat: Habitat) -> Population:
        space, size = habitat.space, habitat.size
        x = space.canonical(spread("latin_hypercube", habitat))
        usable = np.array([True, True, not space.unordered.all(), space.unordered.any(), True])
        return Population(
            candidates=x,
            positions=x.copy(),
            costs=np.full(size, np.inf),
            births=np.zeros((size, 3), dtype=np.int64),
            genome=space.genome,
            ways=bandit.bandit_for(usable),
            known=memo.empty_memo(habitat.space),
            scratch=mixed.scratch_for(habitat.dim),
            stream=random.start(habitat.seed),
            scalars=numbers(generation=0, enhanced=0),
        )

    def welcome(self, state: Population, slots: np.ndarray, arrivals: Individuals) -> np.ndarray:
        return _admit(state, slots, np.ascontiguousarray(arrivals.genes), np.ascontiguousarray(arrivals.costs))

    def children(self, state: Population, count: int, seed: int) -> Individuals:
        """Crosses of its best few. Until two have come back enhanced, there is too little to cross: they are random."""
        generator, spreads = (
            np.random.default_rng(seed),
            np.tile(0.1 * (state.genome.high - state.genome.low), (count, 1)),
        )
        if state.scalars["enhanced"][0] < 2:
            genes = generator.uniform(state.genome.low, state.genome.high, spreads.shape)
            return Individuals(genes, np.full(count, np.inf), spreads, np.full(count, float(UNBRED)))
        best = state.costs.argsort(kind="stable")[: 2 + len(state.costs) // 6]
        first, second = generator.permuted(np.tile(np.resize(best, len(best) + 1), (count, 1)), axis=1).T[:2]
        genes = mixed.offspring(state.genome, state.positions[first], state.positions[second], 1.0, random.start(seed))
        return Individuals(genes, state.costs[[first, second]].min(axis=0), spreads, np.full(count, float(BRED)))

    def take_exchanged(self, state: Population, arrivals: Individuals) -> np.ndarray:
        state.scalars["enhanced"] += len(arrivals.costs)
        return self.welcome(state, np.zeros(len(arrivals.costs), dtype=np.int64), arrivals)
