"""A trust region on quadratic models. It keeps no samples of its own, and many of its steps may be pending at once."""

import math
from types import SimpleNamespace
from typing import Any

import numpy as np

from islands.algorithms.models.local_model import LocalModel, steps_to
from islands.algorithms.models.samples import Samples

FIRST_RADIUS, LAST_RADIUS, LARGEST_RADIUS = 0.15, 1e-11, 0.8
GROW, SHRINK, RETREAT = 2.3, 0.92, 0.85  # The next radius over a step's length, if it went well, badly, or failed.
NEAR = 4.0  # Points within this many radii belong to the region.
PROBE = 0.5  # How many radii away a sample for the model's sake lies.
BLIND = 5.0  # With less than the inverse of this many samples in some direction, a bad step is no cause to shrink.


def fresh_region(samples: Samples, centre: int) -> SimpleNamespace:
    """The region is `shape` times a ball of `radius`, in the ordered genes that matter at the row `centre`."""
    cube = samples.cube
    free = np.flatnonzero(cube.active(samples.points[[centre]])[0] & ~cube.unordered)
    return SimpleNamespace(
        centre=centre,
        free=free,
        shape=np.eye(len(free)),
        roughness=1.0,  # How far from quadratic the samples have been,
        turn=1,  # and whether to try more or less next.
        radius=FIRST_RADIUS if len(free) else 0.0,
        is_stuck=False,  # A step has failed, and nothing has succeeded since.
        trials=[],  # The steps that are being evaluated.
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
        fixed = np.ones(self.cube.dim, bool)
        fixed[region.free] = False
        alike = (samples.points[:, fixed] == samples.points[region.centre, fixed]).all(axis=1)
        self.usable = np.flatnonzero(alike & ~np.isnan(self.samples.outputs).any(axis=1))
        self.unusable = np.flatnonzero(alike & np.isnan(self.samples.outputs).any(axis=1))
        self.model: LocalModel | None = None
        if region.radius > LAST_RADIUS and region.seen < len(samples):
            self._judge_trials()
            self._recentre()
            LocalModel(region, samples, self.usable, self.unusable, learn=True).reshape()
        region.seen = len(samples)

    @property
    def has_ended(self) -> bool:
        return not self.region.radius > LAST_RADIUS

    def holds(self, row: int) -> bool:
        """Whether that sample is in or near the region."""
        near = self._distances(row) < NEAR * self.region.radius
        return bool(near and row in self.usable)

    def moved_to(self, row: int) -> SimpleNamespace:
        """A region about a better point that another search has found. In one branch it keeps its shape."""
        region, moved = self.region, fresh_region(self.samples, row)
        if row in self.usable and len(region.free):
            length = float(self._distances(row))
            moved.shape, moved.radius = region.shape, min(max(length / 2, region.radius), FIRST_RADIUS)
        return moved

    def is_hopeless(self, best: int) -> bool:
        """Whether it is converging on values that are all far worse than that of the sample `best`."""
        region, samples = self.region, self.samples
        if region.radius > 0.02 or not samples.feasible[best]:
            return False
        near = self._distances(self.usable).argsort()[: 2 * len(region.free) + 2]
        return bool(
            samples.values[region.centre] - samples.values[best] > 3 * np.ptp(samples.values[self.usable[near]])
        )

    def shrink(self, factor: float) -> None:
        self.region.radius, self.model = self.region.radius * factor, None

    def propose(self, pending: np.ndarray, rng: np.random.Generator) -> np.ndarray | None:
        """A step downhill if that is due, or else a geometry-improving point. None once it has ended."""
        region = self.region
        region.trials = [trial for trial in region.trials if (pending == trial["point"]).all(axis=1).any()]
        while not self.has_ended:
            model = self.model = self.model or LocalModel(region, self.samples, self.usable, self.unusable, learn=False)
            if not len(model.movable):
                break
            out = steps_to(region, self.samples, pending)
            out = out[np.linalg.norm(out, axis=1) < NEAR * region.radius]
            probe, blindness = model.probe(model.steps, np.zeros(len(region.free)), PROBE * region.radius)
            is_blind = blindness > BLIND
            if len(model.steps) >= len(model.movable) and not (region.is_stuck and is_blind and not len(out)):
                point = self._step(model, out, is_sure=not is_blind)
                if point is not None:
                    return point
                if not len(out) and not is_blind:
                    self.shrink(0.25)
                    continue
            if len(out):
                ahead = steps_to(region, self.samples, region.trials[-1]["point"]) if region.trials else 0 * out[0]
                reach = PROBE * region.radius * math.exp(0.5 * rng.standard_normal())
                probe = model.probe(np.concatenate([model.steps, out]), ahead * rng.uniform(0.3, 1.2), reach, rng)[0]
            return probe
        region.radius = 0.0
        return None

    def _distances(self, rows: Any) -> np.ndarray:
        return np.linalg.norm(steps_to(self.region, self.samples, self.samples.points[rows]), axis=-1)

    def _merits(self, outputs: np.ndarray) -> np.ndarray:
        return outputs[..., 0] + np.maximum(outputs[..., 1:], 0) @ self.region.penalty[self.samples.sides]

    def _judge_trials(self) -> None:
        region, samples, waiting = self.region, self.samples, []
        fresh = samples.rows_since(region.seen)
        for trial in region.trials:
            if (row := fresh.get(trial["point"].tobytes())) is None:
                waiting.append(trial)
                continue
            before, after = self._merits(self.samples.outputs[[trial["centre"], row]])
            ratio, length = (before - after) / trial["gain"], trial["length"]
            if len(trial["margins"]) == len(samples.sides) and not samples.failed[row]:
                region.errors[samples.sides] = np.abs(samples.margins[row] - trial["margins"]) / length**2
            if ratio > 0.1:
                grown = length * (GROW if ratio > 0.6 else 1.0)
                region.radius, region.is_stuck = min(max(grown, SHRINK * region.radius), LARGEST_RADIUS), False
            elif trial["centre"] == region.centre:
                region.is_stuck = True
                if trial["is_sure"] or math.isnan(ratio):
                    factor = RETREAT if math.isnan(ratio) else SHRINK
                    region.radius = min(region.radius, factor * max(length, 0.3 * trial["radius"]))
        region.trials = waiting

    def _recentre(self) -> None:
        region = self.region
        rows = self.usable[self.usable >= region.seen]
        rows = rows[self._distances(rows) < NEAR * region.radius]
        rows = np.append(region.centre, rows)
        region.centre = int(rows[self._merits(self.samples.outputs[rows]).argmin()])

    def _step(self, model: LocalModel, out: np.ndarray, is_sure: bool) -> np.ndarray | None:
        """The model's best step that is unlike those that are `out` or have been made."""
        region, here = self.region, self.samples.outputs[self.region.centre]
        for factor in (1.0, 2.5, 0.4) if len(out) else (1.0,):
            point = model.point_at(model.solve(factor * region.radius)[None])[0]
            step = steps_to(region, self.samples, point)
            length, there = float(np.linalg.norm(step)), here + model.models.rises(step)
            if model.is_limited:
                self._set_penalty(model, here, there)
            gain = float(self._merits(here) - self._merits(there))
            if not (gain > 1e-15 * abs(here[0]) and length > (0.0 if is_sure else 0.02) * region.radius):
                return None
            gaps = np.linalg.norm(np.concatenate([out, model.steps]) - step, axis=1) / length
            if gaps[: len(out)].min(initial=1.0) > 0.25 and gaps.min() > 1e-3:
                point = self.cube.points(self.cube.genes(point[None]))[0]
                trial = {"point": point, "gain": gain, "length": length, "margins": there[1:], "is_sure": is_sure}
                region.trials.append(trial | {"centre": region.centre, "radius": region.radius})
                return point
            if length < 0.9 * factor * region.radius:
                break
        return None

    def _set_penalty(self, model: LocalModel, here: np.ndarray, there: np.ndarray) -> None:
        """Make violation cost enough that a step towards feasibility gains, in whatever units it comes."""
        slopes = np.linalg.norm(model.models.slopes, axis=1)
        units = 1 / np.where(slopes[1:] > 0, slopes[1:], np.inf)
        relief = (np.maximum(here[1:], 0) - np.maximum(there[1:], 0)) @ units
        rate = max(2 * slopes[0], 2 * (there[0] - here[0]) / relief if relief > 0 else 0.0) or 1.0
        penalty, sides = self.region.penalty, self.samples.sides
        penalty[sides] = np.maximum(rate * units, 0.7 * penalty[sides])
