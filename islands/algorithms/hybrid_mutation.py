"""Mishchenko and Korobkin's real-coded GA, whose mutants are of two kinds."""

import functools
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from islands.algorithms import stream as random
from islands.algorithms.operators import mutation
from islands.algorithms.operators.breeding import Breeder, Breeding
from islands.algorithms.operators.starts import spread
from islands.algorithms.operators.stops import Stopping, judge
from islands.algorithms.operators.survival import Survival, survival_for, survive
from islands.algorithms.recipe import Habitat
from islands.algorithms.rows import aligned, copy_row
from islands.algorithms.state import numbers
from islands.algorithms.textbook import Textbook, share_of
from islands.compiling.jit import kernel
from islands.errors import check_name, check_number

MUTATIONS = ("hybrid", "increment", "classical", "combined")

_increment, _swap = mutation.at_some_genes(mutation.increment), mutation.at_some_genes(mutation.swap)


class Brood(NamedTuple):
    """A generation's rows: children first, then mutants. Increments end at one row, and swaps start at one."""

    children: int
    increments_end: int
    swaps_start: int
    total: int


class Family(NamedTuple):
    candidates: np.ndarray
    positions: np.ndarray
    costs: np.ndarray
    brood: Brood
    breeder: Breeder
    mutating: mutation.Mutating
    deck: np.ndarray
    survival: Survival
    verdict: np.ndarray
    stream: np.ndarray
    scalars: np.ndarray


@functools.cache
def _asker(breed: Any) -> Any:
    def ask(ga: Family) -> int:
        generation, rows = ga.scalars[0].generation, ga.candidates
        children, increments_end, swaps_start, total = ga.brood
        if ga.verdict[0].halted:
            return 0
        if not generation:
            return len(ga.costs)
        breed(ga.positions, ga.costs, rows[:children], ga.breeder, generation, ga.stream)
        for mutant in range(children, total):
            copy_row(rows, mutant, rows, random.below(ga.stream, children))
        _increment(rows[children:increments_end], ga.mutating, ga.deck, ga.stream)
        _swap(rows[swaps_start:total], ga.mutating, ga.deck, ga.stream)
        return total

    return kernel(allocates=False)(ask)


@kernel(allocates=False)
def _tell(ga: Family, costs: np.ndarray) -> None:
    survive(ga.positions, ga.costs, ga.candidates, costs, ga.survival)
    judge(ga.costs, ga.verdict)
    ga.scalars[0].generation += 1


@dataclass(frozen=True, kw_only=True)
class HybridMutationGA(Stopping, Textbook):
    """Mishchenko and Korobkin's GA: sigma truncation, ordered crossover, and mutants that join parents and children."""

    selection: Any = "sigma_truncation"
    crossover: Any = "ordered"
    groups: Any = None
    crossover_coefficient: float = 0.5
    """A generation has 2 round(population x this) children."""
    mutation: str = "hybrid"
    """Mutants by "increment", "classical" ones by swaps, some of each ("hybrid"), or each by both ("combined")."""
    increment_coefficient: float = 0.5
    """Increment mutants, as a share of the children."""
    classical_coefficient: float = 0.5
    """Classical mutants, likewise."""
    mutation_rate: float = 0.1
    """A mutant has from one gene to this share of its genes changed."""
    delta: float = 0.1
    """The largest increment, as a share of a variable's range."""

    role = "ga"

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "groups", self._breeding().groups)
        self.check_stops()
        check_name("mutation", self.mutation, MUTATIONS)
        for name in ("crossover_coefficient", "increment_coefficient", "classical_coefficient"):
            check_number(name, getattr(self, name), 0, 10)
        for name in ("mutation_rate", "delta"):
            check_number(name, getattr(self, name), 0, 1)

    def memory(self, size: int, dim: int) -> int:
        return super().memory(size, dim) + 16 * self.brood(size).total * dim

    def check(self, habitat: Habitat) -> None:
        super().check(habitat)
        self._breeding().cuts(habitat.dim)

    def compose(self) -> tuple[Any, Any]:
        return _asker(self._breeding().breeding_kernel()), _tell

    def brood(self, size: int) -> Brood:
        children = 2 * max(share_of(size, self.crossover_coefficient), 1)
        increments = share_of(children, self.increment_coefficient) * (self.mutation != "classical")
        swaps = share_of(children, self.classical_coefficient) * (self.mutation != "increment")
        total = children + increments + swaps
        if self.mutation == "combined":
            return Brood(children, total, children, total)
        return Brood(children, children + increments, children + increments, total)

    def start(self, habitat: Habitat) -> Family:
        size, brood, x = habitat.size, self.brood(habitat.size), spread(self.initial, habitat)
        rows = max(size, brood.total)
        return Family(
            aligned(np.resize(x, (rows, habitat.dim))),
            x,
            np.full(size, np.inf),
            brood,
            self._breeding().breeder(habitat, brood.children),
            mutation.Mutating(float(self.mutation_rate), float(self.delta), habitat.low, habitat.high),
            np.arange(habitat.dim),
            survival_for(size, rows),
            self.verdict(habitat.sign),
            random.start(habitat.seed),
            numbers(generation=0),
        )

    def _breeding(self) -> Breeding:
        breeding = Breeding(
            selection=self.selection, crossover=self.crossover, crossover_rate=1, mutation=None, groups=self.groups
        )
        breeding.check_breeding()
        return breeding
