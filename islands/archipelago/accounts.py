"""An island's accounts: its ledger, and the epoch's improvements, failures and evaluations."""

import dataclasses
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from islands.archipelago.ledger import EPOCH, IMPROVEMENT_COLUMNS, LOGGED, account
from islands.archipelago.plan import Plan
from islands.problem.scores import Scores


@dataclass
class Accounts:
    """`details` are the constraint values and info of the best so far. `improvements` has room past those logged."""

    ledger: np.ndarray
    improvements: np.ndarray = field(default_factory=lambda: np.empty((0, IMPROVEMENT_COLUMNS)))
    details: Any = None
    failures: list[tuple[np.ndarray, str]] = field(default_factory=list)
    evaluations: list[np.ndarray] = field(default_factory=list)

    def open(self, epoch: int) -> None:
        self.ledger[EPOCH], self.ledger[LOGGED], self.failures, self.evaluations = epoch, 0, [], []

    def enter(self, genes: np.ndarray, scores: Scores, plan: Plan) -> np.ndarray:
        """Enter scored candidates as a generation, and return their costs."""
        costs = np.empty(len(genes))
        self.make_room(len(genes))
        best = account(self.ledger, self.improvements, genes, scores.values, scores.violations, plan.sign, costs)
        if best >= 0:
            self.details = scores.details.get(best)
        if scores.failures:
            self.failures.extend((genes[row].copy(), cause) for row, cause in sorted(scores.failures.items()))
        if plan.keep_evaluations:
            self.evaluations.append(np.column_stack([scores.values, scores.violations, genes]))
        return costs

    def logged(self) -> np.ndarray:
        return self.improvements[: int(self.ledger.item(LOGGED))]

    def make_room(self, more: int) -> None:
        if self.ledger.item(LOGGED) + more > len(self.improvements):
            spare = np.empty((len(self.logged()) + 2 * more + 64, IMPROVEMENT_COLUMNS))
            self.improvements = np.concatenate([self.logged(), spare])

    def draft(self) -> "Accounts":
        """A copy that can be written in."""
        return dataclasses.replace(
            self, ledger=self.ledger.copy(), failures=self.failures.copy(), evaluations=self.evaluations.copy()
        )
