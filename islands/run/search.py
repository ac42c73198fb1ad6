"""A search: its objective, plan, islands and coordinator, made from what the user gave or from a checkpoint."""

import dataclasses
import math
import secrets
from collections.abc import Sequence
from pathlib import Path
from time import monotonic
from typing import Any

import numpy as np

from islands.algorithms.linear_constraints import linear_constraints
from islands.archipelago import statistics
from islands.archipelago.archive import Archive
from islands.archipelago.asynchronous import Asynchronous
from islands.archipelago.coordinator import Coordinator
from islands.archipelago.island import Island
from islands.archipelago.messages import Order, Report
from islands.archipelago.plan import make_plan, max_evals_of
from islands.archipelago.pooled import Pooled
from islands.archipelago.violations import active_among
from islands.config import parts
from islands.errors import InputError
from islands.evaluation import constraints
from islands.evaluation.compiled import BuiltIn
from islands.evaluation.goals import goals_for
from islands.evaluation.objective import Objective
from islands.evaluation.program import Program
from islands.hosts.host import Host
from islands.record.description import describe_run
from islands.record.front import fields_of, front_table
from islands.record.result import Result
from islands.record.tables import Tables, alternatives_table
from islands.run import resuming, sharing
from islands.run.callback import Callback
from islands.run.identity import Identity
from islands.run.messages import message_of, shortfall_of
from islands.run.noisy import NoisyAnswer
from islands.run.noisy_front import NoisyFront
from islands.settings import Settings
from islands.space.space import Space

TIME_FOR_FINALISTS = 0.12  # The share of `max_time` that a noisy run keeps for testing its answer.


def objective_from(fun: Any, bounds: Any, settings: Settings, sign: float = 1.0) -> Objective:
    function = parts.load(fun) if isinstance(fun, str) and ":" in fun else fun
    if not callable(function):
        raise InputError(f"the objective must be a function, or a problem from islands.problems.get, not {fun!r}")
    built_in = isinstance(function, BuiltIn)
    if bounds is None and not built_in:
        raise InputError("bounds are needed: [(low, high), ...], or {name: variable, ...}")
    space = Space(function.bounds if bounds is None else bounds, settings.x0)
    if built_in and (space.names or len(space.variables) != len(function.bounds) or settings.args):
        raise InputError(f"this problem takes a list of {len(function.bounds)} bounds, and no args")
    goals = goals_for(function, settings.objectives, settings.target, sign)
    if isinstance(function, Program):
        function = function.for_run(space, len(goals) if goals else 1, settings.out, settings.timeout)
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
        goals=goals,
    )


class Search:
    """`earlier` is the `run.json` of a run that goes on, whose plan holds."""

    def __init__(self, fun: Any, bounds: Any, sign: float, settings: Settings, earlier: Any = None) -> None:
        self.began, self.settings = monotonic(), settings
        self.end = self.began + (settings.max_time or math.inf)
        self.objective, callback = objective_from(fun, bounds, settings, sign), settings.code("callback")
        goals = self.objective.goals
        settings = dataclasses.replace(
            settings, keep_evaluations=sharing.keeps_evaluations(settings, self.objective, earlier)
        )
        self.known = sharing.known_results(settings, self.objective, sign, earlier)
        self.settings = settings = dataclasses.replace(settings, objectives=goals.describe() if goals else None)
        space = self.objective.space
        self.callback = callback and Callback(callback, max_evals_of(settings, space))
        seed = earlier["seed"] if earlier else secrets.randbits(32) if settings.seed is None else settings.seed
        first = dataclasses.replace(settings, **earlier["first_limits"]) if earlier else settings
        unwatched = self.objective.compilable and not (first.callback or first.patience or goals)
        self.plan = make_plan(first, space, sign, seed, unwatched, self.objective.compilable)
        self.run = describe_run(secrets.token_hex(8), fun, settings, self.plan) | {
            "known": len(self.known.batch) if self.known else 0
        }
        if earlier:
            resuming.check_same(self.run, earlier, settings)
            self.plan = make_plan(first, space, sign, seed, unwatched, self.objective.compilable, earlier["plan"])
            self.run |= {name: earlier[name] for name in ("id", "first_limits", "plan")}
        self.plan = dataclasses.replace(self.plan, linear=linear_constraints(self.objective.constraints, space))
        self.out: Path | None = None

    def start(self, checkpoint: dict[str, Any] | None = None) -> list[Island]:
        """Set up the coordinator, and return the islands for a host to take."""
        plan, stored = self.plan, checkpoint or {}
        self.identity = Identity(self.objective, self.settings, self.run, stored.get("identity"))
        kind = Pooled if plan.parallel else Asynchronous if plan.migration.asynchronous else Coordinator
        self.coordinator = coordinator = kind(plan, self.settings, stored.get("coordinator"))
        self.tables = Tables(
            coordinator.log.entries, plan.space, plan.sign, plan.keep_evaluations, stored.get("tables"), plan.goals
        )
        self.elapsed_before = stored.get("elapsed", 0.0)
        states = stored.get("islands", [None] * plan.n_islands)
        self.evaluations = sharing.evaluations_for(
            plan, self.objective, self.settings, self.known, stored.get("evaluations")
        )
        islands = [Island(number, plan, state, self.evaluations) for number, state in enumerate(states)]
        for island, state in zip(islands, states, strict=True):
            island.orders += [Order(**order) for order in state["orders"]] if state else ()
        if isinstance(coordinator, Pooled):
            coordinator.attach(islands)
        if self.known and coordinator.front and not stored:
            coordinator.front.add(self.known.batch)
        if self.settings.out or self.settings.on_ray:  # A state that cannot be stored is refused before any work.
            for island in {id(island.recipe): island for island in islands}.values():
                island.store()
        self.noisy = (NoisyFront if plan.goals else NoisyAnswer)(coordinator, stored.get("noisy"), self.evaluations)
        if stored.get("stop") == "callback":
            self._show_callback()
        if self.noisy.finalists:
            coordinator.stop = None
        self.noisy.review()
        return islands

    def step(self, host: Host, deadline: float = math.inf) -> None:
        """Orders go out and reports come in. Each epoch that is then complete is settled."""
        coordinator = self.coordinator
        if self.noisy.finalists:
            return self.noisy.step(host, deadline)
        host.send(coordinator.orders(host.runs_ahead))
        coordinator.receive(host.work(deadline))
        while coordinator.settle():
            self.identity.remember(coordinator.summaries, coordinator.details)
            self._show_callback()
            if coordinator.noise.found:
                self.noisy.review(is_late=monotonic() > self.end - TIME_FOR_FINALISTS * (self.settings.max_time or 0))
                if self.noisy.finalists:
                    return
        if self.evaluations is not None and coordinator.stop in (None, "max_evals", "rule"):
            coordinator.stop = self.evaluations.ending or coordinator.stop

    def snapshot(self, islands: Sequence[Island]) -> tuple[Result, np.ndarray, dict[str, Any]]:
        """The result so far, the best's genes, and the checkpoint that `start` goes on from."""
        coordinator, peeks = self.coordinator, [island.report() for island in islands]
        result, genes = self._result(peeks if coordinator.is_cut_off else ())
        # An island that was brought back from a snapshot must replay these, to catch up with its own reports.
        replays = [
            [order._asdict() for order in island.orders if order.epoch >= 0 and coordinator.has_heard(order)]
            for island in islands
        ]
        states = [island.store() | {"orders": orders} for island, orders in zip(islands, replays, strict=True)]
        checkpoint = {
            "coordinator": coordinator.store(peeks),
            "islands": states,
            "noisy": self.noisy.store(),
            "evaluations": None if self.evaluations is None else self.evaluations.store(),
            "identity": self.identity.store(*coordinator.standing(peeks), failed=coordinator.stop == "error"),
        }
        return result, genes, checkpoint | {"elapsed": result.elapsed, "stop": coordinator.stop}

    def result(self, islands: Sequence[Island] = ()) -> Result:
        """The result as of the last settled epoch, with what `islands` have done since."""
        return self._result([island.report() for island in islands] if self.coordinator.is_cut_off else ())[0]

    def _show_callback(self) -> None:
        if self.callback and self.callback.stops(self._result(())[0]) and not self.coordinator.stop:
            self.coordinator.stop = "callback"

    def _result(self, peeks: Sequence[Report]) -> tuple[Result, np.ndarray]:
        coordinator, space = self.coordinator, self.plan.space
        summaries, details = coordinator.standing(peeks)
        leader = int(summaries[:, statistics.BEST_COST].argmin())
        best, nfev, detail = summaries[leader], int(summaries[:, statistics.NFEV].sum()), details.get(leader) or {}
        found, error = best[statistics.BEST_COST] < math.inf, 0.0
        front, errors, is_noisy = coordinator.front_with(peeks), None, self.noisy.applies
        nfev += self.noisy.spent
        if is_noisy and front and isinstance(self.noisy, NoisyFront):
            front, errors = self.noisy.tested(front, summaries)
            error = float(errors.max(initial=0))
        elif is_noisy:
            measured = self.noisy.current(summaries)
            error, detail = measured.error, measured._asdict()
            statistics.set_best(best, measured.genes, measured.value, measured.violation, self.plan.sign)
        genes = statistics.point_of(best, statistics.BEST) if found else (space.low + space.high) / 2
        shortfall, at_bounds = shortfall_of(coordinator, best, nfev), space.at_bounds(genes) if found else []
        view, archive = self.tables.view(coordinator.open_entries(peeks)), coordinator.archive_with(peeks)

        archive = Archive(space) if is_noisy else archive  # Its values are luck.

        several: dict[str, Any] = {}
        if front:
            several, points = fields_of(front, space)
            at_bounds = several["at_bounds"]

        def read(name: str, as_arrays: bool = False) -> Any:
            if name == "front" and front:
                return front_table(space, front.goals, points, errors)
            if name == "alternatives":
                only_best = self.plan.priors or is_noisy  # A preset's islands note their optima.
                bests = summaries[[leader]] if only_best else summaries
                return alternatives_table(space, self.plan.sign, *archive.ranked_with(bests))
            return view(name, as_arrays)

        result = Result(
            x=space.point(genes),
            fun=float(best[statistics.BEST_VALUE]),
            nfev=nfev,
            nit=int(summaries[:, statistics.NIT].max()),
            success=shortfall is None,
            message=message_of(coordinator, summaries, shortfall, at_bounds, error),
            seed=self.plan.seed,
            stop=coordinator.stop,
            violation=float(best[statistics.BEST_VIOLATION]),
            constraints=np.array(detail.get("constraints", ()), dtype=float),
            info=dict(detail.get("info", {})),
            n_failures=int(summaries[:, statistics.FAILURES].sum()),
            epochs=int(summaries[:, statistics.EPOCH].max()) + 1,
            elapsed=self.elapsed_before + monotonic() - self.began,
            out=self.out,
            run=self.run,
            _read=read,
            at_bounds=at_bounds,
            fun_error=error,
        )
        active = active_among(several.get("constraints", result.constraints), [details.get(leader), *details.values()])
        return dataclasses.replace(result, **several, active=active), points.genes if front else genes
