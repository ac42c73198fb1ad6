"""Islands that share their evaluations, and so step in rounds: all ask, all are answered, and then all learn."""

import math
from collections.abc import Iterable
from time import monotonic

from islands.archipelago.island import Island
from islands.archipelago.messages import Report
from islands.archipelago.statistics import EPOCH
from islands.evaluation.objective import Objective
from islands.hosts.local import LocalHost


class RoundsHost(LocalHost):
    """Within a round islands ask in the order of their numbers, so each sees the same evaluations on any machine."""

    def __init__(self, islands: Iterable[Island], objective: Objective | None = None) -> None:
        super().__init__(islands, objective)
        self._is_resumed = False

    def work(self, deadline: float = math.inf) -> list[Report]:
        self._deal_orders()
        if not self._is_resumed:  # A checkpoint may have fallen within a round.
            self.waiting |= {number: island for number, island in self.islands.items() if _is_within_round(island)}
            self._is_resumed = True
        if not self.waiting:
            self._begin_round()
        if self.objective:
            self.objective.prepare()
            for number, island in list(self.waiting.items()):
                if monotonic() <= deadline:
                    island.score(self.objective, deadline)
                if not len(island.wanted()):
                    self.wake(number)
        return self._hand_over()

    def wake(self, number: int) -> None:
        del self.waiting[number]

    @property
    def busy(self) -> bool:
        islands = self.islands.values()
        has_ended = any(island.evaluations is not None and island.evaluations.ending for island in islands)
        return not (self.waiting or has_ended) and bool(self._unopened or any(island.orders for island in islands))

    def _begin_round(self) -> None:
        self._turns.clear()
        for island in self.islands.values():
            island.share_evaluations()
        for number, island in self.islands.items():
            if island.orders and (report := island.advance()):
                self._reports.append(report)
            elif len(island.wanted()):
                self.waiting[number] = island


def _is_within_round(island: Island) -> bool:
    """Rows that are scored before their epoch opens would be missing from its report."""
    return len(island.wanted()) > 0 and island.orders[0].epoch == island.statistics.row[EPOCH]


def host_for(islands: list[Island], objective: Objective | None = None) -> LocalHost:
    return (LocalHost if islands[0].evaluations is None else RoundsHost)(islands, objective)
