"""What a study's figures share: each setting's colour and dashes, the legend, and a run's rows."""

from typing import Any

import numpy as np
from matplotlib.lines import Line2D

from islands.record.convergence import Columns
from islands.report.plot import sheet, wrapped

COLOURS = (
    *("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e6a100"),
    *("#56b4e9", "#5b3a9e", "#222222", "#8c564b", "#93a01c"),
)
DASHES = ("solid", "dashed", "dotted", "dashdot")
MARKERS = "osD^"
FINEST_GAP = 1e-8


def look(number: int) -> dict[str, Any]:
    return {"color": COLOURS[number % len(COLOURS)], "linestyle": DASHES[number // len(COLOURS) % len(DASHES)]}


def marker(number: int) -> str:
    return MARKERS[number // len(COLOURS) % len(MARKERS)]


def tagged(number: int, artists: list[Any], part: str = "") -> None:
    """Give the artists names by which the report's page picks out a setting."""
    for artist in artists:
        artist.set_gid(f"series-{number}-{part}-{id(artist):x}")


def sheet_with_legend(settings: list[str], titles: list[str], height: float = 2.7, marked: bool = False) -> Any:
    labels = [wrapped(setting, 70) for setting in settings]
    across = int(np.clip(150 // (min(max(map(len, labels)), 70) + 12), 1, min(len(labels), 6)))
    lines = sum(label.count("\n") + 1 for label in labels)
    figure, panels = sheet(titles, height=height * (1.4 if len(titles) < 3 else 1), extra=0.2 * lines / across + 0.3)
    looks: Any = [look(n) | ({"marker": marker(n), "linestyle": ""} if marked else {}) for n in range(len(labels))]
    handles = [Line2D([], [], linewidth=2, **style) for style in looks]
    figure.legend(handles, labels, loc="outside upper center", ncols=across, handlelength=2.6)
    return figure, panels


def rows_of(table: Columns, run: int) -> Columns:
    start, stop = np.searchsorted(table["run"], [run, run + 1])
    return {name: column[start:stop] for name, column in table.items()}


def plotted(problem: dict[str, Any], values: np.ndarray) -> np.ndarray:
    """Gaps where the optimum is known, down to the target's or to FINEST_GAP. Otherwise the values themselves."""
    if problem["optimum"] is None:
        return values
    gaps = problem["sign"] * (np.append(values, problem["target"]) - problem["optimum"])
    floor = gaps[-1] if 0 < gaps[-1] < FINEST_GAP else FINEST_GAP
    return np.maximum(gaps[:-1], floor).reshape(np.shape(values))


def quantity(problem: dict[str, Any]) -> str:
    return "Value" if problem["optimum"] is None else "Gap"
