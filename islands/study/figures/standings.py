"""Figures of how the settings stand: where their runs ended, their ranks, and rank beside the graph's shape."""

import math
from typing import Any

import numpy as np
from matplotlib import ticker

from islands.report.plot import MOST_VECTORS, Sheet, count_axis, fit_scale, sheet, wrapped
from islands.study.exports import heading
from islands.study.figures.series import look, marker, plotted, quantity, sheet_with_legend, tagged
from islands.study.statistics import median_with_interval

SHAPES = ("mean_path", "spectral_gap", "takeover")


def outcomes(results: Any) -> Sheet:
    analysis = results.analysis
    settings = list(analysis.friedman.ranks) or analysis.settings
    labels, height = _row_labels(settings)
    across = 3 if max(map(len, settings)) < 25 else 2
    figure, panels = sheet(list(analysis.cells), across, height + 1.1, sharey=True)
    crowded = len(analysis.runs["run"]) > MOST_VECTORS
    for panel, (label, cells) in zip(panels, analysis.cells.items(), strict=True):
        problem, rows = analysis.problems[label], [row for row in analysis.summary if row["problem"] == label]
        timed = all(row["success_rate"] == 1 for row in rows)
        drawn = []
        for row in rows:
            runs, y = cells[row["setting"]].runs, settings.index(row["setting"])
            if timed:
                values, (median, *ends) = runs["evals_to_target"], median_with_interval(runs["evals_to_target"])
            else:
                values = plotted(problem, runs["value"][runs["violation"] == 0])
                middle = np.array([row[name] for name in ("median", "low", "high")], dtype=float)
                if row["measure"] == "gap":
                    middle = plotted(problem, problem["sign"] * middle + problem["optimum"])
                median, *ends = middle
            number = analysis.settings.index(row["setting"])
            colour, heights = look(number)["color"], y + np.linspace(-0.25, 0.25, len(values))
            dots = panel.plot(values, heights, ".", color=colour, alpha=0.45, markersize=5, mew=0, rasterized=crowded)
            line = panel.plot([ends[0], median, ends[1]], [y] * 3, "-o", color=colour, markevery=[1], mec="white", lw=2)
            tagged(number, line if crowded else dots + line)
            drawn.append(values)
        panel.locator_params(axis="x", nbins=4)
        if timed:
            count_axis(panel.xaxis)
        fit_scale(panel, np.concatenate(drawn), "x")
        panel.set_xlabel("Evaluations to the target" if timed else quantity(problem))
    _name_rows(panels[0], labels)
    return figure


def ranks(results: Any) -> Sheet | None:
    analysis, friedman = results.analysis, results.analysis.friedman
    if len(friedman.ranks) < 2:
        return None
    labels, height = _row_labels(list(friedman.ranks))
    test = "" if friedman.p is None else f"Friedman p = {friedman.p:.2g}, over {friedman.problems} problems"
    figure, (panel,) = sheet([test], height=1.15 * height + 1)
    reach = friedman.critical_difference / 2 if friedman.significant else 0
    for y, (setting, rank) in enumerate(friedman.ranks.items()):
        number, places = analysis.settings.index(setting), friedman.places[setting]
        colour, heights = look(number)["color"], y + np.linspace(-0.25, 0.25, len(places) + 2)[1:-1]
        dots = panel.plot(places, heights, ".", color=colour, alpha=0.5, markeredgewidth=0)
        bar = panel.plot([rank - reach, rank, rank + reach], [y] * 3, "-o", color=colour, markevery=[1], lw=2, ms=8)
        tagged(number, dots + bar)
    panel.set(xlabel="Rank", xlim=(0.5, len(labels) + 0.5))
    panel.set_xticks(range(1, len(labels) + 1, -(-len(labels) // 25)))
    _name_rows(panel, labels)
    return figure


def structure(results: Any) -> Sheet | None:
    analysis = results.analysis
    known = {
        name: [row for row in analysis.measures if row["rank"] and row[name] is not None and math.isfinite(row[name])]
        for name in SHAPES
    }
    varied = {name: rows for name, rows in known.items() if len({row[name] for row in rows}) > 1}
    if not varied:
        return None
    figure, panels = sheet_with_legend(analysis.settings, [""] * len(varied), 2.6, marked=True)
    for panel, (name, rows) in zip(panels, varied.items(), strict=True):
        for row in rows:
            number = analysis.settings.index(row["setting"])
            style = {"marker": marker(number), "color": look(number)["color"], "markeredgecolor": "white"}
            tagged(number, panel.plot(row[name], row["rank"], markersize=9, **style))
        fit_scale(panel, np.array([row[name] for row in rows]), "x")
        panel.set(xlabel=heading(name), ylim=(len(analysis.friedman.ranks) + 0.5, 0.5))
        panel.yaxis.set_major_locator(ticker.MaxNLocator(integer=True))
    panels[0].set_ylabel("Mean rank (1 is best)")
    return figure


def _row_labels(settings: list[str]) -> tuple[list[str], float]:
    """The labels of rows, one a setting, and the inches that they need."""
    labels = [wrapped(setting, 44) for setting in settings]
    return labels, len(labels) * (0.09 + 0.14 * max(label.count("\n") + 1 for label in labels))


def _name_rows(panel: Any, labels: list[str]) -> None:
    panel.set_yticks(range(len(labels)), labels)
    panel.set_ylim(len(labels) - 0.4, -0.6)
