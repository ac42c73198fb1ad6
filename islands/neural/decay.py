"""Choosing the weight decay from the training rows, by trying several on parts of them.

A decay is 1 / variance of a normal prior on the weights.
"""

import math

import numpy as np

from islands.neural.descent import polish, small_weights
from islands.neural.problem import TrainingProblem

TRIED = (30.0, 10.0, 3.0, 1.0, 0.3, 0.1, 0.03, 0.01, 0.003, 0.001)
PARTS = 5
ENOUGH = 2000  # Rows held out, over all parts.
STEPS = 60  # Of L-BFGS for each decay, which starts where the last one ended.
PATIENCE = 2  # Decays that are tried past the best so far.


def usual(n_rows: int) -> float:
    """The decay where none is tried. A handful of rows would be outweighed by the full amount."""
    return min(0.3, n_rows / 400)


def by_trial(problem: TrainingProblem, random: np.random.Generator) -> tuple[float, int]:
    """The decay with the least loss on held-out rows, and the gradients taken. The rows must be in random order."""
    n, wiring = problem.n_rows, problem.wiring
    if n < 4 * PARTS:
        return usual(n), 0
    held = [np.arange(n) % PARTS == part for part in range(min(PARTS, math.ceil(ENOUGH * PARTS / n)))]
    parts = [(problem.on(~rows), problem.on(rows)) for rows in held]
    weights = [small_weights(problem, random) for _ in parts]
    # A strong decay leaves units dead, at a point with no gradient. A nudge revives them.
    nudges = [0.2 * (start - (wiring.low + wiring.high) / 2) for start in weights]
    losses: list[float] = []
    gradients = 0
    for decay in TRIED:
        for at, (fitted, _) in enumerate(parts):
            fitted.decay = decay
            weights[at], taken = polish(fitted, weights[at] + nudges[at], wiring.low < wiring.high, STEPS)
            gradients += taken
        losses.append(sum(judge.losses(each[None])[0] for each, (_, judge) in zip(weights, parts, strict=True)))
        if decay < 1 and len(losses) - np.argmin(losses) > PATIENCE:  # Above 1, the weights may still all be near zero.
            break
    return TRIED[np.argmin(losses)], gradients
