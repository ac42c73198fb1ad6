"""Drawing a front: a scatter of two or three objectives, and parallel coordinates for more."""

from typing import Any

import numpy as np
from matplotlib import ticker
from matplotlib.collections import LineCollection

from islands.evaluation import pareto
from islands.report.plot import BLUE, INK, MOST_VECTORS, ORANGE, wrapped

MOST_LINES = 300


def draw_front(panel: Any, result: Any) -> None:
    """The panel is three-dimensional for three objectives. The compromise is picked out."""
    values, goals = result.fun, result.goals
    if result.violation or not len(values):
        panel.figure.text(0.5, 0.5, "No feasible point was found", ha="center", transform=panel.transAxes)
        panel.axis("off")
        return
    chosen, directions = result.compromise().fun, goals.describe()
    if len(goals) > 3:
        _parallel(panel, values, chosen, directions)
        return
    colours = {"c": values[:, 2], "cmap": "viridis", "depthshade": False} if len(goals) == 3 else {"color": BLUE}
    panel.scatter(
        *values.T, s=np.clip(1500 / len(values), 4, 24), lw=0, rasterized=len(values) > MOST_VECTORS, **colours
    )
    panel.plot(*chosen[:, None], "*", color=ORANGE, mec="white", ms=14, label="compromise", zorder=10)
    for axis, (name, direction) in zip("xyz", directions.items(), strict=False):
        panel.set(**{f"{axis}label": f"{wrapped(name, 30)} ({direction})"})
        getattr(panel, f"{axis}axis").set_major_locator(ticker.MaxNLocator(4 if len(goals) == 3 else 6))
    if len(goals) == 3:  # Seen along a diagonal on which the first two trade off from left to right.
        panel.view_init(25, 45 if goals.signs[0] == goals.signs[1] else -45)
        panel.set_box_aspect(None, zoom=0.9)
    panel.legend(frameon=True, **({"loc": "upper right", "bbox_to_anchor": (1.15, 1)} if len(goals) == 3 else {}))


def _parallel(panel: Any, values: np.ndarray, chosen: np.ndarray, directions: dict[str, str]) -> None:
    """An axis an objective, from its lowest value on the front to its highest. A line is a point."""
    low, high, places = values.min(axis=0), values.max(axis=0), np.arange(len(directions))
    widths = np.where(high > low, high - low, 1)
    shares = (values - low) / widths
    if len(shares) > MOST_LINES:
        shares = shares[pareto.representatives(shares, MOST_LINES)]
    lines = [np.column_stack([places, point]) for point in shares]
    panel.add_collection(
        LineCollection(lines, array=shares[:, 0], cmap="viridis", lw=0.7, alpha=max(0.3, 1 - len(lines) / 150))
    )
    panel.plot(places, (chosen - low) / widths, "o-", color=ORANGE, lw=2.2, ms=4, label="compromise")
    panel.vlines(places, 0, 1, color=INK, lw=0.8)
    for place in places:
        panel.text(place, -0.02, f"{low[place]:.3g}", ha="center", va="top", size=8)
        panel.text(place, 1.02, f"{high[place]:.3g}", ha="center", va="bottom", size=8)
    names = [f"{wrapped(name, 110 // len(places))}\n({direction})" for name, direction in directions.items()]
    panel.set(xticks=places, xticklabels=names, yticks=[], ylim=(-0.09, 1.2), xlim=(-0.2, places[-1] + 0.2))
    panel.tick_params(length=0)
    panel.spines[:].set_visible(False)
    panel.grid(False)
    panel.legend(loc="upper right", borderaxespad=0)
