"""Search spaces as flags and TOML files write them, turned into the bounds that `minimize` takes."""

import ast
import inspect
import re
from pathlib import Path
from typing import Any

from islands.config import literals, parts, toml_files
from islands.errors import InputError, check_count, check_name, check_switch
from islands.space.bounds import KINDS, stands_alone
from islands.space.variables import MOST_VARIABLES

_NAME = r"[^\W\d][\w.-]*"
_FORMS = "LOW:HIGH, LOW:HIGH:log, LOW:HIGH:int, NAME=ONE,OF,THESE, or a variable such as Permutation(9)"
_ARGUMENTS = {name: list(inspect.signature(kind).parameters) for name, kind in KINDS.items()}
_CALL = re.compile(r"\s*(?:islands\.)?(\w+)\(.*\)\s*", re.DOTALL)


def from_flags(texts: list[str]) -> Any:
    """Such as `-5:5,0:1`, `rate=1e-4:1:log`, `kernel=rbf,linear` and `use=Boolean(size=9)`, or one `file.py:name`."""
    if len(texts) == 1 and toml_files.is_reference(texts[0]):
        return toml_files.references_from(texts[0], Path.cwd())
    pieces = [piece.strip() for text in texts for piece in _split(text, rf"(?=\s*{_NAME}\s*=)")]
    pairs = [re.fullmatch(rf"({_NAME})\s*=(.*)", piece, re.DOTALL) for piece in pieces]
    if not any(pairs):
        spans = [_call(each) if _CALL.fullmatch(each) else _span(each) for piece in pieces for each in _split(piece)]
        return spans[0] if len(spans) == 1 and spans[0].keys() & {"size", "items"} else spans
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
    elif isinstance(bounds, dict) and stands_alone(bounds):
        if dim is not None:
            raise InputError(f"leave out dim: the {bounds['name']} has its own size")
        return bounds
    elif isinstance(bounds, dict):
        bounds = {name: _variable(entry, repr(name)) for name, entry in bounds.items()}
    elif isinstance(bounds, list | tuple):
        bounds = [bounds] if is_one_range(bounds) else [_variable(entry, str(at)) for at, entry in enumerate(bounds)]
    if dim is None or not hasattr(bounds, "__len__"):
        return bounds
    if len(bounds) == 1 and isinstance(bounds, list):
        return bounds * checked_dim(dim)
    if len(bounds) != checked_dim(dim):
        raise InputError(f"dim is {dim}, but the bounds have {len(bounds)} variables")
    return bounds


def is_one_range(bounds: Any) -> bool:
    return isinstance(bounds, list | tuple) and len(bounds) == 2 and all(isinstance(b, int | float) for b in bounds)


def checked_dim(dim: Any) -> int:
    if check_count("dim", dim) > MOST_VARIABLES:
        raise InputError(f"dim is {dim:,}, but the limit is {MOST_VARIABLES:,}")
    return int(dim)


def _variable(entry: Any, label: str) -> Any:
    """A pair, or a table that names its kind of variable."""
    try:
        if isinstance(entry, str):
            entry = _call(entry) if _CALL.fullmatch(entry) else _span(entry) if ":" in entry else _choice(entry)
        if isinstance(entry, list) and (len(entry) != 2 or any(isinstance(item, str | bool) for item in entry)):
            raise InputError(f"write a range as [low, high] and a choice as {{ values = [...] }}, not {entry}")
        if not isinstance(entry, dict):
            return entry
        table = entry if "name" in entry else _named(entry)
        if not isinstance(branches := table.get("values"), dict):
            return table
        return table | {"values": {value: _branch(branch) for value, branch in branches.items()}}
    except InputError as error:
        raise InputError(f"bounds: variable {label}: {error}") from None


def _named(table: dict[str, Any]) -> dict[str, Any]:
    """The kind of variable follows from the table's keys."""
    keys = dict.fromkeys([*(key for keys in _ARGUMENTS.values() for key in keys), "integer", "boolean"])
    options = toml_files.checked(table, list(keys))
    marks = {kind: check_switch(kind.lower(), options.pop(kind.lower(), False)) for kind in ("Boolean", "Integer")}
    marks |= {"Choice": "values" in options, "Permutation": "items" in options}
    return {"name": next((kind for kind, marked in marks.items() if marked), "Real")} | options


def _branch(variables: Any) -> Any:
    if not isinstance(variables, dict):
        return variables
    return {name: _variable(entry, repr(name)) for name, entry in variables.items()}


def _split(text: str, before: str = "") -> list[str]:
    """At the commas outside brackets that come before a match of `before`."""
    pieces = [""]
    for piece in re.split(f",{before}", text):
        is_open = pieces[-1].count("(") > pieces[-1].count(")")
        pieces[len(pieces) - is_open :] = [f"{pieces[-1]},{piece}" if is_open else piece]
    return pieces[1:]


def _call(text: str) -> dict[str, Any]:
    """A variable as Python would write it. Its arguments are literals, and nothing is run."""
    check_name("kind of variable", kind := _CALL.sub(r"\1", text), _ARGUMENTS)
    try:
        call = ast.parse(text.strip(), mode="eval").body
        if isinstance(call, ast.Call) and len(call.args) <= len(_ARGUMENTS[kind]):
            given = [*zip(_ARGUMENTS[kind], call.args, strict=False), *((k.arg, k.value) for k in call.keywords)]
            return {"name": kind} | {str(name): literals.value_of(node) for name, node in given}
    except literals.UNREADABLE:
        pass
    raise InputError(f"cannot read the bounds {text!r}: write {kind}({', '.join(_ARGUMENTS[kind])})")


def _span(text: str) -> dict[str, Any]:
    try:
        low, high, *scale = (word.strip() for word in text.split(":"))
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
