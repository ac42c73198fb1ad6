"""Giving each worker's copy of a random generator a stream of its own."""

import contextlib
import copy
import copyreg
import pickle
import random
from typing import Any

import numpy as np

KINDS = (np.random.Generator, np.random.RandomState, random.Random)


def shared(index: int) -> Any:
    """The generators behind the functions of `numpy.random` and `random`. Each process has its own."""
    functions: tuple[Any, ...] = (np.random.random, random.random)
    return functions[index].__self__


def separate(generators: list[Any], leaving: contextlib.ExitStack) -> None:
    """Reseed each from the system's entropy.

    One that is only ever copied, as scikit-learn does with `random_state`, gives the caller the same numbers in each
    call. So until a generator is drawn from, its copies get the state that it came with.
    """
    untouched = {}
    for generator in generators:
        original = copy.deepcopy(generator)
        _reseed(generator)
        untouched[id(generator)] = _state(generator), original

    def reduce(generator: Any) -> Any:
        state, original = untouched.get(id(generator), (None, None))
        return (original if state and state == _state(generator) else generator).__reduce__()

    for kind in set(map(type, generators)):
        copyreg.pickle(kind, reduce)
        leaving.callback(copyreg.dispatch_table.pop, kind)


def _reseed(generator: Any) -> None:
    if isinstance(generator, random.Random):
        generator.seed()
    elif isinstance(generator, np.random.RandomState):
        kind = getattr(np.random, generator.get_state(legacy=False)["bit_generator"])
        generator.set_state(np.random.RandomState(kind()).get_state(legacy=False))
    else:
        generator.bit_generator.state = type(generator.bit_generator)().state


def _state(generator: Any) -> bytes:
    return pickle.dumps(generator.__reduce__())
