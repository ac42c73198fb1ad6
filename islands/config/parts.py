"""Parts by name: from `PSO(inertia=0.6)`, a TOML table or `file.py:Name` to an object, and back to a table."""

import ast
import contextlib
import dataclasses
import hashlib
import importlib
import importlib.util
import inspect
import re
import sys
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from islands.config import literals, shadowing
from islands.errors import InputError, check_name

_sources: dict[str, dict[str, tuple[Path, bytes]]] = {}
"""For each module that was named by its file: that file and its imported neighbours, as they were when loaded."""
_checked: dict[str, str | None] = {}
_occasion: ContextVar[str | None] = ContextVar("occasion", default=None)


def parse(spec: str | Mapping[str, Any]) -> tuple[str, dict[str, Any]]:
    """The name and the options in `name`, `name(option=value, ...)` or {"name": ..., option: value}."""
    if isinstance(spec, Mapping):
        options = dict(spec)
        if not isinstance(name := options.pop("name", None), str):
            raise InputError(f"{dict(spec)} needs a 'name'")
        return name, options
    in_file = re.fullmatch(r"(.*?\.py:[\w.]+)\s*(?:(\()(.*))?", spec.strip(), re.DOTALL)  # Its path may hold brackets.
    name, bracket, rest = in_file.groups("") if in_file else spec.strip().partition("(")
    name = name.strip()
    if not bracket:
        return name, {}
    try:
        call = ast.parse(f"call({rest}", mode="eval").body
        if isinstance(call, ast.Call) and not call.args:
            return name, {str(keyword.arg): literals.value_of(keyword.value) for keyword in call.keywords}
    except literals.UNREADABLE:
        pass
    raise InputError(f"cannot read {spec!r}: write it as name(option=value, ...)")


def build(what: str, spec: str | Mapping[str, Any], known: Mapping[str, Callable[..., Any]]) -> Any:
    """The object that `spec` names: one of `known`, or the user's own."""
    name, options = parse(spec)
    if ":" not in name:
        check_name(what, name, known)
    maker = known[name] if name in known else load(name)
    if name not in known and not inspect.isclass(maker) and not options:
        return maker
    return construct(maker, options)


def construct(maker: Callable[..., Any], options: Mapping[str, Any]) -> Any:
    """Call `maker`, naming the nearest valid option for a misspelt one."""
    signature = inspect.signature(maker)
    if all(parameter.kind is not parameter.VAR_KEYWORD for parameter in signature.parameters.values()):
        for option in options:
            check_name(f"{maker.__name__} option", option, signature.parameters)
    try:
        signature.bind(**options)
    except TypeError as error:
        raise InputError(f"{maker.__name__}: {error}") from None
    return maker(**options)


def describe(part: Any) -> dict[str, Any]:
    """The table that `build` turns back into `part`. A user's class is named by its file."""
    kind = type(part)
    name = kind.__name__ if kind.__module__.startswith(("islands.", "topologies.")) else reference(kind)
    fields = dataclasses.fields(part) if dataclasses.is_dataclass(part) else ()
    return {"name": name} | {field.name: getattr(part, field.name) for field in fields if field.init}


def reference(thing: Any) -> str:
    """`file.py:name` for a function or a class, as far as it has a file and a name."""
    named = thing if hasattr(thing, "__qualname__") else type(thing)
    home = getattr(named, "__module__", None) or "?"
    return f"{getattr(sys.modules.get(home), '__file__', None) or home}:{named.__qualname__}"


def load(target: str) -> Any:
    """The object at `file.py:name` or `package.module:name`. A file that has been edited is loaded afresh."""
    source, _, name = target.rpartition(":")
    if source.endswith(".py"):
        found = _load_file(Path(source).expanduser().resolve())
    else:
        try:
            found = importlib.import_module(source)
        except (ImportError, ValueError, TypeError) as error:
            raise InputError(f"cannot import {source!r} ({error}): name a file as file.py:{name}") from None
    for word in name.split("."):
        if not hasattr(found, word):
            check_name(f"name in {source}", word, [known for known in dir(found) if not known.startswith("_")])
        found = getattr(found, word)
    return found


def _load_file(path: Path) -> Any:
    if not path.is_file():
        raise InputError(f"there is no file {path}")
    name = path.stem
    if getattr(sys.modules.get(name), "__file__", None) != str(path) and _is_taken(name, path):
        name = f"{name.replace('.', '_')}_{hashlib.sha256(bytes(path)).hexdigest()[:8]}"
    if name in sys.modules and not _forget_if_edited(name, path):
        return sys.modules[name]
    shadowing.check_imports(path)
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))  # It may import the files beside it.
    spec: Any = importlib.util.spec_from_file_location(name, path)
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    before, source = set(sys.modules), path.read_bytes()
    try:
        exec(spec.loader.source_to_code(source, str(path)), vars(module))  # A .pyc misses an edit within a second.
    except Exception as error:
        del sys.modules[name]
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)]
        where = f" at line {lines[-1]}" if lines else ""
        raise InputError(f"{path} failed to load{where}: {type(error).__name__}: {error}") from error
    beside = {other: sys.modules[other] for other in sys.modules.keys() - before if _is_beside(other, path)}
    _sources[name] = {name: (path, source)} | {other: _source(found.__file__) for other, found in beside.items()}
    _checked[name] = _occasion.get()
    return module


@contextlib.contextmanager
def loading_once(occasion: str) -> Iterator[None]:
    """Look for edits to a file only when it is first loaded on this `occasion`, so all runs get one version."""
    before = _occasion.set(occasion)
    try:
        yield
    finally:
        _occasion.reset(before)


def _forget_if_edited(name: str, path: Path) -> bool:
    """Unload a module and the neighbours that it imported, if any of their files has changed."""
    sources = _sources.setdefault(name, {name: _source(path)})
    last, _checked[name] = _checked.get(name), _occasion.get()
    if name == "__main__" or (last and last == _checked[name]) or all(_source(s[0]) == s for s in sources.values()):
        return False
    for module, (file, _) in _sources.pop(name).items():
        sys.modules.pop(module, None)
        with contextlib.suppress(OSError):
            Path(importlib.util.cache_from_source(str(file))).unlink()
    importlib.invalidate_caches()
    return True


def _source(file: Any) -> tuple[Path, bytes]:
    return Path(file), Path(file).read_bytes() if Path(file).is_file() else b""


def _is_beside(name: str, path: Path) -> bool:
    """Whether module `name` is Python source that was found in the folder of `path`, and is not ours."""
    file, top = Path(getattr(sys.modules[name], "__file__", None) or ""), name.partition(".")[0]
    found_here = file.is_relative_to(path.parent / top) or file == path.parent / f"{top}.py"
    return found_here and file.suffix == ".py" and top not in ("islands", *shadowing.PACKAGES)


def _is_taken(name: str, path: Path) -> bool:
    """Whether `name` would stand for another module than the one in `path`."""
    if name in sys.modules or not name.isidentifier():
        return True
    spec = importlib.util.find_spec(name)
    return spec is not None and spec.origin != str(path)
