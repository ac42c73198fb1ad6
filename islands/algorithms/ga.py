"""The generational genetic algorithm, in its textbook forms."""

import functools
import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from islands.algorithms import stream as random
from islands.algorithms.operators.breeding import Breeder, Breeding
from islands.algorithms.operators.coding import CODINGS, MOST_BITS, USUAL_BITS, code_for, snap, starts_of
from islands.algorithms.operators.starts import spread
from islands.algorithms.operators.stops import Stopping, judge
from islands.algorithms.operators.survival import Survival, remember, survival_for, survive
from islands.algorithms.recipe import Habitat
from islands.algorithms.rows import aligned
from islands.algorithms.state import numbers
from islands.algorithms.textbook import Textbook
from islands.compiling.jit import kernel
from islands.errors import InputError, check_count, check_name, check_number


class Population(NamedTuple):
    candidates: np.ndarray
    positions: np.ndarray
    costs: np.ndarray
    breeder: Breeder
    survival: Survival
    verdict: np.ndarray
    stream: np.ndarray
    scalars: np.ndarray


@kernel(allocates=False)
def _redraw(ga: Population) -> int:
    """New candidates for the members that miss the threshold. With none, or no tries left, breeding begins."""
    scalars, missing = ga.scalars[0], 0
    for cost in ga.costs:
        missing += scalars.redraws > 0 and cost > scalars.threshold
    scalars.redraws, scalars.redrawn = scalars.redraws - 1 if missing else 0, missing
    random.scatter(ga.stream, ga.breeder.mutating.low, ga.breeder.mutating.high, ga.candidates[:missing])
    return missing


@kernel(allocates=False)
def _admit(ga: Population, costs: np.ndarray) -> None:
    """Each member that was redrawn keeps the better of its two draws."""
    k = 0
    for i in range(len(ga.costs)):
        if ga.costs[i] > ga.scalars[0].threshold:
            remember(ga.positions[i:], ga.costs[i:], ga.candidates[k:], costs[k : k + 1])
            k += 1


@functools.cache
def _kernels(breed: Any, coded: bool, choosy: bool, stops: bool) -> tuple[Any, Any]:
    def ask(ga: Any) -> int:
        generation = ga.scalars[0].generation
        if choosy:  # Numba drops a branch only where a constant is its whole condition.
            missing = _redraw(ga) if generation else 0
            if missing:
                if coded:
                    snap(ga.candidates[:missing], ga.breeder.code)
                return missing
        if ga.verdict[0].halted:
            return 0
        if generation:
            breed(ga.positions, ga.costs, ga.candidates, ga.breeder, generation, ga.stream)
        return len(ga.costs)

    def tell(ga: Population, costs: np.ndarray) -> None:
        if choosy:  # noqa: SIM102
            if ga.scalars[0].redrawn:
                return _admit(ga, costs)
        survive(ga.positions, ga.costs, ga.candidates, costs, ga.survival)
        if stops:
            judge(ga.costs, ga.verdict)
        ga.scalars[0].generation += 1

    return kernel(allocates=False)(ask), kernel(allocates=False)(tell)


@dataclass(frozen=True, kw_only=True)
class GA(Stopping, Breeding, Textbook):
    """A generational GA. With no arguments: real-coded, with tournaments, blend crossover and Gaussian mutation."""

    elites: int = 1
    """How many of the best parents compete with the children for a place."""
    coding: str = "real"
    """One of real, binary and gray."""
    precision: Any = None
    """The widest step between a real variable's codes, or a list of one a variable. Left out, each has 20 bits."""
    threshold: float | None = None
    """A first member whose value is worse than this is drawn again,"""
    redraws: int = 20
    """up to this many times."""

    role = "ga"

    def __post_init__(self) -> None:
        super().__post_init__()
        check_name("coding", self.coding, CODINGS)
        self.check_breeding(self._coded)
        self.check_stops()
        for name in ("elites", "redraws"):
            object.__setattr__(self, name, check_count(name, getattr(self, name), 0))
        if self.threshold is not None:
            check_number("threshold", self.threshold)
        if self.precision is not None:
            if not self._coded:
                raise InputError("precision needs coding 'binary' or 'gray', as ClassicalGA has")
            if listed := isinstance(self.precision, list | tuple | np.ndarray):
                object.__setattr__(self, "precision", tuple(self.precision))
            for step in self.precision if listed else [self.precision]:
                check_number("precision", step, 1e-150)

    def memory(self, size: int, dim: int) -> int:
        bits = self._coded * (USUAL_BITS if self.precision is None else MOST_BITS)
        return super().memory(size, dim) + (size + 16) * dim * bits

    def check(self, habitat: Habitat) -> None:
        super().check(habitat)
        self.cuts(habitat.dim)
        starts_of(self.precision, habitat)
        if self.elites > habitat.size:
            raise InputError(f"elites must be at most the population, {habitat.size}, not {self.elites}")

    def compose(self) -> tuple[Any, Any]:
        return _kernels(self.breeding_kernel(self._coded), self._coded, self.threshold is not None, self.can_stop)

    def start(self, habitat: Habitat) -> Population:
        size, x, code = habitat.size, spread(self.initial, habitat), None
        if self._coded:
            snap(x, code := code_for(self.coding, self.precision, habitat))
        threshold = math.inf if self.threshold is None else float(habitat.sign * self.threshold)
        return Population(
            x,
            aligned(x),
            np.full(size, np.inf),
            self.breeder(habitat, size, code),
            survival_for(self.elites, size),
            self.verdict(habitat.sign),
            random.start(habitat.seed),
            numbers(generation=0, threshold=threshold, redraws=self.redraws, redrawn=0),
        )

    @property
    def _coded(self) -> bool:
        return self.coding != "real"


@dataclass(frozen=True, kw_only=True)
class ClassicalGA(GA):
    """The classical GA as Anastasiou's thesis gives it: binary codes, roulette, one-point crossover and bit flips."""

    selection: Any = "roulette"
    crossover: Any = "one_point"
    mutation: Any = "bit_flip"
    elites: int = 0
    coding: str = "binary"
