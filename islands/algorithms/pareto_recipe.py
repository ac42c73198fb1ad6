"""What the recipes for several objectives share: the objectives' values, and migration along a front."""

from typing import Any

import numpy as np

from islands.algorithms.operators.dominance import fronts_of, standings_of
from islands.algorithms.recipe import Habitat, Individuals, Recipe
from islands.compiling.jit import kernel
from islands.errors import InputError
from islands.evaluation import pareto
from islands.evaluation.ranking import INFEASIBLE

SHORTLIST = 4  # Emigrants are drawn from this many times as many members, spread along the front.


class ParetoRecipe(Recipe):
    """The base of recipes that keep a front.

    The state has `values`, a row of objectives for each member, all to be minimised, and the `signs` that make
    them so. `observed` has room for those of a generation.
    """

    def default_size(self, dim: int) -> int:
        return 100

    def check(self, habitat: Habitat) -> None:
        if not habitat.goals:
            raise InputError(f"{type(self).__name__} is for several objectives: pass objectives=")
        super().check(habitat)

    def observe(self, state: Any, batch: Any, costs: np.ndarray, sign: float) -> np.ndarray:
        if batch.objectives.size:
            np.multiply(batch.objectives, state.signs, out=state.observed[: len(costs)])
        return costs

    def members(self, state: Any) -> tuple[np.ndarray, np.ndarray]:
        return state.positions, state.costs[: len(state.positions)]

    def traits(self, state: Any) -> np.ndarray:
        return state.values[: len(state.positions)]

    def emigrants(self, state: Any, count: int, seed: int) -> np.ndarray | None:
        values, costs = self.traits(state), self.members(state)[1]
        if not (costs < INFEASIBLE).any():
            return None
        front = np.flatnonzero(fronts_of(values, costs)[0] == 0)
        spread = front[pareto.representatives(pareto.normalised(values[front]), SHORTLIST * count)]
        return np.random.default_rng(seed).permutation(spread)[:count]

    def places(self, state: Any, arrivals: Individuals) -> np.ndarray:
        """All are ranked together, and the arrivals that would survive replace the members that would not."""
        held, costs = self.traits(state), self.members(state)[1]
        values, size = np.vstack([held, arrivals.traits[:, : held.shape[1]]]), len(costs)
        standings = standings_of(values, np.append(costs, arrivals.costs))
        standings[size:][(values[size:, None] == held).all(axis=2).any(axis=1)] = np.inf
        order, slots = standings.argsort(kind="stable"), np.full(len(values) - size, -1)
        slots[order[:size][order[:size] >= size] - size] = order[size:][order[size:] < size]
        return slots

    def welcome(self, state: Any, slots: np.ndarray, arrivals: Individuals) -> np.ndarray:
        taken = slots >= 0
        self.receive(state, slots[taken], arrivals.genes[taken], arrivals.costs[taken])
        state.values[slots[taken]] = arrivals.traits[taken, : len(state.signs)]
        return taken


def room_for(habitat: Habitat) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """`costs`, `values`, `observed` and `signs`. The first two hold the members and then a generation."""
    n, m = habitat.size, habitat.objectives
    values = np.zeros((2 * n, m))
    return np.full(2 * n, np.inf), values, values[n:], habitat.goals.signs.copy()


@kernel(allocates=False, inline=True)
def pooled(room: np.ndarray, costs: np.ndarray) -> int:
    """Put a generation's costs after the members', and return how many rows are then in use."""
    for i in range(len(costs)):
        room[len(room) // 2 + i] = costs[i]
    return len(room) // 2 + len(costs)
