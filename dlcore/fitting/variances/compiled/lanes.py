"""Eight conditions as one value, so that the kernels use the processor's vector units.

Studies have about ten conditions, and LLVM gains nothing from vectorising loops that short.
`get(array, (i, e))` reads `array[i, e : e + 8]`; the result takes + − * / with other lanes and
with plain numbers.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

WIDTH = 8

_VECTOR = ir.VectorType(ir.DoubleType(), WIDTH)
_FUSE = ("contract",)


class _LanesType(types.Type):
    pass


_LANES = _LanesType("Lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


def _intrinsic(definition: Callable[..., Any]) -> Callable[..., Any]:
    """numba's decorator, whose own annotations describe the definition and not the call."""
    return extending.intrinsic(definition)


def _as_vector(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    if kind == _LANES:
        return value
    number = context.cast(builder, value, kind, types.float64)
    first = builder.insert_element(_VECTOR(ir.Undefined), number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), WIDTH)(None))


def _address(context: Any, builder: Any, kinds: Any, values: Any) -> Any:
    array = context.make_array(kinds[0])(context, builder, values[0])
    index = [
        context.cast(builder, value, kind, types.intp)
        for value, kind in zip(cgutils.unpack_tuple(builder, values[1]), kinds[1], strict=True)
    ]
    pointer = cgutils.get_item_pointer(context, builder, kinds[0], array, index)
    return builder.bitcast(pointer, _VECTOR.as_pointer())


@_intrinsic
def get(typing: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(
            _address(context, builder, signature.args, values), align=8, typ=_VECTOR
        )

    return _LANES(array, index), emit


@_intrinsic
def put(typing: Any, array: Any, index: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = _as_vector(context, builder, values[2], value)
        builder.store(vector, _address(context, builder, signature.args, values), align=8)
        return context.get_dummy_value()

    return types.none(array, index, value), emit


@_intrinsic
def spread(typing: Any, number: Any) -> Any:
    """The same number in every lane."""
    return _LANES(number), lambda context, builder, _, values: _as_vector(
        context, builder, values[0], number
    )


@_intrinsic
def total(typing: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector, half = values[0], WIDTH // 2
        while half:
            turn = ir.VectorType(ir.IntType(32), WIDTH)([i ^ half for i in range(WIDTH)])
            vector = builder.fadd(vector, builder.shuffle_vector(vector, vector, turn))
            half //= 2
        return builder.extract_element(vector, ir.IntType(32)(0))

    return types.float64(lanes), emit


def _define(operations: list[Any], emit: Callable[[Any, Any, Any], Any]) -> None:
    """Teach numba a binary operation on lanes, or on lanes and a number."""

    def typer(left, right):  # type: ignore[no-untyped-def]  # numba compares the signatures
        return _LANES if _LANES in (left, right) else None

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(values, signature.args, strict=True)
        return emit(builder, *(_as_vector(context, builder, *pair) for pair in pairs))

    for operation in operations:
        type_callable(operation)(lambda context: typer)
        for kinds in (
            (_LanesType, _LanesType),
            (_LanesType, types.Number),
            (types.Number, _LanesType),
        ):
            lower_builtin(operation, *kinds)(lower)


def larger(left: Any, right: Any) -> Any:
    """The larger in each lane. For kernels only."""


def below(left: Any, right: Any) -> Any:
    """1 in each lane where left < right, else 0. For kernels only."""


_define([operator.add, operator.iadd], lambda b, x, y: b.fadd(x, y, flags=_FUSE))
_define([operator.sub, operator.isub], lambda b, x, y: b.fsub(x, y, flags=_FUSE))
_define([operator.mul, operator.imul], lambda b, x, y: b.fmul(x, y, flags=_FUSE))
_define([operator.truediv], lambda b, x, y: b.fdiv(x, y))
_define([larger], lambda b, x, y: b.select(_less(b, x, y), y, x))
_define([below], lambda b, x, y: b.uitofp(_less(b, x, y), _VECTOR))


def _less(builder: Any, left: Any, right: Any) -> Any:
    return builder.fcmp_ordered("<", left, right)
