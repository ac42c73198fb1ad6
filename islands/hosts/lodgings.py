"""Islands housed on workers. The driver keeps each one's last snapshot and the orders since, which replay it."""

import heapq
from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from time import monotonic
from typing import Any

import cluster
from islands.archipelago.island import Island
from islands.archipelago.messages import Order, Report
from islands.archipelago.plan import Plan
from islands.hosts.pace import Pace
from islands.hosts.resident import SLICE, Worked

SNAPSHOT_EVERY = 2.0
TRIAL = 5.0  # Seconds.


def deal(weights: Sequence[float], workers: int) -> list[int]:
    """Each island's worker. The heaviest island goes first, to the worker with the least so far."""
    loads, dealt = [(0.0, index) for index in range(workers)], [0] * len(weights)
    for island in sorted(range(len(weights)), key=lambda island: -weights[island]):
        load, dealt[island] = loads[0]
        heapq.heapreplace(loads, (load + weights[island], dealt[island]))
    return dealt


@dataclass
class Lodger:
    worker: cluster.Worker
    stored: dict[str, Any] | None
    """None until it has evaluated anything, since a fresh island is quicker to make than to send."""
    pulse: tuple[float, float]
    orders: deque[Order]
    done: int = 0
    """How many of `orders` have been reported on."""


@dataclass
class House:
    """What a worker has yet to be sent."""

    arriving: dict[int, Any] | None = field(default_factory=dict)
    orders: list[Order] = field(default_factory=list)
    busy: bool = False
    snapshot_at: float = field(default_factory=monotonic)


class Lodgings:
    """Through epoch `wary`, every call brings back snapshots, so that a second death loses next to nothing."""

    def __init__(self, pool: cluster.Pool, plan: Plan, pace: Pace, islands: Iterable[Island], wary: int) -> None:
        self.pool, self.plan, self.pace, self.wary = pool, plan, pace, wary
        self.workers = list(pool.ready)
        self.lodgers: dict[int, Lodger] = {}
        self.houses: dict[cluster.Worker, House] = {}
        self.reports: list[Report] = []
        self.leaving = False
        self._began, self._worked = monotonic(), 0.0
        for island, index in zip(islands, deal(plan.weights, len(self.workers)), strict=True):
            worker, stored = self.workers[index], island.store() if island.pulse()[0] else None
            house = self.houses.setdefault(worker, House())
            house.arriving = (house.arriving or {}) | {island.number: stored}
            house.orders += island.orders
            self.lodgers[island.number] = Lodger(worker, stored, island.pulse(), island.orders)

    def send(self, orders: Sequence[Order]) -> None:
        for order in orders:
            lodger = self.lodgers[order.island]
            lodger.orders.append(order)
            if lodger.worker in self.houses:
                self.houses[lodger.worker].orders.append(order)

    def dispatch(self) -> None:
        """A worker with more to do always has its next call waiting."""
        for worker, house in () if self.leaving else self.houses.items():
            while (house.orders or house.busy) and len(worker.calls) < 2:
                self._call(
                    worker, house, SLICE, store=self.wary >= 0 or monotonic() > house.snapshot_at + SNAPSHOT_EVERY
                )

    def leave(self) -> None:
        """Ask for everyone's latest state. No more work is given."""
        for worker, house in () if self.leaving else self.houses.items():
            self._call(worker, house, 0, store=True)
        self.leaving = True

    @property
    def vacated(self) -> bool:
        return self.leaving and not any(worker.calls for worker in self.houses)

    @property
    def busy_share(self) -> float | None:
        """How much of the workers' time has gone to work, once there has been time to tell."""
        elapsed = monotonic() - self._began
        return self._worked / (elapsed * len(self.workers)) if elapsed > TRIAL else None

    @property
    def first_unreported(self) -> float:
        waiting = [lodger for lodger in self.lodgers.values() if lodger.done < len(lodger.orders)]
        return min((lodger.orders[lodger.done].epoch for lodger in waiting), default=self.wary)

    def collect(self, reply: cluster.Reply) -> None:
        if reply.lost is not None:
            self.houses.pop(reply.worker, None)
            return self.leave()
        if reply.error:
            raise reply.error
        worked: Worked = reply.value
        self.houses[reply.worker].busy = worked.busy
        self.reports += worked.reports
        for report in worked.reports:
            self.lodgers[report.island].done += 1
        if self.wary >= 0 and self.first_unreported > self.wary:
            self.wary = -1
        evaluations = sum(pulse[0] - self.lodgers[number].pulse[0] for number, pulse in worked.pulses.items())
        self.pace.note(worked.seconds, evaluations)
        self._worked += worked.seconds
        for number, pulse in worked.pulses.items():
            self.lodgers[number].pulse = pulse
        for number, stored in worked.stored.items():
            lodger = self.lodgers[number]
            lodger.stored, lodger.orders, lodger.done = stored, deque(list(lodger.orders)[lodger.done :]), 0
        if worked.error:
            raise worked.error

    def islands(self) -> list[Island]:
        """Each island at its last snapshot, with the orders that bring it up to date."""
        islands = []
        for number, lodger in sorted(self.lodgers.items()):
            islands.append(Island(number, self.plan, lodger.stored))
            islands[-1].orders.extend(lodger.orders)
        return islands

    def _call(self, worker: cluster.Worker, house: House, seconds: float, store: bool) -> None:
        self.pool.call(worker, None, "work", house.arriving, house.orders, seconds, store)
        house.arriving, house.orders = None, []
        if store:
            house.snapshot_at = monotonic()
