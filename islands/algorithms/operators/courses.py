"""What the kinds of differential evolution share. A course is one run, in which the population shrinks to its least."""

import math
from typing import NamedTuple

import numpy as np

from islands.algorithms import stream as random
from islands.algorithms.operators import linear
from islands.algorithms.rows import clip
from islands.algorithms.sizing import spend
from islands.compiling.jit import kernel

SHORTEST, FIRST_COURSE = 50.0, 600  # Evaluations a variable: the least in a course, and the first with no end in sight.
FORESIGHT = 8  # If the end is known, a course may be this many times longer. One long course beats several short ones.
MEMORY = 5  # Generations whose successful rates are remembered.
STEP, RATE, TURNED = range(3)  # What a child was made with: its step, its crossover rate, and whether on learnt axes.


class Population(NamedTuple):
    candidates: np.ndarray
    positions: np.ndarray
    costs: np.ndarray
    values: np.ndarray  # Under constraints, what the costs of infeasible members hide.
    archive: np.ndarray  # Parents that lost their place.
    traits: np.ndarray
    memory: np.ndarray  # By kind of axes, generation, and STEP or RATE.
    covariance: np.ndarray
    factor: np.ndarray
    block: np.ndarray
    order: np.ndarray
    low: np.ndarray
    high: np.ndarray
    discrete: np.ndarray
    stream: np.ndarray
    scalars: np.ndarray


@kernel(allocates=False)
def _plan(ga: Population) -> None:
    """Move the end of the course with the evaluations that the island expects."""
    scalars = ga.scalars[0]
    length = clip(scalars.end - scalars.began, SHORTEST * len(ga.low), scalars.longest)
    scalars.horizon = max(scalars.began + int(length), scalars.spent + 1)


@kernel(allocates=False)
def restart(ga: Population) -> int:
    """A new population, as large as the budget that is left can bring to an end."""
    scalars = ga.scalars[0]
    scalars.began, scalars.archived, scalars.generation, scalars.idle, scalars.turning = scalars.spent, 0, 0, 0, 0.5
    if scalars.open_ended:  # With no end in sight, a course costs as much as all before it.
        foresight = FORESIGHT if scalars.end < math.inf else 1
        scalars.longest = foresight * max(FIRST_COURSE * len(ga.low), scalars.spent)
        _plan(ga)
    scalars.left, scalars.success = 1.0, 0.5
    wanted = int(scalars.breadth * math.sqrt(scalars.horizon - scalars.spent))
    scalars.first = max(scalars.least, min(wanted, len(ga.costs)))
    for kind in range(2):
        for k in range(MEMORY):
            ga.memory[kind, k, STEP], ga.memory[kind, k, RATE] = 0.5, 0.5 + 0.3 * kind
    random.scatter(ga.stream, ga.low, ga.high, ga.candidates[: scalars.first])
    return scalars.first


@kernel(allocates=False)
def cross(stream: np.ndarray, move: np.ndarray, rate: float) -> float:
    """Keep each part of `move` with probability `rate`, and one for certain. Returns the share that is kept."""
    certain, key, count = random.below(stream, len(move)), random.word(stream), 0
    for j in range(len(move)):
        is_kept = (j == certain) | (random.uniform_at(key, j) < rate)
        move[j], count = move[j] if is_kept else 0.0, count + is_kept
    return count / len(move)


@kernel(allocates=False)
def move_child(ga: Population, i: int, redrawn: float) -> None:
    """Add member `i` to its child's move. A gene that leaves the bounds goes half way to them, or may be `redrawn`."""
    parent, child, stream = ga.positions[i], ga.candidates[i], ga.stream
    nudged, strays = random.below(stream, len(child)), 0
    if ga.discrete[nudged] and random.uniform(stream) < 0.1:  # Differences die out once all round to the same number.
        child[nudged] += 1.0 if random.uniform(stream) < 0.5 else -1.0
    for j in range(len(child)):
        child[j] += parent[j]
        strays += child[j] != clip(child[j], ga.low[j], ga.high[j])
    if not strays:
        return
    for j in range(len(child)):
        inside = clip(child[j], ga.low[j], ga.high[j])
        if child[j] != inside:
            child[j] = 0.5 * (inside + parent[j])
            if redrawn and random.uniform(stream) < redrawn:
                child[j] = ga.low[j] + random.uniform(stream) * (ga.high[j] - ga.low[j])


@kernel(allocates=False)
def _shrink(ga: Population) -> None:
    """Drop the worst members, down a straight line that reaches the least size at the horizon."""
    scalars = ga.scalars[0]
    while scalars.size > scalars.least + (scalars.first - scalars.least) * scalars.left + 0.5:
        worst = linear.highest(ga.costs, scalars.size)
        scalars.size -= 1
        linear.copy(ga.positions[scalars.size], ga.positions[worst])
        ga.costs[worst], ga.values[worst] = ga.costs[scalars.size], ga.values[scalars.size]
    scalars.archived = min(scalars.archived, scalars.size)


@kernel(allocates=False)
def end_generation(ga: Population, n: int) -> None:
    scalars = ga.scalars[0]
    scalars.size, scalars.generation, scalars.idle = n, scalars.generation + 1, scalars.idle + 1
    best, worst = ga.costs[linear.lowest(ga.costs, n)], ga.costs[linear.highest(ga.costs, n)]
    if scalars.open_ended:
        _plan(ga)
    scalars.left *= 1 - n / max(scalars.horizon - scalars.spent, n)  # So a horizon that moves changes only the pace.
    outlived = spend(scalars, n)
    _shrink(ga)
    converged = scalars.generation > 10 and worst - best <= 1e-14 * abs(best)
    scalars.over = converged or scalars.idle > 50 + len(ga.low) or (outlived and scalars.first > scalars.least)
