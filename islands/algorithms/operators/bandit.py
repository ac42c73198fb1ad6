"""Adaptive operator selection, by each operator's recent mean reward. A bandit has a column an operator."""

import numpy as np

from islands.algorithms import stream as random
from islands.compiling.jit import kernel

USABLE, TRIES, GAINS, CHANCES = range(4)
LEAST_CHANCE = 0.02  # Beside the best operator's.


def bandit_for(usable: np.ndarray) -> np.ndarray:
    return np.array([usable, usable, 0 * usable, usable.cumsum()], dtype=float)


@kernel(allocates=False, inline=True)
def pull(bandit: np.ndarray, stream: np.ndarray) -> int:
    draw, arm = random.uniform(stream) * bandit[CHANCES, -1], 0
    while bandit[CHANCES, arm] <= draw:
        arm += 1
    return arm


@kernel(allocates=False, inline=True)
def reward(bandit: np.ndarray, arm: int, gain: float) -> None:
    bandit[TRIES, arm] += 1
    bandit[GAINS, arm] += gain


@kernel(allocates=False)
def review(bandit: np.ndarray, kept: float) -> None:
    """Set the chances by the square of each operator's mean gain, and forget all but `kept` of the past.

    Each is credited with a few tries at the best rate, so that one that is seldom tried is not written off.
    """
    best, total = 1e-300, 0.0
    for arm in range(bandit.shape[1]):
        best = max(best, bandit[GAINS, arm] / (bandit[TRIES, arm] + 3))
    for arm in range(bandit.shape[1]):
        merit = (bandit[GAINS, arm] / best + 3) / (bandit[TRIES, arm] + 3)
        total = bandit[CHANCES, arm] = total + bandit[USABLE, arm] * max(merit * merit, LEAST_CHANCE)
        bandit[TRIES, arm] *= kept
        bandit[GAINS, arm] *= kept
