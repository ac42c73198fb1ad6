"""Asynchronous migration: no island waits for another. The result then depends on the clock."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from islands.archipelago import mail
from islands.archipelago.budget import Grant
from islands.archipelago.coordinator import Coordinator
from islands.archipelago.messages import Order, Orders, Report, merged
from islands.archipelago.plan import Plan
from islands.archipelago.statistics import (
    BEST_COST,
    HALT,
    HALTS,
    MAX_EVALS,
    MAX_GENERATIONS,
    NFEV,
    SEPARATION,
    separate,
)
from islands.settings import Settings


class Asynchronous(Coordinator):
    """An island gets its next order as soon as it reports, with the latest that each neighbour has sent it.

    Islands draw on one budget, so the quick ones do more. The run's epoch is the islands' mean.
    """

    def __init__(self, plan: Plan, settings: Settings, stored: dict[str, Any] | None = None) -> None:
        self.epochs = [0] * plan.n_islands
        """How many epochs each island has finished."""
        self.waiting: list[dict[int, np.ndarray]] = [{} for _ in range(plan.n_islands)]
        """Each island's mail, by source."""
        self.working: dict[int, np.ndarray] = {}
        """The arrivals of each order that is out."""
        self.granted = stored["spent"].copy() if stored else np.zeros(plan.n_islands)
        self._halts: dict[int, int] = {}
        super().__init__(plan, settings, stored)
        self._unsent = set(self.working)
        self._post(self.mail.pop(0, self.no_mail))

    def orders(self, run_ahead: bool = False) -> list[Orders]:
        plan, left, released = self.plan, self._left(), []
        idle = [i for i in range(plan.n_islands) if i in self._unsent or not (i in self.working or i in self._halts)]
        for count, island in enumerate(idle):
            # Twice an epoch's worth, so that a generation is seldom cut. What is not used comes back.
            worth = plan.strides[island] if plan.strides else (plan.interval or 1) * plan.sizes[island]
            more = math.ceil(min(2 * max(worth, plan.sizes[island]), left / (len(idle) - count)))
            if more or island in self._unsent:
                left, self.granted[island] = left - more, self.granted[island] + more
                if island not in self.working:
                    self.working[island] = self._collect(island)
                epoch, own = self.epochs[island], [island]
                until, _, generations, _ = self.budget.grant(epoch)
                grant = Grant(until[own], self.granted[own], generations[own])
                released.append(self._orders(self.everyone[own], epoch, self.working[island], grant))
        self._unsent.clear()
        return released

    def receive(self, reports: Iterable[Report]) -> None:
        fresh = [report for report in reports if report.epoch == self.epochs[report.islands[0]]]
        if not fresh:
            return
        report = merged(fresh)
        for island, summary in zip(report.islands.tolist(), report.summaries, strict=True):
            self.epochs[island] += 1
            del self.working[island]
            self.summaries[island], self.granted[island] = summary, summary[NFEV]
            self.details[island] = report.details.get(island)
            if summary[HALT] >= MAX_GENERATIONS:  # Other halts may be lifted: by more budget, or by finding noise.
                self._halts[island] = int(summary[HALT])
        separate(self.summaries)
        report.summaries[:, SEPARATION] = self.summaries[report.islands, SEPARATION]
        self._log(report)
        self._post(self._route(report))

    def settle(self) -> bool:
        if self.stop:
            return False
        halts = {*self._halts.values(), *([] if self._left() else [MAX_EVALS])}
        if self._is_at_target:
            self.stop = "target"
        elif not self.working and (len(self._halts) == self.plan.n_islands or not self._left()):
            self.stop = HALTS[min(halts)]
        elif sum(self.epochs) >= (self.epoch + 1) * self.plan.n_islands:
            self._close_epoch()
        else:
            return False
        return True

    def has_heard(self, order: Order) -> bool:
        return order.epoch < self.epochs[order.island]

    @property
    def committed(self) -> np.ndarray:
        return self.granted

    @property
    def is_cut_off(self) -> bool:
        return bool(self.working) or super().is_cut_off

    def _open_reports(self, peeks: Sequence[Report]) -> list[Report]:
        unheard = [peek for peek in peeks if peek.epoch >= self.epochs[peek.islands[0]]]
        return [merged(unheard)] if unheard else []

    def store(self, peeks: Sequence[Report]) -> dict[str, Any]:
        return super().store(peeks) | {"epochs": self.epochs, "waiting": self.waiting, "working": self.working}

    def _restore(self, stored: dict[str, Any]) -> None:
        super()._restore(stored)
        self.epochs, self.waiting, self.working = stored["epochs"], stored["waiting"], stored["working"]

    def _check_stop(self) -> None:
        super()._check_stop()
        if self._is_at_target:
            self.stop = "target"

    @property
    def _is_at_target(self) -> bool:
        return self.summaries[:, BEST_COST].min() <= self.target

    def _left(self) -> float:
        return self.budget.max_evals - self.granted.sum()

    def _post(self, rows: np.ndarray) -> None:
        for target, source in {*map(tuple, rows[:, [mail.TARGET, mail.SOURCE]].astype(int).tolist())}:
            self.waiting[target][source] = rows[(rows[:, mail.TARGET] == target) & (rows[:, mail.SOURCE] == source)]

    def _collect(self, island: int) -> np.ndarray:
        rows = np.concatenate([self.no_mail, *(rows for _, rows in sorted(self.waiting[island].items()))])
        self.waiting[island].clear()
        return rows[np.argsort(rows[:, mail.KIND], kind="stable")]
