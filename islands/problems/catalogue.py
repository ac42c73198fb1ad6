"""The built-in problems by name, with their bounds and optima, shifted and rotated by seed."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numba
import numpy as np

from islands.compiling.jit import CFunction
from islands.errors import InputError, check_count, check_name, check_seed
from islands.evaluation.compiled import SIGNATURE, BuiltIn, Compiled, evaluate
from islands.evaluation.goals import MOST_OBJECTIVES
from islands.problems import applied, functions, rotation, trade_offs
from islands.problems.trade_offs import DTLZ, TRADE_OFFS, ZDT

MOST_VARIABLES = 10_000_000
USUAL_DIMS = {"sound_wave": 6, "lennard_jones": 30, "zdt1": 30, "zdt2": 30, "zdt3": 30}


class Entry(NamedTuple):
    function: Any
    low: float
    high: float
    best_at: float | tuple[float, ...] | None = 0.0
    weights: Callable[[np.ndarray], np.ndarray] = np.ones_like
    """Each variable's constant in the formula, given their numbers from 1."""
    least: float = 0.0
    """Each variable's share of the optimum."""
    min_dim: int = 1
    optima: dict[int, float] | None = None
    """For a problem from physics, the optimum at each size that it has. It cannot be shifted or rotated."""


CATALOGUE = {
    "sphere": Entry(functions.sphere, -5.12, 5.12),
    "rosenbrock": Entry(functions.rosenbrock, -5, 10, best_at=1, min_dim=2),
    "rastrigin": Entry(functions.rastrigin, -5.12, 5.12),
    "ackley": Entry(functions.ackley, -32.768, 32.768),
    "griewank": Entry(functions.griewank, -600, 600, weights=lambda i: 1 / (2 * np.pi * np.sqrt(i))),
    "schwefel": Entry(functions.schwefel, -500, 500, best_at=functions.SCHWEFEL_AT),
    "ellipsoid": Entry(functions.weighted_sphere, -100, 100, weights=lambda i: np.logspace(0, 6, len(i))),
    "bent_cigar": Entry(functions.weighted_sphere, -100, 100, weights=lambda i: np.where(i == 1, 1, 1e6)),
    "discus": Entry(functions.weighted_sphere, -100, 100, weights=lambda i: np.where(i == 1, 1e6, 1)),
    "quadric": Entry(functions.quadric, -100, 100),
    "zakharov": Entry(functions.zakharov, -5, 10, weights=lambda i: i / 2),
    "step": Entry(functions.step, -100, 100),
    "levy": Entry(functions.levy, -10, 10, best_at=1),
    "styblinski_tang": Entry(functions.styblinski_tang, -5, 5, best_at=functions.TANG_AT, least=functions.TANG_LEAST),
    "salomon": Entry(functions.salomon, -100, 100),
    "schaffer": Entry(functions.schaffer, -100, 100, min_dim=2),
    "lunacek": Entry(functions.lunacek, -5.12, 5.12, best_at=2.5, min_dim=2),
    "lennard_jones": Entry(
        applied.lennard_jones,
        -2,
        2,
        best_at=None,
        optima={3 * atoms: energy for atoms, energy in enumerate(applied.CLUSTER_ENERGIES, 2)},
    ),
    "sound_wave": Entry(applied.sound_wave, -6.4, 6.35, best_at=applied.SOUND_AT, optima={6: 0.0}),
}


@dataclass(frozen=True)
class Problem(BuiltIn):
    """Call it with one candidate, or with one a row. `shift` and `rotate` are seeds, or None."""

    name: str
    dim: int
    shift: int | None = None
    rotate: int | None = None

    @property
    def bounds(self) -> list[tuple[float, float]]:
        return [CATALOGUE[self.name][1:3]] * self.dim

    @property
    def optimum(self) -> float | None:
        entry = CATALOGUE[self.name]
        return entry.optima[self.dim] if entry.optima else entry.least * self.dim

    @property
    def x_optimum(self) -> np.ndarray | None:
        """None where no one point is the optimum."""
        entry = CATALOGUE[self.name]
        if entry.best_at is None:
            return None
        if self.shift is None:
            return np.full(self.dim, entry.best_at, dtype=float)
        return entry.low + (entry.high - entry.low) * _random(0, self.shift).uniform(0.1, 0.9, self.dim)

    def __call__(self, x: Any) -> Any:
        rows = np.ascontiguousarray(x, dtype=float)
        if rows.ndim > 2 or rows.shape[-1] != self.dim:
            raise InputError(f"{self.name} takes {self.dim} variables, not an array of shape {np.shape(x)}")
        n = rows.size // self.dim
        values = np.empty((n, self.objectives) if self.objectives > 1 else n)
        evaluate(*self.compiled_objective(), rows.reshape(-1, self.dim), n, values.ravel())
        return values if rows.ndim == 2 else values[0] if self.objectives > 1 else float(values[0])

    def compiled_objective(self) -> Compiled:
        return _compiled(self)


@dataclass(frozen=True)
class TradeOff(Problem):
    """A problem with several objectives. It has a front, which spans from `ideal` to `nadir`, and no one optimum."""

    objectives: int = 2

    @property
    def bounds(self) -> list[tuple[float, float]]:
        return [(0.0, 1.0), *[(-5.0, 5.0) if self.name == "zdt4" else (0.0, 1.0)] * (self.dim - 1)]

    @property
    def optimum(self) -> None:
        return None

    @property
    def x_optimum(self) -> None:
        return None

    @property
    def ideal(self) -> np.ndarray:
        return trade_offs.extent(self.name, self.objectives)[0]

    @property
    def nadir(self) -> np.ndarray:
        return trade_offs.extent(self.name, self.objectives)[1]

    def compiled_objective(self) -> Compiled:
        function = _c_trade_off(trade_offs.zdt if self.name in ZDT else trade_offs.dtlz)
        return Compiled(function.address, np.array([TRADE_OFFS[self.name], self.objectives], dtype=float))


def get(
    name: str, dim: int, shift: int | None = None, rotate: int | None = None, objectives: int | None = None
) -> Problem:
    """A built-in problem. `shift` and `rotate` are seeds for moving its optimum and for turning its axes about it.

    The DTLZ problems have any number of `objectives`, and three if it is left out.
    """
    check_name("problem", name, [*CATALOGUE, *TRADE_OFFS])
    usual = 1 if name in CATALOGUE else 2 if name in ZDT else 3
    count = usual if objectives is None else check_count("objectives", objectives, min(usual, 2), MOST_OBJECTIVES)
    if count != usual < 3:
        raise InputError(f"objectives gives {count}, but {name} has {usual}")
    least = CATALOGUE[name].min_dim if name in CATALOGUE else count
    if (dim := check_count(f"dim of {name}", dim, least)) > MOST_VARIABLES:
        raise InputError(f"dim is {dim:,}, but the limit is {MOST_VARIABLES:,}")
    if name in TRADE_OFFS:
        if shift is not None or rotate is not None:
            raise InputError(f"{name} has several objectives, and takes no shift or rotate")
        return TradeOff(name, dim, objectives=count)
    if optima := CATALOGUE[name].optima:
        if dim not in optima:
            sizes = list(map(str, optima))
            listed = ", ".join(sizes if len(sizes) < 4 else [*sizes[:2], "...", sizes[-1]])
            raise InputError(f"dim of {name} must be {listed}, not {dim}")
        if shift is not None or rotate is not None:
            raise InputError(f"{name} is a problem from physics, and takes no shift or rotate")
    seeds = [None if seed is None else check_seed(what, seed) for what, seed in (("shift", shift), ("rotate", rotate))]
    return Problem(name, dim, *seeds)


def usual_dim(name: str, objectives: int | None = None) -> int:
    """The number of variables that a problem's source gives it, or else 10."""
    if name in DTLZ:
        return (objectives or 3) + {"dtlz1": 4, "dtlz7": 19}.get(name, 9)
    return USUAL_DIMS.get(name, 10)


def _random(purpose: int, seed: int) -> np.random.RandomState:
    """NumPy has frozen this class's draws, so a seed names the same problem in every release."""
    return np.random.RandomState(np.random.PCG64([purpose, seed]))


@functools.lru_cache(maxsize=64)
def _compiled(problem: Problem) -> Compiled:
    entry, dim = CATALOGUE[problem.name], problem.dim
    drawn = np.empty(0) if problem.rotate is None else rotation.draw(_random(1, problem.rotate), dim)
    at = np.zeros(dim) if problem.x_optimum is None else problem.x_optimum
    vectors = [at, entry.weights(np.arange(1.0, dim + 1)), np.zeros(dim)]
    data = np.concatenate([*vectors, [entry.least * dim, len(drawn)], drawn])
    return Compiled(_c_function(entry.function, problem.rotate is not None).address, data)


@functools.cache
def _c_function(function: Any, rotated: bool) -> Any:
    def score(candidates: Any, n: int, dim: int, data: Any, values: Any) -> int:
        rows, vectors = numba.carray(candidates, (n, dim)), numba.carray(data, (3, dim))
        at, weights, optimum = vectors[0], vectors[1], data[3 * dim]
        for row in range(n):
            values[row] = optimum + function(rows[row], at, weights)
        return 0

    def score_rotated(candidates: Any, n: int, dim: int, data: Any, values: Any) -> int:
        rows, vectors = numba.carray(candidates, (n, dim)), numba.carray(data, (3, dim))
        at, weights, origin, optimum = vectors[0], vectors[1], vectors[2], data[3 * dim]
        drawn = numba.carray(data, 3 * dim + 2 + int(data[3 * dim + 1]))[3 * dim + 2 :]
        turned = np.empty((16, dim))
        for start in range(0, n, 16):
            rotation.turn(rows[start : start + 16], at, drawn, turned)
            for row in range(start, min(start + 16, n)):
                values[row] = optimum + function(turned[row - start], origin, weights)
        return 0

    return CFunction(score_rotated if rotated else score, SIGNATURE)


@functools.cache
def _c_trade_off(function: Any) -> Any:
    def score(candidates: Any, n: int, dim: int, data: Any, values: Any) -> int:
        rows, objectives = numba.carray(candidates, (n, dim)), numba.carray(values, (n, int(data[1])))
        for row in range(n):
            function(int(data[0]), rows[row], objectives[row])
        return 0

    return CFunction(score, SIGNATURE)
