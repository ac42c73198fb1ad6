"""The command as a process: its help, its listing of graphs, its completion, and the user's namesakes."""

import json
import shutil
import subprocess
import sys

import pytest

import topologies


def python(*words):
    return subprocess.run([sys.executable, *words], capture_output=True, text=True, timeout=300)


@pytest.mark.parametrize("words", [["--help"], ["run", "--help"], ["resume", "--help"], []])
def test_help_loads_nothing_heavy(words):
    ran = python("-X", "importtime", "-m", "islands", *words)
    assert (ran.returncode, ran.stdout[:14]) == (0, "usage: islands")
    assert not {"numba", "numpy", "ray", "rich"} & {line.split()[-1] for line in ran.stderr.splitlines()}


def test_topologies_lists_every_graph_with_its_measures(command):
    listed = command("topologies --n-islands 12 --json").json["topologies"]
    assert list(listed) == list(topologies.CATALOGUE)
    assert (listed["ring"]["diameter"], listed["isolated"]["diameter"]) == (6, None)
    assert "8 or 16" in listed["hypercube"]["note"]
    assert command("topologies ring(k=2)").out.splitlines()[1].split()[:3] == ["ring(k=2)", "4.0", "4"]
    assert max(map(len, command("topologies").out.splitlines())) < 80


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
@pytest.mark.parametrize(
    ("typed", "offered"),
    [("res", "resume"), ("run --max-e", "--max-evals"), ("run --topology hyp", "hypercube"), ("run rast", "rastrigin")],
)
def test_bash_completes(command, typed, offered):
    press_tab = f"COMP_WORDS=(islands {typed}); COMP_CWORD={len(typed.split())}; _shtab_islands; echo ${{COMPREPLY[@]}}"
    script = f"{command('completion bash').out}\n{press_tab}"
    assert subprocess.run(["bash"], input=script, capture_output=True, text=True).stdout.split() == [offered]


def test_by_default_workers_evaluate_and_stdout_holds_json_alone_even_beside_namesakes(project):
    for name in ("cluster", "topologies"):
        (project / f"{name}.py").write_text("raise SystemExit('the wrong module')")
    (project / "noisy.py").write_text("""if True:
        import os, islands
        print("loading")
        driver = int(os.environ.setdefault("DRIVER_PID", str(os.getpid())))
        os.system("echo from a child")
        def loss(x):
            print("evaluating")
            return islands.Outcome(x[0], info={"on_a_worker": os.getpid() != driver})""")
    ran = python("-m", "islands", "run", "noisy.py:loss", "--bounds=0:1", "--max-evals=40", "--json")
    assert json.loads(ran.stdout)["info"] == {"on_a_worker": True}
    assert "from a child" in ran.stderr


def test_a_file_that_imports_its_own_namesake_is_told(command, project):
    (project / "cluster.py").write_text("def loss(x): return x[0]")
    (project / "fit.py").write_text("import os, cluster\nloss = cluster.loss")
    ran = command("run fit.py:loss --bounds 0:1")
    assert ran.code == 2
    assert f"in place of {project / 'cluster.py'}: rename yours" in ran.err
    assert command("run cluster.py:loss --bounds 0:1 --max-evals 9").code == 0


@pytest.mark.parametrize(("name", "printed"), [("cluster", "9\n"), ("topologies", "")])
def test_a_script_beside_a_namesake_works_as_far_as_it_can_and_is_then_told(project, name, printed):
    (project / f"{name}.py").write_text("raise SystemExit('the wrong module')")
    (project / "fit.py").write_text("""if True:
        import islands
        for workers in 0, 1:
            print(islands.minimize(sum, [(0, 1)], max_evals=9, workers=workers).nfev)""")
    ran = python("fit.py")
    assert ran.stdout == printed
    assert ran.stderr.endswith(f"{project / name}.py hides the {name!r} package that Islands needs: rename it\n")
