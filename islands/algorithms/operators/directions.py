"""Directions spread evenly over the simplex, for the recipes that divide a front among them."""

import functools
import itertools
import math

import numpy as np


def lattice(objectives: int, divisions: int) -> np.ndarray:
    """Das and Dennis's: every way to share `divisions` parts among the objectives."""
    places = divisions + objectives - 1
    cuts = np.array([*itertools.combinations(range(places), objectives - 1)])
    return (np.diff(cuts, axis=1, prepend=-1, append=places) - 1) / divisions


@functools.lru_cache(maxsize=8)
def directions(count: int, objectives: int) -> np.ndarray:
    """The coarsest lattice that has enough, cut down to `count` by taking the farthest each time.

    A lattice with no point inside the simplex gets an inner copy at half the size, as Deb and Jain give it.
    """
    divisions = next(d for d in itertools.count(1) if math.comb(d + objectives - 1, d) >= count)
    points = lattice(objectives, divisions)
    if len(points) == count:
        return points
    if divisions < objectives:
        points = np.vstack([points, (points + 1 / objectives) / 2])
    gaps, chosen = 2 + points.max(axis=1), []
    for _ in range(count):
        chosen.append(pick := int(gaps.argmax()))
        gaps = np.minimum(gaps, ((points - points[pick]) ** 2).sum(axis=1))
    return points[sorted(chosen)]
