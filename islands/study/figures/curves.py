"""Figures over evaluations: convergence, targets reached, and diversity."""

from collections import defaultdict
from typing import Any

import numpy as np
from matplotlib import ticker

from islands.record.convergence import Columns, columns_of
from islands.report.plot import INK, Sheet, count_axis, fit_scale
from islands.study.figures.view import FINEST_GAP, View, plotted, quantity, rows_of

POINTS, TARGETS, MOST_BANDS = 120, 41, 4


def convergence(view: View) -> Sheet | None:
    analysis, steps = view.analysis, _numbers(view.results.improvements, "evaluation", "value")
    if not len(steps["run"]):
        return None
    figure, panels = view.by_problem(list(analysis.cells))
    for label, facets in panels.items():
        problem, drawn = analysis.problems[label], []
        grid = np.linspace(0, problem["budget"], POINTS + 1)[1:]
        for facet, panel in facets.items():
            shown = dict(view.runs(label, facet))
            order = sorted((runs["place"].mean(), series) for series, runs in shown.items())
            for series, runs in shown.items():
                costs = np.array([_best_by(rows_of(steps, run), problem["sign"], grid) for run in runs["run"]])
                low, median, high = plotted(problem, _quartiles(costs) * problem["sign"])
                look, banded = view.look(series), len(shown) <= MOST_BANDS or series in (order[0][1], order[-1][1])
                band = panel.fill_between(grid, low, high, color=look["color"], alpha=0.13 * banded, linewidth=0)
                view.tagged(series, [band], "band")
                view.tagged(series, panel.plot(grid, median, **look))
                drawn.append(median)
            if problem["target"] is not None and np.isfinite(_of(analysis, label, "evals_to_target")).any():
                panel.axhline(float(plotted(problem, np.array(problem["target"]))), color=INK, ls=":", linewidth=0.8)
            count_axis(panel.xaxis)
        fit_scale(first := next(iter(facets.values())), np.array(drawn))
        first.set_ylabel(quantity(problem))
    figure.supxlabel("Evaluations", fontsize="medium")
    return figure


def targets(view: View) -> Sheet | None:
    analysis, steps = view.analysis, _numbers(view.results.improvements, "evaluation", "value")
    levels = {label: found for label in analysis.cells if (found := _levels(analysis, label, steps)) is not None}
    if not levels:
        return None
    budget = max(analysis.problems[label]["budget"] for label in levels)
    grid = np.geomspace(max(budget / 100, 1), budget, POINTS)
    figure, panels = view.by_problem([""])
    for facet, panel in panels[""].items():
        shares = defaultdict(list)
        for label in levels:
            for series, runs in view.runs(label, facet):
                sign = analysis.problems[label]["sign"]
                costs = np.array([_best_by(rows_of(steps, run), sign, grid) for run in runs["run"]])
                shares[series].append((costs[..., None] <= levels[label]).mean(axis=(0, 2)))
        for series, reached in shares.items():
            view.tagged(series, panel.plot(grid, np.mean(reached, axis=0), **view.look(series)))
        panel.set(xscale="log", xlim=(grid[0], budget + 1))
        panel.xaxis.set_major_formatter(ticker.EngFormatter(sep=""))
        panel.xaxis.set_minor_formatter(ticker.NullFormatter())
        panel.yaxis.set_major_formatter(ticker.PercentFormatter(1, decimals=0))
    figure.axes[0].set_ylabel("Targets reached")
    figure.supxlabel("Evaluations", fontsize="medium")
    return figure


def diversity(view: View) -> Sheet | None:
    return _distances(view, "diversity", 1)


def separation(view: View) -> Sheet | None:
    return _distances(view, "separation", 2)


def _distances(view: View, column: str, fewest_islands: int) -> Sheet | None:
    analysis, history = view.analysis, _numbers(view.results.history, "epoch", "nfev", column)
    if not (having := {*analysis.runs["setting"][analysis.runs["islands"] >= fewest_islands]}):
        return None
    lacking = [series for series, settings in view.series.items() if having.isdisjoint(settings)]
    figure, panels = view.by_problem(list(analysis.cells), without=lacking)
    for label, facets in panels.items():
        grid, drawn = np.linspace(0, analysis.problems[label]["budget"], POINTS + 1)[1:], [np.empty(0)]
        for facet, panel in facets.items():
            for series, runs in view.runs(label, facet):
                if len(own := runs["run"][runs["islands"] >= fewest_islands]):
                    median = np.median([_mean_by(rows_of(history, run), column, grid) for run in own], axis=0)
                    drawn.append(np.maximum(median, 1e-16))
                    marker = "." * int(np.isnan(median[-2]))
                    view.tagged(series, panel.plot(grid, drawn[-1], marker=marker, **view.look(series)))
            count_axis(panel.xaxis)
        fit_scale(next(iter(facets.values())), np.concatenate(drawn))
    figure.supxlabel("Evaluations", fontsize="medium")
    figure.supylabel("Distance", fontsize="medium")
    return figure


def _of(analysis: Any, problem: str, column: str) -> np.ndarray:
    return analysis.runs[column][analysis.runs["problem"] == problem]


def _numbers(table: Any, *columns: str) -> Columns:
    return columns_of(table.select(["run", *columns]))


def _best_by(steps: Columns, sign: float, grid: np.ndarray) -> np.ndarray:
    """A run's best after each count of evaluations, lower being better. Infinite until it has a feasible one."""
    costs = np.append(np.inf, np.where(np.isnan(steps["value"]), np.inf, sign * steps["value"]))
    return costs[np.searchsorted(steps["evaluation"], grid, side="right")]


def _mean_by(history: Columns, column: str, grid: np.ndarray) -> np.ndarray:
    """The mean over a run's islands after each count of evaluations."""
    epoch = np.unique(history["epoch"], return_inverse=True)[1]
    means = np.bincount(epoch, history[column]) / np.bincount(epoch)
    return np.interp(grid, np.maximum.accumulate(np.bincount(epoch, history["nfev"])), means, left=np.nan)


def _quartiles(costs: np.ndarray) -> np.ndarray:
    with np.errstate(invalid="ignore"):
        quartiles = np.percentile(costs, [25, 50, 75], axis=0)
    return np.where(np.isfinite(quartiles), quartiles, np.nan)


def _levels(analysis: Any, label: str, steps: Columns) -> np.ndarray | None:
    """A problem's targets, as costs."""
    problem, values = analysis.problems[label], (rows_of(steps, run)["value"] for run in _of(analysis, label, "run"))
    courses = [problem["sign"] * own[~np.isnan(own)] for own in values]
    if not (ends := [course[[0, -1]] for course in courses if len(course)]):
        return None
    first, best = np.median(ends, axis=0)[0], np.min(ends)
    if problem["optimum"] is None:
        return best + (first - best) * np.geomspace(1, 1e-4, TARGETS)
    optimum = problem["sign"] * problem["optimum"]
    return optimum + np.geomspace(max(first - optimum, FINEST_GAP), max(best - optimum, FINEST_GAP), TARGETS)
