"""The user's source files, for machines that do not have them."""

import ast
import contextlib
import functools
import importlib.machinery
import importlib.util
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from cluster.ownership import is_users, users_modules


def sources() -> dict[str, bytes]:
    """The user's modules that are loaded, and those that they import later, by their paths below an import root."""
    loaded = [(name, Path(str(module.__file__))) for name, module in users_modules().items()]
    return {
        name.replace(".", "/") + ("/__init__.py" if path.name == "__init__.py" else ".py"): path.read_bytes()
        for name, path in _with_imports(loaded)
        if name != "__main__"
    }


def imported_through(name: str) -> set[str]:
    """The user's modules that importing `name` could bring in."""
    return {found for found, _ in _with_imports(_files_of(name))}


def _with_imports(files: Iterable[tuple[str, Path]]) -> Iterator[tuple[str, Path]]:
    waiting, seen = list(files), set()
    while waiting:
        name, path = waiting.pop()
        if name not in seen and path.suffix == ".py" and path.is_file():
            seen.add(name)
            yield name, path
            package = name if path.name == "__init__.py" else name.rpartition(".")[0]
            waiting += [file for imported in _imports(path.read_bytes(), package) for file in _files_of(imported)]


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
        if spec is None or (spec.origin and not is_users(spec.origin)):
            break
        if spec.origin:
            files.append((".".join(words[:depth]), Path(spec.origin)))
        folders = list(spec.submodule_search_locations or ())
    return files
