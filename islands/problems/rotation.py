"""Rotations by seed, made and applied without BLAS, whose last bits vary with threads and with the batch.

Up to GROUP variables turn together. More are shuffled and turned GROUP at a time, so the cost stays linear.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from islands.compiling.jit import kernel

GROUP = 100
HEIGHT, WIDTH = 4, 8  # Of a tile of sums that fits in registers.
FUSED = ("contract",)


def draw(random: np.random.RandomState, dim: int) -> np.ndarray:
    """What `turn` reads: an order of the variables, then a uniformly random orthogonal matrix, padded with zeros."""
    size = min(dim, GROUP)
    axes = random.normal(size=(size, size))
    for _ in range(2):  # Gram-Schmidt, and again to remove its rounding.
        for i, axis in enumerate(axes):
            axis /= np.sqrt((axis * axis).sum())
            axes[i + 1 :] -= (axes[i + 1 :] * axis).sum(axis=1, keepdims=True) * axis
    return np.concatenate([random.permutation(dim), np.pad(axes, (0, -size % WIDTH)).ravel()])


@kernel
def turn(rows: np.ndarray, at: np.ndarray, drawn: np.ndarray, turned: np.ndarray) -> None:
    """Fill `turned` with the rows' offsets from `at`, rotated."""
    n, dim = rows.shape
    size = min(dim, GROUP)
    padded = size + -size % WIDTH
    axes, products = drawn[dim:], np.empty((HEIGHT, padded))
    for j in range(dim):
        variable = np.uint64(drawn[j])
        origin = at[variable]
        for row in range(n):
            turned[row, j] = rows[row, variable] - origin
    for first in range(0, n, HEIGHT):
        height = min(HEIGHT, n - first)
        for start in range(0, dim, size):
            group = turned[first : first + height, min(start, dim - size) :]  # The last overlaps the one before.
            for column in range(0, padded, WIDTH):
                _multiply(group, axes, size, column, products)
            for j in range(size):
                for row in range(height):
                    group[row, j] = products[row, j]


@intrinsic
def _multiply(typing: Any, rows: Any, axes: Any, size: Any, column: Any, products: Any) -> Any:
    """A tile of products = rows[:, :size] @ axes, from `column` on. The last row stands in for any that are missing.

    LLVM would not keep the sums in registers, and its loops are slow on rows this short.
    """

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        rows, axes, products = (context.make_array(signature.args[a])(context, builder, args[a]) for a in (0, 1, 4))
        vector, index, lane = ir.VectorType(ir.DoubleType(), WIDTH), args[2].type, ir.IntType(32)
        height, stride = builder.extract_value(rows.shape, 0), builder.extract_value(rows.strides, 0)

        def strip(matrix: Any, row: Any) -> Any:
            start = builder.add(builder.mul(row, builder.extract_value(products.shape, 1)), args[3])
            return builder.bitcast(builder.gep(matrix.data, [start]), vector.as_pointer())

        def genes_of(row: Any) -> Any:
            row = builder.select(builder.icmp_signed("<", row, height), row, builder.sub(height, index(1)))
            return cgutils.pointer_add(builder, rows.data, builder.mul(row, stride))

        sums = [(genes_of(index(row)), cgutils.alloca_once_value(builder, vector(None))) for row in range(HEIGHT)]
        with cgutils.for_range(builder, args[2]) as loop:
            axis = builder.load(strip(axes, loop.index), align=8)
            for genes, total in sums:
                one = builder.insert_element(vector(None), builder.load(builder.gep(genes, [loop.index])), lane(0))
                term = builder.fmul(
                    builder.shuffle_vector(one, one, ir.VectorType(lane, WIDTH)(None)), axis, flags=FUSED
                )
                builder.store(builder.fadd(builder.load(total), term, flags=FUSED), total)
        for row, (_, total) in enumerate(sums):
            builder.store(builder.load(total), strip(products, index(row)), align=8)

    return types.none(rows, axes, types.intp, types.intp, products), generate
