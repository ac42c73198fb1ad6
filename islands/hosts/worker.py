"""What runs on a Ray worker: it scores candidates for the driver, or steps islands of its own."""

import os
import signal
from collections.abc import Callable, Iterable, Iterator
from time import monotonic
from typing import Any, NamedTuple

import cluster
from islands.archipelago.island import Island
from islands.archipelago.messages import Order, Orders, Report
from islands.archipelago.plan import Plan
from islands.archipelago.statistics import EPOCH
from islands.evaluation.batch import Batch
from islands.evaluation.objective import Objective
from islands.hosts.local import LocalHost

SLICE = 0.2  # Seconds. A call returns about this soon, so that the driver always knows how things stand.


Snapshot = dict[int, tuple[dict[str, Any] | None, list[Order]]]
"""Each island's state and the orders that it has in hand. A fresh island has no state: it is quicker made than sent."""


class Scored(NamedTuple):
    """Rows may be left unscored. With `overdue`, the first of those ran past the timeout."""

    batch: Batch
    seconds: float
    overdue: bool
    error: Any


class Worked(NamedTuple):
    reports: list[Report]
    progress: dict[int, tuple[float, float]]
    snapshot: Snapshot | None
    busy: bool
    seconds: float
    error: Any


def snapshot_of(islands: Iterable[Island]) -> Snapshot:
    return {
        i.number: (i.store() if i.progress()[0] or i.statistics.row[EPOCH] > 0 else None, [*i.orders]) for i in islands
    }


def islands_in(snapshot: Snapshot, plan: Plan) -> Iterator[Island]:
    for number, (stored, orders) in snapshot.items():
        island = Island(number, plan, stored)
        island.orders += orders
        yield island


class Overdue(BaseException):
    """A call ran past the timeout. It is no Exception, so that the user's own handlers let it through."""


class Worker:
    def __init__(self, plan: Plan, objective: Objective, timeout: float | None) -> None:
        self.plan, self.objective, self.timeout = plan, objective, timeout

    def prepare(self) -> None:
        objective = self.objective
        objective.prepare()
        if not objective.compiled and self.timeout:  # Compiling is done here too, outside the timeout.
            objective.function = _timed(objective.function, self.timeout)
            for constraint in objective.constraints:
                constraint.function = _timed(constraint.function, self.timeout)

    def score(self, batch: Batch, island: int) -> Scored:
        began, overdue, error = monotonic(), False, None
        try:
            self.objective.score(batch, island, began + 2 * SLICE)
        except Overdue:
            overdue = True
        except Exception as raised:
            error = cluster.portable(raised)
        batch.genes = batch.genes[:, :0]  # The driver has them.
        return Scored(batch, monotonic() - began, overdue, error)

    def work(self, snapshot: Snapshot | None, orders: list[Orders], seconds: float, store: bool) -> Worked:
        """Step the islands for up to that long. Those in `snapshot` take the place of any before."""
        if snapshot is not None:
            self.host, self.failed = LocalHost(islands_in(snapshot, self.plan), self.objective), False
        self.host.send(orders)
        began, error = monotonic(), None
        try:
            reports = self.host.work(began + seconds) if seconds and not self.failed else []
        except Exception as raised:
            reports, self.failed, error = self.host.gather(last=True)[0], True, cluster.portable(raised)
        spent, progress = monotonic() - began, dict(zip(self.host.islands, self.host.progress(), strict=True))
        snapshot = snapshot_of(self.host.gather(last=False)[1]) if store else None
        return Worked(reports, progress, snapshot, self.host.busy and not self.failed, spent, error)


def _timed(function: Callable[..., Any], timeout: float) -> Callable[..., Any]:
    """`function`, made to raise Overdue after `timeout`. The driver thus learns the row, and kills this process."""
    if not hasattr(signal, "setitimer"):
        return function

    def ring(*_: Any) -> None:
        cluster.end_descendants(os.getpid())
        raise Overdue

    def timed(*args: Any) -> Any:
        signal.setitimer(signal.ITIMER_REAL, timeout)
        try:
            return function(*args)
        finally:
            if not signal.setitimer(signal.ITIMER_REAL, 0)[0]:  # It rang, even if the call swallowed that.
                raise Overdue

    signal.signal(signal.SIGALRM, ring)
    return timed
