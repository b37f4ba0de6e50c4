"""Adds a SIMD vector of float32 *lanes* to Numba, so that one instruction works on many games.

LLVM maps the vector onto the processor's registers. Arithmetic works lane by lane, and a scalar is
broadcast to every lane. A comparison gives a mask for `where` and `mask_bits`.
"""

import hashlib
import operator
from collections.abc import Callable
from functools import partial
from pathlib import Path
from types import FunctionType
from typing import Any, TypeAlias, TypeVar, cast

import numba
from llvmlite import binding, ir
from numba import extending, types

LANES = 32
PERMUTE_WIDTH = 8  # most processors can permute this many floats in one instruction

Lanes: TypeAlias = Any
Function = TypeVar("Function", bound=Callable[..., Any])

_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_MASK = ir.VectorType(ir.IntType(1), LANES)

_FOLDER = Path(__file__).parent
_FILES = [*sorted(_FOLDER.glob("*.py")), _FOLDER.parent / "game/rules.py"]
_SOURCES = hashlib.sha256(b"".join(path.read_bytes() for path in _FILES)).hexdigest()[:12]


def compiled(function: Function) -> Function:
    """Compile with Numba, with a cache that expires when any of the solver's files changes."""
    # Numba checks only the function's own file, though the cached code includes its callees. The
    # cache key is the function's name, so compile a copy whose name has a hash of all the sources.
    copy = FunctionType(function.__code__, function.__globals__)
    copy.__qualname__ = f"{function.__module__}.{function.__qualname__}_{_SOURCES}"
    jit = partial(numba.njit, copy, nogil=True, error_model="numpy")
    try:
        return cast(Function, jit(cache=True))
    except RuntimeError:  # there is nowhere to write a cache
        return cast(Function, jit())


class _VectorType(types.Type):  # type: ignore[misc]
    pass


_lanes, _mask = _VectorType("lanes"), _VectorType("mask")


@extending.register_model(_VectorType)
class _VectorModel(extending.models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR if kind == _lanes else _MASK)


def _instruction(result: Any, emit: Callable[..., Any], lanes_from: int) -> Callable[..., Any]:
    """Wrap `emit` as a Numba code generator. Arguments from index `lanes_from` are broadcast."""

    def to_vector(context: Any, builder: Any, kind: Any, value: Any) -> Any:
        if isinstance(kind, _VectorType):
            return value
        number = context.cast(builder, value, kind, types.float32)
        first = builder.insert_element(_VECTOR(ir.Undefined), number, ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        arguments = []
        for place, (kind, value) in enumerate(zip(signature.args, values, strict=True)):
            if isinstance(kind, types.Array):
                value = context.make_array(kind)(context, builder, value).data
            elif place >= lanes_from:
                value = to_vector(context, builder, kind, value)
            arguments.append(value)
        emitted = emit(builder, *arguments)
        return context.get_dummy_value() if result == types.none else emitted

    return generate


def _define_operator(symbol: Any, result: Any, emit: Callable[..., Any]) -> None:
    def signature(context: Any, left: Any, right: Any) -> Any:
        return result(left, right), _instruction(result, emit, 0)

    apply = extending.intrinsic(signature)

    def choose(left: Any, right: Any) -> Any:
        if isinstance(left, _VectorType) or isinstance(right, _VectorType):
            return lambda left, right: apply(left, right)
        return None

    extending.overload(symbol, strict=False)(choose)


_FUSED = ("contract",)
_define_operator(operator.add, _lanes, lambda builder, a, b: builder.fadd(a, b, flags=_FUSED))
_define_operator(operator.sub, _lanes, lambda builder, a, b: builder.fsub(a, b, flags=_FUSED))
_define_operator(operator.mul, _lanes, lambda builder, a, b: builder.fmul(a, b, flags=_FUSED))
_define_operator(operator.truediv, _lanes, lambda builder, a, b: builder.fdiv(a, b))
_define_operator(operator.lt, _mask, lambda builder, a, b: builder.fcmp_ordered("<", a, b))
_define_operator(operator.gt, _mask, lambda builder, a, b: builder.fcmp_ordered(">", a, b))
_define_operator(operator.eq, _mask, lambda builder, a, b: builder.fcmp_ordered("==", a, b))
_define_operator(operator.and_, _mask, lambda builder, a, b: builder.and_(a, b))


def _address(builder: Any, data: Any, index: Any, count: int = LANES) -> Any:
    vector = ir.VectorType(data.type.pointee, count)
    return builder.bitcast(builder.gep(data, [index]), vector.as_pointer())


def _load(context: Any, array: Any, index: Any) -> Any:
    def emit(builder: Any, data: Any, index: Any) -> Any:
        items = builder.load(_address(builder, data, index), align=2)
        return items if array.dtype == types.float32 else builder.sitofp(items, _VECTOR)

    return _lanes(array, types.intp), _instruction(_lanes, emit, 2)


def _store(context: Any, array: Any, index: Any, value: Any) -> Any:
    def emit(builder: Any, data: Any, index: Any, value: Any) -> None:
        address = _address(builder, data, index)
        if array.dtype != types.float32:
            value = builder.fptosi(value, address.type.pointee)
        builder.store(value, address, align=2)

    return types.none(array, types.intp, value), _instruction(types.none, emit, 2)


def _targets_avx2() -> bool:
    """Tell whether Numba compiles for AVX2. Its environment variables can override the host."""
    if numba.config.CPU_FEATURES is not None:
        return "+avx2" in numba.config.CPU_FEATURES
    try:
        return bool(numba.config.ENABLE_AVX and binding.get_host_cpu_features().get("avx2"))
    except RuntimeError:  # LLVM cannot list the features of every processor
        return False


def _copy_permuted(
    context: Any, target: Any, to: Any, source: Any, start: Any, orders: Any, first: Any
) -> Any:
    def emit(
        builder: Any, target: Any, to: Any, source: Any, start: Any, orders: Any, first: Any
    ) -> None:
        items = permuted = builder.load(_address(builder, source, start, PERMUTE_WIDTH), align=4)
        order = builder.load(_address(builder, orders, first, PERMUTE_WIDTH), align=4)
        if _targets_avx2():  # LLVM does not choose this instruction by itself
            kind = ir.FunctionType(items.type, [items.type, order.type])
            permute = builder.module.declare_intrinsic("llvm.x86.avx2.permps", fnty=kind)
            permuted = builder.call(permute, [items, order])
        else:
            for place in map(ir.IntType(32), range(PERMUTE_WIDTH)):
                item = builder.extract_element(items, builder.extract_element(order, place))
                permuted = builder.insert_element(permuted, item, place)
        builder.store(permuted, _address(builder, target, to, PERMUTE_WIDTH), align=4)

    signature = types.none(target, types.intp, source, types.intp, orders, types.intp)
    return signature, _instruction(types.none, emit, 6)


def _reverse_lanes(context: Any, lanes: Any) -> Any:
    def emit(builder: Any, lanes: Any) -> Any:
        order = ir.VectorType(ir.IntType(32), LANES)(list(reversed(range(LANES))))
        return builder.shuffle_vector(lanes, lanes, order)

    return _lanes(lanes), _instruction(_lanes, emit, 0)


def _mask_bits(context: Any, mask: Any) -> Any:
    def emit(builder: Any, mask: Any) -> Any:
        return builder.zext(builder.bitcast(mask, ir.IntType(LANES)), ir.IntType(64))

    return types.int64(mask), _instruction(types.int64, emit, 0)


def _zero_counter(instruction: Callable[..., Any]) -> Any:
    def count(context: Any, bits: Any) -> Any:
        def emit(builder: Any, bits: Any) -> Any:
            return instruction(builder, bits, ir.IntType(1)(0))

        return types.int64(types.int64), _instruction(types.int64, emit, 1)

    return extending.intrinsic(count)


def _broadcast(context: Any, number: Any) -> Any:
    return _lanes(number), _instruction(_lanes, lambda builder, value: value, 0)


def _where(context: Any, mask: Any, chosen: Any, otherwise: Any) -> Any:
    return _lanes(mask, chosen, otherwise), _instruction(_lanes, ir.IRBuilder.select, 0)


load = extending.intrinsic(_load)
"""load(array, index): LANES float32 or int16 items, from `index` on. Nothing checks bounds."""
store = extending.intrinsic(_store)
broadcast = extending.intrinsic(_broadcast)
where = extending.intrinsic(_where)
reverse_lanes = extending.intrinsic(_reverse_lanes)
mask_bits = extending.intrinsic(_mask_bits)
"""mask_bits(mask): an integer in which bit n is lane n."""
trailing_zeros, leading_zeros = _zero_counter(ir.IRBuilder.cttz), _zero_counter(ir.IRBuilder.ctlz)
copy_permuted = extending.intrinsic(_copy_permuted)
"""copy_permuted(target, to, source, start, orders, first): copy PERMUTE_WIDTH floats.

The int32 array `orders` gives their order, from index `first` on.
"""
