"""Setting up a run's known results, and the evaluations that its islands share and that it keeps."""

import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from islands.archipelago.plan import Plan, max_evals_of
from islands.evaluation.batch import Batch
from islands.evaluation.evaluations import Evaluations, Known
from islands.evaluation.objective import Objective
from islands.evaluation.program import Program
from islands.evaluation.screening import Screen, first_constraints
from islands.settings import Settings

ALWAYS_KEPT, KEPT_A_VARIABLE, MOST_KEPT = 1000, 200, 5000  # Budgets that show an objective to be costly.


def keeps_evaluations(settings: Settings, objective: Objective, earlier: Any) -> bool:
    """Left out, a run with a folder keeps them where its call shows that they are costly."""
    if settings.keep_evaluations is not None:
        return settings.keep_evaluations
    if earlier:
        return bool(earlier["settings"]["keep_evaluations"])
    if settings.out is None or objective.compilable:
        return False
    budget = max_evals_of(settings, objective.space) or np.inf
    signs = settings.timeout, settings.parallel, not settings.repeatable, isinstance(objective.function, Program)
    return any(signs) or bool(budget <= np.clip(KEPT_A_VARIABLE * objective.space.dim, ALWAYS_KEPT, MOST_KEPT))


def known_results(settings: Settings, objective: Objective, sign: float, earlier: Any) -> Known | None:
    """The known results that the run began with. The best join the space's starting points."""
    if settings.known is None and not (earlier and earlier.get("known")):
        return None
    from islands.run import known

    space = objective.space
    results = None if settings.known is None else known.read(settings.known, objective, sign)
    results = results if results and len(results.batch) else None
    if earlier:
        given, results = results, known.load(space, Path(settings.out).expanduser()) if earlier.get("known") else None
        if given and not (results and np.array_equal(given.batch.genes, results.batch.genes)):
            warnings.warn("known has changed, but a resumed run goes on with the rows that it began with", stacklevel=2)
    if results:
        space.x0 = np.concatenate([space.x0, known.starts_of(results.batch, objective)])
    return results


def evaluations_for(plan: Plan, objective: Objective, settings: Settings, known: Known | None, stored: Any) -> Any:
    if not plan.shares_evaluations:
        return None
    first = first_constraints(settings.constraints, settings.check_first, linear=True)
    screen, caches = Screen(objective, first) if first else None, plan.remembers and not settings.noisy
    repair = plan.linear.repair if plan.linear else np.asarray
    return Evaluations(plan.space, stored, known, screen, plan.seed, caches, plan.remembers, repair)


def score_sparing(batch: Batch, evaluations: Evaluations | None, score: Callable[[Batch], None]) -> None:
    """Evaluate outside the search, but neither a known result nor a point that `check_first` refuses."""
    if len(rows := np.arange(len(batch)) if evaluations is None else evaluations.spare(batch)):
        score(part := batch.take(rows))
        batch.put(rows, part)
