"""A result's message: what ended the run, and what fell short."""

import math
from typing import Any

import numpy as np

from islands.archipelago.coordinator import Coordinator
from islands.archipelago.statistics import BEST_COST, BEST_VIOLATION, FIRST_INFINITE, INFINITE, point_of
from islands.report.text import printable

ENDINGS = {
    None: "still running",
    "max_evals": "used the budget of {max_evals:,} evaluations (max_evals)",
    "max_generations": "reached max_generations, {settings.max_generations:,}",
    "max_time": "reached max_time, {settings.max_time:g} s",
    "target": "reached the target, {settings.target:g}",
    "patience": "no better best for {settings.patience:,} epochs (patience)",
    "callback": "stopped by the callback",
    "rule": "every island met its recipe's own stopping rule",
    "exhausted": "every candidate in the space has been tried",
    "unreachable": "gave up, finding no new candidate that meets the constraints that are checked before the objective",
    "failures": "gave up early",
    "interrupted": "interrupted",
    "error": "ended by an error",
}
MOST_SHOWN = 10  # Variables.


def message_of(
    coordinator: Coordinator, summaries: np.ndarray, shortfall: str | None, at_bounds: list[Any], error: float
) -> str:
    ending = ENDINGS[coordinator.stop].format(settings=coordinator.settings, max_evals=coordinator.max_evals)
    if coordinator.front:
        ending = ending.replace("better best", "better front")
    sentences = [
        f"{ending}: {shortfall}" if shortfall else ending,
        _infinite(coordinator, summaries),
        (_noisy_front if coordinator.front else _noisy)(error),
        _bounded(at_bounds),
    ]
    return ". ".join(filter(None, sentences))


def shortfall_of(coordinator: Coordinator, best: np.ndarray, nfev: int) -> str | None:
    """Why the run is no success, if it is none."""
    if best[BEST_COST] == math.inf:
        return f"all {nfev:,} evaluations failed, or gave NaN or infinity" if nfev else "nothing was evaluated"
    if best[BEST_VIOLATION] > 0:
        return f"no feasible point was found, and the least violation is {best[BEST_VIOLATION]:.3g}"
    if coordinator.settings.target is not None and best[BEST_COST] > coordinator.goal:
        return "the target was not reached"
    return None


def _infinite(coordinator: Coordinator, summaries: np.ndarray) -> str | None:
    if not (count := int(summaries[:, INFINITE].sum())):
        return None
    plan = coordinator.plan
    x = plan.space.point(point_of(summaries[summaries[:, INFINITE].argmax()], FIRST_INFINITE))
    shown = (
        x if isinstance(x, dict) else x.tolist() if len(x) <= MOST_SHOWN else np.array2string(x, threshold=MOST_SHOWN)
    )
    return (
        f"{count:,} of the values were {-plan.sign * math.inf:+}, infinite in the wanted direction, "
        f"and counted as failures: one was at x = {shown}"
    )


def _bounded(at_bounds: list[Any]) -> str | None:
    names = [name if isinstance(name, str) else f"x[{name}]" for name in at_bounds[:MOST_SHOWN]]
    more = f" and {len(at_bounds) - MOST_SHOWN:,} more" if len(at_bounds) > MOST_SHOWN else ""
    return f"On a bound: {', '.join(map(printable, names))}{more}" if names else None


def _noisy(error: float) -> str | None:
    if math.isnan(error):
        return "Values are noisy, and x has not been tested: fun is typical of the population that it came from"
    return (
        f"Values are noisy: fun is a mean of new evaluations, with a standard error of {error:.2g}" if error else None
    )


def _noisy_front(error: float) -> str | None:
    if math.isnan(error):
        return "Values are noisy, and the front has not been tested: it holds the luckiest of them"
    return "Values are noisy: fun holds means of new evaluations, and front their standard errors" if error else None
