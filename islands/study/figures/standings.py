"""Figures of how the settings stand: where their runs ended, their ranks, and rank beside the graph's shape."""

import math

import numpy as np
from matplotlib import ticker

from islands.report.plot import INK, MOST_VECTORS, Sheet, count_axis, fit_scale
from islands.study.exports import heading
from islands.study.figures.view import MARKERS, View, plotted, quantity
from islands.study.inference import median_with_interval
from islands.study.statistics import HUGE

SHAPES = ("mean_path", "spectral_gap", "takeover", "interval")
MOST_RANKED = 24


def outcomes(view: View) -> Sheet:
    analysis, ranks = view.analysis, view.analysis.friedman.ranks
    order = sorted(view.series, key=lambda series: np.mean([ranks.get(setting, 0) for setting in view.series[series]]))
    labels = [view.wrapped(series, 0.4 * view.width) for series in order]
    margin = max(len(line) for label in labels for line in label.split("\n")) / view.letters(view.width) * view.width
    figure, panels = view.by_problem(list(analysis.cells), "x", view.rows_height(labels) + 0.5, margin)
    crowded = len(analysis.runs["run"]) > MOST_VECTORS
    for label, facets in panels.items():
        problem, drawn = analysis.problems[label], []
        times = analysis.runs["evals_to_target"][analysis.runs["problem"] == label]
        timed = np.isfinite(times).all() and not analysis.is_noisy(label)
        for facet, panel in facets.items():
            for series, runs in view.runs(label, facet):
                if timed:
                    values, (median, *ends) = runs["evals_to_target"], median_with_interval(runs["evals_to_target"])
                else:
                    feasible = runs["violation"] == 0
                    middle = np.array(median_with_interval(np.where(feasible, problem["sign"] * runs["value"], HUGE)))
                    median, *ends = plotted(problem, np.where(middle < HUGE / 1e6, problem["sign"] * middle, np.nan))
                    values = plotted(problem, runs["value"][feasible])
                y, colour = order.index(series), view.look(series)["color"]
                spots = values, y + np.linspace(-0.25, 0.25, len(values))
                dots = panel.plot(*spots, ".", color=colour, alpha=0.4, ms=view.font / 2, mew=0, rasterized=crowded)
                bar = [ends[0], median, ends[1]], [y] * 3
                line = panel.plot(*bar, "-o", color=colour, markevery=[1], mec="white", lw=2, ms=0.7 * view.font)
                view.tagged(series, line if crowded else dots + line)
                drawn.append(values)
            view.name_rows(panel, labels)
            panel.set_xlabel("Time to target" if timed else quantity(problem))
        if timed:
            count_axis(panel.xaxis)
        fit_scale(panel, np.concatenate(drawn), "x")
    return figure


def ranks(view: View) -> Sheet | None:
    friedman = view.analysis.friedman
    if (count := len(friedman.ranks)) < 2:
        return None
    shown = [setting for at, setting in enumerate(friedman.ranks) if at < MOST_RANKED or setting in view.baselines]
    labels = [view.wrapped(setting, 0.68 * view.width) for setting in shown]
    notes = [f"The best {MOST_RANKED} of {count:,}"] * (len(shown) < count)
    notes += [] if friedman.p is None else [f"Friedman p = {friedman.p:.2g}"]
    figure, (panel,) = view.sheet(["\n".join(notes)], 1, view.rows_height(labels) + 0.3, margin=0.55 * view.width)
    reach = friedman.critical_difference / 2 if friedman.significant else 0
    for y, setting in enumerate(shown):
        series, rank, places = view.series_of(setting), friedman.ranks[setting], friedman.places[setting]
        colour, heights = view.look(series)["color"], y + np.linspace(-0.25, 0.25, len(places) + 2)[1:-1]
        dots = panel.plot(places, heights, ".", color=colour, alpha=0.5, mew=0, ms=0.65 * view.font)
        bar = panel.plot(
            [rank - reach, rank, rank + reach], [y] * 3, "-o", color=colour, markevery=[1], ms=0.7 * view.font
        )
        view.tagged(series, dots + bar)
    panel.set(xlabel="Rank", xlim=(0.5, count + 0.5))
    panel.xaxis.set_major_locator(ticker.MaxNLocator(integer=True))
    view.name_rows(panel, labels)
    return figure


def structure(view: View) -> Sheet | None:
    analysis, count = view.analysis, len(view.analysis.friedman.ranks)
    known = {
        name: [row for row in analysis.measures if row["rank"] and row[name] is not None and math.isfinite(row[name])]
        for name in SHAPES
    }
    if not (varied := {name: rows for name, rows in known.items() if len({row[name] for row in rows}) > 1}):
        return None
    markers = {facet: MARKERS[number % len(MARKERS)] for number, facet in enumerate(view.facets)}
    drawn = {view.series_of(row["setting"]) for rows in varied.values() for row in rows}
    legend = {name: view.look(name) for name in view.series if name in drawn}
    legend |= {
        facet: {"marker": mark, "color": INK, "linewidth": 0, "ms": 4} for facet, mark in markers.items() if facet
    }
    across = len(varied) if view.width / len(varied) > 1.6 else 2
    figure, panels = view.sheet([""] * len(varied), across, view.height_for(across) + 0.3, legend)
    for panel, (name, rows) in zip(panels, varied.items(), strict=True):
        for series, settings in view.series.items():
            own, look = [row for row in rows if row["setting"] in settings], view.look(series)
            for row in own:
                mark = next(markers[facet] for facet, within in view.facets.items() if row["setting"] in within)
                style = {
                    "color": look["color"],
                    "mec": "white",
                    "mew": 0.5,
                    "ms": (1.4 if series in view.baselines else 0.75) * view.font,
                }
                view.tagged(
                    series, panel.plot(row[name], row["rank"], "*" if series in view.baselines else mark, **style)
                )
            if name == "interval" and len(steps := sorted({row[name] for row in own})) > 1:
                means = [np.mean([row["rank"] for row in own if row[name] == step]) for step in steps]
                view.tagged(series, panel.plot(steps, means, **look))
        fit_scale(panel, np.array([row[name] for row in rows]), "x")
        if name == "interval" and len(steps := sorted({row[name] for row in rows})) < 6:
            panel.set_xticks(steps, [f"{step:g}" for step in steps])
        panel.set(xlabel=heading(name), ylim=(1.03 * count + 0.5, 0.5 - 0.03 * count))
        panel.yaxis.set_major_locator(ticker.MaxNLocator(integer=True))
    figure.supylabel("Mean rank (1 is best)", fontsize="medium")
    return figure
