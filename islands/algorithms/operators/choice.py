"""Operators by name: from "sbx(eta=15)" or a table to a kernel and the number that tunes it."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from islands.config import parts
from islands.errors import InputError, check_count, check_name, check_number


class Operator(NamedTuple):
    """A kernel, and its one option with its value and range. An option whose default is an int is a count."""

    kernel: Any
    option: str | None = None
    strength: float = 0.0
    least: float = 0.0
    most: float = math.inf


def choose(what: str, spec: Any, known: Mapping[str, Operator]) -> tuple[str, Any, float]:
    """The name, kernel and strength of the operator that `spec` names. None stands for "none"."""
    name, options = parts.parse(spec) if isinstance(spec, str | Mapping) else ("none" if spec is None else spec, {})
    check_name(what, name, known)
    kernel, option, strength, least, most = known[name]
    for given, value in options.items():
        if option is None:
            raise InputError(f"the {what} {name!r} takes no options, so leave out {given!r}")
        check_name(f"{name} option", given, [option])
        if isinstance(strength, int):
            check_count(f"{name}'s {option}", value, int(least))
        strength = check_number(f"{name}'s {option}", value, least, most)
    return name, kernel, float(strength)
