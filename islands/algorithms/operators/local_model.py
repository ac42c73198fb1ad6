"""Quadratic models of the objectives and constraints around a point, and the steps by which they advance a front.

A model's curvature is a lower triangle as `linear` holds them: whole in few variables, and only its diagonal in many.
"""

import math

import numpy as np

from islands.algorithms import stream as random
from islands.algorithms.operators.indicator import lead
from islands.algorithms.operators.linear import cholesky, dot, links
from islands.algorithms.rows import clip
from islands.compiling.jit import kernel

WHOLE_UP_TO = 14  # Variables.
TRIALS = 20
RIDGE = 1e-8

Model = tuple[np.ndarray, np.ndarray, np.ndarray]


def terms(dim: int) -> int:
    return 1 + dim + (dim * (dim + 1) // 2 if dim <= WHOLE_UP_TO else dim)


@kernel(allocates=False)
def _solve(factor: np.ndarray, vector: np.ndarray) -> None:
    """Divide `vector`, in place, by the matrix whose Cholesky factor is given."""
    for j in range(len(vector)):
        vector[j] = (vector[j] - dot(factor[j], vector, links(factor, j))) / factor[j, -1]
    for j in range(len(vector) - 1, -1, -1):
        vector[j] /= factor[j, -1]
        for k in range(links(factor, j)):
            vector[k] -= factor[j, k] * vector[j]


@kernel
def fit(z: np.ndarray, y: np.ndarray, weights: np.ndarray) -> Model:
    """Weighted ridge regression, with a row of `z` a variable and a row of `y` a model: level, slope and curvature."""
    dim, n = z.shape
    curvature = np.zeros((len(y), dim, dim if dim <= WHOLE_UP_TO else 1))
    size = 1 + 2 * dim + (dim * (dim - 1) // 2 if dim <= WHOLE_UP_TO else 0)
    features, term = np.empty((size, n)), 1 + 2 * dim
    for j in range(dim):
        for i in range(n):
            features[0, i], features[1 + j, i] = weights[i], weights[i] * z[j, i]
            features[1 + dim + j, i] = 0.5 * weights[i] * z[j, i] ** 2
        for k in range(links(curvature[0], j)):
            for i in range(n):
                features[term, i] = weights[i] * z[j, i] * z[k, i]
            term += 1
    gram, factor, found = np.empty((size, size)), np.empty((size, size)), np.empty(size)
    for a in range(size):
        for b in range(a):
            gram[a, b] = dot(features[a], features[b], n)
        ridge = RIDGE * n * (1.0 if n > size or a <= dim else 1e6)  # Too few points should settle the slope first.
        gram[a, -1] = dot(features[a], features[a], n) + ridge
    level, slope, weighted = np.zeros(len(y)), np.zeros((len(y), dim)), np.empty(n)
    for q in range(len(y) if cholesky(gram, factor) else 0):
        for i in range(n):
            weighted[i] = weights[i] * y[q, i]
        for a in range(size):
            found[a] = dot(features[a], weighted, n)
        _solve(factor, found)
        level[q], term = found[0], 1 + 2 * dim
        for j in range(dim):
            slope[q, j], curvature[q, j, -1] = found[1 + j], found[1 + dim + j]
            for k in range(links(curvature[q], j)):
                curvature[q, j, k], term = found[term], term + 1
    return level, slope, curvature


@kernel(allocates=False)
def _change(slope: np.ndarray, curvature: np.ndarray, step: np.ndarray) -> float:
    total = 0.0
    for j in range(len(step)):
        total += step[j] * (slope[j] + 0.5 * curvature[j, -1] * step[j] + dot(curvature[j], step, links(curvature, j)))
    return total


@kernel(allocates=False)
def _keep_feasible(
    model: Model, first: int, box: np.ndarray, slack: float, step: np.ndarray, normal: np.ndarray
) -> float:
    """Project `step` on the most violated constraint's model, a few times over. Returns the violation that is left."""
    level, slope, curvature = model
    for turn in range(13):
        q, most = -1, 0.0
        for each in range(first, len(level)):
            excess = level[each] + _change(slope[each], curvature[each], step)
            if excess > most:
                q, most = each, excess
        if q < 0 or turn == 12:
            break
        for j in range(len(step)):
            normal[j] = slope[q, j] + curvature[q, j, -1] * step[j]
            for k in range(links(curvature[q], j)):
                normal[j] += curvature[q, j, k] * step[k]
                normal[k] += curvature[q, j, k] * step[j]
        for j in range(len(step)):
            normal[j] *= step[j] != box[0 if normal[j] > 0 else 1, j]
        length = (most + slack) / (dot(normal, normal, len(step)) + 1e-300)
        for j in range(len(step)):
            step[j] = clip(step[j] - length * normal[j], box[0, j], box[1, j])
    return most


@kernel
def descents(
    model: Model, here: np.ndarray, front: np.ndarray, box: np.ndarray, count: int, stream: np.ndarray
) -> np.ndarray:
    """`count` steps within `box` from the point whose objectives are `here`. The last rows of `front` are room.

    Each is a damped Newton step on a weighted sum. A short random search finds the weights and damping by which
    the models would advance the front the most.
    """
    (_, slope, curvature), m, dim = model, len(here), box.shape[1]
    steps, step, normal = np.zeros((count, dim)), np.empty(dim), np.empty(dim)
    matrix, factor = np.empty(curvature.shape[1:]), np.empty(curvature.shape[1:])
    kept, tried, predicted, sizes = np.empty(m + 1), np.empty(m + 1), np.empty(m), np.empty(m)
    for k in range(m):
        sizes[k] = math.sqrt(dot(slope[k], slope[k], dim)) + 1e-300
    for child in range(count):
        known, best = len(front) - count + child, -math.inf
        radius, slack = 2 * math.sqrt(dim) * 0.05 ** random.uniform(stream), 0.03 * 1e-4 ** random.uniform(stream)
        for trial in range(TRIALS):
            for k in range(m + 1):  # The logarithms of the weights, and of the damping.
                tried[k] = 2 * random.normal(stream) if trial < 6 else kept[k] + 0.9**trial * 3 * random.normal(stream)
            for j in range(dim):
                step[j] = 0.0
                for column in range(curvature.shape[2]):
                    matrix[j, column] = 0.0
                for k in range(m):
                    weight = math.exp(tried[k]) / sizes[k]
                    step[j] -= weight * slope[k, j]
                    for column in range(curvature.shape[2]):
                        matrix[j, column] += weight * curvature[k, j, column]
                if box[0 if step[j] < 0 else 1, j] == 0:  # It is pressed against its bound.
                    step[j], matrix[j, -1] = 0.0, 1e100
            damping = 0.3 * math.exp(tried[m]) * math.sqrt(dot(step, step, dim)) / radius + 1e-12
            for _ in range(24):
                for j in range(dim):
                    matrix[j, -1] += damping
                if cholesky(matrix, factor):
                    _solve(factor, step)
                    break
                damping *= 4
            shrink = min(1.0, radius / math.sqrt(dot(step, step, dim) + 1e-300))
            for j in range(dim):
                step[j] = clip(shrink * step[j], box[0, j], box[1, j])
            violation = _keep_feasible(model, m, box, slack, step, normal)
            for k in range(m):
                predicted[k] = here[k] + _change(slope[k], curvature[k], step)
            merit = -1e6 * (1 + violation) if violation else min(lead(predicted, front[:known]), 1e6)
            if merit > best or trial == 0:
                best = merit
                for k in range(m + 1):
                    kept[k] = tried[k]
                for k in range(m):
                    front[known, k] = predicted[k]
                for j in range(dim):
                    steps[child, j] = step[j]
    return steps
