"""Opening a run's folder: it runs nothing, and tells the truth about a run that died or files that are damaged."""

import json
import math
import os
import subprocess
import sys

import duckdb
import numpy as np
import pytest

import islands

BOX = [(0, 1), (0, 1)]


def half_failing(x):
    return math.nan if x[0] > 0.5 else float(x[1])


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return islands.minimize(half_failing, BOX, max_evals=200, seed=1, keep_evaluations=True, out="run").out


def edit(path, change):
    change(stored := json.loads(path.read_text()))
    path.write_text(json.dumps(stored))


@pytest.mark.parametrize("name", ["hello.py:v", "hello:v"])
def test_a_file_that_the_bounds_name_is_not_run(folder, tmp_path, monkeypatch, name):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "hello.py").write_text("open('ran', 'w').close()\nv = (0, 1)")
    edit(folder / "run.json", lambda run: run["problem"].update(bounds=[{"name": name}, [0, 1]]))
    with pytest.raises(islands.InputError, match="unknown kind of variable"):
        islands.load(folder)
    assert not (tmp_path / "ran").exists()


def test_a_killed_run_says_that_it_died_and_a_living_one_that_it_runs(tmp_path):
    source = f"""
import os, time, islands
def slow(x):
    time.sleep(0.01)
    if os.path.exists("run/result.json"):
        print(flush=True)
        time.sleep(60)
    return x[0]
islands.minimize(slow, {BOX}, out="run")
"""
    with subprocess.Popen([sys.executable, "-c", source], cwd=tmp_path, stdout=subprocess.PIPE) as driver:
        try:
            driver.stdout.readline()
            living = islands.load(tmp_path / "run")
        finally:
            driver.kill()
    dead = islands.load(tmp_path / "run")
    assert (living.stop, living.message[:13], dead.stop) == (None, "still running", "died")
    assert "can be resumed" in dead.message


@pytest.mark.parametrize(
    ("file", "change", "cause"),
    [
        ("run.json", lambda run: run["problem"].pop("bounds"), "has no 'problem.bounds'"),
        ("run.json", lambda run: run["problem"].pop("direction"), "has no 'problem.direction'"),
        ("run.json", lambda run: run["plan"].pop("sizes"), "has no 'plan.sizes'"),
        ("run.json", lambda run: run.pop("id"), "has no 'id'"),
        ("run.json", lambda run: run.update(settings=5), "'settings' cannot be 5"),
        ("result.json", lambda result: result["genes"].append(1), "genes do not fit"),
    ],
)
def test_a_damaged_file_is_named(folder, file, change, cause):
    edit(folder / file, change)
    with pytest.raises(islands.InputError, match=f"{file} is damaged: .*{cause}"):
        islands.load(folder)


def test_deeply_nested_json_is_refused(folder):
    (folder / "run.json").write_text("[" * 100_000)
    with pytest.raises(islands.InputError, match="cannot read"):
        islands.load(folder)


@pytest.mark.parametrize("listed", [True, False])
@pytest.mark.parametrize("name", ["evaluations", "improvements", "migrations"])
def test_a_table_that_is_gone_is_not_read_as_empty(folder, name, listed):
    if not listed:
        edit(folder / "result.json", lambda result: result.pop("tables", None))
    (folder / f"{name}.parquet").unlink()
    result = islands.load(folder)
    assert (result.nfev, len(result.failures)) == (200, 0)
    with pytest.raises(islands.InputError, match=f"{name}.parquet is missing"):
        getattr(result, name)


def test_failed_rows_are_null_in_parquet_and_nan_in_the_result(folder):
    values = np.array(islands.load(folder).evaluations["value"].to_pylist())
    query = "select max(value), count(*) - count(value) from 'run/evaluations.parquet'"
    assert duckdb.sql(query).fetchall() == [(np.nanmax(values), np.isnan(values).sum())]
    assert np.isnan(values).any()


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_a_disk_that_is_full_at_the_start_is_named(tmp_path):
    (tmp_path / ".run.json.draft").symlink_to("/dev/full")
    with pytest.raises(islands.RunError, match="No space left"):
        islands.minimize(half_failing, BOX, out=tmp_path)


def test_a_nul_in_the_folders_name_is_refused():
    with pytest.raises(islands.InputError, match="out must be a folder's path"):
        islands.minimize(half_failing, BOX, out="a\0b")
