"""The rest of what people do: large archipelagos, Python objectives, records, networks and studies."""

import functools
import itertools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

import islands
from benchmarks.growth.job import Job, command, rastrigin, search

Work = Callable[[], Any]
BOUNDS = [(-5, 5)] * 10
_names = (f"output-{number}" for number in itertools.count())


def jobs() -> Iterator[Job]:
    swarms = functools.partial(search, rastrigin(), algorithm="PSO", n_islands=16, population=20, max_generations=100)
    yield Job("Islands on a ring", 16, "islands", lambda n: swarms(n_islands=n))
    yield Job("Islands, asynchronous", 16, "islands", lambda n: swarms(n_islands=n, migration={"asynchronous": True}))
    yield Job("Islands, shuffled graph", 16, "islands", lambda n: swarms(n_islands=n, topology="shuffled"))
    yield Job("Islands of the default", 8, "islands", lambda n: search(rastrigin(), n_islands=n, max_evals=5000 * n))
    yield Job("Migrants", 200, "members, a tenth leaving", lambda n: swarms(population=n, migration={"size": n // 10}))
    yield Job("Epochs, with their tables", 50, "epochs", lambda n: _tabled(swarms(max_generations=20 * n)))
    yield Job("Callback that reads history", 50, "epochs", lambda n: swarms(max_generations=20 * n, callback=_peek))
    yield Job(
        "Kept evaluations", 100, "generations", lambda n: _tabled(swarms(max_generations=n, keep_evaluations=True))
    )
    yield Job("Rotated problem", 100, "variables", _rotated)

    yield Job("Python objective", 5000, "evaluations", lambda n: search(_first, BOUNDS, max_evals=n))
    yield Job("Named space", 12, "variables", lambda n: search(len, _named(n), algorithm="GA", max_evals=2000))
    yield Job(
        "Bit string", 100, "bits", lambda n: search(len, [islands.Integer(0, 1)] * n, algorithm="GA", max_evals=2000)
    )
    yield Job("Constraints", 3, "functions", lambda n: search(_first, BOUNDS, constraints=[_first] * n, max_evals=2000))
    yield Job("Outcomes", 2000, "evaluations", lambda n: search(_outcome, BOUNDS, max_evals=n))
    yield Job(
        "Skipped failures", 500, "evaluations", lambda n: _tabled(search(_frail, BOUNDS, on_error="skip", max_evals=n))
    )
    yield Job("Ask and tell", 5000, "evaluations", lambda n: functools.partial(_ask_and_tell, n))
    yield Job("Ask and tell", 8, "islands", lambda n: functools.partial(_ask_and_tell, 2000 * n, n_islands=n))

    yield Job("Checkpoint and record", 16, "islands", lambda n: lambda: swarms(n_islands=n, out=next(_names))())
    yield Job("`load`", 100, "epochs", lambda n: _after(swarms(max_generations=20 * n), islands.load))
    yield Job("`resume`", 16, "islands", lambda n: _after(swarms(n_islands=n), islands.resume))
    yield Job("`islands train`", 500, "rows", _train)
    yield Job("`islands predict`", 10_000, "rows", _predict)
    yield Job("Study", 3, "seeds", lambda n: lambda: _study(n).findings)
    yield Job("Report on a study", 3, "seeds", lambda n: functools.partial(_study(n).report, next(_names)))
    yield Job(
        "Report on a run", 8, "islands", lambda n: _after(swarms(n_islands=n), functools.partial(command, "report"))
    )


def _first(x: np.ndarray) -> float:
    return x[0] * x[0] - 1


def _outcome(x: np.ndarray) -> Any:
    return islands.Outcome(x[0], x[1:4], {"last": x[-1]})


def _frail(x: np.ndarray) -> float:
    if hash(x[0]) % 3 == 0:
        raise ArithmeticError("it diverged")
    return x @ x


def _peek(result: Any) -> bool:
    return not result.history.num_rows


def _named(count: int) -> dict[str, Any]:
    kinds = [islands.Real(0, 1), islands.Real(1, 100, log=True), islands.Integer(0, 9), islands.Choice(["a", "b"])]
    return {f"variable_{index}": kinds[index % 4] for index in range(count)}


def _rotated(dim: int) -> Work:
    return search(islands.problems.get("rastrigin", dim, 1, 1), algorithm="PSO", max_evals=5000)


def _tabled(run: Work) -> Work:
    def work() -> list[Any]:
        result = run()
        return [result.history, result.migrations, result.improvements, result.failures, result.evaluations]

    return work


def _ask_and_tell(budget: int, **settings: Any) -> None:
    archipelago = islands.Archipelago(BOUNDS, batch=True, max_evals=budget, seed=1, **settings)
    while not archipelago.done:
        archipelago.tell((archipelago.ask() ** 2).sum(axis=1))


def _after(run: Any, work: Callable[[str], Any]) -> Work:
    run(out=(folder := next(_names)))
    return functools.partial(work, folder)


def _csv(rows: int) -> str:
    inputs, name = np.random.default_rng(0).normal(size=(rows, 8)), f"{next(_names)}.csv"
    table = np.column_stack([inputs, inputs[:, 0] * inputs[:, 1] > 0])
    np.savetxt(name, table, "%.4g", ",", header="a,b,c,d,e,f,g,h,label", comments="")
    return name


def _train(rows: int) -> Callable[[], str]:
    data = _csv(rows)

    def work() -> str:
        model = f"{next(_names)}.json"
        command(
            "train", data, "--label=label", "--folds=0", "--max-evals=2000", "--seed=1", "--workers=0", "--out", model
        )
        return model

    return work


def _predict(rows: int) -> Work:
    model, data = _train(200)(), _csv(rows)
    return lambda: command("predict", model, data, "--out", f"{next(_names)}.csv")


def _study(seeds: int) -> Any:
    settings = {"algorithm": "PSO", "n_islands": 8, "population": 16, "max_evals": 20_000}
    compare = {"topology": ["ring", "star", "complete"]}
    return islands.study.Study(["sphere(dim=10)", "rastrigin(dim=10)"], compare, settings, seeds=seeds).run(
        progress=False
    )
