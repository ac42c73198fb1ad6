"""How the textbook GAs breed bits, categories and orders, which their operators for reals would take for sizes.

Those genes are set aside after crossover, and put back after mutation with mutations of their own kind.
"""

from typing import Any, NamedTuple

import numpy as np

from islands.algorithms import stream as random
from islands.algorithms.operators import linear, mixed, permutations
from islands.compiling.jit import kernel
from islands.space.space import Genome
from islands.space.variables import WHOLE

ORDER_CROSSOVERS = {"position": permutations.POSITION_BASED, "edge": permutations.EDGE}


class ByKind(NamedTuple):
    genome: Genome
    blends: bool
    """Whether the crossover mixes values, so that bits and categories need a uniform one in its place."""
    order_crossover: int
    aside: np.ndarray
    mates: np.ndarray
    scratch: np.ndarray


def by_kind_for(space: Any, crossover: str, children: int) -> ByKind | None:
    if space is None or (space.kinds <= WHOLE).all():
        return None
    blends, way = crossover in ("blend", "sbx", "ordered"), ORDER_CROSSOVERS.get(crossover, permutations.ORDER)
    rows = np.zeros((children, space.dim)), np.zeros((2, space.dim))
    return ByKind(space.genome, blends, way, *rows, mixed.scratch_for(space.dim))


@kernel(allocates=False)
def breed_aside(
    by_kind: ByKind | None, parents: np.ndarray, picks: np.ndarray, pairs: int, children: np.ndarray, stream: np.ndarray
) -> None:
    if by_kind is None:
        return
    genome, own, other, scratch = by_kind.genome, by_kind.mates[0], by_kind.mates[1], by_kind.scratch
    for i in range(len(children)):
        child = by_kind.aside[i]
        linear.copy(children[i], child)
        if i >= 2 * pairs or not by_kind.blends:
            mixed.snap(genome, child, scratch)
        if i >= 2 * pairs:
            continue
        linear.copy(parents[picks[i]], own)
        linear.copy(parents[picks[(i + pairs) % (2 * pairs)]], other)
        mixed.snap(genome, own, scratch)
        mixed.snap(genome, other, scratch)
        for j in range(len(child) * by_kind.blends):
            child[j] = own[j] if random.uniform(stream) < 0.5 else other[j]
        mixed.cross_each_order(genome, own, other, child, by_kind.order_crossover, scratch, stream)


@kernel(allocates=False)
def put_back(by_kind: ByKind | None, children: np.ndarray, rate: float, stream: np.ndarray) -> None:
    if by_kind is None:
        return
    for i in range(len(children)):
        for j in range(children.shape[1]):
            if by_kind.genome.kinds[j] > WHOLE and random.uniform(stream) < rate:
                mixed.mutate_gene(by_kind.genome, by_kind.aside[i], j, by_kind.scratch, stream)
        for j in range(children.shape[1]):
            if by_kind.genome.kinds[j] > WHOLE:
                children[i, j] = by_kind.aside[i, j]
