"""Deb's forms of simulated binary crossover and polynomial mutation, whose distributions end at the bounds."""

import numpy as np

from islands.algorithms import stream as random
from islands.algorithms.operators.crossover import Mating
from islands.algorithms.operators.mutation import Mutating
from islands.algorithms.rows import clip
from islands.compiling.jit import kernel


@kernel(allocates=False, inline=True)
def _power(base: float, exponent: float) -> float:
    """The usual exponents are whole, and a few products are several times quicker than `pow`."""
    whole = int(exponent)
    if whole != exponent:
        return base**exponent
    result = 1.0
    while whole:
        result, base, whole = result * base if whole & 1 else result, base * base, whole >> 1
    return result


@kernel(allocates=False, inline=True)
def _spread(u: float, tail: float, exponent: float) -> float:
    """beta, where the share `tail` / 2 of its distribution would lie beyond the bound."""
    v = u * (2 - tail)
    base = v if v <= 1 else 1 / (2 - v)
    return np.sqrt(np.sqrt(np.sqrt(np.sqrt(base)))) if exponent == 16 else base ** (1 / exponent)


@kernel(allocates=False)
def bounded_sbx(mothers: np.ndarray, fathers: np.ndarray, mating: Mating, generation: int, stream: np.ndarray) -> None:
    (n, length), exponent = mothers.shape, mating.strength + 1
    for i in range(n):
        base = random.reserve(stream, length)
        for j in range(length):
            u, coin = random.halves(random.word_at(base, j))
            a, b, low, high = mothers[i, j], fathers[i, j], mating.low[j], mating.high[j]
            if coin < 0.5 and a != b:
                middle, half = (a + b) / 2, abs(a - b) / 2
                lower = middle - half * _spread(u, _power(half / (middle - low), exponent), exponent)
                upper = middle + half * _spread(u, _power(half / (high - middle), exponent), exponent)
                lower, upper = clip(lower, low, high), clip(upper, low, high)
                mothers[i, j], fathers[i, j] = (lower, upper) if coin < 0.25 else (upper, lower)


@kernel(allocates=False, inline=True)
def bounded_polynomial(genes: np.ndarray, j: int, how: Mutating, stream: np.ndarray) -> None:
    low, high, u, exponent = how.low[j], how.high[j], random.uniform(stream), how.strength + 1
    room, v = (genes[j] - low if u < 0.5 else high - genes[j]) / (high - low), 2 * min(u, 1 - u)
    step = (1 - (v + (1 - v) * _power(1 - room, exponent)) ** (1 / exponent)) * (high - low)
    genes[j] = clip(genes[j] - step if u < 0.5 else genes[j] + step, low, high)
