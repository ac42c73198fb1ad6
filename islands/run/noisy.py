"""A noisy run's answer. Its best single value is biased, so the answer is chosen and measured on new evaluations."""

import math
from typing import Any

import numpy as np

from islands.archipelago.coordinator import Coordinator
from islands.archipelago.finalists import FEWEST, MOST_FINALISTS, Finalists, Measured, reserve_of
from islands.archipelago.messages import Report
from islands.archipelago.repeat import changes_in, others_of
from islands.archipelago.statistics import BEST, BEST_COST, BEST_VALUE, CENTRE, MEAN, NFEV, point_of
from islands.evaluation.batch import Batch
from islands.evaluation.ranking import cost_of, values_of
from islands.hosts.host import Host

RETRY = 1.3  # After a test that misses the target, the run grows by this factor before the next.


class NoisyAnswer:
    """It holds back the coordinator's stop while the finalists are tested."""

    kind = Finalists

    def __init__(self, coordinator: Coordinator, stored: Any = None, evaluations: Any = None) -> None:
        stored, self.evaluations = stored or {}, evaluations
        self.coordinator, self.plan = coordinator, coordinator.plan
        self.finalists = stored.get("finalists") and self.kind(self.plan, stored["finalists"])
        self.measured = stored.get("measured") and Measured(**stored["measured"])
        self.measured_at: float = stored.get("measured_at", 0.0)
        """The islands' count of evaluations at the last test."""
        self.before: list[float] | None = stored.get("before")
        """The best's value and `others_of`, while it is evaluated again because it met the target."""
        self._ending: str | None = None
        self._orders_given = 2  # An island that has not begun is in epoch -1.

    @property
    def applies(self) -> bool:
        return self.coordinator.noise.found and self.coordinator.summaries[:, BEST_COST].min() < math.inf

    @property
    def spent(self) -> int:
        return self.coordinator.tested + (self.finalists.spent if self.finalists else 0)

    def review(self, is_late: bool = False) -> None:
        """Start a test if the run is about to end, or seems to have met its target. `is_late` is for `max_time`."""
        coordinator = self.coordinator
        if coordinator.stop == "target" and coordinator.noise.is_unknown:
            return self._repeat_best()
        if not self.applies or self.finalists:
            return
        spent = coordinator.summaries[:, NFEV].sum()
        if self.measured and spent == self.measured_at:
            if (
                not self.plan.goals
                and cost_of(self.measured.value, self.measured.violation, self.plan.sign) <= coordinator.goal
            ):
                coordinator.stop = "target"
            return
        may_test = reserve_of(spent) >= FEWEST and spent >= RETRY * self.measured_at
        if coordinator.stop or is_late or (may_test and self._typical_cost <= coordinator.goal):
            budget = int(
                min(
                    math.inf if coordinator.stop == "max_evals" else reserve_of(spent, self.plan.objectives),
                    coordinator.unspent,
                )
            )
            if budget:
                self._ending, coordinator.stop = coordinator.stop or ("max_time" if is_late else None), None
                candidates = {"genes": self._candidates(), "has_favourite": bool(coordinator.noise.estimates)}
                self.finalists = self.kind(self.plan, candidates | {"budget": budget})

    def step(self, host: Host, deadline: float) -> None:
        coordinator, finalists = self.coordinator, self.finalists
        host.send(finalists.orders(self._orders_given))
        for report in host.work(deadline):
            if report.epoch >= 0:
                coordinator.receive([report])
            elif finalists.receive(report) and self.plan.keep_evaluations:
                self._log(report)
        if finalists.is_done:
            if self.before:
                coordinator.noise.judge(*changes_in(Batch.joined([*finalists.answers.values()]), *self.before))
                self.before, self._ending = None, None if coordinator.noise.found else "target"
            else:
                self.measured, self.measured_at = finalists.winner(), coordinator.summaries[:, NFEV].sum()
            self.finalists, self._orders_given = None, self._orders_given + len(finalists.answers)
            coordinator.pay_for_test(finalists.spent)
            coordinator.stop, self._ending = self._ending, None
            self.review()

    def current(self, summaries: np.ndarray) -> Measured:
        """The tested answer or, if the search has gone on since, the favourite with its island's mean and no error."""
        coordinator = self.coordinator
        if self.measured and (
            summaries[:, NFEV].sum() == self.measured_at or coordinator.stop in ("target", "max_time")
        ):
            return self.measured
        value = float(values_of(np.array(self._typical_cost), self.plan.sign))
        return Measured(self._candidates()[0], value, math.nan, np.empty(0), {})

    def store(self) -> dict[str, Any]:
        finalists, measured = self.finalists and self.finalists.store(), self.measured and self.measured._asdict()
        return {
            "finalists": finalists,
            "measured": measured,
            "measured_at": float(self.measured_at),
            "before": self.before,
        }

    def _repeat_best(self) -> None:
        """The target was met before anything was known of noise. One more evaluation tells whether that was luck."""
        coordinator = self.coordinator
        leader = int(coordinator.summaries[:, BEST_COST].argmin())
        genes = point_of(best := coordinator.summaries[leader], BEST)[None].copy()
        if coordinator.unspent >= 1 and not (self.evaluations is not None and self.evaluations.are_given(genes).all()):
            self.before, coordinator.stop = [best.item(BEST_VALUE), others_of(coordinator.details.get(leader))], None
            self.finalists = Finalists(self.plan, {"genes": genes, "has_favourite": False, "budget": 1})

    @property
    def _typical_cost(self) -> float:
        """The best population's mean cost. Islands that average are preferred, since elitism biases a mean."""
        averaged = [cost for cost, _ in self.coordinator.noise.estimates.values()]
        return min(averaged, default=self.coordinator.summaries[:, MEAN].min())

    def _candidates(self) -> np.ndarray:
        """The averaged answers, the centre of the island with the best mean, and the islands' luckiest points."""
        summaries, space = self.coordinator.summaries, self.plan.space
        estimates = sorted(self.coordinator.noise.estimates.values(), key=lambda estimate: estimate[0])
        luckiest = summaries[summaries[:, BEST_COST].argsort(kind="stable")]
        points = [genes for _, genes in estimates[:2]]
        points += [point_of(row, BEST) for row in luckiest[:MOST_FINALISTS] if row[BEST_COST] < math.inf]
        centre = point_of(summaries[summaries[:, MEAN].argmin()], CENTRE) * space.width
        points.insert(min(len(estimates), 2) or 1, centre.clip(space.low, space.high))
        if self.evaluations is not None and (admitted := self.evaluations.admits(np.array(points))).any():
            points = [*np.array(points)[admitted]]
        distinct = {genes.tobytes(): genes for genes in space.canonical(np.array(points))}
        return np.array([*distinct.values()][:MOST_FINALISTS])

    def _log(self, report: Report) -> None:
        evaluations = [(self.coordinator.epoch, island, batch) for _, island, batch in report.evaluations]
        self.coordinator.log.add_evaluations(report._replace(evaluations=evaluations))
