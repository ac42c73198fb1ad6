"""What the objective said of some candidates, filled in as the answers come."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np


@dataclass
class Scores:
    """A row a candidate. `details` holds a row's constraint values and info, and `failures` why it has no value."""

    values: np.ndarray
    violations: np.ndarray
    known: np.ndarray
    details: dict[int, tuple[Any, Any]] = field(default_factory=dict)
    failures: dict[int, str] = field(default_factory=dict)

    @classmethod
    def blank(cls, n: int) -> "Scores":
        return cls(np.zeros(n), np.zeros(n), np.zeros(n, dtype=bool))

    def fail(self, row: int, cause: str) -> None:
        self.values[row], self.known[row], self.failures[row] = np.nan, True, cause

    def merge(self, rows: np.ndarray, other: "Scores") -> None:
        """Take over `other`, whose rows are our `rows`."""
        self.values[rows], self.violations[rows], self.known[rows] = other.values, other.violations, other.known
        self.details.update({int(rows[row]): detail for row, detail in other.details.items()})
        self.failures.update({int(rows[row]): cause for row, cause in other.failures.items()})

    def take(self, rows: np.ndarray) -> "Scores":
        place = {row: index for index, row in enumerate(rows.tolist())}
        details = {place[row]: detail for row, detail in self.details.items() if row in place}
        failures = {place[row]: cause for row, cause in self.failures.items() if row in place}
        return Scores(self.values[rows], self.violations[rows], self.known[rows], details, failures)
