"""The peers. Each searches until its trial is over."""

import itertools
import math
import random
from typing import Any

import numba
import numpy as np

import islands
from benchmarks.discrete.tasks import Task, Trial


def fast_ea(trial: Trial) -> None:
    """The (1+1) EA with a power-law mutation rate of exponent 1.5. It flips at least one bit, and takes ties."""
    generator, n = np.random.default_rng(trial.seed), trial.task.bounds.size
    chances = np.arange(1, n // 2 + 1) ** -1.5
    x = generator.random(n) < 0.5
    value = trial(x)
    for strength in 1 + generator.choice(len(chances), 10 * trial.budget, p=chances / chances.sum()):
        if (flips := generator.random(n) < strength / n).any() and (tried := trial(x ^ flips)) <= value:
            x, value = x ^ flips, tried


def pymoo_ga(trial: Trial) -> None:
    """With the operators of its own examples for bits and for tours, and a population of 50."""
    from pymoo.algorithms.soo.nonconvex.ga import GA
    from pymoo.core.problem import Problem
    from pymoo.operators.crossover import ox, pntx
    from pymoo.operators.mutation import bitflip, inversion
    from pymoo.operators.sampling import rnd
    from pymoo.optimize import minimize

    class Wrapped(Problem):
        def _evaluate(self, rows: np.ndarray, out: dict[str, Any], *args: Any, **options: Any) -> None:
            out["F"] = np.array([trial(row) for row in rows])

    if isinstance(trial.task.bounds, islands.Permutation):
        sampling, crossover, mutation = rnd.PermutationRandomSampling, ox.OrderCrossover, inversion.InversionMutation
    else:
        sampling, crossover, mutation = rnd.BinaryRandomSampling, pntx.TwoPointCrossover, bitflip.BitflipMutation
    ga = GA(50, sampling(), crossover=crossover(), mutation=mutation(), eliminate_duplicates=True)
    minimize(Wrapped(n_var=trial.task.bounds.size, xl=0, xu=1), ga, ("n_eval", 2 * trial.budget), seed=trial.seed)


def deap_ga(trial: Trial) -> None:
    """A (50 + 50) GA with tournaments, order crossover and inversion."""
    from deap import algorithms, base, creator, tools

    if not hasattr(creator, "Order"):
        creator.create("Cost", base.Fitness, weights=(-1.0,))
        creator.create("Order", list, fitness=creator.Cost)
    random.seed(trial.seed)
    n, toolbox = trial.task.bounds.size, base.Toolbox()
    toolbox.register("clone", creator.Order)  # Far quicker than its default, a deep copy.
    toolbox.register("mate", tools.cxOrdered)
    toolbox.register("mutate", tools.mutInversion)
    toolbox.register("select", tools.selTournament, tournsize=3)
    toolbox.register("evaluate", lambda order: (trial(np.array(order)),))
    population = [creator.Order(random.sample(range(n), n)) for _ in range(50)]
    algorithms.eaMuPlusLambda(population, toolbox, 50, 50, 0.3, 0.7, trial.budget, verbose=False)


def nevergrad(trial: Trial, name: str) -> None:
    import nevergrad as ng

    n = trial.task.bounds.size
    bits = ng.p.TransitionChoice([0, 1], repetitions=n)
    bits.random_state.seed(trial.seed)
    ng.optimizers.registry[name](bits, budget=trial.budget).minimize(trial)


@numba.njit
def _anneal(function: Any, args: Any, n: int, budget: int, move: int, hot: float, cold: float, seed: int) -> float:
    """Temperatures are shares of the mean size of a random move. They fall geometrically."""
    np.random.seed(seed)
    order = np.random.permutation(n)
    best = value = function(order, *args)
    scale = 0.0
    for step in range(1, budget):
        tried, i, j = order.copy(), np.random.randint(n), np.random.randint(n - 1)
        j += j >= i
        low, high = min(i, j), max(i, j) + 1
        if move == 0:
            tried[low:high] = order[low:high][::-1]
        elif move == 1:
            tried[low:high] = np.roll(order[low:high], 1 if i > j else -1)
        else:
            tried[i], tried[j] = order[j], order[i]
        change = function(tried, *args) - value
        scale += abs(change) / 100 * (step <= 100)
        if change <= -scale * hot * (cold / hot) ** (step / budget) * math.log(1 - np.random.random()):
            order, value = tried, value + change
            best = min(best, value)
    return best


def annealed(task: Task, budget: int, setting: tuple[int, float, float], seed: int) -> float:
    return _anneal(task.function, task.args, task.bounds.size, budget, *setting, seed)


def tuned_annealing(task: Task, budget: int) -> tuple[int, float, float]:
    """The best of three moves in short runs, and then of eight schedules at this budget, on this very instance."""
    move = min(
        range(3), key=lambda move: sum(annealed(task, 3000, (move, 0.1, 0.01), seed) for seed in range(100, 106))
    )
    settings = [(move, hot, hot * fall) for hot, fall in itertools.product((0.03, 0.1, 0.3, 1.0), (0.03, 0.2))]
    return min(settings, key=lambda setting: sum(annealed(task, budget, setting, seed) for seed in (101, 102)))


def _ranges(trial: Trial) -> tuple[np.ndarray, np.ndarray]:
    bounds = trial.task.bounds
    return np.array([(v.low, v.high) for v in bounds]), np.array([isinstance(v, islands.Integer) for v in bounds])


def cma_with_margin(trial: Trial) -> None:
    """It restarts with twice the population."""
    from cmaes import CMAwM

    (ranges, whole), generator, size = _ranges(trial), np.random.default_rng(trial.seed), None
    while True:
        start, spread = generator.uniform(*ranges.T), np.diag(np.ptp(ranges, axis=1))
        seed = int(generator.integers(2**31))
        cma = CMAwM(start, 0.25, ranges, whole * 1.0, seed=seed, population_size=size, cov=spread**2)
        values: list[float] = []
        while not cma.should_stop() and (len(values) < 30 or np.ptp(values[-30:]) > 1e-11):
            told = [(raw, trial(x)) for x, raw in (cma.ask() for _ in range(cma.population_size))]
            cma.tell(told)
            values.append(min(value for _, value in told))
        size = 2 * cma.population_size


def scipy_de(trial: Trial) -> None:
    from scipy.optimize import differential_evolution

    (ranges, whole), generator = _ranges(trial), np.random.default_rng(trial.seed)
    while True:
        differential_evolution(trial, ranges, integrality=whole, rng=generator, tol=0, atol=1e-10, polish=False)


def optuna_search(trial: Trial, sampler: str) -> None:
    import optuna

    def suggested(asked: Any, variables: dict[str, Any], path: str = "") -> dict[str, Any]:
        point = {}
        for name, variable in variables.items():
            if isinstance(variable, islands.Choice):
                point[name] = value = asked.suggest_categorical(path + name, variable.values)
                if variable.branches:
                    point |= suggested(asked, variable.branches[variable.values.index(value)], f"{path}{value}.")
            else:
                suggest = asked.suggest_int if isinstance(variable, islands.Integer) else asked.suggest_float
                point[name] = suggest(path + name, variable.low, variable.high, log=variable.log)
        return point

    def objective(asked: Any) -> float:
        if isinstance(bounds := trial.task.bounds, dict):
            return trial(suggested(asked, bounds))
        listed = bounds if isinstance(bounds, list) else [islands.Choice([False, True])] * bounds.size
        return trial(np.array([*suggested(asked, {str(j): v for j, v in enumerate(listed)}).values()]))

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    optuna.create_study(sampler=getattr(optuna.samplers, sampler)(seed=trial.seed)).optimize(objective)


PEERS = {
    "fast (1+1) EA": fast_ea,
    "pymoo GA": pymoo_ga,
    "DEAP GA": deap_ga,
    "Nevergrad Lengler": lambda trial: nevergrad(trial, "DiscreteLenglerOnePlusOne"),
    "CMA-ES with margin": cma_with_margin,
    "SciPy DE": scipy_de,
    "Optuna TPE": lambda trial: optuna_search(trial, "TPESampler"),
    "random": lambda trial: optuna_search(trial, "RandomSampler"),
}
