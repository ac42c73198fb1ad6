"""Search spaces as flags and TOML files write them, turned into the bounds that `minimize` takes."""

import re
from pathlib import Path
from typing import Any

from islands.config import literals, parts, toml_files
from islands.errors import InputError, check_count, check_name, check_switch

MOST_VARIABLES = 10_000_000
_NAME = r"[^\W\d][\w.-]*"
_FORMS = "LOW:HIGH, LOW:HIGH:log, LOW:HIGH:int or NAME=ONE,OF,THESE"


def from_flags(texts: list[str]) -> Any:
    """Such as `-5:5,0:1`, `rate=1e-4:1:log` and `kernel=rbf,linear`, or one `file.py:name`."""
    if len(texts) == 1 and toml_files.is_reference(texts[0]):
        return toml_files.references_from(texts[0], Path.cwd())
    pieces = [piece.strip() for text in texts for piece in re.split(rf",(?=\s*{_NAME}\s*=)", text)]
    pairs = [re.fullmatch(rf"({_NAME})\s*=(.*)", piece) for piece in pieces]
    if not any(pairs):
        return [_span(span) for piece in pieces for span in piece.split(",")]
    if not all(pairs):
        raise InputError(f"bounds: name every variable or none, but {pieces[pairs.index(None)]!r} has no name")
    names = [pair[1] for pair in pairs if pair]
    if len(set(names)) < len(names):
        raise InputError(f"bounds: {max(names, key=names.count)!r} is given twice")
    return {pair[1]: pair[2] for pair in pairs if pair}


def expanded(bounds: Any, dim: Any = None, folder: Path = Path()) -> Any:
    """The bounds that a TOML value or `from_flags` states. One range is repeated `dim` times."""
    if isinstance(bounds, str):
        bounds = from_flags([toml_files.references_from(bounds, folder)])
    if isinstance(bounds, str):
        bounds = parts.load(bounds)
    elif isinstance(bounds, dict):
        bounds = {name: _variable(entry, repr(name)) for name, entry in bounds.items()}
    elif isinstance(bounds, list | tuple):
        one_range = len(bounds) == 2 and all(isinstance(bound, int | float) for bound in bounds)
        bounds = [bounds] if one_range else [_variable(entry, str(index)) for index, entry in enumerate(bounds)]
    if dim is None or not hasattr(bounds, "__len__"):
        return bounds
    if len(bounds) == 1 and isinstance(bounds, list):
        return bounds * checked_dim(dim)
    if len(bounds) != checked_dim(dim):
        raise InputError(f"dim is {dim}, but the bounds have {len(bounds)} variables")
    return bounds


def checked_dim(dim: Any) -> int:
    if check_count("dim", dim) > MOST_VARIABLES:
        raise InputError(f"dim is {dim:,}, but the limit is {MOST_VARIABLES:,}")
    return int(dim)


def _variable(entry: Any, label: str) -> Any:
    """A pair, or a table that names its kind of variable."""
    try:
        if isinstance(entry, str):
            entry = _span(entry) if ":" in entry else _choice(entry)
        if isinstance(entry, list) and (len(entry) != 2 or any(isinstance(item, str | bool) for item in entry)):
            raise InputError(f"write a range as [low, high] and a choice as {{ values = [...] }}, not {entry}")
        if not isinstance(entry, dict) or "name" in entry:
            return entry
        options = toml_files.checked(entry, ["low", "high", "log", "integer", "values"])
        whole = check_switch("integer", options.pop("integer", False))
        return {"name": "Choice" if "values" in options else "Integer" if whole else "Real"} | options
    except InputError as error:
        raise InputError(f"bounds: variable {label}: {error}") from None


def _span(text: str) -> dict[str, Any]:
    try:
        low, high, *scale = (word.strip() for word in text.split(":", 2))
        span: dict[str, Any] = {"low": literals.number(low), "high": literals.number(high)}
    except ValueError:
        raise InputError(f"cannot read the bounds {text!r}: write {_FORMS}") from None
    for word in scale:
        check_name("scale", word, ["log", "int"])
        span["log" if word == "log" else "integer"] = True
    return span


def _choice(text: str) -> dict[str, Any]:
    values = [literals.data(word.strip()) for word in text.split(",")]
    if "" in values or re.search(r"[][()]", text):
        raise InputError(f"cannot read the bounds {text!r}: write {_FORMS}")
    return {"values": values}
