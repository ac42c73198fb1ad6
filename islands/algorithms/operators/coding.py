"""Binary and Gray codes of genes.

A population holds numbers, and is coded only to breed. So a starting point or a migrant keeps its exact position
and cost, and breeds from its nearest code.
"""

from typing import Any, NamedTuple

import numpy as np

from islands.algorithms.recipe import Habitat
from islands.algorithms.rows import clip
from islands.compiling.jit import kernel
from islands.errors import InputError

CODINGS = ("real", "binary", "gray")
USUAL_BITS, MOST_BITS = 20, 52


class Code(NamedTuple):
    """Gene j has the bits from starts[j] to starts[j + 1], highest first, and runs from first[j] to last[j]."""

    gray: bool
    starts: np.ndarray
    first: np.ndarray
    last: np.ndarray
    discrete: np.ndarray
    bits: np.ndarray  # Room for a chromosome a member, a byte a bit.


def starts_of(precision: Any, habitat: Habitat) -> np.ndarray:
    """Each gene takes the fewest bits m whose 2^m codes cover its values."""
    width = habitat.high - habitat.low
    if np.ndim(precision) and len(precision) != habitat.dim:
        raise InputError(f"precision lists {len(precision)} steps, but {habitat.dim} variables are free")
    steps = np.full(habitat.dim, 2.0**USUAL_BITS - 1) if precision is None else width / np.asarray(precision)
    # The factor forgives rounding, as in 0.7 / 0.1.
    steps = np.where(habitat.discrete, width - 1, np.ceil(steps * (1 - 2.0**-50)))
    if (steps >= 2.0**MOST_BITS).any():
        finest = 1.01 * width[np.argmax(steps)] / 2.0**MOST_BITS
        raise InputError(f"precision needs more than {MOST_BITS} bits a variable: make it at least {finest:.3g}")
    return np.concatenate([[0], np.cumsum(np.frexp(np.maximum(steps, 1))[1], dtype=np.int64)])


def code_for(coding: str, precision: Any, habitat: Habitat) -> Code:
    starts, margin = starts_of(precision, habitat), 0.5 * habitat.discrete
    bits = np.zeros((habitat.size, starts[-1]), dtype=np.uint8)
    return Code(coding == "gray", starts, habitat.low + margin, habitat.high - margin, habitat.discrete, bits)


@kernel(allocates=False)
def encode(points: np.ndarray, code: Code) -> None:
    """Fill the first rows of `code.bits` with the nearest codes."""
    for j in range(points.shape[1]):
        first, last, start, m = code.first[j], code.last[j], code.starts[j], code.starts[j + 1] - code.starts[j]
        for i in range(len(points)):
            gene = clip(np.rint(points[i, j]) if code.discrete[j] else points[i, j], first, last)
            integer = int(np.rint((gene - first) / (last - first) * ((1 << m) - 1)))
            integer ^= (integer >> 1) * code.gray
            bits = code.bits[i, start:]
            for k in range(m):
                bits[k] = integer >> (m - 1 - k) & 1


@kernel(allocates=False)
def decode(points: np.ndarray, code: Code) -> None:
    """x = a + integer (b - a) / (2^m - 1). A code between two whole values is repaired to the nearer."""
    for j in range(points.shape[1]):
        first, last, start, m = code.first[j], code.last[j], code.starts[j], code.starts[j + 1] - code.starts[j]
        for i in range(len(points)):
            integer, bits = 0, code.bits[i, start:]
            for k in range(m):
                integer |= np.int64(bits[k]) << (m - 1 - k)
            if code.gray:
                for doubling in range(6):
                    integer ^= integer >> (1 << doubling)
            gene = clip(first + integer * (last - first) / ((1 << m) - 1), first, last)
            points[i, j] = np.rint(gene) if code.discrete[j] else gene


@kernel(allocates=False)
def snap(points: np.ndarray, code: Code) -> None:
    encode(points, code)
    decode(points, code)
