"""Arrow's way of marking missing values: one bit a row, set where there is a value."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic
from numpy import uint64

from hitherto.kernels.arrays import Bytes, Floats, Ints, Mask
from hitherto.kernels.jit import kernel, kernel_with
from hitherto.kernels.memory import AHEAD, is_valid, prefetch, repeated, vector_at, word_at


def comparison(width: int) -> Any:
    """A kernel function of `(values, at, bound)`: the bits of `values[at:][:width] >= bound`.

    As one vector comparison it is five times as quick as a loop.
    """

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = vector_at(context, builder, signature.args[0], args[0], args[1], width)
        loaded, bound = builder.load(address, align=8), repeated(builder, args[2], width)
        return builder.bitcast(builder.fcmp_ordered(">=", loaded, bound), ir.IntType(width))

    def compare(context: Any, values: Any, at: Any, bound: Any) -> Any:
        return getattr(types, f"uint{width}")(values, types.intp, types.float64), generate

    return intrinsic(compare)


def _choose_eight(context: Any, values: Any, at: Any, present: Any, fill: Any, out: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        loaded = builder.load(vector_at(context, builder, values, args[0], args[1], 8), align=8)
        marked = builder.bitcast(args[2], ir.VectorType(ir.IntType(1), 8))
        kept = builder.and_(marked, builder.fcmp_ordered("ord", loaded, loaded))
        chosen = builder.select(kept, loaded, repeated(builder, args[3], 8))
        builder.store(chosen, vector_at(context, builder, out, args[4], args[1], 8), align=8)

    return types.void(values, types.intp, types.uint8, types.float64, out), generate


def _count_bits(context: Any, word: Any) -> Any:
    return types.int64(types.uint64), lambda _, builder, signature, args: builder.ctpop(args[0])


count_ones: Any = intrinsic(_count_bits)
_eight_at_least = comparison(8)
_fill_eight: Any = intrinsic(_choose_eight)


@kernel
def mark(values: Floats, start: int, stop: int, bits: Bytes) -> None:
    """Mark one column from `start`, a multiple of 8."""
    for byte in range(start >> 3, stop >> 3):
        bits[uint64(byte)] = _eight_at_least(values, byte << 3, -np.inf)
    if stop & 7:
        last = 0
        for at in range(stop & ~7, stop):
            last |= (values[at] == values[at]) << (at & 7)
        bits[stop >> 3] = last


@kernel
def mark_present(values: Floats, start: int, stop: int, bits: Bytes) -> None:
    """Mark each row of `values` from `start`, a multiple of 8. The rows must be contiguous."""
    for column in range(len(values)):
        mark(values[column], start, stop, bits[column])


@kernel
def fetch_and_mark(
    values: Floats, places: Ints, start: int, stop: int, out: Floats, bits: Bytes
) -> None:
    """`values[places]`, with NaN for -1, and their marks, from `start`, a multiple of 8."""
    for first in range(start, stop, 2048):
        end = min(first + 2048, stop)
        for i in range(first, end):
            prefetch(values, places[uint64(min(i + AHEAD, stop - 1))])
            place = places[uint64(i)]
            out[uint64(i)] = values[uint64(place)] if place >= 0 else np.nan
        mark(out, first, end, bits)


@kernel
def _word_at(bits: Bytes, bit: int) -> int:
    """The 56 bits from `bit` on, as far as there are any."""
    word = 0
    for byte in range(min(8, len(bits) - (bit >> 3))):
        word |= int(np.int64(bits[uint64((bit >> 3) + byte)])) << (8 * byte)
    return word >> (bit & 7)


@kernel_with(_nrt=False)
def fill_gaps(values: Floats, bits: Bytes, first_bit: int, fill: float, out: Floats) -> None:
    """The values, with `fill` where the bit is clear or the value is NaN. `bits` may be empty."""
    whole, shift = len(values) & ~7, first_bit & 7
    for at in range(0, whole, 8):
        present, bit = 255, first_bit + at
        if len(bits):
            present = (bits[uint64(bit >> 3)] | bits[uint64((bit + 7) >> 3)] << 8) >> shift
        _fill_eight(values, at, present, fill, out)
    for at in range(whole, len(values)):
        kept = values[at] == values[at] and is_valid(bits, first_bit + at)
        out[at] = values[at] if kept else fill


@kernel_with(_nrt=False)
def find_gaps(values: Floats, bits: Bytes, first_bit: int, out: Mask) -> None:
    """Where the bit is clear or the value is NaN. `bits` may be empty."""
    for start in range(0, len(values), 48):
        word = _word_at(bits, first_bit + start) if len(bits) else -1
        for i in range(min(48, len(values) - start)):
            value = values[uint64(start + i)]
            out[uint64(start + i)] = (word & (1 << i) == 0) | (value != value)


@kernel
def count_missing(bits: Bytes, n: int) -> int:
    """How many of the first `n` bits are clear."""
    missing, address = n, np.int64(bits.ctypes.data)
    for word in range(n >> 6):
        missing -= count_ones(uint64(word_at(address + 8 * word)))
    for bit in range(n & ~63, n):
        missing -= is_valid(bits, bit)
    return missing
