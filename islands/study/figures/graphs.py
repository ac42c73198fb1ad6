"""Figures with a panel a setting: its graph and traffic, and the spread of a good solution."""

from typing import Any

import numpy as np

from islands.record.convergence import Columns, columns_of, held_by_epoch
from islands.report.plot import Sheet, draw_graph, draw_spread, epochs_behind, sheet, wrapped
from islands.study.figures.series import rows_of


def traffic(results: Any) -> Sheet | None:
    import pyarrow.compute as pc

    analysis = results.analysis
    links = results.links.filter(pc.field("kind").isin(["migrant", "neighbour"]))
    if not len(links):
        return None
    settings = [row["setting"] for row in analysis.measures]
    graphs = [_graph_of(analysis.runs, links.filter(pc.field("setting") == s), s) for s in settings]
    most = max(graph["improved"].max(initial=0) for _, graph in graphs)
    figure, panels = sheet(settings, _across(settings), 2.45 if len(settings) > 3 else 3.2)
    for panel, (n, graph) in zip(panels, graphs, strict=True):
        shapes = draw_graph(panel, n, graph, most)
    if most:
        _colour_bar(figure, shapes, panels, "Improvements carried by a link in a run")
    return figure


def spread(results: Any) -> Sheet | None:
    analysis = results.analysis
    label = max(analysis.cells, key=lambda problem: _wait(analysis.runs, problem))
    cells = {setting: cell for setting, cell in analysis.cells[label].items() if cell.runs["islands"].max() > 1}
    if not cells:
        return None
    history = columns_of(results.history.select(["run", "epoch", "island", "best"]))
    history["violation"] = np.zeros(len(history["run"]))
    runs = [rows_of(history, c.runs["run"][np.argsort(c.ranks)[len(c.ranks) // 2]]) for c in cells.values()]
    helds = [held_by_epoch(run, analysis.problems[label]["sign"]) for run in runs]
    most_behind = max(float(np.percentile([epochs_behind(held).max() for held in helds], 75)), 3)
    figure, panels = sheet(list(cells), _across(list(cells)), 1.9 if len(cells) > 3 else 2.6, extra=0.6)
    for panel, held in zip(panels, helds, strict=True):
        image = draw_spread(panel, held, most_behind)
    _colour_bar(figure, image, panels, "Epochs behind the best island", extend="max")
    figure.suptitle(wrapped(label, 100), fontsize="large")
    figure.supxlabel("Epoch", fontsize="medium")
    figure.supylabel("Island", fontsize="medium")
    return figure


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


def _across(settings: list[str]) -> int:
    return 5 if len(settings) in (5, 9, 10) or len(settings) > 16 else 4


def _colour_bar(figure: Sheet, shapes: Any, panels: list[Any], label: str, **options: Any) -> None:
    figure.colorbar(shapes, ax=panels, label=label, shrink=min(1, 2.6 / figure.get_figheight()), pad=0.02, **options)
