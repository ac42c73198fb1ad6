"""The host of a pooled run, which evaluates the calls that its coordinator issues."""

import math
from collections.abc import Iterator, Sequence
from time import monotonic

import numpy as np

from islands.archipelago import mail
from islands.archipelago.island import Island, score_rows
from islands.archipelago.messages import Orders, Report
from islands.archipelago.pooled import Call, Pooled
from islands.evaluation.batch import Batch
from islands.evaluation.objective import Objective
from islands.hosts.local import LocalHost


class PooledHost(LocalHost):
    """With no objective, the caller fills in the batches of `calls`, and `work` takes the answers in."""

    def __init__(self, pooled: Pooled, objective: Objective | None = None) -> None:
        super().__init__(pooled.islands, objective)
        self.pooled = pooled
        self._tests: dict[int, Call] = {}

    @property
    def calls(self) -> list[Call]:
        return [*self.pooled.calls, *self._tests.values()]

    def send(self, orders: Sequence[Orders]) -> None:
        """The only orders that come this way are tests of a noisy run's finalists."""
        for order in (order for each in orders for order in each.each()):
            batch = Batch.of(order.arrivals[:, mail.HEADER :].copy())
            self._tests[order.epoch] = Call(order.island, np.arange(len(batch)), batch, batch.scored)

    def issue(self, count: float, may_hurry: bool = True) -> Iterator[Call]:
        return iter(()) if self._tests else self.pooled.issue(count, may_hurry)

    def work(self, deadline: float = math.inf) -> list[Report]:
        if self.objective:
            self._evaluate(self.objective, deadline)
        self.pooled.learn()
        done = [epoch for epoch, call in self._tests.items() if call.batch.scored.all()]
        return [self._report(epoch, self._tests.pop(epoch)) for epoch in done]

    def gather(self, last: bool) -> tuple[list[Report], list[Island]]:
        self.pooled.take_answers()
        return [], self.pooled.islands

    def _evaluate(self, objective: Objective, deadline: float) -> None:
        objective.prepare()
        plan = self.pooled.plan
        list(self.issue(0 if self.calls else max(plan.parallel or 1, *plan.sizes), may_hurry=False))
        for call in self.calls:
            if len(rows := np.flatnonzero(~call.batch.scored)):
                score_rows(objective, call.batch, rows, call.island, deadline)
                if monotonic() > deadline:
                    return

    def _report(self, epoch: int, call: Call) -> Report:
        return self.islands[call.island].report(epoch)._replace(evaluations=[(epoch, call.island, call.batch)])
