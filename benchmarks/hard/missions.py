"""The missions, as `fcmaes.astro` builds them, and the record of one run on one of them."""

from typing import Any, NamedTuple

import numpy as np

from benchmarks.quality.trial import Over

BEST_KNOWN = {
    "Cassini1": 4.9307,
    "Cassini2": 8.383,
    "Messenger": 8.6299,
    "Gtoc1": -1_581_950.0,
    "Rosetta": 1.3433,
    "Sagas": 18.188,
}
"""By the name of their class in `fcmaes.astro`. Messenger is the reduced mission."""
TUNING_MISSIONS = ("Cassini1", "Cassini2", "Messenger")
TARGETS = np.logspace(0, -3, 10)  # Gaps, as shares of the best known value.


class Task(NamedTuple):
    mission: str
    seed: int
    budget: int


class Trial:
    """It counts evaluations, and raises Over at the budget or the last target.

    `curve` has a pair for each improvement: the evaluations spent, and the gap to the best known value.
    """

    def __init__(self, task: Task) -> None:
        from fcmaes import astro

        mission = getattr(astro, task.mission)()
        self.task, self.function, self.best_known = task, mission.fun, BEST_KNOWN[task.mission]
        self.low, self.high = mission.bounds.lb, mission.bounds.ub
        self.bounds = list(zip(self.low.tolist(), self.high.tolist(), strict=True))
        self.spent, self.best, self.is_over = 0, np.inf, False
        self.curve: list[tuple[int, float]] = []

    def one(self, x: Any) -> float:
        if self.is_over:
            raise Over
        value = self.function(x)
        self.spent += 1
        if value < self.best:
            self.best = value
            self.curve.append((self.spent, (value - self.best_known) / abs(self.best_known)))
        self.is_over = self.spent >= self.task.budget or self.curve[-1][1] <= TARGETS[-1]
        return value

    def many(self, rows: Any) -> np.ndarray:
        return np.array([self.one(row) for row in rows])


def share(curve: list[tuple[int, float]]) -> float:
    """The share of the targets that a run reached."""
    return float(np.mean(curve[-1][1] <= TARGETS))


def expected_evaluations(curves: list[list[tuple[int, float]]], gap: float, budget: int) -> tuple[float, int]:
    """All the evaluations spent short of `gap`, over the runs that reached it, and the count of those runs."""
    reached = [next((spent for spent, found in curve if found <= gap), None) for curve in curves]
    successes = len(reached) - reached.count(None)
    return sum(spent or budget for spent in reached) / successes if successes else np.inf, successes
