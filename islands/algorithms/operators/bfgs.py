"""A quasi-Newton descent that asks in batches: a probe along each direction, then a line search.

The directions are a factor of the BFGS inverse Hessian, updated in product form. Along them the problem looks like a
sphere, so differences stay accurate however badly it is conditioned, and nothing depends on units.

Bounds are an active set. A gene that reaches one is taken out of every direction but one, which becomes its own axis,
points inwards, and is held: it is probed, and not moved along, until its slope outweighs the others'.
"""

import math
from typing import NamedTuple

import numpy as np

from islands.algorithms.operators import linear
from islands.algorithms.recipe import Habitat
from islands.algorithms.rows import clip
from islands.algorithms.state import numbers
from islands.compiling.jit import kernel
from islands.evaluation.ranking import INFEASIBLE

MOST_VARIABLES = 1000  # The directions take 8 MB here.
STRIDES = (1 / 3, 1.0, 3.0)  # One round of the line search. The next goes on from either end.
MOST_ROUNDS = 4
MOST_FAILURES = 3  # Line searches in a row that gain nothing.
PROMISE = 10.0  # A slope along an axis understates what a gene can gain together with the others, so it is multiplied.


class Descent(NamedTuple):
    directions: np.ndarray  # A row a real gene.
    reals: np.ndarray
    points: np.ndarray  # This, `slopes` and `line` have the rows named below.
    slopes: np.ndarray  # A column a direction.
    line: np.ndarray  # A column a stride that has been tried, shortest first.
    answers: np.ndarray  # The costs of this stage's points.
    held: np.ndarray  # For each direction, whether it is the axis of a gene at a bound.
    scalars: np.ndarray  # `reach` scales the strides, and is 0 while probing. `sides` is the probes a direction.


HERE, WAY, LOW, HIGH, UNIT, SPARE = range(6)  # UNIT is how long each axis is when its curvature is 1.
GRADIENT, EARLIER, MOVE = range(3)
STRIDE, COST = range(2)


def blank(habitat: Habitat) -> Descent:
    reals = np.flatnonzero(~habitat.discrete & (habitat.dim <= MOST_VARIABLES))
    n, points = len(reals), np.array([habitat.high if row == HIGH else habitat.low for row in range(6)])
    scalars = numbers(
        first=0.0, best=0.0, gain=0.0, probe=0.0, reach=0.0, stride=0.0, sides=2, told=0, tried=0, failures=0, age=0
    )
    line, answers = np.zeros((2, 1 + MOST_ROUNDS * len(STRIDES))), np.zeros(2 * n + len(STRIDES))
    return Descent(
        np.zeros((n, habitat.dim)), reals, points, np.zeros((3, n)), line, answers, np.zeros(n, np.int64), scalars
    )


@kernel(allocates=False)
def begin(descent: Descent, point: np.ndarray, cost: float, probe: float) -> None:
    """Start along the axes, with probes that are `probe` of the genes' ranges long."""
    scalars, points = descent.scalars[0], descent.points
    linear.copy(point, points[HERE])
    for k, gene in enumerate(descent.reals):
        descent.held[k] = False
        for j in range(len(point)):
            descent.directions[k, j] = points[HIGH, j] - points[LOW, j] if j == gene else 0.0
    scalars.best, scalars.gain, scalars.told, scalars.reach, scalars.failures = cost, 0.0, 0, 0.0, 0
    scalars.probe, scalars.stride, scalars.sides, scalars.age, scalars.first = probe, 0.0, 2, 0, cost


@kernel(allocates=False)
def is_over(descent: Descent, record: float) -> bool:
    """Whether it has converged, or gains too little to catch up with the best known cost."""
    scalars = descent.scalars[0]
    return scalars.failures >= MOST_FAILURES or 0 < 30 * scalars.gain < scalars.best - record


@kernel(allocates=False)
def has_converged(descent: Descent, cost: float) -> bool:
    """Whether it has come to rest at this cost: not in a worse basin, nor where even its shortest step climbs."""
    scalars = descent.scalars[0]
    tolerance = 1e-6 * (scalars.first - cost) + 1e-9 * abs(cost)
    return scalars.failures >= MOST_FAILURES and max(descent.line[COST, 0], descent.line[COST, 1]) <= cost + tolerance


@kernel(allocates=False)
def wanted(descent: Descent) -> int:
    """How many more points this stage needs."""
    scalars = descent.scalars[0]
    return (len(STRIDES) if scalars.reach else scalars.sides * len(descent.reals) + 1) - scalars.told


@kernel(allocates=False)
def place(descent: Descent, ahead: int, point: np.ndarray) -> None:
    """Write one of those points, which may lie out of bounds. After the probes comes the point between them."""
    scalars, n = descent.scalars[0], len(descent.reals)
    index = scalars.told + ahead
    linear.copy(descent.points[HERE], point)
    if scalars.reach:
        linear.add(point, scalars.reach * STRIDES[index], descent.points[WAY], len(point))
    elif index < scalars.sides * n:
        linear.add(point, scalars.probe if index < n else -scalars.probe, descent.directions[index % n], len(point))


@kernel(allocates=False)
def _stretch(descent: Descent, k: int, factor: float) -> None:
    """Lengthen a direction, and restate in its terms all that is measured along it."""
    linear.scale(descent.directions[k], factor, descent.points.shape[1])
    descent.slopes[GRADIENT, k] *= factor
    descent.slopes[EARLIER, k] *= factor
    descent.slopes[MOVE, k] /= factor or 1.0


@kernel(allocates=False)
def _measure(descent: Descent, cost: float) -> None:
    """Turn the probes' costs into a gradient. Two sides also show the curvature, which is brought towards 1."""
    scalars, n, g = descent.scalars[0], len(descent.reals), descent.slopes[GRADIENT]
    h = scalars.probe
    for k in range(n):
        descent.slopes[MOVE, k] = -scalars.stride * descent.slopes[EARLIER, k] if scalars.stride else 0.0
        ahead = descent.answers[k] - cost
        behind = descent.answers[n + k] - cost if scalars.sides == 2 and not descent.held[k] else h * h - ahead
        bend, factor, g[k] = abs(ahead + behind), 1.0, (ahead - behind) / (2 * h)
        if not abs(ahead) + abs(behind) < (INFEASIBLE / 2 if cost < INFEASIBLE else math.inf):
            factor, g[k] = 0.5 if scalars.age else 0.0, 0.0  # A probe failed, or broke a constraint.
        elif not scalars.age:
            bend = max(bend, 0.02 * abs(ahead - behind))
            factor = h / math.sqrt(bend) if bend else 0.0
        elif scalars.sides == 2 and bend > 1e-14 * abs(cost):
            factor = clip(h / math.sqrt(bend), 1 / 1.5, 1.5)
        _stretch(descent, k, factor)
        if not scalars.age:
            descent.points[UNIT, descent.reals[k]] = descent.directions[k, descent.reals[k]]


@kernel(allocates=False)
def _learn(descent: Descent) -> None:
    """Update the free directions from how the last move, s, changed the gradient, by y."""
    directions, way, (n, dim) = descent.directions, descent.points[WAY], descent.directions.shape
    g, earlier, s = descent.slopes[GRADIENT], descent.slopes[EARLIER], descent.slopes[MOVE]
    ss, sg = linear.dot(s, s, n), linear.dot(s, g, n)
    sy = sg - linear.dot(s, earlier, n)
    if sy > 1e-12 * ss > 0:
        factor = math.sqrt(max(ss / sy, 1.0))  # BFGS soon shortens directions that are too long, but not the reverse.
        for k in range(n):
            if descent.held[k]:
                continue
            _stretch(descent, k, factor)
            u = s[k] * factor / (math.sqrt(ss) * math.sqrt(sy)) - (g[k] - earlier[k]) / sy
            linear.add(directions[k], u * descent.scalars[0].stride, way, dim)
            g[k] += u * sg


@kernel(allocates=False)
def _combine(directions: np.ndarray, weights: np.ndarray, factor: float, total: np.ndarray) -> None:
    for j in range(len(total)):
        total[j] = 0.0
    for k in range(len(weights)):
        if weights[k]:
            linear.add(total, factor * weights[k], directions[k], len(total))


@kernel(allocates=False)
def _hold(descent: Descent, gene: int) -> None:
    """Reflect the free directions so that only one moves the gene, which loses nothing, and make that its axis."""
    directions, g, points, (n, dim) = (
        descent.directions,
        descent.slopes[GRADIENT],
        descent.points,
        descent.directions.shape,
    )
    w, last, mix = descent.slopes[MOVE], 0, points[SPARE]
    for k in range(n):
        w[k] = 0.0 if descent.held[k] else directions[k, gene]
        if abs(w[k]) > abs(w[last]):
            last = k
    length = math.sqrt(linear.dot(w, w, n))
    if not length > 0:
        return
    w[last] += math.copysign(length, w[last])
    half, slope = 0.5 * linear.dot(w, w, n), linear.dot(w, g, n)
    _combine(directions, w, 1 / half, mix)
    for k in range(n):
        if w[k]:
            linear.add(directions[k], -w[k], mix, dim)
            g[k], directions[k, gene] = g[k] - w[k] * slope / half, 0.0
    for j in range(dim):
        directions[last, j] = 0.0
    inwards = 1.0 if points[HERE, gene] == points[LOW, gene] else -1.0
    directions[last, gene], descent.held[last], g[last] = inwards * points[UNIT, gene], True, 0.0


@kernel(allocates=False)
def _aim(descent: Descent) -> None:
    """Point the way. Held genes are freed if they promise more than the free ones, unless the way then leads out."""
    g, held, points, lead = descent.slopes[GRADIENT], descent.held, descent.points, 0.0
    for k in range(len(g)):
        lead += (PROMISE * min(g[k], 0.0)) ** 2 if held[k] else -(g[k] ** 2)
    for k in range(len(g)):
        held[k] = held[k] and not (lead > 0 > g[k])
        g[k] = 0.0 if held[k] else g[k]
    for _ in range(len(g) + 1):
        _combine(descent.directions, g, -1.0, points[WAY])
        is_open = True
        for j in range(points.shape[1]):
            if points[WAY, j] and points[HERE, j] == points[HIGH if points[WAY, j] > 0 else LOW, j]:
                _hold(descent, j)
                is_open = False
        if is_open:
            break
    linear.copy(g, descent.slopes[EARLIER])


@kernel(allocates=False)
def _vertex(strides: np.ndarray, costs: np.ndarray, best: int) -> float:
    """The lowest point of the parabola through the best stride and its neighbours."""
    before, after = strides[best] - strides[best - 1], strides[best + 1] - strides[best]
    fall, rise = (costs[best - 1] - costs[best]) / before, (costs[best + 1] - costs[best]) / after
    if not 0 < fall + rise < math.inf or costs[best] < INFEASIBLE <= costs[best + 1]:
        return strides[best]
    return strides[best] + 0.5 * (fall * after - rise * before) / (fall + rise)


@kernel(allocates=False)
def _is_inside(points: np.ndarray, stride: float) -> bool:
    for j in range(points.shape[1]):
        if not points[LOW, j] <= points[HERE, j] + stride * points[WAY, j] <= points[HIGH, j]:
            return False
    return True


@kernel(allocates=False)
def _step(descent: Descent, best: int) -> None:
    """Move to the bottom of the line, and choose the next probes: on both sides after trouble."""
    scalars, points, g = descent.scalars[0], descent.points, descent.slopes[EARLIER]
    strides, costs = descent.line[STRIDE], descent.line[COST]
    gain, length = scalars.best - costs[best], math.sqrt(linear.dot(g, g, len(g)))
    scalars.failures = 0 if gain > 1e-14 * abs(scalars.best) else scalars.failures + 1
    is_smooth = 0 < best < scalars.tried - 1 and _is_inside(points, strides[best + 1])  # A bound bends the line.
    scalars.stride = _vertex(strides, costs, best) if is_smooth else strides[best]
    scalars.age, scalars.reach = scalars.age + 1, 0.0
    if gain > 0:
        scalars.best, scalars.gain = costs[best], max(gain, 0.5 * scalars.gain)
        length *= min(math.sqrt(scalars.stride), 1.0)
    linear.add(points[HERE], scalars.stride, points[WAY], points.shape[1])
    for j in range(points.shape[1]):
        if not points[LOW, j] <= points[HERE, j] <= points[HIGH, j]:
            points[HERE, j], scalars.stride = clip(points[HERE, j], points[LOW, j], points[HIGH, j]), 0.0
            _hold(descent, j)
    scalars.sides = 2 if scalars.failures else 1
    rounding = math.sqrt(1e-13 * abs(scalars.best))
    scalars.probe = max(
        rounding, length * (1e-3 if scalars.sides == 2 else 1e-4) * math.pow(0.1, float(scalars.failures))
    )
    if not 0 < length < math.inf:
        scalars.failures = MOST_FAILURES


@kernel(allocates=False)
def _search(descent: Descent) -> None:
    """Enter a round of the line search. Ask for another unless the lowest cost lies between two others."""
    scalars, line = descent.scalars[0], descent.line
    for index in range(len(STRIDES)):
        at, stride = scalars.tried, scalars.reach * STRIDES[index]
        while line[STRIDE, at - 1] > stride:
            line[STRIDE, at], line[COST, at] = line[STRIDE, at - 1], line[COST, at - 1]
            at -= 1
        line[STRIDE, at], line[COST, at], scalars.tried = stride, descent.answers[index], scalars.tried + 1
    best = linear.lowest(line[COST], scalars.tried)
    if 0 < best < scalars.tried - 1 or scalars.tried == line.shape[1]:
        _step(descent, best)
    else:
        scalars.reach *= 27.0 if best else 1 / 27


@kernel(allocates=False)
def hear(descent: Descent, costs: np.ndarray) -> None:
    """Take in the costs of this stage's next points, and go on to the next stage after the last."""
    scalars = descent.scalars[0]
    linear.copy(costs, descent.answers[scalars.told :])
    scalars.told += len(costs)
    if wanted(descent):
        return
    scalars.told = 0
    if scalars.reach:
        _search(descent)
    else:
        cost = descent.line[COST, 0] = descent.answers[scalars.sides * len(descent.reals)]
        _measure(descent, cost)
        _learn(descent)
        _aim(descent)
        scalars.tried, scalars.reach = 1, 1.0
