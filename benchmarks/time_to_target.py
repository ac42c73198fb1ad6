"""python -m benchmarks.time_to_target: the time to come within 1e-8 of BBOB's optima, beside the peers'."""

import argparse
import contextlib
import math
from collections.abc import Iterable
from statistics import geometric_mean
from time import perf_counter

import islands
from benchmarks.quality.peers import PEERS
from benchmarks.quality.runs import REPORT_INSTANCES, bbob
from benchmarks.quality.trial import TARGETS, Over, Task, Trial
from benchmarks.speed.race import table

RIVALS = ("pycma IPOP", "pygmo sade", "minionpy jSO")


def our_seconds(task: Task) -> float:
    """A whole call of `minimize`, which stops by its own `target`. Infinite if it misses."""
    trial = Trial(task)
    target, began = trial.optimum + TARGETS[-1], perf_counter()
    result = islands.minimize(
        trial.problem, trial.bounds, batch=True, max_evals=task.budget, target=target, seed=task.seed, progress=False
    )
    return perf_counter() - began if result.success else math.inf


def peer_seconds(task: Task, name: str) -> float:
    """The peer is cut off at the very call that reaches the target."""
    trial, began = Trial(task), perf_counter()
    with contextlib.suppress(Over):
        PEERS[name](trial)
    return perf_counter() - began if trial.gap <= TARGETS[-1] else math.inf


def comparison(name: str, ours: Iterable[float], theirs: Iterable[float]) -> list[object]:
    both = [pair for pair in zip(ours, theirs, strict=True) if max(pair) < math.inf]
    ours_ms, theirs_ms = (1000 * geometric_mean(column) for column in zip(*both, strict=True))
    return [name, len(both), ours_ms, theirs_ms, theirs_ms / ours_ms, sum(own < other for own, other in both)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dim", type=int, default=10)
    parser.add_argument("--instances", type=int, default=2, choices=range(1, 6), help="of each function")
    options = parser.parse_args()
    warm_up, tasks = Task(1, 1, options.dim, 2000), bbob(options.dim, 10_000, REPORT_INSTANCES[: options.instances])
    ours, theirs = [], []
    for task in [warm_up, *tasks]:
        if (seconds := our_seconds(task)) < math.inf or task is warm_up:
            ours.append(seconds)
            theirs.append([peer_seconds(task, name) for name in RIVALS])
    ours, theirs = ours[1:], theirs[1:]
    columns = dict(zip(RIVALS, zip(*theirs, strict=True), strict=True))
    columns["The quickest of them on each problem"] = tuple(map(min, theirs))
    table(
        "Time to reach 1e-8",
        f"BBOB in {options.dim} variables, in one process, with a budget of 10,000 x D. The default solved {len(ours)} "
        f"of {len(tasks)} problems. Times are geometric means over those that the peer solved too.",
        ["Peer", "Problems", "Islands, ms", "Peer, ms", "Ratio", "Problems where Islands is quicker"],
        (comparison(name, ours, column) for name, column in columns.items()),
    )


if __name__ == "__main__":
    main()
