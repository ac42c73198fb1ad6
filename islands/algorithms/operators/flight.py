"""A swarm's step in each of its forms, and the options that choose among them.

Every form is v = w v + pull, then x = x + v. They differ in w, and in what pulls.
"""

import functools
import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from islands.algorithms import stream as random
from islands.algorithms.operators.boundaries import BOUNDARIES
from islands.algorithms.operators.neighbourhoods import Neighbours, elect
from islands.algorithms.operators.starts import spread
from islands.algorithms.recipe import Habitat
from islands.algorithms.rows import aligned, clip, copy_row
from islands.compiling.jit import kernel
from islands.errors import InputError, check_name, check_number

PULLS = {"constriction": 2.05, "inertia": 1.49618, "original": 2.0, "fully_informed": 2.05}
"""Each form's usual c1 and c2."""
USUAL_INERTIA = (0.9, 0.4)
USUAL_GENERATIONS = 1000  # Over which inertia falls where the budget is not known.
BLOCK = 512  # Genes that move in one loop. Short rows fill no vectors, and these stay in the nearest cache.


class Weights(NamedTuple):
    """The inertia goes from `first` to `last` in `generations`. `limit` is a share of each gene's range."""

    first: float
    last: float
    generations: float
    cognitive: float
    social: float
    limit: float


class Flight(NamedTuple):
    velocities: np.ndarray
    guides: np.ndarray  # Room for a block of particles: their leaders' bests or, fully informed, their pulls.
    low: np.ndarray  # The bounds of a block's genes, or just one pair if all are alike, which spares the memory bus.
    high: np.ndarray
    neighbours: Neighbours
    weights: Weights


@kernel(allocates=False)
def _inform(x: np.ndarray, bests: np.ndarray, sources: np.ndarray, pull: np.ndarray, stream: np.ndarray) -> None:
    """The mean of r (pbest - x) over the neighbours."""
    for k, source in enumerate(sources):
        best, key = bests[source], random.word(stream)
        for j in range(len(x)):
            r = random.uniform_at(key, j) * (1 / len(sources))
            pull[j] = (pull[j] if k else 0.0) + r * (best[j] - x[j])


@functools.cache
def _flier(bound: Any, informed: bool, limited: bool) -> Any:
    follows = not informed  # Numba leaves out the branches that these constants rule out.

    def fly(
        places: np.ndarray, bests: np.ndarray, costs: np.ndarray, flight: Flight, generation: int, stream: np.ndarray
    ) -> None:
        (n, dim), neighbours, guides = places.shape, flight.neighbours, flight.guides
        first_w, last_w, generations, c1, c2, limit = flight.weights
        w = first_w + (last_w - first_w) * min(generation / generations, 1.0)
        in_place = follows and len(guides) == 1  # A long row reads its leader's best where it lies.
        x, v, p, g = places.flat, flight.velocities.flat, bests.flat, (bests if in_place else guides).flat
        same_bounds, own, social = (flight.low[0], flight.high[0]), c1 / random.HALF, c2 / random.HALF
        draws = random.room()
        if follows:
            elect(costs, neighbours)
        for first in range(0, n, len(guides)):
            rows = min(len(guides), n - first)
            for row in range(0 if in_place else rows):
                i = first + row
                if informed:
                    heard = neighbours.sources[neighbours.starts[i] : neighbours.starts[i + 1]]
                    _inform(places[i], bests, heard, guides[row], stream)
                else:
                    copy_row(guides, row, bests, neighbours.leaders[np.uint64(i)])
            guide = np.int64(neighbours.leaders[first]) * dim if in_place else 0
            for start in range(0, rows * dim, random.ROOM):
                length, spare = min(random.ROOM, rows * dim - start), random.word(stream)
                if follows:
                    random.fill(stream, draws, length)
                for step in range(length):
                    k = np.uint64(start + step)
                    at = first * dim + start + step
                    low, high = (flight.low[k], flight.high[k]) if len(flight.low) > 1 else same_bounds
                    if informed:
                        speed = w * v[at] + (c1 + c2) * g[start + step]
                    else:
                        r1, r2 = random.pair(draws[step])
                        speed = w * v[at] + own * r1 * (p[at] - x[at]) + social * r2 * (g[guide + start + step] - x[at])
                    if limited:
                        speed = clip(speed, limit * (low - high), limit * (high - low))
                    x[at], v[at] = bound(x[at] + speed, speed, low, high, random.uniform_at(spare, step))

    return kernel(allocates=False)(fly)


@dataclass(frozen=True, kw_only=True)
class Flying:
    form: str | None = None
    """One of constriction, inertia, original and fully_informed. Left out: inertia if that is given, or the first."""
    inertia: Any = None
    """A weight, or (first, last) for one that changes evenly over the budget."""
    cognitive: float | None = None
    """c1, the pull of a particle's own best. Left out, it is the form's usual one."""
    social: float | None = None
    """c2, the pull of its neighbours' best."""
    velocity_limit: float | None = None
    """The longest step, as a share of each variable's range."""
    boundary: str = "absorb"

    def check_flight(self) -> None:
        check_name("form", self._form, PULLS)
        check_name("boundary", self.boundary, BOUNDARIES)
        if self.inertia is not None and self._form != "inertia":
            raise InputError(f"the form {self.form!r} sets its own inertia: leave out one of the two")
        if isinstance(self.inertia, list | tuple):
            if len(self.inertia) != 2:
                raise InputError(f"inertia must be a number or (first, last), not {self.inertia!r}")
            object.__setattr__(self, "inertia", tuple(self.inertia))
        if self.velocity_limit is not None and check_number("velocity_limit", self.velocity_limit, 0) == 0:
            raise InputError("velocity_limit must be more than 0, or None for no limit")
        self.weights(1)

    def weights(self, generations: float) -> Weights:
        usual, limit = PULLS[self._form], float(self.velocity_limit or math.inf)
        given = {"cognitive": self.cognitive, "social": self.social}
        c1, c2 = (usual if c is None else check_number(name, c, 0, 100) for name, c in given.items())
        if self._form == "original":
            return Weights(1.0, 1.0, float(generations), c1, c2, limit)
        if self._form == "inertia":
            inertia = USUAL_INERTIA if self.inertia is None else self.inertia
            first, last = (check_number("inertia", w, 0, 1) for w in _both(inertia))
            return Weights(first, last, float(generations), c1, c2, limit)
        if (phi := c1 + c2) <= 4:
            raise InputError(f"constriction needs cognitive + social above 4, not {phi:g}: for less, give an inertia")
        chi = 2 / (phi - 2 + math.sqrt(phi * phi - 4 * phi))  # Clerc and Kennedy's, 0.7298 for the usual pulls.
        return Weights(chi, chi, float(generations), chi * c1, chi * c2, limit)

    @property
    def fully_informed(self) -> bool:
        return self.form == "fully_informed"

    def flier(self) -> Any:
        """The kernel that moves `places` one step."""
        return _flier(BOUNDARIES[self.boundary], self.fully_informed, self.velocity_limit is not None)

    def flight(self, habitat: Habitat, places: np.ndarray, neighbours: Neighbours) -> Flight:
        """A particle's first velocity would take it half way to a random point."""
        rows = min(BLOCK // habitat.dim // 8 * 8 or 1, len(places))
        alike = np.ptp(habitat.low) == np.ptp(habitat.high) == 0
        low, high = (aligned(bound[:1] if alike else np.tile(bound, rows)) for bound in (habitat.low, habitat.high))
        velocities = spread("uniform", habitat, "velocities")
        velocities -= places
        velocities /= 2
        weights = self.weights(habitat.budget / habitat.size if habitat.budget else USUAL_GENERATIONS)
        return Flight(velocities, aligned(np.zeros((rows, habitat.dim))), low, high, neighbours, weights)

    @property
    def _form(self) -> str:
        return self.form if self.form is not None else "constriction" if self.inertia is None else "inertia"


def _both(value: Any) -> tuple[Any, ...]:
    return value if isinstance(value, tuple) else (value, value)
