"""A figure of a run's kept evaluations: value against each variable."""

import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from matplotlib import ticker
from matplotlib.lines import Line2D

from islands.report.plot import ORANGE, WIDTH, Sheet, fit_scale, styled, wrapped
from islands.space.choices import Permutation
from islands.space.space import Space

MOST_PANELS, ACROSS, MOST_POINTS, MOST_CATEGORIES = 24, 4, 3000, 12
GREY, RED = "#a4abb5", "#c01818"


class Column(NamedTuple):
    """One scalar of each candidate, as positions along an axis. They are NaN where it was inactive."""

    name: str
    positions: np.ndarray
    log: bool
    categories: list[str] | None


def against_variables(result: Any) -> tuple[Sheet, str] | None:
    """The figure and its caption, if evaluations were kept and there is a variable other than an order."""
    import pyarrow as pa

    if not len(kept := result.evaluations):
        return None
    names = list(result.goals.names) if result.goals else ["value"]
    best = (result.front if result.goals else result.alternatives[:1]).select(["x", *names, "violation"])
    rows = np.unique(np.linspace(0, len(kept) - 1, MOST_POINTS).astype(int))
    table = pa.concat_tables([kept.select(best.column_names).take(rows), best])
    columns = _columns(Space(Space.restore(result.run["problem"]["bounds"])), table["x"].combine_chunks())
    *shown, more = [*itertools.islice(columns, max(1, MOST_PANELS // len(names))), next(columns, None)]
    if not shown:
        return None
    across = min(len(names), ACROSS + 2) if result.goals else -(-len(shown) // -(-len(shown) // ACROSS))
    pairs = list(itertools.product(shown, names))
    down, marks = -(-len(pairs) // across), dict[Any, Line2D]()
    with styled():
        figure = Sheet(figsize=(WIDTH, 0.5 + down * (2.1 if down > 1 else 3)), layout="constrained")
        for number, (column, name) in enumerate(pairs):
            panel = figure.add_subplot(down, across, number + 1)
            values, feasible = table[name].to_numpy(), table["violation"].to_numpy() == 0
            dots = _draw(panel, column, values, feasible, rows + 1, "front" if result.goals else "best")
            panel.set_ylabel(wrapped(name, 24) if result.goals or number % across == 0 else "")
            marks |= {line.get_label(): line for line in panel.lines if np.size(line.get_xdata())}
        figure.legend(handles=list(marks.values()), loc="outside upper center", ncols=len(marks) or 1)
        bar = figure.colorbar(dots, ax=figure.axes, label="Evaluation", aspect=12 + 10 * down, pad=0.015)
        bar.ax.yaxis.set_major_formatter(ticker.EngFormatter(sep=""))
    sample = f"The points are {len(rows):,} of the {len(kept):,} evaluations, evenly spaced."
    caption = sample if len(rows) < len(kept) else "Each point is an evaluation."
    caption += " The other variables change too, so a panel is no slice."
    return figure, caption + (f" Only the first {len(shown)} variables are shown." if more else "")


def _draw(panel: Any, column: Column, values: np.ndarray, feasible: np.ndarray, order: np.ndarray, best: str) -> Any:
    """The rows past those in `order` are the best. Failed calls and outliers lie along the edges."""
    x, answered, is_best = column.positions, np.isfinite(values), np.arange(len(values)) >= len(order)
    if column.categories is not None:
        x = x + 0.5 * (np.arange(len(x)) * 0.618034 % 1 - 0.5) * ~is_best
        labels = [wrapped(text, max(4, 30 // len(column.categories))) for text in column.categories]
        step = -(-len(labels) // MOST_CATEGORIES) or 1
        panel.set_xticks(range(0, len(labels), step), labels[::step], rotation=90 * (len(labels) > 5))
    elif column.log:
        panel.set_xscale("log")
        fit_scale(panel, x, "x")
    else:
        panel.xaxis.set_major_locator(ticker.MaxNLocator(4, integer=bool(np.all(np.nan_to_num(x) % 1 == 0))))
    if best == "best":  # One value is of interest near its lowest, but a front all along.
        fit_scale(panel, values)
    is_off = np.zeros(len(values), bool) if panel.get_yscale() == "log" else _outliers(values) & ~is_best
    drawn, small = answered & ~is_off & ~is_best, {"ms": 4, "mew": 0.8, "rasterized": True}
    good, bad = (drawn & feasible)[: len(order)].nonzero()[0], drawn & ~feasible
    panel.plot(x[bad], values[bad], "x", color=GREY, label="infeasible", zorder=1, **small)
    size = np.clip(3000 / len(order), 4, 18)
    dots = panel.scatter(x[good], values[good], size, order[good], lw=0, vmin=1, vmax=order[-1], rasterized=True)
    star = {"marker": "*", "ms": 13, "mec": "white"} if best == "best" else {"marker": ".", "ms": 3, "rasterized": True}
    panel.plot(x[is_best], values[is_best], ls="", color=ORANGE, label=best, **star)
    edge, middle = (
        {"transform": panel.get_xaxis_transform(), "clip_on": False, "in_layout": False, **small},
        np.median(values[drawn]) if drawn.any() else 0,
    )
    panel.plot(x[~answered], np.full((~answered).sum(), 1.03), "|", color=RED, label="failed", **edge)
    panel.plot(x[is_off], 1.0 * (values[is_off] > middle), "d", color=GREY, label="off the scale", **edge)
    panel.set_xlabel(wrapped(column.name, 30))
    return dots


def _outliers(values: np.ndarray) -> np.ndarray:
    """Values, such as a penalty of 1e10, so far out that they would flatten all the others."""
    if not (finite := np.isfinite(values)).any():
        return finite
    low, high = np.quantile(np.unique(values[finite]), [0.1, 0.9], method="nearest")
    return finite & (high > low) & (abs(values / 2 - (low + high) / 4) > 5 * (high - low))


def _columns(space: Space, x: Any) -> Iterator[Column]:
    """Scalars come before the elements of arrays."""
    import pyarrow.compute as pc

    if not space.names:
        for index, (label, variable) in enumerate(zip(space.labels, space.variables, strict=True)):
            if not isinstance(variable, Permutation) and variable.levels > 1:
                yield _column(label, pc.list_element(x, index), variable)
        return
    variables = {str(field.name): field.variable for field in space.fields}
    for name, variable in sorted(variables.items(), key=lambda pair: pair[1].size is not None):
        if isinstance(variable, Permutation) or variable.levels == 1:
            continue
        if not (values := x.field(name)).type.num_fields:
            yield _column(name, values, variable)
        for index in range(pc.min(pc.list_value_length(values)).as_py() or 0) if values.type.num_fields else ():
            yield _column(f"{name}[{index}]", pc.list_element(values, index), variable)


def _column(name: str, values: Any, variable: Any) -> Column:
    given = values.to_pylist()
    if values.type not in ("string", "bool") and not hasattr(variable, "values"):
        return Column(name, np.array(given, dtype=float), getattr(variable, "log", False), None)
    places = {value: place for place, value in enumerate(sorted(set(given) - {None}))}
    return Column(name, np.array([places.get(value, np.nan) for value in given]), False, list(map(str, places)))
