"""Tables for people and for other programs: as text, CSV, LaTeX and IOHanalyzer's CSV. Names stay text in each."""

import csv
import io
import math
import re
from typing import Any

import numpy as np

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
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "]": "{]}", "*": "{*}", "∞": r"$\infty$"}
)


def heading(column: str) -> str:
    return HEADINGS.get(column, column.replace("_", " ").capitalize())


def shown(column: str, value: Any) -> str:
    """A cell, rounded for reading."""
    if value is None or value != value:
        return ""
    if isinstance(value, str):
        return _CONTROL.sub(" ", value)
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
    writer.writerow(rows[0])
    writer.writerows([_no_formula(value) for value in row.values()] for row in rows)
    return text.getvalue().encode()


def as_latex(rows: Rows) -> bytes:
    """A tabular for the booktabs package."""
    cells = [[heading(column) for column in rows[0]], *([shown(*cell) for cell in row.items()] for row in rows)]
    head, *body = [" & ".join(cell.translate(_LATEX) for cell in line) + r" \\" for line in cells]
    aligned = "".join("l" if is_text(rows, column) else "r" for column in rows[0])
    lines = [rf"\begin{{tabular}}{{{aligned}}}", r"\toprule", head, r"\midrule", *body, r"\bottomrule"]
    return "\n".join([*lines, r"\end{tabular}", ""]).encode()


def as_iohanalyzer(results: Any) -> bytes:
    """Each feasible improvement and each run's last evaluation, as values to minimise: the gap, where it is known."""
    import pyarrow as pa
    import pyarrow.csv

    runs, steps = results.runs, results.improvements
    feasible = steps["violation"].to_numpy() == 0
    run, evaluation, value = (steps[name].to_numpy()[feasible] for name in ("run", "evaluation", "value"))
    lasts = np.flatnonzero(np.diff(run, append=-1))
    ends = runs["nfev"].fill_null(0).to_numpy()[run[lasts]]
    lasts, ends = lasts[ends > evaluation[lasts]], ends[ends > evaluation[lasts]]
    run, value = (np.insert(column, lasts + 1, column[lasts]) for column in (run, value))

    facts = {problem["label"]: problem for problem in results.description["problems"]}
    signs, optima = (
        np.array([facts[p][name] or 0 for p in runs["problem"].to_pylist()]) for name in ("sign", "optimum")
    )
    names = {name: pa.array(map(_no_formula, runs[name].to_pylist()), pa.string()) for name in ("problem", "setting")}
    columns = {
        "evaluations": np.insert(evaluation, lasts + 1, ends),
        "value": signs[run] * (value - optima[run]),
        "function": names["problem"].take(run),
        "algorithm": names["setting"].take(run),
        "dimension": runs["dim"].take(run),
        "run": runs["seed"].take(run),
    }
    pyarrow.csv.write_csv(pa.table(columns), file := io.BytesIO())
    return file.getvalue()


def _no_formula(value: Any) -> Any:
    """A spreadsheet would run text that begins like a formula."""
    return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")) else value
