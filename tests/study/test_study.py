"""Stating a study, running it, and running it again."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import duckdb
import numpy as np
import pytest

import islands
from islands import InputError
from islands.cli import main
from islands.compiling import cache
from islands.problems import BBOB
from islands.run import digests
from islands.study import Study, load, running
from islands.study.folder import TABLES
from islands.study.trial import Runner

SMALL = {"algorithm": "PSO", "n_islands": 4, "population": 6, "max_evals": 240, "migration": {"interval": 2}}
FILE = """
seeds = 4
problems = [{ name = "model.py:loss", bounds = [-2, 2], dim = 2, optimum = 0 }]
[settings]
algorithm = "PSO"
n_islands = 3
population = 5
max_evals = 60
[compare]
topology = ["ring", "isolated"]
"""


def study(problems=("sphere(dim=2)",), topologies=("ring", "star"), seeds=2, **settings):
    return Study(problems, {"topology": topologies}, SMALL | settings, seeds=seeds)


def same_tables(first, second):
    return all((first / f"{name}.parquet").read_bytes() == (second / f"{name}.parquet").read_bytes() for name in TABLES)


def test_factors_cross_and_become_columns():
    compare = {"neighbourhood": ["ring", {"name": "complete", "title": "gbest"}], "migration": {"interval": [2, 5]}}
    results = Study(["sphere(dim=2)"], compare, SMALL, {"few": {"n_islands": 2}, "many": {}}, seeds=[7, 9]).run()
    runs = results.runs.to_pylist()
    assert len(runs) == 16 and {run["nfev"] for run in runs} == {240}
    run = next(run for run in runs if (run["setting"], run["seed"]) == ("few / gbest / interval 5", 9))
    assert (run["variant"], run["neighbourhood"], run["migration_interval"]) == ("few", "gbest", 5)
    same = {"algorithm": islands.PSO(neighbourhood="complete"), "n_islands": 2, "migration": {"interval": 5}}
    assert run["value"] == islands.minimize(islands.problems.get("sphere", 2), seed=9, **SMALL | same).fun


def test_only_what_is_new_is_run(tmp_path):
    assert study().run(tmp_path / "a").new_runs == 4
    assert study().run(tmp_path / "a").new_runs == 0
    assert study(seeds=3).run(tmp_path / "a").new_runs == 2
    assert study(seeds=3, max_evals=200).run(tmp_path / "a").new_runs == 6
    grown = study(topologies=["complete", "star", "ring"], seeds=3)
    assert grown.estimate(tmp_path / "a")[:2] == (9, 3)
    assert grown.run(tmp_path / "a").new_runs == 3
    grown.run(tmp_path / "b")
    assert same_tables(tmp_path / "a", tmp_path / "b")


def test_workers_give_the_same_tables_and_outlive_a_run_that_kills_them(tmp_path):
    def dies_once(x, mark=str(tmp_path / "died")):
        if os.getpid() != here and not os.path.exists(mark):
            open(mark, "w").close()
            os._exit(1)
        return x @ x

    here = os.getpid()
    problems = ["rastrigin(dim=3)", "bbob(function=3, dim=2)", {"name": dies_once, "bounds": [(-1, 1)] * 2}]
    study(problems, seeds=6).run(tmp_path / "a")
    study(problems, seeds=6).run(tmp_path / "b", workers=2)
    assert (tmp_path / "died").exists() and same_tables(tmp_path / "a", tmp_path / "b")


def test_runs_made_while_ray_starts_fit_with_those_made_on_it(monkeypatch):
    monkeypatch.setattr(running, "RAY_STARTS_IN", 0)
    assert study(seeds=150).run(workers=2).improvements == study(seeds=150).run().improvements


def test_a_damaged_cache_is_run_again(tmp_path):
    before = study().run(tmp_path)
    for path in (tmp_path / "cache").iterdir():
        path.write_bytes(path.read_bytes()[:-9])
    after = study().run(tmp_path)
    assert after.new_runs == 4 and after.runs == before.runs


@pytest.mark.parametrize(
    "source",
    [
        "def f(x): return x[0] + ?",
        "K = ?\ndef f(x): return x[0] + K",
        "def g(): return ?\ndef f(x): return sum(g() for _ in x)",
        "f = (lambda k: lambda x: k)(?)",
        "def f(x, k=?): return k",
        "import functools\nf = functools.partial(max, ?)",
        "import numpy as np\nA = np.arange(9999.0); A[5000] = ?\ndef f(x): return A @ x",
        "class M:\n def __init__(s): s.k = {'a': ?}\n def f(s, x): return s.k\nf = M().f",
        "class M:\n def f(s, x): return ?\nf = M().f",
        "class B:\n @property\n def k(s): return ?\nclass M(B):\n def __call__(s, x): return s.k\nf = M()",
        "import dataclasses\n@dataclasses.dataclass\nclass M:\n k: int\n def __call__(s, x): return s.k\nf = M(?)",
        "import functools\n@functools.cache\ndef g(): return ?\ndef f(x): return g() + f(x)",
        "class M:\n def __init__(s): s.func, s.k, s.me = lambda x: x, ?, {s}\nf = M()",
        "f = [?]\nfor _ in range(50): f = [f, f]",
        "import ioh\nf = ioh.get_problem(1, ?, 2)",
        "import re\nf = re.compile('?').match",
        "import numba\nK = ?\nf = numba.njit(lambda x: x[0] + K)",
        "import threading\nf = lambda x, held=(threading.Lock(), {'a', ?}): x",
    ],
)
def test_a_digest_follows_the_code_and_the_constants_that_it_reads(source):
    def digest(number):
        exec(source.replace("?", number), names := {"__name__": "__main__"})
        return digests.digest(names["f"])[0]

    assert digest("1") == digest("1") != digest("2")


def test_edits_to_imported_code_and_to_data_count_but_a_log_does_not(tmp_path):
    (tmp_path / "s.toml").write_text(FILE)
    (tmp_path / "model.py").write_text(
        "def loss(x):\n    import helper\n    open('log', 'a').write('.')\n"
        "    return helper.K * x[0] ** 2 + float(open('data').read())"
    )

    def new_runs(**files):
        for name, text in files.items():
            (tmp_path / name.replace("_", ".")).write_text(text)
        code = "import islands; print(islands.study.Study.read('s.toml').run('out').new_runs)"
        return int(subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path))

    assert new_runs(helper_py="K = 1", data="0", log="") == 8
    assert new_runs() == 0
    assert new_runs(helper_py="K = 20") == 8
    assert new_runs(data="1") == 8


@pytest.mark.parametrize(("sent", "code"), [(signal.SIGKILL, -9), (signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_a_study_that_is_killed_halfway_goes_on_to_the_same_tables(tmp_path, sent, code):
    (tmp_path / "s.toml").write_text(FILE)
    (tmp_path / "model.py").write_text(
        "import os, time\n"
        "def loss(x):\n"
        "    if calls := int(os.getenv('STALL', 0)):\n"
        "        os.environ['STALL'] = str(calls + 1)\n"
        "        if calls == 270: print(flush=True)\n"
        "        time.sleep({200: 0.3, 270: 60}.get(calls, 0))\n"
        "    return x @ x\n"
    )
    command = [sys.executable, "-m", "islands", "study", tmp_path / "s.toml", "--workers=0", "--out", tmp_path / "a"]
    with subprocess.Popen(command, env=os.environ | {"STALL": "1"}, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        process.send_signal(sent)
    assert process.returncode == code
    if sent != signal.SIGKILL:
        assert "it has 4 of its 8 runs" in load(tmp_path / "a").cautions[0]
    else:
        with pytest.raises(InputError, match="run it again"):
            load(tmp_path / "a")

    assert Study.read(tmp_path / "s.toml").run(tmp_path / "a").new_runs == 4
    Study.read(tmp_path / "s.toml").run(tmp_path / "b")
    assert same_tables(tmp_path / "a", tmp_path / "b")


@pytest.mark.parametrize(
    ("fun", "cause"),
    [(lambda x: 1 / 0, "ZeroDivisionError"), (lambda x: sys.exit(3), "Exit"), (lambda x: np.nan, "NaN")],
)
def test_a_failed_run_is_reported_and_tried_again_and_the_rest_go_on(tmp_path, fun, cause):
    broken = {"name": fun, "bounds": [(0, 1)], "title": "broken"}
    results = study([broken, "sphere(dim=2)"]).run(tmp_path)
    assert results.n_failures == 4 and cause in results.cautions[0]
    assert [row["problem"] for row in results.summary.to_pylist()] == ["sphere 2-D"] * 2
    assert study([broken, "sphere(dim=2)"]).run(tmp_path).new_runs == 4


def test_maximising_measures_gaps_and_targets_from_below():
    hill = {"name": lambda x: 3 - x @ x, "bounds": [-1, 1], "dim": 2, "maximize": True, "optimum": 3, "target": 2.99}
    results = study([hill], seeds=1).run()
    run, steps = results.runs.to_pylist()[0], [row for row in results.improvements.to_pylist() if row["run"] == 0]
    assert 0 < run["gap"] == 3 - run["value"] < 0.01
    assert run["evals_to_target"] == next(step["evaluation"] for step in steps if step["value"] >= 2.99)


def test_duckdb_opens_and_joins_the_tables(tmp_path):
    study().run(tmp_path)
    query = f"""select count(*) from '{tmp_path}/runs.parquet' r join '{tmp_path}/improvements.parquet' i
                using (problem, setting, seed) where r.value = i.value"""
    assert duckdb.sql(query).fetchall() == [(4,)]


def test_bbob_is_iohs_function():
    import ioh

    x, theirs = np.random.default_rng(0).uniform(-5, 5, (4, 3)), ioh.get_problem(15, 2, 3)
    assert BBOB(15, 3, 2)(x).tolist() == [theirs(row) for row in x]
    ours, given = study(["bbob(function=15, dim=3, instance=2)", theirs], ["ring"], 1).run().runs.to_pylist()
    assert ours["gap"] == given["gap"] == ours["value"] - theirs.optimum.y > 0


def test_a_network_is_trained_on_a_file_beside_the_study(tmp_path):
    rows = "".join(f"{'ab'[int(x > y)]},{x},{y}\n" for x, y in np.random.default_rng(0).random((40, 2)))
    (tmp_path / "points.csv").write_text(f"side,x,y\n{rows}")
    network = Study(['network(data="points.csv", label=side, hidden=[2])'], settings=SMALL, seeds=[3], folder=tmp_path)
    problem = islands.neural.training_problem(tmp_path / "points.csv", label="side", hidden=[2])
    alone = islands.minimize(problem, problem.bounds, batch=True, seed=3, **SMALL)
    assert network.run(tmp_path / "out").runs["value"].to_pylist() == [alone.fun]
    assert network.run(tmp_path / "out").new_runs == 0


def test_elites_are_said_to_bypass_the_graph():
    assert any("bypass" in note for note in study(algorithm=["GA", "PSO"] * 2, exchange=True).run().cautions)
    assert not any("bypass" in note for note in study(algorithm=["GA", "PSO"] * 2, exchange=False).run().cautions)
    assert not any("bypass" in note for note in study(topologies=["ring"], algorithm="hgapso").run().cautions)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("seeds =", "seedz =", "did you mean 'seeds'"),
        ("seeds = 4", "seeds = [1, 1]", "2 seeds are 1"),
        ("seeds = 4", "seeds = 1e12", "limit"),
        ("seeds = 4", "max_evals = 4", "belongs under [settings]"),
        ("topology =", "topolgy =", "did you mean 'topology'"),
        ('"isolated"', '"isolatd"', "did you mean 'isolated'"),
        ('"isolated"', '"ring"', "give each a title"),
        ('["ring", "isolated"]', '"ring"', "must be a list"),
        ('topology = ["ring", "isolated"]', "max_evals = [10, 20]", "equal budgets"),
        ('topology = ["ring", "isolated"]', "migration.intervall = [1, 2]", "did you mean 'interval'"),
        ("[compare]", '[variants]\na = { topology = "star" }\n[compare]', "topology is set twice"),
        ("[compare]", '[variants]\na.algorithm = "PSO(inertia=1)"\n[compare]\nalgorithm.inertia = [0.5]', "set twice"),
        ("optimum = 0 }]", "args = [1] }]\nvariants = { a = { args = [2] } }", "also compares"),
        ("max_evals = 60", "max_time = 1", "same budget"),
        (", dim = 2", "", "needs dim"),
        ("optimum", "optimun", "did you mean 'optimum'"),
        ("model.py:loss", "rastrign", "did you mean 'rastrigin'"),
    ],
)
def test_a_bad_file_is_refused_before_anything_is_written(tmp_path, capsys, old, new, message):
    (tmp_path / "s.toml").write_text(FILE.replace(old, new))
    (tmp_path / "model.py").write_text("def loss(x): return x @ x")
    assert main(["study", str(tmp_path / "s.toml"), "--out", str(tmp_path / "out")]) == 2
    assert message in capsys.readouterr().err and not (tmp_path / "out").exists()


def test_the_manuals_file_is_a_study(tmp_path):
    page = (Path(__file__).parents[2] / "docs" / "studies.md").read_text(encoding="utf-8")
    (tmp_path / "s.toml").write_text(page.split("```toml")[1].split("```")[0])
    (tmp_path / "model.py").write_text("profit = sum")
    (tmp_path / "iris").write_text("".join(f"{n},{n % 5},{'ab'[n % 2]}\n" for n in range(20)))
    stated = Study.read(tmp_path / "s.toml")
    assert len(stated.cases) == 4 and stated.settings[-2].label == "mixed / 3-regular / interval 20"


def test_a_runs_folder_is_not_written_over(tmp_path):
    islands.minimize(islands.problems.get("sphere", 2), out=tmp_path, **SMALL)
    with pytest.raises(InputError, match="choose another folder"):
        study().run(tmp_path)


@pytest.mark.parametrize(("name", "runs"), [("topologies", 1200), ("neighbourhoods", 750)])
def test_a_dry_run_counts_and_writes_nothing(tmp_path, capsys, name, runs):
    file, out = Path(__file__).parents[2] / "runs" / f"{name}.toml", tmp_path / "out"
    assert main(["study", str(file), "--dry-run", "--max-evals=2000", "--json", "--out", str(out)]) == 0
    answer = json.loads(capsys.readouterr().out)
    assert answer["runs"] == answer["new_runs"] == runs and answer["seconds"] > 0 and not out.exists()


def test_an_estimate_leaves_out_tries_that_compiled(monkeypatch):
    clock, compiling = [0.0], iter(range(5))

    def search(runner, pilot, **more):
        if next(compiling, None) is not None:
            clock[0] += 1000
            for listener in cache.on_compile:
                listener()
        clock[0] += 1
        return real(runner, pilot)

    real = Runner.search
    monkeypatch.setattr(Runner, "search", search)
    monkeypatch.setattr(running, "monotonic", lambda: clock[0])
    assert study().estimate().core_seconds == pytest.approx(4)


def test_this_process_can_take_a_workers_place():
    import cluster

    def task(item):
        time.sleep(0.01)
        return item, os.getpid()

    answers = dict(cluster.fan_out(task, range(20), workers=1, joins_in=True))
    assert [answers[index][0] for index in range(20)] == list(range(20))
    assert os.getpid() in {pid for _, pid in answers.values()}
