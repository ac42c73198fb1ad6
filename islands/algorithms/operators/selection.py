"""Selection: who becomes a parent. Each operator fills `picks` with indices into `costs`, drawn independently."""

import math
from typing import Any, NamedTuple

import numpy as np

from islands.algorithms import stream as random
from islands.algorithms.operators.choice import Operator
from islands.compiling.jit import kernel
from islands.evaluation.ranking import INFEASIBLE, rank


class Wheel(NamedTuple):
    """A selection's strength, and room for a weight and a rank a member."""

    strength: float
    weights: np.ndarray
    order: np.ndarray


def wheel_for(strength: float, size: int) -> Wheel:
    return Wheel(strength, np.zeros(size), np.zeros(size, dtype=np.int64))


@kernel(allocates=False)
def tournament(costs: np.ndarray, picks: np.ndarray, wheel: Wheel, stream: np.ndarray) -> None:
    """The best of `strength` members, drawn with replacement."""
    for bout in range(int(wheel.strength)):
        key = random.word(stream)
        for k in range(len(picks)):
            rival = np.uint64(random.bits_at(key, k)) * np.uint64(len(costs)) >> np.uint64(32)
            holder = np.uint64(picks[k]) if bout else rival
            picks[k] = holder + (rival - holder) * np.uint64(costs[rival] < costs[holder])  # No branch to mispredict.


@kernel(allocates=False)
def fitness(costs: np.ndarray, weights: np.ndarray) -> None:
    """From 0 for the worst to 1 for the best. Violations count only where none is feasible, and failures never."""
    best, worst = math.inf, -math.inf
    for cost in costs:
        best = min(best, cost)
    limit = INFEASIBLE if best < INFEASIBLE else math.inf
    for cost in costs:
        worst = max(worst, cost) if cost < limit else worst
    for i, cost in enumerate(costs):  # Halved, since the difference of two huge costs could overflow.
        weights[i] = 1.0 if cost == best else (worst / 2 - cost / 2) / (worst / 2 - best / 2) if cost < worst else 0.0


@kernel(allocates=False)
def _moments(weights: np.ndarray) -> tuple[float, float]:
    mean = variance = 0.0
    for weight in weights:
        mean += weight / len(weights)
    for weight in weights:
        variance += (weight - mean) ** 2 / len(weights)
    return mean, math.sqrt(variance)


@kernel(allocates=False)
def by_fitness(costs: np.ndarray, weights: np.ndarray, wheel: Wheel) -> None:
    fitness(costs, weights)


@kernel(allocates=False)
def by_sigma_truncation(costs: np.ndarray, weights: np.ndarray, wheel: Wheel) -> None:
    """F' = max(0, F - (mean - a std))."""
    fitness(costs, weights)
    mean, deviation = _moments(weights)
    for i in range(len(weights)):
        weights[i] = max(0.0, weights[i] - (mean - wheel.strength * deviation))


@kernel(allocates=False)
def by_linear_scaling(costs: np.ndarray, weights: np.ndarray, wheel: Wheel) -> None:
    """F' = a F + b keeps the mean and gives the best `strength` times it, or as much as leaves none negative."""
    fitness(costs, weights)
    mean, _ = _moments(weights)
    slope = min((wheel.strength - 1) * mean / (1 - mean), 1.0) if mean < 1 else 0.0
    for i in range(len(weights)):
        weights[i] = mean + slope * (weights[i] - mean)


@kernel(allocates=False)
def by_power_scaling(costs: np.ndarray, weights: np.ndarray, wheel: Wheel) -> None:
    """F' = F ^ k."""
    fitness(costs, weights)
    for i in range(len(weights)):
        weights[i] **= wheel.strength


@kernel(allocates=False)
def by_rank(costs: np.ndarray, weights: np.ndarray, wheel: Wheel) -> None:
    """Baker's linear ranking: the best expects `strength` picks in n, and the worst 2 - `strength`."""
    n = len(costs)
    rank(costs, wheel.order[:n])
    for place in range(n):
        weights[wheel.order[place]] = wheel.strength - 2 * (wheel.strength - 1) * place / max(n - 1, 1)


@kernel(allocates=False)
def spin(weights: np.ndarray, picks: np.ndarray, stream: np.ndarray) -> None:
    """Pick in proportion to `weights`, or evenly if all are 0. They are left as cumulative sums."""
    n = len(weights)
    for i in range(1, n):
        weights[i] += weights[i - 1]
    for k in range(len(picks)):
        draw = random.uniform(stream)
        mark, first, left = draw * weights[n - 1], 0, n
        while left > 1:  # The first sum above the mark, by bisection with no branch to mispredict.
            half = left >> 1
            first += half * (weights[first + half - 1] <= mark)
            left -= half
        picks[k] = first if weights[n - 1] > 0 else int(draw * n)


def _roulette(weigh: Any) -> Any:
    def roulette(costs: np.ndarray, picks: np.ndarray, wheel: Wheel, stream: np.ndarray) -> None:
        weights = wheel.weights[: len(costs)]
        weigh(costs, weights, wheel)
        spin(weights, picks, stream)

    return kernel(allocates=False)(roulette)


SELECTIONS = {
    "tournament": Operator(tournament, "size", 2, 1, 1000),
    "rank": Operator(_roulette(by_rank), "pressure", 1.8, 1, 2),
    "roulette": Operator(_roulette(by_fitness)),
    "sigma_truncation": Operator(_roulette(by_sigma_truncation), "a", 2.0, 1, 5),
    "linear_scaling": Operator(_roulette(by_linear_scaling), "pressure", 2.0, 1, 1000),
    "power_scaling": Operator(_roulette(by_power_scaling), "k", 2.0, 0, 1000),
}
