"""Differential evolution in which a child replaces the oldest member.

It follows L-SRTDE (Stanovov and Semenkin, 2024), with one population in place of two.
"""

import math

import numpy as np

from islands.algorithms import stream as random
from islands.algorithms.operators import linear
from islands.algorithms.operators.courses import MEMORY, RATE, Population, cross, end_generation, move_child, restart
from islands.compiling.jit import kernel
from islands.evaluation.ranking import HUGE, rank

REDRAWN = 0.5  # Of the genes that leave the bounds. The rest can still reach a bound.
PRESSURE = 3.0  # The best member is e to this power times likelier than the worst to head a difference.
HIGH = 1  # The memory whose crossover rates start high, which is the only one that it uses.


@kernel(allocates=False)
def ask(ga: Population) -> int:
    """Steps are longer the more children have just succeeded, and differences point towards the better members."""
    scalars, x, moves, stream = ga.scalars[0], ga.positions, ga.candidates, ga.stream
    if scalars.over:
        return restart(ga)
    n, usual = scalars.size, 0.4 + 0.25 * math.tanh(5 * scalars.success)
    rank(ga.costs[:n], ga.order[:n])
    for i in range(n):
        step = usual + 0.1 * random.normal(stream)
        elite = x[ga.order[random.below(stream, max(2, n // 6))]]
        a = ga.order[int(-n / PRESSURE * math.log(1 - (1 - math.exp(-PRESSURE)) * random.uniform(stream))) % n]
        b = (a + 1 + random.below(stream, n - 1)) % n
        for j in range(len(elite)):
            moves[i, j] = step * (elite[j] - x[i, j] + x[a, j] - x[b, j])
        rate = ga.memory[HIGH, random.below(stream, MEMORY), RATE] + 0.1 * random.normal(stream)
        ga.traits[i, RATE] = cross(stream, moves[i], rate)
        move_child(ga, i, REDRAWN)
    return n


@kernel(allocates=False)
def tell(ga: Population, costs: np.ndarray) -> None:
    """Children that match their parents take the places in turn, so a member that has no such child dies out."""
    scalars, n = ga.scalars[0], len(costs)
    if scalars.over:
        for i in range(n):
            linear.copy(ga.candidates[i], ga.positions[i])
            ga.costs[i] = costs[i]
        end_generation(ga, n)
        return
    wins, rates, rate_squares = 0, 0.0, 0.0
    for i in range(n):
        if costs[i] <= ga.costs[i]:
            ga.order[wins], wins = i, wins + 1
        if costs[i] < ga.costs[i]:
            weighted = min(ga.costs[i] - costs[i], HUGE) * ga.traits[i, RATE]
            rates, rate_squares, scalars.idle = rates + weighted, rate_squares + weighted * ga.traits[i, RATE], 0
    if rates:
        recalled = ga.memory[HIGH, scalars.generation % MEMORY]
        recalled[RATE] = 0.5 * (recalled[RATE] + rate_squares / rates)
    scalars.success, best = wins / n, linear.lowest(ga.costs, n)
    for i in ga.order[:wins]:
        place = (scalars.newest + 1) % n  # The best member is passed over, unless the child is as good.
        if costs[i] <= ga.costs[best]:
            best = place
        elif place == best:
            place = (place + 1) % n
        linear.copy(ga.candidates[i], ga.positions[place])
        ga.costs[place], scalars.newest = costs[i], place
    end_generation(ga, n)
