"""The record of one run of a study: a summary, and three small tables."""

import functools
import traceback
from typing import Any

import numpy as np

import topologies
from islands.algorithms.catalogue import RECIPES
from islands.algorithms.operators.neighbourhoods import graph_of, plain_graph
from islands.algorithms.stream import derive
from islands.archipelago.mail import KINDS, MIGRANT
from islands.evaluation.goals import sign_of
from islands.record.convergence import (
    Course,
    arrays_of,
    course_of,
    held_by_epoch,
    places_of,
    spent_by_epoch,
    traffic_of,
)
from islands.record.description import holds_object
from islands.record.result import Result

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


def failure(error: BaseException) -> Record:
    cause = " ".join("".join(traceback.format_exception_only(error)).split())
    return {"summary": {"failure": cause.encode(errors="backslashreplace").decode()[:1000]}}


def record_of(result: Result) -> Record:
    sign, history, plan = sign_of(result.run), arrays_of(result, "history"), result.run["plan"]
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
