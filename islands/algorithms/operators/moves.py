"""The moves of a local search, and a linear model that learns what each will cost.

A move ends up to three features of a candidate, such as "these items are neighbours" or "this bit is set", and begins
as many. The model has a weight a feature. It learns them from the moves that were tried, as a Kalman filter would
if their errors were independent.
"""

from typing import NamedTuple

import numpy as np

from islands.algorithms import stream as random
from islands.algorithms.operators import mixed, permutations
from islands.compiling.jit import kernel
from islands.space.space import Genome
from islands.space.variables import POSITION, REAL, WHOLE

REVERSAL, RUN, DIRECTED_RUN, SWAP, INSERTION, FLIP, EXCHANGE, STEP, WINDOW, MUTATION = range(10)
"""The first five change an order. Those from STEP on have no features."""
WAYS = 10
EDGES, ARCS, PLACES, INSERTED, ZONED, TABLES = 1, 3, 5, 6, 7, 8  # Of weights. Edges and arcs have two each.
VALUES, PAIRS = 1, 2  # Genes outside orders have no use for the edges' tables.
MOST_WEIGHTS = 2**19  # Past this, features share weights.
MOST_LEVELS = 64  # So do the values of a gene that has more.
ZONES = 8  # An insertion's feature is the part of the order that its item is in.
LONGEST_WINDOW = 8
FIRST_REACH = 0.2  # A number's first steps, as a share of its range.
LEAST_VARIANCE = 0.05  # A feature's worth changes with the rest of the candidate, so it is never known for good.

Move = tuple[int, int, int, int]
"""Its way, its first gene, a gene between or a new value, and its last gene."""


class Neighbourhood(NamedTuple):
    genome: Genome
    order: np.ndarray
    """For each permutation, at its genes: the item at each place."""
    extents: np.ndarray
    """For each gene, the first and one past the last of its permutation, or of its run of genes that are alike."""
    genes: np.ndarray
    """Those that are reals, then whole numbers, then bits and categories, and then positions."""
    pools: np.ndarray
    """For each way, the stretch of `genes` that it works on."""
    turns: np.ndarray
    """For each way, its sweeps so far and its place in this one."""
    reaches: np.ndarray
    breadth: int
    model: np.ndarray
    """Each feature's weight, and its variance. The first stands for no feature."""
    scratch: np.ndarray


def neighbourhood_of(genome: Genome, seed: int) -> Neighbourhood:
    kinds, dim = genome.kinds, len(genome.kinds)
    starts = np.diff(np.c_[kinds, genome.low, genome.high, genome.parents, genome.branches], axis=0).any(axis=1)
    edges = np.unique([0, *(np.flatnonzero(starts) + 1), *genome.orders.ravel(), dim])
    extents = np.c_[edges[:-1], edges[1:]].repeat(np.diff(edges), axis=0)
    reals, numbers, others = (np.count_nonzero(kinds <= kind) for kind in (REAL, WHOLE, POSITION - 1))
    runs = (reals, others * bool(np.any((kinds > REAL) & (kinds < POSITION) & (np.ptp(extents, axis=1) > 1))))
    pools = np.array([(others, dim)] * FLIP + [(reals, others), runs, (0, numbers), runs, (0, dim)])
    breadth = int(max(np.ptp(extents, axis=1).max(), MOST_LEVELS)) | 1
    model = np.zeros((min(1 << (TABLES * dim * breadth).bit_length(), MOST_WEIGHTS), 2))
    model[1:, 1] = 1
    genes, order = np.lexsort((np.random.default_rng(seed).random(dim), kinds)), np.zeros(dim, dtype=np.int64)
    turns = np.zeros((WAYS, 2), dtype=np.int64)
    return Neighbourhood(
        genome, order, extents, genes, pools, turns, np.full(dim, FIRST_REACH), breadth, model, mixed.scratch_for(dim)
    )


@kernel(allocates=False)
def stand_at(around: Neighbourhood, row: np.ndarray) -> None:
    for k in range(len(around.genome.orders)):
        start, stop = around.genome.orders[k, 0], around.genome.orders[k, 1]
        permutations.invert(row[start:stop], around.order[start:stop])


@kernel(allocates=False, inline=True)
def draw(around: Neighbourhood, row: np.ndarray, way: int, stream: np.ndarray) -> Move:
    """Each way sweeps through its genes, and their partners, so that no move waits long for its turn."""
    sweep, turn = around.turns[way, 0], around.turns[way, 1] + 1
    if turn >= around.pools[way, 1] - around.pools[way, 0]:
        sweep, turn = sweep + 1, 0
    around.turns[way, 0], around.turns[way, 1] = sweep, turn
    j = around.genes[around.pools[way, 0] + turn]
    b = random.fraction(random.word_at(way, j) + random.GAMMA * np.uint64(sweep))  # Steps of the golden ratio.
    start, stop = around.extents[j, 0], around.extents[j, 1]
    if way == FLIP:
        reach = 0.5 * b**3
        return way, j, int(mixed.changed(around.genome, j, row[j], reach, stream)), j
    if way == WINDOW:
        return way, j, 0, min(j + 1 + int(b * b * (LONGEST_WINDOW - 1)), stop - 1)
    if way >= STEP or stop - start == 1:
        return way, j, 0, j
    other = start + int(b * (stop - start - 1))
    other += other >= j
    first, last = min(j, other), max(j, other)
    length = 1 + int(random.uniform(stream) ** 3 * (last - first)) if way in (RUN, DIRECTED_RUN) else 1
    return way, first, first + length if j == first else last + 1 - length, last


@kernel(allocates=False, inline=True)
def is_usable(around: Neighbourhood, row: np.ndarray, move: Move) -> bool:
    way, first, _, last = move
    return way == MUTATION or (
        mixed.is_active(around.genome, row, first) and (way != EXCHANGE or row[first] != row[last])
    )


@kernel(allocates=False)
def make(around: Neighbourhood, row: np.ndarray, move: Move, stream: np.ndarray) -> None:
    """Change `row`, which is a copy of the candidate that it stands at."""
    (way, first, middle, last), genome = move, around.genome
    start, stop = around.extents[first, 0], around.extents[first, 1]
    if way < FLIP:
        how = permutations.REVERSAL if way == REVERSAL else permutations.SWAP if way == SWAP else permutations.INSERTION
        permutations.move(around.order[start:stop], row[start:stop], how, first - start, middle - start, last - start)
    elif way == FLIP:
        row[first] = middle
    elif way == EXCHANGE:
        row[first], row[last] = row[last], row[first]
    elif way == STEP:
        row[first] = mixed.changed(genome, first, row[first], around.reaches[first], stream)
    elif way == WINDOW:
        share = 1.0 if random.uniform(stream) < 0.5 else 0.5
        for j in range(first, last + 1):
            if j in (first, last) or random.uniform(stream) < share:
                row[j] = mixed.changed(genome, j, row[j], 1e-9, stream)
    else:
        for _ in range(2):
            mixed.mutate(genome, row, around.scratch, stream)


@kernel(allocates=False, inline=True)
def _feature(around: Neighbourhood, table: int, gene: int, other: int) -> int:
    return ((gene * around.breadth + other) * TABLES + table) & (len(around.model) - 1)


@kernel(allocates=False, inline=True)
def _edge(around: Neighbourhood, way: int, wraps: bool, start: int, a: int, b: int) -> int:
    """The last item and the first are neighbours in a tour, but not in a queue, so their feature is another."""
    if way == DIRECTED_RUN:
        return _feature(around, ARCS + wraps, start + a, b)
    return _feature(around, EDGES + wraps, start + min(a, b), max(a, b))


@kernel(allocates=False, inline=True)
def _standing(around: Neighbourhood, start: int, stop: int, item: int, place: int) -> tuple[int, int]:
    """The features of an inserted item: its place, and the part of the order that it is in."""
    zone = (place - start) * ZONES // (stop - start)
    return _feature(around, INSERTED, start + item, place - start), _feature(around, ZONED, start + item, zone)


@kernel(allocates=False, inline=True)
def features(around: Neighbourhood, row: np.ndarray, move: Move) -> tuple[int, int, int, int, int, int]:
    """Three that the move begins, and three that it ends."""
    (way, first, middle, last), order = move, around.order
    start, stop = around.extents[first, 0], around.extents[first, 1]
    head, tail, opens, closes = order[first], order[last], first == start, last == stop - 1
    if way >= STEP or (way < SWAP and opens and closes):
        return 0, 0, 0, 0, 0, 0
    if way == FLIP:
        low = int(around.genome.low[first] + 0.5)
        new, old = _feature(around, VALUES, first, middle - low), _feature(around, VALUES, first, int(row[first]) - low)
        return new, 0, 0, old, 0, 0
    if way == EXCHANGE:
        pair = _feature(around, PAIRS, first, last - start)
        return (pair, 0, 0, 0, 0, 0) if row[first] < row[last] else (0, 0, 0, pair, 0, 0)
    if way == SWAP:
        head, tail, first, last = start + head, start + tail, first - start, last - start
        begun = _feature(around, PLACES, head, last), _feature(around, PLACES, tail, first)
        return begun[0], begun[1], 0, _feature(around, PLACES, head, first), _feature(around, PLACES, tail, last), 0
    if way == INSERTION:
        item, old, new = (head, first, last) if middle == first + 1 else (tail, last, first)
        begun, ended = _standing(around, start, stop, item, new), _standing(around, start, stop, item, old)
        crosses = begun[1] != ended[1]
        return begun[0], begun[1] * crosses, 0, ended[0], ended[1] * crosses, 0
    before, after = order[stop - 1 if opens else first - 1], order[start if closes else last + 1]
    left, right = _edge(around, way, opens, start, before, head), _edge(around, way, closes, start, tail, after)
    if way == REVERSAL:
        begun = _edge(around, way, opens, start, before, tail), _edge(around, way, closes, start, head, after)
        return begun[0], begun[1], 0, left, right, 0
    cut, joined = order[middle - 1], order[middle]
    begun = _edge(around, way, opens, start, before, joined), _edge(around, way, closes, start, cut, after)
    inner = _edge(around, way, False, start, tail, head), _edge(around, way, False, start, cut, joined)
    return begun[0], begun[1], inner[0], left, right, inner[1]


@kernel(allocates=False, inline=True)
def predict(model: np.ndarray, touched: tuple[int, ...]) -> tuple[float, float]:
    """The change in cost, and its variance."""
    change = variance = 0.0
    for k in range(3):
        change += model[touched[k], 0] - model[touched[k + 3], 0]
        variance += model[touched[k], 1] + model[touched[k + 3], 1]
    return change, variance


@kernel(allocates=False, inline=True)
def learn(model: np.ndarray, touched: tuple[int, ...], change: float) -> float:
    """The least known features take most of the error. It is returned, in standard deviations."""
    predicted, variance = predict(model, touched)
    for k in range(6):
        if touched[k]:
            gain = model[touched[k], 1] / variance
            model[touched[k], 0] += gain * (change - predicted) * (1 if k < 3 else -1)
            model[touched[k], 1] = max(model[touched[k], 1] * (1 - gain), LEAST_VARIANCE)
    return (change - predicted) / np.sqrt(variance) if variance else 0.0
