"""Digests of the user's values and code, which are the same in every process."""

import contextlib
import copyreg
import dis
import hashlib
import inspect
import os
import pickle
import sys
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np

from islands.compiling import cache_key

MOST_PATHS = 1000  # Of the texts in one value, so many are tried as the names of files.
_CONSTANT = int | float | complex | str | bytes | tuple | list | dict | frozenset | os.PathLike | np.ndarray | np.number


def digest(value: Any) -> tuple[str, list[str]]:
    """A digest of the pickle of `value`, and the texts in it that may name files."""
    hashed = hashlib.sha256()
    pickler = _Pickler(SimpleNamespace(write=hashed.update), protocol=4)
    pickler.texts = []
    with contextlib.suppress(
        RecursionError
    ):  # A change that lies deeper shows only when stored points are scored again.
        pickler.dump(value)
    return hashed.hexdigest()[:24], pickler.texts


class _Pickler(pickle.Pickler):
    """Its pickles are never loaded. The user's code stands in them by its content, and a library's by its version."""

    texts: list[str]

    def persistent_id(self, value: Any) -> Any:
        """Equal values give equal bytes, whatever their order in a set, and whether or not Python shares them."""
        if isinstance(value, str | os.PathLike):
            if len(self.texts) < MOST_PATHS:
                self.texts.append(os.fsdecode(value))
            return ascii(os.fspath(value)).encode()
        if isinstance(value, set | frozenset):
            return repr(sorted(digest(item)[0] for item in value)).encode()
        if type(value) is np.ndarray and not value.dtype.hasobject:
            return f"{value.dtype}{value.shape}".encode() + hashlib.sha256(value.tobytes()).digest()
        return None

    def reducer_override(self, value: Any) -> Any:
        """Content goes in the state, the third item, where it may refer back to `value`."""
        if value is tuple:
            return NotImplemented
        if isinstance(value, ModuleType):
            return tuple, (), [_library(value.__name__)]
        if isinstance(value, type) and not (library := _library(value.__module__)):
            members = {name: item for name, item in vars(value).items() if name[:2] != "__" or python_function(item)}
            return tuple, (), [value.__bases__, members]
        if isinstance(value, type):
            return tuple, (), [library, value.__module__, value.__qualname__]
        if function := python_function(value):
            owner = value.__self__ if inspect.ismethod(value) else None
            if library := _library(function.__globals__.get("__name__")):
                return tuple, (), [owner, library, function.__qualname__, _enclosed(function)]
            return tuple, (), [owner, code_of(function), *read_by(function)]
        if type(value).__module__.startswith(("islands.problems.", "ioh.")):  # Less what it has cached or counted.
            return tuple, (), [repr(value)]
        try:
            reduce = copyreg.dispatch_table.get(type(value))
            reduced = reduce(value) if reduce else value.__reduce_ex__(4)
        except Exception:  # Such as a lock or an open file.
            return tuple, (), [type(value), getattr(value, "__dict__", None)]
        return (tuple, (), [getattr(value, "__module__", None), reduced]) if isinstance(reduced, str) else reduced


def python_function(value: Any) -> FunctionType | None:
    """The function behind a method, a property, or a wrapper such as Numba's."""
    for name in ("__func__", "__wrapped__", "fget"):
        if not isinstance(value, FunctionType | type) and inspect.getattr_static(value, name, None) is not None:
            value = getattr(value, name, None)
    return value if isinstance(value, FunctionType) else None


def code_of(function: FunctionType) -> bytes:
    """Comments, layout and the docstring's words do not count."""
    code = function.__code__
    constants = tuple(None if constant is function.__doc__ else constant for constant in code.co_consts)
    return cache_key.of_code(code.replace(co_consts=constants))


def read_by(function: FunctionType) -> Iterator[Any]:
    """Its defaults, what it encloses, and the constants and code that it names. Other globals are not looked into."""
    yield from (*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values(), *_enclosed(function))
    for value in _globals(function.__code__, function.__globals__):
        if isinstance(value, _CONSTANT | ModuleType) or callable(value):
            yield value


def _globals(code: CodeType, namespace: dict[str, Any]) -> Iterator[Any]:
    """With them come the attributes that the code may read of the user's modules."""
    names = list(cache_key.names_in(code))
    for value in cache_key.named(namespace, [name for name in _loaded_names(code) if name != "__file__"]):
        yield value
        if isinstance(value, ModuleType) and not _library(value.__name__):
            yield from cache_key.named(vars(value), names)


def _loaded_names(code: CodeType) -> list[str]:
    """The globals that it reads. Unlike `co_names`, this leaves out the names of attributes."""
    names = [step.argval for step in dis.get_instructions(code) if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")]
    return names + [name for inner in code.co_consts if isinstance(inner, CodeType) for name in _loaded_names(inner)]


def _enclosed(function: FunctionType) -> list[Any]:
    values = []
    for cell in function.__closure__ or ():
        with contextlib.suppress(ValueError):  # It is not yet bound.
            values.append(cell.cell_contents)
    return values


def _library(module: str | None) -> str:
    """The name and version of the package that holds `module`. Nothing for the user's own."""
    top = str(module).partition(".")[0]
    package = sys.modules.get(top)
    installed = top != "__main__" and "-packages" in str(getattr(package, "__file__", None))
    if installed or top in ("islands", "topologies", *sys.stdlib_module_names):
        return f"{top} {getattr(package, '__version__', '')}"
    return ""
