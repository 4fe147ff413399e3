"""Counts the gaps between neighbouring rows by their size."""

from math import gcd, log2
from typing import Any

from numpy import uint64

from hitherto.kernels.arrays import Ints
from hitherto.kernels.jit import compiled_when_busy, kernel

BINS_PER_DOUBLING = 32
# Enough for 2**63 ticks of a microsecond.
BINS = 74 * BINS_PER_DOUBLING


@kernel
def tally_gaps(ticks: Ints, offsets: Ints, unit: int, start: int, stop: int, tally: Ints) -> None:
    """Tally the gaps before positions `start` to `stop`, in bins of about 2%; bin 0 is no gap.

    `tally[bin]` is a count, then the sum of the ticks' high and low halves, which cannot overflow.
    """
    for g in range(len(offsets) - 1):
        at, end = max(offsets[g] + 1, start), min(offsets[g + 1], stop)
        while at < end:
            gap, first = ticks[at] - ticks[at - 1], at
            while at < end and ticks[at] - ticks[at - 1] == gap:
                at += 1
            found = tally[1 + int(log2(float(gap) * unit) * BINS_PER_DOUBLING) if gap > 0 else 0]
            found[0] += at - first
            found[1] += (at - first) * (gap >> 32)
            found[2] += (at - first) * (gap & 0xFFFFFFFF)


@compiled_when_busy
def measure_gaps(values: Ints, offsets: Ints, start: int, stop: int) -> tuple[Any, ...]:
    """Of the gaps before positions `start` to `stop`: their number, the least, how many are the
    least, and their greatest common divisor, which is 0 if the least is.
    """
    # Unsigned, since two 64-bit numbers may lie further apart than a signed one can say.
    count, shortest, least, divisor = 0, 0, ~uint64(0), uint64(0)
    for g in range(len(offsets) - 1):
        first, end = max(offsets[g] + 1, start), min(offsets[g + 1], stop)
        count += max(end - first, 0)
        for at in range(first, end):
            gap = uint64(values[uint64(at)] - values[uint64(at - 1)])
            if gap == least:
                shortest += 1
                continue
            if gap < least:
                least, shortest = gap, 1
            if divisor != 1 and (not divisor or gap % divisor):
                divisor = uint64(gcd(divisor, gap))
    return count, least, shortest, divisor if least else least
