"""The default on each kind of problem, through Python, ask and tell, and the command line. It was tuned on none."""

import functools
import itertools
import sys
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

import islands
from benchmarks.growth.job import Job, command, search

NOISE = np.random.default_rng(0)


def valleys(x: np.ndarray) -> float:
    """Styblinski and Tang's function."""
    squares = x * x
    return squares @ (squares - 16) + 5 * x.sum()


def constrained(x: np.ndarray) -> Any:
    return islands.Outcome(valleys(x), [x @ x - len(x), 1 - x[0] * x[1]])


def noisy(x: np.ndarray) -> float:
    return valleys(x) + NOISE.normal()


def distances(x: np.ndarray, count: int = 2) -> np.ndarray:
    return np.sqrt(x @ x + 9 - 6 * x[:count])


def correlations(bits: np.ndarray) -> float:
    signs = 2.0 * bits - 1
    return sum((signs[lag:] @ signs[:-lag]) ** 2 for lag in (1, 2, 3))


def lateness(order: np.ndarray) -> float:
    return np.cumsum(1 + order % 7) @ (1 + order % 5)


def mixed(x: dict[str, Any]) -> float:
    return (x["rate"] - 0.3) ** 2 * x["depth"] + abs(x["depth"] - 7) + len(x["kind"]) + x["decay"]


BOX = [(-5, 5)] * 8
MIXED = {"rate": (0, 1), "decay": islands.Real(1e-4, 1, log=True), "depth": islands.Integer(1, 20)}
MIXED["kind"] = islands.Choice(["a", "bb", "ccc"])
BITS, ORDER = islands.Boolean(size=60), islands.Permutation(40)


class Kind(NamedTuple):
    """`bounds` names a global of this module, so that the command line can reach it."""

    name: str
    function: Callable[..., Any]
    bounds: str
    budget: int
    objectives: int | None = None


KINDS = [
    Kind("Many basins", valleys, "BOX", 20_000),
    Kind("Few evaluations", valleys, "BOX", 100),
    Kind("Constraints", constrained, "BOX", 10_000),
    Kind("Noise", noisy, "BOX", 10_000),
    Kind("Bits", correlations, "BITS", 10_000),
    Kind("An order", lateness, "ORDER", 10_000),
    Kind("A mixed space", mixed, "MIXED", 2000),
    Kind("Two objectives", distances, "BOX", 5000, 2),
]


def jobs() -> Iterator[Job]:
    interfaces = {"`minimize`": _python, "ask and tell": _ask_and_tell, "`islands run`": _command}
    for kind, (name, interface) in itertools.product(KINDS, interfaces.items()):
        yield Job(f"{kind.name}, by {name}", kind.budget, "evaluations", functools.partial(interface, kind))
    yield Job("Few evaluations", 4, "variables", lambda n: search(valleys, BOX[:1] * n, max_evals=300))
    yield Job("Few evaluations", 8, "at once", lambda n: search(valleys, BOX, max_evals=400, parallel=n))
    yield Job("Few evaluations", 200, "known results", _known)
    yield Job("Constraints", 8, "variables", lambda n: search(constrained, BOX[:1] * n, max_evals=10_000))
    yield Job("Noise", 8, "variables", lambda n: search(noisy, BOX[:1] * n, max_evals=10_000))
    yield Job("Bits", 60, "bits", lambda n: search(correlations, islands.Boolean(size=n), max_evals=10_000))
    yield Job("An order", 40, "items", lambda n: search(lateness, islands.Permutation(n), max_evals=10_000))
    yield Job("Two objectives", 8, "variables", lambda n: search(distances, BOX[:1] * n, objectives=2, max_evals=5000))
    program = islands.Program([sys.executable, "-ISc", "import sys; print(sys.argv[1])", "{rate}"])
    yield Job("An external program", 10, "evaluations", lambda n: search(program, MIXED, max_evals=n))


def _python(kind: Kind, budget: int) -> Callable[[], Any]:
    return search(kind.function, globals()[kind.bounds], max_evals=budget, objectives=kind.objectives)


def _ask_and_tell(kind: Kind, budget: int) -> Callable[[], Any]:
    def work() -> islands.Result:
        bounds = globals()[kind.bounds]
        archipelago = islands.Archipelago(bounds, max_evals=budget, objectives=kind.objectives, seed=1)
        while not archipelago.done:
            archipelago.tell([kind.function(x) for x in archipelago.ask()])
        return archipelago.result

    return work


def _command(kind: Kind, budget: int) -> Callable[[], Any]:
    words = [f"{__file__}:{kind.function.__name__}", f"--bounds={__file__}:{kind.bounds}", f"--max-evals={budget}"]
    words += [f"--objectives={kind.objectives}"] if kind.objectives else []
    return functools.partial(command, "run", *words, "--seed=1", "--workers=0")


def _known(rows: int) -> Callable[[], Any]:
    points = np.random.default_rng(1).uniform(-5, 5, (rows, len(BOX)))
    return search(valleys, BOX, max_evals=100, known=[{"x": x, "value": valleys(x)} for x in points])
