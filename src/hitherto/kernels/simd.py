"""Eight floats that kernels handle as one value, for work on eight windows side by side.

Numba vectorises only simple innermost loops. These are LLVM's own vectors, which stay in
registers through any loop and are split to suit the processor. No lane affects another.
They take `+ - * /` with each other and with numbers.
"""

import operator
from collections.abc import Callable
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

from hitherto.kernels.arrays import Floats
from hitherto.kernels.memory import aligned, repeated, vector_at

WIDTH = 8

# A value of the type below, which exists in compiled code only.
Lanes = Any

_numba: Any = extending
_FLOATS = ir.VectorType(ir.DoubleType(), WIDTH)
_BITS = ir.VectorType(ir.IntType(64), WIDTH)


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__("Lanes")


_LANES = _LanesType()
_numba.register_model(_LanesType)(
    lambda manager, kind: _numba.models.PrimitiveModel(manager, kind, _FLOATS)
)


def aligned_rows(*heights: int) -> list[Floats]:
    """Rows of lanes, each within one cache line: loads that straddle two take twice as long."""
    edges = list(accumulate(heights, initial=0))
    buffer = np.empty((edges[-1] + 1) * WIDTH)
    rows = aligned(buffer, 8 * WIDTH)[: edges[-1] * WIDTH].reshape(-1, WIDTH)
    return [rows[start:stop] for start, stop in pairwise(edges)]


def _vector(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    """Lanes as they are; a number in every lane."""
    if kind == _LANES:
        return value
    return repeated(builder, context.cast(builder, value, kind, types.float64), WIDTH)


def _lanewise(emit: Callable[..., Any]) -> Callable[..., Lanes]:
    """A kernel function from `emit(builder, *vectors)`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kinds = signature.args[0].types
        pairs = zip(kinds, cgutils.unpack_tuple(builder, values[0]), strict=True)  # type: ignore[no-untyped-call]
        return emit(builder, *(_vector(context, builder, *pair) for pair in pairs))

    def typer(_: Any, *kinds: Any) -> Any:
        return _LANES(types.StarArgTuple.from_types(kinds)), generate  # type: ignore[no-untyped-call]

    function: Callable[..., Lanes] = _numba.intrinsic(typer)
    return function


def _llvm(name: str) -> Callable[..., Any]:
    def emit(builder: Any, *vectors: Any) -> Any:
        kind = ir.FunctionType(_FLOATS, [_FLOATS] * len(vectors))
        full_name = f"llvm.{name}.v{WIDTH}f64"
        function = cgutils.get_or_insert_function(builder.module, kind, full_name)  # type: ignore[no-untyped-call]
        return builder.call(function, vectors)

    return emit


def _emit_choice(builder: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), then, otherwise)


def _emit_log(builder: Any, x: Any) -> Any:
    """With x = (1 + f) * 2**e, a polynomial in f. A shorter series would need a slow division."""
    limits = [0.5**0.5 - 1, 2**0.5 - 1]
    fitted = np.polynomial.Chebyshev.interpolate(lambda f: np.log1p(f) / f, 13, limits)
    terms = [_FLOATS([term] * WIDTH) for term in fitted.convert(kind=np.polynomial.Polynomial)]
    multiply_add = _llvm("fmuladd")
    bits = builder.bitcast(x, _BITS)
    above_root_half = builder.sub(bits, _BITS([0x3FE6A09E667F3BCD] * WIDTH))
    e = builder.ashr(above_root_half, _BITS([52] * WIDTH))
    m = builder.bitcast(builder.sub(bits, builder.shl(e, _BITS([52] * WIDTH))), _FLOATS)
    f = builder.fsub(m, _FLOATS([1.0] * WIDTH))
    # Even and odd powers apart, so that neither waits for the other.
    square, even, odd = builder.fmul(f, f), terms[12], terms[13]
    for power in range(10, -1, -2):
        even = multiply_add(builder, even, square, terms[power])
        odd = multiply_add(builder, odd, square, terms[power + 1])
    series = multiply_add(builder, odd, f, even)
    # Before AVX-512, only 32-bit integers become floats in one instruction.
    doublings = builder.sitofp(builder.trunc(e, ir.VectorType(ir.IntType(32), WIDTH)), _FLOATS)
    ln_2 = _FLOATS([0.6931471805599453] * WIDTH)
    return multiply_add(builder, doublings, ln_2, builder.fmul(f, series))


# spread(number)
spread = _lanewise(lambda builder, x: x)
# multiply_add(a, b, c) is a * b + c.
multiply_add = _lanewise(_llvm("fmuladd"))
sqrt = _lanewise(_llvm("sqrt"))
# The natural logarithm of a finite, positive value, to within 1e-11. That of 0 is about -709.
log = _lanewise(_emit_log)
# if_above(a, b, then, otherwise); NaN is above nothing.
if_above = _lanewise(_emit_choice)
larger = _lanewise(lambda builder, a, b: _emit_choice(builder, a, b, a, b))
smaller = _lanewise(lambda builder, a, b: _emit_choice(builder, b, a, a, b))


def _load(_: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        first = vector_at(context, builder, array, values[0], values[1], WIDTH)
        return builder.load(first, align=8)

    return _LANES(array, types.intp), generate


def _load_every(_: Any, array: Any, index: Any, stride: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data = context.make_array(array)(context, builder, values[0]).data
        loaded, at = _FLOATS(None), values[1]
        for place in range(WIDTH):
            number = builder.load(builder.gep(data, [at]))
            loaded = builder.insert_element(loaded, number, ir.IntType(32)(place))
            at = builder.add(at, values[2])
        return loaded

    return _LANES(array, types.intp, types.intp), generate


def _store(_: Any, array: Any, index: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        first = vector_at(context, builder, array, values[0], values[1], WIDTH)
        builder.store(values[2], first, align=8)

    return types.void(array, types.intp, _LANES), generate


def _lane(_: Any, value: Any, index: Any) -> Any:
    return types.float64(_LANES, types.intp), lambda c, builder, s, v: builder.extract_element(*v)


# load(array, i) and store(array, i, lanes) reach items i to i + 7 of a contiguous float array,
# whatever its shape, unchecked.
load: Callable[..., Lanes] = _numba.intrinsic(_load)
store: Callable[..., None] = _numba.intrinsic(_store)
# load_every(array, i, stride) likewise reaches items i, i + stride, and so on.
load_every: Callable[..., Lanes] = _numba.intrinsic(_load_every)
# lane(lanes, i) is one of the numbers.
lane: Callable[..., float] = _numba.intrinsic(_lane)


def _define(symbol: Callable[..., Any], instruction: str) -> None:
    def typer(a: Any, b: Any) -> Any:
        return _LANES if _LANES in (a, b) else None

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(signature.args, values, strict=True)
        return getattr(builder, instruction)(*(_vector(context, builder, *pair) for pair in pairs))

    _numba.type_callable(symbol)(lambda _: typer)
    for kinds in ((_LANES, _LANES), (_LANES, types.Number), (types.Number, _LANES)):
        _numba.lower_builtin(symbol, *kinds)(generate)


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")
