"""An island's side of migration: arrivals take members' places, and copies of members leave."""

from typing import Any

import numpy as np

from islands.algorithms.recipe import Recipe
from islands.algorithms.sizing import SizedRecipe
from islands.algorithms.stream import derive
from islands.archipelago import mail
from islands.archipelago.exchange import Loans, side_of
from islands.archipelago.mail import ACCEPTED, COST, EPOCH, HEADER, KIND, MIGRANT, NOBODY
from islands.archipelago.migration import REPLACEMENTS, SELECTIONS, Migration, choose, place
from islands.archipelago.plan import Plan
from islands.archipelago.statistics import HELD, summarise
from islands.compiling.jit import kernel
from islands.errors import InputError

Accepted = tuple[np.ndarray, np.ndarray, np.ndarray]


class Migrants:
    """Applies the migration policy to one island. With the built-in policy, each direction is one kernel call."""

    def __init__(self, number: int, recipe: Recipe, plan: Plan, state: Any) -> None:
        self.number, self.recipe, self.state, self.policy = number, recipe, state, plan.migration
        self.exchange, self.finds = side_of(number, recipe, plan, state), self.recipe.finds(state)
        self.dim, self.traits = plan.space.dim, plan.traits
        self.seed, self.width = derive(plan.seed, "migration", number) >> 1, plan.space.width
        self.size = self.policy.size if plan.n_islands > 1 else 0
        self.select, self.replace = SELECTIONS.index(self.policy.select), REPLACEMENTS.index(self.policy.replace)
        self.own_choose = plan.n_islands > 1 and type(self.policy).choose is not Migration.choose
        self.own_place = type(self.policy).place is not Migration.place
        self.is_forced = (
            self.policy.replace != "better"
            and not self.own_place
            and isinstance(recipe, SizedRecipe)
            and plan.objectives == 1
        )
        """The policy says that migrants are always taken, which holds for the presets' recipes too."""
        self.welcomes = type(self.recipe).welcome is not Recipe.welcome and not self.is_forced

    def arrive(self, arrivals: np.ndarray, row: np.ndarray, epoch: int, is_open: bool) -> np.ndarray:
        """Take in those for whom there is a place, and return all their headers, marked as accepted or not.

        `is_open` says that the island is between generations, so that its members may change.
        """
        if self.finds:
            self.finds.costs.fill(np.inf)
        if not (len(arrivals) or self.exchange):
            return NOBODY
        migrants = arrivals = arrivals.copy()
        arrivals[:, EPOCH] = epoch
        if self.exchange:  # Migrants come first in the mail.
            count = _count_migrants(arrivals)
            migrants, exchanged = arrivals[:count], arrivals[count:]
        if is_open and len(migrants):
            self._take_migrants(migrants, row, self.seed + 2 * epoch + 1)
        if isinstance(self.exchange, Loans):
            if is_open and len(slots := self.exchange.place(exchanged)):
                self._receive(*_accept(exchanged, slots, np.inf, row, self.dim))
        elif self.exchange and len(exchanged):
            taken = self.recipe.take_exchanged(self.state, mail.individuals_in(exchanged, self.dim))
            _mark(exchanged, taken, row)
        return arrivals[:, :HEADER].copy()

    def depart(self, row: np.ndarray, epoch: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The island's summary, its emigrants, and what it sends the coordinator. It changes nothing."""
        (positions, costs), seed, summary = self.recipe.members(self.state), self.seed + 2 * epoch, row.copy()
        emigrants = depart(
            summary, positions, costs, self.width, self.size, self.select, seed, self.number, self.traits
        )
        leaving = None
        if self.own_choose:
            leaving = _checked("choose", self.policy.choose(positions, costs, seed), 0, len(costs))
        elif self.traits and self.size and self.policy.select == "best":
            leaving = self.recipe.emigrants(self.state, self.size, seed)
        if leaving is not None:
            emigrants = mail.rows_for(positions, costs, leaving, self.number, MIGRANT, self.traits)
        if self.traits and (traits := self.recipe.traits(self.state)) is not None:
            emigrants[:, HEADER + self.dim :][:, : traits.shape[1]] = traits[emigrants[:, mail.SLOT].astype(np.int64)]
        has_found = self.finds and self.finds.costs.item(0) < np.inf
        sent = _found(self.finds, self.number, self.traits) if has_found else emigrants[:0]
        if self.exchange and len(exchanged := self.exchange.depart(seed)):
            sent = np.concatenate([sent, exchanged]) if len(sent) else exchanged
        return summary, emigrants, sent

    def _take_migrants(self, migrants: np.ndarray, row: np.ndarray, seed: int) -> None:
        positions, costs = self.recipe.members(self.state)
        limit = np.inf if self.is_forced else float(self.recipe.admission(self.state))
        if self.own_place:
            slots = self.policy.place(positions, costs, migrants[:, COST].copy(), seed)
            slots = _checked("place", slots, -1, len(costs), len(migrants))
        elif self.welcomes:
            slots = None
            if self.policy.replace == "better" and type(self.recipe).places is not Recipe.places:
                slots = self.recipe.places(self.state, mail.individuals_in(migrants, self.dim))
            if slots is None:
                slots = place(costs, migrants[:, COST].copy(), self.replace, seed)
        else:
            return self._receive(*place_and_accept(migrants, costs, self.replace, seed, limit, row, self.dim))
        if self.welcomes:
            _mark(migrants, self.recipe.welcome(self.state, slots, mail.individuals_in(migrants, self.dim)), row)
        else:
            self._receive(*_accept(migrants, slots, limit, row, self.dim))

    def _receive(self, slots: np.ndarray, positions: np.ndarray, costs: np.ndarray) -> None:
        if len(slots):
            self.recipe.receive(self.state, slots, positions, costs)


def _checked(method: str, slots: Any, least: int, size: int, count: int | None = None) -> np.ndarray:
    """Kernels do not check indices, so those from a user's policy are checked here."""
    if np.ndim(slots) != 1 or count not in (None, len(slots)) or not all(least <= slot < size for slot in slots):
        amount = "" if count is None else f"{count} "
        raise InputError(f"the policy's {method} must return {amount}indices from {least} to {size - 1}: {slots}")
    return np.array(slots, dtype=np.int64)


@kernel
def depart(
    summary: np.ndarray,
    positions: np.ndarray,
    costs: np.ndarray,
    width: np.ndarray,
    size: int,
    select: int,
    seed: int,
    island: int,
    traits: int,
) -> np.ndarray:
    """Complete the summary, and return the emigrants."""
    summarise(summary, positions, costs, width)
    return mail.rows_for(positions, costs, choose(costs, size, select, seed), island, int(MIGRANT), traits)


@kernel(allocates=False)
def _count_migrants(arrivals: np.ndarray) -> int:
    count = 0
    for row in range(len(arrivals)):
        count += arrivals[row, KIND] == MIGRANT
    return count


@kernel
def place_and_accept(
    migrants: np.ndarray, costs: np.ndarray, replace: int, seed: int, limit: float, row: np.ndarray, dim: int
) -> Accepted:
    arriving = np.empty(len(migrants))
    for i in range(len(migrants)):
        arriving[i] = migrants[i, COST]
    return _accept(migrants, place(costs, arriving, replace, seed), limit, row, dim)


@kernel
def _accept(arrivals: np.ndarray, slots: np.ndarray, limit: float, row: np.ndarray, dim: int) -> Accepted:
    """Accept the arrivals that have a slot and cost less than `limit`, and return their slots, positions and costs."""
    n = 0
    taken, positions, costs = np.empty_like(slots), np.empty((len(slots), dim)), np.empty(len(slots))
    for i in range(len(slots)):
        if slots[i] >= 0 and arrivals[i, COST] < limit:
            arrivals[i, ACCEPTED], row[HELD] = 1, min(row[HELD], arrivals[i, COST])
            taken[n], costs[n] = slots[i], arrivals[i, COST]
            for j in range(dim):
                positions[n, j] = arrivals[i, HEADER + j]
            n += 1
    return taken[:n], positions[:n], costs[:n]


@kernel(allocates=False)
def _mark(arrivals: np.ndarray, taken: Any, row: np.ndarray) -> None:
    for i in range(len(taken)):
        arrivals[i, ACCEPTED] = taken[i]
        if taken[i] and arrivals[i, KIND] != mail.ELITE:  # A child has only its parent's cost.
            row[HELD] = min(row[HELD], arrivals[i, COST])


@kernel
def _found(finds: Any, island: int, traits: int) -> np.ndarray:
    (positions, costs, origins), count = finds, 0
    while count < len(costs) and costs[count] < np.inf:
        count += 1
    rows = mail.rows_for(positions, costs, np.arange(count), island, int(mail.FOUND), traits)
    for i in range(count):
        rows[i, mail.ORIGIN] = origins[i]
    return rows
