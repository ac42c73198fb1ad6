"""Figures of the factors: each level's share of wins, and how that changes with another factor."""

import itertools

import numpy as np
from matplotlib import ticker

from islands.report.plot import INK, Sheet, wrapped
from islands.study.factors import factor_name
from islands.study.figures.view import View

MOST_INTERACTIONS, MOST_LEVELS = 6, 24


def effects(view: View) -> Sheet | None:
    analysis, labels, headings = view.analysis, list[str](), []
    if not analysis.levels:
        return None
    found = {row["factor"]: row["significant"] for row in analysis.effects if not row["by"]}
    letters, rows = view.letters(0.45 * view.width), []
    for factor, levels in itertools.groupby(analysis.levels, lambda row: row["factor"]):
        headings.append(len(labels))
        labels.append(factor_name(factor).capitalize())
        for row in levels:
            rows.append((len(labels), row))
            labels.append(row["level"])
    labels = [wrapped(label, letters) for label in labels]
    figure, (panel,) = view.sheet([""], 1, view.rows_height(labels) + 0.2)
    for y, row in rows:
        is_series = row["level"] in view.series and view.colour in (row["factor"], "setting")
        colour = view.look(row["level"])["color"] if is_series else INK
        shares = np.array([row["low"], row["wins"], row["high"]], dtype=float)
        fill = colour if found[row["factor"]] else "white"
        panel.plot(shares, [y] * 3, "-o", color=colour, markevery=[1], mfc=fill, ms=0.65 * view.font)
    panel.axvline(0.5, color=INK, linestyle=":", linewidth=0.8)
    panel.xaxis.set_major_formatter(ticker.PercentFormatter(1, decimals=0))
    panel.set_xlabel("Matched runs beaten")
    view.name_rows(panel, labels)
    for y in headings:
        panel.get_yticklabels()[y].set_fontweight("bold")
        panel.yaxis.get_major_ticks()[y].tick1line.set_visible(False)
        panel.yaxis.get_major_ticks()[y].gridline.set_visible(False)
    return figure


def interactions(view: View) -> Sheet | None:
    by_factor = view.analysis.by_factor
    found = sorted((row for row in view.analysis.effects if row["by"] and row["significant"]), key=lambda row: row["p"])
    room = int(0.6 * view.width / (view.font / 24))  # In columns of three digits.
    pairs = [(row["factor"], row["by"]) for row in found]
    pairs = [(a, b) for a, b in pairs if len(by_factor.names[a]) <= room and len(by_factor.names[b]) <= MOST_LEVELS]
    if not (pairs := pairs[:MOST_INTERACTIONS]):
        return None
    widest = max(len(by_factor.names[factor]) for factor, _ in pairs)
    across = min(max(int(view.width / (2 + 0.3 * widest)), 1), len(pairs))
    letters = view.letters(0.35 * view.width / across)
    names = {name: [wrapped(level, letters) for level in levels] for name, levels in by_factor.names.items()}
    slant = max(len(line) for factor, _ in pairs for name in names[factor] for line in name.split("\n"))
    height = max(view.rows_height(names[by]) for _, by in pairs) + 0.2 + slant * view.font / 220
    titles = [f"{factor_name(factor).capitalize()}, by {factor_name(by)}" for factor, by in pairs]
    figure, panels = view.sheet(titles, across, height, margin=0.35 * view.width)
    for panel, (factor, by) in zip(panels, pairs, strict=True):
        shares = by_factor.wins_by(factor, by).T
        panel.imshow(shares, cmap="RdBu", vmin=-0.25, vmax=1.25, aspect="auto", interpolation="none")
        for (y, x), share in np.ndenumerate(shares):
            weight = "bold" if share == shares[y].max() else "normal"
            panel.text(x, y, f"{100 * share:.0f}", ha="center", va="center", color="black", fontweight=weight)
        panel.set_xticks(range(shares.shape[1]), names[factor], rotation=35, ha="right", rotation_mode="anchor")
        panel.set_yticks(range(len(shares)), names[by])
        panel.grid(False)
    return figure
