"""Random numbers for kernels. A stream is SplitMix64 (Steele, Lea and Flood, 2014), whose whole state is one counter.

AVX2 and NEON cannot multiply vectors of 64-bit integers. So a loop that draws a block of numbers takes one word of
the stream as a key, and hashes its own index under that key in 32 bits. `benchmarks/randomness.py` tests the result.
"""

import hashlib
import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from islands.compiling.jit import kernel

GAMMA = np.uint64(0x9E3779B97F4A7C15)
ROOM = 1024
HALF = 2**16  # Each number of a pair is below this.


def derive(*names: Any) -> int:
    """A 63-bit seed that follows from the names alone."""
    return int.from_bytes(hashlib.blake2b(repr(names).encode(), digest_size=8).digest()) >> 1


def start(seed: int) -> np.ndarray:
    return np.array([seed], dtype=np.uint64)


@kernel(allocates=False, inline=True)
def word_at(base: Any, index: int) -> Any:
    """The 64 bits `index` places after `base`. It depends on no earlier word."""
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
def halves(word: Any) -> tuple[float, float]:
    """A word as two uniform numbers in [0, 1), of 32 bits each."""
    return float(np.int64(word >> np.uint64(32))) * 2.0**-32, float(np.int64(word & np.uint64(0xFFFFFFFF))) * 2.0**-32


@kernel(allocates=False, inline=True)
def word(stream: np.ndarray) -> Any:
    return word_at(reserve(stream, 1), 0)


@intrinsic
def bits_at(typing: Any, key: Any, index: Any) -> Any:
    """32 bits of the block that a fresh `word` is the key to. A block holds at most 2^32 of them.

    Half the key starts a counter, and half enters between the two rounds of Wellons's `lowbias32` hash, so that no
    block is another one shifted. Written in Python, each step would be widened to 64 bits.
    """

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        narrow, wide = ir.IntType(32), ir.IntType(64)
        first, second, index = (builder.trunc(a, narrow) for a in (args[0], builder.lshr(args[0], wide(32)), args[1]))

        def folded(z: Any, shift: int) -> Any:
            return builder.xor(z, builder.lshr(z, narrow(shift)))

        z = builder.add(first, builder.mul(index, narrow(0x9E3779B9)))
        z = builder.mul(folded(z, 16), narrow(0x7FEB352D))
        z = builder.mul(builder.xor(folded(z, 15), second), narrow(0x846CA68B))
        return folded(z, 16)

    return types.uint32(types.uint64, types.int64), generate


@intrinsic
def room(typing: Any) -> Any:
    """Room for ROOM times 32 bits on the calling kernel's stack."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        with builder.goto_entry_block():
            space = builder.alloca(ir.IntType(32), ROOM)
        space.align = 64
        return space

    return types.CPointer(types.uint32)(), generate


@kernel(allocates=False)
def fill(stream: np.ndarray, block: Any, n: int) -> None:
    """Draw a block of `n` into a `room`. In a loop of its own, the hash has vectors twice as wide as among floats."""
    key = word(stream)
    for k in range((n + 31) & -32):  # With no slow remainder.
        block[k] = bits_at(key, k)


@kernel(allocates=False, inline=True)
def pair(bits: Any) -> tuple[float, float]:
    """32 bits as two whole numbers below HALF, for a loop that scales them anyway."""
    return float(np.int32(bits >> np.uint32(16))), float(np.int32(bits & np.uint32(HALF - 1)))


@kernel(allocates=False, inline=True)
def uniform_at(key: Any, index: int) -> float:
    """A uniform number in [0, 1), of 31 bits."""
    return float(np.int32(bits_at(key, index) >> np.uint32(1))) * 2.0**-31


@kernel(allocates=False, inline=True)
def bell_at(first_key: Any, second_key: Any, index: int) -> float:
    """The sum of four uniform numbers, with mean 0 and variance 1. It is normal enough, and loops over it vectorise."""
    a, b, lower, upper = bits_at(first_key, index), bits_at(second_key, index), np.uint32(HALF - 1), np.uint32(16)
    total = np.int32((a & lower) + (a >> upper) + (b & lower) + (b >> upper))
    return (float(total) - 2 * (HALF - 1)) * (math.sqrt(3) / HALF)


@kernel(allocates=False, inline=True)
def uniform(stream: np.ndarray) -> float:
    return fraction(word(stream))


@kernel(allocates=False, inline=True)
def below(stream: np.ndarray, n: int) -> int:
    return int(uniform(stream) * n)


def _ziggurat(layers: int, tail: float) -> np.ndarray:
    """The widths of layers of equal area that cover exp(-x^2 / 2), from the lowest, which holds the tail too."""
    height = math.exp(-tail * tail / 2)
    area = tail * height + math.sqrt(math.pi / 2) * math.erfc(tail / math.sqrt(2))
    widths = [area / height, tail]
    while len(widths) < layers:
        height += area / widths[-1]
        widths.append(math.sqrt(-2 * math.log(height)))
    return np.array([*widths, 0.0])


LAYERS, TAIL = 256, 3.6541528853610088  # With this tail, the top layer has the same area as the others.
WIDTHS = _ziggurat(LAYERS, TAIL)


@kernel(allocates=False)
def normal(stream: np.ndarray) -> float:
    """Marsaglia and Tsang's ziggurat. Nearly always, it takes one word and one product."""
    while True:
        bits = word(stream)
        layer = np.int64(bits) & (LAYERS - 1)
        outer, inner = WIDTHS[layer], WIDTHS[layer + 1]
        x = (2 * fraction(bits) - 1) * outer
        if abs(x) < inner:
            return x
        while layer == 0:
            beyond = -math.log(1 - uniform(stream)) / TAIL
            if uniform(stream) < math.exp(-beyond * beyond / 2):
                return math.copysign(TAIL + beyond, x)
        bottom, top = math.exp((x * x - outer * outer) / 2), math.exp((x * x - inner * inner) / 2)
        if bottom + uniform(stream) * (top - bottom) < 1:
            return x


@kernel(allocates=False)
def scatter(stream: np.ndarray, low: np.ndarray, high: np.ndarray, points: np.ndarray) -> None:
    """Fill `points` uniformly within the bounds."""
    for i in range(len(points)):
        base = reserve(stream, len(low))
        for j in range(len(low)):
            points[i, j] = min(low[j] + fraction(word_at(base, j)) * (high[j] - low[j]), high[j])
