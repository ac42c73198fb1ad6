"""Rows of genes in kernels: where they lie in memory, copying them, and keeping them within bounds."""

import math
from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from islands.compiling.jit import kernel

LINE = 64  # Bytes in a cache line, and in the widest vector.


def aligned_empty(shape: tuple[int, ...], dtype: Any = float) -> np.ndarray:
    """An array that starts on a cache line. A vector that straddles two lines takes twice as long to load."""
    space = np.empty(math.prod(shape) * np.dtype(dtype).itemsize + LINE, dtype=np.uint8)
    return np.ndarray(shape, dtype, space, -space.ctypes.data % LINE)


def aligned(values: np.ndarray) -> np.ndarray:
    copy = aligned_empty(values.shape, values.dtype)
    copy[...] = values
    return copy


@intrinsic
def copy_row(typing: Any, target: Any, i: Any, source: Any, k: Any) -> Any:
    """target[i] = source[k], for C-ordered matrices. As a loop, it would be slow to compile and slow on short rows."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        into, origin = (context.make_array(signature.args[a])(context, builder, args[a]) for a in (0, 2))
        length = builder.extract_value(into.shape, 1)
        rows = [builder.gep(m.data, [builder.mul(row, length)]) for m, row in ((into, args[1]), (origin, args[3]))]
        cgutils.raw_memmove(builder, *rows, length, target.dtype.bitwidth // 8)

    alike = target.dtype == source.dtype and target.layout == source.layout == "C"
    return (types.none(target, types.intp, source, types.intp), generate) if alike else None


@kernel(allocates=False, inline=True)
def clip(gene: float, low: float, high: float) -> float:
    """One instruction a bound, and NaN becomes `low`, so that no overflow can reach the objective."""
    gene = gene if gene > low else low
    return gene if gene < high else high


@kernel(allocates=False, reorder=True)
def dot(a: np.ndarray, b: np.ndarray) -> float:
    total = 0.0
    for j in range(len(a)):
        total += a[j] * b[j]
    return total
