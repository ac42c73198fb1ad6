"""A run's evaluations as the models see them: in the unit cube, with lower values better."""

import functools
import math

import numpy as np

from islands.evaluation.batch import Batch
from islands.evaluation.ranking import costs_of
from islands.space.space import Space

LARGEST = 1e100  # Squares of values must stay finite.
CELL = 0.02  # Of samples in one cell of a grid this fine, the best stands for all.


class Cube:
    """A space's genes, each scaled to [0, 1]."""

    def __init__(self, space: Space) -> None:
        self.space, self.dim = space, space.dim
        self.unordered = space.unordered
        self.steps = np.where(space.discrete, 1 / space.width, 0.0)
        """From one whole number or choice to the next."""
        self.forks = np.isin(np.arange(space.dim), space.genome.parents)
        """The genes that choose a branch."""
        self.is_real = all(variable.levels in (1, math.inf) for variable in space.variables)

    def points(self, genes: np.ndarray) -> np.ndarray:
        return (self.space.canonical(genes) - self.space.low) / self.space.width

    def genes(self, points: np.ndarray) -> np.ndarray:
        space = self.space
        return np.where(points < 1, np.maximum(space.low + points * space.width, space.low), space.high)

    def snap(self, points: np.ndarray) -> np.ndarray:
        """The nearest points that stand for candidates."""
        points = np.minimum(np.maximum(points, 0.0), 1.0)
        return points if self.is_real else self.points(self.genes(points))

    def active(self, points: np.ndarray) -> np.ndarray:
        """Which genes matter, given the branches that each point has chosen."""
        return self.space.active(self.genes(points)) if self.space.is_conditional else np.ones(points.shape, bool)


class Samples:
    """A row an evaluation, oldest first. What a failed call did not give is NaN."""

    def __init__(self, cube: Cube, batch: Batch, sign: float) -> None:
        self.cube, self.points = cube, cube.points(batch.genes)
        self.costs = costs_of(batch.values, batch.violations, sign)
        self.order = self.costs.argsort(kind="stable")
        self.values = _finite(sign * batch.values)
        margins = _finite(batch.margins.reshape(len(batch), -1)) if batch.margins.size else np.empty((len(batch), 0))
        self.sides = np.flatnonzero((margins > 0).any(axis=0) | _near_zero(margins))
        """The limits that may bind: twice a constraint's number, and one more for its upper limit."""
        self.margins = margins[:, self.sides]
        """At most 0 where a limit holds."""
        self.outputs = np.column_stack([self.values, self.margins])
        self.feasible = batch.violations == 0
        self.failed = np.isnan(self.margins).any(axis=1) | (self.costs == np.inf)

    def __len__(self) -> int:
        return len(self.points)

    @property
    def best(self) -> int:
        return int(self.order[0])

    @functools.cached_property
    def distinct(self) -> np.ndarray:
        """The rows, best first, with only the best in each cell of the grid."""
        cells = (self.points[self.order] / CELL).astype(np.int64) @ _cell_weights(self.cube.dim)
        return self.order[np.sort(np.unique(cells, return_index=True)[1])]

    def rows_since(self, first: int) -> dict[bytes, int]:
        """The rows from `first` on, by their points' bytes."""
        return {point.tobytes(): row for row, point in enumerate(self.points[first:], first)}


def squared_distances(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    squares = a @ (-2 * b.T)
    squares += np.einsum("ij,ij->i", a, a)[:, None]
    squares += np.einsum("ij,ij->i", b, b)
    return np.maximum(squares, 0.0, out=squares)


def _finite(values: np.ndarray) -> np.ndarray:
    return np.where(np.isfinite(values), np.minimum(np.maximum(values, -LARGEST), LARGEST), np.nan)


def _near_zero(margins: np.ndarray) -> np.ndarray:
    """Which columns have come closer to 0 than their own range."""
    return 2 * np.fmax.reduce(margins, axis=0, initial=-np.inf) > np.fmin.reduce(margins, axis=0, initial=0.0)


@functools.cache
def _cell_weights(dim: int) -> np.ndarray:
    return np.random.default_rng(0).integers(2**62, size=dim)
