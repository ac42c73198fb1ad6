"""One run of a study, boiled down to its record: a summary, and three small tables."""

import contextlib
import functools
import math
import secrets
import traceback
from collections.abc import Sequence
from dataclasses import dataclass, field
from time import monotonic
from typing import Any, NamedTuple

import numpy as np

import topologies
from islands import api
from islands.algorithms.catalogue import RECIPES
from islands.algorithms.operators.neighbourhoods import graph_of, plain_graph
from islands.algorithms.stream import derive
from islands.archipelago.mail import KINDS, MIGRANT
from islands.archipelago.plan import max_evals_of
from islands.config import parts
from islands.errors import InputError
from islands.evaluation.batch import Batch
from islands.evaluation.objective import Objective
from islands.hosts.local import LocalHost
from islands.problems import BBOB, Problem
from islands.record.convergence import (
    Course,
    arrays_of,
    course_of,
    held_by_epoch,
    places_of,
    sign_of,
    spent_by_epoch,
    traffic_of,
)
from islands.record.description import holds_object
from islands.record.result import Result
from islands.run.identity import Point, points_of
from islands.run.search import objective_from
from islands.run.signals import Terminated
from islands.settings import Settings
from islands.space.space import Space
from islands.study import fronts
from islands.study.baselines import Meter
from islands.study.cases import Case
from islands.study.grid import Setting

COLUMNS = {
    "improvements": Course._fields,
    "history": ("epoch", "island", "nfev", "best", "mean", "diversity", "separation"),
    "links": ("kind", "source", "target", "sent", "accepted", "improved"),
}
"""A record holds each table as a matrix of floats, with one of these a row."""
LINK_KINDS = (*KINDS, "neighbour")
GRAPH_MEASURES = ("diameter", "mean_path", "spectral_gap")
ROLES = {"ga": "G", "breeds": "G", "pso": "P", "enhances": "P"}
Record = dict[str, Any]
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
    """The cases on which an outside optimiser's answer is evaluated afresh."""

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
        built_in = type(self.cases[pair[0]].fun) in (Problem, BBOB)
        return not built_in or bool(self.keywords(Trial(*pair, 0)).get("constraints"))

    def keywords(self, trial: Trial) -> dict[str, Any]:
        shared, own = self.settings[trial.setting].keywords, self.cases[trial.case].settings
        return shared | own | {"seed": trial.seed, "progress": False}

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
            began, (meter, answer), noisy = monotonic(), self._metered(trial), trial.case in self.noisy
            return meter.record(answer, noisy) | {"seconds": monotonic() - began, "noisy": noisy}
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
            return self.record(trial)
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


def failure(error: BaseException) -> Record:
    cause = " ".join("".join(traceback.format_exception_only(error)).split())
    return {"summary": {"failure": cause.encode(errors="backslashreplace").decode()[:1000]}}


def record_of(result: Result) -> Record:
    sign, history, plan = sign_of(result), arrays_of(result, "history"), result.run["plan"]
    held = held_by_epoch(history, sign)
    course = course_of(history, arrays_of(result, "improvements"), sign)
    traffic = traffic_of(arrays_of(result, "migrations"), history, held, sign)
    links, graph = np.array([*traffic.values()], dtype=float), _graph(result)
    sent, accepted, improved = links[3:, links[0] == MIGRANT].sum(axis=1).tolist()
    if graph and held.shape[1] == 1:
        links = np.zeros((len(links), len(graph.edges)))
        links[0], links[1:3] = len(KINDS), graph.edges.T
    spent = np.diff(spent_by_epoch(history), axis=0, prepend=0)[places_of(history, history["epoch"]), history["island"]]
    summary = {
        "value": result.fun,
        "value_error": result.fun_error,
        "violation": result.violation,
        "nfev": result.nfev,
        "dim": len(result.x[0] if result.goals else result.x),
        "islands": held.shape[1],
        "roles": "".join(ROLES.get(getattr(RECIPES.get(r.get("name")), "role", ""), "-") for r in plan["recipes"]),
        "elites": bool(plan["exchange"]),
        "interval": plan["interval"] if held.shape[1] > 1 else None,
        "diversity": float(spent @ history["diversity"] / spent.sum()),
        "separation": float(spent @ history["separation"] / spent.sum()),
        "takeover": takeover(held),
        "accepted_share": accepted / sent if sent else None,
        "improved_share": improved / sent if sent else None,
    }
    if result.goals:  # No one island is the best.
        summary |= dict.fromkeys(("value", "value_error", "takeover", "improved_share"))
    return {
        "seconds": result.elapsed,
        "summary": summary | (_measures(graph.n, graph.edges.tobytes()) if graph else {}),
        "improvements": np.array(course, dtype=float),
        "history": np.array([history[name] for name in COLUMNS["history"]], dtype=float),
        "links": links,
    }


def takeover(held: np.ndarray) -> float | None:
    """The epochs until every island is as good as the best one was: the median, over the run's first half.

    `held` has each island's best cost by epoch. Infinity means that mostly the run ended first.
    """
    epochs, n_islands = held.shape
    if n_islands < 2 or epochs < 2:
        return None
    caught_up = np.searchsorted(-held.max(axis=1), -held[: epochs // 2].min(axis=1))
    waits = np.sort(np.where(caught_up < epochs, np.maximum(caught_up - np.arange(epochs // 2), 0), np.inf))
    return float(waits[len(waits) // 2])


def _graph(result: Result) -> topologies.Topology | None:
    """The migration topology or, for a lone swarm, its neighbourhood. None where it changes or is the user's object."""
    plan = result.run["plan"]
    (size, *others), (recipe, *_) = plan["sizes"], plan["recipes"]
    table = plan["topology"] if others else recipe.get("neighbourhood")
    if isinstance(table, dict) and "edges" in table:
        return topologies.Topology(table["n"], table["edges"])
    if others or not table or holds_object(table):
        return None
    return graph_of(plain_graph(table), size, derive(result.seed, "island", 0))


@functools.lru_cache(maxsize=256)
def _measures(n: int, edges: bytes) -> dict[str, float]:
    graph = topologies.Topology(n, np.frombuffer(edges, np.int64).reshape(-1, 2))
    try:
        measures = topologies.measure(graph)
    except topologies.TopologyError:  # It is too large.
        return {}
    return {name: round(float(getattr(measures, name)), 10) for name in GRAPH_MEASURES}  # LAPACK's last bits vary.
