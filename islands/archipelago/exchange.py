"""The HGAPSO exchange: GA islands lend their elites to swarms, which send them back enhanced."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from islands.algorithms.recipe import Recipe
from islands.archipelago import mail
from islands.archipelago.mail import COST, ELITE, ENHANCED, KIND, SLOT, SOURCE, TARGET

MOST_ELITES = 4
NO_SLOTS = np.empty(0, dtype=np.int64)


class Exchange:
    """An island's side of the exchange. `hosted` has a row an elite that it hosts: its slot, its cost and its home."""

    def __init__(self, recipe: Recipe, state: Any, number: int) -> None:
        self.recipe, self.state, self.number = recipe, state, number
        self.hosted = np.empty((0, 4))

    def place(self, arrivals: np.ndarray) -> np.ndarray:
        """A slot, or -1, for each elite or enhanced arrival. It is called at the start of every epoch."""
        if not len(arrivals):
            self.hosted = self.hosted[:0]
            return NO_SLOTS
        if self.recipe.role == "ga":
            costs = self.recipe.members(self.state)[1]
            homes = np.minimum(arrivals[:, SLOT].astype(np.int64), len(costs) - 1)  # The island may have shrunk.
            homes[arrivals[:, COST] >= costs[homes]] = -1
            return homes
        places, slots = self.recipe.elite_slots(self.state, len(arrivals)), np.full(len(arrivals), -1)
        slots[: len(places)] = places
        self.hosted = arrivals[: len(places)].take((TARGET, COST, SOURCE, SLOT), axis=1)
        self.hosted[:, 0] = places
        return slots

    def depart(self) -> np.ndarray:
        """Who leaves at the end of the epoch. It changes nothing, and may be called again."""
        if self.recipe.role == "ga":
            positions, costs = self.recipe.members(self.state)
            elites = costs.argsort(kind="stable")[: min(MOST_ELITES, len(costs) // 2 or 1)]
            return mail.rows_for(positions, costs, elites, self.number, ELITE)
        positions, costs = self.recipe.hosted_elites(self.state)
        if not len(self.hosted):
            return mail.empty(positions.shape[1])
        places = self.hosted[:, 0].astype(np.int64)
        improved = costs[places] < self.hosted[:, 1]
        rows = mail.rows_for(positions, costs, places[improved], self.number, ENHANCED)
        rows[:, TARGET], rows[:, SLOT] = self.hosted[improved, 2:].T
        return rows


def address(rows: np.ndarray, roles: Sequence[str | None], epoch: int) -> np.ndarray:
    """The coordinator's side: give each elite a swarm. Partners rotate, so any numbers of each kind work."""
    swarms = np.flatnonzero([role == "pso" for role in roles])
    lender = np.cumsum([role == "ga" for role in roles]) - 1
    elites = rows[:, KIND] == ELITE
    rows[elites, TARGET] = swarms[(lender[rows[elites, SOURCE].astype(np.int64)] + epoch) % len(swarms)]
    return rows
