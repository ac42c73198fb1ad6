"""Running an optimiser on a task. Peers' results are kept in benchmarks/.cache, and ours are always run afresh."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import islands
from benchmarks.discrete.peers import PEERS
from benchmarks.discrete.tasks import Task, Trial

CACHE = Path(__file__).parent.parent / ".cache" / "discrete"
OURS = "Islands"


def kept(name: str, compute: Callable[[], Any]) -> Any:
    path = CACHE / f"{name}.json"
    if not path.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(compute()))
    return json.loads(path.read_text())


def curve(optimiser: str, task: Task, budget: int, seed: int) -> list[tuple[int, float]]:
    trial = Trial(task, budget, seed)
    if optimiser == OURS:
        return trial.run(lambda trial: islands.minimize(trial, task.bounds, max_evals=budget, seed=seed))
    return kept(f"{optimiser} {task.name} {budget} {seed}", lambda: trial.run(PEERS[optimiser]))


def best(optimiser: str, task: Task, budget: int, seed: int) -> float:
    return curve(optimiser, task, budget, seed)[-1][1]
