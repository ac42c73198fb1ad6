"""Taking an object to workers that may have none of the user's files."""

import ast
import contextlib
import functools
import importlib.util
import io
import marshal
import pickle
import sys
import sysconfig
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import cloudpickle

from cluster.errors import Unsendable

INSTALLED_EVERYWHERE = ("cluster", "islands", "topologies")
_STANDARD = sysconfig.get_path("stdlib")


@functools.cache
def is_local(name: str, file: str) -> bool:
    """Whether a module is the user's own, and not one that is installed."""
    if not file.endswith(".py") or name.partition(".")[0] in INSTALLED_EVERYWHERE:
        return False
    return not (file.startswith(_STANDARD) or "site-packages" in file or "dist-packages" in file)


def local_modules() -> dict[str, ModuleType]:
    return {name: module for name, module in list(sys.modules.items()) if _is_local_module(name, module)}


def _is_local_module(name: str, module: Any) -> bool:
    return isinstance(module, ModuleType) and is_local(name, str(vars(module).get("__file__")))


def pack(thing: Any) -> bytes:
    """The user's modules go by value, so that workers see their globals as they now are.

    Where a global cannot be pickled, such as a lock or an open simulator, workers import those modules for themselves.
    """
    already = cloudpickle.list_registry_pickle_by_value()
    modules = [module for name, module in local_modules().items() if name == module.__name__ and name not in already]
    with contextlib.ExitStack() as registered, contextlib.suppress(Exception):
        for module in modules:
            cloudpickle.register_pickle_by_value(module)
            registered.callback(cloudpickle.unregister_pickle_by_value, module)
        _Pickler(file := io.BytesIO(), protocol=pickle.HIGHEST_PROTOCOL).dump(thing)
        return file.getvalue()
    try:
        return cloudpickle.dumps(thing)
    except Exception as error:
        raise Unsendable(str(error)) from error


def dumps(message: Any) -> bytes:
    """Plain pickle is several times quicker, and serves unless the message holds a lambda or a script's own class."""
    with contextlib.suppress(pickle.PicklingError, AttributeError):
        if b"__main__" not in (packed := pickle.dumps(message, pickle.HIGHEST_PROTOCOL)):
            return packed
    return cloudpickle.dumps(message)


class _Pickler(cloudpickle.Pickler):
    """Keeps `module.name` and that module's functions on one set of globals, as cloudpickle alone does not."""

    def reducer_override(self, obj: Any) -> Any:
        if isinstance(obj, ModuleType) and _is_local_module(obj.__name__, obj):
            shared = self.globals_ref.setdefault(id(vars(obj)), {})
            names = {name: value for name, value in vars(obj).items() if name not in _MACHINERY}
            return _Module, (shared,), names
        if isinstance(obj, CodeType):  # Whole, so that tracebacks from workers name the user's files and lines.
            return marshal.loads, (marshal.dumps(obj),)
        return super().reducer_override(obj)


_MACHINERY = ("__builtins__", "__loader__", "__spec__")


class _Module:
    def __init__(self, shared: dict[str, Any]) -> None:
        self.__dict__ = shared


def sources() -> dict[str, bytes]:
    """The user's modules that are loaded, and those that they import later, by their paths below an import root."""
    found: dict[str, bytes] = {}
    waiting = [(name, Path(str(module.__file__))) for name, module in local_modules().items()]
    while waiting:
        name, path = waiting.pop()
        place = name.replace(".", "/") + ("/__init__.py" if path.name == "__init__.py" else ".py")
        if place not in found and path.is_file():
            found[place] = path.read_bytes()
            package = name if path.name == "__init__.py" else name.rpartition(".")[0]
            waiting += [file for imported in _imports(found[place], package) for file in _files_of(imported)]
    found.pop("__main__.py", None)
    return found


@functools.lru_cache(maxsize=1024)
def _imports(source: bytes, package: str) -> set[str]:
    """Every name in the source that could be an imported module."""
    names = set()
    with contextlib.suppress(SyntaxError, ImportError):
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import):
                names |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
                names |= {f"{base}.{alias.name}" for alias in node.names}
    return names


def _files_of(name: str) -> list[tuple[str, Path]]:
    """The local files that importing `name` would run, found without running them."""
    words, folders, files = name.split("."), sys.path, []
    for depth in range(1, len(words) + 1):
        spec = importlib.machinery.PathFinder.find_spec(words[depth - 1], folders)
        if spec is None or (spec.origin and not is_local(name, spec.origin)):
            break
        if spec.origin:
            files.append((".".join(words[:depth]), Path(spec.origin)))
        folders = list(spec.submodule_search_locations or ())
    return files
