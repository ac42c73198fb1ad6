"""An island's side of migration: arrivals take members' places, and copies of members leave."""

from typing import Any

import numpy as np

from islands.algorithms.stream import derive
from islands.archipelago import mail
from islands.archipelago.exchange import Exchange
from islands.archipelago.mail import ACCEPTED, COST, EPOCH, HEADER, KIND, MIGRANT
from islands.archipelago.migration import REPLACEMENTS, SELECTIONS, Migration, choose, place
from islands.archipelago.plan import Plan
from islands.archipelago.statistics import HELD, summarise
from islands.compiling.jit import kernel
from islands.errors import InputError

Accepted = tuple[np.ndarray, np.ndarray, np.ndarray]


class Migrants:
    """Where the policy's `choose` and `place` are the built-in ones, each way takes a single kernel call."""

    def __init__(self, number: int, plan: Plan, state: Any) -> None:
        self.number, self.recipe, self.state, self.policy = number, plan.recipes[number], state, plan.migration
        self.exchange = Exchange(self.recipe, state, number) if plan.exchange and self.recipe.role else None
        self.seed, self.width = derive(plan.seed, "migration", number) >> 1, plan.space.width
        self.size = self.policy.size if plan.n_islands > 1 else 0
        self.select, self.replace = SELECTIONS.index(self.policy.select), REPLACEMENTS.index(self.policy.replace)
        self.own_choose = plan.n_islands > 1 and type(self.policy).choose is not Migration.choose
        self.own_place = type(self.policy).place is not Migration.place

    def arrive(self, arrivals: np.ndarray, row: np.ndarray, epoch: int, is_open: bool) -> np.ndarray:
        """Take in those for whom there is a place, and return all their headers, marked as accepted or not."""
        migrants = arrivals = arrivals.copy()
        arrivals[:, EPOCH] = epoch
        if is_open and self.exchange:  # Migrants come first in the mail.
            count = _count_migrants(arrivals)
            migrants, exchanged = arrivals[:count], arrivals[count:]
        if is_open and len(migrants):
            self._receive(*self._accept_migrants(migrants, row, self.seed + 2 * epoch + 1))
        if is_open and self.exchange and len(slots := self.exchange.place(exchanged)):
            self._receive(*_accept(exchanged, slots, np.inf, row))
        return arrivals[:, :HEADER].copy()

    def depart(self, row: np.ndarray, epoch: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The island's summary, its emigrants, and who leaves in the exchange. It changes nothing."""
        (positions, costs), seed, summary = self.recipe.members(self.state), self.seed + 2 * epoch, row.copy()
        emigrants = depart(summary, positions, costs, self.width, self.size, self.select, seed, self.number)
        if self.own_choose:
            leaving = _checked("choose", self.policy.choose(positions, costs, seed), 0, len(costs))
            emigrants = mail.rows_for(positions, costs, leaving, self.number, MIGRANT)
        return summary, emigrants, self.exchange.depart() if self.exchange else emigrants[:0]

    def _accept_migrants(self, migrants: np.ndarray, row: np.ndarray, seed: int) -> Accepted:
        (positions, costs), limit = self.recipe.members(self.state), float(self.recipe.admission(self.state))
        if not self.own_place:
            return place_and_accept(migrants, costs, self.replace, seed, limit, row)
        slots = self.policy.place(positions, costs, migrants[:, COST].copy(), seed)
        return _accept(migrants, _checked("place", slots, -1, len(costs), len(migrants)), limit, row)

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
) -> np.ndarray:
    """Complete the summary, and return the emigrants."""
    summarise(summary, positions, costs, width)
    return mail.rows_for(positions, costs, choose(costs, size, select, seed), island, int(MIGRANT))


@kernel(allocates=False)
def _count_migrants(arrivals: np.ndarray) -> int:
    count = 0
    for row in range(len(arrivals)):
        count += arrivals[row, KIND] == MIGRANT
    return count


@kernel
def place_and_accept(
    migrants: np.ndarray, costs: np.ndarray, replace: int, seed: int, limit: float, row: np.ndarray
) -> Accepted:
    arriving = np.empty(len(migrants))
    for i in range(len(migrants)):
        arriving[i] = migrants[i, COST]
    return _accept(migrants, place(costs, arriving, replace, seed), limit, row)


@kernel
def _accept(arrivals: np.ndarray, slots: np.ndarray, limit: float, row: np.ndarray) -> Accepted:
    """Accept the arrivals that have a slot and cost less than `limit`, and return their slots, positions and costs."""
    n, dim = 0, arrivals.shape[1] - HEADER
    taken, positions, costs = np.empty_like(slots), np.empty((len(slots), dim)), np.empty(len(slots))
    for i in range(len(slots)):
        if slots[i] >= 0 and arrivals[i, COST] < limit:
            arrivals[i, ACCEPTED], row[HELD] = 1, min(row[HELD], arrivals[i, COST])
            taken[n], costs[n] = slots[i], arrivals[i, COST]
            for j in range(dim):
                positions[n, j] = arrivals[i, HEADER + j]
            n += 1
    return taken[:n], positions[:n], costs[:n]
