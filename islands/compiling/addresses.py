"""Reaching arrays and states by address, so that one kernel call can serve many islands.

The caller keeps the objects alive, and in place, for as long as it uses their addresses.
"""

from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from islands.compiling.jit import kernel


@intrinsic
def doubles_at(typing: Any, address: Any) -> Any:
    """An address as a pointer, for `numba.carray`."""
    pointer = types.CPointer(types.float64)
    return pointer(address), lambda context, builder, _, args: builder.inttoptr(
        args[0], context.get_value_type(pointer)
    )


@intrinsic
def _size_of(typing: Any, state: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return context.get_constant(types.intp, context.get_abi_sizeof(context.get_data_type(state)))

    return types.intp(state), generate


@intrinsic
def _write(typing: Any, state: Any, words: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        context.pack_value(builder, state, args[0], _place(context, builder, state, words, args[1]))

    return types.none(state, words), generate


@intrinsic
def unpacked(typing: Any, like: Any, words: Any) -> Any:
    """The state that was `packed` into `words`. It has the type of `like`, and suits kernels that do not allocate."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return context.unpack_value(builder, like, _place(context, builder, like, words, args[1]))

    return like(like, words), generate


def _place(context: Any, builder: Any, state: Any, words: Any, array: Any) -> Any:
    data = cgutils.create_struct_proxy(words)(context, builder, array).data
    return builder.bitcast(data, context.get_data_type(state).as_pointer())


@kernel
def packed(state: Any) -> np.ndarray:
    """A named tuple of arrays and constants, in the form that kernels hold it."""
    words = np.zeros(_size_of(state) // 8 + 1, dtype=np.int64)
    _write(state, words)
    return words
