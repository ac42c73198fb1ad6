"""Linear algebra for kernels. No BLAS, so the bits do not depend on a thread count.

A block holds one vector a column, so that loops run along its rows and vectorise at any dimension.
"""

import math

import numpy as np

from islands.compiling.jit import kernel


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


@kernel(allocates=False, reorder=True)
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


@kernel(allocates=False)
def colour(factor: np.ndarray, block: np.ndarray, n: int) -> None:
    """Multiply the first `n` columns by `factor`, in place."""
    for j in range(len(factor) - 1, -1, -1):
        scale(block[j], factor[j, -1], n)
        for k in range(links(factor, j)):
            add(block[j], factor[j, k], block[k], n)


@kernel(allocates=False)
def whiten(factor: np.ndarray, block: np.ndarray, n: int) -> None:
    """Undo `colour`."""
    for j in range(len(factor)):
        for k in range(links(factor, j)):
            add(block[j], -factor[j, k], block[k], n)
        scale(block[j], 1 / factor[j, -1], n)


@kernel(allocates=False)
def blend(covariance: np.ndarray, kept: float, block: np.ndarray, weighted: np.ndarray, n: int) -> None:
    """Scale the triangle by `kept`, and add the products of the two blocks' first `n` columns."""
    for j in range(len(covariance)):
        for k in range(links(covariance, j)):
            covariance[j, k] = kept * covariance[j, k] + dot(weighted[j], block[k], n)
        covariance[j, -1] = kept * covariance[j, -1] + dot(weighted[j], block[j], n)
