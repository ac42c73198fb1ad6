"""What the models propose next: a first design, and then steps of the trust region or the surrogate's favourites."""

import math
from types import SimpleNamespace

import numpy as np

from islands.algorithms.models import candidates
from islands.algorithms.models.samples import Cube, Samples, squared_distances
from islands.algorithms.models.surrogate import Surrogate
from islands.algorithms.models.trust_region import TrustRegion, fresh_region
from islands.algorithms.recipe import Habitat
from islands.evaluation.ranking import INFEASIBLE

LOCAL, GLOBAL = 0, 1
DESIGN, SPREAD, OPENING = 1.0, 0.6, 3.0
LEAST_LOCAL, MOST_LOCAL, MEMORY = 0.25, 0.9, 2.0
POOL, CROWD = 60, 2.0


class ModelSearch:
    """The islands of a run share one. All that lasts is in `memory`: the models follow from it and the evaluations."""

    def __init__(self, habitat: Habitat) -> None:
        self.evaluations, self.sign, self.cube = habitat.evaluations, habitat.sign, Cube(habitat.space)
        self.memory = SimpleNamespace(
            design=np.empty((0, habitat.dim)),  # What is left of it.
            region=None,
            starts=[],  # The rows at which regions have begun or ended.
            tuning={},
            out=[],  # Each proposal that is being evaluated, and whether it was local or global.
            gains=np.zeros(2),  # Fading sums: of how far each kind of proposal has lowered the record,
            tries=np.ones(2),  # and of their number.
            owed=0.0,  # Evaluations that are due to the trust region.
            best=-1,
            seen=0,
        )
        self._samples: Samples | None = None

    def propose(self, count: int, members: np.ndarray, noisy: bool, rng: np.random.Generator) -> np.ndarray:
        """The genes of `count` candidates, new ones while there are any. `members` are the asking island's."""
        memory, cube = self.memory, self.cube
        self.pending, self.chosen = cube.points(self.evaluations.pending), []
        samples = self._refresh()
        usable = len(samples) - np.count_nonzero(samples.failed)
        while len(self.chosen) < count and (usable < 3 or len(samples) + len(self.pending) <= DESIGN * cube.dim + 1):
            if not self._take(self._designed(count, rng)):
                self._take_any(rng)
        local = 0
        if not noisy and len(samples) + len(self.pending) + count > OPENING * cube.dim:
            memory.owed += (count - len(self.chosen)) * self._local_share()
            local = math.floor(memory.owed + 0.5)
            memory.owed -= local
        for _ in range(min(local, count - len(self.chosen))):
            self._take_local(rng)
        if len(self.chosen) < count:
            self._take_global(count - len(self.chosen), cube.points(members), noisy, rng)
        while len(self.chosen) < count:
            self._take_any(rng)
        return np.array(self.chosen)

    def _refresh(self) -> Samples:
        if self._samples is None or len(self._samples) != len(self.evaluations):
            self._samples = Samples(self.cube, self.evaluations.batch, self.sign)
            self._surrogate: Surrogate | None = None
            self._region: TrustRegion | None = None
            self._credit(self._samples)
        return self._samples

    def _credit(self, samples: Samples) -> None:
        memory, waiting = self.memory, []
        if memory.seen == len(samples):
            return
        record, gains = samples.costs[memory.best] if memory.best >= 0 else math.inf, np.zeros(2)
        fading = math.exp(-(len(samples) - memory.seen) / (MEMORY * self.cube.dim + len(memory.out)))
        memory.tries *= fading
        fresh = samples.rows_since(memory.seen)
        pending = {point.tobytes() for point in self.pending}
        for key, kind in memory.out:
            if (row := fresh.get(key)) is None:
                waiting += [(key, kind)] * (key in pending)
                continue
            memory.tries[kind] += 1
            if samples.costs[row] < record < INFEASIBLE:
                gains[kind] = max(gains[kind], record - samples.costs[row])
        memory.gains, memory.out = memory.gains * fading + gains, waiting
        memory.best, memory.seen = samples.best, len(samples)

    def _local_share(self) -> float:
        rates = self.memory.gains / (self.memory.tries + 0.5)
        share = rates[LOCAL] / rates.sum() if rates.sum() > 0 else 0.7
        return min(max(share, LEAST_LOCAL), MOST_LOCAL) * (1 - self.cube.unordered.mean())

    def _designed(self, count: int, rng: np.random.Generator) -> np.ndarray:
        memory, cube = self.memory, self.cube
        if not len(memory.design):
            memory.design = candidates.latin_hypercube(max(int(DESIGN * cube.dim) + 2, count), cube.dim, rng)
            if not len(self.evaluations) + len(self.pending):
                spread = np.where(cube.steps > 0.1, 1.0, SPREAD) * np.ones_like(memory.design)
                spread[0] /= 3
                memory.design = 0.5 + (memory.design - 0.5) * spread
        point, memory.design = memory.design[0], memory.design[1:]
        return point

    def _take_local(self, rng: np.random.Generator) -> None:
        search = self._trust_region()
        if search and (point := search.propose(self.pending, rng)) is not None and not self._take(point, LOCAL):
            search.shrink(0.7)

    def _trust_region(self) -> TrustRegion | None:
        """The region follows the best point. Once it has ended there, it starts again from other good points."""
        samples, memory = self._refresh(), self.memory
        if self._region and not self._region.has_ended:
            return self._region
        valued = ~(samples.failed | np.isnan(samples.values))
        if not valued.any():
            return None
        best, old = int(samples.order[valued[samples.order].argmax()]), memory.region
        if old:
            seen, self._region = old.seen, TrustRegion(old, samples)
            if best >= seen and best != old.centre and not self._region.holds(best):
                memory.region = self._region.moved_to(best)
            elif self._region.has_ended or self._region.is_hopeless(best):
                memory.starts.append(old.centre)
                memory.region = fresh_region(samples, self._next_start(samples, valued))
        else:
            memory.region = fresh_region(samples, best)
        if memory.region is not old:
            memory.starts.append(memory.region.centre)
            self._region = TrustRegion(memory.region, samples)
        return self._region

    def _next_start(self, samples: Samples, valued: np.ndarray) -> int:
        """A good point that is far from any better one, and from earlier starts and ends (Preuss, 2010)."""
        rows = samples.distinct[valued[samples.distinct]]
        if not len(rows := rows[: min(len(rows) // 2 + 1, 200)]):
            return int(valued.argmax())
        points = samples.points[rows]
        to_better = np.where(np.tri(len(rows), k=-1, dtype=bool), squared_distances(points, points), np.inf).min(axis=1)
        to_used = squared_distances(points, samples.points[self.memory.starts]).min(axis=1)
        return int(rows[(np.minimum(to_better, to_used) / (np.arange(len(rows)) + 3) ** 0.5).argmax()])

    def _take_global(self, count: int, members: np.ndarray, noisy: bool, rng: np.random.Generator) -> None:
        samples, cube = self._refresh(), self.cube
        surrogate = self._surrogate = self._surrogate or Surrogate(samples, self.memory.tuning, noisy)
        elites = samples.points[surrogate.elites[: max(8, 2 * cube.dim)]]
        size = POOL + 8 * count
        pool = np.concatenate(
            [
                candidates.children(cube, elites, size, rng),
                candidates.moves(cube, np.concatenate([members, elites]), elites, size // 2, rng),
                cube.snap(rng.random((size // 4, cube.dim))),
            ]
        )
        promise = surrogate.promise(pool)
        favourites = pool[np.argsort(-promise, kind="stable")[: 7 + count]]
        more = [
            candidates.children(cube, favourites, size // 2, rng),
            candidates.moves(cube, favourites, favourites, size // 2, rng),
        ]
        pool = np.concatenate([pool, *more])
        promise = np.append(promise, surrogate.promise(np.concatenate(more)))

        features = surrogate.features(pool)
        clearance = squared_distances(features, surrogate.features(samples.points[surrogate.rows])).min(axis=1) + 1e-12
        crowding = squared_distances(features, surrogate.features(self.pending)).min(axis=1, initial=np.inf)
        promise[clearance < 1e-9] = -np.inf
        wanted = len(self.chosen) + count
        while len(self.chosen) < wanted and promise.max() > -np.inf:
            pick = int((promise + CROWD * np.log(np.minimum(crowding / clearance + 1e-9, 1))).argmax())
            if self._take(pool[pick], GLOBAL):
                crowding = np.minimum(crowding, ((features - features[pick]) ** 2).sum(axis=1))
            promise[pick] = -np.inf

    def _take_any(self, rng: np.random.Generator) -> None:
        """Take a new candidate at random. If none turns up it takes an old one, which costs nothing."""
        genes = self.cube.space.sample(64, rng)
        if not any(self._take(point) for point in self.cube.points(genes[self.evaluations.are_new(genes)])):
            self.chosen.append(genes[0])

    def _take(self, point: np.ndarray, kind: int | None = None) -> bool:
        genes = self.cube.genes(point[None])
        point = self.cube.points(genes)
        if not self.evaluations.are_new(genes)[0] or (self.pending == point).all(axis=1).any():
            return False
        if kind != LOCAL and not self.evaluations.admits(genes)[0]:  # The trust region learns from a refusal.
            return False
        self.chosen.append(self.cube.space.canonical(genes)[0])
        self.pending = np.concatenate([self.pending, point])
        if kind is not None:
            self.memory.out.append((point.tobytes(), kind))
        return True
