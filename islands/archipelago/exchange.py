"""The HGAPSO exchange: GA islands lend their elites to swarms, which send them back enhanced."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from islands.algorithms.recipe import Recipe
from islands.archipelago import travellers
from islands.archipelago.travellers import COST, ELITE, ENHANCED, KIND, SLOT, SOURCE, TARGET

MOST_ELITES = 4
NO_SLOTS = np.empty(0, dtype=np.int64)


class Envoy:
    """An island's side of the exchange. `guests` has a row an elite that it hosts: its slot, its cost and its home."""

    def __init__(self, recipe: Recipe, state: Any, number: int) -> None:
        self.recipe, self.state, self.number = recipe, state, number
        self.guests = np.empty((0, 4))

    def place(self, arrivals: np.ndarray) -> np.ndarray:
        """A slot, or -1, for each elite or enhanced arrival. It is called at the start of every epoch."""
        if not len(arrivals):
            self.guests = self.guests[:0]
            return NO_SLOTS
        if self.recipe.role == "ga":
            costs = self.recipe.members(self.state)[1]
            homes = np.minimum(arrivals[:, SLOT].astype(np.int64), len(costs) - 1)  # The island may have shrunk.
            homes[arrivals[:, COST] >= costs[homes]] = -1
            return homes
        lodgings, slots = self.recipe.lodge(self.state, len(arrivals)), np.full(len(arrivals), -1)
        slots[: len(lodgings)] = lodgings
        self.guests = arrivals[: len(lodgings)].take((TARGET, COST, SOURCE, SLOT), axis=1)
        self.guests[:, 0] = lodgings
        return slots

    def dispatch(self) -> np.ndarray:
        """Who leaves at the end of the epoch. It changes nothing, and may be called again."""
        if self.recipe.role == "ga":
            positions, costs = self.recipe.members(self.state)
            elites = costs.argsort(kind="stable")[: min(MOST_ELITES, len(costs) // 2 or 1)]
            return travellers.embark(positions, costs, elites, self.number, ELITE)
        positions, costs = self.recipe.lodgers(self.state)
        if not len(self.guests):
            return travellers.nobody(positions.shape[1])
        lodgings = self.guests[:, 0].astype(np.int64)
        improved = costs[lodgings] < self.guests[:, 1]
        rows = travellers.embark(positions, costs, lodgings[improved], self.number, ENHANCED)
        rows[:, TARGET], rows[:, SLOT] = self.guests[improved, 2:].T
        return rows


def address(rows: np.ndarray, roles: Sequence[str | None], epoch: int) -> np.ndarray:
    """The coordinator's side: give each elite a swarm. Partners rotate, so any numbers of each kind work."""
    swarms = np.flatnonzero([role == "pso" for role in roles])
    lender = np.cumsum([role == "ga" for role in roles]) - 1
    elites = rows[:, KIND] == ELITE
    rows[elites, TARGET] = swarms[(lender[rows[elites, SOURCE].astype(np.int64)] + epoch) % len(swarms)]
    return rows
