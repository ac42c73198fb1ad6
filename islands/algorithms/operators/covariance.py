"""A normal distribution that learns from ranked points: its centre, its step size and its covariance.

The rules and symbols are those of CMA-ES with negative weights (Hansen, "The CMA Evolution Strategy: A Tutorial").
Steps may be changed between `draw` and `learn`. The covariance is measured in variables' ranges.
"""

import math
from typing import NamedTuple

import numpy as np

from islands.algorithms import stream as random
from islands.algorithms.operators import linear
from islands.algorithms.recipe import Habitat
from islands.algorithms.sizing import triangle
from islands.algorithms.state import numbers
from islands.compiling.jit import kernel

LEAST_WHOLE_STEP = 0.2  # A whole-number gene's deviation stays above this, or rounding would freeze it.


class Model(NamedTuple):
    vectors: np.ndarray  # The rows named below.
    covariance: np.ndarray
    factor: np.ndarray
    steps: np.ndarray  # Two blocks of scratch, with a column a point and one to spare.
    spare: np.ndarray
    weights: np.ndarray
    scalars: np.ndarray


CENTRE, WIDTH, FLOOR, PATH, WHITE_PATH = range(5)


def blank(habitat: Habitat, capacity: int) -> Model:
    vectors, block = np.zeros((5, habitat.dim)), np.zeros((habitat.dim, capacity + 1))
    vectors[WIDTH] = habitat.high - habitat.low
    vectors[FLOOR, habitat.discrete] = LEAST_WHOLE_STEP / vectors[WIDTH, habitat.discrete]
    covariance, scalars = triangle(habitat), numbers(sigma=0.0, reach=0.0, age=0)
    return Model(vectors, covariance, covariance.copy(), block, block.copy(), np.zeros(capacity + 1), scalars)


@kernel(allocates=False)
def begin(model: Model, sigma: float) -> None:
    """Forget all but the centre."""
    scalars = model.scalars[0]
    scalars.sigma, scalars.reach, scalars.age = sigma, sigma, 0
    linear.reset(model.covariance)
    linear.reset(model.factor)
    for j in range(len(model.factor)):
        model.vectors[PATH, j] = model.vectors[WHITE_PATH, j] = 0.0


@kernel(allocates=False)
def draw(model: Model, stream: np.ndarray, n: int) -> None:
    """Fill `n` columns of `steps` with random offsets from the centre, in the genes' own units."""
    steps = model.steps
    for j in range(len(steps)):
        for i in range(n):
            steps[j, i] = random.normal(stream)
    linear.colour(model.factor, steps, n)
    for j in range(len(steps)):
        linear.scale(steps[j], model.scalars[0].sigma * model.vectors[WIDTH, j], n)


@kernel(allocates=False)
def learn(model: Model, order: np.ndarray, n: int) -> bool:
    """Move towards the better of the `n` first `steps`, which `order` ranks. False if the covariance breaks down."""
    scalars, vectors, y, z, w = model.scalars[0], model.vectors, model.steps, model.spare, model.weights
    dim, mu = len(y), n // 2
    good = good_squares = bad = bad_squares = 0.0
    for i in range(n):
        w[i] = math.log((n + 1) / (2 * i + 2))
        if i < mu:
            good, good_squares = good + w[i], good_squares + w[i] * w[i]
        else:
            bad, bad_squares = bad - w[i], bad_squares + w[i] * w[i]
    mu_eff = good * good / good_squares
    haste = 1.0 if model.factor.shape[1] == dim else (dim + 2) / 3  # A diagonal is learnt sooner (Ros and Hansen).
    c_1 = min(0.5, haste * 2 / ((dim + 1.3) ** 2 + mu_eff))
    c_mu = min(0.95 - c_1, haste * 2 * (mu_eff - 1.75 + 1 / mu_eff) / ((dim + 2) ** 2 + mu_eff))
    c_c, c_s = (4 + mu_eff / dim) / (dim + 4 + 2 * mu_eff / dim), (mu_eff + 2) / (dim + mu_eff + 3)
    damping = 1 + c_s + 2 * max(0.0, math.sqrt((mu_eff - 1) / (dim + 1)) - 1)
    room = (1 - c_1 - c_mu) / (c_mu * (dim if model.factor.shape[1] == dim else min(dim, 20)))
    against = min(min(1 + c_1 / c_mu, 1 + 2 * bad * bad / bad_squares / (mu_eff + 2)), room)

    for j in range(dim):
        unit = 1 / (scalars.sigma * vectors[WIDTH, j])
        for i in range(n):
            z[j, i] = y[j, order[i]] * unit
        linear.copy(z[j, :n], y[j])
    linear.whiten(model.factor, z, n)
    longest = math.sqrt(dim) + 2 * dim / (dim + 2)
    for i in range(n):
        square = 1e-9
        for j in range(dim):
            square += z[j, i] * z[j, i]
        if i >= mu:
            w[i] *= against / bad * dim / square
        else:
            w[i] /= good
            if square > longest * longest:  # A point from far outside must not throw the model.
                for j in range(dim):
                    y[j, i] *= longest / math.sqrt(square)
                    z[j, i] *= longest / math.sqrt(square)

    scalars.age += 1
    linear.scale(vectors[WHITE_PATH], 1 - c_s, dim)
    for j in range(dim):
        vectors[WHITE_PATH, j] += math.sqrt(c_s * (2 - c_s) * mu_eff) * linear.dot(w, z[j], mu)
    length = math.sqrt(linear.dot(vectors[WHITE_PATH], vectors[WHITE_PATH], dim))
    length /= math.sqrt(dim) * (1 - 1 / (4 * dim) + 1 / (21 * dim * dim))
    steady = length < (1.4 + 2 / (dim + 1)) * math.sqrt(1 - math.pow(1 - c_s, 2.0 * scalars.age))
    for j in range(dim):
        shift = linear.dot(w, y[j], mu)
        vectors[CENTRE, j] += scalars.sigma * vectors[WIDTH, j] * shift
        vectors[PATH, j] = (1 - c_c) * vectors[PATH, j] + steady * math.sqrt(c_c * (2 - c_c) * mu_eff) * shift
        for i in range(n):
            z[j, i] = c_mu * w[i] * y[j, i]
        y[j, n], z[j, n] = vectors[PATH, j], c_1 * vectors[PATH, j]
    linear.blend(model.covariance, 1 - c_1 - c_mu * (1 - against), y, z, n + 1)
    scalars.sigma *= math.exp(min(1.0, c_s / damping * (length - 1)))

    scalars.reach = widest = 0.0
    for j in range(dim):
        widest = max(widest, model.covariance[j, -1])
        if not vectors[FLOOR, j]:
            scalars.reach = max(scalars.reach, model.covariance[j, -1])
    scalars.sigma = min(scalars.sigma, 0.5 / math.sqrt(widest))
    scalars.reach = scalars.sigma * math.sqrt(scalars.reach or widest)
    for j in range(dim):
        if vectors[FLOOR, j]:
            model.covariance[j, -1] = max(model.covariance[j, -1], (vectors[FLOOR, j] / scalars.sigma) ** 2)
    return linear.cholesky(model.covariance, model.factor)
