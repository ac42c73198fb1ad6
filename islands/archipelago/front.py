"""The front of a run with several objectives: a bounded archive of the evaluations that no other dominates."""

import copy
from typing import Any

import numpy as np

from islands.archipelago.messages import Report
from islands.evaluation import pareto
from islands.evaluation.batch import Batch
from islands.evaluation.goals import Goals

CAPACITY, THINNED = 2000, 1200  # Points. A front that outgrows the first is thinned to the second.
PROGRESS = 1e-4  # For `patience`: the least gain in hypervolume that counts, with each objective's range as 1.


class Front:
    """Until a feasible point is found, it holds the one with the least violation. Its arrays never change in place."""

    def __init__(self, goals: Goals, dim: int, stored: Any = None) -> None:
        self.goals = goals
        self.batch = Batch(**stored["batch"]) if stored else Batch.of(np.empty((0, dim)))
        self.reference: np.ndarray | None = stored and stored["reference"]
        """The costs up to which the hypervolume is measured. The first feasible evaluations fix them."""
        self._mark: np.ndarray | None = stored and stored["mark"]
        """The front's costs when it last advanced."""
        self._hypervolume: float | None = None

    @property
    def costs(self) -> np.ndarray:
        return self.goals.values_in(self.batch) * self.goals.signs

    @property
    def hypervolume(self) -> float:
        if self._hypervolume is None:
            self._hypervolume = 0.0 if self.reference is None else pareto.hypervolume(self.costs, self.reference)
        return self._hypervolume

    def add(self, *batches: Batch) -> None:
        """Take in scored rows."""
        pool = Batch.joined([self.batch, *batches])
        costs, answered = self.goals.values_in(pool) * self.goals.signs, np.isfinite(pool.values)
        if len(rows := np.flatnonzero(answered & (pool.violations == 0))):
            rows = rows[pareto.nondominated(costs[rows])]
            if self.reference is None:
                self.reference = _reference(costs[rows], costs[answered])
            if len(rows) > CAPACITY:
                rows = rows[pareto.representatives(pareto.normalised(costs[rows]), THINNED)]
        elif len(rows := np.flatnonzero(pool.violations > 0)):
            rows = rows[[pool.violations[rows].argmin()]]
        if len(rows) and rows.max() >= len(self.batch):
            self.batch, self._hypervolume = pool.take(rows), None

    def absorb(self, report: Report, keep: bool) -> Report:
        """Take in an epoch's evaluations, and return the report for the log: with only the failures, unless `keep`."""
        self.add(*(batch for *_, batch in report.evaluations))
        failed = [
            (e, i, batch.take(np.array(sorted(batch.failures)))) for e, i, batch in report.evaluations if batch.failures
        ]
        return report._replace(evaluations=report.evaluations if keep else failed, hypervolume=self.hypervolume)

    def has_advanced(self) -> bool:
        """Whether it has gained since the last time that this was true."""
        costs, gain = self.costs, np.inf
        if self._mark is not None:
            both, corner = (
                pareto.normalised(np.vstack([costs, self._mark])),
                np.full(len(self.goals), 1 + pareto.MARGIN),
            )
            gain = pareto.hypervolume(both[: len(costs)], corner) - pareto.hypervolume(both[len(costs) :], corner)
        if gain > PROGRESS:
            self._mark = costs
        return gain > PROGRESS

    def in_order(self) -> Batch:
        """The points, from the best in the first objective to the worst."""
        return self.batch.take(np.lexsort(self.costs.T[::-1]))

    def holding(self, batch: Batch) -> "Front":
        """A copy with other points."""
        other = self.copy()
        other.batch, other._hypervolume = batch, None
        return other

    def copy(self) -> "Front":
        return copy.copy(self)

    def store(self) -> dict[str, Any]:
        return {"batch": vars(self.batch), "reference": self.reference, "mark": self._mark}


def _reference(front: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """Beyond the first front, and beyond most of what was seen with it, so that later fronts have room to spread."""
    worst = np.maximum(front.max(axis=0), np.quantile(seen, 0.75, axis=0, method="higher"))
    return worst + pareto.MARGIN * pareto.widths(seen.min(axis=0), worst)
