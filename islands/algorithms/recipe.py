"""What an algorithm must offer: ask and tell over a state of plain arrays."""

import functools
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np


@dataclass(frozen=True)
class Habitat:
    """What a population knows of its problem and its run. A candidate is a row of genes from `low` to `high`."""

    low: np.ndarray
    high: np.ndarray
    discrete: np.ndarray
    """Which genes are rounded to whole numbers before the objective sees them."""
    size: int
    size_is_fixed: bool
    """The user chose `size`, so the population must not shrink below it."""
    budget: int | None
    """The evaluations planned for this island, if known. A resumed run may go past them."""
    seed: int
    x0: np.ndarray
    """Starting points, a row each. The island puts them in the place of the first rows that are first asked."""
    sign: float = 1.0
    """1 to minimise and -1 to maximise. A feasible candidate's cost is `sign` times its value."""
    budget_varies: bool = False
    """The island's share follows its success, so `budget` is only the most that it could get."""
    space: Any = None
    """The kinds of variable behind the genes."""
    objectives: int = 1
    goals: Any = None
    """With several objectives, their names and directions."""
    parallel: int = 1
    """Its share of the evaluations that the run plans to have out at once."""
    evaluations: Any = None
    """Every island's evaluations so far, in a run that shares them."""
    linear: Any = None
    """The linear constraints, if there are any. The island moves each candidate into them as it is asked."""

    @property
    def dim(self) -> int:
        return len(self.low)


class Individuals(NamedTuple):
    """Migrants or exchanged children, a row each."""

    genes: np.ndarray
    costs: np.ndarray
    traits: np.ndarray
    """What goes with the genes, such as a child's spread."""
    origins: np.ndarray


class Recipe:
    """An algorithm's settings. A subclass gives `start`, `ask` and `tell`, and keeps all that changes in the state.

    The state is a named tuple or a `SimpleNamespace` of arrays, numbers and NumPy random generators.
    Costs are lower-is-better, whatever the direction and the constraints. They may be huge or infinite, but not NaN.
    """

    population: int | None = None
    """Members of an island with this recipe. It overrides the run's `population`."""

    role: ClassVar[str | None] = None
    """Its part in the coordinator's exchange. "ga" lends elites to "pso", and "breeds" sends children to "enhances"."""

    needs_evaluations: ClassVar[bool] = False
    """It reads `Habitat.evaluations`."""
    waits: ClassVar[bool] = False
    """It needs every answer. With `repeatable=False`, other recipes may be told that their slowest calls failed."""

    def default_size(self, dim: int) -> int:
        return 40

    def memory(self, size: int, dim: int) -> int:
        """Roughly the bytes in its state."""
        return 8 * size * (6 * dim + 16)

    def check(self, habitat: Habitat) -> None:
        """Raise InputError if the settings cannot serve this size or problem. It is called before any work starts."""

    def start(self, habitat: Habitat) -> Any:
        """A fresh state."""
        raise NotImplementedError

    def ask(self, state: Any) -> np.ndarray:
        """The next generation's candidates, shape (n, dim), within the bounds. With n = 0 the island is finished."""
        raise NotImplementedError

    def tell(self, state: Any, candidates: np.ndarray, costs: np.ndarray) -> None:
        """Learn the costs of all the candidates that were last asked."""
        raise NotImplementedError

    def weigh(self, state: Any, values: np.ndarray, violations: np.ndarray) -> None:
        """Called just before `tell` if any candidate is infeasible, with what costs hide. Lower values are better."""

    def observe(self, state: Any, batch: Any, costs: np.ndarray, sign: float) -> np.ndarray:
        """Called just before `tell` with the whole batch, if it has constraints or several objectives.

        Returns the costs that `tell` gets.
        """
        if np.count_nonzero(batch.violations):
            self.weigh(state, sign * batch.values, batch.violations)
        return costs

    def expect(self, state: Any, evaluations: float) -> None:
        """Where shares follow success, called as each epoch opens: about how many more it will get, or infinity."""

    def traits(self, state: Any) -> np.ndarray | None:
        """Numbers that travel with each of the `members`, such as its objectives' values."""
        return None

    def members(self, state: Any) -> tuple[np.ndarray, np.ndarray]:
        """The positions and costs that migration chooses from and replaces."""
        return state.positions, state.costs

    def receive(self, state: Any, slots: np.ndarray, positions: np.ndarray, costs: np.ndarray) -> None:
        """Put arrivals in the places of the members at `slots`. It is never called between an ask and its tell."""
        held_positions, held_costs = self.members(state)
        held_positions[slots], held_costs[slots] = positions, costs

    def admission(self, state: Any) -> float:
        """A migrant that costs this much or more is turned away, whatever the migration policy says."""
        return np.inf

    def emigrants(self, state: Any, count: int, seed: int) -> np.ndarray | None:
        """With several objectives: which members are its best, for a policy that selects those. It changes nothing."""
        return None

    def places(self, state: Any, arrivals: Individuals) -> np.ndarray | None:
        """With several objectives: the slots for `welcome`, or -1, under a policy that takes migrants if better."""
        return None

    def welcome(self, state: Any, slots: np.ndarray, arrivals: Individuals) -> np.ndarray | None:
        """In place of `admission` and `receive`: take in migrants, and return which. The policy refused slot -1."""
        return None

    def finds(self, state: Any) -> Any:
        """The `Finds` in which it notes where its local searches end, if it does."""
        return None

    def children(self, state: Any, count: int, seed: int) -> Individuals:
        """For the role "breeds": children for others to enhance. It changes nothing."""
        raise NotImplementedError

    def take_exchanged(self, state: Any, arrivals: Individuals) -> np.ndarray:
        """Take in children for the role "enhances", or enhanced ones for "breeds", and return which."""
        raise NotImplementedError

    def elite_slots(self, state: Any, count: int) -> np.ndarray:
        """The slots in which a swarm will enhance up to `count` of a GA's elites: here, those of its worse half."""
        costs = self.members(state)[1]
        return np.argsort(-costs, kind="stable")[: min(count, len(costs) // 2)]

    def hosted_elites(self, state: Any) -> tuple[np.ndarray, np.ndarray]:
        """The positions and costs that those slots point into."""
        return self.members(state)


class KernelRecipe(Recipe):
    """A recipe whose steps are kernels, so that with a compiled objective a whole epoch runs outside Python.

    Its state is a named tuple of arrays that change in place, and of constants. `ask_kernel(state)` fills the first
    rows of `state.candidates` and returns their count. `tell_kernel(state, costs)` reads those rows back.
    """

    ask_kernel: ClassVar[Any]
    tell_kernel: ClassVar[Any]

    def compose(self) -> tuple[Any, Any]:
        """The ask and tell kernels. A recipe whose options choose among kernels overrides this."""
        return type(self).ask_kernel, type(self).tell_kernel

    @functools.cached_property
    def kernels(self) -> tuple[Any, Any]:
        return self.compose()

    @property
    def steps_are_kernels(self) -> bool:
        """False for a subclass with an `ask` or a `tell` of its own, which Python has to call."""
        return type(self).ask is KernelRecipe.ask and type(self).tell is KernelRecipe.tell

    def gene_arrays(self, state: Any) -> tuple[np.ndarray, ...]:
        """The matrices that an arrival's genes are written to."""
        return (self.members(state)[0],)

    def receive(self, state: Any, slots: np.ndarray, positions: np.ndarray, costs: np.ndarray) -> None:
        self.members(state)[1][slots] = costs
        for genes in self.gene_arrays(state):
            genes[slots] = positions

    def __getstate__(self) -> dict[str, Any]:
        """A worker takes its kernels from the disk cache, which pickled ones would miss."""
        return {name: value for name, value in vars(self).items() if name != "kernels"}

    def ask(self, state: Any) -> np.ndarray:
        return state.candidates[: self.kernels[0](state)]

    def tell(self, state: Any, candidates: np.ndarray, costs: np.ndarray) -> None:
        state.candidates[: len(costs)] = candidates
        self.kernels[1](state, np.asarray(costs, dtype=float))
