"""Breeding: selection, crossover and mutation in turn, and the options that choose them."""

import functools
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from islands.algorithms import stream as random
from islands.algorithms.operators.by_kind import ByKind, breed_aside, by_kind_for, put_back
from islands.algorithms.operators.choice import choose
from islands.algorithms.operators.coding import Code, decode, encode
from islands.algorithms.operators.crossover import CROSSOVERS, Mating, mating_for
from islands.algorithms.operators.mutation import MUTATIONS, Mutating, at_rate
from islands.algorithms.operators.selection import SELECTIONS, Wheel, wheel_for
from islands.algorithms.recipe import Habitat
from islands.algorithms.rows import copy_row
from islands.compiling.jit import kernel
from islands.errors import InputError, check_count, check_number


class Breeder(NamedTuple):
    picks: np.ndarray
    crossover_rate: float
    wheel: Wheel
    mating: Mating
    mutating: Mutating
    code: Code | None
    by_kind: ByKind | None


@kernel(allocates=False)
def pair_off(costs: np.ndarray, picks: np.ndarray, rate: float, stream: np.ndarray) -> int:
    """How many pairs mate, if each pick does with probability `rate`. The fittest of the rest evens an odd count.

    The picks are in random order already, so the first ones are those that mate.
    """
    n, mates, key = len(picks), 0, random.word(stream)
    for k in range(n):
        mates += random.uniform_at(key, k) < rate
    if mates % 2:
        for k in range(mates + 1, n):
            if costs[picks[k]] < costs[picks[mates]]:
                picks[mates], picks[k] = picks[k], picks[mates]
    return min(mates + 1, n) // 2


@functools.cache
def _breeder(select: Any, cross: Any, mutate: Any, coded: bool) -> Any:
    crosses, mutates = cross is not None, mutate is not None  # Numba leaves out the branches that these rule out.

    def breed(
        parents: np.ndarray, costs: np.ndarray, children: np.ndarray, breeder: Any, generation: int, stream: np.ndarray
    ) -> None:
        picks = breeder.picks[: len(children)]
        select(costs, picks, breeder.wheel, stream)
        pairs = pair_off(costs, picks, breeder.crossover_rate, stream)
        for i in range(len(children)):
            copy_row(children, i, parents, picks[i])
        if coded:
            encode(children, breeder.code)
            chromosomes = breeder.code.bits[: len(children)]
        else:
            chromosomes = children
        if crosses:
            cross(chromosomes[:pairs], chromosomes[pairs : 2 * pairs], breeder.mating, generation, stream)
        breed_aside(breeder.by_kind, parents, picks, pairs * crosses, children, stream)
        if mutates:
            mutate(chromosomes, breeder.mutating, stream)
        put_back(breeder.by_kind, children, breeder.mutating.rate * mutates, stream)
        if coded:
            decode(children, breeder.code)

    return kernel(allocates=False)(breed)


@dataclass(frozen=True, kw_only=True)
class Breeding:
    """An operator is a name, "name(option=value)" or a table. None switches crossover or mutation off."""

    selection: Any = "tournament"
    crossover: Any = "blend"
    crossover_rate: float = 0.9
    """The chance that a selected member mates."""
    mutation: Any = "gaussian"
    mutation_rate: float | None = None
    """The chance that a gene or bit mutates. Left out, one a chromosome does on average."""
    groups: Any = None
    """Runs of genes that travel together in crossover: their one size, or a list of their sizes."""

    def check_breeding(self, coded: bool = False) -> None:
        (_, _, _), (crossover, _, _), (mutation, _, _) = self._operators()
        check_number("crossover_rate", self.crossover_rate, 0, 1)
        if self.mutation_rate is not None:
            check_number("mutation_rate", self.mutation_rate, 0, 1)
        if coded and (crossover in ("blend", "sbx", "ordered") or mutation not in ("bit_flip", "none")):
            raise InputError(
                "binary and Gray codes need crossover 'one_point', 'two_point' or 'uniform', and mutation 'bit_flip', "
                f"as ClassicalGA has: not {crossover!r} and {mutation!r}"
            )
        if mutation == "bit_flip" and not coded:
            raise InputError("mutation 'bit_flip' needs a GA with coding 'binary' or 'gray': for reals, try 'gaussian'")
        if isinstance(self.groups, list | tuple | np.ndarray):
            object.__setattr__(self, "groups", tuple(check_count("a group's size", size) for size in self.groups))
        elif self.groups is not None:
            object.__setattr__(self, "groups", check_count("groups", self.groups))
        if crossover == "ordered" and self.groups is not None:
            raise InputError("crossover 'ordered' moves genes out of their groups: try 'one_point', or drop groups")

    def cuts(self, dim: int) -> np.ndarray:
        """Where each group of genes starts, and then `dim`."""
        if not isinstance(self.groups, tuple):
            if dim % (size := self.groups or 1):
                raise InputError(f"groups of {size} do not divide the {dim} free variables: list each group's size")
            return np.arange(0, dim + 1, size)
        if sum(self.groups) != dim:
            raise InputError(f"groups must add up to the {dim} free variables, not to {sum(self.groups)}")
        return np.cumsum([0, *self.groups])

    def breeding_kernel(self, coded: bool = False) -> Any:
        """The kernel that fills `children` from `parents`."""
        (_, select, _), (_, cross, _), (_, change, _) = self._operators()
        return _breeder(select, cross, change and at_rate(change) if self.mutation_rate != 0 else None, coded)

    def breeder(self, habitat: Habitat, children: int, code: Code | None = None) -> Breeder:
        (_, _, pressure), (crossover, _, spread), (_, _, step) = self._operators()
        cuts = self.cuts(habitat.dim)
        if code:
            cuts = np.arange(code.starts[-1] + 1) if self.groups is None else code.starts[cuts]
        return Breeder(
            np.zeros(children, dtype=np.int64),
            float(self.crossover_rate),
            wheel_for(pressure, habitat.size),
            mating_for(crossover, spread, cuts, habitat.low, habitat.high),
            Mutating(float(self.mutation_rate or 1 / cuts[-1]), step, habitat.low, habitat.high),
            code,
            None if code else by_kind_for(habitat.space, crossover, children),
        )

    def _operators(self) -> list[tuple[str, Any, float]]:
        tables = {"selection": SELECTIONS, "crossover": CROSSOVERS, "mutation": MUTATIONS}
        return [choose(what, getattr(self, what), known) for what, known in tables.items()]
