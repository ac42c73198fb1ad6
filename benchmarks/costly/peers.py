"""The other optimisers, with their own defaults. Each searches until its trial raises Over."""

from typing import Any

import numpy as np

from benchmarks.costly.clock import Clock


def _alone(clock: Clock) -> Any:
    def objective(x: np.ndarray) -> float:
        clock.start(x)
        return clock.finish()[1]

    return objective


def _start(clock: Clock, rng: np.random.Generator) -> np.ndarray:
    """The middle of the box at first, and then anywhere in its inner four fifths."""
    low, high = clock.trial.low, clock.trial.high
    return low + (high - low) * (rng.uniform(0.1, 0.9, len(low)) if clock.started else 0.5)


def cobyqa(clock: Clock) -> None:
    from scipy.optimize import minimize

    rng, options = np.random.default_rng(clock.task.seed), {"initial_tr_radius": 2.0, "final_tr_radius": 1e-8}
    while True:
        minimize(_alone(clock), _start(clock, rng), method="COBYQA", bounds=clock.trial.bounds, options=options)


def _cma_options(clock: Clock) -> dict[str, Any]:
    return {"bounds": [clock.trial.low, clock.trial.high], "verbose": -9, "seed": clock.task.seed}


def lq_cmaes(clock: Clock) -> None:
    import cma

    rng = np.random.default_rng(clock.task.seed)
    while True:
        cma.fmin_lq_surr2(_alone(clock), lambda: _start(clock, rng), 2.0, _cma_options(clock), restarts=9)


def cmaes(clock: Clock) -> None:
    """A member a worker."""
    import cma

    start = _start(clock, np.random.default_rng(clock.task.seed))
    strategy = cma.CMAEvolutionStrategy(start, 2.0, _cma_options(clock) | {"popsize": clock.workers})
    while True:
        for number, x in enumerate((members := strategy.ask())[: clock.free]):
            clock.start(x, number)
        values = dict(clock.finish() for _ in members)
        strategy.tell(members, [values[number] for number in range(len(members))])


def tpe(clock: Clock) -> None:
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    sampler = optuna.samplers.TPESampler(seed=clock.task.seed, constant_liar=clock.workers > 1)
    study = optuna.create_study(sampler=sampler)

    def ask() -> tuple[Any, Any]:
        trial = study.ask()
        return [trial.suggest_float(f"x{i}", *pair) for i, pair in enumerate(clock.trial.bounds)], trial

    clock.keep_busy(ask, study.tell)


def dycors(clock: Clock) -> None:
    """Asynchronous, with a cubic RBF and a symmetric Latin hypercube, as in pySOT's examples."""
    from poap.controller import Controller
    from pySOT.experimental_design import SymmetricLatinHypercube
    from pySOT.optimization_problems import OptimizationProblem
    from pySOT.strategy import DYCORSStrategy
    from pySOT.surrogate import RBFInterpolant, median_capping

    np.random.seed(clock.task.seed)
    dim, low, high, problem = clock.task.dim, clock.trial.low, clock.trial.high, OptimizationProblem()
    vars(problem).update(dim=dim, lb=low, ub=high, int_var=np.array([]), cont_var=np.arange(dim))
    design = SymmetricLatinHypercube(dim, max(2 * (dim + 1), clock.workers + dim + 1))
    surrogate = RBFInterpolant(dim, low, high, output_transformation=median_capping)
    strategy, controller = DYCORSStrategy(clock.task.budget, problem, design, surrogate), Controller()
    while True:
        while clock.free and (proposal := strategy.propose_action()):
            proposal.record = controller.new_feval(proposal.args)
            proposal.accept()
            clock.start(proposal.args[0], proposal.record)
        record, value = clock.finish()
        record.complete(value)


ALONE = {"SciPy COBYQA": cobyqa, "pycma lq-CMA-ES": lq_cmaes, "Optuna TPE": tpe, "pySOT DYCORS": dycors}
PARALLEL = {"Optuna TPE": tpe, "pySOT DYCORS": dycors, "pycma CMA-ES": cmaes}
PACKAGES = {"SciPy": "scipy", "pycma": "cma", "Optuna": "optuna", "pySOT": "pySOT"}
"""The distribution behind the first word of each name."""
