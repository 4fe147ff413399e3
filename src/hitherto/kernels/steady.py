"""The basic statistics of row windows that move on by one row at a time, eight side by side.

As in `moments.py`, rows are taken in runs whose windows all hold one centre, and nothing is ever
subtracted from a sum. Each lane has an eighth of the rows.
"""

import numpy as np
from numpy import uint64

from hitherto.kernels import lanes
from hitherto.kernels.arrays import Bytes, Floats, Ints
from hitherto.kernels.jit import kernel_with
from hitherto.kernels.lanes import WIDTH, Lanes
from hitherto.kernels.memory import prefetch
from hitherto.kernels.moments import COUNT, MAX, MEAN, MIN, STD, SUM, VAR, Places

# Sums of the distances from the centre and of their squares, the least and the greatest value.
Sums = tuple[Lanes, Lanes, Lanes, Lanes]
# The scratch space for each row of a run.
_ROOM = 4 * WIDTH
# Past this size a sum of squares may overflow.
_LARGEST = 1e140
# There are more streams of output than the processor follows, so it is told so many rows early.
_AHEAD = 16

kernel = kernel_with(_nrt=False)
inlined = kernel_with(_nrt=False, forceinline=True)


def room_for(length: int) -> Floats:
    """Scratch space for `write_windows`. Long windows get shorter runs, to keep it small."""
    return np.empty(_ROOM * min(length, max(length // WIDTH, 2048)))


@kernel
def are_ordinary(x: Floats) -> bool:
    """Whether no value is missing, infinite or huge."""
    odd = 0
    for i in range(len(x)):
        odd += not abs(x[i]) < _LARGEST
    return odd == 0


@inlined
def _add(sums: Sums, value: Lanes, centre: Lanes) -> Sums:
    s1, s2, low, high = sums
    d = value - centre
    return (
        s1 + d,
        lanes.multiply_add(d, d, s2),
        lanes.smaller(low, value),
        lanes.larger(high, value),
    )


@inlined
def _store(out: Floats, place: int | None, i: int, stride: int, values: Lanes) -> None:
    if place is not None:
        at = np.int64(place) + i
        prefetch(out, at + (i % WIDTH) * stride + _AHEAD)
        for k in range(WIDTH):
            out[uint64(at + k * stride)] = lanes.lane(values, k)


@kernel
def write_windows(
    x: Floats, first_end: int, stop: int, length: int, places: Places, room: Floats, out: Floats
) -> None:
    """For each row `i` up to `stop`, the `length` ordinary values before `first_end + i`.

    Rows whose window would start before `x` does are left alone. Unwanted places are None.
    """
    first, n = max(length - first_end, 0), float(length)
    # Lanes overlap a little, since a power of two apart they would evict each other from the cache.
    stride = max((stop - first) // WIDTH - WIDTH, 0)
    last, zero = stop - (WIDTH - 1) * stride, lanes.spread(0.0)
    for run in range(first, last, len(room) // _ROOM):
        pivot, rows = first_end + run - 1, min(len(room) // _ROOM, last - run)
        centre = lanes.load_every(x, pivot, stride)
        sums = (zero, zero, centre, centre)
        for row in range(length - 1, -1, -1):
            sums = _add(sums, lanes.load_every(x, pivot + 1 - length + row, stride), centre)
            if row < rows:
                lanes.store(room, _ROOM * row, sums[0])
                lanes.store(room, _ROOM * row + WIDTH, sums[1])
                lanes.store(room, _ROOM * row + 2 * WIDTH, sums[2])
                lanes.store(room, _ROOM * row + 3 * WIDTH, sums[3])
        sums = (zero, zero, centre, centre)
        for row in range(rows):
            sums = _add(sums, lanes.load_every(x, pivot + row, stride), centre)
            s1 = sums[0] + lanes.load(room, _ROOM * row)
            s2 = sums[1] + lanes.load(room, _ROOM * row + WIDTH)
            low = lanes.smaller(sums[2], lanes.load(room, _ROOM * row + 2 * WIDTH))
            high = lanes.larger(sums[3], lanes.load(room, _ROOM * row + 3 * WIDTH))
            variance = lanes.larger(s2 * n - s1 * s1, 0.0) * (1 / (n * (n - 1)))
            i = run + row
            _store(out, places[COUNT], i, stride, lanes.spread(n))
            _store(out, places[SUM], i, stride, lanes.multiply_add(centre, n, s1))
            _store(out, places[MEAN], i, stride, centre + s1 / n)
            _store(out, places[MIN], i, stride, low)
            _store(out, places[MAX], i, stride, high)
            _store(out, places[VAR], i, stride, variance)
            _store(out, places[STD], i, stride, lanes.sqrt(variance))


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
