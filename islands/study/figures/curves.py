"""Figures over evaluations: convergence, targets reached, and diversity."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib import ticker

from islands.record.convergence import Columns, columns_of
from islands.report.plot import INK, Sheet, count_axis, fit_scale
from islands.study.figures.series import FINEST_GAP, look, plotted, quantity, rows_of, sheet_with_legend, tagged

POINTS, TARGETS, MOST_BANDS = 120, 41, 4


def convergence(results: Any) -> Sheet:
    analysis, steps = results.analysis, _numbers(results.improvements, "evaluation", "value")
    figure, panels = sheet_with_legend(analysis.settings, list(analysis.cells))
    for panel, (label, cells) in zip(panels, analysis.cells.items(), strict=True):
        problem, standings = analysis.problems[label], analysis.standings(label)
        grid = np.linspace(0, problem["budget"], POINTS + 1)[1:]
        drawn = []
        for setting, cell in cells.items():
            costs = np.array([_best_by(rows_of(steps, run), problem["sign"], grid) for run in cell.runs["run"]])
            quartiles = _quartiles(costs) * problem["sign"]
            low, median, high = plotted(problem, quartiles)
            number = analysis.settings.index(setting)
            banded = len(cells) <= MOST_BANDS or setting in (standings[0], standings[-1])
            band = panel.fill_between(grid, low, high, color=look(number)["color"], alpha=0.16 * banded, linewidth=0)
            tagged(number, [band], "band")
            tagged(number, panel.plot(grid, median, **look(number)))
            drawn.append(median)
        fit_scale(panel, np.array(drawn))
        if any(row["success_rate"] for row in analysis.summary if row["problem"] == label):
            panel.axhline(float(plotted(problem, np.array(problem["target"]))), color=INK, linestyle=":", linewidth=0.8)
        panel.set_ylabel(quantity(problem))
        count_axis(panel.xaxis)
    figure.supxlabel("Evaluations", fontsize="medium")
    return figure


def targets(results: Any) -> Sheet | None:
    analysis, steps = results.analysis, _numbers(results.improvements, "evaluation", "value")
    budget = max(analysis.problems[label]["budget"] for label in analysis.cells)
    grid = np.geomspace(max(budget / 100, 1), budget, POINTS)
    shares: dict[str, list[np.ndarray]] = {setting: [] for setting in analysis.settings}
    for label in analysis.cells:
        for setting, share in _shares_reached(analysis, label, steps, grid):
            shares[setting].append(share)
    if not any(shares.values()):
        return None
    figure, (panel,) = sheet_with_legend(analysis.settings, [""], 3)
    for number, found in enumerate(shares.values()):
        if found:
            tagged(number, panel.plot(grid, np.mean(found, axis=0), **look(number)))
    panel.set(xscale="log", xlabel="Evaluations", ylabel="Targets reached", xlim=(grid[0], budget + 1))
    panel.xaxis.set_major_formatter(ticker.EngFormatter(sep=""))
    panel.xaxis.set_minor_formatter(ticker.NullFormatter())
    panel.yaxis.set_major_formatter(ticker.PercentFormatter(1, decimals=0))
    return figure


def diversity(results: Any) -> Sheet:
    return _distances(results, "diversity")


def separation(results: Any) -> Sheet | None:
    return _distances(results, "separation") if results.analysis.runs["islands"].max() > 1 else None


def _distances(results: Any, column: str) -> Sheet:
    analysis, history = results.analysis, _numbers(results.history, "epoch", "nfev", column)
    figure, panels = sheet_with_legend(analysis.settings, list(analysis.cells), 2.4)
    for panel, (label, cells) in zip(panels, analysis.cells.items(), strict=True):
        grid, drawn = np.linspace(0, analysis.problems[label]["budget"], POINTS + 1)[1:], [np.empty(0)]
        for setting, cell in cells.items():
            median = np.median([_mean_by(rows_of(history, run), column, grid) for run in cell.runs["run"]], axis=0)
            if column == "diversity" or cell.runs["islands"].max() > 1:
                drawn.append(np.maximum(median, 1e-16))
                number = analysis.settings.index(setting)
                tagged(number, panel.plot(grid, drawn[-1], marker="." * int(np.isnan(median[-2])), **look(number)))
        fit_scale(panel, np.concatenate(drawn))
        count_axis(panel.xaxis)
    figure.supxlabel("Evaluations", fontsize="medium")
    figure.supylabel("Distance", fontsize="medium")
    return figure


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


def _shares_reached(analysis: Any, label: str, steps: Columns, grid: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
    problem, cells = analysis.problems[label], analysis.cells[label]
    runs = {setting: [rows_of(steps, run) for run in cell.runs["run"]] for setting, cell in cells.items()}
    courses = [problem["sign"] * run["value"][~np.isnan(run["value"])] for listed in runs.values() for run in listed]
    if not (ends := [course[[0, -1]] for course in courses if len(course)]):
        return
    first, best = np.median(ends, axis=0)[0], np.min(ends)
    if problem["optimum"] is None:
        levels = best + (first - best) * np.geomspace(1, 1e-4, TARGETS)
    else:
        optimum = problem["sign"] * problem["optimum"]
        levels = optimum + np.geomspace(max(first - optimum, FINEST_GAP), max(best - optimum, FINEST_GAP), TARGETS)
    for setting, listed in runs.items():
        costs = np.array([_best_by(run, problem["sign"], grid) for run in listed])
        yield setting, (costs[..., None] <= levels).mean(axis=(0, 2))
