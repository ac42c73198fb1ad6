"""Objectives written in Python: how much of the time goes to anything else."""

import contextlib
import multiprocessing
import tempfile
from collections.abc import Callable, Iterator
from statistics import geometric_mean
from time import perf_counter, thread_time
from typing import Any

import numpy as np

import islands
from benchmarks.speed.race import Contestant, check_budget, ours, race, seconds, table

DIM = 10


def two_workers(smoke: bool) -> None:
    steps = round(1000 * 100e-6 / min(seconds(_bare_loop, _busy, 20, 1000) / 20 for _ in range(10)))
    budget, works = 2000 if smoke else 60_000, {"A count of steps": (_busy, steps), "CPU time": (_spinning, 96e-6)}
    with multiprocessing.get_context("spawn").Pool(2) as pool:
        table(
            "The default on a Python objective, with two workers",
            f"{budget:,} evaluations of {DIM} variables. A count of Python steps takes up to a tenth longer in one "
            "process than in another, so the second objective spins on its own CPU time. Warm-up is how much longer "
            "our first call took.",
            ["Work", "Microseconds a call", "Two bare loops, a second", "Ours, a second", "Share, %", "Our warm-up, s"],
            ([name, *_beside_bare_loops(pool, *work, budget, 1 if smoke else 5)] for name, work in works.items()),
        )


def _beside_bare_loops(pool: Any, function: Any, amount: float, budget: int, rounds: int) -> list[float]:
    contestants = {
        "bare": lambda: seconds(pool.starmap, _bare_loop, [(function, budget // 2, amount)] * 2, 1),
        "ours": ours(function, [(-5, 5)] * DIM, args=(amount,), max_evals=budget, workers=2),
    }
    first, times = race(contestants, 1), race(contestants, rounds)
    bare, own = (budget / time for time in times.values())
    return [2e6 / bare, bare, own, 100 * own / bare, max(first["ours"] - times["ours"], 0.0)]


def _spinning(x: np.ndarray, duration: float) -> float:
    end = thread_time() + duration
    while thread_time() < end:
        pass
    return float(_rastrigin(x))


def _busy(x: np.ndarray, steps: int) -> float:
    """Rastrigin's function, after a fixed amount of work."""
    total = 0.0
    for step in range(steps):
        total += step * 0.5
    return float(_rastrigin(x))


def _rastrigin(x: np.ndarray) -> Any:
    return (x * x + 10 - 10 * np.cos(2 * np.pi * x)).sum(axis=-1)


def _bare_loop(function: Any, calls: int, amount: float) -> None:
    for x in np.random.default_rng(0).uniform(-5, 5, (calls, DIM)):
        function(x, amount)


def batch(smoke: bool) -> None:
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):  # PySwarms writes a log where it runs.
        table(
            "PSO on a NumPy batch objective",
            "Microseconds a generation outside the objective, set-up included. PySwarms runs its quicker swarm, "
            "`GlobalBestPSO`, silently, and clips to the bounds as ours does.",
            ["Variables", "Population", "Ours", "PySwarms", "Times as fast"],
            _batch_rows(smoke),
        )


def _batch_rows(smoke: bool) -> Iterator[list[Any]]:
    ratios = []
    for dim, size in [(10, 32)] if smoke else [(dim, size) for dim in (10, 30, 300, 3000) for size in (32, 256)]:
        generations = 10 if smoke else min(1000, max(25, 3_000_000 // (dim * size)))
        contestants = {search.__name__: _outside(search, dim, size, generations) for search in (_islands, _pyswarms)}
        race(contestants, 1)
        own, peer = race(contestants).values()
        ratios.append(peer / own)
        yield [dim, size, 1e6 * own / generations, 1e6 * peer / generations, peer / own]
    yield ["**Geometric mean**", "", "", "", f"**{geometric_mean(ratios):.1f}**"]


def _outside(search: Callable[..., None], dim: int, size: int, generations: int) -> Contestant:
    def contestant() -> float:
        inside = []

        def objective(rows: np.ndarray) -> np.ndarray:
            began = perf_counter()
            values = _rastrigin(rows)
            inside.append(perf_counter() - began)
            return values

        elapsed = seconds(search, objective, dim, size, generations)
        check_budget(search.__name__, len(inside) * size, generations * size)
        return elapsed - sum(inside)

    return contestant


def _islands(objective: Any, dim: int, size: int, generations: int) -> None:
    swarm = {"algorithm": islands.PSO(), "n_islands": 1, "population": size}
    ours(objective, [(-5.12, 5.12)] * dim, batch=True, max_evals=size * generations, **swarm)()


def _pyswarms(objective: Any, dim: int, size: int, generations: int) -> None:
    from pyswarms.single import GlobalBestPSO

    options, bounds = {"c1": 1.49618, "c2": 1.49618, "w": 0.7298}, (np.full(dim, -5.12), np.full(dim, 5.12))
    GlobalBestPSO(size, dim, options, bounds, bh_strategy="nearest").optimize(objective, generations, verbose=False)
