"""A run goes on only with the problem that it began with."""

import json
import subprocess
import sys
import threading
from dataclasses import dataclass

import numpy as np
import pytest

import islands
from islands import InputError
from islands.config import parts
from islands.record import packing

BOX = [(-5, 5)] * 2
SMALL = {"algorithm": "PSO", "n_islands": 3, "population": 6, "max_evals": 300, "seed": 1, "resume": True}


def sphere(x, *_):
    return float(x @ x)


@dataclass
class Config:
    scale: float


def drop_identity(folder):
    """Format 1 had none."""
    checkpoint = packing.unpack((folder / "checkpoint.bin").read_bytes())
    checkpoint.pop("identity", None)
    (folder / "checkpoint.bin").write_bytes(b"".join(packing.pack(checkpoint)))


@pytest.mark.parametrize(
    "disc",
    [
        lambda radius: lambda x: x @ x - radius**2,
        lambda radius: lambda x: max(x @ x - radius**2, 0),
        lambda radius: {"type": "ineq", "fun": lambda x, r: r**2 - x @ x, "args": (radius,)},
    ],
)
def test_a_changed_constraint_is_refused(tmp_path, disc):
    first = islands.minimize(sum, BOX, constraints=[disc(1)], out=tmp_path, **SMALL)
    assert islands.minimize(sum, BOX, constraints=[disc(1)], out=tmp_path, **SMALL).fun == first.fun
    with pytest.raises(InputError, match=r"constraint 0 .*has changed"):
        islands.minimize(sum, BOX, constraints=[disc(3)], out=tmp_path, **SMALL)


def test_a_run_of_format_1_resumes_and_has_its_constraints_checked(tmp_path):
    islands.minimize(sum, BOX, constraints=[lambda x: x @ x - 1], out=tmp_path, **SMALL)
    drop_identity(tmp_path)
    with pytest.raises(InputError, match="constraint 0 has changed"):
        islands.resume(tmp_path, sum, constraints=[lambda x: x @ x - 9])
    assert islands.resume(tmp_path, sum, constraints=[lambda x: x @ x - 1], max_evals=400).nfev == 400


@pytest.mark.parametrize("make", [float, Config, lambda n: {"a": {n, "b"}}, lambda n: np.full(5000, n), range])
def test_other_args_are_refused_though_no_score_shows_it(tmp_path, make):
    for _ in range(2):
        islands.minimize(sphere, BOX, (threading.Lock(), make(1)), out=tmp_path, **SMALL)
    with pytest.raises(InputError, match=r"args\[1\] has changed"):
        islands.minimize(sphere, BOX, (threading.Lock(), make(2)), out=tmp_path, **SMALL)
    islands.minimize(sphere, BOX, (None, make(2)), out=tmp_path, allow_changed=True, **SMALL)
    islands.minimize(sphere, BOX, (None, make(2)), out=tmp_path, **SMALL)


def test_stored_args_come_back_and_stay_as_they_were(tmp_path):
    (tmp_path / "ignores.py").write_text("def f(x, a, b): return x @ x")
    name, out = f"{tmp_path}/ignores.py:f", tmp_path / "run"
    islands.minimize(name, BOX, (np.ones(2), (1, 2)), out=out, **SMALL)
    assert islands.resume(out, max_evals=400).nfev == 400
    drop_identity(out)
    with pytest.raises(InputError, match="args have changed"):
        islands.resume(out, args=([1, 1], 3))
    assert json.loads((out / "run.json").read_text())["problem"]["args"] == [[1, 1], [1, 2]]


def test_a_file_in_args_counts_but_a_log_and_a_tally_do_not(tmp_path):
    def logs(x, data, log, tally):
        tally.append(1)
        with open(log, "a") as file:
            file.write(".")
        return sphere(x)

    args = tmp_path / "data", tmp_path / "log", []
    for path in args[:2]:
        path.write_text("1")
    for budget in (100, 200):
        islands.minimize(logs, BOX, args, out=tmp_path / "run", **SMALL | {"max_evals": budget})
    args[0].write_text("2")
    with pytest.raises(InputError, match="data has changed"):
        islands.minimize(logs, BOX, args, out=tmp_path / "run", **SMALL)


def test_a_change_that_leaves_the_best_alone_is_refused(tmp_path):
    settings = SMALL | {"x0": [0, 0], "out": tmp_path}
    islands.minimize(lambda x: x @ x, BOX, **settings)
    with pytest.raises(InputError, match="objective has changed"):
        islands.minimize(lambda x: 2 * x @ x, BOX, **settings)


def test_an_edited_file_is_loaded_afresh_and_only_an_edit_to_the_function_blocks(tmp_path):
    source = 'def f(x):\n    "Old words."\n    return -99 if x[0] > 7 else x @ x\nBUDGET = 1\n'
    (file := tmp_path / "edited.py").write_text(source)
    islands.minimize(f"{file}:f", BOX, out=tmp_path / "run", **SMALL)
    file.write_text("# A comment.\n" + source.replace("= 1", "= 2").replace("Old", "New"))
    assert islands.resume(tmp_path / "run", max_evals=400).nfev == 400
    file.write_text(source.replace("> 7", "> 8"))
    with pytest.raises(InputError, match="source of the objective"):
        islands.resume(tmp_path / "run")


def test_a_function_that_raised_may_be_mended(tmp_path):
    (file := tmp_path / "mended.py").write_text(
        "left = iter(range(100))\ndef f(x): return x @ x + 0 * [*zip([0], left)][0][0]"
    )
    with pytest.raises(IndexError):
        islands.minimize(f"{file}:f", BOX, out=tmp_path / "run", **SMALL)
    file.write_text("def f(x): return x @ x")
    assert islands.resume(tmp_path / "run").nfev == 300


def test_an_edit_to_a_files_neighbour_is_loaded_too(tmp_path):
    (tmp_path / "front.py").write_text("from front_constants import K")
    for value in (1, 2):
        (tmp_path / "front_constants.py").write_text(f"K = {value}")
        assert parts.load(f"{tmp_path}/front.py:K") == value


SCRIPT = """
import json, islands, sys
from islands.study import Study
MAX_EVALS = 100
def f(x, names, dumps): return float(json.loads(dumps(x @ x)))
args = ({"a", "b", "c", "d"}, json.dumps)
small = {"algorithm": "PSO", "n_islands": 3, "population": 6}
run = islands.minimize(f, [(-5, 5)] * 2, args, max_evals=MAX_EVALS, out="run", resume=True, **small)
study = Study([{"name": f, "bounds": [(0, 1)] * 2, "args": args}], settings=small | {"max_evals": 40}, seeds=2)
print(run.nfev, study.run("study").new_runs)
"""


def test_a_script_with_a_raised_budget_goes_on_under_a_linked_prefix(tmp_path):
    (tmp_path / "prefix").symlink_to(sys.base_prefix)
    start = f"import sys; sys.base_prefix = sys.base_exec_prefix = {str(tmp_path / 'prefix')!r}\n"
    for budget, expected in (("100", "100 2"), ("200  # More.", "200 0")):
        (tmp_path / "script.py").write_text(start + SCRIPT.replace("100", budget))
        assert subprocess.check_output([sys.executable, "script.py"], cwd=tmp_path, text=True).strip() == expected
