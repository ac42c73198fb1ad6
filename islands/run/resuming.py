"""Going on from a stored run: what must match, and what is taken from its folder."""

from typing import Any

import numpy as np

from islands import problems
from islands.archipelago.messages import Report
from islands.errors import InputError
from islands.hosts.host import Host
from islands.problem.program import Program
from islands.record.description import SEARCH, describe, holds_object
from islands.run import identity
from islands.run.search import Search


def stored_objective(run: dict[str, Any]) -> Any:
    """The objective of a run that was given a built-in problem or `file.py:name`."""
    stored = run["problem"]["objective"]
    if isinstance(stored, str):
        return stored
    if "problem" in stored:
        return problems.get(**stored["problem"])
    if stored.get("name") == "Program":
        return Program(stored["command"], stored["files"])
    raise InputError(f"this run's objective, {stored.get('object')}, is not stored with it: give it again")


def stored_settings(run: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    """The stored settings, overridden by those `given`."""
    settings = dict(run["settings"])
    if run["problem"]["args"]:
        settings["args"] = run["problem"]["args"]
    for name, value in settings.items():
        if name not in given and holds_object(value):
            raise InputError(f"this run's {name} is code or data that is not stored with it: pass {name}= again")
    return settings | given


def check_same(search: Search, earlier: dict[str, Any]) -> None:
    """Refuse to go on with another problem, or another search of it."""
    now, then = search.run, earlier
    pairs: dict[str, Any] = {name: (now["problem"][name], then["problem"][name]) for name in ("bounds", "direction")}
    pairs["order of variables"] = [list(run["problem"]["bounds"]) for run in (now, then)]
    pairs["number of constraints"] = len(now["settings"]["constraints"]), len(then["settings"]["constraints"])
    pairs["seed"] = then["seed"] if search.settings.seed is None else search.settings.seed, then["seed"]
    pairs |= {name: (now["settings"][name], then["settings"][name]) for name in SEARCH}
    for name, (ours, theirs) in pairs.items():
        if ours != theirs:
            raise InputError(f"cannot resume with another {name}: the run has {_short(theirs)}, not {_short(ours)}")
    if (args := then["problem"]["args"]) is not None and not (holds_object(args) or search.settings.allow_changed):
        given = describe(search.settings.args)
        identity.refuse(f"args have changed from {_short(args)} to {_short(given)}" if given != args else None)


def check_objective(checkpoint: dict[str, Any], host: Host) -> None:
    """Score the stored best and a few early points again. A run of format 1 has only its islands' bests."""
    reports = [Report(*fields) for fields in checkpoint["coordinator"]["latest"]]
    bests = identity.bests_of(reports, len(checkpoint["best"][0]))
    early = checkpoint["identity"]["early"] if "identity" in checkpoint else bests[-3:]
    stored = list({point[0].tobytes(): identity.Point(*point) for point in [*bests[:1], *(early or ())]}.values())
    if stored:
        genes = np.array([point.genes for point in stored])
        identity.refuse(identity.changed_score(stored, identity.points_of(genes, host.score(genes))))


def _short(value: Any) -> str:
    text = str(value)
    return text if len(text) < 120 else text[:117] + "..."
