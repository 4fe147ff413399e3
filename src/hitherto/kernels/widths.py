"""Carries floats between widths by the decimal that they print as: 0.1 stays 0.1."""

import numpy as np

from hitherto.kernels.arrays import Floats
from hitherto.kernels.jit import kernel

# The bits of a significand, by the bits of its float.
PRECISION = {16: 11, 32: 24, 64: 53}


@kernel
def _rounded(value: float, precision: int) -> float:
    """To so many bits, by Veltkamp's splitting. Numba has no 16-bit float to cast to."""
    scaled = value * ((1 << (53 - precision)) + 1)
    return scaled - (scaled - value)


@kernel
def _printed(value: float, precision: int) -> float:
    """The shortest decimal that rounds to this narrow float. A whole number may be an id."""
    if precision == 53 or not np.isfinite(value) or value == np.rint(value):
        return value
    scale = 1.0
    # Later powers of ten are not exact as floats.
    for _ in range(22):
        scale *= 10
        decimal: float = np.rint(value * scale) / scale
        if _rounded(decimal, precision) == value:
            return decimal
    return value


@kernel
def restate(values: Floats, given: int, wanted: int, out: Floats) -> None:
    """From one precision to another. A value with more digits than `wanted` prints keeps them."""
    for i in range(len(values)):
        decimal = _printed(values[i], given)
        held = _rounded(decimal, wanted)
        out[i] = held if _printed(held, wanted) == decimal else decimal
