"""An island's running statistics, one row of its counts and its best, and the kernels that write in it."""

import dataclasses
import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from islands.compiling.jit import kernel
from islands.evaluation.batch import Batch
from islands.evaluation.ranking import INFEASIBLE, cost_of

COLUMNS = (
    *("epoch", "island", "nfev", "nit", "failures", "infinite", "best_cost", "best_value", "best_violation", "held"),
    *("logged", "halt", "size", "current", "mean", "diversity", "separation"),
)
# BEST_* is the best that the island evaluated itself, and HELD the lowest cost with arrivals counted.
# INFINITE counts the values that were infinite in the wanted direction, and LOGGED the epoch's improvements.
EPOCH, ISLAND, NFEV, NIT, FAILURES, INFINITE, BEST_COST, BEST_VALUE, BEST_VIOLATION, HELD, LOGGED = range(11)
# Only a summary, which is a copy of the row as an epoch ends, has these filled in.
HALT, SIZE, CURRENT, MEAN, DIVERSITY, SEPARATION, HEADER = range(11, 18)
BEST, CENTRE, FIRST_INFINITE = range(3)  # The points that follow the header.

HALTS = (None, "target", "max_evals", "max_generations", "rule")
"""What may halt an island, by its number in the HALT column. "rule" is its recipe's own stop."""
TARGET, MAX_EVALS, MAX_GENERATIONS, RULE = range(1, 5)
IMPROVEMENT_COLUMNS = 4  # epoch, island, the count of evaluations on that island, cost


@dataclass
class Statistics:
    """The row, and what the epoch adds to the run's tables. `improvements` has room past those that are logged."""

    row: np.ndarray
    improvements: np.ndarray = field(default_factory=lambda: np.empty((0, IMPROVEMENT_COLUMNS)))
    details: dict[str, Any] | None = None
    """The constraint values and info of the best."""
    evaluations: list[Batch] = field(default_factory=list)
    """The failed ones, or all if they are kept."""

    def open(self, epoch: int) -> None:
        self.row[EPOCH], self.row[LOGGED], self.evaluations = epoch, 0, []

    def enter(self, batch: Batch, sign: float, keep: bool) -> np.ndarray:
        """Count a scored batch as a generation, and return its costs."""
        costs = np.empty(len(batch.genes))
        self.make_room(len(costs))
        best = count(self.row, self.improvements, batch.genes, batch.values, batch.violations, batch.free, sign, costs)
        if best >= 0:
            self.details = batch.details(best) if batch.info or batch.margins.size or batch.objectives.size else None
        if keep or batch.failures:
            rows = np.arange(len(costs)) if keep else np.array(sorted(batch.failures))
            self.evaluations.append(batch.take(rows[~batch.free[rows]]))
        return costs

    def logged(self) -> np.ndarray:
        return self.improvements[: int(self.row.item(LOGGED))]

    def make_room(self, more: int) -> None:
        if self.row.item(LOGGED) + more > len(self.improvements):
            spare = np.empty((len(self.logged()) + 2 * more + 64, IMPROVEMENT_COLUMNS))
            self.improvements = np.concatenate([self.logged(), spare])

    def copy(self) -> "Statistics":
        return dataclasses.replace(self, row=self.row.copy(), evaluations=self.evaluations.copy())


def first_rows(islands: Any, dim: int) -> np.ndarray:
    rows = np.zeros((len(islands), HEADER + 3 * dim))
    rows[:, EPOCH], rows[:, ISLAND], rows[:, BEST_COST], rows[:, HELD] = -1, islands, np.inf, np.inf
    rows[:, BEST_VALUE] = rows[:, BEST_VIOLATION] = np.nan
    return rows


def point_of(row: np.ndarray, which: int) -> np.ndarray:
    return row[HEADER:].reshape(3, -1)[which]


def set_best(row: np.ndarray, genes: np.ndarray, value: float, violation: float, sign: float) -> None:
    row[[BEST_COST, BEST_VALUE, BEST_VIOLATION]] = cost_of(value, violation, sign), value, violation
    point_of(row, BEST)[:] = genes


@kernel(allocates=False)
def count(
    row: np.ndarray,
    improvements: np.ndarray,
    genes: np.ndarray,
    values: np.ndarray,
    violations: np.ndarray,
    free: np.ndarray,
    sign: float,
    costs: np.ndarray,
) -> int:
    """Enter a generation, and fill in its `costs`. Returns the index of a new best, or -1."""
    best, best_cost, paid, dim = -1, row[BEST_COST], 0, genes.shape[1]
    for i in range(len(costs)):
        cost = costs[i] = cost_of(values[i], violations[i], sign)
        paid += not free[i]
        if cost < best_cost:
            best, best_cost, entry = i, cost, int(row[LOGGED])
            improvements[entry, 0], improvements[entry, 1] = row[EPOCH], row[ISLAND]
            improvements[entry, 2], improvements[entry, 3] = row[NFEV] + paid, cost
            row[LOGGED] += 1
        if cost >= INFEASIBLE and not free[i]:
            row[FAILURES] += cost == math.inf or not math.isfinite(values[i])
            if sign * values[i] == -math.inf and violations[i] == 0:
                for j in range(0 if row[INFINITE] else dim):
                    row[HEADER + FIRST_INFINITE * dim + j] = genes[i, j]
                row[INFINITE] += 1
    if best >= 0:
        row[BEST_COST], row[HELD] = best_cost, min(best_cost, row[HELD])
        row[BEST_VALUE], row[BEST_VIOLATION] = values[best], violations[best]
        for j in range(dim):
            row[HEADER + j] = genes[best, j]
    row[NFEV] += paid
    row[NIT] += 1
    return best


@kernel(allocates=False)
def halt_of(row: np.ndarray, max_generations: float, max_evals: float, target: float) -> int:
    """The limit that an island has reached, or 0."""
    if row[BEST_COST] <= target:
        return TARGET
    return MAX_GENERATIONS if row[NIT] >= max_generations else MAX_EVALS if row[NFEV] >= max_evals else 0


@kernel
def summarise(summary: np.ndarray, positions: np.ndarray, costs: np.ndarray, width: np.ndarray) -> None:
    """Fill in the members' statistics. Distances are root mean squares, in variables' ranges."""
    n, dim = positions.shape
    centre, squares = summary[HEADER + CENTRE * dim :], np.zeros(dim)
    current, total, feasible, spread = math.inf, 0.0, 0, 0.0
    for i in range(n):
        current = min(current, costs[i])
        if costs[i] < INFEASIBLE:
            total, feasible = total + costs[i], feasible + 1
        for j in range(dim):
            offset = positions[i, j] - positions[0, j]  # About a member, so that a tight cluster keeps its digits.
            centre[j] += offset
            squares[j] += offset * offset
    for j in range(dim if n else 0):
        spread += max(squares[j] / n - (centre[j] / n) ** 2, 0.0) / width[j] ** 2
        centre[j] = (centre[j] / n + positions[0, j]) / width[j]
    summary[SIZE], summary[CURRENT], summary[DIVERSITY] = n, current, math.sqrt(spread / dim)
    summary[MEAN] = total / feasible if feasible else math.inf


@kernel
def separate(summaries: np.ndarray) -> None:
    """Fill in how far each island's centre lies from the centre of them all."""
    n, dim = len(summaries), (summaries.shape[1] - HEADER) // 3
    middle = np.zeros(dim)
    for i in range(n):
        for j in range(dim):
            middle[j] += summaries[i, HEADER + CENTRE * dim + j] / n
    for i in range(n):
        total = 0.0
        for j in range(dim):
            total += (summaries[i, HEADER + CENTRE * dim + j] - middle[j]) ** 2
        summaries[i, SEPARATION] = math.sqrt(total / dim)
