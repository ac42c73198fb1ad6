"""The other optimisers. Each searches until its trial raises Over, restarting if it stops by itself."""

import itertools
from typing import Any

import numpy as np

from benchmarks.quality.trial import Over, Trial

SIZE = 40  # pygmo leaves the population to its user.


def _pygmo_problem(trial: Trial) -> Any:
    import pygmo

    class Problem:
        def fitness(self, x: np.ndarray) -> tuple[float]:
            return (trial.one(x),)

        def get_bounds(self) -> tuple[np.ndarray, np.ndarray]:
            return trial.low, trial.high

    return pygmo.problem(Problem())


def pygmo_pso(trial: Trial) -> None:
    import pygmo

    swarm = pygmo.population(_pygmo_problem(trial), SIZE, seed=trial.task.seed)
    pygmo.algorithm(pygmo.pso(gen=trial.task.budget, memory=True, seed=trial.task.seed)).evolve(swarm)


def pygmo_ring(trial: Trial) -> None:
    """Two `sga` and two `pso` islands, stepped in turn. Every 20 generations each takes in its neighbours' best."""
    import pygmo

    problem, seeds = _pygmo_problem(trial), range(4 * trial.task.seed, 4 * trial.task.seed + 4)
    kinds = [(pygmo.sga, {"crossover": "sbx"}), (pygmo.pso, {"memory": True})] * 2
    algorithms = [pygmo.algorithm(kind(gen=20, seed=s, **more)) for (kind, more), s in zip(kinds, seeds, strict=True)]
    ring = [pygmo.population(problem, SIZE // 2, seed=seed) for seed in seeds]
    while True:
        ring = [algorithm.evolve(members) for algorithm, members in zip(algorithms, ring, strict=True)]
        bests = [(members.get_x()[members.best_idx()], members.get_f()[members.best_idx()]) for members in ring]
        for (island, members), side in itertools.product(enumerate(ring), (-1, 1)):
            x, value = bests[(island + side) % len(ring)]
            if value < members.get_f()[members.worst_idx()]:
                members.set_xf(members.worst_idx(), x, value)


def pygmo_sade(trial: Trial) -> None:
    import pygmo

    problem = _pygmo_problem(trial)
    for seed in itertools.count(1000 * trial.task.seed):
        sade = pygmo.sade(gen=trial.task.budget, ftol=trial.enough / 100, xtol=trial.enough / 100, seed=seed)
        pygmo.algorithm(sade).evolve(pygmo.population(problem, SIZE, seed=seed))


def scipy_de(trial: Trial) -> None:
    from scipy.optimize import differential_evolution

    task, rng = trial.task, np.random.default_rng(trial.task.seed)
    while True:
        differential_evolution(trial.one, trial.bounds, maxiter=task.budget, tol=0, atol=1e-10, rng=rng)


def _pycma(trial: Trial, bipop: bool = False, **more: Any) -> None:
    import cma

    rng = np.random.default_rng(trial.task.seed)
    options = {"bounds": [trial.low, trial.high], "verbose": -9, "seed": trial.task.seed} | more
    width = trial.high[0] - trial.low[0]

    def start() -> np.ndarray:
        return rng.uniform(trial.low + width / 10, trial.high - width / 10)

    def many(rows: Any) -> list[float]:
        return trial.many(rows).tolist()

    cma.fmin2(None, start, width / 5, options, restarts=20, bipop=bipop, parallel_objective=many)


def _minion(trial: Trial, name: str) -> None:
    import minionpy

    for seed in itertools.count(1000 * trial.task.seed):
        left, options = trial.task.budget - trial.spent, {"x_tol": -1.0, "f_tol": -1.0}
        search = minionpy.Minimizer(trial.many, trial.bounds, algo=name, maxevals=left, seed=seed, options=options)
        try:
            search.optimize()
        except RuntimeError as error:  # It wraps the objective's exceptions.
            raise Over if trial.is_over else error from None


PEERS = {
    "pygmo pso": pygmo_pso,
    "pygmo sga and pso ring": pygmo_ring,
    "pygmo sade": pygmo_sade,
    "SciPy DE": scipy_de,
    "pycma IPOP": _pycma,
    "pycma BIPOP": lambda trial: _pycma(trial, bipop=True),
    "minionpy jSO": lambda trial: _minion(trial, "jSO"),
    "minionpy ARRDE": lambda trial: _minion(trial, "ARRDE"),
}
LARGE_PEERS = {"pycma diagonal IPOP": lambda trial: _pycma(trial, CMA_diagonal=True)}
"""Run only with many variables, where a full covariance is slow to learn."""
PACKAGES = {"pygmo": "pygmo", "SciPy": "scipy", "pycma": "cma", "minionpy": "minionpy"}
"""The distribution behind the first word of each name."""
