"""A run's figure: its course, where its budget went, and its optima or its front."""

import itertools
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from islands.evaluation.goals import sign_of
from islands.record.convergence import (
    by_epoch,
    columns_of,
    course_of,
    held_by_epoch,
    links_of,
    places_of,
    spent_by_epoch,
)
from islands.report.fronts import draw_front
from islands.report.kinds import by_kind, is_noisy, kinds_in, shares
from islands.report.plot import (
    BLUE,
    ORANGE,
    WIDTH,
    Sheet,
    count_axis,
    draw_graph,
    draw_spread,
    fit_scale,
    styled,
    wrapped,
)

ROW = 3.2  # Inches.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#8a8f98", "#d8c93a")


def overview(result: Any) -> Sheet:
    run = _Panels(result)
    several, count = run.spent.shape[1] > 1, len(result.goals or ())
    panels: dict[str, Callable[[Any], None]]
    if count:
        panels = {"The front": lambda panel: draw_front(panel, result), "Hypervolume": run.hypervolume}
    else:
        panels = {"Convergence": run.convergence}
    panels["Diversity"] = run.diversity
    if len(set(run.kinds)) > 1 and run.spent.any():
        panels["Where the budget went"] = run.budget
    if not count and np.count_nonzero(run.optima["violation"] == 0) > 1:
        panels["The best distinct optima"] = run.alternatives
    if several and not count and not is_noisy(result):  # Both follow the best so far, which noise biases.
        panels |= {"How a good solution spreads": run.spread, "Traffic": run.traffic}
    wide = (len(panels) % 2 == 1) or count > 3  # The first panel then has a row to itself.
    cells = [0] * wide + list(range(len(panels)))
    cells += cells[-1:] * (len(cells) % 2)
    heights = [1.3 if count else 1] + [1] * (len(cells) // 2 - 1)
    with styled():
        figure = Sheet(figsize=(WIDTH, ROW * sum(heights)), layout="constrained")
        axes = figure.subplot_mosaic(
            np.reshape(cells, (-1, 2)).tolist(),
            height_ratios=heights,
            gridspec_kw={"hspace": 0.06},
            per_subplot_kw={0: {"projection": "3d", "computed_zorder": False}} if count == 3 else None,
        )
        for number, (title, draw) in enumerate(panels.items()):
            axes[number].set_title(title, y=1)
            draw(axes[number])
    return figure


class _Panels:
    def __init__(self, result: Any) -> None:
        self.result, self.sign, self.history = result, sign_of(result.run), columns_of(result.history)
        self.spent, self.kinds = spent_by_epoch(self.history), kinds_in(result)
        self.evaluations = self.spent.sum(axis=1)
        self.optima = columns_of(result.alternatives.drop_columns("x"))

    @cached_property
    def held(self) -> np.ndarray:
        return held_by_epoch(self.history, self.sign)

    def convergence(self, panel: Any) -> None:
        """Under noise the best so far is biased, so the islands' means are shown, and the answer as it was measured."""
        result, history, noisy = self.result, self.history, is_noisy(self.result)
        each = by_epoch(history, history["mean" if noisy else "best"])[:, :64]
        if noisy:  # An idle island's members are the lucky ones that it was sent.
            each[np.diff(self.spent, axis=0, prepend=0)[:, :64] == 0] = np.nan
        own = panel.plot(self.evaluations, each, color=BLUE, alpha=0.8 if noisy else 0.3, lw=0.8)
        if noisy:
            values = np.append(each, result.fun)
            best = [panel.errorbar(result.nfev, result.fun, 2 * np.nan_to_num(result.fun_error), fmt="o", color=ORANGE)]
            labels = ["the answer, with two standard errors", "each island's mean"]
        else:
            course = course_of(history, columns_of(result.improvements), self.sign)
            steps, values = (
                (np.append(course.evaluation, result.nfev), np.append(course.value, result.fun)),
                course.value,
            )
            best, labels = panel.plot(*steps, color=ORANGE, drawstyle="steps-post"), ["best so far", "each island"]
        panel.legend([*best, own[0]], labels, frameon=noisy)
        _by_evaluations(panel, "Value")
        fit_scale(panel, values[values != 0])

    def hypervolume(self, panel: Any) -> None:
        volumes = np.fmax.reduce(by_epoch(self.history, self.history["hypervolume"]), axis=1)
        panel.plot(self.evaluations, volumes, color=ORANGE, marker="." if len(volumes) < 3 else "")
        _by_evaluations(panel, "Volume that the front dominates")

    def diversity(self, panel: Any) -> None:
        spreads = {"within islands": "diversity"} | (
            {"between islands": "separation"} if self.spent.shape[1] > 1 else {}
        )
        places = places_of(self.history, self.history["epoch"])
        counts = np.maximum(np.bincount(places, minlength=1), 1)
        means = np.array([np.bincount(places, self.history[name], 1) / counts for name in spreads.values()])
        for label, mean, colour in zip(spreads, means, (BLUE, ORANGE), strict=False):
            panel.plot(self.evaluations, mean, color=colour, label=label, marker="." if len(mean) < 3 else "")
        panel.legend()
        _by_evaluations(panel, "Distance, as a share of the bounds")
        if not self.result.goals:  # Islands on a front stay spread out, and their centres often coincide.
            fit_scale(panel, means[means > 0])

    def budget(self, panel: Any) -> None:
        """Each kind's share of each stretch of the run, so that its area is its share of the whole."""
        ends = np.unique(self.evaluations.searchsorted(np.linspace(0, self.evaluations[-1], 51)[1:]))
        edges, totals = np.append(0, self.evaluations[ends]), shares(self.kinds, self.spent[-1])
        spent = by_kind(self.kinds, np.diff(self.spent[ends], axis=0, prepend=0))
        below = np.zeros(len(ends))
        for (kind, share), colour in zip(totals.items(), itertools.cycle(COLOURS)):
            above = below + 100 * spent[kind] / np.diff(edges)
            panel.stairs(
                above, edges, baseline=below, fill=True, color=colour, lw=0, label=f"{wrapped(kind, 24)} {share}"
            )
            below = above
        panel.set(xlim=(0, edges[-1]), ylim=(0, 100))
        _by_evaluations(panel, "Share of evaluations, %")
        panel.set_title(panel.get_title(), y=1, pad=8 + 13 * -(-len(totals) // 3))
        panel.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3, borderaxespad=0, handlelength=1, fontsize=8)

    def alternatives(self, panel: Any) -> None:
        feasible = self.optima["violation"] == 0
        values, bred = self.optima["value"][feasible], self.optima["bred"][feasible]
        ranks = np.arange(1, len(values) + 1)
        for label, rows, colour, marker in (("from breeding", bred, ORANGE, "D"), ("not bred", ~bred, BLUE, "o")):
            if rows.any():
                panel.plot(ranks[rows], values[rows], marker, color=colour, ms=5, label=label)
        panel.legend(frameon=True)
        panel.set(xlabel="Rank", ylabel="Value", xticks=ranks[:: 1 + len(ranks) // 12])

    def spread(self, panel: Any) -> None:
        panel.figure.colorbar(draw_spread(panel, self.held), label="Epochs behind the best island", extend="max")
        panel.set(xlabel="Epoch", ylabel="Island")

    def traffic(self, panel: Any) -> None:
        links = links_of(self.result.migrations, self.history, self.held, self.sign)
        panel.figure.colorbar(draw_graph(panel, self.spent.shape[1], links), label="Improvements carried")


def _by_evaluations(panel: Any, label: str) -> None:
    panel.set(xlabel="Evaluations", ylabel=label)
    count_axis(panel.xaxis)
