"""Differential evolution that adapts its rates, and shrinks as its budget runs out.

Where a child replaces its parent, it follows L-SHADE (Tanabe and Fukunaga, 2014). Where it replaces the oldest member,
it follows L-SRTDE (Stanovov and Semenkin, 2024), with one population in place of two.
"""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from islands.algorithms import stream as random
from islands.algorithms.operators import linear
from islands.algorithms.operators.leniency import select_leniently
from islands.algorithms.recipe import Habitat
from islands.algorithms.rows import clip
from islands.algorithms.sizing import RestartingRecipe, horizon_of, is_open_ended, sizes_of, spend, triangle
from islands.algorithms.state import numbers
from islands.compiling.jit import kernel
from islands.errors import check_name
from islands.evaluation.batch import Batch
from islands.evaluation.ranking import HUGE, rank

BREADTHS = {"parent": 0.45, "oldest": 1.0}  # A new population's size, over the square root of its course's evaluations.
SHORTEST, FIRST_COURSE = 50.0, 600  # Evaluations a variable: the least in a course, and the first with no end in sight.
FORESIGHT = 8  # If the end is known, a course may be this many times longer. One long course beats several short ones.
REDRAWN = (
    0.5  # Of the genes that leave the bounds, where children replace the oldest. The rest can still reach a bound.
)
PRESSURE = 3.0  # The best member is e to this power times likelier than the worst to head a difference.
SHIELDED = 0.8  # The share of its course in which it admits no migrant.
MEMORY = 5  # Generations whose successful rates are remembered.
HIGH = 1  # The memory whose crossover rates start high, which is the only one where children replace the oldest.
STEP, RATE, TURNED = range(3)  # What a child was made with: its step, its crossover rate, and whether on learnt axes.


class Population(NamedTuple):
    candidates: np.ndarray
    positions: np.ndarray
    costs: np.ndarray
    values: np.ndarray  # Under constraints, what the costs of infeasible members hide.
    archive: np.ndarray  # Parents that lost their place.
    traits: np.ndarray
    memory: np.ndarray  # By kind of axes, generation, and STEP or RATE.
    covariance: np.ndarray
    factor: np.ndarray
    block: np.ndarray
    order: np.ndarray
    low: np.ndarray
    high: np.ndarray
    discrete: np.ndarray
    stream: np.ndarray
    scalars: np.ndarray


@kernel(allocates=False)
def _plan(ga: Population) -> None:
    """Move the end of the course with the evaluations that the island expects."""
    scalars = ga.scalars[0]
    length = clip(scalars.end - scalars.began, SHORTEST * len(ga.low), scalars.longest)
    scalars.horizon = max(scalars.began + int(length), scalars.spent + 1)


@kernel(allocates=False)
def _restart(ga: Population) -> int:
    """A new population, as large as the budget that is left can bring to an end."""
    scalars = ga.scalars[0]
    scalars.began, scalars.archived, scalars.generation, scalars.idle, scalars.turning = scalars.spent, 0, 0, 0, 0.5
    if scalars.open_ended:  # With no end in sight, a course costs as much as all before it.
        foresight = FORESIGHT if scalars.end < math.inf else 1
        scalars.longest = foresight * max(FIRST_COURSE * len(ga.low), scalars.spent)
        _plan(ga)
    scalars.left, scalars.success = 1.0, 0.5
    wanted = int(scalars.breadth * math.sqrt(scalars.horizon - scalars.spent))
    scalars.first = max(scalars.least, min(wanted, len(ga.costs)))
    for kind in range(2):
        for k in range(MEMORY):
            ga.memory[kind, k, STEP], ga.memory[kind, k, RATE] = 0.5, 0.5 + 0.3 * kind
    random.scatter(ga.stream, ga.low, ga.high, ga.candidates[: scalars.first])
    return scalars.first


@kernel(allocates=False)
def _learn_axes(ga: Population) -> bool:
    """Smooth the covariance of the members into the one so far, and factor it. False if there is none to use."""
    n, (dim, columns) = ga.scalars[0].size, ga.covariance.shape
    if columns == 1:
        return False
    generation, gap = ga.scalars[0].generation, 1 + int(0.1 * dim * dim / n)  # A few members teach it little.
    if (generation - 1) % gap:
        return ga.scalars[0].has_axes > 0
    rate = 1.0 if generation == 1 else min(0.5, gap * n / (dim * dim))
    for j in range(dim):
        mean, unit = 0.0, math.sqrt(rate / n) / (ga.high[j] - ga.low[j])
        for i in range(n):
            mean += ga.positions[i, j] / n
        for i in range(n):
            ga.block[j, i] = (ga.positions[i, j] - mean) * unit
    linear.blend(ga.covariance, 1 - rate, ga.block, ga.block, n)
    return linear.cholesky(ga.covariance, ga.factor)


@kernel(allocates=False)
def _cross(stream: np.ndarray, move: np.ndarray, rate: float) -> float:
    """Keep each part of `move` with probability `rate`, and one for certain. Returns the share that is kept."""
    certain, base, count = random.below(stream, len(move)), random.reserve(stream, len(move)), 0
    for j in range(len(move)):
        is_kept = j == certain or random.fraction(random.word_at(base, j)) < rate
        move[j], count = move[j] if is_kept else 0.0, count + is_kept
    return count / len(move)


@kernel(allocates=False)
def _move(ga: Population, i: int, redrawn: float) -> None:
    """Add member `i` to its child's move. A gene that leaves the bounds goes half way to them, or may be `redrawn`."""
    parent, child, stream = ga.positions[i], ga.candidates[i], ga.stream
    j = random.below(stream, len(child))
    if ga.discrete[j] and random.uniform(stream) < 0.1:  # Differences die out once all round to the same number.
        child[j] += 1.0 if random.uniform(stream) < 0.5 else -1.0
    for j in range(len(child)):
        gene = parent[j] + child[j]
        inside = clip(gene, ga.low[j], ga.high[j])
        child[j] = gene if gene == inside else 0.5 * (inside + parent[j])
        if gene != inside and redrawn and random.uniform(stream) < redrawn:
            child[j] = ga.low[j] + random.uniform(stream) * (ga.high[j] - ga.low[j])


@kernel(allocates=False)
def _ask(ga: Population) -> int:
    scalars, x, moves, stream = ga.scalars[0], ga.positions, ga.candidates, ga.stream
    if scalars.over:
        return _restart(ga)
    n, dim, turned = scalars.size, len(ga.low), 0
    scalars.has_axes = _learn_axes(ga)
    turning = scalars.turning if scalars.has_axes else 0.0
    rank(ga.costs[:n], ga.order[:n])
    for i in range(n):
        kind = int(random.uniform(stream) < turning)
        recalled, step = ga.memory[kind, random.below(stream, MEMORY)], 0.0
        while step <= 0:
            step = min(recalled[STEP] + 0.1 * math.tan(math.pi * (random.uniform(stream) - 0.5)), 1.0)
        rate = clip(recalled[RATE] + 0.1 * random.normal(stream), 0.0, 1.0)
        ga.traits[i, STEP], ga.traits[i, RATE], ga.traits[i, TURNED] = step, rate, kind
        elite = x[ga.order[random.below(stream, max(2, n // 6))]]
        a = (i + 1 + random.below(stream, n - 1)) % n
        b = (a + 1 + random.below(stream, n + scalars.archived - 1)) % (n + scalars.archived)
        other = x[b] if b < n else ga.archive[b - n]
        for j in range(dim):
            moves[i, j] = step * (elite[j] - x[i, j] + x[a, j] - other[j])
        if kind:
            for j in range(dim):
                ga.block[j, turned] = moves[i, j] / (ga.high[j] - ga.low[j])
            turned += 1
        else:
            _cross(stream, moves[i], rate)

    linear.whiten(ga.factor, ga.block, turned)
    column = 0
    for i in range(n):
        if ga.traits[i, TURNED]:
            _cross(stream, ga.block[:, column], ga.traits[i, RATE])
            column += 1
    linear.colour(ga.factor, ga.block, turned)

    column = 0
    for i in range(n):
        if ga.traits[i, TURNED]:
            for j in range(dim):
                moves[i, j] = ga.block[j, column] * (ga.high[j] - ga.low[j])
            column += 1
        _move(ga, i, 0.0)
    return n


@kernel(allocates=False)
def _adapt(ga: Population, costs: np.ndarray) -> None:
    """Remember the rates of the children that beat their parents, and favour the axes that made more of them."""
    scalars, plain = ga.scalars[0], 0.0
    for kind in range(2):
        tried = wins = total = steps = step_squares = rates = 0.0
        for i in range(scalars.size):
            if ga.traits[i, TURNED] == kind:
                tried += 1
                if costs[i] < ga.costs[i]:
                    weight = min(ga.costs[i] - costs[i], HUGE)
                    wins, total, rates = wins + 1, total + weight, rates + weight * ga.traits[i, RATE]
                    steps += weight * ga.traits[i, STEP]
                    step_squares += weight * ga.traits[i, STEP] ** 2
        if steps:
            recalled = ga.memory[kind, scalars.generation % MEMORY]
            recalled[STEP], recalled[RATE] = step_squares / steps, rates / total
        success = wins / max(tried, 1.0)
        if kind == 0:
            plain = success
        elif plain + success:
            scalars.turning = clip(0.9 * scalars.turning + 0.1 * success**2 / (plain**2 + success**2), 0.1, 0.9)


@kernel(allocates=False)
def _shrink(ga: Population) -> None:
    """Drop the worst members, down a straight line that reaches the least size at the horizon."""
    scalars = ga.scalars[0]
    while scalars.size > scalars.least + (scalars.first - scalars.least) * scalars.left + 0.5:
        worst = linear.highest(ga.costs, scalars.size)
        scalars.size -= 1
        linear.copy(ga.positions[scalars.size], ga.positions[worst])
        ga.costs[worst], ga.values[worst] = ga.costs[scalars.size], ga.values[scalars.size]
    scalars.archived = min(scalars.archived, scalars.size)


@kernel(allocates=False)
def _end_generation(ga: Population, n: int) -> None:
    scalars = ga.scalars[0]
    scalars.size, scalars.generation, scalars.idle = n, scalars.generation + 1, scalars.idle + 1
    best, worst = ga.costs[linear.lowest(ga.costs, n)], ga.costs[linear.highest(ga.costs, n)]
    if scalars.open_ended:
        _plan(ga)
    scalars.left *= 1 - n / max(scalars.horizon - scalars.spent, n)  # So a horizon that moves changes only the pace.
    outlived = spend(scalars, n)
    _shrink(ga)
    converged = scalars.generation > 10 and worst - best <= 1e-14 * abs(best)
    scalars.over = converged or scalars.idle > 50 + len(ga.low) or (outlived and scalars.first > scalars.least)


@kernel(allocates=False)
def _tell(ga: Population, costs: np.ndarray) -> None:
    scalars, n = ga.scalars[0], len(costs)
    if not scalars.over:
        _adapt(ga, costs)
    for i in range(n):
        if costs[i] < ga.costs[i] and not scalars.over:
            place = scalars.archived if scalars.archived < n else random.below(ga.stream, n)
            linear.copy(ga.positions[i], ga.archive[place])
            scalars.archived, scalars.idle = min(scalars.archived + 1, n), 0
        if costs[i] <= ga.costs[i] or scalars.over:
            linear.copy(ga.candidates[i], ga.positions[i])
            ga.costs[i] = costs[i]
    _end_generation(ga, n)


@kernel(allocates=False)
def _ask_by_success(ga: Population) -> int:
    """Steps are longer the more children have just succeeded, and differences point towards the better members."""
    scalars, x, moves, stream = ga.scalars[0], ga.positions, ga.candidates, ga.stream
    if scalars.over:
        return _restart(ga)
    n, usual = scalars.size, 0.4 + 0.25 * math.tanh(5 * scalars.success)
    rank(ga.costs[:n], ga.order[:n])
    for i in range(n):
        step = usual + 0.1 * random.normal(stream)
        elite = x[ga.order[random.below(stream, max(2, n // 6))]]
        a = ga.order[int(-n / PRESSURE * math.log(1 - (1 - math.exp(-PRESSURE)) * random.uniform(stream))) % n]
        b = (a + 1 + random.below(stream, n - 1)) % n
        for j in range(len(elite)):
            moves[i, j] = step * (elite[j] - x[i, j] + x[a, j] - x[b, j])
        rate = ga.memory[HIGH, random.below(stream, MEMORY), RATE] + 0.1 * random.normal(stream)
        ga.traits[i, RATE] = _cross(stream, moves[i], rate)
        _move(ga, i, REDRAWN)
    return n


@kernel(allocates=False)
def _replace_oldest(ga: Population, costs: np.ndarray) -> None:
    """Children that match their parents take the places in turn, so a member that has no such child dies out."""
    scalars, n = ga.scalars[0], len(costs)
    if scalars.over:
        for i in range(n):
            linear.copy(ga.candidates[i], ga.positions[i])
            ga.costs[i] = costs[i]
        _end_generation(ga, n)
        return
    wins, rates, rate_squares = 0, 0.0, 0.0
    for i in range(n):
        if costs[i] <= ga.costs[i]:
            ga.order[wins], wins = i, wins + 1
        if costs[i] < ga.costs[i]:
            weighted = min(ga.costs[i] - costs[i], HUGE) * ga.traits[i, RATE]
            rates, rate_squares, scalars.idle = rates + weighted, rate_squares + weighted * ga.traits[i, RATE], 0
    if rates:
        recalled = ga.memory[HIGH, scalars.generation % MEMORY]
        recalled[RATE] = 0.5 * (recalled[RATE] + rate_squares / rates)
    scalars.success, best = wins / n, linear.lowest(ga.costs, n)
    for i in ga.order[:wins]:
        place = (scalars.newest + 1) % n  # The best member is passed over, unless the child is as good.
        if costs[i] <= ga.costs[best]:
            best = place
        elif place == best:
            place = (place + 1) % n
        linear.copy(ga.candidates[i], ga.positions[place])
        ga.costs[place], scalars.newest = costs[i], place
    _end_generation(ga, n)


@dataclass(frozen=True)
class DifferentialEvolution(RestartingRecipe):
    """Each child moves from its parent towards an elite and along the difference of two others."""

    replace: str = "parent"
    """Whose place a child takes if it is as good as its parent. "oldest" suits long runs on rugged problems."""

    def __post_init__(self) -> None:
        super().__post_init__()
        check_name("replace", self.replace, BREADTHS)

    def compose(self) -> tuple[Any, Any]:
        return (_ask, _tell) if self.replace == "parent" else (_ask_by_success, _replace_oldest)

    def default_size(self, dim: int) -> int:
        return 6

    def start(self, habitat: Habitat) -> Population:
        horizon, breadth = horizon_of(habitat), BREADTHS[self.replace]
        least, most = sizes_of(habitat, breadth * math.sqrt(horizon))
        scalars = numbers(
            size=least, least=least, first=least, spent=0, began=0, horizon=horizon, over=True,
            generation=0, idle=0, archived=0, turning=0.5, open_ended=is_open_ended(habitat), end=math.inf,
            has_axes=False, breadth=breadth, longest=0.0, left=1.0, success=0.5, newest=0,
        )  # fmt: skip
        positions = np.tile(habitat.low, (most, 1))
        return Population(
            candidates=positions.copy(),
            positions=positions,
            costs=np.full(most, np.inf),
            values=np.full(most, np.inf),
            archive=positions.copy(),
            traits=np.zeros((most, 3)),
            memory=np.zeros((2, MEMORY, 2)),
            covariance=triangle(habitat),
            factor=triangle(habitat),
            block=linear.block_for(habitat.dim, most),
            order=np.zeros(most, dtype=np.int64),
            low=habitat.low,
            high=habitat.high,
            discrete=habitat.discrete,
            stream=random.start(habitat.seed),
            scalars=scalars,
        )

    def observe(self, state: Population, batch: Batch, costs: np.ndarray, sign: float) -> np.ndarray:
        scalars, n, costs = state.scalars[0], len(costs), super().observe(state, batch, costs, sign)
        if scalars["over"]:
            state.values[:n] = sign * batch.values
            return costs
        return select_leniently(state.costs[:n], state.values[:n], costs, sign * batch.values, 1 - scalars["left"])

    def admission(self, state: Population) -> float:
        """Migrants are kept out until late in its course, so that it can find what the others missed."""
        return -np.inf if 1 - state.scalars["left"].item() < SHIELDED else super().admission(state)


@dataclass(frozen=True)
class AdaptiveGA(DifferentialEvolution):
    """Differential evolution that takes a GA's part in the exchange, and lends its elites to swarms."""

    role = "ga"
