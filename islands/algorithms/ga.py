"""The genetic algorithm, in its textbook forms."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from islands.algorithms import stream as random
from islands.algorithms.recipe import Habitat, KernelRecipe
from islands.algorithms.state import numbers
from islands.jit import kernel


class Population(NamedTuple):
    candidates: np.ndarray
    positions: np.ndarray
    costs: np.ndarray
    low: np.ndarray
    high: np.ndarray
    stream: np.ndarray
    now: np.ndarray


@kernel(allocates=False)
def _tournament(costs: np.ndarray, stream: np.ndarray) -> int:
    a, b = random.below(stream, len(costs)), random.below(stream, len(costs))
    return a if costs[a] <= costs[b] else b


@kernel(allocates=False)
def _ask(ga: Population) -> int:
    n, dim = ga.candidates.shape
    for i in range(n if ga.now[0].generation else 0):
        a, b = _tournament(ga.costs, ga.stream), _tournament(ga.costs, ga.stream)
        for j in range(dim):
            gene = ga.positions[a, j] + (2 * random.uniform(ga.stream) - 0.5) * (
                ga.positions[b, j] - ga.positions[a, j]
            )
            if random.uniform(ga.stream) * dim < 1:
                gene += 0.1 * (ga.high[j] - ga.low[j]) * random.normal(ga.stream)
            ga.candidates[i, j] = min(max(gene, ga.low[j]), ga.high[j])
    return n


@kernel
def _tell(ga: Population, costs: np.ndarray) -> None:
    elite = np.argmin(ga.costs)
    for i in range(len(costs)):
        if i != elite or costs[i] <= ga.costs[i]:
            ga.costs[i] = costs[i]
            for j in range(len(ga.low)):
                ga.positions[i, j] = ga.candidates[i, j]
    ga.now[0].generation += 1


@dataclass(frozen=True)
class GA(KernelRecipe):
    """A generational GA. With no arguments: real-coded, with tournaments, blend crossover and Gaussian mutation."""

    population: int | None = None

    role = "ga"
    ask_kernel, tell_kernel = _ask, _tell

    def start(self, habitat: Habitat) -> Population:
        stream, x = random.start(habitat.seed), np.empty((habitat.size, habitat.dim))
        random.scatter(stream, habitat.low, habitat.high, x)
        costs = np.full(habitat.size, np.inf)
        return Population(x, x.copy(), costs, habitat.low, habitat.high, stream, numbers(generation=0))
