"""Asynchronous migration: no island waits for another. The result then depends on the clock."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from islands.archipelago import travellers
from islands.archipelago.coordinator import HALTS, Coordinator
from islands.archipelago.ledger import HEADER, NFEV, separate
from islands.archipelago.log import Entry, entry_of, summaries_of
from islands.archipelago.messages import Order, Report
from islands.archipelago.plan import Plan
from islands.settings import Settings


class Asynchronous(Coordinator):
    """An island gets its next order as soon as it reports, with the latest that each neighbour has sent it.

    Islands draw on one budget, so the quick ones do more. The run's epoch is the islands' mean.
    """

    KEPT = (*Coordinator.KEPT, "finished", "boxes", "working")

    def __init__(self, plan: Plan, settings: Settings, stored: dict[str, Any] | None = None) -> None:
        self.finished = [0] * plan.n_islands
        self.boxes: list[dict[float, np.ndarray]] = [{} for _ in range(plan.n_islands)]
        self.working: dict[int, np.ndarray] = {}  # The arrivals of each order that is out.
        self._halts: dict[int, str] = {}
        super().__init__(plan, settings, stored)
        self._unsent = set(self.working)

    def orders(self, run_ahead: bool = False) -> list[Order]:
        idle = [
            i for i in range(self.plan.n_islands) if i in self._unsent or not (i in self.working or i in self._halts)
        ]
        left = self._left()
        orders = []
        for count, island in enumerate(idle):
            # Twice an epoch's worth, so that a generation is seldom cut. What is not used comes back.
            worth = (
                self.plan.strides[island] if self.plan.strides else (self.plan.interval or 1) * self.plan.sizes[island]
            )
            grant = math.ceil(min(2 * max(worth, self.plan.sizes[island]), left / (len(idle) - count)))
            if grant or island in self._unsent:
                left, self.shares[island] = left - grant, self.shares[island] + grant
                arrivals = self.working.setdefault(island, self._collect(island))
                orders.append(self._order(island, self.finished[island], arrivals))
        self._unsent.clear()
        return orders

    def receive(self, reports: Iterable[Report]) -> None:
        fresh = sorted((r for r in reports if r.epoch == self.finished[r.island]), key=lambda report: report.island)
        if not fresh:
            return
        for report in fresh:
            island = report.island
            self.finished[island] += 1
            del self.working[island]
            self.latest[island], self.summaries[island], self.details[island] = report, report.summary, report.details
            self.shares[island] = float(report.summary[NFEV])
            if report.halt not in (None, "max_evals"):
                self._halts[island] = str(report.halt)
        separate(self.summaries)
        self.log.append(entry_of(fresh, self.summaries[[report.island for report in fresh], :HEADER]))
        for box, mail in zip(self.boxes, travellers.by_target(self._route(fresh), self.plan.n_islands), strict=True):
            for source in set(mail[:, travellers.SOURCE].tolist()):
                box[source] = mail[mail[:, travellers.SOURCE] == source]

    def settle(self) -> bool:
        if self.stop:
            return False
        halts = set(self._halts.values())
        if "target" in halts or (not self.working and (len(self._halts) == self.plan.n_islands or not self._left())):
            self.stop = next(halt for halt in HALTS if halt in halts or (halt == "max_evals" and not self._left()))
        elif sum(self.finished) >= (self.epoch + 1) * self.plan.n_islands:
            self._close_epoch()
        else:
            return False
        return True

    def has_heard(self, order: Order) -> bool:
        return order.epoch < self.finished[order.island]

    def open_entries(self, peeks: Sequence[Report] = ()) -> list[Entry]:
        unheard = [peek for peek in peeks if peek.epoch >= self.finished[peek.island]]
        return [entry_of(unheard, summaries_of(unheard))] if unheard else []

    @property
    def is_cut_off(self) -> bool:
        return bool(self.working) or super().is_cut_off

    def _share(self, spent: list[int]) -> None:
        super()._share(spent)
        self.shares = [float(count) for count in spent]

    def _left(self) -> float:
        return math.inf if self.max_evals is None else self.max_evals - sum(self.shares)

    def _collect(self, island: int) -> np.ndarray:
        mail = np.concatenate([travellers.nobody(self.plan.space.dim), *self.boxes[island].values()])
        self.boxes[island].clear()
        return mail[np.argsort(mail[:, travellers.KIND], kind="stable")]
