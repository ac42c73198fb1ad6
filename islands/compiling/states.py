"""A named tuple of arrays and constants, laid out in memory so that kernels can take it by its address.

Numba passes a tuple field by field, and an array in seven or more words. For a recipe's state that is hundreds of
arguments a call, which are slow to compile and slow to read from Python.
"""

import functools
import hashlib
import itertools
import struct
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import imputils
from numba.core.typing import templates
from numba.extending import models, register_model

WORD = ir.IntType(64)


class StateType(types.Type):
    """A pointer to words. Kernels read its fields as they would a named tuple's."""

    def __init__(self, name: str, fields: dict[str, Any]) -> None:
        self.fields, self.words = fields, sum(map(_words_in, fields.values()))
        super().__init__(f"{name}_{hashlib.sha256(repr(fields).encode()).hexdigest()[:16]}")


def packed(state: Any) -> tuple[StateType, np.ndarray]:
    """The state's type, and its words. They point into its arrays, which must outlive them and stay in place."""
    words: list[int] = []
    return _type_of(_pack(state, words)), np.array(words, dtype=np.int64)


def _pack(value: Any, words: list[int]) -> Any:
    """Add a value's words, and return all that its type follows from."""
    if isinstance(value, np.ndarray):
        words += value.ctypes.data, *value.shape, *value.strides
        return value.dtype, value.ndim, value.flags.c_contiguous
    if isinstance(value, tuple):
        return type(value), *[_pack(item, words) for item in value]
    if value is not None:
        words += struct.unpack("q", struct.pack("d", value)) if isinstance(value, float) else [int(value)]
    return type(value)


@functools.cache
def _type_of(kind: Any) -> Any:
    if not isinstance(kind, tuple):
        return numba.typeof(kind())
    if isinstance(kind[0], np.dtype):
        return types.Array(numba.from_dtype(kind[0]), kind[1], "C" if kind[2] else "A")
    cls, *items = kind[0], *map(_type_of, kind[1:])
    if cls is tuple or all(isinstance(item, types.Number) for item in items):
        return types.BaseTuple.from_types(items, cls)
    return StateType(cls.__name__, dict(zip(cls._fields, items, strict=True)))


def _words_in(kind: Any) -> int:
    if isinstance(kind, StateType):
        return kind.words
    if isinstance(kind, types.BaseTuple):
        return sum(map(_words_in, kind))
    return 1 + 2 * kind.ndim if isinstance(kind, types.Array) else int(kind != types.none)


@register_model(StateType)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: StateType) -> None:
        super().__init__(manager, kind, WORD.as_pointer())


@templates.infer_getattr
class _Fields(templates.AttributeTemplate):
    key = StateType

    def generic_resolve(self, state: StateType, name: str) -> Any:
        return state.fields.get(name)


@imputils.lower_getattr_generic(StateType)
def _field(context: Any, builder: Any, state: StateType, words: Any, name: str) -> Any:
    before = itertools.takewhile(lambda field: field != name, state.fields)
    return _read(context, builder, state.fields[name], words, sum(_words_in(state.fields[each]) for each in before))


def _read(context: Any, builder: Any, kind: Any, words: Any, first: int) -> Any:
    def word(offset: int, as_type: Any = WORD) -> Any:
        loaded = builder.load(builder.bitcast(builder.gep(words, [WORD(first + offset)], True), as_type.as_pointer()))
        loaded.set_metadata("invariant.load", builder.module.add_metadata([]))  # So that it leaves any loop.
        return loaded

    if isinstance(kind, StateType):
        return builder.gep(words, [WORD(first)], inbounds=True)
    if isinstance(kind, types.BaseTuple):
        starts = itertools.accumulate(map(_words_in, kind), initial=first)
        items = [_read(context, builder, item, words, start) for item, start in zip(kind, starts, strict=False)]
        return context.make_tuple(builder, kind, items)
    if isinstance(kind, types.Array):
        array, item = context.make_array(kind)(context, builder), context.get_data_type(kind.dtype)
        data, sizes = word(0, item.as_pointer()), [word(1 + axis) for axis in range(2 * kind.ndim)]
        shape, strides, itemsize = sizes[: kind.ndim], sizes[kind.ndim :], context.get_abi_sizeof(item)
        context.populate_array(array, data=data, shape=shape, strides=strides, itemsize=itemsize, meminfo=None)
        return array._getvalue()
    if kind == types.none:
        return context.get_dummy_value()
    return word(0, ir.DoubleType()) if kind == types.float64 else context.cast(builder, word(0), types.int64, kind)
