"""An island of local search. In turn it descends from a fresh start, scans the best point's genes, and polishes it."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from islands.algorithms import stream as random
from islands.algorithms.adaptive import descent as descents
from islands.algorithms.adaptive import linear
from islands.algorithms.adaptive.base import AdaptiveRecipe, horizon_of, sizes_of
from islands.algorithms.adaptive.descent import Descent
from islands.algorithms.recipe import Habitat
from islands.algorithms.rows import clip
from islands.algorithms.state import numbers
from islands.jit import kernel

SAMPLE, DESCEND, SCAN = range(3)
GOLDEN = (math.sqrt(5) - 1) / 2
SCAN_RANGE = 200.0  # From a gene's longest step, its whole range, to its shortest.
LEAP = 0.02  # A step of this much of the range that helps has found what a descent would not, and earns more time.
TURN = 25  # Steps a gene in a scan's turn.
DRY = 400  # After this many a gene with no leap, a turn is one batch.
LARGEST_BATCH = 256


class Workshop(NamedTuple):
    candidates: np.ndarray  # `now.lead` rows for the task at hand, and then mutants of the member `now.base`.
    positions: np.ndarray  # The best points of its descents and scans, and migrants.
    costs: np.ndarray
    merged: np.ndarray  # The best member, with every change that helped it in the last batch of a scan.
    phases: np.ndarray  # For each gene, where its sequence of steps has got to.
    low: np.ndarray
    high: np.ndarray
    discrete: np.ndarray
    descent: Descent
    stream: np.ndarray
    now: np.ndarray


@kernel(allocates=False)
def _mutate(shop: Workshop, point: np.ndarray, j: int) -> None:
    """Move gene `j`. Over time its steps cover both signs and all scales evenly, with no gaps left to chance."""
    phase = shop.phases[j] = (shop.phases[j] + GOLDEN) % 1.0
    width = shop.high[j] - shop.low[j]
    scales = width if shop.discrete[j] else SCAN_RANGE
    point[j] += math.copysign(width * math.pow(scales, -abs(2 * phase - 1)), phase - 0.5)
    if not shop.low[j] <= point[j] <= shop.high[j]:
        point[j] = shop.low[j] + random.uniform(shop.stream) * width


@kernel(allocates=False)
def _ask(shop: Workshop) -> int:
    now, x, dim = shop.now[0], shop.candidates, len(shop.low)
    if now.task == SAMPLE:
        random.scatter(shop.stream, shop.low, shop.high, x[: now.size])
        return now.size
    if now.task == DESCEND:
        n = now.lead = min(descents.wanted(shop.descent), len(x))
        for i in range(n):
            descents.place(shop.descent, i, x[i])
    else:
        now.lead = int(now.changes > 1)
        n = min(now.lead + max(dim, 8), len(x))
        linear.copy(shop.merged, x[0])
    n, now.base = max(n, now.least), linear.lowest(shop.costs, now.size)
    for i in range(n):
        if i >= now.lead:
            linear.copy(shop.positions[now.base], x[i])
            _mutate(shop, x[i], (now.gene + i - now.lead) % dim)
        for j in range(dim):
            x[i, j] = clip(x[i, j], shop.low[j], shop.high[j])
    return n


@kernel(allocates=False)
def _scan(shop: Workshop, costs: np.ndarray) -> bool:
    """Merge the changes that helped: where genes act apart, their gains add up. True if the turn is over."""
    now, dim = shop.now[0], len(shop.low)
    best = linear.lowest(costs, len(costs))
    linear.copy(shop.candidates[best] if costs[best] < shop.costs[now.base] else shop.positions[now.base], shop.merged)
    now.changes, now.turn, now.fruitless = 0, now.turn - len(costs), now.fruitless + len(costs)
    for i in range(now.lead, len(costs)):
        if costs[i] < shop.costs[now.base]:
            j = (now.gene + i - now.lead) % dim
            shop.merged[j], now.changes = shop.candidates[i, j], now.changes + 1
            if abs(shop.merged[j] - shop.positions[now.base, j]) > LEAP * (shop.high[j] - shop.low[j]):
                now.turn, now.fruitless = min(now.turn + now.allowance, 3 * now.allowance), 0
    return now.turn <= 0


@kernel(allocates=False)
def _move_on(shop: Workshop) -> None:
    now, dim, holder = shop.now[0], len(shop.low), linear.lowest(shop.costs, shop.now[0].size)
    record = shop.costs[holder]
    if now.task == SCAN and record < now.polished and len(shop.descent.reals):
        now.task, now.slot, now.since = DESCEND, holder, record
        descents.begin(shop.descent, shop.positions[holder], record, math.pow(1e-3, 1 + random.uniform(shop.stream)))
    elif now.scanned or record == math.inf:
        now.task, now.scanned = SAMPLE, False
    else:
        now.task, now.slot, now.scanned, now.changes = SCAN, holder, True, 0
        now.turn = now.allowance if now.fruitless < DRY * dim else 1


@kernel(allocates=False)
def _tell(shop: Workshop, costs: np.ndarray) -> None:
    now, best = shop.now[0], linear.lowest(costs, len(costs))
    over = now.task == SCAN and _scan(shop, costs)
    if now.task == SAMPLE:
        now.slot = linear.highest(shop.costs, now.size)
    if now.task == SAMPLE or costs[best] <= shop.costs[now.slot]:
        linear.copy(shop.candidates[best], shop.positions[now.slot])
        shop.costs[now.slot] = costs[best]
    if now.task == SAMPLE:
        now.task, now.since = DESCEND, costs[best]
        descents.begin(shop.descent, shop.candidates[best], costs[best], 0.1)
        over = not len(shop.descent.reals) or costs[best] == math.inf
    else:
        if now.task == DESCEND:
            descents.hear(shop.descent, costs[: now.lead])
            record = shop.costs[linear.lowest(shop.costs, now.size)]
            over = descents.is_over(shop.descent, record)
            if over and now.since - record <= 1e-12 * abs(record):
                now.polished = record
        now.gene = (now.gene + len(costs) - now.lead) % len(shop.low)
    if over:
        _move_on(shop)


@dataclass(frozen=True)
class Polish(AdaptiveRecipe):
    """Quasi-Newton descents from fresh starts and from the best known point, in turn with one-gene mutations of it.

    With a `population`, every batch has that many candidates: mutants fill what a descent leaves free.
    """

    ask_kernel, tell_kernel = _ask, _tell

    def default_size(self, dim: int) -> int:
        return 10

    def memory(self, size: int, dim: int) -> int:
        return super().memory(size, dim) + 8 * min(dim, descents.MOST_VARIABLES) ** 2

    def start(self, habitat: Habitat) -> Workshop:
        dim, (size, _), fixed = habitat.dim, sizes_of(habitat), habitat.size_is_fixed
        allowance = min(TURN * dim, horizon_of(habitat) // 10)
        now = numbers(
            size=size, least=size if fixed else 1, task=SAMPLE, slot=0, base=0, lead=0, gene=0, changes=0,
            fruitless=0, turn=0, allowance=allowance, scanned=False, since=0.0, polished=math.inf,
        )  # fmt: skip
        return Workshop(
            candidates=np.zeros((size if fixed else max(size, min(2 * dim + 1, LARGEST_BATCH)), dim)),
            positions=np.tile(habitat.low, (size, 1)),
            costs=np.full(size, np.inf),
            merged=np.zeros(dim),
            phases=np.arange(dim) * math.sqrt(2) % 1,
            low=habitat.low,
            high=habitat.high,
            discrete=habitat.discrete,
            descent=descents.blank(habitat),
            stream=random.start(habitat.seed),
            now=now,
        )
