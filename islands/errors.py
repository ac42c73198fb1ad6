"""The errors that users meet, and the checks that raise them."""

import difflib
import math
import os
import sys
from collections.abc import Iterable
from numbers import Integral, Real
from typing import Any

from islands.report.text import printable

LARGEST_COUNT = 2**63 - 1
MOST_LISTED = 40


class _Printable(Exception):
    """A message may quote names, paths and programs' output, whose control characters must not reach a terminal."""

    def __str__(self) -> str:
        return printable(super().__str__(), keep="\n\t")


class InputError(_Printable, ValueError, TypeError):
    """Something that the user gave cannot be used. The message names the cause."""


class RunError(_Printable, RuntimeError):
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
    more = f" and {len(names) - MOST_LISTED:,} more" if len(names) > MOST_LISTED else ""
    raise InputError(f"unknown {what} {name!r}: choose from {', '.join(names[:MOST_LISTED])}{more}")


def check_count(name: str, value: Any, least: int = 1, most: float = LARGEST_COUNT) -> int:
    """A whole number from `least` to `most`. Whole floats such as 1e5 pass."""
    _check_size(name, value)
    whole = isinstance(value, Integral) or (isinstance(value, Real) and float(value).is_integer())
    if isinstance(value, bool) or not whole or value < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}")
    if value > most:
        raise InputError(f"{name} is {value:.4g}, but the limit is {most:,}")
    return int(value)


def check_seed(name: str, value: Any) -> int:
    return check_count(name, value, 0, math.inf)


def check_number(name: str, value: Any, low: float = -math.inf, high: float = math.inf) -> float:
    """A finite number from `low` to `high`."""
    _check_size(name, value)
    if isinstance(value, bool) or not isinstance(value, Real) or not math.isfinite(value):
        raise InputError(f"{name} must be a finite number, not {value!r}")
    if not low <= float(value) <= high:
        span = f"at least {low:g}" if high == math.inf else f"from {low:g} to {high:g}"
        raise InputError(f"{name} must be {span}, not {value!r}")
    return float(value)


def _check_size(name: str, value: Any) -> None:
    if isinstance(value, int) and abs(value) > sys.float_info.max:
        raise InputError(f"{name} is too large: it has more than {sys.float_info.max_10_exp} digits")


def check_path(name: str, value: Any) -> str:
    if not isinstance(value, str | os.PathLike) or value == "" or "\0" in os.fsdecode(value):
        raise InputError(f"{name} must be a folder's path, not {value!r}")
    return os.fsdecode(value)


def check_switch(name: str, value: Any) -> bool:
    if value not in (True, False):
        raise InputError(f"{name} must be True or False, not {value!r}")
    return bool(value)
