"""The HGAPSO exchange: GA islands lend their elites to swarms, which send them back enhanced."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from islands.algorithms.recipe import Recipe
from islands.archipelago import travellers
from islands.archipelago.travellers import COST, ELITE, ENHANCED, KIND, SLOT, SOURCE, TARGET


class Envoy:
    """An island's side of the exchange. `guests` has the header of the elite in each slot, or NaN."""

    def __init__(self, recipe: Recipe, state: Any, number: int) -> None:
        self.recipe, self.state, self.number = recipe, state, number
        self.guests = np.empty((0, travellers.HEADER))

    def place(self, arrivals: np.ndarray) -> np.ndarray:
        """A slot, or -1, for each elite or enhanced arrival. It is called at the start of every epoch."""
        _, costs = self.recipe.members(self.state)
        slots = np.full(len(arrivals), -1)
        if self.recipe.role == "pso":
            worst = np.argsort(-costs, kind="stable")[: min(len(arrivals), len(costs) // 2)]
            slots[: len(worst)] = worst
            self.guests = np.full((len(costs), travellers.HEADER), np.nan)
            self.guests[worst] = arrivals[: len(worst), : travellers.HEADER]
        else:
            homes = np.minimum(arrivals[:, SLOT].astype(np.int64), len(costs) - 1)
            slots = np.where(arrivals[:, COST] < costs[homes], homes, -1)
        return slots

    def dispatch(self) -> np.ndarray:
        """Who leaves at the end of the epoch. It changes nothing, and may be called again."""
        positions, costs = self.recipe.members(self.state)
        if self.recipe.role == "ga":
            elites = np.argsort(costs, kind="stable")[: max(1, len(costs) // 4)]
            return travellers.embark(positions, costs, elites, self.number, ELITE)
        n = min(len(costs), len(self.guests))
        improved = np.flatnonzero(costs[:n] < self.guests[:n, COST])
        rows = travellers.embark(positions, costs, improved, self.number, ENHANCED)
        rows[:, TARGET], rows[:, SLOT] = self.guests[improved, SOURCE], self.guests[improved, SLOT]
        return rows


def address(rows: np.ndarray, roles: Sequence[str | None], epoch: int) -> np.ndarray:
    """The coordinator's side: give each elite a swarm. Partners rotate, so any numbers of each kind work."""
    swarms = np.flatnonzero([role == "pso" for role in roles])
    lender = np.cumsum([role == "ga" for role in roles]) - 1
    elites = rows[:, KIND] == ELITE
    rows[elites, TARGET] = swarms[(lender[rows[elites, SOURCE].astype(np.int64)] + epoch) % len(swarms)]
    return rows
