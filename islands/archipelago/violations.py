"""An island's own measure of violation, in which each constraint counts in units of its usual size."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from islands.algorithms.linear_constraints import LinearConstraints
from islands.archipelago.mail import COST
from islands.evaluation.batch import Batch
from islands.evaluation.ranking import INFEASIBLE, costs_of

SAMPLE = 8  # Values of a constraint after which its size is settled.
ACTIVE = 1e-4  # A constraint is active within this share of its size,
THIN = 1e-2  # and always if its limits are this close together.


class Violations:
    """Rescales violations for the recipe, so that multiplying a constraint changes nothing.

    Costs that leave the island are put back in the user's units.
    """

    def __init__(self, linear: LinearConstraints | None, rescales: bool, stored: Any = None) -> None:
        self.linear, self.rescales = linear, rescales
        known: Any = stored["constraints"] if stored else np.empty((3, 0))
        self.sizes, self.seen, self.widths = known
        """For each constraint: its size, how many values that is from, and the distance between its limits."""
        self.plain: dict[float, float] = dict(stored["plain"].tolist()) if stored else {}
        """For the costs that the recipe may still hold, those in the user's units."""

    def costs(self, batch: Batch, costs: np.ndarray, members: np.ndarray) -> np.ndarray:
        """The batch's `costs` in our units. `members` are the costs that the recipe holds."""
        excess = batch.constraints
        if excess.shape[1] > len(self.seen) or self.seen.min() < SAMPLE:
            self._measure(batch, excess)
        rows = np.flatnonzero(_are_infeasible(costs))
        if not (len(rows) and self.rescales):
            return costs
        with np.errstate(all="ignore"):
            scaled = np.fmax(excess[rows] / self.sizes[: excess.shape[1]], 0).sum(axis=1)
        scaled = np.where(scaled > 0, costs_of(scaled, scaled, 1.0), costs[rows])
        if len(self.plain) > 4 * len(members) + 200:
            self.plain = {cost: self.plain[cost] for cost in members.tolist() if cost in self.plain}
        self.plain.update(zip(scaled.tolist(), costs[rows].tolist(), strict=True))
        costs = costs.copy()
        costs[rows] = scaled
        return costs

    def leaving(self, rows: np.ndarray) -> np.ndarray:
        """Rows of mail, with costs in the user's units."""
        for row in np.flatnonzero(_are_infeasible(rows[:, COST])) if self.plain else ():
            rows[row, COST] = self.plain.get(rows.item(row, COST), np.inf)
        return rows

    def arriving(self, rows: np.ndarray) -> np.ndarray:
        """An infeasible arrival's violation cannot be put in our units, so it counts as the worst."""
        if self.rescales and max(rows[:, COST].tolist(), default=0) >= INFEASIBLE:
            rows = rows.copy()
            rows[_are_infeasible(rows[:, COST]), COST] = np.inf
        return rows

    def described(self, details: dict[str, Any]) -> dict[str, Any]:
        """The best's details, with how near its limit each constraint must be to be active."""
        if not len(self.sizes):
            return details
        return details | {"nearness": np.where(self.widths <= THIN * self.sizes, np.inf, ACTIVE * self.sizes)}

    def store(self) -> dict[str, Any]:
        return {"constraints": np.array([self.sizes, self.seen, self.widths]), "plain": np.array([*self.plain.items()])}

    def _measure(self, batch: Batch, excess: np.ndarray) -> None:
        """A size is the median distance from the limit in the first batches. A linear constraint's is known."""
        more = (0, max(excess.shape[1] - len(self.seen), 0))
        self.sizes, self.seen = np.pad(self.sizes, more), np.pad(self.seen, more)
        self.widths = np.pad(self.widths, more, constant_values=np.inf)
        usable = np.isfinite(excess) & (excess != 0)
        for column in np.flatnonzero((self.seen[: excess.shape[1]] < SAMPLE) & usable.any(axis=0)).tolist():
            rows = np.flatnonzero(usable[:, column])
            self.sizes[column] = max(self.sizes[column], np.median(abs(excess[rows, column])))
            self.seen[column] += len(rows)
            self.widths[column] = -batch.margins[rows[0], column].sum()
        for column, row in enumerate(self.linear.columns(batch.genes, batch.margins) if self.linear else ()):
            if self.linear and row >= 0:
                self.sizes[column], self.seen[column] = self.linear.spreads[row] / 10, SAMPLE
                self.widths[column] = self.linear.high[row] - self.linear.low[row]


def nearness_in(details: Iterable[Any]) -> np.ndarray:
    """How near its limit each constraint must be to be active. It is empty if no island has seen constraints."""
    return next((each["nearness"] for each in details if each and "nearness" in each), np.empty(0))


def active_among(constraints: np.ndarray, details: Iterable[Any]) -> np.ndarray:
    """Which of these constraint values, of one point or a row a point, are at or past their limits."""
    count = constraints.shape[-1]
    return constraints >= -np.pad(nearness_in(details), (0, count))[:count]


def _are_infeasible(costs: np.ndarray) -> np.ndarray:
    return (costs >= INFEASIBLE) & (costs < np.inf)
