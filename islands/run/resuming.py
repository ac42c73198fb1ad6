"""Going on from a stored run: what must match, and what is taken from its folder."""

import math
from typing import Any

from islands import problems
from islands.errors import InputError
from islands.hosts.host import Host
from islands.problem.program import Program
from islands.record.description import SEARCH, holds_object
from islands.run.search import Search

CLEARLY_CHANGED = 1e-6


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


def check_objective(checkpoint: dict[str, Any], host: Host) -> None:
    """Score the stored best once, and refuse a value that has clearly changed."""
    genes, value, violation = checkpoint["best"]
    if math.isnan(value):
        return
    scores = host.score(genes[None])
    for name, then, now in (("value", value, scores.values[0]), ("violation", violation, scores.violations[0])):
        if not math.isclose(then, now, rel_tol=CLEARLY_CHANGED, abs_tol=1e-12):
            raise InputError(
                f"the objective has changed: the stored best had the {name} {then:.9g}, and now has {now:.9g}. "
                "If it is noisy, or the change is meant, go on with allow_changed=True (--allow-changed)"
            )


def _short(value: Any) -> str:
    text = str(value)
    return text if len(text) < 120 else text[:117] + "..."
