"""Fronts, noise, constraints and known results: their flags and TOML keys, and how a result is printed."""

import re
from pathlib import Path

import pytest

import islands

MORE = """
import numpy as np
random = np.random.default_rng(1)
two = lambda x: [x[0], x[0] - x[1]]
noisy = lambda x: x[0] + random.normal()
wells = lambda x: min((x[0] - 1) ** 2, (x[0] + 1) ** 2 + 1) + x[1]
"""


@pytest.fixture(autouse=True)
def more(project):
    Path("more.py").write_text(MORE)


def rows_of(text):
    return {name: " ".join(rest.split()) for name, rest in re.findall(r"^(\w+) +(.*(?:\n +.*)*)", text, re.MULTILINE)}


@pytest.mark.parametrize(
    ("flag", "key", "directions"),
    [
        ("2", "2", {"f1": "min", "f2": "min"}),
        ("cost,peak-load", '["cost", "peak-load"]', {"cost": "min", "peak-load": "min"}),
        ("cost=min,gain=max", '{cost = "min", gain = "max"}', {"cost": "min", "gain": "max"}),
        ("cost=min,peak-load=max", '"cost=min,peak-load=max"', {"cost": "min", "peak-load": "max"}),
    ],
)
def test_objectives_as_a_flag_and_as_a_key(command, flag, key, directions):
    rest = "--bounds 0:1,0:1 --algorithm NSGA2 --max-evals 50 --seed 1 --json"
    Path("a.toml").write_text(f'objective = "more.py:two"\nobjectives = {key}')
    flagged, filed = command(f"run more.py:two --objectives {flag} {rest}").json, command(f"run a.toml {rest}").json
    assert flagged["objectives"] == filed["objectives"] == directions
    assert flagged["fun"] == filed["fun"] == [[a, a - b] for a, b in flagged["x"]]


def test_a_front_is_printed_with_its_compromise_and_resumes(command):
    command("run more.py:two --objectives a=min,b=max --bounds 0:1,0:1 --algorithm NSGA2 --max-evals 200 --out run")
    rows, result = rows_of(command("resume run --max-evals 400").out), islands.load("run")
    assert rows["front"].startswith(f"{len(result.fun)} points, of which 9 are below (--json has all) a (min) b (max)")
    assert rows["compromise"] == "a={:.7g}, b={:.7g}".format(*result.compromise().fun)


def test_a_noisy_answer_is_printed_with_its_error(command):
    ran, result = command("run more.py:noisy --bounds 0:1 --noisy --max-evals 1000 --out run"), islands.load("run")
    assert rows_of(ran.out)["best"].startswith(f"{result.fun:.6g} +/- {result.fun_error:.2g} ")


def test_alternatives_and_bounds_are_printed(command):
    an_island_in_each = "--algorithm PSO --n-islands 2 --x0 [[1,0],[-1,0]] --max-evals 2"
    rows = rows_of(command(f"run more.py:wells --bounds=-2:2,0:1 {an_island_in_each}").out)
    assert rows["alternatives"] == "1 at -1, 0"
    assert rows["ended"].endswith("On a bound: x[1]")


def test_active_constraints_are_printed(command):
    ran = command("run model.py:loss --bounds 0:5 --constraints model.py:above_two --max-evals 2000 --seed 1")
    assert rows_of(ran.out)["active"] == "constraint 0"


@pytest.mark.parametrize(
    ("flag", "other", "name"),
    [
        ("--parallel 4", "--parallel 5", "parallel"),
        ("--no-repeatable", "--repeatable", "repeatable"),
        ("--check-first", "--no-check-first", "check_first"),
    ],
)
def test_a_setting_that_shapes_the_search_is_kept_on_resume(command, flag, other, name):
    rest = "--bounds 0:5 --constraints model.py:above_two --algorithm PSO --max-evals 20 --out run"
    assert command(f"run model.py:loss {flag} {rest}").code == 0
    assert command("resume run --max-evals 30 --json").json["nfev"] == 30
    assert f"cannot resume with another {name}" in command(f"resume run {other}").err


def test_known_results_are_found_beside_the_toml_file_and_outlive_it(command):
    Path("job").mkdir()
    Path("job/old.csv").write_text("x0,value\n0.25,0.0625\n")
    Path("job/a.toml").write_text('objective = "../model.py:loss"\nbounds = [0.25, 9]\nknown = "old.csv"')
    assert command("run job/a.toml --algorithm PSO --max-evals 3 --out run --json").json["fun"] == 0.0625
    Path("job/old.csv").unlink()
    assert command("resume run --max-evals 6 --json").json["fun"] == 0.0625


def test_a_noisy_front_is_printed_with_each_value_s_own_error(command):
    Path("units.py").write_text(MORE + "f = lambda x: [x[0] + 0.01 * random.normal(), random.normal() - 100 * x[0]]")
    ran = command("run units.py:f --objectives a,b --bounds 0:1 --noisy --max-evals 1500 --seed 1 --out run")
    first = islands.load("run").front.to_pylist()[0]
    assert "{a:.6g} +/- {a_error:.2g} {b:.6g} +/- {b_error:.2g}".format(**first) in rows_of(ran.out)["front"]
