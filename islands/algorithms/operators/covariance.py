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
MOST_DRIFT = 0.04  # A full covariance is factored again once this share of it is new.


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
    vectors, block = np.zeros((5, habitat.dim)), linear.block_for(habitat.dim, capacity + 1)
    vectors[WIDTH] = habitat.high - habitat.low
    vectors[FLOOR, habitat.discrete] = LEAST_WHOLE_STEP / vectors[WIDTH, habitat.discrete]
    covariance, scalars = triangle(habitat), numbers(sigma=0.0, reach=0.0, age=0, drift=0.0)
    return Model(vectors, covariance, covariance.copy(), block, block.copy(), np.zeros((3, block.shape[1])), scalars)


@kernel(allocates=False)
def begin(model: Model, sigma: float) -> None:
    """Forget all but the centre."""
    scalars = model.scalars[0]
    scalars.sigma, scalars.reach, scalars.age, scalars.drift = sigma, sigma, 0, 0.0
    linear.reset(model.covariance)
    linear.reset(model.factor)
    for j in range(len(model.factor)):
        model.vectors[PATH, j] = model.vectors[WHITE_PATH, j] = 0.0


@kernel(allocates=False)
def draw(model: Model, stream: np.ndarray, n: int) -> None:
    """Fill `n` columns of `steps` with random offsets from the centre, in the genes' own units."""
    steps = model.steps
    for j in range(len(steps)):
        first, second = random.word(stream), random.word(stream)
        for i in range(linear.in_strips(n)):
            steps[j, i] = random.bell_at(first, second, i)
    linear.colour(model.factor, steps, n)
    for j in range(len(steps)):
        linear.scale(steps[j], model.scalars[0].sigma * model.vectors[WIDTH, j], linear.in_strips(n))


@kernel(allocates=False)
def learn(model: Model, order: np.ndarray, n: int) -> bool:
    """Move towards the better of the `n` first `steps`, which `order` ranks. False if the covariance breaks down."""
    scalars, vectors, y, z = model.scalars[0], model.vectors, model.steps, model.spare
    w, moving, squares = model.weights[0], model.weights[1], model.weights[2]  # A column a point.
    dim, mu, wide = len(y), n // 2, linear.in_strips(n)
    good = good_squares = bad = bad_squares = 0.0
    for place in range(n):
        weight = w[order[place]] = math.log((n + 1) / (2 * place + 2))
        if place < mu:
            good, good_squares = good + weight, good_squares + weight * weight
        else:
            bad, bad_squares = bad - weight, bad_squares + weight * weight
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
        for i in range(wide):
            z[j, i] = y[j, i] = y[j, i] * unit
    linear.whiten(model.factor, z, n)
    for i in range(wide):
        squares[i] = 1e-9
    for j in range(dim):
        for i in range(wide):
            squares[i] += z[j, i] * z[j, i]
    longest = math.sqrt(dim) + 2 * dim / (dim + 2)
    for i in range(n):
        kept = min(1.0, longest / math.sqrt(squares[i]))  # A point from far outside must not throw the model.
        moving[i] = max(w[i], 0.0) / good * kept
        w[i] = moving[i] * kept if w[i] > 0 else w[i] * against / bad * dim / squares[i]

    scalars.age += 1
    linear.scale(vectors[WHITE_PATH], 1 - c_s, dim)
    for j in range(dim):
        vectors[WHITE_PATH, j] += math.sqrt(c_s * (2 - c_s) * mu_eff) * linear.dot(moving, z[j], n)
    length = math.sqrt(linear.dot(vectors[WHITE_PATH], vectors[WHITE_PATH], dim))
    length /= math.sqrt(dim) * (1 - 1 / (4 * dim) + 1 / (21 * dim * dim))
    steady = length < (1.4 + 2 / (dim + 1)) * math.sqrt(1 - math.pow(1 - c_s, 2.0 * scalars.age))
    for j in range(dim):
        shift = linear.dot(moving, y[j], n)
        vectors[CENTRE, j] += scalars.sigma * vectors[WIDTH, j] * shift
        vectors[PATH, j] = (1 - c_c) * vectors[PATH, j] + steady * math.sqrt(c_c * (2 - c_c) * mu_eff) * shift
        for i in range(wide):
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
    scalars.drift += c_1 + c_mu
    if scalars.drift < MOST_DRIFT and model.factor.shape[1] > 1:
        return True
    scalars.drift = 0.0
    return linear.cholesky(model.covariance, model.factor)
