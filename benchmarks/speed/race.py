"""Timing contestants in turn, and printing the outcome."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from statistics import median
from time import perf_counter
from typing import Any

import islands

Contestant = Callable[[], float]
"""Does the work once, and returns the seconds that count."""


def race(contestants: Mapping[str, Contestant], rounds: int = 3) -> dict[str, float]:
    """Each contestant's median seconds. They take turns, so a change in the machine's pace falls on all alike."""
    laps = [{name: contestant() for name, contestant in contestants.items()} for _ in range(rounds)]
    return {name: median(lap[name] for lap in laps) for name in contestants}


def seconds(work: Callable[..., Any], *args: Any) -> float:
    began = perf_counter()
    work(*args)
    return perf_counter() - began


def ours(fun: Any, bounds: Any = None, *, max_evals: int, **settings: Any) -> Contestant:
    """A whole call of `minimize`, set-up included."""

    def contestant() -> float:
        began = perf_counter()
        result = islands.minimize(fun, bounds, max_evals=max_evals, seed=1, progress=False, **settings)
        elapsed = perf_counter() - began
        check_budget("Islands", result.nfev, max_evals)
        return elapsed

    return contestant


def check_budget(who: str, made: int, budget: int) -> None:
    if made != budget:
        raise RuntimeError(f"{who} made {made:,} evaluations, where the budget is {budget:,}")


def table(title: str, method: str, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Rows are printed as they come."""
    print(f"\n### {title}\n\n{method}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(map(_cell, row))} |", flush=True)


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if value >= 100 else f"{value:#.3g}".rstrip(".")
    return f"{value:,}" if isinstance(value, int) else str(value)
