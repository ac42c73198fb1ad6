"""The HGAPSO exchange, in which swarms enhance what GA islands send them.

A GA of elites sends children, each for a whole flight. Any other GA lends its best members for an epoch.
"""

from typing import Any

import numpy as np

from islands.algorithms.recipe import Recipe
from islands.archipelago import mail
from islands.archipelago.mail import COST, ELITE, ENHANCED, HEADER, KIND, ORIGIN, SLOT, SOURCE, TARGET
from islands.archipelago.plan import Plan
from islands.compiling.jit import kernel

MOST_ELITES = 4
BROOD = 6  # Children that a GA offers each epoch, for each swarm that it serves.
NO_SLOTS = np.empty(0, dtype=np.int64)


def side_of(number: int, recipe: Recipe, plan: Plan, state: Any) -> "Loans | Children | None":
    role = recipe.role
    if not plan.exchange or role not in plan.exchanging:
        return None
    return Loans(number, recipe, plan, state) if role in ("ga", "pso") else Children(number, recipe, plan, state)


class Children:
    """An island's part in the exchange of children. A GA sends them, and a swarm reports where they led as optima."""

    hosted = None

    def __init__(self, number: int, recipe: Recipe, plan: Plan, state: Any) -> None:
        self.number, self.recipe, self.state, self.traits = number, recipe, state, plan.traits
        self.dim = plan.space.dim
        self.count = BROOD * int(np.count_nonzero(plan.breeders == number))

    def depart(self, seed: int) -> np.ndarray:
        if not self.count:
            return mail.empty(self.dim + self.traits)
        genes, costs, traits, origins = self.recipe.children(self.state, self.count, ~seed % 2**62)
        rows = np.zeros((len(costs), HEADER + self.dim + self.traits))
        rows[:, SOURCE], rows[:, KIND], rows[:, COST], rows[:, ORIGIN] = self.number, ELITE, costs, origins
        rows[:, HEADER : HEADER + self.dim + traits.shape[1]] = np.concatenate([genes, traits], axis=1)
        return rows


class Loans:
    """An island's part in lending elites. `hosted` has a row a borrowed elite: slot, cost, home island, home slot."""

    def __init__(self, number: int, recipe: Recipe, plan: Plan, state: Any) -> None:
        self.number, self.recipe, self.state, self.traits = number, recipe, state, plan.traits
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

    def depart(self, seed: int) -> np.ndarray:
        """A GA's elites, or those that a swarm has improved. It changes nothing, and may be called again."""
        if self.recipe.role == "ga":
            positions, costs = self.recipe.members(self.state)
            elites = costs.argsort(kind="stable")[: min(MOST_ELITES, len(costs) // 2 or 1)]
            return mail.rows_for(positions, costs, elites, self.number, ELITE, self.traits)
        positions, costs = self.recipe.hosted_elites(self.state)
        if not len(self.hosted):
            return mail.empty(positions.shape[1] + self.traits)
        places = self.hosted[:, 0].astype(np.int64)
        improved = costs[places] < self.hosted[:, 1]
        rows = mail.rows_for(positions, costs, places[improved], self.number, ENHANCED, self.traits)
        rows[:, TARGET], rows[:, SLOT] = self.hosted[improved, 2:].T
        return rows


def address(rows: np.ndarray, plan: Plan, epoch: int) -> np.ndarray:
    """The coordinator's side: the rows that go on to an island, with their targets."""
    sources = rows[:, SOURCE].astype(np.int64)
    rows = rows.copy()
    rows[rows[:, KIND] != ENHANCED, TARGET] = -1
    if "ga" in plan.exchanging:  # Partners rotate, so any numbers of each kind work.
        lends, swarms = plan.roles == "ga", np.flatnonzero(plan.roles == "pso")
        elites = (rows[:, KIND] == ELITE) & lends[sources]
        rows[elites, TARGET] = swarms[(lends.cumsum()[sources[elites]] - 1 + epoch) % len(swarms)]
    if "breeds" in plan.exchanging:
        _pair(rows, plan.breeders)
    return rows[rows[:, TARGET] >= 0]


@kernel
def _pair(rows: np.ndarray, breeders: np.ndarray) -> None:
    """A swarm's results go to its GA, and it gets one more child than it has finished with."""
    first = mail.starts(rows, SOURCE, len(breeders))
    unsent = first.copy()
    for swarm, ga in enumerate(breeders):
        if ga >= 0:
            for row in range(first[swarm], first[swarm + 1]):
                rows[row, KIND], rows[row, TARGET] = ENHANCED, ga
            for _ in range(min(first[swarm + 1] - first[swarm] + 1, BROOD, first[ga + 1] - unsent[ga])):
                rows[unsent[ga], TARGET] = swarm
                unsent[ga] += 1
