"""Gaussian process regression with a Matérn 5/2 kernel, a length scale a variable, and noise."""

import math

import numpy as np

from islands.algorithms.models.samples import squared_distances

SCALE_PRIOR, NOISE_PRIOR = 1.0, 3.0  # Standard deviations of logarithms.
LEAST_NOISE, MOST_NOISE = math.log(1e-6), math.log(3.0)


def first_parameters(dim: int) -> np.ndarray:
    """The logarithms of each variable's length scale, and last of the noise's share of the variance."""
    return np.append(np.full(dim, math.log(0.3 * math.sqrt(dim))), math.log(1e-2))


class GaussianProcess:
    """A model for each column of `targets`. They share `parameters`, but each has its own mean and variance.

    A variable may have several `features`: `owners` says whose each is.
    """

    def __init__(self, features: np.ndarray, targets: np.ndarray, owners: np.ndarray, parameters: np.ndarray) -> None:
        self.owners, self.parameters = owners, parameters
        self.stretch = math.sqrt(5) * np.exp(-parameters[owners])
        self.features = features * self.stretch
        self.distances = np.sqrt(squared_distances(self.features, self.features))
        covariance = _matern(self.distances)
        covariance.flat[:: len(features) + 1] += math.exp(parameters[-1])
        self.inverse = np.linalg.inv(covariance)
        shares = self.inverse.sum(axis=0)
        self.mean = (shares @ targets / shares.sum() + targets.mean(axis=0)) / 2
        self.weights = self.inverse @ (targets - self.mean)
        self.variance = np.maximum(((targets - self.mean) * self.weights).mean(axis=0), 1e-12)
        self.smoothed = targets - math.exp(parameters[-1]) * self.weights
        """The targets without their noise."""

    def predict(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Means and standard deviations, a row a point and a column a model."""
        covariance = _matern(np.sqrt(squared_distances(features * self.stretch, self.features)))
        unexplained = np.maximum(1 - np.einsum("ij,ij->i", covariance @ self.inverse, covariance), 1e-9)
        return self.mean + covariance @ self.weights, np.sqrt(unexplained[:, None] * self.variance)

    def ascent(self) -> np.ndarray:
        """The gradient of the parameters' log posterior."""
        count, scales = len(self.variance), self.parameters[:-1]
        pull = ((self.weights / self.variance) @ self.weights.T / count - self.inverse) / 2
        pairs = pull * (1 + self.distances) * np.exp(-self.distances) / 3
        by_feature = 2 * (pairs.sum(axis=1) @ self.features**2 - (self.features * (pairs @ self.features)).sum(axis=0))
        expected = first_parameters(len(scales))
        by_scale = np.bincount(self.owners, by_feature, len(scales))
        by_scale -= (scales - scales.mean()) / SCALE_PRIOR**2 + (scales.mean() - expected[0]) * 2 / len(scales)
        by_noise = math.exp(self.parameters[-1]) * pull.trace() - (self.parameters[-1] - expected[-1]) / NOISE_PRIOR**2
        return np.append(by_scale, by_noise)


def tuned(
    features: np.ndarray, targets: np.ndarray, owners: np.ndarray, parameters: np.ndarray, least_noise: float
) -> np.ndarray:
    """The parameters after a few steps of resilient backpropagation (Riedmiller and Braun, 1993)."""
    sizes, last = np.append(np.full(len(parameters) - 1, 0.2), 0.6), np.zeros(len(parameters))
    for _ in range(4):
        signs = np.sign(GaussianProcess(features, targets, owners, parameters).ascent())
        sizes, last = sizes * np.where(signs * last < 0, 0.5, 1.0), signs
        parameters = parameters + sizes * signs
        parameters[-1] = min(max(parameters[-1], least_noise), MOST_NOISE)
    return parameters


def _matern(distances: np.ndarray) -> np.ndarray:
    return (1 + distances * (1 + distances / 3)) * np.exp(-distances)
