"""Vectors of 16 uint32 for kernels, each held in a register or a few.

The operators & | ^ + - * << >> and ~ work lane by lane, and a number stands for 16 of itself. LLVM
does not reliably make such vectors of a plain loop, and Tetris is three times as fast with them.
"""

import functools
import operator
from collections.abc import Callable
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, overload, register_model

from games.jit.numba_internals import array_fields, cgutils
from games.tetris.pieces import BLOCK

Vector: TypeAlias = Any

_INTEGERS = ir.VectorType(ir.IntType(32), BLOCK)
_FLOATS = ir.VectorType(ir.FloatType(), BLOCK)
_NAME = f"v{BLOCK}i32"


class _VectorType(types.Type):  # type: ignore[misc]
    pass


_VECTOR = _VectorType("tetris_vector")
register_model(_VectorType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _INTEGERS))


def _as_vectors(context: Any, builder: Any, signature: Any, arguments: Any) -> list[Any]:
    """Return the arguments, with each number put into every lane."""
    vectors = []
    for kind, value in zip(signature.args, arguments, strict=True):
        if kind != _VECTOR:
            number = context.cast(builder, value, kind, types.uint32)
            first = builder.insert_element(_INTEGERS(None), number, ir.IntType(32)(0))
            value = builder.shuffle_vector(first, first, _INTEGERS(None))
        vectors.append(value)
    return vectors


def _of_one(write: Callable[[Any, Any], Any], result: Any = _VECTOR) -> Any:
    """Return a function for kernels, whose instructions `write(builder, vector)` writes."""

    def typed(typing: Any, one: Any) -> Any:
        return result(one), lambda *given: write(given[1], *_as_vectors(*given))

    typed.__name__ = write.__name__
    return intrinsic(typed)


def _of_two(write: Callable[[Any, Any, Any], Any]) -> Any:
    """As `_of_one`, for two vectors."""

    def typed(typing: Any, one: Any, other: Any) -> Any:
        return _VECTOR(one, other), lambda *given: write(given[1], *_as_vectors(*given))

    typed.__name__ = write.__name__
    return intrinsic(typed)


def _call(builder: Any, name: str, *arguments: Any) -> Any:
    kind = ir.FunctionType(_INTEGERS, [one.type for one in arguments])
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.{_NAME}")
    return builder.call(function, arguments)


@_of_one
def spread(builder: Any, number: Any) -> Any:
    """Return a number in every lane."""
    return number


@_of_one
def count(builder: Any, bits: Any) -> Any:
    """Return how many bits are set."""
    return _call(builder, "ctpop", bits)


@_of_one
def bit_length(builder: Any, bits: Any) -> Any:
    """Return 1 more than the number of the highest bit that is set, or 0 if none is."""
    return builder.sub(_INTEGERS(32), _call(builder, "ctlz", bits, ir.IntType(1)(False)))


@_of_two
def larger(builder: Any, one: Any, other: Any) -> Any:
    """Return the larger of two, which count as signed."""
    return builder.select(builder.icmp_signed(">", one, other), one, other)


@_of_two
def is_at_most(builder: Any, one: Any, other: Any) -> Any:
    """Return 1 where the first is no larger than the second, and 0 elsewhere."""
    return builder.zext(builder.icmp_unsigned("<=", one, other), _INTEGERS)


def _union(builder: Any, bits: Any) -> Any:
    lanes = [builder.extract_element(bits, ir.IntType(32)(lane)) for lane in range(BLOCK)]
    return builder.zext(functools.reduce(builder.or_, lanes), ir.IntType(64))


union = _of_one(_union, types.int64)
"""Returns as one number the bits that are set in any lane."""


def _start_of(context: Any, builder: Any, kind: Any, array: Any, vector: Any) -> Any:
    assert kind.layout == "C" and kind.dtype.bitwidth == 32
    return builder.bitcast(array_fields(context, builder, kind, array).data, vector.as_pointer())


@intrinsic  # type: ignore[untyped-decorator]
def load(typing: Any, array: Any) -> Any:
    """Return the 16 numbers of an array of uint32."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_start_of(context, builder, array, arguments[0], _INTEGERS), align=4)

    return _VECTOR(array), generate


@intrinsic  # type: ignore[untyped-decorator]
def store(typing: Any, array: Any, vector: Any) -> Any:
    """Write a vector into an array of 16 uint32 or float32."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        target, value = arguments
        value = builder.sitofp(value, _FLOATS) if array.dtype == types.float32 else value
        builder.store(value, _start_of(context, builder, array, target, value.type), align=4)

    return types.void(array, _VECTOR), generate


def _define(operation: Any, write: Callable[[Any, Any, Any], Any]) -> None:
    """Have an operator work on vectors, also in its form that assigns."""
    function = _of_two(write)
    for form in (operation, getattr(operator, f"i{operation.__name__.rstrip('_')}")):
        overload(form)(lambda a, b: (lambda a, b: function(a, b)) if _VECTOR in (a, b) else None)


_define(operator.and_, ir.IRBuilder.and_)
_define(operator.or_, ir.IRBuilder.or_)
_define(operator.xor, ir.IRBuilder.xor)
_define(operator.add, ir.IRBuilder.add)
_define(operator.sub, ir.IRBuilder.sub)
_define(operator.mul, ir.IRBuilder.mul)
# LLVM leaves a shift by 32 or more undefined.
_define(operator.lshift, lambda code, bits, by: code.shl(bits, code.and_(by, _INTEGERS(31))))
_define(operator.rshift, lambda code, bits, by: code.lshr(bits, code.and_(by, _INTEGERS(31))))
overload(operator.invert)(lambda a: (lambda a: a ^ -1) if a == _VECTOR else None)
