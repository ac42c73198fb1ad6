"""What the report and the figure of one run say."""

import shutil
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

import islands
from islands.report import contents
from islands.report.variables import against_variables
from islands.study.report import of_run


def titles(figure):
    return {panel.get_title(): panel for panel in figure.axes}


def test_the_budget_is_shown_by_method_and_adds_up():
    recipes = [islands.AdaptiveGA(population=30), islands.DifferentialEvolution(population=30), "PSO(population=20)"]
    result = islands.minimize(lambda x: x @ x, [(-1, 1)] * 2, algorithm=recipes, max_evals=4000, seed=1)
    assert "The budget went to DE (75%), PSO (25%)." in contents.findings(result)[0]
    steps = [patch.get_data() for patch in titles(result.plot())["Where the budget went"].patches]
    assert [np.diff(edges) @ (top - bottom) / 100 for top, edges, bottom in steps] == pytest.approx([3000, 1000])


def test_bred_optima_are_marked():
    result = islands.minimize(lambda x: x @ x, [(-1, 1)], algorithm="PSO", max_evals=200, seed=1)
    optima = {"x": [[0.0]] * 3, "value": [1.0, 2, 3], "violation": [0.0] * 3, "island": [0] * 3}
    vars(result)["alternatives"] = pa.table(optima | {"bred": [True, False, True]})
    lines = titles(result.plot())["The best distinct optima"].lines
    assert {line.get_label(): line.get_ydata().tolist() for line in lines} == {"from breeding": [1, 3], "not bred": [2]}
    assert (
        "Of the 3 best distinct optima, 2 came from breeding. The best was among them." in contents.findings(result)[0]
    )


def test_value_is_drawn_against_each_kind_of_variable():
    def simulate(x):
        if x["rate"] > 0.5:
            raise ValueError("diverged")
        return islands.Outcome(1e10 if x["bits"].all() else -x["rate"] - len(x["<kind>"]), [x.get("k", 0) - 5])

    space = {
        "bits": islands.Boolean(size=2),
        "order": islands.Permutation(3),
        "rate": islands.Real(1e-3, 1, log=True),
        "<kind>": islands.Choice({"$a$": {}, "knn2": {"k": islands.Integer(1, 9)}}),
    }
    result = islands.minimize(
        simulate, space, algorithm="GA", max_evals=200, on_error="skip", keep_evaluations=True, seed=1
    )
    panels = {panel.get_xlabel(): panel for panel in against_variables(result)[0].axes[:-1]}
    assert list(panels) == ["rate", "<kind>", "k", "bits[0]", "bits[1]"]
    assert (panels["rate"].get_xscale(), panels["rate"].get_ylim()[1] < 0) == ("log", True)
    marks = {line.get_label(): line.get_xydata() for line in panels["rate"].lines}
    assert marks["best"].tolist() == [[result.x["rate"], result.fun]]
    assert len(marks["failed"]) == result.n_failures > 0
    assert sum(map(len, marks.values())) + len(panels["rate"].collections[0].get_offsets()) == 201


@pytest.mark.parametrize("count", [2, 3, 5])
def test_a_front_is_drawn_in_the_objectives_own_terms(count, tmp_path):
    directions = {f"f{number}": "max" if number else "min" for number in range(count)}
    given = {"objectives": directions, "algorithm": "NSGA2", "max_evals": 400, "keep_evaluations": count == 2}
    result = islands.minimize(lambda x: x[0] + x[1] * np.arange(count) % 2, [(0, 1)] * 2, seed=1, **given)
    front = titles(result.plot())["The front"]
    if count == 2:
        assert front.collections[0].get_offsets().tolist() == result.fun.tolist()
        assert result.evaluations.column_names[2:4] == ["f0", "f1"]
        assert "Objectives against each variable" in of_run(result).write(tmp_path).read_text(encoding="utf-8")
    assert (front.name == "3d", len(front.get_yticks()) == 0) == (count == 3, count > 3)
    assert result.history["hypervolume"][-1].as_py() == result.hypervolume


@pytest.mark.parametrize("objectives", [None, 2])
@pytest.mark.parametrize("answer", [np.nan, islands.Outcome(1, [1])], ids=["failed", "infeasible"])
def test_a_run_that_found_nothing_has_a_report(objectives, answer):
    answer = islands.Outcome([1, 1], [1]) if objectives and answer is not np.nan else answer
    given = {"objectives": objectives, "algorithm": "NSGA2" if objectives else "PSO", "keep_evaluations": True}
    made = of_run(islands.minimize(lambda x: answer, [(0, 1)], max_evals=20, **given))
    assert made.findings[0].startswith("Nothing" if answer is np.nan else "No feasible point")


def test_a_run_of_format_1_has_a_report(tmp_path):
    shutil.copytree(Path(__file__).parents[1] / "fixtures/runs-1/finished", tmp_path / "run")
    assert [figure.name for figure in of_run(islands.load(tmp_path / "run")).figures] == ["run", "variables"]


def test_settings_of_zero_or_off_are_listed_where_they_were_chosen():
    result = islands.minimize(lambda x: x @ x, [(-1, 1)], algorithm="PSO", max_evals=200, target=0, noisy=False)
    listed = {row["setting"]: row["value"] for row in of_run(result).tables[-1].content}
    assert (float(listed["target"]), listed["noisy"]) == (0, "false")
    assert not listed.keys() & {"workers", "batch", "max_time"}
