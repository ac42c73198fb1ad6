"""Islands that take turns in one process. A Ray actor holds one of these too."""

from collections import deque
from collections.abc import Iterable, Sequence
from time import monotonic

import numpy as np

from islands.archipelago.island import Island
from islands.archipelago.messages import Order, Report
from islands.problem.objective import Objective
from islands.problem.scores import Scores


class LocalHost:
    runs_ahead = False

    def __init__(self, islands: Iterable[Island], objective: Objective) -> None:
        self.islands, self.objective = {island.number: island for island in islands}, objective
        self._turns: deque[Island] = deque()
        self._reports: list[Report] = []

    def send(self, orders: Sequence[Order]) -> None:
        for order in orders:
            island = self.islands[order.island]
            if not island.orders:
                self._turns.append(island)
            island.orders.append(order)

    def work(self, deadline: float) -> list[Report]:
        """Give each island that has orders a turn, of at most one epoch."""
        self.objective.prepare()
        for _ in range(len(self._turns)):
            island = self._turns[0]
            if report := island.advance(self.objective, deadline):
                self._reports.append(report)
            self._turns.popleft()
            if island.orders:
                self._turns.append(island)
            if monotonic() > deadline:
                break
        return self._hand_over()

    @property
    def busy(self) -> bool:
        return bool(self._turns)

    def gather(self, last: bool) -> tuple[list[Report], list[Island]]:
        return self._hand_over(), list(self.islands.values())

    def pulses(self) -> list[tuple[float, float]]:
        return [island.pulse() for island in self.islands.values()]

    def score(self, genes: np.ndarray) -> Scores:
        self.objective.prepare()
        self.objective.score(genes, scores := Scores.blank(len(genes)), island=0)
        return scores

    def close(self) -> None:
        pass

    def _hand_over(self) -> list[Report]:
        reports, self._reports = self._reports, []
        return reports
