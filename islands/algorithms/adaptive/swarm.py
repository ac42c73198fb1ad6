"""A swarm that scatters its particles along a learnt covariance, and CMA-ES, which is that swarm with no memory."""

import math
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from islands.algorithms import stream as random
from islands.algorithms.adaptive import linear
from islands.algorithms.adaptive import model as models
from islands.algorithms.adaptive.base import AdaptiveRecipe, horizon_of, spend
from islands.algorithms.adaptive.model import CENTRE, Model
from islands.algorithms.adaptive.tune import T, tuned
from islands.algorithms.recipe import Habitat
from islands.algorithms.state import numbers
from islands.errors import check_name
from islands.jit import kernel

GUESTS = 4
STALE = 1_000_000  # The age of a personal best that attracts no one.


class Swarm(NamedTuple):
    candidates: np.ndarray
    positions: np.ndarray  # Personal bests. The last GUESTS rows are the guests'.
    costs: np.ndarray
    ages: np.ndarray
    flights: np.ndarray  # The guests' places, and then their velocities.
    merits: np.ndarray  # What `weigh` ranks this generation by, in place of its costs.
    order: np.ndarray
    low: np.ndarray
    high: np.ndarray
    model: Model
    stream: np.ndarray
    now: np.ndarray
    tune: np.ndarray


@kernel(allocates=False)
def _restart(swarm: Swarm) -> None:
    """Begin a flight from a random place or, for a local swarm, now and then from around the best known."""
    now, centre, t = swarm.now[0], swarm.model.vectors[CENTRE], swarm.tune[0]
    best, sigma = linear.lowest(swarm.costs, now.size), t.wide
    if swarm.costs[best] < math.inf and random.uniform(swarm.stream) < (t.near if now.local else t.wnear):
        if random.uniform(swarm.stream) < t.a and swarm.costs[-GUESTS] < math.inf:
            best = len(swarm.costs) - GUESTS
        linear.copy(swarm.positions[best], centre)
        sigma = math.pow(10.0, -t.nlo - ((t.nhi if now.local else t.whi) - t.nlo) * random.uniform(swarm.stream))
    else:
        for j in range(len(centre)):
            centre[j] = swarm.low[j] + (0.1 + 0.8 * random.uniform(swarm.stream)) * (swarm.high[j] - swarm.low[j])
    models.begin(swarm.model, sigma)
    for i in range(len(swarm.ages) - GUESTS):
        swarm.ages[i] = STALE
    now.best, now.typical, now.spread, now.idle = math.inf, math.inf, 0.0, 0


@kernel(allocates=False)
def _resize(swarm: Swarm) -> None:
    """Have as many particles as leave time to converge. The best known stays among the members."""
    now = swarm.now[0]
    size = max(now.least, min(int((now.horizon - now.spent) / now.generations), len(swarm.costs) - GUESTS))
    best = linear.lowest(swarm.costs, now.size)
    if best >= size:
        linear.copy(swarm.positions[best], swarm.positions[0])
        swarm.costs[0], swarm.ages[0] = swarm.costs[best], swarm.ages[best]
    now.size = size


@kernel(allocates=False)
def _fly_guests(swarm: Swarm) -> None:
    """Guests take constriction steps on a ring of their own, with one draw for all genes so that no axis matters."""
    now, best, first = swarm.now[0], swarm.positions, len(swarm.costs) - GUESTS
    for guest in range(now.guests):
        own = leader = first + guest
        for side in (now.guests - 1, 1):
            other = first + (guest + side) % now.guests
            leader = other if swarm.costs[other] < swarm.costs[leader] else leader
        if leader == own or swarm.tune[0].lead:
            host = linear.lowest(swarm.costs, now.size)
            if swarm.tune[0].lead >= 0 and swarm.costs[host] < swarm.costs[leader]:
                leader = host
        x, v = swarm.flights[guest], swarm.flights[GUESTS + guest]
        r1, r2 = random.uniform(swarm.stream), random.uniform(swarm.stream)
        for j in range(len(x)):
            v[j] = 0.7298 * (v[j] + 2.05 * (r1 * (best[own, j] - x[j]) + r2 * (best[leader, j] - x[j])))
            x[j] = swarm.candidates[now.size + guest, j] = linear.clip(x[j] + v[j], swarm.low[j], swarm.high[j])


@kernel(allocates=False)
def _ask(swarm: Swarm) -> int:
    now, best, centre, t = swarm.now[0], swarm.positions, swarm.model.vectors[CENTRE], swarm.tune[0]
    if now.over:
        _restart(swarm)
    _resize(swarm)
    n, steps = now.size, swarm.model.steps
    for j in range(len(centre)):
        centre[j] = linear.clip(centre[j], swarm.low[j], swarm.high[j])
    models.draw(swarm.model, swarm.stream, n)
    for i in range(n):
        leader = i
        for other in ((i + n - 1) % n, (i + 1) % n):
            if swarm.ages[other] < t.memory and (
                swarm.ages[leader] >= t.memory or swarm.costs[other] < swarm.costs[leader]
            ):
                leader = other
        r1 = now.pull * random.uniform(swarm.stream) * (swarm.ages[i] < t.memory) * t.grow
        r2 = now.pull * random.uniform(swarm.stream) * (swarm.ages[leader] < t.memory)
        for j in range(len(centre)):
            steps[j, i] += r1 * (best[i, j] - centre[j]) + r2 * (best[leader, j] - centre[j])
            gene, low, high = centre[j] + steps[j, i], swarm.low[j], swarm.high[j]
            inside = linear.clip(gene, low, high)  # A bound is a mirror: clipping would make the step size collapse.
            swarm.candidates[i, j] = linear.clip(inside + (inside - gene), low, high)
    _fly_guests(swarm)
    return n + now.guests


@kernel(allocates=False)
def _is_over(swarm: Swarm, best: float, typical: float) -> bool:
    """Whether this flight has converged, stalled, or settled where it cannot match the best known."""
    now, t = swarm.now[0], swarm.tune[0]
    pace = len(swarm.low) / now.size  # Small swarms need more generations for everything.
    now.idle = 0 if best < now.best or typical < now.typical else now.idle + 1
    now.best, now.typical = min(now.best, best), min(now.typical, typical)
    if now.idle > t.id * (1 + 2 * pace):
        swarm.model.now[0].sigma *= 1 - t.sq / (1 + 2 * pace)
    if typical < math.inf:
        now.spread = max(typical - best, now.spread * (1 - 1 / (1.5 + 3 * pace)))
    settled = swarm.model.now[0].age > 10 + 10 * pace and typical < math.inf
    behind = now.best - swarm.costs[linear.lowest(swarm.costs, now.size)]
    return (
        swarm.model.now[0].reach < 1e-15
        or now.idle > t.stall * (30 + 50 * pace)
        or (settled and now.spread <= 1e-15 * abs(best))
        or (settled and t.hopeless * now.spread < behind and swarm.model.now[0].reach < 0.01)
    )


@kernel(allocates=False)
def _tell(swarm: Swarm, costs: np.ndarray) -> None:
    now, n, t = swarm.now[0], swarm.now[0].size, swarm.tune[0]
    holder = linear.lowest(swarm.costs, n)
    for row in range(len(costs)):
        i = row if row < n else len(swarm.costs) - GUESTS + row - n
        swarm.ages[i] += 1
        if costs[row] < swarm.costs[i] or (row < n and row != holder and swarm.ages[i] >= t.memory):
            linear.copy(swarm.candidates[row], swarm.positions[i])
            swarm.costs[i], swarm.ages[i] = costs[row], 0
    now.visit -= 1
    if now.visit <= 0:
        now.guests = 0
    linear.rank(swarm.merits if now.weighed else costs, n, swarm.order)
    sound = models.learn(swarm.model, swarm.order, n, t.cmu)
    linear.rank(costs, n, swarm.order)
    now.over = _is_over(swarm, costs[swarm.order[0]], costs[swarm.order[n // 2]]) or not sound
    now.weighed = False
    spend(now, len(costs))


@dataclass(frozen=True)
class AdaptivePSO(AdaptiveRecipe):
    """A bare-bones swarm on a ring, which learns the problem's scales and rotation."""

    scope: str = "wide"

    role: ClassVar[str | None] = "pso"
    ask_kernel, tell_kernel = _ask, _tell

    def __post_init__(self) -> None:
        super().__post_init__()
        check_name("scope", self.scope, ("wide", "local"))

    def pull(self) -> float:
        return T["pull"]

    def default_size(self, dim: int) -> int:
        return 4 + int(3 * math.log(dim))

    def start(self, habitat: Habitat) -> Swarm:
        dim, least = habitat.dim, max(habitat.size, 4)
        generations = T["gens"] * (50 + 5.0 * dim)
        grows = self.scope == "wide" and not habitat.size_is_fixed
        capacity = max(least, min(100 * dim, 200_000 // dim) if grows else 0)
        rows = capacity + GUESTS
        now = numbers(
            size=least, least=least, spent=0, horizon=horizon_of(habitat), generations=generations, pull=self.pull(),
            local=self.scope == "local", over=True,
            weighed=False, guests=0, visit=0, idle=0, best=0.0, typical=0.0, spread=0.0,
        )  # fmt: skip
        points = np.tile(habitat.low, (rows, 1))
        return Swarm(
            points,
            points.copy(),
            np.full(rows, np.inf),
            np.full(rows, STALE),
            np.zeros((2 * GUESTS, dim)),
            np.zeros(rows),
            np.zeros(rows, dtype=np.int64),
            habitat.low,
            habitat.high,
            models.blank(habitat, capacity),
            random.start(habitat.seed),
            now,
            tuned(),
        )

    def receive(self, state: Swarm, slots: np.ndarray, positions: np.ndarray, costs: np.ndarray) -> None:
        """A migrant attracts no one, so that a flight ends where it would have. A guest starts at rest."""
        super().receive(state, slots, positions, costs)
        state.ages[slots] = STALE
        if slots[0] >= len(state.costs) - GUESTS:
            state.flights[: len(slots)], state.flights[GUESTS:] = positions, 0.0
            state.now["guests"], state.now["visit"] = len(slots), T["visit"]

    def weigh(self, state: Swarm, values: np.ndarray, violations: np.ndarray) -> None:
        """Where few are feasible, rank by value as well as violation, each in units of its own spread.

        Ranked by violation alone, a swarm would shrink onto the first point of a thin or curved feasible set.
        """
        size = state.now.item(0)[0]
        values, violations = values[:size], violations[:size]
        if np.count_nonzero(violations) > T["feas"] * size:
            with np.errstate(all="ignore"):
                merits = (values - values.mean()) / values.std() + T["k"] * violations / violations.std()
            if np.isfinite(merits).all():
                state.merits[:size], state.now["weighed"] = merits, True

    def lodge(self, state: Swarm, count: int) -> np.ndarray:
        return np.arange(min(count, GUESTS)) + len(state.costs) - GUESTS

    def lodgers(self, state: Any) -> tuple[np.ndarray, np.ndarray]:
        return state.positions, state.costs


@dataclass(frozen=True)
class CMAES(AdaptivePSO):
    """CMA-ES with restarts: the same model as `AdaptivePSO`, sampled with no pull towards personal bests."""

    role = None

    def pull(self) -> float:
        return 0.0
