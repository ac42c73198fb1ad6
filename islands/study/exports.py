"""Tables for people and for other programs: as text, CSV and LaTeX. Names stay text in each."""

import csv
import io
import math
from typing import Any

from islands.report.text import cell, printable

Rows = list[dict[str, Any]]

HEADINGS = {
    "problem": "Problem",
    "setting": "Setting",
    "runs": "Runs",
    "nfev": "Evaluations",
    "measure": "Measure",
    "median": "Median",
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
    "better": "Better",
    "rank": "Mean rank",
    "diversity": "Diversity",
    "separation": "Separation",
    "takeover": "Takeover",
    "accepted_share": "Accepted",
    "improved_share": "Improving",
    "diameter": "Diameter",
    "mean_path": "Mean path",
    "spectral_gap": "Spectral gap",
}
_SHARES = ("success_rate", "a12", "accepted_share", "improved_share")
_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "]": "{]}", "*": "{*}", "∞": r"$\infty$"}
)


def heading(column: str) -> str:
    return HEADINGS.get(column, printable(column).replace("_", " ").capitalize())


def shown(column: str, value: Any) -> str:
    """A cell, rounded for reading."""
    if value is None or value != value:
        return ""
    if isinstance(value, str):
        return printable(value)
    if math.isinf(value):
        return "∞"
    if column in _SHARES:
        return f"{value:.0%}"
    if column in ("ert", "median_evals") or isinstance(value, int):
        return f"{value:,.0f}"
    return f"{value:.5g}" if column in ("median", "low", "high", "best") else f"{value:.3g}"


def is_text(rows: Rows, column: str) -> bool:
    return any(isinstance(row[column], str) for row in rows)


def as_csv(rows: Rows) -> bytes:
    """Numbers keep all their digits."""
    writer = csv.writer(text := io.StringIO())
    writer.writerow(map(cell, rows[0]))
    writer.writerows([cell(value) for value in row.values()] for row in rows)
    return text.getvalue().encode()


def as_latex(rows: Rows) -> bytes:
    """A tabular for the booktabs package."""
    cells = [[heading(column) for column in rows[0]], *([shown(*pair) for pair in row.items()] for row in rows)]
    head, *body = [" & ".join(text.translate(_LATEX) for text in line) + r" \\" for line in cells]
    aligned = "".join("l" if is_text(rows, column) else "r" for column in rows[0])
    lines = [rf"\begin{{tabular}}{{{aligned}}}", r"\toprule", head, r"\midrule", *body, r"\bottomrule"]
    return "\n".join([*lines, r"\end{tabular}", ""]).encode()
