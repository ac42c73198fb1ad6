"""Rebuilding the user's modules in a worker, and making up for the globals that could not be pickled."""

import contextlib
import functools
import importlib
import importlib.util
import linecache
import os
import re
import sys
from types import ModuleType
from typing import Any, NamedTuple

from cluster.errors import Unsendable
from cluster.survey import Place, parts_of


class Outline(NamedTuple):
    """A module without its values. It is rebuilt from this, and its source runs only if a name is missed."""

    name: str
    file: str | None
    folders: list[str] | None
    package: str | None
    names: set[str]

    @classmethod
    def of(cls, module: ModuleType) -> "Outline":
        names = vars(module)
        folders = list(names["__path__"]) if "__path__" in names else None
        return cls(module.__name__, names.get("__file__"), folders, names.get("__package__"), set(names))

    def install(self) -> None:
        if self.name in sys.modules and self.name != "__main__":
            return
        module = sys.modules[self.name] = ModuleType(self.name)
        module.__package__ = self.package
        if self.file:
            module.__file__ = self.file
        if self.name == "__main__":
            return
        copies = [os.path.join(root, *self.name.split(".")) for root in sys.path]  # On a node without the user's files.
        if self.folders is not None:
            module.__path__ = [*dict.fromkeys([*self.folders, *filter(os.path.isdir, copies)])]
        if self.file:
            ending = ".py" if self.folders is None else os.sep + "__init__.py"
            source = next(filter(os.path.isfile, [self.file, *(copy + ending for copy in copies)]), self.file)
            module.__spec__ = importlib.util.spec_from_file_location(self.name, source)
            vars(module)["__getattr__"] = functools.partial(self._missed, module)
        parent, _, last = self.name.rpartition(".")
        if parent in sys.modules:
            setattr(sys.modules[parent], last, module)

    def _missed(self, module: Any, name: str) -> Any:
        """Something that no code names, such as the class of an object in a pickle file."""
        if name not in self.names or name.startswith("__"):
            raise AttributeError(f"module {self.name!r} has no attribute {name!r}")
        del module.__getattr__
        arrived = dict(vars(module))
        module.__spec__.loader.exec_module(module)
        vars(module).update(arrived)
        return getattr(module, name)


class Gap(NamedTuple):
    """A value that cannot be pickled. `setup` must make it, unless importing its module makes one like it."""

    place: Place
    kind: str
    sketch: str | None

    @classmethod
    def of(cls, place: Place, value: Any, modules: dict[str, ModuleType]) -> "Gap":
        home, name = (re.escape(word.rpartition(".")[2]) for word in place[:2])
        assignment = re.compile(rf"\b{home}\.{name} *=[^=]|^\s*global\b.*\b{name}\b")
        files = [vars(module).get("__file__") or "" for module in modules.values()]
        is_replaced = any(assignment.search(line) for file in files for line in linecache.getlines(file))
        return cls(place, type(value).__name__, None if is_replaced else _sketch(value))

    def imported(self) -> Any:
        """What a fresh import puts in its place. A script is never run again."""
        if self.place[0] != "__main__":
            with contextlib.suppress(ImportError):
                importlib.import_module(self.place[0])
                return self._value()
        return None

    def check(self, imported: Any) -> None:
        value = self._value()
        if value is None or (value is imported and _sketch(value) != self.sketch):
            name = ".".join(map(str, self.place)).removeprefix("__main__.")
            raise Unsendable(f"the global {name} is a {self.kind}, which cannot be pickled")

    def _value(self) -> Any:
        held: Any = sys.modules[self.place[0]]
        for key in self.place[1:]:
            held = parts_of(held).get(key)
        return held


def _sketch(value: Any) -> str:
    """What shows of a value from outside, without the addresses that differ between processes."""
    plain = {
        name: part
        for name, part in parts_of(value).items()
        if isinstance(part, int | float | str) and not str(name).startswith("_") and name != "pid"
    }
    return re.sub(r"(0x|handle )[0-9a-fA-F]+", "", f"{value!r} {plain}")
