"""Sifts a column for the few values that may lie at a quantile."""

import numpy as np
from numpy import uint64

from hitherto.kernels.arrays import Bytes, Floats, Ints
from hitherto.kernels.bitmaps import comparison, count_ones, fill_gaps
from hitherto.kernels.jit import kernel, kernel_with
from hitherto.kernels.memory import prefetch, word_at

# Memory would idle while values are compared, unless asked for so many rows early.
_AHEAD = 512

_at_least = comparison(64)


@kernel
def sift(
    values: Floats, bits: Bytes, first_bit: int, bounds: Floats, counts: Ints, kept: Floats
) -> tuple[int, int]:
    """Count the values at or above each bound, and keep those between a row's last two bounds.

    `bounds` and `counts` have three columns. Returns how many values are present, and kept.
    """
    # The last rows are copied and padded, so that no word is read past an array's end.
    body = max(len(values) - 8, 0) // 64 * 64
    rest = np.empty(128)
    for at in range(len(rest)):
        rest[at] = np.nan
    fill_gaps(values[body:], bits, first_bit + body, np.nan, rest)
    present, found = _sift_words(values[:body], bits, first_bit, bounds, counts, kept)
    more = _sift_words(rest, bits[:0], 0, bounds, counts, kept[found:])
    return present + more[0], found + more[1]


@kernel_with(_nrt=False)
def _sift_words(
    values: Floats, bits: Bytes, first_bit: int, bounds: Floats, counts: Ints, kept: Floats
) -> tuple[int, int]:
    present, found, shift = 0, 0, uint64(first_bit & 7)
    for at in range(0, len(values), 64):
        for line in range(0, 64, 8):
            prefetch(values, at + line + _AHEAD)
        valid = _at_least(values, at, -np.inf)
        if len(bits):
            address = np.int64(bits.ctypes.data) + ((first_bit + at) >> 3)
            low, high = uint64(word_at(address)), uint64(word_at(address + 1))
            valid &= low >> shift | high << (uint64(8) - shift)
        present += count_ones(valid)
        wanted = uint64(0)
        for row in range(len(bounds)):
            first = _at_least(values, at, bounds[row, 0]) & valid
            second = _at_least(values, at, bounds[row, 1]) & valid
            third = _at_least(values, at, bounds[row, 2]) & valid
            counts[row, 0] += count_ones(first)
            counts[row, 1] += count_ones(second)
            counts[row, 2] += count_ones(third)
            wanted |= second & ~third
        while wanted:
            below = wanted - uint64(1)
            kept[uint64(found)] = values[uint64(at + count_ones(below & ~wanted))]
            found, wanted = found + 1, wanted & below
    return present, found
