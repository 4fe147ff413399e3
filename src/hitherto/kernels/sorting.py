"""Sorts each group's rows by time: a radix sort from the leading digits, then insertion.

Each stretch is cut into equal spans of time, about two for each of its rows, so evenly spread
times take one pass. Both halves are stable.
"""

import numpy as np
from numpy import uint64

from hitherto.kernels.arrays import Ints
from hitherto.kernels.jit import kernel_with

# Stretches of up to this many rows are left to insertion.
_SHORT = 16
_MOST_SPANS = 1 << 14

kernel = kernel_with(_nrt=False)


def sort_groups(ticks: Ints, rows: Ints, offsets: Ints) -> None:
    """Sort `ticks` in place between each two offsets, and move `rows` along with them.

    >>> ticks, rows = np.array([5, 3, 5, 9, 1]), np.arange(5)
    >>> sort_groups(ticks, rows, np.array([0, 3, 5]))
    >>> ticks.tolist(), rows.tolist()
    ([3, 5, 5, 1, 9], [1, 0, 2, 4, 3])
    """
    longest = int(np.diff(offsets).max(initial=0))
    sizes = 2 * longest, min(2 * longest, _MOST_SPANS), 2 * (longest // _SHORT + 1)
    spare, slots, pending = (np.empty(size, np.int64) for size in sizes)
    _sort_groups(ticks, rows, offsets, spare, slots, pending)


@kernel
def _sort_groups(
    ticks: Ints, rows: Ints, offsets: Ints, spare: Ints, slots: Ints, pending: Ints
) -> None:
    for g in range(len(offsets) - 1):
        first, end = offsets[g], offsets[g + 1]
        pending[0], pending[1] = first, end
        top = 2 if end - first > _SHORT else 0
        while top:
            start, stop, top = pending[top - 2], pending[top - 1], top - 2
            own, own_rows = ticks[start:stop], rows[start:stop]
            low, high, falls = own[0], own[0], 0
            for i in range(1, len(own)):
                low, high = min(low, own[i]), max(high, own[i])
                falls += own[i] < own[i - 1]
            if not falls:
                continue

            # Unsigned, since two 64-bit numbers may lie further apart than a signed one can say.
            last, shift = uint64(high - low), uint64(0)
            while last >= uint64(min(2 * len(own), len(slots))):
                last, shift = last >> uint64(1), shift + uint64(1)
            for span in range(np.int64(last) + 1):
                slots[span] = 0
            for i in range(len(own)):
                slots[uint64(own[i] - low) >> shift] += 1
            at = 0
            for span in range(np.int64(last) + 1):
                size, slots[span] = slots[span], at
                if size > _SHORT:
                    pending[top], pending[top + 1], top = start + at, start + at + size, top + 2
                at += size
            for i in range(len(own)):
                slot = uint64(own[i] - low) >> shift
                spare[uint64(2 * slots[slot])] = own[i]
                spare[uint64(2 * slots[slot] + 1)] = own_rows[i]
                slots[slot] += 1
            for i in range(len(own)):
                own[i], own_rows[i] = spare[2 * i], spare[2 * i + 1]

        for i in range(first + 1, end):
            tick, row, at = ticks[uint64(i)], rows[uint64(i)], i
            while at > first and ticks[uint64(at - 1)] > tick:
                ticks[uint64(at)], rows[uint64(at)] = ticks[uint64(at - 1)], rows[uint64(at - 1)]
                at -= 1
            ticks[uint64(at)], rows[uint64(at)] = tick, row
