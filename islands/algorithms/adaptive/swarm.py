"""A swarm that scatters its particles along a learnt covariance, and CMA-ES, which is that swarm with no pull."""

import math
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from islands.algorithms import stream as random
from islands.algorithms.adaptive import guests, linear
from islands.algorithms.adaptive import model as models
from islands.algorithms.adaptive.base import AdaptiveRecipe, horizon_of, sizes_of, spend
from islands.algorithms.adaptive.guests import Guests
from islands.algorithms.adaptive.model import CENTRE, Model
from islands.algorithms.recipe import Habitat
from islands.algorithms.rows import clip
from islands.algorithms.state import numbers
from islands.errors import check_name
from islands.jit import kernel

STALE = 2  # The age, in generations, at which a personal best stops attracting and may be forgotten.
VIOLATION_WEIGHT = 1.3  # Above 1, so that the way downhill always leads towards the feasible.


class Swarm(NamedTuple):
    candidates: np.ndarray
    positions: np.ndarray  # Personal bests. The last rows are the guests'.
    costs: np.ndarray
    ages: np.ndarray
    merits: np.ndarray  # What `weigh` ranks this generation by, in place of its costs.
    order: np.ndarray
    low: np.ndarray
    high: np.ndarray
    model: Model
    guests: Guests
    stream: np.ndarray
    now: np.ndarray


@kernel(allocates=False)
def _restart(swarm: Swarm) -> None:
    """Begin a flight: around the best known point at a random scale, or from a random place."""
    now, centre = swarm.now[0], swarm.model.vectors[CENTRE]
    best, sigma = linear.lowest(swarm.costs, now.size), 0.2
    if swarm.costs[best] < math.inf and random.uniform(swarm.stream) < (0.5 if now.local else 0.8):
        linear.copy(swarm.positions[best], centre)
        sigma = 0.1 * math.pow(0.03 if now.local else 0.2, random.uniform(swarm.stream))
    else:
        for j in range(len(centre)):
            centre[j] = swarm.low[j] + (0.1 + 0.8 * random.uniform(swarm.stream)) * (swarm.high[j] - swarm.low[j])
    models.begin(swarm.model, sigma)
    for i in range(len(swarm.ages)):
        swarm.ages[i] = STALE
    now.best, now.typical, now.spread, now.idle = math.inf, math.inf, 0.0, 0


@kernel(allocates=False)
def _resize(swarm: Swarm) -> None:
    """Have as many particles as leave time to converge. The best known point stays among the members."""
    now = swarm.now[0]
    size = max(now.least, min(int((now.horizon - now.spent) / now.generations), now.most))
    best = linear.lowest(swarm.costs, now.size)
    if best >= size:
        linear.copy(swarm.positions[best], swarm.positions[0])
        swarm.costs[0], swarm.ages[0] = swarm.costs[best], swarm.ages[best]
    for i in range(size, now.size):
        swarm.ages[i] = STALE
    now.size = size


@kernel(allocates=False)
def _ask(swarm: Swarm) -> int:
    now, x, best, ages = swarm.now[0], swarm.candidates, swarm.positions, swarm.ages
    centre, steps, low, high = swarm.model.vectors[CENTRE], swarm.model.steps, swarm.low, swarm.high
    if now.over:
        _restart(swarm)
    _resize(swarm)
    n = now.size
    for j in range(len(centre)):
        centre[j] = clip(centre[j], low[j], high[j])
    models.draw(swarm.model, swarm.stream, n + 1)
    for i in range(n):
        leader = i
        for other in ((i + n - 1) % n, (i + 1) % n):
            if ages[other] < STALE and (ages[leader] >= STALE or swarm.costs[other] < swarm.costs[leader]):
                leader = other
        r1 = now.pull * random.uniform(swarm.stream) * (ages[i] < STALE)
        r2 = now.pull * random.uniform(swarm.stream) * (ages[leader] < STALE)
        for j in range(len(centre)):
            steps[j, i] += r1 * (best[i, j] - centre[j]) + r2 * (best[leader, j] - centre[j])
            x[i, j] = centre[j] + steps[j, i]
    n += guests.fly(swarm.guests, steps[:, n], swarm.stream, x[n:])
    for i in range(n):
        for j in range(len(centre)):
            inside = clip(x[i, j], low[j], high[j])  # Bounds are mirrors: clipping collapses the step size.
            x[i, j] = clip(inside + (inside - x[i, j]), low[j], high[j])
    return n


@kernel(allocates=False)
def _review(swarm: Swarm, best: float, typical: float) -> bool:
    """Narrow a flight that makes no headway. True if it has converged, stalled, or settled behind the best known."""
    now, model = swarm.now[0], swarm.model.now[0]
    pace = len(swarm.low) / now.size  # Small swarms need more generations for everything.
    now.idle = 0 if best < now.best or typical < now.typical else now.idle + 1
    now.best, now.typical = min(now.best, best), min(now.typical, typical)
    if now.idle > 5 * (1 + 2 * pace):  # From too far away a rugged landscape looks like noise.
        model.sigma *= 1 - 0.3 / (1 + 2 * pace)
    if typical < math.inf:
        now.spread = max(typical - best, now.spread * (1 - 1 / (1.5 + 3 * pace)))
    behind = now.best - swarm.costs[linear.lowest(swarm.costs, now.size)]
    settled = now.spread <= 1e-15 * abs(best) or (100 * now.spread < behind and model.reach < 0.01)
    mature = model.age > 10 + 10 * pace and typical < math.inf
    return (mature and settled) or model.reach < 1e-15 or now.idle > 30 + 50 * pace


@kernel(allocates=False)
def _tell(swarm: Swarm, costs: np.ndarray) -> None:
    now, n, order = swarm.now[0], swarm.now[0].size, swarm.order
    holder = linear.lowest(swarm.costs, n)
    for i in range(n):
        swarm.ages[i] += 1
        if costs[i] < swarm.costs[i] or (i != holder and swarm.ages[i] >= STALE):
            linear.copy(swarm.candidates[i], swarm.positions[i])
            swarm.costs[i], swarm.ages[i] = costs[i], 0
    guests.land(swarm.guests, swarm.candidates[n:], costs[n:])
    linear.rank(costs, n, order)
    best, typical = costs[order[0]], costs[order[n // 2]]
    if now.weighed:
        linear.rank(swarm.merits, n, order)
    now.over = not models.learn(swarm.model, order, n) or _review(swarm, best, typical)
    now.weighed = False
    spend(now, len(costs))


@dataclass(frozen=True)
class AdaptivePSO(AdaptiveRecipe):
    """A swarm on a ring with no velocities, whose steps follow the problem's scales and rotation as it learns them.

    A "wide" swarm is as large as its budget allows, and shrinks as that runs out. A "local" one stays small.
    """

    scope: str = "wide"

    role: ClassVar[str | None] = "pso"
    pull: ClassVar[float] = 0.2  # The most of the way to a personal or a neighbourhood's best that a particle goes.
    ask_kernel, tell_kernel = _ask, _tell

    def __post_init__(self) -> None:
        super().__post_init__()
        check_name("scope", self.scope, ("wide", "local"))

    def default_size(self, dim: int) -> int:
        return 4 + int(3 * math.log(dim))

    def start(self, habitat: Habitat) -> Swarm:
        horizon, generations, local = horizon_of(habitat), 50 + 5.0 * habitat.dim, self.scope == "local"
        least, most = sizes_of(habitat, 0 if local else horizon / generations)
        now = numbers(
            size=least, least=least, most=most, spent=0, horizon=horizon, generations=generations, pull=self.pull,
            local=local, over=True, weighed=False, idle=0, best=0.0, typical=0.0, spread=0.0,
        )  # fmt: skip
        positions, costs = np.tile(habitat.low, (most + guests.MOST, 1)), np.full(most + guests.MOST, np.inf)
        return Swarm(
            candidates=positions.copy(),
            positions=positions,
            costs=costs,
            ages=np.full(len(costs), STALE),
            merits=np.zeros(most),
            order=np.zeros(most, dtype=np.int64),
            low=habitat.low,
            high=habitat.high,
            model=models.blank(habitat, most),
            guests=guests.lodged_in(positions, costs),
            stream=random.start(habitat.seed),
            now=now,
        )

    def weigh(self, state: Swarm, values: np.ndarray, violations: np.ndarray) -> None:
        """Where few are feasible, rank by value as well as violation, each in units of its own spread.

        Ranked by violation alone, a swarm would shrink onto the first point that it meets of a curved equality.
        """
        size = len(self.members(state)[1])
        values, violations = values[:size], violations[:size]
        if np.count_nonzero(violations) > 0.9 * size:
            with np.errstate(all="ignore"):
                merits = (values - values[0]) / values.std() + VIOLATION_WEIGHT * violations / violations.std()
            if np.isfinite(merits).all():
                state.merits[:size], state.now["weighed"] = merits, True

    def receive(self, state: Swarm, slots: np.ndarray, positions: np.ndarray, costs: np.ndarray) -> None:
        """A migrant attracts no one, so that a flight ends where it would have. The next may start from it."""
        super().receive(state, slots, positions, costs)
        state.ages[slots] = STALE
        if slots[0] >= len(state.costs) - guests.MOST:
            guests.welcome(state.guests, positions)

    def lodge(self, state: Swarm, count: int) -> np.ndarray:
        first = len(state.costs) - guests.MOST
        return np.arange(first, first + min(count, guests.MOST))

    def lodgers(self, state: Swarm) -> tuple[np.ndarray, np.ndarray]:
        return state.positions, state.costs


@dataclass(frozen=True)
class CMAES(AdaptivePSO):
    """CMA-ES with restarts: the model of `AdaptivePSO`, sampled with no pull towards personal bests."""

    role = None
    pull = 0.0
