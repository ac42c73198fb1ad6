"""HGAPSO for several objectives: a GA breeds along the front, and a swarm's moves and descents enhance parts of it."""

import os
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import numpy as np

from islands.algorithms import stream as random
from islands.algorithms.operators import local_model, mixed
from islands.algorithms.operators.dominance import fronts_of
from islands.algorithms.operators.front_moves import DESCEND, RECOMBINE, children_of
from islands.algorithms.operators.starts import latin_hypercube
from islands.algorithms.pareto_recipe import ParetoRecipe
from islands.algorithms.recipe import Habitat, Individuals
from islands.compiling.jit import kernel
from islands.evaluation import pareto
from islands.evaluation.ranking import INFEASIBLE

T = dict(cap=200, few=20, alpha=1e-3, floor=0.25, mem=300, power=0.5, focus=2, off=(), rows=1.5, first=2, gpow=1)
MOST_MODELLED = 100  # Variables.


@kernel
def _leads(points: np.ndarray, front: np.ndarray) -> np.ndarray:
    leads = np.empty(len(points))
    for i in range(len(points)):
        leads[i] = pareto.lead(points[i], front)
    return leads


@dataclass(frozen=True)
class FrontHGAPSO(ParetoRecipe):
    population: int | None = None

    def default_size(self, dim: int) -> int:
        return 8

    def start(self, habitat: Habitat) -> Any:
        space, dim, m = habitat.space, habitat.dim, habitat.objectives
        numeric = np.flatnonzero(space.kinds <= 1)
        allowed = np.full(8, float(len(numeric) > 0))
        allowed[DESCEND] *= len(numeric) <= MOST_MODELLED
        allowed[RECOMBINE] = len(numeric) < dim or space.discrete.any()
        allowed[list(T["off"])] = 0
        first = (
            habitat.size if habitat.size_is_fixed else max(habitat.size, len(habitat.x0), min(T["first"] * dim + 8, 60))
        )
        generator = np.random.default_rng(habitat.seed)
        return SimpleNamespace(
            genome=space.genome,
            numeric=numeric,
            allowed=allowed,
            size=habitat.size,
            signs=habitat.goals.signs,
            first=space.low + space.width * latin_hypercube(first, dim, generator),
            positions=np.empty((0, dim)),
            velocities=np.empty((0, dim)),
            values=np.empty((0, m)),
            costs=np.empty(0),
            is_new=np.empty(0, bool),
            leaders=0,
            ideal=np.zeros(m),
            spans=np.ones(m),
            seen=np.empty((0, dim)),
            seen_values=np.empty((0, m)),
            seen_margins=np.empty((0, 0)),
            earned=np.zeros(8),
            tried=np.zeros(8),
            moves=np.empty(0, np.int64),
            origins=np.empty((0, dim)),
            generator=generator,
            stream=random.start(habitat.seed),
            used=np.zeros(8),
        )

    def ask(self, s: Any) -> np.ndarray:
        low, high, rng = s.genome.low, s.genome.high, s.generator
        if not len(s.costs):
            first, s.first = s.first, low + (high - low) * rng.random((s.size, len(low)))
            return first
        rates = (s.earned / (s.tried + 1) + 1e-12) ** T["gpow"] * s.allowed
        chances = (1 - T["floor"]) * rates / rates.sum() + T["floor"] * s.allowed / s.allowed.sum()
        s.moves = moves = np.minimum(chances.cumsum().searchsorted((np.arange(s.size) + rng.random()) / s.size), 7)
        n, m = s.values.shape
        few = min(T["focus"] * m, n)
        draws = rng.random((3, s.size))
        parents = (draws[0] * few * (max(s.leaders, few) / few) ** draws[1]).astype(np.int64)
        mates = (draws[2] * n).astype(np.int64)
        scaled = (s.values - s.ideal) / s.spans
        children = children_of(moves, parents, mates, s.positions, s.velocities, scaled, low, high, s.numeric, s.stream)
        if len(rows := (moves == DESCEND).nonzero()[0]):
            parents[rows] = parents[rows[0]]
            children[rows] = self._descend(s, parents[rows[0]], len(rows), scaled)
        if len(rows := (moves == RECOMBINE).nonzero()[0]):
            children[rows] = mixed.offspring(s.genome, children[rows], s.positions[mates[rows]], 0.5, s.stream)
        s.origins = s.positions[parents]
        for row in (children == s.origins).all(axis=1).nonzero()[0]:
            j = s.numeric[rng.integers(len(s.numeric))]
            children[row, j] = low[j] + (high[j] - low[j]) * rng.random()
        s.used += np.bincount(moves, minlength=8)
        return children

    def _descend(self, s, parent, count, scaled):
        low, high, x, numeric = s.genome.low, s.genome.high, s.positions[parent], s.numeric
        children = np.tile(x, (count, 1))
        if len(s.seen) < 4:
            return children
        offsets = (s.seen - x) / (high - low)
        distances = (offsets**2).sum(axis=1)
        near = distances.argsort(kind="stable")[: int(T["rows"] * local_model.terms(len(numeric))) + 4]
        z = offsets[near][:, numeric].T.copy()
        spread = np.sqrt((z**2).mean(axis=1))
        spread = np.maximum(spread, 1e-3 * spread.max() + 1e-100)
        z /= spread[:, None]
        weights = 1 / (0.3 + (z**2).mean(axis=0))
        y = ((s.seen_values[near] - s.values[parent]) / s.spans).T
        if s.seen_margins.size:
            margins = s.seen_margins[near].T
            margins = margins[np.isfinite(margins).all(axis=1)]
            y = np.vstack([y, margins / (margins.std(axis=1, keepdims=True) + 1e-100)])
        model = local_model.fit(z, y.copy(), weights)
        unit = spread * (high - low)[numeric]
        box = np.array([(low - x)[numeric], (high - x)[numeric]]) / unit
        front = np.vstack([scaled[: s.leaders], np.empty((count, scaled.shape[1]))])
        children[:, numeric] += unit * local_model.descents(model, scaled[parent], front, box, count, s.stream)
        return children.clip(low, high)

    def observe(self, s: Any, batch: Any, costs: np.ndarray, sign: float) -> np.ndarray:
        known = np.isfinite(batch.values)
        s.observed = batch.objectives * s.signs if batch.objectives.size else np.zeros((len(batch), len(s.signs)))
        keep = -max(300, 4 * local_model.terms(len(s.numeric)))
        margins = batch.margins.reshape(len(batch), -1) if batch.margins.size else np.empty((len(batch), 0))
        if margins.shape[1] != s.seen_margins.shape[1]:
            s.seen_margins = np.full((len(s.seen), margins.shape[1]), np.nan)
        s.seen = np.concatenate([s.seen, batch.genes[known]])[keep:]
        s.seen_values = np.concatenate([s.seen_values, s.observed[known]])[keep:]
        s.seen_margins = np.concatenate([s.seen_margins, margins[known]])[keep:]
        return costs

    def tell(self, s: Any, candidates: np.ndarray, costs: np.ndarray) -> None:
        velocities = np.zeros_like(candidates)
        if len(s.costs) and len(s.moves) == len(costs):
            velocities = candidates - s.origins
            if s.costs[0] < INFEASIBLE:
                gains = _leads((s.observed - s.ideal) / s.spans, (s.values[: s.leaders] - s.ideal) / s.spans)
                gains = np.where(costs < INFEASIBLE, gains, 0).clip(0, 0.1)
            else:
                gains = 0.1 * (costs < s.costs[len(s.costs) // 4])
            decay = 1 / (1 + len(costs) / T["mem"])
            s.earned = decay * s.earned + np.bincount(s.moves, gains ** T["power"], 8)
            s.tried = decay * s.tried + np.bincount(s.moves, minlength=8)
        self._survive(s, candidates, velocities, s.observed, costs, True)

    def _survive(self, s, genes, velocities, values, costs, is_new):
        held = len(s.costs)
        values, costs = np.concatenate([s.values, values]), np.concatenate([s.costs, costs])
        values[~np.isfinite(values)] = 0
        if not held and (ok := costs < np.inf).any():
            s.ideal = values[ok].min(axis=0)
            s.spans = pareto.widths(s.ideal, np.median(values[ok], axis=0))
        scaled = (values - s.ideal) / s.spans
        fronts, order = fronts_of(scaled + T["alpha"] * scaled.sum(axis=1, keepdims=True), costs)
        fronts[order[1:][(values[order[1:]] == values[order[:-1]]).all(axis=1) & (costs[order[1:]] < INFEASIBLE)]] += (
            len(costs)
        )
        order = fronts.argsort(kind="stable")[: np.count_nonzero(costs < np.inf)]
        if not len(order):
            return np.zeros(len(genes), bool)
        count = np.count_nonzero(fronts == 0)
        kept = order[: max(count, T["few"])]
        if costs[order[0]] < INFEASIBLE:
            first = values[order[:count]]
            s.ideal = first.min(axis=0)
            basis = first if count > len(s.ideal) else values[kept[costs[kept] < INFEASIBLE]]
            spans = basis.max(axis=0) - s.ideal
            s.spans = np.where(spans > 0, spans, s.spans)
            leaders = order[pareto.representatives((first - s.ideal) / s.spans, T["cap"])]
            kept, count = np.concatenate([leaders, kept[count:]]), len(leaders)
        s.leaders = int(count)
        s.positions = np.concatenate([s.positions, genes])[kept]
        s.velocities = np.concatenate([s.velocities, velocities])[kept]
        s.is_new = np.concatenate([s.is_new, np.full(len(genes), is_new)])[kept]
        s.values, s.costs = values[kept], costs[kept]
        return np.bincount(kept, minlength=len(costs))[held:] > 0

    def emigrants(self, s, count, seed):
        return np.argsort(~s.is_new[: s.leaders], kind="stable")[:count]

    def places(self, s, arrivals):
        return np.zeros(len(arrivals.costs), np.int64)

    def welcome(self, s: Any, slots: np.ndarray, arrivals: Individuals) -> np.ndarray:
        s.is_new[:] = False
        values = arrivals.traits[:, : len(s.signs)]
        if not s.seen_margins.shape[1]:
            s.seen, s.seen_values = np.concatenate([s.seen, arrivals.genes]), np.concatenate([s.seen_values, values])
            s.seen_margins = np.empty((len(s.seen), 0))
        return self._survive(s, arrivals.genes, np.zeros_like(arrivals.genes), values, arrivals.costs, False)
