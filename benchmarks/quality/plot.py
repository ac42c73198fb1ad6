"""The quality benchmark's figure: the share of targets against the budget, a panel a group of functions."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure


def draw(shares: dict[str, np.ndarray], budgets: list[int], groups: dict[str, slice], path: Path) -> None:
    """Each optimiser's shares have a row a budget and a column a function. Our presets' names are in quotes."""
    figure = Figure(figsize=(11, 6.5), layout="constrained")
    panels = figure.subplots(2, 3, sharex=True, sharey=True)
    for panel, (title, group) in zip(panels.flat, groups.items(), strict=True):
        for name, own in shares.items():
            style = (
                {"linestyle": "-", "linewidth": 1.8} if name.startswith('"') else {"linestyle": "--", "linewidth": 1}
            )
            if name == '"hgapso"':
                style |= {"color": "black", "linewidth": 3, "zorder": 3}
            panel.plot(budgets, own[:, group].mean(axis=1), marker="o", markersize=3, label=name, **style)
        panel.set(title=title, xscale="log", ylim=(0, 1.03))
        panel.grid(alpha=0.3)
    figure.supxlabel("Budget, in evaluations a variable (10 variables)")
    figure.supylabel("Share of targets reached")
    figure.legend(*panels[0, 0].get_legend_handles_labels(), loc="outside right upper", frameon=False)
    figure.savefig(path, dpi=100)
