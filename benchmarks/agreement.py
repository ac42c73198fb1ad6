"""Does our constriction PSO agree in distribution with pygmo's `pso_gen`? Run: python -m benchmarks.agreement"""

import argparse
from typing import Any

import numpy as np
import pygmo
from scipy import stats

import islands

FUNCTIONS = ("rosenbrock", "rastrigin", "griewank")
DIM, SIZE, GENERATIONS = 20, 40, 500
VELOCITY_LIMIT = 0.5  # pygmo always has one, and this is its default.
THEIR_NEIGHBOURHOODS = {"gbest": 1, "ring": 2}


class TheirStart(islands.PSO):
    """Our swarm with pygmo's first velocities, uniform within the limit. Ours lead half way to a random point."""

    def start(self, habitat: islands.Habitat) -> Any:
        swarm, limit = super().start(habitat), VELOCITY_LIMIT * (habitat.high - habitat.low)
        swarm.flight.velocities[:] = np.random.default_rng(habitat.seed).uniform(-limit, limit, (SIZE, DIM))
        return swarm


def theirs(function: str, neighbourhood: str, seed: int) -> float:
    swarm = pygmo.pso_gen(
        gen=GENERATIONS,
        omega=0.7298437881283576,
        eta1=2.05,
        eta2=2.05,
        max_vel=VELOCITY_LIMIT,
        variant=5,  # Constriction.
        neighb_type=THEIR_NEIGHBOURHOODS[neighbourhood],
        neighb_param=2,
        seed=seed,
    )
    population = pygmo.population(getattr(pygmo, function)(DIM), SIZE, seed=seed + 10**6)
    return float(pygmo.algorithm(swarm).evolve(population).champion_f[0])


def ours(function: str, kind: type[islands.PSO], neighbourhood: str, seed: int) -> float:
    # In pygmo a particle is part of its gbest neighbourhood, but not of its ring.
    recipe = kind(neighbourhood, include_self=neighbourhood == "gbest", velocity_limit=VELOCITY_LIMIT)
    problem = islands.problems.get(function, DIM)
    if not np.array_equal(np.transpose(problem.bounds), pygmo.problem(getattr(pygmo, function)(DIM)).get_bounds()):
        raise RuntimeError(f"the two libraries bound {function} differently")
    settings = {"n_islands": 1, "population": SIZE, "max_generations": GENERATIONS + 1, "progress": False}
    return islands.minimize(problem, algorithm=recipe, seed=seed, **settings).fun


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=30)
    seeds = range(parser.parse_args().seeds)
    print(f"Median best value over {len(seeds)} seeds: {DIM}-D, {SIZE} particles, {GENERATIONS} steps.")
    print("p is that of a two-sample Kolmogorov-Smirnov test against pygmo's values.\n")
    print("| Function | Neighbourhood | pygmo | Ours | p | With pygmo's first velocities | p | Control | p |")
    print("|---|---|--:|--:|--:|--:|--:|--:|--:|")
    for function in FUNCTIONS:
        for alike, other in (("gbest", "ring"), ("ring", "gbest")):
            reference, cells = [theirs(function, alike, seed) for seed in seeds], []
            # The control has the wrong neighbourhood, and shows whether this many seeds can tell two swarms apart.
            for kind, neighbourhood in ((islands.PSO, alike), (TheirStart, alike), (TheirStart, other)):
                found = [ours(function, kind, neighbourhood, seed) for seed in seeds]
                cells += [f"{np.median(found):.3g}", f"{stats.ks_2samp(found, reference).pvalue:.2g}"]
            print(f"| {function} | {alike} | {np.median(reference):.3g} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
