"""A noisy run's front. The archive holds the luckiest values, so the islands' members are measured again."""

import dataclasses
from typing import Any

import numpy as np

from islands.archipelago.finalists import CHUNK, Finalists, Measured, mean_of
from islands.archipelago.front import Front
from islands.archipelago.statistics import NFEV
from islands.evaluation import pareto
from islands.evaluation.batch import Batch
from islands.evaluation.goals import Goals
from islands.evaluation.ranking import INFEASIBLE
from islands.hosts.host import Host
from islands.run.noisy import NoisyAnswer

EVALUATIONS_A_POINT = 6


class FrontFinalists(Finalists):
    """A first round drops those that are dominated or infeasible, and a last one measures the others."""

    @property
    def goals(self) -> Goals:
        assert self.plan.goals
        return self.plan.goals

    def winner(self) -> Measured:
        """A row a point, measured on the last round alone. Those that it shows to be dominated are left out."""
        numbers, means, errors = self._means(2)
        rows = self._best(means)
        means, infos = means.take(rows), [means.info.get(row, {}) for row in rows.tolist()]
        return Measured(self.genes[numbers[rows]], self.goals.values_in(means), errors[rows], means.margins, infos)

    def _chunks(self, turn: int) -> dict[tuple[int, int], np.ndarray]:
        count = (self.budget // 3, 0, self.budget - self.budget // 3)[turn]
        rows = np.resize(self._field(turn) if count else [], count)
        return {(turn, start // CHUNK): rows[start : start + CHUNK] for start in range(0, len(rows), CHUNK)}

    def _field(self, turn: int) -> list[int]:
        if turn == 0 or self.budget < 3:
            return list(range(len(self.genes)))
        numbers, means, _ = self._means(0)
        return numbers[self._best(means)].tolist() or [0]

    def _best(self, means: Batch) -> np.ndarray:
        front = Front(self.goals, 1)
        front.add(dataclasses.replace(means, genes=np.arange(len(means), dtype=float)[:, None]))
        return front.in_order().genes[:, 0].astype(np.int64)

    def _means(self, turn: int) -> tuple[np.ndarray, Batch, np.ndarray]:
        """The finalists that had answers in a round, the means of those as a batch, and their standard errors."""
        chunks, goals = self._chunks(turn), self.goals
        owners, answers = np.concatenate([*chunks.values()]), Batch.joined([self.answers[key] for key in chunks])
        owners[~np.isfinite(answers.values)] = -1
        numbers, firsts = (column[int(owners.min() < 0) :] for column in np.unique(owners, return_index=True))
        means, errors = answers.take(firsts), np.empty((len(numbers), len(goals)))
        for row, number in enumerate(numbers):
            means.objectives[row], errors[row] = mean_of(answers.objectives[owners == number])
            if answers.margins.size:
                means.margins[row] = answers.margins[owners == number].mean(axis=0)
        means.violations = np.fmax(means.constraints, 0).sum(axis=1)
        return numbers, means, errors


class NoisyFront(NoisyAnswer):
    kind = FrontFinalists

    def step(self, host: Host, deadline: float) -> None:
        if not len(self.finalists.genes):
            reports, islands = host.gather(last=False)
            self.coordinator.receive(reports)
            self.finalists.genes = self._members(sorted(islands, key=lambda island: island.number))
        super().step(host, deadline)

    def tested(self, front: Front, summaries: np.ndarray) -> tuple[Front, np.ndarray]:
        """The tested front and its standard errors or, if the search has gone on since, `front` as it is."""
        is_current = summaries[:, NFEV].sum() == self.measured_at or self.coordinator.stop == "max_time"
        if not (self.measured and is_current and len(self.measured.genes)):
            return front, np.full(front.costs.shape, np.nan)
        genes, values, errors, margins, infos, _ = self.measured
        batch = Batch.of(genes)
        batch.margins, batch.info = margins, dict(enumerate(infos))
        batch.violations = np.fmax(batch.constraints, 0).sum(axis=1)
        front.goals.enter(batch, slice(None), values)
        return front.holding(batch), errors

    def _candidates(self) -> np.ndarray:
        """None yet: `step` takes them from the islands, which only the host can reach."""
        return np.empty((0, self.plan.space.dim))

    def _members(self, islands: list[Any]) -> np.ndarray:
        """Feasible members, spread along the front. If no recipe keeps objectives, they come from the archive."""
        front, parts = self.coordinator.front_with(()), []
        assert front
        for island in islands:
            recipe, state = island.population.recipe, island.population.state
            (genes, costs), values = recipe.members(state), recipe.traits(state)
            if values is not None and (feasible := costs < INFEASIBLE).any():
                parts.append((genes[feasible], values[feasible]))
        genes, costs = map(np.concatenate, zip(*parts or [(front.batch.genes, front.costs)], strict=True))
        genes, firsts = np.unique(self.plan.space.canonical(genes), axis=0, return_index=True)
        count = max(self.finalists.budget // EVALUATIONS_A_POINT, 1)
        return genes[pareto.representatives(pareto.normalised(np.nan_to_num(costs[firsts])), count)]
