"""`islands run` and `islands resume` give what the Python call gives, and end with the right exit code."""

import signal
import sys
from pathlib import Path

import pytest

import islands
from islands import GA, PSO, Migration

QUICK = "--max-evals 600 --seed 1 --json"
OWN = "run model.py:loss --bounds=-5:5 --dim 2"


def sphere(x):
    return float(x @ x)


def test_a_built_in_problem_shifted_and_rotated(command):
    expected = islands.minimize(islands.problems.get("sphere", 3, 1, 2), max_evals=600, seed=1)
    ran = command(f"run sphere --dim 3 --shift 1 --rotate 2 {QUICK}")
    assert (ran.code, ran.err) == (0, "")
    assert ran.json.pop("alternatives") == expected.alternatives.to_pylist()
    assert ran.json | {"elapsed": 0} == expected.summary() | {"elapsed": 0}


@pytest.mark.parametrize(
    ("flags", "toml", "settings"),
    [
        ("--algorithm PSO(population=9)", 'algorithm = {name="PSO", population=9}', {"algorithm": PSO(population=9)}),
        ("--algorithm GA --algorithm PSO", 'algorithm = ["GA", "PSO"]', {"algorithm": [GA(), PSO()]}),
        (
            "--n-islands 6 --topology ring(k=2,one_way=true)",
            'n-islands = 6\n[topology]\nname = "ring"\nk = 2\none_way = true',
            {"n_islands": 6, "topology": "one_way_ring(k=2)"},
        ),
        (
            "--migration interval=2,size=2,select=random",
            '[migration]\ninterval = 2\nsize = 2\nselect = "random"',
            {"migration": Migration(2, 2, select="random")},
        ),
        (
            "--topology [(0,1),(1,2),(2,0)]",
            "topology = {edges = [[0, 1], [1, 2], [2, 0]]}",
            {"n_islands": 3, "topology": "one_way_ring"},
        ),
        ("--x0 -1e-3,0 --target -1e-3", "x0 = [-1e-3, 0]\ntarget = -1e-3", {"x0": [-1e-3, 0], "target": -1e-3}),
        ("--constraints model.py:above_two", 'constraints = "model.py:above_two"', {"constraints": lambda x: 2 - x[0]}),
    ],
)
def test_flags_toml_and_python_say_the_same(command, project, flags, toml, settings):
    (project / "a.toml").write_text(f'objective = "model.py:loss"\nbounds = [-5, 5]\ndim = 2\n{toml}')
    expected = islands.minimize(sphere, [(-5, 5)] * 2, max_evals=600, seed=1, **settings)
    for folder, line in (("flags", f"{OWN} {flags}"), ("toml", "run a.toml")):
        assert command(f"{line} {QUICK} --out {folder}").json["x"] == expected.x.tolist()
        assert islands.load(folder).migrations["target"] == expected.migrations["target"]


def test_a_named_space_from_flags_and_from_toml(command, project):
    (project / "a.toml").write_text("""
        objective = "model.py:named"
        [bounds]
        rate = { low = 1e-4, high = 1, log = true }
        layers = { low = 1, high = 8, integer = true }
        kernel = { values = ["linear", "rbf"] }""")
    ran = command(f"run model.py:named --bounds rate=1e-4:1:log,layers=1:8:int --bounds kernel=linear,rbf {QUICK}")
    assert ran.json["x"] == command(f"run a.toml {QUICK}").json["x"]
    assert ran.json["x"] == {"rate": pytest.approx(1e-4, abs=1e-3), "layers": 1, "kernel": "rbf"}
    assert "layers=1, kernel='rbf'" in command("run a.toml --max-evals 600 --seed 1").out


@pytest.mark.parametrize(
    ("line", "best"),
    [
        ("model.py:loss --bounds 1:2,3:4", 10),
        ("model.py:loss --bounds 1:2 --bounds 3:4 --maximize", 20),
        ("model.py:loss --bounds model.py:BOX --args 5,data/a.csv", 25),
        ("model.py:rows --bounds -2:-1 --dim 2 --batch", 2),
        ("model.py:loss --bounds 1:4,3:4 --constraints model.py:on_the_line", 2.9**2 + 9),
        ("sphere --bounds 1:2,3:4", 10),
    ],
)
def test_ways_to_state_a_problem(command, line, best):
    assert command(f"run {line} {QUICK} --max-evals 3000").json["fun"] == pytest.approx(best, rel=0.01)


def test_paths_in_a_file_are_its_own_and_flags_override_it(command, project, monkeypatch):
    (project / "a.toml").write_text('objective = "model.py:loss"\nbounds = "model.py:BOX"\nout = "out"\nseed = 5')
    (project / "elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    ran = command(f"run ../a.toml {QUICK}")
    assert (ran.json["seed"], ran.json["out"]) == (1, str(project / "out"))
    assert command(f"run ../a.toml {QUICK} --out here").json["out"] == str(project / "elsewhere" / "here")


def test_a_folders_name_may_look_like_options(command, project):
    (folder := project / "rate=0.1 (copy): é").mkdir()
    (folder / "mine.py").write_text("from islands import Migration\nloss, BOX = sum, [(1, 2)]")
    (folder / "a.toml").write_text("""
        objective = "mine.py:loss"
        bounds = "mine.py:BOX"
        migration = "mine.py:Migration(size=2)"
        topology = "shuffled(graph={'name': 'ring', 'k': 2})"
    """)
    assert command(f"run {QUICK}", str(folder / "a.toml")).json["fun"] == pytest.approx(1)
    assert command(f"run sphere {QUICK} --migration", f"{folder.name}/mine.py:Migration").code == 0


def test_a_folder_resumes_from_anywhere_with_its_function_args_and_constraints(command, project, monkeypatch):
    line = f"{OWN} --args 3 --constraints model.py:above_two --algorithm PSO --seed 1 --json"
    whole = command(f"{line} --max-generations 30").json
    command(f"{line} --max-generations 10 --out out")
    monkeypatch.chdir("/")
    resumed = command("resume --max-generations 30 --json", str(project / "out")).json
    assert (resumed["x"], resumed["nfev"]) == (whole["x"], whole["nfev"])


def test_an_external_program_with_its_files(command, project, monkeypatch):
    (project / "sim.sh").write_text("echo $(( ($1 - $(cat centre)) * ($1 - $(cat centre)) ))")
    (project / "centre").write_text("4")
    (project / "a.toml").write_text('program = "sh sim.sh {n}"\nfiles = ["centre"]\nbounds = "n=1:6:int"')
    ran = command("run --files centre --bounds n=1:6:int --max-evals 30 --seed 1 --json --program", "sh sim.sh {n}")
    monkeypatch.chdir("/")
    assert ran.json["x"] == command("run --max-evals 30 --seed 1 --json", str(project / "a.toml")).json["x"] == {"n": 4}


def test_the_example_that_ships_reaches_its_target(command):
    ran = command("run --json", str(Path(__file__).parents[2] / "runs" / "example.toml"))
    assert (ran.code, ran.json["stop"]) == (0, "target")


def test_a_run_that_falls_short_prints_its_best_and_exits_1(command):
    ran = command(f"run model.py:loss --bounds 0:1 --constraints model.py:above_two {QUICK}")
    assert (ran.code, ran.json["success"]) == (1, False)


def test_the_objectives_error_shows_the_users_line_and_input(command):
    ran = command("run model.py:broken --bounds 0:1")
    assert (ran.code, ran.out) == (1, "")
    assert 'raise KeyError("no such mesh")' in ran.err
    assert "for x = [0." in ran.err
    assert ran.err.count('File "') == 1


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize(("number", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_a_signal_prints_the_best_and_how_to_go_on(command, number, code):
    ran = command(f"run model.py:signalled --bounds 0:1 --args {number:d} --algorithm PSO --x0 0.5 --out out {QUICK}")
    assert (ran.code, ran.json["stop"]) == (code, "interrupted")
    assert ran.json["fun"] <= 0.5
    assert "islands resume " in ran.err


@pytest.mark.parametrize(
    ("problem", "dim"),
    [("sphere", 10), ("sound_wave", 6), ("lennard_jones", 30), ("zdt1", 30), ("dtlz2 --objectives 12", 21)],
)
def test_a_built_in_problem_has_its_usual_size(command, problem, dim):
    x = command(f"run {problem} --max-evals 5 --json").json["x"]
    assert len(x[0] if isinstance(x[0], list) else x) == dim


def test_our_warning_is_one_line_and_the_users_is_left_alone(command):
    Path("k.csv").write_text("x0,x1,value\n1,1,2\n9,0,81\n")
    Path("warns.py").write_text("import warnings\ndef loss(x):\n    warnings.warn('coarse mesh')\n    return 3.0")
    with pytest.warns(UserWarning, match="coarse mesh"):
        ran = command("run warns.py:loss --bounds=-5:5 --dim 2 --known k.csv --max-evals 3 --json")
    [line] = ran.err.splitlines()
    assert line.startswith("islands: warning: ") and "left out 1 of its 2 rows" in line
    assert ran.json["fun"] == 2
