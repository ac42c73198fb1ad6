"""A BFGS model of curvature that stays convex, held as factors so that a quadratic program needs no solve."""

import math

import numpy as np

from islands.algorithms.operators.quadratic import times

DAMPING = 0.2  # One step may lower the curvature to this share (Powell, 1978).
OVERRATED = 0.6  # Under this share, it is lowered in all directions: BFGS is slow to unlearn too much (Al-Baali, 1998).


class Hessian:
    """The model is `root.T @ root`, and `factor` is the inverse of `root`."""

    def reset(self, size: int, curvature: float) -> None:
        self.root: np.ndarray = np.eye(size) * math.sqrt(curvature)
        self.factor: np.ndarray = np.eye(size) / math.sqrt(curvature)
        self.updates = 0

    def learn(self, s: np.ndarray, y: np.ndarray) -> None:
        """The step `s` has changed the gradient by `y`."""
        whitened = times(self.root, s)
        ratio, scale = times(s, y) / times(whitened, whitened), 1.0
        if not self.updates and ratio > 0:  # The first guess says little.
            scale = min(max(float(ratio), 1e-2), 1e6)
        if ratio / scale < OVERRATED:
            scale *= max(float(ratio) / scale, DAMPING)
        self.root, self.factor = self.root * math.sqrt(scale), self.factor / math.sqrt(scale)
        whitened, ratio = whitened * math.sqrt(scale), ratio / scale
        if ratio <= 0:
            y = DAMPING * times(self.root.T, whitened)
        elif ratio < DAMPING:
            theta = (1 - DAMPING) / (1 - ratio)
            y = theta * y + (1 - theta) * times(self.root.T, whitened)
        curvature = times(s, y)
        v = whitened * np.sqrt(curvature / times(whitened, whitened))
        change = (y - times(self.root.T, v)) / curvature
        if np.isfinite(factor := self.factor - np.outer(s, times(self.factor.T, change))).all():
            self.factor, self.root, self.updates = factor, self.root + np.outer(v, change), self.updates + 1
