"""Running an optimiser on a task. Peers' curves are kept in benchmarks/.cache, and ours are always run afresh."""

import contextlib
import hashlib
import json
from pathlib import Path

import islands
from benchmarks.hard.missions import Task, Trial
from benchmarks.hard.peers import PEERS
from benchmarks.quality.trial import Over

CACHE = Path(__file__).parent.parent / ".cache" / "hard"
OURS = {"hgapso": {}, "no exchange": {"exchange": False}}


def curve(optimiser: str, task: Task) -> list[tuple[int, float]]:
    """The improvements of one run of ours, or of a peer."""
    trial = Trial(task)
    if optimiser in OURS:
        settings = {"batch": True, "max_evals": task.budget, "seed": task.seed} | OURS[optimiser]
        with contextlib.suppress(Over):
            islands.minimize(trial.many, trial.bounds, **settings)
        return trial.curve
    peer = PEERS[optimiser]
    key = hashlib.sha256(peer.set_up.encode()).hexdigest()[:12]
    path = CACHE / f"{optimiser} {key}" / f"{task.mission}-{task.seed}-{task.budget}.json"
    if not path.exists():
        with contextlib.suppress(Over):
            peer.search(trial)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(trial.curve))
    return json.loads(path.read_text())
