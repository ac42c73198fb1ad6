"""A quasi-Newton descent that asks in batches: probes on both sides along each direction, then a line search.

The directions are a factor of the BFGS inverse Hessian, updated in product form (Brodlie, Gourlay and Greenstadt,
1973) and rescaled to the curvature that the probes show. Along them the problem looks like a sphere, so differences
stay accurate however badly it is conditioned, and nothing depends on the units of the genes or of the cost.
"""

import math
from typing import NamedTuple

import numpy as np

from islands.algorithms.adaptive import linear
from islands.algorithms.adaptive.tune import tuned
from islands.algorithms.recipe import Habitat
from islands.algorithms.state import numbers
from islands.jit import kernel
from islands.problem.cost import INFEASIBLE

MOST_VARIABLES = 1000  # The directions take 8 MB here.
STRIDES = (1 / 3, 1.0, 3.0)
ROUNDS = 4


class Descent(NamedTuple):
    directions: np.ndarray  # A row a real gene.
    reals: np.ndarray
    points: np.ndarray  # The rows named below.
    slopes: np.ndarray  # Likewise, with a column a direction.
    answers: np.ndarray  # The costs of the probes, or of the line search.
    line: np.ndarray
    now: np.ndarray
    tune: np.ndarray


HERE, WAY, LOW, HIGH = range(4)
GRADIENT, EARLIER, MOVE = range(3)
STRIDE, COST = range(2)


def blank(habitat: Habitat) -> Descent:
    reals = np.flatnonzero(~habitat.discrete & (habitat.dim <= MOST_VARIABLES))
    n, points = len(reals), np.array([habitat.low, habitat.low, habitat.low, habitat.high])
    now = numbers(
        cost=0.0,
        probe=0.0,
        stride=0.0,
        gain=0.0,
        told=0,
        reach=0.0,
        tried=0,
        best=0.0,
        sides=2,
        failures=0,
        age=0,
        pressed=0,
    )
    answers = np.zeros(2 * n + len(STRIDES))
    return Descent(
        np.zeros((n, habitat.dim)),
        reals,
        points,
        np.zeros((3, n)),
        answers,
        np.zeros((2, 1 + ROUNDS * len(STRIDES))),
        now,
        tuned(),
    )


@kernel(allocates=False)
def _forget(descent: Descent, probe: float) -> None:
    """Go back to the axes, with probes that are `probe` of the genes' ranges long."""
    now, points = descent.now[0], descent.points
    for k, gene in enumerate(descent.reals):
        for j in range(points.shape[1]):
            descent.directions[k, j] = points[HIGH, j] - points[LOW, j] if j == gene else 0.0
    now.probe, now.stride, now.sides, now.age, now.pressed = probe, 0.0, 2, 0, 0


@kernel(allocates=False)
def begin(descent: Descent, point: np.ndarray, cost: float, probe: float) -> None:
    now = descent.now[0]
    linear.copy(point, descent.points[HERE])
    now.best, now.gain, now.told, now.reach, now.failures = cost, 0.0, 0, 0.0, 0
    _forget(descent, probe)


@kernel(allocates=False)
def wanted(descent: Descent) -> int:
    """How many more points this stage needs."""
    now = descent.now[0]
    return (len(STRIDES) if now.reach else now.sides * len(descent.reals) + 1) - now.told


@kernel(allocates=False)
def place(descent: Descent, index: int, point: np.ndarray) -> None:
    """Write this stage's point number `index`, which may lie out of bounds."""
    now, n = descent.now[0], len(descent.reals)
    linear.copy(descent.points[HERE], point)
    if now.reach:
        linear.add(point, now.reach * STRIDES[index], descent.points[WAY], len(point))
    elif index < now.sides * n:
        linear.add(point, now.probe if index < n else -now.probe, descent.directions[index % n], len(point))


@kernel(allocates=False)
def _measure(descent: Descent) -> None:
    """Turn the probes' costs into a gradient, and stretch each direction until its curvature is 1."""
    now, n, t = descent.now[0], len(descent.reals), descent.tune[0]
    g, earlier, move, h = descent.slopes[GRADIENT], descent.slopes[EARLIER], descent.slopes[MOVE], now.probe
    for k in range(n):
        ahead = descent.answers[k] - now.cost
        behind = descent.answers[n + k] - now.cost if now.sides == 2 else h * h - ahead
        bend, stretch, g[k] = abs(ahead + behind), 1.0, (ahead - behind) / (2 * h)
        if not abs(ahead) + abs(behind) < (INFEASIBLE / 2 if now.cost < INFEASIBLE else math.inf):
            stretch, g[k] = 0.5 if now.age else 0.0, 0.0
        elif not now.age:
            gene = descent.reals[k]
            held = descent.points[HERE, gene] == descent.points[LOW if g[k] > 0 else HIGH, gene]
            bend = max(bend, 0.02 * abs(ahead - behind))
            stretch = h / math.sqrt(bend) if bend and not held else 0.0
        elif now.sides == 2 and bend > 1e-14 * abs(now.cost):
            stretch = linear.clip(h / math.sqrt(bend), 1 / t.lim, t.lim)
        linear.scale(descent.directions[k], stretch, descent.points.shape[1])
        g[k] *= stretch
        move[k] = -now.stride * earlier[k] / stretch if now.stride else 0.0
        earlier[k] *= stretch


@kernel(allocates=False)
def _aim(descent: Descent) -> None:
    """Learn from how the last move changed the gradient, and point the way."""
    now, directions, way = descent.now[0], descent.directions, descent.points[WAY]
    g, earlier, s, (n, dim) = descent.slopes[GRADIENT], descent.slopes[EARLIER], descent.slopes[MOVE], directions.shape
    ss, sg = linear.dot(s, s, n), linear.dot(s, g, n)
    sy = sg - linear.dot(s, earlier, n)
    if sy > 1e-12 * ss > 0:
        t = descent.tune[0]
        grow = math.pow(ss / sy, t.starts) if ss > t.line * sy else 1.0
        if now.age == 1:
            grow *= t.over
        if grow != 1:
            for k in range(n):
                linear.scale(directions[k], grow, dim)
                g[k], earlier[k], s[k] = g[k] * grow, earlier[k] * grow, s[k] / grow
            ss /= grow * grow
        for k in range(n):
            u = s[k] / (math.sqrt(ss) * math.sqrt(sy)) - (g[k] - earlier[k]) / sy
            linear.add(directions[k], u * now.stride, way, dim)
            g[k] += u * sg
    for j in range(dim):
        way[j] = 0.0
    for k in range(n):
        linear.add(way, -g[k], directions[k], dim)
        earlier[k] = g[k]


@kernel(allocates=False)
def _vertex(strides: np.ndarray, costs: np.ndarray, best: int) -> float:
    """The lowest point of the parabola through the best stride and its neighbours."""
    before, after = strides[best] - strides[best - 1], strides[best + 1] - strides[best]
    fall, rise = (costs[best - 1] - costs[best]) / before, (costs[best + 1] - costs[best]) / after
    if not (0 < fall + rise < math.inf and costs[best + 1] < max(INFEASIBLE, 1e9 * costs[best])):
        return strides[best]
    return strides[best] + 0.5 * (fall * after - rise * before) / (fall + rise)


@kernel(allocates=False)
def _step(descent: Descent, best: int) -> None:
    """Move to the bottom of the line, and choose the next probes."""
    now, points, g, t = descent.now[0], descent.points, descent.slopes[EARLIER], descent.tune[0]
    strides, costs = descent.line[STRIDE], descent.line[COST]
    gain, length, clipped, span = now.best - costs[best], math.sqrt(linear.dot(g, g, len(g))), False, 0.0
    now.failures = 0 if gain > 1e-14 * abs(now.best) else now.failures + 1
    now.stride, now.age = strides[best], now.age + 1
    if 0 < best < now.tried - 1 and t.c:
        now.stride = _vertex(strides, costs, best)
    if gain > 0:
        now.best, now.gain = costs[best], max(gain, 0.5 * now.gain)
        length *= min(math.sqrt(now.stride), 1.0)
    for j in range(points.shape[1]):
        free = points[HERE, j] + now.stride * points[WAY, j]
        points[HERE, j] = linear.clip(free, points[LOW, j], points[HIGH, j])
        clipped |= points[HERE, j] != free
        span = max(span, abs(points[WAY, j]) / (points[HIGH, j] - points[LOW, j]))
    if clipped:
        now.stride, now.pressed = 0.0, now.pressed + 1
    now.sides = 2 if now.failures or clipped or now.age < t.d or now.age % t.every == 0 else 1
    now.probe = (t.kappa if now.sides == 2 else t.fine) * length * math.pow(0.1, now.failures * 1.0)
    now.probe = max(now.probe, math.sqrt(1e-13 * abs(now.best)))
    if not 0 < length < math.inf:
        now.failures = 1000
    elif now.pressed >= t.press:  # Only along the axes can it tell which genes the bounds hold.
        _forget(descent, min(0.1 * span, 0.01))


@kernel(allocates=False)
def hear(descent: Descent, costs: np.ndarray, n: int) -> None:
    """Take in the costs of this stage's next `n` points, and go on to the next stage after the last."""
    now, line = descent.now[0], descent.line
    for i in range(n):
        descent.answers[now.told + i] = costs[i]
    now.told += n
    if wanted(descent):
        return
    now.told = 0
    if not now.reach:
        now.cost = descent.answers[now.sides * len(descent.reals)]
        _measure(descent)
        _aim(descent)
        line[STRIDE, 0], line[COST, 0], now.tried, now.reach = 0.0, now.cost, 1, 1.0
        return
    for index in range(len(STRIDES)):
        at, stride = now.tried, now.reach * STRIDES[index]
        while line[STRIDE, at - 1] > stride:
            line[STRIDE, at], line[COST, at] = line[STRIDE, at - 1], line[COST, at - 1]
            at -= 1
        line[STRIDE, at], line[COST, at], now.tried = stride, descent.answers[index], now.tried + 1
    best = linear.lowest(line[COST], now.tried)
    if now.tried < line.shape[1] and best in (0, now.tried - 1):
        now.reach *= 27.0 if best else 1 / 27
    else:
        _step(descent, best)
        now.reach = 0.0
