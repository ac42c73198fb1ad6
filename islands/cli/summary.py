"""A run's result as a command prints it: in words, and as JSON."""

import math
import reprlib
import shutil
import sys
import textwrap
from typing import Any

import numpy as np

from islands.record.result import plain
from islands.report.text import printable

MOST_VALUES, MOST_POINTS = 100, 9
MOST_ALTERNATIVES, MOST_BRIEF_VALUES = 3, 6
INDENT = 13


def facts_of(result: Any) -> dict[str, Any]:
    if not result.goals:
        return result.summary() | {"alternatives": plain(result.alternatives.to_pylist())}
    compromise = result.compromise().row if len(result.fun) else None
    return result.summary() | {"objectives": result.goals.describe(), "compromise": compromise}


def text_of(result: Any) -> str:
    rows = _of_front(result) if result.goals else _of_best(result)
    failed = f", {result.n_failures:,} of them failed" if result.n_failures else ""
    rows["evaluations"] = f"{result.nfev:,} in {result.elapsed:.1f} s{failed}"
    if result.busy is not None:
        rows["workers"] = f"{result.busy:.0%} busy"
    rows |= {"ended": result.message, "seed": result.seed, "folder": result.out or ""}
    lines = [
        printable(f"{name if number == 0 else '':<{INDENT}}{line}")
        for name, value in rows.items()
        for number, line in enumerate(value if isinstance(value, list) else [value])
        if line != ""
    ]
    if sys.stdout.isatty():
        wrapper = textwrap.TextWrapper(shutil.get_terminal_size().columns, subsequent_indent=" " * INDENT)
        wrapper.break_long_words = wrapper.break_on_hyphens = False
        lines = [wrapper.fill(line) for line in lines]
    return "\n".join(lines)


def _of_best(result: Any) -> dict[str, Any]:
    facts, best = result.summary(), repr(result.fun)
    if math.isnan(result.fun_error):
        best = f"about {result.fun:.6g}: values are noisy, and the answer has not been tested"
    elif result.fun_error:
        best = f"{_measured(result.fun, result.fun_error)} (a mean of fresh evaluations, and its standard error)"
    others = [row for row in result.alternatives[1:].to_pylist() if not row["violation"]]
    alternatives = [f"{row['value']:.7g} at {_brief(row['x'])}" for row in others[:MOST_ALTERNATIVES]]
    if len(others) > MOST_ALTERNATIVES:
        alternatives.append(f"and {len(others) - MOST_ALTERNATIVES} more (--json has all)")
    return {
        "best": best,
        "x": _listed(facts["x"]),
        "constraints": _listed(facts["constraints"]),
        "active": ", ".join(f"constraint {n}" for n in np.flatnonzero(result.active)[:MOST_VALUES]),
        "info": _listed(facts["info"]),
        "alternatives": alternatives,
    }


def _of_front(result: Any) -> dict[str, Any]:
    if not (count := len(result.fun)):
        return {"front": "no points"}
    names, chosen = result.goals.names, result.compromise()
    shown = np.unique(np.linspace(0, count - 1, MOST_POINTS).round().astype(int))
    heading = [f"{name} ({direction})" for name, direction in result.goals.describe().items()]
    others = result.front.drop_columns(list(names)).take(shown).to_pylist()
    errors = [[row.get(f"{name}_error", 0) for name in names] for row in others]
    cells = [heading, *(list(map(_measured, *pair)) for pair in zip(result.fun[shown], errors, strict=True))]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    table = ["  ".join(map(str.rjust, row, widths)) for row in cells]
    part = f", of which {len(shown)} are below (--json has all)" if len(shown) < count else ""
    return {
        "front": [f"{count:,} point{'s' * (count > 1)}{part}", *table],
        "hypervolume": ""
        if result.reference is None
        else f"{result.hypervolume:.7g}, up to {_brief(result.reference)}",
        "compromise": ", ".join(f"{name}={value:.7g}" for name, value in zip(names, chosen.fun, strict=True)),
        "x": _listed(plain(chosen.x)),
    }


def _measured(value: float, error: float) -> str:
    return f"{value:.6g} +/- {error:.2g}" if error > 0 else f"{value:.6g}"


def _listed(values: Any) -> str:
    if isinstance(values, dict):
        shown = [f"{name}={_short(v) if isinstance(v, list) else repr(v)}" for name, v in values.items()]
    else:
        shown = [repr(value) for value in values]
    if len(shown) > MOST_VALUES:
        shown[MOST_VALUES:] = [f"and {len(shown) - MOST_VALUES:,} more (--json has all)"]
    return ", ".join(shown)


def _short(values: list[Any]) -> str:
    (shortener := reprlib.Repr()).maxlist = MOST_VALUES
    return shortener.repr(values)


def _brief(values: Any) -> str:
    """The first few, to four digits. Inactive variables are left out."""
    if isinstance(values, dict):
        shown = [f"{name}={_rounded(value)}" for name, value in values.items() if value is not None]
    else:
        shown = [_rounded(value) for value in values]
    return ", ".join(shown[:MOST_BRIEF_VALUES] + ["..."] * (len(shown) > MOST_BRIEF_VALUES))


def _rounded(value: Any) -> str:
    return (
        f"[{_brief(value)}]" if isinstance(value, list) else f"{value:.4g}" if isinstance(value, float) else repr(value)
    )
