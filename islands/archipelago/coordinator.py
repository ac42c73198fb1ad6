"""The coordinator: gives the islands their orders, routes who travels between them, and judges when to stop."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

import topologies
from islands.algorithms.stream import derive
from islands.archipelago import exchange, travellers
from islands.archipelago.ledger import BEST_COST, CURRENT, DIVERSITY, HELD, MEAN, NFEV, SEPARATION, opening
from islands.archipelago.log import Entry, entry_of, summaries_of
from islands.archipelago.messages import Order, Report
from islands.archipelago.plan import Plan, max_evals_of, split
from islands.errors import InputError
from islands.problem.cost import cost_of
from islands.settings import Settings

STATISTICS = {"best": HELD, "current": CURRENT, "mean": MEAN, "diversity": DIVERSITY, "separation": SEPARATION}
EVEN_EPOCHS = 200  # Later ones that count evaluations lengthen, so that a run with no budget keeps its tables short.


class Coordinator:
    """Epochs close in order, once every island has reported. Those who leave in one arrive `delay` epochs late.

    The epoch in which a limit ends the run stays open, so that a raised limit goes on as if it had never been there.
    """

    KEPT: tuple[str, ...] = ("epoch", "mail", "summaries", "details", "best_cost", "stalled", "shares")

    def __init__(self, plan: Plan, settings: Settings, stored: dict[str, Any] | None = None) -> None:
        self.plan, self.settings = plan, settings
        self.max_evals = max_evals_of(settings, plan.space)
        self.target = -math.inf if settings.target is None else cost_of(plan.sign * settings.target, 0.0, 1.0)
        self.epoch = 0
        self.mail: dict[int, np.ndarray] = {}
        self.reports: dict[int, dict[int, Report]] = defaultdict(dict)
        self.latest: dict[int, Report] = {}
        self.summaries = np.array([opening(island, plan.space.dim) for island in range(plan.n_islands)])
        self.details: list[Any] = [None] * plan.n_islands
        self.best_cost, self.stalled = math.inf, 0
        self.shares: list[float] = []
        self.log: list[Entry] = []
        self.stop: str | None = None
        if stored:
            self._restore(stored)
        self._released = self.epoch
        self._share([int(report.summary[NFEV]) for report in self.latest.values()] or [0] * plan.n_islands)
        self._judge_patience()

    def orders(self, run_ahead: bool = False) -> list[Order]:
        """The orders that may go out now. Running ahead overlaps epochs, but only where no work can go to waste."""
        settings = self.settings
        may_stop = settings.target is not None or settings.patience or settings.callback or self.best_cost == math.inf
        horizon = self.epoch + 1 + (self.plan.delay if run_ahead and not may_stop else 0)
        orders = []
        for epoch in range(self._released, horizon):
            mail = self.mail.get(epoch, travellers.nobody(self.plan.space.dim))
            for island, arrivals in enumerate(travellers.by_target(mail, self.plan.n_islands)):
                if island not in self.reports[epoch]:
                    orders.append(self._order(island, epoch, arrivals))
        self._released = max(self._released, horizon)
        return orders

    def receive(self, reports: Iterable[Report]) -> None:
        for report in reports:
            if report.epoch >= self.epoch:  # Replayed work reports again.
                self.reports[report.epoch][report.island] = self.latest[report.island] = report

    def has_heard(self, order: Order) -> bool:
        """Whether an order was reported on for good, so that `orders` would not give it again after a restart."""
        report = self.reports.get(order.epoch, {}).get(order.island)
        return order.epoch < self.epoch or (report is not None and not report.halt)

    def freshest(self, peeks: Sequence[Report]) -> list[Report]:
        """An island that was brought back from a snapshot may be behind its own last report."""
        pairs = [(peek, self.latest.get(peek.island, peek)) for peek in peeks]
        return [max(pair, key=lambda report: report.summary[NFEV]) for pair in pairs]

    def settle(self) -> bool:
        """Settle the next epoch, if all its reports are in."""
        if self.stop or len(self.reports[self.epoch]) < self.plan.n_islands:
            return False
        reports = [self.reports[self.epoch][island] for island in range(self.plan.n_islands)]
        self.summaries, self.details = summaries_of(reports), [report.details for report in reports]
        self.stop = _limit_among({report.halt for report in reports})
        if not self.stop:
            self.log.append(entry_of(reports, self.summaries))
            self.mail[self.epoch + 1 + self.plan.delay] = self._route(reports)
            self.mail.pop(self.epoch, None)
            del self.reports[self.epoch]
            self._close_epoch()
        return True

    def open_entries(self, peeks: Sequence[Report] = ()) -> list[Entry]:
        """Rows for the epochs that have not closed. `peeks` are reports from islands that were cut off."""
        reports = {epoch: dict(by_island) for epoch, by_island in self.reports.items()}
        for peek in peeks:
            if peek.epoch >= self.epoch:
                reports.setdefault(peek.epoch, {}).setdefault(peek.island, peek)
        if not peeks:
            reports = {self.epoch: reports[self.epoch]} if self.stop in HALTS else {}
        groups = [[by_island[i] for i in sorted(by_island)] for _, by_island in sorted(reports.items()) if by_island]
        return [entry_of(group, summaries_of(group)) for group in groups]

    def store(self, peeks: Sequence[Report]) -> dict[str, Any]:
        """All that changes but the log, as plain data."""
        reports = [tuple(report) for by_island in self.reports.values() for report in by_island.values()]
        latest = [tuple(peek) for peek in peeks]
        return {"reports": reports, "latest": latest} | {name: getattr(self, name) for name in self.KEPT}

    @property
    def is_cut_off(self) -> bool:
        """Whether islands may have done work that has not been settled."""
        return self.stop in (None, "max_time", "interrupted", "error")

    def _restore(self, stored: dict[str, Any]) -> None:
        vars(self).update({name: stored[name] for name in self.KEPT})
        # A halted island is asked again, since its limit may have been raised.
        self.receive(report for fields in stored["reports"] if not (report := Report(*fields)).halt)
        self.latest = {fields[0]: Report(*fields) for fields in stored["latest"]}

    def _share(self, spent: list[int]) -> None:
        """Give each island its share of the budget, unless the stored shares still hold."""
        if self.max_evals is None:
            self.shares = [math.inf] * self.plan.n_islands
        elif self.max_evals < sum(spent):
            raise InputError(f"max_evals is {self.max_evals:,}, but the run has already made {sum(spent):,}")
        elif sum(self.shares) != self.max_evals:
            shares = np.array(split(self.max_evals, self.plan.weights), dtype=float)
            if (shares < spent).any():
                shares = np.add(spent, split(self.max_evals - sum(spent), self.plan.weights), dtype=float)
            self.shares = shares.tolist()

    def _order(self, island: int, epoch: int, arrivals: np.ndarray) -> Order:
        plan = self.plan
        until_generation = float((epoch + 1) * plan.interval) if plan.interval else math.inf
        strides = (epoch + 1) * max(1, (epoch + 1) / EVEN_EPOCHS)
        until_evals = strides * plan.strides[island] if plan.strides else math.inf
        max_generations = float(self.settings.max_generations or math.inf)
        return Order(
            island, epoch, arrivals, until_generation, until_evals, max_generations, self.shares[island], self.target
        )

    def _route(self, reports: Sequence[Report]) -> np.ndarray:
        """Everyone who leaves, sorted by target, with migrants first."""
        plan, graph = self.plan, self.plan.topology
        seed = derive(plan.seed, "route", self.epoch)
        if not isinstance(graph, topologies.Topology):
            statistics = {name: self.summaries[:, column].copy() for name, column in STATISTICS.items()}
            graph = topologies.resolve(graph.at(plan.n_islands, self.epoch, statistics, seed), plan.n_islands, seed)
        edges = plan.migration.route(graph.edges, seed)
        if edges is not graph.edges:
            edges = topologies.Topology(plan.n_islands, edges).edges
        mail = travellers.along(edges, np.concatenate([report.emigrants for report in reports]), plan.n_islands)
        if exchanged := [report.exchanged for report in reports if report.exchanged is not None]:
            roles = [recipe.role for recipe in plan.recipes]
            mail = np.concatenate([mail, exchange.address(np.concatenate(exchanged), roles, self.epoch)])
            mail = mail[np.argsort(mail[:, travellers.TARGET], kind="stable")]
        return mail

    def _close_epoch(self) -> None:
        best_cost = float(self.summaries[:, BEST_COST].min())
        self.best_cost, self.stalled = best_cost, 0 if best_cost < self.best_cost else self.stalled + 1
        self.epoch += 1
        if best_cost == math.inf:
            enough = min(max(500, (self.max_evals or 0) // 10), 100_000)
            self.stop = "failures" if self.summaries[:, NFEV].sum() >= enough else None
        self._judge_patience()

    def _judge_patience(self) -> None:
        if self.best_cost < math.inf and self.stalled >= (self.settings.patience or math.inf):
            self.stop = "patience"


HALTS = ("target", "max_evals", "max_generations", "rule")


def _limit_among(halts: set[str | None]) -> str | None:
    """One island that meets the target ends the run. Any other limit must have halted them all."""
    if None in halts and "target" not in halts:
        return None
    return next(halt for halt in HALTS if halt in halts)
