"""Random numbers for kernels: SplitMix64 (Steele, Lea and Flood, 2014), whose whole state is one counter."""

import hashlib
import math
from typing import Any

import numpy as np

from islands.compiling.jit import kernel

GAMMA = np.uint64(0x9E3779B97F4A7C15)


def derive(*names: Any) -> int:
    """A 63-bit seed that follows from the names alone."""
    return int.from_bytes(hashlib.blake2b(repr(names).encode(), digest_size=8).digest()) >> 1


def start(seed: int) -> np.ndarray:
    return np.array([seed], dtype=np.uint64)


@kernel(allocates=False, inline=True)
def word_at(base: Any, index: int) -> Any:
    """The 64 bits `index` places after `base`. It depends on no earlier word, so loops over it vectorise."""
    z = np.uint64(base) + GAMMA * np.uint64(index + 1)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


@kernel(allocates=False, inline=True)
def reserve(stream: np.ndarray, words: int) -> Any:
    """Step past `words` words, and return the base from which `word_at` reads them."""
    base = stream[0]
    stream[0] = base + GAMMA * np.uint64(words)
    return base


@kernel(allocates=False, inline=True)
def fraction(word: Any) -> float:
    """A word as a uniform number in [0, 1)."""
    return float(np.int64(word >> np.uint64(11))) * 2.0**-53


@kernel(allocates=False, inline=True)
def whole_halves(word: Any) -> tuple[float, float]:
    """A word as two whole numbers below 2^32, for a loop that scales them anyway."""
    return float(np.int64(word >> np.uint64(32))), float(np.int64(word & np.uint64(0xFFFFFFFF)))


@kernel(allocates=False, inline=True)
def halves(word: Any) -> tuple[float, float]:
    """A word as two uniform numbers in [0, 1), of 32 bits each."""
    upper, lower = whole_halves(word)
    return upper * 2.0**-32, lower * 2.0**-32


@kernel(allocates=False, inline=True)
def uniform(stream: np.ndarray) -> float:
    return fraction(word_at(reserve(stream, 1), 0))


@kernel(allocates=False, inline=True)
def below(stream: np.ndarray, n: int) -> int:
    return int(uniform(stream) * n)


@kernel(allocates=False)
def normal(stream: np.ndarray) -> float:
    """Marsaglia's polar method."""
    while True:
        a, b = halves(word_at(reserve(stream, 1), 0))
        u, v = 2 * a - 1, 2 * b - 1
        s = u * u + v * v
        if 0 < s < 1:
            return u * math.sqrt(-2 * math.log(s) / s)


@kernel(allocates=False)
def scatter(stream: np.ndarray, low: np.ndarray, high: np.ndarray, points: np.ndarray) -> None:
    """Fill `points` uniformly within the bounds."""
    for i in range(len(points)):
        base = reserve(stream, len(low))
        for j in range(len(low)):
            points[i, j] = min(low[j] + fraction(word_at(base, j)) * (high[j] - low[j]), high[j])
