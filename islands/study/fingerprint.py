"""A digest of all that a run's result follows from, so that a stale result is never reused.

The user's code counts by what it does: its bytecode, and every value, function and file that it names.
A library counts by its version, and the optimiser by its source.
"""

import dis
import functools
import hashlib
import importlib.util
import os
import re
import site
import sys
import sysconfig
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from types import CodeType, FunctionType, MappingProxyType, ModuleType
from typing import Any

import numpy as np

import islands
import topologies
from islands import parts
from islands.problem.program import Program

_OURS = tuple(str(Path(package.__file__ or "").parent) + os.sep for package in (islands, topologies))
_LIBRARIES = (*_OURS, sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages())
_SEARCH = ("algorithms", "archipelago", "neural", "problem", "problems", "record/course.py", "study/trial.py")
_WRAPPERS = {
    **dict.fromkeys(("CPUDispatcher", "_lru_cache_wrapper", "staticmethod", "classmethod"), "__wrapped__"),
    "property": "fget",
    "cached_property": "func",
}
"""Where each kind keeps the function that it stands for."""


class Fingerprint:
    """`digest` covers all but the `files` that `thing` names, each of which has a digest of its own."""

    def __init__(self, thing: Any) -> None:
        digest = hashlib.sha256(_optimiser())
        self.files: dict[str, bytes] = {}
        for piece in _pieces(thing):
            if isinstance(piece, Path):
                with piece.open("rb") as file:
                    self.files[str(piece)] = hashlib.file_digest(file, "sha256").digest()
            else:
                data = piece.encode(errors="backslashreplace") if isinstance(piece, str) else piece
                digest.update(b"%d:" % len(data) + data)
        self.digest = digest.hexdigest()[:24]
        self._stamps = {path: _stamp(path) for path in self.files}

    def inputs(self) -> dict[str, bytes]:
        """The files that are still as they were. One that changes while runs go on is their output, such as a log."""
        return {path: digest for path, digest in self.files.items() if _stamp(path) == self._stamps[path]}


def _stamp(path: str) -> tuple[int, int] | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size


@functools.cache
def _optimiser() -> bytes:
    roots = [Path(_OURS[1]), *(Path(_OURS[0], name) for name in _SEARCH)]
    sources = [path.read_bytes() for root in roots for path in ([root] if root.suffix else sorted(root.rglob("*.py")))]
    return hashlib.sha256(repr((islands.__version__, np.__version__, version("numba"), sources)).encode()).digest()


def _pieces(root: Any) -> Iterator[Any]:
    """Text and bytes to digest, and the paths of files. An object that is met again is only pointed to."""
    waiting = [root]
    seen: dict[int, tuple[int, Any]] = {}  # It holds each object, so that no other can take its id.
    while waiting:
        thing = waiting.pop()
        if isinstance(thing, int | float | complex | bytes | None):
            yield repr(thing)
        elif isinstance(thing, str | os.PathLike):
            text = os.fsdecode(thing)
            source, colon, name = text.partition("(")[0].rpartition(":")
            if colon and (os.path.isfile(source) if source.endswith(".py") else _is_importable(source)):
                waiting.append(parts.load(f"{source}:__dict__").get(name.partition(".")[0].strip()))
                text = text.removeprefix(source)
            elif os.path.isfile(text) and os.access(text, os.R_OK):
                yield Path(text)
            yield repr(text)
        elif isinstance(thing, np.ndarray) and not thing.dtype.hasobject:
            yield from (f"{thing.dtype}{thing.shape}", thing.tobytes())
        elif id(thing) in seen:
            yield f"#{seen[id(thing)][0]}"
        else:
            if not isinstance(thing, tuple | frozenset | CodeType):  # Python shares equal ones as it pleases.
                seen[id(thing)] = len(seen), thing
            waiting += (members := _members(thing))
            yield f"{type(thing).__qualname__} of {len(members)}"


def _members(thing: Any) -> list[Any]:
    """What `thing` is made of."""
    if type(thing) in (list, tuple):
        return list(thing)
    if type(thing) in (dict, MappingProxyType):
        return [member for pair in thing.items() for member in pair]
    if isinstance(thing, set | frozenset):
        return sorted(thing, key=repr)
    if isinstance(thing, CodeType):
        return [thing.co_code, thing.co_consts, " ".join(thing.co_names)]
    if isinstance(thing, ModuleType):
        return [_own_names(thing)] if _is_users(thing.__name__) else [thing.__name__, _version(thing.__name__)]
    if isinstance(thing, type):
        return [_own_names(thing), thing.__bases__] if _is_users(thing.__module__) else _named(thing)
    if isinstance(thing, FunctionType):
        cells = [cell.cell_contents for cell in thing.__closure__ or () if "empty" not in repr(cell)]
        if not _is_users(thing.__globals__.get("__name__")):
            return [*_named(thing), cells]
        return [thing.__code__, thing.__defaults__, thing.__kwdefaults__, cells, *_reached(thing.__code__, thing)]
    if wrapped := _WRAPPERS.get(type(thing).__name__):
        return [getattr(thing, wrapped, None)]
    if isinstance(thing, Program):
        return [vars(thing), [sorted(Path(copied).rglob("*")) for copied in thing.files]]
    if type(thing).__module__.startswith(("islands.problems", "ioh")):  # Less what it has cached or counted.
        return [repr(thing)]
    try:
        made = thing.__reduce_ex__(4)
    except Exception:  # It cannot be pickled, so what it says of itself has to do.
        return [type(thing), re.sub(r"\b0x[0-9a-fA-F]+|handle \w+", "", repr(thing)), getattr(thing, "__dict__", None)]
    return [type(thing), made] if isinstance(made, str) else [*made[:3], *(list(rest or ()) for rest in made[3:5])]


def _reached(code: CodeType, function: FunctionType) -> Iterator[Any]:
    """The globals that `code` reads, and the user's modules that it imports."""
    for instruction in dis.get_instructions(code):
        name = instruction.argval
        if instruction.opname in ("LOAD_GLOBAL", "LOAD_NAME") and name in function.__globals__:
            yield function.__globals__[name]
        elif instruction.opname == "IMPORT_NAME" and not name:
            yield sys.modules.get(function.__globals__.get("__package__") or "")
        elif instruction.opname == "IMPORT_NAME" and _is_importable(name):
            yield importlib.import_module(name)
        elif isinstance(name, CodeType):
            yield from _reached(name, function)


def _own_names(holder: Any) -> dict[str, Any]:
    """Of the names with underscores, only methods count: Python adds others as it goes."""
    names = vars(holder).items()
    return {name: value for name, value in names if isinstance(value, FunctionType) or not name.startswith("__")}


def _named(thing: Any) -> list[Any]:
    return [thing.__module__, thing.__qualname__, _version(thing.__module__)]


def _version(module: str | None) -> str:
    return str(getattr(sys.modules.get(str(module).partition(".")[0]), "__version__", ""))


def _is_users(name: str | None) -> bool:
    module = sys.modules.get(name or "")
    if module is None or name == "__main__":
        return True
    return not (getattr(module, "__file__", None) or _LIBRARIES[0]).startswith(_LIBRARIES)


def _is_importable(name: str) -> bool:
    """Whether `name` is one of the user's own modules."""
    top = name.partition(".")[0]
    if top in sys.modules:
        return _is_users(top)
    spec = importlib.util.find_spec(top) if top.isidentifier() else None
    return spec is not None and spec.has_location and not str(spec.origin).startswith(_LIBRARIES)
