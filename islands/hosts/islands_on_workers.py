"""Islands that step on workers. The driver keeps each worker's last snapshot and the orders since, which replay it."""

import heapq
from collections.abc import Sequence
from dataclasses import dataclass, field
from time import monotonic
from typing import Any

import numpy as np

import cluster
from islands.archipelago.island import Island
from islands.archipelago.messages import Orders, Report
from islands.hosts.pace import Pace
from islands.hosts.worker import SLICE, Snapshot, Worked, islands_in, snapshot_of

SNAPSHOT_EVERY = 2.0  # Seconds.
TRIAL = 5.0  # Seconds before the workers' share of time at work can be told.


def deal(weights: Sequence[float], workers: int) -> list[int]:
    """Each island's worker. The heaviest island goes first, to the worker with the least so far."""
    loads, dealt = [(0.0, index) for index in range(workers)], [0] * len(weights)
    for island in sorted(range(len(weights)), key=lambda island: -weights[island]):
        load, dealt[island] = loads[0]
        heapq.heapreplace(loads, (load + weights[island], dealt[island]))
    return dealt


@dataclass
class Share:
    """One worker's islands, as the driver knows them."""

    mask: np.ndarray
    snapshot: Snapshot
    orders: list[Orders] = field(default_factory=list)
    """All its orders since the snapshot."""
    sent: int = 0
    """How many of them the worker has been sent."""
    dropped: int = 0
    """How many before them are part of the snapshot."""
    is_new: bool = True
    busy: bool = True
    snapshot_due: float = field(default_factory=lambda: monotonic() + SNAPSHOT_EVERY)


class IslandsOnWorkers:
    """Deals the islands to workers, and passes on their orders and reports.

    Through epoch `careful_through`, every call brings back a snapshot, so a second death loses next to nothing.
    """

    def __init__(self, pool: cluster.Pool, pace: Pace, islands: Sequence[Island], careful_through: int) -> None:
        self.pool, self.plan, self.pace, self.careful_through = pool, islands[0].plan, pace, careful_through
        self.n_workers, self.progress = len(pool.ready), [island.progress() for island in islands]
        dealt = np.array(deal(self.plan.weights, self.n_workers))
        self.shares = {
            worker: Share(mask, snapshot_of(island for island in islands if mask[island.number]))
            for index, worker in enumerate(pool.ready)
            if (mask := dealt == index).any()
        }
        self.living = dict(self.shares)
        self._next_epochs = np.array([island.orders[0].epoch if island.orders else np.inf for island in islands])
        self._began, self._worked = monotonic(), 0.0

    def send(self, orders: Sequence[Orders]) -> None:
        for share in self.shares.values():
            share.orders += [own for each in orders if len((own := each.only(share.mask)).islands)]

    def dispatch(self) -> None:
        """A worker with more to do always has its next call waiting."""
        for worker, share in self.living.items():
            while (share.sent < len(share.orders) or share.busy) and len(worker.calls) < 2:
                self._call(worker, share, SLICE, store=self.careful_through >= 0 or monotonic() > share.snapshot_due)

    def recall(self) -> None:
        """Ask for every island's latest state."""
        for worker, share in self.living.items():
            self._call(worker, share, 0, store=True)

    @property
    def busy_share(self) -> float | None:
        """How much of the workers' time has gone to work, once there has been time to tell."""
        elapsed = monotonic() - self._began
        return self._worked / (elapsed * self.n_workers) if elapsed > TRIAL else None

    @property
    def first_unreported(self) -> float:
        return float(self._next_epochs.min())

    def collect(self, reply: cluster.Reply, reports: list[Report]) -> None:
        """Take in a worker's answer, and add its reports to `reports`."""
        if reply.error:
            raise reply.error
        worked: Worked = reply.value
        share, evaluations = self.shares[reply.worker], 0.0
        share.busy = worked.busy
        reports += worked.reports
        for report in worked.reports:
            self._next_epochs[report.islands] = report.epoch + 1
        if self.careful_through >= 0 and self.first_unreported > self.careful_through:
            self.careful_through = -1
        for number, progress in worked.progress.items():
            evaluations, self.progress[number] = evaluations + progress[0] - self.progress[number][0], progress
        self.pace.note(worked.seconds, evaluations)
        self._worked += worked.seconds
        if worked.snapshot is not None:
            stored = reply.tag - share.dropped
            share.snapshot, share.orders = worked.snapshot, share.orders[stored:]
            share.sent, share.dropped = share.sent - stored, reply.tag
        if worked.error:
            raise worked.error

    def islands(self) -> list[Island]:
        """Each island at its last snapshot, with the orders that bring it up to date."""
        islands: dict[int, Any] = {}
        for share in self.shares.values():
            islands |= {island.number: island for island in islands_in(share.snapshot, self.plan)}
            for order in (order for orders in share.orders for order in orders.each()):
                islands[order.island].orders.append(order)
        return [islands[number] for number in range(len(islands))]

    def _call(self, worker: cluster.Worker, share: Share, seconds: float, store: bool) -> None:
        snapshot, orders = share.snapshot if share.is_new else None, share.orders[share.sent :]
        share.is_new, share.sent = False, len(share.orders)
        self.pool.call(worker, share.dropped + share.sent, "work", snapshot, orders, seconds, store)
        if store:
            share.snapshot_due = monotonic() + SNAPSHOT_EVERY
