"""MOEA/D with differential evolution (Li and Zhang, 2009), a generation at a time."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from islands.algorithms import stream as random
from islands.algorithms.operators.directions import directions
from islands.algorithms.operators.mutation import Mutating, at_rate, polynomial
from islands.algorithms.operators.starts import spread
from islands.algorithms.pareto_recipe import ParetoRecipe, pooled, room_for
from islands.algorithms.recipe import Habitat, Individuals
from islands.algorithms.rows import clip, copy_row
from islands.algorithms.state import numbers
from islands.algorithms.textbook import Textbook
from islands.compiling.jit import kernel
from islands.errors import check_count, check_number
from islands.evaluation.ranking import INFEASIBLE

LEAST_WEIGHT = 1e-4
_mutate = at_rate(polynomial)


class Subproblems(NamedTuple):
    candidates: np.ndarray
    positions: np.ndarray
    costs: np.ndarray
    values: np.ndarray
    observed: np.ndarray
    signs: np.ndarray
    weights: np.ndarray
    neighbours: np.ndarray
    is_local: np.ndarray  # Whether each child was bred among its neighbours, and so may replace only them.
    ideal: np.ndarray
    spans: np.ndarray
    mutating: Mutating
    stream: np.ndarray
    scalars: np.ndarray


@kernel(allocates=False)
def _ask(state: Subproblems) -> int:
    (n, dim), x, how, stream = state.candidates.shape, state.positions, state.scalars[0], state.stream
    if how.generation:
        for i in range(n):
            local = state.is_local[i] = random.uniform(stream) < how.locality
            pool = state.neighbours.shape[1] if local else n
            a = random.below(stream, pool)
            b = (a + 1 + random.below(stream, pool - 1)) % pool
            a, b = (state.neighbours[i, a], state.neighbours[i, b]) if local else (a, b)
            for j in range(dim):
                step = how.scale * (x[a, j] - x[b, j]) * (random.uniform(stream) < how.crossover_rate)
                state.candidates[i, j] = clip(x[i, j] + step, state.mutating.low[j], state.mutating.high[j])
        _mutate(state.candidates, state.mutating, stream)
    return n


@kernel(allocates=False)
def _tchebycheff(state: Subproblems, values: np.ndarray, cost: float, subproblem: int) -> float:
    if cost >= INFEASIBLE:
        return cost
    worst = -math.inf
    for k in range(len(values)):
        worst = max(worst, state.weights[subproblem, k] * (values[k] - state.ideal[k]) / state.spans[k])
    return min(worst, INFEASIBLE / 2)


@kernel(allocates=False)
def _gain(state: Subproblems, values: np.ndarray, cost: float, subproblem: int) -> float:
    held = _tchebycheff(state, state.values[subproblem], state.costs[subproblem], subproblem)
    return held - _tchebycheff(state, values, cost, subproblem)


@kernel(allocates=False)
def _tell(state: Subproblems, costs: np.ndarray) -> None:
    """Each objective is divided by its range in the population, so that units do not matter."""
    n, how, values = len(state.positions), state.scalars[0], state.values
    end = pooled(state.costs, costs)
    for k in range(len(state.ideal)):
        worst = -math.inf
        for i in range(end):
            if state.costs[i] < INFEASIBLE:
                state.ideal[k] = min(state.ideal[k], values[i, k])
                worst = max(worst, values[i, k]) if i < n else worst
        state.spans[k] = worst - state.ideal[k] if worst > state.ideal[k] else state.spans[k]
    first = random.below(state.stream, n)
    for turn in range(len(costs)):
        i = (first + turn) % len(costs)
        pool = 1 if how.generation == 0 else state.neighbours.shape[1] if state.is_local[i] else n
        start, replaced = random.below(state.stream, pool), 0
        for step in range(pool):
            slot = state.neighbours[i, (start + step) % pool] if state.is_local[i] else (start + step) % pool
            if replaced < how.replacements and _gain(state, values[n + i], costs[i], slot) > 0:
                copy_row(state.positions, slot, state.candidates, i)
                copy_row(values, slot, values, n + i)
                state.costs[slot], replaced = costs[i], replaced + 1
    how.generation += 1


@kernel
def _places(state: Subproblems, values: np.ndarray, costs: np.ndarray) -> np.ndarray:
    slots, is_taken = np.full(len(costs), -1), np.zeros(len(state.positions), dtype=np.int64)
    for i in range(len(costs)):
        most = 0.0
        for slot in range(len(is_taken)):
            gain = _gain(state, values[i], costs[i], slot)
            if gain > most and not is_taken[slot]:
                slots[i], most = slot, gain
        if most > 0:
            is_taken[slots[i]] = 1
    return slots


@dataclass(frozen=True, kw_only=True)
class MOEAD(ParetoRecipe, Textbook):
    """Each member minimises its own Tchebycheff function, and breeds with those whose weights are nearest."""

    neighbours: int = 20
    locality: float = 0.9
    """The chance that a child's parents are neighbours."""
    replacements: int = 2
    """The most members that one child replaces."""
    scale: float = 0.5
    """Differential evolution's F."""
    crossover_rate: float = 1.0

    ask_kernel, tell_kernel = _ask, _tell

    def __post_init__(self) -> None:
        super().__post_init__()
        for name, least in (("neighbours", 2), ("replacements", 1)):
            object.__setattr__(self, name, check_count(name, getattr(self, name), least))
        for name, most in (("locality", 1), ("scale", 2), ("crossover_rate", 1)):
            check_number(name, getattr(self, name), 0, most)

    def start(self, habitat: Habitat) -> Subproblems:
        x, n, m = spread(self.initial, habitat), habitat.size, habitat.objectives
        weights = np.maximum(directions(n, m), LEAST_WEIGHT)
        nearest = [
            ((weights - own) ** 2).sum(axis=1).argsort(kind="stable")[: self.neighbours].copy() for own in weights
        ]
        rates = {name: float(getattr(self, name)) for name in ("locality", "scale", "crossover_rate")}
        return Subproblems(
            x,
            x.copy(),
            *room_for(habitat),
            weights=weights,
            neighbours=np.array(nearest),
            is_local=np.ones(n, dtype=bool),
            ideal=np.full(m, np.inf),
            spans=np.ones(m),
            mutating=Mutating(min(1 / habitat.dim, 0.5), 20.0, habitat.low, habitat.high),
            stream=random.start(habitat.seed),
            scalars=numbers(generation=0, replacements=self.replacements, **rates),
        )

    def places(self, state: Subproblems, arrivals: Individuals) -> np.ndarray:
        """An arrival goes to the subproblem that it improves most."""
        return _places(state, arrivals.traits[:, : len(state.signs)].copy(), arrivals.costs)
