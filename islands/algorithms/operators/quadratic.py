"""The point of a polyhedron that is nearest the origin, to which every strictly convex quadratic program reduces."""

import math

import numpy as np

from islands.algorithms.rows import dot
from islands.compiling.jit import kernel

ROUNDING = 1e-14
DEPENDENT = 1e-9  # A unit normal that is this close to the span of the active ones lies in it.


def nearest(normals: np.ndarray, limits: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
    """The z of least length with `normals @ z <= limits`, and the rows' multipliers. None if there is no such z."""
    lengths, size = lengths_of(normals), normals.shape[1]
    z, multipliers, most = np.zeros(size), np.zeros(len(limits)), min(normals.shape) + 1
    room = np.zeros((most, size)), np.zeros((most, most)), np.zeros(most), np.zeros(most, dtype=np.int64)
    if _solve(np.ascontiguousarray(normals / lengths[:, None]), limits / lengths, z, multipliers, *room):
        return z, multipliers / lengths
    return None


def lengths_of(rows: np.ndarray) -> np.ndarray:
    """Each row's length, or 1 for a row of zeros."""
    lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows))
    return np.where(lengths > 0, lengths, 1.0)


def times(matrix: np.ndarray, vector: np.ndarray) -> np.ndarray:
    """A product that leaves out BLAS, whose last bits depend on its threads."""
    return np.einsum("...j,j->...", matrix, vector)


@kernel(allocates=False)
def _extend(basis: np.ndarray, triangle: np.ndarray, q: int, normal: np.ndarray) -> float:
    """Gram-Schmidt, twice over: make row `q` of the factors from `normal`, and return the length of its new part."""
    for j in range(len(normal)):
        basis[q, j] = normal[j]
    for turn in range(2 * q):
        k = turn % q
        share = dot(basis[k], basis[q])
        triangle[q, k] = share + (triangle[q, k] if turn >= q else 0.0)
        for j in range(len(normal)):
            basis[q, j] -= share * basis[k, j]
    length = triangle[q, q] = math.sqrt(dot(basis[q], basis[q]))
    for j in range(len(normal)):
        basis[q, j] = basis[q, j] / length if length > DEPENDENT else 0.0
    return length if length > DEPENDENT else 0.0


@kernel(allocates=False)
def _solve(
    normals: np.ndarray,
    limits: np.ndarray,
    z: np.ndarray,
    multipliers: np.ndarray,
    basis: np.ndarray,
    triangle: np.ndarray,
    shares: np.ndarray,
    active: np.ndarray,
) -> bool:
    """The dual active-set method (Goldfarb and Idnani, 1983). The q active normals are `triangle @ basis`."""
    q, entering = 0, -1
    for _ in range(10 * (len(limits) + len(z))):
        if entering < 0:
            worst = ROUNDING * math.sqrt(dot(z, z))
            for i in range(len(limits)):
                excess = dot(normals[i], z) - limits[i]
                if excess > worst and multipliers[i] == 0:
                    entering, worst = i, excess
            if entering < 0:
                return True
        length = _extend(basis, triangle, q, normals[entering])
        step, leaving = (dot(normals[entering], z) - limits[entering]) / length**2 if length else math.inf, -1
        for k in range(q - 1, -1, -1):
            shares[k] = triangle[q, k]
            for later in range(k + 1, q):
                shares[k] -= triangle[later, k] * shares[later]
            shares[k] /= triangle[k, k]
            if shares[k] > 0 and multipliers[active[k]] < step * shares[k]:
                step, leaving = multipliers[active[k]] / shares[k], k
        if not step < math.inf:
            return False
        for j in range(len(z)):
            z[j] -= step * length * basis[q, j]
        for k in range(q):
            multipliers[active[k]] -= step * shares[k]
        multipliers[entering] += step
        if leaving < 0:
            active[q], q, entering = entering, q + 1, -1
        else:
            multipliers[active[leaving]], q = 0.0, q - 1
            for k in range(leaving, q):
                active[k] = active[k + 1]
                _extend(basis, triangle, k, normals[active[k]])
    return False
