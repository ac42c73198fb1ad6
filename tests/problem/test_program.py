"""An external program as the objective."""

import sys

import pytest

import islands
from islands.problem.program import ProgramError

QUICK = {"max_evals": 4, "seed": 1}


@pytest.fixture
def script(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(source, *arguments, **options):
        (tmp_path / "sim.py").write_text(f"import json, os, sys\n{source}")
        return islands.Program([sys.executable, "-S", "sim.py", *arguments], **options)

    return write


@pytest.mark.parametrize("workers", [0, 2])
def test_values_go_in_exactly_and_the_last_line_comes_out(script, workers):
    program = script("print('starting')\nprint(sum(map(float, sys.argv[1:])))")
    result = islands.minimize(program, [(-1e-7, 1e-7)] * 2, workers=workers, **QUICK)
    assert result.fun == result.x.sum()


def test_text_stays_one_argument_and_each_call_has_its_own_folder(script, tmp_path):
    (tmp_path / "mesh.dat").write_text("mesh")
    info = "{'args': sys.argv[1:], 'files': sorted(os.listdir()), 'in': json.load(sys.stdin), 'cwd': os.getcwd()}"
    source = f"print(json.dumps({{'value': 1, 'info': {info}}}))\nopen('litter', 'w')"
    program = script(source, "--kind={kind}", "{n}", files=["mesh.dat"])
    space = {"kind": islands.Choice(["a b; touch {n} $(x)"]), "n": islands.Integer(3, 4)}
    program({"kind": "", "n": 0})
    result = islands.minimize(program, space, **QUICK)
    assert result.info["args"] == ["--kind=a b; touch {n} $(x)", str(result.x["n"])]
    assert result.info["files"] == ["input.json", "mesh.dat"]
    assert result.info["in"] == result.x
    assert not (tmp_path / result.info["cwd"]).exists()


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("sys.exit('mesh is broken')", r"status 1(.|\n)*mesh is broken"),
        ("print('1,5')", "'1,5' last, which is no number"),
    ],
)
def test_a_failure_shows_why(script, source, cause):
    with pytest.raises(ProgramError, match=cause):
        islands.minimize(script(source), [(0, 1)], **QUICK)


def test_a_missing_program_is_refused_at_once():
    with pytest.raises(islands.InputError, match="no program 'simulat'"):
        islands.Program("simulat {x}")


def test_a_run_of_a_program_resumes_from_its_folder_alone(script):
    islands.minimize(script("print(sys.argv[1])"), [(0, 1)], out="run", **QUICK)
    assert islands.resume("run", max_evals=6).nfev == 6
