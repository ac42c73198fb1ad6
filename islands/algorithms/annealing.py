"""Simulated annealing over any kinds of gene. A bandit picks the kind of move, and a linear model screens moves.

A cycle descends, then anneals cool, then hot, each until the one before has stalled, and ends by descending from its
best. The temperature is steered so that the share of evaluations that go uphill falls to zero, whatever the
scale of the costs.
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

STARTING, DESCENDING, COOL, HOT, QUENCHING = range(5)
CURRENT, CYCLE_BEST, CHILD, MERGED = range(4)
KEY = 4  # In a row of `tried`, after the move.
COOL_RATE, HOTTEST_RATE = 0.02, 0.35  # Shares of evaluations that go uphill. The longer a hot phase, the hotter.
QUENCHED = 0.06  # The share of a cycle that ends it.
CYCLE = 60  # Evaluations a neighbour that make one cycle. The number of cycles grows as the budget's square root.
FIRST_HORIZON = 30  # Evaluations a neighbour that are planned for where the budget is not known.
MOST_LOOKS = 80  # Moves that the model may judge for one candidate,
FEW_LOOKS = 8  # and for moves that it judges by items' places, whose worth shifts with every other move.
MOST_REPEATS = 30  # After this many known candidates in a row, it adds ever more mutations.
OUTLYING = 10  # A change counts as no more than this many usual ones.


class Walk(NamedTuple):
    candidates: np.ndarray
    positions: np.ndarray  # The best so far, alone.
    costs: np.ndarray
    rows: np.ndarray
    tried: np.ndarray  # Each candidate's move and key,
    limits: np.ndarray  # and the rise in cost that the temperature allows it.
    around: moves.Neighbourhood
    ways: np.ndarray
    errors: np.ndarray  # The model's usual error for each way, at unit variance.
    known: memo.Memo
    finds: Finds
    stream: np.ndarray
    scalars: np.ndarray


@kernel(allocates=False, inline=True)
def _allowed(walk: Walk, i: int) -> float:
    return walk.limits[i] if COOL <= walk.scalars[0].phase <= HOT else 0.0


@kernel(allocates=False)
def _go(walk: Walk, row: np.ndarray, cost: float) -> None:
    scalars = walk.scalars[0]
    if cost < math.inf and (cost >= INFEASIBLE) != scalars.is_infeasible:  # Violations have another scale.
        scalars.is_infeasible = cost >= INFEASIBLE
        scalars.temperature = scalars.usual = 0.0
        for feature in range(len(walk.around.model)):
            walk.around.model[feature, 0] = 0.0
        for way in range(moves.WAYS):
            walk.errors[way] = walk.ways[bandit.GAINS, way] = 0.0
    linear.copy(row, walk.rows[CURRENT])
    moves.stand_at(walk.around, row)
    scalars.cost = cost
    if cost <= scalars.cycle_best:
        scalars.stalled *= cost == scalars.cycle_best
        scalars.cycle_best = cost
        linear.copy(row, walk.rows[CYCLE_BEST])
    if cost < scalars.record:
        walk.costs[0] = scalars.record = cost
        linear.copy(row, walk.positions[0])


@kernel(allocates=False)
def _propose(walk: Walk, i: int) -> None:
    """Of a few moves of one kind, the first whose optimistic forecast would be accepted, or else the best forecast.

    How many it looks at is random, and is often one, so that no move is ruled out by a wrong forecast.
    """
    around, stream, row = walk.around, walk.stream, walk.rows[CURRENT]
    way, chosen, lowest = bandit.pull(walk.ways, stream), (int(moves.MUTATION), 0, 0, 0), math.inf
    walk.limits[i] = -walk.scalars[0].temperature * math.log(1 - random.uniform(stream))
    most = FEW_LOOKS if moves.SWAP <= way <= moves.INSERTION else MOST_LOOKS
    allowed, looks = _allowed(walk, i), int(most ** random.uniform(stream))
    for look in range(looks + 8):
        if lowest <= allowed or (look >= looks and lowest < math.inf):
            break
        move = moves.draw(around, row, way, stream)
        if moves.is_usable(around, row, move):
            change, variance = moves.predict(around.model, moves.features(around, row, move))
            hoped = change - walk.errors[way] * math.sqrt(variance)
            if hoped < lowest:
                chosen, lowest = move, hoped
    linear.copy(row, walk.candidates[i])
    moves.make(around, walk.candidates[i], chosen, stream)
    for k in range(KEY):
        walk.tried[i, k] = chosen[k]


@kernel(allocates=False)
def _ask(walk: Walk) -> int:
    scalars, genome = walk.scalars[0], walk.around.genome
    if walk.costs[0] < scalars.record:  # A migrant.
        mixed.snap(genome, walk.positions[0], walk.around.scratch)
        _go(walk, walk.positions[0], walk.costs[0])
    if scalars.phase == STARTING or scalars.cost == math.inf:
        random.scatter(walk.stream, genome.low, genome.high, walk.candidates)
        if scalars.waiting:
            linear.copy(walk.rows[CHILD], walk.candidates[0])
        for i in range(len(walk.tried)):
            walk.tried[i, KEY] = scalars.waiting = 0
        return scalars.fewest
    count = max(scalars.fewest, min(int(0.8 / (scalars.taken + 1e-9)), len(walk.candidates)))
    if scalars.merged:
        linear.copy(walk.rows[MERGED], walk.candidates[0])
        walk.tried[0, KEY] = 0
    for i in range(scalars.merged, count):
        for repeats in range(2 * MOST_REPEATS):
            _propose(walk, i)
            row = walk.candidates[i]
            for _ in range(repeats - MOST_REPEATS):
                mixed.mutate(genome, row, walk.around.scratch, walk.stream)
                walk.tried[i, 0] = moves.MUTATION
            key = walk.tried[i, KEY] = memo.key_of(row)
            cost = memo.recall(walk.known, key)
            if math.isnan(cost):
                memo.note(walk.known, key, math.inf)  # Until it is scored, so that the batch holds it only once.
                break
            if i == 0 and cost <= scalars.cost + _allowed(walk, i):  # A step to a known candidate is free.
                _go(walk, row, cost)
                walk.tried[i, KEY] = 0
    return count


@kernel(allocates=False)
def _learn(walk: Walk, i: int, change: float) -> None:
    """Take in what a move cost: for the model, the choice of ways, a number's steps and the temperature."""
    scalars, around, tried = walk.scalars[0], walk.around, walk.tried[i]
    way, size = tried[0], min(abs(change), OUTLYING * scalars.usual or math.inf)
    if 0 < abs(change) < (INFEASIBLE if scalars.cost < INFEASIBLE else math.inf):
        scalars.usual += (size - scalars.usual) * (0.05 if scalars.usual else 1.0)
    size = min(size, OUTLYING * scalars.usual)
    if way < moves.STEP:
        touched = moves.features(around, walk.rows[CURRENT], (way, tried[1], tried[2], tried[3]))
        error = moves.learn(around.model, touched, math.copysign(size, change))
        walk.errors[way] += 0.02 * (abs(error) - walk.errors[way])
    elif way == moves.STEP:
        reach = around.reaches[tried[1]] * (2.0 if change <= _allowed(walk, i) else 0.7)
        around.reaches[tried[1]] = min(reach, 0.5) if reach > 1e-9 else moves.FIRST_REACH
    bandit.reward(walk.ways, way, size * (change < 0))
    left, length = max(scalars.end - scalars.spent, 0), max(scalars.end - scalars.began, 1)
    rate, pace = COOL_RATE * left / length, 0.3
    if scalars.phase == HOT:
        first = min(0.07 * math.sqrt(length / scalars.breadth), HOTTEST_RATE)
        rate, pace = first * (left / length) ** 2, min(pace, 200 / (first * length))
    steered = scalars.temperature * math.exp(pace * (rate - (0 < change <= walk.limits[i])))
    scalars.temperature = min(steered or 0.1 * scalars.usual, OUTLYING * scalars.usual)


@kernel(allocates=False)
def _merge(walk: Walk, costs: np.ndarray, chosen: int) -> bool:
    """Add to the chosen move the others that gained and touch other genes, to be tried next, if there are any."""
    current, merged, found = walk.rows[CURRENT], walk.rows[MERGED], False
    for i in range(len(costs)):
        if i != chosen and costs[i] < walk.scalars[0].cost:
            row, clashes = walk.candidates[i], False
            if not found:
                linear.copy(walk.candidates[chosen], merged)
            for j in range(len(row)):
                clashes |= row[j] != current[j] and merged[j] != current[j]
            for j in range(0 if clashes else len(row)):
                merged[j] = merged[j] if row[j] == current[j] else row[j]
            found |= not clashes
    return found


@kernel(allocates=False)
def _advance(walk: Walk) -> None:
    scalars, patience = walk.scalars[0], walk.candidates.shape[1] + 10
    if scalars.phase < QUENCHING and scalars.spent >= scalars.end:
        scalars.phase, scalars.stalled = QUENCHING, 0
        _go(walk, walk.rows[CYCLE_BEST], scalars.cycle_best)
    elif scalars.phase == DESCENDING and scalars.stalled > patience:
        scalars.phase = COOL
    elif scalars.phase == COOL and scalars.stalled > 3 * patience + (scalars.spent - scalars.began) / 3:
        note_find(walk.finds, walk.rows[CYCLE_BEST], scalars.cycle_best, scalars.origin)
        scalars.phase, scalars.began = HOT, scalars.spent
    elif scalars.phase == QUENCHING and scalars.stalled > 2 * patience and scalars.spent >= scalars.last:
        note_find(walk.finds, walk.rows[CYCLE_BEST], scalars.cycle_best, scalars.origin)
        scalars.phase, scalars.origin = STARTING, scalars.child_origin if scalars.waiting else UNBRED


@kernel(allocates=False)
def _tell(walk: Walk, costs: np.ndarray) -> None:
    scalars, chosen = walk.scalars[0], -1
    if scalars.phase == STARTING:
        left = scalars.horizon - scalars.spent
        length = left // max(1, round(math.sqrt(left / (CYCLE * scalars.breadth))))
        scalars.began, scalars.last = scalars.spent, scalars.spent + length
        scalars.end, scalars.phase, scalars.taken = scalars.last - int(QUENCHED * length), DESCENDING, 1.0
        scalars.cycle_best = scalars.cost = math.inf
    for i in range(len(costs)):
        row, change = walk.candidates[i], costs[i] - scalars.cost
        key = memo.key_of(row)
        if key == walk.tried[i, KEY] and scalars.cost < math.inf:
            _learn(walk, i, change)
        else:  # A start, or a row that was put in the place of ours.
            mixed.snap(walk.around.genome, row, walk.around.scratch)
            key = memo.key_of(row)
        memo.note(walk.known, key, costs[i])
        is_taken = change <= _allowed(walk, i)
        scalars.taken += 0.02 * ((is_taken and change != 0) - scalars.taken)
        if is_taken and (chosen < 0 or costs[i] < costs[chosen]):
            chosen = i
        scalars.stalled += 1
        spend(scalars, 1)
        if scalars.spent % 16 == 0:
            bandit.review(walk.ways, 0.97)
    scalars.merged = chosen >= 0 and scalars.cost < math.inf and _merge(walk, costs, chosen)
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
        counts = dict.fromkeys(
            ("phase", "spent", "began", "end", "last", "stalled", "waiting", "child_origin", "is_infeasible", "merged"),
            0,
        )
        return Walk(
            candidates=x,
            positions=x[:1].copy(),
            costs=np.full(1, np.inf),
            rows=np.zeros((4, habitat.dim)),
            tried=np.zeros((len(x), 5), dtype=np.int64),
            limits=np.zeros(len(x)),
            around=around,
            ways=bandit.bandit_for(around.pools[:, 0] < around.pools[:, 1]),
            errors=np.zeros(moves.WAYS),
            known=memo.empty_memo(habitat.space),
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
        )

    def admission(self, state: Walk) -> float:
        return state.costs[0]

    def finds(self, state: Walk) -> Finds:
        return state.finds

    def take_exchanged(self, state: Walk, arrivals: Individuals) -> np.ndarray:
        state.rows[CHILD] = arrivals.genes[0]
        state.scalars["waiting"], state.scalars["child_origin"] = 1, arrivals.origins[0]
        return np.arange(len(arrivals.costs)) == 0
