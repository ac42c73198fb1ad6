"""Crossover. Each operator turns row i of `mothers` and row i of `fathers` into their two children, in place."""

import math
from typing import Any, NamedTuple

import numpy as np

from islands.algorithms import stream as random
from islands.algorithms.operators.choice import Operator
from islands.algorithms.rows import clip, copy_row
from islands.compiling.jit import kernel

HALVING = 100  # Generations in which ordered crossover's epsilon falls to half.
SHRINKAGE = 20  # It stops at this fraction of its first value.


class Mating(NamedTuple):
    """A crossover's strength, and the chromosome's layout. Genes of one group travel together."""

    strength: float
    cuts: np.ndarray  # Where each group starts, and then the chromosome's length.
    groups: np.ndarray  # Each gene's group.
    low: np.ndarray
    high: np.ndarray
    parents: np.ndarray  # Room for ordered crossover: the two parents,
    buckets: np.ndarray  # and the lowest and highest gene in each step of epsilon.


def mating_for(name: str, strength: float, cuts: np.ndarray, low: np.ndarray, high: np.ndarray) -> Mating:
    groups, room = np.repeat(np.arange(len(cuts) - 1), np.diff(cuts)), name == "ordered"
    buckets = np.tile([np.inf, -np.inf], (int(SHRINKAGE / strength) + 4 if room else 0, 1))
    return Mating(strength, cuts, groups, low, high, np.zeros((2 * room, len(low))), buckets)


@kernel(allocates=False, inline=True)
def _cut(mating: Mating, stream: np.ndarray) -> int:
    """A place between two groups, as an index into `cuts`. With one group, it is the chromosome's end."""
    return 1 + random.below(stream, len(mating.cuts) - 2)


@kernel(allocates=False)
def _swap(mother: np.ndarray, father: np.ndarray) -> None:
    for j in range(len(mother)):
        mother[j], father[j] = father[j], mother[j]


@kernel(allocates=False)
def one_point(mothers: np.ndarray, fathers: np.ndarray, mating: Mating, generation: int, stream: np.ndarray) -> None:
    for i in range(len(mothers)):
        cut = mating.cuts[_cut(mating, stream)]
        _swap(mothers[i, cut:], fathers[i, cut:])


@kernel(allocates=False)
def two_point(mothers: np.ndarray, fathers: np.ndarray, mating: Mating, generation: int, stream: np.ndarray) -> None:
    """The genes between two different cuts change places. With room for only one cut, it is one-point crossover."""
    for i in range(len(mothers)):
        first = _cut(mating, stream)
        second = 1 + random.below(stream, max(len(mating.cuts) - 3, 0))
        second = min(second + (second >= first), len(mating.cuts) - 1)
        start, stop = mating.cuts[min(first, second)], mating.cuts[max(first, second)]
        _swap(mothers[i, start:stop], fathers[i, start:stop])


@kernel(allocates=False)
def uniform(mothers: np.ndarray, fathers: np.ndarray, mating: Mating, generation: int, stream: np.ndarray) -> None:
    n, length = mothers.shape
    for i in range(n):
        key = random.word(stream)
        for j in range(length):
            a, b, swapped = mothers[i, j], fathers[i, j], np.int32(random.bits_at(key, mating.groups[j])) < 0
            mothers[i, j], fathers[i, j] = b if swapped else a, a if swapped else b


@kernel(allocates=False, inline=True)
def blend_shares(r1: float, r2: float, alpha: float) -> tuple[float, float]:
    """BLX-alpha: each child is uniform on the parents' interval, widened by alpha times its length at both ends."""
    return (1 + 2 * alpha) * r1 - alpha, (1 + 2 * alpha) * r2 - alpha


@kernel(allocates=False, inline=True)
def sbx_shares(u: float, coin: float, eta: float) -> tuple[float, float]:
    """Simulated binary crossover: half the genes spread by beta about the parents' mean, and half of those swap."""
    if coin >= 0.5:
        return 0.0, 0.0
    beta = (2 * u if u <= 0.5 else 0.5 / (1 - u)) ** (1 / (eta + 1))
    share = (1 - beta) / 2 if coin < 0.25 else (1 + beta) / 2
    return share, share


def _mixing(shares: Any) -> Any:
    """A crossover that moves each parent's gene a share of the way to the other's."""

    def mix(mothers: np.ndarray, fathers: np.ndarray, mating: Mating, generation: int, stream: np.ndarray) -> None:
        (n, length), low, high, x, y = mothers.shape, mating.low, mating.high, mothers.flat, fathers.flat
        lowest, highest, alike = low[0], high[0], len(mating.cuts) > length
        for j in range(length):
            alike &= (low[j] == lowest) & (high[j] == highest)
        span, draws = random.ROOM if alike else length, random.room()  # Where all genes are alike, rows run together.
        for start in range(0, n * length, span):
            count, key = min(span, n * length - start), random.word(stream)
            if alike:
                random.fill(stream, draws, count)
            for k in range(count):
                bottom, top = (lowest, highest) if alike else (low[k], high[k])
                r1, r2 = random.pair(draws[k] if alike else random.bits_at(key, mating.groups[k]))
                s, t = shares(r1 / random.HALF, r2 / random.HALF, mating.strength)
                at = start + k
                a, b = x[at], y[at]
                x[at], y[at] = clip(a + s * (b - a), bottom, top), clip(b - t * (b - a), bottom, top)

    return kernel(allocates=False)(mix)


@kernel(allocates=False, inline=True)
def _unit(genes: np.ndarray, j: int, mating: Mating) -> float:
    return (genes[j] - mating.low[j]) / (mating.high[j] - mating.low[j])


@kernel(allocates=False)
def fill_in_order(child: np.ndarray, donor: np.ndarray, cut: int, epsilon: float, mating: Mating) -> None:
    """From `cut` on, take each of the donor's genes that differs by more than epsilon from all that the child has.

    Genes are compared as shares of their ranges. Places that stay unfilled take the donor's genes at those places.
    """
    buckets, length, filled = mating.buckets, len(child), cut
    for step in range(cut + length):  # First the child's own genes, and then the donor's.
        gene = _unit(child, step, mating) if step < cut else _unit(donor, step - cut, mating)
        at = 1 + int(gene / epsilon)
        if step >= cut:
            if filled == length:
                break
            if buckets[at, 1] >= 0 or min(gene - buckets[at - 1, 1], buckets[at + 1, 0] - gene) <= epsilon:
                continue
            low, high = mating.low[filled], mating.high[filled]
            child[filled] = clip(low + gene * (high - low), low, high)
            filled += 1
        buckets[at, 0], buckets[at, 1] = min(buckets[at, 0], gene), max(buckets[at, 1], gene)
    for step in range(cut + length):
        at = 1 + int((_unit(child, step, mating) if step < cut else _unit(donor, step - cut, mating)) / epsilon)
        buckets[at, 0], buckets[at, 1] = math.inf, -math.inf
    for j in range(filled, length):
        child[j] = donor[j]


@kernel(allocates=False)
def ordered(mothers: np.ndarray, fathers: np.ndarray, mating: Mating, generation: int, stream: np.ndarray) -> None:
    epsilon = mating.strength / min(1 + generation / HALVING, SHRINKAGE)
    for i in range(len(mothers)):
        cut = mating.cuts[_cut(mating, stream)]
        copy_row(mating.parents, 0, mothers, i)
        copy_row(mating.parents, 1, fathers, i)
        fill_in_order(mothers[i], mating.parents[1], cut, epsilon, mating)
        fill_in_order(fathers[i], mating.parents[0], cut, epsilon, mating)


CROSSOVERS = {
    "blend": Operator(_mixing(blend_shares), "alpha", 0.5, 0, 10),
    "sbx": Operator(_mixing(sbx_shares), "eta", 15.0),
    "one_point": Operator(one_point),
    "two_point": Operator(two_point),
    "uniform": Operator(uniform),
    "ordered": Operator(ordered, "epsilon", 0.02, 1e-4, 1),
    **dict.fromkeys(("order", "position", "edge"), Operator(uniform)),  # They differ only for permutations.
    "none": Operator(None),
}
