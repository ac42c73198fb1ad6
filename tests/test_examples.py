"""The examples run as they are, and do their jobs."""

import runpy
from pathlib import Path

import pytest

import islands


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda name: runpy.run_path(str(Path(__file__).parents[1] / "examples" / name), run_name="__main__")


def test_the_ode_fit_recovers_the_rates(run):
    example = run("fit_ode.py")
    assert example["result"].x == pytest.approx(example["TRUE_RATES"], rel=0.1)


def test_the_tuned_model_does_well_on_rows_that_it_never_saw(run):
    assert run("tune_model.py")["held_out"] > 0.93


def test_the_comparison_of_topologies_ends_in_a_report(run):
    results = run("compare_topologies.py")["results"]
    assert (len(results.runs), results.n_failures) == (40, 0)
    assert "hypercube" in Path("runs/ripples/report.html").read_text(encoding="utf-8")


def test_the_solver_is_driven_through_crashes_a_stop_and_a_resume(run):
    example = run("drive_solver.py")
    stopped, result = example["stopped"], example["result"]
    assert (stopped.stop, result.stop, len(result.evaluations)) == ("callback", "max_evals", 80)
    assert stopped.nfev < 80
    assert result.fun == pytest.approx(10.83, rel=0.05)  # Where deflection and slenderness are both at their limits.
    crashes = list(example["out"].glob("failed/*/stderr"))
    assert len(crashes) >= result.n_failures > 0
    assert all("buckles" in crash.read_text() for crash in crashes)
    undisturbed = islands.minimize(example["solver"], example["space"], out="again", **example["settings"])
    assert (undisturbed.x, undisturbed.n_failures) == (result.x, result.n_failures)


def test_the_schedule_beats_the_rule_of_thumb(run):
    example = run("schedule_jobs.py")
    assert sorted(example["result"].x["order"]) == sorted(example["JOBS"])
    assert example["result"].fun < 0.7 * example["by_due_date"]


def test_the_chosen_features_do_better_than_all_on_unseen_rows(run):
    example = run("choose_features.py")
    assert example["result"].x[[0, 1, 3]].all()
    assert example["held_out"] > example["with_all"] + 0.2


def test_the_fit_to_two_measures_spans_from_one_to_the_other(run):
    result = run("fit_two_measures.py")["result"]
    assert result.x[0] == pytest.approx({"dose": 8, "rate": 0.4}, rel=0.02)
    assert result.fun[-1, 1] < 0.55 * result.fun[0, 1]
