"""One run of a study, boiled down to its record: a summary, and three small tables."""

import contextlib
import functools
import secrets
import traceback
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

import topologies
from islands import api
from islands.algorithms.operators.neighbourhoods import graph_of, plain_graph
from islands.algorithms.stream import derive
from islands.archipelago.mail import KINDS, MIGRANT
from islands.config import parts
from islands.errors import InputError
from islands.evaluation.batch import Batch
from islands.evaluation.objective import Objective
from islands.hosts.local import LocalHost
from islands.record.convergence import (
    Course,
    columns_of,
    course_of,
    held_by_epoch,
    links_of,
    places_of,
    sign_of,
    spent_by_epoch,
)
from islands.record.description import holds_object
from islands.record.result import Result
from islands.run.identity import Point, points_of
from islands.run.search import objective_from
from islands.run.signals import Terminated
from islands.settings import Settings
from islands.space.space import Space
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
Record = dict[str, Any]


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

    def __call__(self, trials: Sequence[Trial]) -> list[Record]:
        with parts.loading_once(self.id):
            return [self._record(trial) for trial in trials]

    def score(self, question: tuple[tuple[int, int], np.ndarray]) -> list[Point] | None:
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
        return objective_from(case.fun, case.bounds, Settings.of(self.keywords(trial) | more))

    def keywords(self, trial: Trial) -> dict[str, Any]:
        shared, own = self.settings[trial.setting].keywords, self.cases[trial.case].settings
        return shared | own | {"seed": trial.seed, "progress": False}

    def search(self, trial: Trial, **more: Any) -> Result:
        case = self.cases[trial.case]
        result = (api.minimize if case.sign > 0 else api.maximize)(case.fun, case.bounds, **self.keywords(trial) | more)
        if result.stop == "interrupted":
            raise KeyboardInterrupt
        return result

    def _record(self, trial: Trial) -> Record:
        try:
            result = self.search(trial)
        except Terminated:
            raise
        except (Exception, SystemExit) as error:
            return failure(error)
        if not np.isfinite(result.fun):
            return {"summary": {"failure": result.message}}
        points = []
        with contextlib.suppress(ValueError, InputError):  # A choice among arrays cannot be traced back to its gene.
            points.append(Point(Space(self.cases[trial.case].bounds, result.x).x0[0], result.fun, result.constraints))
        return record_of(result) | {"points": points}


def failure(error: BaseException) -> Record:
    cause = " ".join("".join(traceback.format_exception_only(error)).split())
    return {"summary": {"failure": cause.encode(errors="backslashreplace").decode()[:1000]}}


def record_of(result: Result) -> Record:
    sign, history = sign_of(result), columns_of(result.history)
    held = held_by_epoch(history, sign)
    course = course_of(history, columns_of(result.improvements), sign)
    links, graph = np.array([*links_of(result.migrations, history, held, sign).values()], dtype=float), _graph(result)
    sent, accepted, improved = links[3:, links[0] == MIGRANT].sum(axis=1).tolist()
    if graph and held.shape[1] == 1:
        links = np.zeros((len(links), len(graph.edges)))
        links[0], links[1:3] = len(KINDS), graph.edges.T
    spent = np.diff(spent_by_epoch(history), axis=0, prepend=0)[places_of(history, history["epoch"]), history["island"]]
    summary = {
        "value": result.fun,
        "violation": result.violation,
        "nfev": result.nfev,
        "dim": len(result.x),
        "islands": held.shape[1],
        "elites": bool(result.run["plan"]["exchange"]),
        "diversity": float(spent @ history["diversity"] / spent.sum()),
        "separation": float(spent @ history["separation"] / spent.sum()),
        "takeover": takeover(held),
        "accepted_share": accepted / sent if sent else None,
        "improved_share": improved / sent if sent else None,
    }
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
