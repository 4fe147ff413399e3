"""Raw memory, for kernels, such as Arrow's strings, read in place.

`columns/strings.py` finds the strings' buffers.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from hitherto.kernels.arrays import Array, Bytes, Ints
from hitherto.kernels.jit import inlined

# A string of up to this many bytes lies within its view, padded with zeros.
INLINE_BYTES = 12
# A loop that jumps about in memory asks for each item so many turns early, which halves its time.
AHEAD = 128


def aligned(buffer: Array, boundary: int) -> Array:
    """A flat array from its first item whose address is a multiple of `boundary` bytes."""
    return buffer[-buffer.ctypes.data % boundary // buffer.itemsize :]


def repeated(builder: Any, number: Any, width: int) -> Any:
    """For an intrinsic: a vector with this number in every lane."""
    first = builder.insert_element(
        ir.VectorType(number.type, width)(None), number, ir.IntType(32)(0)
    )
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), width)(None))


def vector_at(context: Any, builder: Any, kind: Any, array: Any, at: Any, width: int) -> Any:
    """For an intrinsic: the address of `array[at:][:width]`, as that of a vector."""
    first = builder.gep(context.make_array(kind)(context, builder, array).data, [at])
    return builder.bitcast(
        first, ir.VectorType(context.get_data_type(kind.dtype), width).as_pointer()
    )


def _read_word(context: Any, address: Any) -> Any:
    """The int64 at an address, which need not be aligned."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(builder.inttoptr(args[0], ir.IntType(64).as_pointer()), align=1)

    return types.int64(types.int64), generate


def _point_to_floats(context: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.inttoptr(args[0], ir.DoubleType().as_pointer())

    return types.CPointer(types.float64)(types.int64), generate  # type: ignore[no-untyped-call]


def _fetch_early(context: Any, array: Any, index: Any) -> Any:
    """Start to bring an item into the cache. It is only a hint, so any index is safe."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = builder.gep(context.make_array(array)(context, builder, args[0]).data, [args[1]])
        address, number = builder.bitcast(address, cgutils.voidptr_t), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [address.type, number, number, number])
        hint = builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=kind)
        builder.call(hint, [address, number(0), number(3), number(1)])

    return types.void(array, types.intp), generate


word_at: Any = intrinsic(_read_word)
floats_at: Any = intrinsic(_point_to_floats)
prefetch: Any = intrinsic(_fetch_early)


@inlined
def is_valid(validity: Bytes, bit: int) -> bool:
    return len(validity) == 0 or (validity[np.uint64(bit >> 3)] >> (bit & 7)) & 1 == 1


@inlined
def locate_string(views: Ints, buffers: Ints, row: int) -> tuple[Any, int]:
    """The address and length in bytes of a string that is not missing."""
    length = views[row, 0] & 0xFFFFFFFF
    if length <= INLINE_BYTES:
        return np.int64(views.ctypes.data) + 16 * row + 4, length
    place = views[row, 1]
    return buffers[np.uint32(place)] + ((place >> 32) & 0xFFFFFFFF), length
