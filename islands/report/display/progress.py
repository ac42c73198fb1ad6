"""How far a run has come, and those facts in words."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from time import monotonic
from typing import Any, NamedTuple

import numpy as np

from islands.archipelago.plan import Plan, max_evals_of
from islands.evaluation.ranking import INFEASIBLE, cost_of, values_of, violations_of
from islands.settings import Settings

MOST_READINGS = 1024
MOST_TRACED = 32
RECENT = 30  # The speed is taken over this many readings.


class Standing(NamedTuple):
    """How a search stands at one moment."""

    islands: np.ndarray
    """Each one's evaluations, and its best cost or, under noise, its latest mean."""
    kinds: list[str]
    epoch: int = 0
    busy: float | None = None
    """The share of their time that the workers have spent on evaluations."""
    noisy: bool = False
    tested: int = 0
    """Evaluations of a noisy run's finalists, which belong to no island."""
    optima: Sequence[tuple[float, bool]] = ()
    """The costs of the distinct optima, best first, and whether breeding led to each."""
    front: Any = None
    hypervolume: float = 0.0

    @property
    def cost(self) -> float:
        """The best or, under noise, the mean on the island with the most evaluations."""
        counts, costs = self.islands.T
        return costs[counts.argmax()] if self.noisy else costs.min()


class Reading(NamedTuple):
    time: float
    nfev: int
    costs: np.ndarray
    """The best cost of all, and then each island's if they are few. A front's cost is minus its hypervolume."""


@dataclass
class Progress:
    """Plain data, which can be saved. Another thread reads it, so fields are only replaced or appended to."""

    sign: float
    objectives: dict[str, str] | None
    budget: int | None
    budget_is_exact: bool
    max_time: float
    on_ray: bool
    standing: Standing
    began: float
    readings: list[Reading] = field(default_factory=list)
    ending: dict[str, Any] | None = None
    """What the result says, once there is one."""
    stopped_at: float | None = None
    """The time on a saved copy's clock."""

    @classmethod
    def of(cls, plan: Plan, settings: Settings) -> "Progress":
        by_generations = settings.max_generations and settings.max_generations * sum(plan.sizes)
        budget = min(filter(None, (max_evals_of(settings, plan.space), by_generations)), default=None)
        limits = budget, not by_generations, settings.max_time or math.inf
        standing = Standing(np.array([[0.0, math.inf]]), [""])
        return cls(
            plan.sign, plan.goals.describe() if plan.goals else None, *limits, settings.on_ray, standing, monotonic()
        )

    def note(self, standing: Standing) -> None:
        self.standing, (counts, costs) = standing, standing.islands.T
        best = (-standing.hypervolume or math.inf) if self.objectives else standing.cost
        if (nfev := int(counts.sum()) + standing.tested) > self.latest.nfev:
            traced = costs if len(costs) <= MOST_TRACED else ()
            self.readings.append(Reading(monotonic(), nfev, np.array([best, *traced])))
        if len(self.readings) > MOST_READINGS:
            self.readings = self.readings[:-RECENT:2] + self.readings[-RECENT:]

    def end(self, standing: Standing, result: Any) -> None:
        cost = standing.cost if self.objectives else cost_of(result.fun, result.violation, self.sign)
        error = math.nan if self.objectives else result.fun_error
        if self.objectives and not result.violation:
            standing = standing._replace(front=result.fun, hypervolume=result.hypervolume)
        if standing.optima:
            optima = result.alternatives.select(["value", "violation", "bred"]).to_pylist()
            ranked = [(cost_of(row["value"], row["violation"], self.sign), row["bred"]) for row in optima]
            standing = standing._replace(optima=ranked)
        self.note(standing._replace(epoch=result.epochs))
        self.ending = {"nfev": result.nfev, "stop": result.stop, "cost": float(cost), "error": error}

    @property
    def latest(self) -> Reading:
        return self.readings[-1] if self.readings else Reading(self.began, 0, np.array([math.inf]))

    @property
    def elapsed(self) -> float:
        return monotonic() - self.began if self.stopped_at is None else self.stopped_at

    @property
    def nfev(self) -> int:
        return self.ending["nfev"] if self.ending else self.latest.nfev

    @property
    def share(self) -> float:
        """How much of the nearest limit is used."""
        if self.ending and self.ending["stop"] in ("max_generations", "max_time"):  # Our count of these is rough.
            return 1.0
        return min(1.0, max(self.nfev / (self.budget or math.inf), self.elapsed / self.max_time))

    @property
    def speed(self) -> float | None:
        """Evaluations a second: lately or, once the run has ended, since its first."""
        readings = self.readings if self.ending else self.readings[-RECENT:]
        if len(readings) < 2 or readings[-1].time == readings[0].time:
            return None
        return (readings[-1].nfev - readings[0].nfev) / (readings[-1].time - readings[0].time)

    @property
    def seconds_left(self) -> float:
        speed = self.speed
        by_budget = (self.budget - self.nfev) / speed if self.budget and speed else math.inf
        return max(0.0, min(by_budget, self.max_time - self.elapsed))

    def best(self) -> tuple[str, str]:
        """What the answer is called, and the answer."""
        standing, ending = self.standing, self.ending
        if standing.front is not None and len(standing.front):
            return "noisy, " * standing.noisy + "hypervolume", f"{standing.hypervolume:.6g}"
        cost = ending["cost"] if ending else standing.cost
        if not (standing.noisy and not self.objectives and cost < INFEASIBLE):
            return "best", "none yet" if self.objectives and cost < INFEASIBLE else self.worth(cost)
        error = ending["error"] if ending else math.nan
        return "noisy,", f"about {self.worth(cost)}" if math.isnan(error) else f"{self.worth(cost)} +/- {error:.2g}"

    def worth(self, cost: float) -> str:
        """A cost in the objective's own terms."""
        if cost < INFEASIBLE:
            return f"{values_of(np.array(cost), self.sign):.{5 if self.standing.noisy else 7}g}"
        return f"violation {violations_of(np.array(cost)):.2g}" if cost < math.inf else "none yet"

    def clock(self) -> str:
        left = math.inf if self.ending else self.seconds_left
        return _duration(self.elapsed) + (f", {_duration(left)} left" if left < math.inf else "")

    def work(self) -> str:
        if not self.nfev and not self.ending:
            return "starting on Ray" if self.on_ray else "starting"
        of_budget = f" of {self.budget:,}" if self.budget and self.budget_is_exact else ""
        speed, busy = self.speed, "" if self.standing.busy is None else f", workers {self.standing.busy:.0%} busy"
        pace = "" if speed is None else f", {_pace(speed)}"
        return f"{self.nfev:,}{of_budget} evaluations{pace}{busy}, epoch {self.standing.epoch:,}"

    def line(self) -> str:
        return f"{math.floor(100 * self.share):3}% | {self.clock()} | {' '.join(self.best())} | {self.work()}"


def _pace(speed: float) -> str:
    seconds, unit = (1, "a second") if speed >= 0.1 else (60, "a minute") if speed >= 1 / 60 else (3600, "an hour")
    count = seconds * speed
    return f"{count:,.0f} {unit}" if count >= 10 else f"{count:.2g} {unit}"


def _duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{rest:02}" if minutes >= 60 else f"{minutes}:{rest:02}"
