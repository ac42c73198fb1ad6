"""A digest of all that compiled code is made from: its bytecode, its callees' and the constants that they read."""

import functools
import hashlib
import inspect
import sys
from collections.abc import Iterator
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import numba
import numpy as np

LIBRARIES = {"numpy", "numba", "llvmlite", *sys.stdlib_module_names}


class UnknownOrigin(Exception):
    """A kernel uses something that another process could not find again, such as a script's own class."""


def digest(function: Any, *settings: Any) -> str:
    """It changes with any code or constant that `function` can reach, and not with other edits to kernels' files."""
    return hashlib.sha256(repr([*_of_function(function, []), *_walk(settings, [], [])]).encode()).hexdigest()[:24]


def of_code(code: CodeType) -> bytes:
    """A digest of bytecode and its constants, wherever in a file it stands."""
    return hashlib.sha256(repr([*_walk(code, [], [])]).encode()).digest()


def _walk(value: Any, names: list[str], seen: list[Any]) -> Iterator[Any]:
    """All that `value` brings into compiled code. `names` are the attributes that the code may read of a module."""
    if isinstance(value, np.ndarray):
        yield value.dtype, value.shape, hashlib.sha256(value.tobytes()).digest()
    elif isinstance(value, tuple | list):
        yield len(value), getattr(value, "_fields", None)
        for item in value:
            yield from _walk(item, names, seen)
    elif isinstance(value, dict | set | frozenset):
        yield from _walk(sorted(value.items() if isinstance(value, dict) else value, key=repr), names, seen)
    elif isinstance(value, numba.types.BaseNamedTuple):
        yield from _walk([value.instance_class, value.types], names, seen)
    elif isinstance(value, CodeType):
        yield value.co_code, value.co_names, value.co_varnames, value.co_exceptiontable
        yield from _walk(value.co_consts, names, seen)
    elif isinstance(value, ModuleType):
        yield value.__name__
        if not _is_library(value.__name__) and value not in seen:
            yield from _walk(named(vars(value), names), names, [*seen, value])
    elif isinstance(value, numba.core.dispatcher.Dispatcher):
        yield _of_kernel(value)
    elif isinstance(value, numba.types.Type | numba.core.typing.Signature) or not callable(value):
        yield repr(value)
    elif _is_library(home := getattr(value, "__module__", None) or "numpy"):
        yield home, getattr(value, "__name__", None)
    elif isinstance(value, type) and issubclass(value, tuple):
        yield _importable(home), value.__qualname__, getattr(value, "_fields", None)
    else:  # An intrinsic, a class or an overloaded function, which may stand on anything in its module.
        yield home, getattr(value, "__name__", None), _source_digest(_importable(home))
        if inspect.isfunction(value):
            yield from _of_function(value, seen)


@functools.cache
def _of_kernel(kernel: Any) -> str:
    """Many kernels share callees. None calls itself."""
    return digest(kernel.py_func, getattr(kernel._cache, "options", kernel.targetoptions), kernel.locals)


def _of_function(function: Any, seen: list[Any]) -> Iterator[Any]:
    yield _importable(function.__module__), function.__code__.co_qualname
    if function not in seen:
        seen.append(function)
        names = list(names_in(function.__code__))
        closure = [cell.cell_contents for cell in function.__closure__ or ()]
        reached = [function.__code__, function.__defaults__, closure, named(function.__globals__, names)]
        yield from _walk(reached, names, seen)


def names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from names_in(constant)


def named(namespace: dict[str, Any], names: list[str]) -> list[Any]:
    return [namespace[name] for name in names if name in namespace]


def _importable(module: str) -> str:
    if module == "__main__" or module not in sys.modules:
        raise UnknownOrigin
    return module


def _is_library(module: str) -> bool:
    """Whether a version number stands for its code."""
    return module.partition(".")[0] in LIBRARIES


@functools.cache
def _source_digest(module: str) -> bytes:
    try:
        return hashlib.sha256(Path(sys.modules[module].__file__ or "").read_bytes()).digest()
    except (OSError, AttributeError):
        raise UnknownOrigin from None
