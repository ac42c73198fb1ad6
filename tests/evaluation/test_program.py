"""An external program as the objective."""

import os
import subprocess
import sys
import time

import psutil
import pytest

import islands
from islands.evaluation import arguments, failed_calls, placeholders
from islands.evaluation import program as programs
from islands.evaluation.program import ProgramError
from islands.space.space import Space

QUICK = {"max_evals": 4, "seed": 1}


@pytest.fixture
def script(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(failed_calls, "_temporary_folder", lambda pid: str(tmp_path / "temporary"))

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
        ("print('diverged at step 7'); sys.exit(3)", r"status 3(.|\n)*diverged at step 7"),
        ("sys.exit('\\x1b[2Jgone')", r"\\x1b\[2Jgone"),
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


@pytest.mark.parametrize("name", ["out.txt", "./out.txt", "results/out.txt", "results/../out.txt"])
@pytest.mark.parametrize("files", [[], ["results"], ["out.txt"]])
def test_a_call_never_writes_to_a_file_in_the_users_folder(script, tmp_path, name, files):
    (tmp_path / "results").mkdir()
    for mine in (ours := [tmp_path / "out.txt", tmp_path / "results/out.txt"]):
        mine.write_text("1")
    program = script("open(sys.argv[1], 'a').write(sys.argv[2])\nprint(open(sys.argv[1]).read())", name, files=files)
    assert [program([2]), program([3])] == [12, 13]
    assert [mine.read_text() for mine in ours] == ["1", "1"]


@pytest.mark.skipif(os.name != "posix", reason="needs a shell")
def test_a_script_that_writes_a_script_gets_a_copy_too(script, tmp_path):
    (tmp_path / "out.py").write_text("mine")
    (tmp_path / "sim.sh").write_text('#!/bin/sh\necho "$2" > "$1"; cat "$1"')
    (tmp_path / "sim.sh").chmod(0o755)
    assert islands.Program("./sim.sh out.py {w}")({"w": 2}) == 2
    assert (tmp_path / "out.py").read_text() == "mine"


def test_each_named_file_arrives_and_the_script_finds_its_neighbours(script, tmp_path, monkeypatch):
    for folder, digit in (("a", "1"), ("b", "2")):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "in.txt").write_text(digit)
    (tmp_path / "input.json").write_text("[9]")
    (tmp_path / "neighbour.py").write_text("read = lambda name: open(name).read().strip('[]')")
    source = "from neighbour import read\nprint(''.join(map(read, sys.argv[1:4])))"
    program = script(source, "a/in.txt", "b/in.txt", "input.json")
    monkeypatch.chdir("a")
    assert program([3]) == islands.Program(program.command, program.files)([3]) == 123


@pytest.mark.parametrize(
    ("word", "named", "cause"),
    [
        ("{hieght}", True, "did you mean '{height}'"),
        ("--h={ height }", True, "did you mean '{height}'"),
        ("{height!r}", True, "did you mean '{height}'"),
        ("{hieght:.3f}", True, "did you mean '{height}'"),
        ("{x2}", False, "unknown placeholder '{x2}'"),
        ("{0}", False, "did you mean '{x0}'"),
        ("{x[0]}", False, "did you mean '{x0}'"),
        ("--all={x}", False, "an argument by itself"),
    ],
)
def test_a_placeholder_for_no_variable_is_refused_before_any_call(script, tmp_path, word, named, cause):
    program = script(f"open({str(tmp_path / 'called')!r}, 'w')\nprint(1)", word)
    bounds = {"width": (0, 1), "height": (0, 1)} if named else [(0, 1)] * 2
    with pytest.raises(islands.InputError) as refused:
        islands.minimize(program, bounds, on_error="skip", **QUICK)
    assert cause in str(refused.value)
    assert not (tmp_path / "called").exists()
    with pytest.raises(islands.InputError, match="unknown placeholder"):
        program.for_run(Space(bounds))


def test_any_name_is_a_placeholder_and_other_braces_are_text(script):
    source = "print(json.dumps({'value': 1, 'info': {'args': sys.argv[1:]}}))"
    program = script(source, "{step-size}", '{"a":{step-size}}', "{{print}}", "${HOME}", "{print $1}")
    assert program({"step-size": 0.5}).info["args"] == ["0.5", '{"a":0.5}', "{print}", "${HOME}", "{print $1}"]


def test_a_failed_calls_folder_is_kept_on_request(script, tmp_path):
    source = "open('log', 'w').write('why')\nprint(1)\nsys.exit(sys.argv[1] == '2')"
    program = script(source, keep_failed="failed")
    assert program([1]) == 1
    with pytest.raises(ProgramError) as failed:
        program([2])
    (kept,) = (tmp_path / "failed").iterdir()
    assert str(kept) in str(failed.value)
    assert [(kept / name).read_text() for name in ("work/log", "work/input.json", "stdout")] == ["why", "[2]", "1\n"]


@pytest.mark.parametrize(("out", "folder"), [(None, "temporary"), ("run", "run/failed")])
def test_the_latest_failed_calls_are_kept_unasked(script, tmp_path, monkeypatch, out, folder):
    monkeypatch.setattr(failed_calls, "MOST_CALLS", 2)
    result = islands.minimize(script("sys.exit(1)"), [(0, 1)], on_error="skip", out=out, **QUICK)
    kept = list((tmp_path / folder).iterdir())
    assert len(kept) == 2
    assert all(str(call) in "".join(result.failures["error"].to_pylist()) for call in kept)


def test_failed_calls_may_be_thrown_away(script, tmp_path):
    islands.minimize(script("sys.exit(1)", keep_failed=False), [(0, 1)], on_error="skip", out="run", **QUICK)
    assert not list(tmp_path.rglob("call-*"))


def test_read_takes_the_answer_from_the_calls_files_and_output(script):
    def read(folder):
        return islands.Outcome(float((folder / "out").read_text()), info={"said": (folder / "stdout").read_text()})

    answer = script("open('out', 'w').write(sys.argv[1])\nprint('done')", read=read)([0.25])
    assert (answer.value, answer.info) == (0.25, {"said": "done\n"})


def test_an_output_file_that_is_missing_is_a_failed_call(script, tmp_path):
    program = script("print('no licence')", read=lambda folder: float((folder / "out").read_text()))
    with pytest.raises(ProgramError, match=r"read raised FileNotFoundError(.|\n)*kept in(.|\n)*no licence"):
        program([1])


def test_arrays_formats_and_inactive_variables_fill_arguments():
    values = {"order": [2, 0, 1], "w": 1 / 3, "on": True, "k": placeholders.INACTIVE}
    words = ["{order}", "--order={order}", "{order[1]}", "{w:.2e}", "{on:d}", "--k={k}", "{k}"]
    assert arguments.filled(words, values) == ["2", "0", "1", "--order=2,0,1", "0", "3.33e-01", "1", ""]


@pytest.mark.parametrize("line", ["1.5 2D0", "1.5, 2", "[1.5, 2]", "1.5\t2"])
def test_several_objectives_are_read_from_one_line(script, line):
    program = script(f"print({line!r})")
    assert program.for_run(Space([(0, 1)]), 2)([0]) == [1.5, 2]
    with pytest.raises(ProgramError, match="not 3 numbers"):
        program.for_run(Space([(0, 1)]), 3)([0])
    with pytest.raises(ProgramError, match="set objectives"):
        program.for_run(Space([(0, 1)]), 1)([0])


def test_every_kind_of_variable_reaches_the_program(script):
    source = "print(json.dumps({'value': 1, 'info': {'args': sys.argv[1:], 'in': json.load(sys.stdin)}}))"
    space = {
        "route": islands.Permutation(["a", "b"]),
        "bits": islands.Boolean(size=2),
        "layers": islands.Choice([[8, 4]]),
        "model": islands.Choice({"svc": {"C": (1, 2)}, "knn": {"k": islands.Integer(1, 9)}}),
    }
    x0 = {"route": ["b", "a"], "bits": [True, False], "layers": [8, 4], "model": "knn", "k": 3}
    program = script(source, "{route}", "--bits={bits:d}", "{layers}", "--C={C}", "--k={k}")
    result = islands.minimize(program, space, x0=x0, max_evals=1)
    assert result.info == {"args": ["b", "a", "--bits=1,0", "[8, 4]", "--k=3"], "in": x0}


def test_a_programs_front_has_its_named_objectives_and_constraints(script):
    source = "x = float(sys.argv[1]); print(json.dumps({'mass': 1 - x, 'cost': x, 'constraints': [-x]}))"
    result = islands.minimize(script(source), [(0, 1)], objectives=["cost", "mass"], algorithm="NSGA2", **QUICK)
    assert result.fun.tolist() == [[x, 1 - x] for (x,) in result.x]
    assert result.constraints.tolist() == (-result.x).tolist()


@pytest.fixture
def slow(script, tmp_path):
    """A program whose child takes a minute. It notes that child and its own folder in `started`."""
    return script(
        "import subprocess\n"
        "child = subprocess.Popen([sys.executable, '-S', '-c', 'import time; time.sleep(60)'])\n"
        "open('note', 'w').write(f'{child.pid} {os.getcwd()}')\n"
        f"os.replace('note', {str(tmp_path / 'started')!r})\n"
        "child.wait()"
    )


def eventually(condition):
    end = time.monotonic() + 20
    while not condition() and time.monotonic() < end:
        time.sleep(0.02)
    return condition()


def nothing_is_left(started):
    pid, folder = started.read_text().split(" ", 1)
    try:
        running = psutil.Process(int(pid)).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        running = False
    return not running and not os.path.exists(os.path.dirname(folder))


def test_a_call_ends_with_the_runs_time(slow, tmp_path):
    with programs.ending_at(time.monotonic() + 1.5), pytest.raises(programs.OutOfTime):
        slow([0])
    assert eventually(lambda: nothing_is_left(tmp_path / "started"))


def test_a_killed_caller_leaves_neither_the_program_nor_its_folder(slow, tmp_path):
    with subprocess.Popen([sys.executable, "-c", f"import islands; islands.Program({slow.command})([0])"]) as caller:
        try:
            assert eventually((tmp_path / "started").exists)
        finally:
            caller.kill()
    assert eventually(lambda: nothing_is_left(tmp_path / "started"))


def test_max_time_ends_a_slow_call(slow, tmp_path):
    result = islands.minimize(slow, [(0, 1)], max_time=3, on_error="skip")
    assert (result.stop, result.nfev) == ("max_time", 0)
    assert eventually(lambda: nothing_is_left(tmp_path / "started"))


def test_a_call_that_hangs_past_its_timeout_is_kept(slow, tmp_path):
    result = islands.minimize(slow, [(0, 1)], timeout=2, workers=1, max_evals=1, on_error="skip", out="run")
    assert result.n_failures == 1
    assert eventually(lambda: list(tmp_path.glob("run/failed/*/work/input.json")))
    assert eventually(lambda: nothing_is_left(tmp_path / "started"))
