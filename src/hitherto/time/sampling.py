"""How often rows come, roughly. It also serves a jittery clock, whose rows lie on no grid."""

from collections import Counter
from collections.abc import Iterable
from itertools import accumulate
from typing import TypedDict

import numpy as np

from hitherto.kernels.arrays import Ints
from hitherto.kernels.gaps import BINS, tally_gaps
from hitherto.kernels.threads import in_chunks
from hitherto.time.timeline import Timeline

_SCAN_ROWS = 1 << 19

# For each size of gap: how many there are, and their nanoseconds in all.
Sizes = dict[int, tuple[int, int]]


class Sampling(TypedDict):
    """In nanoseconds."""

    # From one sample to the next.
    interval: float
    # The step of a clock too coarse to tell samples apart, or else 0.
    clock_step: float


def sampling_of(tallies: Iterable[Sizes]) -> Sampling | None:
    """The mean of the gaps near the median one; None if no entity has two times.

    The median alone would read 52 Hz, stamped to the millisecond, as 52.6 Hz, and the mean of
    all would count pauses and dropped samples.
    """
    counts: Counter[int] = Counter()
    sums: Counter[int] = Counter()
    for tally in tallies:
        for size, (count, nanos) in tally.items():
            counts[size] += count
            sums[size] += nanos
    ties = counts.pop(0, 0)
    if not counts:
        return None
    sizes = sorted(counts)
    below = accumulate(counts[size] for size in sizes)
    middle = next(s for s, n in zip(sizes, below, strict=True) if 2 * n >= counts.total())
    median = sums[middle] / counts[middle]
    near = [size for size in sizes if abs(sums[size] / counts[size] - median) <= median / 2]
    count, nanos = sum(counts[size] for size in near), sum(sums[size] for size in near)
    if ties >= count:
        return {"interval": nanos / (count + ties), "clock_step": median}
    return {"interval": nanos / count, "clock_step": 0}


def gap_sizes(timeline: Timeline) -> Sizes:
    """The gaps within the entities of a timeline that has a clock."""
    assert timeline.time is not None
    ticks, offsets, unit = timeline.time.ticks, timeline.offsets, timeline.time.unit

    def scan(chunk: slice) -> Ints:
        tally = np.zeros((BINS, 3), np.int64)
        tally_gaps(ticks, offsets, unit, chunk.start, chunk.stop, tally)
        return tally

    bins = np.sum(in_chunks(scan, len(ticks), _SCAN_ROWS), axis=0).tolist()
    return {
        size: (count, ((high << 32) + low) * unit)
        for size, (count, high, low) in enumerate(bins)
        if count
    }
