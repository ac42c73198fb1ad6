"""Drawing: the look that all figures share, and the panels that runs and studies both use."""

import contextlib
import io
import textwrap
import warnings
from collections.abc import Iterator
from typing import Any

import matplotlib
import numpy as np
from matplotlib import ticker
from matplotlib.collections import PolyCollection
from matplotlib.colors import Normalize, PowerNorm
from matplotlib.figure import Figure

from islands.record.convergence import Columns
from islands.report.text import printable

WIDTH = 10.5  # Inches.
INK, BLUE, ORANGE = "#2b3440", "#0072b2", "#d55e00"
MOST_VECTORS = 1500  # Beyond this many shapes, a panel is saved as pixels.
STYLE: Any = {
    "text.parse_math": False,  # Users' names stay text.
    "text.usetex": False,
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#9aa3ad",
    "axes.formatter.useoffset": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e9ecf0",
    "legend.frameon": False,
    "lines.linewidth": 1.4,
    "pdf.fonttype": 42,
    "svg.hashsalt": "islands",
    **dict.fromkeys(("text.color", "axes.labelcolor", "xtick.color", "ytick.color"), INK),
}


class Sheet(Figure):
    """A figure that a notebook shows without pyplot."""

    def savefig(self, *args: Any, **options: Any) -> None:
        with styled():  # Its fonts are embedded as publishers ask.
            super().savefig(*args, **options)

    def _repr_png_(self) -> bytes:
        return self.rendered("png", dpi=100)

    def rendered(self, form: str, dpi: int = 200) -> bytes:
        undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(form)
        with matplotlib.rc_context({"svg.fonttype": "none"}):
            self.savefig(file := io.BytesIO(), format=form, dpi=dpi, metadata=undated)
        return file.getvalue()


@contextlib.contextmanager
def styled() -> Iterator[None]:
    with matplotlib.rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # In SVG, the viewer's own fonts draw them.
        yield


def wrapped(label: str, width: int) -> str:
    return textwrap.fill(printable(label, keep="\n\t"), width, max_lines=3, placeholder="…")


def count_axis(axis: Any) -> None:
    axis.set_major_locator(ticker.MaxNLocator(5, integer=True, steps=[1, 2, 2.5, 5, 10]))
    axis.set_major_formatter(ticker.EngFormatter(sep=""))


def fit_scale(panel: Any, values: np.ndarray, axis: str = "y") -> None:
    """Logarithmic where the values are positive and span a wide range."""
    finite = values[np.isfinite(values)]
    if len(finite) and 0 < 8 * finite.min() < finite.max():
        panel.set(**{f"{axis}scale": "log"})
        ticks = getattr(panel, f"{axis}axis")
        steps = (1, 2, 5) if finite.max() < 100 * finite.min() else (1,)
        ticks.set_major_locator(ticker.LogLocator(subs=steps, numticks=7 if axis == "y" else 5))
        ticks.set_major_formatter(_power)
        ticks.set_minor_locator(ticker.NullLocator())


def _power(value: float, _: Any) -> str:
    if 0.01 <= value < 10_000:
        return f"{value:g}"
    digit, exponent = f"{value:.0e}".split("e")
    return f"{digit}e{int(exponent)}"


def epochs_behind(held: np.ndarray) -> np.ndarray:
    """For each epoch and island, how long ago the best island was first as good. Only the best is 0 behind."""
    best = held.min(axis=1)
    return np.where(
        held == best[:, None], 0, np.maximum(np.arange(len(held))[:, None] - np.searchsorted(-best, -held), 1)
    )


def draw_spread(panel: Any, held: np.ndarray, most_behind: float | None = None) -> Any:
    """A heat map of `epochs_behind`, with a dot on each island that found a new best."""
    behind = epochs_behind(held)
    limit = most_behind or max(np.percentile(behind, 95), 1)
    image = panel.imshow(behind.T, aspect="auto", cmap="YlGnBu", norm=PowerNorm(0.7, 0, limit), interpolation="none")
    found = np.flatnonzero(np.diff(np.unique(-held.min(axis=1), return_inverse=True)[1], prepend=-1))
    panel.plot(found, held[found].argmin(axis=1), ".", color=ORANGE, markersize=3, rasterized=len(held) > MOST_VECTORS)
    panel.grid(False)
    count_axis(panel.xaxis)
    panel.yaxis.set_major_locator(ticker.MaxNLocator(4, integer=True))
    return image


def draw_graph(panel: Any, n: int, links: Columns, most_improved: float | None = None, places: Any = None) -> Any:
    """Each link is a wedge that points at its target: wide if it had many accepted, dark if many were improvements."""
    if places is None:
        places = places_for(n, np.column_stack([links["source"], links["target"]]))
    order = np.argsort(links["improved"], kind="stable")
    start, end = places[links["source"][order]], places[links["target"][order]]
    aside = (end - start)[:, ::-1] * (1, -1) / np.maximum(np.hypot(*(end - start).T), 1e-9)[:, None]
    widths = 0.012 + 0.05 * links["accepted"][order] / max(links["accepted"].max(initial=0), 1)
    widths *= min(1, (36 / max(len(order), 1)) ** 0.7)
    wedges = np.stack([start, start + aside * widths[:, None], end], axis=1)
    shapes = PolyCollection(list(wedges), linewidths=0, rasterized=len(order) > MOST_VECTORS)
    shapes.set(cmap=_TRAFFIC, norm=Normalize(0, most_improved or max(links["improved"].max(initial=0), 1)))
    shapes.set_array(links["improved"][order])
    panel.add_collection(shapes)
    panel.scatter(*places.T, s=min(40, 700 / n), color=INK, edgecolors="white", linewidths=0.6, zorder=3)
    panel.set(xlim=(-1.12, 1.12), ylim=(-1.12, 1.12), aspect="equal")
    panel.axis("off")
    return shapes


_TRAFFIC = matplotlib.colors.LinearSegmentedColormap.from_list("traffic", ["#b4c3d3", "#f0a030", "#a01818"])


def places_for(n: int, edges: np.ndarray) -> np.ndarray:
    """A circle, but springs for a sparse connected graph that is more than a ring."""
    import networkx

    graph = networkx.empty_graph(n)
    graph.add_edges_from(edges.tolist())
    if 3 < n <= 150 and networkx.density(graph) < 0.4 and networkx.is_connected(graph):
        circle = networkx.circular_layout(graph)
        if not all(graph.has_edge(node, (node + 1) % n) for node in range(n)):
            circle = networkx.kamada_kawai_layout(graph, pos=circle)
        return np.array([circle[node] for node in range(n)])
    angles = 2 * np.pi * np.arange(n) / n
    return np.column_stack([np.cos(angles), np.sin(angles)])
