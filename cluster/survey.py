"""Finding which globals of the user's modules an object can reach, and which of those cannot be pickled."""

import contextlib
import dis
import functools
import importlib.util
import pickle
import sys
import threading
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

import cloudpickle

from cluster.ownership import is_users, is_users_module
from cluster.sources import imported_through

Place = tuple[Any, ...]
"""A module's name, a global's name, and then any keys or attributes that lead into that global."""

LOCKS = {type(threading.Lock()): threading.Lock, type(threading.RLock()): threading.RLock}
CACHED = type(functools.cache(len))
_MACHINERY = {"__builtins__", "__loader__", "__spec__", "__path__", "__warningregistry__"}


def travelling_modules() -> dict[str, ModuleType]:
    """The script, and the user's modules and packages that are written in Python."""
    return {
        name: module
        for name, module in list(sys.modules.items())
        if name == "__main__" or (_is_source(module) and vars(module).get("__name__") == name)
    }


def _is_source(module: Any) -> bool:
    if is_users_module(module):
        return module.__file__.endswith(".py")
    names = vars(module) if type(module) is ModuleType else {}
    folders = () if names.get("__file__") else getattr(names.get("__spec__"), "submodule_search_locations", None)
    with contextlib.suppress(KeyError):  # A namespace package whose parent has been unloaded.
        return any(map(is_users, folders or ()))
    return False


class Survey:
    """`reached` names the globals that must travel, by module. `stuck` has the parts of them that cannot."""

    def __init__(self, thing: Any, modules: dict[str, ModuleType]) -> None:
        self.modules = modules
        self.reached: dict[str, set[str]] = {}
        self.stuck: dict[Place, Any] = {}
        self.locks: dict[int, Any] = {}
        self._homes = {id(vars(module)): name for name, module in modules.items()}
        self._waiting: list[tuple[str, str]] = []
        self._assigned: set[str] = set()
        self._imported: set[str] = set()
        self._settled: set[int] = set()
        while True:  # A trial stops at its first failure, so it is repeated once that is out of the way.
            is_whole, settled = self._can_pickle(thing), len(self._settled)
            self._follow()
            if is_whole or len(self._settled) == settled:
                break

    def _follow(self) -> None:
        failed: list[tuple[str, str]] = []
        while self._waiting or failed:
            home, name = self._waiting.pop() if (fresh := bool(self._waiting)) else failed.pop()
            value = vars(self.modules[home])[name]
            if not fresh:  # These come last, when it is known which globals the code assigns.
                self._settle((home, name), value, ())
            elif not self._can_pickle(value):
                failed.append((home, name))

    def reduce(self, obj: Any, usual: Any) -> Any:
        """Note what `obj` reaches. Globals are tried apart, so that a failure is laid on the right one."""
        if id(obj) in self._settled:
            return object, ()
        if isinstance(obj, ModuleType) and self.modules.get(obj.__name__) is obj:
            self._reach_all(obj.__name__)
            return object, ()
        if type(obj) is CACHED:
            return object, (), [obj.__wrapped__]
        if hasattr(type(obj), "nopython_signatures"):  # Numba pickles its functions out of our sight.
            return object, (), [obj.py_func]
        if isinstance(obj, FunctionType | type) and (home := obj.__module__) in self.modules:
            is_named = vars(self.modules[home]).get(obj.__name__) is obj
            self._reach(home, {obj.__name__} if is_named else set())
        reduced = usual(obj)
        if isinstance(obj, FunctionType) and reduced is not NotImplemented and self._read(obj):
            return object, (), [obj.__closure__, obj.__defaults__, obj.__kwdefaults__, vars(obj)]
        return reduced

    def _read(self, function: FunctionType) -> bool:
        """Follow a function's imports and globals. Returns whether its globals are a module's that travels."""
        used, assigned, imports, words = _names_in(function.__code__)
        for name in imports:
            with contextlib.suppress(ImportError):
                self._import(importlib.util.resolve_name(name, function.__globals__.get("__package__")))
        if not (home := self._homes.get(id(function.__globals__))):
            return False
        self._assigned |= assigned
        self._reach(home, used)
        if "globals" in used:
            self._reach_all(home)
        if words & {"import_module", "__import__"} or words >= {"sys", "modules"}:
            for name in self.modules.keys() - {"__main__"}:
                self._reach_all(name)
        return True

    def _import(self, name: str) -> None:
        if name in self._imported or not name:
            return
        self._imported.add(name)
        parent, _, last = name.rpartition(".")
        if parent == "__main__":
            return self._reach(parent, {last})
        self._import(parent)
        loaded = {name} if name in sys.modules else imported_through(name)
        for module in loaded & self.modules.keys():
            self._reach_all(module)

    def _reach_all(self, home: str) -> None:
        self._reach(home, set(vars(self.modules[home])))

    def _reach(self, home: str, names: set[str]) -> None:
        if (parent := home.rpartition(".")[0]) in self.modules:
            self._reach(parent, set())
        known = self.reached.setdefault(home, set())
        new = {name for name in names if name in vars(self.modules[home])} - known - _MACHINERY
        known |= new
        self._waiting += [(home, name) for name in sorted(new)]

    def _can_pickle(self, value: Any) -> bool:
        try:
            _Trial(self).dump(value)
        except Exception:
            return False
        return True

    def _settle(self, place: Place, value: Any, holders: tuple[int, ...]) -> None:
        """Find the smallest parts of `value` that cannot be pickled. Workers make their own locks."""
        if id(value) in holders or self._can_pickle(value):
            return
        kind = type(value)
        is_holder = isinstance(value, type | SimpleNamespace) or kind.__module__ in self.modules
        if kind in (dict, list, tuple) or (is_holder and place[-1] not in self._assigned):
            if kind.__module__ in self.reached and kind.__name__ in self.reached[kind.__module__]:
                self._settle((kind.__module__, kind.__name__), kind, (*holders, id(value)))
            # Methods come last, since they may refer back to their class.
            for key, part in sorted(parts_of(value).items(), key=lambda item: hasattr(type(item[1]), "__get__")):
                self._settle((*place, key), part, (*holders, id(value)))
            if self._can_pickle(value) or kind in (dict, list, tuple):
                return
        self._settled.add(id(value))
        if kind in LOCKS:
            self.locks[id(value)] = LOCKS[kind]
            return
        self.stuck = {inner: part for inner, part in self.stuck.items() if inner[: len(place)] != place}
        self.stuck[place] = value
        if place[0] != "__main__":  # Its methods may read any global of the module that made it.
            self._reach_all(place[0])


def parts_of(value: Any) -> dict[Any, Any]:
    """The entries of a container, or the attributes of anything else."""
    if type(value) in (dict, list, tuple):
        return value if type(value) is dict else dict(enumerate(value))
    return {name: part for name, part in getattr(value, "__dict__", {}).items() if name != "_abc_impl"}


class _Trial(cloudpickle.Pickler):
    """Pickles to nowhere, and copies no arrays."""

    def __init__(self, survey: Survey) -> None:
        super().__init__(SimpleNamespace(write=id), pickle.HIGHEST_PROTOCOL, buffer_callback=lambda buffer: None)
        self.survey = survey

    def reducer_override(self, obj: Any) -> Any:
        return self.survey.reduce(obj, super().reducer_override)


@functools.lru_cache(maxsize=4096)
def _names_in(code: CodeType) -> tuple[set[str], set[str], set[str], set[str]]:
    """The globals that code uses, the names that it assigns, what it imports, and every name in it."""
    used, assigned, imports, words = set(), set(), set(), set()
    for block in _blocks(code):
        words |= set(block.co_names)
        steps = [step for step in dis.get_instructions(block) if step.opname != "EXTENDED_ARG"]
        for at, step in enumerate(steps):
            if step.opname.endswith("_GLOBAL") or step.opname == "LOAD_NAME":
                used.add(step.argval)
            if step.opname in ("STORE_GLOBAL", "STORE_ATTR"):
                assigned.add(step.argval)
            if step.opname == "IMPORT_NAME":
                module, members = "." * steps[at - 2].argval + step.argval, steps[at - 1].argval
                stem = f"{module}." if step.argval else module
                imports |= {stem + member for member in members} if members else {module}
    return used, assigned, imports, words


def _blocks(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _blocks(constant)
