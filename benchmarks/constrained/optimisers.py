"""Our default and its peers. Each restarts from random points until the problem's budget is spent."""

import itertools

import numpy as np
from scipy import optimize

import islands
from benchmarks.constrained.cec2006 import TOLERANCE, Problem

MARGIN = 1e-8  # Local methods end a rounding error outside a constraint, so they are given slightly tighter ones.


def ours(problem: Problem, seed: int) -> None:
    constraints = [problem.inequalities] * bool(problem.n_inequalities)
    constraints += [islands.Equality(problem.equalities, TOLERANCE)] * bool(problem.n_equalities)
    islands.minimize(problem.value, problem.bounds, constraints=constraints, max_evals=problem.budget, seed=seed)


def _excess(problem: Problem, x: np.ndarray) -> np.ndarray:
    """Every constraint as one that is at most 0. An equality gives two, so that its tolerance can be used."""
    equalities = problem.equalities(x)
    return np.concatenate([problem.inequalities(x), equalities - TOLERANCE, -equalities - TOLERANCE])


def slsqp(problem: Problem, seed: int) -> None:
    generator, options = np.random.default_rng(seed), {"ftol": 1e-9, "maxiter": 200}
    within = optimize.NonlinearConstraint(lambda x: _excess(problem, x), -np.inf, -MARGIN)
    while True:
        x0 = generator.uniform(problem.low, problem.high)
        optimize.minimize(problem.value, x0, method="SLSQP", bounds=problem.bounds, constraints=within, options=options)


def cobyqa(problem: Problem, seed: int) -> None:
    """Variables are scaled to their ranges here, since with its own `scale` it reached no target where it was tried."""
    generator, width = np.random.default_rng(seed), problem.high - problem.low
    within = optimize.NonlinearConstraint(lambda u: _excess(problem, problem.low + u * width), -np.inf, -MARGIN)
    while True:
        optimize.minimize(
            lambda u: problem.value(problem.low + u * width),
            generator.uniform(size=len(width)),
            method="COBYQA",
            bounds=[(0, 1)] * len(width),
            constraints=within,
            options={"initial_tr_radius": 0.2, "final_tr_radius": 1e-8, "maxiter": 2 * problem.budget},
        )


def scipy_de(problem: Problem, seed: int) -> None:
    generator = np.random.default_rng(seed)
    within = optimize.NonlinearConstraint(lambda x: _excess(problem, x), -np.inf, 0)
    while True:
        optimize.differential_evolution(problem.value, problem.bounds, constraints=within, rng=generator, polish=False)


def pycma(problem: Problem, seed: int) -> None:
    """CMA-ES on pycma's augmented Lagrangian, with variables scaled to their ranges."""
    import cma

    generator, width = np.random.default_rng(seed), problem.high - problem.low
    for restart in itertools.count(1):
        merit = cma.ConstrainedFitnessAL(
            lambda u: problem.value(problem.low + u * width),
            lambda u: _excess(problem, problem.low + u * width),
            logging=0,
            archives=(),
        )
        options = {"bounds": [0, 1], "seed": 1000 * seed + restart, "verbose": -9, "tolstagnation": 0}
        strategy = cma.CMAEvolutionStrategy(generator.uniform(size=len(width)), 0.25, options)
        while not strategy.stop():
            points = strategy.ask()
            strategy.tell(points, [merit(point) for point in points])
            merit.update(strategy)


OPTIMISERS = {"islands": ours, "SLSQP": slsqp, "COBYQA": cobyqa, "DE": scipy_de, "pycma": pycma}
