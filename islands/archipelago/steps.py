"""A recipe's ask and tell as one C function of its state's address, so that any caller runs the same machine code."""

import functools
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba import types

from islands.algorithms.recipe import KernelRecipe
from islands.compiling.addresses import DOUBLES, call_at
from islands.compiling.jit import CFunction, kernel
from islands.compiling.states import StateType, packed

FUNCTION, STATE, CANDIDATES, ROWS, DIM = range(5)  # A handle: the numbers by which kernels reach a population.
NO_COSTS = np.empty(0)


class Steps:
    """A recipe's kernels, bound to one state. They are compiled on first use."""

    def __init__(self, recipe: KernelRecipe, state: Any) -> None:
        self.recipe, self.state = recipe, state
        self.kind, self._words = packed(state)

    @functools.cached_property
    def handle(self) -> np.ndarray:
        address, candidates = _address(self.recipe, self.kind), self.state.candidates
        return np.array([address, self._words.ctypes.data, candidates.ctypes.data, *candidates.shape])

    def ask(self) -> np.ndarray:
        return self.state.candidates[: step(self.handle, NO_COSTS)]

    def tell(self, candidates: np.ndarray, costs: np.ndarray) -> None:
        self.state.candidates[: len(costs)] = candidates
        step(self.handle, np.ascontiguousarray(costs, dtype=float))


@kernel(allocates=False, inline=True)
def step(handle: np.ndarray, costs: np.ndarray) -> int:
    """Tell the costs or, with none, ask and return the count of candidates."""
    return call_at(handle[FUNCTION], (handle[STATE], costs, len(costs)))


def jobs_for(needed: Iterable[Steps]) -> dict[Path, Callable[[], int]]:
    """For `compiling_ahead`. A user's own subclass may not be found by another process, and is left out."""
    ours = (steps for steps in needed if type(steps.recipe).__module__.startswith("islands."))
    functions = {_function(*steps.recipe.kernels, steps.kind): steps for steps in ours}
    return {f.path: functools.partial(_address, each.recipe, each.kind) for f, each in functions.items() if f.path}


def _address(recipe: KernelRecipe, kind: StateType) -> int:
    return _function(*recipe.kernels, kind).address


@functools.cache
def _function(ask: Any, tell: Any, kind: StateType) -> CFunction:
    def ask_or_tell(state: Any, costs: Any, n: int) -> int:
        if n == 0:
            return ask(state)
        tell(state, numba.carray(costs, n))
        return 0

    return CFunction(ask_or_tell, types.int64(kind, DOUBLES, types.int64))
