"""Arrow's way of marking missing values: one bit a row, set where there is a value."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic
from numpy import uint64

from hitherto.kernels.arrays import Bytes, Floats, Ints, Mask
from hitherto.kernels.jit import kernel, kernel_with


def _compare_eight(context: Any, values: Any, at: Any) -> Any:
    """The byte for `values[at:at + 8]`. As one vector comparison it is five times as quick."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        array = context.make_array(signature.args[0])(context, builder, args[0])
        eight = ir.VectorType(ir.DoubleType(), 8)
        address = builder.bitcast(builder.gep(array.data, [args[1]]), eight.as_pointer())
        loaded = builder.load(address, align=8, typ=eight)
        return builder.bitcast(builder.fcmp_ordered("ord", loaded, loaded), ir.IntType(8))

    return types.uint8(values, at), generate


_eight_present: Any = intrinsic(_compare_eight)


@kernel
def _mark(values: Floats, start: int, stop: int, bits: Bytes) -> None:
    for byte in range(start >> 3, stop >> 3):
        bits[uint64(byte)] = _eight_present(values, byte << 3)
    if stop & 7:
        last = 0
        for at in range(stop & ~7, stop):
            last |= (values[at] == values[at]) << (at & 7)
        bits[stop >> 3] = last


@kernel
def mark_present(values: Floats, start: int, stop: int, bits: Bytes) -> None:
    """Mark each row of `values` from `start`, a multiple of 8. The rows must be contiguous."""
    for column in range(len(values)):
        _mark(values[column], start, stop, bits[column])


@kernel
def fetch_and_mark(
    values: Floats, places: Ints, start: int, stop: int, out: Floats, bits: Bytes
) -> None:
    """`values[places]`, with NaN for -1, and their marks, from `start`, a multiple of 8."""
    for first in range(start, stop, 2048):
        end = min(first + 2048, stop)
        for i in range(first, end):
            place = places[uint64(i)]
            out[uint64(i)] = values[uint64(place)] if place >= 0 else np.nan
        _mark(out, first, end, bits)


@kernel
def _word_at(bits: Bytes, bit: int) -> int:
    """The 56 bits from `bit` on, as far as there are any."""
    word = 0
    for byte in range(min(8, len(bits) - (bit >> 3))):
        word |= int(np.int64(bits[uint64((bit >> 3) + byte)])) << (8 * byte)
    return word >> (bit & 7)


@kernel_with(_nrt=False)
def nan_where_clear(values: Floats, bits: Bytes, first_bit: int, out: Floats) -> None:
    for start in range(0, len(values), 48):
        word = _word_at(bits, first_bit + start)
        for i in range(min(48, len(values) - start)):
            value = values[uint64(start + i)]
            out[uint64(start + i)] = value if word & (1 << i) else np.nan


@kernel_with(_nrt=False)
def find_gaps(values: Floats, bits: Bytes, first_bit: int, out: Mask) -> None:
    """Where the bit is clear or the value is NaN."""
    for start in range(0, len(values), 48):
        word = _word_at(bits, first_bit + start)
        for i in range(min(48, len(values) - start)):
            value = values[uint64(start + i)]
            out[uint64(start + i)] = (word & (1 << i) == 0) | (value != value)


def count_missing(bits: Bytes, n: int) -> int:
    """How many of the first `n` bits are clear."""
    whole = n // 64 * 8
    rest = np.unpackbits(bits[whole:], count=n % 64, bitorder="little")
    return n - int(np.bitwise_count(bits[:whole].view(np.uint64)).sum(dtype=np.uint32) + rest.sum())
