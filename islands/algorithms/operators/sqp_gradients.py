"""Finite-difference gradients for SQP, from probes that keep to the bounds and the linear constraints.

A point's *outputs* are its value and then each side of each constraint. Steps are in shares of the genes' ranges.
"""

from typing import Any

import numpy as np

from islands.algorithms.operators.quadratic import nearest, times

FINEST, COARSEST = 2e-8, 1e-2  # A finite difference, as a share of its gene's size.
INSIDE = 1e-12  # Steps aim this far inside each constraint, since rounding would leave half of them outside.


class Linearisation:
    """A point, and the gradients of its outputs in the genes `free`. Arrays are replaced, and never changed in place.

    Genes that are `whole` are relaxed: they are evaluated rounded, and their slopes account for the fractions.
    """

    def __init__(self, low: np.ndarray, high: np.ndarray, linear: Any) -> None:
        self.low, self.high, self.linear, self.fineness = low, high, linear, FINEST

    def _start_at(self, point: np.ndarray, outputs: np.ndarray, free: np.ndarray, whole: np.ndarray) -> None:
        self.point, self.free, self.whole, self.width = point, free, whole, (self.high - self.low)[free]
        self.floor, self.ceiling = self.low[free], self.high[free]
        self.kept = np.append(0, 1 + np.flatnonzero(np.isfinite(outputs[1:])))
        self.outputs = self.measured = outputs[self.kept]
        """Those that are `kept`, at `point`. They differ from those `measured` where whole numbers are relaxed."""

    def _moved(self, point: np.ndarray, steps: np.ndarray) -> np.ndarray:
        points = point[None].repeat(len(steps), axis=0)
        points[:, self.free] += steps * self.width
        return points.clip(self.low, self.high)

    def _fractions(self, point: np.ndarray) -> np.ndarray:
        return (point - np.rint(point))[self.free] * self.whole

    def _for_fractions(self, point: np.ndarray) -> np.ndarray:
        """What the fractions that rounding removes would add to the outputs."""
        return times(self.slopes, self._fractions(point) / self.width)

    def _limits(self) -> tuple[np.ndarray, np.ndarray]:
        """The bounds and the linear constraints, as `normals @ step <= limits`."""
        genes, axes = self.point[self.free], np.eye(len(self.free))
        parts = [
            (axes, (self.ceiling - genes) / self.width),
            (-axes, (genes - self.floor) / self.width),
        ]
        if self.linear:
            parts.append(self.linear.limits(self.point, self.free))
        normals, limits = map(np.concatenate, zip(*parts, strict=True))
        return normals, limits + INSIDE

    def _plan_probes(self) -> None:
        """Under linear constraints the gradient is taken just inside them, so that every probe keeps them."""
        genes = self.point[self.free]
        sizes = np.minimum(self.fineness * np.maximum(abs(genes) / self.width, 0.1), COARSEST)
        sizes = np.where(self.whole, np.where(self._fractions(self.point) < 0, -1, 1) / self.width, sizes)
        ends = genes + sizes * self.width
        self.differences = np.where((ends > self.high[self.free]) | (ends < self.low[self.free]), -sizes, sizes)
        if self.linear:
            self.base = self._inside(1.1 * sizes.max())
        self.wanted, self.is_retry = np.arange(len(genes)), False
        self.slopes = np.zeros((len(self.kept), len(genes)))

    def _probes(self) -> np.ndarray:
        steps = np.eye(len(self.free))[self.wanted] * self.differences[self.wanted, None]
        if not self.linear:
            return self._moved(self.point, steps)
        steps = self.linear.along(steps, self.base, self.free)
        return self._moved(self.base, np.vstack([np.zeros(len(self.free)), steps]))

    def _are_probes(self, genes: np.ndarray) -> np.ndarray:
        """The island may have put another point in a probe's place, such as one that it evaluates again."""
        return (abs(genes - self.point) <= 1000 * abs(self.differences).max() * (self.high - self.low)).all(axis=1)

    def _inside(self, room: float) -> np.ndarray:
        """The nearest point that has `room` from each bound and linear constraint, or as much as there is."""
        normals, limits = self._limits()
        normals, limits = normals[limits < 100 * room], limits[limits < 100 * room] / room
        slack = -0.01 * np.eye(len(limits))
        solved = nearest(np.block([[normals, slack], [normals, 0 * slack]]), np.concatenate([limits - 1, limits]))
        return self._moved(self.point, room * solved[0][None, : len(self.free)])[0] if solved else self.point

    def _differentiate(self, genes: np.ndarray, outputs: np.ndarray, is_first: bool) -> bool:
        """True once `slopes` is complete. A probe that fails is tried on the other side."""
        outputs = np.where(self._are_probes(genes)[:, None], outputs, np.nan)
        changes = outputs[1:] - outputs[0] if self.linear else outputs - self.measured
        slopes, known = self.slopes.copy(), np.isfinite(changes)
        slopes[:, self.wanted] = np.where(known, changes / self.differences[self.wanted, None], slopes.T[self.wanted]).T
        self.slopes, failed = slopes, (~known & np.isfinite(self.outputs)).any(axis=1)
        if failed.any() and not self.is_retry:
            self.wanted, self.differences, self.is_retry = self.wanted[failed], -self.differences, True
            return False
        if not slopes[0].any() and known[:, 0].any() and self.fineness < COARSEST / 30 and is_first:
            self.fineness *= 30  # The value may be rounded.
            self._plan_probes()
            return False
        return True
