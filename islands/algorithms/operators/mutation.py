"""Mutation. Each operator changes gene j of a chromosome in place. Two drivers choose which genes."""

import functools
import math
from typing import Any, NamedTuple

import numpy as np

from islands.algorithms import stream as random
from islands.algorithms.operators.choice import Operator
from islands.algorithms.rows import clip
from islands.compiling.jit import kernel


class Mutating(NamedTuple):
    """The share of genes that change, the operator's strength, and the genes' bounds."""

    rate: float
    strength: float
    low: np.ndarray
    high: np.ndarray


@kernel(allocates=False, inline=True)
def gaussian(genes: np.ndarray, j: int, how: Mutating, stream: np.ndarray) -> None:
    low, high = how.low[j], how.high[j]
    genes[j] = clip(genes[j] + how.strength * (high - low) * random.normal(stream), low, high)


@kernel(allocates=False, inline=True)
def polynomial(genes: np.ndarray, j: int, how: Mutating, stream: np.ndarray) -> None:
    """Deb and Goyal's: the step, as a share of the range, has a density in proportion to (1 - |step|) ^ eta."""
    low, high, u = how.low[j], how.high[j], random.uniform(stream)
    step = math.copysign(1 - (2 * min(u, 1 - u)) ** (1 / (how.strength + 1)), u - 0.5)
    genes[j] = clip(genes[j] + step * (high - low), low, high)


@kernel(allocates=False, inline=True)
def redraw(genes: np.ndarray, j: int, how: Mutating, stream: np.ndarray) -> None:
    low, high = how.low[j], how.high[j]
    genes[j] = clip(low + random.uniform(stream) * (high - low), low, high)


@kernel(allocates=False, inline=True)
def increment(genes: np.ndarray, j: int, how: Mutating, stream: np.ndarray) -> None:
    """A uniform step of up to `strength` of the range. One that would leave the range is dropped."""
    low, high = how.low[j], how.high[j]
    moved = genes[j] + how.strength * (high - low) * (2 * random.uniform(stream) - 1)
    genes[j] = moved if low <= moved <= high else genes[j]


@kernel(allocates=False, inline=True)
def swap(genes: np.ndarray, j: int, how: Mutating, stream: np.ndarray) -> None:
    """It changes places with the next gene, or the last with the one before, as shares of their ranges."""
    k = j + 1 if j + 1 < len(genes) else max(j - 1, 0)
    low, high, ratio = how.low, how.high, (how.high[j] - how.low[j]) / (how.high[k] - how.low[k])
    here, there = low[j] + (genes[k] - low[k]) * ratio, low[k] + (genes[j] - low[j]) / ratio
    genes[j], genes[k] = clip(here, low[j], high[j]), clip(there, low[k], high[k])


@kernel(allocates=False, inline=True)
def bit_flip(genes: np.ndarray, j: int, how: Mutating, stream: np.ndarray) -> None:
    genes[j] = 1 - genes[j]


@functools.cache
def at_rate(change: Any) -> Any:
    """A kernel that changes each gene of each row with probability `rate`, which must not be 0."""

    def mutate(rows: np.ndarray, how: Mutating, stream: np.ndarray) -> None:
        # The gaps between mutations are geometric, so the genes that stay as they are cost nothing.
        length, scale, at = rows.shape[1], 1 / math.log1p(-how.rate), -1
        while True:
            at += 1 + int(min(math.log(1 - random.uniform(stream)) * scale, 1e18))
            if at >= rows.size:
                return
            i = np.uint64(at) // np.uint64(length)
            change(rows[i], at - np.int64(i) * length, how, stream)

    return kernel(allocates=False)(mutate)


@functools.cache
def at_some_genes(change: Any) -> Any:
    """A kernel that changes from one to `rate` of the genes of each row. `deck` holds each gene's index once."""

    def mutate(rows: np.ndarray, how: Mutating, deck: np.ndarray, stream: np.ndarray) -> None:
        for i in range(len(rows)):
            for k in range(1 + random.below(stream, math.ceil(how.rate * len(deck)))):
                pick = k + random.below(stream, len(deck) - k)
                deck[k], deck[pick] = deck[pick], deck[k]
                change(rows[i], deck[k], how, stream)

    return kernel(allocates=False)(mutate)


MUTATIONS = {
    "gaussian": Operator(gaussian, "sigma", 0.1, 0, 10),
    "polynomial": Operator(polynomial, "eta", 20.0),
    "uniform": Operator(redraw),
    "increment": Operator(increment, "delta", 0.1, 0, 1),
    "swap": Operator(swap),
    "bit_flip": Operator(bit_flip),
    "none": Operator(None),
}
