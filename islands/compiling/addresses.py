"""Reaching arrays and functions by address, so that one kernel can serve every recipe, objective and island.

The caller keeps the objects alive, and in place, for as long as it uses their addresses.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

DOUBLES = types.CPointer(types.float64)


@intrinsic
def doubles_at(typing: Any, address: Any) -> Any:
    """An address as a pointer, for `numba.carray`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.inttoptr(args[0], context.get_value_type(DOUBLES))

    return DOUBLES(address), generate


@intrinsic
def call_at(typing: Any, address: Any, arguments: Any) -> Any:
    """Call a C function that returns an integer, with a tuple of integers and arrays. An array goes as a pointer."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        values = [builder.extract_value(args[1], index) for index in range(len(arguments))]
        passed = [
            context.make_array(kind)(context, builder, value).data if isinstance(kind, types.Array) else value
            for kind, value in zip(arguments, values, strict=True)
        ]
        function = ir.FunctionType(ir.IntType(64), [value.type for value in passed])
        return builder.call(builder.inttoptr(args[0], function.as_pointer()), passed)

    return types.int64(address, arguments), generate
