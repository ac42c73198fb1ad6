"""Least-squares quadratics through noisy values. Use them under `one_thread`, so that the bits are repeatable."""

import numpy as np

MOST_TERMS = 99  # With more, cross terms are left out, and then the model is too.
POINTS_A_TERM = 3


class Quadratic:
    """The terms of a quadratic at some points, in coordinates in which the points' covariance is the identity."""

    def __init__(self, points: np.ndarray) -> None:
        (n, dim), self.centre = points.shape, points.mean(axis=0)
        if not _can_fit(n, 1 + 2 * dim):
            raise np.linalg.LinAlgError("too few points, or too many variables")
        self.pairs = np.triu_indices(dim) if _can_fit(n, (dim + 1) * (dim + 2) // 2) else np.diag_indices(dim)
        offsets = points - self.centre
        self.factor = np.linalg.cholesky(offsets.T @ offsets / n)
        z = np.linalg.inv(self.factor) @ offsets.T
        self.terms = np.vstack([np.ones(n), z, z[self.pairs[0]] * z[self.pairs[1]]])  # A column a point.

    def fit(self, values: np.ndarray, weights: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
        """The coefficients, and the residuals."""
        weighted = self.terms if weights is None else self.terms * weights
        gram = weighted @ self.terms.T + 1e-6 * np.eye(len(self.terms))
        coefficients = np.linalg.solve(gram, weighted @ values)
        return coefficients, values - coefficients @ self.terms

    def lowest(self, values: np.ndarray, start: np.ndarray) -> np.ndarray:
        """A Newton step from `start` on a fit that resists outliers. It is short where noise hides the curvature."""
        values, dim = values - np.median(values), len(start)
        residuals = values = values / (np.median(abs(values)) or 1)
        for _ in range(3):
            typical = np.median(abs(residuals)) + 1e-12
            coefficients, residuals = self.fit(values, 1 / (1 + (residuals / (3 * typical)) ** 2))
        half = np.zeros((dim, dim))
        half[self.pairs] = coefficients[dim + 1 :]
        curvatures, axes = np.linalg.eigh(half + half.T)
        slope = coefficients[1 : dim + 1] + (half + half.T) @ np.linalg.solve(self.factor, start - self.centre)
        doubt = 9 * (np.median(abs(residuals)) + 1e-12) / np.sqrt(len(values))
        step = axes @ (axes.T @ slope / (np.maximum(curvatures, 0) + doubt))
        return start - self.factor @ (step / max(1, np.linalg.norm(step) / np.sqrt(dim)))


def _can_fit(points: int, terms: int) -> bool:
    return terms <= MOST_TERMS and points >= POINTS_A_TERM * terms
