"""One seed gives one result, wherever the islands run."""

import functools
import os
import random
import sys
import threading
import time

import ioh
import numpy as np
import pytest

import islands

BOX = [(-5, 5)] * 4
MIXED = {"algorithm": [islands.GA(), islands.PSO()] * 2, "population": 10, "exchange": True, "seed": 7}
OFFSET = 0.0


def sphere(x, offset=0.0):
    return float((x - offset) @ (x - offset))


def jittery(x):
    time.sleep(random.uniform(0, 0.005))
    return sphere(x)


class Shifted:
    def __call__(self, x):
        return sphere(x, 1.0)

    def value(self, x):
        return self(x)


CASES = {
    "default": (sphere, BOX, {"max_evals": 6003, "seed": 1}),
    "compiled": (islands.problems.get("rastrigin", 10, shift=1, rotate=2), None, {"max_evals": 60_000, "seed": 2}),
    "slow": (jittery, BOX, MIXED | {"max_evals": 283, "migration": islands.Migration(2)}),
    "delayed": (sphere, BOX, MIXED | {"max_generations": 41, "migration": islands.Migration(3, size=2, delay=3)}),
    "target": (sphere, BOX, MIXED | {"target": 1e-3, "migration": islands.Migration(3)}),
    "batch": (lambda X: (X * X).sum(axis=1), BOX, {"batch": True, "max_evals": 3000, "seed": 4}),
    "timeout": (sphere, BOX, MIXED | {"max_evals": 1900, "timeout": 30, "keep_evaluations": True}),
    "named": (
        lambda x: islands.Outcome(x["rate"] * x["n"], [3 - x["n"]], {"kind": x["kind"]}),
        {"rate": islands.Real(1e-3, 1, log=True), "n": islands.Integer(1, 9), "kind": islands.Choice(["a", None])},
        {"max_evals": 1500, "seed": 5},
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_any_number_of_workers_gives_the_same_bits(case, assert_same):
    fun, bounds, settings = CASES[case]
    alone = islands.minimize(fun, bounds, **settings | {"timeout": None})
    assert len(alone.migrations)
    for workers in (1, 2):
        assert_same(islands.minimize(fun, bounds, workers=workers, **settings), alone)


@pytest.mark.parametrize("stop", [{}, {"target": 1e-3}, {"patience": 1}])
def test_the_objective_runs_in_each_worker_exactly_nfev_times(tmp_path, stop):
    def traced(x):
        with open(tmp_path / str(os.getpid()), "a") as file:
            file.write(".")
        return round(sphere(x), 3)

    result = islands.minimize(traced, BOX, workers=2, max_evals=4000, migration=islands.Migration(3), **MIXED, **stop)
    calls = {int(path.name): path.stat().st_size for path in tmp_path.iterdir()}
    assert len(calls) == 2
    assert os.getpid() not in calls
    assert sum(calls.values()) == result.nfev


def test_one_island_keeps_two_workers_busy_from_the_first_generation():
    def slow(x):
        time.sleep(0.02)
        return os.getpid()

    settings = {"algorithm": islands.PSO(), "n_islands": 1, "population": 10, "max_generations": 1}
    result = islands.minimize(slow, BOX, workers=2, keep_evaluations=True, **settings)
    assert len(set(result.evaluations["value"].to_pylist())) == 2


def test_many_islands_share_two_workers(assert_same):
    settings = {"algorithm": islands.PSO(), "n_islands": 256, "population": 4, "max_generations": 45, "seed": 1}
    problem = islands.problems.get("sphere", 3)
    assert_same(islands.minimize(problem, workers=2, **settings), islands.minimize(problem, **settings))


@pytest.mark.parametrize(
    ("fun", "args"),
    [(sphere, (1.0,)), (functools.partial(sphere, offset=1.0), ()), (Shifted(), ()), (Shifted().value, ())],
)
def test_every_kind_of_callable_travels(fun, args):
    result = islands.minimize(fun, BOX, args=args, workers=2, max_evals=300, seed=1)
    assert result.fun == sphere(result.x, 1.0)


def test_warm_workers_see_globals_and_the_environment_as_they_now_are(monkeypatch):
    def read(x):
        return OFFSET + float(os.environ["ISLANDS_TEST_TERM"])

    for value in (1.0, 2.0):
        monkeypatch.setitem(globals(), "OFFSET", value)
        monkeypatch.setenv("ISLANDS_TEST_TERM", str(10 * value))
        assert islands.minimize(read, BOX, workers=2, max_evals=50).fun == 11 * value


def test_a_lock_is_refused_in_plain_words():
    holder = Shifted()
    holder.lock = threading.Lock()
    with pytest.raises(islands.InputError, match=r"cannot be sent to Ray workers.*lock"):
        islands.minimize(holder, BOX, workers=2)


def test_a_module_with_a_global_that_cannot_travel_is_imported_by_workers(tmp_path, monkeypatch):
    source = "import threading\nLOCK = threading.Lock()\ndef loss(x):\n    with LOCK:\n        return 4.0\n"
    (tmp_path / "locked_model.py").write_text(source)
    monkeypatch.setattr(sys, "path", list(sys.path))
    assert islands.minimize(f"{tmp_path}/locked_model.py:loss", BOX, workers=2, max_evals=50).fun == 4


def test_setup_runs_once_a_process_and_its_globals_are_seen(tmp_path, monkeypatch):
    (tmp_path / "loaded_model.py").write_text("MODEL = None\ndef load():\n    global MODEL\n    MODEL = 5.0\n")
    monkeypatch.syspath_prepend(tmp_path)
    import loaded_model

    def setup():
        time.sleep(0.7)
        loaded_model.load()
        with open(tmp_path / "setups", "a") as file:
            print(os.getpid(), file=file)

    result = islands.minimize(lambda x: loaded_model.MODEL, BOX, setup=setup, timeout=0.5, workers=2, max_evals=200)
    processes = (tmp_path / "setups").read_text().split()
    assert result.fun == 5
    assert len(processes) == len(set(processes)) == 2


class Heavy:
    def __init__(self, log):
        self.log, self.data = log, np.zeros(2_500_000)

    def __setstate__(self, state):
        vars(self).update(state)
        with open(self.log, "a") as file:
            file.write(".")

    def __call__(self, x):
        return sphere(x)


def test_a_large_objective_is_sent_once_a_worker(tmp_path):
    log = tmp_path / "arrivals"
    result = islands.minimize(Heavy(log), BOX, workers=2, max_evals=2000, migration=islands.Migration(2), **MIXED)
    assert result.epochs > 20
    assert log.read_text() == ".."


@pytest.mark.parametrize("function", [1, 2, 8])
def test_the_default_solves_bbob_problems_on_two_workers(function):
    problem = ioh.get_problem(function, 1, 10)
    target = problem.optimum.y + 1e-8
    result = islands.minimize(problem, [(-5, 5)] * 10, workers=2, max_evals=100_000, target=target, seed=1)
    assert result.fun <= target


def test_asynchronous_migration_keeps_the_budget_and_the_graph():
    migration = islands.Migration(2, asynchronous=True)
    result = islands.minimize(jittery, BOX, workers=2, max_evals=403, migration=migration, **MIXED)
    migrants = [row for row in result.migrations.to_pylist() if row["kind"] == "migrant"]
    assert result.nfev == 403
    assert result.fun == sphere(result.x)
    assert {(row["target"] - row["source"]) % 4 for row in migrants} == {1, 3}


def test_ask_and_tell_gives_the_result_of_minimize(assert_same):
    for fun, bounds, settings in (CASES["default"], CASES["named"], CASES["target"]):
        search = islands.Archipelago(bounds, **settings)
        while not search.done:
            search.tell([fun(x) for x in search.ask()])
        assert_same(search.result, islands.minimize(fun, bounds, **settings))


def test_a_bad_tell_changes_nothing():
    search = islands.Archipelago(BOX, seed=1)
    with pytest.raises(islands.InputError, match="needs an ask"):
        search.tell([1.0])
    asked = search.ask()
    for values in ([1.0], [1.0] * (len(asked) - 1) + ["high"]):
        with pytest.raises(islands.InputError):
            search.tell(values)
    assert np.array_equal(search.ask(), asked)
    assert search.result.nfev == 0
