"""A topology study through `islands study`, against a pygmo script that does the same runs on the same cores.

The study is runs/topologies.toml on the five of its problems that pygmo has in C++, unshifted. Each side is a fresh
process, timed from start to exit, and makes no report. pygmo gets a process a core, and migrates in a plain loop,
which is faster than its archipelago. It records only the best of each epoch, and computes no statistics.
"""

import argparse
import itertools
import json
import multiprocessing
import re
import subprocess
import sys
import tempfile
import time
import tomllib
from pathlib import Path
from typing import Any

import numpy as np

PROBLEMS = ("rosenbrock", "rastrigin", "ackley", "griewank", "schwefel")
TEXT = (Path(__file__).parents[1] / "runs" / "topologies.toml").read_text()
SHIPPED = tomllib.loads(TEXT)
SETTINGS, TOPOLOGIES = SHIPPED["settings"], SHIPPED["compare"]["topology"]
ISLANDS, SIZE = SETTINGS["n_islands"], SETTINGS["population"]


def pygmo_run(name: str, dim: int, interval: int, feeders: list[list[int]], seed: int) -> list[float]:
    """Constriction swarms on rings. Each island's best replaces its neighbours' worst, where it is better."""
    import pygmo

    problem, seeds = pygmo.problem(getattr(pygmo, name)(dim)), range(seed * ISLANDS, (seed + 1) * ISLANDS)
    swarms = [pygmo.population(problem, SIZE, seed=own) for own in seeds]
    recipes = [pygmo.algorithm(pygmo.pso(interval, neighb_param=2, memory=True, seed=own)) for own in seeds]
    course = []
    for _ in range(SETTINGS["max_evals"] // (ISLANDS * SIZE * interval)):  # Within an epoch of the budget.
        swarms = [recipe.evolve(swarm) for recipe, swarm in zip(recipes, swarms, strict=True)]
        bests = [(swarm.champion_x, swarm.champion_f) for swarm in swarms]
        values = [float(value[0]) for _, value in bests]
        course.append(min(values))
        for swarm, sources in zip(swarms, feeders, strict=True):
            if sources:
                held = swarm.get_f()[:, 0].tolist()
                worst_first = sorted(range(SIZE), key=held.__getitem__, reverse=True)
                for slot, source in zip(worst_first, sorted(sources, key=values.__getitem__), strict=False):
                    if values[source] < held[slot]:
                        swarm.set_xf(slot, *bests[source])
    return course


def pygmo_study(folder: Path) -> None:
    with multiprocessing.Pool() as pool:
        np.save(folder / "pygmo.npy", pool.starmap(pygmo_run, json.loads((folder / "runs.json").read_text()), 4))


def prepare(folder: Path, dim: int, interval: int, seeds: int) -> int:
    """Write both sides' inputs, and return the count of runs."""
    import topologies

    runs = []
    for name, topology, seed in itertools.product(PROBLEMS, TOPOLOGIES, range(1, seeds + 1)):
        graph: Any = topologies.build(topology, ISLANDS, seed=seed)
        starts, sources = graph.feeders()
        runs.append((name, dim, interval, [own.tolist() for own in np.split(sources, starts[1:-1])], seed))
    (folder / "runs.json").write_text(json.dumps(runs))
    lines = [f"seeds = {seeds}", f"problems = {[f'{name}(dim={dim})' for name in PROBLEMS]}"]
    settings = re.sub(r"interval = \d+", f"interval = {interval}", TEXT[TEXT.index("[settings]") :])
    (folder / "study.toml").write_text("\n".join([*lines, settings]))
    return len(runs)


def seconds(*words: Any) -> float:
    began = time.perf_counter()
    subprocess.run([sys.executable, "-m", *map(str, words)], check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dim", type=int, default=30)
    parser.add_argument("--interval", type=int, default=SETTINGS["migration"]["interval"])
    parser.add_argument("--seeds", type=int, default=SHIPPED["seeds"])
    parser.add_argument("--pygmo", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.pygmo:
        return pygmo_study(options.pygmo)

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        runs = prepare(folder, options.dim, options.interval, options.seeds)
        study = ("islands", "study", folder / "study.toml", "--no-report", "--out")
        seconds(*study, folder / "warm", "--seeds=1", "--max-evals=6000", "--workers=0")  # Fills the kernel cache.
        ours, theirs = seconds(*study, folder / "out"), seconds("benchmarks.study_speed", "--pygmo", folder)
    print("| Runs | Variables | Interval | Cores | pygmo | Islands | Ratio |\n|---:|---:|---:|---:|---:|---:|---:|")
    cores = multiprocessing.cpu_count()
    times = f"{theirs:.1f} s | {ours:.1f} s | {theirs / ours:.1f}x"
    print(f"| {runs:,} | {options.dim} | {options.interval} | {cores} | {times} |")


if __name__ == "__main__":
    main()
