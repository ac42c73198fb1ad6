"""An algorithm's state as plain data, and back."""

from typing import Any

import numpy as np


def numbers(**fields: float) -> np.ndarray:
    """Named numbers that kernels can change: a one-row record array. Read it as `now = state.now[0]; now.size`."""
    kinds = [(name, np.float64 if isinstance(value, float) else np.int64) for name, value in fields.items()]
    return np.array([tuple(fields.values())], dtype=kinds)


def store(state: Any) -> Any:
    """The state as nested dicts. It shares the state's arrays."""
    if isinstance(state, np.random.Generator):
        return state.bit_generator.state
    if hasattr(state, "_fields"):
        return {name: store(value) for name, value in state._asdict().items() if isinstance(value, np.ndarray | tuple)}
    if hasattr(state, "__dict__"):
        return {name: store(value) for name, value in vars(state).items()}
    return state


def restore(fresh: Any, stored: Any) -> Any:
    """`fresh`, a state that the same recipe has just started, brought to where `stored` was."""
    if isinstance(fresh, np.random.Generator):
        fresh.bit_generator.state = stored
    elif hasattr(fresh, "_fields"):  # Kernels' arrays may be views of each other, so they are filled in place.
        for name, value in stored.items():
            if isinstance(array := getattr(fresh, name), np.ndarray):
                np.copyto(array, value, casting="no")
            else:
                restore(array, value)
    elif hasattr(fresh, "__dict__"):
        vars(fresh).update({name: restore(getattr(fresh, name, None), value) for name, value in stored.items()})
    else:
        return stored
    return fresh
