"""What a figure shows, and at what size: which runs, the factor that colour follows, and the one that panels do."""

from collections.abc import Container, Iterator, Mapping
from typing import Any

import numpy as np
from matplotlib import ticker
from matplotlib.lines import Line2D

from islands.errors import InputError, check_number
from islands.record.convergence import Columns
from islands.report.plot import INK, WIDTH, Sheet, wrapped
from islands.study.factors import Factors, factor_name, joined_levels
from islands.study.figures.choice import factor_named, narrowed

COLOURS = (
    *("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e6a100"),
    *("#56b4e9", "#5b3a9e", "#222222", "#8c564b", "#93a01c"),
)
DASHES = ("solid", "dashed", "dotted", "dashdot")
MARKERS = "osD^vPX"
FINEST_GAP = 1e-8
SETTING, NO_PANELS = "setting", "problem"
MOST_FACETS = 4  # A factor with more levels gets panels only when it is asked for.
Groups = dict[str, list[str]]
"""Settings, under the label that they share."""


class View:
    """A series is a level of the colour's factor, or a baseline. A facet is a level of the panels' factor."""

    def __init__(
        self,
        results: Any,
        width: float | None = None,
        problems: Any = None,
        settings: Any = None,
        colour: str | None = None,
        panels: str | None = None,
    ) -> None:
        self.width = WIDTH if width is None else check_number("width", width, 2)
        if self.width > 50:
            raise InputError(f"width is in inches, and can be at most 50, not {width!r}")
        self.font = 9 if self.width > 7.5 else 8 if self.width > 4.5 else 7
        whole = results.analysis
        self.results = narrowed(results, problems, settings)
        self.analysis = analysis = self.results.analysis
        columns = whole.factors.levels
        self.colour = factor_named("colour", colour, [*columns, SETTING]) if colour else self._usual_colour()
        self.panels = factor_named("panels", panels, [*columns, NO_PANELS]) if panels else self._usual_panels()
        if self.colour == self.panels:
            raise InputError(f"colour and panels must follow different factors, but both are {self.colour!r}")

        shown = [s for s in analysis.settings if any(s in cells for cells in analysis.cells.values())]
        self.baselines = [setting for setting in whole.factors.baselines if setting in shown]
        grid = [setting for setting in shown if setting not in self.baselines]
        self.series = _grouped(whole.factors, grid, self.colour) | {name: [name] for name in self.baselines}
        facets = {"": grid} if self.panels == NO_PANELS or not grid else _grouped(whole.factors, grid, self.panels)
        self.facets = {name: [*own, *self.baselines] for name, own in facets.items()}
        self._numbered = list(dict.fromkeys([*columns.get(self.colour, whole.settings), *whole.factors.baselines]))

    def _usual_colour(self) -> str:
        if not self.analysis.is_factorial:
            return SETTING
        sizes = {row["factor"]: row["effect"] for row in self.analysis.effects if not row["by"]}
        return max(self.analysis.by_factor.factors, key=lambda name: (name == "topology", sizes.get(name, 0)))

    def _usual_panels(self) -> str:
        """The factor that most surely changes the colour's effect."""
        levels = self.analysis.factors.levels
        others = [name for name in levels if name != self.colour and len(levels[name]) <= MOST_FACETS]
        if self.colour == SETTING or not others:
            return NO_PANELS
        p = {frozenset((row["factor"], row["by"])): row["p"] for row in self.analysis.effects if row["p"] is not None}
        return min(others, key=lambda name: p.get(frozenset((name, self.colour)), 1))

    @property
    def pooled(self) -> list[str]:
        """The factors whose levels a series mixes."""
        levels = self.analysis.factors.levels if self.colour != SETTING else ()
        return [factor_name(name) for name in levels if name not in (self.colour, self.panels)]

    def number(self, series: str) -> int:
        """It stays the same whichever settings are shown."""
        return self._numbered.index(series)

    def series_of(self, setting: str) -> str:
        return next(name for name, settings in self.series.items() if setting in settings)

    def look(self, series: str) -> dict[str, Any]:
        number = self.number(series)
        if series in self.baselines and self.colour != SETTING:
            place = number - len(self._numbered)
            return {"color": (INK, "#8a929c")[place % 2], "linestyle": DASHES[1 + place % 3]}
        return {"color": COLOURS[number % len(COLOURS)], "linestyle": DASHES[number // len(COLOURS) % len(DASHES)]}

    def tagged(self, series: str, artists: list[Any], part: str = "") -> None:
        """Give the artists names by which the report's page picks out a series."""
        for artist in artists:
            artist.set_gid(f"series-{self.number(series)}-{part}-{id(artist):x}")

    def runs(self, problem: str, facet: str) -> Iterator[tuple[str, Columns]]:
        """Each series that a panel has, with its runs. The column "place" has their places on the problem."""
        cells = self.analysis.cells[problem]
        for series, settings in self.series.items():
            own = [
                cells[s].runs | {"place": cells[s].ranks} for s in settings if s in cells and s in self.facets[facet]
            ]
            if own:
                yield series, {name: np.concatenate([runs[name] for runs in own]) for name in own[0]}

    def letters(self, inches: float) -> int:
        """How many fit in a line."""
        return max(int(inches * 72 / (0.6 * self.font)), 6)

    def wrapped(self, label: str, inches: float) -> str:
        letters = self.letters(inches)
        return wrapped(joined_levels(label, lambda level: len(level) <= letters), letters)

    def sheet(
        self,
        titles: list[str],
        across: int,
        height: float,
        legend: Mapping[str, Any] | None = None,
        margin: float = 0.5,
    ) -> tuple[Sheet, list[Any]]:
        """A figure with a panel a title. `height` is a row's, and `margin` the width that no panel gets, in inches."""
        across = min(across, len(titles))
        down, room = -(-len(titles) // across), (self.width - margin) / across
        titles = ["\n".join(self.wrapped(line, room) for line in title.split("\n")) for title in titles]
        line = 1.3 * self.font / 72
        height += line * max(title.count("\n") + bool(title) for title in titles)
        figure = Sheet(figsize=(self.width, down * height + 2 * line), layout="constrained")
        panels = figure.subplots(down, across, squeeze=False).ravel()
        for panel in panels[len(titles) :]:
            panel.remove()
        for panel, title in zip(panels, titles, strict=False):
            panel.set_title(title, y=1, pad=4, fontsize=self.font)  # A given height saves Matplotlib a slow search.
            panel.tick_params(labelsize=self.font - 0.5, length=2.5, pad=2)
        if legend:
            labels = [self.wrapped(label, min(self.width - 0.7, 5)) for label in legend]
            widest = max(len(part) for label in labels for part in label.split("\n"))
            columns = -(-len(labels) // -(-len(labels) // max(self.letters(self.width) // (widest + 6), 1)))
            handles = [Line2D([], [], **({"linewidth": 1.6} | look)) for look in legend.values()]
            figure.legend(
                handles, labels, loc="outside upper center", ncols=columns, columnspacing=1, handletextpad=0.5
            )
            lines = -(-len(labels) // columns) * (1.35 + max(label.count("\n") for label in labels))
            figure.set_figheight(figure.get_figheight() + line * (lines + 0.5))
        return figure, list(panels[: len(titles)])

    def by_problem(
        self,
        problems: list[str],
        shared: str = "y",
        height: float | None = None,
        margin: float = 0.5,
        without: Container[str] = (),
    ) -> tuple[Sheet, dict[str, dict[str, Any]]]:
        """A panel for each problem and facet. A problem's panels share an axis, and curves get a legend."""
        n, room = len(self.facets), self.width - margin
        most = max(min(int(room / (1.4 if self.font < 9 else 2.2)), 4), 1)
        across = n * max(min(most // n, len(problems)), 1) if room / n >= 0.9 else most
        across = -(-len(problems) // -(-len(problems) // min(most, 3))) if n == 1 else across
        titles = ["\n".join(filter(None, (problem, facet))) for problem in problems for facet in self.facets]
        legend = None if height else {series: self.look(series) for series in self.series if series not in without}
        figure, panels = self.sheet(titles, across, height or self.height_for(across, len(titles)), legend, margin)
        grid = {label: dict(zip(self.facets, panels[at * n :], strict=False)) for at, label in enumerate(problems)}
        for first, *others in (row.values() for row in grid.values()):
            for panel in others:
                getattr(panel, f"share{shared}")(first)
                if shared == "y" and not panel.get_subplotspec().is_first_col():
                    panel.tick_params(labelleft=False)
        return figure, grid

    def height_for(self, across: int, count: int = 1) -> float:
        """A row's. Where the figure could be printed, it shrinks to help `count` panels fit on one page."""
        height = min(max(0.68 * self.width / across, 1.05), 3.4)
        return height if self.font == 9 else max(min(height, 6.8 / -(-count // across) - 0.25), 0.8)

    def rows_height(self, labels: list[str]) -> float:
        """The inches that rows with these labels need."""
        return len(labels) * self.font / 72 * (0.55 + 1.2 * max(label.count("\n") + 1 for label in labels))

    def name_rows(self, panel: Any, labels: list[str]) -> None:
        panel.set_yticks(range(len(labels)), labels if panel.get_subplotspec().is_first_col() else [""] * len(labels))
        panel.set_ylim(len(labels) - 0.4, -0.6)

    def thin_ticks(self, figure: Sheet) -> None:
        """Leave each axis no more ticks than it has room to label."""
        for panel in figure.axes:
            if place := panel.get_subplotspec():
                down, across = place.get_gridspec().get_geometry()
                labels = max((len(label.get_text()) for label in figure.axes[0].get_yticklabels()), default=0)
                room = (self.letters(self.width) - labels) / across - 5
                for axis, fit in ((panel.xaxis, room / 6), (panel.yaxis, figure.get_figheight() / down / 0.4)):
                    locator, count = axis.get_major_locator(), min(max(int(fit), 2), 6)
                    if isinstance(locator, ticker.MaxNLocator):
                        locator.set_params(nbins=count)
                    elif isinstance(locator, ticker.LogLocator):
                        low, high = sorted(axis.get_view_interval())
                        sparse: Any = {"subs": (1,)} if fit < 4 and high > 20 * low else {}
                        locator.set_params(numticks=count + 1, **sparse)


def _grouped(factors: Factors, settings: list[str], factor: str) -> Groups:
    groups: Groups = {}
    for setting in settings:
        groups.setdefault(setting if factor == SETTING else factors.level(setting, factor), []).append(setting)
    return groups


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
    return problem.get("measure", "value").capitalize() if problem["optimum"] is None else "Gap"
