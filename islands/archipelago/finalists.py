"""The end of a noisy run: its finalists are compared on new evaluations, and the winner is measured on others."""

import math
from typing import Any, NamedTuple

import numpy as np

from islands.archipelago import mail
from islands.archipelago.messages import Orders, Report
from islands.archipelago.plan import Plan
from islands.evaluation.batch import Batch

SHARE, FEWEST, MOST = 0.05, 24, 600  # Evaluations for the finalists: this share of the budget, within these,
LARGEST_SHARE = 0.25  # and never more than this share.
FRONT_SHARE, MOST_FOR_A_FRONT = 0.15, 5000  # With several objectives there are many points to measure.
MOST_FINALISTS = 6
CLEARLY = 1.5  # Standard errors by which a rival must beat an averaged answer, which rests on far more evaluations.
CHUNK = 32  # Evaluations in one order. A kill loses the orders that were out.


def reserve_of(budget: float, objectives: int = 1) -> int:
    share, most = (SHARE, MOST) if objectives == 1 else (FRONT_SHARE, MOST_FOR_A_FRONT)
    return int(min(max(share * budget, FEWEST), most, LARGEST_SHARE * budget))


class Measured(NamedTuple):
    """Means over a point's evaluations. A front has a row a point."""

    genes: np.ndarray
    value: Any
    error: Any
    constraints: np.ndarray
    info: Any
    doubt: float = 0.0
    """The violation, were each constraint two standard errors worse."""

    @property
    def violation(self) -> float:
        return float(np.maximum(self.constraints, 0).sum())


class Finalists:
    """Two rounds eliminate finalists, and a third measures the winner. Islands evaluate them outside any epoch."""

    def __init__(self, plan: Plan, stored: dict[str, Any]) -> None:
        self.plan, self.genes, self.budget = plan, stored["genes"], stored["budget"]
        self.has_favourite = stored["has_favourite"]
        """Whether the first is an averaged answer."""
        self.answers = {key: Batch(**batch) for key, batch in stored.get("answers", {}).items()}
        """The scored chunks, by round and by number within it."""
        self._out: dict[int, tuple[int, int]] = {}

    @property
    def spent(self) -> int:
        return sum(map(len, self.answers.values()))

    def orders(self, first_number: int) -> list[Orders]:
        """Those that are due and not yet out. Their epochs count down from `-first_number`, which tells them apart."""
        orders = []
        for key, rows in self._due():
            if key not in self._out.values():
                number, island = first_number + len(self._out), key[1] % self.plan.n_islands
                self._out[-number] = key
                arrivals = np.zeros((len(rows), mail.HEADER + self.plan.space.dim))
                arrivals[:, mail.TARGET], arrivals[:, mail.HEADER :] = island, self.genes[rows]
                never = np.full(1, np.inf)
                orders.append(Orders(np.array([island]), -number, arrivals, never, never, math.inf, never, -math.inf))
        return orders

    def receive(self, report: Report) -> bool:
        """Take in a chunk's answers. False if they were already in."""
        if (key := self._out.get(report.epoch)) is None or key in self.answers:
            return False
        self.answers[key] = report.evaluations[0][2]
        return True

    @property
    def is_done(self) -> bool:
        return not self._due()

    def winner(self) -> Measured:
        """Measured on the last round alone, which played no part in the choice."""
        return self._measured(self._field(2)[0], rounds=(2,))

    def store(self) -> dict[str, Any]:
        answers = {key: vars(batch) for key, batch in self.answers.items()}
        return {"genes": self.genes, "budget": self.budget, "has_favourite": self.has_favourite, "answers": answers}

    def _due(self) -> list[tuple[tuple[int, int], np.ndarray]]:
        """The unanswered chunks of the first round that has any."""
        for turn in range(3):
            if due := [(key, rows) for key, rows in self._chunks(turn).items() if key not in self.answers]:
                return due
        return []

    def _chunks(self, turn: int) -> dict[tuple[int, int], np.ndarray]:
        field, quarter = self._field(turn), self.budget // 4 * (len(self.genes) > 1)
        rows = np.resize(field, quarter if turn < 2 else self.budget - 2 * quarter)
        return {(turn, start // CHUNK): rows[start : start + CHUNK] for start in range(0, len(rows), CHUNK)}

    def _field(self, turn: int) -> list[int]:
        """The finalists that are left in a round, best first."""
        if turn == 0:
            return list(range(len(self.genes)))
        field = self._field(turn - 1)
        measured = {number: self._measured(number, range(turn)) for number in field}

        def standing(number: int) -> tuple[float, float]:
            lead = CLEARLY * math.sqrt(2) * measured[0].error if self.has_favourite and number == 0 else 0.0
            cost = self.plan.sign * measured[number].value - lead
            excess = measured[number].doubt if turn == 2 else measured[number].violation  # Early errors are too wide.
            return (math.inf, 0) if math.isnan(cost) else (excess, cost)

        return sorted(field, key=standing)[: 1 if turn == 2 else max(2, len(field) // 3)]

    def _measured(self, number: int, rounds: Any) -> Measured:
        values: list[float] = []
        details: list[dict[str, Any]] = []
        for turn in rounds:
            for key, rows in self._chunks(turn).items():
                batch = self.answers[key]
                own = np.flatnonzero((rows == number) & np.isfinite(batch.values)).tolist()
                values += batch.values[own].tolist()
                details += map(batch.details, own)
        if not values:
            return Measured(self.genes[number], math.nan, math.inf, np.empty(0), {})
        alike = np.array(
            [each["constraints"] for each in details if len(each["constraints"]) == len(details[0]["constraints"])]
        )
        value, error = mean_of(np.array(values))
        constraints, errors = mean_of(alike)
        doubt = float(np.maximum(constraints + 2 * np.nan_to_num(errors, posinf=0), 0).sum())
        return Measured(self.genes[number], float(value), float(error), constraints, details[-1]["info"], doubt)


def mean_of(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean and its standard error. They are exact where all rows are equal."""
    offsets = rows - rows[0]
    error = offsets.std(axis=0, ddof=1) / math.sqrt(len(rows)) if len(rows) > 1 else offsets[0] + np.inf
    return rows[0] + offsets.mean(axis=0), error
