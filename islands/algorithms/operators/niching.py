"""NSGA-III's survival: objectives are scaled by the extreme points' plane, and each direction gets its share."""

import math

import numpy as np

from islands.algorithms import stream as random
from islands.algorithms.operators.dominance import fronts_of
from islands.algorithms.rows import copy_row
from islands.compiling.jit import kernel
from islands.evaluation.ranking import INFEASIBLE


@kernel(allocates=False)
def _off_axis(point: np.ndarray, ideal: np.ndarray, spans: np.ndarray, axis: int) -> float:
    """The achievement function whose least value marks an axis's extreme point."""
    worst = 0.0
    for k in range(len(point)):
        share = (point[k] - ideal[k]) / spans[k]
        worst = max(worst, share if k == axis else 1e6 * share * (share > 1e-3))
    return worst if point[0] < math.inf else math.inf


@kernel
def _intercepts(values: np.ndarray, fronts: np.ndarray, costs: np.ndarray, corners: np.ndarray) -> np.ndarray:
    """Where the plane through the extreme points cuts the axes or, if it is degenerate, the first front's ranges."""
    (n, m), ideal = values.shape, corners[0]
    spans, plane = np.zeros(m), np.ones((m, m + 1))
    for k in range(m):
        for i in range(n):
            ideal[k] = min(ideal[k], values[i, k]) if costs[i] < INFEASIBLE else ideal[k]
        for i in range(n):
            spans[k] = max(spans[k], values[i, k] - ideal[k]) if fronts[i] == 0 else spans[k]
        spans[k] = spans[k] if spans[k] > 0 else 1.0
    for axis in range(m):
        best = _off_axis(corners[axis + 1], ideal, spans, axis)
        for i in range(n):
            off = _off_axis(values[i], ideal, spans, axis)
            if fronts[i] == 0 and off < best:
                best = off
                copy_row(corners, axis + 1, values, i)
        for k in range(m):
            plane[axis, k] = (corners[axis + 1, k] - ideal[k]) / spans[k]
    for pivot in range(m):  # Gauss-Jordan. Extreme points make the diagonal the largest, or else are degenerate.
        for row in range(m):
            factor = plane[row, pivot] / plane[pivot, pivot] if row != pivot else 0.0
            for k in range(m + 1):
                plane[row, k] -= factor * plane[pivot, k]
    for k in range(m):
        if not 1e-6 < plane[k, k] / plane[k, m] < math.inf:
            return spans
    for k in range(m):
        spans[k] *= min(plane[k, k] / plane[k, m], 1.0)
    return spans


@kernel
def niched(
    values: np.ndarray, costs: np.ndarray, directions: np.ndarray, corners: np.ndarray, stream: np.ndarray
) -> np.ndarray:
    """Standings, the lower the better, by which as many survive as there are unit `directions`."""
    (n, m), (fronts, _) = values.shape, fronts_of(values, costs)
    standings, sizes, last, before = np.empty(n), np.zeros(n, dtype=np.int64), 0, 0
    for i in range(n):
        sizes[fronts[i]] += 1
    while before + sizes[last] < len(directions):
        before, last = before + sizes[last], last + 1
    for i in range(n):
        standings[i] = fronts[i]
        if fronts[i] == last and costs[i] >= INFEASIBLE:
            last = -1
    if last < 0:
        return standings
    spans, point = _intercepts(values, fronts, costs, corners), np.empty(m)
    niches, distances = np.zeros(n, dtype=np.int64), np.empty(n)
    counts, nearest = np.zeros(len(directions), dtype=np.int64), np.full(len(directions), -1)
    for i in range(n):
        length, longest = 0.0, -1.0
        for k in range(m):
            point[k] = (values[i, k] - corners[0, k]) / spans[k]
            length += point[k] ** 2
        for niche in range(len(directions) if fronts[i] <= last else 0):
            along = 0.0
            for k in range(m):
                along += point[k] * directions[niche, k]
            if along > longest:
                niches[i], longest = niche, along
        distances[i], niche = length - longest**2, niches[i]
        counts[niche] += fronts[i] < last
        if fronts[i] == last and (nearest[niche] < 0 or distances[i] < distances[nearest[niche]]):
            nearest[niche] = i
    # The emptiest niches fill first, in random order. An empty one takes its nearest, and any other takes anyone.
    for niche in range(len(directions)):
        if counts[niche] == 0 and nearest[niche] >= 0:
            standings[nearest[niche]], counts[niche] = last + random.uniform(stream) / (n + 2), 1
            fronts[nearest[niche]] = -1
    start = random.below(stream, n)
    for turn in range(n):
        i = (start + turn) % n
        if fronts[i] == last:
            standings[i] = last + (counts[niches[i]] + random.uniform(stream)) / (n + 2)
            counts[niches[i]] += 1
    return standings
