"""Arrow's way of marking missing values: one bit a row."""

from hitherto.kernels.arrays import Bytes, Floats
from hitherto.kernels.jit import kernel


@kernel
def mark_present(values: Floats, start: int, stop: int, bits: Bytes) -> None:
    """Set the bits of the values that are not NaN, in each row from `start`, a multiple of 8."""
    for column in range(len(values)):
        for block in range(start, stop, 64):
            part, marks = values[column, block : min(block + 64, stop)], bits[column, block >> 3 :]
            word = 0
            for i in range(len(part)):
                word |= (part[i] == part[i]) << i
            for byte in range((len(part) + 7) >> 3):
                marks[byte] = (word >> (8 * byte)) & 255
