"""A trust region on quadratic models. It keeps no samples of its own, and many of its steps may be out at once."""

import math
from types import SimpleNamespace
from typing import Any

import numpy as np

from islands.algorithms.models import quadratic
from islands.algorithms.models.failures import failure_plane
from islands.algorithms.models.quadratic import Quadratics
from islands.algorithms.models.samples import Samples, squared_distances

FIRST_RADIUS, LAST_RADIUS, LARGEST_RADIUS = 0.15, 1e-11, 0.8
GROW, SHRINK, RETREAT = (
    2.3,
    0.92,
    0.85,
)  # The next radius over a step's length: it went well, badly, or its call failed.
MOST_SAMPLES = 120  # For one model. It takes up to two for each of its terms.
RESHAPING, MOST_STRETCH = (
    0.35,
    1e4,
)  # How fast the region takes a model's shape, and its longest axis over its shortest.
REACH, PROBE = 2.0, 0.5  # In radii: the samples that vouch for a model's slope, and the distance of a new one.
BLIND = 5.0  # A model whose least covered direction has the inverse of this many samples is not blamed for a bad step.


def fresh_region(samples: Samples, centre: int, radius: float = FIRST_RADIUS) -> SimpleNamespace:
    """The region is `shape` times a ball of `radius`, in the ordered genes that matter at the row `centre`."""
    cube = samples.cube
    free = np.flatnonzero(cube.active(samples.points[[centre]])[0] & ~cube.unordered)
    return SimpleNamespace(
        centre=centre,
        free=free,
        shape=np.eye(len(free)),
        roughness=1.0,  # How far from quadratic the samples have been,
        turn=1,  # and whether to try more or less next.
        radius=radius if len(free) else 0.0,
        is_stuck=False,  # A step has failed, and nothing has succeeded since.
        trials=[],  # The steps that are out.
        seen=len(samples),
        penalty=np.zeros(0),  # By side of a constraint: the value that a unit of violation is worth,
        errors=np.zeros(0),  # and the model's last error there, over the square of the step's length.
    )


class TrustRegion:
    """A region and its models, for as long as no new sample comes. Making it takes in those that have come."""

    def __init__(self, region: Any, samples: Samples) -> None:
        self.region, self.samples, self.cube = region, samples, samples.cube
        if (missing := samples.sides.max(initial=-1) + 1 - len(region.penalty)) > 0:
            region.penalty, region.errors = (np.pad(each, (0, missing)) for each in (region.penalty, region.errors))
        self.outputs = np.column_stack([samples.values, samples.margins])
        fixed = np.ones(self.cube.dim, bool)
        fixed[region.free] = False
        alike = (samples.points[:, fixed] == samples.points[region.centre, fixed]).all(axis=1)
        self.usable = np.flatnonzero(alike & ~np.isnan(self.outputs).any(axis=1))
        self.unusable = np.flatnonzero(alike & np.isnan(self.outputs).any(axis=1))[-MOST_SAMPLES:]
        self.points = samples.points[:, region.free]
        self.models: Quadratics | None = None
        if region.radius > LAST_RADIUS and region.seen < len(samples):
            self._judge_trials()
            self._recentre()
            self._fit(learn=True)
            self._reshape()
        self.models = None
        region.seen = len(samples)

    @property
    def has_ended(self) -> bool:
        return not self.region.radius > LAST_RADIUS

    def holds(self, row: int) -> bool:
        """Whether that sample is in or near the region."""
        near = np.linalg.norm(self._steps_to(self.points[row])) < 4 * self.region.radius
        return bool(near and row in self.usable)

    def moved_to(self, row: int) -> SimpleNamespace:
        """A region about a better point that another search has found. In one branch it keeps its shape."""
        region, moved = self.region, fresh_region(self.samples, row)
        if row in self.usable and len(region.free):
            length = float(np.linalg.norm(self._steps_to(self.points[row])))
            moved.shape, moved.radius = region.shape, min(max(length / 2, region.radius), FIRST_RADIUS)
        return moved

    def is_hopeless(self, best: int) -> bool:
        """Whether it is settling where the values about it are all far worse than that sample's."""
        region, samples = self.region, self.samples
        if region.radius > 0.02 or not samples.feasible[best]:
            return False
        near = np.linalg.norm(self._steps_to(self.points[self.usable]), axis=1).argsort()[: 2 * len(region.free) + 2]
        return bool(
            samples.values[region.centre] - samples.values[best] > 3 * np.ptp(samples.values[self.usable[near]])
        )

    def shrink(self, factor: float) -> None:
        self.region.radius, self.models = self.region.radius * factor, None

    def propose(self, pending: np.ndarray, rng: np.random.Generator) -> np.ndarray | None:
        """A step downhill if that is due, or else a point that teaches the models most. None once it has ended."""
        region = self.region
        region.trials = [trial for trial in region.trials if (pending == trial["point"]).all(axis=1).any()]
        while not self.has_ended:
            if self.models is None:
                self._fit()
            if not len(self._movable()):
                break
            out = self._steps_to(pending[:, region.free])
            out = out[np.linalg.norm(out, axis=1) < 4 * region.radius]
            probe, blindness = self._probe(self.steps, np.zeros(len(region.free)), PROBE * region.radius)
            is_blind = blindness > BLIND
            if len(self.steps) >= len(self._movable()) and not (region.is_stuck and is_blind and not len(out)):
                point = self._step(out, is_sure=not is_blind)
                if point is not None:
                    return point
                if not len(out) and not is_blind:
                    self.shrink(0.25)
                    continue
            if len(out):
                ahead = self._steps_to(region.trials[-1]["point"][region.free]) if region.trials else 0 * out[0]
                reach = PROBE * region.radius * math.exp(0.5 * rng.standard_normal())
                probe = self._probe(np.concatenate([self.steps, out]), ahead * rng.uniform(0.3, 1.2), reach, rng)[0]
            return probe
        region.radius = 0.0
        return None

    def _merits(self, outputs: np.ndarray) -> np.ndarray:
        return outputs[..., 0] + np.maximum(outputs[..., 1:], 0) @ self.region.penalty[self.samples.sides]

    def _judge_trials(self) -> None:
        region, samples, waiting, fresh = self.region, self.samples, [], self.samples.rows_since(self.region.seen)
        for trial in region.trials:
            if (row := fresh.get(trial["point"].tobytes())) is None:
                waiting.append(trial)
                continue
            before, after = self._merits(self.outputs[[trial["centre"], row]])
            ratio, length = (before - after) / trial["gain"], trial["length"]
            if len(trial["margins"]) == len(samples.sides) and not samples.failed[row]:
                region.errors[samples.sides] = np.abs(samples.margins[row] - trial["margins"]) / length**2
            if ratio > 0.1:
                grown = length * (GROW if ratio > 0.6 else 1.0)
                region.radius, region.is_stuck = min(max(grown, SHRINK * region.radius), LARGEST_RADIUS), False
            elif trial["centre"] == region.centre:
                region.is_stuck = True
                if trial["is_sure"] or math.isnan(ratio):
                    region.radius = min(
                        region.radius, (RETREAT if math.isnan(ratio) else SHRINK) * max(length, 0.3 * trial["radius"])
                    )
        region.trials = waiting

    def _recentre(self) -> None:
        region = self.region
        rows = self.usable[self.usable >= region.seen]
        rows = rows[np.linalg.norm(self._steps_to(self.points[rows]), axis=1) < 4 * region.radius]
        rows = np.append(region.centre, rows)
        region.centre = int(rows[self._merits(self.outputs[rows]).argmin()])

    def _steps_to(self, points: np.ndarray) -> np.ndarray:
        return (points - self.points[self.region.centre]) @ np.linalg.inv(self.region.shape).T

    def _fit(self, learn: bool = False) -> None:
        region, dim = self.region, len(self.region.free)
        steps = self._steps_to(self.points[self.usable]) / region.radius
        squares = np.einsum("ij,ij->i", steps, steps)
        nearest = squares.argsort(kind="stable")[np.count_nonzero(squares < 1e-4) :]
        nearest = nearest[: min((dim + 1) * (dim + 2), max(MOST_SAMPLES, 4 * dim))]
        axes = region.shape / np.linalg.norm(region.shape, axis=1)[:, None]
        rises = self.outputs[self.usable[nearest]] - self.outputs[region.centre]
        amounts = [region.roughness]
        if learn and len(nearest) > 2 * dim:
            region.turn = -region.turn
            amounts.append(min(max(region.roughness * 3.0**region.turn, 1e-9), 100.0))
        (slopes, hessians), amount = quadratic.fit(steps[nearest], rises, axes, amounts)
        if amount != region.roughness:
            region.roughness, region.turn = amount, -region.turn
        self.models = Quadratics(slopes / region.radius, hessians / region.radius**2)
        self.steps, self.is_limited = steps[nearest] * region.radius, rises.shape[1] > 1
        self.plane = None
        if len(failures := self.unusable[self.samples.failed[self.unusable]]):
            tried = np.concatenate([self._steps_to(self.points[failures]) / region.radius, steps])
            self.plane = failure_plane(tried, np.arange(len(tried)) < len(failures))

    def _reshape(self) -> None:
        """Lean the region towards the shape of the model's contours, so that valleys become bowls."""
        region, dim = self.region, len(self.region.free)
        assert self.models
        if len(self.steps) <= 2 * dim or self.is_limited:
            return
        curvatures, vectors = np.linalg.eigh(self.models.hessians[0])
        curvatures = np.abs(curvatures) + 0.04 * np.linalg.norm(self.models.slopes[0]) / region.radius
        if not curvatures.max() > 0:
            return
        logs = np.log(np.maximum(curvatures / curvatures.max(), 0.02))
        rate = min(RESHAPING * (len(self.samples) - region.seen) * 5 / max(dim, 5), 0.5)
        left, lengths, _ = np.linalg.svd(region.shape @ vectors * np.exp(-rate / 2 * (logs - logs.mean())))
        region.shape = left * np.maximum(lengths, lengths[0] / MOST_STRETCH)

    def _movable(self) -> np.ndarray:
        """The free genes, but for whole numbers whose neighbours are beyond the region."""
        region = self.region
        return np.flatnonzero(region.radius * np.linalg.norm(region.shape, axis=1) > self.cube.steps[region.free] / 4)

    def _point_at(self, steps: np.ndarray) -> np.ndarray:
        points = self.samples.points[[self.region.centre] * len(steps)]
        points[:, self.region.free] += steps @ self.region.shape.T
        return self.cube.snap(points)

    def _probe(
        self, steps: np.ndarray, about: np.ndarray, reach: float, rng: np.random.Generator | None = None
    ) -> tuple[np.ndarray, float]:
        """The point `reach` from `about` in the direction that near `steps` cover least, and how little that is."""
        assert self.models
        region, steps = self.region, steps - about
        squares = np.einsum("ij,ij->i", steps, steps) + 1e-300
        weights = np.minimum((REACH * region.radius) ** 2 / squares, 1) ** 3 / np.maximum(squares, 0.01 * reach**2)
        coverage, vectors = np.linalg.eigh((steps.T * weights) @ steps)
        directions = vectors.T
        if rng:
            directions = directions + rng.standard_normal(vectors.shape) * 0.3 / math.sqrt(len(about))
        directions = directions * np.where(directions @ self.models.gradients(about)[0] > 0, -1, 1)[:, None]
        moves = np.concatenate([directions, -0.99 * directions]) * reach
        if not self.cube.is_real:
            moves = self._lengthened(moves)
        points = self._point_at(about + moves)
        moved = (self._steps_to(points[:, region.free]) - about) @ vectors
        lengths = np.maximum(np.einsum("ij,ij->i", moved, moved), reach**2)
        blindness = moved**2 @ (1 / (coverage + 1e-3)) / lengths
        if len(self.unusable):  # Where calls have failed, or been refused, there is nothing to learn.
            failures = (self._steps_to(self.points[self.unusable]) - about) @ vectors
            blindness *= squared_distances(moved, failures).min(axis=1) > 0.2 * reach**2
        if self.plane:
            blindness[(about + moves) @ self.plane[0] / region.radius + self.plane[1] > 0] *= 0.01
        return points[blindness.argmax()], float(blindness.max())

    def _lengthened(self, moves: np.ndarray) -> np.ndarray:
        """Moves whose whole numbers go far enough to change, where they are movable and the move leans their way."""
        region, whole = self.region, np.zeros(len(self.region.free))
        whole[self._movable()] = self.cube.steps[region.free[self._movable()]]
        shifts = moves @ region.shape.T
        leans = np.abs(shifts) > 0.5 * np.abs(shifts).max(axis=1, keepdims=True)
        return np.linalg.solve(region.shape, np.copysign(np.maximum(np.abs(shifts), whole * leans), shifts).T).T

    def _step(self, out: np.ndarray, is_sure: bool) -> np.ndarray | None:
        """The model's best step that is unlike those that are `out` or have been made."""
        assert self.models
        region, here = self.region, self.outputs[self.region.centre]
        for factor in (1.0, 2.5, 0.4) if len(out) else (1.0,):
            point = self._point_at(self._solve(factor * region.radius)[None])[0]
            step = self._steps_to(point[region.free])
            length, there = float(np.linalg.norm(step)), here + self.models.rises(step)
            if self.is_limited:
                self._set_penalty(here, there)
            gain = float(self._merits(here) - self._merits(there))
            if not (gain > 1e-15 * abs(here[0]) and length > (0.0 if is_sure else 0.02) * region.radius):
                return None
            gaps = np.linalg.norm(np.concatenate([out, self.steps]) - step, axis=1) / length
            if gaps[: len(out)].min(initial=1.0) > 0.25 and gaps.min() > 1e-3:
                point = self.cube.points(self.cube.genes(point[None]))[0]
                trial = {"point": point, "gain": gain, "length": length, "margins": there[1:], "is_sure": is_sure}
                region.trials.append(trial | {"centre": region.centre, "radius": region.radius})
                return point
            if length < 0.9 * factor * region.radius:
                break
        return None

    def _set_penalty(self, here: np.ndarray, there: np.ndarray) -> None:
        """Make violation cost enough that a step towards feasibility gains, in whatever units it comes."""
        assert self.models
        slopes = np.linalg.norm(self.models.slopes, axis=1)
        units = 1 / np.where(slopes[1:] > 0, slopes[1:], np.inf)
        relief = (np.maximum(here[1:], 0) - np.maximum(there[1:], 0)) @ units
        rate = max(2 * slopes[0], 2 * (there[0] - here[0]) / relief if relief > 0 else 0.0) or 1.0
        penalty, sides = self.region.penalty, self.samples.sides
        penalty[sides] = np.maximum(rate * units, 0.7 * penalty[sides])

    def _solve(self, radius: float) -> np.ndarray:
        """Genes that leave their bounds, or must be whole, are held in turn while the rest are solved for again."""
        assert self.models
        region, (models, margins) = self.region, self._with_limits(radius)
        centre, whole = self.points[region.centre], self.cube.steps[region.free] > 0
        held, shifts = np.ones(len(centre), bool), np.zeros(len(centre))
        held[self._movable()] = False
        while True:
            step, basis = np.zeros(len(centre)), np.eye(len(centre))
            if count := np.count_nonzero(held):
                basis, triangle = np.linalg.qr(region.shape[held].T, mode="complete")
                step, basis = basis[:, :count] @ np.linalg.solve(triangle[:count].T, shifts[held]), basis[:, count:]
            if held.all():
                return step
            rest = Quadratics(models.gradients(step) @ basis, basis.T @ models.hessians @ basis)
            room = math.sqrt(max(radius**2 - step @ step, 0.25 * radius**2))
            if len(margins):
                start, rows = (centre + region.shape @ step)[~held], region.shape[~held] @ basis
                there = margins + models.rises(step)[1:]
                step = step + basis @ quadratic.lowest_within_limits(rest, there, room, rows, -start, 1 - start)
            else:
                step = step + basis @ quadratic.lowest_in_ball(rest.slopes[0], rest.hessians[0], room)
            wanted = centre + region.shape @ step
            excess = np.where(held, 0, np.maximum(wanted - 1, -wanted))
            if excess.max() > 1e-12:
                share = excess / (np.abs(wanted - centre) + 1e-300)
                holding = share >= 0.7 * share.max()
            elif not (holding := whole & ~held).any():
                return step
            shifts[holding] = (self._point_at(step[None])[0, region.free] - centre)[holding]
            held |= holding

    def _with_limits(self, radius: float) -> tuple[Quadratics, np.ndarray]:
        """The models, with one for failed calls if they have a side, and the limits' margins at the centre."""
        assert self.models
        margins = self.outputs[self.region.centre, 1:] + self._safety(radius) if self.is_limited else np.empty(0)
        if not self.plane:
            return self.models, margins
        (slopes, hessians), (normal, offset) = self.models, self.plane
        models = Quadratics(np.vstack([slopes, normal / self.region.radius]), np.vstack([hessians, 0 * hessians[:1]]))
        return models, np.append(margins, offset)

    def _safety(self, radius: float) -> np.ndarray:
        """How far within each limit to aim: by the model's error, but no farther than midway to the opposite limit."""
        assert self.models
        sides, margins = self.samples.sides, self.outputs[self.region.centre, 1:]
        safety = 0.5 * self.region.errors[sides] * radius**2
        safety += np.linalg.norm(self.models.slopes[1:], axis=1) * max(1e-6 * radius, 1e-14)
        lower = np.flatnonzero(sides[:-1] // 2 == sides[1:] // 2)
        for side in (lower, lower + 1):
            safety[side] = np.minimum(safety[side], -(margins[lower] + margins[lower + 1]) / 2)
        return safety
