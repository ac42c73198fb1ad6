"""Baselines beside a grid, and problems that are noisy or have several objectives."""

import json
from pathlib import Path

import duckdb
import moocore
import numpy as np
import pytest
from scipy.optimize import differential_evolution

from islands import InputError, Integer, Real
from islands.cli import main
from islands.study import Study, load

SMALL = {"algorithm": "PSO", "n_islands": 2, "population": 6, "max_evals": 120}


def at_random(fun, bounds, max_evals, seed):
    rng = np.random.default_rng(seed)
    while True:
        fun(rng.uniform(*np.transpose(bounds)))


def only(results, setting):
    return [run for run in results.runs.to_pylist() if run["setting"] == setting]


def test_an_outside_optimiser_is_counted_and_stopped_at_the_budget(tmp_path):
    seen = []

    def scipy_de(fun, bounds, max_evals, seed):
        differential_evolution(lambda x: seen.append(fun(x)) or seen[-1], bounds, rng=seed, tol=0)

    hill = {"name": lambda x: 3 - x @ x, "bounds": [(-1, 1)] * 2, "maximize": True, "target": 2.9}
    baselines = {"DE": scipy_de, "lone": {"n_islands": 1}}
    results = Study([hill], {"topology": ["ring", "isolated"]}, SMALL, seeds=[4], baselines=baselines).run()
    (run,), (lone,) = only(results, "DE"), only(results, "lone")
    assert (len(seen), run["nfev"], run["value"], run["topology"]) == (120, 120, -min(seen), None)
    assert run["evals_to_target"] == 1 + np.argmax(np.array(seen) <= -2.9)
    assert (lone["islands"], lone["nfev"], results.effects["factor"].to_pylist()) == (1, 120, ["topology"])


def test_an_optimiser_can_neither_outlast_the_budget_nor_leave_the_bounds():
    calls = []

    def stubborn(fun, bounds, max_evals, seed):
        for _ in range(500):
            try:
                fun([-50, 7.4])
            except BaseException:
                continue

    problem = {"name": lambda p: calls.append(p) or p["x"], "bounds": {"x": Real(-1, 1), "n": Integer(0, 9)}}
    (run,) = only(Study([problem], settings=SMALL, seeds=1, baselines={"s": stubborn}).run(), "s")
    assert (run["value"], len(calls), calls[-1]) == (-1, 240, {"x": -1, "n": 7})


@pytest.mark.parametrize(
    ("optimiser", "cause"),
    [
        (lambda *_: 0, "never called fun"),
        (lambda fun, *_: fun([[0, 0]] * 3), "one vector of 2"),
        (lambda *_: 1 / 0, "Zero"),
    ],
)
def test_an_optimisers_fault_fails_its_own_runs(optimiser, cause):
    results = Study(["sphere(dim=2)"], settings=SMALL, seeds=1, baselines={"bad": optimiser}).run()
    assert results.n_failures == 1 and cause in results.cautions[0]


def test_an_infeasible_point_never_wins_and_is_stored_as_null(tmp_path):
    problem = {"name": lambda x: x[0], "bounds": [(0, 1)], "constraints": [lambda x: 0.9 - x[0]]}
    results = Study([problem], settings=SMALL, seeds=3, baselines={"random": at_random}).run(tmp_path)
    assert all(0.9 <= run["value"] < 0.95 for run in only(results, "random"))
    query = f"select count(*) - count(value), max(value) from '{tmp_path}/improvements.parquet'"
    ((missing, most),) = duckdb.sql(query).fetchall()
    assert most <= 1 and missing == np.isnan(load(tmp_path).improvements["value"].to_numpy()).sum() > 0


def test_a_file_names_its_baselines_and_an_edit_runs_only_that_one_again(tmp_path, capsys):
    (tmp_path / "s.toml").write_text(
        'seeds = 2\nproblems = ["sphere(dim=2)"]\n[settings]\nalgorithm = "PSO"\nn_islands = 3\nmax_evals = 90\n'
        '[baselines]\nmine = "mine.py:search"\nga = { algorithm = "GA", without = ["n_islands"] }'
    )
    for point, new in (("[1, 1]", 6), ("[0, 2.0]", 2)):
        (tmp_path / "mine.py").write_text(f"def search(fun, bounds, max_evals, seed): fun({point})")
        assert (
            main(["study", str(tmp_path / "s.toml"), "--workers=0", "--json", "--no-report", f"--out={tmp_path}/o"])
            == 0
        )
        answer = json.loads(capsys.readouterr().out)
        assert answer["new_runs"] == new and any("mine stopped by itself" in note for note in answer["cautions"])
    results = load(tmp_path / "o")
    assert [only(results, "mine")[0]["value"], only(results, "ga")[0]["islands"]] == [4, 4]
    assert Study.read(tmp_path / "s.toml").estimate().core_seconds > 0


def test_an_optimiser_of_another_shape_is_refused():
    with pytest.raises(InputError, match=r"optimiser\(fun, bounds, max_evals, seed\)"):
        Study(["sphere(dim=2)"], baselines={"DE": lambda fun, bounds: None})


def test_noisy_runs_are_compared_by_fresh_evaluations(tmp_path):
    np.random.seed(0)
    flat = {"name": lambda x: np.random.normal(), "bounds": [(0, 1)] * 2, "target": -1.5}
    baselines = {"random": at_random, "a textbook swarm": "PSO"}
    study = Study([flat], settings={"max_evals": 800, "algorithm": "pso"}, seeds=2, baselines=baselines)
    results = study.run(tmp_path)
    assert study.run(tmp_path).new_runs == 0
    assert min(results.improvements["value"].to_pylist()) < -2
    for run in results.runs.to_pylist():
        assert abs(run["value"]) < 4 * run["value_error"] < 2 and not run["reached"]
    assert "noisy" in results.cautions[-2]


@pytest.mark.parametrize("reference", [None, [2, -1]])
def test_fronts_are_compared_by_hypervolume_up_to_one_point(tmp_path, reference):
    problem = {"name": lambda x: [x[0], x[0] ** 0.5 - x[1]], "bounds": [(0, 1)] * 2, "reference": reference}
    settings = SMALL | {"algorithm": "NSGA2", "objectives": {"cost": "min", "gain": "max"}}
    Study([problem], {"topology": ["ring", "isolated"]}, settings, seeds=2, baselines={"r": at_random}).run(tmp_path)
    results = load(tmp_path)
    corner, points = results.description["problems"][0]["reference"], results.fronts.to_pylist()
    assert corner == reference or all(p["objectives"][0] < corner[0] and p["objectives"][1] > corner[1] for p in points)
    for run in results.runs.to_pylist():
        front = [point["objectives"] for point in points if point["run"] == run["run"]]
        assert run["value"] == pytest.approx(moocore.hypervolume(front, ref=corner, maximise=[False, True]))
    assert results.plot(width=3.5).axes[0].get_ylabel() == "Hypervolume"
    best = max(results.summary.to_pylist(), key=lambda row: -row["mean_rank"])
    assert best["median"] > min(results.summary["median"].to_pylist())


def test_the_manuals_three_lines_make_pycma_a_baseline(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"cma": pytest.importorskip("cma"), "np": np}
    exec(
        (Path(__file__).parents[2] / "docs" / "studies.md").read_text("utf-8").split("```py\n")[1].split("```")[0],
        names,
    )
    study = Study(["sphere(dim=2)"], settings=SMALL | {"max_evals": 600}, seeds=1, baselines={"CMA": names["pycma"]})
    (run,) = only(study.run(), "CMA")
    assert (run["nfev"], run["reached"]) == (600, True) and not list(tmp_path.iterdir())


def test_built_in_problems_know_their_objectives():
    study = Study(["zdt1(dim=4)", "dtlz2(dim=6)", "dtlz2(dim=6, objectives=4)"], settings={"algorithm": "NSGA2"})
    assert [len(case.goals) for case in study.cases] == [2, 3, 4]
