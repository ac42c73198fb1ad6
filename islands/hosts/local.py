"""Islands that take turns in one process: the user's, a Ray worker's, or the driver's while workers evaluate."""

import math
from collections import deque
from collections.abc import Iterable, Sequence
from functools import cached_property
from time import monotonic

from islands.archipelago.group import Group, can_group
from islands.archipelago.island import Island
from islands.archipelago.messages import Orders, Report
from islands.evaluation.batch import Batch
from islands.evaluation.objective import Objective


class LocalHost:
    """With no objective, an island that needs values joins `waiting`. The caller fills in its batch, and `wake`s it."""

    runs_ahead = False
    busy_share: float | None = None
    advice: str | None = None

    def __init__(self, islands: Iterable[Island], objective: Objective | None = None) -> None:
        self.islands, self.objective = {island.number: island for island in islands}, objective
        self.waiting: dict[int, Island] = {}
        self._turns = deque(island for island in self.islands.values() if island.orders)
        self._unopened: deque[Orders] = deque()
        self._reports: list[Report] = []
        self._in_step = False

    def send(self, orders: Sequence[Orders]) -> None:
        self._unopened += orders

    def work(self, deadline: float = math.inf) -> list[Report]:
        """Give each island that has orders a turn, of at most one epoch."""
        if self.objective:
            self.objective.prepare()
        while self._unopened and (group := self._group_for(self._unopened[0])):
            if not (report := group.run(self._unopened[0], deadline)):
                break
            self._unopened.popleft()
            self._reports.append(report)
        self._deal_orders()
        for _ in range(len(self._turns)):
            island = self._turns[0]
            if report := island.advance(self.objective, deadline):
                self._reports.append(report)
            self._turns.popleft()
            if not (report or self.objective):
                self.waiting[island.number] = island
            elif island.orders:
                self._turns.append(island)
            if monotonic() > deadline:
                break
        return self._hand_over()

    def wake(self, number: int) -> None:
        self._turns.append(self.waiting.pop(number))

    @property
    def busy(self) -> bool:
        return bool(self._turns or self._unopened)

    def gather(self, last: bool) -> tuple[list[Report], list[Island]]:
        self._deal_orders()
        return self._hand_over(), list(self.islands.values())

    def progress(self) -> list[tuple[float, float]]:
        return [island.progress() for island in self.islands.values()]

    def score(self, batch: Batch) -> None:
        assert self.objective
        self.objective.prepare()
        self.objective.score(batch, island=0)

    def close(self) -> None:
        pass

    @cached_property
    def _group(self) -> Group | None:
        islands = sorted(self.islands.values(), key=lambda island: island.number)
        return Group(islands, self.objective) if self.objective and can_group(islands, self.objective) else None

    def _group_for(self, orders: Orders) -> Group | None:
        """The group, if it can carry out these orders."""
        if self._turns or len(orders.islands) < len(self.islands) or not self._group:
            return None
        self._in_step = self._in_step or self._group.is_ready
        return self._group if self._in_step else None

    def _deal_orders(self) -> None:
        while self._unopened:
            self._in_step = False
            for order in self._unopened.popleft().each():
                island = self.islands[order.island]
                if not island.orders:
                    self._turns.append(island)
                island.orders.append(order)

    def _hand_over(self) -> list[Report]:
        reports, self._reports = self._reports, []
        return reports
