"""What lives on a Ray worker: it scores candidates for the driver, or houses islands of its own."""

import os
import signal
from collections.abc import Callable
from time import monotonic
from typing import Any, NamedTuple

import numpy as np

import cluster
from islands.archipelago.island import Island
from islands.archipelago.messages import Order, Report
from islands.archipelago.plan import Plan
from islands.hosts.local import LocalHost
from islands.problem.objective import Objective
from islands.problem.scores import Scores

SLICE = 0.2  # Seconds. A call returns about this soon, so that the driver always knows how things stand.


class Scored(NamedTuple):
    """Rows may be left unknown. With `overdue`, the first of those ran past the timeout."""

    scores: Scores
    seconds: float
    overdue: bool
    error: Any


class Worked(NamedTuple):
    reports: list[Report]
    pulses: dict[int, tuple[float, float]]
    stored: dict[int, dict[str, Any]]
    busy: bool
    seconds: float
    error: Any


class Overdue(BaseException):
    """A call ran past the timeout. It is no Exception, so that the user's own handlers let it through."""


class Resident:
    def __init__(self, plan: Plan, objective: Objective, timeout: float | None) -> None:
        self.plan, self.objective, self.timeout = plan, objective, timeout

    def prepare(self) -> None:
        objective = self.objective
        objective.prepare()
        if not objective.compiled and self.timeout:  # Compiling is done here too, outside the timeout.
            objective.function = _timed(objective.function, self.timeout)
            for constraint in objective.constraints:
                constraint.function = _timed(constraint.function, self.timeout)
        self.house({})

    def score(self, genes: np.ndarray, island: int) -> Scored:
        scores, began, overdue, error = Scores.blank(len(genes)), monotonic(), False, None
        try:
            self.objective.score(genes, scores, island, began + 2 * SLICE)
        except Overdue:
            overdue = True
        except Exception as raised:
            error = cluster.portable(raised)
        return Scored(scores, monotonic() - began, overdue, error)

    def house(self, stored: dict[int, Any]) -> None:
        """Take these islands in place of any before."""
        self.host = LocalHost([Island(number, self.plan, state) for number, state in stored.items()], self.objective)
        self.failed = False

    def work(self, arriving: dict[int, Any] | None, orders: list[Order], seconds: float, store: bool) -> Worked:
        if arriving is not None:
            self.house(arriving)
        self.host.send(orders)
        began, error = monotonic(), None
        try:
            reports = self.host.work(began + seconds) if seconds and not self.failed else []
        except Exception as raised:
            reports, self.failed, error = self.host.gather(last=True)[0], True, cluster.portable(raised)
        islands, spent = self.host.islands, monotonic() - began
        stored = {number: island.store() for number, island in islands.items()} if store else {}
        pulses = dict(zip(islands, self.host.pulses(), strict=True))
        return Worked(reports, pulses, stored, self.host.busy and not self.failed, spent, error)


def _timed(function: Callable[..., Any], timeout: float) -> Callable[..., Any]:
    """An alarm breaks into an overdue call, which tells which row it was. The driver then kills this process."""
    if not hasattr(signal, "setitimer"):
        return function

    def ring(*_: Any) -> None:
        cluster.end_descendants(os.getpid())
        raise Overdue

    def timed(*args: Any) -> Any:
        signal.setitimer(signal.ITIMER_REAL, timeout)
        try:
            return function(*args)
        finally:
            if not signal.setitimer(signal.ITIMER_REAL, 0)[0]:  # It rang, even if the call swallowed that.
                raise Overdue

    signal.signal(signal.SIGALRM, ring)
    return timed
