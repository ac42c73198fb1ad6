"""Mutation, crossover and distance for any mix of kinds of gene. Rows must be snapped, and stay so."""

import numpy as np

from islands.algorithms import stream as random
from islands.algorithms.operators.permutations import cross_orders, invert, mutate_order, two_places
from islands.algorithms.rows import clip
from islands.compiling.jit import kernel
from islands.evaluation.keys import sort_keys
from islands.space.space import Genome
from islands.space.variables import BIT, CATEGORY, POSITION, REAL, WHOLE

UNIFORM, TWO_POINT, BLEND = range(3)
WAYS = 3  # Of crossing. Permutations have as many.
ALIKE = 0.05  # Candidates that differ in less than this share of their genes count as one.


def scratch_for(dim: int) -> np.ndarray:
    return np.zeros((3, dim), dtype=np.int64)


@kernel(allocates=False)
def snap(genome: Genome, row: np.ndarray, scratch: np.ndarray) -> None:
    """Make whole numbers and places of the genes that stand for them. The candidate stays the same."""
    for j in range(len(row)):
        if REAL < genome.kinds[j] < POSITION:
            row[j] = clip(np.rint(row[j]), genome.low[j] + 0.5, genome.high[j] - 0.5)
    for k in range(len(genome.orders)):
        keys = row[genome.orders[k, 0] : genome.orders[k, 1]]
        sort_keys(keys, scratch[0][: len(keys)])
        for place in range(len(keys)):
            keys[scratch[0, place]] = place


@kernel(allocates=False, inline=True)
def is_active(genome: Genome, row: np.ndarray, j: int) -> bool:
    while genome.parents[j] >= 0:
        if row[genome.parents[j]] != genome.branches[j]:
            return False
        j = genome.parents[j]
    return True


@kernel(allocates=False)
def heavy_tailed(most: int, stream: np.ndarray) -> int:
    """A count from 1 to `most`, whose chance falls as its power -1.5 (Doerr, Le, Makhmara and Nguyen, 2017)."""
    return min(int((1 - random.uniform(stream) * (1 - (most + 1) ** -0.5)) ** -2.0), most)


@kernel(allocates=False)
def changed(genome: Genome, j: int, gene: float, reach: float, stream: np.ndarray) -> float:
    """Another value for a gene that is no position. A number moves by about `reach`, a share of its range."""
    kind, low, high = genome.kinds[j], genome.low[j], genome.high[j]
    if kind == BIT:
        return low + high - gene
    if kind == CATEGORY:
        return (gene + 1 + random.below(stream, int(high - low) - 1)) % (high - low)
    step = reach * (high - low) * random.normal(stream)
    if kind == WHOLE:
        step, low, high = np.sign(step) * np.ceil(abs(step)), low + 0.5, high - 0.5
    return clip(gene - step if gene == (high if step > 0 else low) else gene + step, low, high)


@kernel(allocates=False)
def mutate_gene(genome: Genome, row: np.ndarray, j: int, scratch: np.ndarray, stream: np.ndarray) -> None:
    if genome.kinds[j] != POSITION:
        row[j] = changed(genome, j, row[j], 0.3 * 0.01 ** random.uniform(stream), stream)
    for k in range(len(genome.orders)):
        if genome.orders[k, 0] <= j < genome.orders[k, 1]:
            mutate_order(row[genome.orders[k, 0] : genome.orders[k, 1]], scratch[0], stream)


@kernel(allocates=False)
def mutate(genome: Genome, row: np.ndarray, scratch: np.ndarray, stream: np.ndarray) -> None:
    """Change active genes, each in the way of its kind: mostly one or two, and now and then many."""
    count = heavy_tailed(max(len(row) // 4, min(len(row), 2)), stream)
    while count:
        j = random.below(stream, len(row))
        if is_active(genome, row, j):
            mutate_gene(genome, row, j, scratch, stream)
            count -= 1


@kernel(allocates=False)
def cross(
    genome: Genome,
    first: np.ndarray,
    second: np.ndarray,
    child: np.ndarray,
    way: int,
    scratch: np.ndarray,
    stream: np.ndarray,
) -> None:
    """Cross in one of `WAYS`. Under a choice on which the parents differ, genes come from the one that uses them."""
    start, end = two_places(len(child) + 1, stream)
    for j in range(len(child)):
        share = random.uniform(stream)
        child[j] = second[j] if (start <= j < end if way == TWO_POINT else share < 0.5) else first[j]
        if genome.parents[j] >= 0 and is_active(genome, first, j) != is_active(genome, second, j):
            child[j] = first[j] if is_active(genome, first, j) else second[j]
        elif way == BLEND and genome.kinds[j] <= WHOLE:
            gene, margin = first[j] + (2 * share - 0.5) * (second[j] - first[j]), 0.5 * (genome.kinds[j] == WHOLE)
            child[j] = clip(np.rint(gene) if margin else gene, genome.low[j] + margin, genome.high[j] - margin)
    cross_each_order(genome, first, second, child, way, scratch, stream)


@kernel(allocates=False)
def cross_each_order(
    genome: Genome,
    first: np.ndarray,
    second: np.ndarray,
    child: np.ndarray,
    way: int,
    scratch: np.ndarray,
    stream: np.ndarray,
) -> None:
    for k in range(len(genome.orders)):
        start, end = genome.orders[k, 0], genome.orders[k, 1]
        cross_orders(first[start:end], second[start:end], child[start:end], way, scratch, stream)


@kernel(allocates=False)
def difference(genome: Genome, first: np.ndarray, second: np.ndarray, scratch: np.ndarray) -> float:
    """The sum of the genes' squared differences, each from 0 to 1.

    Numbers differ by a share of their range, and bits and categories by 0 or 1. A gene that is active in only one
    row differs by 1. Orders differ by the items that have another place or, if they are fewer, by the neighbours that
    are parted: so a tour is the same from any start, and in either direction.
    """
    total = 0.0
    for j in range(len(first)):
        kind, active = genome.kinds[j], is_active(genome, first, j)
        if active != is_active(genome, second, j):
            total += 1
        elif active and kind <= WHOLE:
            total += ((first[j] - second[j]) / (genome.high[j] - genome.low[j] - (kind == WHOLE))) ** 2
        elif active and kind != POSITION:
            total += first[j] != second[j]
    for k in range(len(genome.orders)):
        start, n = genome.orders[k, 0], genome.orders[k, 1] - genome.orders[k, 0]
        if is_active(genome, first, start) and is_active(genome, second, start):
            invert(first[start : start + n], scratch[0])
            moved, parted, before = 0, 0, second[start + scratch[0, n - 1]]
            for place in range(n):
                there = second[start + scratch[0, place]]
                moved += there != place
                parted += abs(there - before) != 1 and abs(there - before) != n - 1
                before = there
            total += min(moved, parted)
    return total


@kernel
def distances(genome: Genome, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """From each row of `first` to each of `second`: the root mean square of their genes' differences."""
    found, scratch = np.empty((len(first), len(second))), np.empty((1, first.shape[1]), dtype=np.int64)
    for i in range(len(first)):
        for k in range(len(second)):
            found[i, k] = np.sqrt(difference(genome, first[i], second[k], scratch) / first.shape[1])
    return found


@kernel
def offspring(genome: Genome, first: np.ndarray, second: np.ndarray, crossing: float, stream: np.ndarray) -> np.ndarray:
    """A child for each pair of rows, which need not be snapped: a cross with chance `crossing`, or else a mutant of the
    first. A cross is mutated too, half of the time and whenever it is no different from a parent.
    """
    children, scratch = first.copy(), np.empty((3, first.shape[1]), dtype=np.int64)
    for i in range(len(children)):
        child, is_new = children[i], False
        snap(genome, child, scratch)
        if random.uniform(stream) < crossing:
            own, other = child.copy(), second[i].copy()
            snap(genome, other, scratch)
            cross(genome, own, other, child, random.below(stream, WAYS), scratch, stream)
            is_new = min(difference(genome, child, own, scratch), difference(genome, child, other, scratch)) > 0
        if not is_new or random.uniform(stream) < 0.5:
            mutate(genome, child, scratch, stream)
    return children
