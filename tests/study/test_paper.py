"""Figures by factor, and figures and tables that fit a paper."""

import itertools
import shutil
import subprocess

import pytest

from islands import InputError
from islands.report.plot import styled
from islands.study import Study
from islands.study.exhibits import tables_of
from islands.study.exports import Marked, Title
from islands.study.figures import FIGURES
from islands.study.latex import as_latex

COMPARE = {"topology": ["isolated", "complete"], "exchange": [True, False], "migration.interval": [1, 8]}
SETTINGS = {"algorithm": ["GA", "PSO"] * 2, "population": 4, "max_evals": 320}
AWKWARD = "Ünïcödé 島 λ=5% [x]_{1}^2 & \\input{x} #$~<>| " + "W" * 90


@pytest.fixture(scope="module")
def results():
    problems = ["sphere(dim=8, shift=1)", {"name": "rosenbrock", "dim": 8, "title": "Rosenbrock"}]
    return Study(
        problems, COMPARE, SETTINGS, seeds=8, baselines={"One swarm": {"algorithm": "PSO", "n_islands": 1}}
    ).run()


def legend_of(figure):
    return [text.get_text() for text in figure.legends[0].get_texts()]


def test_colour_follows_one_factor_and_panels_another(results):
    figure = results.plot(problems="Rosenbrock", colour="migration.interval", panels="exchange")
    assert legend_of(figure) == ["interval 1", "interval 8", "One swarm"]
    assert [panel.get_title() for panel in figure.axes] == ["Rosenbrock\nexchange on", "Rosenbrock\nexchange off"]
    assert legend_of(results.plot())[:2] == COMPARE["topology"]


def test_chosen_settings_are_drawn_from_their_own_runs(results):
    figure = results.plot(problems=["Rosenbrock"], settings={"exchange": False, "migration.interval": [8]})
    medians = {row["setting"]: row["median"] for row in results.summary.to_pylist() if row["problem"] == "Rosenbrock"}
    ends = [line.get_ydata()[-1] for line in figure.axes[0].lines]
    assert (
        ends == pytest.approx([medians[label.replace("\xa0", " ")] for label in legend_of(figure)]) and len(ends) == 3
    )


@pytest.mark.parametrize(
    ("choice", "cause"),
    [
        ({"colour": "topolgy"}, "did you mean 'topology'"),
        ({"problems": ["Rosenbrok"]}, "did you mean 'Rosenbrock'"),
        ({"settings": {"topology": "ring"}}, "level of topology"),
        ({"width": 350}, "inches"),
    ],
)
def test_a_bad_choice_is_named(results, choice, cause):
    with pytest.raises(InputError, match=cause):
        results.plot(**choice)


def test_traffic_marks_the_kinds_of_island_and_both_legs(results):
    assert legend_of(results.plot("traffic")) == ["GA island", "PSO island", "elites out", "enhanced, back"]


@pytest.mark.parametrize("name", [name for name in FIGURES if name not in ("interactions", "separation", "targets")])
def test_no_text_overlaps_or_leaves_one_column(results, name):
    figure = results.plot(name, width=3.5)
    with styled():
        figure.draw_without_rendering()
    texts = [*figure.texts, *figure.legends]
    for panel in figure.axes:
        texts.append(panel.title)
        for axis in (panel.xaxis, panel.yaxis) if panel.axison else ():
            low, high = sorted(axis.get_view_interval())
            texts += [axis.label, *(tick.label1 for tick in axis.get_major_ticks() if low <= tick.get_loc() <= high)]
    boxes = [box for text in texts if text.get_visible() and (box := text.get_window_extent()).width > 1]
    assert figure.get_figwidth() == 3.5 and figure.get_figheight() < 8.5
    assert all(box.x0 >= -1 and box.x1 <= figure.bbox.x1 + 1 for box in boxes)
    assert not [pair for pair in itertools.combinations(boxes, 2) if pair[0].padded(-1).overlaps(pair[1].padded(-1))]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex on the PATH")
@pytest.mark.parametrize("preamble", [r"{article}", r"[twocolumn]{article}\usepackage{booktabs}"])
def test_every_table_compiles_with_no_overfull_box(results, tmp_path, preamble):
    tables = [table.content for table in tables_of(results)]
    many = {Title(f"{AWKWARD[:n]}"): Marked(0, "-1.23456e-100", "best") for n in range(1, 130, 9)}
    tables += [[{"setting": AWKWARD} | many] * 30, [{"problem": AWKWARD, "setting": "a", "failure": AWKWARD * 9}]]
    body = b"".join(map(as_latex, tables)).decode()
    source = rf"\documentclass{preamble}\begin{{document}}{body}\end{{document}}"
    (tmp_path / "paper.tex").write_text(source, encoding="utf-8")
    subprocess.run(
        ["pdflatex", "-interaction=batchmode", "-halt-on-error", "-draftmode", "paper"], cwd=tmp_path, check=True
    )
    assert b"Overfull" not in (tmp_path / "paper.log").read_bytes()


def test_the_compact_table_marks_each_problems_best(results):
    (rows,) = [table.content for table in tables_of(results) if table.name == "standings"]
    assert list(rows[0]) == ["topology", "exchange", "migration interval", *map(Title, results.analysis.problems)]
    best = next(row[Title("Rosenbrock")] for row in rows if row[Title("Rosenbrock")].standing == "best")
    assert rf"\textbf{{{best.text}}}" in as_latex(rows).decode()
