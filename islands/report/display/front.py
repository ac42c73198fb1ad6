"""A front in characters: a scatter of two objectives, or a histogram for each of more."""

import numpy as np
from rich.text import Text

LEVELS = " ▁▂▃▄▅▆▇█"
HALVES = np.array(list(" ▀▄█"))
WIDEST, TALLEST, LONGEST_NAME = 60, 10, 16


def front_lines(values: np.ndarray, directions: dict[str, str], width: int, room: int) -> list[Text]:
    names = [f"{name[:LONGEST_NAME]} ({direction})" for name, direction in directions.items()]
    low, high = values.min(axis=0), values.max(axis=0)
    shares = (values / 2 - low / 2) / np.where(high > low, high / 2 - low / 2, 1)  # Halved, so that a range is finite.
    ends = [(f"{a:.4g}", f"{b:.4g}") for a, b in zip(low, high, strict=True)]
    if len(names) == 2 and room >= 6:
        return _scatter(shares, names, ends, width, min(room - 3, TALLEST))
    shown = len(names) if len(names) <= room else room - 1
    more = [Text(f"and {len(names) - shown} more objectives", "dim")] if shown < len(names) else []
    return [*_histograms(shares, names, ends, width)[:shown], *more]


def _scatter(shares: np.ndarray, names: list[str], ends: list[tuple[str, str]], width: int, rows: int) -> list[Text]:
    (left, right), (bottom, top) = ends
    margin = max(len(bottom), len(top))
    across = max(5, min(width - margin - 2, WIDEST))
    dots = np.zeros((2 * rows, across), dtype=int)
    down, along = np.rint([(1 - shares[:, 1]) * (2 * rows - 1), shares[:, 0] * (across - 1)]).astype(int)
    dots[down, along] = 1
    labels = [top, *[""] * (rows - 2), bottom]
    lines = [
        Text.assemble((f"{label:>{margin}} │", "dim"), ("".join(marks), "green"))
        for label, marks in zip(labels, HALVES[dots[::2] + 2 * dots[1::2]], strict=True)
    ]
    axis = left + f" {names[0]} ".center(across - len(left) - len(right)) + right
    return [
        Text(names[1], "dim"),
        *lines,
        Text(f"{'':{margin}} └{'─' * across}", "dim"),
        Text(f"{'':{margin}}  {axis}", "dim"),
    ]


def _histograms(shares: np.ndarray, names: list[str], ends: list[tuple[str, str]], width: int) -> list[Text]:
    label, number = max(map(len, names)), max(len(end) for pair in ends for end in pair)
    across, lines = max(5, min(width - label - 2 * number - 3, WIDEST)), []
    for name, (low, high), column in zip(names, ends, shares.T, strict=True):
        counts = np.histogram(column, across, (0, 1))[0]
        marks = "".join(LEVELS[level] for level in np.ceil(counts / counts.max() * (len(LEVELS) - 1)).astype(int))
        lines.append(
            Text.assemble(f"{name:<{label}} ", (f"{low:>{number}} ", "dim"), (marks, "green"), (f" {high}", "dim"))
        )
    return lines
