"""The models within a trust region: their best step, and the sample that would most improve their geometry."""

import math
from typing import Any

import numpy as np

from islands.algorithms.models import quadratic
from islands.algorithms.models.failures import failure_plane
from islands.algorithms.models.quadratic import Quadratics
from islands.algorithms.models.samples import Samples, squared_distances

MOST_SAMPLES = 120  # For one model. It takes up to two for each of its terms.
RESHAPING = 0.35  # How fast the region takes a model's shape.
MOST_STRETCH = 1e4  # Its longest axis over its shortest.
REACH = 2.0  # Samples within this many radii count fully towards a model's geometry.


def steps_to(region: Any, samples: Samples, points: np.ndarray) -> np.ndarray:
    """From the region's centre, in the coordinates in which it is a ball."""
    return (points[..., region.free] - samples.points[region.centre, region.free]) @ np.linalg.inv(region.shape).T


class LocalModel:
    """Quadratics through the nearest `usable` rows. With `learn`, it also revises the region's roughness."""

    def __init__(self, region: Any, samples: Samples, usable: np.ndarray, unusable: np.ndarray, learn: bool) -> None:
        self.region, self.samples, self.cube, dim = region, samples, samples.cube, len(region.free)
        steps = steps_to(region, samples, samples.points[usable]) / region.radius
        squares = np.einsum("ij,ij->i", steps, steps)
        nearest = squares.argsort(kind="stable")[np.count_nonzero(squares < 1e-4) :]
        nearest = nearest[: min((dim + 1) * (dim + 2), max(MOST_SAMPLES, 4 * dim))]
        lengths = np.linalg.norm(region.shape, axis=1)
        rises = samples.outputs[usable[nearest]] - samples.outputs[region.centre]
        amounts = [region.roughness]
        if learn and len(nearest) > 2 * dim:
            region.turn = -region.turn
            amounts.append(min(max(region.roughness * 3.0**region.turn, 1e-9), 100.0))
        (slopes, hessians), amount = quadratic.fit(steps[nearest], rises, region.shape / lengths[:, None], amounts)
        if amount != region.roughness:
            region.roughness, region.turn = amount, -region.turn
        self.models = Quadratics(slopes / region.radius, hessians / region.radius**2)
        self.steps, self.is_limited = steps[nearest] * region.radius, len(samples.sides) > 0
        self.movable = np.flatnonzero(region.radius * lengths > self.cube.steps[region.free] / 4)
        """The free genes, but for whole numbers whose neighbours are beyond the region."""
        self.unusable_steps, self.plane = steps_to(region, samples, samples.points[unusable[-MOST_SAMPLES:]]), None
        if len(failures := self.unusable_steps[samples.failed[unusable[-MOST_SAMPLES:]]]):
            tried = np.concatenate([failures / region.radius, steps])
            self.plane = failure_plane(tried, np.arange(len(tried)) < len(failures))

    def reshape(self) -> None:
        """Move the region's shape towards that of the model's contours, which improves its conditioning."""
        region, dim = self.region, len(self.region.free)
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

    def point_at(self, steps: np.ndarray) -> np.ndarray:
        points = self.samples.points[[self.region.centre] * len(steps)]
        points[:, self.region.free] += steps @ self.region.shape.T
        return self.cube.snap(points)

    def probe(
        self, steps: np.ndarray, about: np.ndarray, reach: float, rng: np.random.Generator | None = None
    ) -> tuple[np.ndarray, float]:
        """The point `reach` from `about` in the direction that near `steps` cover least, and how little that is."""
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
        points = self.point_at(about + moves)
        moved = (steps_to(region, self.samples, points) - about) @ vectors
        lengths = np.maximum(np.einsum("ij,ij->i", moved, moved), reach**2)
        blindness = moved**2 @ (1 / (coverage + 1e-3)) / lengths
        if len(self.unusable_steps):  # Where calls have failed, or been refused, there is nothing to learn.
            failures = (self.unusable_steps - about) @ vectors
            blindness *= squared_distances(moved, failures).min(axis=1) > 0.2 * reach**2
        if self.plane:
            blindness[(about + moves) @ self.plane[0] / region.radius + self.plane[1] > 0] *= 0.01
        return points[blindness.argmax()], float(blindness.max())

    def solve(self, radius: float) -> np.ndarray:
        """The best step. Genes that leave their bounds, or must be whole, are held while the rest are solved for."""
        region, (models, margins) = self.region, self._with_limits(radius)
        centre, whole = self.samples.points[region.centre, region.free], self.cube.steps[region.free] > 0
        held, shifts = np.ones(len(centre), bool), np.zeros(len(centre))
        held[self.movable] = False
        while True:
            step, basis = np.zeros(len(centre)), np.eye(len(centre))
            if count := np.count_nonzero(held):
                basis, triangle = np.linalg.qr(region.shape[held].T, mode="complete")
                step, basis = basis[:, :count] @ np.linalg.solve(triangle[:count].T, shifts[held]), basis[:, count:]
            if held.all():
                return step
            rest = Quadratics(models.gradients(step) @ basis, basis.T @ models.hessians @ basis)
            room = math.sqrt(max(radius**2 - float(step @ step), 0.25 * radius**2))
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
            shifts[holding] = (self.point_at(step[None])[0, region.free] - centre)[holding]
            held |= holding

    def _lengthened(self, moves: np.ndarray) -> np.ndarray:
        """Moves whose whole numbers go far enough to change, where they are movable and the move leans their way."""
        region, whole = self.region, np.zeros(len(self.region.free))
        whole[self.movable] = self.cube.steps[region.free[self.movable]]
        shifts = moves @ region.shape.T
        leans = np.abs(shifts) > 0.5 * np.abs(shifts).max(axis=1, keepdims=True)
        return np.linalg.solve(region.shape, np.copysign(np.maximum(np.abs(shifts), whole * leans), shifts).T).T

    def _with_limits(self, radius: float) -> tuple[Quadratics, np.ndarray]:
        """The models, with the plane of failed calls if there is one, and the limits' margins at the centre."""
        margins = self.samples.margins[self.region.centre] + self._safety(radius) if self.is_limited else np.empty(0)
        if not self.plane:
            return self.models, margins
        (slopes, hessians), (normal, offset) = self.models, self.plane
        models = Quadratics(np.vstack([slopes, normal / self.region.radius]), np.vstack([hessians, 0 * hessians[:1]]))
        return models, np.append(margins, offset)

    def _safety(self, radius: float) -> np.ndarray:
        """How far within each limit to aim: by the model's error, but no farther than midway to the opposite limit."""
        sides, margins = self.samples.sides, self.samples.margins[self.region.centre]
        safety = 0.5 * self.region.errors[sides] * radius**2
        safety += np.linalg.norm(self.models.slopes[1:], axis=1) * max(1e-6 * radius, 1e-14)
        lower = np.flatnonzero(sides[:-1] // 2 == sides[1:] // 2)
        for side in (lower, lower + 1):
            safety[side] = np.minimum(safety[side], -(margins[lower] + margins[lower + 1]) / 2)
        return safety
