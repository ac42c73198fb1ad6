"""Going on from a stored run: what must match, and what is taken from its folder."""

from typing import Any

from islands.config import parts
from islands.errors import InputError
from islands.evaluation.program import Program
from islands.record.description import SEARCH, describe, holds_object
from islands.run import identity
from islands.settings import FIELDS, Settings


def stored_objective(run: dict[str, Any]) -> Any:
    """The objective of a run that was given a built-in problem or `file.py:name`."""
    stored = run["problem"]["objective"]
    if isinstance(stored, str):
        return stored
    if "problem" in stored:
        from islands import problems

        return problems.get(**stored["problem"])
    if stored.get("name") == "Program":
        return parts.build("objective", stored, {"Program": Program})
    raise InputError(f"this run's objective, {stored.get('object')}, is not stored with it: give it again")


def stored_settings(run: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    """The stored settings, overridden by those `given`."""
    settings = dict(run["settings"])
    if run["problem"]["args"]:
        settings["args"] = run["problem"]["args"]
    for name, value in settings.items():
        if name not in given and holds_object(value):
            raise InputError(f"a run's folder cannot hold the code or data in {name}: pass {name}= again")
    return settings | given


def check_same(now: dict[str, Any], then: dict[str, Any], settings: Settings) -> None:
    """Refuse to go on with another problem, or another search of it."""
    pairs: dict[str, Any] = {name: (now["problem"][name], then["problem"][name]) for name in ("bounds", "direction")}
    pairs["order of variables"] = [list(run["problem"]["bounds"]) for run in (now, then)]
    pairs["number of constraints"] = len(now["settings"]["constraints"]), len(then["settings"]["constraints"])
    pairs["set of objectives"] = [list((run["settings"].get("objectives") or {}).items()) for run in (now, then)]
    pairs["seed"] = then["seed"] if settings.seed is None else settings.seed, then["seed"]
    pairs |= {name: (now["settings"][name], then["settings"][name]) for name in SEARCH}
    for name in ("parallel", "repeatable", "check_first"):  # Format 1 had none of them.
        pairs[name] = now["settings"][name], then["settings"].get(name, FIELDS[name].default)
    for name, (ours, theirs) in pairs.items():
        if ours != theirs:
            raise InputError(f"cannot resume with another {name}: the run has {_short(theirs)}, not {_short(ours)}")
    if (args := then["problem"]["args"]) is not None and not (holds_object(args) or settings.allow_changed):
        given = describe(settings.args)
        identity.refuse(f"args have changed from {_short(args)} to {_short(given)}" if given != args else None)


def _short(value: Any) -> str:
    text = str(value)
    return text if len(text) < 120 else text[:117] + "..."
