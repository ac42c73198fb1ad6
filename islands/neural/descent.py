"""Training by gradient: back-propagation with momentum, and the L-BFGS polish."""

import copy
from dataclasses import dataclass

import numpy as np

from islands.algorithms.rows import dot
from islands.compiling.jit import kernel
from islands.errors import RunError, check_count, check_number
from islands.neural.problem import TrainingProblem

STEPS = 500
DETOUR = (1.0, 0.1, 0.01)
MEMORY = 12  # Steps that L-BFGS remembers.
TOLERANCE = 1e-5  # It stops once that many steps together gain less than this share of the value.


def small_weights(problem: TrainingProblem, random: np.random.Generator) -> np.ndarray:
    """A start from which gradients flow: the middle of the bounds, where a tanh unit is far from saturated."""
    wiring = problem.wiring
    fan_in = np.bincount(wiring.owner)[wiring.owner]
    reach = (wiring.high - wiring.low) / 4 if problem.model.fuzzy else np.minimum(wiring.high, np.sqrt(3 / fan_in))
    return (wiring.low + wiring.high) / 2 + reach * random.uniform(-1, 1, len(reach))


@dataclass(frozen=True)
class Backprop:
    """Gradient descent with momentum, a step for each 64 rows, for `epochs` passes over the table."""

    rate: float = 0.05
    momentum: float = 0.9
    epochs: int = 500

    def __post_init__(self) -> None:
        check_number("rate", self.rate, 1e-12)
        check_number("momentum", self.momentum, 0, 1)
        object.__setattr__(self, "epochs", check_count("epochs", self.epochs))

    def train(self, problem: TrainingProblem, random: np.random.Generator) -> np.ndarray:
        """The problem's rows should be in random order."""
        weights, rates = small_weights(problem, random), self.rate * (problem.wiring.low < problem.wiring.high)
        velocity = np.zeros_like(weights)
        for _ in range(self.epochs):
            with np.errstate(all="ignore"):
                for block in random.permutation(len(problem.blocks)).tolist():
                    velocity = self.momentum * velocity - rates * problem.gradient(weights, block)[1]
                    weights += velocity
            if not np.abs(weights).max() < 1e15:
                raise RunError(f"back-propagation diverged: lower its rate from {self.rate:g}")
        return weights


def polish(
    problem: TrainingProblem, weights: np.ndarray, free: np.ndarray, steps: int = STEPS
) -> tuple[np.ndarray, int]:
    """L-BFGS on the `free` weights, which may leave their bounds. Returns no worse weights, and the gradients taken."""
    weights = weights.astype(float)
    value, slope = problem.gradient(weights)
    slope *= free
    moves, changes = np.zeros((2, MEMORY, len(weights)))
    values, stored, taken = [value], 0, 1
    while taken < steps:
        move = _direction(slope, moves, changes, stored)
        while (expected := (move * slope).sum()) < -1e-12:
            new_value, new_slope = problem.gradient(weights + move)
            taken += 1
            if new_value <= value + 1e-4 * expected:
                break
            move *= 0.3
        else:
            break
        new_slope *= free
        change = new_slope - slope
        if (move * change).sum() > 0:
            moves[stored % MEMORY], changes[stored % MEMORY] = move, change
            stored += 1
        weights, value, slope = weights + move, new_value, new_slope
        values.append(value)
        if len(values) > MEMORY and values[-MEMORY] - value < TOLERANCE * value:
            break
    return weights, taken


def polish_evolved(problem: TrainingProblem, weights: np.ndarray, free: np.ndarray) -> tuple[np.ndarray, int]:
    """Evolution leaves units saturated, where a weak decay traps L-BFGS. So it also goes by way of stronger decays,
    and the lower of the two ends is kept. Returns the weights, and the gradients taken."""
    best, taken = polish(problem, weights, free)
    detour = [decay * max(1, problem.n_rows / 1000) for decay in DETOUR]
    if stronger := [decay for decay in detour if decay > 2 * problem.decay]:
        stage = copy.copy(problem)
        for decay in [*stronger, problem.decay]:
            stage.decay = decay
            weights, more = polish(stage, weights, free, STEPS // 5 if decay in stronger else STEPS)
            taken += more
        best = (best, weights)[problem.losses(np.stack([best, weights])).argmin()]
    return best, taken


@kernel
def _direction(slope: np.ndarray, moves: np.ndarray, changes: np.ndarray, stored: int) -> np.ndarray:
    """Nocedal's two-loop recursion, over a ring of the last moves and the changes of slope that they brought."""
    q, alpha, oldest = np.empty(len(slope)), np.empty(MEMORY), max(0, stored - MEMORY)
    for i in range(len(q)):
        q[i] = -slope[i]
    for k in range(stored - 1, oldest - 1, -1):
        s, y = moves[k % MEMORY], changes[k % MEMORY]
        alpha[k % MEMORY] = a = dot(s, q) / dot(s, y)
        for i in range(len(q)):
            q[i] -= a * y[i]
    s, y = moves[(stored - 1) % MEMORY], changes[(stored - 1) % MEMORY]
    scale = dot(s, y) / dot(y, y) if stored else 1 / (1 + dot(q, q) ** 0.5)
    for i in range(len(q)):
        q[i] *= scale
    for k in range(oldest, stored):
        s, y = moves[k % MEMORY], changes[k % MEMORY]
        a = alpha[k % MEMORY] - dot(y, q) / dot(s, y)
        for i in range(len(q)):
            q[i] += a * s[i]
    return q
