"""The candidates that a surrogate ranks: a GA's children, and a swarm's moves. All are points of the unit cube."""

import numpy as np

from islands.algorithms.models.samples import Cube

SMALLEST, LARGEST = 0.02, 0.3


def children(cube: Cube, parents: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Uniform crossover of `parents`, which come best first, and then mutation of a few genes or of many."""
    shape = (count, cube.dim)
    first, second = parents[_favouring_first(len(parents), count, rng)], parents[rng.integers(len(parents), size=count)]
    points = np.where(rng.random(shape) < rng.random((count, 1)) - 0.5, second, first)
    draws = rng.random(shape) + ~cube.active(points)
    mutated = (draws < cube.dim ** -rng.random((count, 1))) | (draws == draws.min(axis=1, keepdims=True))
    spread = np.maximum(SMALLEST * (LARGEST / SMALLEST) ** rng.random((count, 1)), cube.steps)
    moved = np.where(cube.unordered, rng.random(shape), points + spread * rng.standard_normal(shape))
    return _completed(cube, np.where(mutated, moved, points), first, rng)


def moves(cube: Cube, particles: np.ndarray, elites: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Particles drawn towards the best `elites`, with the difference of two elites for a velocity."""
    start, leader = (
        particles[rng.integers(len(particles), size=count)],
        elites[_favouring_first(len(elites), count, rng)],
    )
    ahead, behind = elites[rng.integers(len(elites), size=(2, count))]
    points = (
        start + rng.uniform(0.3, 1.5, (count, 1)) * (leader - start) + 0.7 * rng.random((count, 1)) * (ahead - behind)
    )
    return cube.snap(
        np.where(cube.unordered | ~(cube.active(start) & cube.active(ahead) & cube.active(behind)), leader, points)
    )


def latin_hypercube(count: int, dim: int, rng: np.random.Generator) -> np.ndarray:
    return (rng.random((count, dim)).argsort(axis=0) + rng.random((count, dim))) / count


def _completed(cube: Cube, points: np.ndarray, parents: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A child that has left its parent's branch draws the new branch's genes afresh."""
    return cube.snap(points if cube.is_real else np.where(cube.active(parents), points, rng.random(points.shape)))


def _favouring_first(size: int, count: int, rng: np.random.Generator) -> np.ndarray:
    return (size * rng.random(count) ** 3).astype(np.int64)
