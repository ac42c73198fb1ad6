"""The built-in problems by name, with their bounds and optima, shifted and rotated by seed."""

import functools
from dataclasses import dataclass
from typing import Any, NamedTuple

import numba
import numpy as np

from islands.errors import InputError, check_count, check_name
from islands.jit import c_function
from islands.problem.compiled import SIGNATURE, Compiled, evaluate
from islands.problems import functions


class Entry(NamedTuple):
    function: Any
    low: float
    high: float
    best_at: float


CATALOGUE = {
    "sphere": Entry(functions.sphere, -5.12, 5.12, 0),
    "rosenbrock": Entry(functions.rosenbrock, -5, 10, 1),
    "rastrigin": Entry(functions.rastrigin, -5.12, 5.12, 0),
    "ackley": Entry(functions.ackley, -32.768, 32.768, 0),
    "griewank": Entry(functions.griewank, -600, 600, 0),
    "schwefel": Entry(functions.schwefel, -500, 500, 420.9687463599821),
}


@dataclass(frozen=True)
class Problem:
    """Call it with one candidate, or with one a row. `shift` and `rotate` are seeds, or None."""

    name: str
    dim: int
    shift: int | None = None
    rotate: int | None = None

    optimum = 0.0

    @property
    def bounds(self) -> list[tuple[float, float]]:
        return [CATALOGUE[self.name][1:3]] * self.dim

    @property
    def x_optimum(self) -> np.ndarray:
        _, low, high, best_at = CATALOGUE[self.name]
        if self.shift is None:
            return np.full(self.dim, float(best_at))
        return low + (high - low) * np.random.default_rng([0, self.shift]).uniform(0.1, 0.9, self.dim)

    def __call__(self, x: Any) -> Any:
        rows = np.array(x, dtype=float, order="C", ndmin=2)
        if rows.shape[1:] != (self.dim,):
            raise InputError(f"{self.name} takes {self.dim} variables, not an array of shape {np.shape(x)}")
        values = np.empty(len(rows))
        evaluate(*self.compiled_objective(), rows, len(rows), values)
        return values if np.ndim(x) == 2 else float(values[0])

    def compiled_objective(self) -> Compiled:
        return Compiled(_c_function(self.name).address, self._data)

    @functools.cached_property
    def _data(self) -> np.ndarray:
        header = [self.shift is not None or self.rotate is not None, self.rotate is not None]
        rotation = np.empty(0)
        if self.rotate is not None:
            rotation, _ = np.linalg.qr(np.random.default_rng([1, self.rotate]).normal(size=(self.dim, self.dim)))
        return np.concatenate([header, [CATALOGUE[self.name].best_at], self.x_optimum, rotation.ravel()])


def get(name: str, dim: int, shift: int | None = None, rotate: int | None = None) -> Problem:
    """A built-in problem. `shift` and `rotate` are seeds for moving its optimum and for turning its axes about it."""
    check_name("problem", name, CATALOGUE)
    seeds = [
        None if seed is None else check_count(what, seed, 0) for what, seed in (("shift", shift), ("rotate", rotate))
    ]
    return Problem(name, check_count("dim", dim), *seeds)


@functools.cache
def _c_function(name: str) -> Any:
    function = CATALOGUE[name].function

    def score(candidates: Any, n: int, dim: int, data: Any, values: Any) -> int:
        rows, moved = numba.carray(candidates, (n, dim)), np.empty(dim)
        for row in range(n):
            if not data[0]:
                values[row] = function(rows[row])
                continue
            moved[:] = data[2]
            for i in range(dim):
                offset = rows[row, i] - data[3 + i]
                if data[1]:
                    for j in range(dim):
                        moved[j] += offset * data[3 + dim + i * dim + j]
                else:
                    moved[i] += offset
            values[row] = function(moved)
        return 0

    return c_function(score, SIGNATURE)
