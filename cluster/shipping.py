"""Taking an object to workers, with the user's modules as they now are, so that it computes there what it does here."""

import contextlib
import functools
import io
import marshal
import pickle
import sys
from types import CodeType, ModuleType
from typing import Any, NamedTuple

import cloudpickle

from cluster import streams
from cluster.errors import Unsendable
from cluster.modules import Gap, Outline
from cluster.survey import CACHED, Survey, travelling_modules


class Packed(NamedTuple):
    """`pickles` holds, in turn, the modules' globals, the object, and the random generators among them."""

    outlines: list[Outline]
    gaps: list[Gap]
    pickles: bytes


def pack(thing: Any) -> Packed:
    modules, already = travelling_modules(), cloudpickle.list_registry_pickle_by_value()
    with contextlib.ExitStack() as registered:
        for name in modules.keys() - already:
            cloudpickle.register_pickle_by_value(modules[name])
            registered.callback(cloudpickle.unregister_pickle_by_value, modules[name])
        survey = Survey(thing, modules)
        homes = sorted(survey.reached)
        pickler = _Pickler(file := io.BytesIO(), survey)
        try:
            pickler.dump({home: {name: vars(modules[home])[name] for name in survey.reached[home]} for home in homes})
            pickler.dump(thing)
            pickler.dump(list(pickler.generators))
        except Exception as error:
            raise Unsendable(str(error)) from error
    gaps = [Gap.of(place, value, modules) for place, value in survey.stuck.items()]
    return Packed([Outline.of(modules[home]) for home in homes], gaps, file.getvalue())


class Unpacked:
    """`thing` is the object, in a worker. `leaving` takes the user's modules away again."""

    def __init__(self, packed: Packed, leaving: contextlib.ExitStack) -> None:
        self._gaps, self._leaving, loaded = packed.gaps, leaving, set(sys.modules)
        leaving.callback(sys.modules.__setitem__, "__main__", sys.modules["__main__"])
        leaving.callback(lambda: [sys.modules.pop(name) for name in travelling_modules().keys() - loaded])
        leaving.callback(lambda: [sys.modules.pop(o.name, None) for o in packed.outlines if o.name not in loaded])
        leaving.callback(_stand_ins.clear)
        self._imported = _stand_ins[:] = [gap.imported() for gap in packed.gaps]
        for outline in packed.outlines:
            outline.install()
        unpickler = pickle.Unpickler(io.BytesIO(packed.pickles))
        for home, values in unpickler.load().items():
            _globals(home).update(values)
        self.thing, self._generators = unpickler.load(), unpickler.load()

    def finish(self) -> None:
        """Call this after `setup`, which may fill the gaps, and which must draw the same numbers in every worker."""
        for gap, imported in zip(self._gaps, self._imported, strict=True):
            gap.check(imported)
        streams.separate(self._generators, self._leaving)


def dumps(message: Any) -> bytes:
    """Plain pickle is several times quicker, and serves unless the message holds a lambda or a script's own class."""
    with contextlib.suppress(pickle.PicklingError, AttributeError):
        if b"__main__" not in (packed := pickle.dumps(message, pickle.HIGHEST_PROTOCOL)):
            return packed
    return cloudpickle.dumps(message)


class _Pickler(cloudpickle.Pickler):
    """Keeps a module and its functions on one set of globals, as cloudpickle alone does not."""

    def __init__(self, file: io.BytesIO, survey: Survey) -> None:
        super().__init__(file, pickle.HIGHEST_PROTOCOL)
        self.generators: list[Any] = []
        self._replaced: dict[int, Any] = {key: (make, ()) for key, make in survey.locks.items()}
        self._replaced |= {id(value): (_stand_in, (index,)) for index, value in enumerate(survey.stuck.values())}
        self._replaced |= {id(streams.shared(index)): (streams.shared, (index,)) for index in (0, 1)}
        for home in survey.reached:
            namespace = _Namespace()
            self._replaced[id(survey.modules[home])] = _module, (home,)
            self._replaced[id(namespace)] = _globals, (home,)
            self.globals_ref[id(vars(survey.modules[home]))] = namespace

    def reducer_override(self, obj: Any) -> Any:
        if id(obj) in self._replaced:
            return self._replaced[id(obj)]
        if type(obj) is CodeType:  # Whole, so that tracebacks from workers name the user's files and lines.
            return marshal.loads, (marshal.dumps(obj),)
        if type(obj) is CACHED:  # It would go by name.
            return _cached, (obj.__wrapped__, obj.cache_parameters())
        if type(obj) in streams.KINDS:
            self.generators.append(obj)
        return super().reducer_override(obj)


class _Namespace:
    """Stands for a module's globals in a pickle."""


_stand_ins: list[Any] = []


def _stand_in(index: int) -> Any:
    return _stand_ins[index]


def _module(name: str) -> ModuleType:
    return sys.modules[name]


def _globals(name: str) -> dict[str, Any]:
    return vars(sys.modules[name])


def _cached(function: Any, parameters: dict[str, Any]) -> Any:
    return functools.lru_cache(**parameters)(function)
