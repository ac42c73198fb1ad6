"""Doing one run of a study, whether ours or an outside optimiser's."""

import contextlib
import math
import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field
from time import monotonic
from typing import Any, NamedTuple

import numpy as np

from islands import api
from islands.archipelago.plan import max_evals_of
from islands.config import parts
from islands.errors import InputError
from islands.evaluation.batch import Batch
from islands.evaluation.objective import Objective
from islands.hosts.local import LocalHost
from islands.problems import BBOB, Problem
from islands.problems.catalogue import TradeOff
from islands.record.result import Result
from islands.run.identity import Point, points_of
from islands.run.objective import objective_from
from islands.run.signals import Terminated
from islands.settings import Settings
from islands.space.space import Space
from islands.study import fronts
from islands.study.baselines import Meter
from islands.study.cases import Case
from islands.study.grid import Setting
from islands.study.records import Record, failure, record_of

Pair = tuple[int, int]
"""The numbers of a problem and a setting."""


class Trial(NamedTuple):
    case: int
    setting: int
    seed: int


@dataclass(frozen=True)
class Runner:
    """All that a worker needs. It is sent once, and then called with a few trials at a time."""

    cases: list[Case]
    settings: list[Setting]
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    """Of one sitting: a call of `Study.run`, all of whose runs get the user's files as they were first loaded."""
    noisy: frozenset[int] = frozenset()
    """The cases that other runs have found to be noisy."""

    def __call__(self, trials: Sequence[Trial]) -> list[Record]:
        with parts.loading_once(self.id):
            return [self._guarded(trial) for trial in trials]

    def score(self, question: tuple[Pair, np.ndarray]) -> list[Point] | None:
        """The points at these genes, for a problem and a setting. None where the user's code gives no scores."""
        pair, genes = question
        try:
            with parts.loading_once(self.id):
                LocalHost([], self.objective(Trial(*pair, 0), on_error="skip")).score(batch := Batch.of(genes))
                return points_of(batch)
        except Terminated:
            raise
        except (Exception, SystemExit):  # The runs will meet it too, and report it.
            return None

    def objective(self, trial: Trial, **more: Any) -> Objective:
        case = self.cases[trial.case]
        return objective_from(case.fun, case.bounds, Settings.of(self.keywords(trial) | more), case.sign)

    def is_users(self, pair: Pair) -> bool:
        """Whether its code is the user's. A built-in problem is all in its name."""
        built_in = type(self.cases[pair[0]].fun) in (Problem, TradeOff, BBOB)
        return not built_in or bool(self.keywords(Trial(*pair, 0)).get("constraints"))

    def keywords(self, trial: Trial) -> dict[str, Any]:
        shared, own = self.settings[trial.setting].keywords, self.cases[trial.case].settings
        found = {"noisy": True} if trial.case in self.noisy else {}
        return found | shared | own | {"seed": trial.seed, "progress": False}

    def search(self, trial: Trial, **more: Any) -> Result:
        case = self.cases[trial.case]
        result = (api.minimize if case.sign > 0 else api.maximize)(case.fun, case.bounds, **self.keywords(trial) | more)
        if result.stop == "interrupted":
            raise KeyboardInterrupt
        return result

    def pilot(self, trial: Trial, seconds: float) -> float:
        """Do about so many seconds of a run, and say what share of it that was."""
        if self.settings[trial.setting].optimiser:
            meter = self._metered(trial, seconds)[0]
            return meter.calls / meter.budget if monotonic() > meter.end else 1
        result = self.search(trial, max_time=seconds)
        if result.stop == "max_time":
            return max(result.nfev, 1) / self._budget(trial)
        record_of(result)
        return 1

    def record(self, trial: Trial) -> Record:
        case = self.cases[trial.case]
        if self.settings[trial.setting].optimiser:
            began, (meter, answer) = monotonic(), self._metered(trial)
            return meter.record(answer, bool(self.keywords(trial).get("noisy"))) | {"seconds": monotonic() - began}
        if case.goals:
            snapshots = fronts.Snapshots(self._budget(trial))
            result = self.search(trial, callback=snapshots.watch)
            if not len(result.fun):
                return {"summary": {"failure": result.message}}
            return record_of(result) | {"fronts": snapshots.ending_with(result.nfev, fronts.feasible_costs(result))}
        result = self.search(trial)
        if not np.isfinite(result.fun):
            return {"summary": {"failure": result.message}}
        points = []
        if self.is_users(trial[:2]):
            with contextlib.suppress(ValueError, InputError):  # A choice among arrays cannot be traced to its gene.
                points.append(Point(Space(case.bounds).encode(result.x), result.fun, result.constraints))
        return record_of(result) | {"points": points}

    def _guarded(self, trial: Trial) -> Record:
        try:
            return self.record(trial) | {"knew_of_noise": trial.case in self.noisy}
        except Terminated:
            raise
        except (Exception, SystemExit) as error:
            return failure(error)

    def _budget(self, trial: Trial) -> int:
        return max_evals_of(Settings.of(self.keywords(trial)), self.objective(trial).space) or 0

    def _metered(self, trial: Trial, seconds: float = math.inf) -> tuple[Meter, Any]:
        meter = Meter(self.objective(trial), self.cases[trial.case].sign, self._budget(trial), seconds)
        optimiser = self.settings[trial.setting].optimiser
        return meter, meter.run(parts.load(optimiser) if isinstance(optimiser, str) else optimiser, trial.seed)
