"""Running an optimiser on tasks. Peers' results are kept in benchmarks/.cache, and ours are always run afresh."""

import contextlib
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

import islands
from benchmarks.quality.peers import PEERS
from benchmarks.quality.trial import Over, Task, Trial

CACHE = Path(__file__).parent.parent / ".cache" / "quality"
REPORT_INSTANCES = range(6, 11)


def bbob(dim: int, evals_a_variable: int, instances: Iterable[int], integers: int = 0) -> list[Task]:
    return [Task(f, instance, dim, evals_a_variable * dim, integers) for f in range(1, 25) for instance in instances]


def ours(task: Task, **settings: Any) -> float:
    trial = Trial(task)
    bounds = [islands.Integer(*pair) for pair in trial.bounds[: task.integers]] + trial.bounds[task.integers :]
    with contextlib.suppress(Over):
        islands.minimize(trial.many, bounds, batch=True, max_evals=task.budget, seed=task.seed, **settings)
    return trial.gap


def peer(task: Task, name: str) -> float:
    path = CACHE / name / "-".join(map(str, task))
    if not path.exists():
        trial = Trial(task)
        with contextlib.suppress(Over):
            PEERS[name](trial)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(float(trial.gap)))
    return json.loads(path.read_text())


def gaps(tasks: list[Task], optimiser: str | dict[str, Any]) -> np.ndarray:
    """The final gaps of a peer, or of `islands.minimize` with these settings."""
    return np.array([peer(t, optimiser) if isinstance(optimiser, str) else ours(t, **optimiser) for t in tasks])
