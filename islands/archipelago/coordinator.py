"""The coordinator: gives the islands their orders, routes their migrants, and decides when to stop."""

import dataclasses
import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

import topologies
from islands.algorithms.layout import UNKNOWN_BUDGET
from islands.algorithms.presets import constrained, is_preset
from islands.algorithms.stream import derive
from islands.archipelago import exchange, mail, statistics
from islands.archipelago.allocator import Allocator
from islands.archipelago.archive import Archive
from islands.archipelago.budget import Budget, Grant
from islands.archipelago.finalists import reserve_of
from islands.archipelago.front import Front
from islands.archipelago.log import Log, entry_of
from islands.archipelago.messages import Order, Orders, Report, merged
from islands.archipelago.noise import Noise
from islands.archipelago.plan import Plan, max_evals_of
from islands.archipelago.statistics import BEST_COST, HALT, HALTS, NFEV, TARGET
from islands.archipelago.violations import nearness_in
from islands.evaluation.ranking import INFEASIBLE, cost_of
from islands.settings import Settings

SHOWN = {"best": "held"} | {name: name for name in ("current", "mean", "diversity", "separation")}
"""The statistics that a changing topology sees, and their columns."""


class Coordinator:
    """The coordinator of synchronous migration. Epochs close in order, once every island has reported.

    Migrants arrive `delay` epochs late. The epoch in which a limit ends the run stays open, so that the run goes on
    unchanged if the limit is raised.
    """

    def __init__(self, plan: Plan, settings: Settings, stored: dict[str, Any] | None = None) -> None:
        self.plan, self.settings = plan, settings
        self.max_evals = max_evals_of(settings, plan.space)
        self.max_generations = float(settings.max_generations or math.inf)
        self.goal = -math.inf if settings.target is None else cost_of(plan.sign * settings.target, 0.0, 1.0)
        self.everyone, self.no_mail = np.arange(plan.n_islands), mail.empty(plan.space.dim + plan.traits)
        self.epoch, self.best_cost, self.stalled = 0, math.inf, 0
        self.mail: dict[int, np.ndarray] = {}
        """Migrants and other rows on their way, by the epoch at whose start they arrive."""
        self.reports: dict[int, list[Report]] = defaultdict(list)
        """The reports of the epochs that are open."""
        self._heard: dict[int, dict[float, float]] = defaultdict(dict)
        """By epoch, the islands that have reported, and what halted each."""
        self.summaries = statistics.first_rows(self.everyone, plan.space.dim)
        self.details: dict[int, Any] = {}
        self.log, self.archive = Log(), Archive(plan.space, stored and stored.get("archive"))
        self.noise, self.tested = Noise(found=bool(settings.noisy)), 0
        """`tested` counts the evaluations that a noisy run's finalists have had."""
        self._checks_noise = settings.noisy is None and is_preset(settings.algorithm)
        self.front = Front(plan.goals, plan.space.dim, stored and stored["front"]) if plan.goals else None
        self.is_constrained = bool(stored and stored.get("is_constrained"))
        self.stop: str | None = None
        if stored:
            self._restore(stored)
        spent = stored["spent"] if stored else np.zeros(plan.n_islands)
        self._share_budget(spent, stored and stored["budget"])
        if not stored and (first := self._requests()) is not None:
            self.mail[0] = first
        self._released = self.epoch
        self._check_stop()

    @property
    def target(self) -> float:
        """The cost at which an island halts. One noisy value proves nothing."""
        return -math.inf if self.noise.found else self.goal

    @property
    def committed(self) -> np.ndarray:
        """The evaluations that each island may have made, at a moment when no orders have gone out ahead."""
        return self.summaries[:, NFEV]

    @property
    def unspent(self) -> float:
        return (self.max_evals or math.inf) - self.tested - self.committed.sum()

    def pay_for_test(self, evaluations: int) -> None:
        self.tested += evaluations
        self._share_budget(self.committed, self.budget.store())

    def orders(self, run_ahead: bool = False) -> list[Orders]:
        """The orders that may go out now. Running ahead overlaps epochs, but only where no work can go to waste."""
        settings = self.settings
        may_stop = settings.target is not None or settings.patience or settings.callback or self.best_cost == math.inf
        may_stop = may_stop or self.noise.is_awaited or self.noise.found
        horizon = self.epoch + 1 + (self.plan.delay if run_ahead and not may_stop else 0)
        released = []
        for epoch in range(self._released, horizon):
            orders = self._orders(self.everyone, epoch, self.mail.get(epoch, self.no_mail), self.budget.grant(epoch))
            released.append(orders.only(self._unheard(epoch)) if self._heard.get(epoch) else orders)
        self._released = max(self._released, horizon)
        return released

    def receive(self, reports: Iterable[Report]) -> None:
        for report in reports:
            if (epoch := report.epoch) >= self.epoch:
                heard, islands = self._heard[epoch], report.summaries[:, statistics.ISLAND].tolist()
                if heard.keys().isdisjoint(islands):
                    self.reports[epoch].append(report)
                elif set(islands) - heard.keys():  # Replayed work reports again.
                    self.reports[epoch].append(report.only(self._unheard(epoch)))
                heard.update(zip(islands, report.summaries[:, HALT].tolist(), strict=True))

    def settle(self) -> bool:
        """If all the oldest open epoch's reports are in, close it or stop the run, and return True."""
        if self.stop or len(self._heard[self.epoch]) < self.plan.n_islands:
            return False
        report = merged(self.reports[self.epoch])
        self.summaries, self.details = report.summaries, report.details
        report = self._hear(report)
        if self.plan.n_islands > 1:
            statistics.separate(self.summaries)
        halts = set(self._heard[self.epoch].values())
        if self.noise.found and TARGET in halts:  # One noisy value met it.
            halts = halts - {TARGET} | {0}
        if TARGET in halts or (0 not in halts and not self.budget.has_more(self.summaries)):
            self.stop = HALTS[int(min(halts - {0}))]
            return True
        self._log(report)
        if not self.is_constrained and len(nearness_in(self.details.values())):
            self.is_constrained = True
            if self.plan.priors:
                self._share_budget(self.committed, self.budget.store())
            elif constrained.weights_for(self.plan.recipes, self.plan.weights) != self.plan.weights:
                self._share_budget(self.committed, None)
        self.budget.review(self.epoch, self.noise.credited(self.summaries))
        self.mail[self.epoch + 1 + self.plan.delay] = self._route(report)
        self.mail.pop(self.epoch, None)
        del self.reports[self.epoch], self._heard[self.epoch]
        self._close_epoch()
        return True

    def has_heard(self, order: Order) -> bool:
        """Whether an order was reported on for good, so that `orders` would not give it again after a restart."""
        return order.epoch < self.epoch or self._heard.get(order.epoch, {}).get(order.island) in self.plan.passing_halts

    @property
    def is_cut_off(self) -> bool:
        """Whether islands may have done work that has not been settled."""
        return self.stop in (None, "max_time", "interrupted", "error", "exhausted", "unreachable")

    def standing(self, peeks: Sequence[Report]) -> tuple[np.ndarray, dict[int, Any]]:
        """Each island's latest summary and details. `peeks` are reports from islands in the middle of an epoch.

        An island that was brought back from a snapshot may be behind its own last report.
        """
        summaries, details = self.summaries.copy(), dict(self.details)
        for report in [*(r for _, reports in sorted(self.reports.items()) for r in reports), *peeks] if peeks else ():
            for island, summary in zip(report.islands.tolist(), report.summaries, strict=True):
                if summary[NFEV] >= summaries[island, NFEV]:
                    summaries[island], details[island] = summary, report.details.get(island)
        return summaries, details

    def archive_with(self, peeks: Sequence[Report]) -> Archive:
        """A copy of the archive, with the finds of the epochs that have not closed."""
        archive = self.archive.copy()
        for report in self._open_reports(peeks):
            archive.add(report.exchanged)
        return archive

    def front_with(self, peeks: Sequence[Report]) -> Front | None:
        """A copy of the front, with the evaluations of the epochs that have not closed."""
        if front := self.front and self.front.copy():
            for report in self._open_reports(peeks):
                front.absorb(report, keep=True)
        return front

    def open_entries(self, peeks: Sequence[Report] = ()) -> list[Report]:
        """Log entries for the epochs that have not closed."""
        reports = self._open_reports(peeks)
        for report in reports:
            statistics.separate(report.summaries)
        if front := self.front and self.front.copy():
            reports = [front.absorb(report, self.plan.keep_evaluations) for report in reports]
        return [entry_of(report) for report in reports]

    def store(self, peeks: Sequence[Report]) -> dict[str, Any]:
        """All that changes but the log's entries, as plain data."""
        return {
            "epoch": self.epoch,
            "best_cost": self.best_cost,
            "stalled": self.stalled,
            "mail": self.mail,
            "summaries": self.summaries,
            "details": self.details,
            "reports": [merged(reports).store() for reports in self.reports.values() if reports],
            "spent": self.standing(peeks)[0][:, NFEV].copy(),
            "budget": self.budget.store(),
            "noise": vars(self.noise),
            "tested": self.tested,
            "is_constrained": self.is_constrained,
            "log": self.log.store(),
            "archive": self.archive.store(),
            "front": self.front and self.front.store(),
        }

    def _restore(self, stored: dict[str, Any]) -> None:
        self.epoch, self.best_cost, self.stalled = stored["epoch"], stored["best_cost"], stored["stalled"]
        self.mail, self.summaries, self.details = stored["mail"], stored["summaries"], stored["details"]
        self.log = Log(**stored["log"])
        self.noise, self.tested = Noise(**stored.get("noise", {})), stored.get("tested", 0)
        self.noise.found |= bool(self.settings.noisy)
        for report in map(Report.restore, stored["reports"]):  # A stopped island is asked again: its limit may be new.
            if len(working := report.islands[np.isin(report.summaries[:, HALT], self.plan.passing_halts)]):
                self.receive([report.only(np.isin(self.everyone, working))])

    def _share_budget(self, spent: np.ndarray, stored: Any) -> None:
        """Divide the budget among the islands. A noisy run keeps some back for its finalists."""
        plan, total = self.noise.plan_for(self.plan), self.max_evals and self.max_evals - self.tested
        if total and self.max_evals and self.noise.found:
            total -= int(max(0, min(reserve_of(self.max_evals, plan.objectives), total - spent.sum())))
        if self.is_constrained and not self.noise.found:
            priors = plan.priors and constrained.priors_for(plan.recipes, plan.priors)
            plan = dataclasses.replace(plan, priors=priors, weights=constrained.weights_for(plan.recipes, plan.weights))
        self.budget = (Allocator if plan.priors else Budget)(plan, total, spent, stored)

    def _hear(self, report: Report) -> Report:
        was_noisy = self.noise.found
        if was_noisy or self.noise.is_awaited:
            report = self.noise.hear(report, self.plan)
        if self.noise.found and not was_noisy:
            self._share_budget(self.committed, self.budget.store())
        return report

    def _requests(self) -> np.ndarray | None:
        """Rows of mail that ask for a repeated evaluation, or that tell the islands of noise."""
        budget = (self.max_evals or UNKNOWN_BUDGET * self.plan.space.dim) * self._checks_noise
        return self.noise.requests(self.plan, self.summaries, self.details, budget)

    def _log(self, report: Report) -> None:
        self.log.add(self.front.absorb(report, self.plan.keep_evaluations) if self.front else report)

    def _unheard(self, epoch: int) -> np.ndarray:
        return ~np.isin(self.everyone, list(self._heard[epoch]))

    def _open_reports(self, peeks: Sequence[Report]) -> list[Report]:
        """A merged report for each epoch that has not closed."""
        reports = defaultdict(list, {epoch: list(heard) for epoch, heard in self.reports.items()})
        for peek in peeks:
            if peek.epoch >= self.epoch and peek.islands[0] not in self._heard.get(peek.epoch, ()):
                reports[peek.epoch].append(peek)
        epochs = sorted(reports) if peeks else [self.epoch] if self.stop and self.stop in HALTS else []
        return [merged(reports[epoch]) for epoch in epochs if reports[epoch]]

    def _orders(self, islands: np.ndarray, epoch: int, arrivals: np.ndarray, grant: Grant) -> Orders:
        until, most, generations, outlook = grant
        return Orders(islands, epoch, arrivals, generations, until, self.max_generations, most, self.target, outlook)

    def _route(self, report: Report) -> np.ndarray:
        """The mail that follows from a report, sorted by target, with migrants first."""
        plan, report = self.plan, self._hear(report)
        rows = mail.along(self._edges(), report.emigrants, plan.n_islands) if plan.n_islands > 1 else self.no_mail
        if len(report.exchanged):
            self.archive.add(report.exchanged)
        if len(report.exchanged) and plan.exchange:
            rows = np.concatenate([rows, exchange.address(report.exchanged, plan, self.epoch)])
        if (own := self._requests()) is not None:
            rows = np.concatenate([rows, own])
        elif not (len(report.exchanged) and plan.exchange):
            return rows
        return rows.take(rows[:, mail.TARGET].argsort(kind="stable"), axis=0)

    def _edges(self) -> np.ndarray:
        """The edges that carry migrants in this epoch."""
        plan, graph, seed = self.plan, self.plan.topology, derive(self.plan.seed, "route", self.epoch)
        if not isinstance(graph, topologies.Topology):
            shown = {name: self.summaries[:, statistics.COLUMNS.index(of)].copy() for name, of in SHOWN.items()}
            graph = topologies.resolve(graph.at(plan.n_islands, self.epoch, shown, seed), plan.n_islands, seed)
        edges = plan.migration.route(graph.edges, seed)
        return edges if edges is graph.edges else topologies.Topology(plan.n_islands, edges).edges

    def _close_epoch(self) -> None:
        best_cost = min(self.summaries[:, BEST_COST].tolist())
        advanced = best_cost < self.best_cost
        if self.front and self.settings.patience and best_cost < INFEASIBLE:
            advanced = self.front.has_advanced()
        self.best_cost, self.stalled = best_cost, 0 if advanced else self.stalled + 1
        self.epoch += 1
        self._check_stop()

    def _check_stop(self) -> None:
        if self.best_cost < math.inf:
            self.stop = "patience" if self.stalled >= (self.settings.patience or math.inf) else None
        elif self.summaries[:, BEST_COST].min() < math.inf:  # Resumed in the epoch that found the first value.
            return
        elif self.summaries[:, NFEV].sum() >= min(max(500, (self.max_evals or 0) // 10), 100_000):
            self.stop = "failures"
