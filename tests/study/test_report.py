"""The report, in a real browser, and what is saved beside it."""

import csv
import json
import os
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

import islands
from islands.cli import main
from islands.study import Study, load
from islands.study.figures import FIGURES
from islands.study.latex import as_latex

NAME = '=1+1 <img src="x" onerror="alert(1)"> $\\nope$ 5% [/red] 島'
SETTINGS = {"algorithm": "PSO", "n_islands": 4, "population": 6, "max_evals": 600, "migration": {"interval": 2}}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("study")
    topologies = [{"name": "ring", "title": NAME}, "complete", "isolated"]
    problem = {"name": "sphere", "dim": 2, "title": NAME, "target": 0.01}
    results = Study([problem], {"topology": topologies}, SETTINGS, seeds=6, title=NAME).run(path)
    results.report(formats=("csv", "tex", "ioh"))
    return path


@pytest.fixture(scope="module")
def browser():
    if not (shutil.which("chromium") or os.environ.get("CI")):
        pytest.skip("needs chromium on the PATH")
    flags = ["--disable-gpu", "--disable-quic"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)


def opened(browser, folder):
    """The page, which must have logged nothing and asked for nothing but itself."""
    page, events, address = browser.new_page(), [], (folder / "report.html").as_uri()
    for kind in ("console", "pageerror", "dialog"):
        page.on(kind, lambda event: events.append(str(event)))
    page.on("request", lambda request: events.append(request.url))
    page.goto(address)
    assert [event for event in events if not event.startswith("data:")] == [address]
    return page


def test_a_studys_report_works_offline_and_names_stay_text(browser, folder):
    page = opened(browser, folder)
    assert page.locator("h1").text_content() == NAME and page.locator("img, script").count() == 0
    assert page.locator("h2").first.text_content() == "Findings"
    assert page.locator("figure > svg").count() == len(FIGURES) - 1  # One factor on one problem has no interaction.
    assert page.locator("svg text").filter(has_text=NAME).count() > 0

    page.get_by_label("complete", exact=True).check()
    opacity = "number => getComputedStyle(document.querySelector(`[id^=series-${number}-]`)).opacity"
    assert float(page.evaluate(opacity, 0)) < 0.1 < float(page.evaluate(opacity, 1))


def test_a_single_run_has_a_report_and_pictures(browser, tmp_path):
    result = islands.minimize(islands.problems.get("rastrigin", 3), out=tmp_path, seed=1, **SETTINGS)
    assert main(["report", str(tmp_path), "--export", "all"]) == 0
    assert f"{result.fun:.8g}" in opened(browser, tmp_path).locator(".verdict").text_content()
    for form, start in {"png": b"\x89PNG", "pdf": b"%PDF", "svg": b"<?xml"}.items():
        assert (tmp_path / "export" / f"run.{form}").read_bytes().startswith(start)
    assert result.plot().axes[0].lines[-1].get_ydata()[-1] == result.fun


def test_a_ragged_study_has_a_report(browser, tmp_path):
    problems = [
        {"name": lambda x: x[0], "bounds": [(0, 1)], "constraints": [lambda x: 2 - x[0]], "title": "infeasible"},
        {"name": lambda x: 1 / 0, "bounds": [(0, 1)], "title": "broken"},
        {"name": lambda p: -p["n"], "bounds": {"n": islands.Integer(1, 3)}, "maximize": True, "title": "flat"},
    ]
    variants = {"alone": {"n_islands": 1}, "changing": {"topology": "shuffled"}, "one epoch": {"population": 40}}
    results = Study(problems, settings=SETTINGS | {"max_evals": 100}, variants=variants, seeds=1).run(tmp_path)
    results.report(formats=("ioh",))
    assert "3 of 9 runs failed" in opened(browser, tmp_path).locator(".caution").first.text_content()


@pytest.mark.parametrize("released", ["study-1", "study-2"])
def test_a_released_study_opens_and_reports(tmp_path, released):
    folder = shutil.copytree(Path(__file__).parents[1] / "fixtures" / released, tmp_path / "study")
    results = load(folder)
    assert (len(results.runs), results.n_failures) == (24, 12)
    assert results.analysis.pairs[0]["better"] == "complete"
    assert results.findings[1] in results.report().read_text(encoding="utf-8")


def test_names_stay_text_in_spreadsheets_and_latex(folder):
    with open(folder / "export" / "summary.csv", encoding="utf-8") as file:
        row = next(csv.DictReader(file))
    assert row["setting"] == f"'{NAME}" and float(row["median"]) == load(folder).analysis.summary[0]["median"]
    assert rb"{[}a\_b{]} \& \textbackslash{}input\{x\} 5\% \\" in as_latex([{"setting": r"[a_b] & \input{x} 5%"}])


def test_the_iohanalyzer_table_ends_each_run_at_its_budget(folder):
    with open(folder / "export" / "iohanalyzer.csv", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert [float(row["value"]) for row in rows if row["evaluations"] == "600"] == load(folder).runs["gap"].to_pylist()
    assert sum(row["evaluations"] == "1" for row in rows) == 18


def test_the_iohanalyzer_table_has_no_gaps_once_it_is_pivoted(folder):
    table, results = pd.read_csv(folder / "export" / "iohanalyzer.csv"), load(folder)
    steps = results.improvements.to_pandas()
    for name, rows in table.groupby("algorithm"):
        for seed, curve in rows.pivot(index="evaluations", columns="run", values="value").items():
            own = steps[(steps["setting"] == name.removeprefix("'")) & (steps["seed"] == seed)]
            true = [own["value"][own["evaluation"] <= evaluation].min() for evaluation in curve.index]
            assert np.minimum.accumulate(curve.to_numpy()).tolist() == pytest.approx(true, rel=1e-12, abs=0)


def test_the_ioh_folder_holds_every_improvement(folder):
    index = json.loads((folder / "export" / "ioh" / "setting-2" / "IOHprofiler_f1.json").read_text())
    (scenario,), steps = index["scenarios"], load(folder).improvements.to_pandas()
    first = (folder / "export" / "ioh" / "setting-2" / scenario["path"]).read_text().split("evaluations raw_y\n")[1]
    own = steps[(steps["setting"] == "complete") & (steps["seed"] == 1)]
    assert (index["algorithm"]["name"], index["function_name"], len(scenario["runs"])) == ("complete", NAME, 6)
    assert np.loadtxt(first.splitlines())[: len(own)].tolist() == own[["evaluation", "value"]].to_numpy().tolist()


def test_escape_sequences_stay_text_everywhere(tmp_path, capsys):
    name = "a\x1b[2J\x9b\u202eb"
    compare = {"topology": [{"name": "ring", "title": name}, "star", "isolated"]}
    results = Study([{"name": "sphere", "dim": 2, "title": name}], compare, SETTINGS, seeds=2, title=name).run(tmp_path)
    assert main(["report", str(tmp_path), "--export", "csv,tex,ioh"]) == 0
    written = [tmp_path / "report.html", *(tmp_path / "export").rglob("*.*")]
    for text in [capsys.readouterr().out, repr(results), *(path.read_text(encoding="utf-8") for path in written)]:
        assert not {"\x1b", "\x9b", "\u202e"} & set(text)


def test_opening_a_study_runs_nothing_that_it_names(folder, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "study")
    (tmp_path / "hello.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    description, named = json.loads((copy / "study.json").read_text()), f"{tmp_path}/hello.py:v"
    for setting in description["settings"]:
        setting["keywords"] = {"topology": named, "algorithm": {"name": named}, "constraints": [named]}
    (copy / "study.json").write_text(json.dumps(description | {"title": named}))
    assert named in load(copy).report().read_text(encoding="utf-8") and not (tmp_path / "ran").exists()


def test_a_plain_runs_report_has_no_caution():
    from islands.report.contents import findings

    result = islands.minimize(islands.problems.get("sphere", 2), max_evals=20_000, seed=1, exchange=True)
    assert findings(result)[1] == []


def test_the_terminal_prints_names_as_they_are(folder):
    from islands.study.terminal import summary

    assert "[/red]" in summary(load(folder))


def test_a_folder_with_nothing_to_report_is_refused(tmp_path, capsys):
    assert main(["report", str(tmp_path)]) == 2
    assert "neither a study nor a run" in capsys.readouterr().err


@pytest.mark.parametrize("damage", [{"title": 5}, {"problems": [{"label": "a"}]}, {"settings": []}])
def test_a_damaged_description_is_refused_by_name(folder, tmp_path, damage):
    copy = shutil.copytree(folder, tmp_path / "study")
    (copy / "study.json").write_text(json.dumps(json.loads((copy / "study.json").read_text()) | damage))
    with pytest.raises(islands.InputError, match=r"study\.json"):
        load(copy)
