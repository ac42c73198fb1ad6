"""An algorithm's state as plain data, and back."""

import collections
from types import SimpleNamespace
from typing import Any

import numpy as np

from islands.errors import InputError

KIND = ""  # No field can have this name, so it can say which kind of object a dict stands for.


def numbers(**fields: float) -> np.ndarray:
    """Named numbers that kernels can change, as a record array of one row. They read `state.scalars[0].size`."""
    kinds = [(name, np.float64 if isinstance(value, float) else np.int64) for name, value in fields.items()]
    return np.array([tuple(fields.values())], dtype=kinds)


def store(state: Any, path: str = "state") -> Any:
    """The state as nested dicts and lists. It shares the state's arrays. What cannot be brought back is refused."""
    if isinstance(state, np.ndarray | np.generic) and not state.dtype.hasobject:
        return state
    if isinstance(state, int | float | str | bytes | None):
        return state
    if getattr(state, "is_shared", False):
        return {KIND: "shared"}
    if isinstance(state, np.random.Generator):
        return state.bit_generator.state
    if hasattr(state, "_fields"):
        return _store_fields(state._asdict(), path) | {KIND: "tuple"}
    if type(state) in (list, tuple):
        return type(state)(store(item, f"{path}[{index}]") for index, item in enumerate(state))
    if type(state) is dict:
        return _store_fields(state, path)
    if isinstance(state, SimpleNamespace) or (
        hasattr(state, "__dict__") and type(state).__reduce__ is object.__reduce__
    ):
        return _store_fields(vars(state), path) | {KIND: "object"}
    raise InputError(
        f"the recipe's {path} is a {type(state).__name__}, which a checkpoint cannot hold: "
        "keep to arrays, numbers, lists, dicts and generators from np.random.default_rng"
    )


def _store_fields(fields: dict[Any, Any], path: str) -> dict[Any, Any]:
    return {name: store(value, f"{path}.{name}") for name, value in fields.items()}


def fits(fresh: Any, stored: Any) -> bool:
    """Whether `stored` has every array of a kernel recipe's state, with the same shape and type."""
    if isinstance(fresh, np.ndarray):
        return isinstance(stored, np.ndarray) and (stored.shape, stored.dtype) == (fresh.shape, fresh.dtype)
    if not hasattr(fresh, "_fields"):
        return True
    return isinstance(stored, dict) and all(fits(value, stored.get(name)) for name, value in fresh._asdict().items())


def restore(fresh: Any, stored: Any) -> Any:
    """`fresh`, a state that the same recipe has just started, brought to where `stored` was. It changes in place."""
    if type(stored) in (list, tuple):
        before = fresh if type(fresh) is type(stored) else ()
        items = [restore(before[index] if index < len(before) else None, item) for index, item in enumerate(stored)]
        if type(before) is list:
            before[:] = items
        return before if type(before) is list else type(stored)(items)
    if type(stored) is not dict:
        return stored
    if stored.get(KIND) == "shared":
        return fresh
    if "bit_generator" in stored:
        if not isinstance(fresh, np.random.Generator):
            fresh = np.random.Generator(getattr(np.random, stored["bit_generator"])())
        fresh.bit_generator.state = stored
        return fresh
    fields = {name: value for name, value in stored.items() if name != KIND}
    if hasattr(fresh, "_fields"):
        return fresh._replace(**{name: _refill(getattr(fresh, name), value) for name, value in fields.items()})
    if stored.get(KIND) == "tuple":
        return collections.namedtuple("State", fields)(*(restore(None, value) for value in fields.values()))
    if not (type(fresh) is dict or hasattr(fresh, "__dict__")):
        fresh = SimpleNamespace() if KIND in stored else {}
    held = fresh if type(fresh) is dict else vars(fresh)
    restored = {name: restore(held.get(name), value) for name, value in fields.items()}
    held.clear()
    held.update(restored)
    return fresh


def _refill(fresh: Any, stored: Any) -> Any:
    """A tuple's arrays cannot be replaced, and may be views of each other, so they are filled in place."""
    if type(fresh) is type(stored) is tuple and len(fresh) == len(stored):
        return tuple(map(_refill, fresh, stored))
    if not (isinstance(fresh, np.ndarray) and fits(fresh, stored)):
        return restore(fresh, stored)
    np.copyto(fresh, stored)
    return fresh
