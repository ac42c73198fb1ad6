"""Choosing the weight decay from the training rows, by trying several on parts of them."""

import numpy as np

from islands.neural.descent import polish, small_weights
from islands.neural.problem import TrainingProblem

USUAL = 0.05
"""The decay where none is tried. It is 1 / variance of a normal prior on the weights."""
TRIED = (10.0, 3.0, 1.0, 0.3, 0.1, 0.03, 0.01)
PARTS = 5
ENOUGH = 2000  # Rows held out, over all trials.
STEPS = 60  # Of L-BFGS for each decay, which starts where the last one ended.


def by_trial(problem: TrainingProblem, random: np.random.Generator) -> tuple[float, int]:
    """The decay with the least loss on held-out rows, and the gradients taken. The rows must be in random order."""
    n = problem.n_rows
    if n < 4 * PARTS:
        return USUAL, 0
    free, losses, gradients = problem.wiring.low < problem.wiring.high, np.zeros(len(TRIED)), 0
    for part in range(min(PARTS, -(-ENOUGH * PARTS // n))):
        held = np.arange(n) % PARTS == part
        fitted, judge = problem.on(~held), problem.on(held)
        weights = start = small_weights(problem, random)
        for at, decay in enumerate(TRIED):
            fitted.decay = decay
            # A strong decay leaves units dead, at a point with no gradient. A little of the start revives them.
            weights, taken = polish(
                fitted, weights + 0.2 * (start - (problem.wiring.low + problem.wiring.high) / 2), free, STEPS
            )
            losses[at] += judge.losses(weights[None])[0]
            gradients += taken
    return TRIED[losses.argmin()], gradients
