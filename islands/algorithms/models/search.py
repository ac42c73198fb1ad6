"""What the models propose next: a first design, and then steps of the trust region or the surrogate's best picks."""

import math
from types import SimpleNamespace

import numpy as np

from islands.algorithms.models import candidates
from islands.algorithms.models.samples import Cube, Samples, squared_distances
from islands.algorithms.models.surrogate import Surrogate
from islands.algorithms.models.trust_region import TrustRegion, fresh_region
from islands.algorithms.recipe import Habitat

SPREAD = 0.6  # The share of each range that the first design covers.
LEADING, TRAILING = 0.95, 0.4  # The trust region's share of evaluations, while it sets records and while it does not.
RECORDS = 0.06  # The share of its evaluations that must set one.
ELSEWHERE = 0.3  # The share of the surrogate's choices that go to a random branch of a conditional space.
POOL = 60  # Candidates that the surrogate ranks, beside some for each that is wanted.
NONE_REFUSED = math.inf, np.empty(0)  # In place of the least violation among refused candidates, and its genes.


class ModelSearch:
    """The islands of a run share one. All that lasts is in `memory`: the models follow from it and the evaluations."""

    def __init__(self, habitat: Habitat) -> None:
        self.evaluations, self.sign, self.cube = habitat.evaluations, habitat.sign, Cube(habitat.space)
        self.memory = SimpleNamespace(
            design=np.empty((0, habitat.dim)),  # What is left of it.
            region=None,
            starts=[],  # The rows at which regions have begun or ended.
            tuning={},
            out=[],  # The bytes of the trust region's points that are being evaluated.
            records=0.3,  # The share of them that have lately set a record.
            owed=0.0,  # Evaluations that are due to the trust region.
            seen=0,
        )
        self._samples: Samples | None = None
        self.chosen: list[np.ndarray] = []

    def propose(self, count: int, members: np.ndarray, noisy: bool, rng: np.random.Generator) -> np.ndarray:
        """The genes of `count` candidates, new ones while there are any. `members` are the asking island's."""
        memory, cube = self.memory, self.cube
        self.pending, self.chosen, self._nearest = cube.points(self.evaluations.pending), [], NONE_REFUSED
        samples = self._refresh()
        usable = len(samples) - np.count_nonzero(samples.failed)
        while len(self.chosen) < count and (usable < 3 or len(samples) + len(self.pending) <= cube.dim + 1):
            if not self._take(self._designed(count, rng)):
                self._take_any(rng)
        local = 0
        if not noisy and len(samples) + len(self.pending) + count > min(5 * cube.dim, 2 * cube.dim + 20):
            share = (LEADING if memory.records > RECORDS else TRAILING) * (1 - cube.unordered.mean())
            memory.owed += (count - len(self.chosen)) * share
            local = math.floor(memory.owed + 0.5)
            memory.owed -= local
        for _ in range(min(local, count - len(self.chosen), 4 * cube.dim + 4 - len(memory.out))):
            self._take_local(rng)
        for _ in range(rng.binomial(count - len(self.chosen), ELSEWHERE * cube.space.is_conditional)):
            self._take_global(1, cube.points(members), noisy, rng, branch=cube.snap(rng.random((1, cube.dim)))[0])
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
            self._count_records(self._samples)
        return self._samples

    def _count_records(self, samples: Samples) -> None:
        memory, fresh = self.memory, samples.rows_since(self.memory.seen)
        if rows := [fresh[key] for key in memory.out if key in fresh]:
            record, weight = samples.costs[: memory.seen].min(), len(rows) / (len(rows) + 3 * self.cube.dim + 5)
            memory.records += weight * (np.mean(samples.costs[rows] < record) - memory.records)
        if memory.seen < len(samples):
            pending = {point.tobytes() for point in self.pending}
            memory.out, memory.seen = [key for key in memory.out if key in pending], len(samples)

    def _designed(self, count: int, rng: np.random.Generator) -> np.ndarray:
        memory, cube = self.memory, self.cube
        if not len(memory.design):
            memory.design = candidates.latin_hypercube(max(cube.dim + 2, count), cube.dim, rng)
            if not len(self.evaluations) + len(self.pending):
                spread = np.where(cube.steps > 0.1, 1.0, SPREAD) * np.ones_like(memory.design)
                spread[0] /= 3
                memory.design = 0.5 + (memory.design - 0.5) * spread
        point, memory.design = memory.design[0], memory.design[1:]
        return point

    def _take_local(self, rng: np.random.Generator) -> None:
        search = self._trust_region()
        if search and (point := search.propose(self.pending, rng)) is not None and not self._take(point, is_local=True):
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
                memory.region, memory.records = self._region.moved_to(best), max(memory.records, 2 * RECORDS)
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
        """A good point that is far from any better one, and from earlier starts and ends."""
        rows = samples.distinct[valued[samples.distinct]]
        if not len(rows := rows[: min(len(rows) // 2 + 1, 200)]):
            return int(valued.argmax())
        points = samples.points[rows]
        to_better = np.where(np.tri(len(rows), k=-1, dtype=bool), squared_distances(points, points), np.inf).min(axis=1)
        to_used = squared_distances(points, samples.points[self.memory.starts]).min(axis=1)
        return int(rows[(np.minimum(to_better, to_used) / (np.arange(len(rows)) + 3) ** 0.5).argmax()])

    def _take_global(
        self, count: int, members: np.ndarray, noisy: bool, rng: np.random.Generator, branch: np.ndarray | None = None
    ) -> None:
        """Take the surrogate's best candidates: with `branch`, among those on the same branches as that point."""
        samples, cube = self._refresh(), self.cube
        surrogate = self._surrogate = self._surrogate or Surrogate(samples, self.memory.tuning, noisy)
        elites, size = samples.points[surrogate.elites], POOL + 8 * count
        if branch is not None:
            elites = np.concatenate([elites[(elites == branch)[:, cube.forks].all(axis=1)], branch[None]])
        elites = elites[: max(8, 2 * cube.dim)]

        def settled(*parts: np.ndarray) -> np.ndarray:
            points = np.concatenate(parts)
            return points if branch is None else cube.snap(np.where(cube.forks, branch, points))

        bred = candidates.children(cube, elites, size, rng)
        flown = candidates.moves(cube, np.concatenate([members, elites]), elites, size // 2, rng)
        pool = settled(bred, flown, cube.snap(rng.random((size // 4, cube.dim))))
        promise = surrogate.promise(pool)
        favourites = pool[np.argsort(-promise, kind="stable")[: 7 + count]]
        bred = candidates.children(cube, favourites, size // 2, rng)
        more = settled(bred, candidates.moves(cube, favourites, favourites, size // 2, rng))
        self._pick(count, np.concatenate([pool, more]), np.append(promise, surrogate.promise(more)), surrogate)

    def _pick(self, count: int, pool: np.ndarray, promise: np.ndarray, surrogate: Surrogate) -> None:
        """Choose by acquisition value, with a penalty for lying nearer to a pending point than to any evaluated one."""
        samples = surrogate.samples
        features = surrogate.features(pool)
        clearance = squared_distances(features, surrogate.features(samples.points[surrogate.rows])).min(axis=1) + 1e-12
        crowding = squared_distances(features, surrogate.features(self.pending)).min(axis=1, initial=np.inf)
        promise[clearance < 1e-9] = -np.inf
        wanted = len(self.chosen) + count
        while len(self.chosen) < wanted and promise.max() > -np.inf:
            pick = int((promise + 2 * np.log(np.minimum(crowding / clearance + 1e-9, 1))).argmax())
            if self._take(pool[pick]):
                crowding = np.minimum(crowding, ((features - features[pick]) ** 2).sum(axis=1))
            promise[pick] = -np.inf

    def _take_any(self, rng: np.random.Generator) -> None:
        """Take a new candidate at random. If none is admitted, take the least refused or an old one, for free."""
        genes = self.cube.space.sample(64, rng)
        if not any(self._take(point) for point in self.cube.points(genes[self.evaluations.are_new(genes)])):
            self.chosen.append(genes[0] if self._nearest is NONE_REFUSED else self._nearest[1])
            self._nearest = NONE_REFUSED

    def _take(self, point: np.ndarray, is_local: bool = False) -> bool:
        """A candidate that `check_first` would refuse is taken only for the trust region, which learns from it."""
        genes = self.cube.genes(point[None])
        point = self.cube.points(genes)
        if not self.evaluations.are_new(genes)[0] or (self.pending == point).all(axis=1).any():
            return False
        if not is_local and (violation := self.evaluations.refusal(genes[0])) is not None:
            self._nearest = min(self._nearest, (violation, genes[0]), key=lambda refused: refused[0])
            return False
        self.chosen.append(self.cube.space.canonical(genes)[0])
        self.pending = np.concatenate([self.pending, point])
        if is_local:
            self.memory.out.append(point.tobytes())
        return True
