"""python -m benchmarks.noisy [quality | coverage]. Peers' scores are kept in benchmarks/.cache."""

import argparse
import functools
import json
from importlib.metadata import version
from pathlib import Path

import numpy as np

import islands
from benchmarks.noisy.problems import NOISES, SIMULATIONS, Noisy, Task
from benchmarks.speed.race import table

CACHE = Path(__file__).parents[1] / ".cache" / "noisy"
FUNCTIONS = (1, 3, 6, 7, 8, 10, 13, 14, 15, 17)
DIM, BUDGET = 5, 10_000


def ours(problem, budget):
    return islands.minimize(problem, [(-5, 5)] * DIM, batch=True, max_evals=budget, seed=problem.task.instance).x


def pycma(problem, budget, size=None, handler=False):
    """Its answer is its mean. It runs to the budget, whatever its stopping rules say."""
    import cma

    start = np.random.default_rng(problem.task.instance).uniform(-4, 4, DIM)
    options = {"bounds": [-5, 5], "verbose": -9, "seed": problem.task.instance} | ({"popsize": size} if size else {})
    search, noise, spent = cma.CMAEvolutionStrategy(start, 2, options), cma.NoiseHandler(DIM, [1, 1, 30]), [0]

    def one(x):
        spent[0] += 1
        return problem([x])[0]

    while spent[0] + search.popsize <= budget and search.sigma * search.D.max() > 1e-12:
        if handler:
            rows, values = search.ask_and_eval(one, evaluations=noise.evaluations, aggregation=np.median)
            search.tell(rows, values)
            search.sigma *= noise(rows, values, one, search.ask)
        else:
            search.tell(rows := search.ask(), problem(rows).tolist())
            spent[0] += len(rows)
    return search.result.xfavorite


def nevergrad(problem, budget, name):
    import nevergrad as ng

    box = ng.p.Array(shape=(DIM,), lower=-5, upper=5)
    box.random_state.seed(problem.task.instance)
    return ng.optimizers.registry[name](box, budget).minimize(lambda x: problem([x])[0]).value


PEERS = {
    "pycma": pycma,
    "pycma, 50 members": functools.partial(pycma, size=50),
    "pycma, 200 members": functools.partial(pycma, size=200),
    "pycma, noise handler": functools.partial(pycma, handler=True),
    "Nevergrad TBPSA": functools.partial(nevergrad, name="TBPSA"),
}


def score(solver, task, budget):
    return (problem := Noisy(task)).score(solver(problem, budget))


def cached(name, task):
    path = CACHE / f"{name}-{version('cma')}-{version('nevergrad')}" / "-".join(map(str, [*task, BUDGET]))
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(score(PEERS[name], task, BUDGET)))
    return json.loads(path.read_text())


def quality(options):
    tasks = [[Task(f, i, DIM, noise) for f in FUNCTIONS for i in options.instances] for noise in NOISES]
    solvers = {f"Islands, {n:,} evaluations": functools.partial(score, ours, budget=n) for n in (BUDGET, BUDGET // 2)}
    solvers |= {name: functools.partial(cached, name) for name in PEERS if options.peers in name}

    def row(name):
        means = [np.mean([solvers[name](task) for task in by_noise]) for by_noise in tasks]
        return [name, *(f"{mean:.3f}" for mean in (*means, np.mean(means)))]

    method = "The share of 21 targets, from 10 to 0.001, that the answer's true value reaches."
    table("BBOB with noise", method, ["Optimiser", *NOISES, "all"], map(row, solvers))


def coverage(options):
    def row(name):
        (simulate, bounds), errors = SIMULATIONS[name], []
        for seed in range(options.seeds):
            objective = functools.partial(simulate, random=np.random.default_rng(seed))
            result = islands.minimize(objective, bounds, batch=True, max_evals=2000, seed=seed)
            errors.append((result.fun - objective(np.tile(result.x, (4000, 1))).mean()) / result.fun_error)
        return [name, f"{np.mean(np.abs(errors) <= 2):.1%}", f"{np.median(errors):+.2f}"]

    header = ["Simulation", "Within two standard errors", "Median error, in standard errors"]
    table("The reported value", "2,000 evaluations. The truth is a mean of 4,000 more.", header, map(row, SIMULATIONS))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["quality", "coverage"])
    parser.add_argument("--instances", type=int, nargs="+", default=[6, 7, 8], help="1 to 5 were tuned on")
    parser.add_argument("--peers", default="", help="only the peers whose names hold this")
    parser.add_argument("--seeds", type=int, default=200)
    options = parser.parse_args()
    {"quality": quality, "coverage": coverage}[options.what](options)
