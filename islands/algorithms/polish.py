"""An island of local search. In turn it descends from a new start, scans the best point's genes, and polishes it."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from islands.algorithms import stream as random
from islands.algorithms.operators import bfgs as descents
from islands.algorithms.operators import linear
from islands.algorithms.operators.bfgs import Descent
from islands.algorithms.operators.elites import UNBRED, Finds, finds_for, note_find
from islands.algorithms.recipe import Habitat
from islands.algorithms.rows import clip
from islands.algorithms.sizing import MOST_GENES, AdaptiveRecipe, horizon_of, sizes_of
from islands.algorithms.state import numbers
from islands.compiling.jit import kernel

SAMPLE, DESCEND, SCAN = range(3)
GOLDEN = (math.sqrt(5) - 1) / 2
SCAN_RANGE = 200.0  # From a gene's longest step, its whole range, to its shortest.
LEAP = 0.02  # A step of this much of the range that helps has found what a descent would not, and earns more time.
TURN = 25  # Steps a gene in a scan's turn.
DRY = 400  # After this many a gene with no leap, a turn is one batch.
LARGEST_BATCH = 256
HOPS, HOPS_BEGIN = (
    0.8,
    500,
)  # The share of samples that hop grows to this: half way after so many evaluations a variable.


class LocalSearch(NamedTuple):
    candidates: np.ndarray  # `scalars.lead` rows for the task at hand, and then mutants of the member `scalars.base`.
    positions: np.ndarray  # The best points of its descents and scans, and migrants.
    costs: np.ndarray
    merged: np.ndarray  # The best member, with every change that helped it in the last batch of a scan.
    phases: np.ndarray  # For each gene, where its sequence of steps has got to.
    low: np.ndarray
    high: np.ndarray
    discrete: np.ndarray
    descent: Descent
    finds: Finds
    stream: np.ndarray
    scalars: np.ndarray


@kernel(allocates=False)
def _mutate(search: LocalSearch, point: np.ndarray, j: int) -> None:
    """Move gene `j`. Over time its steps cover both signs and all scales evenly, with no gaps left to chance."""
    phase = search.phases[j] = (search.phases[j] + GOLDEN) % 1.0
    width = search.high[j] - search.low[j]
    scales = width if search.discrete[j] else SCAN_RANGE
    point[j] += math.copysign(width * math.pow(scales, -abs(2 * phase - 1)), phase - 0.5)
    if not search.low[j] <= point[j] <= search.high[j]:
        point[j] = search.low[j] + random.uniform(search.stream) * width


@kernel(allocates=False)
def _sample(search: LocalSearch) -> int:
    """Write and count points, from the best of which a descent will start: random ones, or hops from the best member.

    A hop draws up to three adjacent genes afresh. With the descent that follows, that is basin hopping.
    """
    scalars, stream, x, dim = search.scalars[0], search.stream, search.candidates, len(search.low)
    random.scatter(stream, search.low, search.high, x[: scalars.size])
    base, scalars.probe = linear.lowest(search.costs, scalars.size), 0.1
    chance = HOPS * scalars.spent / (scalars.spent + HOPS_BEGIN * dim)
    if search.costs[base] < math.inf and random.uniform(stream) < chance:
        count, scalars.probe = 1 + random.below(stream, min(3, dim)), 0.01
        for i in range(scalars.size):
            first = random.below(stream, dim - count + 1)
            for j in range(dim):
                x[i, j] = x[i, j] if first <= j < first + count else search.positions[base, j]
    elif scalars.spent:  # The best of many would seldom lie in a narrow or a shallow basin.
        return max(scalars.least, int(math.pow(scalars.size + 1.0, random.uniform(stream))))
    return scalars.size


@kernel(allocates=False)
def _ask(search: LocalSearch) -> int:
    scalars, x, dim = search.scalars[0], search.candidates, len(search.low)
    if scalars.task == SAMPLE:
        return _sample(search)
    if scalars.task == DESCEND:
        n = scalars.lead = min(descents.wanted(search.descent), len(x))
        for i in range(n):
            descents.place(search.descent, i, x[i])
    else:
        scalars.lead = int(scalars.changes > 1)
        n = min(scalars.lead + max(dim, 8), len(x))
        linear.copy(search.merged, x[0])
    n, scalars.base = max(n, scalars.least), linear.lowest(search.costs, scalars.size)
    for i in range(n):
        if i >= scalars.lead:
            linear.copy(search.positions[scalars.base], x[i])
            _mutate(search, x[i], (scalars.gene + i - scalars.lead) % dim)
        for j in range(dim):
            x[i, j] = clip(x[i, j], search.low[j], search.high[j])
    return n


@kernel(allocates=False)
def _scan(search: LocalSearch, costs: np.ndarray) -> bool:
    """Merge the changes that helped: where genes act apart, their gains add up. True if the turn is over."""
    scalars, dim = search.scalars[0], len(search.low)
    best = linear.lowest(costs, len(costs))
    linear.copy(
        search.candidates[best] if costs[best] < search.costs[scalars.base] else search.positions[scalars.base],
        search.merged,
    )
    scalars.changes, scalars.turn, scalars.fruitless = 0, scalars.turn - len(costs), scalars.fruitless + len(costs)
    for i in range(scalars.lead, len(costs)):
        if costs[i] < search.costs[scalars.base]:
            j = (scalars.gene + i - scalars.lead) % dim
            search.merged[j], scalars.changes = search.candidates[i, j], scalars.changes + 1
            if abs(search.merged[j] - search.positions[scalars.base, j]) > LEAP * (search.high[j] - search.low[j]):
                scalars.turn, scalars.fruitless = min(scalars.turn + scalars.allowance, 3 * scalars.allowance), 0
    return scalars.turn <= 0


@kernel(allocates=False)
def _move_on(search: LocalSearch) -> None:
    scalars, dim, holder = search.scalars[0], len(search.low), linear.lowest(search.costs, search.scalars[0].size)
    record = search.costs[holder]
    if scalars.task == SCAN and record < scalars.polished and len(search.descent.reals):
        scalars.task, scalars.slot, scalars.since = DESCEND, holder, record
        descents.begin(
            search.descent, search.positions[holder], record, math.pow(1e-3, 1 + random.uniform(search.stream))
        )
    elif scalars.scanned or record == math.inf:
        scalars.task, scalars.scanned = SAMPLE, False
    else:
        scalars.task, scalars.slot, scalars.scanned, scalars.changes = SCAN, holder, True, 0
        scalars.turn = scalars.allowance if scalars.fruitless < DRY * dim else 1


@kernel(allocates=False)
def _tell(search: LocalSearch, costs: np.ndarray) -> None:
    scalars, best = search.scalars[0], linear.lowest(costs, len(costs))
    scalars.spent += len(costs)
    over = scalars.task == SCAN and _scan(search, costs)
    if scalars.task == SAMPLE:
        scalars.slot = linear.highest(search.costs, scalars.size)
    if scalars.task == SAMPLE or costs[best] <= search.costs[scalars.slot]:
        linear.copy(search.candidates[best], search.positions[scalars.slot])
        search.costs[scalars.slot] = costs[best]
    if scalars.task == SAMPLE:
        scalars.task, scalars.since = DESCEND, costs[best]
        descents.begin(search.descent, search.candidates[best], costs[best], scalars.probe)
        over = not len(search.descent.reals) or costs[best] == math.inf
    else:
        if scalars.task == DESCEND:
            descents.hear(search.descent, costs[: scalars.lead])
            record = search.costs[linear.lowest(search.costs, scalars.size)]
            over = descents.is_over(search.descent, record)
            if over and descents.has_converged(search.descent, search.costs[scalars.slot]):
                note_find(search.finds, search.positions[scalars.slot], search.costs[scalars.slot], int(UNBRED))
            if over and scalars.since - record <= 1e-12 * abs(record):
                scalars.polished = record
        scalars.gene = (scalars.gene + len(costs) - scalars.lead) % len(search.low)
    if over:
        _move_on(search)


@dataclass(frozen=True)
class Polish(AdaptiveRecipe):
    """Quasi-Newton descents from random starts, hops and the best known point, in turn with one-gene mutations.

    With a `population`, every batch has that many candidates: mutants fill what a descent leaves free.
    """

    ask_kernel, tell_kernel = _ask, _tell
    waits = refines = True

    def default_size(self, dim: int) -> int:
        return 10

    def memory(self, size: int, dim: int) -> int:
        return super().memory(size, dim) + 8 * min(dim, descents.MOST_VARIABLES) ** 2

    def start(self, habitat: Habitat) -> LocalSearch:
        dim, (size, _), fixed = habitat.dim, sizes_of(habitat), habitat.size_is_fixed
        allowance = min(TURN * dim, horizon_of(habitat) // 10)
        scalars = numbers(
            size=size, least=size if fixed else 1, task=SAMPLE, slot=0, base=0, lead=0, gene=0, changes=0,
            fruitless=0, turn=0, allowance=allowance, scanned=False, since=0.0, polished=math.inf, probe=0.1, spent=0,
        )  # fmt: skip
        return LocalSearch(
            candidates=np.zeros(
                (size if fixed else max(size, min(2 * dim + 1, LARGEST_BATCH, MOST_GENES // dim)), dim)
            ),
            positions=np.tile(habitat.low, (size, 1)),
            costs=np.full(size, np.inf),
            merged=np.zeros(dim),
            phases=np.arange(dim) * math.sqrt(2) % 1,
            low=habitat.low,
            high=habitat.high,
            discrete=habitat.discrete,
            descent=descents.blank(habitat),
            finds=finds_for(dim),
            stream=random.start(habitat.seed),
            scalars=scalars,
        )

    def finds(self, state: LocalSearch) -> Finds:
        return state.finds
