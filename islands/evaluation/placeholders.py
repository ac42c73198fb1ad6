"""Placeholders such as `{width}`, `{width:8.3f}` and `{order[0]}`, in a program's arguments and its templates."""

import difflib
import re
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from islands.errors import InputError, check_name

INACTIVE = object()
"""The value of a variable on a branch that was not chosen."""
_PARTS = re.compile(r"(?P<name>.+?)(\[(?P<index>\d+)\])?(:(?P<spec>[<>^]?[+-]?#?\d*(\.\d+)?[deEfFgGs]))?", re.DOTALL)
_WORD = re.compile(r"\s*[\w.\udc80-\udcff-]+\s*")  # Surrogates are a template's bytes that are no UTF-8.


def variable_in(inside: str, names: Collection[str]) -> str | None:
    """The variable that `{inside}` stands for, if any."""
    name = inside if inside in names else _parts(inside)["name"]
    return name if name in names else None


def words_for(inside: str, values: Mapping[str, Any]) -> list[str]:
    """The text of a placeholder: a word an element, and none for an inactive variable."""
    name, index, spec = (inside, None, None) if inside in values else _parts(inside).group("name", "index", "spec")
    if (value := values[name]) is INACTIVE:
        return []
    try:
        value = value if index is None else list(value)[int(index)]
        return [format(each, spec) if spec else text_of(each) for each in (value if type(value) is list else [value])]
    except (ValueError, TypeError, IndexError) as error:
        raise InputError(f"the placeholder {{{inside}}} cannot write {values[name]!r:.60}: {error}") from None


def text_of(value: Any) -> str:
    """Every digit, and no exponent: argument parsers take -1e-05 for a flag."""
    return np.format_float_positional(value, trim="-") if isinstance(value, float) else str(value)


def looks_meant(inside: str, names: Collection[str]) -> bool:
    """Whether braces that stand for no variable look like an attempt at one. Others, as in JSON, are text."""
    formatted = re.fullmatch(r"(.+?)[:!\[]\S*", inside)
    return bool(_WORD.fullmatch(_parts(inside)["name"]) or (formatted and formatted[1] in ("x", *names)))


def likeness(inside: str, names: Collection[str]) -> float:
    return max(difflib.SequenceMatcher(None, inside.lower(), name.lower()).ratio() for name in names)


def refuse(written: str, names: Collection[str], where: str, advice: str) -> None:
    try:
        check_name("placeholder", written, [f"{{{name}}}" for name in names])
    except InputError as error:
        raise InputError(f"{where} has an {error} ({advice})") from None


def _parts(inside: str) -> Any:
    return _PARTS.fullmatch(inside)
