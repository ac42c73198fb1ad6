"""Tables for people and for other programs: as text and as CSV. Names stay text in each."""

import csv
import io
import math
from typing import Any, NamedTuple

from islands.report.text import Precise, cell, printable

Rows = list[dict[Any, Any]]


class Title(NamedTuple):
    """A column's heading that is the user's own text."""

    text: str


class Marked(NamedTuple):
    """A number, as it is shown, that is "best", "tied" with the best, or "behind"."""

    value: float | None
    text: str
    standing: str


HEADINGS = {
    "nfev": "Evaluations",
    "low": "95% from",
    "high": "to",
    "success_rate": "Success",
    "median_evals": "Median time",
    "ert": "ERT",
    "mean_rank": "Mean place",
    "a": "Setting A",
    "b": "Setting B",
    "a12": "A beats B",
    "p": "p",
    "p_holm": "p (Holm)",
    "rank": "Mean rank",
    "accepted_share": "Accepted",
    "improved_share": "Improving",
    "significant": "Found",
    "wins_elsewhere": "Wins there",
}
_SHARES = ("success_rate", "a12", "accepted_share", "improved_share", "wins", "wins_elsewhere")


def heading(column: str | Title) -> str:
    if isinstance(column, Title):
        return printable(column.text)
    return HEADINGS.get(column, printable(column).replace("_", " ").capitalize())


def shown(column: str | Title, value: Any) -> str:
    """A cell, rounded for reading."""
    if isinstance(value, Marked):
        return value.text
    if isinstance(value, bool):
        return "yes" if value else "no"
    if value is None or value != value:
        return ""
    if isinstance(value, str):
        return printable(value)
    if math.isinf(value):
        return "∞"
    if isinstance(value, Precise):
        return f"{value:.6g}"
    if column in _SHARES:
        return f"{value:.0%}"
    if column in ("ert", "median_evals") or isinstance(value, int):
        return f"{value:,.0f}"
    return f"{value:.5g}" if column in ("median", "low", "high", "best") else f"{value:.3g}"


def filled(rows: Rows) -> list[Any]:
    """The columns that hold anything."""
    return [column for column in rows[0] if any(row[column] is not None for row in rows)]


def is_text(rows: Rows, column: str | Title) -> bool:
    return any(isinstance(row[column], str) for row in rows)


def as_csv(rows: Rows) -> bytes:
    """Numbers keep all their digits."""
    writer = csv.writer(text := io.StringIO())
    writer.writerow(map(_plain, rows[0]))
    writer.writerows(map(_plain, row.values()) for row in rows)
    return text.getvalue().encode()


def _plain(value: Any) -> Any:
    return cell(value[0] if isinstance(value, Title | Marked) else value)
