"""Workers on a simulated clock. Calls take lognormal times, and the optimiser's own time counts for nothing."""

import contextlib
import heapq
from collections.abc import Callable
from typing import Any

import numpy as np

from benchmarks.quality.trial import Over, Task, Trial


class Clock:
    """The nth call takes the same time whoever makes it. `course` has the time and the gap after each call."""

    def __init__(self, task: Task, workers: int) -> None:
        self.task, self.workers, self.trial = task, workers, Trial(task)
        self.durations = np.random.default_rng(task.seed).lognormal(0, 1, task.budget)
        self.now, self.last_start, self.started = 0.0, 0.0, 0
        self.running: list[tuple[float, int, Any, Any]] = []
        self.course: list[tuple[float, float]] = []

    @property
    def free(self) -> int:
        """How many calls can start now."""
        return min(self.workers - len(self.running), self.task.budget - self.started)

    def start(self, x: Any, ticket: Any = None) -> None:
        heapq.heappush(self.running, (self.now + self.durations[self.started], self.started, x, ticket))
        self.started, self.last_start = self.started + 1, self.now

    def finish(self) -> tuple[Any, float]:
        """Wait for the next call to end, and return its ticket and value."""
        self.now, _, x, ticket = heapq.heappop(self.running)
        try:
            return ticket, self.trial.one(x)
        finally:
            self.course.append((self.now, float(self.trial.gap)))

    def keep_busy(self, ask: Callable[[], tuple[Any, Any]], tell: Callable[[Any, float], Any]) -> None:
        """Give each worker a candidate the moment that it is free."""
        while True:
            while self.free:
                self.start(*ask())
            tell(*self.finish())

    def run(self, optimiser: Callable[["Clock"], None]) -> dict[str, Any]:
        with contextlib.suppress(Over):
            optimiser(self)
        return {"course": self.course, "last_start": self.last_start}
