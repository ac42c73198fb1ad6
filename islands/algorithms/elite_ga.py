"""The GA of HGAPSO across islands. Its members are distinct enhanced elites, and swarms enhance its children."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from islands.algorithms import stream as random
from islands.algorithms.operators.elites import BRED, Elites, admit, admit_each, count_below
from islands.algorithms.recipe import Habitat, Individuals
from islands.algorithms.rows import clip
from islands.algorithms.sizing import SizedRecipe
from islands.algorithms.state import numbers
from islands.compiling.jit import kernel
from islands.evaluation.ranking import rank

RADIUS, TIE = 0.08, 0.01  # When two elites count as one: see `Elites`.
NARROWEST = 4  # Parents come from a top of random size, from this many to all.
NARROWING = 40  # Flights. Small tops grow likelier over the first four times this many.
MUTATED = 0.5  # The share of children with a gene or two drawn afresh.


class Population(NamedTuple):
    candidates: np.ndarray
    elites: Elites
    spreads: np.ndarray
    order: np.ndarray
    low: np.ndarray
    high: np.ndarray
    stream: np.ndarray
    scalars: np.ndarray


@kernel(allocates=False)
def _breed(ga: Population, order: np.ndarray, stream: np.ndarray, child: np.ndarray, spread: np.ndarray) -> float:
    """Write a child, and how far around it to search in each gene. Returns its better parent's cost.

    `order` ranks the elites, of which there must be two.
    """
    parents, costs, width = ga.elites.positions, ga.elites.costs, ga.elites.width
    share = math.pow(random.uniform(stream), min(0.5 + ga.scalars[0].flights / NARROWING, 4.5))
    top = min(count_below(costs, math.inf), NARROWEST + int(share * len(costs)))
    first, second = random.below(stream, top), random.below(stream, top - 1)
    second += second >= first
    better, worse = parents[order[min(first, second)]], parents[order[max(first, second)]]
    crossed, reach = 0.1 + 0.4 * random.uniform(stream), 0.3 + 0.6 * random.uniform(stream)
    for j in range(len(child)):
        child[j] = worse[j] if random.uniform(stream) < crossed else better[j]
        spread[j] = clip(reach * abs(better[j] - worse[j]), 0.02 * width[j], 0.3 * width[j])
    for _ in range(1 + random.below(stream, 2) if random.uniform(stream) < MUTATED else 0):
        j = random.below(stream, len(child))
        child[j], spread[j] = ga.low[j] + random.uniform(stream) * width[j], 0.2 * width[j]
    return costs[order[min(first, second)]]


@kernel
def _brood(ga: Population, count: int, seed: int) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    count = count if count_below(ga.elites.costs, math.inf) > 1 else 0
    stream, order = np.full(1, seed, dtype=np.uint64), np.empty_like(ga.order)
    children, spreads = np.empty((count, len(ga.low))), np.empty((count, len(ga.low)))
    costs, origins = np.empty(count), np.empty(count)
    rank(ga.elites.costs, order)
    for i in range(count):
        costs[i], origins[i] = _breed(ga, order, stream, children[i], spreads[i]), BRED
    return children, costs, spreads, origins


@kernel(allocates=False)
def _ask(ga: Population) -> int:
    if count_below(ga.elites.costs, math.inf) < 2:
        random.scatter(ga.stream, ga.low, ga.high, ga.candidates)
        return len(ga.candidates)
    rank(ga.elites.costs, ga.order)
    for child in ga.candidates:
        _breed(ga, ga.order, ga.stream, child, ga.spreads)
        share = random.uniform(ga.stream) ** 4  # Mostly near the child as it was bred.
        for j in range(len(child)):
            child[j] = clip(child[j] + share * ga.spreads[j] * random.normal(ga.stream), ga.low[j], ga.high[j])
    return len(ga.candidates)


@kernel(allocates=False)
def _tell(ga: Population, costs: np.ndarray) -> None:
    for i in range(len(costs)):
        admit(ga.elites, ga.candidates[i], costs[i])


@dataclass(frozen=True)
class EliteGA(SizedRecipe):
    """A GA of distinct elites. It sends children to `EnhancingPSO` islands, and takes back the results.

    With evaluations of its own, it scores children as they are bred.
    """

    role = "breeds"
    ask_kernel, tell_kernel = _ask, _tell

    def default_size(self, dim: int) -> int:
        return 30

    def start(self, habitat: Habitat) -> Population:
        size = max(habitat.size, 4)
        x = np.tile(habitat.low, (size, 1))
        elites = Elites(x.copy(), np.full(size, np.inf), habitat.high - habitat.low, RADIUS, TIE)
        order, stream = np.zeros(size, dtype=np.int64), random.start(habitat.seed)
        return Population(
            x, elites, np.zeros(habitat.dim), order, habitat.low, habitat.high, stream, numbers(flights=0)
        )

    def members(self, state: Population) -> tuple[np.ndarray, np.ndarray]:
        return state.elites.positions, state.elites.costs

    def welcome(self, state: Population, slots: np.ndarray, arrivals: Individuals) -> np.ndarray:
        return admit_each(state.elites, slots, arrivals.genes, arrivals.costs)

    def children(self, state: Population, count: int, seed: int) -> Individuals:
        return Individuals(*_brood(state, count, seed))

    def take_exchanged(self, state: Population, arrivals: Individuals) -> np.ndarray:
        state.scalars["flights"] += len(arrivals.costs)
        return self.welcome(state, np.zeros(len(arrivals.costs), dtype=np.int64), arrivals)
