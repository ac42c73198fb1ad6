"""Runs with several objectives, compared by hypervolume up to one reference point for all the runs of a problem."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from islands.evaluation import pareto
from islands.study.cases import Case

SNAPSHOTS, SNAPSHOT_POINTS = 16, 100
Fronts = list[tuple[int, np.ndarray]]
"""A run's feasible front after some counts of evaluations, as costs to minimise. The last is whole."""


class Snapshots:
    """Thinned fronts from along a run, kept until the reference point is known."""

    def __init__(self, budget: int) -> None:
        self._step, self._taken = budget / SNAPSHOTS, Fronts()

    def is_due(self, nfev: int) -> bool:
        return nfev // self._step > (self._taken[-1][0] // self._step if self._taken else 0)

    def add(self, nfev: int, costs: np.ndarray) -> None:
        if len(costs) > SNAPSHOT_POINTS:
            costs = costs[pareto.representatives(pareto.normalised(costs), SNAPSHOT_POINTS)]
        self._taken.append((nfev, costs))

    def watch(self, result: Any) -> None:
        """A run's callback."""
        if self.is_due(result.nfev):
            self.add(result.nfev, feasible_costs(result))

    def ending_with(self, nfev: int, costs: np.ndarray) -> Fronts:
        return [*(taken for taken in self._taken if taken[0] < nfev), (nfev, costs)]


def feasible_costs(result: Any) -> np.ndarray:
    return (result.fun * result.goals.signs)[: len(result.fun) * (result.violation == 0)]


def reference_for(case: Case, records: list[dict[str, Any]]) -> list[float] | None:
    """The user's, or else a little beyond the worst of each objective on any run's final front."""
    ends = [costs for record in records if "fronts" in record and len(costs := record["fronts"][-1][1])]
    if case.reference or not (ends and case.goals):
        return case.reference
    best, worst = np.min([end.min(axis=0) for end in ends], axis=0), np.max([end.max(axis=0) for end in ends], axis=0)
    return ((worst + pareto.MARGIN * pareto.widths(best, worst)) * case.goals.signs).tolist()


def measured(case: Case, record: dict[str, Any], reference: list[float] | None) -> dict[str, Any]:
    """The record with hypervolumes for its values."""
    if not case.goals or "fronts" not in record:
        return record
    corner = np.array(reference or np.nan) * case.goals.signs
    steps = [(nfev, 0, 0, pareto.hypervolume(costs, corner), 0) for nfev, costs in record["fronts"] if len(costs)]
    course = np.array(steps, dtype=float).reshape(-1, 5).T
    value = float(course[3, -1]) if steps else 0.0
    course[3] = np.minimum(np.maximum.accumulate(course[3]), value)  # Thinning loses a little, and unevenly.
    rising = course[:, np.diff(course[3], prepend=-1) > 0]
    return record | {"summary": record["summary"] | {"value": value}, "improvements": rising}


def points_of(case: Case, record: Mapping[str, Any]) -> list[list[float]]:
    """The run's final front, in the user's terms."""
    return (record["fronts"][-1][1] * case.goals.signs).tolist() if case.goals and "fronts" in record else []
