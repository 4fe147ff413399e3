"""Single passes over a column of numbers, in which NaN is a missing value."""

import numpy as np

from hitherto.kernels.arrays import Codes, Floats
from hitherto.kernels.jit import kernel, kernel_with

# Up to this many edges, comparing with them all is faster than a search, since it vectorises.
_FEW_EDGES = 48
_TILE = 1024


@kernel_with(fastmath={"reassoc"})
def sums_about(values: Floats, centre: float) -> tuple[int, float, float]:
    """The count of the present values, and the sums of their deviations and of their squares."""
    count, total, squares = 0, 0.0, 0.0
    for i in range(len(values)):
        present = values[i] == values[i]
        deviation = _deviation(values[i], centre) if present else 0.0
        count += present
        total += deviation
        squares += deviation * deviation
    return count, total, squares


@kernel_with(fastmath=False)
def _deviation(value: float, centre: float) -> float:
    """Apart from its caller, so that this subtraction is not reordered along with the sums."""
    return value - centre


@kernel
def first_present(values: Floats) -> float:
    for value in values:
        if value == value:
            return float(value)
    return np.nan


@kernel
def shift_above_zero(values: Floats, offset: float, out: Floats) -> bool:
    """Add the offset, and say whether every present value is then above zero."""
    too_low = 0
    for i in range(len(values)):
        shifted = values[i] + offset
        out[i] = shifted
        too_low += shifted <= 0
    return too_low == 0


@kernel
def find_buckets(values: Floats, edges: Floats, out: Codes) -> None:
    """How many of the rising edges are at or below each value; -1 for a missing one."""
    for start in range(0, len(values), _TILE):
        tile, codes = values[start : start + _TILE], out[start : start + _TILE]
        for i in range(len(tile)):
            codes[i] = 0 if tile[i] == tile[i] else -1
        if len(edges) <= _FEW_EDGES:
            for edge in edges:
                for i in range(len(tile)):
                    codes[i] += tile[i] >= edge
            continue
        # A binary search with no branch, a step at a time for the whole tile.
        left = len(edges) + 1
        while left > 1:
            half = left >> 1
            for i in range(len(tile)):
                codes[i] += half * (tile[i] >= edges[max(codes[i] + half - 1, 0)])
            left -= half
