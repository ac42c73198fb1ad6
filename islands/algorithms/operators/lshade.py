"""Differential evolution in which a child replaces its parent.

It follows L-SHADE (Tanabe and Fukunaga, 2014), and also crosses over on learnt axes.
"""

import math

import numpy as np

from islands.algorithms import stream as random
from islands.algorithms.operators import linear
from islands.algorithms.operators.courses import (
    MEMORY,
    RATE,
    STEP,
    TURNED,
    Population,
    cross,
    end_generation,
    move_child,
    restart,
)
from islands.algorithms.rows import clip
from islands.compiling.jit import kernel
from islands.evaluation.ranking import HUGE, rank


@kernel(allocates=False)
def _learn_axes(ga: Population) -> bool:
    """Smooth the covariance of the members into the one so far, and factor it. False if there is none to use."""
    n, (dim, columns) = ga.scalars[0].size, ga.covariance.shape
    if columns == 1:
        return False
    generation, gap = ga.scalars[0].generation, 1 + int(0.1 * dim * dim / n)  # A few members teach it little.
    if (generation - 1) % gap:
        return ga.scalars[0].has_axes > 0
    rate = 1.0 if generation == 1 else min(0.5, gap * n / (dim * dim))
    for j in range(dim):
        mean, unit = 0.0, math.sqrt(rate / n) / (ga.high[j] - ga.low[j])
        for i in range(n):
            mean += ga.positions[i, j] / n
        for i in range(n):
            ga.block[j, i] = (ga.positions[i, j] - mean) * unit
    linear.blend(ga.covariance, 1 - rate, ga.block, ga.block, n)
    return linear.cholesky(ga.covariance, ga.factor)


@kernel(allocates=False)
def ask(ga: Population) -> int:
    scalars, x, moves, stream = ga.scalars[0], ga.positions, ga.candidates, ga.stream
    if scalars.over:
        return restart(ga)
    n, dim, turned = scalars.size, len(ga.low), 0
    scalars.has_axes = _learn_axes(ga)
    turning = scalars.turning if scalars.has_axes else 0.0
    rank(ga.costs[:n], ga.order[:n])
    for i in range(n):
        kind = int(random.uniform(stream) < turning)
        recalled, step = ga.memory[kind, random.below(stream, MEMORY)], 0.0
        while step <= 0:
            step = min(recalled[STEP] + 0.1 * math.tan(math.pi * (random.uniform(stream) - 0.5)), 1.0)
        rate = clip(recalled[RATE] + 0.1 * random.normal(stream), 0.0, 1.0)
        ga.traits[i, STEP], ga.traits[i, RATE], ga.traits[i, TURNED] = step, rate, kind
        elite = x[ga.order[random.below(stream, max(2, n // 6))]]
        a = (i + 1 + random.below(stream, n - 1)) % n
        b = (a + 1 + random.below(stream, n + scalars.archived - 1)) % (n + scalars.archived)
        other = x[b] if b < n else ga.archive[b - n]
        for j in range(dim):
            moves[i, j] = step * (elite[j] - x[i, j] + x[a, j] - other[j])
        if kind:
            for j in range(dim):
                ga.block[j, turned] = moves[i, j] / (ga.high[j] - ga.low[j])
            turned += 1
        else:
            cross(stream, moves[i], rate)

    linear.whiten(ga.factor, ga.block, turned)
    column = 0
    for i in range(n):
        if ga.traits[i, TURNED]:
            cross(stream, ga.block[:, column], ga.traits[i, RATE])
            column += 1
    linear.colour(ga.factor, ga.block, turned)

    column = 0
    for i in range(n):
        if ga.traits[i, TURNED]:
            for j in range(dim):
                moves[i, j] = ga.block[j, column] * (ga.high[j] - ga.low[j])
            column += 1
        move_child(ga, i, 0.0)
    return n


@kernel(allocates=False)
def _adapt(ga: Population, costs: np.ndarray) -> None:
    """Remember the rates of the children that beat their parents, and favour the axes that made more of them."""
    scalars, plain = ga.scalars[0], 0.0
    for kind in range(2):
        tried = wins = total = steps = step_squares = rates = 0.0
        for i in range(scalars.size):
            if ga.traits[i, TURNED] == kind:
                tried += 1
                if costs[i] < ga.costs[i]:
                    weight = min(ga.costs[i] - costs[i], HUGE)
                    wins, total, rates = wins + 1, total + weight, rates + weight * ga.traits[i, RATE]
                    steps += weight * ga.traits[i, STEP]
                    step_squares += weight * ga.traits[i, STEP] ** 2
        if steps:
            recalled = ga.memory[kind, scalars.generation % MEMORY]
            recalled[STEP], recalled[RATE] = step_squares / steps, rates / total
        success = wins / max(tried, 1.0)
        if kind == 0:
            plain = success
        elif plain + success:
            scalars.turning = clip(0.9 * scalars.turning + 0.1 * success**2 / (plain**2 + success**2), 0.1, 0.9)


@kernel(allocates=False)
def tell(ga: Population, costs: np.ndarray) -> None:
    scalars, n = ga.scalars[0], len(costs)
    if not scalars.over:
        _adapt(ga, costs)
    for i in range(n):
        if costs[i] < ga.costs[i] and not scalars.over:
            place = scalars.archived if scalars.archived < n else random.below(ga.stream, n)
            linear.copy(ga.positions[i], ga.archive[place])
            scalars.archived, scalars.idle = min(scalars.archived + 1, n), 0
        if costs[i] <= ga.costs[i] or scalars.over:
            linear.copy(ga.candidates[i], ga.positions[i])
            ga.costs[i] = costs[i]
    end_generation(ga, n)
