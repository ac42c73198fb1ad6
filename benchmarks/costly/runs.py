"""Running an optimiser on the clock. Peers' results are kept in benchmarks/.cache by their set-up."""

import contextlib
import hashlib
import json
import time
from importlib import metadata
from pathlib import Path
from typing import Any

import islands
from benchmarks.costly import peers
from benchmarks.costly.clock import Clock
from benchmarks.quality.trial import Over, Task, Trial

CACHE = Path(__file__).parent.parent / ".cache" / "costly"


def peer(task: Task, name: str, workers: int = 1) -> dict[str, Any]:
    versions = [metadata.version(package) for package in (peers.PACKAGES[name.split()[0]], "numpy", "ioh")]
    sources = [Path(__file__).with_name(file).read_bytes() for file in ("peers.py", "clock.py")]
    set_up = hashlib.sha256(repr([versions, sources]).encode()).hexdigest()[:12]
    path = CACHE / f"{name} {set_up}" / "-".join(map(str, [*task, workers]))
    if not path.exists():
        result = Clock(task, workers).run((peers.ALONE | peers.PARALLEL)[name])
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(result))
    return json.loads(path.read_text())


def ours(task: Task, **settings: Any) -> tuple[float, float]:
    """The final gap, and the processor's seconds an evaluation."""
    trial, began = Trial(task), time.process_time()
    with contextlib.suppress(Over):
        islands.minimize(trial.many, trial.bounds, batch=True, max_evals=task.budget, seed=task.seed, **settings)
    return trial.gap, (time.process_time() - began) / trial.spent


def ours_asynchronously(clock: Clock) -> None:
    task = clock.task
    search = islands.Archipelago(
        clock.trial.bounds, max_evals=task.budget, seed=task.seed, parallel=clock.workers, repeatable=False
    )
    while True:
        for x in search.ask(clock.free) if clock.free else ():
            clock.start(x, x)
        search.tell(*clock.finish())
