"""Rotations by seed, made and applied without BLAS, whose last bits vary with threads and with the batch.

Up to GROUP variables turn together. More are shuffled and turned GROUP at a time, so the cost stays linear.
"""

import numpy as np

from islands.compiling.jit import kernel

GROUP = 100


def draw(random: np.random.RandomState, dim: int) -> np.ndarray:
    """What `turn` reads: an order of the variables, then a uniformly random orthogonal matrix, padded with zeros."""
    size = min(dim, GROUP)
    axes = random.normal(size=(size, size))
    for _ in range(2):  # Gram-Schmidt, and again to remove its rounding.
        for i, axis in enumerate(axes):
            axis /= np.sqrt((axis * axis).sum())
            axes[i + 1 :] -= (axes[i + 1 :] * axis).sum(axis=1, keepdims=True) * axis
    return np.concatenate([random.permutation(dim), np.pad(axes, (0, -size % 8)).ravel()])


@kernel
def turn(rows: np.ndarray, at: np.ndarray, drawn: np.ndarray, turned: np.ndarray) -> None:
    """Fill `turned` with the rows' offsets from `at`, rotated."""
    n, dim = rows.shape
    size = min(dim, GROUP)
    padded = size + -size % 8
    order, axes = drawn[:dim], drawn[dim:].reshape((padded, padded))
    before, after = np.zeros(padded), np.zeros(padded)
    for row in range(n):
        for j in range(dim):
            variable = np.uint64(order[j])
            turned[row, j] = rows[row, variable] - at[variable]
        for start in range(0, dim, size):
            group = turned[row, min(start, dim - size) :]  # The last overlaps the one before.
            for j in range(size):
                before[j] = group[j]
            for j in range(padded):
                after[j] = 0.0
            for block in range(padded // 8):
                _add_eight(before[8 * block :], axes[8 * block :], after)
            for j in range(size):
                group[j] = after[j]


@kernel(allocates=False, inline=True)
def _add_eight(z: np.ndarray, axes: np.ndarray, total: np.ndarray) -> None:
    a, b, c, d, e, f, g, h = z[0], z[1], z[2], z[3], z[4], z[5], z[6], z[7]
    for j in range(len(total)):
        half = total[j] + a * axes[0, j] + b * axes[1, j] + c * axes[2, j] + d * axes[3, j]
        total[j] = half + e * axes[4, j] + f * axes[5, j] + g * axes[6, j] + h * axes[7, j]
