"""python -m benchmarks.fronts.textbook: NSGA-II's agreement with pymoo's, and its speed beside pygmo's."""

import argparse
from time import process_time

import moocore
import numpy as np
from scipy.stats import mannwhitneyu

import islands
from benchmarks.fronts.__main__ import front_of, peer_front
from benchmarks.fronts.solvers import ours

BUDGET = 10_000
REFERENCES = {"zdt1": 1.1, "zdt3": 1.1, "dtlz2": 1.1}


def nsga2(problem, budget, seed):
    ours(problem, budget, seed, algorithm="NSGA2", n_islands=1)


def agreement(seeds):
    for name, reference in REFERENCES.items():
        runs = [(front_of(nsga2, name, BUDGET, s), peer_front("pymoo NSGA-II", name, BUDGET, s)) for s in range(seeds)]
        own, theirs = np.array([[moocore.hypervolume(front, ref=reference) for front in pair] for pair in runs]).T
        spreads = [f"{each.mean():.4f} +- {each.std(ddof=1):.4f}" for each in (own, theirs)]
        print(f"{name:6} ours {spreads[0]}, pymoo {spreads[1]}, p = {mannwhitneyu(own, theirs).pvalue:.2f}")


def rate(run, evaluations):
    """Evaluations a second of CPU time, in the best of three runs."""
    seconds = []
    for _ in range(3):
        began = process_time()
        run()
        seconds.append(process_time() - began)
    return evaluations / min(seconds)


def speed(size, generations):
    import pygmo

    problem, settings = islands.problems.get("zdt1", 30), {"n_islands": 1, "seed": 0, "max_generations": generations}
    own = rate(lambda: islands.minimize(problem, algorithm="NSGA2", population=size, **settings), size * generations)
    method = pygmo.algorithm(pygmo.nsga2(gen=generations - 1, seed=0))
    theirs = rate(lambda: method.evolve(pygmo.population(pygmo.zdt(1, 30), size, seed=0)), size * generations)
    print(f"population {size:4}: ours {own:,.0f} a second, pygmo {theirs:,.0f}, ratio {own / theirs:.1f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=12)
    seeds = parser.parse_args().seeds
    speed(100, 250)
    speed(1000, 50)
    if seeds:
        agreement(seeds)
