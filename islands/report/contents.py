"""What the report on one run says: its sentences, figures and tables."""

import math
from typing import Any, NamedTuple

import numpy as np

from islands.evaluation.goals import sign_of
from islands.record.convergence import columns_of, course_of, held_by_epoch, links_of, spent_by_epoch
from islands.record.result import plain
from islands.report.kinds import is_noisy, kinds_in, shares
from islands.report.text import Precise, printable
from islands.report.variables import against_variables

MOST_COLUMNS = 12


class Exhibit(NamedTuple):
    name: str
    """The stem of its exported file."""
    title: str
    caption: str
    content: Any
    """A figure, or a table's rows."""


def findings(result: Any) -> tuple[list[str], list[str]]:
    """The findings, with the verdict first, and the cautions."""
    history = columns_of(result.history)
    found = [
        _verdict(result),
        f"The run made {result.nfev:,} evaluations in {result.elapsed:,.2f} s: {result.message}.",
    ]
    if len(set(kinds := kinds_in(result))) > 1 and (spent := shares(kinds, spent_by_epoch(history)[-1])):
        found.append(f"The budget went to {', '.join(f'{kind} ({share})' for kind, share in spent.items())}.")
    if result.busy is not None:
        found.append(f"The workers were busy for {result.busy:.0%} of their time.")
    if not result.goals:
        found += _origins(result, history, kinds)
    if not result.goals and len(active := np.flatnonzero(result.active)):
        found.append(f"Active constraints, counted from 0: {', '.join(map(str, active))}.")
    cautions = [f"{result.n_failures:,} evaluations failed, or gave NaN or infinity."] if result.n_failures else []
    return list(map(printable, found)), cautions


def figures(result: Any) -> list[Exhibit]:
    has_traffic = len(result.run["plan"]["recipes"]) > 1 and not result.goals and not is_noisy(result)
    caption = "A dot marks the island that found a new best. A link is a wedge that points at its receiver."
    found = [Exhibit("run", "The course of the run", caption * has_traffic, result.plot())]
    if drawn := against_variables(result):
        title = f"{'Objectives' if result.goals else 'Value'} against each variable"
        found.append(Exhibit("variables", title, drawn[1], drawn[0]))
    return found


def tables(result: Any) -> list[Exhibit]:
    kinds, x = kinds_in(result), plain(result.compromise().x if result.goals and len(result.fun) else result.x)
    pairs = x.items() if isinstance(x, dict) else enumerate(x)
    best = [{"variable": str(name), "best": value if isinstance(value, float) else str(value)} for name, value in pairs]
    latest = {row["island"]: row for row in result.history[-2 * len(kinds) :].to_pylist()}
    shown = ("population", "nfev", *["best"] * (not result.goals and not is_noisy(result)), "diversity")
    islands = [
        {"island": n, "method": kinds[n]} | {name: row[name] for name in shown} for n, row in sorted(latest.items())
    ]
    if result.goals:
        answers = [Exhibit("best", "The compromise", "The point whose worst objective is least bad.", best)]
        answers.append(Exhibit("front", "The front", "", _spread(result.front.to_pylist())))
    else:
        optima = [
            {
                "value": row["value"],
                "violation": row["violation"] or None,
                "found by": kinds[row["island"]] if row["island"] >= 0 else "",
                "bred": row["bred"],
                "x": row["x"],
            }
            for row in result.alternatives.to_pylist()
        ]
        caption = "An optimum is bred if a GA island's child first led to it."
        answers = [Exhibit("best", "The best solution", "", best)]
        answers += [Exhibit("alternatives", "Distinct optima", caption, _spread(optima))] * (len(optima) > 1)
    return [*answers, Exhibit("islands", "Islands", "As the run ended.", islands)]


def _verdict(result: Any) -> str:
    if result.violation > 0:
        return f"No feasible point was found. The least violation is {result.violation:.3g}."
    if result.goals and len(result.fun):
        pairs = zip(result.goals.names, result.compromise().fun, strict=True)
        compromise = ", ".join(f"{name} {value:.6g}" for name, value in pairs)
        return f"The front has {len(result.fun):,} point{'s' * (len(result.fun) > 1)}. A compromise has {compromise}."
    if result.goals or not math.isfinite(result.fun):
        return "Nothing was found."
    if math.isnan(result.fun_error):
        return f"Values are noisy. The answer's is about {result.fun:.4g}, and has not been tested."
    if result.fun_error:
        return (
            f"Values are noisy. The answer's mean is {result.fun:.6g}, with a standard error of {result.fun_error:.2g}."
        )
    return f"The best value found is {result.fun:.8g}."


def _origins(result: Any, history: Any, kinds: list[str]) -> list[str]:
    sign, found = sign_of(result.run), []
    course = course_of(history, columns_of(result.improvements), sign)
    if len(course.epoch) and course.value[-1] == result.fun:  # A noisy run's answer, or a known one, is no record.
        island, epoch, evaluation = course.island[-1], course.epoch[-1], course.evaluation[-1]
        found.append(
            f"Island {island} ({kinds[island]}) found the best in epoch {epoch}, at evaluation {evaluation:,}."
        )
    if len(bred := result.alternatives["bred"].to_pylist()) > 1 and (any(bred) or "EliteGA" in kinds):
        first = "The best was among them." if bred[0] else "The best was not among them." if any(bred) else ""
        found.append(
            f"Of the {len(bred)} best distinct optima, {sum(bred) or 'none'} came from breeding. {first}".strip()
        )
    links = links_of(result.migrations, history, held_by_epoch(history, sign), sign)
    if sent := int(links["sent"].sum()):
        accepted, improved = (links[name].sum() / sent for name in ("accepted", "improved"))
        found.append(f"Of {sent:,} arrivals, {accepted:.0%} got a place, and {improved:.0%} beat their island's best.")
    return found


def _spread(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The rows with `x` as a column a variable, where there are few."""
    spread = []
    for row in rows:
        x = row.pop("x")
        named = {f"x.{k}": v for k, v in x.items()} if isinstance(x, dict) else {f"x{i}": v for i, v in enumerate(x)}
        cells = {name: v if isinstance(v, float | None) else str(v) for name, v in named.items()}
        cells = row | (cells if len(cells) <= MOST_COLUMNS else {})
        spread.append({name: Precise(v) if isinstance(v, float) else v for name, v in cells.items()})
    return spread
