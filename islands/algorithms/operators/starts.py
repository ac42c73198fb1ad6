"""Where a population starts. Each operator gives `n` points in the unit cube."""

from collections.abc import Callable

import numpy as np

from islands.algorithms import stream as random
from islands.algorithms.recipe import Habitat
from islands.algorithms.rows import aligned, aligned_empty
from islands.compiling.jit import kernel

SOBOL_DIMENSIONS = 21_201  # SciPy has direction numbers for this many.
SAMPLES_A_CELL, ROUNDS = 30, 20
MOST_WORK = 2e9  # Squared differences in a Voronoi start: a fraction of a second.


def uniform(n: int, dim: int, generator: np.random.Generator) -> np.ndarray:
    return generator.random(out=aligned_empty((n, dim)))


def latin_hypercube(n: int, dim: int, generator: np.random.Generator) -> np.ndarray:
    strata = generator.permuted(np.tile(np.arange(n)[:, None], dim), axis=0)
    return (strata + generator.random((n, dim))) / n


def sobol(n: int, dim: int, generator: np.random.Generator) -> np.ndarray:
    from scipy.stats import qmc

    return qmc.Sobol(dim, rng=generator).random_base2((n - 1).bit_length())[:n]


def voronoi(n: int, dim: int, generator: np.random.Generator) -> np.ndarray:
    """Lloyd's rounds on random samples lead towards a centroidal Voronoi tessellation. Large ones get fewer."""
    columns, samples = generator.random((dim, n)), min(SAMPLES_A_CELL * ROUNDS * n, int(MOST_WORK / (n * dim)))
    for left in range(samples, 0, -SAMPLES_A_CELL * n):
        relax(columns, min(left, SAMPLES_A_CELL * n), random.start(int(generator.integers(2**63))))
    return columns.T


@kernel
def relax(columns: np.ndarray, samples: int, stream: np.ndarray) -> None:
    """Move each point, a column, to the mean of itself and the random samples that are nearest to it."""
    dim, n = columns.shape
    pulls, counts, sample, distances = np.zeros((n, dim)), np.zeros(n), np.zeros(dim), np.zeros(n)
    for _ in range(samples):
        for j in range(dim):
            gene = sample[j] = random.uniform(stream)
            for i in range(n):
                distances[i] = (distances[i] if j else 0.0) + (columns[j, i] - gene) ** 2
        nearest = 0
        for i in range(n):
            nearest = i if distances[i] < distances[nearest] else nearest
        counts[nearest] += 1
        for j in range(dim):
            pulls[nearest, j] += sample[j] - columns[j, nearest]
    for j in range(dim):
        for i in range(n):
            columns[j, i] += pulls[i, j] / (counts[i] + 1)


STARTS: dict[str, Callable[[int, int, np.random.Generator], np.ndarray]] = {
    "uniform": uniform,
    "latin_hypercube": latin_hypercube,
    "sobol": sobol,
    "voronoi": voronoi,
}


def spread(name: str, habitat: Habitat, purpose: str = "positions") -> np.ndarray:
    """A point a member, within the bounds. Each `purpose` gets its own."""
    points = STARTS[name](habitat.size, habitat.dim, np.random.default_rng(random.derive(habitat.seed, purpose)))
    points *= habitat.high - habitat.low  # In place: for a large island, fresh memory costs more than the sums.
    points += habitat.low
    np.minimum(points, habitat.high, out=points)
    return points if name == "uniform" else aligned(points)
