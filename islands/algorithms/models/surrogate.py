"""A global surrogate, which ranks candidates by expected improvement and by their chance of being feasible."""

import math
from typing import Any

import numpy as np

from islands.algorithms.models import gaussian_process
from islands.algorithms.models.gaussian_process import GaussianProcess
from islands.algorithms.models.samples import Samples
from islands.space.features import feature_genes, features

MOST_SAMPLES = 100
NOISY = math.log(0.03)  # The least share of the variance that is noise, once the run has found some.


class Surrogate:
    """One process models the value, one the constraints, and one whether a call fails.

    `tuning` lasts from one surrogate to the next. It holds each process's parameters, and when they were last tuned.
    """

    def __init__(self, samples: Samples, tuning: dict[str, Any], noisy: bool) -> None:
        self.samples, self.tuning, cube = samples, tuning, samples.cube
        self.owners = feature_genes(cube.space)
        rows = self._chosen(
            samples.order if noisy else samples.distinct,
            tuning.get("incumbent", samples.best) if noisy else samples.best,
        )
        self.rows, self.elites = rows, rows
        """Rows, best first."""
        self.values, self.limits, self.record = None, [], None
        if len(valued := rows[~np.isnan(samples.values[rows])]) > 1:
            targets = _warped(samples.values[valued], samples.feasible[valued])
            least_noise = NOISY if noisy else gaussian_process.LEAST_NOISE
            self.values = self._process("values", valued, targets[:, None], least_noise)
            smoothed = self.values.smoothed[:, 0]
            if (feasible := samples.feasible[valued]).any():
                self.record = smoothed[feasible].min()
                self.elites = valued[np.where(feasible, smoothed, np.inf).argsort(kind="stable")]
                tuning["incumbent"] = int(self.elites[0])
        if len(samples.sides) and len(known := rows[~samples.failed[rows]]) > 1:
            margins = samples.margins[known]
            typical = np.median(np.abs(margins), axis=0) + 1e-9 * np.abs(margins).max(axis=0) + 1e-300
            self.limits.append(self._process("constraints", known, np.arcsinh(margins / typical)))
        if samples.failed[rows].any():
            self.limits.append(self._process("failures", rows, np.where(samples.failed[rows], 1.0, -1.0)[:, None]))

    def promise(self, points: np.ndarray) -> np.ndarray:
        """The logarithm of each point's expected improvement, times its chance of meeting every limit."""
        where, promise = self.features(points), np.zeros(len(points))
        if self.values and self.record is not None:
            mean, deviation = (each[:, 0] for each in self.values.predict(where))
            promise += np.log(deviation) + _log_improvement((self.record - mean) / deviation)
        for process in self.limits:
            mean, deviation = process.predict(where)
            promise += _log_chance(-mean / deviation).sum(axis=1)
        return promise

    def features(self, points: np.ndarray) -> np.ndarray:
        cube = self.samples.cube
        if cube.is_real:
            return points - 0.5
        return (features(cube.space, cube.genes(points)) - 0.5) * np.where(cube.unordered[self.owners], 0.5, 1.0)

    def _chosen(self, rows: np.ndarray, incumbent: int) -> np.ndarray:
        """Of too many, those nearest the incumbent, and the best of the others."""
        if len(rows) <= MOST_SAMPLES:
            return rows
        offsets = self.features(self.samples.points[rows]) - self.features(self.samples.points[[incumbent]])
        keep = np.zeros(len(rows), bool)
        keep[np.einsum("ij,ij->i", offsets, offsets).argsort(kind="stable")[: MOST_SAMPLES // 2]] = True
        keep[np.flatnonzero(~keep)[: MOST_SAMPLES // 4]] = True
        others = np.flatnonzero(~keep)
        keep[others[rows[others].argsort()[-(MOST_SAMPLES // 4) :]]] = True
        return rows[keep]

    def _process(
        self, name: str, rows: np.ndarray, targets: np.ndarray, least_noise: float = gaussian_process.LEAST_NOISE
    ) -> GaussianProcess:
        where, count = self.features(self.samples.points[rows]), len(self.samples)
        parameters, due = self.tuning.get(name) or (gaussian_process.first_parameters(self.samples.cube.dim), 0)
        if count >= due or parameters[-1] < least_noise:
            parameters = gaussian_process.tuned(where, targets, self.owners, parameters, least_noise)
            self.tuning[name] = parameters, count + 2 + count // 10
        return GaussianProcess(where, targets, self.owners, parameters)


def _warped(values: np.ndarray, feasible: np.ndarray) -> np.ndarray:
    """Values on a scale that is even near the best and logarithmic far from it, so that no outlier rules the model."""
    rises = values - (values[feasible].min() if feasible.any() else values.min())
    sizes = np.sort(np.abs(rises[rises != 0]))
    return np.arcsinh(rises / (sizes[len(sizes) // 2] / 2)) if len(sizes) else rises


_Z = np.linspace(-8.0, 8.0, 321)
_CHANCE = np.array([math.erfc(-z / math.sqrt(2)) / 2 for z in _Z])
_LOG_CHANCE = np.log(_CHANCE)
_LOG_IMPROVEMENT = np.log(_Z * _CHANCE + np.exp(-(_Z**2) / 2) / math.sqrt(2 * math.pi))


def _log_chance(z: np.ndarray) -> np.ndarray:
    """Of a standard normal number lying below `z`."""
    return np.interp(z, _Z, _LOG_CHANCE) - _tail(z)


def _log_improvement(z: np.ndarray) -> np.ndarray:
    """How far, on average, it falls short of `z`."""
    return np.interp(z, _Z, _LOG_IMPROVEMENT) - _tail(z) + np.log(np.maximum(z / _Z[-1], 1))


def _tail(z: np.ndarray) -> np.ndarray:
    return (np.minimum(z, _Z[0]) ** 2 - _Z[0] ** 2) / 2
