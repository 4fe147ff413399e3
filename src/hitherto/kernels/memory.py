"""Reads Arrow's strings in place, for use inside kernels. `core/strings.py` finds the buffers.

Numba's cache does not notice edits here: after one, delete the callers' `__pycache__`.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from hitherto.kernels.arrays import Bytes, Ints
from hitherto.kernels.jit import kernel

# A string of up to this many bytes lies within its view, padded with zeros.
INLINE_BYTES = 12


def _reader(bits: int) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pointer = builder.inttoptr(args[0], ir.IntType(bits).as_pointer())
        return builder.zext(builder.load(pointer, align=1), ir.IntType(64))

    def read(context: Any, address: Any) -> Any:
        return types.int64(types.int64), generate

    return intrinsic(read)


# Each takes an address, which need not be aligned, and gives an int64.
byte_at = _reader(8)
word_at = _reader(64)


@kernel
def is_valid(validity: Bytes, bit: int) -> bool:
    return len(validity) == 0 or (validity[bit >> 3] >> (bit & 7)) & 1 == 1


@kernel
def locate_string(views: Ints, buffers: Ints, row: int) -> tuple[Any, int]:
    """The address and length in bytes of a string that is not missing."""
    length = views[row, 0] & 0xFFFFFFFF
    if length <= INLINE_BYTES:
        return np.int64(views.ctypes.data) + 16 * row + 4, length
    place = views[row, 1]
    return buffers[place & 0xFFFFFFFF] + ((place >> 32) & 0xFFFFFFFF), length
