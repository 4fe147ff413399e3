"""The basic statistics of row windows that move on by one row at a time, eight side by side.

As in `moments.py`, rows are taken in runs whose windows all hold one centre, and nothing is ever
subtracted from a sum. Each lane has an eighth of the rows. Where values may be missing, the rows
before a run and those within it have a centre each, which is the first value that they meet.
"""

import numpy as np
from numpy import uint64

from hitherto.kernels import simd
from hitherto.kernels.arrays import Bytes, Floats, Ints
from hitherto.kernels.jit import inlined, kernel_with
from hitherto.kernels.memory import prefetch
from hitherto.kernels.moments import COUNT, MAX, MEAN, MIN, RANGE, RMS, STD, SUM, VAR, Places
from hitherto.kernels.simd import WIDTH, Lanes

# Sums of the distances from the centre and of their squares, the least and the greatest value,
# the count, and the centre.
Sums = tuple[Lanes, Lanes, Lanes, Lanes, Lanes, Lanes]
# The scratch space for each row of a run.
_ROW_SCRATCH = 5 * WIDTH
# Past this size a sum of squares may overflow.
_LARGEST = 1e140
# There are more streams of output than the processor follows, so it is told so many rows early.
_AHEAD = 16

kernel = kernel_with(_nrt=False)


def scratch_for(length: int) -> Floats:
    """Scratch space for `write_windows`. Long windows get shorter runs, to keep it small."""
    return np.empty(_ROW_SCRATCH * min(length, max(length // WIDTH, 2048)))


@kernel
def survey(x: Floats) -> tuple[bool, bool]:
    """Whether no value is infinite or huge, and whether any is missing."""
    huge = missing = 0
    for i in range(len(x)):
        huge += abs(x[i]) >= _LARGEST
        missing += x[i] != x[i]
    return huge == 0, missing > 0


@inlined
def _none_yet(centre: Lanes) -> Sums:
    zero = simd.spread(0.0)
    return zero, zero, simd.spread(np.inf), simd.spread(-np.inf), zero, centre


@inlined
def _add(sums: Sums, value: Lanes, gaps: bool | None) -> Sums:
    s1, s2, low, high, n, centre = sums
    d = value - centre
    if gaps is not None:
        centre = simd.if_above(n, 0.0, centre, value)
        d = simd.if_above(value, -np.inf, value - centre, 0.0)
        n = simd.if_above(value, -np.inf, n + 1.0, n)
    low, high = simd.smaller(value, low), simd.larger(value, high)
    return s1 + d, simd.multiply_add(d, d, s2), low, high, n, centre


@inlined
def _merge(
    scratch: Floats, at: int, centre: Lanes, since: Sums, length: int, gaps: bool | None
) -> Sums:
    """The rows before the run, which are stored `at` and centred on `centre`, and those since."""
    s1, s2, low, high, count, own_centre = since
    low = simd.smaller(low, simd.load(scratch, at + 2 * WIDTH))
    high = simd.larger(high, simd.load(scratch, at + 3 * WIDTH))
    n = simd.spread(length)
    if gaps is not None:
        before = simd.load(scratch, at + 4 * WIDTH)
        n, centre = before + count, simd.if_above(before, 0.0, centre, own_centre)
        shift = simd.if_above(count, 0.0, own_centre - centre, 0.0)
        moved = simd.multiply_add(count, shift, s1)
        s1, s2 = moved, simd.multiply_add(shift, s1 + moved, s2)
        low, high = simd.if_above(n, 0.0, low, np.nan), simd.if_above(n, 0.0, high, np.nan)
        centre = simd.if_above(n, 0.0, centre, 0.0)
    return s1 + simd.load(scratch, at), s2 + simd.load(scratch, at + WIDTH), low, high, n, centre


@inlined
def _store(out: Floats, place: int | None, i: int, stride: int, values: Lanes) -> None:
    if place is not None:
        at = np.int64(place) + i
        prefetch(out, at + (i % WIDTH) * stride + _AHEAD)
        for k in range(WIDTH):
            out[uint64(at + k * stride)] = simd.lane(values, k)


@kernel
def write_windows(
    x: Floats,
    first_end: int,
    stop: int,
    length: int,
    gaps: bool | None,
    places: Places,
    scratch: Floats,
    out: Floats,
) -> None:
    """For each row `i` up to `stop`, the `length` values before `first_end + i`, none of them huge.

    Rows whose window would start before `x` does are left alone. Unwanted places are None, and so
    is `gaps` if no value is missing.
    """
    first = max(length - first_end, 0)
    # Lanes overlap a little, since a power of two apart they would evict each other from the cache.
    stride = max((stop - first) // WIDTH - WIDTH, 0)
    last = stop - (WIDTH - 1) * stride
    for run in range(first, last, len(scratch) // _ROW_SCRATCH):
        pivot, rows = first_end + run - 1, min(len(scratch) // _ROW_SCRATCH, last - run)
        sums = _none_yet(simd.load_every(x, pivot, stride))
        for row in range(length - 1, -1, -1):
            sums = _add(sums, simd.load_every(x, pivot + 1 - length + row, stride), gaps)
            if row < rows:
                simd.store(scratch, _ROW_SCRATCH * row, sums[0])
                simd.store(scratch, _ROW_SCRATCH * row + WIDTH, sums[1])
                simd.store(scratch, _ROW_SCRATCH * row + 2 * WIDTH, sums[2])
                simd.store(scratch, _ROW_SCRATCH * row + 3 * WIDTH, sums[3])
                if gaps is not None:
                    simd.store(scratch, _ROW_SCRATCH * row + 4 * WIDTH, sums[4])
        earlier, sums = sums[5], _none_yet(sums[5])
        for row in range(rows):
            if row:
                sums = _add(sums, simd.load_every(x, pivot + row, stride), gaps)
            s1, s2, low, high, n, centre = _merge(
                scratch, _ROW_SCRATCH * row, earlier, sums, length, gaps
            )
            spread, total = simd.larger(s2 * n - s1 * s1, 0.0), simd.multiply_add(centre, n, s1)
            variance, i = spread * (1.0 / (n * (n - 1.0))), run + row
            _store(out, places[COUNT], i, stride, n)
            _store(out, places[SUM], i, stride, total)
            _store(out, places[MEAN], i, stride, centre + s1 / n)
            _store(out, places[MIN], i, stride, low)
            _store(out, places[MAX], i, stride, high)
            _store(out, places[VAR], i, stride, variance)
            _store(out, places[STD], i, stride, simd.sqrt(variance))
            _store(out, places[RMS], i, stride, simd.sqrt(total * total + spread) / n)
            _store(out, places[RANGE], i, stride, high - low)


@kernel
def blank_short(
    offsets: Ints, splits: Ints, first_end: int, length: int, out: Floats, bits: Bytes
) -> None:
    """Make the windows that start before their group missing, and write Arrow's bitmap."""
    for byte in range((splits[-1] + 7) >> 3):
        bits[byte] = 255
    for g in range(len(splits) - 1):
        at, full = splits[g], min(offsets[g] + length - first_end, splits[g + 1])
        for short in range(at, full):
            out[uint64(short)] = np.nan
        while at < full:
            in_byte = min(8 - (at & 7), full - at)
            bits[uint64(at >> 3)] &= ~(((1 << in_byte) - 1) << (at & 7))
            at += in_byte
