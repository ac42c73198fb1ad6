"""CMA-ES with restarts, and a variant whose samples are also pulled towards personal bests, as a swarm's are."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from islands.algorithms import stream as random
from islands.algorithms.operators import covariance as models
from islands.algorithms.operators import elite_swarm, linear
from islands.algorithms.operators.covariance import CENTRE, Model
from islands.algorithms.operators.elite_swarm import Guests
from islands.algorithms.operators.elites import UNBRED, UNFINISHED, Finds, finds_for, note_find
from islands.algorithms.operators.penalty import penalised
from islands.algorithms.recipe import Habitat
from islands.algorithms.rows import clip
from islands.algorithms.sizing import RestartingRecipe, horizon_of, is_open_ended, sizes_of, spend
from islands.algorithms.state import numbers
from islands.compiling.jit import kernel
from islands.errors import check_name, check_number
from islands.evaluation.batch import Batch
from islands.evaluation.ranking import rank

STALE = 2  # The age, in generations, at which a personal best stops attracting and may be forgotten.
SEEDED_SIGMA = 0.02  # The first step from the user's starting point. It soon grows if it is too short.
FIRST_BREADTH = 2.5  # With no end in sight, a wide population starts at this many times the local size.
WIDE_SIGMA = 0.12  # A shorter first step would only find the last run's optimum again.
LAST_RUN = 6  # A run is the last if there is time for fewer than this many like it.
CONVERGED = 0.01  # A run that ends with steps shorter than this share of the ranges has found an optimum.


class Swarm(NamedTuple):
    candidates: np.ndarray
    positions: np.ndarray  # Personal bests. The last rows are the guests'.
    costs: np.ndarray
    ages: np.ndarray
    merits: np.ndarray  # What `observe` ranks this generation by, in place of its costs.
    order: np.ndarray
    low: np.ndarray
    high: np.ndarray
    model: Model
    guests: Guests
    finds: Finds
    stream: np.ndarray
    scalars: np.ndarray


@kernel(allocates=False)
def begin_run(swarm: Swarm, sigma: float) -> None:
    """Forget all but the centre."""
    scalars = swarm.scalars[0]
    models.begin(swarm.model, sigma)
    for i in range(len(swarm.ages)):
        swarm.ages[i] = STALE
    scalars.best, scalars.typical, scalars.spread, scalars.idle, scalars.over = math.inf, math.inf, 0.0, 0, False


@kernel(allocates=False)
def _restart(swarm: Swarm) -> None:
    """Begin a run from a random place, or around the best known point or, if it is wide, where the last one ended."""
    scalars, centre = swarm.scalars[0], swarm.model.vectors[CENTRE]
    best, sigma, chance = linear.lowest(swarm.costs, scalars.size), 0.2, random.uniform(swarm.stream)
    if scalars.seeded and scalars.spent:
        linear.copy(swarm.positions[best], centre)
        sigma, scalars.seeded = SEEDED_SIGMA, False
    elif scalars.local and swarm.costs[best] < math.inf and chance < 0.5:
        linear.copy(swarm.positions[best], centre)
        sigma = 0.1 * math.pow(0.03, random.uniform(swarm.stream))
    elif not scalars.local and scalars.best < math.inf and chance < 0.8:
        sigma = WIDE_SIGMA
    else:
        for j in range(len(centre)):
            centre[j] = swarm.low[j] + (0.1 + 0.8 * random.uniform(swarm.stream)) * (swarm.high[j] - swarm.low[j])
    begin_run(swarm, sigma)
    if scalars.open_ended:  # A run costs about as much as all before it, but the last takes all that is left.
        size = max(scalars.spent / scalars.generations, FIRST_BREADTH * scalars.least)
        affordable = (scalars.end - scalars.spent) / scalars.generations
        scalars.planned = affordable if scalars.spent and size < affordable < LAST_RUN * size else size


@kernel(allocates=False)
def _resize(swarm: Swarm, wanted: int) -> None:
    """The best known point stays among the members."""
    scalars = swarm.scalars[0]
    size = max(scalars.least, min(wanted, scalars.most))
    best = linear.lowest(swarm.costs, scalars.size)
    if best >= size:
        linear.copy(swarm.positions[best], swarm.positions[0])
        swarm.costs[0], swarm.ages[0] = swarm.costs[best], swarm.ages[best]
    for i in range(size, scalars.size):
        swarm.ages[i] = STALE
    scalars.size = size


@kernel(allocates=False)
def ask(swarm: Swarm) -> int:
    scalars, x, best, ages = swarm.scalars[0], swarm.candidates, swarm.positions, swarm.ages
    centre, steps, low, high = swarm.model.vectors[CENTRE], swarm.model.steps, swarm.low, swarm.high
    if scalars.over:
        _restart(swarm)
    left = (scalars.end if scalars.open_ended else scalars.horizon) - scalars.spent
    _resize(swarm, int(min(left / scalars.generations, scalars.planned)))  # As many as leave time to converge.
    n = scalars.size
    for j in range(len(centre)):
        centre[j] = clip(centre[j], low[j], high[j])
    models.draw(swarm.model, swarm.stream, n + 1)
    for i in range(n):
        leader = i
        for other in ((i + n - 1) % n, (i + 1) % n):
            if ages[other] < STALE and (ages[leader] >= STALE or swarm.costs[other] < swarm.costs[leader]):
                leader = other
        r1 = scalars.pull * random.uniform(swarm.stream) * (ages[i] < STALE)
        r2 = scalars.pull * random.uniform(swarm.stream) * (ages[leader] < STALE)
        for j in range(len(centre)):
            steps[j, i] += r1 * (best[i, j] - centre[j]) + r2 * (best[leader, j] - centre[j])
            x[i, j] = centre[j] + steps[j, i]
    n += elite_swarm.fly(swarm.guests, steps[:, n], swarm.stream, x[n:])
    for i in range(n):
        for j in range(len(centre)):
            inside = clip(x[i, j], low[j], high[j])  # Bounds are mirrors: clipping collapses the step size.
            x[i, j] = clip(inside + (inside - x[i, j]), low[j], high[j])
    return n


@kernel(allocates=False)
def _review(swarm: Swarm, best: float, typical: float) -> bool:
    """Narrow a run that makes no headway. True if it has converged, stalled, or settled behind the best known."""
    scalars, model = swarm.scalars[0], swarm.model.scalars[0]
    pace = len(swarm.low) / scalars.size  # Small swarms need more generations for everything.
    scalars.idle = 0 if best < scalars.best or typical < scalars.typical else scalars.idle + 1
    scalars.best, scalars.typical = min(scalars.best, best), min(scalars.typical, typical)
    if scalars.idle > 5 * (1 + 2 * pace):  # From too far away a rugged landscape looks like noise.
        model.sigma *= 1 - 0.3 / (1 + 2 * pace)
    if typical < math.inf:
        scalars.spread = max(typical - best, scalars.spread * (1 - 1 / (1.5 + 3 * pace)))
    behind = scalars.best - swarm.costs[linear.lowest(swarm.costs, scalars.size)]
    settled = scalars.spread <= 1e-15 * abs(best) or (100 * scalars.spread < behind and model.reach < 0.01)
    mature = model.age > 10 + 10 * pace and typical < math.inf
    return (mature and settled) or model.reach < 1e-15 or scalars.idle > 30 + 50 * pace


@kernel(allocates=False)
def tell(swarm: Swarm, costs: np.ndarray) -> None:
    scalars, n, order = swarm.scalars[0], swarm.scalars[0].size, swarm.order
    holder = linear.lowest(swarm.costs, n)
    for i in range(n):
        swarm.ages[i] += 1
        if costs[i] < swarm.costs[i] or (i != holder and swarm.ages[i] >= STALE):
            linear.copy(swarm.candidates[i], swarm.positions[i])
            swarm.costs[i], swarm.ages[i] = costs[i], 0
    elite_swarm.land(swarm.guests, swarm.candidates[n:], costs[n:])
    rank(costs[:n], order[:n])
    best, typical = costs[order[0]], costs[order[n // 2]]
    if scalars.weighed:
        rank(swarm.merits[:n], order[:n])
    scalars.over = scalars.seeded or not models.learn(swarm.model, order, n) or _review(swarm, best, typical)
    if scalars.over and not scalars.seeded:
        origin = UNBRED if swarm.model.scalars[0].reach < CONVERGED else UNFINISHED
        note_find(swarm.finds, swarm.candidates[order[0]], costs[order[0]], origin)
    scalars.weighed = False
    spend(scalars, len(costs))


@dataclass(frozen=True)
class CMAES(RestartingRecipe):
    """CMA-ES with negative weights and restarts.

    A "wide" population grows from run to run or, if it knows its budget, shrinks as that runs out.
    A "local" one stays small.
    """

    scope: str = "wide"
    pull: float = 0.0
    """The most of the way to a personal or a neighbourhood's best that a sample is moved."""

    ask_kernel, tell_kernel = ask, tell

    def __post_init__(self) -> None:
        super().__post_init__()
        check_number("pull", self.pull, 0, 1)
        check_name("scope", self.scope, ("wide", "local"))

    @property
    def refines(self) -> bool:
        return self.scope == "local"

    def default_size(self, dim: int) -> int:
        return 4 + int(3 * math.log(dim))

    def start(self, habitat: Habitat) -> Swarm:
        horizon, generations, local = horizon_of(habitat), 50 + 5.0 * habitat.dim, self.scope == "local"
        least, most = sizes_of(habitat, 0 if local else horizon / generations)
        scalars = numbers(
            size=least, least=least, most=most, spent=0, horizon=horizon, generations=generations, local=local,
            pull=float(self.pull), over=True, weighed=False, idle=0, best=math.inf, typical=0.0, spread=0.0,
            seeded=len(habitat.x0) > 0, open_ended=is_open_ended(habitat), planned=float(most), end=math.inf,
        )  # fmt: skip
        positions, costs = np.tile(habitat.low, (most + elite_swarm.MOST, 1)), np.full(most + elite_swarm.MOST, np.inf)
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
            guests=elite_swarm.hosted_in(positions, costs),
            finds=finds_for(habitat.dim),
            stream=random.start(habitat.seed),
            scalars=scalars,
        )

    def observe(self, state: Swarm, batch: Batch, costs: np.ndarray, sign: float) -> np.ndarray:
        state.scalars["weighed"] = penalised(batch, len(self.members(state)[1]), sign, state.merits)
        return super().observe(state, batch, costs, sign)

    def finds(self, state: Swarm) -> Finds:
        return state.finds

    def receive(self, state: Swarm, slots: np.ndarray, positions: np.ndarray, costs: np.ndarray) -> None:
        """A migrant attracts no one, so that a run ends where it would have. The next may start from it."""
        super().receive(state, slots, positions, costs)
        state.ages[slots] = STALE
        if slots[0] >= len(state.costs) - elite_swarm.MOST:
            elite_swarm.welcome(state.guests, positions)

    def elite_slots(self, state: Swarm, count: int) -> np.ndarray:
        first = len(state.costs) - elite_swarm.MOST
        return np.arange(first, first + min(count, elite_swarm.MOST))

    def hosted_elites(self, state: Swarm) -> tuple[np.ndarray, np.ndarray]:
        return state.positions, state.costs


@dataclass(frozen=True)
class AdaptivePSO(CMAES):
    """CMA-ES whose samples are pulled towards their own and their neighbours' bests on a ring. It has no velocities."""

    pull: float = 0.2

    role = "pso"
