"""HGAPSO for several objectives: a GA breeds along the front, and particles and descents enhance parts of it."""

from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import numpy as np

from islands.algorithms import stream as random
from islands.algorithms.operators import indicator, local_model, mixed
from islands.algorithms.operators.front_descent import Recent, descend
from islands.algorithms.operators.front_members import Members
from islands.algorithms.operators.front_moves import FLY, MUTATE, children_of, twins
from islands.algorithms.operators.starts import latin_hypercube
from islands.algorithms.pareto_recipe import ParetoRecipe
from islands.algorithms.recipe import Habitat, Individuals
from islands.errors import check_count, check_switch
from islands.evaluation.ranking import INFEASIBLE
from islands.space.variables import REAL, WHOLE

DESCEND, RECOMBINE, RESAMPLE = range(FLY + 1, FLY + 4)  # RECOMBINE is for genes that are no real numbers.
PRIORS = (3, 3, 1, 2, 1, 1, 0.4, 0.4, 1.5, 4)  # By move.
BY_PRIOR = 0.5  # The share of children that the priors decide. The rest go by what each move has lately gained.
MEMORY = 500  # Evaluations.
GREED = 2  # A parent's place among the members is a uniform draw to this power.
MEMBERS_AN_OBJECTIVE, MOST_MEMBERS = 6, 200
GROWTH = 30  # Evaluations a variable for each further member.
BREADTH = 50  # Evaluations a variable in the budget for each member: a long run can afford to keep more.
FIRST_MEMBERS, FIRST_GENERATIONS = 60, 40  # It starts wide, if the budget holds that many generations of its members,
NARROWING = 0.7  # and would narrow to nothing over this share of the budget.
FILLING = 0.25  # In this last share of the budget the population grows to its most, to fill in the front.
LARGEST_DESIGN = 60
MOST_MODELLED = 100  # Variables.
MOST_RESAMPLED = 0.4


@dataclass(frozen=True)
class FrontHGAPSO(ParetoRecipe):
    """The population starts large to find the front, shrinks to converge fast, and grows at the end to fill it in."""

    population: int | None = None
    """A fixed number of members, and of children in a generation."""
    resamples: bool = False
    """For noise: members are evaluated again, and judged by their means."""

    def __post_init__(self) -> None:
        check_switch("resamples", self.resamples)
        if self.population is not None:
            object.__setattr__(self, "population", check_count("population", self.population))

    def default_size(self, dim: int) -> int:
        return 8

    def start(self, habitat: Habitat) -> Any:
        space, dim, m = habitat.space, habitat.dim, habitat.objectives
        numeric, generator = np.flatnonzero(space.kinds <= WHOLE), np.random.default_rng(habitat.seed)
        priors = np.array(PRIORS) * len(numeric) / dim
        priors[DESCEND] *= len(numeric) <= MOST_MODELLED
        priors[RECOMBINE] = PRIORS[RECOMBINE] * (1 + 3 * np.mean(space.kinds > WHOLE)) * (space.kinds > REAL).any()
        design = min(2 * dim + 8, LARGEST_DESIGN, (habitat.budget or np.inf) / 4)
        first = habitat.size if habitat.size_is_fixed else max(habitat.size, len(habitat.x0), int(design))
        no_genes, no_values = np.empty((0, dim)), np.empty((0, m))
        return SimpleNamespace(
            genome=space.genome,
            numeric=numeric,
            rounded=space.discrete.nonzero()[0],
            signs=habitat.goals.signs,
            size=habitat.size,
            budget=habitat.budget or 0,
            spent=0,
            first=np.minimum(space.low + space.width * latin_hypercube(first, dim, generator), space.high),
            members=Members.of(no_genes, no_values, np.empty(0)),
            recent=Recent(no_genes, no_values, np.empty((0, 0))),
            priors=priors / priors.sum(),
            gained=np.zeros(len(PRIORS)),
            tried=np.zeros(len(PRIORS)),
            noise=np.zeros(m),
            moves=np.empty(0, dtype=np.int64),
            parents=no_genes,
            observed=no_values,
            generator=generator,
            stream=random.start(habitat.seed),
        )

    @np.errstate(all="ignore")
    def ask(self, state: Any) -> np.ndarray:
        members, genome, generator = state.members, state.genome, state.generator
        if not len(members.costs):
            first, state.first = state.first, generator.uniform(genome.low, genome.high, (state.size, len(genome.low)))
            return first
        state.moves = moves = self._moves(state)
        parents = (generator.random(state.size) ** GREED * len(members.costs)).astype(np.int64)
        descents, repeats = (moves == DESCEND).nonzero()[0], (moves == RESAMPLE).nonzero()[0]
        parents[descents] = parents[descents[:1]]
        if len(repeats):
            parents[repeats] = np.resize(members.samples.argsort(kind="stable"), len(repeats))
        state.parents, children = members.positions[parents], self._children(state, moves, parents)
        if len(descents):
            where = state.recent, genome, state.numeric, state.stream
            children[descents] = descend(members, parents[descents[0]], len(descents), *where)
        if len(rows := (moves == RECOMBINE).nonzero()[0]):
            mates = members.positions[generator.integers(len(members.costs), size=len(rows))]
            children[rows] = mixed.offspring(genome, children[rows], mates, 0.5, state.stream)
        self._renew(state, children, parents)
        return children

    def observe(self, state: Any, batch: Any, costs: np.ndarray, sign: float) -> np.ndarray:
        known, n = np.isfinite(batch.values), len(batch)
        state.observed = np.zeros((n, len(state.signs)))
        if known.any():
            state.observed[known] = values = batch.objectives[known] * state.signs
            margins = batch.margins.reshape(n, -1) if batch.margins.size else np.empty((n, 0))
            state.recent.add(batch.genes[known], values, margins[known], local_model.terms(len(state.numeric)))
        return costs

    @np.errstate(all="ignore")
    def tell(self, state: Any, candidates: np.ndarray, costs: np.ndarray) -> None:
        members, born = state.members, Members.of(candidates, state.observed, costs.copy(), is_new=True)
        state.spent += len(costs)
        if not len(members.costs) or len(state.moves) != len(costs):
            self._admit(state, born)
            return
        if self.resamples:
            self._average(state, born)
        born.velocities = candidates - state.parents
        gains = indicator.gains(members.scaled(born.values), members.front())
        gains *= (costs < INFEASIBLE) | (members.costs.min() >= INFEASIBLE)
        gains *= self._admit(state, born)
        kept, count = 1 / (1 + len(costs) / MEMORY), len(PRIORS)
        state.gained = kept * state.gained + np.bincount(state.moves, gains**0.7, count)[:count]
        state.tried = kept * state.tried + np.bincount(state.moves, minlength=count)[:count]

    def members(self, state: Any) -> tuple[np.ndarray, np.ndarray]:
        return state.members.positions, state.members.costs

    def traits(self, state: Any) -> np.ndarray:
        return state.members.values

    def emigrants(self, state: Any, count: int, seed: int) -> np.ndarray:
        """The fittest are spread along the front. Those that its neighbours have not had yet go first."""
        return np.argsort(~state.members.is_new, kind="stable")[:count]

    def places(self, state: Any, arrivals: Individuals) -> np.ndarray:
        """A slot past the last member: they compete as children do."""
        return np.full(len(arrivals.costs), len(state.members.costs))

    @np.errstate(all="ignore")
    def welcome(self, state: Any, slots: np.ndarray, arrivals: Individuals) -> np.ndarray:
        members, (genes, costs, traits, _) = state.members, arrivals
        come = Members.of(genes, traits[:, : len(state.signs)].copy(), costs)
        members.is_new[:] = False
        if not state.recent.margins.shape[1]:  # Constraints' values do not travel.
            new = (twins(genes, state.recent.genes) == len(state.recent.genes)) & (costs < INFEASIBLE)
            state.recent.add(genes[new], come.values[new], genes[new, :0], local_model.terms(len(state.numeric)))
        if slots.max() < len(members.costs):
            members.replace(slots[slots >= 0], come, slots >= 0)
            return slots >= 0
        come.costs = np.where(twins(genes, members.positions) < len(members.costs), np.inf, costs)
        return self._admit(state, come)

    def _moves(self, state: Any) -> np.ndarray:
        """Evenly spaced draws, so that even a small generation follows the shares."""
        rates = (state.gained / (state.tried + 1) + 1e-12) * (state.priors > 0)
        shares = (BY_PRIOR * state.priors + (1 - BY_PRIOR) * rates / rates.sum()).cumsum()
        resampled = min(0.05 + 10 * (state.noise / state.members.spans).max(), MOST_RESAMPLED) * self.resamples
        draws = (np.arange(state.size) + state.generator.random()) / state.size
        return (shares / shares[-1] * (1 - resampled)).searchsorted(draws, "right")

    def _children(self, state: Any, moves: np.ndarray, parents: np.ndarray) -> np.ndarray:
        members, genome = state.members, state.genome
        genes, scaled = np.concatenate([members.positions, members.retired]), members.scaled(members.values)
        bounds = genome.low, genome.high, state.numeric
        return children_of(moves, parents, genes, members.velocities, scaled, *bounds, state.stream)

    def _renew(self, state: Any, children: np.ndarray, parents: np.ndarray) -> None:
        """Mutate the children that are no new candidates."""
        genome, rounded = state.genome, state.rounded
        if len(rounded):
            children[:, rounded] = np.rint(children[:, rounded]).clip(
                genome.low[rounded] + 0.5, genome.high[rounded] - 0.5
            )
        for _ in range(3):
            known = np.concatenate([state.members.positions, state.recent.genes, children])
            is_repeat = twins(children, known) < np.arange(len(known) - len(children), len(known))
            if not len(rows := (is_repeat & (state.moves != RESAMPLE)).nonzero()[0]):
                return
            if state.priors[RECOMBINE]:
                children[rows] = mixed.offspring(genome, children[rows], children[rows], 0.0, state.stream)
            else:
                state.moves[rows] = MUTATE
                children[rows] = self._children(state, state.moves[rows], parents[rows])

    def _average(self, state: Any, born: Members) -> None:
        """A member's repeat goes into its mean, and so is no child. It must be feasible every time."""
        members = state.members
        for row, slot in enumerate(twins(born.positions, members.positions).tolist()):
            if slot < len(members.costs):
                if (cost := born.costs[row]) < INFEASIBLE:
                    change = born.values[row] - members.values[slot]
                    members.samples[slot] += 1
                    members.values[slot] += change / members.samples[slot]
                    state.noise += (0.1 if state.noise.any() else 1) * (np.abs(change) - state.noise)
                if INFEASIBLE <= cost < np.inf:
                    members.costs[slot] = cost
                born.costs[row] = np.inf

    def _admit(self, state: Any, others: Members) -> np.ndarray:
        dim, fewest = len(state.genome.low), MEMBERS_AN_OBJECTIVE * len(state.signs) * (2 if self.resamples else 1)
        fewest = max(fewest, min(state.budget // (BREADTH * dim), MOST_MEMBERS // 4))
        spent = state.spent / state.budget if state.budget else 0
        fewest = max(fewest, int(min(FIRST_MEMBERS, state.budget / FIRST_GENERATIONS) * (1 - spent / NARROWING)))
        most = min(max(fewest, state.spent / (GROWTH * dim)), MOST_MEMBERS)
        most *= (MOST_MEMBERS / most) ** min(max(1 - (1 - spent) / FILLING, 0), 1)
        return state.members.admit(others, self.population or fewest, self.population or int(most), state.noise)
