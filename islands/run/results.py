"""The result of a search, from what its coordinator knows."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from islands.archipelago import statistics
from islands.archipelago.archive import Archive
from islands.archipelago.coordinator import Coordinator
from islands.archipelago.messages import Report
from islands.archipelago.statistics import BEST, BEST_COST, BEST_VALUE, BEST_VIOLATION, EPOCH, FAILURES, NFEV, NIT
from islands.archipelago.violations import active_among
from islands.record.front import fields_of, front_table
from islands.record.result import Result
from islands.record.tables import Tables, alternatives_table
from islands.run.messages import message_of, shortfall_of
from islands.run.noisy import NoisyAnswer
from islands.run.noisy_front import NoisyFront


def result_of(
    coordinator: Coordinator, noisy: NoisyAnswer, tables: Tables, peeks: Sequence[Report], **fields: Any
) -> tuple[Result, np.ndarray]:
    """The result, with these further `fields`, and the genes of its `x`."""
    plan, space = coordinator.plan, coordinator.plan.space
    summaries, details = coordinator.standing(peeks)
    leader = int(summaries[:, BEST_COST].argmin())
    best, nfev, detail = summaries[leader], int(summaries[:, NFEV].sum()) + noisy.spent, details.get(leader) or {}
    front, found, is_noisy = coordinator.front_with(peeks), best[BEST_COST] < math.inf, noisy.applies
    error, errors = 0.0, None
    if is_noisy and front and isinstance(noisy, NoisyFront):
        front, errors = noisy.tested(front, summaries)
        error = float(errors.max(initial=0))
    elif is_noisy:
        measured = noisy.current(summaries)
        error, detail = measured.error, measured._asdict()
        statistics.set_best(best, measured.genes, measured.value, measured.violation, plan.sign)

    genes = statistics.point_of(best, BEST) if found else (space.low + space.high) / 2
    answer: dict[str, Any] = {
        "x": space.point(genes),
        "fun": float(best[BEST_VALUE]),
        "violation": float(best[BEST_VIOLATION]),
        "constraints": np.array(detail.get("constraints", ()), dtype=float),
        "info": dict(detail.get("info", {})),
        "at_bounds": space.at_bounds(genes) if found else [],
    }
    if front:
        several, points = fields_of(front, space)
        answer, genes = answer | several, points.genes

    view = tables.view(coordinator.open_entries(peeks))
    archive = Archive(space) if is_noisy else coordinator.archive_with(peeks)  # Under noise, optima cannot be ranked.

    def read(name: str, as_arrays: bool = False) -> Any:
        if name == "front" and front:
            return front_table(space, front.goals, points, errors)
        if name == "alternatives":  # A preset's islands note their optima. Other islands have only their bests.
            bests = summaries[[leader]] if plan.priors or is_noisy else summaries
            return alternatives_table(space, plan.sign, *archive.ranked_with(bests))
        return view(name, as_arrays)

    shortfall = shortfall_of(coordinator, best, nfev)
    return Result(
        **answer,
        **fields,
        nfev=nfev,
        nit=int(summaries[:, NIT].max()),
        success=shortfall is None,
        message=message_of(coordinator, summaries, shortfall, answer["at_bounds"], error),
        seed=plan.seed,
        stop=coordinator.stop,
        n_failures=int(summaries[:, FAILURES].sum()),
        epochs=int(summaries[:, EPOCH].max()) + 1,
        fun_error=error,
        active=active_among(answer["constraints"], [details.get(leader), *details.values()]),
        _read=read,
    ), genes
