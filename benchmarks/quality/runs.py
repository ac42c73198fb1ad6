"""Running an optimiser on tasks. Peers' results are kept in benchmarks/.cache by their set-up. Ours are run afresh."""

import contextlib
import hashlib
import json
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np

import islands
import islands.problems
from benchmarks.quality.peers import LARGE_PEERS, PACKAGES, PEERS
from benchmarks.quality.trial import Over, Task, Trial

CACHE = Path(__file__).parent.parent / ".cache" / "quality"
REPORT_INSTANCES = range(6, 11)


def bbob(dim: int, evals_a_variable: int, instances: Iterable[int]) -> list[Task]:
    return [Task(f, instance, dim, evals_a_variable * dim) for f in range(1, 25) for instance in instances]


def ours(task: Task, **settings: Any) -> float:
    trial = Trial(task)
    with contextlib.suppress(Over):
        islands.minimize(trial.many, trial.bounds, batch=True, seed=task.seed, **{"max_evals": task.budget} | settings)
    return trial.gap


def peer(task: Task, name: str) -> float:
    path = CACHE / f"{name} {_set_up(name, task.function)}" / "-".join(map(str, task))
    if not path.exists():
        trial = Trial(task)
        with contextlib.suppress(Over):
            (PEERS | LARGE_PEERS)[name](trial)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(float(trial.gap)))
    return json.loads(path.read_text())


def _set_up(name: str, function: int | str) -> str:
    """A digest of all that a peer's result follows from: its version, how it is called, and the problem's code."""
    problem = "ioh" if isinstance(function, int) else "minionpy" if function.startswith("cec") else None
    packages = [PACKAGES[name.split()[0]], "numpy", *filter(None, [problem])]
    sources = [Path(__file__).with_name(file) for file in ("peers.py", "trial.py")]
    sources += [] if problem else sorted(Path(islands.problems.__file__).parent.glob("*.py"))
    made_from = [[metadata.version(package) for package in packages], [path.read_bytes() for path in sources]]
    return hashlib.sha256(repr(made_from).encode()).hexdigest()[:12]


def gaps(tasks: list[Task], optimiser: str | dict[str, Any]) -> np.ndarray:
    """The final gaps of a peer, or of `islands.minimize` with these settings."""
    return np.array([peer(t, optimiser) if isinstance(optimiser, str) else ours(t, **optimiser) for t in tasks])
