"""One frame of the live display: a bar, the best so far as a sparkline, and a row an island."""

import math
from collections.abc import Sequence

import numpy as np
from rich.text import Text

from islands.evaluation.ranking import INFEASIBLE
from islands.report.display.progress import Progress

LEVELS = " ▁▂▃▄▅▆▇█"
ASCII = str.maketrans(LEVELS + "━─", " _.-=+*%#=-")
COLOURS = {"ga": "magenta", "pso": "cyan"}
WIDEST_GRAPH = 100
MOST_ROWS = 16
FEW_ROWS = 5
VALUE = 17  # Columns for a best value.


def picture(progress: Progress, width: int, height: int, ascii_only: bool = False) -> Text:
    width -= 1  # Some terminals wrap a line that fills their last column.
    lines = [_bar(progress, width), _best(progress, width), Text(progress.work(), "dim")]
    if progress.nfev and progress.plan.n_islands > 1 and (room := min(height - len(lines) - 4, MOST_ROWS)) > 0:
        lines += [Text(), *_islands(progress, width, room)]
    for line in lines:
        line.truncate(width, overflow="crop")
        if ascii_only:
            line.plain = line.plain.translate(ASCII)
    return Text("\n").join(lines)


def _bar(progress: Progress, width: int) -> Text:
    share, length = progress.share, max(5, min(width - 30, WIDEST_GRAPH))
    done = math.floor(share * length)
    words = f" {math.floor(100 * share):3}%  {progress.clock()}"
    return Text.assemble(("━" * done, "green"), ("─" * (length - done), "dim"), words)


def _best(progress: Progress, width: int) -> Text:
    curve = _sparklines(progress, max(5, min(width - 30, WIDEST_GRAPH)), slice(0, 1))[0]
    return Text.assemble((curve, "green"), " best ", (progress.best(), "bold"))


def _islands(progress: Progress, width: int, room: int) -> list[Text]:
    """A row an island, in as few columns as fit. Where that is too many, a map of all and rows for the best."""
    n, costs = progress.plan.n_islands, progress.islands[:, 1]
    heading = _rows(progress, [])[0]
    columns = math.ceil(n / room)
    if columns * (len(heading) + 3) - 3 > width:
        leaders = np.argsort(costs, kind="stable")[: min(FEW_ROWS, room)].tolist()
        return _rows(progress, leaders) + _map(progress, width, room - len(leaders))
    heading, *rows = _rows(progress, range(n))
    if (spare := min(width // columns - len(heading) - 5, WIDEST_GRAPH // 2)) >= 8:
        heading.pad_right(spare + 2)
        for island, curve in enumerate(_sparklines(progress, spare, slice(1, None))):
            rows[island].append(f"  {curve}", _colour(progress, island))
    depth, gap = math.ceil(n / columns), Text("   ")
    return [gap.join([heading] * math.ceil(n / depth)), *(gap.join(rows[row::depth]) for row in range(depth))]


def _rows(progress: Progress, chosen: Sequence[int]) -> list[Text]:
    """A heading, and a row for each chosen island. The leaders' values are bold."""
    recipes, (counts, costs) = progress.plan.recipes, progress.islands.T
    digits, letters = len(str(len(recipes) - 1)), max(len(kind.__name__) for kind in set(map(type, recipes)))
    label = max(6, digits + 1 + letters)
    rows = [Text(f"{'island':<{label}}{'evaluations':>13}{'best':>{VALUE + 1}}", "dim")]
    for island in chosen:
        name = f"{island:>{digits}} {type(recipes[island]).__name__}".ljust(label)
        best = f"{progress.worth(costs[island]):>{VALUE + 1}}", "bold" if costs[island] == costs.min() else ""
        rows.append(Text.assemble((name, _colour(progress, island)), f"{counts[island]:>13,.0f}", best))
    return rows


def _map(progress: Progress, width: int, room: int) -> list[Text]:
    """A mark an island, in order, as high as its best value."""
    n, across = progress.plan.n_islands, 2 ** max(1, min(width, 128).bit_length() - 1)
    marks = _marks(progress.islands[: max(0, room - 2) * across, 1], progress.plan.sign)
    if not len(marks):
        return [Text(f"the best of {n:,} islands", "dim")]
    which = f"the {n:,}" if len(marks) == n else f"the first {len(marks):,} of {n:,}"
    lines = [Text("".join(marks[start : start + across]), "cyan") for start in range(0, len(marks), across)]
    return [Text(), Text(f"the best value on each of {which} islands", "dim"), *lines]


def _sparklines(progress: Progress, length: int, which: slice) -> list[str]:
    """Best values against evaluations, on one scale."""
    readings = progress.readings[:] or [progress.latest]
    counts = [reading.nfev for reading in readings]
    picked = np.searchsorted(counts, np.linspace(counts[0], counts[-1], length), side="right") - 1
    costs = np.array([readings[index].costs[which] for index in picked])
    return ["".join(row) for row in _marks(costs.T, progress.plan.sign)]


def _marks(costs: np.ndarray, sign: float) -> np.ndarray:
    """Higher values get taller marks, and infeasible ones none. Positive costs are put on a log scale."""
    levels, feasible = np.zeros(costs.shape, dtype=int), costs < INFEASIBLE
    if feasible.any():
        known = costs[feasible]
        if known.min() >= 0 and known.max() > 0:
            known = np.log(np.maximum(known, known[known > 0].min() / 2))
        heights = sign * known / 2  # Halved, so that their range is finite.
        levels[feasible] = 1 + np.rint((heights - heights.min()) / (np.ptp(heights) or 1) * (len(LEVELS) - 2))
    return np.array(list(LEVELS))[levels]


def _colour(progress: Progress, island: int) -> str:
    return COLOURS.get(progress.plan.recipes[island].role or "", "yellow")
