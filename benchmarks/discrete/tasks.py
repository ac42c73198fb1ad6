"""The problems, all minimised, and a trial that counts an optimiser's calls."""

import contextlib
import functools
import math
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import numba
import numpy as np

import islands


class Task(NamedTuple):
    name: str
    function: Callable[..., float]
    bounds: Any
    args: tuple[Any, ...] = ()
    optimum: float = -math.inf


class Over(BaseException):
    """The budget is spent or the optimum is found. Peers that catch errors let it pass."""


class Trial:
    """`curve` has the count and the value at each improvement."""

    def __init__(self, task: Task, budget: int, seed: int) -> None:
        self.task, self.budget, self.seed, self.calls = task, budget, seed, 0
        self.curve: list[tuple[int, float]] = []

    def __call__(self, x: Any) -> float:
        value, self.calls = float(self.task.function(x, *self.task.args)), self.calls + 1
        if not self.curve or value < self.curve[-1][1]:
            self.curve.append((self.calls, value))
        if self.calls == self.budget or value <= self.task.optimum:
            raise Over
        return value

    def run(self, optimiser: Callable[["Trial"], Any]) -> list[tuple[int, float]]:
        with contextlib.suppress(Over):
            optimiser(self)
        return self.curve


def pbo(number: int, seed: int) -> Task:
    """Each seed is another instance: the bits are flipped by a mask, and the values are scaled."""
    import ioh

    problem = ioh.get_problem(number, instance=2 + seed, dimension=100, problem_class=ioh.ProblemClass.PBO)
    name = f"{number} {problem.meta_data.name}"
    optimum = 1e-9 - problem.optimum.y if number <= 17 else -math.inf  # Later ones' optima are not all known.
    return Task(name, lambda x: -problem(np.asarray(x, dtype=int).tolist()), islands.Boolean(size=100), (), optimum)


@numba.njit(cache=True)
def tour_length(order: np.ndarray, distances: np.ndarray) -> float:
    total = 0.0
    for k in range(len(order)):
        total += distances[order[k - 1], order[k]]
    return total


@numba.njit(cache=True)
def assignment_cost(order: np.ndarray, flows: np.ndarray, distances: np.ndarray) -> float:
    total = 0.0
    for a in range(len(order)):
        for b in range(a):
            total += flows[a, b] * distances[order[a], order[b]]
    return total


@numba.njit(cache=True)
def makespan(order: np.ndarray, times: np.ndarray) -> float:
    ends = np.zeros(times.shape[1])
    for job in order:
        end = 0.0
        for machine in range(len(ends)):
            end = ends[machine] = max(end, ends[machine]) + times[job, machine]
    return ends[-1]


def ordering(family: str, n: int, instance: int) -> Task:
    """Cities and sites are uniform in a square. Half of the flows are zero. A shop has 10 machines."""
    generator = np.random.default_rng([n, instance])
    points = generator.random((n, 2))
    distances = np.linalg.norm(points[:, None] - points, axis=2)
    flows = generator.integers(1, 10, (n, n)) * (generator.random((n, n)) < 0.5) * 1.0
    function, args = {
        "tour": (tour_length, (distances,)),
        "assignment": (assignment_cost, (flows, distances)),
        "flow shop": (makespan, (generator.integers(1, 100, (n, 10)) * 1.0,)),
    }[family]
    return Task(f"{family} {n}", function, islands.Permutation(n), args)


@functools.cache
def _mixint_suite(dim: int) -> Any:
    import cocoex

    return cocoex.Suite("bbob-mixint", "", f"dimensions:{dim}")


def mixint(number: int, seed: int, dim: int = 10) -> Task:
    problem = _mixint_suite(dim).get_problem_by_function_dimension_instance(number, dim, 1 + seed)
    ranges = enumerate(zip(problem.lower_bounds.tolist(), problem.upper_bounds.tolist(), strict=True))
    bounds = [(islands.Integer if j < problem.number_of_integer_variables else islands.Real)(*r) for j, r in ranges]
    return Task(f"f{number} d{dim}", problem, bounds)


def model_choice() -> Task:
    """Four families of regressor on Friedman's first problem. The value is the squared error on held-out rows."""
    from sklearn import datasets, linear_model, neighbors, svm, tree

    warnings.filterwarnings("ignore", "Solver terminated early")
    inputs, targets = datasets.make_friedman1(400, noise=0.5, random_state=0)
    makers = {
        "svr": svm.SVR,
        "knn": neighbors.KNeighborsRegressor,
        "tree": functools.partial(tree.DecisionTreeRegressor, random_state=0),
        "ridge": linear_model.Ridge,
    }

    def error(options: dict[str, Any]) -> float:
        name = options.pop("model")
        model = makers[name](**options, **({"max_iter": 20_000} if name == "svr" else {}))
        return np.mean((model.fit(inputs[:200], targets[:200]).predict(inputs[200:]) - targets[200:]) ** 2)

    gamma = islands.Real(1e-4, 10, log=True)
    kernels = {"rbf": {"gamma": gamma}, "poly": {"gamma": gamma, "degree": islands.Integer(2, 4)}, "linear": {}}
    branches = {
        "svr": {"C": islands.Real(1e-2, 1e4, log=True), "epsilon": islands.Real(1e-3, 3, log=True)}
        | {"kernel": islands.Choice(kernels)},
        "knn": {"n_neighbors": islands.Integer(1, 50, log=True), "weights": islands.Choice(["uniform", "distance"])},
        "tree": {"max_depth": islands.Integer(1, 15), "min_samples_leaf": islands.Integer(1, 30, log=True)},
        "ridge": {"alpha": islands.Real(1e-4, 1e3, log=True)},
    }
    return Task("model choice", error, {"model": islands.Choice(branches)})


def feature_subset() -> Task:
    """Five nearest neighbours on 40 features, of which 10 matter. The value is the Brier score on held-out rows."""
    from sklearn import datasets, neighbors

    inputs, labels = datasets.make_classification(400, 40, n_informative=10, n_redundant=0, random_state=0)

    def error(chosen: Any) -> float:
        columns = inputs[:, np.asarray(chosen, dtype=bool)]
        if not columns.size:
            return 1.0
        model = neighbors.KNeighborsClassifier(algorithm="brute").fit(columns[:200], labels[:200])
        return np.mean((model.predict_proba(columns[200:])[:, 1] - labels[200:]) ** 2)

    return Task("40 features", error, islands.Boolean(size=40))
