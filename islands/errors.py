"""The errors that users meet, and the checks that raise them."""

import difflib
import math
from collections.abc import Iterable
from numbers import Integral, Real
from typing import Any


class InputError(ValueError, TypeError):
    """Something that the user gave cannot be used. The message names the cause."""


class RunError(RuntimeError):
    """A run that began could not go on."""


def check_name(what: str, name: Any, known: Iterable[str]) -> None:
    """Refuse a name that is not among `known`, suggesting the nearest."""
    names = list(known)
    if isinstance(name, str) and name in names:
        return
    nearest = difflib.get_close_matches(str(name).lower(), [n.lower() for n in names], n=1)
    if nearest:
        spelt = next(n for n in names if n.lower() == nearest[0])
        raise InputError(f"unknown {what} {name!r}: did you mean {spelt!r}?")
    raise InputError(f"unknown {what} {name!r}: choose from {', '.join(names)}")


def check_count(name: str, value: Any, least: int = 1) -> int:
    """A whole number of at least `least`. Whole floats such as 1e5 pass."""
    whole = isinstance(value, Integral) or (isinstance(value, Real) and float(value).is_integer())
    if isinstance(value, bool) or not whole or value < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}")
    return int(value)


def check_number(name: str, value: Any, low: float = -math.inf, high: float = math.inf) -> float:
    """A finite number from `low` to `high`."""
    if isinstance(value, bool) or not isinstance(value, Real) or not math.isfinite(value):
        raise InputError(f"{name} must be a finite number, not {value!r}")
    if not low <= float(value) <= high:
        span = f"at least {low:g}" if high == math.inf else f"from {low:g} to {high:g}"
        raise InputError(f"{name} must be {span}, not {value!r}")
    return float(value)


def check_switch(name: str, value: Any) -> bool:
    if value not in (True, False):
        raise InputError(f"{name} must be True or False, not {value!r}")
    return bool(value)
