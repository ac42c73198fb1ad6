"""Figures with a panel a setting: its graph and traffic, and the spread of a good solution."""

from typing import Any

import numpy as np
from matplotlib.collections import LineCollection

from islands.record.convergence import Columns, columns_of, held_by_epoch
from islands.report.plot import INK, MOST_VECTORS, Sheet, draw_graph, draw_spread, epochs_behind, places_for, wrapped
from islands.study.figures.view import SETTING, View, rows_of

NODES = {"G": ("GA island", "s", "#009e73"), "P": ("PSO island", "o", "#0072b2"), "-": ("other island", "D", INK)}
KINDS = {"migrant": ["migrant", "neighbour"], "elite": ["elite"], "enhanced": ["enhanced"]}
LEGS = {"elite": ("elites out", "#009e73", "solid"), "enhanced": ("enhanced, back", "#0072b2", "dashed")}


def traffic(view: View) -> Sheet | None:
    import pyarrow.compute as pc

    runs, links = view.analysis.runs, view.results.links
    if not len(links := links.filter(pc.field("run").isin(runs["run"]))):
        return None
    if not (settings := _typical(view, runs["islands"] >= 1)):
        return None
    own = [links.filter(pc.field("setting") == setting) for setting in settings]
    graphs = [
        {kind: _graph_of(runs, each.filter(pc.field("kind").isin(kinds)), setting) for kind, kinds in KINDS.items()}
        for setting, each in zip(settings, own, strict=True)
    ]
    roles = [runs["roles"][runs["setting"] == setting][0] or "" for setting in settings]
    legend: dict[str, Any] = {
        name: {"marker": mark, "color": colour, "linewidth": 0, "ms": 5}
        for role, (name, mark, colour) in NODES.items()
        if role in "".join(roles)
    }
    for kind, (name, colour, dashes) in LEGS.items():
        if any(len(graph[kind][1]["source"]) for graph in graphs):
            legend[name] = {"color": colour, "linestyle": dashes, "linewidth": 0.9}
    most, across = max(graph["migrant"][1]["improved"].max(initial=0) for graph in graphs), _across(view, settings)
    figure, panels = view.sheet(settings, across, min(0.8 * view.width / across, 3), legend, margin=0.1 * view.width)
    for panel, graph, letters in zip(panels, graphs, roles, strict=True):
        n, migrants = graph["migrant"]
        places = places_for(n, np.column_stack([migrants["source"], migrants["target"]]))
        shapes = draw_graph(panel, n, migrants, most, places)
        _draw_exchange(panel, places, letters, {kind: graph[kind][1] for kind in LEGS}, view.width / across)
    if most:
        _colour_bar(view, figure, shapes, panels, "Improvements a link carries in a run")
    return figure


def spread(view: View) -> Sheet | None:
    analysis = view.analysis
    single = [label for label in analysis.cells if "objectives" not in analysis.problems[label]]
    label = max(single, key=lambda problem: _wait(analysis.runs, problem), default="")
    if not (settings := _typical(view, (analysis.runs["problem"] == label) & (analysis.runs["islands"] > 1))):
        return None
    cells = [analysis.cells[label][setting] for setting in settings]
    history = columns_of(view.results.history.select(["run", "epoch", "island", "best"]))
    history["violation"] = np.zeros(len(history["run"]))
    runs = [rows_of(history, cell.runs["run"][np.argsort(cell.ranks)[len(cell.ranks) // 2]]) for cell in cells]
    helds = [held_by_epoch(run, analysis.problems[label]["sign"]) for run in runs]
    most_behind = max(float(np.percentile([epochs_behind(held).max() for held in helds], 75)), 3)
    across = _across(view, settings)
    figure, panels = view.sheet(
        settings, across, 0.85 * view.height_for(across, len(settings)), margin=0.2 * view.width
    )
    for panel, held in zip(panels, helds, strict=True):
        image = draw_spread(panel, held, most_behind)
    figure.suptitle(wrapped(label, view.letters(0.9 * view.width)), fontsize="medium", fontweight="bold")
    figure.set_figheight(figure.get_figheight() + 0.3)
    for panel in panels[-across:]:
        panel.set_xlabel("Epoch")
    figure.supylabel("Island", fontsize="medium")
    _colour_bar(view, figure, image, panels, "Epochs behind the best island", extend="max")
    return figure


def _typical(view: View, eligible: np.ndarray) -> list[str]:
    """A setting for each series and facet: of those with the fewest islands, one with the exchange on if any has it."""
    runs = {name: view.analysis.runs[name][eligible].tolist() for name in ("setting", "islands", "elites")}
    keys = {setting: (n == 1, n, not elites) for setting, n, elites in zip(*runs.values(), strict=True)}
    groups = (
        [s for s in own if s in facet and s in keys] for facet in view.facets.values() for own in view.series.values()
    )
    chosen = dict.fromkeys(min(group, key=keys.__getitem__) for group in groups if group)
    return [setting for setting in chosen if view.colour == SETTING or setting not in view.baselines]


def _draw_exchange(panel: Any, places: np.ndarray, roles: str, legs: dict[str, Columns], inches: float) -> None:
    """Each leg bends to its right, so that the way out and the way back lie apart."""
    along = np.linspace(0, 1, 13)[:, None, None]
    for kind, links in legs.items():
        start, end = places[links["source"]], places[links["target"]]
        curves = start + along * (end - start) + 0.45 * along * (1 - along) * (end - start)[:, ::-1] * (1, -1)
        _, colour, dashes = LEGS[kind]
        style = {
            "linewidths": min(0.9, inches / max(len(start), 1) ** 0.5),
            "alpha": 0.7,
            "rasterized": len(start) > MOST_VECTORS,
        }
        panel.add_collection(LineCollection(list(curves.swapaxes(0, 1)), colors=colour, linestyles=dashes, **style))
    if len(roles) == len(places):
        panel.collections[1].remove()  # The plain nodes.
        for role, (_, mark, colour) in NODES.items():
            own, size = places[np.array(list(roles)) == role], min(42, 700 / len(places)) * min(inches / 2.4, 1)
            panel.scatter(*own.T, s=size, marker=mark, color=colour, edgecolors="white", linewidths=0.5, zorder=3)


def _wait(runs: Columns, problem: str) -> float:
    """The mean of the finite takeover times on a problem."""
    times = runs["takeover"][(runs["problem"] == problem) & np.isfinite(runs["takeover"])]
    return times.sum() / max(len(times), 1)


def _graph_of(runs: Columns, links: Any, setting: str) -> tuple[int, Columns]:
    """A setting's count of nodes, and its links with their mean traffic a run."""
    import pyarrow.compute as pc

    own = runs["setting"] == setting
    first = links.filter(pc.field("seed") == runs["seed"][own][0])
    if len(_by_link(first)) < len(_by_link(links)):
        links, own = first, own & (runs["seed"] == runs["seed"][own][0])
    graph = columns_of(_by_link(links))
    graph |= {name: graph[f"{name}_sum"] / own.sum() for name in ("accepted", "improved")}
    return int(max(runs["islands"][own].max(), *(graph[end].max(initial=0) + 1 for end in ("source", "target")))), graph


def _by_link(links: Any) -> Any:
    return links.group_by(["source", "target"], use_threads=False).aggregate([("accepted", "sum"), ("improved", "sum")])


def _across(view: View, settings: list[str]) -> int:
    most = min(max(int(view.width / (2 if view.font == 9 else 1.5 if len(settings) < 9 else 1.1)), 1), 5)
    return -(-len(settings) // -(-len(settings) // most))


def _colour_bar(view: View, figure: Sheet, shapes: Any, panels: list[Any], label: str, **options: Any) -> None:
    figure.set_figheight(height := figure.get_figheight() + 0.5)
    sizes: Any = {"shrink": min(0.8, 3.5 / view.width), "aspect": 35, "pad": 0.06 / height}
    bar = figure.colorbar(shapes, ax=panels, label=label, location="bottom", **sizes, **options)
    bar.ax.tick_params(labelsize=view.font - 0.5)
