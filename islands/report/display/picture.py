"""One frame of the live display: a bar, the best so far, where the budget went, and the islands or the front."""

import itertools
import math
from collections.abc import Sequence

import numpy as np
from rich.text import Text

from islands.evaluation.ranking import INFEASIBLE
from islands.report.display.front import LEVELS, front_lines
from islands.report.display.progress import Progress
from islands.report.kinds import shares
from islands.report.text import printable

ASCII = str.maketrans(LEVELS + "━─▀│└", " _.-=+*%#=-'|+")
COLOURS = ("yellow", "magenta", "cyan", "blue", "green", "red", "bright_magenta", "bright_cyan")
WIDEST_GRAPH = 100
MOST_ROWS = 16
FEW_ROWS = 5
WORDS = 34  # Columns beside the bar and the sparkline.
VALUE = 17  # Columns for a best value.


def picture(progress: Progress, width: int, height: int, ascii_only: bool = False) -> Text:
    width -= 1  # Some terminals wrap a line that fills their last column.
    lines = [_bar(progress, width), _best(progress, width), Text(progress.work(), "dim")]
    standing = progress.standing
    if progress.nfev:
        lines += filter(None, [_budget(progress, width), _optima(progress, width)])
    del lines[max(3, height - 2) :]
    if progress.nfev and (room := min(height - len(lines) - 4, MOST_ROWS)) > 0:
        if progress.objectives and len(standing.front):
            lines += [Text(), *front_lines(standing.front, progress.objectives, width, room + 1)]
        elif not progress.objectives and len(standing.islands) > 1:
            lines += [Text(), *_islands(progress, width, room)]
    for line in lines:
        line.plain = printable(line.plain)
        line.truncate(width, overflow="crop")
        if ascii_only:
            line.plain = line.plain.translate(ASCII)
    return Text("\n").join(lines)


def _bar(progress: Progress, width: int) -> Text:
    share, length = progress.share, max(5, min(width - WORDS, WIDEST_GRAPH))
    done = math.floor(share * length)
    words = f" {math.floor(100 * share):3}%  {progress.clock()}"
    return Text.assemble(("━" * done, "green"), ("─" * (length - done), "dim"), words)


def _best(progress: Progress, width: int) -> Text:
    curve = _sparklines(progress, max(5, min(width - WORDS, WIDEST_GRAPH)), slice(0, 1))[0]
    name, best = progress.best()
    return Text.assemble((curve, "green"), f" {name} ", (best, "bold"))


def _budget(progress: Progress, width: int) -> Text | None:
    """Each kind of island's share of the evaluations, where there are several kinds."""
    kinds, counts = progress.standing.kinds, progress.standing.islands[:, 0]
    if len(colours := _colours(progress)) < 2:
        return None
    parts = [Text.assemble((kind, colours[kind]), f" {share}") for kind, share in shares(kinds, counts).items()]
    return _listed("budget", parts, width)


def _optima(progress: Progress, width: int) -> Text | None:
    if progress.objectives:
        return Text.assemble(("front   ", "dim"), f"{len(progress.standing.front):,} points")
    parts = [
        Text.assemble(progress.worth(cost), (" bred" * bred, "magenta"))
        for cost, bred in progress.standing.optima
        if cost < INFEASIBLE
    ]
    return _listed("optima", parts, width) if len(parts) > 1 else None


def _listed(label: str, parts: list[Text], width: int) -> Text:
    """As many whole parts as fit."""
    count = np.searchsorted(8 + np.cumsum([len(part) + 2 for part in parts]), min(width, WIDEST_GRAPH + WORDS) - 3)
    return Text.assemble(
        (f"{label:<8}", "dim"), Text(", ").join(parts[:count] + [Text("...")] * int(count < len(parts)))
    )


def _islands(progress: Progress, width: int, room: int) -> list[Text]:
    """A row an island, in as few columns as fit. Where that is too many, a map of all and rows for the best."""
    n, costs = len(progress.standing.islands), progress.standing.islands[:, 1]
    heading = _rows(progress, [])[0]
    columns = math.ceil(n / room)
    if columns * (len(heading) + 3) - 3 > width:
        leaders = np.argsort(costs, kind="stable")[: min(FEW_ROWS, room)].tolist()
        return _rows(progress, leaders) + _map(progress, width, room - len(leaders))
    heading, *rows = _rows(progress, range(n))
    if (spare := min(width // columns - len(heading) - 5, WIDEST_GRAPH // 2)) >= 8:
        heading.pad_right(spare + 2)
        colours, kinds = _colours(progress), progress.standing.kinds
        for island, curve in enumerate(_sparklines(progress, spare, slice(1, None))):
            rows[island].append(f"  {curve}", colours[kinds[island]])
    depth, gap = math.ceil(n / columns), Text("   ")
    return [gap.join([heading] * math.ceil(n / depth)), *(gap.join(rows[row::depth]) for row in range(depth))]


def _rows(progress: Progress, chosen: Sequence[int]) -> list[Text]:
    """A heading, and a row for each chosen island. The leaders' values are bold."""
    standing, colours = progress.standing, _colours(progress)
    kinds, (counts, costs), digits = standing.kinds, standing.islands.T, len(str(len(standing.kinds) - 1))
    label = max(6, digits + 1 + max(map(len, colours)))
    rows = [Text(f"{'island':<{label}}{'evaluations':>13}{'mean' if standing.noisy else 'best':>{VALUE + 1}}", "dim")]
    for island in chosen:
        name = f"{island:>{digits}} {kinds[island]}".ljust(label)
        best = (
            f"{progress.worth(costs[island]) if costs[island] < math.inf else '-':>{VALUE + 1}}",
            "bold" if costs[island] == standing.cost else "",
        )
        rows.append(Text.assemble((name, colours[kinds[island]]), f"{counts[island]:>13,.0f}", best))
    return rows


def _map(progress: Progress, width: int, room: int) -> list[Text]:
    """A mark an island, in order, as high as its best value."""
    n, across = len(progress.standing.islands), 2 ** max(1, min(width, 128).bit_length() - 1)
    marks = _marks(progress.standing.islands[: max(0, room - 2) * across, 1], progress.sign)
    if not len(marks):
        return [Text(f"the best of {n:,} islands", "dim")]
    which = f"the {n:,}" if len(marks) == n else f"the first {len(marks):,} of {n:,}"
    lines = [Text("".join(marks[start : start + across]), "cyan") for start in range(0, len(marks), across)]
    return [Text(), Text(f"the value on each of {which} islands", "dim"), *lines]


def _sparklines(progress: Progress, length: int, which: slice) -> list[str]:
    """Best values against evaluations, on one scale."""
    readings = progress.readings[:] or [progress.latest]
    counts = [reading.nfev for reading in readings]
    picked = np.searchsorted(counts, np.linspace(counts[0], counts[-1], length), side="right") - 1
    costs = np.array([readings[index].costs[which] for index in picked])
    return ["".join(row) for row in _marks(costs.T, -1.0 if progress.objectives else progress.sign)]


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


def _colours(progress: Progress) -> dict[str, str]:
    return dict(zip(dict.fromkeys(progress.standing.kinds), itertools.cycle(COLOURS)))
