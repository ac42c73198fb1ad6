"""A search: its objective, plan, islands and coordinator, made from what the user gave or from a checkpoint."""

import dataclasses
import math
import secrets
from collections.abc import Sequence
from pathlib import Path
from time import monotonic
from typing import Any

import numpy as np

from islands import parts
from islands.archipelago import ledger
from islands.archipelago.asynchronous import Asynchronous
from islands.archipelago.coordinator import Coordinator
from islands.archipelago.island import Island
from islands.archipelago.messages import Order, Report
from islands.archipelago.plan import make_plan
from islands.errors import InputError
from islands.problem import constraints
from islands.problem.objective import Objective
from islands.problem.space import Space
from islands.record.description import describe_run
from islands.record.result import Result
from islands.record.tables import Tables
from islands.run.identity import Identity
from islands.settings import Settings

MESSAGES = {
    None: "still running",
    "max_evals": "used the budget of {max_evals:,} evaluations (max_evals)",
    "max_generations": "reached max_generations, {settings.max_generations:,}",
    "max_time": "reached max_time, {settings.max_time:g} s",
    "target": "reached the target, {settings.target:g}",
    "patience": "no better best for {settings.patience:,} epochs (patience)",
    "callback": "stopped by the callback",
    "rule": "every island met its recipe's own stopping rule",
    "failures": "gave up early",
    "interrupted": "interrupted",
    "error": "ended by an error",
}


def objective_from(fun: Any, bounds: Any, settings: Settings) -> Objective:
    function = parts.load(fun) if isinstance(fun, str) and ":" in fun else fun
    if not callable(function):
        raise InputError(f"the objective must be a function, or a problem from islands.problems.get, not {fun!r}")
    built_in = hasattr(function, "compiled_objective")
    if bounds is None and not built_in:
        raise InputError("bounds are needed: [(low, high), ...], or {name: variable, ...}")
    space = Space(function.bounds if bounds is None else bounds, settings.x0)
    if built_in and (space.names or len(space.variables) != len(function.bounds) or settings.args):
        raise InputError(f"this problem takes a list of {len(function.bounds)} bounds, and no args")
    return Objective(
        function,
        space,
        settings.args,
        settings.batch or built_in,
        [
            constraints.normalise(parts.load(given) if isinstance(given, str) else given)
            for given in settings.constraints
        ],
        settings.on_error == "skip",
        settings.retries,
        settings.code("setup"),
    )


class Search:
    """`earlier` is the `run.json` of a run that goes on, whose first limits fixed the plan."""

    def __init__(self, fun: Any, bounds: Any, sign: float, settings: Settings, earlier: Any = None) -> None:
        self.began, self.settings = monotonic(), settings
        self.objective, self.callback = objective_from(fun, bounds, settings), settings.code("callback")
        seed = earlier["seed"] if earlier else secrets.randbits(32) if settings.seed is None else settings.seed
        first = dataclasses.replace(settings, **earlier["first_limits"]) if earlier else settings
        unwatched = self.objective.compilable and not (first.callback or first.patience)
        self.plan = make_plan(first, self.objective.space, sign, seed, unwatched)
        self.run = describe_run(secrets.token_hex(8), fun, settings, self.plan)
        if earlier:
            schedule = {name: earlier["plan"][name] for name in self.plan.schedule()}
            self.plan = dataclasses.replace(self.plan, **schedule)
            self.run |= {name: earlier[name] for name in ("id", "first_limits", "plan")}
        self.out: Path | None = None

    def start(self, checkpoint: dict[str, Any] | None = None) -> list[Island]:
        """Set up the coordinator, and return the islands for a host to take."""
        plan, stored = self.plan, checkpoint or {}
        self.identity = Identity(self.objective, self.settings, self.run, stored.get("identity"))
        kind = Asynchronous if plan.migration.asynchronous else Coordinator
        self.coordinator = kind(plan, self.settings, stored.get("coordinator"))
        self.tables = Tables(self.coordinator.log, plan.space, plan.sign, stored.get("tables"))
        self.elapsed_before = stored.get("elapsed", 0.0)
        self.backlog = [Order(*fields) for fields in stored.get("backlog", ())]
        """Orders that islands must replay to catch up with their own reports."""
        states = stored.get("islands", [None] * plan.n_islands)
        return [Island(number, plan, state) for number, state in enumerate(states)]

    def settle(self) -> None:
        """Settle every epoch whose reports are in, showing each to the callback."""
        while self.coordinator.settle():
            self.identity.remember(self.coordinator.latest.values())
            if self.callback and self.callback(self.result()) and not self.coordinator.stop:
                self.coordinator.stop = "callback"

    def snapshot(self, islands: Sequence[Island]) -> tuple[Result, np.ndarray, dict[str, Any]]:
        """The result so far, the best's genes, and the checkpoint that `start` goes on from."""
        peeks = self.coordinator.freshest([island.report() for island in islands])
        result, genes = self._result(peeks if self.coordinator.is_cut_off else ())
        state = {"coordinator": self.coordinator.store(peeks), "islands": [island.store() for island in islands]}
        state["identity"] = self.identity.store(peeks, failed=self.coordinator.stop == "error")
        heard = [tuple(order) for island in islands for order in island.orders if self.coordinator.has_heard(order)]
        return (
            result,
            genes,
            state | {"backlog": heard, "elapsed": result.elapsed, "best": (genes, result.fun, result.violation)},
        )

    def result(self) -> Result:
        """The result as of the last settled epoch."""
        return self._result(())[0]

    def _result(self, peeks: Sequence[Report]) -> tuple[Result, np.ndarray]:
        coordinator, space = self.coordinator, self.plan.space
        summaries = np.array([peek.summary for peek in peeks]) if peeks else coordinator.summaries
        leader = int(summaries[:, ledger.BEST_COST].argmin())
        best = summaries[leader]
        found = best[ledger.BEST_COST] < math.inf
        genes = best[ledger.HEADER : ledger.HEADER + space.dim] if found else (space.low + space.high) / 2
        excess, info = (peeks[leader].details if peeks else coordinator.details[leader]) or ((), {})
        nfev, violation = int(summaries[:, ledger.NFEV].sum()), float(best[ledger.BEST_VIOLATION])

        message = MESSAGES[coordinator.stop].format(settings=self.settings, max_evals=coordinator.max_evals)
        shortfall = None
        if not found:
            shortfall = f"all {nfev:,} evaluations failed, or gave NaN or infinity" if nfev else "nothing was evaluated"
        elif violation > 0:
            shortfall = f"no feasible point was found, and the least violation is {violation:.3g}"
        elif self.settings.target is not None and best[ledger.BEST_COST] > coordinator.target:
            shortfall = "the target was not reached"
        return Result(
            x=space.point(genes),
            fun=float(best[ledger.BEST_VALUE]),
            nfev=nfev,
            nit=int(summaries[:, ledger.NIT].max()),
            success=shortfall is None,
            message=f"{message}: {shortfall}" if shortfall else message,
            seed=self.plan.seed,
            stop=coordinator.stop,
            violation=violation,
            constraints=np.array(excess, dtype=float),
            info=dict(info),
            n_failures=int(summaries[:, ledger.FAILURES].sum()),
            epochs=int(summaries[:, ledger.EPOCH].max()) + 1,
            elapsed=self.elapsed_before + monotonic() - self.began,
            out=self.out,
            run=self.run,
            _read=self.tables.view(coordinator.open_entries(peeks)),
        ), genes
