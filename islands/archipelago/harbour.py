"""An island's harbour: where arrivals take members' places, and emigrants leave."""

from typing import Any

import numpy as np

from islands.algorithms.stream import derive
from islands.archipelago import travellers
from islands.archipelago.exchange import Envoy
from islands.archipelago.ledger import HELD, summarise
from islands.archipelago.migration import REPLACEMENTS, SELECTIONS, Migration, choose, place
from islands.archipelago.plan import Plan
from islands.archipelago.travellers import ACCEPTED, COST, EPOCH, HEADER, KIND, MIGRANT
from islands.errors import InputError
from islands.jit import kernel

Landed = tuple[np.ndarray, np.ndarray, np.ndarray]


class Harbour:
    """Where the policy's `choose` and `place` are the built-in ones, each way takes a single kernel call."""

    def __init__(self, number: int, plan: Plan, state: Any) -> None:
        self.number, self.recipe, self.state, self.policy = number, plan.recipes[number], state, plan.migration
        self.envoy = Envoy(self.recipe, state, number) if plan.exchange and self.recipe.role else None
        self._seed, self._width = derive(plan.seed, "migration", number) >> 1, plan.space.high - plan.space.low
        self._size = self.policy.size if plan.n_islands > 1 else 0
        self._select, self._replace = SELECTIONS.index(self.policy.select), REPLACEMENTS.index(self.policy.replace)
        self._own_choose = plan.n_islands > 1 and type(self.policy).choose is not Migration.choose
        self._own_place = type(self.policy).place is not Migration.place

    def arrive(self, arrivals: np.ndarray, ledger: np.ndarray, epoch: int, is_open: bool) -> np.ndarray:
        """Take in those for whom there is a place, and return all their headers, marked as accepted or not."""
        migrants = arrivals = arrivals.copy()
        arrivals[:, EPOCH] = epoch
        if is_open and self.envoy:  # Migrants come first in the mail.
            count = _count_migrants(arrivals)
            migrants, exchanged = arrivals[:count], arrivals[count:]
        if is_open and len(migrants):
            self._house(*self._land_migrants(migrants, ledger, self._seed + 2 * epoch + 1))
        if is_open and self.envoy and len(slots := self.envoy.place(exchanged)):
            self._house(*_land(exchanged, slots, np.inf, ledger))
        return arrivals[:, :HEADER].copy()

    def depart(self, ledger: np.ndarray, epoch: int) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
        """The island's summary, its emigrants, and who leaves in the exchange. It changes nothing."""
        (positions, costs), seed = self.recipe.members(self.state), self._seed + 2 * epoch
        summary, emigrants = _depart(ledger, positions, costs, self._width, self._size, self._select, seed, self.number)
        if self._own_choose:
            leaving = _checked("choose", self.policy.choose(positions, costs, seed), 0, len(costs))
            emigrants = travellers.embark(positions, costs, leaving, self.number, MIGRANT)
        return summary, emigrants, self.envoy.dispatch() if self.envoy else None

    def _land_migrants(self, migrants: np.ndarray, ledger: np.ndarray, seed: int) -> Landed:
        (positions, costs), limit = self.recipe.members(self.state), float(self.recipe.admission(self.state))
        if not self._own_place:
            return _place_and_land(migrants, costs, self._replace, seed, limit, ledger)
        slots = self.policy.place(positions, costs, migrants[:, COST].copy(), seed)
        return _land(migrants, _checked("place", slots, -1, len(costs), len(migrants)), limit, ledger)

    def _house(self, slots: np.ndarray, positions: np.ndarray, costs: np.ndarray) -> None:
        if len(slots):
            self.recipe.receive(self.state, slots, positions, costs)


def _checked(method: str, slots: Any, least: int, size: int, count: int | None = None) -> np.ndarray:
    """Kernels do not check indices, so those from a user's policy are checked here."""
    if np.ndim(slots) != 1 or count not in (None, len(slots)) or not all(least <= slot < size for slot in slots):
        amount = "" if count is None else f"{count} "
        raise InputError(f"the policy's {method} must return {amount}indices from {least} to {size - 1}: {slots}")
    return np.array(slots, dtype=np.int64)


@kernel
def _depart(
    ledger: np.ndarray,
    positions: np.ndarray,
    costs: np.ndarray,
    width: np.ndarray,
    size: int,
    select: int,
    seed: int,
    island: int,
) -> tuple[np.ndarray, np.ndarray]:
    emigrants = travellers.embark(positions, costs, choose(costs, size, select, seed), island, int(MIGRANT))
    return summarise(ledger, positions, costs, width), emigrants


@kernel(allocates=False)
def _count_migrants(arrivals: np.ndarray) -> int:
    count = 0
    for row in range(len(arrivals)):
        count += arrivals[row, KIND] == MIGRANT
    return count


@kernel
def _place_and_land(
    migrants: np.ndarray, costs: np.ndarray, replace: int, seed: int, limit: float, ledger: np.ndarray
) -> Landed:
    arriving = np.empty(len(migrants))
    for row in range(len(migrants)):
        arriving[row] = migrants[row, COST]
    return _land(migrants, place(costs, arriving, replace, seed), limit, ledger)


@kernel
def _land(arrivals: np.ndarray, slots: np.ndarray, limit: float, ledger: np.ndarray) -> Landed:
    """Accept the arrivals that have a slot and cost less than `limit`, and return their slots, positions and costs."""
    n, dim = 0, arrivals.shape[1] - HEADER
    taken, positions, costs = np.empty_like(slots), np.empty((len(slots), dim)), np.empty(len(slots))
    for row in range(len(slots)):
        if slots[row] >= 0 and arrivals[row, COST] < limit:
            arrivals[row, ACCEPTED], ledger[HELD] = 1, min(ledger[HELD], arrivals[row, COST])
            taken[n], costs[n] = slots[row], arrivals[row, COST]
            for j in range(dim):
                positions[n, j] = arrivals[row, HEADER + j]
            n += 1
    return taken[:n], positions[:n], costs[:n]
