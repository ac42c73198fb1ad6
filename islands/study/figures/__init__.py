"""A study's figures by name, each with its title and the caption that says how to read it."""

from collections.abc import Callable
from typing import NamedTuple

import matplotlib

from islands.report.plot import Sheet, styled
from islands.study.figures import curves, effects, graphs, standings
from islands.study.figures.view import View


class Entry(NamedTuple):
    draw: Callable[[View], Sheet | None]
    title: str
    caption: str
    pools: bool = False
    """Whether a series stands for all its settings together."""


FIGURES = {
    "effects": Entry(
        effects.effects,
        "Effects of the factors",
        "The share of its matches that a run at each level beats, with a 95% interval. A run's matches have its "
        "problem, its seed and its levels of the other factors. Dots are hollow where no effect was found.",
    ),
    "interactions": Entry(
        effects.interactions,
        "Interactions",
        "For the clearest interactions, the percentage of its matches that each column's level beats within each row. "
        "The row's best is bold.",
    ),
    "convergence": Entry(
        curves.convergence,
        "Convergence",
        "The median of the runs' best so far. A band holds the middle half of the runs. With more than four curves, "
        "only the best and the worst have one. The gap is the distance from the optimum's value, and a dotted line "
        "marks the target.",
        pools=True,
    ),
    "outcomes": Entry(
        standings.outcomes,
        "Where runs ended",
        "A dot a run, with the median and its 95% bootstrap interval. Where every run reached the target, the panel "
        "shows the evaluations that this took.",
        pools=True,
    ),
    "targets": Entry(
        curves.targets,
        "Targets reached",
        "The share of targets reached, over all runs and problems. Each problem has 41, evenly spaced on a log scale "
        "from a typical first evaluation down to the best that any run found.",
        pools=True,
    ),
    "ranks": Entry(
        standings.ranks,
        "Ranks across problems",
        "Each setting's mean rank, where 1 is best. Small dots are its ranks on single problems. Where Friedman's "
        "test finds a difference, each bar spans Nemenyi's critical difference: settings whose bars do not overlap "
        "differ.",
    ),
    "diversity": Entry(
        curves.diversity,
        "Diversity within islands",
        "How far members lie from their island's centre, as a share of the bounds: the median over runs.",
        pools=True,
    ),
    "separation": Entry(
        curves.separation,
        "Diversity between islands",
        "How far the islands' centres lie from the centre of them all, as a share of the bounds: the median over runs.",
        pools=True,
    ),
    "traffic": Entry(
        graphs.traffic,
        "Graphs and their traffic",
        "Squares are GA islands, and circles are swarms. Curves are the exchange's two legs: elites going out to the "
        "swarms, and coming back enhanced. "
        "Each link is a wedge that points at its receiver. It is wider where more of its migrants were accepted, and "
        "darker where more of them beat the receiver's best. A graph that is drawn at random is shown for the first "
        "seed, and one that changes with every link that it used. A lone swarm shows its neighbourhood.",
    ),
    "spread": Entry(
        graphs.spread,
        "How a good solution spreads",
        "A setting's median run, on the problem where takeover is slowest. A dot marks the island that found "
        "a new best, and pale cells the islands that keep up with it.",
    ),
    "structure": Entry(
        standings.structure,
        "Rank, the graph's shape and the migration interval",
        "A mark a setting. The interval is in generations. "
        "Takeover is the number of epochs until every island is as good as the best one was. Graphs that are "
        "disconnected, or that change, have no path length.",
    ),
}


def draw(name: str, view: View) -> Sheet | None:
    """None where the study has nothing to show in that figure."""
    with styled(), matplotlib.rc_context({"font.size": view.font, "lines.linewidth": 0.2 * view.font - 0.4}):
        if figure := FIGURES[name].draw(view) if view.analysis.cells else None:
            view.thin_ticks(figure)
        return figure
