"""A run's folder: loading it, and going on from it after a stop, a signal or a kill."""

import json
import os
import resource
import signal
import subprocess
import sys
import time

import numpy as np
import psutil
import pyarrow.parquet as pq
import pytest

import islands
from islands.record import folder as folders
from islands.record.files import owning
from islands.run import loop

BOX = [(-5, 5)] * 3
MIXED = {"algorithm": [islands.GA(), islands.PSO()] * 2, "population": 10, "exchange": True, "seed": 7}
MIXED |= {"keep_evaluations": False}  # With a folder, a small budget would keep them.


def sphere(x):
    return float(x @ x)


class Interrupting:
    def __init__(self, after):
        self.after, self.values = after, []

    def __call__(self, x):
        if len(self.values) == self.after:
            raise KeyboardInterrupt
        self.values.append(sphere(x))
        return self.values[-1]


@pytest.fixture
def stored(tmp_path):
    islands.minimize(sphere, BOX, max_evals=500, out=tmp_path / "run", migration=islands.Migration(2), **MIXED)
    return tmp_path / "run"


def test_a_folder_loads_as_its_result_and_opens_as_plain_parquet(tmp_path, assert_same):
    space = {"rate": islands.Real(1e-3, 1, log=True), "n": islands.Integer(1, 9), "net": islands.Choice([(4,), (8, 8)])}

    def loss(x):
        return islands.Outcome(x["rate"] + x["n"], [3 - x["n"]], {"net": str(x["net"])})

    result = islands.minimize(loss, space, max_evals=900, out=tmp_path, keep_evaluations=True, seed=1)
    assert_same(islands.load(tmp_path), result)
    assert pq.read_table(tmp_path / "history.parquet").to_pandas().equals(result.history.to_pandas())
    assert len(pq.read_table(tmp_path / "evaluations.parquet")) == 900
    assert json.loads((tmp_path / "run.json").read_text())["seed"] == 1


@pytest.mark.parametrize("limit", [("max_generations", 10, 20, 30), ("max_evals", 203, 799, 1200)])
@pytest.mark.parametrize("migration", [None, islands.Migration(4), islands.Migration(5, delay=2)])
def test_a_raised_limit_equals_a_run_begun_with_it(tmp_path, limit, migration, assert_same):
    name, first, second, last = limit
    islands.minimize(sphere, BOX, out=tmp_path, migration=migration, **MIXED, **{name: first})
    islands.resume(tmp_path, sphere, workers=2, **{name: second})
    result = islands.resume(tmp_path, sphere, workers=0, **{name: last})
    assert_same(result, islands.minimize(sphere, BOX, migration=migration, **MIXED, **{name: last}))


@pytest.mark.parametrize("algorithm", ["hgapso", "portfolio"])
def test_a_run_interrupted_anywhere_resumes_to_the_same_end_and_pays_once(tmp_path, algorithm, assert_same):
    settings = {"algorithm": algorithm, "max_evals": 3000, "seed": 2, "keep_evaluations": True}
    whole = islands.minimize(sphere, BOX, **settings)
    for after in np.random.default_rng(0).integers(1, 3000, 5).tolist():
        first, rest = Interrupting(after), Interrupting(None)
        stopped = islands.minimize(first, BOX, out=tmp_path / str(after), **settings)
        assert (stopped.stop, stopped.nfev, stopped.fun) == ("interrupted", after, min(first.values))
        assert_same(islands.resume(tmp_path / str(after), rest), whole)
        assert 1 <= len(rest.values) - (3000 - after) <= 4  # A few stored points are scored again.


def test_an_error_keeps_the_work_done(tmp_path, assert_same):
    calls = iter(range(700, -1, -1))
    with pytest.raises(ZeroDivisionError):
        islands.minimize(lambda x: sphere(x) + 0 / next(calls), BOX, max_evals=1000, out=tmp_path, **MIXED)
    assert islands.load(tmp_path).nfev == 700
    assert_same(islands.resume(tmp_path, sphere), islands.minimize(sphere, BOX, max_evals=1000, **MIXED))


def test_the_same_job_starts_continues_and_then_returns_the_finished_run(tmp_path, assert_same):
    job = {"max_evals": 2000, "out": tmp_path, "resume": True}
    first = islands.minimize(Interrupting(900), BOX, **job)
    second = islands.minimize(sphere, BOX, **job)
    third = islands.minimize(idle := Interrupting(None), BOX, **job)
    assert_same(second, islands.minimize(sphere, BOX, max_evals=2000, seed=first.seed))
    assert_same(third, second)
    assert 1 <= len(idle.values) <= 4


def test_an_asynchronous_run_resumes_to_its_budget(tmp_path):
    migration = islands.Migration(2, asynchronous=True)
    islands.minimize(Interrupting(333), BOX, max_evals=1000, out=tmp_path, migration=migration, **MIXED)
    assert islands.resume(tmp_path, rest := Interrupting(None)).nfev == 1000
    assert 1 <= len(rest.values) - (1000 - 333) <= 4


def test_large_tables_are_saved_in_parts_that_load_whole(tmp_path, monkeypatch, assert_same):
    monkeypatch.setattr(folders, "REWRITE_BELOW", 0)
    monkeypatch.setattr(loop, "CHECKPOINT_EVERY", 0)
    monkeypatch.setattr(loop, "CHECKPOINT_SHARE", 1e9)
    seen = []

    def look(result):
        if parts := list(tmp_path.glob("history-from-*")):
            seen.append(len(parts))
            assert islands.load(tmp_path).history.equals(result.history[: -len(MIXED["algorithm"])])

    settings = MIXED | {"max_generations": 12, "migration": islands.Migration(2)}
    result = islands.minimize(sphere, BOX, out=tmp_path, callback=look, **settings)
    assert max(seen) > 2
    assert not list(tmp_path.glob("*-from-*"))
    assert_same(islands.load(tmp_path), result)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"bounds": [(-5, 6)] * 3}, "another bounds"),
        ({"constraints": [lambda x: x[0]]}, "number of constraints"),
        ({"population": 12}, "another population"),
        ({"seed": 8}, "another seed"),
        ({"max_evals": 100}, "already made 500"),
        ({"fun": lambda x: sphere(x) + 1}, "objective has changed"),
    ],
)
def test_another_problem_is_refused_and_the_run_is_left_alone(stored, change, cause):
    before = {path.name: path.read_bytes() for path in stored.iterdir()}
    with pytest.raises(islands.InputError, match=cause):
        islands.resume(stored, **{"fun": sphere} | change)
    assert before == {path.name: path.read_bytes() for path in stored.iterdir()}


def test_a_changed_objective_goes_on_when_that_is_allowed(stored):
    assert islands.resume(stored, lambda x: sphere(x) + 1, allow_changed=True, max_evals=600).nfev == 600


def test_another_direction_is_refused(stored):
    with pytest.raises(islands.InputError, match="another direction"):
        islands.maximize(sphere, BOX, out=stored, resume=True, migration=islands.Migration(2), **MIXED)


@pytest.mark.parametrize("name", ["checkpoint.bin", "history.parquet", "run.json"])
def test_a_cut_off_file_is_refused_by_name(stored, name):
    (stored / name).write_bytes((stored / name).read_bytes()[:-20])
    with pytest.raises(islands.InputError, match=name):
        islands.resume(stored, sphere)


def test_another_runs_checkpoint_is_refused(stored, tmp_path):
    islands.minimize(sphere, BOX, max_evals=500, out=tmp_path / "other", **MIXED)
    (tmp_path / "other" / "checkpoint.bin").replace(stored / "checkpoint.bin")
    with pytest.raises(islands.InputError, match="belongs to another run"):
        islands.resume(stored, sphere)


def test_a_run_is_never_overwritten_or_shared(stored):
    with pytest.raises(islands.InputError, match="already holds a run"):
        islands.minimize(sphere, BOX, out=stored)
    with owning(stored), pytest.raises(islands.InputError, match="another process"):
        islands.resume(stored, sphere)


def test_a_full_disk_leaves_the_last_checkpoint_whole(stored, assert_same):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, ((stored / "checkpoint.bin").stat().st_size - 1000, limits[1]))
    try:
        with pytest.raises(islands.RunError, match="cannot save"):
            islands.resume(stored, sphere, max_evals=900)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    whole = islands.minimize(sphere, BOX, max_evals=900, migration=islands.Migration(2), **MIXED)
    assert_same(islands.resume(stored, sphere), whole)


SCRIPT = """
import os, pathlib, sys, time
import islands

def stalls(x):
    with open("calls", "a") as file:
        file.write(".")
    if os.path.getsize("calls") > 1500:
        time.sleep(30)
    time.sleep(float(sys.argv[2]))
    return float(x @ x)

result = islands.minimize(stalls, [(-5, 5)] * 3, max_evals=2500, seed=3, out="run", workers=int(sys.argv[1]))
print(result.stop)
"""


@pytest.mark.parametrize(
    ("number", "workers", "pause", "status"),
    [(signal.SIGINT, 2, 0, 0), (signal.SIGTERM, 0, 0, 143), (signal.SIGKILL, 2, 0.003, -9)],
)
def test_a_signal_during_long_calls_leaves_no_process_and_resumes(
    tmp_path, number, workers, pause, status, assert_same
):
    (tmp_path / "script.py").write_text(SCRIPT)
    command = [sys.executable, "script.py", str(workers), str(pause)]
    driver = psutil.Popen(command, cwd=tmp_path, stdout=subprocess.DEVNULL)
    calls, saved = tmp_path / "calls", tmp_path / "run" / "result.json"
    while not (calls.exists() and calls.stat().st_size > 1500 and (number != signal.SIGKILL or saved.exists())):
        assert driver.poll() is None
        time.sleep(0.05)
    family = driver.children(recursive=True)
    os.kill(driver.pid, number)
    assert driver.wait(20) == status
    assert not [p for p in psutil.wait_procs(family, 10)[1] if p.status() != psutil.STATUS_ZOMBIE]
    if number != signal.SIGKILL:
        assert islands.load(tmp_path / "run").nfev > 0
    whole = islands.minimize(sphere, BOX, max_evals=2500, seed=3)
    assert_same(islands.resume(tmp_path / "run", sphere, workers=0), whole)


def test_slow_checkpoints_take_a_bounded_share_of_the_time(tmp_path, monkeypatch):
    """On a made-up clock, where a call takes a second and a checkpoint a hundred."""
    clock, save = {"calls": 0, "saving": 0}, loop.take_stock

    def call(x):
        clock["calls"] += 1
        return x @ x

    def slowly(*args, **keywords):
        clock["saving"] += 100
        return save(*args, **keywords)

    monkeypatch.setattr(loop, "take_stock", slowly)
    monkeypatch.setattr(loop, "monotonic", lambda: sum(clock.values()))
    monkeypatch.setattr(loop, "TICK", np.inf)  # The islands keep the real clock.
    islands.minimize(call, BOX, algorithm="PSO", max_evals=5000, out=tmp_path)
    assert 300 <= clock["saving"] <= 0.1 * clock["calls"] + 300


def test_an_asynchronous_runs_waiting_migrants_are_in_its_checkpoint(tmp_path):
    migration = islands.Migration(2, asynchronous=True)
    result = islands.minimize(Interrupting(333), BOX, max_evals=1000, out=tmp_path, migration=migration, **MIXED)
    stored = folders.Folder(tmp_path).read_checkpoint(result.run)["coordinator"]
    assert sum(map(len, [*stored["waiting"], *stored["working"].values()])) > 0


@pytest.mark.parametrize("seconds", [np.int64(600), np.float32(600)])
def test_a_time_limit_from_numpy_is_stored(tmp_path, seconds):
    islands.minimize(lambda x: x @ x, [(-1, 1)], algorithm="PSO", max_evals=50, max_time=seconds, out=tmp_path)
    assert islands.resume(tmp_path, lambda x: x @ x, max_evals=80).nfev == 80


def test_a_run_that_ended_in_its_first_epoch_goes_on_with_a_larger_budget(tmp_path, assert_same):
    problem, settings = islands.problems.get("sphere", 3), {"algorithm": "PSO", "seed": 1}
    settings["migration"] = islands.Migration(interval=20)
    islands.minimize(problem, max_evals=700, out=tmp_path, **settings)
    assert islands.resume(tmp_path).stop == "max_evals"
    assert_same(islands.resume(tmp_path, max_evals=4000), islands.minimize(problem, max_evals=4000, **settings))


@pytest.mark.parametrize("stop_at", [20, 33, 34])
def test_an_asynchronous_run_that_is_interrupted_and_then_extended_lists_every_evaluation(tmp_path, stop_at):
    calls = []

    def sphere(x):
        calls.append(x)
        if len(calls) == stop_at:
            raise KeyboardInterrupt
        return x @ x

    settings = {"migration": islands.Migration(2, asynchronous=True), "max_generations": 6, "allow_changed": True}
    for budget in (35, 35, 75):
        result = islands.minimize(
            sphere, [(-5, 5)] * 3, max_evals=budget, seed=1, out=tmp_path, resume=True, **settings
        )
    assert len(result.evaluations) == result.nfev == len(calls) - 1
