"""Candidates that a run has not tried, for an island that keeps asking for those that it has."""

import functools
from collections.abc import Callable, Iterator

import numpy as np

from islands.space.space import Space

MOST_LISTED = 4_000_000  # Genes in a list of all a finite space's candidates.
NEIGHBOURS, RANDOM, PAGE = 32, 900, 256  # Candidates that are tried at a time.


class Unvisited:
    """It looks near the island's own candidates, then anywhere, and in a small finite space at every candidate."""

    def __init__(self, space: Space, are_new: Callable[[np.ndarray], np.ndarray]) -> None:
        self.space, self.are_new = space, are_new
        self.is_listable = space.count * space.dim <= MOST_LISTED
        self._listed = 0

    def near(self, genes: np.ndarray, generator: np.random.Generator) -> Iterator[np.ndarray]:
        """Sets of distinct new candidates, ever further from `genes`."""
        space, count = self.space, max(NEIGHBOURS, len(genes))
        for changes in (1, 3):
            starts = genes[generator.integers(len(genes), size=count)]
            ranks = generator.random(starts.shape).argsort(axis=1)
            steps = generator.uniform(space.low, space.high, starts.shape) - starts
            lengths = abs(steps) * 10 ** generator.uniform(-2, 0, (count, 1))
            moved = starts + np.sign(steps) * np.maximum(lengths, space.discrete) * (ranks < changes)
            yield self._new(moved.clip(space.low, space.high))
        yield self._new(space.sample(NEIGHBOURS if self.is_listable else RANDOM, generator))

    def next_listed(self) -> np.ndarray:
        """The first few new ones in the list of all."""
        while self.is_listable and self._listed < len(self._all):
            if len(new := self._new(self._all[self._listed : self._listed + PAGE])):
                return new
            self._listed += PAGE
        return np.empty((0, self.space.dim))

    @functools.cached_property
    def _all(self) -> np.ndarray:
        return self.space.candidates()

    def _new(self, genes: np.ndarray) -> np.ndarray:
        distinct = {row.tobytes(): row for row in self.space.canonical(genes)}
        genes = np.array([*distinct.values()])
        return genes[self.are_new(genes)]
