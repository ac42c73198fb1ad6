"""An island of local search: it polishes the best known point, mutates it gene by gene, and tries fresh starts."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from islands.algorithms import stream as random
from islands.algorithms.adaptive import descent as descents
from islands.algorithms.adaptive import linear
from islands.algorithms.adaptive.base import AdaptiveRecipe
from islands.algorithms.adaptive.descent import Descent
from islands.algorithms.adaptive.tune import tuned
from islands.algorithms.recipe import Habitat
from islands.algorithms.state import numbers
from islands.jit import kernel

SAMPLE, DESCEND, SCAN = range(3)
GOLDEN = (math.sqrt(5) - 1) / 2


class Workshop(NamedTuple):
    candidates: np.ndarray
    positions: np.ndarray  # The best points of its descents and scans, and migrants.
    costs: np.ndarray
    merged: np.ndarray  # The best member, with every change that helped it in the last batch of a scan.
    phases: np.ndarray  # For each gene, where its even sequence of steps has got to.
    low: np.ndarray
    high: np.ndarray
    width: np.ndarray
    discrete: np.ndarray
    descent: Descent
    stream: np.ndarray
    now: np.ndarray
    tune: np.ndarray


@kernel(allocates=False)
def _mutate(shop: Workshop, point: np.ndarray, j: int) -> None:
    """Move gene `j`. Over time its steps cover both signs and all scales evenly, with no gaps left to chance."""
    shop.phases[j] = (shop.phases[j] + GOLDEN) % 1.0
    signed = 2 * shop.phases[j] - 1
    decades = shop.tune[0].dec
    if shop.discrete[j]:
        decades = min(decades, math.log10(shop.width[j]))
    step = math.copysign(shop.width[j] * math.pow(10.0, -decades * abs(signed)), signed)
    if not shop.low[j] <= point[j] + step <= shop.high[j]:
        step = shop.low[j] + random.uniform(shop.stream) * shop.width[j] - point[j]
    point[j] += step


@kernel(allocates=False)
def _ask(shop: Workshop) -> int:
    now, x, dim = shop.now[0], shop.candidates, len(shop.low)
    now.base = linear.lowest(shop.costs, now.size)
    if now.task == SAMPLE:
        random.scatter(shop.stream, shop.low, shop.high, x[: now.size])
        return now.size
    if now.task == DESCEND:
        now.lead = min(descents.wanted(shop.descent), len(x))
        for i in range(now.lead):
            descents.place(shop.descent, shop.descent.now[0].told + i, x[i])
    else:
        now.lead = int(now.changes > 1)
        linear.copy(shop.merged, x[0])
    n = max(now.least, now.lead if now.task == DESCEND else min(len(x), now.lead + max(dim, 8)))
    for i in range(n):
        if i >= now.lead:
            linear.copy(shop.positions[now.base], x[i])
            _mutate(shop, x[i], (now.gene + i - now.lead) % dim)
        for j in range(dim):
            x[i, j] = linear.clip(x[i, j], shop.low[j], shop.high[j])
    return n


@kernel(allocates=False)
def _keep(shop: Workshop, point: np.ndarray, cost: float, slot: int) -> None:
    if cost <= shop.costs[slot]:
        linear.copy(point, shop.positions[slot])
        shop.costs[slot] = cost


@kernel(allocates=False)
def _tell(shop: Workshop, costs: np.ndarray) -> None:
    now, x, descent, t = shop.now[0], shop.candidates, shop.descent.now[0], shop.tune[0]
    n, dim, best = len(costs), len(shop.low), linear.lowest(costs, len(costs))
    before = shop.costs[now.base]
    if now.task == SAMPLE:
        now.slot = 0
        for i in range(now.size):
            now.slot = i if shop.costs[i] > shop.costs[now.slot] else now.slot
        shop.costs[now.slot] = math.inf
    _keep(shop, x[best], costs[best], now.slot)
    holder = linear.lowest(shop.costs, now.size)
    record = shop.costs[holder]

    if now.task == SAMPLE:
        now.task, now.since = DESCEND, costs[best]
        descents.begin(shop.descent, x[best], costs[best], t.first)
        if len(shop.descent.reals) and costs[best] < math.inf:
            return
    elif now.task == DESCEND:
        descents.hear(shop.descent, costs, now.lead)
        now.gene = (now.gene + n - now.lead) % dim
        hopeless = descent.gain > 0 and t.give * descent.gain < descent.best - record
        if descent.failures < t.fails and not hopeless:
            return
        if now.since - record <= 1e-12 * abs(record):
            now.polished = record
    else:
        linear.copy(shop.positions[holder], shop.merged)
        now.changes = 0
        for i in range(now.lead, n):
            if costs[i] < before:
                j = (now.gene + i - now.lead) % dim
                shop.merged[j], now.changes = x[i, j], now.changes + 1
        now.gene = (now.gene + n - now.lead) % dim
        now.fruitless = 0 if now.changes else now.fruitless + n
        now.turn -= n * (0.0 if now.changes else 1.0)
        if now.changes:
            now.turn = min(now.turn + 5 * dim, t.turn * dim)
        if now.turn > 0 or now.changes > 1:
            return

    if record < now.polished and len(shop.descent.reals) and now.task == SCAN:
        now.task, now.slot, now.since = DESCEND, holder, record
        descents.begin(
            shop.descent,
            shop.positions[holder],
            record,
            math.pow(10.0, -3 - 3 * random.uniform(shop.stream)),
        )
    elif now.scanned or record == math.inf:
        now.task, now.scanned = SAMPLE, False
    else:
        now.task, now.slot, now.scanned, now.changes = SCAN, holder, True, 0
        now.turn = t.turn * dim if now.fruitless < 400 * dim else 1.0


@dataclass(frozen=True)
class Polish(AdaptiveRecipe):
    """Quasi-Newton descents from the best known point and from fresh starts, in turn with one-gene mutations."""

    ask_kernel, tell_kernel = _ask, _tell

    def default_size(self, dim: int) -> int:
        return 10

    def start(self, habitat: Habitat) -> Workshop:
        dim, size, stream = habitat.dim, max(habitat.size, 2), random.start(habitat.seed)
        rows = size if habitat.size_is_fixed else max(size, min(2 * dim + 1, 256))
        now = numbers(
            size=size, least=size if habitat.size_is_fixed else 1, task=SAMPLE, slot=0, base=0, lead=0, gene=0,
            changes=0, fruitless=0, turn=0.0, scanned=False, since=0.0, polished=math.inf,
        )  # fmt: skip
        return Workshop(
            np.zeros((rows, dim)),
            np.tile(habitat.low, (size, 1)),
            np.full(size, np.inf),
            np.zeros(dim),
            np.arange(dim) * math.sqrt(2) % 1,
            habitat.low,
            habitat.high,
            habitat.high - habitat.low,
            habitat.discrete,
            descents.blank(habitat),
            stream,
            now,
            tuned(),
        )
