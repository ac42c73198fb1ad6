"""The solvers, each with its library's defaults and a population of about 100."""

import functools

import numpy as np


def ours(problem, budget, seed, **settings):
    import islands

    bounds = np.column_stack([problem.low, problem.high])
    settings |= {"objectives": problem.objectives, "batch": True, "max_evals": budget, "seed": seed}
    function = (lambda x: islands.Outcome(*problem(x))) if problem.constraints else lambda x: problem(x)[0]
    islands.minimize(function, bounds, **settings)


def pymoo(name, problem, budget, seed):
    from pymoo.algorithms.moo import nsga2, nsga3, sms
    from pymoo.core.problem import Problem
    from pymoo.optimize import minimize
    from pymoo.util.ref_dirs import get_reference_directions

    class Wrapped(Problem):
        def _evaluate(self, x, out):
            out["F"], excess = problem(x)
            if problem.constraints:
                out["G"] = excess

    m = problem.objectives
    if name == "NSGA-III":
        directions = get_reference_directions("das-dennis", m, n_partitions=99 if m == 2 else 12)
        algorithm = nsga3.NSGA3(directions, pop_size=100)
    else:
        algorithm = nsga2.NSGA2(100) if name == "NSGA-II" else sms.SMSEMOA(100)
    wrapped = Wrapped(len(problem.low), m, problem.constraints, xl=problem.low, xu=problem.high)
    minimize(wrapped, algorithm, ("n_eval", budget), seed=seed)


def pygmo(name, problem, budget, seed):
    """Neither takes constraints, so they get pygmo's own penalty of Kuri Morales and Quezada."""
    import pygmo

    class Wrapped:
        def fitness(self, x):
            return np.hstack(problem(x[None]))[0]

        def get_bounds(self):
            return problem.low, problem.high

        def get_nobj(self):
            return problem.objectives

        def get_nic(self):
            return problem.constraints

    size = 105 if name == "MOEA/D" and problem.objectives == 3 else 100
    method = (pygmo.nsga2 if name == "NSGA-II" else pygmo.moead)(gen=-(-budget // size) - 1, seed=seed)
    wrapped = pygmo.unconstrain(Wrapped(), "kuri") if problem.constraints else Wrapped()
    pygmo.algorithm(method).evolve(pygmo.population(wrapped, size, seed=seed))


PEERS = {f"pymoo {name}": functools.partial(pymoo, name) for name in ("NSGA-II", "NSGA-III", "SMS-EMOA")}
PEERS |= {f"pygmo {name}": functools.partial(pygmo, name) for name in ("NSGA-II", "MOEA/D")}
