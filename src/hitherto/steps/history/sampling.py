"""How often a signal is sampled, going by its time column."""

from collections import Counter
from itertools import accumulate
from typing import TypedDict

import numpy as np

from hitherto.graph.binding import Part, Training
from hitherto.kernels.arrays import Ints
from hitherto.kernels.gaps import BINS, tally_gaps
from hitherto.kernels.threads import in_chunks

_SCAN_ROWS = 1 << 19


class Sampling(TypedDict):
    """In nanoseconds."""

    # From one sample to the next.
    interval: float
    # The step of a clock too coarse to tell samples apart, or else 0.
    clock_step: float


def learn_sampling(training: Training) -> Sampling | None:
    """The mean of the gaps near the median one; None if no entity has two times.

    The median alone would read 52 Hz, stamped to the millisecond, as 52.6 Hz, and the mean of
    all would count pauses and dropped samples.
    """
    counts: Counter[int] = Counter()
    sums: Counter[int] = Counter()
    for tally in training.map(_tally):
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


def _tally(part: Part) -> dict[int, tuple[int, int]]:
    """For each size of gap: how many there are, and their nanoseconds in all."""
    assert part.queries is not None
    ticks, offsets, unit = (
        part.queries.ticks,
        part.queries.timeline.offsets,
        part.queries.clock.unit,
    )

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
