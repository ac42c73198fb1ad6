"""An island: one population that carries out orders. Its course follows from its state, arrivals and values alone."""

import math
from collections import deque
from time import monotonic
from typing import Any

import numpy as np

from islands.archipelago import mail
from islands.archipelago.compiled_loop import FULL, generations, note_pause
from islands.archipelago.messages import Order, Report
from islands.archipelago.plan import Plan
from islands.archipelago.population import Population
from islands.archipelago.statistics import (
    EPOCH,
    HALT,
    HELD,
    NFEV,
    NIT,
    RULE,
    TARGET,
    Statistics,
    first_rows,
    halt_of,
)
from islands.evaluation.batch import Batch
from islands.evaluation.evaluations import Evaluations
from islands.evaluation.objective import Objective

NO_ROWS = np.empty(0, dtype=np.int64)


def score_rows(objective: Objective, batch: Batch, rows: np.ndarray, island: int, deadline: float) -> None:
    """Score some rows of a batch. The answers so far are kept if a call raises."""
    part = batch.take(rows)
    try:
        objective.score(part, island, deadline)
    finally:
        batch.put(rows, part)


class Island:
    """A population with its statistics and its queue of orders.

    It can be stored at any moment, even with a generation half scored: `batch` holds the answers so far.
    """

    def __init__(self, number: int, plan: Plan, stored: Any = None, evaluations: Evaluations | None = None) -> None:
        self.number, self.plan, self.evaluations = number, plan, evaluations
        self.population = Population(number, plan, evaluations, stored or {})
        self.statistics = Statistics(first_rows([number], plan.space.dim)[0])
        self.orders: deque[Order] = deque()
        self.batch: Batch | None = None
        self.claimed = NO_ROWS
        """Where evaluations are shared, the rows of the batch that this island evaluates in this round."""
        self.arrived = mail.NOBODY
        self._set_aside: tuple[Batch | None, np.ndarray] | None = None
        """The batch and its claimed rows, while the island tests a noisy run's finalists."""
        if stored:
            self._restore(stored)

    def advance(
        self, objective: Objective | None = None, deadline: float = math.inf, may_ask: bool = True
    ) -> Report | None:
        """Work on the first order, and report if it is done. With no objective, stop where values are `wanted`."""
        order, count = self.orders[0], self.statistics.row.item  # Python's floats are quicker than NumPy's.
        if order.epoch < 0:
            return self._test(order, objective, deadline)
        halt, population = self._halt(order), self.population
        if order.epoch > count(EPOCH) and halt in self.plan.passing_halts:
            self._open(order)
        while True:
            if (batch := self.batch) is None:
                if halt or count(NIT) >= order.until_generation or count(NFEV) >= order.until_evals:
                    break
                if not may_ask or (objective and monotonic() > deadline):
                    return None
                if objective and objective.compiled and population.steps and not population.needs_python:
                    self._run_compiled(population.steps.handle, order, objective)
                else:
                    self.batch = population.ask(self.statistics)
            else:
                if objective and monotonic() <= deadline:
                    self.score(objective, deadline)
                if self.evaluations is not None and not len(self.claimed):
                    self._claim(batch, self.evaluations, order.max_evals - self.progress()[0])
                if np.count_nonzero(batch.scored) == len(batch.scored):
                    self.batch = None
                    population.tell(batch, self.statistics.enter(batch, self.plan.sign, self.plan.reports_evaluations))
                elif len(self.wanted()) or self.progress()[0] < order.max_evals:  # Or another island has its rows.
                    return None
                else:  # The budget ends within this generation.
                    halt = self._halt(order)
                    break
            if self.batch is None:
                halt = self._halt(order)
        self.orders.popleft()
        return self.report(order.epoch, halt)

    def wanted(self) -> np.ndarray:
        """The rows of `batch` that still need a value, as far as the budget goes."""
        if self.batch is None or not self.orders:
            return NO_ROWS
        room, unscored = max(self.orders[0].max_evals - self.progress()[0], 0), ~self.batch.scored
        rows = unscored.nonzero()[0] if self.evaluations is None else self.claimed[unscored[self.claimed]]
        return rows[: int(min(room, len(rows)))]

    def score(self, objective: Objective, deadline: float) -> None:
        """Score the rows that are wanted, until the deadline."""
        batch = self.batch
        assert batch is not None
        affordable = self.statistics.row.item(NFEV) + len(batch.scored) <= self.orders[0].max_evals
        if affordable and self.evaluations is None and not np.count_nonzero(batch.scored):
            objective.score(batch, self.number, deadline)
        elif len(rows := self.wanted()):
            score_rows(objective, batch, rows, self.number, deadline)

    def share_evaluations(self) -> None:
        """Add the rows that it has evaluated in this round to the shared evaluations."""
        if self.evaluations is not None and self.batch is not None and len(self.claimed) and not self._set_aside:
            self.evaluations.add(self.batch.take(self.claimed[self.batch.scored[self.claimed]]))
            self.claimed = self.claimed[~self.batch.scored[self.claimed]]

    def take_unscored(self, count: int) -> None:
        """Go on from where a compiled loop left that many candidates."""
        self.batch = self.population.batch_of(self.population.state.candidates[:count], count)

    def progress(self) -> tuple[float, float]:
        """The evaluations so far, and the best cost of the finished generations."""
        row, batch = self.statistics.row, self._own[0]
        uncounted = 0 if batch is None else np.count_nonzero(batch.scored > batch.free)
        return row.item(NFEV) + uncounted, row.item(HELD)

    def report(self, epoch: int | None = None, halt: int = 0) -> Report:
        """The island's report, with any half-scored generation counted. It changes nothing."""
        statistics, arrived, number = self.statistics, self.arrived, self.number
        if (batch := self._own[0]) is not None:
            self._enter_scored(statistics := statistics.copy(), batch)
        if epoch is None:
            epoch = int(statistics.row[EPOCH])
        elif epoch != statistics.row.item(EPOCH):  # It halted in an earlier epoch, and reported that one's rows then.
            statistics, arrived = statistics.copy(), mail.NOBODY
            statistics.open(epoch)
        summary, emigrants, exchanged = self.population.depart(statistics.row, epoch)
        summary[HALT] = halt
        evaluations = [(epoch, number, batch) for batch in statistics.evaluations]
        details = {number: self.population.violations.described(statistics.details)} if statistics.details else {}
        return Report(summary[None], emigrants, exchanged, arrived, statistics.logged().copy(), evaluations, details)

    def store(self) -> dict[str, Any]:
        """All that changes, as plain data. It shares arrays with the island, so pack it or drop the island."""
        statistics, (batch, claimed) = self.statistics, self._own
        return self.population.store() | {
            "statistics": statistics.row,
            "improvements": statistics.logged(),
            "details": statistics.details,
            "evaluations": [vars(batch) for batch in statistics.evaluations],
            "arrived": self.arrived,
            "batch": None if batch is None else vars(batch),
            "claimed": claimed,
        }

    def _restore(self, stored: dict[str, Any]) -> None:
        evaluations = [Batch(**batch) for batch in stored["evaluations"]]
        self.statistics = Statistics(stored["statistics"], stored["improvements"], stored["details"], evaluations)
        self.arrived, self.batch = stored["arrived"], stored["batch"] and Batch(**stored["batch"])
        if self.statistics.row[NIT] or self.batch:  # Format 1 did not say whether the starting points were used.
            stored = {"x0": self.population.x0[:0]} | stored
        if self.population.restore(stored):
            self.claimed = stored.get("claimed", NO_ROWS)
        elif self.batch is not None:
            self._enter_scored(self.statistics, self.batch)
            self.batch = None
        if self.evaluations is not None and self.batch is not None:
            self.evaluations.expect(self.batch.genes[self.claimed])

    @property
    def _own(self) -> tuple[Batch | None, np.ndarray]:
        return self._set_aside or (self.batch, self.claimed)

    def _open(self, order: Order) -> None:
        population, arrivals = self.population, order.arrivals
        if (batch := self.batch) is not None and self._enter_scored(self.statistics, batch):
            self.statistics.row[NIT] -= 1  # The last epoch's report had these rows, but the generation goes on.
            batch.free |= batch.scored
        self.statistics.open(order.epoch)
        if order.outlook is not None:
            population.recipe.expect(population.state, order.outlook)
        if len(arrivals) and arrivals.item(-1, mail.KIND) >= mail.REPEAT:  # The coordinator's own rows come last.
            for row in arrivals[(own := arrivals[:, mail.KIND] >= mail.REPEAT)]:
                if population.hear(row.copy()):
                    self.batch, self.claimed = None, NO_ROWS
            arrivals = arrivals[~own]
        self.arrived = population.arrive(arrivals, self.statistics.row, order.epoch, is_open=self.batch is None)

    def _halt(self, order: Order) -> int:
        row = self.statistics.row
        uncounted = 0 if self.batch is None else self.progress()[0] - row[NFEV]
        halt = halt_of(row, order.max_generations, order.max_evals - uncounted, order.target)
        return RULE if self.population.finished and halt != TARGET else halt

    def _run_compiled(self, handle: np.ndarray, order: Order, objective: Any) -> None:
        population, statistics, began = self.population, self.statistics, monotonic()
        pause = statistics.row.item(NFEV) + objective.stride
        left = generations(
            handle,
            statistics.row,
            statistics.improvements,
            objective.compiled.address,
            objective.compiled.data,
            self.plan.sign,
            min(order.until_generation, order.max_generations),
            min(order.until_evals, order.max_evals, pause),
            order.max_evals,
            order.target,
        )
        if left >= 0:
            self.take_unscored(left)
        elif left == FULL:
            statistics.make_room(len(population.state.candidates))
        elif statistics.row.item(NFEV) >= pause:
            note_pause(objective, began)

    def _claim(self, batch: Batch, evaluations: Evaluations, room: float) -> None:
        """Choose the rows to evaluate. A point that is repeated to test for noise is among them, though cached."""
        if self.population.repeat.is_out and not batch.scored[0] and room:
            batch.scored[0] = True
            self.claimed, batch.scored[0] = np.append(0, evaluations.claim(batch, room - 1, self.number)), False
        else:
            self.claimed = evaluations.claim(batch, room, self.number)

    def _enter_scored(self, statistics: Statistics, batch: Batch) -> bool:
        if len(rows := batch.scored.nonzero()[0]):
            statistics.enter(batch.take(rows), self.plan.sign, self.plan.reports_evaluations)
        return len(rows) > 0

    def _test(self, order: Order, objective: Objective | None, deadline: float) -> Report | None:
        """Evaluate the order's points outside the search. It leaves the island as it was."""
        if not self._set_aside:
            self._set_aside, genes = self._own, order.arrivals[:, mail.HEADER :].copy()
            self.batch, self.claimed = Batch.of(genes), np.arange(len(genes))
        if objective and monotonic() <= deadline:
            self.score(objective, deadline)
        if len(self.wanted()):
            return None
        tested: Any = self.batch
        (self.batch, self.claimed), self._set_aside = self._own, None
        self.orders.popleft()
        return self.report(order.epoch)._replace(evaluations=[(order.epoch, self.number, tested)])
