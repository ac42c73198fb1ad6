"""A search: its plan, islands and coordinator, made from what the user gave or from a checkpoint."""

import dataclasses
import math
import secrets
from collections.abc import Sequence
from pathlib import Path
from time import monotonic
from typing import Any

import numpy as np

from islands.algorithms.linear_constraints import linear_constraints
from islands.archipelago.asynchronous import Asynchronous
from islands.archipelago.coordinator import Coordinator
from islands.archipelago.island import Island
from islands.archipelago.messages import Order, Report
from islands.archipelago.plan import max_evals_of
from islands.archipelago.planning import make_plan
from islands.archipelago.pooled import Pooled
from islands.hosts.host import Host
from islands.record.description import describe_run
from islands.record.result import Result
from islands.record.tables import Tables
from islands.run import resuming, sharing
from islands.run.callback import Callback
from islands.run.identity import Identity
from islands.run.noisy import NoisyAnswer
from islands.run.noisy_front import NoisyFront
from islands.run.objective import objective_from
from islands.run.results import result_of
from islands.settings import Settings

TIME_FOR_FINALISTS = 0.12  # The share of `max_time` that a noisy run keeps for testing its answer.


class Search:
    """`earlier` is the `run.json` of a run that is being resumed. Its plan is kept."""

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
            for island in {id(island.population.recipe): island for island in islands}.values():
                island.store()
        self.noisy = (NoisyFront if plan.goals else NoisyAnswer)(coordinator, stored.get("noisy"), self.evaluations)
        if stored.get("stop") == "callback":
            self._show_callback()
        if self.noisy.finalists:
            coordinator.stop = None
        self.noisy.review()
        return islands

    def step(self, host: Host, deadline: float = math.inf) -> None:
        """Send the orders that are due, collect reports, and close each epoch that is then complete."""
        coordinator = self.coordinator
        if self.noisy.finalists:
            return self.noisy.step(host, deadline)
        host.send(coordinator.orders(host.runs_ahead))
        coordinator.receive(host.work(deadline))
        while coordinator.settle():
            self.identity.remember(coordinator.summaries, coordinator.details)
            self._show_callback()
            if coordinator.noise.found or coordinator.stop == "target":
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
        elapsed = self.elapsed_before + monotonic() - self.began
        return result_of(self.coordinator, self.noisy, self.tables, peeks, elapsed=elapsed, out=self.out, run=self.run)
