"""Linear algebra for kernels. No BLAS, so the bits do not depend on a thread count.

A block holds one vector a column, so that loops run along its rows and vectorise at any dimension.
"""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from islands.compiling.jit import kernel

STRIP = 16  # Columns of a block that are worked on together, in registers.
FUSED = ["contract"]


def block_for(dim: int, columns: int) -> np.ndarray:
    """A block of whole strips. Work on its first columns may change the others in their last strip."""
    return np.zeros((dim, -(-columns // STRIP) * STRIP))


@kernel(allocates=False, inline=True)
def in_strips(n: int) -> int:
    """`n` columns, rounded up. A loop over these has no slow remainder."""
    return (n + STRIP - 1) & -STRIP


@kernel(allocates=False)
def lowest(costs: np.ndarray, n: int) -> int:
    best = 0
    for i in range(n):
        if costs[i] < costs[best]:
            best = i
    return best


@kernel(allocates=False)
def highest(costs: np.ndarray, n: int) -> int:
    worst = 0
    for i in range(n):
        if costs[i] > costs[worst]:
            worst = i
    return worst


@kernel(allocates=False)
def copy(source: np.ndarray, target: np.ndarray) -> None:
    for j in range(len(source)):
        target[j] = source[j]


@kernel(allocates=False)
def add(target: np.ndarray, factor: float, source: np.ndarray, n: int) -> None:
    for j in range(n):
        target[j] += factor * source[j]


@kernel(allocates=False)
def scale(target: np.ndarray, factor: float, n: int) -> None:
    for j in range(n):
        target[j] *= factor


@kernel(allocates=False, reorder=True, short=True)
def dot(a: np.ndarray, b: np.ndarray, n: int) -> float:
    total = 0.0
    for j in range(n):
        total += a[j] * b[j]
    return total


@kernel(allocates=False, inline=True)
def links(triangle: np.ndarray, row: int) -> int:
    """A lower triangle keeps its diagonal in the last column, and may have no other. This counts a row's others."""
    return min(row, triangle.shape[1] - 1)


@kernel(allocates=False)
def reset(triangle: np.ndarray) -> None:
    """Make it the identity."""
    for j in range(len(triangle)):
        for k in range(links(triangle, j)):
            triangle[j, k] = 0.0
        triangle[j, -1] = 1.0


@kernel(allocates=False)
def cholesky(covariance: np.ndarray, factor: np.ndarray) -> bool:
    """Fill the triangle `factor`, whose product with its transpose is `covariance`. False if there is none."""
    for j in range(len(factor)):
        n = links(factor, j)
        for k in range(n):
            factor[j, k] = (covariance[j, k] - dot(factor[j], factor[k], k)) / factor[k, -1]
        pivot = covariance[j, -1] * (1 + 1e-14) - dot(factor[j], factor[j], n)
        if not 0 < pivot < math.inf:
            return False
        factor[j, -1] = math.sqrt(pivot)
    return True


@intrinsic
def _mix(typing: Any, block: Any, row: Any, first: Any, own: Any, factor: Any, weights: Any, count: Any) -> Any:
    """In the strip from column `first`: block[row] = own block[row] + factor (weights[:count] @ block[:count]).

    LLVM would not keep the sums in registers, and its loops are slow on rows this short.
    """

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        block, weights = (context.make_array(signature.args[a])(context, builder, args[a]) for a in (0, 5))
        vector, columns = ir.VectorType(ir.DoubleType(), STRIP), builder.extract_value(block.shape, 1)

        def strip(row: Any) -> Any:
            start = builder.gep(block.data, [builder.add(builder.mul(row, columns), args[2])])
            return builder.bitcast(start, vector.as_pointer())

        def times(number: Any, numbers: Any) -> Any:
            one = builder.insert_element(vector(None), number, ir.IntType(32)(0))
            everywhere = builder.shuffle_vector(one, one, ir.VectorType(ir.IntType(32), STRIP)(None))
            return builder.fmul(everywhere, numbers, flags=FUSED)

        total = cgutils.alloca_once_value(builder, vector(None))
        with cgutils.for_range(builder, args[6]) as loop:
            weight = builder.load(builder.gep(weights.data, [loop.index]))
            term = times(weight, builder.load(strip(loop.index), align=8))
            builder.store(builder.fadd(builder.load(total), term, flags=FUSED), total)
        kept = times(args[3], builder.load(strip(args[1]), align=8))
        builder.store(builder.fadd(kept, times(args[4], builder.load(total))), strip(args[1]), align=8)

    return types.none(block, types.intp, types.intp, types.float64, types.float64, weights, types.intp), generate


@kernel(allocates=False)
def colour(factor: np.ndarray, block: np.ndarray, n: int) -> None:
    """Multiply the first `n` columns of a `block_for` by `factor`, in place."""
    for j in range(len(factor) - 1, -1, -1):
        for first in range(0, min(n, block.shape[1] - STRIP + 1), STRIP):
            _mix(block, j, first, factor[j, -1], 1.0, factor[j], links(factor, j))


@kernel(allocates=False)
def whiten(factor: np.ndarray, block: np.ndarray, n: int) -> None:
    """Undo `colour`."""
    for j in range(len(factor)):
        for first in range(0, min(n, block.shape[1] - STRIP + 1), STRIP):
            _mix(block, j, first, 1 / factor[j, -1], -1 / factor[j, -1], factor[j], links(factor, j))


@kernel(allocates=False)
def blend(covariance: np.ndarray, kept: float, block: np.ndarray, weighted: np.ndarray, n: int) -> None:
    """Scale the triangle by `kept`, and add the products of the first `n` columns of two `block_for`s."""
    wide = in_strips(n)
    for j in range(len(covariance)):
        for i in range(n, wide):
            block[j, i] = weighted[j, i] = 0.0
        for k in range(links(covariance, j)):
            covariance[j, k] = kept * covariance[j, k] + _strips_dot(weighted[j], block[k], wide)
        covariance[j, -1] = kept * covariance[j, -1] + _strips_dot(weighted[j], block[j], wide)


@intrinsic
def _strips_dot(typing: Any, a: Any, b: Any, n: Any) -> Any:
    """`dot` over whole strips, with none of a loop's set-up."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector, index = ir.VectorType(ir.DoubleType(), STRIP), args[2].type
        rows = [context.make_array(signature.args[k])(context, builder, args[k]).data for k in (0, 1)]
        total = cgutils.alloca_once_value(builder, vector(None))
        with cgutils.for_range_slice(builder, index(0), args[2], index(STRIP)) as (first, _):
            x, y = (builder.load(builder.bitcast(builder.gep(r, [first]), vector.as_pointer()), align=8) for r in rows)
            builder.store(builder.fadd(builder.load(total), builder.fmul(x, y, flags=FUSED), flags=FUSED), total)
        summing = ir.FunctionType(vector.element, [vector.element, vector])
        reduce = cgutils.get_or_insert_function(builder.module, summing, f"llvm.vector.reduce.fadd.v{STRIP}f64")
        return builder.call(reduce, [vector.element(-0.0), builder.load(total)], fastmath=["reassoc"])

    return types.float64(a, b, types.intp), generate
