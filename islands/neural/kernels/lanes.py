"""A number type for kernels that holds one float32 for each of 64 table rows.

LLVM maps it onto whatever vector registers the CPU has. Unlike a loop that is left to the auto-vectoriser, it adds up
in one fixed order, so a network's loss has the same bits in every process.
"""

import operator
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from islands.algorithms.rows import aligned

WIDTH = 64
UNITS, STRIP = 4, 16  # So many sums of so many lanes fill half of AVX2's registers, or NEON's.

Lanes = Any
"""For annotations: such values exist only inside kernels."""

_INT = ir.IntType(32)
_FLOATS, _INTS = ir.VectorType(ir.FloatType(), WIDTH), ir.VectorType(_INT, WIDTH)


class _LanesType(types.Type):
    pass


_LANES = _LanesType("lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _FLOATS)


def scratch(rows: int) -> np.ndarray:
    """Room for `rows` lanes, aligned so that no load straddles two cache lines."""
    return aligned(np.empty((rows, WIDTH), np.float32))


def _shuffle(builder: Any, vector: Any, places: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(_INT, len(places)), places))


def _repeat(builder: Any, scalar: Any, width: int) -> Any:
    return _shuffle(builder, builder.insert_element(_FLOATS(None), scalar, _INT(0)), [0] * width)


def _widen(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    if kind == _LANES:
        return value
    return _repeat(builder, context.cast(builder, value, kind, types.float32), WIDTH)


def _operands(context: Any, builder: Any, signature: Any, args: Any) -> list[Any]:
    return [_widen(context, builder, value, kind) for value, kind in zip(args, signature.args, strict=True)]


def _address(context: Any, builder: Any, signature: Any, args: Any, stride: int) -> Any:
    data = cgutils.create_struct_proxy(signature.args[0])(context, builder, args[0]).data
    index = context.cast(builder, args[1], signature.args[1], types.int64)
    return builder.gep(data, [builder.mul(index, index.type(stride))], inbounds=True)


def _define(function: Any, emit: Callable[[Any, Any, Any], Any]) -> None:
    """Give `function` a meaning for lanes, with a plain number on either side."""

    @type_callable(function)
    def typing(context: Any) -> Any:
        return lambda a, b: _LANES if _LANES in (a, b) else None

    for kinds in ((_LanesType, _LanesType), (_LanesType, types.Number), (types.Number, _LanesType)):
        lower_builtin(function, *kinds)(lambda *call: emit(call[1], *_operands(*call)))


def larger(a: Lanes, b: Lanes) -> Lanes:
    raise NotImplementedError("only for kernels")


def smaller(a: Lanes, b: Lanes) -> Lanes:
    raise NotImplementedError("only for kernels")


for _function in (operator.add, operator.iadd):
    _define(_function, lambda builder, a, b: builder.fadd(a, b, flags=["contract"]))
_define(operator.sub, lambda builder, a, b: builder.fsub(a, b, flags=["contract"]))
_define(operator.mul, lambda builder, a, b: builder.fmul(a, b, flags=["contract"]))
_define(operator.truediv, lambda builder, a, b: builder.fdiv(a, b))
_define(larger, lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
_define(smaller, lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))


@intrinsic
def spread(typing: Any, number: Any) -> Any:
    """`number` in every lane."""
    return _LANES(number), lambda *call: _operands(*call)[0]


@intrinsic
def weight(typing: Any, weights: Any, index: Any) -> Any:
    """`weights[index]` in every lane."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _widen(context, builder, builder.load(_address(context, builder, signature, args, 1)), weights.dtype)

    return _LANES(weights, index), generate


@intrinsic
def load(typing: Any, rows: Any, row: Any) -> Any:
    """`rows[row]`, from a C-ordered float32 array of shape (n, WIDTH)."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = _address(context, builder, signature, args, WIDTH)
        return builder.load(builder.bitcast(address, _FLOATS.as_pointer()), align=4)

    return _LANES(rows, row), generate


@intrinsic
def store(typing: Any, rows: Any, row: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = _address(context, builder, signature, args, WIDTH)
        builder.store(args[2], builder.bitcast(address, _FLOATS.as_pointer()), align=4)

    return types.void(rows, row, value), generate


@intrinsic
def weighted_sums(typing: Any, rows: Any, first: Any, n: Any, weights: Any, at: Any, stride: Any, target: Any) -> Any:
    """Fill UNITS rows from `target` with weighted sums of `n` rows from `first`.

    Row i's weights start at `at + i * stride`, and the biases come after the last row's. The sums must stay in
    registers, so without AVX-512 they are made a strip of lanes at a time. The bits are the same either way.
    """

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        rows, weights = (context.make_array(signature.args[a])(context, builder, args[a]).data for a in (0, 3))
        _, first, n, _, at, stride, target = args
        width = WIDTH if "+avx512f" in context.codegen().magic_tuple()[2] else STRIP
        vector, index = ir.VectorType(ir.FloatType(), width), n.type

        def strip(row: Any, lane: Any) -> Any:
            start = builder.gep(rows, [builder.add(builder.mul(row, index(WIDTH)), lane)])
            return builder.bitcast(start, vector.as_pointer())

        def weights_of(row: Any) -> Iterator[Any]:
            start = builder.gep(weights, [builder.add(at, builder.mul(row, stride))])
            for unit in range(UNITS):
                yield _repeat(builder, builder.load(builder.gep(start, [index(unit)])), width)

        with cgutils.for_range_slice(builder, index(0), index(WIDTH), index(width)) as (lane, _):
            sums = [cgutils.alloca_once_value(builder, bias) for bias in weights_of(n)]
            with cgutils.for_range(builder, n) as loop:
                x = builder.load(strip(builder.add(first, loop.index), lane), align=4)
                for held, factor in zip(sums, weights_of(loop.index), strict=True):
                    term = builder.fmul(x, factor, flags=["contract"])
                    builder.store(builder.fadd(builder.load(held), term, flags=["contract"]), held)
            for unit, held in enumerate(sums):
                builder.store(builder.load(held), strip(builder.add(target, index(unit)), lane), align=4)

    return types.void(rows, types.intp, types.intp, weights, types.intp, types.intp, types.intp), generate


@intrinsic
def total(typing: Any, value: Any) -> Any:
    """The sum of the lanes, by halves."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = args[0]
        while half := vector.type.count // 2:
            vector = builder.fadd(*(_shuffle(builder, vector, list(range(at, at + half))) for at in (0, half)))
        return builder.extract_element(vector, _INT(0))

    return types.float32(value), generate


@intrinsic
def exponent(typing: Any, value: Any) -> Any:
    """floor(log2(value)), for a positive value."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        biased = builder.lshr(builder.bitcast(args[0], _INTS), _INTS([23] * WIDTH))
        return builder.sitofp(builder.sub(biased, _INTS([127] * WIDTH)), _FLOATS)

    return _LANES(value), generate


@intrinsic
def power_of_two(typing: Any, biased: Any) -> Any:
    """2 ** (floor(biased) - 127), for `biased` from 1 to 254."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.bitcast(builder.shl(builder.fptosi(args[0], _INTS), _INTS([23] * WIDTH)), _FLOATS)

    return _LANES(biased), generate
