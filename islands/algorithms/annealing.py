"""Simulated annealing over any kinds of gene. It learns which kinds of move pay, and skips moves that will not.

A cycle descends until it stalls, anneals, and descends again from its best. The temperature is steered so that the
share of evaluations that end in a step uphill falls evenly to zero, whatever the scale of the costs.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from islands.algorithms import stream as random
from islands.algorithms.operators import bandit, linear, memo, mixed, moves
from islands.algorithms.operators.elites import UNBRED, Finds, finds_for, note_find
from islands.algorithms.operators.starts import spread
from islands.algorithms.recipe import Habitat, Individuals
from islands.algorithms.sizing import SizedRecipe, is_open_ended, spend
from islands.algorithms.state import numbers
from islands.compiling.jit import kernel
from islands.evaluation.ranking import INFEASIBLE

STARTING, DESCENDING, ANNEALING, QUENCHING = range(4)
CURRENT, CYCLE_BEST, CHILD = range(3)
MOST_REPEATS = 30
FIRST_HORIZON = 30  # Evaluations a neighbour that are planned for where the budget is not known.
TUNE = np.array([0.1, 6, 1.0, 0.05, 0.02, 2.0, 30.0, 0.98, 1.0, 0.5, 0.05, 1.0, 1.0, 0, 0, 0])


class Walk(NamedTuple):
    candidates: np.ndarray
    positions: np.ndarray  # The best so far, alone.
    costs: np.ndarray
    rows: np.ndarray
    tried: np.ndarray  # Each candidate's move and key.
    limits: np.ndarray  # The rise in cost that each may have.
    around: moves.Neighbourhood
    ways: np.ndarray
    errors: np.ndarray  # The model's usual error for each way, at unit variance.
    known: memo.Memo
    finds: Finds
    stream: np.ndarray
    scalars: np.ndarray
    tune: np.ndarray


@kernel(allocates=False)
def _go(walk: Walk, row: np.ndarray, cost: float) -> None:
    scalars = walk.scalars[0]
    if scalars.cost >= INFEASIBLE > cost:  # Violations have another scale.
        scalars.temperature = scalars.usual = 0.0
        walk.around.model[:, 0] = walk.errors[:] = walk.ways[bandit.GAINS] = 0.0
    linear.copy(row, walk.rows[CURRENT])
    moves.stand_at(walk.around, row)
    scalars.cost = cost
    if cost <= scalars.cycle_best:
        if cost < scalars.cycle_best:
            scalars.stalled = 0
        scalars.cycle_best = cost
        linear.copy(row, walk.rows[CYCLE_BEST])
    if cost < scalars.record:
        walk.costs[0] = scalars.record = cost
        linear.copy(row, walk.positions[0])


@kernel(allocates=False)
def _propose(walk: Walk, i: int) -> None:
    """Of a few moves in one way, the first that the model expects to be accepted, or else the nearest to it."""
    around, stream, row, scalars = walk.around, walk.stream, walk.rows[CURRENT], walk.scalars[0]
    way, chosen, lowest = bandit.pull(walk.ways, stream), (int(moves.MUTATION), 0, 0, 0), math.inf
    limit = walk.limits[i] = -scalars.temperature * math.log(1 - random.uniform(stream))
    allowed, doubt = limit * (scalars.phase == ANNEALING), walk.tune[2] * walk.errors[way]
    looks = int(2 ** (walk.tune[1] * random.uniform(stream) ** walk.tune[8]))
    for look in range(looks + 8):
        if look >= looks and lowest < math.inf:
            break
        move = moves.draw(around, row, way, stream)
        if moves.is_real_change(around, row, move):
            change, variance = moves.predict(around.model, moves.features(around, row, move))
            hoped = change - doubt * math.sqrt(variance)
            if hoped < lowest:
                chosen, lowest = move, hoped
            if hoped <= allowed:
                break
    linear.copy(row, walk.candidates[i])
    moves.make(around, walk.candidates[i], chosen, stream)
    for k in range(4):
        walk.tried[i, k] = chosen[k]


@kernel(allocates=False)
def _ask(walk: Walk) -> int:
    scalars, genome = walk.scalars[0], walk.around.genome
    if walk.costs[0] < scalars.record:  # A migrant.
        mixed.snap(genome, walk.positions[0], walk.around.scratch)
        _go(walk, walk.positions[0], walk.costs[0])
    count = max(scalars.fewest, min(int(walk.tune[9] / (scalars.taken + 1e-9)), len(walk.candidates)))
    if scalars.phase == STARTING or scalars.cost == math.inf:
        random.scatter(walk.stream, genome.low, genome.high, walk.candidates)
        count = scalars.fewest if scalars.waiting else len(walk.candidates)
        if scalars.waiting:
            linear.copy(walk.rows[CHILD], walk.candidates[0])
        walk.tried[:, 4] = scalars.waiting = 0
        return count
    for i in range(count):
        for repeats in range(2 * MOST_REPEATS):
            _propose(walk, i)
            row = walk.candidates[i]
            for _ in range(repeats - MOST_REPEATS):
                mixed.mutate(genome, row, walk.around.scratch, walk.stream)
                walk.tried[i, 0] = moves.MUTATION
            key = walk.tried[i, 4] = memo.key_of(row)
            cost = memo.recall(walk.known, key)
            if math.isnan(cost):
                break
            if (
                i == 0
                and repeats >= walk.tune[13]
                and cost <= scalars.cost + walk.limits[i] * (scalars.phase == ANNEALING)
            ):
                _go(walk, row, cost)
                walk.tried[i, 4] = 0
        if math.isnan(cost):
            memo.note(walk.known, key, math.inf)  # Until it is scored, so that the batch holds it only once.
    return count


@kernel(allocates=False)
def _learn(walk: Walk, i: int, change: float) -> None:
    """Take in what a move cost: for the model, the choice of ways, a number's steps and the temperature."""
    scalars, around, tried = walk.scalars[0], walk.around, walk.tried[i]
    way, is_uphill = tried[0], 0 < change <= walk.limits[i]
    if abs(change) < INFEASIBLE or scalars.cost >= INFEASIBLE and abs(change) < math.inf:
        scalars.usual += 0.05 * (min(abs(change), 10 * scalars.usual or math.inf) - scalars.usual)
    size = min(abs(change), 10 * scalars.usual)
    touched = moves.features(around, walk.rows[CURRENT], (way, tried[1], tried[2], tried[3]))
    if way < moves.STEP:
        variance = moves.predict(around.model, touched)[1]
        error = moves.learn(around.model, touched, math.copysign(size, change), walk.tune[3])
        walk.errors[way] += 0.02 * (abs(error) / math.sqrt(variance) - walk.errors[way])
    elif way == moves.STEP:
        grown = around.reaches[tried[1]] * (2.0 if change <= walk.limits[i] * (scalars.phase == ANNEALING) else 0.7)
        around.reaches[tried[1]] = min(grown, 0.5) if grown > 1e-9 else 0.2
    bandit.reward(walk.ways, way, size * (change < 0 or is_uphill and scalars.phase == ANNEALING and walk.tune[11] > 0))
    if scalars.temperature == 0:
        scalars.temperature = 0.1 * scalars.usual
    wanted, pace = walk.tune[0], 0.3
    if scalars.phase == ANNEALING:
        wanted *= (max(scalars.end - scalars.spent, 0) / scalars.length) ** walk.tune[12]
        pace = min(pace, 100 / (walk.tune[0] * scalars.length))
    scalars.temperature = min(scalars.temperature * math.exp(pace * (wanted - is_uphill)), 10 * scalars.usual)


@kernel(allocates=False)
def _advance(walk: Walk) -> None:
    scalars, dim = walk.scalars[0], walk.candidates.shape[1]
    is_stalled = scalars.stalled > walk.tune[5] * dim + 10
    if scalars.phase == DESCENDING and is_stalled:
        left = scalars.horizon - scalars.spent
        cycles = max(1, round(math.sqrt(left / (walk.tune[6] * scalars.breadth))))
        scalars.phase, scalars.length = ANNEALING, max(1, int((1 - walk.tune[10]) * left / cycles))
        scalars.end = scalars.spent + scalars.length
    elif scalars.phase == ANNEALING and scalars.spent >= scalars.end:
        scalars.phase, scalars.stalled = QUENCHING, 0
        scalars.end += int(walk.tune[10] * scalars.length)
        _go(walk, walk.rows[CYCLE_BEST], scalars.cycle_best)
    elif scalars.phase == QUENCHING and is_stalled and scalars.spent >= scalars.end:
        note_find(walk.finds, walk.rows[CYCLE_BEST], scalars.cycle_best, scalars.origin)
        scalars.phase, scalars.origin = STARTING, scalars.child_origin if scalars.waiting else UNBRED


@kernel(allocates=False)
def _tell(walk: Walk, costs: np.ndarray) -> None:
    scalars, chosen = walk.scalars[0], -1
    if scalars.phase == STARTING:
        scalars.phase, scalars.cost, scalars.cycle_best, scalars.taken = DESCENDING, math.inf, math.inf, 1.0
    for i in range(len(costs)):
        row, change = walk.candidates[i], costs[i] - scalars.cost
        key = memo.key_of(row)
        if key == walk.tried[i, 4]:
            _learn(walk, i, change)
        else:  # A start, or a row that was put in the place of ours.
            mixed.snap(walk.around.genome, row, walk.around.scratch)
            key = memo.key_of(row)
        memo.note(walk.known, key, costs[i])
        is_taken = change <= walk.limits[i] * (scalars.phase == ANNEALING)
        scalars.taken += 0.02 * ((is_taken and change != 0) - scalars.taken)
        if is_taken and (chosen < 0 or costs[i] < costs[chosen]):
            chosen = i
        scalars.stalled += 1
        spend(scalars, 1)
        if scalars.spent % 16 == 0:
            bandit.review(walk.ways, walk.tune[7], walk.tune[4])
    if chosen >= 0:
        _go(walk, walk.candidates[chosen], costs[chosen])
    _advance(walk)


@dataclass(frozen=True)
class Annealing(SizedRecipe):
    """Under the exchange, each cycle after the first starts from a child of a `CrowdingGA`.

    It tries up to `population` moves at once, and fewer while many are accepted, unless that size is the user's.
    """

    role = "enhances"
    ask_kernel, tell_kernel = _ask, _tell

    def default_size(self, dim: int) -> int:
        return 16

    def start(self, habitat: Habitat) -> Walk:
        x, around = spread("uniform", habitat), moves.neighbourhood_of(habitat.space.genome, habitat.seed)
        breadth = int(habitat.dim + (np.ptp(around.genome.orders, axis=1) ** 2).sum())
        counts = dict.fromkeys(("phase", "spent", "end", "length", "stalled", "waiting", "child_origin"), 0)
        return Walk(
            candidates=x,
            positions=x[:1].copy(),
            costs=np.full(1, np.inf),
            rows=np.zeros((3, habitat.dim)),
            tried=np.zeros((len(x), 5), dtype=np.int64),
            limits=np.zeros(len(x)),
            around=around,
            ways=bandit.bandit_for(around.pools[:, 0] < around.pools[:, 1]),
            errors=np.zeros(moves.WAYS),
            known=memo.empty_memo(),
            finds=finds_for(habitat.dim),
            stream=random.start(habitat.seed),
            scalars=numbers(
                **counts,
                **dict.fromkeys(("cost", "cycle_best", "record"), math.inf),
                **dict.fromkeys(("temperature", "usual", "taken"), 0.0),
                origin=UNBRED,
                horizon=min(
                    habitat.budget or math.inf, FIRST_HORIZON * breadth if is_open_ended(habitat) else math.inf
                ),
                fewest=len(x) if habitat.size_is_fixed else min(habitat.parallel, len(x)),
                breadth=breadth,
            ),
            tune=TUNE.copy(),
        )

    def admission(self, state: Walk) -> float:
        return state.costs[0]

    def finds(self, state: Walk) -> Finds:
        return state.finds

    def take_exchanged(self, state: Walk, arrivals: Individuals) -> np.ndarray:
        state.rows[CHILD] = arrivals.genes[0]
        state.scalars["waiting"], state.scalars["child_origin"] = 1, arrivals.origins[0]
        return np.arange(len(arrivals.costs)) == 0
