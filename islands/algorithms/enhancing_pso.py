"""The swarm of HGAPSO across islands. It gives each of a GA's children a flight, and polishes the best with CMA-ES."""

import dataclasses
import functools
import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from islands.algorithms import cmaes
from islands.algorithms import stream as random
from islands.algorithms.elite_ga import RADIUS, TIE
from islands.algorithms.operators import covariance, linear
from islands.algorithms.operators.elites import (
    UNBRED,
    UNFINISHED,
    Elites,
    Finds,
    admit,
    admit_each,
    count_below,
    finds_for,
    note_find,
)
from islands.algorithms.operators.flight import Flight, Flying
from islands.algorithms.operators.neighbourhoods import neighbours_in
from islands.algorithms.operators.starts import spread
from islands.algorithms.operators.survival import remember
from islands.algorithms.recipe import Habitat, Individuals
from islands.algorithms.rows import aligned, clip
from islands.algorithms.sizing import SizedRecipe
from islands.algorithms.state import numbers
from islands.compiling.jit import kernel

SWARM = Flying(inertia=0.6, cognitive=1.5, social=1.5)
FRESH = 0.3  # The share of flights that start around a random point, though a child is waiting.
SHORTEST, LONGEST, LENGTHENING = 50.0, 200.0, 60.0  # Evaluations a variable in a flight: half way after so many.
REMEMBERED = 20  # Earlier flights that one is compared with, at a quarter and at half of its length.
KEPT = (0.35, 0.39)  # It goes on if it is within this share of the best of them.
POLISHED = 3  # A flight that would rank this high among the island's elites is polished,
ROUND, MOST_ROUNDS = 100, 10  # in rounds of this many evaluations a variable.
MOST_WAITING = 6
STARTING, FLYING, POLISHING = range(3)


class Queue(NamedTuple):
    """Children that wait for a flight. The newest is last, and goes first. A row is always to spare."""

    children: np.ndarray
    spreads: np.ndarray
    origins: np.ndarray


class Swarm(NamedTuple):
    candidates: np.ndarray
    bests: np.ndarray
    best_costs: np.ndarray
    flight: Flight
    polish: cmaes.Swarm
    positions: np.ndarray  # The members: the best of this flight, and then the elites.
    costs: np.ndarray
    elites: Elites
    queue: Queue
    finds: Finds
    earlier: np.ndarray  # The best costs of earlier flights: by stage, by origin, and in a ring.
    stream: np.ndarray
    scalars: np.ndarray


@kernel(allocates=False)
def _launch(swarm: Swarm) -> None:
    """Scatter the particles about the next child or, with none waiting, about a random point.

    A flight is no longer than all those before it, so that the first results come back soon.
    """
    scalars, queue, low, high = swarm.scalars[0], swarm.queue, swarm.polish.low, swarm.polish.high
    is_bred = scalars.waiting > 0 and random.uniform(swarm.stream) > FRESH
    scalars.waiting -= is_bred
    child, spreads = queue.children[scalars.waiting], queue.spreads[scalars.waiting]
    if not is_bred:
        share, queue.origins[scalars.waiting] = 0.05 + 0.25 * random.uniform(swarm.stream), UNBRED
        for j in range(len(child)):
            width = high[j] - low[j]
            child[j], spreads[j] = low[j] + random.uniform(swarm.stream) * width, share * width
    for i in range(len(swarm.bests)):
        swarm.best_costs[i] = math.inf
        for j in range(len(child)):
            swarm.candidates[i, j] = clip(child[j] + spreads[j] * random.normal(swarm.stream), low[j], high[j])
            swarm.flight.velocities[i, j] = 0.5 * spreads[j] * random.normal(swarm.stream)
    grown = scalars.flights / (scalars.flights + LENGTHENING)
    scalars.length = min(int(len(child) * (SHORTEST + (LONGEST - SHORTEST) * grown)), scalars.total)
    scalars.origin, scalars.task, scalars.spent, scalars.stage = int(queue.origins[scalars.waiting]), FLYING, 0, 0
    scalars.flights += 1
    swarm.costs[0] = math.inf


@functools.cache
def _asker(fly: Any) -> Any:
    def ask(swarm: Swarm) -> int:
        task, n = swarm.scalars[0].task, len(swarm.bests)
        if task == STARTING:
            _launch(swarm)
        elif task == FLYING:
            fly(swarm.candidates[:n], swarm.bests, swarm.best_costs, swarm.flight, 1, swarm.stream)
        else:
            cmaes.ask(swarm.polish)
        return n

    return kernel(allocates=False)(ask)


@kernel(allocates=False)
def _is_behind(swarm: Swarm) -> bool:
    """Whether most earlier flights of its origin were better at this stage, and it is not among the best elites."""
    scalars, cost = swarm.scalars[0], swarm.costs[0]
    earlier = swarm.earlier[scalars.stage, scalars.origin]
    known, better = count_below(earlier, math.inf), count_below(earlier, cost)
    earlier[known if known < REMEMBERED else scalars.flights % REMEMBERED] = cost
    is_promising = count_below(swarm.elites.costs, cost) < POLISHED
    return known >= 4 and better > (1 - KEPT[scalars.stage]) * known and not is_promising


@kernel(allocates=False)
def _begin_polish(swarm: Swarm) -> None:
    """CMA-ES starts at the flight's best, with the scales at which the personal bests lie around it."""
    scalars, scales, (n, dim) = swarm.scalars[0], swarm.flight.velocities[0], swarm.bests.shape
    total = 0.0
    for j in range(dim):
        square = 0.0
        for i in range(n):
            if 2 * count_below(swarm.best_costs, swarm.best_costs[i]) < n:
                square += 2 / n * ((swarm.bests[i, j] - swarm.positions[0, j]) / swarm.elites.width[j]) ** 2
        scales[j], total = math.sqrt(square), total + square
    sigma = max(math.sqrt(total / dim), 1e-4)
    linear.copy(swarm.positions[0], swarm.polish.model.vectors[covariance.CENTRE])
    cmaes.begin_run(swarm.polish, sigma)
    for j in range(dim):
        swarm.polish.model.factor[j, -1] = max(scales[j] / sigma, 0.1)
        swarm.polish.model.covariance[j, -1] = swarm.polish.model.factor[j, -1] ** 2
    for i in range(len(swarm.polish.costs)):
        swarm.polish.costs[i] = math.inf
    scalars.task, scalars.spent, scalars.stage, scalars.before = POLISHING, 0, 0, swarm.costs[0]


@kernel(allocates=False)
def _is_polished(swarm: Swarm) -> bool:
    """Whether CMA-ES has converged, or its last round gained too little to change its rank among the elites."""
    scalars, cost = swarm.scalars[0], swarm.costs[0]
    if scalars.spent < (scalars.stage + 1) * ROUND * swarm.bests.shape[1]:
        return swarm.polish.scalars[0].over
    elites = swarm.elites.costs
    gain, best, third = scalars.before - cost, elites[linear.lowest(elites, len(elites))], math.inf
    for other in elites:
        third = min(third, other) if count_below(elites, other) >= POLISHED - 1 else third
    scalars.stage, scalars.before = scalars.stage + 1, cost
    is_slow = 15 * gain < cost - best or 1000 * gain < third - best < math.inf
    return (is_slow if gain > 0 else scalars.stage > 1) or scalars.stage == MOST_ROUNDS or swarm.polish.scalars[0].over


@kernel(allocates=False)
def _land(swarm: Swarm, origin: int) -> None:
    note_find(swarm.finds, swarm.positions[0], swarm.costs[0], origin)
    admit(swarm.elites, swarm.positions[0], swarm.costs[0])
    swarm.scalars[0].task = STARTING


@kernel(allocates=False)
def _tell(swarm: Swarm, costs: np.ndarray) -> None:
    scalars, best = swarm.scalars[0], linear.lowest(costs, len(costs))
    if costs[best] < swarm.costs[0]:
        linear.copy(swarm.candidates[best], swarm.positions[0])
        swarm.costs[0] = costs[best]
    scalars.spent, scalars.total = scalars.spent + len(costs), scalars.total + len(costs)
    if scalars.task == POLISHING:
        cmaes.tell(swarm.polish, costs)
        if _is_polished(swarm):
            _land(swarm, scalars.origin)
        return
    remember(swarm.bests, swarm.best_costs, swarm.candidates, costs)
    if scalars.length < SHORTEST * swarm.bests.shape[1]:
        if scalars.spent >= scalars.length:
            _land(swarm, int(UNFINISHED))
    elif scalars.stage < len(KEPT) and 4 * scalars.spent >= (scalars.stage + 1) * scalars.length:
        if _is_behind(swarm):
            _land(swarm, int(UNFINISHED))
        scalars.stage += 1
    elif scalars.spent >= scalars.length:
        if swarm.costs[0] < math.inf and count_below(swarm.elites.costs, swarm.costs[0]) < POLISHED:
            _begin_polish(swarm)
        else:
            _land(swarm, scalars.origin)


@dataclass(frozen=True)
class EnhancingPSO(SizedRecipe):
    """A swarm with velocities on a von Neumann neighbourhood, which makes one flight after another.

    Under the exchange each starts around a child of an `EliteGA`, and otherwise around a random point.
    """

    role = "enhances"

    def default_size(self, dim: int) -> int:
        return 12

    def compose(self) -> tuple[Any, Any]:
        return _asker(SWARM.flier()), _tell

    def start(self, habitat: Habitat) -> Swarm:
        size, dim = max(habitat.size, 4), habitat.dim
        habitat = dataclasses.replace(habitat, size=size, size_is_fixed=True, x0=habitat.x0[:0])
        x, polish, finds = spread("uniform", habitat), cmaes.CMAES(scope="local").start(habitat), finds_for(dim)
        positions, costs, waiting = x.copy(), np.full(size, np.inf), np.zeros((MOST_WAITING + 1, dim))
        columns = max(2, round(math.sqrt(size)))
        edges = [(i, (i + step) % size) for i in range(size) for step in {1, size - 1, columns, size - columns}]
        return Swarm(
            candidates=polish.candidates,
            bests=aligned(x),
            best_costs=np.full(size, np.inf),
            flight=SWARM.flight(habitat, x, neighbours_in(edges, size, 0, include_self=True, only_best=True)),
            polish=polish,
            positions=positions,
            costs=costs,
            elites=Elites(positions[1:], costs[1:], habitat.high - habitat.low, RADIUS, TIE),
            queue=Queue(waiting.copy(), waiting.copy(), np.zeros(len(waiting))),
            finds=finds,
            earlier=np.full((len(KEPT), 3, REMEMBERED), np.inf),
            stream=random.start(random.derive(habitat.seed, "flights")),
            scalars=numbers(
                task=STARTING, waiting=0, flights=0, origin=0, length=0, spent=0, total=0, stage=0, before=0.0
            ),
        )

    def observe(self, state: Swarm, batch: Any, costs: np.ndarray, sign: float) -> np.ndarray:
        if state.scalars[0]["task"] == POLISHING:
            cmaes.CMAES().observe(state.polish, batch, costs, sign)
        return super().observe(state, batch, costs, sign)

    def finds(self, state: Swarm) -> Finds:
        return state.finds

    def welcome(self, state: Swarm, slots: np.ndarray, arrivals: Individuals) -> np.ndarray:
        return admit_each(state.elites, slots, arrivals.genes, arrivals.costs)

    def take_exchanged(self, state: Swarm, arrivals: Individuals) -> np.ndarray:
        """New children go before those that still wait, since they were bred from more."""
        waiting = int(state.scalars["waiting"][0])
        state.scalars["waiting"] = count = min(waiting + len(arrivals.costs), MOST_WAITING)
        spreads = arrivals.traits[:, : arrivals.genes.shape[1]]
        for held, new in zip(state.queue, (arrivals.genes, spreads, arrivals.origins), strict=True):
            held[:count] = np.concatenate([held[:waiting], new])[-count:]
        return np.ones(len(arrivals.costs), dtype=bool)
