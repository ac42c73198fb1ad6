"""Keeping optima distinct in a space with bits, categories or orders, each of which has its own distance."""

import numpy as np

from islands.algorithms.operators import mixed
from islands.algorithms.operators.elites import BRED, UNFINISHED, Elites
from islands.archipelago import mail
from islands.space.space import Space
from islands.space.variables import WHOLE


def add_by_kind(space: Space, elites: Elites, finders: np.ndarray, rows: np.ndarray) -> None:
    """Each find in this mail takes the place of those close to it, or else of the worst, if it is better."""
    radius = elites.radius if (space.kinds <= WHOLE).any() else mixed.ALIKE**0.5
    for row in rows[(rows[:, mail.KIND] == mail.FOUND) & (rows[:, mail.ORIGIN] != UNFINISHED)]:
        point = space.canonical(row[None, mail.HEADER : mail.HEADER + space.dim])
        gaps = mixed.distances(space.genome, point, space.canonical(elites.positions))[0]
        close = np.flatnonzero((gaps < radius) & (elites.costs < np.inf))
        rivals = close if len(close) else elites.costs.argmax(axis=0, keepdims=True)
        if row[mail.COST] < elites.costs[rivals].min():
            slot, elites.costs[rivals] = rivals[0], np.inf
            finders[slot] = row[mail.SOURCE], finders[slot, 1] if len(close) else row[mail.ORIGIN] == BRED
            elites.positions[slot], elites.costs[slot] = point[0], row[mail.COST]
