"""One island on compiled problems, beside pygmo's C++ algorithms on its C++ problems."""

from collections.abc import Callable, Iterator
from statistics import geometric_mean
from time import perf_counter
from typing import Any

import numba
import numpy as np

import islands
from benchmarks.speed.race import Contestant, check_budget, ours, race, seconds, table
from islands.problems.waves import sine_squared

PLAIN = ("rastrigin", "rosenbrock", "ackley", "griewank", "schwefel")
ROTATED = {"ellipsoid": 1, "rastrigin": 9}  # Their numbers in CEC 2014, which pygmo has at 10 and 30 variables.
METHOD = (
    "Times as many evaluations a second as pygmo's {}, on one core. Ours is a whole call of `minimize`, and pygmo's "
    "is `evolve` alone. Rotated problems are shifted too."
)


def pygmo_pso(generations: int) -> Any:
    """Constriction on a ring, as `PSO()` is."""
    import pygmo

    return pygmo.pso(gen=generations, neighb_param=2, memory=True, seed=1)


def pso(smoke: bool) -> None:
    _compare("One PSO island", "`pso`", islands.PSO(), pygmo_pso, smoke)


def ga(smoke: bool) -> None:
    import pygmo

    title, peer = "One textbook GA island", "`sga` with its default operators"
    _compare(title, peer, islands.GA(), lambda generations: pygmo.sga(gen=generations, seed=1), smoke)


def default(smoke: bool) -> None:
    import pygmo

    generations, problem = 10 if smoke else 1200, islands.problems.get("rastrigin", 30)
    budget = 256 * generations
    swarm = {"algorithm": islands.PSO(), "n_islands": 1, "population": 256, "max_evals": budget}
    contestants = {
        "pygmo `pso`, 256 particles": _theirs(pygmo_pso, pygmo.rastrigin(30), 256, generations),
        "One `PSO()` island of 256": ours(problem, **swarm),
        "The same, on a user's Numba function with the same arithmetic": ours(_polynomial, problem.bounds, **swarm),
        "The same, on a user's Numba function that calls `np.cos`": ours(_textbook, problem.bounds, **swarm),
        "The default, `hgapso`": ours(problem, max_evals=budget),
    }
    first = {name: seconds(contestant) for name, contestant in contestants.items()}
    times = race(contestants, 5)
    peer = next(iter(times.values()))
    table(
        "30-D Rastrigin",
        f"{budget:,} evaluations on one core. The first call loads or compiles whatever this process still lacks.",
        ["Search", "Microseconds an evaluation", "Times pygmo's speed", "First call, s"],
        ([name, 1e6 * time / budget, peer / time, first[name]] for name, time in times.items()),
    )


@numba.njit(fastmath=True)
def _polynomial(x: np.ndarray) -> float:
    total = 0.0
    for j in range(len(x)):
        total += x[j] * x[j] + 20 * sine_squared(x[j])
    return total


@numba.njit
def _textbook(x: np.ndarray) -> float:
    total = 0.0
    for j in range(len(x)):
        total += x[j] * x[j] + 10 * (1 - np.cos(2 * np.pi * x[j]))
    return total


def _compare(title: str, peer: str, recipe: Any, algorithm: Callable[[int], Any], smoke: bool) -> None:
    names = [*PLAIN, *(f"rotated {name}" for name in ROTATED)]
    header = ["Variables", "Population", *names, "Geometric mean", "Our ns an evaluation"]
    table(title, METHOD.format(peer), header, _rows(recipe, algorithm, smoke))


def _rows(recipe: Any, algorithm: Callable[[int], Any], smoke: bool) -> Iterator[list[Any]]:
    import pygmo

    everything = []
    for dim, size in [(10, 32)] if smoke else [(dim, size) for dim in (10, 30, 300, 3000) for size in (32, 256)]:
        generations = 10 if smoke else max(25, 4_000_000 // (dim * size))
        pairs = [(islands.problems.get(name, dim), getattr(pygmo, name)(dim)) for name in PLAIN]
        if dim <= 30:
            pairs += [(islands.problems.get(name, dim, 1, 1), pygmo.cec2014(i, dim)) for name, i in ROTATED.items()]
        ratios, own = [], []
        for problem, twin in pairs:
            search = ours(problem, algorithm=recipe, n_islands=1, population=size, max_evals=size * generations)
            search()
            times = race({"ours": search, "theirs": _theirs(algorithm, twin, size, generations)})
            ratios.append(times["theirs"] / times["ours"])
            own.append(1e9 * times["ours"] / (size * generations))
        everything += ratios
        blanks = [""] * (len(PLAIN) + len(ROTATED) - len(ratios))
        yield [dim, size, *ratios, *blanks, geometric_mean(ratios), geometric_mean(own)]
    yield ["**All**", *[""] * (1 + len(PLAIN) + len(ROTATED)), f"**{geometric_mean(everything):.1f}**", ""]


def _theirs(algorithm: Callable[[int], Any], problem: Any, size: int, generations: int) -> Contestant:
    import pygmo

    members = pygmo.population(problem, size, seed=1)

    def contestant() -> float:
        search, began = pygmo.algorithm(algorithm(generations)), perf_counter()
        evolved = search.evolve(members)
        elapsed = perf_counter() - began
        check_budget("pygmo", evolved.problem.get_fevals() - size, size * generations)
        return elapsed

    return contestant
