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
STRIDES = (1.0, 0.4, 2.2, 0.1, 6.0)


class Descent(NamedTuple):
    directions: np.ndarray  # A row a real gene.
    reals: np.ndarray
    points: np.ndarray  # The rows named below. They may lie out of bounds, where the cost counts as flat.
    slopes: np.ndarray  # Likewise, with a column a direction.
    answers: np.ndarray  # The costs of the probes, or of the line search.
    now: np.ndarray
    tune: np.ndarray


HERE, WAY = range(2)
GRADIENT, EARLIER, CHANGE = range(3)


def blank(habitat: Habitat) -> Descent:
    reals = np.flatnonzero(~habitat.discrete & (habitat.dim <= MOST_VARIABLES))
    n = len(reals)
    now = numbers(cost=0.0, probe=0.0, stride=0.0, gain=0.0, told=0, searching=False, failures=0, fresh=True)
    answers = np.zeros(2 * n + len(STRIDES))
    return Descent(
        np.zeros((n, habitat.dim)), reals, np.zeros((2, habitat.dim)), np.zeros((3, n)), answers, now, tuned()
    )


@kernel(allocates=False)
def begin(descent: Descent, point: np.ndarray, cost: float, width: np.ndarray, probe: float) -> None:
    """Start at `point`, with probes along the axes that are `probe` of their ranges long."""
    now = descent.now[0]
    linear.copy(point, descent.points[HERE])
    for k in range(len(descent.reals)):
        for j in range(len(point)):
            descent.directions[k, j] = width[j] if j == descent.reals[k] else 0.0
    now.cost, now.probe, now.stride, now.gain = cost, probe, 0.0, 0.0
    now.told, now.searching, now.failures, now.fresh = 0, False, 0, True


@kernel(allocates=False)
def wanted(descent: Descent) -> int:
    """How many more points this stage needs."""
    return (len(STRIDES) if descent.now[0].searching else 2 * len(descent.reals)) - descent.now[0].told


@kernel(allocates=False)
def place(descent: Descent, index: int, point: np.ndarray) -> None:
    """Write this stage's point number `index`."""
    now = descent.now[0]
    linear.copy(descent.points[HERE], point)
    if now.searching:
        linear.add(point, STRIDES[index], descent.points[WAY], len(point))
    else:
        linear.add(point, -now.probe if index % 2 else now.probe, descent.directions[index // 2], len(point))


@kernel(allocates=False)
def _aim(descent: Descent) -> None:
    """Turn the probes' costs into a gradient, update the directions, and point the way."""
    now, directions, way, t = descent.now[0], descent.directions, descent.points[WAY], descent.tune[0]
    g, earlier, u = descent.slopes[GRADIENT], descent.slopes[EARLIER], descent.slopes[CHANGE]
    (n, dim), h = directions.shape, now.probe
    for k in range(n):
        ahead, behind = descent.answers[2 * k] - now.cost, descent.answers[2 * k + 1] - now.cost
        stretch = 0.0 if now.fresh else 0.5
        g[k] = 0.0
        if abs(ahead) + abs(behind) < (INFEASIBLE / 2 if now.cost < INFEASIBLE else math.inf):
            g[k] = (ahead - behind) / (2 * h)
            bend = abs(ahead + behind)
            if now.fresh:
                bend = max(bend, 0.02 * abs(ahead - behind))
                stretch = h / math.sqrt(bend) if bend else 0.0
            elif bend > 1e-14 * abs(now.cost):
                stretch = linear.clip(h / math.sqrt(bend), 1 / t.lim, t.lim)
            else:
                stretch = 1.0
        # The same move and the same earlier gradient, in terms of the stretched direction.
        linear.scale(directions[k], stretch, dim)
        g[k] *= stretch
        u[k] = -now.stride * earlier[k] / stretch if now.stride else 0.0
        earlier[k] *= stretch

    ss, sy = linear.dot(u, u, n), linear.dot(u, g, n) - linear.dot(u, earlier, n)
    if now.stride and sy > 1e-4 * ss:
        sg = linear.dot(u, g, n)
        linear.scale(way, now.stride, dim)
        for k in range(n):
            change = u[k] / (math.sqrt(ss) * math.sqrt(sy)) - (g[k] - earlier[k]) / sy
            linear.add(directions[k], change, way, dim)
            g[k] += change * sg
    for j in range(dim):
        way[j] = 0.0
    for k in range(n):
        linear.add(way, -g[k], directions[k], dim)
        earlier[k] = g[k]
    now.fresh = False


@kernel(allocates=False)
def hear(descent: Descent, costs: np.ndarray, n: int) -> None:
    """Take in the costs of this stage's next `n` points, and go on to the next stage after the last."""
    now, t = descent.now[0], descent.tune[0]
    for i in range(n):
        descent.answers[now.told + i] = costs[i]
    now.told += n
    if wanted(descent):
        return
    if now.searching:
        best, g = linear.lowest(descent.answers, len(STRIDES)), descent.slopes[EARLIER]
        length, gain = math.sqrt(linear.dot(g, g, len(g))), now.cost - descent.answers[best]
        if gain > 0:
            now.stride, now.cost = STRIDES[best], descent.answers[best]
            linear.add(descent.points[HERE], now.stride, descent.points[WAY], descent.points.shape[1])
            now.probe, now.gain = t.kappa * length * min(now.stride, 1.0), max(gain, 0.5 * now.gain)
            now.failures = 0 if gain > 1e-14 * abs(now.cost) else now.failures + 1
        else:
            now.stride, now.failures = 0.0, now.failures + 1
            now.probe = t.kappa * length * math.pow(0.1, now.failures * 1.0)
        now.probe = max(now.probe, math.sqrt(1e-13 * abs(now.cost)))
        if not 0 < length < math.inf:
            now.failures = 1000
    else:
        _aim(descent)
    now.searching, now.told = not now.searching, 0
