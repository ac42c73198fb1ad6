"""How far a run has come, and those facts in words."""

import math
from time import monotonic
from typing import Any, NamedTuple

import numpy as np

from islands.archipelago.plan import Plan, max_evals_of
from islands.evaluation.ranking import INFEASIBLE, cost_of, values_of, violations_of
from islands.settings import Settings

MOST_READINGS = 1024
MOST_TRACED = 32
RECENT = 30  # The speed is taken over this many readings.


class Reading(NamedTuple):
    time: float
    nfev: int
    costs: np.ndarray
    """The best cost of all, and then each island's if they are few."""


class Progress:
    """The run's thread notes, and another reads. So each attribute is replaced whole, or only appended to."""

    def __init__(self, plan: Plan, settings: Settings) -> None:
        self.plan, self.settings, self.began = plan, settings, monotonic()
        by_generations = settings.max_generations and settings.max_generations * sum(plan.sizes)
        self.budget = min(filter(None, (max_evals_of(settings, plan.space), by_generations)), default=None)
        self.islands = np.tile([0.0, math.inf], (plan.n_islands, 1))
        self.readings: list[Reading] = []
        self.latest = Reading(self.began, 0, np.array([math.inf]))
        self.epoch = 0
        self.result: Any = None

    def note(self, islands: list[tuple[float, float]], epoch: int) -> None:
        self.islands, self.epoch = np.array(islands, dtype=float), epoch
        counts, costs = self.islands.T
        if counts.sum() > self.latest.nfev:
            traced = costs if len(costs) <= MOST_TRACED else ()
            self.latest = Reading(monotonic(), int(counts.sum()), np.array([costs.min(), *traced]))
            self.readings.append(self.latest)
        if len(self.readings) > MOST_READINGS:
            self.readings = self.readings[:-RECENT:2] + self.readings[-RECENT:]

    def end(self, islands: list[tuple[float, float]], result: Any) -> None:
        self.note(islands, result.epochs)
        self.result = result

    @property
    def elapsed(self) -> float:
        return monotonic() - self.began

    @property
    def nfev(self) -> int:
        return self.result.nfev if self.result else self.latest.nfev

    @property
    def share(self) -> float:
        """How much of the nearest limit is used."""
        if self.result and self.result.stop in ("max_generations", "max_time"):  # Our count of these is rough.
            return 1.0
        by_time = self.elapsed / (self.settings.max_time or math.inf)
        return min(1.0, max(self.nfev / (self.budget or math.inf), by_time))

    @property
    def speed(self) -> float | None:
        """Evaluations a second: lately or, once the run has ended, since its first."""
        readings = self.readings if self.result else self.readings[-RECENT:]
        if len(readings) < 2 or readings[-1].time == readings[0].time:
            return None
        return (readings[-1].nfev - readings[0].nfev) / (readings[-1].time - readings[0].time)

    @property
    def seconds_left(self) -> float:
        speed = self.speed
        by_budget = (self.budget - self.nfev) / speed if self.budget and speed else math.inf
        return max(0.0, min(by_budget, (self.settings.max_time or math.inf) - self.elapsed))

    def best(self) -> str:
        result, sign = self.result, self.plan.sign
        return self.worth(cost_of(result.fun, result.violation, sign) if result else self.latest.costs[0])

    def worth(self, cost: float) -> str:
        """A cost in the objective's own terms."""
        if cost < INFEASIBLE:
            return f"{values_of(np.array(cost), self.plan.sign):.7g}"
        return f"violation {violations_of(np.array(cost)):.2g}" if cost < math.inf else "none yet"

    def clock(self) -> str:
        left = math.inf if self.result else self.seconds_left
        return _duration(self.elapsed) + (f", {_duration(left)} left" if left < math.inf else "")

    def work(self) -> str:
        if not self.nfev and not self.result:
            return "starting on Ray" if self.settings.on_ray else "starting"
        of_budget = f" of {self.budget:,}" if self.budget and not self.settings.max_generations else ""
        speed = self.speed
        pace = "" if speed is None else f", {speed:,.0f} a second" if speed >= 10 else f", {speed:.2g} a second"
        return f"{self.nfev:,}{of_budget} evaluations{pace}, epoch {self.epoch:,}"

    def line(self) -> str:
        return f"{math.floor(100 * self.share):3}% | {self.clock()} | best {self.best()} | {self.work()}"


def _duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{rest:02}" if minutes >= 60 else f"{minutes}:{rest:02}"
